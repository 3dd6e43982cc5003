"""The heat bath: choosing among options in proportion to exp(score / temperature)."""

import math

from homonym.infer.random import Stream, uniform
from homonym.kernels.compiled import Doubles, helper

_NEGLIGIBLE = -37.0  # exp of this is below a double's resolution


@helper
def choose(stream: Stream, scores: Doubles, count: int, temperature: float) -> int:
    """One of the first `count` options, whose scores are overwritten. At temperature 0, any of the best."""
    top = scores[0]
    for option in range(1, count):
        top = max(top, scores[option])
    total = 0.0
    for option in range(count):
        total += weight(scores[option] - top, temperature)
        scores[option] = total
    drawn = uniform(stream) * total
    option = 0
    while option < count - 1 and scores[option] <= drawn:
        option += 1
    return option


@helper
def weight(shortfall: float, temperature: float) -> float:
    """The odds of an option against the best one."""
    if shortfall >= 0.0:
        return 1.0
    return math.exp(shortfall / temperature) if shortfall > _NEGLIGIBLE * temperature else 0.0
