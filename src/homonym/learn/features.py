"""A feature is declared once. Fitting, storing, ablation and explanation all read that declaration."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from homonym.kernels.compiled import Floats

FOR, EITHER, AGAINST = 1, 0, -1


class Feature(NamedTuple):
    name: str  # weights are stored under it, so a released name keeps its meaning
    sign: int  # whether a larger value should speak FOR or AGAINST a match
    meaning: str
    reason: str = ""  # the heading that an explanation shows it under


def by_name(rows: Floats, stored: Sequence[str], features: Sequence[Feature]) -> Floats:
    """Rows of weights that are named `stored`, in the order of `features`. A newer feature gets zeros."""
    numbers = {feature.name: number for number, feature in enumerate(features)}
    if len(set(stored)) != len(rows) or len(stored) != len(rows) or not numbers.keys() >= set(stored):
        raise ValueError("the weights are for other features")
    placed = np.zeros((len(features), *rows.shape[1:]), np.float32)
    placed[[numbers[name] for name in stored]] = rows
    return placed
