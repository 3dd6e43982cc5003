"""The words of a name: each spelled in Latin letters, with how it is written and what the word lists say of it."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from homonym.kernels.compiled import Bytes, Longs, UInts, helper, kernel, slicing_helper
from homonym.names.lexicon import EMPTY_KEY, WordLists, facts_of, place_of, word_key
from homonym.text.characters import (
    DIGIT,
    INVISIBLE,
    LOWER,
    MARK,
    NEWLINE,
    SPACE,
    UNSPACED,
    UPPER,
    CharacterTable,
    describe,
)

MOST_WORDS, MOST_LETTERS = 20, 40  # the rest of a name, or of a word, is left out

# Flags on how a word is written, above those of the word lists.
(
    CAPITAL,
    ALL_CAPITALS,  # or at least two, in a short word
    CASELESS,
    DIGITS,  # it is a number
    DOTTED,
    BRACKETED,
    AFTER_COMMA,
    AFTER_COLON,  # or after another mark that opens a subtitle
    AFTER_SLASH,
) = (1 << bit for bit in range(16, 25))

WORD = np.dtype(
    [
        ("start", "i8"),  # in the letters
        ("key", "i8"),  # of its long form; a number's value
        ("sound", "i8"),
        ("flags", "i4"),
        ("alphabet", "i4"),  # a bit for each letter that it has
        ("weight", "f4"),  # how much it says about who is meant
        ("length", "i2"),
        ("role", "i2"),
    ]
)
Words = NDArray[Any]


class Names(NamedTuple):
    bounds: Longs  # on each name's words
    words: Words
    letters: Bytes
    traits: Bytes  # of each name


_A, _C, _E, _F, _H, _I, _J, _K, _L, _M, _N, _O, _P, _Q, _R, _S, _T, _U, _V, _W, _Y, _Z = b"acefhijklmnopqrstuvwyz"
_SOUNDS = np.frombuffer(bytes.maketrans(b"cqzwfyj105", b"kksvviilos"), np.uint8).astype(np.int64)
_BREAKS = (ord("-"), ord("¬"), 0xAD, 0x2010)
_APOSTROPHES = (ord("'"), ord("’"))
_OPENING, _CLOSING = (ord("("), ord("["), ord("（")), (ord(")"), ord("]"), ord("）"))
_DOT, _COMMA, _SLASH, _COLONS = ord("."), ord(","), ord("/"), (ord(":"), ord(";"), ord("–"))


@kernel
def sound_of(letters: Bytes) -> int:
    """A key that is the same for most transliterations of a word, and for the commonest errors of scanning."""
    key, previous, last = EMPTY_KEY, 0, len(letters) - 1
    for i in range(len(letters)):
        letter = np.int64(letters[i])
        before = np.int64(letters[i - 1]) if i > 0 else np.int64(0)
        after = np.int64(letters[i + 1]) if i < last else np.int64(0)
        silent = (letter == _E and before in (_A, _O, _U)) or (letter == _H and i > 0)
        silent |= (letter == _C and before == _S and after == _H) or (letter == _Z and before == _C)
        silent |= (letter == _T and after in (_Z, _C)) or (letter == _N and before == _R)
        silent |= letter == _O and after == _U
        sound = _M if letter == _R and after == _N else _V if letter == _P and after == _H else _SOUNDS[letter]
        if not silent and sound != previous:
            key, previous = (key ^ sound) * 0x01000193 & 0xFFFFFFFF, sound
    return key


@slicing_helper
def letters_of(names: Names, word: int) -> Bytes:
    return names.letters[names.words[word].start : names.words[word].start + names.words[word].length]


@kernel
def describe_word(lists: WordLists, names: Names, number: int) -> None:
    """Fill in what follows from a word's letters."""
    word, letters = names.words[number], letters_of(names, number)
    key, alphabet, value = word_key(letters), 0, 0
    for letter in letters:
        alphabet |= 1 << (int(np.int64(letter)) & 31) % 31
        value = value * 10 + int(np.int64(letter)) - 48 & 0xFFFFFFFF if letter < 58 else value
    place = place_of(lists.short_forms, key) if len(letters) < 10 else -1
    word.flags = word.flags & ~0xFFFF | facts_of(lists, key)
    word.key = value if word.flags & DIGITS else key if place < 0 else np.int64(lists.long_forms[place])
    word.sound, word.alphabet, word.weight, word.role = sound_of(letters), alphabet, 1, 0


@kernel
def scan_words(table: CharacterTable, lists: WordLists, text: UInts, names: Names, count: int, filled: int) -> int:
    """Append a name's words to the `count` so far, and its letters to the `filled`. Returns the new count."""
    position, first, marks, depth = 0, count, 0, 0
    while position < len(text) and count < first + MOST_WORDS:
        character = int(np.int64(text[position]))
        if describe(table, character)[0] < UNSPACED:
            depth = max(depth + (character in _OPENING) - (character in _CLOSING), 0)
            is_dash = character == _BREAKS[0] and position > 0 and text[position - 1] == 32
            marks |= AFTER_COMMA * (character == _COMMA) | AFTER_SLASH * (character == _SLASH)
            marks |= AFTER_COLON * (character in _COLONS or is_dash)
            position += 1
            continue
        start, upper, lower, digits, leading = filled, 0, 0, 0, 0
        capital = describe(table, character)[0] == UPPER
        while position < len(text):
            character = int(np.int64(text[position]))
            kind = describe(table, character)[0]
            resumed = _after_line_break(table, text, position + 1) if character in _BREAKS else 0
            if resumed:
                position = resumed
                continue
            if kind < UNSPACED and kind != MARK and kind != INVISIBLE:
                break
            upper, lower, digits = upper + (kind == UPPER), lower + (kind == LOWER), digits + (kind == DIGIT)
            leading += kind == DIGIT and upper + lower == 0
            if character > 0xFFFF:  # a rare script keeps its letters apart, and no more
                names.letters[filled] = _A + character % 26
                filled += filled < start + MOST_LETTERS
            else:
                for place in range(lists.latin_bounds[character], lists.latin_bounds[character + 1]):
                    names.letters[filled] = lists.latin[place]
                    filled += filled < start + MOST_LETTERS
            position += 1
        length = filled - start
        is_number = leading == digits > 0 and length - digits <= 2 * (lower > 0)  # also 8th and 12a
        flags = marks * (count > first) | BRACKETED * (depth > 0) | CAPITAL * capital | DIGITS * is_number
        flags |= CASELESS * (upper + lower + digits == 0) | ALL_CAPITALS * (upper > 1 and lower < upper)
        flags |= DOTTED * (position < len(text) and text[position] == _DOT)
        if length > 1 and position + 1 < len(text) and np.int64(text[position]) in _APOSTROPHES:
            position = _after_ending(table, text, position + 1)
        if length:
            word = names.words[count]
            word.start, word.length, word.flags = start, length, flags
            describe_word(lists, names, count)
            count, marks = count + 1, 0
    return count


@helper
def _after_line_break(table: CharacterTable, text: UInts, position: int) -> int:
    """Where a word that is broken at the end of a line goes on, or 0."""
    broken = False
    while position < len(text) and describe(table, text[position])[0] in (SPACE, NEWLINE):
        broken |= describe(table, text[position])[0] == NEWLINE
        position += 1
    return position if broken and position < len(text) and describe(table, text[position])[0] == LOWER else 0


@helper
def _after_ending(table: CharacterTable, text: UInts, position: int) -> int:
    """Skip what an apostrophe adds to a name, as in `Tamm's` and `Ankara'da`."""
    while position < len(text) and describe(table, text[position])[0] == LOWER:
        position += 1
    return position
