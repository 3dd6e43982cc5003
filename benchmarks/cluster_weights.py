"""Fit clustering weights from nothing, as the default ones were, and write them to a file for `--weights`.

It takes a few minutes. The default weights blend two such fits, so these are comparable but not the same.
"""

import random
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from benchmarks.cluster_collections import Collection, Family, families
from benchmarks.cluster_sets import SPACE, corpus_of
from benchmarks.measure import arguments
from homonym.coref.mentions.spans import open_mentions
from homonym.coref.scoring.factors import Weights, save_weights
from homonym.coref.scoring.features import COLUMN, FEATURES
from homonym.coref.training.fitting import (
    Examples,
    Labelled,
    Training,
    fit,
    labelled_collection,
    pool,
    training_examples,
)
from homonym.formats.mediawiki.articles import resolve_documents

HIDDEN = (40, 16)
PASSES = (Training(2000, 6e-3, 1e-3), Training(4000, 5e-3, 1e-3), Training(8000, 5e-3, 6e-4))
VARIANT_COST = 0.2
EXAMPLES_PER_WEIGHT = 25_000

Families = list[tuple[float, list[Labelled]]]


def labelled_of(collection: Collection) -> Labelled:
    documents = [document | {"id": number} for number, document in enumerate(collection)]
    random.Random(0).shuffle(documents)
    labels = [str(mention["cluster"]) for document in documents for mention in open_mentions(document)]
    return labelled_collection(corpus_of(documents), np.unique(labels, return_inverse=True)[1], SPACE)


def labelled_families(source: Sequence[Family]) -> Families:
    return [
        (family.weight, [labelled_of(c) for c in family.collections if sum(len(open_mentions(d)) for d in c) > 1])
        for family in source
    ]


def first_weights(draw: np.random.Generator) -> Weights:
    """Random weights, but for one path that favours equal names, so that the first pass sees merged units."""
    widths = (len(FEATURES), *HIDDEN, 1)
    layers = [draw.normal(0, 0.3 / a**0.5, (a + 1, b)).astype(np.float32) for a, b in zip(widths, widths[1:])]  # noqa: B905, RUF007
    layers[0][:, 0], layers[1][0, 0], layers[2][0, 0], layers[2][-1] = 0, 1, 1, -3
    layers[0][[COLUMN["cosine.name"], COLUMN["context"]], 0] = 1.5, 6
    return Weights(tuple(layers))


def examples_of(weights: Weights, weighted: Families, draw: np.random.Generator) -> Examples:
    """A family counts by its weight, and a collection within it by the root of its size."""
    parts = []
    for weight, collections in weighted:
        shares = np.sqrt([len(labelled.truth) for labelled in collections])
        for labelled, share in zip(collections, weight * shares / shares.sum(), strict=True):
            found = training_examples(weights, labelled, int(EXAMPLES_PER_WEIGHT * share), draw, SPACE)[0]
            parts.append(found._replace(weights=found.weights * share / max(found.weights.sum(), 1)))
    return pool(parts)


def fit_course(weighted: Families, seed: int = 0) -> Weights:
    draw, seen = np.random.default_rng(seed), []
    weights = first_weights(draw)
    for training in PASSES:
        seen.append(examples_of(weights, weighted, draw))
        weights = fit(weights, pool(seen[-2:]), training, draw)
    return weights._replace(variant_cost=VARIANT_COST)


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("output", type=Path)
    given = parser.parse_args()
    data = given.data
    weighted = labelled_families(list(families(data, list(resolve_documents(data / "wiki/train.xml.bz2")))))
    save_weights(fit_course(weighted), given.output)


if __name__ == "__main__":
    main()
