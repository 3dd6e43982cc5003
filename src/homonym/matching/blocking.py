"""Which of a list's names are worth comparing with a name: those that share its rarer keys."""

from typing import NamedTuple

import numpy as np

from homonym.kernels.compiled import Bytes, Floats, Ints, Longs, UInts, helper, kernel
from homonym.kernels.hashing import combine
from homonym.kernels.sorting import keep_best
from homonym.names.lexicon import GIVEN_NAME, WordLists, word_key, word_lists
from homonym.names.parsing import CORE, INITIAL, NUMERAL, PARTICLE, QUALIFIER
from homonym.names.words import ALL_CAPITALS, MOST_LETTERS, MOST_WORDS, Names, letters_of, sound_of
from homonym.storage.tables import Ragged, distinct, owners

NAME_BITS = 28  # a row of the index is a key above a name's number
_NAME_MASK, _KEY_MASK = (1 << NAME_BITS) - 1, (1 << 63 - NAME_BITS) - 1
_MOST_KEYS = 96  # of one name
_PAIRED = 4  # words of a name: the first ones, and the last
_LONGEST_SHORT_WORD = 10  # a longer one keeps its start or its end whole
_MOST_FULL_NAMES = 6  # of a nickname
_MOST_BEARERS = 300  # a commoner key is passed over
_MOST_NAMESAKES = 1000
_CANDIDATES = 20  # beside the namesakes
_WHOLE, _WORD, _HEAD, _TAIL, _INITIAL, _FORENAME, _ACRONYM, _ENDS, _SHORTENED = range(9)


class _Room(NamedTuple):
    keys: Longs  # a small hash table of the names that have votes
    votes: Floats
    used: Longs
    best: Ints
    best_votes: Floats


def keys_of(names: Names) -> Ragged:
    """Each name's keys. The first stands for the whole name."""
    keys = Ragged(np.zeros(len(names.traits) + 1, np.int64), np.empty(_MOST_KEYS * len(names.traits), np.int64))
    _list_keys(word_lists(), names, keys, np.empty(MOST_WORDS * MOST_LETTERS, np.uint8), np.empty(_PAIRED, np.int64))
    return Ragged(keys.bounds, keys.values[: keys.bounds[-1]].copy())


def index_rows(keys: Ragged, first: int) -> Longs:
    """For names that are numbered from `first`. The index is all such rows, sorted."""
    return distinct(keys.values << NAME_BITS | owners(keys.bounds) + first)


def find_candidates(index: Longs, keys: Ragged, below: Longs) -> Ragged:
    """For each name, some of the list's whose numbers are `below` its limit."""
    order, ranges = np.argsort(keys.values), np.empty((2, len(keys.values)), np.int64)
    low = keys.values[order] << NAME_BITS  # searches in order share their first steps
    ranges[0, order] = np.searchsorted(index, low)
    ranges[1, order] = np.searchsorted(index, low | below[owners(keys.bounds)[order]])
    whole = keys.bounds[:-1][np.diff(keys.bounds) > 0]
    size = np.minimum(ranges[1, whole] - ranges[0, whole], _MOST_NAMESAKES).sum() + _CANDIDATES * len(below)
    found = Ragged(np.zeros(len(below) + 1, np.int64), np.empty(size, np.int64))
    slots = 1 << (_MOST_KEYS * _MOST_BEARERS + _MOST_NAMESAKES).bit_length()
    best = np.empty(_CANDIDATES, np.int32), np.empty(_CANDIDATES, np.float32)
    _vote(
        index,
        keys.bounds,
        ranges,
        _Room(np.full(slots, -1), np.zeros(slots, "f4"), np.empty(slots, "i8"), *best),
        found,
    )
    return Ragged(found.bounds, found.values[: found.bounds[-1]])


@kernel
def _vote(index: Longs, bounds: Longs, ranges: Longs, room: _Room, found: Ragged) -> None:
    count, mask = 0, len(room.keys) - 1
    for name in range(len(bounds) - 1):
        used = 0
        for key in range(bounds[name], bounds[name + 1]):
            start, size, is_whole = ranges[0, key], ranges[1, key] - ranges[0, key], key == bounds[name]
            if size > _MOST_BEARERS and not is_whole:
                continue
            vote = 1 / np.log(size + 2.0)
            for row in range(start, start + min(size, _MOST_NAMESAKES)):
                other = index[row] & _NAME_MASK
                slot = other * 40503 & mask
                while room.keys[slot] >= 0 and room.keys[slot] != other:
                    slot = slot + 1 & mask
                if room.keys[slot] < 0:
                    room.keys[slot], room.votes[slot], room.used[used] = other, 0, slot
                    used += 1
                room.votes[slot] += vote
                if is_whole:  # only context tells namesakes apart, so all are kept
                    found.values[count], room.votes[slot] = other, -1e9
                    count += 1
        for place in range(_CANDIDATES):
            room.best_votes[place] = 0
        for place in range(used):
            slot = room.used[place]
            keep_best(room.best, room.best_votes, room.keys[slot], room.votes[slot])
            room.keys[slot] = -1
        for place in range(_CANDIDATES):
            if room.best_votes[place] > 0:
                found.values[count] = room.best[place]
                count += 1
        found.bounds[name + 1] = count


@helper
def _put(keys: Longs, count: int, kind: int, first: int, second: int) -> int:
    keys[count] = combine(first * 16 + kind, second) & _KEY_MASK
    return count + 1


@helper
def _key_without(letters: Bytes, place: int) -> int:
    key = 0
    for i in range(len(letters)):
        key = key if i == place else (key * 131 + int(np.int64(letters[i]))) & 0xFFFFFFFFFFFF
    return key


@helper
def _first_at_least(keys: UInts, key: int) -> int:
    low, high = 0, len(keys)
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if int(np.int64(keys[middle])) < key else (low, middle)
    return low


@kernel
def _list_keys(lists: WordLists, names: Names, found: Ragged, joined: Bytes, paired: Longs) -> None:
    """A pair of words is filed with either cut to its start or its end, so that one misspelling leaves a key whole."""
    count, keys, words = 0, found.values, names.words
    for name in range(len(names.traits)):
        low, high = names.bounds[name], names.bounds[name + 1]
        filled = chosen = core = initials = two = 0
        for i in range(low, high):
            role = words[i].role
            if role <= INITIAL or (role == PARTICLE and i == low and words[i].length < 3):
                for letter in letters_of(names, i):
                    joined[filled] = letter
                    filled += 1
                two = filled if i <= low + 1 else two
            if role <= INITIAL:
                core, initials = core + 1, (initials * 131 + int(np.int64(names.letters[words[i].start]))) & 0xFFFFFFFF
            if role <= INITIAL or (role in (QUALIFIER, NUMERAL) and chosen < _PAIRED):
                paired[min(chosen, _PAIRED - 1)] = i
                chosen = min(chosen + 1, _PAIRED)
        if filled:
            whole = joined[:filled]
            count = _put(keys, count, _WHOLE, sound_of(whole), 0)
            count = _put(keys, count, _WORD, sound_of(joined[:two]), 0) if two else count  # `Wal-Mart Stores`
            count = _put(keys, count, _HEAD, word_key(whole[:5]), 0)
            if core <= 2:
                count = _put(keys, count, _TAIL, word_key(whole[max(filled - 5, 0) :]), 0)
                count = _put(keys, count, _ENDS, word_key(whole[:2]), word_key(whole[max(filled - 2, 0) :]))
            if core == 1 and 3 <= filled <= _LONGEST_SHORT_WORD:
                for left_out in range(filled + 1):  # words one edit apart are the same with a letter left out
                    count = _put(keys, count, _SHORTENED, _key_without(whole, left_out), 0)
            if core == 1 and words[paired[0]].flags & ALL_CAPITALS:
                initials = 0
                for letter in whole:
                    initials = (initials * 131 + int(np.int64(letter))) & 0xFFFFFFFF
            if core > 2 or (core == 1 and words[paired[0]].flags & ALL_CAPITALS):
                count = _put(keys, count, _ACRONYM, initials, 0)
            for i in range(low, high):
                if words[i].role == CORE:
                    count = _put(keys, count, _WORD, words[i].sound, 0)
            for one in range(chosen):
                word = words[paired[one]]
                for other in range(chosen):
                    letters = letters_of(names, paired[other])
                    if one != other and word.role != INITIAL:
                        count = _put(keys, count, _INITIAL, word.sound, int(np.int64(letters[0])))
                        if len(letters) > 1:
                            count = _put(keys, count, _HEAD, word.sound, word_key(letters[:3]))
                            count = _put(keys, count, _TAIL, word.sound, word_key(letters[max(len(letters) - 3, 0) :]))
            if chosen > 1:
                forename, surname = words[paired[0]], words[paired[chosen - 1]]
                count = _put(keys, count, _FORENAME, surname.sound, forename.key)
                start = _first_at_least(lists.short_names, forename.key) if forename.flags & GIVEN_NAME else 1 << 30
                for place in range(start, min(start + _MOST_FULL_NAMES, len(lists.short_names))):
                    if int(np.int64(lists.short_names[place])) == forename.key:
                        count = _put(keys, count, _FORENAME, surname.sound, int(np.int64(lists.full_names[place])))
        found.bounds[name + 1] = count
