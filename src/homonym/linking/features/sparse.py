"""The rows' features as a sparse matrix. Three in four are zero, and are neither stored nor multiplied."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from homonym.kernels.compiled import Floats, Longs, UInts, kernel
from homonym.kernels.instructions import lowest_bit
from homonym.storage.tables import Ragged, bounds_of, owners, select, take

_BITS = 32
_ROWS_AT_ONCE = 2000  # they stay in the cache


class SparseFeatures(NamedTuple):
    bounds: Longs
    feature: NDArray[np.uint16]
    value: Floats

    def take(self, rows: Longs) -> "SparseFeatures":
        bounds, feature = take(Ragged(self.bounds, self.feature), rows)
        return SparseFeatures(bounds, feature, take(Ragged(self.bounds, self.value), rows).values)

    def dense(self, rows: Longs, width: int) -> Floats:
        bounds, places = select(self.bounds, rows, len(self.value))
        matrix = np.zeros((len(rows), width), np.float32)
        matrix[owners(bounds), self.feature[places]] = self.value[places]
        return matrix


NOTHING = SparseFeatures(np.zeros(2, np.int64), np.zeros(0, np.uint16), np.zeros(0, np.float32))


def pack_features(
    columns: Mapping[int, NDArray[Any]], shared: SparseFeatures = NOTHING, source: Longs | None = None
) -> SparseFeatures:
    """Each row has its values in the numbered columns, and those of its `source` among the `shared` rows."""
    arrays, numbers = list(columns.values()), np.array(list(columns), np.uint16)
    source = np.zeros(len(arrays[0]), np.int64) if source is None else source
    blocks = [slice(start, start + _ROWS_AT_ONCE) for start in range(0, len(source) or 1, _ROWS_AT_ONCE)]
    packed = [_pack_block([each[some] for each in arrays], numbers, shared, source[some]) for some in blocks]
    bounds, feature, value = zip(*packed, strict=True)
    return SparseFeatures(bounds_of(np.concatenate(list(map(np.diff, bounds)))), *map(np.concatenate, (feature, value)))


def _pack_block(
    columns: list[NDArray[Any]], numbers: NDArray[np.uint16], shared: SparseFeatures, source: Longs
) -> SparseFeatures:
    matrix = np.array(columns, np.float32)
    masks = np.zeros((-(-len(matrix) // _BITS), len(source)), np.uint32)
    _mark(matrix, masks)
    room = int(np.bitwise_count(masks).sum()) + (shared.bounds[source + 1] - shared.bounds[source]).sum()
    packed = SparseFeatures(np.zeros(len(source) + 1, np.int64), np.empty(room, np.uint16), np.empty(room, np.float32))
    _pack(matrix, masks, numbers, shared, source, packed)
    return packed


@kernel
def _mark(matrix: Floats, masks: UInts) -> None:
    for column in range(len(matrix)):
        values, mask, bit = matrix[column], masks[column // _BITS], np.uint32(1 << column % _BITS)
        for row in range(len(values)):
            mask[row] |= bit if values[row] != 0 else np.uint32(0)


@kernel
def _pack(
    matrix: Floats,
    masks: UInts,
    numbers: NDArray[np.uint16],
    shared: SparseFeatures,
    source: Longs,
    packed: SparseFeatures,
) -> None:
    count, one = np.uint64(0), np.uint64(1)
    for row in range(len(source)):
        for i in range(np.uint64(shared.bounds[source[row]]), np.uint64(shared.bounds[source[row] + 1])):
            packed.feature[count], packed.value[count] = shared.feature[i], shared.value[i]
            count += one
        for group in range(len(masks)):
            bits = np.int64(masks[group, row])
            while bits:
                column = np.uint64(group * _BITS + lowest_bit(bits))
                packed.feature[count], packed.value[count] = numbers[column], matrix[column, row]
                count, bits = count + one, bits & bits - 1
        packed.bounds[row + 1] = count
