"""Keys for the parts of names. A name is filed under some, and a mention asks for those that it could be a form of."""

from typing import NamedTuple

import numpy as np

from homonym.kernels.compiled import Bytes, Longs, helper, kernel
from homonym.names.comparison import LONGEST_ENDING, LONGEST_PREFIX, SHORTEST_STEM
from homonym.names.lexicon import word_key
from homonym.names.parsing import CORE, INITIAL, QUALIFIER
from homonym.names.words import ALL_CAPITALS, CASELESS, DOTTED, MOST_LETTERS, MOST_WORDS, Names, letters_of, sound_of

# A key stands for a word, in the mention's own spelling or a shorter one; for the initial of the first word with the
# last word; for all the words as one; or for their initials.
WHOLE_WORD, STEM, INITIAL_AND_LAST, WHOLE_NAME, INITIALS = range(5)

_KEYS_OF_A_WORD = 1 + LONGEST_ENDING + LONGEST_PREFIX
_VOWELS = sum(1 << letter - 96 for letter in b"aeiouy")


class Parts(NamedTuple):
    name: Longs
    word: Longs  # among all the names' words, or -1
    kind: Bytes
    key: Longs  # 32 bits


def list_parts(names: Names, *, asking: bool) -> Parts:
    room = len(names.words) * (_KEYS_OF_A_WORD if asking else 1) + 4 * len(names.traits)
    parts = Parts(np.empty(room, np.int64), np.empty(room, np.int64), np.empty(room, np.uint8), np.empty(room, "i8"))
    count = _list(names, asking, parts, np.empty(MOST_WORDS * MOST_LETTERS, np.uint8), np.empty(MOST_WORDS, np.uint8))
    return Parts(*(column[:count] for column in parts))  # type: ignore[arg-type]


@helper
def _stem_key(letters: Bytes) -> int:
    """Final vowels are left out, since endings mostly replace them."""
    stop = len(letters)
    while stop > SHORTEST_STEM and letters[stop - 1] > 96 and _VOWELS >> np.int64(letters[stop - 1]) - 96 & 1:
        stop -= 1
    return sound_of(letters[:stop])


@helper
def _put(parts: Parts, count: int, name: int, word: int, kind: int, key: int) -> int:
    if count and parts.key[count - 1] == key & 0xFFFFFFFF and parts.word[count - 1] == word >= 0:
        return count
    parts.name[count], parts.word[count], parts.kind[count], parts.key[count] = name, word, kind, key & 0xFFFFFFFF
    return count + 1


@kernel
def _list(names: Names, asking: bool, parts: Parts, joined: Bytes, initials: Bytes) -> int:
    count = 0
    for name in range(len(names.traits)):
        filled = words = last = 0
        for i in range(names.bounds[name], names.bounds[name + 1]):
            word, letters = names.words[i], letters_of(names, i)
            if word.role == CORE or (word.role == QUALIFIER and asking):
                count = _put(parts, count, name, i, WHOLE_WORD, _stem_key(letters))
            if word.role == CORE and asking:
                for cut in range(1, min(LONGEST_ENDING, len(letters) // 2, len(letters) - SHORTEST_STEM) + 1):
                    count = _put(parts, count, name, i, STEM, _stem_key(letters[: len(letters) - cut]))
                for cut in range(1, min(LONGEST_PREFIX, len(letters) - SHORTEST_STEM) + 1):
                    if word.flags & CASELESS:
                        count = _put(parts, count, name, i, STEM, _stem_key(letters[cut:]))
            if word.role <= INITIAL:
                for letter in letters:
                    joined[filled] = letter
                    filled += 1
                initials[words], words, last = letters[0], words + 1, i
        if words > 1:
            key = _stem_key(letters_of(names, last)) * 31 + int(np.int64(initials[0]))
            count = _put(parts, count, name, -1, INITIAL_AND_LAST, key)
            count = _put(parts, count, name, -1, WHOLE_NAME, _stem_key(joined[:filled]))
            # A long name is filed under its initials, and asks for an acronym. An acronym does the opposite.
            count = _put(parts, count, name, -1, INITIALS, word_key(initials[:words]) + 1 + asking)
            if asking and names.words[last].flags & DOTTED:  # `N. Fr. Pr.`, `Paul G.`
                count = _put(parts, count, name, -1, INITIALS, word_key(initials[:words]) + 1)
        elif words and names.words[last].flags & ALL_CAPITALS:
            count = _put(parts, count, name, -1, INITIALS, word_key(joined[:filled]) + 2 - asking)
    return count
