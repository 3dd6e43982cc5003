"""How alike two words of names are, and in what way."""

from typing import Any

import numpy as np

from homonym.kernels.compiled import Bytes, Longs, UInts, helper, kernel
from homonym.names.lexicon import GIVEN_NAME, pair_key, place_of, word_key
from homonym.names.words import ALL_CAPITALS, CASELESS, DOTTED, MOST_LETTERS, Names, letters_of

# How two words match.
UNMATCHED, EQUAL, SOUND, NICKNAME, ABBREVIATED, ENDING, TYPO, COMPOUND, JOINED, BY_INITIAL = range(10)

SOUNDS_THE_SAME = 0.92
LONGEST_ENDING, LONGEST_PREFIX, SHORTEST_STEM = 6, 3, 3
_SHORTEST_PART = 5  # of a compound
_LONGEST_NICKNAME = 12


def room_for_distances() -> Longs:
    return np.empty((3, MOST_LETTERS + 1), np.int64)


@kernel
def compare_words(nicknames: UInts, ours: Names, i: int, theirs: Names, j: int, room: Longs) -> tuple[float, int]:
    """For words with different keys: a score from 0 to 1, and the way in which they match."""
    one, other, a, b = ours.words[i], theirs.words[j], letters_of(ours, i), letters_of(theirs, j)
    shorter, longer = min(len(a), len(b)), max(len(a), len(b))
    if one.sound == other.sound and shorter > 2:
        return SOUNDS_THE_SAME, SOUND
    if longer <= _LONGEST_NICKNAME and _are_nicknames(nicknames, one, other):
        return 0.8, NICKNAME
    head = tail = 0
    while head < shorter and a[head] == b[head]:
        head += 1
    while tail < shorter and a[len(a) - 1 - tail] == b[len(b) - 1 - tail]:
        tail += 1
    best, how = 0.0, UNMATCHED
    short = one if len(a) < len(b) else other
    if head and shorter < longer and (short.flags & DOTTED or (short.flags & ALL_CAPITALS and shorter == 2)):
        if head == shorter:
            best, how = 0.8, ABBREVIATED
        elif shorter < 6 and (_is_within(a, b) if len(a) < len(b) else _is_within(b, a)):
            best, how = 0.6, ABBREVIATED
    added, dropped = len(a) - head, len(b) - head
    if head >= SHORTEST_STEM and added <= min(LONGEST_ENDING, head) and dropped <= min(3, head - 2):
        score = 0.92 - 0.035 * added - 0.07 * dropped - 0.25 / (head - 2)
        best, how = (score, ENDING) if score > best else (best, how)
    if one.flags & CASELESS and tail == len(b) >= SHORTEST_STEM and len(a) - tail <= LONGEST_PREFIX:
        best, how = 0.8, ENDING
    if how != ENDING and _may_be_misspelled(one, other):
        score = 0.9 * (1 - edit_distance(a, b, room) / longer)
        best, how = (score, TYPO) if score > max(best, 0.55) else (best, how)
    if max(head, tail) >= _SHORTEST_PART and best < 0.5:
        best, how = 0.1 + 0.6 * min(head + tail, shorter) / longer, COMPOUND
    return best, how


@helper
def may_match(nicknames: UInts, ours: Bytes, one: Any, theirs: Bytes, other: Any, by_initial: bool) -> bool:
    """Whether two words have any of the signs that a match needs. It misses only a few far-fetched misspellings."""
    if one.key == other.key or one.sound == other.sound:
        return True
    a, b = ours[one.start : one.start + one.length], theirs[other.start : other.start + other.length]
    shorter, longer, same_start, tail = min(len(a), len(b)), max(len(a), len(b)), a[0] == b[0], 0
    if same_start and (by_initial or shorter < SHORTEST_STEM or (a[1] == b[1] and a[2] == b[2])):
        return True
    if same_start and (one if len(a) < len(b) else other).flags & DOTTED:
        return True
    while tail < shorter and a[len(a) - 1 - tail] == b[len(b) - 1 - tail]:
        tail += 1
    if tail >= min(shorter, _SHORTEST_PART) or ((same_start or tail > 0) and _may_be_misspelled(one, other)):
        return True
    return longer <= _LONGEST_NICKNAME and _are_nicknames(nicknames, one, other)


@helper
def _are_nicknames(nicknames: UInts, one: Any, other: Any) -> bool:
    return (one.flags | other.flags) & GIVEN_NAME != 0 and place_of(nicknames, pair_key(one.key, other.key)) >= 0


@helper
def _may_be_misspelled(one: Any, other: Any) -> bool:
    longer = max(one.length, other.length)
    return bool(
        longer >= 4 and _bits(one.alphabet ^ other.alphabet) <= 2 + longer // 3 >= abs(one.length - other.length)
    )


@helper
def ending_key(a: Bytes, b: Bytes) -> int:
    """A key for what two forms of a word have after their stem. It is never 0."""
    head = 0
    while head < min(len(a), len(b)) and a[head] == b[head]:
        head += 1
    if head < SHORTEST_STEM:
        return word_key(a[: max(len(a) - len(b), 0)]) | 1
    return (word_key(a[head:]) * 31 + word_key(b[head:])) | 1


@helper
def _bits(number: int) -> int:
    count = 0
    while number:
        number, count = number & number - 1, count + 1
    return count


@helper
def _is_within(short: Bytes, long: Bytes) -> bool:
    """Whether the long word has all the letters of the short one, in order."""
    found = 0
    for letter in long:
        found += found < len(short) and letter == short[found]
    return found == len(short)


@helper
def edit_distance(a: Bytes, b: Bytes, rows: Longs) -> int:
    """The edit distance, in which swapping two neighbours is one edit."""
    for j in range(len(b) + 1):
        rows[0, j] = j
    for i in range(1, len(a) + 1):
        now, last, earlier = i % 3, (i - 1) % 3, (i + 1) % 3
        rows[now, 0] = i
        for j in range(1, len(b) + 1):
            cost = min(rows[last, j] + 1, rows[now, j - 1] + 1, rows[last, j - 1] + (a[i - 1] != b[j - 1]))
            if i > 1 and j > 1 and a[i - 1] == b[j - 2] and a[i - 2] == b[j - 1]:
                cost = min(cost, rows[earlier, j - 2] + 1)
            rows[now, j] = cost
    return int(rows[len(a) % 3, len(b)])
