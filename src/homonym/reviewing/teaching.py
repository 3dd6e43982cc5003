"""What answers teach about the mentions that nobody looked at.

A mention either is what the linker thinks, or is the same as one of the answered mentions that resemble it. A small
network gives the odds of each such pair against the linker. `python -m tools.teacher` fits it.
"""

import functools
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from homonym.kb.shards import NIL
from homonym.kernels.compiled import Bools, Doubles, Floats, Longs
from homonym.linking.batch import MISSED
from homonym.linking.candidates.rows import row_keys
from homonym.reviewing.calibration import FLOOR, calibrated, fit_calibration
from homonym.reviewing.sheet import Sheet, likeness
from homonym.storage.tables import distinct, group_rows, look_up, owners, positions

WEIGHTS = Path(__file__).with_name("teacher.npz")

# How an answer came about.
ASKED, VOLUNTEERED, UNTOLD, IN_BULK = range(4)

_MOST_ANSWERS = 6  # that a mention finds under one key
_CONTENDER = 0.02
_NEW_ALIAS = 8  # in the training files, nine in ten mentions of such a name agree with its first answer
_FEWEST_CONFIRMED = 0.12  # below this share, answers of untold origin are taken for corrections
_PAIRS_AT_ONCE = 1 << 15


class Teacher(NamedTuple):
    hidden: Floats  # (features + 1, units); the last row is the bias
    output: Floats
    linear: Floats


class Lesson(NamedTuple):
    answers: Sheet
    entity: Longs  # what each was said to be
    calibration: Doubles


class Beliefs(NamedTuple):
    """Each mention's outcomes, as in a sheet, with what answers have added."""

    bounds: Longs
    entity: Longs
    probability: Doubles
    taught: Doubles  # for each mention, the share of its probability that comes from answers


class View(NamedTuple):
    """A sheet after calibration."""

    sheet: Sheet
    key: Longs
    probability: Doubles
    best: Longs  # each mention's likeliest entity, or NIL
    confidence: Doubles

    def chance(self, mention: Longs, entity: Longs) -> Doubles:
        row = look_up(self.key, row_keys(mention, entity))
        return self.probability[row] * (row >= 0)


@functools.cache
def default_teacher() -> Teacher:
    with np.load(WEIGHTS) as stored:
        return Teacher(*(stored[name] for name in Teacher._fields))


def view_of(sheet: Sheet, weights: Doubles) -> View:
    probability, entity = calibrated(sheet, weights), sheet.entity.values
    best = best_rows(sheet.bounds, np.where(entity == MISSED, -1, probability))
    return View(sheet, row_keys(owners(sheet.bounds), entity), probability, entity[best], probability[best])


def best_rows(bounds: Longs, values: NDArray[Any]) -> Longs:
    if len(bounds) == 1:
        return np.zeros(0, np.int64)
    rows = np.flatnonzero(values == np.repeat(np.maximum.reduceat(values, bounds[:-1]), np.diff(bounds)))
    return rows[np.searchsorted(rows, bounds[:-1])]


def learn(answers: Sheet, entity: Longs, origin: Longs) -> Lesson:
    """The order of the answers does not matter."""
    order = np.lexsort((entity, answers.name, answers.start, answers.document))
    answers, entity, origin = answers.take(order), entity[order], origin[order]
    view, everyone = view_of(answers, np.zeros(1)), np.arange(len(entity))
    gold = look_up(view.key, row_keys(everyone, entity))
    gold = np.where(gold >= 0, gold, answers.bounds[1:] - 2)
    confirms, untold = view.best == entity, origin == UNTOLD
    volunteered = (origin == VOLUNTEERED) | untold & (confirms[untold].sum() < _FEWEST_CONFIRMED * untold.sum() + 0.5)
    counts = (origin != IN_BULK) & answers.is_open & ~(volunteered & confirms)
    # Answers about one name are far from independent.
    name = np.unique(answers.name, return_inverse=True)[1]
    weight = counts / np.maximum(np.bincount(name, counts), 1)[name]
    owner = owners(answers.bounds)
    excluded = (volunteered & ~confirms)[owner] & (answers.entity.values == view.best[owner])
    return Lesson(answers, entity, fit_calibration(answers, gold, weight, excluded))


def teach(sheet: Sheet, lesson: Lesson, teacher: Teacher | None = None) -> Beliefs:
    view, teacher = view_of(sheet, lesson.calibration), teacher or default_teacher()
    mention, answer, features = compare(view, lesson)
    odds = np.exp(np.concatenate([np.zeros(0), *(log_odds(teacher, each) for each in features)]))
    odds = np.maximum(odds, _odds_of_a_new_alias(view, lesson, mention, answer))
    keys, pair = np.unique(row_keys(mention, lesson.entity[answer]), return_inverse=True)
    mass, row = np.bincount(pair, odds, len(keys)), look_up(view.key, keys)
    probability = view.probability.copy()
    probability[row[row >= 0]] += mass[row >= 0]
    places = np.searchsorted(view.key, keys[row < 0])
    key, probability = np.insert(view.key, places, keys[row < 0]), np.insert(probability, places, mass[row < 0])
    total = 1 + np.bincount(mention, odds, len(sheet.start))
    entity = key.astype(np.int32).astype(np.int64)
    return Beliefs(group_rows(key >> 32, len(total)), entity, probability / total[key >> 32], 1 - 1 / total)


def _odds_of_a_new_alias(view: View, lesson: Lesson, mention: Longs, answer: Longs) -> Doubles:
    """A name that the linker calls NIL for want of the right candidate, such as a nickname, follows its answers if
    they agree. The training data has too few such names for the network to learn that."""
    said, same_name = lesson.entity[answer], view.sheet.name[mention] == lesson.answers.name[answer]
    opinion = np.unique(row_keys(mention, said), return_inverse=True)[1]
    is_undisputed = np.bincount(opinion, same_name)[opinion] == np.bincount(mention, same_name)[mention]
    applies = same_name & is_undisputed & (view.best[mention] == NIL) & (view.chance(mention, said) < _CONTENDER)
    return applies * _NEW_ALIAS * view.confidence[mention] ** 2  # type: ignore[no-any-return]


def log_odds(teacher: Teacher, features: Floats) -> Floats:
    hidden = np.maximum(features @ teacher.hidden[:-1] + teacher.hidden[-1], 0)
    return np.minimum(hidden @ teacher.output + features @ teacher.linear, 20)  # type: ignore[no-any-return]


def compare(view: View, lesson: Lesson) -> tuple[Longs, Longs, Iterator[Floats]]:
    """Pairs of a mention and an answer that may bear on it, and their features, a few at a time."""
    sheet, answers, said = view.sheet, lesson.answers, lesson.entity
    mention, answer = _pairs(view, lesson)
    known = view_of(answers, lesson.calibration)
    expected = known.chance(np.arange(len(said)), said)
    # What the other answers say: of the mention, and of the answer's name and entity.
    same_name = sheet.name[mention] == answers.name[answer]
    opinion = np.unique(row_keys(mention, said[answer]), return_inverse=True)[1]
    on_name, agreeing = np.bincount(mention, same_name)[mention], np.bincount(opinion, same_name)[opinion]
    in_all, seconding = np.bincount(mention)[mention], np.bincount(opinion)[opinion]
    surprise = ((known.best != said).sum() + 4) / (len(said) + 10)

    def features(some: slice) -> Floats:
        m, a = mention[some], answer[some]
        chance, is_dated = view.chance(m, said[a]), (sheet.year[m] != 0) & (answers.year[a] != 0)
        same_document = sheet.document[m] == answers.document[a]
        columns = [
            same_name[some],
            sheet.spelling[m] == answers.spelling[a],
            sheet.stem[m] == answers.stem[a],
            likeness(sheet.letters[m], answers.letters[a]),
            np.log(sheet.length[m]),
            np.log(answers.length[a]),
            same_document,
            same_document / (1 + np.abs(sheet.start[m] - answers.start[a]) / 300),
            is_dated,
            is_dated / (1 + np.abs(sheet.year[m] - answers.year[a]) / 2),
            sheet.before[m] == answers.before[a],
            sheet.after[m] == answers.after[a],
            likeness(sheet.words[m], answers.words[a]),
            likeness(sheet.company[m], answers.company[a]),
            said[a] == NIL,
            chance == 0,
            *_scales(chance),
            *_scales(expected[a]),
            *_scales(1 - view.confidence[m]),
            *_scales(view.probability[sheet.bounds[m + 1] - 2]),
            view.best[m] == said[a],
            view.best[m] == NIL,
            view.best[m] == known.best[a],
            known.best[a] == said[a],
            np.sqrt(known.chance(a, view.best[m])),
            np.log1p(on_name[some]),
            np.log1p(on_name[some] - agreeing[some]),
            np.log(seconding[some]),
            np.log1p(in_all[some] - seconding[some]),
            np.full(len(m), surprise),
        ]
        return np.array(columns, np.float32).T

    pieces = (slice(start, start + _PAIRS_AT_ONCE) for start in range(0, len(mention), _PAIRS_AT_ONCE))
    return mention, answer, map(features, pieces)


def _scales(probability: Doubles) -> tuple[Doubles, Doubles]:
    return probability, np.log(np.maximum(probability, 0) + FLOOR) / 4


def _pairs(view: View, lesson: Lesson) -> tuple[Longs, Longs]:
    """An answer bears on the mentions of its name or stem, and on those that have its entity as a contender."""
    sheet, answers = view.sheet, lesson.answers
    everyone, rows = (
        np.arange(len(sheet.start)),
        np.flatnonzero((view.probability > _CONTENDER) & (sheet.entity.values >= 0)),
    )
    owner, entity = view.key[rows] >> 32, sheet.entity.values[rows]
    found = [
        _join(everyone, sheet.name, answers.name),
        _join(everyone, sheet.name ^ sheet.document, answers.name ^ answers.document),
        _join(everyone, sheet.stem, answers.stem),
        _join(owner, entity, lesson.entity),
        _join(owner, entity ^ sheet.document[owner], lesson.entity ^ answers.document),
    ]
    pairs = distinct(np.concatenate(found))
    mention, answer = pairs >> 32, pairs & 0xFFFFFFFF
    allowed: Bools = sheet.is_open[mention]
    listed = np.flatnonzero(sheet.has_list[mention])
    allowed[listed] &= view.chance(mention[listed], lesson.entity[answer[listed]]) > 0
    return mention[allowed], answer[allowed]


def _join(mention: Longs, wanted: Longs, keys: Longs) -> Longs:
    order = np.argsort(keys, kind="stable")
    low, high = np.searchsorted(keys[order], wanted), np.searchsorted(keys[order], wanted, "right")
    high = np.minimum(high, low + _MOST_ANSWERS)
    return np.repeat(mention, high - low) << 32 | order[positions(low, high)]
