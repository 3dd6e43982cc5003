"""A logarithmic grid search of the regularisers, judged on training documents that are held out."""

import dataclasses
import warnings
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path

import numpy as np

from homonym.errors import HomonymWarning
from homonym.kb.build.aliases import build_aliases
from homonym.kb.build.entities import Catalogue
from homonym.kb.corpus import Fold, draws, open_corpus
from homonym.kb.knowledge import Knowledge, Parts
from homonym.kb.matching import read_texts
from homonym.kernels.compiled import Longs
from homonym.learn.examples import gold_run, mention_aliases
from homonym.learn.fitted import DivergenceError
from homonym.learn.settings import LINEAR, Settings
from homonym.learn.training.build import Build
from homonym.learn.training.weights import Material, read_material, train_weights
from homonym.learn.weights import Weights, score_senses
from homonym.runtime.job import Job
from homonym.runtime.progress import say
from homonym.storage.tables import Table, load, look_up, owners, take

_HELD_OUT = 0.15
_MOST_ALIASES = 5000  # of a larger knowledge base, a sample is judged
_FEWEST_MENTIONS = 20
_POWERS = range(-6, 7)
_CLEARLY_WORSE = 0.01  # in accuracy; stronger regularisers than such a one are not tried

Regularisers = tuple[float, float]  # λ_h and λ_f


def tune_regularisers(job: Job, shards: Sequence[Path], catalogue: Catalogue, build: Build) -> Build:
    """`build`, with the regularisers that classify the held-out mentions best."""
    partial_build = dataclasses.replace(build, full=False, fold=Fold(0, (_HELD_OUT, _HELD_OUT), build.seed))
    parts = build_aliases(job, shards, catalogue, partial_build.counting)
    material = read_material(job, shards, parts, partial_build)
    trial = hold_out(job, shards, parts, material, partial_build)
    if (found := len(load(trial)["key"])) < _FEWEST_MENTIONS:
        message = (
            f"--tune found {found} held-out mentions of ambiguous names, too few to judge by, so it changed nothing."
        )
        warnings.warn(message, HomonymWarning, stacklevel=2)
        return build
    return dataclasses.replace(build, settings=search_grid(job, material, parts, partial_build, trial))


def hold_out(
    job: Job, shards: Sequence[Path], parts: Parts, material: Material, build: Build, most_aliases: int = _MOST_ALIASES
) -> Path:
    """A run of the mentions of tasks in the documents that `build.fold` holds out."""
    runs = job.map("Reading held-out contexts", partial(_held_out, parts, material.tasks, build, most_aliases), shards)
    aliases = len(Knowledge(parts=parts).aliases.index.keys)
    return job.sort("Sorting held-out examples", [(run, "trial") for run in runs], aliases)


def search_grid(job: Job, material: Material, parts: Parts, build: Build, trial: Path) -> Settings:
    def with_values(values: Regularisers) -> Settings:
        return dataclasses.replace(build.settings, lambda_h=values[0], lambda_f=values[1])

    @cache
    def accuracy(values: Regularisers) -> float:
        name = f"lambda_h={values[0]:g}" + f", lambda_f={values[1]:g}" * (build.settings.method not in LINEAR)
        attempt = dataclasses.replace(build, settings=with_values(values))
        try:
            trained = train_weights(job.within(name, f" ({name})"), material, parts, attempt, trial)
        except DivergenceError:
            say(f"{name}: diverged.")
            return -1
        known, mentions = Knowledge(parts={**parts, "weights": trained}), load(trial)
        # A name that one page repeats counts once, or a single list could decide.
        right = float(np.average(classify(known, mentions) == mentions["entity"], weights=1 / mentions["repeats"]))
        say(f"{name}: {right:.2%} of {len(mentions['key']):,} held-out mentions are right.")
        return right

    start = build.settings.lambda_h, build.settings.lambda_f
    return with_values(best_on_grid(accuracy, start, build.settings.method not in LINEAR))


def best_on_grid(accuracy: Callable[[Regularisers], float], start: Regularisers, two_layers: bool) -> Regularisers:
    """Every other power of ten with both regularisers equal, then the neighbours of the best. `start` wins a tie.

    ReLU layers can trade scale, so at the optimum only the product of the two matters: the full square adds little.
    """

    def at(first: int, second: int) -> Regularisers:
        return 10.0**first, 10.0**second if two_layers else start[1]

    power = _POWERS[0]
    for higher in _POWERS[2::2]:
        change = accuracy(at(higher, higher)) - accuracy(at(power, power))
        if change < -_CLEARLY_WORSE:
            break
        power = higher if change > 0 else power
    near = [(power + h, power + f) for h, f in ((0, 0), (-1, -1), (1, 1), (-1, 1), (1, -1))]
    return max([start, *(at(h, f) for h, f in near if h in _POWERS and f in _POWERS)], key=accuracy)


def classify(known: Knowledge, mentions: Table) -> Longs:
    """The entity that the classifiers choose for each mention of a run; of equal scores, the more frequent."""
    weights = Weights(**known["weights"])
    bounds, scores = score_senses(weights, weights.task[look_up(weights.alias, mentions["key"])], mentions["features"])
    best = np.lexsort((-scores, owners(bounds)))[bounds[:-1]] - bounds[:-1]
    return known.aliases.entity[known.aliases.senses[mentions["key"]] + best].astype(np.int64)


def _held_out(parts: Parts, tasks: Path, build: Build, most_aliases: int, shard: Path) -> Table:
    known, judged = Knowledge(parts=parts), load(tasks)
    judged = take(judged, np.flatnonzero(draws(judged["alias"], build.seed) * len(judged["alias"]) < most_aliases))
    corpus = open_corpus(shard, known.ids, build.fold, held_out=True)
    context = read_texts(corpus.texts, corpus.fields, known.vocabulary, [known.aliases]).context
    alias = mention_aliases(corpus, known.aliases)
    return {"trial": gold_run(corpus, context, alias, judged, build.settings, build.seed)}
