"""The role of each word in a name, and the name's words in their natural order."""

import numpy as np

from homonym.kernels.compiled import Bytes, Longs, UInts, helper, kernel
from homonym.names.lexicon import (
    ADDRESS,
    FEMALE,
    FUNCTION_WORD,
    GENERATION,
    GIVEN_NAME,
    GREETING,
    LEGAL_FORM,
    MALE,
    RANK,
    WordLists,
    word_lists,
)
from homonym.names.words import (
    AFTER_COLON,
    AFTER_COMMA,
    AFTER_SLASH,
    ALL_CAPITALS,
    BRACKETED,
    CAPITAL,
    CASELESS,
    DIGITS,
    DOTTED,
    MOST_LETTERS,
    MOST_WORDS,
    WORD,
    Names,
    Words,
    describe_word,
    letters_of,
    scan_words,
)
from homonym.text.characters import CharacterTable, character_table
from homonym.text.kinds import PERSON
from homonym.text.tokens import pack

# Roles. The first three are compared word by word.
CORE, INITIAL, QUALIFIER, NUMERAL, TITLE, PARTICLE, SUFFIX, LEGAL, IGNORED = range(9)

# A name's traits, beside MALE and FEMALE.
PERSONAL, TITLED, WITH_ALTERNATIVES = 4, 8, 16

ROMAN_LIMIT = 40  # a Roman numeral has its value as its key

_LONGEST_SPELLING = 8  # of one character
_MOST_FORENAMES = 6
_ROMAN = np.array([{"i": 1, "v": 5, "x": 10}.get(chr(code), 0) for code in range(128)])


def parse_names(characters: UInts, starts: Longs, ends: Longs, kinds: Bytes | None = None) -> Names:
    """`kinds` say what each name is known to stand for."""
    lengths = ends - starts
    words = np.empty(np.minimum(lengths, MOST_WORDS).sum() + 1, WORD)  # pages that stay untouched cost no memory
    letters = np.empty(np.minimum(lengths * _LONGEST_SPELLING, MOST_WORDS * MOST_LETTERS).sum() + 1, np.uint8)
    names = Names(np.zeros(len(starts) + 1, np.int64), words, letters, np.zeros(len(starts), np.uint8))
    kinds = np.zeros(len(starts), np.uint8) if kinds is None else kinds
    _parse(
        character_table(),
        word_lists(),
        characters,
        np.ascontiguousarray(starts),
        np.ascontiguousarray(ends),
        kinds,
        names,
    )
    return names._replace(words=words[: names.bounds[-1]])


def parse_strings(strings: list[str], kinds: Bytes | None = None) -> Names:
    characters, bounds = pack(strings)
    return parse_names(characters, bounds[:-1], bounds[1:], kinds)


@kernel
def _parse(
    table: CharacterTable, lists: WordLists, characters: UInts, starts: Longs, ends: Longs, kinds: Bytes, names: Names
) -> None:
    count = filled = 0
    for name in range(len(starts)):
        first, count = count, scan_words(table, lists, characters[starts[name] : ends[name]], names, count, filled)
        if count > first:
            filled = names.words[count - 1].start + names.words[count - 1].length
            is_person = kinds[name] & PERSON != 0
            is_person |= _uninvert(names.words[first : count + 1], is_person, kinds[name] != 0)
            count = _join_letters(lists, names, first, count)
            names.traits[name] = _assign_roles(names, first, count, is_person)
        names.bounds[name + 1] = count


@kernel
def _uninvert(words: Words, is_person: bool, kind_is_known: bool) -> bool:
    """Turn `Kraus, Karl` round, and say if that was done. The last of the `words` is spare."""
    count, comma, dated = len(words) - 1, 0, False
    for i in range(count - 1, 0, -1):
        dated |= words[i].flags & DIGITS != 0 and words[i].length == 4
        comma = i if words[i].flags & (AFTER_COMMA | BRACKETED) == AFTER_COMMA else comma
    flags, stop = words[comma].flags, comma + 1
    if comma == 0 or flags & (DIGITS | GENERATION) or (flags & LEGAL_FORM and not flags & GIVEN_NAME):
        return False
    if not flags & (CAPITAL | CASELESS) and words[0].flags & CAPITAL:
        return False
    while stop < count and not words[stop].flags & (AFTER_COMMA | AFTER_COLON | BRACKETED | DIGITS | GENERATION):
        stop += 1
    looks_personal = dated or flags & (GIVEN_NAME | ADDRESS) != 0 or words[comma].length == 1
    has_forename = comma > 1 and words[0].flags & (GIVEN_NAME | ADDRESS | RANK) != 0  # John Russell, Duke of Bedford
    if has_forename or stop - comma > _MOST_FORENAMES or not (is_person or (looks_personal and not kind_is_known)):
        return False
    words[comma].flags &= ~AFTER_COMMA
    words[stop - 1].flags &= ~DOTTED if words[stop - 1].length > 4 else -1
    for _ in range(comma):
        words[count] = words[0]
        for i in range(1, stop):
            words[i - 1] = words[i]
        words[stop - 1] = words[count]
    return True


@helper
def _join_letters(lists: WordLists, names: Names, first: int, count: int) -> int:
    """Single letters that end a name are one word: `U.S.`, `G.m.b.H.`"""
    words, start = names.words, count - 1
    while start > first and words[start].length == 1 == words[start - 1].length and words[start - 1].flags & DOTTED:
        if words[start].start != words[start - 1].start + 1 or (words[start].flags | words[start - 1].flags) & DIGITS:
            break
        start -= 1
    if start < count - 1:
        words[start].length, words[start].flags = count - start, words[start].flags | ALL_CAPITALS
        describe_word(lists, names, start)
    return start + 1


@kernel
def _assign_roles(names: Names, first: int, stop: int, is_person: bool) -> int:
    """Returns the name's traits."""
    words, qualifying, traits, last = names.words, False, PERSONAL * is_person, first
    for i in range(first, stop):
        word, before = words[i], words[max(i - 1, first)]
        ends_sentence = i > first and before.flags & (DOTTED | ADDRESS | RANK) == DOTTED and before.length > 4
        qualifying |= not word.flags & BRACKETED and (word.flags & (AFTER_COMMA | AFTER_COLON) != 0 or ends_sentence)
        aside = i > first and (qualifying or word.flags & BRACKETED != 0)
        is_letter = word.length == 1 and not word.flags & CASELESS
        roman = _roman(letters_of(names, i)) if word.flags & CAPITAL and (is_letter or word.flags & ALL_CAPITALS) else 0
        if word.flags & DIGITS:
            word.role = IGNORED if aside and word.length > 2 else NUMERAL
        elif roman and (not is_letter or (i > first and (i == stop - 1 or not word.flags & DOTTED))):
            word.role, word.key = NUMERAL, roman
        elif (
            is_letter and word.flags & CAPITAL and (word.flags & DOTTED or i > first or not word.flags & FUNCTION_WORD)
        ):
            word.role = IGNORED if aside else INITIAL
        elif word.flags & (FUNCTION_WORD | ALL_CAPITALS) == FUNCTION_WORD or (is_letter and i < stop - 1):
            # `Al Gore` and `Van Morrison` start with a forename.
            is_forename = i == first and word.flags & GIVEN_NAME and word.flags & CAPITAL and is_person
            word.role = CORE if is_forename else PARTICLE
        else:
            word.role = QUALIFIER if aside else CORE
        last = i if word.role == CORE else last
        traits |= WITH_ALTERNATIVES * (word.flags & AFTER_SLASH != 0)

    for i in range(stop - 1, first, -1):
        word = words[i]
        is_plain_word = word.length < 4 and not word.flags & (ALL_CAPITALS | DOTTED) and word.flags & GIVEN_NAME
        if word.flags & GENERATION and word.role != PARTICLE:
            word.role, traits = SUFFIX, traits | PERSONAL
        elif word.flags & LEGAL_FORM and not is_person and not is_plain_word:
            word.role = LEGAL
        elif word.role == CORE:
            last = i
            break
        last = min(last, i - 1) if word.role in (SUFFIX, LEGAL) else last

    start = first
    while start < last and (words[start].flags & (ADDRESS | RANK | GREETING) or words[start].role == PARTICLE):
        word = words[start]
        if word.flags & (ADDRESS | RANK):
            if word.flags & RANK and words[start + 1].role == PARTICLE:  # Duke of York
                break
            word.role = TITLE
            traits |= word.flags & (MALE | FEMALE) * (traits & (MALE | FEMALE) == 0)
            traits |= TITLED | PERSONAL * (word.flags & ADDRESS != 0)
        elif word.flags & GREETING:
            word.role = IGNORED
        start += 1
    if start < last or (is_person and not traits & TITLED):
        traits |= PERSONAL * (words[start].role == INITIAL or words[start].flags & GIVEN_NAME != 0)
        if words[start].flags & GIVEN_NAME and not traits & (MALE | FEMALE):
            traits |= words[start].flags & (MALE | FEMALE)
    if words[last].role != CORE:  # it has nothing but numbers, letters or function words
        words[last].role = CORE
    return traits


@helper
def _roman(letters: Bytes) -> int:
    """The value of a numeral of I, V and X, or 0."""
    total = previous = 0
    for letter in letters:
        value = _ROMAN[letter]
        if value == 0:
            return 0
        total, previous = total + value - 2 * previous * (previous < value), value
    return total
