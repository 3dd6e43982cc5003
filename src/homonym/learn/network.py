"""The two layers of TSRL and MTRL: score(x, y) = bias_y + W_f[y] · (max(0, b + W_h x) - b), rectified if so set.

With b = 0, no bias and the second ReLU this is the network of equation 5. With b > 0 units start switched on, and an
empty context gives the bias. W_h starts at zero, so a ReLU's derivative at its corner is taken as 1.
"""

import math
from typing import NamedTuple

import numpy as np

from homonym.kb.corpus import draws
from homonym.kernels.compiled import Floats, Longs, helper, kernel
from homonym.kernels.simd import add_rows, add_scaled, add_to_rows
from homonym.learn.descent import Layers, Parameters, Rule, Targets, descend
from homonym.learn.design import Design, extent
from homonym.learn.loss import differentiate
from homonym.learn.problem import Problem, Tasks
from homonym.learn.settings import Settings
from homonym.storage.tables import Ragged


class _Scratch(NamedTuple):
    hidden: Floats
    back: Floats  # the loss's derivative in each hidden unit
    outputs: Floats  # of the senses, before the second ReLU
    errors: Floats
    steps: Floats  # (minibatch, R): the move of each example's coefficients
    movers: Longs  # the examples that they belong to
    second_steps: Floats  # (senses, R)


def train(problem: Problem, design: Design, output: Longs, width: int, settings: Settings, seed: int) -> Parameters:
    """`output` is each sense's row of W_f."""
    tasks, examples = problem
    second = initial_second(tasks, output, width, settings, seed)
    coefficients = second[output[tasks.senses[examples.task] + examples.label]] * examples.head_start[:, None]
    start = Parameters.of(np.zeros((design.layers[-1], width), np.float32), coefficients, second, output, tasks)
    return descend(Layers(epoch, _add_examples), start, problem, design, settings, seed)


def epoch(parameters: Parameters, design: Design, targets: Targets, batches: Ragged, rule: Rule) -> None:
    width, senses = parameters.first.shape[1], np.diff(targets.senses).max()
    size = np.diff(batches.bounds).max(initial=0)
    vectors = (np.empty(length, np.float32) for length in (width, width, senses, senses))
    scratch = _Scratch(*vectors, np.empty((size, width), "f4"), np.empty(size, "i8"), np.zeros((senses, width), "f4"))  # type: ignore[call-arg, arg-type]
    _epoch(parameters, design, targets, batches, rule, scratch)


def initial_second(tasks: Tasks, output: Longs, width: int, settings: Settings, seed: int) -> Floats:
    """A unit vector for each output, drawn from its entity so that it is the same in every group."""
    entity = np.empty(output.max() + 1, np.int64)
    entity[output] = tasks.entity
    second = draws(entity[:, None] << 16 | np.arange(width), seed).astype(np.float32)
    # Under a second ReLU a negative score never recovers, so there all weights start positive, and most of them small.
    second = second**8 + np.float32(1e-6) if settings.rectify_scores else second - np.float32(0.5)
    second /= np.linalg.norm(second, axis=1, keepdims=True)
    if not settings.rectify_scores:
        _repel(second, tasks.senses, output, np.zeros(len(second), np.int64))
    return second


@helper
def _dot(one: Floats, other: Floats) -> np.float32:
    total = np.float32(0)
    for unit in range(len(one)):
        total += one[unit] * other[unit]
    return total


@kernel
def _repel(second: Floats, senses: Longs, output: Longs, placed: Longs) -> None:
    """Gram-Schmidt within each task, against its most frequent senses, as far as the width allows."""
    width = second.shape[1]
    for task in range(len(senses) - 1):
        start = senses[task]
        for sense in range(start, senses[task + 1]):
            own = second[output[sense]]
            if placed[output[sense]]:
                continue
            placed[output[sense]] = 1
            for rival in range(start, sense if sense - start < width else start + width // 2):
                add_scaled(own, second[output[rival]], -_dot(own, second[output[rival]]))
            norm = math.sqrt(_dot(own, own) + 1e-12)
            for unit in range(width):
                own[unit] /= norm


@kernel
def _add_examples(parameters: Parameters, design: Design, targets: Targets, examples: Longs) -> None:
    for example in examples:
        rows, values = design.row[extent(design, example)], design.value[extent(design, example)]
        add_to_rows(parameters.first, rows, values, parameters.coefficients[example])


@kernel
def _epoch(
    parameters: Parameters, design: Design, targets: Targets, batches: Ragged, rule: Rule, scratch: _Scratch
) -> None:
    first, second, hidden, back = parameters.first, parameters.second, scratch.hidden, scratch.back
    width, floor = len(hidden), np.float32(-rule.resting_level)
    for batch in range(len(batches.bounds) - 1):
        task = targets.task[batches.values[batches.bounds[batch]]]
        start, scale, moved = targets.senses[task], parameters.scale[task], 0
        output = parameters.output[start : targets.senses[task + 1]]
        errors = scratch.errors[: len(output)]

        for example in batches.values[batches.bounds[batch] : batches.bounds[batch + 1]]:
            step = scratch.steps[moved]
            for unit in range(width):
                step[unit] = 0
            rows, values = design.row[extent(design, example)], design.value[extent(design, example)]
            add_rows(step, first, rows, values)
            for unit in range(width):
                hidden[unit] = max(step[unit] * scale, floor)
            for sense in range(len(output)):
                score = scratch.outputs[sense] = _dot(second[output[sense]], hidden)
                errors[sense] = targets.bias[start + sense] + (0 if rule.rectify_scores and score < 0 else score)
            if not differentiate(errors, int(targets.label[example]), rule.hinge, rule.margin):
                continue

            for unit in range(width):
                back[unit] = 0
            for sense in range(len(output)):
                if errors[sense] != 0 and not (rule.rectify_scores and scratch.outputs[sense] < 0):
                    error = errors[sense] * targets.weight[example]
                    add_scaled(back, second[output[sense]], error)
                    add_scaled(scratch.second_steps[sense], hidden, error)
            pace = np.float32(-rule.rate) / scale
            for unit in range(width):
                step[unit] = 0 if step[unit] * scale < floor else pace * back[unit]
            scratch.movers[moved] = example
            moved += 1

        for mover in range(moved):
            example, step = scratch.movers[mover], scratch.steps[mover]
            add_scaled(parameters.coefficients[example], step, np.float32(1))
            rows, values = design.row[extent(design, example)], design.value[extent(design, example)]
            add_to_rows(first, rows, values, step)
            parameters.updates[0] += len(rows) * width
        for sense in range(len(output) if moved else 0):
            step = scratch.second_steps[sense]
            add_scaled(second[output[sense]], step, np.float32(-rule.second_rate))
            for unit in range(width):
                step[unit] = 0
            parameters.updates[1] += width
