"""What a mention's `cluster_score` is estimated from."""

import numpy as np

from homonym.kernels.compiled import Floats, Ints, Longs
from homonym.learn.features import AGAINST, EITHER, FOR, Feature

_SURE = 6.0
SCORE_FEATURES = (
    Feature("alone", EITHER, "it is the only mention of its cluster"),
    Feature("size", EITHER, "the log of its cluster's size"),
    Feature("confidence", FOR, "the log-odds of its weakest step into the cluster"),
    Feature("mean_confidence", FOR, "the mean of that over the cluster"),
    Feature("best", AGAINST, "the log-odds of its cluster's best factor with another"),
)


def score_features(labels: Ints | Longs, confidence: Floats, best: Floats) -> Floats:
    sizes, steps = np.bincount(labels), confidence.clip(-_SURE, _SURE) / 3
    alone, mean = sizes[labels] == 1, (np.bincount(labels, steps) / sizes.clip(1))[labels]
    columns = (
        alone,
        np.log(sizes[labels].clip(1, 1000)) / 3,
        steps * ~alone,
        mean * ~alone,
        best.clip(-_SURE, _SURE) / 3,
    )
    return np.stack(columns, axis=1, dtype=np.float32)
