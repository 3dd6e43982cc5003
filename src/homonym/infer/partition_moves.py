"""Moves of correlation clustering, where a partition scores the total weight inside its clusters.

There is one kind of move, the Swendsen-Wang cut (Barbu and Zhu 2005). A block grows from a random node along positive
edges of its cluster, each of which holds with probability 1 - exp(-glue * weight). The block then goes to any cluster,
or to a new one, by a heat bath that discounts the edges that had to break. Without glue it is a Gibbs step on one node;
with much, it merges whole clusters; in between, it splits them.
"""

import math
from typing import NamedTuple

import numpy as np

from homonym.infer.choice import choose
from homonym.infer.random import Stream, below, uniform
from homonym.kernels.compiled import Bools, Doubles, Longs, helper, kernel

# In a large sparse graph, the clusters that a block has no edge to would draw it away by their sheer number, for no
# gain. Beyond this many they are not offered, which gives up the exact distribution for much better optima.
_MOST_UNRELATED = 32


class Graph(NamedTuple):
    """Each edge is listed at both of its ends."""

    starts: Longs
    neighbours: Longs
    weights: Doubles


class Partition(NamedTuple):
    labels: Longs
    sizes: Longs
    roster: Longs  # the labels in use, then the free ones
    places: Longs  # of each label in the roster
    used: Longs  # one number


class Moves(NamedTuple):
    block_share: float  # of the proposals
    glue: float  # a typical value


class _Scratch(NamedTuple):
    block: Longs
    inside: Bools
    options: Longs
    listed: Bools  # by label, like the next two
    affinity: Doubles
    attraction: Doubles  # the positive part of the affinity
    scores: Doubles


def new_partition(labels: Longs) -> Partition:
    names, labels = np.unique(labels, return_inverse=True)
    room = len(labels) + 1
    return Partition(
        labels, np.bincount(labels, minlength=room), np.arange(room), np.arange(room), np.array([len(names)])
    )


def new_scratch(nodes: int) -> _Scratch:
    kinds = np.int64, np.bool_, np.int64, np.bool_, np.float64, np.float64, np.float64
    return _Scratch._make(np.zeros(nodes + 1, kind) for kind in kinds)


@kernel
def sample_partition(
    graph: Graph,
    partition: Partition,
    moves: Moves,
    proposals: int,
    temperature: float,
    stream: Stream,
    scratch: _Scratch,
    peak: Longs,
) -> tuple[float, float, int]:
    """Return the gain, the gain of the labels left in `peak`, and how many blocks moved."""
    nodes = len(partition.labels)
    gain = peak_gain = 0.0
    moved = saved_at = 0
    for proposal in range(proposals):
        glue, limit = 0.0, 1.0
        if uniform(stream) < moves.block_share:
            # A block of k nodes is allowed once in k times, so a move costs little however large the clusters are.
            glue, limit = moves.glue * math.exp(6.0 * uniform(stream) - 4.0), 2.0 / (1.0 - uniform(stream))
        size = _grow(graph, partition.labels, below(stream, nodes), glue, limit, stream, scratch)
        if size <= limit:
            source = partition.labels[scratch.block[0]]
            gain += _place(graph, partition, size, glue, temperature, stream, scratch)
            moved += partition.labels[scratch.block[0]] != source
        for member in range(size):
            scratch.inside[scratch.block[member]] = False
        if gain > peak_gain and (proposal - saved_at) * 64 >= nodes:  # copying must not outweigh sampling
            peak_gain, saved_at = gain, proposal
            for node in range(nodes):
                peak[node] = partition.labels[node]
    return gain, peak_gain, moved


@helper
def _grow(graph: Graph, labels: Longs, seed: int, glue: float, limit: float, stream: Stream, scratch: _Scratch) -> int:
    scratch.block[0], scratch.inside[seed] = seed, True
    size, done = 1, 0
    while glue > 0.0 and done < size <= limit:
        node = scratch.block[done]
        done += 1
        for slot in range(graph.starts[node], graph.starts[node + 1]):
            other, weight = graph.neighbours[slot], graph.weights[slot]
            joinable = labels[other] == labels[seed] and weight > 0.0 and not scratch.inside[other]
            if joinable and size <= limit and uniform(stream) >= math.exp(-glue * weight):
                scratch.block[size], scratch.inside[other] = other, True
                size += 1
    return size


@helper
def _place(
    graph: Graph, partition: Partition, size: int, glue: float, temperature: float, stream: Stream, scratch: _Scratch
) -> float:
    """Take the block out, put it where the heat bath says, and return the gain."""
    source = partition.labels[scratch.block[0]]
    _resize(partition, source, -size)
    count = _list_options(graph, partition, size, glue, scratch)
    for option in range(count):
        label = scratch.options[option]
        scratch.scores[option] = scratch.affinity[label] - temperature * glue * scratch.attraction[label]
    # The unlisted clusters, and a new one, all score 0: together they are the last option.
    used = partition.used[0]
    exact = temperature > 0.0 and used - count <= _MOST_UNRELATED
    scratch.scores[count] = temperature * math.log(used + 1 - count) if exact else 0.0
    option = choose(stream, scratch.scores, count + 1, temperature)
    target = scratch.options[option] if option < count else -1
    while target < 0:
        label = partition.roster[below(stream, used + 1) if exact else used]
        target = -1 if scratch.listed[label] else label
    gain = scratch.affinity[target] - scratch.affinity[source]
    _resize(partition, target, size)
    for member in range(size):
        partition.labels[scratch.block[member]] = target
    for option in range(count):
        label = scratch.options[option]
        scratch.listed[label], scratch.affinity[label], scratch.attraction[label] = False, 0.0, 0.0
    return float(gain)


@helper
def _list_options(graph: Graph, partition: Partition, size: int, glue: float, scratch: _Scratch) -> int:
    """Sum the block's edges by cluster. The clusters that it has no edge to need not be listed."""
    labels, count, seed = partition.labels, 0, scratch.block[0]
    if glue == 0.0 and partition.used[0] <= graph.starts[seed + 1] - graph.starts[seed]:
        # The hot loop of dense graphs. Unsigned indices spare the test for negative ones.
        for slot in range(np.uint64(graph.starts[seed]), np.uint64(graph.starts[seed + 1])):
            scratch.affinity[np.uint64(labels[np.uint64(graph.neighbours[slot])])] += graph.weights[slot]
        for option in range(partition.used[0]):
            scratch.options[option], scratch.listed[partition.roster[option]] = partition.roster[option], True
        return int(partition.used[0])
    for member in range(size):
        node = scratch.block[member]
        for slot in range(graph.starts[node], graph.starts[node + 1]):
            other = graph.neighbours[slot]
            if scratch.inside[other]:
                continue
            label, weight = labels[other], graph.weights[slot]
            if not scratch.listed[label]:
                scratch.options[count], scratch.listed[label] = label, True
                count += 1
            scratch.affinity[label] += weight
            scratch.attraction[label] += max(weight, 0.0)
    return count


@helper
def _resize(partition: Partition, label: int, change: int) -> None:
    """A cluster that is born is the first free label, and one that dies becomes it."""
    if partition.sizes[label] == 0:
        partition.used[0] += 1
    partition.sizes[label] += change
    if partition.sizes[label] == 0:
        partition.used[0] -= 1
        last, place = partition.used[0], partition.places[label]
        other = partition.roster[last]
        partition.roster[place], partition.places[other] = other, place
        partition.roster[last], partition.places[label] = label, last
