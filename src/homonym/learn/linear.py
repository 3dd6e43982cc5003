"""The single layer of PAC and MTL-SH: score(x, y) = bias_y + W[y] · x."""

import numpy as np

from homonym.kernels.compiled import Floats, Ints, Longs, helper, kernel
from homonym.learn.descent import Layers, Parameters, Rule, Targets, descend
from homonym.learn.design import Design, extent
from homonym.learn.loss import differentiate
from homonym.learn.problem import Problem
from homonym.learn.settings import Settings
from homonym.storage.tables import Ragged


def train(problem: Problem, design: Design, output: Longs, width: int, settings: Settings, seed: int) -> Parameters:
    """`output` is each sense's weight vector, and `width` the most senses of one task."""
    tasks, examples = problem
    coefficients = np.zeros((len(examples.label), width), np.float32)
    coefficients[np.arange(len(examples.label)), examples.label] = examples.head_start
    weights = np.zeros((output.max() + 1, design.layers[-1]), np.float32)
    start = Parameters.of(weights, coefficients, np.zeros((0, width), np.float32), output, tasks)
    return descend(Layers(epoch, _add_examples), start, problem, design, settings, seed)


def epoch(parameters: Parameters, design: Design, targets: Targets, batches: Ragged, rule: Rule) -> None:
    size, senses = np.diff(batches.bounds).max(initial=0), np.diff(targets.senses).max()
    _epoch(parameters, design, targets, batches, rule, np.empty((size, senses), np.float32), np.empty(size, np.int64))


@helper
def _add(weights: Floats, rows: Ints, values: Floats, step: np.float32) -> None:
    for i in range(len(rows)):
        weights[np.uint32(rows[i])] += step * values[i]


@kernel
def _add_examples(parameters: Parameters, design: Design, targets: Targets, examples: Longs) -> None:
    for example in examples:
        rows, values = design.row[extent(design, example)], design.value[extent(design, example)]
        output = parameters.output[targets.senses[targets.task[example]] : targets.senses[targets.task[example] + 1]]
        for sense in range(len(output)):
            if parameters.coefficients[example, sense] != 0:
                _add(parameters.first[output[sense]], rows, values, parameters.coefficients[example, sense])


@kernel
def _epoch(
    parameters: Parameters, design: Design, targets: Targets, batches: Ragged, rule: Rule, errors: Floats, movers: Longs
) -> None:
    for batch in range(len(batches.bounds) - 1):
        task = targets.task[batches.values[batches.bounds[batch]]]
        start, scale, moved = targets.senses[task], parameters.scale[task], 0
        output = parameters.output[start : targets.senses[task + 1]]

        for example in batches.values[batches.bounds[batch] : batches.bounds[batch + 1]]:
            rows, values = design.row[extent(design, example)], design.value[extent(design, example)]
            scores = errors[moved][: len(output)]
            for sense in range(len(output)):
                weights, score = parameters.first[output[sense]], np.float32(0)
                for i in range(len(rows)):
                    score += values[i] * weights[np.uint32(rows[i])]
                scores[sense] = targets.bias[start + sense] + scale * score
            if differentiate(scores, int(targets.label[example]), rule.hinge, rule.margin):
                movers[moved] = example
                moved += 1

        for mover in range(moved):
            example = movers[mover]
            rows, values = design.row[extent(design, example)], design.value[extent(design, example)]
            for sense in range(len(output)):
                if errors[mover, sense] != 0:
                    step = np.float32(-rule.rate) / scale * targets.weight[example] * errors[mover, sense]
                    parameters.coefficients[example, sense] += step
                    _add(parameters.first[output[sense]], rows, values, step)
                    parameters.updates[0] += len(rows)
