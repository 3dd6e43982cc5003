"""What unlabelled documents showed: counts of events, each under a key that is made of its kind and its subjects."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from homonym.kernels.compiled import Floats, Longs, kernel
from homonym.kernels.hashing import combine
from homonym.storage.tables import Table, group_bounds, group_sums, look_up

# Kinds of event. The numbers are part of the model format.
TOTAL, NAME, ENTITY, PERIOD, COMPANY, REGION, ENDING, WORD_BEFORE, WORD_AFTER = range(9)

_STEPS = 256  # counts are added as whole numbers, so that their order does not matter
_LEAST = 0.05


class Collection(NamedTuple):
    key: Longs  # sorted
    amount: Floats

    def count_of(self, keys: Longs) -> Floats:
        place = look_up(self.key, keys)
        return self.amount[place] * (place >= 0) if len(self.key) else np.zeros(len(keys), np.float32)


NO_COLLECTION = Collection(np.zeros(0, np.int64), np.zeros(0, np.float32))


def event_keys(kind: int | Longs, subject: NDArray[Any]) -> Longs:
    """`kind` may be the keys of events, to which this adds a subject."""
    keys = np.array(np.broadcast_to(kind, len(subject)), np.int64)
    _combine_each(keys, subject.astype(np.int64))
    return keys


def event_run(keys: Longs, amounts: NDArray[Any]) -> Table:
    order = np.argsort(keys)
    bounds = group_bounds(keys[order])
    steps = group_sums(np.rint(amounts[order] * _STEPS).astype(np.int64), bounds)
    return {"key": keys[order][bounds[:-1]], "steps": steps}


def merge_events(run: Table) -> Table:
    """From a sorted run."""
    bounds = group_bounds(run["key"])
    amount = (group_sums(run["steps"], bounds) / _STEPS).astype(np.float32)
    return {"key": run["key"][bounds[:-1]][amount >= _LEAST], "amount": amount[amount >= _LEAST]}


@kernel
def _combine_each(keys: Longs, subjects: Longs) -> None:
    for i in range(len(keys)):
        keys[i] = combine(keys[i], subjects[i])
