"""The keys that a spelling is found by: its trigrams, the stems of its words, and its outline."""

import numpy as np
from numpy.typing import NDArray

from homonym.kernels.compiled import Bytes, Integer, UInts, helper, kernel
from homonym.kernels.hashing import combine
from homonym.text.names import WORD_BREAK
from homonym.text.sparse import term_of

Letters = NDArray[np.uint16]  # words, each followed by a WORD_BREAK

MOST_GRAMS = 256
_STEM, _OUTLINE = 5, 4  # letters of a word


@helper
def stem(letters: Letters, start: int, stop: int) -> int:
    key = 1
    for i in range(start, min(stop, start + _STEM)):
        key = key * 4099 + int(np.int64(letters[i]))
    return term_of(combine(key, 1))


@kernel
def list_grams(letters: Letters, grams: UInts) -> int:
    """A gram for each letter, with its two neighbours, and for each word's end, its stem."""
    start, window = 0, WORD_BREAK << 16 | (np.int64(letters[0]) if len(letters) else 0)
    for i in range(1, len(letters)):
        window = (window & 0xFFFFFFFF) << 16 | np.int64(letters[i])
        grams[i - 1] = term_of(combine(window, 0))
    for i in range(len(letters)):
        if letters[i] == WORD_BREAK:
            grams[i], start = stem(letters, start, i), i + 1
    return len(letters)


@helper
def outline(letters: Letters, first: int, stop: int) -> tuple[int, int]:
    """A key for the words' first letters in any order, without the words from `first` to `stop`; and their length.

    Inflected, reordered and shortened forms of a name share an outline, however common their trigrams are.
    """
    key = word = start = length = 0
    for i in range(len(letters)):
        if letters[i] == WORD_BREAK:
            if not first <= word < stop:
                key, length = key + stem(letters, start, min(i, start + _OUTLINE)), length + i + 1 - start
            word, start = word + 1, i + 1
    return combine(key, 2), length


@helper
def rarity_of(rarity: Bytes, gram: Integer) -> float:
    """The first half of the buckets is for grams."""
    return rarity[np.uint64(np.int64(gram) & len(rarity) // 2 - 1)] / 255  # type: ignore[no-any-return]
