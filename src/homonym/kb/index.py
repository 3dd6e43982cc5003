"""Sorted 63-bit keys behind a directory of buckets: a look-up costs two cache misses, and a key 12 bytes or less."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from homonym.kernels.compiled import Longs, checked_helper, helper
from homonym.kernels.instructions import WINDOW, count_less

_KEYS_PER_BUCKET = 4

# Counts are stored in 16 bits: exact up to here, and above it in 1,024 steps per doubling, up to 2^47.
_EXACT_COUNTS = 1 << 15
_STEPS = 1024


class KeyIndex(NamedTuple):
    keys: Longs
    directory: Longs


def directory_length(keys: int) -> int:
    return keys // _KEYS_PER_BUCKET + 2


def build_directory(keys: Longs, start: int = 0, stop: int | None = None) -> Longs:
    """The directory, or its rows from `start` to `stop`."""
    buckets = directory_length(len(keys)) - 1
    rows = np.arange(*slice(start, stop).indices(buckets + 1))
    return np.where(rows < buckets, np.searchsorted(keys, -(-(rows << 31) // buckets) << 32), len(keys))


@helper
def bucket_of(index: KeyIndex, key: int) -> int:
    return ((key >> 32) * (len(index.directory) - 1)) >> 31


@checked_helper
def find(index: KeyIndex, key: int) -> int:
    """The place of `key`, or -1."""
    bucket = bucket_of(index, key)
    place, stop = index.directory[bucket], index.directory[bucket + 1]
    if 0 <= place < len(index.keys) - WINDOW and stop <= place + WINDOW:  # nearly always, and without a branch
        place += count_less(index.keys, place, key)
    else:
        while place < stop and index.keys[place] < key:
            place += 1
    return place if place < len(index.keys) and index.keys[place] == key else -1


def encode_counts(counts: NDArray[np.int64]) -> NDArray[np.uint16]:
    large = _EXACT_COUNTS + np.rint(_STEPS * np.log2(np.maximum(counts, 1) / _EXACT_COUNTS))
    return np.where(counts <= _EXACT_COUNTS, counts, np.minimum(large, 0xFFFF)).astype(np.uint16)


def decode_counts(codes: NDArray[np.uint16]) -> NDArray[np.float32]:
    counts = codes.astype(np.float32)
    if codes.max(initial=0) > _EXACT_COUNTS:
        large = codes > _EXACT_COUNTS
        counts[large] = _EXACT_COUNTS * np.exp2((counts[large] - _EXACT_COUNTS) / _STEPS)
    return counts
