"""The sparse, hashed features of a mention's context: the x of the local classifiers."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from homonym.kernels.compiled import Floats, Ints, Longs, UInts, helper, kernel
from homonym.kernels.hashing import combine
from homonym.records import Document, field_values
from homonym.storage.tables import Ragged, bounds_of, group_rows, owners
from homonym.text.context import MOST_NEIGHBOURS, TOPIC_WORDS, Context, Spans, neighbours
from homonym.text.sparse import TERM_MASK, VALUE_BITS, VALUE_MASK, pack_term, term_of, unpack_term
from homonym.text.tokens import AFTER_LINE, AFTER_STOP, PUNCTUATION, RECASED, hash_strings, name_keys, pack, tokenize

# Kinds of feature. Nearby, topic and field words share one, so that each teaches the others.
_BEFORE, _AFTER, _PHRASE_BEFORE, _PHRASE_AFTER, _AROUND, _SHAPE, _NEIGHBOUR_SHAPES, _PLACE, _NAME = range(1, 10)
_SIDE = 11  # less 1 for the left, plus 1 for the right

_WORDS_EACH_SIDE = 40
_SIDED_TOKENS = 4  # these also count with the side that they are on
_NAMES_EACH_SIDE = 4
_NAME_REACH = 100  # tokens
_FIELD_TERMS = 40
_TOPICAL_LENGTH = 100  # tokens; a shorter text's topic words would only repeat the nearby ones
_COMMON = 0.08  # words of less rarity count only right beside the mention
_MOST_FEATURES = 2 * _WORDS_EACH_SIDE + 2 * _NAMES_EACH_SIDE + 2 * _SIDED_TOKENS + TOPIC_WORDS + _FIELD_TERMS + 9

NO_TOKEN, FIELD = -1, -2


class Features(NamedTuple):
    """Packed terms for each span, and the token that each came from, or NO_TOKEN or FIELD."""

    bounds: Longs
    terms: UInts
    origin: Ints


def extract_features(context: Context, spans: Spans) -> Features:
    room = len(spans.first) * _MOST_FEATURES
    features = Features(np.zeros(len(spans.first) + 1, np.int64), np.empty(room, np.uint32), np.empty(room, np.int32))
    _extract(context, spans, features, np.empty(2 * MOST_NEIGHBOURS, np.int64), np.empty(2 * MOST_NEIGHBOURS, "f4"))
    return Features(features.bounds, features.terms[: features.bounds[-1]], features.origin[: features.bounds[-1]])


def field_terms(documents: Sequence[Document]) -> Ragged:
    """For each document, a term for each value of its `fields` as a whole, then one for each word of the values."""
    pairs = [field_values(document) if "fields" in document else [] for document in documents]
    bounds = bounds_of([len(each) for each in pairs])
    if not bounds[-1]:
        return Ragged(bounds, np.zeros(0, np.uint32))
    tokens = tokenize(pack([value for each in pairs for _, value in each]))
    whole = name_keys(tokens) ^ hash_strings([name for each in pairs for name, _ in each])
    words = tokens.shape != PUNCTUATION
    document = np.concatenate([owners(bounds), owners(bounds)[owners(tokens.bounds)[words]]])
    terms = np.maximum(np.concatenate([whole, tokens.stem[words]]) & TERM_MASK, 1) << VALUE_BITS
    terms |= np.repeat([VALUE_MASK, VALUE_MASK // 2], [len(whole), words.sum()])
    order = np.argsort(document, kind="stable")
    return Ragged(group_rows(document, len(documents)), terms[order].astype(np.uint32))


@helper
def _put(features: Features, count: int, term: int, value: float, origin: int) -> int:
    features.terms[count], features.origin[count] = pack_term(term, value), origin
    return count + 1


@helper
def _word(context: Context, token: int, low: int, high: int) -> int:
    return context.tokens.word[token] if low <= token < high else 0


@helper
def _sentence(context: Context, first: int, stop: int, low: int, high: int) -> tuple[int, int]:
    """The tokens of a span's sentence, as far as nearby words reach."""
    gap, ends = context.tokens.gap, AFTER_STOP | AFTER_LINE
    low, high = max(low, first - 3 * _WORDS_EACH_SIDE), min(high, stop + 3 * _WORDS_EACH_SIDE)
    while low < first < high and not gap[first] & ends:
        first -= 1
    while stop < high and not gap[stop] & ends:
        stop += 1
    return first, stop


@kernel
def _extract(context: Context, spans: Spans, features: Features, near: Longs, nearness: Floats) -> None:
    tokens, count = context.tokens, 0
    for span in range(len(spans.first)):
        document, first, stop = spans.document[span], spans.first[span], spans.stop[span]
        low, high = tokens.bounds[document], tokens.bounds[document + 1]

        opens, closes = _sentence(context, first, stop, low, high)
        for i in range(neighbours(context, spans, span, _WORDS_EACH_SIDE, near, nearness)):
            if context.rarity[near[i]] > _COMMON:
                value = math.sqrt(nearness[i]) * min(1.0, 0.7 + 1.5 * context.rarity[near[i]])
                count = _put(
                    features,
                    count,
                    context.term[near[i]],
                    value * (0.46 if opens <= near[i] < closes else 0.2),
                    near[i],
                )

        before, after = _word(context, first - 1, low, high), _word(context, stop, low, high)
        earlier, later = _word(context, first - 2, low, high), _word(context, stop + 1, low, high)
        left, right = first - 1 if first > low else NO_TOKEN, stop if stop < high else NO_TOKEN
        shapes = (tokens.shape[left] if left >= 0 else 8) * 16 + (tokens.shape[right] if right >= 0 else 8)
        for kind, key, value, origin in (
            (_BEFORE, before, 0.47, left),
            (_AFTER, after, 0.47, right),
            (_PHRASE_BEFORE, combine(earlier, before), 0.41, left),
            (_PHRASE_AFTER, combine(after, later), 0.41, right),
            (_AROUND, combine(before, after), 0.35, right),
            (_NEIGHBOUR_SHAPES, shapes, 0.28, NO_TOKEN),
            (_PLACE, (first - low > 30) + (first - low > 300), 0.24, NO_TOKEN),
        ):
            count = _put(features, count, term_of(combine(kind, key)), value, origin)

        if first < stop and not tokens.gap[first] & RECASED:
            shapes = 0
            for token in range(first, min(stop, first + 4)):
                shapes = shapes * 8 + np.int64(tokens.shape[token])
            opening = np.int64(tokens.gap[first] & AFTER_STOP)
            count = _put(features, count, term_of(combine(_SHAPE, shapes)), 1.0, NO_TOKEN)
            count = _put(features, count, term_of(combine(_SHAPE, shapes * 4 + opening + 8192)), 0.6, NO_TOKEN)

        for step in (-1, 1):
            for distance in range(_SIDED_TOKENS):
                token = (first - 1 if step < 0 else stop) + step * distance
                if opens <= token < closes:
                    term = term_of(combine(_SIDE + step, tokens.stem[token]))
                    count = _put(features, count, term, 0.3 / math.sqrt(1 + distance), token)
            token, names = first - 1 if step < 0 else stop, 0
            while max(low, first - _NAME_REACH) <= token < min(high, stop + _NAME_REACH) and names < _NAMES_EACH_SIDE:
                if context.name[token]:
                    count = _put(features, count, term_of(combine(_NAME, np.int64(context.name[token]))), 0.2, token)
                    names += 1
                token += step

        value = 0.2 * min(1.0, (high - low) / _TOPICAL_LENGTH)
        for slot in context.topics[document]:
            if slot >= 0 and not (first < stop and slot == context.slot[first]):
                count = _put(features, count, context.bags.terms[slot], value, context.bags.first[slot])

        start = context.fields.bounds[document]
        for i in range(start, min(context.fields.bounds[document + 1], start + _FIELD_TERMS)):
            term, value = unpack_term(context.fields.values[i])
            count = _put(features, count, term, 0.6 * value, FIELD)
        features.bounds[span + 1] = count
