"""The terms of the excess-risk bound (Theorem 5 of the TSRL paper) for a trained group, without its constants."""

import math
from typing import NamedTuple

import numpy as np
from scipy import sparse

from homonym.kernels.compiled import Floats
from homonym.learn.design import lay_out
from homonym.learn.fitted import Fitted
from homonym.learn.problem import Problem


class Bound(NamedTuple):
    """With probability 1 - δ, the excess risk is at most c₁ · representation + c₂ · classifier + confidence."""

    representation: float
    classifier: float
    confidence: float


def excess_risk_bound(problem: Problem, fitted: Fitted, delta: float = 0.05) -> Bound:
    """For one group trained by TSRL, over the smallest norm balls that hold its weights.

    The theorem's tasks are all alike, so n is the mean number of examples, and E the most candidates of any task.
    With γ the largest ‖W_hu‖_F, and because a ReLU is a contraction:

        L = the largest ‖W_f[e]‖, and Q = L as for a linear scorer
        G(H(X)) ≤ γ Σ_u √R ‖X_u‖_F
        sup ‖h(X)‖ ≤ γ √(Σ_u ‖X_u‖₂²)
    """
    tasks, examples = problem
    design, _ = lay_out(examples.features, tasks.examples)
    inputs = sparse.csr_array((design.value[: design.bounds[-1]], design.row[: design.bounds[-1]], design.bounds))
    grams: list[Floats] = []
    radius = 0.0
    for task in range(len(tasks.key)):
        own = inputs[np.flatnonzero((examples.task == task) & (examples.weight > 0))]
        grams += [(own @ own.T).toarray()] if own.shape[0] else []
        radius = max(radius, float(np.linalg.norm(fitted.first[design.layers[task] : design.layers[task + 1]])))

    count, labels = len(tasks.key), int(np.diff(tasks.senses).max())
    n = sum(map(len, grams)) / count
    lipschitz = float(np.linalg.norm(fitted.second, axis=1).max())
    gaussian = radius * sum(math.sqrt(fitted.first.shape[1] * gram.trace()) for gram in grams)
    largest = radius * math.sqrt(sum(np.linalg.eigvalsh(gram)[-1] for gram in grams))
    return Bound(
        representation=lipschitz * math.sqrt(labels) * gaussian / (n * count),
        classifier=lipschitz * labels * largest / (n * math.sqrt(count)),
        confidence=math.sqrt(9 * math.log(4 / delta) / (n * count)),
    )
