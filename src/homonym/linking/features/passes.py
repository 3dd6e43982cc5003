"""The ranker's two passes over a scene: all the features, numbered, and packed for each pass's rows."""

from typing import NamedTuple

import numpy as np

from homonym.kernels.compiled import Doubles, Longs
from homonym.linking.candidates.rows import Rows
from homonym.linking.features.collective import COLLECTIVE, measure_collective
from homonym.linking.features.declaration import CLASSIFIER, POPULARITY, PRIOR, REPEATS, Columns
from homonym.linking.features.local import LOCAL, measure_local
from homonym.linking.features.meaning import OF_MEANING, measure_contexts, measure_names
from homonym.linking.features.scene import Scene
from homonym.linking.features.spans import OF_SPANS
from homonym.linking.features.sparse import NOTHING, SparseFeatures, pack_features

FEATURES = [*LOCAL, *COLLECTIVE, *OF_SPANS, *OF_MEANING]
NUMBERS = {feature.name: number for number, feature in enumerate(FEATURES)}
# Fitting holds each feature to its sign. These count one thing in several ways, so one may have to correct another.
_OVERLAPPING = (PRIOR, CLASSIFIER, POPULARITY, REPEATS)
_STATED = ("is_name", "popularity", "popularity_gap", "inlinks", "inlinks_gap")  # what a user's list says always holds
SIGNS = np.array([each.sign * (each.reason not in _OVERLAPPING or each.name in _STATED) for each in FEATURES])
_CONTENDER = 0.005  # less likely candidates are not looked at again


class Contenders(NamedTuple):
    kept: Longs  # their places among all rows
    rows: Rows
    features: SparseFeatures  # local and collective
    probability: Doubles  # after the first pass


def first_pass(scene: Scene) -> SparseFeatures:
    measure_local(scene)
    if scene.with_encoder:
        scene.of_rows |= measure_names(scene)
    return pack(scene.of_rows, pack(scene.of_mentions), scene.rows.mention)


def second_pass(scene: Scene, local: SparseFeatures, probability: Doubles) -> Contenders:
    kept = np.flatnonzero((probability > _CONTENDER) | (scene.rows.entity < 0) | scene.of_rows["inherited"])
    rows, probability = scene.rows.keep(kept), probability[kept]
    columns = measure_collective(scene, kept, rows, probability)
    if scene.with_encoder:
        columns |= measure_contexts(scene, kept, rows, probability)
    return Contenders(kept, rows, pack(columns, local, kept), probability)


def pack(columns: Columns, shared: SparseFeatures = NOTHING, source: Longs | None = None) -> SparseFeatures:
    return pack_features({NUMBERS[name]: values for name, values in columns.items()}, shared, source)
