"""Ranges and groups of rows."""

import itertools
from typing import NamedTuple

import numpy as np

from homonym.kernels.compiled import Bools, Ints, Longs
from homonym.storage.tables import group_rows


class Groups(NamedTuple):
    """Group i holds `members[bounds[i]:bounds[i + 1]]`."""

    bounds: Longs
    members: Ints


def group(labels: Longs | Ints, count: int) -> Groups:
    """The members of each label below `count`, in rising order."""
    # Sorting values is several times as fast as sorting indices.
    packed = np.sort(labels.astype(np.int64) << 32 | np.arange(len(labels)))
    return Groups(group_rows(labels, count), packed.astype(np.int32))


def spans(bounds: Longs, size: int) -> list[tuple[int, int]]:
    """Cut the runs between `bounds` into ranges of about `size` items."""
    cuts = np.searchsorted(bounds, np.arange(0, bounds[-1], size))
    return list(itertools.pairwise(sorted({0, *cuts.tolist(), len(bounds) - 1})))


def marked(count: int, rows: Longs | None) -> Bools:
    """None stands for all rows."""
    flags = np.zeros(count, np.bool_)
    flags[slice(None) if rows is None else rows] = True
    return flags
