"""Correlation clustering of a weighted graph. A cluster stays in one task, and moves stay inside a task."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from homonym.infer.distribute import deal, members, tasks_with_room
from homonym.infer.partition_moves import Graph, Moves, new_partition, new_scratch, sample_partition
from homonym.infer.random import new_stream
from homonym.infer.regions import regions
from homonym.infer.restarts import Search
from homonym.infer.rounds import Chain, Outcome, Step, Task
from homonym.kernels.compiled import Doubles, Longs
from homonym.storage.tables import bounds_of, group_rows, select

_NODES_PER_TASK = 20_000
_BLOCK_SHARES = 0.02, 0.3  # of the proposals: blocks are cheap, and needed most, where nodes have few edges
_EDGE_VISITS = 8e8  # the default effort
_EDGE_VISITS_PER_PROPOSAL = 60  # what a proposal costs besides its edges


class Share(NamedTuple):
    """Whole clusters, and the edges among their nodes."""

    nodes: Longs
    graph: Graph
    labels: Longs
    moves: Moves


def build_graph(nodes: int, ends: Longs, weights: Doubles) -> Graph:
    """From one row (u, v) per edge. A loop is inside a cluster in every partition, and is left out."""
    kept = (ends[:, 0] != ends[:, 1]) & (weights != 0)
    sources, targets = ends[kept].T.ravel(), ends[kept, ::-1].T.ravel()
    order = np.lexsort((targets, sources))
    return Graph(group_rows(sources, nodes), targets[order], np.tile(weights[kept], 2)[order])


def partition_search(graph: Graph) -> Search[Longs]:
    """Start from singletons. The temperatures follow the pull that a node feels from its positive edges."""
    nodes = int(np.count_nonzero(np.diff(graph.starts)))
    positive = graph.weights[graph.weights > 0]
    typical = float(positive.mean()) if len(positive) else 1.0
    hot = 0.5 * typical * max(len(positive) / max(nodes, 1), 1.0) ** 0.5
    block_share = float(np.clip(2 * nodes / max(len(graph.weights), 1), *_BLOCK_SHARES))
    sweeps = _EDGE_VISITS / (len(graph.weights) + _EDGE_VISITS_PER_PROPOSAL * nodes + 1)
    return Search(
        level=functools.partial(PartitionLevel, graph, Moves(block_share, 1 / typical)),
        start=Chain.start(np.arange(len(graph.starts) - 1), 0.0),
        hot=hot,
        cold=0.1 * typical,
        tasks=min(1 + nodes // _NODES_PER_TASK, 64),
        first_sweeps=4,
        total_sweeps=sweeps,
        agreement=16,
    )


def tidy(graph: Graph, labels: Longs) -> Longs:
    """Split the clusters that no positive edge holds together, which loses nothing, and number them from 0."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components

    holds = (np.repeat(labels, np.diff(graph.starts)) == labels[graph.neighbours]) & (graph.weights > 0)
    bonds = (np.ones(holds.sum()), graph.neighbours[holds], bounds_of(holds)[graph.starts])
    return np.asarray(connected_components(csr_array(bonds, (len(labels), len(labels))), directed=False)[1], np.int64)


def sample_share(share: Share, step: Step) -> Outcome:
    partition = new_partition(share.labels)
    peak, scratch = partition.labels.copy(), new_scratch(len(share.nodes))
    gain, peak_gain, moved = sample_partition(
        share.graph, partition, share.moves, step.proposals, step.temperature, new_stream(step.seed), scratch, peak
    )
    return Outcome(partition.labels, gain, moved, peak if peak_gain > gain else None, peak_gain)


@dataclass(frozen=True)
class PartitionLevel:
    """The state gives each node a label: one of the nodes of its cluster."""

    graph: Graph
    moves: Moves
    sweeps: int

    sample = staticmethod(sample_share)

    def distribute(self, state: Longs, tasks: int, random: np.random.Generator) -> Sequence[Task]:
        connected = np.diff(self.graph.starts) > 0
        sizes = np.bincount(state[connected], minlength=len(state))
        tasks = tasks_with_room(sizes, tasks)
        if tasks == 1:
            task_of = np.zeros(len(state), np.int64)
        elif random.random() < 0.25:  # so that any two clusters can meet
            task_of = deal(sizes, tasks, random)[state]
        else:
            task_of = regions(self.graph.starts, self.graph.neighbours, connected, tasks, random)[state]
        task_of[~connected] = -1
        groups, renamed = members(task_of), np.empty(len(state), np.int64)
        for nodes in groups:
            renamed[nodes] = np.arange(len(nodes))
        shares = [Share(nodes, self._within(nodes, task_of, renamed), state[nodes], self.moves) for nodes in groups]
        return [Task(share, self.sweeps * len(share.nodes)) for share in shares]

    def _within(self, nodes: Longs, task_of: Longs, renamed: Longs) -> Graph:
        starts, neighbours, weights = self.graph
        if len(nodes) == len(task_of):
            return self.graph
        bounds, slots = select(starts, nodes, len(neighbours))
        kept = task_of[neighbours[slots]] == task_of[nodes[0]]
        new_starts = bounds_of(kept)[bounds]
        return Graph(new_starts, renamed[neighbours[slots[kept]]], weights[slots[kept]])

    def merge(self, state: Longs, tasks: Sequence[Task], changes: Sequence[Longs]) -> Longs:
        merged = state.copy()
        for task, labels in zip(tasks, changes, strict=True):
            _, first, cluster = np.unique(labels, return_index=True, return_inverse=True)
            merged[task.work.nodes] = task.work.nodes[first][cluster]
        return merged
