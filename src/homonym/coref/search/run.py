"""The search for a state's clusters, by either kind of model, with a checkpoint after each round."""

import contextlib
import dataclasses
import hashlib
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from homonym._version import VERSION
from homonym.coref.blocking.collection import index_mentions, with_meanings
from homonym.coref.clusters.constraints import Constraints, obey
from homonym.coref.clusters.identity import NO_ID
from homonym.coref.mentions.vectors import Vectors
from homonym.coref.search import levels, poster
from homonym.coref.state.segments import Verdicts
from homonym.coref.state.settings import Choices, weights_of
from homonym.coref.state.stored import State
from homonym.infer.rounds import Chain, Plan, Report, run_rounds
from homonym.infer.schedule import Schedule, Stopping
from homonym.kernels.compiled import Bools, Bytes, Floats, Ints, Longs
from homonym.runtime.progress import progress, say
from homonym.runtime.workspace import Workspace
from homonym.storage.tables import Table, is_intact, load, save

_QUENCH = Schedule(0, 0, 1)
_MENTIONS_PER_POSTER_TASK = 5000
_CHAIN_NUMBERS = {"score": float, "best_score": float, "round": int, "proposals": int, "seconds": float, "stale": int}


class Found(NamedTuple):
    labels: Ints | Longs  # numbered from 0
    confidence: Floats
    best: Floats
    score: float | None = None  # of the poster's objective
    bias: float | None = None


class Checkpoint:
    """Only a run with the same mentions, contexts and settings takes it up."""

    def __init__(self, path: Path | None, space: Workspace, *inputs: Any) -> None:
        self._path, self._space = path, space
        self._stamp = space.call(_stamp, *(inputs if path else ()))

    def load(self) -> Table | None:
        with contextlib.suppress(OSError, ValueError, TypeError, KeyError):  # then the run starts over
            table = load(self._path) if self._path and is_intact(self._path) else {}
            if np.array_equal(table.pop("stamp"), self._stamp):
                say("Resuming the run that stopped.")
                return table
        return None

    def save(self, table: Table) -> None:
        if self._path is not None:
            self._space.call(save, self._path, table | {"stamp": self._stamp})


def _stamp(*inputs: Any) -> Bytes:
    digest = hashlib.sha256(VERSION.encode())
    for item in inputs:
        digest.update(item.ravel().data if isinstance(item, np.ndarray) else repr(item).encode())
    return np.array(bytearray(digest.digest()), np.uint8)


def search(
    state: State,
    doubtful: Bools | None,
    vectors: Vectors,
    lengths: Floats,
    choices: Choices,
    space: Workspace,
    path: Path | None,
) -> Found:
    """Earlier clusters stay whole, unless they are `doubtful` or break a constraint."""
    standing, has_fresh = space.call(_start, state.verdicts, doubtful, state.constraints)
    if has_fresh:
        inputs = state.verdicts.key, standing.labels, lengths, *state.constraints, state.settings, choices
        checkpoint = Checkpoint(path, space, *inputs)
        if (weights := weights_of(state.settings, None)) is None:
            return _anneal(state, standing, vectors, choices, space, checkpoint)
        settings = levels.Settings(weights, choices.tasks or levels.TASKS, choices.seed, state.constraints)
        standing = _climb(state, standing, vectors, lengths, settings, space, checkpoint)
    return Found(standing.labels, standing.confidence, standing.best)


def _start(verdicts: Verdicts, doubtful: Bools | None, constraints: Constraints) -> tuple[levels.Standing, bool]:
    """Also whether any mention needs a cluster."""
    new = verdicts.cluster == NO_ID
    earlier = np.unique(np.where(new, -1 - np.arange(len(new)), verdicts.cluster), return_inverse=True)[1]
    labels, loose = obey(earlier, np.zeros_like(new) if doubtful is None else doubtful, constraints)
    standing = levels.begin(labels, new | loose)
    settled = ~standing.fresh
    standing.confidence[settled], standing.best[settled] = verdicts.confidence[settled], verdicts.best[settled]
    return standing, not settled.all()


def _climb(
    state: State,
    standing: levels.Standing,
    vectors: Vectors,
    lengths: Floats,
    settings: levels.Settings,
    space: Workspace,
    checkpoint: Checkpoint,
) -> levels.Standing:
    with progress("Clustering, in levels") as advance:  # they differ too much in length to tell the time left
        mentions, done = state.corpus.mentions, 0
        indexed = index_mentions(mentions, vectors, lengths, standing.fresh, space)
        indexed = with_meanings(indexed, state.encoded, mentions, space)
        if (saved := checkpoint.load()) is not None:
            done, standing = int(saved["levels"][0]), levels.Standing(**saved["standing"])

        def note(level: int, reached: levels.Standing) -> None:
            checkpoint.save({"levels": np.array([level + 1]), "standing": reached})
            advance(1)

        return levels.climb(indexed, standing, settings, space, first_level=done, on_level=note)


def _anneal(
    state: State,
    standing: levels.Standing,
    vectors: Vectors,
    choices: Choices,
    space: Workspace,
    checkpoint: Checkpoint,
) -> Found:
    model, labels = (
        poster.new_model(vectors, state.constraints, state.settings["bias"]),
        standing.labels.astype(np.int64),
    )
    stages = poster.stages_of(state.settings["method"], space.share(model))
    tasks = choices.tasks or len(labels) // _MENTIONS_PER_POSTER_TASK + 1
    schedule = poster.cooling(model, state.settings["method"])
    if not standing.fresh.all():  # heat would melt the earlier clusters
        schedule = _QUENCH
    stopping = Stopping(5 * len(stages), 1e-5, choices.proposals, choices.time)
    chain = Chain.start(poster.start_from(labels), float(poster.affinities(model, labels, tasks, space).sum()) / 2)
    if (saved := checkpoint.load()) is not None:
        numbers: dict[str, Any] = {name: kind(saved[name][0]) for name, kind in _CHAIN_NUMBERS.items()}
        states: dict[str, Any] = {name: poster.Hierarchy(**saved[name]) for name in ("state", "best")}
        chain = dataclasses.replace(chain, **numbers, **states)
    with progress("Clustering, in rounds") as advance:

        def note(report: Report[poster.Hierarchy]) -> None:
            numbers = {name: np.array([getattr(report.chain, name)]) for name in _CHAIN_NUMBERS}
            checkpoint.save(numbers | {"state": report.chain.state, "best": report.chain.best})
            advance(1)

        cooling = dataclasses.replace(stopping, patience=0, rounds=schedule.rounds)
        chain = run_rounds(stages, chain, Plan(schedule, cooling, tasks, choices.seed), space.executor, note).chain
        if chain.round == schedule.rounds:  # then only gains are taken, from the best state, until there are none
            chain = dataclasses.replace(chain, state=chain.best, score=chain.best_score, stale=0)
        chain = run_rounds(stages, chain, Plan(_QUENCH, stopping, tasks, choices.seed), space.executor, note).chain
    labels = np.unique(chain.best.entity, return_inverse=True)[1]
    odds = poster.log_odds_of(model, labels, tasks, space)
    return Found(labels, odds, np.zeros_like(odds), chain.best_score, model.biases.entity)
