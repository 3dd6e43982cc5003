"""How a kernel reads an array that may be packed. A plain one gets the same type, so the kernel is compiled once."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from homonym.kernels.compiled import Bytes, Integer, Longs, helper
from homonym.kernels.instructions import prefetch
from homonym.storage.packing import RARE, STEP_BITS, Coded, Stepped, whole

_NO_OFFSET, _NO_CODES, _NO_ROWS = np.zeros(1, np.uint16), np.zeros(0, np.uint8), np.zeros(0, np.int64)


class Steps(NamedTuple):
    steps: Longs
    offsets: NDArray[np.uint16]
    shift: int
    mask: int
    rows: int  # one fewer than the bounds


class Codes(NamedTuple):
    """Without codes, all values are in `rare`."""

    codes: Bytes
    common: NDArray[Any]
    rare_rows: Longs
    rare: NDArray[Any]


def as_steps(bounds: Longs | Stepped) -> Steps:
    if isinstance(bounds, Stepped):
        return Steps(bounds.steps, bounds.offsets, STEP_BITS, -1, len(bounds) - 1)
    return Steps(bounds, _NO_OFFSET, 0, 0, len(bounds) - 1)


def as_codes(values: NDArray[Any] | Coded) -> Codes:
    """Of one dimension."""
    if isinstance(values, Coded) and values.codes.size:
        return Codes(values.codes[:, 0], values.common, values.rare_rows, values.rare)
    plain = whole(values)
    return Codes(_NO_CODES, plain[:0], _NO_ROWS, plain)


@helper
def extent(bounds: Steps, row: Integer) -> tuple[int, int]:
    """Where a row starts and stops. The row must exist."""
    first, second = np.int64(row), np.int64(row) + 1
    start = bounds.steps[np.uint64(first >> bounds.shift)] + np.int64(bounds.offsets[np.uint64(first & bounds.mask)])
    stop = bounds.steps[np.uint64(second >> bounds.shift)] + np.int64(bounds.offsets[np.uint64(second & bounds.mask)])
    return start, stop


@helper
def prefetch_extent(bounds: Steps, row: Integer) -> None:
    prefetch(bounds.steps, np.int64(row) >> bounds.shift)
    prefetch(bounds.offsets, np.int64(row) & bounds.mask)


@helper
def prefetch_values(values: Codes, start: int) -> None:
    if len(values.codes):
        prefetch(values.codes, start)
    else:
        prefetch(values.rare, start)


@helper
def read_values(values: Codes, start: int, stop: int, into: NDArray[Any]) -> bool:
    """Copy a range of values. Returns whether it exists and fits."""
    if not (0 <= start <= stop <= max(len(values.codes), len(values.rare)) and stop - start <= len(into)):
        return False
    if stop > len(values.codes):
        for i in range(stop - start):
            into[i] = values.rare[np.uint64(start + i)]
        return True
    for i in range(stop - start):
        code = values.codes[np.uint64(start + i)]
        into[i] = values.common[code]
        if code == RARE and len(values.rare):
            low, high = 0, len(values.rare) - 1
            while low < high:
                middle = (low + high) >> 1
                low, high = (middle + 1, high) if values.rare_rows[middle] < start + i else (low, middle)
            into[i] = values.rare[low]
    return True
