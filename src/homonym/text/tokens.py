"""Tokens in any script, by one scan of a UTF-32 array, whose positions are Python's string offsets."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from homonym.kernels.compiled import Bytes, Longs, UInts, allocating_kernel, helper, kernel
from homonym.kernels.hashing import combine, hash_ranges
from homonym.text.characters import (
    ACCENT,
    CODE_POINT,
    DIGIT,
    INVISIBLE,
    LOWER,
    MARK,
    NEWLINE,
    REORDERABLE,
    SPACE,
    STOP,
    UNSPACED,
    UPPER,
    CharacterTable,
    character_table,
    describe,
)

# Shapes. A token is a word if its shape is above PUNCTUATION. CASELESS words are of a script without case.
PUNCTUATION, NUMBER, LOWER_CASE, CAPITALISED, UPPER_CASE, MIXED_CASE, CASELESS, SINGLE_CHARACTER = range(8)

# Bits of what lies before a token.
AFTER_SPACE, AFTER_STOP, AFTER_LINE, AFTER_PARAGRAPH = 1, 2, 4, 8
RECASED = 16  # the shape is a guess: the text around is all in one case
_OPENING = AFTER_SPACE | AFTER_STOP | AFTER_LINE | AFTER_PARAGRAPH

_STEM_LETTERS = 5
_FNV_PRIME = np.uint64(0x100000001B3)


class Texts(NamedTuple):
    """Strings end to end: number i is `characters[bounds[i]:bounds[i + 1]]`."""

    characters: UInts
    bounds: Longs


class Tokens(NamedTuple):
    """The tokens of several ranges of characters: range i has those from `bounds[i]` to `bounds[i + 1]`."""

    bounds: Longs
    start: Longs  # positions in the whole array of characters
    end: Longs
    word: Longs  # the key of the case-folded, decomposed token
    bare: Longs  # the same without accents
    stem: Longs  # the same for its first five letters, which inflection mostly leaves alone
    shape: Bytes
    gap: Bytes


def pack(strings: Sequence[str]) -> Texts:
    bounds = np.zeros(len(strings) + 1, np.int64)
    np.cumsum(np.fromiter(map(len, strings), np.int64, len(strings)), out=bounds[1:])
    encoded = bytearray("".join(strings).encode("utf-32-le", "surrogatepass"))
    return Texts(np.frombuffer(encoded, np.uint32), bounds)


def hash_strings(strings: Sequence[str]) -> Longs:
    """A key for each string, exactly as it is spelled."""
    return hash_ranges(*pack(strings))


def tokenize(texts: Texts) -> Tokens:
    return tokenize_ranges(texts.characters, texts.bounds[:-1], texts.bounds[1:])


def tokenize_ranges(characters: UInts, starts: Longs, ends: Longs) -> Tokens:
    """Tokenise each range by itself, so that a mention may begin or end inside a word."""
    most = int((ends - starts).sum())  # pages that stay untouched cost no memory
    wide = [np.empty(most, np.int64) for _ in range(5)]
    narrow = [np.empty(most, np.uint8) for _ in range(2)]
    tokens = Tokens(np.zeros(len(starts) + 1, np.int64), *wide, *narrow)  # type: ignore[arg-type]
    _scan(character_table(), characters, starts, ends, tokens)
    return Tokens(tokens.bounds, *(column[: tokens.bounds[-1]] for column in tokens[1:]))  # type: ignore[arg-type]


@allocating_kernel
def name_keys(tokens: Tokens) -> Longs:
    """The alias key of each range: equal for names that differ only in case, spacing or Unicode form."""
    keys = np.zeros(len(tokens.bounds) - 1, np.int64)
    for i in range(len(keys)):
        for token in range(tokens.bounds[i], tokens.bounds[i + 1]):
            keys[i] = combine(keys[i], tokens.word[token])
    return keys


@kernel
def _scan(table: CharacterTable, characters: UInts, starts: Longs, ends: Longs, tokens: Tokens) -> None:
    count = 0
    for i in range(len(starts)):
        position, end, gap = starts[i], ends[i], _OPENING
        while position < end:
            first = SPACE if characters[position] == 32 else describe(table, characters[position])[0]
            if first <= INVISIBLE:
                if first == SPACE:
                    gap |= AFTER_SPACE
                elif first == NEWLINE and not (characters[position] == 10 and _follows_return(characters, position)):
                    gap |= _OPENING if gap & AFTER_LINE else AFTER_SPACE | AFTER_LINE
                position += 1
                continue
            tokens.start[count] = position
            letters, stem, marks, accents = np.uint64(0), np.uint64(0), 0, 0
            upper = lower = digits = length = 0
            last = position
            while position < end:
                kind, low, high = describe(table, characters[position])
                if kind == INVISIBLE:
                    position += 1
                    continue
                if length > 0 and kind != MARK and (kind < DIGIT or first < DIGIT):
                    break
                if low == high:
                    letters = (letters ^ np.uint64(characters[position])) * _FNV_PRIME
                for place in range(low, high):
                    folded = np.int64(table.folded[place])
                    if folded & ACCENT:
                        accents ^= combine(np.int64(letters), folded)
                    elif folded & REORDERABLE:
                        marks ^= combine(np.int64(letters), folded)
                    else:
                        letters = (letters ^ np.uint64(folded & CODE_POINT)) * _FNV_PRIME
                upper += kind == UPPER
                lower += kind == LOWER
                digits += kind == DIGIT
                length += kind != MARK or length == 0
                position += 1
                stem = letters if length <= _STEM_LETTERS else stem
                while first >= DIGIT and position < end and 97 <= characters[position] <= 122:  # a to z, faster
                    letters = (letters ^ np.uint64(characters[position])) * _FNV_PRIME
                    position, lower, length = position + 1, lower + 1, length + 1
                    stem = letters if length <= _STEM_LETTERS else stem
                last = position
            bare = combine(np.int64(letters), marks)
            tokens.end[count] = last
            tokens.bare[count] = bare
            tokens.stem[count] = combine(np.int64(stem), 0)
            tokens.word[count] = combine(bare, accents) if accents else bare
            tokens.shape[count] = _shape(first, upper, lower, digits, length)
            tokens.gap[count] = gap
            # An opening quote or bracket leaves the next word at the start of its sentence.
            gap = AFTER_STOP if first == STOP or (first < UNSPACED and gap & AFTER_STOP) else 0
            count += 1
        tokens.bounds[i + 1] = count


@helper
def _follows_return(characters: UInts, position: int) -> bool:
    return position > 0 and characters[position - 1] == 13


@helper
def _shape(first: int, upper: int, lower: int, digits: int, length: int) -> int:
    if first < UNSPACED:
        return PUNCTUATION
    if first == UNSPACED:
        return SINGLE_CHARACTER
    if digits == length:
        return NUMBER
    if upper == 0:
        return LOWER_CASE if lower else CASELESS
    if lower == 0 and upper > 1:
        return UPPER_CASE
    return CAPITALISED if first == UPPER and upper == 1 else MIXED_CASE
