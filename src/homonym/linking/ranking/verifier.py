"""Mentions in raw text without a trained detector: propose many spans, screen out the hopeless ones, rank the rest,
and keep those that are likely to be a mention of their best candidate."""

from typing import NamedTuple

import numpy as np

from homonym.kernels.compiled import Bools, Doubles, Floats, Longs, kernel
from homonym.learn.weights import Weights
from homonym.linking.batch import Batch, Found, mentions_of
from homonym.linking.detection.chains import Proposed, propose_spans
from homonym.linking.detection.spotting import without_overlaps
from homonym.linking.features.declaration import Columns
from homonym.linking.features.passes import first_pass, pack
from homonym.linking.features.scene import Scene
from homonym.linking.features.spans import measure_rivals, measure_spans
from homonym.linking.features.sparse import NOTHING, SparseFeatures
from homonym.linking.lexicon import Lexicon
from homonym.linking.ranking.ranker import Ranker, score_rows
from homonym.linking.ranking.stored import Rankers
from homonym.names.lexicon import ADDRESS
from homonym.names.spans import widen

_LEAST_PROBABILITY = 0.45  # F1 is level from 0.35 to here, and a wrong link costs a user more than a missed one
_LEAST_ODDS = 0.05  # by the screen, which is fitted on a fifth of the spans that are no mentions
_COMMONEST = 0.8  # `But I` has two capitals, and is no name
_HOPELESS, _SURELY_NIL, _SURE = 0.02, 0.3, 0.8


class Judged(NamedTuple):
    """Each proposed span with its likeliest candidate."""

    entity: Longs
    probability: Floats  # if the span is a mention
    in_kb: Doubles  # the probability of all its candidates together
    is_evident: Bools  # whether it is a mention whatever the verifier says
    features: SparseFeatures


def screen_spans(batch: Batch, spans: Proposed, screen: Ranker, strictness: float) -> tuple[Proposed, Columns]:
    """Seeking candidates takes most of the time, and most spans are plainly not worth it."""
    columns = measure_spans(batch, spans)
    kept = np.flatnonzero((_log_odds(screen, pack(columns)) > np.log(_LEAST_ODDS * strictness)) | (spans.detected > 0))
    return spans.keep(kept), {name: values[kept] for name, values in columns.items()}


def judge_spans(lexicon: Lexicon, batch: Batch, spans: Proposed, columns: Columns, local: Ranker) -> Judged:
    mentions = mentions_of(batch, spans.first, spans.stop)
    scene = Scene(lexicon, Weights(**lexicon.trained["weights"]), batch, mentions, quick=True)
    rows, features = scene.rows, first_pass(scene)
    probability = (rows.softmax(score_rows(local, features)) * (rows.entity >= 0)).astype(np.float32)
    best, leading = rows.bounds[:-1].copy(), np.flatnonzero(probability == rows.mention_max(probability))[::-1]
    best[rows.mention[leading]] = leading
    entity, probability, in_kb = rows.entity[best], probability[best], rows.mention_sum(probability)[best]
    matched = rows.mention_max(scene.of_rows["matched_weight"])[best]
    columns = columns | measure_rivals(batch, spans, entity, probability * scene.of_rows["agreement"][best], matched)
    columns |= {"local_probability": probability, "local_log_probability": np.log(probability + 1e-6)}
    return Judged(
        entity,
        probability * (probability > _HOPELESS),
        in_kb,
        _is_evident(scene, columns),
        pack(columns, features, best),
    )


def _is_evident(scene: Scene, columns: Columns) -> Bools:
    """A user who is shown nothing at all for such a span cannot tell why: an alias that was linked in training, a whole
    name of several words, or a part of one that the document has."""
    own = scene.of_mentions
    is_known = (own["alias_links"] > 0) | (own["has_exact"] & own["with_capitals"] & ~own["one_word"])
    follows_full_name = own["is_surname"] & (columns["named_in_full"] > _SURE)
    stands_alone = ~columns["name_before"] & ~columns["capital_after"] & (columns["outer_fuller"] == 0)
    was_found = (columns["detected"] > 0) | follows_full_name
    return (is_known | follows_full_name) & stands_alone & was_found  # type: ignore[no-any-return]


def _log_odds(ranker: Ranker, features: SparseFeatures) -> Floats:
    return score_rows(ranker, features) - score_rows(ranker, NOTHING)


def _with_other_extents(spans: Proposed, entity: Longs, right: Floats) -> Floats:
    """`Kestrel` and `Kestrel Corp.` split the odds of one mention. The likelier span takes the other's too."""
    pooled = right.copy()
    _pool(spans.first, spans.stop, entity, right, pooled)
    return pooled


@kernel
def _pool(first: Longs, stop: Longs, entity: Longs, right: Floats, pooled: Floats) -> None:
    for one in range(len(first)):
        for other in range(one + 1, len(first)):
            if first[other] >= stop[one]:
                break
            if entity[one] == entity[other]:
                pooled[one if right[one] >= right[other] else other] += min(right[one], right[other])


def verify_spans(
    lexicon: Lexicon, batch: Batch, detected: Found, rankers: Rankers, strictness: float, keep_unknown: bool
) -> Found:
    """With `keep_unknown`, the `detected` spans that are nobody's name stay too, where there is room."""
    assert rankers.screen is not None and rankers.verifier is not None
    if not len(batch.tokens.start):
        return detected
    spans, columns = screen_spans(batch, propose_spans(lexicon, batch, detected), rankers.screen, strictness)
    if not len(spans.first):
        return Found(*(column[:0] for column in detected))  # type: ignore[arg-type]
    entity, probability, in_kb, is_evident, features = judge_spans(lexicon, batch, spans, columns, rankers.local)
    odds = _log_odds(rankers.verifier, features)
    right = (probability > 0) / (1 + np.exp(-odds.clip(-30, 30)))
    detection = np.minimum(_with_other_extents(spans, entity, right) / np.maximum(probability, _HOPELESS), 1)
    # A name that may be one of several entities is a mention all the same.
    linked = detection * in_kb >= _LEAST_PROBABILITY * strictness
    # In `Kestrel Works (KW)`, the brackets only define the short form.
    linked &= ~np.isin(spans.first, batch.definitions)
    unknown = (spans.detected > 0) & (in_kb < _SURELY_NIL) & (columns["span_frequency"] < _COMMONEST) & keep_unknown
    sure = np.where(linked | (spans.detected == 0), detection, spans.detected)
    kept = np.flatnonzero(linked | unknown | is_evident)
    found = Found(spans.first, spans.stop, sure.astype(np.float32))
    first, stop, sure = without_overlaps(batch, found, kept[np.argsort(-right[kept], kind="stable")])
    # `Mrs. Tamm` is a name of its own, whereas `Mrs. Orsa Tamm` is a title and a name.
    titled = widen(batch.texts.characters, batch.tokens, first, stop, ADDRESS)[0]
    return Found(np.where((stop - first == 1) & (titled >= np.append(0, stop[:-1])), titled, first), stop, sure)
