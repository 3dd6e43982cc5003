"""The default model. Each level scores pairs of sub-entities, and anneals them into the next level's sub-entities."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array, csr_array

from homonym.coref.blocking.candidates import MOST_CANDIDATES, Agenda, find_leaders, shortlist
from homonym.coref.blocking.collection import MentionIndex
from homonym.coref.blocking.units import Units, summarise
from homonym.coref.mentions.vectors import crowding
from homonym.coref.scoring.factors import Weights, log_odds
from homonym.coref.scoring.features import FEATURES, Pairs, describe_pairs, lift
from homonym.coref.search.graph import Graph, GraphLevel, new_graph
from homonym.infer.random import derive_seed
from homonym.infer.rounds import Chain, Plan, run_rounds
from homonym.infer.schedule import Schedule, Stopping
from homonym.kernels.compiled import Bools, Floats, Ints, Longs
from homonym.runtime.workspace import Shared, Workspace, discard, put_away

# The first levels merge only what is nearly sure, so that the doubtful cases are judged on more evidence.
_MARGINS = (2.2, 1.6, 1.1, 0.7, 0.35, 0.0)
# The threshold's shift, by the number of mentions. It falls in a large collection, whose entities would otherwise stay
# in pieces. It rises in a tiny one, where a word that is shared by chance looks as rare as any other.
_SIZES, _SHIFTS = (8, 40, 1000), (0.9, 0.0, -0.33)
# The more mentions, the more names that merely look alike, such as `Greek` and `Greece`.
_LARGE_SIZES, _VARIANT_COSTS = (2000, 10_000, 100_000), (0.0, 0.7, 1.8)
# For a very frequent name only. Its entities span many topics, so a large unit gets a bonus. A small one has many more
# chance matches, and gets a penalty. And since all large units are somewhat alike, a pair that has fewer neighbour
# links than chance would give loses the log of that ratio.
_UNIT_SIZES, _SIZE_BONUSES = (10, 60), (-0.18, 0.52)
_MOST_CROWDING_COST = 2.0
_USUAL_LEVELS, _MOST_LEVELS = 12, 16  # only a very frequent name needs the last ones
TASKS = 16
# A unit is scored again only if its best factor came near the threshold. The first level without a margin also takes
# those that were far from it.
_NEAR, _FAR = 0.8, 2.5
# Factors are log-odds for each pair of mentions. A pair without one repels, or one stray edge would join two entities.
_REPULSION = 1.0
_MOST_LOG_ODDS = 4.0
_FORBIDDEN = -1e6
_SCHEDULE = Schedule(hot=0.1, cold=0.01, rounds=3)
_UNITS_PER_TASK, _UNITS_PER_STEP = 4000, 250
NO_FACTOR = -6.0


class Standing(NamedTuple):
    """All that the next level needs, for each mention."""

    labels: Ints  # numbered from 0
    confidence: Floats  # the log-odds of its weakest step into its cluster; infinite before the first
    best: Floats  # of its unit's best factor
    changed: Bools
    fresh: Bools


class Factors(NamedTuple):
    first: Ints
    second: Ints
    log_odds: Floats


# Of a range of units: the factors of those that have one above the threshold; all that were scored, and their best.
_Scored = Shared[tuple[Factors, Ints, Floats]]


@dataclass(frozen=True)
class Settings:
    weights: Weights
    tasks: int = TASKS
    seed: int = 0
    apart: Longs = field(default_factory=lambda: np.zeros((0, 2), np.int64))  # mentions that cannot link


def begin(labels: Longs, fresh: Bools) -> Standing:
    numbered = np.unique(labels, return_inverse=True)[1].astype(np.int32)
    confidence, best = (np.full(len(labels), value, np.float32) for value in (np.inf, NO_FACTOR))
    return Standing(numbered, confidence, best, fresh, fresh)


def climb(
    indexed: MentionIndex,
    standing: Standing,
    settings: Settings,
    space: Workspace,
    *,
    first_level: int = 0,
    on_level: Callable[[int, Standing], None] | None = None,
    on_pairs: Callable[[Units, Pairs], None] | None = None,
) -> Standing:
    """Run the levels; the last ones only while something merges. `on_pairs` is shown all that the factors see."""
    last_threshold = settings.weights.threshold + float(np.interp(len(standing.labels), _SIZES, _SHIFTS))
    extra_cost = float(np.interp(len(standing.labels), _LARGE_SIZES, _VARIANT_COSTS))
    weights = settings.weights._replace(variant_cost=settings.weights.variant_cost + extra_cost)
    for level in range(first_level, _MOST_LEVELS):
        threshold = last_threshold + _MARGINS[min(level, len(_MARGINS) - 1)]
        if not space.call(_has_work, indexed, standing, level, threshold):
            continue
        units = summarise(indexed.profiles, standing.labels, space)
        agenda = space.call(_agenda, standing, units, len(indexed.counts), level, threshold)
        watch = None if on_pairs is None else functools.partial(on_pairs, units)
        shared = space.share((indexed, units, agenda))
        size = space.task_size(len(units.name), _UNITS_PER_TASK)
        task = functools.partial(_score, shared, weights, threshold, watch, space.bulk_folder, size)
        parts = list((space.executor.map if watch is None else map)(task, range(0, len(units.name), size)))
        factors, best = space.call(_gather, parts, standing, units)
        discard(parts)
        del parts
        chosen, graph, entity = space.call(_graph, factors, units, threshold, settings.apart)
        if graph is not None:
            plan = Plan(_SCHEDULE, Stopping(patience=0), settings.tasks, derive_seed(settings.seed, level))
            entity = run_rounds([GraphLevel(graph, space)], Chain.start(entity, 0.0), plan, space.executor).chain.best
        standing = space.call(_advance, standing, units, factors, best, chosen, entity)
        del units, shared, task, watch, factors, graph
        if on_level is not None:
            on_level(level, standing)
    return standing


def mention_scores(labels: Ints | Longs, confidence: Floats, best: Floats) -> Floats:
    """The chance that a mention belongs in its cluster, or, if it is alone, that it belongs in none of the others."""
    odds = np.where(np.bincount(labels)[labels] == 1, -best, confidence)
    return np.asarray(1 / (1 + np.exp(-odds.clip(-30, 30))), np.float32)


def _due(standing: Standing, level: int, threshold: float) -> Bools:
    return standing.changed | (standing.best > threshold - _FAR * (level == len(_MARGINS) - 1))


def _has_work(indexed: MentionIndex, standing: Standing, level: int, threshold: float) -> bool:
    if level >= _USUAL_LEVELS:
        return bool(crowding(indexed.counts)[indexed.profiles.name[standing.changed]].any())
    return bool((_due(standing, level, threshold) if level < len(_MARGINS) else standing.changed).any())


def _agenda(standing: Standing, units: Units, names: int, level: int, threshold: float) -> Agenda:
    hopeful = (standing.best > threshold - _NEAR) | (level == 0)
    flags = standing.fresh, standing.changed, _due(standing, level, threshold), hopeful
    return Agenda(find_leaders(units, names), *(np.bincount(standing.labels, flag) > 0 for flag in flags))


def _score(
    shared: Shared[tuple[MentionIndex, Units, Agenda]],
    weights: Weights,
    threshold: float,
    watch: Callable[[Pairs], None] | None,
    folder: Path | None,
    size: int,
    start: int,
) -> _Scored:
    indexed, units, agenda = shared.open()
    waiting = agenda.due[start : start + size] | agenda.hopeful[start : start + size]
    owners, parts = (start + np.flatnonzero(waiting)).astype(np.int32), []
    room = np.empty((_UNITS_PER_STEP * MOST_CANDIDATES, len(FEATURES)), np.float32)
    for low in range(0, max(len(owners), 1), _UNITS_PER_STEP):
        lists, wanted = shortlist(indexed, units, agenda, owners[low : low + _UNITS_PER_STEP])
        pairs = describe_pairs(indexed, units, lists, wanted.nonzero(), room)
        cost = _costs(indexed, units, pairs, weights.variant_cost)
        parts.append((pairs.first, pairs.second, log_odds(weights, pairs.features) - cost))
        if watch is not None:
            watch(pairs)
    first, second, odds = (np.concatenate(column) for column in zip(*parts, strict=True))
    scored, starts, counts = np.unique(first, return_index=True, return_counts=True)
    best = np.maximum.reduceat(odds, starts)
    kept = np.repeat(best > threshold, counts)
    return put_away((Factors(first[kept], second[kept], odds[kept]), scored, best), folder)


def _costs(indexed: MentionIndex, units: Units, pairs: Pairs, variant_cost: float) -> Floats:
    """What is taken off the network's log-odds, for collections larger than those that it was fitted on."""
    name, bounds = units.name[pairs.first], units.groups.bounds
    shortfall = -np.log(lift(pairs.features).clip(np.exp(-_MOST_CROWDING_COST), 1))
    bonus = sum(np.interp(bounds[unit + 1] - bounds[unit], _UNIT_SIZES, _SIZE_BONUSES) for unit in pairs[:2])
    same = name == units.name[pairs.second]
    return np.where(same, crowding(indexed.counts[name]) * (shortfall - bonus), variant_cost).astype(np.float32)


def _gather(parts: Sequence[_Scored], standing: Standing, units: Units) -> tuple[Factors, Floats]:
    """All factors, and each unit's best."""
    best, found = standing.best[units.groups.members[units.groups.bounds[:-1]]], []
    for part in parts:
        factors, scored, their_best = part.open()
        best[scored] = their_best
        found.append(list(map(np.array, factors)))  # copies, since each map holds a file open
    return Factors._make(map(np.concatenate, zip(*found, strict=True))), best


def _graph(factors: Factors, units: Units, threshold: float, apart: Longs) -> tuple[Longs, Graph | None, Longs]:
    """The units that attract any other, their graph, and its state with each of them alone."""
    attract = factors.log_odds > threshold
    involved = np.zeros(len(units.name), np.bool_)
    involved[factors.first[attract]] = involved[factors.second[attract]] = True
    chosen, local = np.flatnonzero(involved), (np.cumsum(involved) - 1).astype(np.int32)
    if not len(chosen):
        return chosen, None, chosen
    sizes = np.diff(units.groups.bounds)[chosen].astype(np.float64)

    def symmetric(first: Ints, second: Ints, values: NDArray[Any]) -> csr_array:
        kept = involved[first] & involved[second]
        half = coo_array((values[kept], (local[first[kept]], local[second[kept]])), (len(chosen),) * 2).tocsr()
        return csr_array(half + half.T)

    # Units of one size may each have scored the other. The imaginary part counts the scores, for their mean.
    margins = (factors.log_odds - np.float32(threshold)).clip(-_MOST_LOG_ODDS, _MOST_LOG_ODDS)
    edges = symmetric(factors.first, factors.second, margins + np.complex64(1j))
    means = edges.data.real / edges.data.imag + _REPULSION
    edges = csr_array(
        (means * sizes[edges.indices] * np.repeat(sizes, np.diff(edges.indptr)), edges.indices, edges.indptr),
        edges.shape,
    )
    if len(apart):
        first, second = units.of_mention[apart].T
        edges = csr_array(edges + symmetric(first, second, np.full(len(first), _FORBIDDEN * sizes.sum())))
    return chosen, new_graph(edges, sizes, _REPULSION), np.arange(len(chosen))


def _advance(standing: Standing, units: Units, factors: Factors, best: Floats, chosen: Longs, state: Longs) -> Standing:
    sizes, unit, entity = np.diff(units.groups.bounds), standing.labels, np.arange(len(best))
    entity[chosen] = chosen[state]
    joined = entity[factors.first] == entity[factors.second]
    first, second, odds = (column[joined] for column in factors)
    step = np.full(len(entity), -np.inf, np.float32)
    np.maximum.at(step, first, odds)
    np.maximum.at(step, second[sizes[first] == sizes[second]], odds[sizes[first] == sizes[second]])
    step[step == -np.inf] = np.inf
    parts = np.bincount(entity, minlength=len(entity))
    numbered = (np.cumsum(parts > 0) - 1).astype(np.int32)[entity]
    changed = parts[entity] > 1
    best = np.where(changed, np.float32(NO_FACTOR), best)
    confidence = np.minimum(standing.confidence, step[unit])
    return Standing(numbered[unit], confidence, best[unit], changed[unit], standing.fresh)
