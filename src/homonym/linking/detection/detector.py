"""Mention detection: a semi-Markov CRF over the ways to cut a paragraph into mentions and other tokens.

A span's score is that of its best hint, or a low default, plus learned weights for its tokens in their roles.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from homonym.kernels.compiled import Doubles, Floats, Ints, Longs, kernel
from homonym.kernels.instructions import greater, lesser, prefetch
from homonym.kernels.simd import sum_of_rows
from homonym.linking.batch import Batch, Found
from homonym.linking.detection.lattice import (
    FEATURE_BITS,
    LONGEST,
    SPAN_FEATURES,
    TOKEN_FEATURES,
    Lattice,
    build_lattice,
)
from homonym.linking.detection.spotting import without_overlaps

# The columns of the weights: a token's role in a span, and for a hint, its whole span.
INSIDE, FIRST, LAST, ALONE, BEFORE, AFTER, WHOLE = range(7)
ROLES = 8

# A token's label, unless a mention starts at it: then it is the mention's length.
OUTSIDE, UNSURE, CONTINUES = 0, -1, -2

LEAST_PROBABILITY = 0.4
_UNHINTED, _PER_TOKEN = -6.0, 0.5
_NEGLIGIBLE, _NEGLIGIBLE_TO_LEARN = -6.5, -10.0  # log odds of a span
_FORBIDDEN = 1e-12
_RATE = 0.15
_AHEAD = 6  # tokens, or hints
_ONES, _sum_roles = np.ones(TOKEN_FEATURES, np.float32), sum_of_rows(ROLES)
_LONGEST_SEGMENT = 400  # longer paragraphs are learned from in pieces


class _Chart(NamedTuple):
    """Room for one segment."""

    roles: Floats  # (tokens + 2, ROLES), with an empty row at each end
    reach: Longs  # the length of the longest span with any odds that ends at a token
    odds: Doubles  # (tokens, LONGEST): of the span that ends at a token, by its length less one
    free: Doubles  # the spans' probabilities
    labelled: Doubles  # the same, among the cuts that agree with the labels
    ratio: Doubles  # α(t) / α(t + 1) of the forward pass, which cannot overflow
    outside: Doubles  # the probability that a token is in no mention, if a cut follows it
    boundary: Doubles  # the probability of a cut before a token
    opening: Doubles
    closing: Doubles


def untrained_detector() -> Floats:
    return np.zeros((1, ROLES), np.float32)


def is_trained(stored: Floats) -> bool:
    return len(stored) > 1


def open_detector(stored: Floats) -> Floats:
    if stored.shape not in ((1, ROLES), (1 << FEATURE_BITS, ROLES)):
        raise IndexError("the detector was made for other features")
    return stored if is_trained(stored) else np.zeros((1 << FEATURE_BITS, ROLES), np.float32)


def detect(weights: Floats, batch: Batch, strictness: float) -> Found:
    lattice, least = build_lattice(batch), LEAST_PROBABILITY * strictness
    room = int(len(lattice.is_word) / least) + 1  # the spans over one token have probabilities that sum to 1 at most
    spans = Found(np.empty(room, np.int64), np.empty(room, np.int64), np.empty(room, np.float32))
    count = _detect(weights, lattice, _chart(lattice.segments), least, spans)
    # Aliases too long for the lattice are taken as they are, before anything inside them.
    first, stop, _, _, probability, _ = batch.matches
    long = (stop - first > LONGEST) & (probability >= least)
    spans = Found(
        np.append(spans.first[:count], first[long]),
        np.append(spans.stop[:count], stop[long]),
        np.append(spans.probability[:count], probability[long]),
    )
    return without_overlaps(batch, spans, np.lexsort((-spans.probability, spans.stop - spans.first <= LONGEST)))


def fit_detector(stages: Sequence[tuple[Sequence[tuple[Lattice, Ints]], int]], seed: int) -> Floats:
    """AdaGrad. Each stage is some labelled lattices and a number of epochs; later stages have the last word."""
    random, weights = np.random.default_rng(seed), np.zeros((1 << FEATURE_BITS, ROLES), np.float32)
    for examples, epochs in stages:
        squares = np.ones_like(weights)
        for _ in range(epochs):
            for number in random.permutation(len(examples)):
                lattice, labels = examples[number]
                cuts = np.flatnonzero(labels[::_LONGEST_SEGMENT] == OUTSIDE) * _LONGEST_SEGMENT
                lattice = lattice._replace(segments=np.union1d(lattice.segments, cuts))
                learn(weights, squares, lattice, labels, random.permutation(len(lattice.segments) - 1))
    return weights


def learn(weights: Floats, squares: Floats, lattice: Lattice, labels: Ints, order: Longs) -> None:
    """One step for each segment in `order`, up the likelihood of the cuts that agree with the labels."""
    _learn(weights, squares, lattice, labels, order, _chart(lattice.segments))


def _chart(segments: Longs) -> _Chart:
    longest = int(np.diff(segments).max(initial=0)) + 2
    roles, reach = np.empty((longest, ROLES), np.float32), np.empty(longest, np.int64)
    return _Chart(roles, reach, *np.zeros((3, longest, LONGEST)), *np.empty((5, longest)))


@kernel
def _score_spans(weights: Floats, lattice: Lattice, start: int, stop: int, chart: _Chart, floor: float) -> int:
    """Fill `chart.odds` and `chart.reach`, and return the segment's first hint."""
    count, hints, roles, features = stop - start, lattice.hints, chart.roles, lattice.features
    for role in range(ROLES):
        roles[0, role] = roles[count + 1, role] = 0
    for token in range(count):
        for number in range(TOKEN_FEATURES):
            prefetch(weights, features[min(start + token + _AHEAD, len(features) - 1), number] * ROLES)
        _sum_roles(roles[token + 1], roles[0], weights, features[start + token], _ONES)

    # A span's score is the sum of a part for its first token and a part for its last.
    inside, likeliest = 0.0, -np.inf
    for last in range(count):
        chart.opening[last] = roles[last + 1, FIRST] + roles[last, BEFORE] - inside
        inside += roles[last + 1, INSIDE]
        chart.closing[last] = _UNHINTED + roles[last + 1, LAST] + roles[last + 2, AFTER] + inside
        chart.reach[last] = 0
        for length in range(LONGEST):
            chart.odds[last, length] = 0
        if lattice.is_word[start + last]:
            likeliest = greater(likeliest, chart.opening[last] + _PER_TOKEN * last)
            alone = roles[last + 1, ALONE]
            if likeliest - _PER_TOKEN * last + chart.closing[last] + greater(alone, 0) <= floor:
                continue
            for length in range(min(LONGEST, last + 1)):
                score = chart.opening[last - length] + chart.closing[last] - _PER_TOKEN * length + alone * (length == 0)
                if (score > floor) & lattice.is_word[start + last - length]:
                    chart.odds[last, length], chart.reach[last] = math.exp(lesser(score, 40)), length + 1

    low, high = 0, len(hints.first)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if hints.first[middle] < start else (low, middle)
    while low < len(hints.first) and hints.first[low] < stop:
        for number in range(SPAN_FEATURES):
            prefetch(weights, hints.features[min(low + _AHEAD, len(hints.first) - 1), number] * ROLES)
        first, length, lead, score = hints.first[low], hints.length[low] - 1, 1e-3, 0.0
        while low < len(hints.first) and hints.first[low] == first and hints.length[low] == length + 1:
            lead = greater(lead, hints.score[low] - _UNHINTED)
            for number in range(SPAN_FEATURES):
                score += weights[hints.features[low, number], WHOLE]
            low += 1
        last = first - start + length
        if last < count:
            score += lead + chart.opening[first - start] + chart.closing[last] + roles[last + 1, ALONE] * (length == 0)
            chart.odds[last, length] = math.exp(lesser(score, 40)) if score > floor else 0.0
            chart.reach[last] = max(chart.reach[last], length + 1)
    return high


@kernel
def _marginals(chart: _Chart, count: int, labels: Ints, probability: Doubles) -> None:
    """Forward, then backward. Empty `labels` allow every cut."""
    for last in range(count):
        total = 1.0 if len(labels) == 0 or labels[last] == OUTSIDE or labels[last] == UNSURE else _FORBIDDEN
        chart.boundary[last], outside, scale, unsure = 0.0, total, 1.0, True
        for length in range(chart.reach[last]):
            odds = chart.odds[last, length]
            if len(labels):
                label = labels[last - length]
                unsure &= label == UNSURE
                odds = greater(odds, 1e-5) if label == length + 1 else odds * unsure
            probability[last, length] = odds * scale
            total += odds * scale
            scale *= chart.ratio[last - length - 1] if length < last else 0.0
        chart.ratio[last] = 1 / total
        chart.outside[last] = outside * chart.ratio[last]
    chart.boundary[count] = 1
    for last in range(count - 1, -1, -1):
        reached = chart.boundary[last + 1]
        chart.boundary[last] += reached * chart.outside[last]
        for length in range(chart.reach[last]):
            probability[last, length] *= reached * chart.ratio[last]
            chart.boundary[last - length] += probability[last, length]


@kernel
def _detect(weights: Floats, lattice: Lattice, chart: _Chart, least: float, spans: Found) -> int:
    count = 0
    for segment in range(len(lattice.segments) - 1):
        start, stop = lattice.segments[segment], lattice.segments[segment + 1]
        _score_spans(weights, lattice, start, stop, chart, _NEGLIGIBLE)
        _marginals(chart, stop - start, lattice.features[0][:0], chart.free)
        for last in range(stop - start):
            for length in range(chart.reach[last]):
                if chart.free[last, length] >= least and count < len(spans.first):
                    spans.first[count], spans.stop[count] = start + last - length, start + last + 1
                    spans.probability[count] = lesser(chart.free[last, length], 1)
                    count += 1
    return count


@kernel
def _learn(weights: Floats, squares: Floats, lattice: Lattice, labels: Ints, order: Longs, chart: _Chart) -> None:
    hints, slopes = lattice.hints, chart.roles
    for segment in order:
        start, stop = lattice.segments[segment], lattice.segments[segment + 1]
        count, hint = stop - start, _score_spans(weights, lattice, start, stop, chart, _NEGLIGIBLE_TO_LEARN)
        for last in range(count):  # a labelled span counts however unlikely it is
            chart.reach[last] = min(LONGEST, last + 1)
        _marginals(chart, count, labels[:0], chart.free)
        _marginals(chart, count, labels[start:stop], chart.labelled)
        for token in range(count + 2):
            for role in range(ROLES):
                slopes[token, role] = 0
        for last in range(count):
            covering = 0.0
            for length in range(min(LONGEST, last + 1) - 1, -1, -1):
                slope, first = chart.labelled[last, length] - chart.free[last, length], last - length
                covering += slope
                slopes[first + 1, INSIDE] += covering
                slopes[first + 1, FIRST] += slope
                slopes[first, BEFORE] += slope
            slopes[last + 1, LAST], slopes[last + 2, AFTER] = covering, covering
            slopes[last + 1, ALONE] = chart.labelled[last, 0] - chart.free[last, 0]
        for token in range(count):
            for role in range(WHOLE):
                slope = slopes[token + 1, role]
                if abs(slope) > 1e-3:
                    for feature in lattice.features[start + token]:
                        squares[feature, role] += slope * slope
                        weights[feature, role] += _RATE * slope / math.sqrt(squares[feature, role])
        while hint < len(hints.first) and hints.first[hint] < stop:
            length = hints.length[hint] - 1
            last = hints.first[hint] - start + length
            if last < count:
                slope = chart.labelled[last, length] - chart.free[last, length]
                for feature in hints.features[hint]:
                    squares[feature, WHOLE] += slope * slope
                    weights[feature, WHOLE] += 2 * _RATE * slope / math.sqrt(squares[feature, WHOLE])
            hint += 1
