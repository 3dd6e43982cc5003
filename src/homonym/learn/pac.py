"""The per-alias classifier (equation 1): a linear Crammer-Singer machine for each alias, which shares nothing."""

import numpy as np

from homonym.learn import linear
from homonym.learn.design import lay_out
from homonym.learn.fitted import Fitted
from homonym.learn.problem import Problem
from homonym.learn.settings import Settings
from homonym.storage.tables import ranks


def fit(problem: Problem, width: int, settings: Settings, seed: int) -> Fitted:
    tasks, examples = problem
    design, rows = lay_out(examples.features, tasks.examples)
    trained = linear.train(problem, design, ranks(tasks.senses), width, settings, seed)
    return Fitted(np.arange(len(tasks.key)), rows, trained.first.T.copy(), trained.second, trained.updates)
