"""What was found for the names that were sought lately. A collection has the same ones in batch after batch."""

from collections.abc import Callable, Hashable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from homonym.kernels.compiled import Longs
from homonym.storage.tables import Ragged, from_bytes

_MOST_BYTES = 16 << 20  # beyond that, all are forgotten
_BYTES_OF_A_KEY = 200


class Memo:
    """Rows of records, by key. Threads may share one: at worst, two of them find the same row."""

    def __init__(self) -> None:
        self._rows: dict[Hashable, bytes] = {}
        self._size = 0

    def recall(self, keys: Sequence[Hashable], record: np.dtype[Any], find: Callable[[Longs], Ragged]) -> Ragged:
        """Each key's row. `find` gets the places of the keys that are new."""
        if self._size > _MOST_BYTES:
            self._rows, self._size = {}, 0
        rows: list[Any] = list(map(self._rows.get, keys))
        if new := [place for place, row in enumerate(rows) if row is None]:
            bounds, values = find(np.array(new))
            packed = values.tobytes()
            for place, (start, stop) in zip(new, pairwise((bounds * record.itemsize).tolist()), strict=True):
                rows[place] = self._rows[keys[place]] = packed[start:stop]
            self._size += len(packed) + _BYTES_OF_A_KEY * len(new)
        bounds, values = from_bytes(rows)
        return Ragged(bounds // record.itemsize, values.view(record))
