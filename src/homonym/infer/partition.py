"""Correlation clustering of a weighted graph. A task is sent its own edges, so workers need no shared folder."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from homonym.infer.distribute import deal, members, tasks_with_room
from homonym.infer.partition_moves import Proposals, sample
from homonym.infer.partition_state import Problem, Rows, no_rows, restrict
from homonym.infer.regions import regions
from homonym.infer.restarts import Search
from homonym.infer.rounds import Chain, Outcome, Step, Task
from homonym.kernels.compiled import Doubles, Longs
from homonym.storage.tables import bounds_of, group_rows

_NODES_PER_TASK = 20_000
_BLOCK_SHARES = 0.02, 0.3  # of the proposals: blocks are cheap, and needed most, where nodes have few edges
_EDGE_VISITS = 8e8  # the default effort
_EDGE_VISITS_PER_PROPOSAL = 60  # what a proposal costs besides its edges


class Share(NamedTuple):
    """Whole clusters, and the edges among their nodes."""

    nodes: Longs
    graph: Rows
    labels: Longs
    proposals: Proposals


def build_graph(nodes: int, ends: Longs, weights: Doubles) -> Rows:
    """From one row (u, v) per edge. A loop is inside a cluster in every partition, and is left out."""
    kept = (ends[:, 0] != ends[:, 1]) & (weights != 0)
    sources, targets = ends[kept].T.ravel(), ends[kept, ::-1].T.ravel()
    order = np.lexsort((targets, sources))
    return Rows(group_rows(sources, nodes), targets[order].astype(np.int32), np.tile(weights[kept], 2)[order])


def partition_search(graph: Rows) -> Search[Longs]:
    """Start from singletons. The temperatures scale with the weights and the number of a node's positive edges."""
    nodes = int(np.count_nonzero(np.diff(graph.bounds)))
    positive = graph.values[graph.values > 0]
    typical = float(positive.mean()) if len(positive) else 1.0
    hot = 0.5 * typical * max(len(positive) / max(nodes, 1), 1.0) ** 0.5
    block_share = float(np.clip(2 * nodes / max(len(graph.values), 1), *_BLOCK_SHARES))
    sweeps = _EDGE_VISITS / (len(graph.values) + _EDGE_VISITS_PER_PROPOSAL * nodes + 1)
    proposals = Proposals(heat_bath=1.0, block=block_share, coupling=1 / typical, keep_peak=True)
    return Search(
        level=functools.partial(PartitionLevel, graph, proposals),
        start=Chain.start(np.arange(len(graph.bounds) - 1), 0.0),
        hot=hot,
        cold=0.1 * typical,
        tasks=min(1 + nodes // _NODES_PER_TASK, 64),
        first_sweeps=4,
        total_sweeps=sweeps,
        agreement=16,
    )


def split_disconnected(graph: Rows, labels: Longs) -> Longs:
    """Split the clusters that no positive edge holds together, which loses nothing, and number them from 0."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components

    holds = (np.repeat(labels, np.diff(graph.bounds)) == labels[graph.columns]) & (graph.values > 0)
    bonds = (np.ones(holds.sum()), graph.columns[holds], bounds_of(holds)[graph.bounds])
    return np.asarray(connected_components(csr_array(bonds, (len(labels), len(labels))), directed=False)[1], np.int64)


def sample_share(share: Share, step: Step) -> Outcome:
    problem = Problem(share.graph, no_rows(len(share.nodes)), np.ones(len(share.nodes)), 0.0)
    return sample(problem, share.labels, share.proposals, step)


@dataclass(frozen=True)
class PartitionLevel:
    """The state gives each node a label: one of the nodes of its cluster."""

    graph: Rows
    proposals: Proposals
    sweeps: int

    sample = staticmethod(sample_share)

    def distribute(self, state: Longs, tasks: int, random: np.random.Generator) -> Sequence[Task]:
        connected = np.diff(self.graph.bounds) > 0
        sizes = np.bincount(state[connected], minlength=len(state))
        tasks = tasks_with_room(sizes, tasks)
        if tasks == 1:
            task_of = np.zeros(len(state), np.int64)
        elif random.random() < 0.25:  # so that any two clusters can meet
            task_of = deal(sizes, tasks, random)[state]
        else:
            task_of = regions(self.graph.bounds, self.graph.columns, connected, tasks, random)[state]
        task_of[~connected] = -1
        shares = [Share(nodes, restrict(self.graph, nodes), state[nodes], self.proposals) for nodes in members(task_of)]
        return [Task(share, self.sweeps * len(share.nodes)) for share in shares]

    def merge(self, state: Longs, tasks: Sequence[Task], changes: Sequence[Longs]) -> Longs:
        merged = state.copy()
        for task, firsts in zip(tasks, changes, strict=True):
            merged[task.work.nodes] = task.work.nodes[firsts]
        return merged
