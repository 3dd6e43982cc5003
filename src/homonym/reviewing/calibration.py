"""Correct the linker's probabilities for this collection: how often a name is NIL, and how sure it may be.

The fit is to each answer's probability given its mention. So questions may be chosen by anything that the linker
knows, such as its doubt, without biasing it. A correction that someone volunteers is chosen by its answer: it says
what is right where the linker is wrong, and nothing of how often that is.
"""

import numpy as np

from homonym.kb.shards import NIL
from homonym.kernels.compiled import Bools, Doubles, Longs
from homonym.linking.batch import MISSED
from homonym.reviewing.sheet import Sheet
from homonym.storage.tables import owners

FLOOR = 1e-4  # no outcome is less likely than this
# The prior's standard deviation for the weight of each of the `_features`.
SPREADS = np.array([0.15, 1.2, 0.8, 0.5])
_STEPS = 25


def calibrated(sheet: Sheet, weights: Doubles) -> Doubles:
    if not weights.any():
        return sheet.probability.values
    features = _features(sheet)
    return _normalised(sheet.probability.values * np.exp(weights @ features), owners(sheet.bounds))


def fit_calibration(answers: Sheet, gold: Longs, weight: Doubles, excluded: Bools) -> Doubles:
    """By Newton's method. `gold` is each answer's row, and the `excluded` rows could not have been given."""
    weights, precision = np.zeros(len(SPREADS)), np.diag(SPREADS**-2.0)
    features, owner = _features(answers), owners(answers.bounds)
    odds = (answers.probability.values + FLOOR) * ~excluded
    for _ in range(_STEPS if weight.any() else 0):
        probability = _normalised(odds * np.exp(weights @ features), owner)
        centred = features - np.add.reduceat(features * probability, answers.bounds[:-1], axis=1)[:, owner]
        curvature = precision + (centred * probability * weight[owner]) @ centred.T
        step = np.linalg.solve(curvature, centred[:, gold] @ weight - precision @ weights)
        weights = weights + step / max(np.abs(step).max(), 1)
        if np.abs(step).max() < 1e-7:
            break
    return weights.round(4)


def _features(sheet: Sheet) -> Doubles:
    entity, probability, owner = sheet.entity.values, sheet.probability.values, owners(sheet.bounds)
    in_kb = np.bincount(owner, probability * (entity >= 0), len(sheet.start))[owner]
    is_nil = entity == NIL
    return np.array([np.log(probability + FLOOR), is_nil, entity == MISSED, is_nil * (2 * in_kb - 1)])


def _normalised(odds: Doubles, owner: Longs) -> Doubles:
    return odds / np.maximum(np.bincount(owner, odds), 1e-300)[owner]
