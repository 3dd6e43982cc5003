"""How alike two spellings are, word by word."""

from typing import NamedTuple

import numpy as np

from homonym.kb.grams import MOST_GRAMS, Letters, rarity_of, stem
from homonym.kernels.compiled import Bytes, Doubles, Floats, Longs, helper, kernel
from homonym.kernels.instructions import greater, lesser
from homonym.text.names import WORD_BREAK

# The measures, each from 0 to 1. SAME_START is 1 if the name is the alias with an ending.
LIKENESS, TRIGRAMS, NAME_COVERED, ALIAS_COVERED, LAST_WORD, SAME_WORDS, SAME_START, LENGTH, CODES_DIFFER = range(9)
MEASURES = 9


class Room(NamedTuple):
    name_ends: Longs
    alias_ends: Longs
    name_best: Doubles
    alias_best: Doubles
    measures: Floats


def room_to_compare() -> Room:
    ends, best = np.empty((2, MOST_GRAMS), np.int64), np.empty((2, MOST_GRAMS))
    return Room(ends[0], ends[1], best[0], best[1], np.empty(MEASURES, np.float32))


@helper
def _same_but_for_spaces(name: Letters, alias: Letters) -> bool:
    place = 0
    for letter in name:
        if letter != WORD_BREAK:
            place += place < len(alias) and alias[place] == WORD_BREAK
            if place >= len(alias) or alias[place] != letter:
                return False
            place += 1
    return place == len(alias) - 1


@kernel
def compare(rarity: Bytes, name: Letters, alias: Letters, cosine: float, room: Room) -> None:
    """Fill `room.measures`."""
    measures, name_ends = room.measures, room.name_ends[: _word_ends(name, room.name_ends)]
    alias_ends = room.alias_ends[: _word_ends(alias, room.alias_ends)]
    _match_words(name, name_ends, alias, alias_ends, room)
    name_covered, name_least, last, name_code = _cover(rarity, name, name_ends, room.name_best)
    alias_covered, alias_least, _, alias_code = _cover(rarity, alias, alias_ends, room.alias_best)
    if len(name) - len(name_ends) == len(alias) - len(alias_ends) and _same_but_for_spaces(name, alias):
        name_covered = alias_covered = name_least = alias_least = last = 1.0
        name_code = alias_code = 0.0
    both = 2 * name_covered * alias_covered / (name_covered + alias_covered + 1e-9)
    measures[TRIGRAMS], measures[NAME_COVERED], measures[ALIAS_COVERED] = cosine, name_covered, alias_covered
    measures[LAST_WORD], measures[SAME_WORDS] = last, min(name_least, alias_least)
    measures[CODES_DIFFER] = (name_code + alias_code) / 2
    head = 0
    while head < min(len(name), len(alias)) - 1 and name[head] == alias[head]:
        head += 1
    measures[SAME_START], measures[LENGTH] = (head / max(len(alias) - 1, 1)) ** 2, min(len(alias) / len(name), 2) / 2
    measures[LIKENESS] = (cosine + max(both, cosine - 0.2)) / 2


@helper
def _match_words(name: Letters, name_ends: Longs, alias: Letters, alias_ends: Longs, room: Room) -> None:
    """For each word of either spelling, how like it the other's nearest word is."""
    for j in range(len(alias_ends)):
        room.alias_best[j] = 0
    start = 0
    for i, stop in enumerate(name_ends):
        best, other_start = 0.0, 0
        for j, other_stop in enumerate(alias_ends):
            shorter = min(stop - start, other_stop - other_start)
            longer = max(stop - start, other_stop - other_start)
            head = tail = 0
            while head < shorter and name[start + head] == alias[other_start + head]:
                head += 1
            while head + tail < shorter and name[stop - 1 - tail] == alias[other_stop - 1 - tail]:
                tail += 1
            one, two = start + head, other_start + head
            if head + tail + 2 == shorter == longer and name[one] == alias[two + 1] and name[one + 1] == alias[two]:
                tail += 1  # swapping two letters is one slip
            if head + tail == longer or (head + tail >= 3 and head + tail >= 0.55 * longer):
                alike = (head + tail) / longer
                best, room.alias_best[j] = greater(best, alike), greater(room.alias_best[j], alike)
            other_start = other_stop + 1
        room.name_best[i], start = best, stop + 1


@kernel
def _cover(rarity: Bytes, name: Letters, ends: Longs, alike: Doubles) -> tuple[float, float, float, float]:
    """How well the other has the words of `name`: weighted by rarity, at worst, the last; and if it lacks a code."""
    covered, total, least, best, lacks_code, start = 0.0, 1e-9, 1.0, 0.0, 0.0, 0
    for i, stop in enumerate(ends):
        is_code = (stop - start <= 2) | (name[stop - 1] <= 57)  # a number or a letter that tells types apart
        best = alike[i] * ((alike[i] == 1) | (not is_code))
        weight = 0.3 + rarity_of(rarity, stem(name, start, stop))
        covered, total, least = covered + weight * best, total + weight, lesser(least, best)
        lacks_code, start = greater(lacks_code, is_code & (best == 0)), stop + 1
    return covered / total, least, best, lacks_code


@helper
def _word_ends(letters: Letters, ends: Longs) -> int:
    count = 0
    for i in range(len(letters)):
        ends[np.uint64(count)] = i
        count += letters[i] == WORD_BREAK
    return count
