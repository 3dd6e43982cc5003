"""Which mentions are worth a person's time, and how many are probably still wrong."""

from typing import NamedTuple

import numpy as np

from homonym.kernels.compiled import Bools, Doubles, Longs
from homonym.reviewing.sheet import Sheet
from homonym.reviewing.teaching import best_rows
from homonym.storage.tables import bounds_of, group_bounds

_REACH = 0.4  # the share of the mistakes in other documents that one answer mends
_SPENT = 0.8  # how much less that is where earlier answers have had their say
_AGAIN = 0.3  # the worth of a second question, before the first is answered
_DEVIATIONS = 1.65  # nine times in ten
# How far the scores may be off as a whole, as the log of a factor: always, and before the first answers.
_LASTING_ERROR, _FIRST_ERROR, _FIRST_ANSWERS = 0.15, 0.5, 25


class Queue(NamedTuple):
    """The most useful first."""

    row: Longs
    settles: Longs


def rank_questions(sheet: Sheet, answer: Longs, doubt: Doubles, taught: Doubles, is_open: Bools) -> Queue:
    """By the mistakes that an answer would mend. Mentions with one name and one answer tend to be right or wrong
    together, and nearly always within a document, so one of them is asked about for all."""
    rows = np.flatnonzero(is_open)
    rows = rows[np.lexsort((-doubt[rows], sheet.document[rows], answer[rows], sheet.name[rows]))]
    group = _runs(sheet.name[rows], answer[rows])
    local = _runs(group, sheet.document[rows])
    first = group_bounds(local)[:-1]  # each document's most doubtful
    here = np.bincount(local, doubt[rows]).astype(np.float64)
    reachable = np.bincount(local, doubt[rows] * (1 - _SPENT * taught[rows])) * _REACH
    gain = here + np.bincount(group[first], reachable)[group[first]] - reachable
    worth, leading = here * _AGAIN, best_rows(bounds_of(np.bincount(group[first])), gain)
    worth[leading] = gain[leading]
    chosen = first[np.argsort(-worth, kind="stable")]
    return Queue(rows[chosen], np.bincount(group)[group[chosen]])


def estimate_wrong(sheet: Sheet, doubt: Doubles, answers: int) -> tuple[int, int, int]:
    """The expected number, between the ends of a likely range. The mentions of a name are half as one."""
    wrong = float(doubt.sum())
    by_name = np.bincount(np.unique(sheet.name, return_inverse=True)[1], np.sqrt(np.maximum(doubt * (1 - doubt), 0)))
    chance = _DEVIATIONS * np.sqrt((by_name**2).sum() / 2) / max(wrong, 1)
    factor = np.exp(np.hypot(chance, _LASTING_ERROR + _FIRST_ERROR / np.sqrt(1 + answers / _FIRST_ANSWERS)))
    return int(wrong / factor), round(wrong), min(int(np.ceil(wrong * factor)), int((doubt > 0).sum()))


def _runs(first: Longs, second: Longs) -> Longs:
    """Numbers the stretches in which both stay the same."""
    changes = np.zeros(len(first), np.int64)
    changes[1:] = (first[1:] != first[:-1]) | (second[1:] != second[:-1])
    return np.cumsum(changes)
