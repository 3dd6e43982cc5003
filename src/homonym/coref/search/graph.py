"""One level's factor graph, and its annealing. The graph stays in shared files, which only the tasks read."""

import functools
import itertools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array, csr_array
from scipy.sparse.csgraph import reverse_cuthill_mckee

from homonym.coref.ranges import Groups, group
from homonym.coref.search.cuts import Cut
from homonym.coref.search.pairs import Factors
from homonym.infer.partition_moves import Proposals, sample
from homonym.infer.partition_state import Problem, no_rows, restrict, rows_of
from homonym.infer.rounds import Chain, Outcome, Plan, Step, Task, run_rounds
from homonym.infer.schedule import Schedule, Stopping
from homonym.kernels.compiled import Doubles, Floats, Ints, Longs
from homonym.runtime.workspace import Shared, Workspace, discard, put_away

# Factors are log-odds for each pair of mentions. A pair without one repels, or one stray edge would join two entities.
_REPULSION = 1.0
_MOST_LOG_ODDS = 4.0
# Beside loose units, every other unit stands for a cluster. It outweighs them all, and large clusters get no advantage.
_WEIGHT_OF_A_CLUSTER = 1e4
_SCHEDULE = Schedule(hot=0.1, cold=0.01, rounds=3)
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


def graph_of(factors: Factors, cut: Cut, threshold: float, apart: Longs) -> tuple[Longs, Graph | None, Longs]:
    """The units that attract any other or share a cluster, their graph, and its state with the present clusters."""
    attract, involved = factors.log_odds > threshold, np.bincount(cut.home, minlength=len(cut.home))[cut.home] > 1
    involved[factors.first[attract]] = involved[factors.second[attract]] = True
    chosen, local = np.flatnonzero(involved), (np.cumsum(involved) - 1).astype(np.int32)
    if not len(chosen):
        return chosen, None, chosen
    sizes = np.bincount(cut.labels)[chosen].astype(np.float64)
    if cut.loose.any():
        sizes[~cut.loose[chosen]] = _WEIGHT_OF_A_CLUSTER

    def symmetric(first: Ints, second: Ints, values: NDArray[Any]) -> csr_array:
        kept = involved[first] & involved[second]
        half = coo_array((values[kept], (local[first[kept]], local[second[kept]])), (len(chosen),) * 2).tocsr()
        del values
        return csr_array(half + half.T)

    # Two units may each have scored the other. The imaginary part counts the scores, for their mean.
    edges = symmetric(factors.first, factors.second, _margins(factors.log_odds, threshold) + np.complex64(1j))
    edges.data = edges.data.real / edges.data.imag + _REPULSION
    edges.data = edges.data * sizes[edges.indices]
    edges.data *= np.repeat(sizes, np.diff(edges.indptr))
    if len(apart):
        first, second = cut.labels[apart].T
        edges = csr_array(edges + symmetric(first, second, np.full(len(first), -1e3 * (abs(edges.data).sum() + 1))))
    return chosen, new_graph(edges, sizes, _REPULSION), local[cut.home[chosen]].astype(np.int64)


def _margins(log_odds: Floats, threshold: float) -> Floats:
    return (log_odds - np.float32(threshold)).clip(-_MOST_LOG_ODDS, _MOST_LOG_ODDS)


def anneal(graph: Graph, state: Longs, tasks: int, seed: int, space: Workspace) -> Longs:
    plan = Plan(_SCHEDULE, Stopping(patience=0), tasks, seed)
    return run_rounds([GraphLevel(graph, space)], Chain.start(state, 0.0), plan, space.executor).chain.best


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
