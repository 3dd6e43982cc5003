"""Features of how well the words around a mention suit a candidate."""

import numpy as np

from homonym.learn.features import AGAINST, EITHER, FOR
from homonym.linking.features.declaration import CONTEXT, NAME_MATCH, UNKNOWN, Columns, declare
from homonym.linking.features.overlap import context_overlap
from homonym.linking.features.scene import Scene, gap, log1p

FEATURES = declare(
    CONTEXT,
    close=(FOR, "the cosine of the candidate's words with the sentence"),
    window=(FOR, "with the words nearby"),
    document=(FOR, "with the document"),
    best_word=(FOR, "the weight of the best nearby word that they share"),
    close_gap=(AGAINST, "how far `close` is behind the mention's best"),
    window_gap=(AGAINST, "how far `window` is"),
    document_gap=(AGAINST, "how far `document` is"),
    profile_size=(EITHER, "how many words are known of the candidate"),
    unsupported=(AGAINST, "a proper name's context shares none of them"),
    title_in_window=(FOR, "how much of the rest of the candidate's name stands nearby"),
    title_in_document=(FOR, "how much of it is in the document"),
) + declare(
    NAME_MATCH,
    title_in_name=(FOR, "the share of the candidate's name that the mention has"),
    name_in_title=(FOR, "the share of the mention that the candidate's name has"),
)
FEATURES += declare(UNKNOWN, context_size=(EITHER, "how many words are nearby"))


def measure(scene: Scene) -> Columns:
    rows, named = scene.rows, scene.feature("with_capitals")
    overlap = context_overlap(scene.batch.context, scene.mentions.spans, rows.bounds, scene.profile, scene.profiles)
    close, window, document = np.sqrt(overlap[:3])
    # A lack of common words says something only if the profile and the context both have words to share.
    expected = overlap.profile_norm / (overlap.profile_norm + 1) * overlap.context_norm / (overlap.context_norm + 0.7)
    return {
        "close": close,
        "window": window,
        "document": document,
        "best_word": overlap.best_word,
        "close_gap": gap(rows, close),
        "window_gap": gap(rows, window),
        "document_gap": gap(rows, document),
        "profile_size": log1p(overlap.profile_norm),
        "context_size": log1p(overlap.context_norm),
        "unsupported": 2 * expected * np.exp(-25 * (overlap.close + overlap.window + overlap.document)) * named,
        "title_in_name": overlap.title_in_name,
        "name_in_title": overlap.name_in_title,
        "title_in_window": overlap.title_in_window,
        "title_in_document": overlap.title_in_document,
    }
