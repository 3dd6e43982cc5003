"""Scoring the pairs of one level, in tasks."""

import functools
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from homonym.coref.blocking.candidates import Agenda, most_candidates, shortlist, still_open
from homonym.coref.blocking.collection import MentionIndex
from homonym.coref.blocking.units import Units, gather_units
from homonym.coref.scoring.factors import Layers, log_odds
from homonym.coref.scoring.features import Pairs, describe_pairs, features_of
from homonym.kernels.compiled import Floats, Ints
from homonym.runtime.workspace import Shared, Workspace, discard, put_away
from homonym.storage.tables import distinct

UNITS_PER_TASK, _UNITS_PER_GATHERING, _UNITS_PER_STEP = 4000, 2000, 250


class Level(NamedTuple):
    indexed: MentionIndex
    one_bearer: Floats  # of each name
    units: Units
    agenda: Agenda


class Factors(NamedTuple):
    first: Ints
    second: Ints
    log_odds: Floats


# The factors that the sampler needs; all units that were scored, and each one's best.
_Scored = tuple[Factors, Ints, Floats]


def score_level(
    level: Level, layers: Layers, threshold: float, space: Workspace, watch: Callable[[Pairs], None] | None
) -> _Scored:
    count = len(level.units.names)
    size = space.task_size(count, UNITS_PER_TASK)
    task = functools.partial(_score, space.share(level), layers, threshold, watch, space.bulk_folder, size)
    parts = list((space.executor.map if watch is None else map)(task, range(0, count, size)))
    gathered = space.stack(parts)
    discard(parts)
    return gathered


def pairs_of(level: Level, start: int, stop: int) -> Iterator[Pairs]:
    """Those of a range of units, a few at a time. Each yield overwrites the features of the one before."""
    indexed, one_bearer, units, agenda = level
    owners = (start + np.flatnonzero(agenda.due[start:stop] | agenda.hopeful[start:stop])).astype(np.int32)
    room = np.empty(
        (min(_UNITS_PER_STEP, len(owners)) * most_candidates(indexed), len(features_of(indexed))), np.float32
    )
    for some in _in_pieces(owners, _UNITS_PER_GATHERING):
        steps = [
            still_open(shortlist(indexed, units, agenda, few), units, agenda)
            for few in _in_pieces(some, _UNITS_PER_STEP)
        ]
        listed = np.concatenate([column.ravel() for lists, _ in steps for column in lists[:2]])
        gathered = gather_units(indexed.profiles, units, distinct(listed[listed >= 0]))
        for lists, wanted in steps:
            yield describe_pairs(indexed, one_bearer, units, gathered, lists, wanted.nonzero(), room)
        del gathered


def _in_pieces(owners: Ints, size: int) -> Iterator[Ints]:
    return (owners[low : low + size] for low in range(0, len(owners), size))


def _score(
    shared: Shared[Level],
    layers: Layers,
    threshold: float,
    watch: Callable[[Pairs], None] | None,
    folder: Path | None,
    size: int,
    start: int,
) -> Shared[_Scored]:
    level, parts = shared.open(), [(np.zeros(0, np.int32), np.zeros(0, np.int32), np.zeros(0, np.float32))]
    for pairs in pairs_of(level, start, start + size):
        parts.append((pairs.first, pairs.second, log_odds(layers, pairs.features)))
        if watch is not None:
            watch(pairs)
    first, second, odds = (np.concatenate(column) for column in zip(*parts, strict=True))
    scored, starts, counts = np.unique(first, return_index=True, return_counts=True)
    best = np.maximum.reduceat(odds, starts)
    kept = np.repeat((best > threshold) | (level.agenda.home[scored] != scored), counts)
    return put_away((Factors(first[kept], second[kept], odds[kept]), scored, best), folder)
