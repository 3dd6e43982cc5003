"""Metropolis-Hastings over partitions: move one unit, or split an entity in two, or merge two."""

import math
from typing import NamedTuple

import numpy as np

from homonym.coref.search.partition import (
    NONE,
    Partition,
    Problem,
    affinity,
    empty_partition,
    lift,
    new_entity,
    place,
)
from homonym.infer.random import Stream, accept, below, new_stream, uniform
from homonym.infer.rounds import Outcome, Step
from homonym.kernels.compiled import Longs, helper, kernel

# Splits and merges of more units than this are tried less often, in proportion, so that all cost about the same.
_UNITS_PER_SPLIT = 8


class Proposals(NamedTuple):
    """How often each kind of proposal is made. A unit and a partner are drawn, and the unit joins the partner."""

    along_edge: float = 0.0  # the partner is across one of the unit's edges, and not just any unit of its group
    alone: float = 0.05  # the unit leaves for an entity of its own instead
    split_merge: float = 0.0  # their entity is split between them, or their two entities are merged


class Scope(NamedTuple):
    """Unit i takes its partners among the units from `start[i]` to `end[i]`. No entity or edge spans two scopes."""

    start: Longs
    end: Longs


def sample(problem: Problem, labels: Longs, proposals: Proposals, step: Step, groups: Longs | None = None) -> Outcome:
    """Run a chain from `labels`. The change names each unit's entity by its first unit. `groups` must be sorted."""
    groups = np.zeros(len(labels), np.int64) if groups is None else groups
    scope = Scope(np.searchsorted(groups, groups), np.searchsorted(groups, groups, "right"))
    distinct, start = np.unique(labels, return_inverse=True)
    state = empty_partition(problem, len(distinct))
    room, stream = np.empty((2, len(labels)), np.int64), new_stream(step.seed)
    gain, accepted = _run(
        problem, state, start, scope, proposals, step.proposals, float(step.temperature), stream, room
    )
    _, first, entity = np.unique(state.entity, return_index=True, return_inverse=True)
    return Outcome(first[entity], gain, accepted)


@kernel
def _run(
    problem: Problem,
    state: Partition,
    labels: Longs,
    scope: Scope,
    proposals: Proposals,
    count: int,
    temperature: float,
    stream: Stream,
    room: Longs,
) -> tuple[float, int]:
    for unit in range(len(labels)):
        place(problem, state, unit, labels[unit])
    gain, accepted, edges = 0.0, 0, problem.edges
    for _ in range(count):
        unit = below(stream, len(labels))
        others, degree = scope.end[unit] - scope.start[unit] - 1, edges.bounds[unit + 1] - edges.bounds[unit]
        if others == 0:
            continue
        along_edge = proposals.along_edge if degree else 0.0
        if uniform(stream) < along_edge:
            partner = int(np.int64(edges.columns[edges.bounds[unit] + below(stream, degree)]))
        else:
            partner = scope.start[unit] + below(stream, others)
            partner += partner >= unit
        if uniform(stream) < proposals.split_merge:
            made, delta = _split_or_merge(problem, state, unit, partner, temperature, stream, room)
        else:
            chances = (1.0 - along_edge) / others, along_edge / max(degree, 1), proposals.alone
            made, delta = _move(problem, state, unit, partner, chances, temperature, stream)
        if made:
            gain, accepted = gain + delta, accepted + 1
    return gain, accepted


@helper
def _move(
    problem: Problem,
    state: Partition,
    unit: int,
    partner: int,
    chances: tuple[float, float, float],
    temperature: float,
    stream: Stream,
) -> tuple[bool, float]:
    per_unit, per_edge, alone = chances
    source, target = state.entity[unit], state.entity[partner]
    leaving = uniform(stream) < alone
    if (state.units[source] == 1) if leaving else (source == target):
        return False, 0.0
    lost, links = affinity(problem, state, unit, source)
    reverse = (1.0 - alone) * ((state.units[source] - 1) * per_unit + links * per_edge) or alone
    won, forward = 0.0, alone
    if not leaving:
        won, links = affinity(problem, state, unit, target)
        forward = (1.0 - alone) * (state.units[target] * per_unit + links * per_edge)
    if not accept(stream, won - lost, temperature, math.log(reverse / forward)):
        return False, 0.0
    lift(problem, state, unit)
    place(problem, state, unit, new_entity(state) if leaving else target)
    return True, won - lost


@helper
def _split_or_merge(
    problem: Problem, state: Partition, unit: int, partner: int, temperature: float, stream: Stream, room: Longs
) -> tuple[bool, float]:
    """Sequential allocation (Dahl 2003): in random order, each other unit joins one of the two by its affinities.

    For a merge, the present split is replayed in the same way, to find the chance of proposing it.
    """
    left, right, units, sides = state.entity[unit], state.entity[partner], room[0], room[1]
    splitting = left == right
    if uniform(stream) * (state.units[left] + (not splitting) * state.units[right]) > _UNITS_PER_SPLIT:
        return False, 0.0
    count = 0
    for side in range(2 - splitting):
        member = state.first[right if side else left]
        while member != NONE:
            if member != unit and member != partner:
                swap = below(stream, count + 1)
                units[count], sides[count] = units[swap], sides[swap]
                units[swap], sides[swap], count = member, side, count + 1
            member = state.following[member]
    units[count] = partner
    for i in range(count + splitting):
        lift(problem, state, units[i])
    if splitting:
        right = new_entity(state)
        place(problem, state, partner, right)

    log_chance = 0.0
    between = affinity(problem, state, unit, right)[0]
    for i in range(count):
        to_left, to_right = affinity(problem, state, units[i], left)[0], affinity(problem, state, units[i], right)[0]
        lean = (to_right - to_left) / max(temperature, 1e-9)
        goes_right = uniform(stream) * (1.0 + math.exp(min(-lean, 50.0))) < 1.0 if splitting else sides[i] == 1
        against = -lean if goes_right else lean
        log_chance -= max(against, 0.0) + math.log1p(math.exp(-abs(against)))
        between += to_left if goes_right else to_right
        place(problem, state, units[i], right if goes_right else left)

    sign = -1.0 if splitting else 1.0
    made = accept(stream, sign * between, temperature, sign * log_chance)
    while made != splitting and state.first[right] != NONE:
        member = state.first[right]
        lift(problem, state, member)
        place(problem, state, member, left)
    return made, sign * between
