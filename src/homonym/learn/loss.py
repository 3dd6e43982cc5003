"""The losses over one alias's candidates."""

import math

import numpy as np

from homonym.kernels.compiled import Floats, helper

_NEGLIGIBLE = 2e-3  # an example whose gold sense lacks less probability than this takes no step


@helper
def differentiate(scores: Floats, label: int, hinge: bool, margin: float) -> bool:
    """Replace the scores by the loss's derivative in each. False if that is zero, and then `scores` means nothing.

    The hinge loss is max(0, margin + the best other score - the gold score). The softmax loss is the negative log
    probability of the gold sense, after the margin has been taken off its score.
    """
    scores[label] -= margin
    best = label
    for sense in range(len(scores)):
        if scores[sense] > scores[best]:
            best = sense
    if hinge:
        for sense in range(len(scores)):
            scores[sense] = np.float32(sense == best) - np.float32(sense == label)
        return best != label
    top, total = scores[best], np.float32(0)
    for sense in range(len(scores)):
        scores[sense] = math.exp(scores[sense] - top)
        total += scores[sense]
    for sense in range(len(scores)):
        scores[sense] /= total
    scores[label] -= 1
    return not scores[label] > -_NEGLIGIBLE
