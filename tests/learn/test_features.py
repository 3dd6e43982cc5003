import numpy as np
from hypothesis import example, given
from hypothesis import strategies as st

from homonym.kernels.hashing import combine
from homonym.learn.inputs import fold, make_inputs
from homonym.text.context import Spans, build_context, neighbours
from homonym.text.features import FIELD, NO_TOKEN, extract_features, field_terms
from homonym.text.tokens import AFTER_LINE, AFTER_STOP, pack, tokenize

WORDS = ["the", "of", "Vellin", "KW", "rock", "band", "released", "album", "1984", ".", ",", "\n", "\n\n", "维", "林"]


def context_of(texts, fields=None):
    """Words of up to three letters are common, and capitalised ones are names."""
    tokens = tokenize(pack(texts))
    rarity = np.where(tokens.end - tokens.start > 3, 0.15, 0.02).astype(np.float32)
    name = ((tokens.shape == 3) * 77).astype(np.uint32)
    return build_context(tokens, rarity, name, field_terms([{"fields": fields or {}} for _ in texts]))


def spans_of(*rows):
    return Spans(*np.array(rows).T.copy())


def plain_features(context, spans):
    """(key, value, origin) of each feature of the first span."""
    tokens, (document, first, stop) = context.tokens, (int(column[0]) for column in spans)
    text = range(*tokens.bounds[document : document + 2])
    starts = [token for token in text if tokens.gap[token] & (AFTER_STOP | AFTER_LINE)]
    opens = max((token for token in starts if token <= first), default=first) if first in text else first
    sentence = range(opens, min((token for token in starts if token >= stop), default=text.stop))

    near, nearness = np.empty(128, np.int64), np.empty(128, np.float32)
    for token, weight in zip(near[: neighbours(context, spans, 0, 40, near, nearness)], nearness, strict=False):
        if context.rarity[token] > 0.08:
            value = weight**0.5 * min(1, 0.7 + 1.5 * context.rarity[token]) * (0.46 if token in sentence else 0.2)
            yield context.term[token], value, token

    earlier, before, after, later = (
        int(tokens.word[t]) if t in text else 0 for t in (first - 2, first - 1, stop, stop + 1)
    )
    left, right = (token if token in text else NO_TOKEN for token in (first - 1, stop))
    shapes = [int(tokens.shape[token]) if token >= 0 else 8 for token in (left, right)]
    yield combine(1, before), 0.47, left
    yield combine(2, after), 0.47, right
    yield combine(3, combine(earlier, before)), 0.41, left
    yield combine(4, combine(after, later)), 0.41, right
    yield combine(5, combine(before, after)), 0.35, right
    yield combine(7, 16 * shapes[0] + shapes[1]), 0.28, NO_TOKEN
    yield combine(8, (first - text.start > 30) + (first - text.start > 300)), 0.24, NO_TOKEN
    if first < stop:
        shape = int("".join(map(str, tokens.shape[first:stop][:4])), 8)
        yield combine(6, shape), 1, NO_TOKEN
        yield combine(6, 4 * shape + int(tokens.gap[first] & AFTER_STOP) + 8192), 0.6, NO_TOKEN

    for kind, side in ((10, range(first - 1, text.start - 1, -1)), (12, range(stop, text.stop))):
        for distance, token in enumerate(side[:4], 1):
            if token in sentence:
                yield combine(kind, int(tokens.stem[token])), 0.3 / distance**0.5, token
        for token in [token for token in side[:100] if context.name[token]][:4]:
            yield combine(9, 77), 0.2, token
    for slot in context.topics[document]:
        if slot >= 0 and (first == stop or slot != context.slot[first]):
            yield context.bags.terms[slot], 0.2 * min(1, len(text) / 100), context.bags.first[slot]
    for packed in context.fields.values[slice(*context.fields.bounds[document : document + 2])]:
        yield packed >> 8, 0.6 * (packed & 255) / 255, FIELD


@given(st.lists(st.sampled_from(WORDS), min_size=1, max_size=110), st.integers(0, 500), st.integers(0, 5))
@example(["rock", "Vellin", "band", "."] * 100, 350, 1)
def test_features_equal_their_plain_twin(words, place, length):
    context = context_of(["An earlier text", "A " + " ".join(words), "A later text"], {"venue": "Moth Records"})
    low, high = context.tokens.bounds[1:3]
    first = low + place % (high - low)
    spans = spans_of((1, first, min(first + length, high)))
    keys, values, origins = zip(*plain_features(context, spans), strict=True)
    features = extract_features(context, spans)
    assert list(features.terms >> 8) == [max(int(key) & 0xFFFFFF, 1) for key in keys]
    assert list(features.origin) == list(origins)
    np.testing.assert_allclose(features.terms & 255, np.array(values) * 255, atol=0.51)


def test_a_noun_phrase_is_one_feature_on_either_side_and_ends_at_a_function_word():
    def phrases(text, token):
        context, spans = context_of([text]), spans_of((0, token, token + 1))
        return list(make_inputs(context, spans, 1 << 24, True).terms[len(extract_features(context, spans).terms) :])

    (band,) = phrases("Vellin is a rock band", 0)
    assert phrases("the rock band of Vellin", 4) == [band]
    assert phrases("Vellin is a rock of band", 0) == phrases("Vellin is a rock\nband", 0) == []
    assert phrases("Vellin is a folk band", 0) != [band]


@given(st.integers(1, 1 << 24))
def test_folding_leaves_at_most_so_many_terms_and_keeps_values(dimensions):
    packed = np.random.default_rng(0).integers(256, 1 << 32, 500).astype(np.uint32)
    folded = fold(packed, dimensions)
    assert min(dimensions, 500) // 3 <= len(set(folded >> 8)) <= dimensions
    assert (folded >> 8).min() > 0
    assert list(folded & 255) == list(packed & 255)
