"""Examples as a sparse matrix over the rows of a first layer, which has rows only for features that it has seen.

Most features occur in a single example of their layer. Descent from zero moves all such rows of one example in
proportion, so they are trained as one row. That is exact, and leaves a quarter of the rows.
"""

import math
from typing import NamedTuple

import numpy as np

from homonym.kernels.compiled import Floats, Ints, Longs, UInts, helper, kernel
from homonym.kernels.hash_table import probe
from homonym.storage.tables import Ragged
from homonym.text.sparse import VALUE_BITS, VALUE_MASK


class Design(NamedTuple):
    """Each example's trained rows and its values in them."""

    bounds: Longs
    row: Ints
    value: Floats
    layers: Longs  # bounds on the trained rows


class Rows(NamedTuple):
    """The features of each layer. A feature's weights are `factor` times those of the trained row `source`."""

    bounds: Longs
    term: UInts
    mass: Floats  # the sum of the feature's squared values
    source: Ints
    factor: Floats


class _Numbering(NamedTuple):
    terms: UInts  # a hash table
    feature: Ints  # for each slot
    uses: Ints  # for each feature
    feature_at: Ints  # for each value


def lay_out(features: Ragged, layers: Longs) -> tuple[Design, Rows]:
    """`features` are packed terms, and `layers` holds bounds on the examples that share a first layer."""
    values = (features.values & VALUE_MASK).astype(np.float32) * np.float32(1 / VALUE_MASK)
    return lay_out_terms(Ragged(features.bounds, features.values >> VALUE_BITS), values, layers)


def lay_out_terms(terms: Ragged, values: Floats, layers: Longs) -> tuple[Design, Rows]:
    size = len(values)
    design = Design(np.zeros_like(terms.bounds), np.empty(size, "i4"), np.empty(size, "f4"), np.zeros_like(layers))
    rows = Rows(np.zeros_like(layers), *(np.empty(size, dtype) for dtype in ("u4", "f4", "i4", "f4")))
    slots = 2 * int(np.diff(terms.bounds[layers]).max(initial=0)) + 2
    numbering = _Numbering(np.empty(slots, "u4"), np.empty(slots, "i4"), np.empty(size, "i4"), np.empty(size, "i4"))
    _number(terms, values, layers, rows, numbering)
    _merge(terms.bounds, values, layers, rows, numbering, design)
    return design, Rows(rows.bounds, *(column[: rows.bounds[-1]] for column in rows[1:]))  # type: ignore[arg-type]


@helper
def extent(design: Design, example: int) -> slice:
    return slice(design.bounds[example], design.bounds[example + 1])


@kernel
def _number(terms: Ragged, values: Floats, layers: Longs, rows: Rows, numbering: _Numbering) -> None:
    count = 0
    for layer in range(len(layers) - 1):
        start, stop = terms.bounds[layers[layer]], terms.bounds[layers[layer + 1]]
        table = numbering.terms[: 2 * (stop - start) + 2]
        for slot in range(len(table)):
            table[slot] = 0
        for i in range(start, stop):
            term = int(np.int64(terms.values[i]))
            slot = probe(table, term)
            if table[slot] == 0:
                table[slot], numbering.feature[slot] = term, count
                rows.term[count], rows.mass[count], rows.source[count], numbering.uses[count] = term, 0, -1, 0
                count += 1
            feature = numbering.feature_at[i] = numbering.feature[slot]
            rows.mass[feature] += values[i] * values[i]
            numbering.uses[feature] += 1
        rows.bounds[layer + 1] = count


@kernel
def _merge(bounds: Longs, values: Floats, layers: Longs, rows: Rows, numbering: _Numbering, design: Design) -> None:
    trained = filled = 0
    for layer in range(len(layers) - 1):
        for example in range(layers[layer], layers[layer + 1]):
            private = 0.0
            for i in range(bounds[example], bounds[example + 1]):
                private += values[i] * values[i] * (numbering.uses[numbering.feature_at[i]] == 1)
            norm, merged = math.sqrt(private), -1
            for i in range(bounds[example], bounds[example + 1]):
                feature = numbering.feature_at[i]
                if numbering.uses[feature] > 1:
                    if rows.source[feature] < 0:
                        rows.source[feature], rows.factor[feature] = trained, 1
                        trained += 1
                    design.row[filled], design.value[filled] = rows.source[feature], values[i]
                    filled += 1
                    continue
                if merged < 0:
                    merged, trained = trained, trained + 1
                    design.row[filled], design.value[filled] = merged, norm
                    filled += 1
                rows.source[feature], rows.factor[feature] = merged, values[i] / max(norm, 1e-30)
            design.bounds[example + 1] = filled
        design.layers[layer + 1] = trained
