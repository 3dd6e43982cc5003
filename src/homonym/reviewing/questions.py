"""Which mentions are worth a person's time, and how many are probably still wrong."""

from typing import NamedTuple

import numpy as np

from homonym.kernels.compiled import Bools, Doubles, Longs
from homonym.reviewing.sheet import Sheet
from homonym.reviewing.teaching import Lesson, best_rows
from homonym.storage.tables import bounds_of, group_bounds, ranks

SETTINGS = dict(spread=0.5, floor=0.0, damp=0.5, power=1.0, again=0.3, ans=0.0)


class Queue(NamedTuple):
    """The most useful first."""

    row: Longs
    settles: Longs
    gain: Doubles  # about how many mistakes the answer would mend


def rank_questions(sheet: Sheet, answer: Longs, doubt: Doubles, taught: Doubles, is_open: Bools) -> Queue:
    """Mentions with one name and one answer tend to be right or wrong together, and more so within a document. One of
    them is asked about for all. The next of them is worth asking only if that one leaves it in doubt."""
    rows = np.flatnonzero(is_open)
    rows = rows[np.lexsort((sheet.document[rows], answer[rows], sheet.name[rows]))]
    name, wrong = sheet.name[rows], doubt[rows]
    group = _numbered(name, answer[rows])
    local = _numbered(group, sheet.document[rows])
    S = SETTINGS
    shared = (wrong + S["floor"] * (1 - taught[rows])) * (1 - S["damp"] * taught[rows])
    here, everywhere = np.bincount(local, wrong)[local], np.bincount(group, shared)[group]
    elsewhere = everywhere - np.bincount(local, shared)[local]
    gain = (
        here
        + S["spread"]
        * elsewhere
        * (wrong / np.maximum(np.bincount(group, wrong) / np.bincount(group), 1e-9)[group]) ** S["ans"]
    )
    # Each document's best, and within a name each further one counts for less.
    best = best_rows(bounds_of(np.bincount(local)), gain)
    best = best[np.lexsort((-gain[best], group[best]))]
    is_first = ranks(group_bounds(group[best])) == 0
    gain = np.where(is_first, gain[best], here[best] * S["again"])
    order = np.lexsort((-gain, name[best]))
    gain[order] *= S["power"] ** ranks(group_bounds(name[best][order]))
    order = np.argsort(-gain, kind="stable")
    settles = np.bincount(group)[group]
    return Queue(rows[best[order]], settles[best[order]], gain[order])


def _numbered(first: Longs, second: Longs) -> Longs:
    """The runs in which both stay the same."""
    changes = np.zeros(len(first), np.int64)
    changes[1:] = (first[1:] != first[:-1]) | (second[1:] != second[:-1])
    return np.cumsum(changes)


def estimate_wrong(sheet: Sheet, doubt: Doubles, lesson: Lesson) -> tuple[int, int, int]:
    """The expected number, between the ends of a likely range."""
    wrong = float(doubt.sum())
    by_name = np.bincount(np.unique(sheet.name, return_inverse=True)[1], np.sqrt(doubt * (1 - doubt)))
    bias = 0.15 + 0.5 / np.sqrt(1 + len(lesson.entity) / 25)
    spread = float(np.hypot(1.65 * np.sqrt((by_name**2).sum() / 2) / max(wrong, 1), bias))
    return int(wrong * np.exp(-spread)), round(wrong), min(int(np.ceil(wrong * np.exp(spread))), int((doubt > 0).sum()))
