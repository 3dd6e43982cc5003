"""A word as pieces of a multilingual vocabulary, the longest first (WordPiece). A piece is known by a hash."""

from typing import NamedTuple

import numpy as np

from homonym.kernels.compiled import Ints, Longs, UInts, helper, kernel
from homonym.names.lexicon import BUCKET_SHIFT, EMPTY_KEY
from homonym.text.characters import CODE_POINT, INVISIBLE, CharacterTable, character_table, describe
from homonym.text.tokens import CAPITALISED, LOWER_CASE, MIXED_CASE, UPPER_CASE, Tokens

# How a piece is written. Any piece but a word's first is INNER.
INNER, PLAIN, WITH_CAPITAL, IN_CAPITALS = range(4)
# What is kept of a word: three pieces, and how many it has as written and in the other case.
FIRST, LAST, FIRST_IN_OTHER_CASE, COUNT, COUNT_IN_OTHER_CASE = range(5)
SLOTS = 3

_LONGEST_PIECE, _LONGEST_WORD = 24, 48


class Vocabulary(NamedTuple):
    """Piece i + 1 has the key `keys[i]`. Piece 0 stands for none."""

    keys: UInts  # sorted
    directory: Longs  # bounds on the keys with the same upper half


def vocabulary_of(keys: UInts) -> Vocabulary:
    return Vocabulary(keys, np.append(0, np.cumsum(np.bincount(keys >> BUCKET_SHIFT, minlength=1 << BUCKET_SHIFT))))


def piece_key(piece: str, writing: int) -> int:
    key = EMPTY_KEY + writing
    for character in piece:
        key = _extend(character_table(), key, ord(character))
    return key


def split_words(vocabulary: Vocabulary, characters: UInts, tokens: Tokens, chosen: Longs) -> Ints:
    pieces = np.zeros((len(chosen), 5), np.int32)
    _split_words(character_table(), vocabulary, characters, tokens, chosen, pieces)
    return pieces


@kernel
def _extend(table: CharacterTable, key: int, character: int) -> int:
    """Letters are case-folded and decomposed, so that every Unicode form of a word has the same pieces."""
    kind, low, high = describe(table, character)
    if low == high and kind != INVISIBLE:
        key = (key ^ character) * 0x01000193 & 0xFFFFFFFF
    for place in range(low, high):
        key = (key ^ int(np.int64(table.folded[place])) & CODE_POINT) * 0x01000193 & 0xFFFFFFFF
    return key


@kernel
def _longest(table: CharacterTable, vocabulary: Vocabulary, letters: UInts, writing: int) -> tuple[int, int]:
    """The longest piece that the letters start with, and its length. An unknown character is skipped."""
    key, piece, length = EMPTY_KEY + writing, 0, 1
    for position in range(min(len(letters), _LONGEST_PIECE)):
        key = _extend(table, key, int(np.int64(letters[position])))
        if position + 1 < len(letters) and 0x300 <= letters[position + 1] < 0x370:  # an accent stays with its letter
            continue
        for place in range(vocabulary.directory[key >> BUCKET_SHIFT], vocabulary.directory[(key >> BUCKET_SHIFT) + 1]):
            if np.int64(vocabulary.keys[place]) == key:
                piece, length = place + 1, position + 1
    return piece, length


@helper
def _split(table: CharacterTable, vocabulary: Vocabulary, letters: UInts, writing: int) -> tuple[int, int, int]:
    first, position = _longest(table, vocabulary, letters, writing)
    if writing == IN_CAPITALS and position < len(letters):  # no known acronym: a word of a headline, perhaps
        first, position = _longest(table, vocabulary, letters, WITH_CAPITAL)
    last, count = 0, 1
    while position < len(letters):
        last, length = _longest(table, vocabulary, letters[position:], INNER)
        position, count = position + length, count + 1
    return first, last, count


@kernel
def _split_words(
    table: CharacterTable, vocabulary: Vocabulary, characters: UInts, tokens: Tokens, chosen: Longs, out: Ints
) -> None:
    for row in range(len(chosen)):
        start, shape = tokens.start[chosen[row]], tokens.shape[chosen[row]]
        letters = characters[start : min(tokens.end[chosen[row]], start + _LONGEST_WORD)]
        capital = CAPITALISED <= shape <= MIXED_CASE
        writing = IN_CAPITALS if shape == UPPER_CASE else WITH_CAPITAL if capital else PLAIN
        out[row, FIRST], out[row, LAST], out[row, COUNT] = _split(table, vocabulary, letters, writing)
        if capital or shape == LOWER_CASE:
            first, _, count = _split(table, vocabulary, letters, PLAIN if capital else WITH_CAPITAL)
            out[row, FIRST_IN_OTHER_CASE], out[row, COUNT_IN_OTHER_CASE] = first, count
