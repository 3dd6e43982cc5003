"""The Swendsen-Wang cut (Barbu and Zhu 2005), a move for problems that have only edges.

A block grows from a node along positive edges of its cluster, each of which bonds with probability
1 - exp(-coupling * weight). It then goes to any cluster, or to a new one, by a heat bath that discounts the edges that
had to break. Without coupling this is a Gibbs step on one node. A strong one merges clusters; a weaker one splits them.
"""

import math
from typing import NamedTuple

import numpy as np

from homonym.infer.choice import choose
from homonym.infer.partition_state import NONE, Partition, Problem, insert, remove
from homonym.infer.random import Stream, below, uniform
from homonym.kernels.compiled import Bools, Doubles, Longs, helper

# In a large sparse graph, the clusters that a block has no edge to would draw it away by their sheer number, for no
# gain. Beyond this many they are not offered, which gives up the exact distribution for much better optima.
_MOST_UNRELATED = 32


class Scratch(NamedTuple):
    block: Longs  # the nodes that are being moved
    options: Longs  # the clusters that they can go to
    scores: Doubles  # of the options
    listed: Bools  # by cluster, like the next two
    affinity: Doubles
    attraction: Doubles  # the positive part of the affinity


def new_scratch(nodes: int) -> Scratch:
    kinds = np.int64, np.int64, np.float64, np.bool_, np.float64, np.float64
    return Scratch._make(np.zeros(nodes + 1, kind) for kind in kinds)


@helper
def move_block(
    problem: Problem, state: Partition, node: int, coupling: float, temperature: float, stream: Stream, scratch: Scratch
) -> tuple[bool, float]:
    # A block of k nodes is allowed once in k times, so a move costs little however large the clusters are.
    limit = 2.0 / (1.0 - uniform(stream)) if coupling > 0.0 else 1.0
    source = target = state.cluster[node]
    size, delta = _cut(problem, state, node, coupling, limit, stream, scratch.block), 0.0
    if size <= limit:
        count = _list_options(problem, state, size, coupling, scratch)
        target = _heat_bath(state, count, coupling, temperature, stream, scratch)
        delta = scratch.affinity[target] - scratch.affinity[source]
        for cluster in scratch.options[:count]:
            scratch.listed[cluster], scratch.affinity[cluster], scratch.attraction[cluster] = False, 0.0, 0.0
    for member in range(size):
        insert(problem, state, scratch.block[member], target)
    return target != source, delta


@helper
def _cut(
    problem: Problem, state: Partition, seed: int, coupling: float, limit: float, stream: Stream, block: Longs
) -> int:
    """Take a block out of the seed's cluster, and return its size."""
    edges, source, size, done = problem.edges, state.cluster[seed], 1, 0
    block[0] = seed
    remove(problem, state, seed)
    while coupling > 0.0 and done < size <= limit:
        for edge in range(edges.bounds[block[done]], edges.bounds[block[done] + 1]):
            other, weight = np.int64(edges.columns[edge]), edges.values[edge]
            joinable = state.cluster[other] == source and weight > 0.0 and size <= limit
            if joinable and uniform(stream) >= math.exp(-coupling * weight):
                block[size], size = other, size + 1
                remove(problem, state, int(other))
        done += 1
    return size


@helper
def _list_options(problem: Problem, state: Partition, size: int, coupling: float, scratch: Scratch) -> int:
    """Sum the block's edges by cluster. The clusters that it has no edge to need not be listed."""
    edges, seed, count = problem.edges, scratch.block[0], 0
    if coupling == 0.0 and state.used[0] <= edges.bounds[seed + 1] - edges.bounds[seed]:
        # The hot loop of dense graphs. Unsigned indices spare the test for negative ones.
        for edge in range(np.uint64(edges.bounds[seed]), np.uint64(edges.bounds[seed + 1])):
            scratch.affinity[np.uint64(state.cluster[np.uint32(edges.columns[edge])])] += edges.values[edge]
        for option in range(state.used[0]):
            scratch.options[option], scratch.listed[state.roster[option]] = state.roster[option], True
        return int(state.used[0])
    for node in scratch.block[:size]:
        for edge in range(edges.bounds[node], edges.bounds[node + 1]):
            cluster, weight = state.cluster[edges.columns[edge]], edges.values[edge]
            if cluster == NONE:
                continue
            if not scratch.listed[cluster]:
                scratch.options[count], scratch.listed[cluster] = cluster, True
                count += 1
            scratch.affinity[cluster] += weight
            scratch.attraction[cluster] += max(weight, 0.0)
    return count


@helper
def _heat_bath(
    state: Partition, count: int, coupling: float, temperature: float, stream: Stream, scratch: Scratch
) -> int:
    for option in range(count):
        cluster = scratch.options[option]
        scratch.scores[option] = scratch.affinity[cluster] - temperature * coupling * scratch.attraction[cluster]
    # The unlisted clusters, and a new one, all score 0: together they are the last option.
    used = state.used[0]
    exact = temperature > 0.0 and used - count <= _MOST_UNRELATED
    scratch.scores[count] = temperature * math.log(used + 1 - count) if exact else 0.0
    option = choose(stream, scratch.scores, count + 1, temperature)
    target = scratch.options[option] if option < count else NONE
    while target == NONE:
        cluster = state.roster[below(stream, used + 1) if exact else used]
        target = NONE if scratch.listed[cluster] else cluster
    return int(target)
