"""The ranker: a linear score plus one hidden layer, under a softmax over each mention's outcomes.

Training starts from the default weights and is pulled back towards them, so little data changes little.
"""

import math
from typing import NamedTuple

import numpy as np

from homonym.kernels.compiled import Bools, Doubles, Floats, Longs, kernel
from homonym.kernels.instructions import greater
from homonym.learn.mlp import Adam, Network, Scratch, backward, forward, new_scratch, predict
from homonym.linking.features.sparse import SparseFeatures

_BATCH = 32
_RATE = 0.004
_EPOCHS, _LEAST_STEPS = 4, 2500
_SHRINKAGE = 6.0  # the precision of the weights' Gaussian prior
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


def count_uses(features: SparseFeatures, width: int) -> Longs:
    """The rows in which each feature is not zero."""
    return sum(
        (np.bincount(features.feature[piece], minlength=width) for piece in _pieces(features)), np.zeros(width, "i8")
    )


def adjust_ranker(default: Ranker, lists: Lists, signs: Longs, seed: int) -> Ranker:
    """`lists.features` is rescaled in place."""
    scale = standardise(lists.features, len(default.linear))
    start, epochs = rescaled(default, 1 / scale), max(_EPOCHS, math.ceil(_LEAST_STEPS * _BATCH / len(lists.gold)))
    return rescaled(descend(start, start, lists, signs, np.random.default_rng(seed), epochs, _SHRINKAGE), scale)


def standardise(features: SparseFeatures, width: int) -> Doubles:
    """Bring each feature's values to about 1, in place. Returns the factors."""
    _, feature, value = features
    squares = sum(np.bincount(feature[piece], value[piece] ** 2, width) for piece in _pieces(features))
    scale: Doubles = 1 / np.sqrt((squares + 1) / (count_uses(features, width) + 1) + 0.01)
    for piece in _pieces(features):
        value[piece] *= scale.astype(np.float32)[feature[piece]]
    return scale


def rescaled(ranker: Ranker, scale: Doubles) -> Ranker:
    hidden, linear = ranker.hidden * np.append(scale, 1)[:, None], ranker.linear * scale
    return Ranker(hidden.astype("f4"), ranker.output, linear.astype("f4"))


def descend(
    start: Ranker,
    anchor: Ranker,
    lists: Lists,
    signs: Longs,
    random: np.random.Generator,
    epochs: int,
    shrinkage: float,
    is_linear: Bools | None = None,
) -> Ranker:
    """Adam on the log loss, under a Gaussian prior around `anchor` whose precision is `shrinkage`.

    The score stays monotone in each feature that has a sign, so it behaves on rows unlike any that it was fitted on.
    With `is_linear`, the other features act only through the hidden layer.
    """
    count, longest = len(lists.gold), np.diff(lists.bounds).max()
    adam = Adam(start.network(), memory=0.999, epsilon=1e-3)
    for held, pull, values in zip(_arrays(adam.anchor), _arrays(adam.pull), anchor, strict=True):
        held[:], pull[:] = values, shrinkage * _BATCH / count
    scratch, scores = new_scratch(adam.network, longest), np.empty(longest)
    weights, limits = _arrays(adam.network), _limits(start, signs)
    if is_linear is not None:
        limits[-1][0][~is_linear] = limits[-1][1][~is_linear] = 0
    step, steps = 0, epochs * math.ceil(count / _BATCH)
    for _ in range(epochs):
        order = random.permutation(count)
        for first in range(0, count, _BATCH):
            add_gradient(adam.network, lists, order[first : first + _BATCH], adam.gradient, scratch, scores)
            step += 1
            adam.step(_RATE * min(step / 50, 2 * (1 - step / steps), 1))
            for array, (low, high) in zip(weights, limits, strict=True):
                np.minimum(np.maximum(array, low, out=array), high, out=array)
    return Ranker(*map(np.copy, weights))


def _limits(start: Ranker, signs: Longs) -> list[tuple[Floats, Floats]]:
    """Each unit keeps the sign of its output, which decides those of its inputs."""
    units = np.where(np.signbit(start.output), -1, 1)
    allowed = np.outer(np.append(signs, 0), units), units, signs
    return [
        (np.where(each > 0, 0, -np.inf).astype("f4"), np.where(each < 0, -1e-9, np.inf).astype("f4"))
        for each in allowed
    ]


def _arrays(network: Network) -> Ranker:
    return Ranker(network.hidden[0], network.output[:-1], network.linear)


def _pieces(features: SparseFeatures) -> list[slice]:
    return [slice(start, start + _AT_ONCE) for start in range(0, len(features.value), _AT_ONCE)]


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
