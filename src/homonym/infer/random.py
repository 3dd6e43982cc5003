"""Seeds, a small generator for kernels (SplitMix64), and the Metropolis-Hastings test."""

import math

import numpy as np
from numpy.typing import NDArray

from homonym.kernels.compiled import Integer, helper

Stream = NDArray[np.uint64]


def derive_seed(seed: int, round: int, task: int | None = None) -> int:
    """The seed of a task, or of the round's distributor. Neither workers nor retries enter it."""
    key = (round,) if task is None else (round, task)
    return int(np.random.SeedSequence(seed, spawn_key=key).generate_state(1, np.uint64)[0])


def new_stream(seed: int) -> Stream:
    """A generator's state, to pass to a kernel."""
    return np.array([seed], dtype=np.uint64)


@helper
def uniform(stream: Stream) -> float:
    """A number in [0, 1)."""
    stream[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = stream[0]
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    bits ^= bits >> np.uint64(31)
    return float(np.int64(bits >> np.uint64(11))) * 2.0**-53


@helper
def below(stream: Stream, count: Integer) -> int:
    """A whole number from 0 to `count` - 1."""
    return int(uniform(stream) * count)


@helper
def accept(stream: Stream, delta: float, temperature: float, log_ratio: float) -> bool:
    """Whether to make a move that changes the score by `delta`.

    `log_ratio` is log q(reverse) - log q(forward). At temperature 0 only gains are taken.
    """
    if temperature <= 0.0:
        return delta > 0.0
    exponent = delta / temperature + log_ratio
    # exp(-37) is below the generator's resolution, so most hopeless moves cost no exponential.
    return exponent >= 0.0 or (exponent > -37.0 and uniform(stream) < math.exp(exponent))
