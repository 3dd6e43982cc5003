"""Keys for a name or a field's value, and for its words. A state stores terms made of them, so they cannot change."""

import functools
from typing import NamedTuple

import numpy as np

from homonym.kernels.compiled import Bools, Longs, UInts, kernel
from homonym.kernels.hashing import combine
from homonym.storage.tables import group_rows, owners
from homonym.text.characters import ACCENT, CODE_POINT, INVISIBLE, CharacterTable, character_table, describe
from homonym.text.tokens import LOWER_CASE, PUNCTUATION, Texts, Tokens, pack, tokenize

# These are no context at all. Those of other languages are discounted for being frequent.
_FUNCTION_WORDS = """the a about after all also am an and any are as at be because been before being between both but
by can could did do does for from had has have he her here him his how i if in into is it its may me more most much my
no not of on only or other our out over s said she should so some such t than that their them then there these they
this those through to under up us very was we were what when where which while who whom whose will with would you
your"""

_BASE = 1_000_003


class Words(NamedTuple):
    """The words of names, without function words: name i has those from `bounds[i]` to `bounds[i + 1]`."""

    bounds: Longs
    bare: Longs
    stem: Longs  # without a final s
    start: Longs
    end: Longs


class Keys(NamedTuple):
    exact: Longs  # all its letters, whatever their case, accents and spacing
    loose: Longs  # the same without function words and plurals


def is_function_word(bare: Longs) -> Bools:
    known = np.sort(_function_words())
    found: Bools = known[np.searchsorted(known[:-1], bare)] == bare
    return found


def spell(names: Texts) -> tuple[Words, Keys]:
    tokens = tokenize(names)
    count = len(names.bounds) - 1
    owner = owners(tokens.bounds)
    signs = np.isin(names.characters[tokens.start], [ord("+"), ord("#")])  # C++ is not C
    spelled = (tokens.shape > PUNCTUATION) | signs
    minor = (tokens.shape == LOWER_CASE) & is_function_word(tokens.bare) | (tokens.bare == _function_words()[0])
    kept = spelled & ~minor
    for fallback in (spelled, True):
        kept |= fallback & (np.bincount(owner[kept], minlength=count) == 0)[owner]
    bare, start, end = (column[kept].astype(np.int64) for column in (tokens.bare, tokens.start, tokens.end))
    words = Words(group_rows(owner[kept], count), bare, np.zeros_like(bare), start, end)
    keys = Keys(*np.zeros((2, count), np.int64))
    _spell(character_table(), names.characters, tokens, spelled | kept, kept, words, keys)
    return words, keys


@functools.cache
def _function_words() -> Longs:
    return tokenize(pack([_FUNCTION_WORDS])).bare


@kernel
def _spell(
    table: CharacterTable, characters: UInts, tokens: Tokens, spelled: Bools, kept: Bools, words: Words, keys: Keys
) -> None:
    word = 0
    for name in range(len(keys.exact)):
        exact = loose = 0
        for token in range(tokens.bounds[name], tokens.bounds[name + 1]):
            if not spelled[token]:
                continue
            stem = length = last = before = shorter = loose_shorter = 0
            longer = loose
            for position in range(tokens.start[token], tokens.end[token]):
                kind, low, high = describe(table, characters[position])
                for place in range(low, max(high, low + 1)):
                    letter = int(np.int64(characters[position] if low == high else table.folded[place]))
                    if letter & ACCENT or kind == INVISIBLE:
                        continue
                    before, last, length = last, letter & CODE_POINT, length + 1
                    shorter, loose_shorter = stem, longer
                    stem, longer, exact = stem * _BASE + last, longer * _BASE + last, exact * _BASE + last
            if kept[token]:
                plural = length > 3 and last == ord("s") and before != ord("s")
                loose, words.stem[word] = loose_shorter if plural else longer, combine(shorter if plural else stem, 0)
                word += 1
        keys.exact[name], keys.loose[name] = combine(exact, 0), combine(loose, 0)
