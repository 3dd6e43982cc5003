"""The default model. Each level scores pairs of sub-entities, and anneals them into clusters.

The first level joins the mentions of one name in one document.
At most levels the sub-entities are the clusters of the level before. At the others, clusters are first cut up, and the
sampler starts from them whole: it can then split them, and move their parts to other clusters.
"""

import functools
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from homonym.coref.blocking.candidates import Agenda, find_leaders
from homonym.coref.blocking.collection import MentionIndex
from homonym.coref.blocking.units import Units, summarise
from homonym.coref.clusters.constraints import Constraints, no_constraints
from homonym.coref.scoring.factors import Weights, chances
from homonym.coref.scoring.features import Pairs
from homonym.coref.search import cuts
from homonym.coref.search.graph import Graph, anneal, graph_of
from homonym.coref.search.pairs import Factors, Level, score_level
from homonym.infer.random import derive_seed
from homonym.kernels.compiled import Bools, Floats, Ints, Longs
from homonym.runtime.workspace import Workspace

MERGE, CHAIN, HALVE, PEEL, PEEL_THE_REST = range(5)
# The first levels merge only what is nearly sure, so that the doubtful cases are judged on more evidence.
_MARGINS = (0.7, 2.2, 1.6, 1.1, 0.7, 0.35, 0.0)
COURSE = (CHAIN, *[MERGE] * 14, HALVE, PEEL, PEEL_THE_REST, *[MERGE] * 7)
TASKS = 16
# A unit is scored again only if its best factor came near the threshold. The first level without a margin also takes
# those that were far from it.
_NEAR, _FAR = 0.8, 2.5
NO_FACTOR = -6.0


class Standing(NamedTuple):
    """All that the next level needs, for each mention."""

    labels: Ints  # numbered from 0
    confidence: Floats  # the log-odds of its weakest step into its cluster; infinite before the first
    best: Floats  # of its cluster's best factor
    changed: Bools  # its cluster has changed since it was last scored
    fresh: Bools


@dataclass(frozen=True)
class Settings:
    weights: Weights
    tasks: int = TASKS
    seed: int = 0
    constraints: Constraints = field(default_factory=no_constraints)
    course: tuple[int, ...] = COURSE
    search: Callable[[Graph, Longs, int, int, Workspace], Longs] = anneal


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
    """Run the levels that have any work. `on_pairs` is shown all that the factors see."""
    weights, one_bearer = settings.weights, space.call(chances, settings.weights.bearers, indexed.usage)
    if first_level == 0:
        standing = space.call(_in_order_of_names, standing, indexed.profiles.name)
    units, apart = None, settings.constraints.apart
    for number, kind in list(enumerate(settings.course))[first_level:]:
        threshold, seed = (
            weights.threshold + _MARGINS[min(number, len(_MARGINS) - 1)],
            derive_seed(settings.seed, number),
        )
        cut = space.call(_cut, indexed, standing, kind, number, threshold, settings.constraints, seed)
        if cut is None:
            continue
        units = summarise(indexed.profiles, cut.labels, space, units)
        agenda = space.call(_agenda, indexed, standing, cut, units, kind, number, threshold, apart)
        watch = None if on_pairs is None else functools.partial(on_pairs, units)
        scored = score_level(Level(indexed, one_bearer, units, agenda), weights.factor, threshold, space, watch)
        if kind == CHAIN:
            chosen, graph, state = space.call(_chained, scored[0], len(cut.home), threshold)
        else:
            chosen, graph, state = space.call(graph_of, scored[0], cut, threshold, apart)
        if graph is not None:
            state = settings.search(graph, state, settings.tasks, seed, space)
        standing = space.call(_advance, standing, cut, kind, *scored, chosen, state)
        del agenda, watch, scored, graph
        if on_level is not None:
            on_level(number, standing)
    return standing


def _in_order_of_names(standing: Standing, name: Ints) -> Standing:
    """Neighbouring units then have the same candidates, whose names are aligned once."""
    first = np.unique(standing.labels, return_index=True)[1]
    place = np.empty(len(first), np.int32)
    place[np.argsort(name[first], kind="stable")] = np.arange(len(first))
    return standing._replace(labels=place[standing.labels])


def _repeats(indexed: MentionIndex, standing: Standing, apart: Longs) -> Longs:
    """The fresh mentions that are alone, and whose document has had their name before."""
    free = standing.fresh & (np.bincount(standing.labels)[standing.labels] == 1)
    free[apart] = False
    return np.flatnonzero(free & (indexed.local.rows[:, 0] != np.arange(len(free))))


def _chained(factors: Factors, count: int, threshold: float) -> tuple[Longs, Graph | None, Longs]:
    """Each has one factor, with its name's first mention. The best state of such a star needs no search."""
    state, attract = np.arange(count), factors.log_odds > threshold
    state[factors.first[attract]] = factors.second[attract]
    return np.arange(count), None, state


def _due(standing: Standing, level: int, threshold: float) -> Bools:
    return standing.changed | (standing.best > threshold - _FAR * (level == len(_MARGINS) - 1))


def _cut(
    indexed: MentionIndex,
    standing: Standing,
    kind: int,
    level: int,
    threshold: float,
    constraints: Constraints,
    seed: int,
) -> cuts.Cut | None:
    """None if the level has no work."""
    if kind == CHAIN:
        return cuts.whole(standing.labels) if len(_repeats(indexed, standing, constraints.apart)) else None
    if kind == MERGE:
        waiting = _due(standing, level, threshold) if level < len(_MARGINS) else standing.changed
        return cuts.whole(standing.labels) if waiting.any() else None
    chains = cuts.chains_of(indexed, standing.labels, standing.fresh, constraints.together)
    settled = np.bincount(chains.of_mention, ~standing.fresh)[chains.of_mention] > 0
    confidence = np.where(settled, np.float32(np.inf), standing.confidence)
    if kind == HALVE:
        cut = cuts.halve(indexed, chains, confidence, np.random.default_rng(seed))
    else:
        cut = cuts.peel(chains, confidence, kind - PEEL)
    return cut if len(cut.home) > standing.labels.max() + 1 else None


def _agenda(
    indexed: MentionIndex,
    standing: Standing,
    cut: cuts.Cut,
    units: Units,
    kind: int,
    level: int,
    threshold: float,
    apart: Longs,
) -> Agenda:
    def of_units(flags: Bools) -> Bools:
        return np.bincount(cut.labels, flags) > 0

    names = len(indexed.usage)
    if kind == CHAIN:
        repeats, home = _repeats(indexed, standing, apart), cut.home.copy()
        home[cut.labels[repeats]] = cut.labels[indexed.local.rows[repeats, 0]]
        due = home != cut.home
        return Agenda(find_leaders(units, names), home, cut.loose, due, due, due, cut.loose, only_home=True)
    if kind == MERGE:
        changed, due = of_units(standing.changed), of_units(_due(standing, level, threshold))
        hopeful = of_units((standing.best > threshold - _NEAR) | (level == 1))
    else:
        changed = due = hopeful = np.bincount(cut.home)[cut.home] > 1 if kind == HALVE else cut.loose
    return Agenda(find_leaders(units, names), cut.home, cut.loose, of_units(standing.fresh), changed, due, hopeful)


def _advance(
    standing: Standing,
    cut: cuts.Cut,
    kind: int,
    factors: Factors,
    scored: Ints,
    their_best: Floats,
    chosen: Longs,
    state: Longs,
) -> Standing:
    unit, count = cut.labels, len(cut.home)
    entity = np.arange(count)
    entity[chosen] = chosen[state]
    parts, before = np.bincount(entity, minlength=count), np.bincount(cut.home, minlength=count)
    kept = np.bincount(entity, cut.home == cut.home[entity], count)  # of its parts, from one earlier cluster
    changed = ((kept < parts) | (kept < before[cut.home]))[entity]

    best = np.empty(count, np.float32)
    best[unit] = standing.best
    if kind == MERGE:
        best[scored] = their_best
    best[changed] = NO_FACTOR
    steps = _steps(factors, entity, np.bincount(unit), cut.loose)[unit]
    confidence = np.where(cut.loose[unit], steps, np.minimum(standing.confidence, steps))
    numbered = (np.cumsum(parts > 0) - 1).astype(np.int32)[entity]
    waiting = changed[unit] | (standing.changed if kind != MERGE else False)
    return Standing(numbered[unit], confidence, best[unit], waiting, standing.fresh)


def _steps(factors: Factors, entity: Longs, sizes: Longs, loose: Bools) -> Floats:
    """The log-odds with which each unit joined a larger one. For a loose unit, they are against its best rival's."""
    first, second, odds = factors
    joined = entity[first] == entity[second]
    step, rival = np.full((2, len(entity)), -np.inf, np.float32)
    np.maximum.at(step, first[joined], odds[joined])
    equal = joined & (sizes[first] == sizes[second]) & ~loose[first]
    np.maximum.at(step, second[equal], odds[equal])
    contested = ~joined & loose[first] & ~loose[second]
    np.maximum.at(rival, first[contested], odds[contested])
    return np.where(step == -np.inf, np.float32(np.inf), step - np.logaddexp(np.float32(0), rival))
