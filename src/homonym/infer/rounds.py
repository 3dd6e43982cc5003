"""Map-reduce rounds: divide the variables between tasks, let each sample alone, merge, and cool."""

import functools
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

import numpy as np

from homonym.errors import SettingsError
from homonym.infer.random import derive_seed
from homonym.infer.schedule import Schedule, Stopping
from homonym.runtime.executor import Executor

S = TypeVar("S")


class Task(NamedTuple):
    """One share of a round. `work` travels to the worker, so it holds indices and paths, never bulk data."""

    work: Any
    proposals: int


class Step(NamedTuple):
    """What the engine tells a task."""

    proposals: int
    temperature: float
    seed: int


class Outcome(NamedTuple):
    """What a task did. If it passed through a state better than its last, it may give that as `peak`."""

    change: Any
    gain: float  # in the model's score; 0 for a level that only guides the others
    accepted: int = 0
    peak: Any = None
    peak_gain: float = 0.0


class Level(Protocol[S]):
    """A set of variables that is sampled while all others stay fixed."""

    def distribute(self, state: S, tasks: int, random: np.random.Generator) -> Sequence[Task]:
        """At most `tasks` tasks, of which none changes a factor that another reads."""

    @property
    def sample(self) -> Callable[[Any, Step], Outcome]:
        """A module-level function of (work, step), or a partial of one. It may run twice, so it leaves `work` as is."""

    def merge(self, state: S, tasks: Sequence[Task], changes: Sequence[Any]) -> S:
        """A new state with each task's change. The old one may be the best so far, and must stay as it is."""


@dataclass(frozen=True)
class Chain(Generic[S]):
    """All that inference needs to go on. Apart from the two states, every field is a number."""

    state: S
    score: float
    best: S
    best_score: float
    round: int = 0  # rounds done
    proposals: int = 0
    seconds: float = 0.0
    stale: int = 0  # rounds since the best score rose by more than the tolerance

    @classmethod
    def start(cls, state: S, score: float) -> "Chain[S]":
        return cls(state, score, state, score)


@dataclass(frozen=True)
class Report(Generic[S]):
    """A finished round, for checkpoints and traces."""

    chain: Chain[S]
    level: int
    temperature: float
    accepted: int
    task_seconds: tuple[float, ...]  # each task's own CPU time
    serial_seconds: float  # CPU time of distributing and merging


class Result(NamedTuple, Generic[S]):
    chain: Chain[S]
    stopped: str  # "converged", "proposals", "time" or "rounds"


@dataclass(frozen=True)
class Plan:
    """The settings that decide the result. The number of workers is not among them."""

    schedule: Schedule
    stopping: Stopping
    tasks: int = 1
    seed: int = 0

    def __post_init__(self) -> None:
        if self.tasks < 1:
            raise SettingsError(f"--tasks must be at least 1; found {self.tasks}.")
        if self.seed < 0:
            raise SettingsError(f"--seed must be at least 0; found {self.seed}.")


def run_rounds(
    levels: Sequence[Level[S]],
    chain: Chain[S],
    plan: Plan,
    executor: Executor,
    on_round: Callable[[Report[S]], None] | None = None,
) -> Result[S]:
    """Sample one level a round, in turn, until a stopping rule holds. A reported chain resumes to the same result."""
    while not (stopped := _reason_to_stop(chain, plan)):
        report = _run_round(levels, chain, plan, executor)
        chain = report.chain
        if on_round is not None:
            on_round(report)
    return Result(chain, stopped)


def _reason_to_stop(chain: Chain[S], plan: Plan) -> str | None:
    stopping = plan.stopping
    if chain.round >= plan.schedule.rounds and chain.stale >= stopping.patience:
        return "converged"
    if stopping.proposals is not None and chain.proposals >= stopping.proposals:
        return "proposals"
    if stopping.seconds is not None and chain.seconds >= stopping.seconds:
        return "time"
    if stopping.rounds is not None and chain.round >= stopping.rounds:
        return "rounds"
    return None


def _run_round(levels: Sequence[Level[S]], chain: Chain[S], plan: Plan, executor: Executor) -> Report[S]:
    started, clock = time.monotonic(), time.thread_time()
    turn = chain.round % len(levels)
    level = levels[turn]
    tasks = level.distribute(chain.state, plan.tasks, np.random.default_rng(derive_seed(plan.seed, chain.round)))
    counts = _within_budget([task.proposals for task in tasks], chain, plan.stopping)
    proposals = chain.proposals + sum(counts)
    temperature = plan.schedule.temperature(chain.round, plan.stopping.spent(proposals, chain.seconds))
    jobs = (
        (task.work, Step(count, temperature, derive_seed(plan.seed, chain.round, number)))
        for number, (task, count) in enumerate(zip(tasks, counts, strict=True))
    )
    serial_seconds = time.thread_time() - clock

    timed = list(executor.map(functools.partial(_run_task, level.sample), jobs))

    clock = time.thread_time()
    outcomes = [outcome for outcome, _ in timed]
    merged = _merge(level, chain, tasks, outcomes)
    rose = merged.best_score - chain.best_score > plan.stopping.tolerance * abs(merged.best_score)
    chain = replace(
        merged,
        round=chain.round + 1,
        proposals=proposals,
        seconds=chain.seconds + time.monotonic() - started,
        stale=0 if rose else chain.stale + 1,
    )
    accepted = sum(outcome.accepted for outcome in outcomes)
    serial_seconds += time.thread_time() - clock
    return Report(chain, turn, temperature, accepted, tuple(seconds for _, seconds in timed), serial_seconds)


def _within_budget(wanted: list[int], chain: Chain[S], stopping: Stopping) -> list[int]:
    """The last round shares out exactly the proposals that are left."""
    wanted = [int(count) for count in wanted]
    total = sum(wanted)
    if stopping.proposals is None or chain.proposals + total <= stopping.proposals:
        return wanted
    left = stopping.proposals - chain.proposals
    counts = [count * left // total for count in wanted]
    counts[wanted.index(max(wanted))] += left - sum(counts)
    return counts


def _run_task(sample: Callable[[Any, Step], Outcome], job: tuple[Any, Step]) -> tuple[Outcome, float]:
    clock = time.thread_time()
    outcome = sample(*job)
    return outcome, time.thread_time() - clock


def _merge(level: Level[S], chain: Chain[S], tasks: Sequence[Task], outcomes: list[Outcome]) -> Chain[S]:
    state = level.merge(chain.state, tasks, [outcome.change for outcome in outcomes])
    score = chain.score + sum(outcome.gain for outcome in outcomes)
    merged = replace(chain, state=state, score=score)
    # The tasks are independent, so their peaks make a state together, though they came at different moments.
    peaks = [(o.change, o.gain) if o.peak is None else (o.peak, o.peak_gain) for o in outcomes]
    peak_score = chain.score + sum(gain for _, gain in peaks)
    if peak_score > max(score, chain.best_score):
        best = level.merge(chain.state, tasks, [change for change, _ in peaks])
        return replace(merged, best=best, best_score=peak_score)
    return replace(merged, best=state, best_score=score) if score >= chain.best_score else merged
