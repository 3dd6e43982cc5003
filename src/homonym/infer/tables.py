"""Models of discrete variables with a table for each factor. A factor's changing variables are all in one task."""

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from homonym.infer.distribute import members
from homonym.infer.random import new_stream
from homonym.infer.regions import regions
from homonym.infer.restarts import Search
from homonym.infer.rounds import Chain, Outcome, Step, Task
from homonym.infer.table_moves import Moves, sample_tables
from homonym.infer.table_space import Tables, new_workspace
from homonym.kernels.compiled import Bools, Doubles, Longs
from homonym.storage.tables import bounds_of, select

_VARIABLES_PER_TASK = 5_000
_PATCH_SHARE = 0.75
_MESSAGE = 32
_LARGEST_MESSAGE = 4096
_LOW_WALL = 3.0  # times the first temperature
_FUSING = Moves(1.0, 1024, _LARGEST_MESSAGE)
_FUSING_SWEEPS = 8
_ADDITIONS = 1.2e10  # the default effort


class Share(NamedTuple):
    """The factors of a task's variables, renumbered, with the values of all that they read."""

    variables: Longs
    tables: Tables
    values: Longs
    free: Longs
    moves: Moves


def build_tables(domains: Longs, scopes: Sequence[Sequence[int]], entries: Doubles) -> Tables:
    """`entries` holds each factor's log-potentials in turn, with the last variable of a scope running fastest."""
    strides: list[int] = []
    sizes = []
    for scope in scopes:
        steps = [1]
        for variable in reversed(scope):
            steps.append(steps[-1] * int(domains[variable]))
        sizes.append(steps.pop())
        strides += reversed(steps)
    variables = np.array([variable for scope in scopes for variable in scope], np.int64)
    scope_starts, table_starts = (bounds_of(np.array(n, np.int64)) for n in ([len(scope) for scope in scopes], sizes))
    return Tables(domains, scope_starts, variables, np.array(strides, np.int64), table_starts, entries)


def score_values(tables: Tables, values: Longs) -> float:
    return float(tables.entries[_entries_of(tables, values)].sum())


def _entries_of(tables: Tables, values: Longs) -> Longs:
    return tables.table_starts[:-1] + np.diff(bounds_of(values[tables.variables] * tables.strides)[tables.scope_starts])


def _factor_of_slots(tables: Tables) -> Longs:
    return np.repeat(np.arange(len(tables.scope_starts) - 1), np.diff(tables.scope_starts))


def table_search(tables: Tables, evidence: Mapping[int, int]) -> Search[Longs]:
    """A broken hard constraint costs more than all else can gain, so that a chain can start from one.

    Such walls can also trap a chain. So every second run lowers them to where heat can carry it across.
    """
    values = np.zeros(len(tables.domains), np.int64)
    values[list(evidence)] = list(evidence.values())
    degrees = np.bincount(tables.variables, minlength=len(values))
    free = (tables.domains > 1) & (degrees > 0)
    free[list(evidence)] = False
    message = max(_MESSAGE, int(tables.domains[free].max(initial=1)))  # enough for any tree
    moves = Moves(_PATCH_SHARE, message, max(_LARGEST_MESSAGE, message))
    sweeps = _ADDITIONS / (2.0 * message * float(((tables.domains + 4.0) * (degrees + 4))[free].sum()) + 1)

    allowed = np.isfinite(tables.entries)
    highest = np.maximum.reduceat(tables.entries, tables.table_starts[:-1])
    lowest = np.minimum.reduceat(np.where(allowed, tables.entries, np.inf), tables.table_starts[:-1])
    spreads = (highest - lowest)[highest > lowest]
    floors = np.repeat(np.where(np.isfinite(lowest), lowest, 0.0), np.diff(tables.table_starts))
    typical = float(spreads.mean()) if len(spreads) else 1.0
    hot = 0.5 * typical * max(float(degrees[free].sum()) / max(int(free.sum()), 1), 1.0) ** 0.5
    wall = _LOW_WALL * hot
    strict, relaxed = (
        tables._replace(entries=np.where(allowed, tables.entries, floors - cost))
        for cost in (spreads.sum() + wall, wall)
    )

    def level_and_start(model: Tables) -> tuple[Callable[[int], TableLevel], Chain[Longs]]:
        return functools.partial(TableLevel, model, free, moves), Chain.start(values, score_values(model, values))

    return Search(
        *level_and_start(strict),
        hot=hot,
        cold=0.03 * typical if len(spreads) else 0.1 * wall,  # hard constraints alone freeze early
        tasks=min(1 + int(free.sum()) // _VARIABLES_PER_TASK, 64),
        first_sweeps=int(min(max(sweeps / 3000, 2), 16)),
        total_sweeps=sweeps,
        agreement=10,
        relaxed=None if allowed.all() else level_and_start(relaxed),
        combine=functools.partial(fuse, strict),
    )


def fuse(tables: Tables, one: Longs, other: Longs) -> Chain[Longs]:
    """Give each variable its value in one of two states. With at most two values each, blocks can be very wide."""
    differs = one != other
    fused = max(one, other, key=functools.partial(score_values, tables))
    if differs.any():
        pairs = _restrict(tables, one, other)
        share = Share(np.arange(len(one)), pairs, differs * np.int64(fused is other), np.flatnonzero(differs), _FUSING)
        fused = one.copy()
        chosen = share.free[sample_share(share, Step(_FUSING_SWEEPS * len(share.free), 0.0, 0)).change == 1]
        fused[chosen] = other[chosen]
    return Chain.start(fused, score_values(tables, fused))


def _restrict(tables: Tables, one: Longs, other: Longs) -> Tables:
    """The model in which value 0 stands for `one`, and value 1, where the two differ, for `other`."""
    factor_of = _factor_of_slots(tables)
    shifts = (other - one)[tables.variables] * tables.strides
    passed = bounds_of(shifts != 0)
    bits = passed[:-1] - passed[tables.scope_starts[factor_of]]
    sizes = 1 << np.diff(passed[tables.scope_starts])
    table_starts = bounds_of(sizes)
    sources = np.repeat(_entries_of(tables, one), sizes)
    cells = np.arange(len(sources)) - np.repeat(table_starts[:-1], sizes)
    for bit in np.unique(bits[shifts != 0]):
        slots = (shifts != 0) & (bits == bit)
        shift = np.zeros(len(sizes), np.int64)
        shift[factor_of[slots]] = shifts[slots]
        sources += (cells >> bit & 1) * np.repeat(shift, sizes)
    return tables._replace(
        domains=1 + (one != other), strides=1 << bits, table_starts=table_starts, entries=tables.entries[sources]
    )


def sample_share(share: Share, step: Step) -> Outcome:
    values, peak, stream = share.values.copy(), share.values.copy(), new_stream(step.seed)
    space = new_workspace(share.tables, share.free, share.moves.largest_message)
    gain, peak_gain, accepted = sample_tables(
        space, values, share.free, share.moves, step.proposals, step.temperature, stream, peak
    )
    return Outcome(values[share.free], gain, accepted, peak[share.free] if peak_gain > gain else None, peak_gain)


@dataclass(frozen=True)
class TableLevel:
    tables: Tables
    free: Bools
    moves: Moves
    sweeps: int

    sample = staticmethod(sample_share)

    def distribute(self, state: Longs, tasks: int, random: np.random.Generator) -> Sequence[Task]:
        if not self.free.any():
            return []
        if tasks == 1:
            shares = [Share(np.arange(len(state)), self.tables, state, np.flatnonzero(self.free), self.moves)]
        else:
            task_of = self._exclusive_regions(tasks, random)
            groups = zip(members(task_of), members(self._highest_task(task_of)), strict=True)
            shares = [self._share(state, free, factors) for free, factors in groups]
        return [Task(share, self.sweeps * len(share.free)) for share in shares]

    def _exclusive_regions(self, tasks: int, random: np.random.Generator) -> Longs:
        """Where regions meet in a factor, the one with the highest random number wins, and the others hold still."""
        tables, variables = self.tables, len(self.free)
        factor_of = _factor_of_slots(self.tables)
        lengths = np.concatenate([np.bincount(tables.variables, minlength=variables), np.diff(tables.scope_starts)])
        neighbours = np.concatenate(
            [variables + factor_of[np.argsort(tables.variables, kind="stable")], tables.variables]
        )
        counted = np.concatenate([self.free, np.zeros(len(lengths) - variables, np.bool_)])
        region = regions(bounds_of(lengths), neighbours, counted, tasks, random)[:variables]
        task_of = np.where(self.free, random.permutation(int(region.max()) + 1)[region], -1)
        task_of[tables.variables[task_of[tables.variables] < self._highest_task(task_of)[factor_of]]] = -1
        return task_of

    def _highest_task(self, task_of: Longs) -> Longs:
        highest = np.full(len(self.tables.scope_starts) - 1, -1, np.int64)
        np.maximum.at(highest, _factor_of_slots(self.tables), task_of[self.tables.variables])
        return highest

    def _share(self, state: Longs, free: Longs, factors: Longs) -> Share:
        tables = self.tables
        slots = select(tables.scope_starts, factors, len(tables.variables)).values
        variables, renamed = np.unique(tables.variables[slots], return_inverse=True)
        scope_starts, table_starts = (
            bounds_of(s[factors + 1] - s[factors]) for s in (tables.scope_starts, tables.table_starts)
        )
        entries = tables.entries[select(tables.table_starts, factors, len(tables.entries)).values]
        own = Tables(tables.domains[variables], scope_starts, renamed, tables.strides[slots], table_starts, entries)
        return Share(variables, own, state[variables], np.searchsorted(variables, free), self.moves)

    def merge(self, state: Longs, tasks: Sequence[Task], changes: Sequence[Longs]) -> Longs:
        merged = state.copy()
        for task, values in zip(tasks, changes, strict=True):
            merged[task.work.variables[task.work.free]] = values
        return merged
