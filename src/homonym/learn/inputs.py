"""The x of a classifier: the context features, with noun phrases and in fewer dimensions if it is so set."""

import numpy as np

from homonym.kernels.compiled import UInts, kernel
from homonym.kernels.hashing import combine
from homonym.storage.tables import group_rows, owners
from homonym.text.context import Context, Spans
from homonym.text.features import Features, extract_features
from homonym.text.sparse import TERM_BITS, VALUE_BITS, VALUE_MASK, pack_term, term_of
from homonym.text.tokens import AFTER_LINE, AFTER_STOP, NUMBER

_PHRASES_EACH_SIDE = 12
_PHRASE_REACH = 200  # tokens
_LONGEST_PHRASE = 4
_CONTENT_WORD = 0.12  # rarity
_PHRASE_VALUE = 0.25


def make_inputs(context: Context, spans: Spans, dimensions: int, noun_phrases: bool) -> Features:
    features = extract_features(context, spans)
    if noun_phrases:
        features = _joined(features, _noun_phrases(context, spans))
    return features._replace(terms=fold(features.terms, dimensions))


def fold(packed: UInts, dimensions: int) -> UInts:
    """Hash into fewer terms. They stay evenly spread, because stored rows are searched by interpolation."""
    if dimensions == 1 << TERM_BITS:
        return packed
    bucket = (packed.astype(np.int64) >> VALUE_BITS) * dimensions >> TERM_BITS
    return (np.maximum((bucket << TERM_BITS) // dimensions, 1) << VALUE_BITS | packed & VALUE_MASK).astype(np.uint32)


def _joined(one: Features, other: Features) -> Features:
    span = np.concatenate([owners(one.bounds), owners(other.bounds)])
    order = np.argsort(span, kind="stable")
    terms, origin = np.append(one.terms, other.terms), np.append(one.origin, other.origin)
    return Features(group_rows(span, len(one.bounds) - 1), terms[order], origin[order])


def _noun_phrases(context: Context, spans: Spans) -> Features:
    room = len(spans.first) * 2 * _PHRASES_EACH_SIDE
    found = Features(np.zeros(len(spans.first) + 1, np.int64), np.empty(room, np.uint32), np.empty(room, np.int32))
    _chunk(context, spans, found)
    return Features(found.bounds, found.terms[: found.bounds[-1]], found.origin[: found.bounds[-1]])


@kernel
def _chunk(context: Context, spans: Spans, found: Features) -> None:
    """With no tagger to ask, a noun phrase is a short run of content words between function words or punctuation."""
    tokens, count = context.tokens, 0
    for span in range(len(spans.first)):
        low = max(tokens.bounds[spans.document[span]], spans.first[span] - _PHRASE_REACH)
        high = min(tokens.bounds[spans.document[span] + 1], spans.stop[span] + _PHRASE_REACH)
        for step in (-1, 1):
            token, phrases = spans.first[span] - 1 if step < 0 else spans.stop[span], 0
            while low <= token < high and phrases < _PHRASES_EACH_SIDE:
                end = token
                while low <= end < high and tokens.shape[end] > NUMBER and context.rarity[end] > _CONTENT_WORD:
                    end += step
                    if not low <= end < high or tokens.gap[end + (step < 0)] & (AFTER_STOP | AFTER_LINE):
                        break
                first, stop = (end + 1, token + 1) if step < 0 else (token, end)
                if 2 <= stop - first <= _LONGEST_PHRASE:
                    key = 0
                    for word in range(first, stop):
                        key = combine(key, tokens.stem[word])
                    found.terms[count], found.origin[count] = pack_term(term_of(key), _PHRASE_VALUE), stop - 1
                    count, phrases = count + 1, phrases + 1
                token = end if end != token else token + step
        found.bounds[span + 1] = count
