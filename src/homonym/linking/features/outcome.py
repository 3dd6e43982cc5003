"""Features of the two rows that are no candidate, and of a candidate's place in a list that the mention brings."""

import numpy as np

from homonym.kb.shards import NIL
from homonym.learn.features import AGAINST, EITHER, FOR
from homonym.linking.batch import MISSED
from homonym.linking.features.declaration import GIVEN_ORDER, UNKNOWN, Columns, declare
from homonym.linking.features.scene import Scene, log1p

FEATURES = declare(
    UNKNOWN,
    is_nil=(EITHER, "the row stands for an entity that the KB lacks"),
    marked_nil=(FOR, "in that row, how often annotators marked the name NIL"),
    is_missed=(EITHER, "the row stands for an entity of the KB that is no candidate"),
) + declare(
    GIVEN_ORDER,
    listed=(FOR, "the candidate is in the mention's own list"),
    list_rank=(AGAINST, "log of its place there"),
    list_head=(FOR, "it is the first there"),
)


def measure(scene: Scene) -> Columns:
    rows, own = scene.rows, scene.of_mentions
    return {
        "is_nil": rows.entity == NIL,
        "marked_nil": (rows.entity == NIL) * (own["alias_nil_share"] * ~own["has_list"])[rows.mention],
        "is_missed": rows.entity == MISSED,
        "listed": rows.place >= 0,
        "list_rank": log1p(np.maximum(rows.place, 0)),
        "list_head": rows.place == 0,
    }
