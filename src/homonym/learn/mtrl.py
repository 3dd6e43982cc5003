"""Multitask representation learning (equations 2 and 3): one W_h for a group of aliases, then a W_fu for each."""

import numpy as np

from homonym.learn import network
from homonym.learn.design import lay_out
from homonym.learn.fitted import Fitted
from homonym.learn.problem import Problem
from homonym.learn.settings import Settings
from homonym.storage.tables import owners


def fit(problem: Problem, width: int, settings: Settings, seed: int) -> Fitted:
    tasks, examples = problem
    design, rows = lay_out(examples.features, tasks.examples[tasks.groups])
    output = np.arange(len(tasks.entity))
    trained = network.train(problem, design, output, width, settings, seed)
    return Fitted(owners(tasks.groups), rows, trained.first, trained.second, trained.updates)
