"""A small hash table of sums, which kernels use in place of dense vectors."""

from typing import NamedTuple

import numpy as np

from homonym.kernels.compiled import Floats, Integer, Ints, Longs, helper

EMPTY = -1


class Tally(NamedTuple):
    """Keys are not negative. The slots in use are `used[:size[0]]`, in the order that their keys came."""

    keys: Ints
    sums: Floats
    used: Ints
    size: Longs
    mask: Longs  # only so many slots are in use, so that a small job stays in the cache


def new_tally(most: Integer) -> Tally:
    """Room for `most` keys."""
    slots = 1 << max(12, int(2 * most).bit_length())
    return Tally(
        np.full(slots, EMPTY, np.int32),
        np.zeros(slots, np.float32),
        np.empty(int(most) + 1, np.int32),
        np.zeros(1, np.int64),
        np.array([slots - 1], np.int64),
    )


@helper
def reset(tally: Tally, most: Integer) -> None:
    """Empty the table, to take at most `most` keys."""
    for i in range(tally.size[0]):
        tally.keys[tally.used[i]] = EMPTY
        tally.sums[tally.used[i]] = 0.0
    slots = 4096
    while slots < 8 * most and slots < len(tally.keys):
        slots *= 2
    tally.size[0], tally.mask[0] = 0, slots - 1


@helper
def find(tally: Tally, key: Integer) -> int:
    """The key's slot, or an empty one, whose sum is 0."""
    mask = tally.mask[0]
    slot: int = ((key * 0x9E3779B1) >> 13) & mask
    while tally.keys[slot] != EMPTY and tally.keys[slot] != key:
        slot = (slot + 1) & mask
    return slot


@helper
def add(tally: Tally, key: Integer, amount: float) -> int:
    """Add to a key's sum, and return its slot."""
    slot = find(tally, key)
    if tally.keys[slot] == EMPTY:
        tally.keys[slot] = key
        tally.used[tally.size[0]] = slot
        tally.size[0] += 1
    tally.sums[slot] += amount
    return slot


@helper
def keep_best(keys: Ints, values: Floats, key: Integer, value: float) -> None:
    """Offer a key to a short list that is sorted by falling value. A tie goes to the earlier offer."""
    place = len(keys) - 1
    if value <= values[place]:
        return
    while place > 0 and values[place - 1] < value:
        keys[place], values[place] = keys[place - 1], values[place - 1]
        place -= 1
    keys[place], values[place] = key, value
