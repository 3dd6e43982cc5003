"""The hash functions. They are part of the model format: stored keys mean nothing under other ones.

Keys are non-negative 63-bit integers. That keeps them in int64, which Numba never promotes to a float.
"""

import numpy as np

from homonym.kernels.compiled import Integer, Longs, UInts, allocating_kernel, kernel

KEY_SPACE = 1 << 63


@kernel
def combine(first: Integer, second: Integer) -> int:
    """A key for an ordered pair of integers, through the SplitMix64 finaliser."""
    x = np.uint64(first) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(second) + np.uint64(0x2545F4914F6CDD1D)
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64((x ^ (x >> np.uint64(31))) >> np.uint64(1))  # type: ignore[return-value]


@allocating_kernel
def hash_ranges(characters: UInts, bounds: Longs) -> Longs:
    """A key for each string between two bounds, exactly as it is spelled."""
    keys = np.empty(len(bounds) - 1, np.int64)
    for i in range(len(keys)):
        key = bounds[i + 1] - bounds[i]
        for position in range(bounds[i], bounds[i + 1]):
            key = combine(key, np.int64(characters[position]))
        keys[i] = key
    return keys
