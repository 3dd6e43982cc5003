"""Sampling variables whose factors are tables: Gibbs blocks, in turn with sweeps of Metropolis-Hastings moves.

Such a move swaps two values on a patch: one variable, or a Swendsen-Wang cluster of neighbours that have the one value,
or either. Patches carry a strongly coupled region over to another value, which no narrow block can do.
"""

import math
from typing import NamedTuple

from homonym.infer.random import Stream, accept, below, uniform
from homonym.infer.table_blocks import sample_block
from homonym.infer.table_space import Workspace, entry_of
from homonym.kernels.compiled import Longs, helper, kernel


class Moves(NamedTuple):
    patch_share: float  # of the moves between blocks; the others are on one variable
    message: int  # entries that a message may usually have; k times as many are allowed once in k blocks
    largest_message: int


@kernel
def sample_tables(
    space: Workspace,
    values: Longs,
    free: Longs,
    moves: Moves,
    proposals: int,
    temperature: float,
    stream: Stream,
    peak: Longs,
) -> tuple[float, float, int]:
    """Return the gain, the gain of the values left in `peak`, and the moves made. A block counts as a sweep."""
    start = _score(space, values)
    gain = peak_gain = 0.0
    accepted = sweep = 0
    while proposals > 0:
        count = min(proposals, len(free))
        if count == len(free) and moves.message > 0 and sweep % 2 == 0:
            limit = min(moves.message / (1.0 - uniform(stream)), moves.largest_message)
            accepted += sample_block(space, values, free, limit, temperature, stream)
        else:
            for _ in range(count):
                glue = math.exp(1.5 - 4.0 * uniform(stream)) if uniform(stream) < moves.patch_share else 0.0
                accepted += _swap_patch(space, values, free[below(stream, len(free))], glue, temperature, stream)
        proposals, sweep = proposals - count, sweep + 1
        gain = _score(space, values) - start
        if gain > peak_gain:
            peak_gain = gain
            for variable in range(len(values)):
                peak[variable] = values[variable]
    return gain, peak_gain, accepted


@helper
def _score(space: Workspace, values: Longs) -> float:
    total = 0.0
    for factor in range(space.factors):
        total += space.tables.entries[entry_of(space.tables, values, factor)]
    return total


@helper
def _swap_patch(space: Workspace, values: Longs, seed: int, glue: float, temperature: float, stream: Stream) -> bool:
    members, domain, old = space.patch.members, space.tables.domains[seed], values[seed]
    new = (old + 1 + below(stream, domain - 1)) % domain
    size, log_ratio, limit = 1, 0.0, 1.0
    members[0] = seed
    if glue > 0.0:
        # A patch of k variables is allowed once in k times, so a move costs little however large the model is.
        limit, both = 2.0 / (1.0 - uniform(stream)), uniform(stream) < 0.5
        size = _grow(space, values, old, new if both else old, glue, limit, stream)
        if size <= limit and not both:
            log_ratio = glue * _border_balance(space, values, size, old, new)
        for member in range(size):
            space.patch.inside[members[member]] = False
    if size > limit:
        return False
    delta = 0.0
    for member in range(size):
        delta += _assign(space, values, members[member], old + new - values[members[member]])
    if accept(stream, delta, temperature, log_ratio):
        return True
    for member in range(size):
        values[members[member]] = old + new - values[members[member]]
    return False


@helper
def _grow(space: Workspace, values: Longs, one: int, other: int, glue: float, limit: float, stream: Stream) -> int:
    """Each factor that a member shares with a variable of either value binds it, with probability 1 - exp(-glue)."""
    tables, patch, breaks = space.tables, space.patch, math.exp(-glue)
    patch.inside[patch.members[0]] = True
    size, done = 1, 0
    while done < size <= limit:
        link = space.lists.first[patch.members[done]]
        done += 1
        while link >= 0 and size <= limit:
            factor, link = space.lists.factor[link], space.lists.following[link]
            for slot in range(tables.scope_starts[factor], tables.scope_starts[factor + 1]):
                variable = tables.variables[slot]
                alike = values[variable] == one or values[variable] == other
                if alike and _may_join(space, variable) and uniform(stream) >= breaks:
                    patch.members[size], patch.inside[variable] = variable, True
                    size += 1
    return size


@helper
def _border_balance(space: Workspace, values: Longs, size: int, old: int, new: int) -> int:
    """The bonds that broke for this move, less those that must break for its reverse."""
    tables, balance = space.tables, 0
    for member in range(size):
        link = space.lists.first[space.patch.members[member]]
        while link >= 0:
            factor, link = space.lists.factor[link], space.lists.following[link]
            for slot in range(tables.scope_starts[factor], tables.scope_starts[factor + 1]):
                variable = tables.variables[slot]
                if _may_join(space, variable):
                    balance += int(values[variable] == old) - int(values[variable] == new)
    return balance


@helper
def _may_join(space: Workspace, variable: int) -> bool:
    patch, domains = space.patch, space.tables.domains
    return bool(patch.free[variable] and not patch.inside[variable] and domains[variable] == domains[patch.members[0]])


@helper
def _assign(space: Workspace, values: Longs, variable: int, value: int) -> float:
    """Return the change in the score, which only the variable's own factors enter."""
    tables, shift = space.tables, value - values[variable]
    delta, link = 0.0, space.lists.first[variable]
    while link >= 0:
        index = entry_of(tables, values, space.lists.factor[link])
        delta += tables.entries[index + shift * tables.strides[link]] - tables.entries[index]
        link = space.lists.following[link]
    values[variable] = value
    return delta
