"""Features of the alignment of a mention with the name of its candidate that suits it best."""

import numpy as np

from homonym.learn.features import AGAINST, EITHER, FOR
from homonym.linking.candidates.bearers import AGREEMENT, MAIN_NAME, align_entities
from homonym.linking.features.declaration import NAME_MATCH, UNKNOWN, Columns, declare
from homonym.linking.features.scene import Scene, gap, log1p
from homonym.names.alignment import MEASURES, align

FEATURES = declare(
    NAME_MATCH,
    **MEASURES,
    agreement_gap=(AGAINST, "how far the agreement is behind the mention's best"),
    agrees_best=(FOR, "one over the number of candidates that agree about as well as the best, if it is among them"),
) + declare(
    UNKNOWN,
    best_agreement=(EITHER, "the best agreement among the mention's rows"),
    rivals=(EITHER, "log of the number of candidates that agree about as well"),
)
_AS_WELL = 0.04
_ITSELF = (1 << 31) - 1  # in place of an entity


def measure(scene: Scene) -> Columns:
    rows, named = scene.rows, scene.named
    real = np.flatnonzero(scene.profile >= 0)
    # An old title, or the name of a merged entity, is an alias that the entity's record lacks.
    listed = scene.of_rows["is_name"] | scene.of_rows["is_synonym"]
    listed |= scene.of_rows["annotated_links"] > 0  # so is what annotators call it
    listed &= ~named.widened[rows.mention] & ~scene.feature("is_abbreviation")
    # The senses of an established alias are not aligned at all, which halves the work on a wiki.
    entity = np.where(scene.of_rows["exact"] & scene.proposals.established[rows.mention], _ITSELF, rows.entity)
    listed |= entity == _ITSELF
    keys, pair = np.unique((named.number[rows.mention] << 32 | entity)[real] << 1 | listed[real], return_inverse=True)
    name, entity = keys >> 33, keys >> 1 & 0xFFFFFFFF
    measures, ending = np.zeros((len(keys), len(MEASURES)), np.float32), np.zeros(len(keys), np.int64)
    asked = np.flatnonzero(entity != _ITSELF)
    measures[asked], ending[asked] = align_entities(scene.lexicon, named.names, name[asked], entity[asked])
    lacking = np.flatnonzero((keys & 1 == 1) & (measures[:, AGREEMENT] < 0.75))
    own = np.arange(len(named.names.bounds))
    measures[lacking], ending[lacking] = align(named.names, named.names, own, name[lacking], name[lacking])
    measures[lacking, MAIN_NAME] = 0

    place = np.full(len(rows.key), len(keys))
    place[real], scene.ending[real] = pair, ending[pair]
    by_measure = np.pad(measures.T, ((0, 0), (0, 1))).take(place, axis=1)
    columns = dict(zip(MEASURES, by_measure, strict=True))
    agreement = columns["agreement"]
    behind = gap(rows, agreement)
    leading = (behind < _AS_WELL) & (agreement > 0)
    rivals = np.maximum(rows.mention_sum(leading), 1)
    return columns | {
        "agreement_gap": behind,
        "agrees_best": leading / rivals,
        "best_agreement": rows.mention_max(agreement),
        "rivals": log1p(rivals - 1),
    }
