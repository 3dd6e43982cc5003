"""Stochastic gradient descent as all methods share it: minibatches, the rate, regularisation and averaging.

An epoch takes a step for each minibatch, then one proximal step for the regularisers, which is stable for any λ. The
first layer is a sum of its examples, each times a row of coefficients. So decay is a scale kept beside it, and the
average is taken over the coefficients: neither touches the layer's rows.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from homonym.kb.corpus import draws
from homonym.kernels.compiled import Floats, Longs
from homonym.learn.design import Design
from homonym.learn.problem import Problem, Tasks
from homonym.learn.settings import Settings
from homonym.storage.tables import Ragged, group_bounds, group_sums, owners, ranks

_SMALLEST_SCALE = 1e-6


class Parameters(NamedTuple):
    first: Floats  # before scaling: (trained rows, R), or for a linear method (outputs, trained rows)
    scale: Floats  # for each task
    coefficients: Floats  # (examples, R), or for a linear method (examples, senses)
    second: Floats  # (outputs, R); a linear method has none
    output: Longs  # for each sense: its row of `second`, or for a linear method of `first`
    updates: Longs  # the number of changes to single weights of `first` and of `second`

    @staticmethod
    def of(first: Floats, coefficients: Floats, second: Floats, output: Longs, tasks: Tasks) -> "Parameters":
        return Parameters(first, np.ones(len(tasks.key), "f4"), coefficients, second, output, np.zeros(2, np.int64))


class Targets(NamedTuple):
    """What a step needs to know beside the features."""

    task: Longs  # of each example
    label: Longs
    weight: Floats
    senses: Longs  # bounds for each task
    bias: Floats


class Rule(NamedTuple):
    rate: float
    second_rate: float
    hinge: bool
    margin: float
    resting_level: float
    rectify_scores: bool


class Layers(NamedTuple):
    """The kernels of one kind of model."""

    epoch: Callable[[Parameters, Design, Targets, Ragged, Rule], None]  # takes a step for each row of examples
    add_examples: Callable[[Parameters, Design, Targets, Longs], None]  # to `first`, each times its coefficients


def descend(
    layers: Layers, parameters: Parameters, problem: Problem, design: Design, settings: Settings, seed: int
) -> Parameters:
    """Train from the coefficients and the second layer that `parameters` holds. In the result every scale is 1."""
    (tasks, examples), second, output = problem, parameters.second, parameters.output
    weight, group = examples.weight, owners(tasks.groups)
    # An epoch adds up U times the objective of equation 6, which is a mean over the U tasks of a group.
    strength = np.diff(tasks.groups)[group] if settings.balance else np.ones(len(group))
    if settings.balance:
        weight = (weight / np.maximum(group_sums(weight, tasks.examples), 1e-30)[examples.task]).astype(np.float32)
    targets = Targets(examples.task, examples.label, weight, tasks.senses, tasks.bias)
    output_strength = np.zeros((len(second), 1))
    if len(second):
        output_strength[output, 0] = strength[owners(tasks.senses)]

    def scaled() -> Floats:
        return parameters.coefficients * parameters.scale[examples.task, None]

    def rebuilt(coefficients: Floats) -> Parameters:
        coefficients[np.abs(coefficients) < 1e-20] = 0  # arithmetic on subnormal numbers is slow
        fresh = Parameters.of(np.zeros(parameters.first.shape, np.float32), coefficients, second, output, tasks)
        layers.add_examples(fresh, design, targets, np.flatnonzero(coefficients.any(axis=1)))
        return fresh._replace(updates=parameters.updates)

    layers.add_examples(parameters, design, targets, np.flatnonzero(examples.head_start))
    coefficients, seconds = np.zeros_like(parameters.coefficients), np.zeros_like(second)
    for number in range(1, settings.epochs + 1):
        rate, batches = settings.rate / math.sqrt(number), minibatches(problem, settings.minibatch, seed, number)
        layers.epoch(parameters, design, targets, batches, rule(settings, rate))
        parameters.scale[:] /= 1 + 2 * rate * settings.lambda_h * strength
        second[:] /= 1 + 2 * rate * settings.second_rate * settings.lambda_f * output_strength
        second[np.abs(second) < 1e-12] = 0
        if parameters.scale.min() < _SMALLEST_SCALE:
            parameters = rebuilt(scaled())
        if settings.averaging > 1 and number > settings.epochs - settings.averaging:
            coefficients += scaled()
            seconds += second

    if settings.averaging > 1:
        second[:] = seconds / settings.averaging
        return rebuilt(coefficients / np.float32(settings.averaging))
    return rebuilt(scaled()) if settings.lambda_h else parameters


def rule(settings: Settings, rate: float) -> Rule:
    hinge, second_rate = settings.loss == "hinge", rate * settings.second_rate
    return Rule(
        rate, second_rate, hinge, float(settings.margin), float(settings.resting_level), settings.rectify_scores
    )


def minibatches(problem: Problem, size: int, seed: int, epoch: int) -> Ragged:
    """Rows of examples of one alias, group after group. Within a group their order depends on that group alone."""
    tasks, examples = problem
    taught = np.flatnonzero(examples.weight > 0)
    task = examples.task[taught]
    group = owners(tasks.groups)[task]
    draw = draws(tasks.key[task] ^ (taught - tasks.examples[task]) ^ (epoch << 32), seed)
    if size == 1:
        return Ragged(np.arange(len(taught) + 1), taught[np.argsort(group + draw)])
    chunk = np.zeros(len(task), np.int64)
    if np.diff(tasks.examples).max() > size:
        chunk[np.argsort(task + draw)] = ranks(group_bounds(task)) // size
    turn = group + draws(tasks.key[task] ^ chunk ^ (epoch << 32), seed + 1)
    by_turn = np.argsort(turn, kind="stable")
    return Ragged(group_bounds(turn[by_turn]), taught[by_turn])
