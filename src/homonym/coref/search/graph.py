"""Anneal one level of the default model. The units' graph stays in shared files, which only the tasks read."""

import functools
import itertools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import reverse_cuthill_mckee

from homonym.coref.ranges import Groups, group
from homonym.infer.partition_moves import Proposals, sample
from homonym.infer.partition_state import Problem, no_rows, restrict, rows_of
from homonym.infer.rounds import Outcome, Step, Task
from homonym.kernels.compiled import Doubles, Ints, Longs
from homonym.runtime.workspace import Shared, Workspace, discard, put_away

_PROPOSALS = Proposals(along_edge=0.99, alone=0.2, split_merge=0.1)
_PROPOSALS_PER_UNIT = 8
_LEAST_PROPOSALS = 400
_LEAST_UNITS_PER_TASK = 2000


class Graph(NamedTuple):
    problem: Problem
    rank: Longs  # each unit's place in an order in which units that attract are close


class Share(NamedTuple):
    """A task's units are `order[start:end]`."""

    state: Shared[Longs]
    order: Shared[Ints]
    start: int
    end: int

    def units(self) -> Ints:
        return self.order.open()[self.start : self.end]


def new_graph(edges: csr_array, sizes: Doubles, bias: float) -> Graph:
    rank = np.arange(len(sizes))
    if len(sizes) >= 2 * _LEAST_UNITS_PER_TASK:
        rank[reverse_cuthill_mckee(edges > 0, symmetric_mode=True)] = np.arange(len(sizes))
    return Graph(Problem(rows_of(edges), no_rows(len(sizes)), sizes, bias), rank)


class GraphLevel:
    """The state names each unit's entity by one of its units."""

    def __init__(self, graph: Graph, space: Workspace) -> None:
        self._graph, self._space = graph, space
        self._assigned: Groups | None = None  # its file must outlast the round

    @property
    def sample(self) -> Callable[[Any, Step], Outcome]:
        return functools.partial(_sample, self._space.share(self._graph.problem), self._space.bulk_folder)

    def distribute(self, state: Longs, tasks: int, random: np.random.Generator) -> Sequence[Task]:
        """Cut the units' order at places that change each round."""
        tasks = max(1, min(tasks, len(state) // _LEAST_UNITS_PER_TASK))
        self._assigned = self._space.call(_assign, self._graph.rank, state, tasks, int(random.integers(len(state))))
        shared = self._space.share(state), self._space.share(self._assigned.members)
        return [
            Task(Share(*shared, start, end), _LEAST_PROPOSALS + _PROPOSALS_PER_UNIT * (end - start))
            for start, end in itertools.pairwise(self._assigned.bounds.tolist())
            if end > start
        ]

    def merge(self, state: Longs, tasks: Sequence[Task], changes: Sequence[Shared[Ints]]) -> Longs:
        merged = self._space.call(_merge, state, [task.work for task in tasks], changes)
        discard(changes)
        return merged


def _assign(rank: Longs, state: Longs, tasks: int, offset: int) -> Groups:
    return group((rank[state] + offset) % len(state) * tasks // len(state), tasks)


def _sample(shared: Shared[Problem], folder: Path | None, share: Share, step: Step) -> Outcome:
    problem, units = shared.open(), share.units()
    part = Problem(restrict(problem.edges, units), no_rows(len(units)), problem.sizes[units], problem.bias)
    outcome = sample(part, share.state.open()[units], _PROPOSALS, step)
    return outcome._replace(change=put_away(units[outcome.change], folder))


def _merge(state: Longs, shares: Sequence[Share], changes: Sequence[Shared[Ints]]) -> Longs:
    merged = state.copy()
    for share, change in zip(shares, changes, strict=True):
        merged[share.units()] = change.open()
    return merged
