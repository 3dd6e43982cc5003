"""Each kernel of the full method against a slow, plain twin."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import homonym
from homonym.kb.profiles import Profiles
from homonym.learn.mlp import new_scratch
from homonym.linking.batch import Batch, mentions_at
from homonym.linking.candidates.rows import Rows, row_keys
from homonym.linking.detection import detector
from homonym.linking.detection.lattice import FEATURE_BITS, build_lattice
from homonym.linking.features.agreement import Votes, agreement
from homonym.linking.features.overlap import context_overlap
from homonym.linking.features.sparse import pack_features
from homonym.linking.ranking.ranker import Lists, Ranker, add_gradient, adjust_ranker, attribute, score_rows
from homonym.storage.tables import Ragged, bounds_of
from homonym.text.features import field_terms
from homonym.text.tokens import pack

HIDDEN = 32
seeds = st.integers(0, 10**6)


def random_ranker(random, width):
    return Ranker(*(random.normal(0, 0.3, shape).astype("f4") for shape in ((width + 1, HIDDEN), HIDDEN, width)))


def plain_scores(ranker, features):
    return np.maximum(features @ ranker.hidden[:-1] + ranker.hidden[-1], 0) @ ranker.output + features @ ranker.linear


def batch_of(model, text):
    return Batch(homonym.load(model)._lexicon, pack([text]), field_terms([{}]), np.zeros(1, np.int16))


def packed(rows):
    values = [term << 8 | value for row in rows for term, value in row.items()]
    return Ragged(bounds_of([len(row) for row in rows]), np.array(values, np.uint32))


def sparse(matrix):
    return pack_features(dict(enumerate(matrix.T)))


@given(seeds, st.integers(1, 70))
def test_packed_features_are_the_shared_rows_beside_the_columns(seed, width):
    random = np.random.default_rng(seed)
    shared, own = (
        random.normal(size=shape).astype("f4") * (random.random(shape) < 0.3) for shape in ((3, 4), (9, width))
    )
    source, rows = random.integers(0, 3, 9), random.integers(0, 9, 5)
    features = pack_features(dict(enumerate(own.T, 4)), sparse(shared), source)
    expected = np.hstack([shared[source], own])
    assert len(features.value) == np.count_nonzero(expected)
    assert (features.take(rows).dense(np.arange(5), 4 + width) == expected[rows]).all()


@given(st.lists(st.sets(st.integers(0, 40), max_size=20), min_size=1, max_size=5))
def test_a_row_is_found_among_its_mentions_rows(lists):
    pairs = [(mention, entity) for mention, each in enumerate(lists) for entity in (*sorted(each), -2, -1)]
    mention, entity = np.array(pairs).T.copy()
    rows = Rows(row_keys(mention, entity), bounds_of([len(each) + 2 for each in lists]), mention, entity, entity)
    asked = list(itertools.product(range(len(lists)), range(-2, 42)))
    assert rows.find(*np.array(asked).T).tolist() == [pairs.index(pair) if pair in pairs else -1 for pair in asked]
    assert rows.mention_max(entity).tolist() == [max(lists[each], default=-1) for each in mention]


@given(seeds)
def test_ranker_scores_equal_the_formula_and_attributions_add_up(seed):
    random = np.random.default_rng(seed)
    ranker, features = random_ranker(random, 7), random.normal(size=(2, 7)).astype("f4") * (random.random((2, 7)) < 0.7)
    scores = score_rows(ranker, sparse(features))
    assert scores == pytest.approx(plain_scores(ranker, features), abs=1e-4)
    assert attribute(ranker, *features).sum() == pytest.approx(scores[0] - scores[1], abs=0.2)


def test_ranker_gradient_equals_finite_differences():
    random = np.random.default_rng(1)
    ranker = random_ranker(random, 5)
    features = random.normal(size=(7, 5)).astype("f4")
    lists = Lists(np.array([0, 3, 7]), sparse(features), random.random(7, "f4"), np.array([2, 0]))

    def loss(weights):
        scores = plain_scores(weights, features.astype(float)) + lists.start
        return sum(
            np.log(np.exp(part).sum()) - part[gold]
            for part, gold in zip(np.split(scores, [3]), lists.gold, strict=True)
        )

    network, found = ranker.network(), Ranker(*map(np.zeros_like, ranker)).network()
    total = add_gradient(network, lists, np.arange(2), found, new_scratch(network, 4), np.empty(4))
    gradient = found.hidden[0], found.output, found.linear
    exact = Ranker(*(array.astype(float) for array in ranker))
    assert total == pytest.approx(loss(exact), abs=1e-4)
    for array, slopes in zip(exact, gradient, strict=True):
        for index in np.ndindex(array.shape):
            before = loss(exact)
            array[index] += 1e-6
            assert slopes[index] == pytest.approx((loss(exact) - before) / 1e-6, abs=2e-3)
            array[index] -= 1e-6


def test_the_fitted_ranker_learns_what_no_linear_score_can_and_keeps_unused_defaults():
    random = np.random.default_rng(0)
    features = np.column_stack([np.tile([0, 1], 2000), np.repeat(random.integers(0, 2, 2000), 2), np.zeros(4000)])
    gold, default = features[::2, 1].astype(np.int64), random_ranker(random, 3)
    lists = Lists(np.arange(0, 4001, 2), sparse(features), np.zeros(4000, "f4"), gold)
    ranker = adjust_ranker(default, lists, np.zeros(3, int), 0)
    assert (score_rows(ranker, sparse(features)).reshape(-1, 2).argmax(axis=1) == gold).all()
    assert ranker.linear[2] == pytest.approx(default.linear[2], abs=0.01)


def test_the_score_follows_each_features_sign_even_against_the_examples():
    random, signs = np.random.default_rng(0), np.array([1, -1, 0])
    features = random.random((4000, 3))
    gold = (features @ [-1, 1, 1]).reshape(-1, 2).argmax(axis=1)
    lists = Lists(np.arange(0, 4001, 2), sparse(features), np.zeros(4000, "f4"), gold)
    ranker, anywhere = adjust_ranker(random_ranker(random, 3), lists, signs, 0), random.normal(0, 5, (200, 3))
    change = [plain_scores(ranker, anywhere + step) - plain_scores(ranker, anywhere) for step in np.eye(3)]
    assert change[0].min() > -1e-5
    assert change[1].max() < 1e-5
    assert change[2].mean() > 1


def cuts(count):
    """Every way to choose spans that do not overlap, as tuples of (first, length)."""
    if count <= 0:
        return [()]
    ending = [(*rest, (count - length, length)) for length in range(1, count + 1) for rest in cuts(count - length)]
    return cuts(count - 1) + ending


def span_odds(weights, lattice):
    chart = detector._chart(lattice.segments)
    detector._score_spans(weights, lattice, 0, len(lattice.is_word), chart, -30.0)
    return chart


def cut_odds(chart, cut):
    return math.prod(chart.odds[first + length - 1, length - 1] for first, length in cut)


@given(seeds)
def test_span_probabilities_equal_enumeration(example_model, seed):
    lattice = build_lattice(batch_of(example_model, "Orsa Tamm left Port Vellin, alone"))
    weights = np.random.default_rng(seed).normal(0.1, 0.4, (64, detector.ROLES)).astype("f4")
    weights = np.tile(weights, ((1 << FEATURE_BITS) // 64, 1))
    chart, count = span_odds(weights, lattice), len(lattice.is_word)
    detector._marginals(chart, count, np.zeros(0, np.int32), chart.free)
    odds = {cut: cut_odds(chart, cut) for cut in cuts(count)}
    for first, stop in itertools.combinations(range(count + 1), 2):
        share = sum(value for cut, value in odds.items() if (first, stop - first) in cut) / sum(odds.values())
        assert chart.free[stop - 1, stop - first - 1] == pytest.approx(share, abs=1e-9)


def test_a_detector_step_follows_the_gradient_of_the_labelled_likelihood(example_model):
    lattice = build_lattice(batch_of(example_model, "saw Port Vellin and Halvik"))
    labels = np.array([detector.OUTSIDE, 2, detector.CONTINUES, detector.OUTSIDE, detector.UNSURE], np.int32)
    weights = np.full((1 << FEATURE_BITS, detector.ROLES), 0.05, "f4")

    def likelihood(weights):
        chart = span_odds(weights, lattice)
        agreeing = cut_odds(chart, [(1, 2)]) + cut_odds(chart, [(1, 2), (4, 1)])
        return math.log(agreeing / sum(cut_odds(chart, cut) for cut in cuts(5)))

    stepped = weights.copy()
    detector.learn(stepped, np.full_like(weights, 1e4), lattice, labels, np.array([0]))
    changed = np.argwhere(abs(stepped - weights) > 2e-5)
    assert len(changed) > 30
    for index in map(tuple, changed):
        up, down = weights.copy(), weights.copy()
        up[index] += 0.01
        down[index] -= 0.01
        rate = detector._RATE / 100 * (2 if index[1] == detector.WHOLE else 1)
        assert (stepped - weights)[index] / rate == pytest.approx((likelihood(up) - likelihood(down)) / 0.02, abs=0.01)


@given(seeds)
def test_agreement_equals_the_cosine_with_all_other_names(seed):
    random = np.random.default_rng(seed)
    dense = random.integers(1, 256, (6, 9)) * (random.random((6, 9)) < 0.5)
    profiles = packed([{term + 1: value for term, value in enumerate(row) if value} for row in dense])
    unit = dense / np.maximum(np.linalg.norm(dense, axis=1, keepdims=True), 1e-9)
    votes = Votes(np.array([0, 3, 3, 5]), np.arange(6), random.integers(0, 6, 5), random.random(5))
    asked = Ragged(np.arange(6), random.integers(0, 6, 5))
    cosines = agreement(profiles, votes, asked)[0]
    for name, document in enumerate([range(3)] * 3 + [range(3, 5)] * 2):
        others = sum(votes.weight[other] * unit[votes.profile[other]] for other in document if other != name)
        assert cosines[name] == pytest.approx(
            unit[asked.values[name]] @ others / math.sqrt(others @ others + 0.25), abs=1e-4
        )


def test_context_overlap_is_a_cosine_that_leaves_the_name_out(example_model):
    batch = batch_of(example_model, "mayor Vellin album")
    mentions = mentions_at(batch, np.array([0]), np.array([6]), np.array([12]))
    (mayor, vellin, album), rarity = batch.context.term.tolist(), batch.context.rarity
    words, title = packed([{mayor: 255, vellin: 255, 7: 102}]), packed([{vellin: 255, album: 51}])
    overlap = context_overlap(
        batch.context, mentions.spans, np.array([0, 1]), np.array([0]), Profiles(words, words, title)
    )
    norm = math.hypot(1, 1, 0.4)
    assert overlap.window[0] == pytest.approx(rarity[0] / norm / math.hypot(rarity[0], rarity[2]), abs=1e-5)
    assert overlap.document[0] == pytest.approx(rarity[0] / norm / math.hypot(*rarity), abs=1e-5)
    assert (overlap.title_in_name[0], overlap.title_in_window[0]) == pytest.approx((1 / 1.2, 1))
