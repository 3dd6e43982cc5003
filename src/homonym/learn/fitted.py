"""What a method returns, and its pruning and quantising into stored weights."""

from typing import NamedTuple

import numpy as np

from homonym.errors import SettingsError
from homonym.kernels.compiled import Bools, Floats, Longs, UInts, kernel
from homonym.learn.design import Rows
from homonym.learn.problem import Tasks
from homonym.learn.settings import Settings
from homonym.learn.weights import SCALES
from homonym.storage.tables import Ragged, Table, bounds_of, group_rows, take
from homonym.text.sparse import TERM_BITS, VALUE_BITS


class DivergenceError(SettingsError):
    pass


class Fitted(NamedTuple):
    layer: Longs  # of each task, in order
    rows: Rows  # of each layer
    first: Floats  # (trained rows, R)
    second: Floats  # (senses, R); without rows if the columns of `first` are the senses themselves
    updates: Longs  # changes to single weights of the two layers


def compress(tasks: Tasks, fitted: Fitted, settings: Settings, needed: Bools | None = None) -> Table:
    """Keep the primary tasks, drop the rows that matter least or are not `needed`, and quantise the rest.

    A row's importance is its squared norm times how much its feature was seen: the change in score that it makes.
    """
    rows, primary, senses = fitted.rows, np.flatnonzero(tasks.primary), np.diff(tasks.senses)
    norms = np.einsum("ij,ij->i", fitted.first, fitted.first)
    if not (np.sqrt(norms.max(initial=0)) < 127 * SCALES[-1] and np.abs(fitted.second).max(initial=0) < 1e6):
        raise DivergenceError(
            f"Training diverged with rate={settings.rate:g}, so no model was written. "
            f"Try --settings rate={settings.rate / 10:g}, or stronger regularisers."
        )
    sharers = np.bincount(fitted.layer[primary], minlength=len(rows.bounds) - 1)
    matters = (norms[rows.source] * rows.factor**2 * rows.mass > settings.pruning) & np.repeat(
        sharers > 0, np.diff(rows.bounds)
    )
    kept = np.flatnonzero(matters if needed is None else matters & needed)
    layer = np.searchsorted(rows.bounds, kept, side="right") - 1
    kept = kept[np.argsort(layer << TERM_BITS | rows.term[kept])]

    width = np.full(len(sharers), fitted.first.shape[1]) if len(fitted.second) else senses
    terms, starts = np.empty(len(kept), np.uint32), bounds_of(width[layer])
    first = np.empty(starts[-1], np.int8)
    _quantise(fitted.first, rows, kept, terms, Ragged(starts, first))
    bounds = group_rows(layer, len(sharers))[np.append(np.flatnonzero(sharers), len(sharers))]
    second = Ragged(tasks.senses * (fitted.second.size // len(tasks.bias)), fitted.second.ravel())
    return {
        "layer": np.diff(fitted.layer[primary], prepend=-1) > 0,  # whether the task is the first of its layer
        "width": width[sharers > 0],
        "terms": Ragged(bounds, terms),
        "first": Ragged(starts[bounds], first),
        "second": take(second, primary),
        "bias": take(Ragged(tasks.senses, tasks.bias), primary),
    }


@kernel
def _quantise(trained: Floats, rows: Rows, kept: Longs, terms: UInts, first: Ragged) -> None:
    for i in range(len(kept)):
        weights, factor = trained[rows.source[kept[i]]], rows.factor[kept[i]]
        codes, largest = first.values[first.bounds[i] : first.bounds[i + 1]], 0.0
        for unit in range(len(codes)):
            largest = max(largest, abs(factor * weights[unit]))
        scale = 0
        for bit in range(VALUE_BITS - 1, -1, -1):  # the smallest scale that holds the row
            scale += (127 * SCALES[scale + (1 << bit) - 1] < largest) << bit
        terms[i] = np.int64(rows.term[kept[i]]) << VALUE_BITS | scale
        for unit in range(len(codes)):
            codes[unit] = np.rint(factor * weights[unit] / SCALES[scale])
