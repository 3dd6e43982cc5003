"""Bring the rows of many sorted runs together by key, one bounded range of keys at a time."""

import itertools
import math
import mmap
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple, cast

import numpy as np

from homonym.kernels.compiled import Longs
from homonym.kernels.hashing import KEY_SPACE
from homonym.runtime.joining import save_in_place
from homonym.storage.tables import (
    Header,
    Ragged,
    Table,
    bounds_of,
    concatenate,
    cut,
    distinct,
    flatten,
    load,
    owners,
    ranks,
    sort_by_key,
    take,
)

# A saved table, and the dotted name of a run in it: columns that are sorted by the one named "key".
Run = tuple[Path, str]
Range = tuple[int, int]

_SMALLEST_RANGE = 4 << 20
_SAMPLES_PER_RANGE = 128
_BYTES_PER_NUMBER = 16  # where keys number a table's rows, each costs this much even if no run has it
_GOLDEN_RATIO = (1 + math.sqrt(5)) / 2


class Thinning(NamedTuple):
    """How to reduce a key whose rows do not fit in memory: they are split by `column`, and each share is thinned."""

    column: str
    needed: Callable[[Table], Table]  # drops rows that cannot change the result


class Shuffle(NamedTuple):
    """Runs whose keys lie below `limit << shift`. Keys that differ only below `shift` stay together."""

    runs: Sequence[Run]
    limit: int
    shift: int
    most_bytes: int  # in one range
    thinning: Thinning | None = None

    def ranges(self, wanted: int = 1) -> list[Range]:
        """Ranges of about equal size: as many as `wanted`, if they are then neither tiny nor too large."""
        sizes = [_size(load(*run)) for run in self.runs]
        numbers = 0 if self.limit == KEY_SPACE else self.limit * _BYTES_PER_NUMBER
        total = sum(sizes) + numbers
        count = total // min(max(total // wanted, _SMALLEST_RANGE), self.most_bytes) + 1
        if count == 1:
            return [(0, self.limit)]
        # Every sampled key stands for as many bytes. Runs are much alike, so each is sampled from another offset.
        stride = total / count / _SAMPLES_PER_RANGE
        samples = [(np.arange(0, numbers, stride) / _BYTES_PER_NUMBER).astype(np.int64)]
        for number, (run, size) in enumerate(zip(self.runs, sizes, strict=True)):
            keys = load(*run)["key"]
            if len(keys):
                rows = np.arange(number * _GOLDEN_RATIO % 1 * stride, size, stride) / size * len(keys)
                samples.append(keys[np.minimum(rows.astype(np.int64), len(keys) - 1)] >> self.shift)
        keys = np.sort(np.concatenate(samples))
        cuts = set(keys[np.arange(1, count) * len(keys) // count].tolist())
        return list(itertools.pairwise([0, *sorted(key for key in cuts if 0 < key < self.limit), self.limit]))

    def rows(self, keys: Range) -> Table:
        """The rows in a range, sorted by key, and otherwise in the order of the runs."""
        pieces: list[Table] = []
        size = 0
        for run in self.runs:
            piece = self._piece(run, keys)
            size += _size(piece)
            if self.thinning and size > 2 * self.most_bytes:
                pieces.clear()
                return self._thinned(keys, self.thinning)
            pieces.append(concatenate([piece]))  # a copy, so that the file is unmapped at once
        rows = concatenate(pieces)
        pieces.clear()
        return sort_by_key(rows) if len(rows) > 1 else {"key": np.sort(rows["key"])}

    def headers(self, wanted: int = 1) -> list[tuple[Range, Header]]:
        """The ranges, each with the header that its rows would be saved with."""
        ranges = self.ranges(wanted)
        cuts = [(key << self.shift) - 1 for key in (0, *(high for _, high in ranges))]
        rows: dict[str, Longs] = {}
        for run in self.runs:
            arrays = flatten(load(*run))
            places = np.searchsorted(arrays["key"], cuts, side="right")
            for name in arrays:
                is_ragged = name.endswith(".values") and (bounds := name.removesuffix("values") + "bounds") in arrays
                counts = np.diff(arrays[bounds][places] if is_ragged else places)
                rows[name] = rows.get(name, name.endswith(".bounds")) + counts
        return [
            (keys, {name: (like.dtype.str, (int(rows[name][i]), *like.shape[1:])) for name, like in arrays.items()})
            for i, keys in enumerate(ranges)
        ]

    def merge(self, path: Path, runs: Sequence[Run]) -> None:
        """Save some of the runs as one."""
        group = self._replace(runs=runs, thinning=None)
        save_in_place(path, group.rows, group.headers())

    def _thinned(self, keys: Range, thinning: Thinning) -> Table:
        count = sum(_size(self._piece(run, keys)) for run in self.runs) // self.most_bytes + 1
        shares = []
        for share in range(count):
            pieces = (self._piece(run, keys) for run in self.runs)
            rows = [take(piece, np.flatnonzero(piece[thinning.column] % count == share)) for piece in pieces]
            shares.append(thinning.needed(concatenate(rows)))
        return sort_by_key(concatenate(shares))

    def _piece(self, run: Run, keys: Range) -> Table:
        table = load(*run)
        start, stop = np.searchsorted(table["key"], [(key << self.shift) - 1 for key in keys], side="right")
        return cut(table, start, stop)  # type: ignore[no-any-return]


def read_keys(path: Path, keys: Longs) -> Table:
    """The rows of a saved run that have one of the keys.

    Ragged values are read, not mapped: a few scattered rows would bring most of a large file into resident memory.
    """
    run, keys = load(path), distinct(keys)
    starts, stops = np.searchsorted(run["key"], keys), np.searchsorted(run["key"], keys, side="right")
    starts, stops = starts[starts < stops], stops[starts < stops]
    bounds = bounds_of(stops - starts)
    rows = ranks(bounds) + starts[owners(bounds)]
    with path.open("rb") as file:

        def read(column: Ragged) -> Ragged:
            chosen = bounds_of(column.bounds[rows + 1] - column.bounds[rows])
            values = np.empty(chosen[-1], column.values.dtype)
            mapped = np.frombuffer(cast(mmap.mmap, column.values.base), np.uint8)  # the whole file
            places = column.values.ctypes.data - mapped.ctypes.data + column.bounds[starts] * values.itemsize
            for place, (start, stop) in zip(places.tolist(), itertools.pairwise(chosen[bounds].tolist()), strict=True):
                file.seek(place)
                file.readinto(values.data[start:stop])
            return Ragged(chosen, values)

        return {name: read(column) if isinstance(column, Ragged) else column[rows] for name, column in run.items()}


def _size(table: Table) -> int:
    return sum(array.nbytes for array in flatten(table).values())
