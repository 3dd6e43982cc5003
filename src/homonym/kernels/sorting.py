"""Keeping the best few of many offers."""

from homonym.kernels.compiled import Floats, Integer, Ints, helper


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
