"""Anneal again and again, a little more slowly each time, until independent runs agree on the best score."""

import itertools
import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from homonym.infer.random import derive_seed
from homonym.infer.rounds import Chain, Level, Plan, Report, Result, run_rounds
from homonym.infer.schedule import Schedule, Stopping
from homonym.runtime.executor import Executor

S = TypeVar("S")

_ROUNDS = 16
_SLOWDOWN = 1.2


@dataclass(frozen=True)
class Search(Generic[S]):
    """A problem, and how to anneal it. A sweep is one proposal for each variable."""

    level: Callable[[int], Level[S]]  # given the sweeps of a round
    start: Chain[S]
    hot: float
    cold: float
    tasks: int
    first_sweeps: int  # of a round in the first run
    total_sweeps: float  # after which no run starts, unless the caller gives a budget
    agreement: int  # how many runs must reach the best score
    relaxed: tuple[Callable[[int], Level[S]], Chain[S]] | None = None  # an easier model, for every second run
    combine: Callable[[S, S], Chain[S]] | None = None  # two states into a better; `relaxed` needs it
    check: Callable[[Chain[S]], None] | None = None  # called after each round


def run_restarts(
    search: Search[S], budget: Stopping, seed: int, executor: Executor, on_round: Callable[[Report[S]], None]
) -> Result[S]:
    """The best of all runs, with the proposals and seconds of them all."""
    schedule = Schedule(search.hot, search.cold, _ROUNDS, quench=True)
    plan = Plan(schedule, budget, search.tasks, seed)
    unbounded = budget.proposals is None and budget.seconds is None
    best, agreeing, sweeps_done, proposals, seconds = search.start, 0, 0, 0, 0.0

    def after_round(report: Report[S]) -> None:
        if search.check is not None:
            search.check(report.chain)
        on_round(report)

    def agree(one: Chain[S], other: Chain[S]) -> bool:
        return math.isclose(one.best_score, other.best_score, rel_tol=1e-10, abs_tol=1e-7 * search.cold)

    if budget.seconds is not None:  # compile first, off the clock
        run_rounds([search.level(1)], search.start, replace(plan, stopping=Stopping(proposals=1, rounds=1)), executor)
    started = time.monotonic()
    for run in itertools.count():
        sweeps = round(search.first_sweeps * _SLOWDOWN**run)
        left = replace(
            budget,
            proposals=budget.proposals and budget.proposals - proposals,
            seconds=budget.seconds and budget.seconds - seconds,
            rounds=2 * _ROUNDS,
        )
        plan = replace(plan, stopping=left, seed=derive_seed(seed, run))
        level, start = search.relaxed if search.relaxed and run % 2 else (search.level, search.start)
        chain, _ = run_rounds([level(sweeps)], start, plan, executor, after_round)
        proposals += chain.proposals
        sweeps_done += sweeps * chain.round
        found = chain if search.combine is None else search.combine(best.best, chain.best)
        if found.best_score > best.best_score and not agree(found, best):
            best, agreeing = found, 0
        agreeing += agree(chain, best)
        seconds = time.monotonic() - started
        if agreeing >= search.agreement:
            stopped = "converged"
        elif seconds >= (budget.seconds or math.inf):
            stopped = "time"
        elif proposals >= (budget.proposals or math.inf) or (unbounded and sweeps_done >= search.total_sweeps):
            stopped = "proposals"
        else:
            continue
        break
    return Result(replace(best, proposals=proposals, seconds=seconds), stopped)
