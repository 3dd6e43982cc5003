"""The log odds that two whole names stand for one thing, rather than for two.

What they share counts by how unlikely it is to be a coincidence in a list of this size, and each difference has a cost.
A mention in a text is often a fragment of a name. A cell is meant to be all of it, so this is stricter than the linker.
"""

from typing import NamedTuple

import numpy as np

from homonym.kernels.compiled import Bytes, Floats, Longs, UInts, helper, kernel
from homonym.names.comparison import (
    ABBREVIATED,
    BY_INITIAL,
    ENDING,
    EQUAL,
    JOINED,
    NICKNAME,
    SOUND,
    TYPO,
    edit_distance,
)
from homonym.names.lexicon import (
    EVERYDAY,
    FAMILY_NAME,
    FEMALE,
    FREQUENCY_SHIFT,
    GIVEN_NAME,
    LEGAL_FORM,
    MALE,
    MOST_FREQUENT,
    PROPER,
    word_lists,
)
from homonym.names.pairing import Pairing, Side, new_pairing, pair_words
from homonym.names.parsing import CORE, IGNORED, INITIAL, LEGAL, NUMERAL, PARTICLE, PERSONAL, QUALIFIER, SUFFIX, TITLED
from homonym.names.words import ALL_CAPITALS, BRACKETED, DOTTED, Names, Words, letters_of
from homonym.text.kinds import PERSON, PLACE

IMPOSSIBLE = -30.0
SAME_NAME = 4.0  # the least odds of two names with the same words, however common

_IN_LIST, _SHARED = 1 << 30, 1 << 29  # flags on a word: an entity has it, and several do
_A_NAME = GIVEN_NAME | FAMILY_NAME
_SMALLEST_LIST = 200  # a shorter one says too little about which words are rare
_UNSEEN_BEARERS = 0.02  # of a word that only one entity has, in another list of this size
_IN_NAMES = 10  # how much commoner a word is among names than in running text
_LEAST_SCORE = 0.55  # of two words that count as matched
_INFLECTED = 0.7  # the least score of two words that plainly differ by an ending
_FURTHER_WORDS = 0.7  # words of a name go together, so those after the rarest say less
_PLENTY, _BEYOND_PLENTY = 5.0, 0.3  # a long name must not outweigh a conflict
_LETTER = 2.7  # what one initial says

# The costs of a word that only one name has.
_SLIGHT = 0.3  # a legal form, a title, a particle, a qualifier
_MIDDLE_NAME = 0.8
_DESCRIPTIVE = 1.1  # an everyday word at the end: `Tamm Shipping`
_DISTINCTIVE = 3.0  # another word at the end, or any in the middle
_LEADING = 5.0  # `West Vellin`
_CONFLICT = 9.0


class _Rest(NamedTuple):
    """What one name has and the other lacks."""

    cost: float
    words: int  # of its core
    descriptive: int
    roles: int  # a bit for each
    after_comma: bool


def effective_size(entities: int) -> int:
    return entities + _SMALLEST_LIST


def weigh_words(words: Words, others: Longs, entities: int) -> None:
    """Set each word's weight to its surprisal, given how many `others` bear it: -1 if the list lacks it."""
    frequency = words["flags"] >> FREQUENCY_SHIFT & MOST_FREQUENT
    in_language = np.where(frequency > 0, _IN_NAMES * 10.0 ** (frequency / 4 - 6), 0)
    # A name that the list has once may be common in text only because this bearer is famous.
    famous = words["flags"] & (EVERYDAY | FAMILY_NAME) == 0
    in_language = np.where(famous, np.minimum(in_language, 0.2 / effective_size(entities)), in_language)
    in_list = (np.maximum(others, 0) + _UNSEEN_BEARERS) / effective_size(entities)
    # The longer the list, the less the language at large has to add.
    words["weight"] = -np.log(np.minimum(in_list + in_language * min(1, 2000 / effective_size(entities)), 0.5))
    words["flags"] |= (_IN_LIST * (others >= 0) | _SHARED * (others > 0)).astype(np.int32)


def log_odds(ours: Names, theirs: Names, one: Longs, other: Longs, kinds: Bytes, entities: int) -> Floats:
    """For pairs of weighed names. `kinds` say what each of theirs is known to stand for."""
    odds = np.empty(len(one), np.float32)
    chance = float(np.log(effective_size(entities)))
    _score(word_lists().nicknames, ours, theirs, one, other, kinds, chance, new_pairing(), odds)
    return odds


@kernel
def _score(
    nicknames: UInts,
    ours: Names,
    theirs: Names,
    one: Longs,
    other: Longs,
    kinds: Bytes,
    chance: float,
    pairing: Pairing,
    odds: Floats,
) -> None:
    for pair in range(len(one)):
        i, j = one[pair], other[pair]
        a, b = ours.words[ours.bounds[i] : ours.bounds[i + 1]], theirs.words[theirs.bounds[j] : theirs.bounds[j + 1]]
        pair_words(nicknames, ours, i, theirs, j, pairing)
        _revise_pairing(ours, ours.bounds[i], len(a), theirs, theirs.bounds[j], pairing)
        our_traits, their_traits, kind = (
            int(np.int64(ours.traits[i])),
            int(np.int64(theirs.traits[j])),
            int(np.int64(kinds[j])),
        )
        if kind == 0 and (our_traits | their_traits) & PERSONAL and _may_be_person(a) and _may_be_person(b):
            kind = PERSON
        value = _compare(a, b, pairing, kind, chance)
        genders = (our_traits & (MALE | FEMALE)) * (their_traits & (MALE | FEMALE))
        if kind & PERSON and genders == MALE * FEMALE and (our_traits | their_traits) & TITLED:
            value -= _CONFLICT
        letters = max(_acronym(ours, a, theirs, b), _acronym(theirs, b, ours, a))
        if letters:
            value = max(value, min(_LETTER * letters - chance - 1, SAME_NAME - 1))
        odds[pair] = value


@kernel
def _revise_pairing(ours: Names, low: int, count: int, theirs: Names, start: int, pairing: Pairing) -> None:
    """In a cell, words that differ near their ends may be misspelled rather than inflected. Two codes are neither."""
    left, right = pairing.ours, pairing.theirs
    for i in range(count):
        j = left.partner[i]
        if j < 0 or left.how[i] in (EQUAL, JOINED):
            continue
        a, b = letters_of(ours, low + i), letters_of(theirs, start + j)
        if _has_digit(a) and _has_digit(b):
            left.score[i] = right.score[j] = 0
        elif left.how[i] == ENDING and left.score[i] < _INFLECTED:
            score = 0.9 * (1 - edit_distance(a, b, pairing.distances) / max(len(a), len(b)))
            if score > left.score[i]:
                left.score[i], right.score[j], left.how[i] = score, score, TYPO


@kernel
def _compare(a: Words, b: Words, pairing: Pairing, kind: int, chance: float) -> float:
    left, right = pairing.ours, pairing.theirs
    rarest = total = cost = 0.0
    matched = inexact = initials = 0
    previous, reordered = -1, False
    for i in range(len(a)):
        j, how = left.partner[i], left.how[i]
        if left.score[i] < _LEAST_SCORE or a[i].role > NUMERAL or (a[i].role == QUALIFIER == b[j].role):
            continue
        reordered, previous = reordered or (j < previous and QUALIFIER not in (a[i].role, b[j].role)), j
        if how == BY_INITIAL or a[i].role == INITIAL:
            total, initials = total + _LETTER, initials + (how == BY_INITIAL)
            cost += _SLIGHT * (how == BY_INITIAL)
            continue
        weight = max(a[i].weight, b[j].weight) if how == JOINED else min(a[i].weight, b[j].weight)
        if how != JOINED or right.partner[j] == i:
            rarest, total, matched = max(rarest, weight), total + weight, matched + 1
        if how == JOINED:
            cost += _SLIGHT / 2
        elif how in (NICKNAME, ABBREVIATED):
            cost += 1.2
        elif how == ENDING and not kind & (PERSON | PLACE) and _is_inflected(a[i].flags | b[j].flags, left.score[i]):
            cost += 8 * (0.92 - left.score[i])
        elif how != EQUAL:
            inexact += 1
            cost += 1.0 if how == SOUND else max(1.0, 12 * (0.9 - left.score[i]))
            edits = (1 - left.score[i] / 0.9) * max(a[i].length, b[j].length)
            cost += 1.5 * (how != SOUND and edits > 1.5)
            # A word in its own right is seldom a misspelling.
            if _is_word(a[i].flags) and _is_word(b[j].flags):
                cost += 1.5 if how == SOUND else 3.5
    if matched == 0:
        return IMPOSSIBLE
    ours, theirs = _rest(a, left, kind), _rest(b, right, kind)
    evidence = rarest + (0.9 if kind & PERSON else _FURTHER_WORDS) * (total - rarest) - chance
    evidence -= 1.0 * (kind & PERSON != 0 and total == rarest)  # a surname has a family behind it
    evidence = min(evidence, _PLENTY + _BEYOND_PLENTY * (evidence - _PLENTY))
    if ours.words + theirs.words + initials == 0:
        evidence = max(evidence, SAME_NAME)
    cost += ours.cost + theirs.cost + 1.5 * reordered + 1.2 * (inexact == matched)

    both = ours.roles & theirs.roles
    if ours.words and theirs.words:
        # A firm may change its line of business, but nobody changes a forename.
        renamed = ours.descriptive == ours.words and theirs.descriptive == theirs.words
        cost += 0.0 if renamed else _CONFLICT - 2 if kind & PERSON or both >> INITIAL & 1 else 1.5
    cost += _CONFLICT * (both & (1 << NUMERAL | 1 << SUFFIX | 1 << IGNORED) != 0) + 5.0 * (both >> QUALIFIER & 1)
    # What follows a comma may be forenames that no list knows.
    cost += 4.0 * ((ours.after_comma and theirs.words > 0) or (theirs.after_comma and ours.words > 0))
    return evidence - cost


@kernel
def _rest(words: Words, side: Side, kind: int) -> _Rest:
    first = last = first_matched = last_matched = -1
    for i in range(len(words)):
        if words[i].role <= INITIAL:
            first, last = first if first >= 0 else i, i
        if words[i].role <= QUALIFIER and side.score[i] >= _LEAST_SCORE:
            first_matched, last_matched = first_matched if first_matched >= 0 else i, i
    cost, count, descriptive, roles, after_comma = 0.0, 0, 0, 0, False
    for i in range(len(words)):
        role, flags = int(np.int64(words[i].role)), words[i].flags
        if side.score[i] >= _LEAST_SCORE:
            continue
        role = LEGAL if role == CORE and i > first and flags & LEGAL_FORM and not kind & PERSON else role
        if role == QUALIFIER and flags & (EVERYDAY | BRACKETED) == EVERYDAY and not kind & (PERSON | PLACE):
            cost += 2.0  # `Anemia, Neonatal`
        elif role == NUMERAL:
            cost += _DISTINCTIVE if kind & PERSON else _LEADING + 1
        elif role > INITIAL:
            if not roles >> role & 1 and role <= LEGAL:
                cost += _MIDDLE_NAME if role == SUFFIX else _SLIGHT
        elif kind & PERSON:
            count += 1
            if i == last and role == CORE:
                cost += _LEADING + 1
            else:
                cost += 2.5 if i == first and role == CORE else _MIDDLE_NAME
        else:
            count += 1
            is_trade = flags & (_SHARED | _A_NAME) == _SHARED and flags >> FREQUENCY_SHIFT & MOST_FREQUENT > 4
            is_trade = is_trade and words[i - 1].role != PARTICLE  # but not `Bank of Canada`
            is_trade |= flags & DOTTED != 0 and 1 < words[i].length < 5  # `Svc.`
            if i > last_matched and not kind & PLACE and (is_trade or _is_descriptive(flags, words[i].length)):
                cost, descriptive = cost + _DESCRIPTIVE / (1 + descriptive), descriptive + 1
            elif role == INITIAL:
                cost += 1.5
            else:
                cost += _LEADING if i < first_matched else _DISTINCTIVE + 1.5 * (kind & PLACE != 0)
        roles |= 1 << role
        after_comma |= role == QUALIFIER and not flags & (EVERYDAY | BRACKETED)
    return _Rest(cost, count, descriptive, roles, after_comma)


@helper
def _is_descriptive(flags: int, length: int) -> bool:
    return bool(length > 1 and flags & (EVERYDAY | _A_NAME) == EVERYDAY)


@helper
def _is_inflected(flags: int, score: float) -> bool:
    return not flags & (_A_NAME | PROPER) and (score > _INFLECTED or flags & EVERYDAY != 0)


@helper
def _has_digit(letters: Bytes) -> bool:
    found = False
    for letter in letters:
        found |= letter < 58
    return found


@helper
def _is_word(flags: int) -> bool:
    return bool(flags & (_IN_LIST | _A_NAME | EVERYDAY) or flags >> FREQUENCY_SHIFT & MOST_FREQUENT)


@helper
def _may_be_person(words: Words) -> bool:
    last = 0
    for i in range(len(words)):
        if words[i].role == LEGAL:
            return False
        last = i if words[i].role == CORE else last
    return not _is_descriptive(words[last].flags, words[last].length)


@helper
def _acronym(ours: Names, a: Words, theirs: Names, b: Words) -> int:
    """The length of our first word, if that is all our name, and is their initials."""
    if not a[0].flags & ALL_CAPITALS or a[0].length < 3 or (len(a) > 1 and a[1].role <= NUMERAL):
        return 0
    found = 0
    for j in range(len(b)):
        if b[j].role <= INITIAL:
            if found == a[0].length or ours.letters[a[0].start + found] != theirs.letters[b[j].start]:
                return 0
            found += 1
    return found if found == a[0].length else 0
