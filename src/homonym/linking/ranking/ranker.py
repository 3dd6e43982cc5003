"""The ranker: a linear score plus one hidden layer, under a softmax over each mention's outcomes.

Training learns only a correction to the default weights and pulls it towards zero, so little data changes little.
"""

import math
from typing import NamedTuple

import numpy as np

from homonym.kernels.compiled import Doubles, Floats, Longs, kernel
from homonym.kernels.instructions import greater
from homonym.learn.mlp import Adam, Network, Scratch, backward, forward, new_scratch, predict
from homonym.linking.features.sparse import SparseFeatures

_MEMBERS, _UNITS = 2, 32  # the mean of two networks depends less on the seed than one does
HIDDEN = _MEMBERS * _UNITS

_BATCH = 32
_RATE = 0.004
_EPOCHS, _LEAST_STEPS = 4, 2500
_SHRINKAGE = 10.0  # the precision of the weights' Gaussian prior
_FEWEST_ROWS = 300
_AT_ONCE = 1 << 20  # values; it bounds the temporary arrays
_NEGLIGIBLE = 2e-4  # rows with a smaller error are not propagated back


class Ranker(NamedTuple):
    hidden: Floats  # (features + 1, units); the last row is the bias
    output: Floats
    linear: Floats

    def network(self) -> Network:
        """A softmax has no use for an output bias."""
        return Network((self.hidden,), np.append(self.output, np.float32(0)), self.linear)


class Lists(NamedTuple):
    """Training examples: each mention's rows, the score that each starts from, and the right one."""

    bounds: Longs
    features: SparseFeatures
    start: Floats
    gold: Longs  # counted within the mention


def score_rows(ranker: Ranker, features: SparseFeatures) -> Floats:
    scores = predict(ranker.network(), features)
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
    hidden = np.hstack([member.hidden[0] for member in members]) * np.append(scale, 1)[:, None]
    output = np.concatenate([member.output[:-1] for member in members]) / _MEMBERS
    linear = default.linear + np.mean([member.linear for member in members], axis=0) * scale
    return Ranker(hidden.astype("f4"), output.astype("f4"), linear.astype("f4"))


def _fit_member(lists: Lists, width: int, random: np.random.Generator) -> Network:
    count, longest = len(lists.gold), np.diff(lists.bounds).max()
    hidden = random.normal(0, 0.25, (width + 1, _UNITS)).astype(np.float32)
    adam = Adam(Ranker(hidden, np.zeros(_UNITS, "f4"), np.zeros(width, "f4")).network(), memory=0.999, epsilon=1e-3)
    for pull in (*adam.pull.hidden, adam.pull.output, adam.pull.linear):
        pull[:] = _SHRINKAGE * _BATCH / count
    scratch, scores = new_scratch(adam.network, longest), np.empty(longest)
    epochs = max(_EPOCHS, math.ceil(_LEAST_STEPS * _BATCH / count))
    steps = epochs * math.ceil(count / _BATCH)
    step = 0
    for _ in range(epochs):
        order = random.permutation(count)
        for start in range(0, count, _BATCH):
            add_gradient(adam.network, lists, order[start : start + _BATCH], adam.gradient, scratch, scores)
            step += 1
            adam.step(_RATE * min(step / 50, 2 * (1 - step / steps), 1))
    return adam.network


@kernel
def add_gradient(
    network: Network, lists: Lists, mentions: Longs, gradient: Network, scratch: Scratch, scores: Doubles
) -> float:
    """Add the gradient of the mentions' log loss to `gradient`, and return that loss."""
    loss, features = 0.0, lists.features
    for mention in mentions:
        start, count = lists.bounds[mention], lists.bounds[mention + 1] - lists.bounds[mention]
        top, total = -np.inf, 0.0
        for i in range(count):
            scores[i] = lists.start[start + i] + forward(network, features, start + i, scratch, i)
            top = greater(top, scores[i])
        for i in range(count):
            total += math.exp(scores[i] - top)
        loss += top + math.log(total) - scores[lists.gold[mention]]
        for i in range(count):
            error = np.float32(math.exp(scores[i] - top) / total - (i == lists.gold[mention]))
            if abs(error) >= _NEGLIGIBLE:
                backward(network, features, start + i, scratch, i, error, gradient)
    return loss
