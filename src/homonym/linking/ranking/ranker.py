"""The ranker: a linear score plus one hidden layer, under a softmax over each mention's outcomes.

Training learns only a correction to the default weights and pulls it towards zero, so little data changes little.
"""

import math
from typing import NamedTuple

import numpy as np

from homonym.kernels.compiled import Doubles, Floats, Longs, kernel
from homonym.kernels.instructions import greater
from homonym.kernels.simd import add_to_rows, sum_of_rows
from homonym.linking.features.sparse import SparseFeatures

_MEMBERS, _UNITS = 2, 32  # the mean of two networks depends less on the seed than one does
HIDDEN = _MEMBERS * _UNITS

_sum_for_all, _sum_for_one = sum_of_rows(HIDDEN), sum_of_rows(_UNITS)

_BATCH = 32
_RATE = 0.004
_EPOCHS, _LEAST_STEPS = 4, 2500
_SHRINKAGE = 10.0  # the precision of the weights' Gaussian prior
_FEWEST_ROWS = 300
_AT_ONCE = 1 << 20  # values; it bounds the temporary arrays
_NEGLIGIBLE = 2e-4  # rows with a smaller error are not propagated back


class Ranker(NamedTuple):
    hidden: Floats  # (features + 1, HIDDEN); the last row is the bias
    output: Floats
    linear: Floats


class Lists(NamedTuple):
    """Training examples: each mention's rows, the score that each starts from, and the right one."""

    bounds: Longs
    features: SparseFeatures
    start: Floats
    gold: Longs  # counted within the mention


def score_rows(ranker: Ranker, features: SparseFeatures) -> Floats:
    scores = np.empty(len(features.bounds) - 1, np.float32)
    _score(ranker, features, np.empty(HIDDEN, np.float32), scores)
    if not np.isfinite(scores).all():
        raise IndexError("the ranker's scores are not numbers")
    return scores


def attribute(ranker: Ranker, features: Floats, rival: Floats) -> Doubles:
    """Split the lead of one row over another between the features, by integrated gradients."""
    path = rival + np.linspace(1 / 32, 31 / 32, 16)[:, None] * (features - rival)
    active = (path @ ranker.hidden[:-1] + ranker.hidden[-1] > 0).mean(axis=0)
    return (ranker.hidden[:-1] @ (active * ranker.output) + ranker.linear) * (features - rival)  # type: ignore[no-any-return]


def fit_ranker(default: Ranker, lists: Lists, seed: int) -> Ranker:
    """Adam on the log loss. `lists.features` is rescaled in place."""
    random = np.random.default_rng(seed)
    lists = lists._replace(start=lists.start + score_rows(default, lists.features))
    width, (_, feature, value) = len(default.linear), lists.features
    pieces = [slice(start, start + _AT_ONCE) for start in range(0, len(value), _AT_ONCE)]
    used = sum(np.bincount(feature[piece], minlength=width) for piece in pieces)
    squares = sum(np.bincount(feature[piece], value[piece] ** 2, width) for piece in pieces)
    # A feature that seldom fired keeps its default weight alone.
    scale = (np.asarray(used) >= _FEWEST_ROWS) / np.sqrt(squares / np.maximum(used, 1) + 0.01)
    for piece in pieces:
        value[piece] *= scale.astype(np.float32)[feature[piece]]

    members = [_fit_member(lists, width, random) for _ in range(_MEMBERS)]
    hidden = np.hstack([member.hidden for member in members]) * np.append(scale, 1)[:, None]
    output = np.concatenate([member.output for member in members]) / _MEMBERS
    linear = default.linear + np.mean([member.linear for member in members], axis=0) * scale
    return Ranker(hidden.astype("f4"), output.astype("f4"), linear.astype("f4"))


def _fit_member(lists: Lists, width: int, random: np.random.Generator) -> Ranker:
    count = len(lists.gold)
    weights, gradient, mean, variance = np.zeros((4, (width + 2) * _UNITS + width), np.float32)
    ranker = _views(weights, width)
    ranker.hidden[:] = random.normal(0, 0.25, ranker.hidden.shape)
    scratch = np.empty((np.diff(lists.bounds).max(), _UNITS), np.float32)
    scores = np.empty(len(scratch))
    epochs = max(_EPOCHS, math.ceil(_LEAST_STEPS * _BATCH / count))
    steps = epochs * math.ceil(count / _BATCH)
    step = 0
    for _ in range(epochs):
        order = random.permutation(count)
        for start in range(0, count, _BATCH):
            add_gradient(ranker, lists, order[start : start + _BATCH], _views(gradient, width), scratch, scores)
            step += 1
            rate = _RATE * min(step / 50, 2 * (1 - step / steps), 1) * math.sqrt(1 - 0.999**step)
            _adam(weights, gradient, mean, variance, rate, _SHRINKAGE * _BATCH / count)
    return ranker


def _views(weights: Floats, width: int) -> Ranker:
    split = (width + 1) * _UNITS
    return Ranker(weights[:split].reshape(-1, _UNITS), weights[split : split + _UNITS], weights[split + _UNITS :])


@kernel
def _forward(ranker: Ranker, features: SparseFeatures, row: int, hidden: Floats) -> float:
    start, stop = features.bounds[row], features.bounds[row + 1]
    feature, value, score = features.feature[start:stop], features.value[start:stop], np.float32(0)
    if len(hidden) == HIDDEN:
        _sum_for_all(hidden, ranker.hidden[-1], ranker.hidden, feature, value)
    else:
        _sum_for_one(hidden, ranker.hidden[-1], ranker.hidden, feature, value)
    for i in range(len(feature)):
        score += value[i] * ranker.linear[feature[i]]
    for unit in range(len(hidden)):
        score += greater(hidden[unit], 0) * ranker.output[unit]
    return score  # type: ignore[return-value]


@kernel
def _score(ranker: Ranker, features: SparseFeatures, hidden: Floats, scores: Floats) -> None:
    for row in range(len(scores)):
        scores[row] = _forward(ranker, features, row, hidden)


@kernel
def add_gradient(
    ranker: Ranker, lists: Lists, mentions: Longs, gradient: Ranker, scratch: Floats, scores: Doubles
) -> float:
    """Add the gradient of the mentions' log loss to `gradient`, and return that loss."""
    loss, features = 0.0, lists.features
    for mention in mentions:
        start, count = lists.bounds[mention], lists.bounds[mention + 1] - lists.bounds[mention]
        top, total = -np.inf, 0.0
        for i in range(count):
            scores[i] = lists.start[start + i] + _forward(ranker, features, start + i, scratch[i])
            top = greater(top, scores[i])
        for i in range(count):
            total += math.exp(scores[i] - top)
        loss += top + math.log(total) - scores[lists.gold[mention]]
        for i in range(count):
            error, hidden = np.float32(math.exp(scores[i] - top) / total - (i == lists.gold[mention])), scratch[i]
            if abs(error) < _NEGLIGIBLE:
                continue
            for unit in range(len(hidden)):
                gradient.output[unit] += error * greater(hidden[unit], 0)
                hidden[unit] = error * ranker.output[unit] * np.float32(hidden[unit] > 0)
                gradient.hidden[len(ranker.linear), unit] += hidden[unit]
            low, high = features.bounds[start + i], features.bounds[start + i + 1]
            add_to_rows(gradient.hidden, features.feature[low:high], features.value[low:high], hidden)
            for place in range(low, high):
                gradient.linear[features.feature[place]] += error * features.value[place]
    return loss


@kernel
def _adam(weights: Floats, gradient: Floats, mean: Floats, variance: Floats, rate: float, decay: float) -> None:
    for i in range(len(weights)):
        slope = gradient[i] + np.float32(decay) * weights[i]
        slope = slope if abs(slope) > 1e-12 else np.float32(1e-12)  # subnormal numbers are a hundred times slower
        mean[i] += np.float32(0.1) * (slope - mean[i])
        variance[i] += np.float32(0.001) * (slope * slope - variance[i])
        weights[i] -= np.float32(rate) * mean[i] / (np.sqrt(variance[i]) + np.float32(1e-3))
        gradient[i] = 0
