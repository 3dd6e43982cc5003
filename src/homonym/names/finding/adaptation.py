"""What a user's annotations add to the finder's scores: a linear model over each token and its neighbours.

It reads nothing of the network but its scores, so it stays valid when a release ships another network.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from homonym.kernels.compiled import Floats, Longs, UInts, kernel
from homonym.names.finding.tags import TAGS
from homonym.storage.tables import look_up
from homonym.text.tokens import AFTER_STOP, Tokens

_MIX = 0x2545F4914F6CDD1D
_EPOCHS, _RATE, _CAUTION = 6, 0.25, 1.0
_LEAST_WEIGHT, _LARGEST_WEIGHT = 0.03, 1e3


class Adaptation(NamedTuple):
    keys: Longs  # sorted
    weights: Floats  # (keys, TAGS)

    def to_json(self) -> dict[str, Any]:
        rows = [[round(weight, 2) for weight in row] for row in self.weights.tolist()]
        return {"keys": self.keys.tolist(), "weights": rows}


def adaptation_from_json(stored: dict[str, Any]) -> Adaptation:
    keys, weights = np.array(stored["keys"], np.int64), np.array(stored["weights"], np.float32).reshape(-1, TAGS)
    if keys.shape != weights.shape[:1] or (np.diff(keys) <= 0).any() or not (abs(weights) < _LARGEST_WEIGHT).all():
        raise ValueError("the finder's weights make no sense")
    return Adaptation(keys, weights)


def adjust(adaptation: Adaptation, tokens: Tokens, chosen: Longs, scores: Floats) -> Floats:
    weights = np.vstack([adaptation.weights, np.zeros(TAGS, np.float32)])
    for keys in token_features(tokens, chosen).T:
        scores = scores + weights[look_up(adaptation.keys, keys)]
    return scores


def token_features(tokens: Tokens, chosen: Longs) -> Longs:
    """A row of keys for each chosen token. They have 48 bits, which any reader of JSON keeps whole."""
    before, after = np.maximum(chosen - 1, 0), np.minimum(chosen + 1, len(tokens.start) - 1)
    shape = tokens.shape.astype(np.int64)
    own = shape[chosen] << 1 | (tokens.gap[chosen] & AFTER_STOP != 0)
    columns = [
        own,
        (own << 3 | shape[before]) << 3 | shape[after],
        tokens.word[chosen],
        tokens.word[chosen] + shape[chosen],
        tokens.stem[chosen] + shape[chosen],
        tokens.word[before] + shape[chosen],
        tokens.word[after] + shape[chosen],
    ]
    keys: Longs = (np.stack(columns, axis=1) * len(columns) + np.arange(len(columns))) * _MIX >> 16 & (1 << 48) - 1
    return keys


def fit_adaptation(features: Longs, scores: Floats, allowed: UInts) -> Adaptation:
    """AdaGrad on the likelihood of each token's allowed tags. Only weights that matter are kept."""
    keys, rows = np.unique(features, return_inverse=True)
    weights, squares = np.zeros((len(keys), TAGS), np.float32), np.full((len(keys), TAGS), _CAUTION, np.float32)
    random = np.random.default_rng(0)
    for _ in range(_EPOCHS):
        order = random.permutation(len(scores))
        _learn(rows.reshape(features.shape), scores, allowed, order, weights, squares, np.empty(TAGS, np.float32))
    kept = abs(weights).max(axis=1) > _LEAST_WEIGHT
    return adaptation_from_json(Adaptation(keys[kept], weights[kept]).to_json())


@kernel
def _learn(
    rows: Longs, scores: Floats, allowed: UInts, order: Longs, weights: Floats, squares: Floats, odds: Floats
) -> None:
    for token in order:
        total = inside = 1e-30
        for tag in range(TAGS):
            score = max(scores[token, tag], np.float32(-12))
            for row in rows[token]:
                score += weights[row, tag]
            odds[tag] = math.exp(min(score, 30))
            total, inside = total + odds[tag], inside + odds[tag] * (np.int64(allowed[token]) >> tag & 1)
        for tag in range(TAGS if inside < 0.995 * total else 0):
            slope = odds[tag] * ((np.int64(allowed[token]) >> tag & 1) / inside - 1 / total)
            for row in rows[token]:
                squares[row, tag] += slope * slope
                weights[row, tag] += _RATE * slope / math.sqrt(squares[row, tag])
