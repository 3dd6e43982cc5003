"""Units divided into entities, under a score that sums over the pairs of units in each entity:

    edge(i, j) + vector(i) . vector(j) - bias * size(i) * size(j)

The default model has edges and the poster's have vectors. Each entity keeps the sum of its vectors, so a unit's
affinity to it costs the unit's own edges and terms, whatever the entity's size.
"""

from typing import Any, NamedTuple

import numpy as np

from homonym.kernels.compiled import Doubles, Integer, Ints, Longs, helper
from homonym.storage.tables import bounds_of

NONE = -1


class Rows(NamedTuple):
    """A sparse matrix: row i has the columns from `bounds[i]` to `bounds[i + 1]`."""

    bounds: Longs
    columns: Ints
    values: Doubles


class Problem(NamedTuple):
    edges: Rows  # symmetric
    vectors: Rows  # their columns are numbered from 0
    sizes: Doubles
    bias: float


class Sums(NamedTuple):
    """For each term, a hash table from the entities that hold it to their sum."""

    bounds: Longs  # each table's size is a power of two
    entity: Ints
    holders: Ints
    total: Doubles


class Partition(NamedTuple):
    entity: Longs  # of each unit
    first: Longs  # each entity's units are a linked list
    following: Longs
    preceding: Longs
    units: Longs  # how many each entity has
    size: Doubles
    unused: Longs  # a stack of empty entities, whose height is its last element
    sums: Sums


def rows_of(matrix: Any) -> Rows:
    """From one of SciPy's CSR arrays."""
    return Rows(matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32), matrix.data.astype(np.float64))


def no_rows(count: int) -> Rows:
    return Rows(np.zeros(count + 1, np.int64), np.zeros(0, np.int32), np.zeros(0))


def empty_partition(problem: Problem, entities: int) -> Partition:
    """No unit is placed yet, and the entities from `entities` up are free."""
    units = len(problem.sizes)
    holders = np.bincount(problem.vectors.columns)
    bounds = bounds_of(1 << np.frexp(holders + holders // 2)[1].astype(np.int64))
    sums = Sums(bounds, np.full(bounds[-1], NONE, np.int32), np.zeros(bounds[-1], np.int32), np.zeros(bounds[-1]))
    unused = np.zeros(units + 2, np.int64)
    unused[: units + 1 - entities], unused[-1] = np.arange(entities, units + 1), units + 1 - entities
    entity, first, following, preceding = np.full((4, units + 1), NONE, np.int64)
    count, size = np.zeros(units + 1, np.int64), np.zeros(units + 1)
    return Partition(entity[:units], first, following, preceding, count, size, unused, sums)


@helper
def affinity(problem: Problem, state: Partition, unit: int, entity: int) -> tuple[float, int]:
    """The sum of the factors between a unit and the entity's other units, and how many of its edges lead there."""
    edges, vectors, inside = problem.edges, problem.vectors, state.entity[unit] == entity
    if state.units[entity] == inside:
        return 0.0, 0
    total, links = -problem.bias * problem.sizes[unit] * (state.size[entity] - inside * problem.sizes[unit]), 0
    for edge in range(edges.bounds[unit], edges.bounds[unit + 1]):
        if state.entity[edges.columns[edge]] == entity:
            total, links = total + edges.values[edge], links + 1
    for entry in range(vectors.bounds[unit], vectors.bounds[unit + 1]):
        value = vectors.values[entry]
        total += value * (state.sums.total[_slot(state.sums, vectors.columns[entry], entity)] - inside * value)
    return total, links


@helper
def place(problem: Problem, state: Partition, unit: int, entity: int) -> None:
    """Put a unit that is in no entity into one."""
    head = state.first[entity]
    state.entity[unit], state.following[unit], state.preceding[unit], state.first[entity] = entity, head, NONE, unit
    if head != NONE:
        state.preceding[head] = unit
    state.units[entity] += 1
    state.size[entity] += problem.sizes[unit]
    vectors, sums = problem.vectors, state.sums
    for entry in range(vectors.bounds[unit], vectors.bounds[unit + 1]):
        slot = _slot(sums, vectors.columns[entry], entity)
        sums.entity[slot] = entity
        sums.holders[slot] += 1
        sums.total[slot] += vectors.values[entry]


@helper
def lift(problem: Problem, state: Partition, unit: int) -> None:
    """Take a unit out of its entity. An entity that this empties is free again."""
    entity, before, after = state.entity[unit], state.preceding[unit], state.following[unit]
    if before == NONE:
        state.first[entity] = after
    else:
        state.following[before] = after
    if after != NONE:
        state.preceding[after] = before
    state.entity[unit] = NONE
    state.units[entity] -= 1
    state.size[entity] -= problem.sizes[unit]
    if state.units[entity] == 0:
        state.unused[state.unused[-1]] = entity
        state.unused[-1] += 1
    vectors, sums = problem.vectors, state.sums
    for entry in range(vectors.bounds[unit], vectors.bounds[unit + 1]):
        slot = _slot(sums, vectors.columns[entry], entity)
        sums.holders[slot] -= 1
        sums.total[slot] -= vectors.values[entry]
        if sums.holders[slot] == 0:
            _vacate(sums, vectors.columns[entry], slot)


@helper
def new_entity(state: Partition) -> int:
    state.unused[-1] -= 1
    entity: int = state.unused[state.unused[-1]]
    return entity


@helper
def _home(entity: Integer, mask: int) -> int:
    return int((entity * 0x9E3779B1) >> 11) & mask


@helper
def _slot(sums: Sums, term: int, entity: int) -> int:
    """The entity's slot in the term's table, or an empty one, whose total is 0."""
    start: int = sums.bounds[term]
    mask: int = sums.bounds[term + 1] - start - 1
    offset = _home(entity, mask)
    while sums.entity[start + offset] != NONE and sums.entity[start + offset] != entity:
        offset = (offset + 1) & mask
    return start + offset


@helper
def _vacate(sums: Sums, term: int, slot: int) -> None:
    """Close the gap by shifting back whatever was pushed past it."""
    start = sums.bounds[term]
    mask = sums.bounds[term + 1] - start - 1
    gap = slot - start
    offset = (gap + 1) & mask
    while sums.entity[start + offset] != NONE:
        if (offset - _home(np.int64(sums.entity[start + offset]), mask)) & mask >= (offset - gap) & mask:
            sums.entity[start + gap], sums.holders[start + gap] = (
                sums.entity[start + offset],
                sums.holders[start + offset],
            )
            sums.total[start + gap], gap = sums.total[start + offset], offset
        offset = (offset + 1) & mask
    sums.entity[start + gap], sums.holders[start + gap], sums.total[start + gap] = NONE, 0, 0.0
