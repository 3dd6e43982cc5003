"""Coreference measures, each computed from the non-empty cells of the gold-by-predicted table."""

from typing import NamedTuple

import numpy as np

from homonym.kernels.compiled import Longs
from homonym.metrics.matching import heaviest_matching

ABSENT = -1


class Ratio(NamedTuple):
    part: float
    whole: float


Measure = tuple[Ratio, Ratio]  # precision, recall


class Overlap(NamedTuple):
    """Cell k holds the `shared[k]` mentions that are in both `gold[k]` and `predicted[k]`."""

    gold: Longs
    predicted: Longs
    shared: Longs
    gold_sizes: Longs
    predicted_sizes: Longs

    def swapped(self) -> "Overlap":
        """Precision is recall with the sides swapped."""
        return Overlap(self.predicted, self.gold, self.shared, self.predicted_sizes, self.gold_sizes)


def overlap(gold: Longs, predicted: Longs) -> Overlap:
    """From each mention's two cluster numbers, of which one may be ABSENT."""
    (rows, heights), (columns, widths) = _renumber(gold), _renumber(predicted)
    both = (rows != ABSENT) & (columns != ABSENT)
    cells, shared = np.unique(rows[both] * len(widths) + columns[both], return_counts=True)
    return Overlap(cells // max(len(widths), 1), cells % max(len(widths), 1), shared, heights, widths)


def _renumber(labels: Longs) -> tuple[Longs, Longs]:
    present = labels != ABSENT
    numbers = np.full(len(labels), ABSENT, np.int64)
    _, numbers[present], sizes = np.unique(labels[present], return_inverse=True, return_counts=True)
    return numbers, sizes


def pairwise(table: Overlap) -> Measure:
    shared, predicted, gold = (_pairs(n).sum() for n in (table.shared, table.predicted_sizes, table.gold_sizes))
    return Ratio(shared, predicted), Ratio(shared, gold)


def b_cubed(table: Overlap) -> Measure:
    """Bagga and Baldwin 1998."""

    def recall(t: Overlap) -> Ratio:
        return Ratio((t.shared**2 / t.gold_sizes[t.gold]).sum(), t.gold_sizes.sum())

    return recall(table.swapped()), recall(table)


def muc(table: Overlap) -> Measure:
    """Vilain et al. 1995."""
    shared, predicted, gold = (float((n - 1).sum()) for n in (table.shared, table.predicted_sizes, table.gold_sizes))
    return Ratio(shared, predicted), Ratio(shared, gold)


def mention_ceaf(table: Overlap) -> Measure:
    """Luo 2005."""
    best = heaviest_matching(table.gold, table.predicted, table.shared.astype(np.float64))
    return Ratio(best, table.predicted_sizes.sum()), Ratio(best, table.gold_sizes.sum())


def entity_ceaf(table: Overlap) -> Measure:
    """Luo 2005."""
    dice = 2 * table.shared / (table.gold_sizes[table.gold] + table.predicted_sizes[table.predicted])
    best = heaviest_matching(table.gold, table.predicted, dice)
    return Ratio(best, len(table.predicted_sizes)), Ratio(best, len(table.gold_sizes))


def lea(table: Overlap) -> Measure:
    """Moosavi and Strube 2016. A singleton has one link, to itself, which only another singleton shares."""

    def recall(t: Overlap) -> Ratio:
        sizes = t.gold_sizes[t.gold]
        alone = (sizes == 1) & (t.predicted_sizes[t.predicted] == 1)
        return Ratio((sizes * (_pairs(t.shared) + alone) / np.maximum(_pairs(sizes), 1)).sum(), t.gold_sizes.sum())

    return recall(table.swapped()), recall(table)


def _pairs(sizes: Longs) -> Longs:
    return sizes * (sizes - 1) // 2
