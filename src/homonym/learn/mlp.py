"""The small network of the ranker and the clusterer: rectified layers, one output, and Adam. They bring the losses.

Nothing here uses BLAS, whose sums depend on how many threads it happens to use.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from homonym.kernels.compiled import Floats, Integer, Ints, Longs, helper, kernel
from homonym.kernels.instructions import greater
from homonym.kernels.simd import add_rows, add_scaled, add_to_rows, sum_of_rows

# A sparse matrix: the bounds of its rows, and each entry's column and value.
Places = NDArray[np.unsignedinteger[Any]]
Inputs = tuple[Longs, Places, Floats]

# Any width works. At the usual ones the sum stays in registers.
_sum_16, _sum_32, _sum_40, _sum_64, _sum_128 = map(sum_of_rows, (16, 32, 40, 64, 128))


class Network(NamedTuple):
    """Each hidden layer, and the output, has a row for each of its inputs and then its bias."""

    hidden: tuple[Floats, ...]
    output: Floats
    linear: Floats  # from the inputs straight to the output; it may be empty


class Scratch(NamedTuple):
    activations: Floats  # (slots, layers, units): what `forward` leaves for `backward`
    units: Ints  # 0, 1, 2...


class Adam:
    """`backward` adds to `gradient`, and `step` moves `network`. `pull` draws each weight towards its `anchor`."""

    def __init__(self, start: Network, memory: float, epsilon: float) -> None:
        weights = np.concatenate([array.ravel() for array in (*start.hidden, start.output, start.linear)])
        self._arrays = np.zeros((6, len(weights)), np.float32)
        self._arrays[0] = weights
        self.network, self.gradient, self.anchor, self.pull = (_views(flat, start) for flat in self._arrays[:4])
        self._memory, self._epsilon, self._steps = memory, epsilon, 0

    def step(self, rate: float) -> None:
        self._steps += 1
        _step(self._arrays, rate * math.sqrt(1 - self._memory**self._steps), 1 - self._memory, self._epsilon)


def dense_inputs(matrix: Floats) -> Inputs:
    rows, width = matrix.shape
    return np.arange(rows + 1) * width, np.tile(np.arange(width, dtype=np.min_scalar_type(width)), rows), matrix.ravel()


def sparse_inputs(matrix: Floats) -> Inputs:
    """Without the zeros, which makes the first layer faster where they are many."""
    columns = np.empty(matrix.size + 1, np.min_scalar_type(matrix.shape[1]))
    inputs = np.zeros(len(matrix) + 1, np.int64), columns, np.empty(matrix.size + 1, np.float32)
    _leave_out_zeros(matrix, inputs)
    return inputs


def new_scratch(network: Network, slots: int = 1) -> Scratch:
    widest = max(layer.shape[1] for layer in network.hidden)
    return Scratch(np.empty((slots, len(network.hidden), widest), np.float32), np.arange(widest, dtype=np.int32))


def predict(network: Network, inputs: Inputs) -> Floats:
    outputs = np.empty(len(inputs[0]) - 1, np.float32)
    _predict(network, inputs, new_scratch(network), outputs)
    return outputs


@helper
def forward(network: Network, inputs: Inputs, row: Integer, scratch: Scratch, slot: int) -> np.float32:
    """The output for one row."""
    (columns, values), output = _row(inputs, row), network.output[-1]
    active = scratch.activations[slot, 0, : network.hidden[0].shape[1]]
    _apply(network.hidden[0], columns, values, active)
    for depth in range(1, len(network.hidden)):
        below, active = active, scratch.activations[slot, depth, : network.hidden[depth].shape[1]]
        _apply(network.hidden[depth], scratch.units[: len(below)], below, active)
    for i in range(len(columns) if len(network.linear) else 0):
        output += values[i] * network.linear[columns[i]]
    for unit in range(len(active)):
        output += active[unit] * network.output[unit]
    return output  # type: ignore[no-any-return]


@helper
def backward(
    network: Network, inputs: Inputs, row: Integer, scratch: Scratch, slot: int, error: np.float32, gradient: Network
) -> None:
    """Add `error` times the gradient of the row's output. Each unit's error takes the place of its activation."""
    (columns, values), last = _row(inputs, row), len(network.hidden) - 1
    errors = scratch.activations[slot, last, : len(network.output) - 1]
    gradient.output[-1] += error
    for unit in range(len(errors)):
        gradient.output[unit] += error * errors[unit]
        errors[unit] = error * network.output[unit] * np.float32(errors[unit] > 0)
    for depth in range(last, 0, -1):
        layer = network.hidden[depth]
        active = scratch.activations[slot, depth - 1, : len(layer) - 1]
        _add_gradient(gradient.hidden[depth], scratch.units[: len(active)], active, errors)
        for unit in range(len(active)):
            total = np.float32(0)
            for above in range(len(errors) if active[unit] > 0 else 0):
                total += layer[unit, above] * errors[above]
            active[unit] = total
        errors = active
    _add_gradient(gradient.hidden[0], columns, values, errors)
    for i in range(len(columns) if len(network.linear) else 0):
        gradient.linear[columns[i]] += error * values[i]


def _views(flat: Floats, like: Network) -> Network:
    *hidden, output, linear = np.split(flat, np.cumsum([array.size for array in (*like.hidden, like.output)]))
    return Network(tuple(map(np.reshape, hidden, map(np.shape, like.hidden))), output, linear)


@helper
def _row(inputs: Inputs, row: Integer) -> tuple[Places, Floats]:
    bounds, columns, values = inputs
    return columns[bounds[row] : bounds[row + 1]], values[bounds[row] : bounds[row + 1]]


@helper
def _apply(layer: Floats, rows: Places | Ints, values: Floats, out: Floats) -> None:
    """out = max(0, bias + values @ layer[rows])"""
    bias = layer[-1]
    if len(out) == 128:
        _sum_128(out, bias, layer, rows, values)
    elif len(out) == 64:
        _sum_64(out, bias, layer, rows, values)
    elif len(out) == 40:
        _sum_40(out, bias, layer, rows, values)
    elif len(out) == 32:
        _sum_32(out, bias, layer, rows, values)
    elif len(out) == 16:
        _sum_16(out, bias, layer, rows, values)
    else:
        for unit in range(len(out)):
            out[unit] = bias[unit]
        add_rows(out, layer, rows, values)  # type: ignore[arg-type]
    for unit in range(len(out)):
        out[unit] = greater(out[unit], 0)


@helper
def _add_gradient(layer: Floats, rows: Places | Ints, values: Floats, errors: Floats) -> None:
    add_to_rows(layer, rows, values, errors)
    add_scaled(layer[-1], errors, np.float32(1))


@kernel
def _leave_out_zeros(matrix: Floats, out: Inputs) -> None:
    (bounds, columns, values), count = out, np.uint64(0)
    for row in range(len(matrix)):
        for column in range(matrix.shape[1]):
            columns[count], values[count] = column, matrix[row, column]
            count += np.uint64(matrix[row, column] != 0)
        bounds[row + 1] = count


@kernel
def _predict(network: Network, inputs: Inputs, scratch: Scratch, outputs: Floats) -> None:
    for row in range(len(outputs)):
        outputs[row] = forward(network, inputs, row, scratch, 0)


@kernel
def _step(arrays: Floats, rate: float, forgetting: float, epsilon: float) -> None:
    weights, gradient, anchor, pull, mean, variance = arrays[0], arrays[1], arrays[2], arrays[3], arrays[4], arrays[5]
    for i in range(len(weights)):
        slope = gradient[i] + pull[i] * (weights[i] - anchor[i])
        slope = slope if abs(slope) > 1e-12 else np.float32(1e-12)  # subnormal numbers are a hundred times slower
        mean[i] += np.float32(0.1) * (slope - mean[i])
        variance[i] += np.float32(forgetting) * (slope * slope - variance[i])
        weights[i] -= np.float32(rate) * mean[i] / (np.sqrt(variance[i]) + np.float32(epsilon))
        gradient[i] = 0
