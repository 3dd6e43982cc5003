"""The open-addressed hash table: an array of keys, with values in arrays beside it. It must never be full."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from homonym.kernels.compiled import Integer, Ints, Longs, helper

EMPTY = -1
_HASH_BITS = 24


@helper
def probe_from(keys: NDArray[Any], slots: Integer, home: Integer, key: Integer, empty: int) -> int:
    """From `home` on, among the first `slots`, the slot that holds `key` or the empty one where it belongs."""
    slot = np.int64(home)
    # One test for both ends of the search: whether a key is there is a coin toss, but collisions are rare.
    while (np.int64(keys[np.uint64(slot)]) ^ empty) * (np.int64(keys[np.uint64(slot)]) ^ key) != 0:
        slot = slot + 1 if slot + 1 < slots else np.int64(0)
    return int(slot)


@helper
def probe(keys: NDArray[Any], key: Integer) -> int:
    """The slot of a key that is already a hash, such as a term. An empty slot holds 0."""
    return probe_from(keys, len(keys), (key & (1 << _HASH_BITS) - 1) * len(keys) >> _HASH_BITS, key, 0)


class Tally(NamedTuple):
    """A sum for each key, in place of a dense vector. Keys are not negative.

    The slots in use are `used[:size[0]]`, in the order that their keys came.
    """

    keys: Ints
    sums: NDArray[Any]
    used: Ints
    size: Longs
    mask: Longs  # only so many slots are in use, so that a small job stays in the cache


def new_tally(most: Integer, dtype: DTypeLike = np.float32) -> Tally:
    """Room for `most` keys."""
    slots = 1 << max(12, int(2 * most).bit_length())
    return Tally(
        np.full(slots, EMPTY, np.int32),
        np.zeros(slots, dtype),
        np.empty(int(most) + 1, np.int32),
        np.zeros(1, np.int64),
        np.array([slots - 1], np.int64),
    )


@helper
def reset(tally: Tally, most: Integer) -> None:
    """Empty the table, to take at most `most` keys."""
    for used in tally.used[: tally.size[0]]:
        tally.keys[np.uint32(used)], tally.sums[np.uint32(used)] = EMPTY, 0
    slots = 4096
    while slots < 8 * most and slots < len(tally.keys):
        slots *= 2
    tally.size[0], tally.mask[0] = 0, slots - 1


@helper
def find(tally: Tally, key: Integer) -> int:
    """The key's slot, or an empty one, whose sum is 0."""
    mask = tally.mask[0]
    return probe_from(tally.keys, mask + 1, (key * 0x9E3779B1) >> 13 & mask, key, EMPTY)


@helper
def add(tally: Tally, key: Integer, amount: float) -> int:
    """Add to a key's sum, and return its slot."""
    slot, size = np.uint64(find(tally, key)), np.uint64(tally.size[0])
    tally.used[size] = slot  # it counts only if the key is new, which a branch would often mispredict
    tally.size[0] += tally.keys[slot] == EMPTY
    tally.keys[slot] = key
    tally.sums[slot] += amount
    return int(np.int64(slot))
