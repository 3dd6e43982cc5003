"""Fit the default clustering weights from nothing. It needs the dependency group `tables`.

    python -m tools.clusterer DATA [--without FAMILY...] [--output FILE]
    python -m tools.clusterer DATA --encoder Xenova/all-MiniLM-L6-v2

With `--encoder`, it starts from the shipped weights, and fits those for a run with an encoder.

Every step is seeded, and the number of cores does not matter: the same kind of CPU gives the same bytes.
"""

import argparse
import multiprocessing
import random
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from benchmarks.cluster_sets import SPACE, are_placed_right, corpus_of
from homonym.coref.blocking.collection import with_meanings
from homonym.coref.encoding import Run, encode
from homonym.coref.mentions.spans import open_mentions
from homonym.coref.scoring.confidence import SCORE_FEATURES, score_features
from homonym.coref.scoring.factors import (
    DEFAULTS,
    ENCODER_DEFAULTS,
    Layers,
    Weights,
    default_weights,
    log_odds,
    save_weights,
)
from homonym.coref.scoring.features import BEARER_FEATURES, COLUMN, FEATURES
from homonym.coref.scoring.meanings import MEANING_FEATURES
from homonym.coref.search.levels import Settings
from homonym.coref.training.fitting import (
    Examples,
    Labelled,
    Training,
    cluster_anew,
    fit,
    labelled_collection,
    pool,
    training_examples,
)
from homonym.formats.mediawiki.articles import resolve_documents
from homonym.meaning.encoder import Encoder, open_encoder
from tools.clusterer.collections import Collection, Family, families
from tools.clusterer.encoded import for_encoder

HIDDEN = (64, 16)
PASSES = (Training(3000, 6e-3, 3e-4), Training(8000, 5e-3, 3e-4), Training(8000, 3e-3, 3e-4))
TEACHERS, TEACHER, STUDENT = 6, Training(20000, 4e-3, 2e-4), Training(30000, 3e-3, 1e-5)
SMALL_NETWORKS = Training(4000, 6e-3, 3e-4)
EXAMPLES_PER_WEIGHT = 18_000
FITS_IN_ENCODER_PASSES, ENCODER_FIT = (1, 2, 6), Training(10000, 3e-3, 3e-4)


class Member(NamedTuple):
    """A family counts by its weight, and a collection within it by the root of its size."""

    labelled: Labelled
    share: float


# Forked workers read these.
MEMBERS: list[Member] = []
LESSONS: list[Examples] = []


def labelled_of(collection: Collection, encoder: Encoder | None) -> Labelled:
    documents = [document | {"id": number} for number, document in enumerate(collection)]
    random.Random(0).shuffle(documents)
    numbers = {None: -1}
    truth = [numbers.setdefault(m.get("cluster"), len(numbers) - 1) for d in documents for m in open_mentions(d)]
    labelled = labelled_collection(corpus := corpus_of(documents), np.array(truth), SPACE)
    run = Run([(lambda: documents, 0, len(truth))])
    encoded = encoder and encode(encoder, default_weights().bearers, labelled.indexed, corpus.mentions, run, SPACE)
    return labelled._replace(indexed=with_meanings(labelled.indexed, encoded, corpus.mentions, SPACE))


def members_of(family: Family, encoder: Encoder | None = None) -> list[Member]:
    usable = [c for c in family.collections if sum(m.get("cluster") is not None for d in c for m in d["mentions"]) > 1]
    labelled = [labelled_of(collection, encoder) for collection in usable]
    shares = np.sqrt([len(each.truth) for each in labelled])
    return list(map(Member, labelled, family.weight * shares / shares.sum()))


def random_layers(widths: tuple[int, ...], draw: np.random.Generator) -> Layers:
    shapes = zip(widths, (*widths[1:], 1), strict=True)
    return tuple(draw.normal(0, 0.5 / rows**0.5, (rows + 1, columns)).astype(np.float32) for rows, columns in shapes)


def first_factor(draw: np.random.Generator) -> Layers:
    """Random weights, but for one path that favours equal names, so that the first pass sees merged units."""
    layers = random_layers((len(FEATURES), *HIDDEN), draw)
    layers[0][:, 0], layers[1][0, 0], layers[2][0, 0], layers[2][-1] = 0, 1, 1, -3
    layers[0][[COLUMN["name"], COLUMN["context"]], 0] = 2, 6
    return layers


def bearer_examples(labelled: Labelled, *_: object) -> Examples:
    """For each name that several documents use, the share of their pairs that mean the same by it."""
    indexed, known = labelled.indexed, labelled.truth >= 0
    first = known & (indexed.local.rows[:, 0] == np.arange(len(known)))
    name, shape = indexed.profiles.name[first], (len(indexed.usage), labelled.truth.max() + 1)
    table = csr_array((np.ones(len(name)), (name, labelled.truth[first])), shape)
    uses = table.sum(axis=1)
    shared = uses > 1
    same = ((table * table).sum(axis=1) - uses)[shared] / (uses * (uses - 1))[shared]
    return Examples(indexed.usage[shared], same.astype(np.float32), np.sqrt(uses[shared], dtype=np.float32))


def pair_examples(labelled: Labelled, weights: Weights, share: float, draw: np.random.Generator) -> Examples:
    return training_examples(weights, labelled, int(EXAMPLES_PER_WEIGHT * share), draw, SPACE)


def score_examples(labelled: Labelled, weights: Weights, *_: object) -> Examples:
    labels, confidence, best = cluster_anew(labelled, Settings(weights), SPACE)[:3]
    known = labelled.truth >= 0
    right = are_placed_right(labelled.truth[known], labels[known]).astype(np.float32)
    return Examples(score_features(labels, confidence, best)[known], right, np.ones_like(right))


def _examples_of(make, weights: Weights | None, seed: int, number: int) -> Examples:
    labelled, share = MEMBERS[number]
    found = make(labelled, weights, share, np.random.default_rng([seed, number]))
    return found._replace(weights=found.weights * np.float32(share / max(found.weights.sum(), 1)))


def examples(make, weights: Weights | None, draw: np.random.Generator) -> Examples:
    seed = int(draw.integers(1 << 31))
    jobs = [(make, weights, seed, number) for number in range(len(MEMBERS))]
    first = _examples_of(*jobs[0])  # the workers inherit the compiled kernels
    with multiprocessing.get_context("fork").Pool() as workers:
        return pool([first, *workers.starmap(_examples_of, jobs[1:], chunksize=1)])


def _teacher(seed: int) -> np.ndarray:
    draw, (lessons,) = np.random.default_rng(seed), LESSONS
    layers = fit(random_layers((len(FEATURES), *HIDDEN), draw), lessons, TEACHER, draw)
    return np.concatenate([log_odds(layers, part) for part in np.array_split(lessons.features, 50)])


def distil(start: Layers, lessons: Examples, draw: np.random.Generator) -> Layers:
    """One network learns the mean of several. A single one's large merges depend too much on its seed."""
    LESSONS[:] = [lessons]
    with multiprocessing.get_context("fork").Pool() as workers:
        odds = np.mean(workers.map(_teacher, draw.integers(1 << 31, size=TEACHERS).tolist(), chunksize=1), axis=0)
    return fit(start, lessons._replace(targets=expit(odds)), STUDENT, draw)


def fit_weights(seed: int = 0) -> Weights:
    draw, seen = np.random.default_rng(seed), []
    bearers = random_layers((len(BEARER_FEATURES), 16), draw)
    bearers = fit(bearers, examples(bearer_examples, None, draw), SMALL_NETWORKS, draw)
    weights = Weights(first_factor(draw), bearers, random_layers((len(SCORE_FEATURES), 16), draw))
    for training in PASSES:
        seen = [*seen[-1:], examples(pair_examples, weights, draw)]
        weights = weights._replace(factor=fit(weights.factor, pool(seen), training, draw))
    lessons = pool([*seen, examples(pair_examples, weights, draw)])
    return calibrated(weights._replace(factor=distil(weights.factor, lessons, draw)), draw)


def fit_for_encoder(seed: int = 0) -> Weights:
    """The shipped factor gains the encoder's features. It is drawn back to its start, which has seen far more."""
    draw, seen, (first, *rest) = np.random.default_rng(seed), [], default_weights().factor
    start = np.insert(first, [len(FEATURES)] * len(MEANING_FEATURES), 0, axis=0), *rest
    weights = default_weights()._replace(factor=start)
    for count in FITS_IN_ENCODER_PASSES:
        seen.append(examples(pair_examples, weights, draw))
        # Fits that are held near one start can be averaged weight by weight.
        fits = [fit(start, pool(seen), ENCODER_FIT, draw, anchored=True) for _ in range(count)]
        weights = weights._replace(factor=tuple(np.mean(layers, axis=0) for layers in zip(*fits, strict=True)))
    return calibrated(weights, draw)


def calibrated(weights: Weights, draw: np.random.Generator) -> Weights:
    calibration = fit(weights.calibration, examples(score_examples, weights, draw), SMALL_NETWORKS, draw)
    parts = weights.factor, weights.bearers, calibration
    return Weights(*(tuple(layer.round(4) for layer in layers) for layers in parts))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--without", nargs="*", default=[], help="families of collections to leave out")
    parser.add_argument("--output", type=Path)
    parser.add_argument("--encoder", help="its name or folder")
    given = parser.parse_args()
    encoder = given.encoder and open_encoder(given.encoder)
    found = list(families(given.data, list(resolve_documents(given.data / "wiki/train.xml.bz2"))))
    for family in for_encoder(found) if encoder else found:
        MEMBERS.extend(members_of(family, encoder) if family.name not in given.without else ())
    weights, shipped = (fit_for_encoder(), ENCODER_DEFAULTS) if encoder else (fit_weights(), DEFAULTS)
    save_weights(weights, given.output or shipped)


if __name__ == "__main__":
    main()
