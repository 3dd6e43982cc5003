"""Which word of one name stands for which word of another."""

from typing import NamedTuple

import numpy as np

from homonym.kernels.compiled import Doubles, Longs, UInts, helper, kernel
from homonym.names.comparison import (
    BY_INITIAL,
    EQUAL,
    JOINED,
    SOUNDS_THE_SAME,
    UNMATCHED,
    compare_words,
    room_for_distances,
)
from homonym.names.parsing import CORE, INITIAL, PARTICLE, QUALIFIER, WITH_ALTERNATIVES
from homonym.names.words import MOST_WORDS, Names, sound_of

MATCHED = 0.5  # a word with a lower score counts as unmatched
_BY_INITIAL = 0.8
_MOST_JOINED = 5


class Side(NamedTuple):
    """For each word of one name: its score, how it matched, and its partner's place in the other name."""

    score: Doubles
    how: Longs
    partner: Longs


class Pairing(NamedTuple):
    ours: Side
    theirs: Side
    distances: Longs


def new_pairing() -> Pairing:
    sides = (Side(np.empty(MOST_WORDS), *np.empty((2, MOST_WORDS), np.int64)) for _ in range(2))
    return Pairing(next(sides), next(sides), room_for_distances())


@kernel
def pair_words(nicknames: UInts, ours: Names, one: int, theirs: Names, other: int, pairing: Pairing) -> None:
    """Equal words first, then joined ones, then similar ones, and initials last."""
    low, start = ours.bounds[one], theirs.bounds[other]
    a, b = ours.words[low : ours.bounds[one + 1]], theirs.words[start : theirs.bounds[other + 1]]
    left, right = pairing.ours, pairing.theirs
    # In `Fräser/Fräserin`, both words stand for the same one.
    shares = (ours.traits[one] | theirs.traits[other]) & WITH_ALTERNATIVES != 0
    for i in range(max(len(a), len(b))):
        left.score[i], left.how[i], left.partner[i] = 0, UNMATCHED, -1
        right.score[i], right.how[i], right.partner[i] = 0, UNMATCHED, -1
    for i in range(len(a) - 1, -1, -1):
        for j in range(len(b) - 1, -1, -1):
            is_free = shares or left.score[i] + right.score[j] == 0
            if a[i].key == b[j].key and is_free and (a[i].role == b[j].role or INITIAL not in (a[i].role, b[j].role)):
                _match(left, i, right, j, 1.0, EQUAL)
    _match_joined(ours, low, len(a), theirs, start, len(b), left, right)
    _match_joined(theirs, start, len(b), ours, low, len(a), right, left)
    for i in range(len(a) - 1, -1, -1):
        best, how, partner = 0.0, UNMATCHED, -1
        for j in range(len(b) - 1, -1, -1):
            is_free = min(left.score[i], right.score[j]) < 1 if shares else left.score[i] + right.score[j] == 0
            if is_free and a[i].role in (CORE, QUALIFIER) and b[j].role in (CORE, QUALIFIER):
                score, way = compare_words(nicknames, ours, low + i, theirs, start + j, pairing.distances)
                if shares:
                    _match(left, i, right, j, score, way)
                elif score > best:
                    best, how, partner = score, way, j
        if partner >= 0:
            _match(left, i, right, partner, best, how)
    for i in range(len(a)):
        for j in range(len(b)):
            if (a[i].role == INITIAL or b[j].role == INITIAL) and max(a[i].role, b[j].role) <= QUALIFIER:
                is_free = left.score[i] < MATCHED and right.score[j] < MATCHED
                in_place = (i == len(a) - 1) == (j == len(b) - 1) or QUALIFIER in (a[-1].role, b[-1].role)
                if is_free and in_place and ours.letters[a[i].start] == theirs.letters[b[j].start]:
                    _match(left, i, right, j, _BY_INITIAL, BY_INITIAL)


@helper
def _match(left: Side, i: int, right: Side, j: int, score: float, how: int) -> None:
    if score > left.score[i]:
        left.score[i], left.how[i], left.partner[i] = score, how, j
    if score > right.score[j]:
        right.score[j], right.how[j], right.partner[j] = score, how, i


@kernel
def _match_joined(
    ours: Names, low: int, count: int, theirs: Names, start: int, others: int, left: Side, right: Side
) -> None:
    """One of our words may be several of theirs: `Nordstream`, `Nord Stream`."""
    for i in range(count):
        word = ours.words[low + i]
        if left.score[i] > 0 or word.role != CORE:
            continue
        for j in range(others - 1):
            origin = end = theirs.words[start + j].start
            for k in range(j, min(j + _MOST_JOINED, others)):
                part = theirs.words[start + k]
                if right.score[k] > 0 or part.start != end or part.role > PARTICLE:
                    break
                end += part.length
                if (
                    k > j
                    and abs(end - origin - word.length) <= 2
                    and sound_of(theirs.letters[origin:end]) == word.sound
                ):
                    for each in range(k, j - 1, -1):
                        _match(left, i, right, each, SOUNDS_THE_SAME, JOINED)
