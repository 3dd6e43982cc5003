"""Nodes divided into clusters, under a score that sums over the pairs of nodes in each cluster:

    edge(i, j) + vector(i) . vector(j) - bias * size(i) * size(j)

Each cluster keeps the sum of its vectors, so a node's affinity to it costs the node's own edges and terms, whatever
the cluster's size.
"""

from typing import Any, NamedTuple

import numpy as np

from homonym.kernels.compiled import Doubles, Integer, Ints, Longs, helper
from homonym.storage.tables import bounds_of, select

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
    """For each term, a hash table from the clusters that hold it to their sum."""

    bounds: Longs  # each table's size is a power of two
    cluster: Ints
    holders: Ints
    total: Doubles


class Partition(NamedTuple):
    cluster: Longs  # of each node
    first: Longs  # each cluster's nodes are a linked list
    following: Longs
    preceding: Longs
    counts: Longs  # of each cluster's nodes
    sizes: Doubles  # the sum of theirs
    roster: Longs  # the clusters in use, then the empty ones
    places: Longs  # of each cluster in the roster
    used: Longs  # one number
    sums: Sums


def rows_of(matrix: Any) -> Rows:
    """From one of SciPy's CSR arrays."""
    return Rows(
        matrix.indptr.astype(np.int64), np.asarray(matrix.indices, np.int32), np.asarray(matrix.data, np.float64)
    )


def no_rows(count: int) -> Rows:
    return Rows(np.zeros(count + 1, np.int64), np.zeros(0, np.int32), np.zeros(0))


def restrict(edges: Rows, nodes: Longs | Ints) -> Rows:
    """The edges among some nodes, which are numbered anew in their order, which must be rising."""
    if len(nodes) == len(edges.bounds) - 1:
        return edges
    local = np.full(len(edges.bounds) - 1, -1, np.int32)
    local[nodes] = np.arange(len(nodes))
    bounds, entries = select(edges.bounds, nodes, len(edges.columns))
    columns = local[edges.columns[entries]]
    kept = columns >= 0
    return Rows(bounds_of(kept)[bounds], columns[kept], edges.values[entries[kept]])


def empty_partition(problem: Problem) -> Partition:
    """No node is in a cluster yet."""
    nodes = len(problem.sizes)
    holders = np.bincount(problem.vectors.columns)
    bounds = bounds_of(1 << np.frexp(holders + holders // 2)[1].astype(np.int64))
    sums = Sums(bounds, np.full(bounds[-1], NONE, np.int32), np.zeros(bounds[-1], np.int32), np.zeros(bounds[-1]))
    cluster, first, following, preceding = np.full((4, nodes + 1), NONE, np.int64)
    counts, sizes = np.zeros(nodes + 1, np.int64), np.zeros(nodes + 1)
    roster, places, used = np.arange(nodes + 1), np.arange(nodes + 1), np.zeros(1, np.int64)
    return Partition(cluster[:nodes], first, following, preceding, counts, sizes, roster, places, used, sums)


@helper
def affinity(problem: Problem, state: Partition, node: int, cluster: int) -> tuple[float, int]:
    """The sum of the factors between a node and the cluster's other nodes, and how many of its edges lead there."""
    edges, vectors, inside = problem.edges, problem.vectors, state.cluster[node] == cluster
    if state.counts[cluster] == inside:
        return 0.0, 0
    total, links = -problem.bias * problem.sizes[node] * (state.sizes[cluster] - inside * problem.sizes[node]), 0
    for edge in range(edges.bounds[node], edges.bounds[node + 1]):
        if state.cluster[edges.columns[edge]] == cluster:
            total, links = total + edges.values[edge], links + 1
    for entry in range(vectors.bounds[node], vectors.bounds[node + 1]):
        value = vectors.values[entry]
        total += value * (state.sums.total[_slot(state.sums, vectors.columns[entry], cluster)] - inside * value)
    return total, links


@helper
def insert(problem: Problem, state: Partition, node: int, cluster: int) -> None:
    """Put a node that is in no cluster into one."""
    head = state.first[cluster]
    state.cluster[node], state.following[node], state.preceding[node], state.first[cluster] = cluster, head, NONE, node
    if head != NONE:
        state.preceding[head] = node
    else:
        _swap_into(state, cluster, state.used[0])
        state.used[0] += 1
    state.counts[cluster] += 1
    state.sizes[cluster] += problem.sizes[node]
    vectors, sums = problem.vectors, state.sums
    for entry in range(vectors.bounds[node], vectors.bounds[node + 1]):
        slot = _slot(sums, vectors.columns[entry], cluster)
        sums.cluster[slot] = cluster
        sums.holders[slot] += 1
        sums.total[slot] += vectors.values[entry]


@helper
def remove(problem: Problem, state: Partition, node: int) -> None:
    """Take a node out of its cluster. A cluster that this empties is free again."""
    cluster, before, after = state.cluster[node], state.preceding[node], state.following[node]
    if before == NONE:
        state.first[cluster] = after
    else:
        state.following[before] = after
    if after != NONE:
        state.preceding[after] = before
    state.cluster[node] = NONE
    state.counts[cluster] -= 1
    state.sizes[cluster] -= problem.sizes[node]
    if state.counts[cluster] == 0:
        state.used[0] -= 1
        _swap_into(state, cluster, state.used[0])
    vectors, sums = problem.vectors, state.sums
    for entry in range(vectors.bounds[node], vectors.bounds[node + 1]):
        slot = _slot(sums, vectors.columns[entry], cluster)
        sums.holders[slot] -= 1
        sums.total[slot] -= vectors.values[entry]
        if sums.holders[slot] == 0:
            _vacate(sums, vectors.columns[entry], slot)


@helper
def _swap_into(state: Partition, cluster: int, place: int) -> None:
    other, vacated = state.roster[place], state.places[cluster]
    state.roster[vacated], state.places[other] = other, vacated
    state.roster[place], state.places[cluster] = cluster, place


@helper
def _home(cluster: Integer, mask: int) -> int:
    return int((cluster * 0x9E3779B1) >> 11) & mask


@helper
def _slot(sums: Sums, term: int, cluster: int) -> int:
    """The cluster's slot in the term's table, or an empty one, whose total is 0."""
    start: int = sums.bounds[term]
    mask: int = sums.bounds[term + 1] - start - 1
    offset = _home(cluster, mask)
    while sums.cluster[start + offset] != NONE and sums.cluster[start + offset] != cluster:
        offset = (offset + 1) & mask
    return start + offset


@helper
def _vacate(sums: Sums, term: int, slot: int) -> None:
    """Close the gap by shifting back whatever was pushed past it."""
    start = sums.bounds[term]
    mask = sums.bounds[term + 1] - start - 1
    gap = slot - start
    offset = (gap + 1) & mask
    while sums.cluster[start + offset] != NONE:
        if (offset - _home(np.int64(sums.cluster[start + offset]), mask)) & mask >= (offset - gap) & mask:
            sums.cluster[start + gap] = sums.cluster[start + offset]
            sums.holders[start + gap] = sums.holders[start + offset]
            sums.total[start + gap] = sums.total[start + offset]
            gap = offset
        offset = (offset + 1) & mask
    sums.cluster[start + gap], sums.holders[start + gap], sums.total[start + gap] = NONE, 0, 0.0
