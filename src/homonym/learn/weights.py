"""Trained classifiers as they are stored and scored, whatever their method.

With a second layer, score(x, y) = bias_y + W_f[y] · max(-b, W_h x); without, it is bias_y + (W_h x)[y].
A kept row of W_h costs R + 4 bytes: its term, a logarithmic scale, and R weights of one byte.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from homonym.kernels.compiled import Doubles, Floats, Longs, UInts, checked_kernel, helper
from homonym.kernels.instructions import WINDOW, count_less, greater, lowest_bit
from homonym.learn.inputs import make_inputs
from homonym.learn.settings import ALL_TERMS, Settings
from homonym.storage.tables import Ragged, Table, select
from homonym.text.context import Context, Spans
from homonym.text.features import Features
from homonym.text.sparse import TERM_BITS, VALUE_BITS, VALUE_MASK, unpack_term

_STEPS_PER_DOUBLING, _UNIT_STEP = 8, 176
SCALES = (np.exp2((np.arange(VALUE_MASK + 1) - _UNIT_STEP) / _STEPS_PER_DOUBLING) / 127).astype(np.float32)

_HINGE_ODDS = 3.0  # the log odds that a lead of one whole margin stands for
_LEAK = 1e-3  # scores that the second ReLU would make equal keep their order
_BITS = 63


class Form(NamedTuple):
    """What all of a model's classifiers have in common."""

    features: float
    noun_phrases: float
    resting_level: float
    negative_slope: float
    sharpness: float  # turns scores into log odds


class Weights(NamedTuple):
    alias: Longs  # sorted
    task: Longs  # of each alias
    form: Doubles
    layer: Longs  # of each task
    second: Ragged  # for each task; empty if it is linear
    bias: Ragged
    width: Longs  # of each layer
    terms: Ragged  # sorted, each packed with its row's scale
    first: Ragged


class _Scratch(NamedTuple):
    hidden: Floats
    rows: Longs
    scales: Floats


def index_weights(trained: Table, settings: Settings) -> Table:
    """The columns of `Weights` that can be made only when the trained batches lie end to end."""
    order = np.argsort(trained["alias"])
    sharpness = _HINGE_ODDS / settings.margin if settings.loss == "hinge" else 1
    slope = _LEAK if settings.rectify_scores else 1
    return {
        "alias": trained["alias"][order],
        "task": order,
        "form": np.array(
            Form(settings.features, settings.noun_phrases, settings.resting_level, slope, sharpness), "f8"
        ),
        "layer": np.cumsum(trained["layer"], dtype=np.int64) - 1,
    }


def no_weights() -> Table:
    kinds = {"terms": np.uint32, "first": np.int8, "second": np.float32, "bias": np.float32}
    table: Table = {name: Ragged(np.zeros(1, np.int64), np.zeros(0, dtype)) for name, dtype in kinds.items()}
    return table | {name: np.zeros(0, np.int64) for name in ("alias", "layer", "width")}


def inputs_for(weights: Weights, context: Context, spans: Spans) -> Features:
    form = Form(*weights.form.tolist())
    if not 1 <= form.features <= ALL_TERMS:
        raise IndexError("the classifiers have an impossible number of features")
    return make_inputs(context, spans, int(form.features), bool(form.noun_phrases))


def score_senses(weights: Weights, tasks: Longs, features: Ragged) -> Ragged:
    """The log odds of each mention's senses, given its task and its packed terms."""
    bounds = select(weights.bias.bounds, tasks, len(weights.bias.values)).bounds
    scores = Ragged(bounds, np.zeros(bounds[-1], np.float32))
    widest = weights.width[weights.layer[tasks]].max(initial=0)
    hidden = np.empty(min(widest, len(weights.second.values) + len(weights.bias.values)), np.float32)
    longest = np.diff(features.bounds).max(initial=0)
    scratch = _Scratch(hidden, np.empty(longest, np.int64), np.empty(longest, np.float32))
    _score(weights, Form(*weights.form.tolist()), tasks, features, scores, scratch)
    return scores


def feature_effects(weights: Weights, task: int, packed: UInts, sense: int, rival: int) -> Floats:
    """What each feature adds to the lead of `sense` over `rival`, with every ReLU on or off as it is."""

    def row(column: Ragged, number: int) -> Floats:
        return column.values[column.bounds[number] : column.bounds[number + 1]]

    form, layer = Form(*weights.form.tolist()), weights.layer[task]
    terms, width = row(weights.terms, layer).astype(np.int64), weights.width[layer]
    if not len(terms):
        return np.zeros(len(packed), np.float32)
    place = np.minimum(np.searchsorted(terms >> VALUE_BITS, packed >> VALUE_BITS), len(terms) - 1)
    value = (terms[place] >> VALUE_BITS == packed >> VALUE_BITS) * (packed & VALUE_MASK) / VALUE_MASK
    inputs = row(weights.first, layer).reshape(-1, width)[place] * (value * SCALES[terms[place] & VALUE_MASK])[:, None]
    second = row(weights.second, task).reshape(-1, width)
    if len(second):
        hidden, pair = inputs.sum(axis=0), second[[sense, rival]]
        slope = np.where(pair @ np.maximum(hidden, -form.resting_level) < 0, form.negative_slope, 1)
        effects = inputs @ (pair * (hidden > -form.resting_level)).T * slope
    else:
        effects = inputs[:, [sense, rival]]
    return form.sharpness * (effects[:, 0] - effects[:, 1])  # type: ignore[no-any-return]


@helper
def _guess_row(terms: UInts, term: int, place: int) -> int:
    """Terms are uniform, so interpolation lands within a few places of the right one."""
    place += ((term - unpack_term(terms[np.uint64(place)])[0]) * len(terms)) >> TERM_BITS
    return min(max(place, 0), len(terms) - 1)


@helper
def _find_rows(terms: UInts, features: UInts, rows: Longs, scales: Floats) -> int:
    """List the rows of the features that have one. Each step is taken for all of them, so their waits overlap."""
    for i in range(len(features)):
        term = unpack_term(features[i])[0]
        rows[i] = _guess_row(terms, term, _guess_row(terms, term, (term * len(terms)) >> TERM_BITS))
    last = len(terms) - 1
    for i in range(len(features)):
        least, place = unpack_term(features[i])[0] << VALUE_BITS, max(rows[i] - WINDOW // 2, 0)
        if place + WINDOW <= last:
            place += count_less(terms, place, least)
        while (place > 0) & (np.int64(terms[np.uint64(max(place - 1, 0))]) >= least):
            place -= 1
        while (place < last) & (np.int64(terms[np.uint64(place)]) < least):
            place += 1
        rows[i] = place
    count = 0
    for start in range(0, len(features), _BITS):
        bits = np.int64(0)
        for i in range(start, min(start + _BITS, len(features))):
            bits |= np.int64(terms[np.uint64(rows[i])] ^ features[i] <= VALUE_MASK) << i - start
        while bits:
            i = start + lowest_bit(bits)
            rows[count], scales[count] = rows[i], unpack_term(features[i])[1] * SCALES[terms[rows[i]] & VALUE_MASK]
            count, bits = count + 1, bits & bits - 1
    return count


@checked_kernel
def _score(weights: Weights, form: Form, tasks: Longs, features: Ragged, scores: Ragged, scratch: _Scratch) -> None:
    floor = np.float32(-form.resting_level)
    for mention in range(len(tasks)):
        task, layer = tasks[mention], weights.layer[tasks[mention]]
        terms = weights.terms.values[weights.terms.bounds[layer] : weights.terms.bounds[layer + 1]]
        first = weights.first.values[weights.first.bounds[layer] : weights.first.bounds[layer + 1]]
        second = weights.second.values[weights.second.bounds[task] : weights.second.bounds[task + 1]]
        hidden = scratch.hidden[: weights.width[layer]]
        width = len(hidden)
        if len(first) != len(terms) * width:
            raise IndexError("a classifier's first layer has the wrong size")
        own = features.values[features.bounds[mention] : features.bounds[mention + 1]]
        count = _find_rows(terms, own, scratch.rows, scratch.scales) if len(terms) else 0
        _represent(first, scratch.rows[:count], scratch.scales, hidden)
        for sense in range(scores.bounds[mention + 1] - scores.bounds[mention]):
            score = np.float32(0) if len(second) else hidden[sense]
            for unit in range(width if len(second) else 0):
                score += second[sense * width + unit] * greater(hidden[unit], floor)
            bias = weights.bias.values[weights.bias.bounds[task] + sense]
            scores.values[scores.bounds[mention] + sense] = form.sharpness * (
                bias + max(score, form.negative_slope * score)
            )


@helper
def _represent(first: NDArray[np.int8], rows: Longs, scales: Floats, hidden: Floats) -> None:
    for unit in range(len(hidden)):
        total = np.float32(0)
        for i in range(len(rows)):
            total += scales[i] * np.float32(first[np.uint64(rows[i] * len(hidden) + unit)])
        hidden[unit] = total
