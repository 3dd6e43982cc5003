"""Names as words, and how well two of them agree."""

import functools
from typing import NamedTuple

import numpy as np

from homonym.kernels.compiled import Bools, Bytes, Floats, Integer, Ints, Longs, UInts, helper, kernel
from homonym.kernels.hashing import combine
from homonym.learn.features import AGAINST, EITHER, FOR, Feature
from homonym.storage.tables import group_rows, owners
from homonym.text.characters import ACCENT, CODE_POINT, INVISIBLE, CharacterTable, character_table, describe
from homonym.text.tokens import (
    CAPITALISED,
    LOWER_CASE,
    MIXED_CASE,
    NUMBER,
    PUNCTUATION,
    SINGLE_CHARACTER,
    UPPER_CASE,
    Texts,
    Tokens,
    pack,
    tokenize,
)

# Rarity tells such words apart in any language, but only in a collection of some size.
_FUNCTION_WORDS = """the a about after all also am an and any are as at be because been before being between both but
by can could did do does for from had has have he her here him his how i if in into is it its may me more most much my
no not of on only or other our out over s said she should so some such t than that their them then there these they
this those through to under up us very was we were what when where which while who whom whose will with would you
your"""

MOST_WORDS = 12
_PREFIX_LETTERS = 4
_BASE = 1_000_003
_LIKENESS_OF_A_VARIANT = 0.62

# What `align` measures, from the first name's side.
ALIGNMENT = (
    Feature("cover", FOR, "the share of its words that are matched, by rarity"),
    Feature("head", FOR, "how well the last words match"),
    Feature("first_word", FOR, "how well the first words match"),
    Feature("initials", EITHER, "a word is matched by an initial"),
    Feature("variants", EITHER, "a word is matched by another spelling"),
    Feature("number_left", AGAINST, "a number or a short code is unmatched"),
    Feature("rarest_left", AGAINST, "the rarity of its rarest unmatched word"),
    Feature("capital_left", AGAINST, "a word that is not in lower case is unmatched"),
)
COVER, HEAD, FIRST, INITIALS, VARIANTS, NUMBERS, RAREST_LEFT, CAPITALS_LEFT = range(len(ALIGNMENT))

# What `describe_names` measures.
NAME_FEATURES = (
    Feature("name_length", EITHER, "the log of its name's number of words"),
    Feature("lower_case", EITHER, "the share of those in lower case"),
    Feature("capitalised", EITHER, "the share that is capitalised"),
    Feature("upper_case", EITHER, "the share in upper case"),
    Feature("numbers", EITHER, "the share of numbers"),
    Feature("function_words", EITHER, "the share of function words"),
    Feature("word_length", EITHER, "their mean log length"),
    Feature("rarity", FOR, "their mean rarity"),
)


class Words(NamedTuple):
    """The words of names, without function words: name i has those from `bounds[i]` to `bounds[i + 1]`."""

    bounds: Longs
    bare: Longs
    stem: Longs  # without a final s
    prefix: Longs
    initial: Longs
    bigrams: Longs  # a bit for each pair of letters
    length: Longs
    shape: Bytes


class Keys(NamedTuple):
    """Each name's keys. The `acronym` of a long form equals the `loose` key of its short form."""

    exact: Longs  # all its letters, whatever their case, accents and spacing
    loose: Longs  # the same without function words and plurals
    acronym: Longs


class Names(NamedTuple):
    """The distinct names of a collection."""

    words: Words
    keys: Keys
    rarity: Floats  # of each word, among the names
    features: Floats  # a row for each name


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
    columns = [np.zeros(int(kept.sum()), np.int64) for _ in range(5)]
    bounds = group_rows(owner[kept], count)
    words = Words(bounds, tokens.bare[kept], *columns, tokens.shape[kept])  # type: ignore[call-arg, arg-type]
    keys = Keys(*np.zeros((3, count), np.int64))
    _spell(character_table(), names.characters, tokens, spelled | kept, kept, words, keys)
    return words, keys


def describe_names(names: Texts) -> Names:
    words, keys = spell(names)
    count = len(keys.exact)
    _, stems, seen = np.unique(words.stem, return_inverse=True, return_counts=True)
    rarity = (np.log((min(count, 5000) + 50) / np.minimum(seen[stems] * min(1, 5000 / count) ** 0.5, 50).clip(1))) / 8
    owner = owners(words.bounds)
    length = np.maximum(np.diff(words.bounds), 1)
    shares = (
        words.shape == LOWER_CASE,
        (words.shape == CAPITALISED) | (words.shape >= MIXED_CASE),  # or of a script without case
        words.shape == UPPER_CASE,
        words.shape == NUMBER,
        is_function_word(words.bare),
        np.log(np.where(words.shape == SINGLE_CHARACTER, 5, words.length).clip(1, 12)) / 2,
        rarity,
    )
    # Three characters of a script without spaces say about as much as two words.
    span = np.bincount(owner, np.where(words.shape == SINGLE_CHARACTER, 0.6, 1), count)
    features = [np.log(span.clip(1, 8)), *(np.bincount(owner, share, count) / length for share in shares)]
    return Names(words, keys, rarity.astype(np.float32), np.stack(features, axis=1).astype(np.float32))


@functools.cache
def _function_words() -> Longs:
    return tokenize(pack([_FUNCTION_WORDS])).bare


@kernel
def _spell(
    table: CharacterTable, characters: UInts, tokens: Tokens, spelled: Bools, kept: Bools, words: Words, keys: Keys
) -> None:
    word = 0
    for name in range(len(keys.exact)):
        exact = loose = acronym = 0
        for token in range(tokens.bounds[name], tokens.bounds[name + 1]):
            if not spelled[token]:
                continue
            stem = prefix = initial = bigrams = length = last = before = shorter = loose_shorter = 0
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
                    bigrams |= 1 << (before * 31 + last * 7) % 61
                    initial = initial or last
                    prefix = stem if length <= _PREFIX_LETTERS else prefix
            if kept[token]:
                plural = length > 3 and last == ord("s") and before != ord("s")
                loose, acronym = loose_shorter if plural else longer, acronym * _BASE + initial
                words.stem[word] = combine(shorter if plural else stem, 0)
                words.prefix[word] = combine(prefix, 1)
                words.initial[word], words.bigrams[word], words.length[word] = initial, bigrams, length
                word += 1
        keys.exact[name], keys.loose[name] = combine(exact, 0), combine(loose, 0)
        keys.acronym[name] = combine(acronym, 0)


@kernel
def align(words: Words, rarity: Floats, pairs: Ints, alignments: Floats) -> None:
    """For each pair of names, match each word of the first with itself, a variant or an initial in the second."""
    for pair in range(len(pairs)):
        name, other, out, total = pairs[pair, 0], pairs[pair, 1], alignments[pair], 1e-9
        end, other_end = words.bounds[name + 1], words.bounds[other + 1]
        start, other_start = max(words.bounds[name], end - MOST_WORDS), max(words.bounds[other], other_end - MOST_WORDS)
        for word in range(start, end):
            best, partner = 0.0, -1
            for candidate in range(other_start, other_end):
                likeness = _likeness(words, word, candidate)
                if likeness > 0.0 and likeness >= best:
                    best, partner = likeness, candidate
            total += rarity[word]
            if best == 0.0:
                if words.length[word] <= (4 if words.shape[word] == UPPER_CASE else 2) or words.shape[word] == NUMBER:
                    out[NUMBERS] = 1.0
                if words.shape[word] != LOWER_CASE:
                    out[CAPITALS_LEFT] = 1.0
                out[RAREST_LEFT] = max(out[RAREST_LEFT], rarity[word])
                continue
            out[COVER] += rarity[word]
            if best < 1.0:
                out[INITIALS if best < _LIKENESS_OF_A_VARIANT else VARIANTS] = best
            if word == start and partner == other_start:
                out[FIRST] = best
            if word == end - 1 and partner == other_end - 1:
                out[HEAD] = best
        out[COVER] /= total


@helper
def _likeness(words: Words, first: Integer, second: Integer) -> float:
    if words.stem[first] == words.stem[second]:
        return 1.0
    if words.initial[first] != words.initial[second] or words.shape[first] == NUMBER:
        return 0.0
    if max(words.length[first], words.length[second]) <= 4 and (
        words.shape[first] == UPPER_CASE or words.shape[second] == UPPER_CASE
    ):
        return 0.0  # I is no initial of II, nor is II a spelling of III
    if min(words.length[first], words.length[second]) == 1:
        return 0.5
    one, two = words.bigrams[first], words.bigrams[second]
    dice = 2.0 * _bits(one & two) / (_bits(one) + _bits(two))
    return min(dice, 0.99) if dice >= _LIKENESS_OF_A_VARIANT else 0.0


@helper
def _bits(mask: Integer) -> int:
    count = 0
    while mask:
        mask &= mask - 1
        count += 1
    return count
