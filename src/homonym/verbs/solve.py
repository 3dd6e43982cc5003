"""Find the best assignment of a UAI model, a weighted edge list or a user's own model."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from homonym.errors import HomonymError
from homonym.formats.options import ReadOptions
from homonym.formats.problems.edges import Edges, read_edges
from homonym.formats.problems.uai import Network, is_uai, read_uai
from homonym.formats.source import open_source
from homonym.infer.custom import FactorModel, custom_search, score_around
from homonym.infer.partition import build_graph, partition_search, split_disconnected
from homonym.infer.restarts import Search, run_restarts
from homonym.infer.schedule import Stopping
from homonym.infer.tables import build_tables, score_values, table_search
from homonym.kernels.compiled import Longs
from homonym.runtime.executor import open_executor
from homonym.runtime.progress import progress
from homonym.storage.files import PathLike


@dataclass(frozen=True)
class Solution:
    """The best assignment that was found. It is not proven to be the best there is."""

    score: float
    assignment: list[Any]  # a value for each variable
    proposals: int
    stopped: str  # "converged", "proposals" or "time"


class _Problem(NamedTuple):
    search: Search[Any]
    answer: Callable[[Any], tuple[float, list[Any]]]  # a state's score, summed afresh, and its assignment


def solve(
    problem: PathLike | FactorModel,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    tasks: int | None = None,
    seed: int = 0,
    proposals: int | None = None,
    time: float | None = None,
) -> Solution:
    """Anneal until independent runs agree on the best score, or `proposals` or `time` (in seconds) are spent.

    `tasks` is the number of parts that a round divides the variables into. Unless `time` ends the search, the result
    depends only on the problem, `tasks`, `seed` and `proposals`.
    """
    budget = Stopping(patience=2, proposals=proposals, seconds=time)
    search, answer = _custom(problem) if isinstance(problem, FactorModel) else _read(problem)
    if tasks is not None:
        search = replace(search, tasks=tasks)
    with open_executor(workers, scheduler) as executor, progress("Solving, in rounds") as advance:
        chain, stopped = run_restarts(search, budget, seed, executor, lambda _: advance(1))
    score, assignment = answer(chain.best)
    if score == -math.inf:
        raise HomonymError(
            f"{problem}: no assignment that meets every hard constraint was found in {chain.proposals:,} proposals.\n"
            "Check that the zero entries and the evidence leave one, or search longer with --proposals or --time."
        )
    return Solution(score, assignment, chain.proposals, stopped)


def _read(path: PathLike) -> _Problem:
    with open_source(path, ReadOptions()) as source:
        return _network(read_uai(source)) if is_uai(source) else _partition(read_edges(source))


def _network(network: Network) -> _Problem:
    tables = build_tables(network.domains, network.scopes, network.entries)
    return _Problem(table_search(tables, network.evidence), lambda best: (score_values(tables, best), best.tolist()))


def _partition(edges: Edges) -> _Problem:
    graph = build_graph(*edges)

    def answer(best: Longs) -> tuple[float, list[Any]]:
        labels = split_disconnected(graph, best)
        return math.fsum(edges.weights[labels[edges.ends[:, 0]] == labels[edges.ends[:, 1]]]), labels.tolist()

    return _Problem(partition_search(graph), answer)


def _custom(model: FactorModel) -> _Problem:
    return _Problem(custom_search(model), lambda best: (score_around(model, best, range(len(best))), best))
