"""The sampler of partitions: move a node, split a cluster or merge two, or move a block of nodes."""

import math
from typing import NamedTuple

import numpy as np

from homonym.infer.partition_blocks import Scratch, move_block, new_scratch
from homonym.infer.partition_state import NONE, Partition, Problem, affinity, empty_partition, insert, remove
from homonym.infer.random import Stream, accept, below, new_stream, uniform
from homonym.infer.rounds import Outcome, Step
from homonym.kernels.compiled import Longs, helper, kernel

# Splits and merges of more nodes than this are tried less often, in proportion, so that all cost about the same.
_NODES_PER_SPLIT = 8


class Proposals(NamedTuple):
    """How often each kind of proposal is made. By default a node and a partner are drawn, and the node joins it."""

    along_edge: float = 0.0  # the partner is across one of the node's edges, and not just any node of its group
    alone: float = 0.05  # the node leaves for a cluster of its own instead
    split_merge: float = 0.0  # their cluster is split between them, or their two clusters are merged
    heat_bath: float = 0.0  # no partner: the node chooses among all clusters. Not with vectors, a bias or groups.
    block: float = 0.0  # the share of those in which it takes a block of nodes along
    coupling: float = 1.0  # a typical one for growing that block
    keep_peak: bool = False  # also report the best state on the way


class _Groups(NamedTuple):
    """Node i takes its partners among the nodes from `start[i]` to `end[i]`. No cluster or edge spans two groups."""

    start: Longs
    end: Longs


def sample(problem: Problem, labels: Longs, proposals: Proposals, step: Step, groups: Longs | None = None) -> Outcome:
    """Run a chain from `labels`. `groups` must be sorted."""
    groups = np.zeros(len(labels), np.int64) if groups is None else groups
    bounds = _Groups(np.searchsorted(groups, groups), np.searchsorted(groups, groups, "right"))
    state, best = empty_partition(problem), np.unique(labels, return_inverse=True)[1]
    scratch, stream, temperature = new_scratch(len(labels)), new_stream(step.seed), float(step.temperature)
    gain, peak_gain, moves = _run(problem, state, best, bounds, proposals, step.proposals, temperature, stream, scratch)
    peak = name_by_first(best) if proposals.keep_peak and peak_gain > gain else None
    return Outcome(name_by_first(state.cluster), gain, moves, peak, peak_gain)


def name_by_first(labels: Longs) -> Longs:
    """Label each cluster with its first node."""
    _, first, cluster = np.unique(labels, return_index=True, return_inverse=True)
    return first[cluster]


@kernel
def _run(
    problem: Problem,
    state: Partition,
    best: Longs,
    groups: _Groups,
    proposals: Proposals,
    count: int,
    temperature: float,
    stream: Stream,
    scratch: Scratch,
) -> tuple[float, float, int]:
    """Start from the labels in `best`. Return the gain, that of the labels left there, and the moves made."""
    nodes, edges = len(best), problem.edges
    for node in range(nodes):
        insert(problem, state, node, best[node])
    gain = peak_gain = 0.0
    accepted = saved_at = 0
    for proposal in range(count):
        node = below(stream, nodes)
        others, degree = groups.end[node] - groups.start[node] - 1, edges.bounds[node + 1] - edges.bounds[node]
        if others == 0:
            continue
        if proposals.heat_bath > 0.0 and uniform(stream) < proposals.heat_bath:
            coupled = uniform(stream) < proposals.block
            coupling = proposals.coupling * math.exp(6.0 * uniform(stream) - 4.0) if coupled else 0.0
            made, delta = move_block(problem, state, node, coupling, temperature, stream, scratch)
        else:
            along_edge = proposals.along_edge if degree else 0.0
            if uniform(stream) < along_edge:
                partner = int(np.int64(edges.columns[edges.bounds[node] + below(stream, degree)]))
            else:
                partner = groups.start[node] + below(stream, others)
                partner += partner >= node
            if uniform(stream) < proposals.split_merge:
                made, delta = _split_or_merge(problem, state, node, partner, temperature, stream, scratch)
            else:
                chances = (1.0 - along_edge) / others, along_edge / max(degree, 1), proposals.alone
                made, delta = _move(problem, state, node, partner, chances, temperature, stream)
        if made:
            gain, accepted = gain + delta, accepted + 1
        if proposals.keep_peak and gain > peak_gain and (proposal - saved_at) * 64 >= nodes:
            peak_gain, saved_at = gain, proposal  # not too often: copying must not outweigh sampling
            for node in range(nodes):
                best[node] = state.cluster[node]
    return gain, peak_gain, accepted


@helper
def _move(
    problem: Problem,
    state: Partition,
    node: int,
    partner: int,
    chances: tuple[float, float, float],
    temperature: float,
    stream: Stream,
) -> tuple[bool, float]:
    per_node, per_edge, alone = chances
    source, target = state.cluster[node], state.cluster[partner]
    leaving = uniform(stream) < alone
    if (state.counts[source] == 1) if leaving else (source == target):
        return False, 0.0
    lost, links = affinity(problem, state, node, source)
    reverse = (1.0 - alone) * ((state.counts[source] - 1) * per_node + links * per_edge) or alone
    won, forward = 0.0, alone
    if not leaving:
        won, links = affinity(problem, state, node, target)
        forward = (1.0 - alone) * (state.counts[target] * per_node + links * per_edge)
    if not accept(stream, won - lost, temperature, math.log(reverse / forward)):
        return False, 0.0
    remove(problem, state, node)
    insert(problem, state, node, state.roster[state.used[0]] if leaving else target)
    return True, won - lost


@helper
def _split_or_merge(
    problem: Problem, state: Partition, node: int, partner: int, temperature: float, stream: Stream, scratch: Scratch
) -> tuple[bool, float]:
    """Sequential allocation (Dahl 2003): in random order, each other node joins one of the two by its affinities.

    For a merge, the present split is replayed in the same way, to find the chance of proposing it.
    """
    left, right, nodes, sides = state.cluster[node], state.cluster[partner], scratch.block, scratch.options
    splitting = left == right
    if uniform(stream) * (state.counts[left] + (not splitting) * state.counts[right]) > _NODES_PER_SPLIT:
        return False, 0.0
    count = 0
    for side in range(2 - splitting):
        member = state.first[right if side else left]
        while member != NONE:
            if member != node and member != partner:
                swap = below(stream, count + 1)
                nodes[count], sides[count] = nodes[swap], sides[swap]
                nodes[swap], sides[swap], count = member, side, count + 1
            member = state.following[member]
    nodes[count] = partner
    for i in range(count + splitting):
        remove(problem, state, nodes[i])
    if splitting:
        right = state.roster[state.used[0]]
        insert(problem, state, partner, right)

    log_chance = 0.0
    between = affinity(problem, state, node, right)[0]
    for i in range(count):
        to_left, to_right = affinity(problem, state, nodes[i], left)[0], affinity(problem, state, nodes[i], right)[0]
        lean = (to_right - to_left) / max(temperature, 1e-9)
        goes_right = uniform(stream) * (1.0 + math.exp(min(-lean, 50.0))) < 1.0 if splitting else sides[i] == 1
        against = -lean if goes_right else lean
        log_chance -= max(against, 0.0) + math.log1p(math.exp(-abs(against)))
        between += to_left if goes_right else to_right
        insert(problem, state, nodes[i], right if goes_right else left)

    sign = -1.0 if splitting else 1.0
    made = accept(stream, sign * between, temperature, sign * log_chance)
    while made != splitting and state.first[right] != NONE:
        member = state.first[right]
        remove(problem, state, member)
        insert(problem, state, member, left)
    return made, sign * between
