"""The alignment of two names: what agrees, what is missing, and what conflicts.

The first is called the mention and the second the name. A missing part is ordinary, and a conflict is nearly fatal.
"""

from typing import NamedTuple

import numpy as np

from homonym.kernels.compiled import Doubles, Floats, Longs, UInts, helper, kernel
from homonym.names.ceiling import greatest_shares
from homonym.names.comparison import (
    ABBREVIATED,
    BY_INITIAL,
    COMPOUND,
    ENDING,
    EQUAL,
    JOINED,
    NICKNAME,
    SOUND,
    TYPO,
    ending_key,
)
from homonym.names.lexicon import (
    BUSINESS,
    EVERYDAY,
    FAMILY_NAME,
    FEMALE,
    FREQUENCY_SHIFT,
    GIVEN_NAME,
    MALE,
    MOST_FREQUENT,
    word_lists,
)
from homonym.names.pairing import MATCHED, Pairing, Side, new_pairing, pair_words
from homonym.names.parsing import (
    CORE,
    INITIAL,
    LEGAL,
    NUMERAL,
    PARTICLE,
    PERSONAL,
    QUALIFIER,
    SUFFIX,
    TITLE,
    TITLED,
)
from homonym.names.words import ALL_CAPITALS, CAPITAL, Names, Words, letters_of

# Each measure, with whether it speaks for a match (1) or against it (-1), and its meaning.
MEASURES = {
    "agreement": (1, "how well the two agree in all, from 0 to 1"),
    "identical": (1, "they have the same words in the same order"),
    "mention_matched": (1, "the weighted share of the mention's words that the name has"),
    "name_matched": (1, "the weighted share of the name's words that the mention has"),
    "mention_whole": (1, "how well the mention's worst word is matched"),
    "name_whole": (1, "how well the name's worst word is matched"),
    "matched_weight": (1, "how much the matched words say about who is meant"),
    "extra_word": (-1, "the weight of the mention's weightiest unmatched word"),
    "extra_name": (-1, "such a word is capitalised, and no everyday word"),
    "extra_at_end": (-1, "the mention's last word is unmatched"),
    "missing_word": (-1, "the weight of the name's weightiest unmatched word"),
    "missing_name": (0, "such a word is capitalised, and no everyday word"),
    "extra_business": (1, "the mention is the name and then only words such as `Systems` or `Motors`"),
    "missing_business": (1, "the name is the mention and then only such words"),
    "substituted": (-1, "each has a word that the other lacks"),
    "substituted_name": (-1, "both those words are capitalised, and the mention has the rest of the name"),
    "named_after": (-1, "the mention is a whole name that may be a person's, and then further capitalised words"),
    "last_agrees": (1, "how well their last words match"),
    "first_agrees": (1, "how well their first words match"),
    "last_alone": (0, "the mention is only the name's last word"),
    "first_alone": (0, "the mention is only the name's first word"),
    "out_of_order": (-1, "the matched words come in another order"),
    "personal_name": (0, "the name looks like a person's"),
    "forename_conflict": (-1, "the surname agrees, and each has a forename or an initial that the other lacks"),
    "lookalike_forename": (-1, "the surname is the same, and the forenames are two similar ones"),
    "lookalike_surname": (-1, "the surnames are only similar, and the mention's is a name in its own right"),
    "shorter_surname": (-1, "they are only similar, and the mention's is the shorter, which no ending would make it"),
    "gender_agrees": (1, "the mention's title suits the gender of the name"),
    "gender_conflict": (-1, "their titles or forenames are of different genders"),
    "by_sound": (0, "a word is transliterated or scanned differently"),
    "by_nickname": (0, "a word is a nickname of its partner"),
    "by_abbreviation": (0, "a word is cut short"),
    "by_ending": (0, "a word has another ending"),
    "by_typo": (-1, "a word is misspelled"),
    "by_compound": (0, "a word shares a part with its partner"),
    "by_joining": (0, "a word is written as several"),
    "by_initial": (0, "a word is matched by an initial"),
    "other_word": (-1, "how common a word of the mention is that is matched by a different one"),
    "acronym": (1, "one is the other's initials"),
    "qualifier_agrees": (1, "a word of either's qualifier is matched"),
    "qualifier_extra": (-1, "the mention's qualifier has an unmatched word"),
    "qualified_name": (0, "the name's qualifier has one"),
    "case_differs": (-1, "a word that the name capitalises is in lower case in the mention"),
    "capitals_differ": (-1, "a word is all in capitals in only one of them"),
    "lower_case_name": (0, "the name is written in lower case"),
    "main_name": (1, "the name is the first of its bearer's"),
}
_PARTS = {"number": NUMERAL, "title": TITLE, "suffix": SUFFIX, "legal_form": LEGAL}
for _part in _PARTS:
    MEASURES |= {
        f"{_part}_same": (1, f"they have the same {_part.replace('_', ' ')}"),
        f"{_part}_conflict": (-1, "they have different ones"),
        f"{_part}_extra": (0, "only the mention has one"),
        f"{_part}_missing": (0, "only the name has one"),
    }
_MEASURES = np.dtype([(name, "f4") for name in MEASURES])
_ROLES, _FIRST_PART = tuple(_PARTS.values()), list(MEASURES).index("number_same")
_FIRST_WAY = list(MEASURES).index("by_sound")
_WAYS = (SOUND, NICKNAME, ABBREVIATED, ENDING, TYPO, COMPOUND, JOINED, BY_INITIAL)
_GENDER = MALE | FEMALE
_BY_LETTERS = 0.6  # the agreement of an acronym
_ROUNDING = 1e-5


class Alignments(NamedTuple):
    measures: Floats  # (pairs, MEASURES)
    ending: Longs  # a key for the endings by which a word differs, or 0


class _Room(NamedTuple):
    pairing: Pairing
    trial: Floats  # the measures of one pair of names
    named: Words  # the same, as one record
    ceilings: Doubles  # of a group's names; -1 once tried


class _Cover(NamedTuple):
    """How much of one name the other has."""

    share: float
    worst: float
    weight: float  # of what is matched
    unmatched: float  # the weight of the weightiest such word
    unmatched_words: int
    unmatched_capitals: int
    only_business: bool  # whether words are unmatched, and all of them say what a firm does
    unmatched_name: bool
    unmatched_qualifier: bool
    matched_qualifier: bool
    first: int  # the first and the last word of its core
    last: int


def align(
    mentions: Names, names: Names, groups: Longs, mention: Longs, group: Longs, least: float = 0, margin: float = 1
) -> Alignments:
    """Align each `mention` with the name that suits it best in its `group`. `groups` are bounds on the names.

    A pair may be left at 0 if it agrees less than `least`, or falls a `margin` behind an earlier one of its mention.
    """
    found = Alignments(np.zeros((len(mention), len(MEASURES)), np.float32), np.zeros(len(mention), np.int64))
    trial, largest = np.empty(len(MEASURES), np.float32), (groups[group + 1] - groups[group]).max(initial=1)
    room = _Room(new_pairing(), trial, trial.view(_MEASURES), np.empty(largest))
    _align(word_lists().nicknames, mentions, names, groups, mention, group, float(least), float(margin), found, room)
    return found


@kernel
def _align(
    nicknames: UInts,
    mentions: Names,
    names: Names,
    groups: Longs,
    mention: Longs,
    group: Longs,
    least: float,
    margin: float,
    found: Alignments,
    room: _Room,
) -> None:
    """A group's names are tried from the highest ceiling down, until none can win. Of equals, the first wins."""
    (pairing, trial, named, ceilings), floor = room, least
    for pair in range(len(mention)):
        one, low, high = mention[pair], groups[group[pair]], groups[group[pair] + 1]
        a = mentions.words[mentions.bounds[one] : mentions.bounds[one + 1]]
        if pair > 0 and one != mention[pair - 1]:
            floor = least
        best, winner, gender = -1.0, low, 0
        for other in range(low, high):
            b = names.words[names.bounds[other] : names.bounds[other + 1]]
            gender = gender or names.traits[other] & _GENDER
            ceilings[other - low] = -1.0 if len(a) == 0 or len(b) == 0 else 1.0
            if ceilings[other - low] > 0 and (high - low > 1 or floor > 0):
                ours, theirs = greatest_shares(nicknames, mentions, a, names, b)
                by_letters = _BY_LETTERS * _either_is_acronym(mentions, a, names, b)
                ceilings[other - low] = max(_blend(ours, theirs), by_letters) + _ROUNDING
        for _ in range(low, high):
            other = low
            for each in range(low + 1, high):
                other = each if ceilings[each - low] > ceilings[other - low] else other
            if ceilings[other - low] < max(floor, best + 2 * _ROUNDING * (other > winner)):
                break
            b, ceilings[other - low] = names.words[names.bounds[other] : names.bounds[other + 1]], -1.0
            for measure in range(len(trial)):
                trial[measure] = 0
            pair_words(nicknames, mentions, one, names, other, pairing)
            _compare_parts(a, b, pairing, trial)
            traits = names.traits[other] if names.traits[other] & _GENDER else names.traits[other] | gender
            _measure(a, b, int(np.int64(mentions.traits[one])), int(np.int64(traits)), pairing, named)
            measures = named[0]
            measures.main_name = other == low
            if measures.agreement < _BY_LETTERS and _either_is_acronym(mentions, a, names, b):
                measures.acronym, measures.agreement = 1, _BY_LETTERS
            if measures.agreement > best or (measures.agreement == best and other < winner):
                best, winner, found.ending[pair] = measures.agreement, other, 0
                for measure in range(len(trial)):
                    found.measures[pair, measure] = trial[measure]
                for i in range(len(a)):
                    if pairing.ours.how[i] == ENDING:
                        our_letters = letters_of(mentions, mentions.bounds[one] + i)
                        their_letters = letters_of(names, names.bounds[other] + pairing.ours.partner[i])
                        found.ending[pair] = ending_key(our_letters, their_letters)
        floor = max(floor, best - margin)


@kernel
def _compare_parts(a: Words, b: Words, pairing: Pairing, trial: Floats) -> None:
    """Numbers, titles, suffixes and legal forms; and the ways in which words matched."""
    for number in range(len(_ROLES)):
        same = extra = missing = False
        for i in range(len(a)):
            if a[i].role == _ROLES[number]:
                same, extra = same or pairing.ours.score[i] > 0, extra or pairing.ours.score[i] == 0
        for j in range(len(b)):
            missing |= b[j].role == _ROLES[number] and pairing.theirs.score[j] == 0
        place = _FIRST_PART + 4 * number
        trial[place], trial[place + 1] = same, extra and missing
        trial[place + 2], trial[place + 3] = extra and not missing, missing and not extra
    for i in range(len(a)):
        for number in range(len(_WAYS)):
            if pairing.ours.how[i] == _WAYS[number]:
                trial[_FIRST_WAY + number] = 1


@kernel
def _cover(words: Words, side: Side) -> _Cover:
    total, matched, worst, unmatched, first, last = 1e-9, 0.0, 1.0, 0.0, -1, -1
    unmatched_words = unmatched_capitals = business = 0
    unmatched_name = unmatched_qualifier = matched_qualifier = False
    for i in range(len(words)):
        word, score = words[i], side.score[i]
        weight = word.weight * (0.3 if word.role == INITIAL or side.how[i] == BY_INITIAL else 1.0)
        if word.role == QUALIFIER:
            unmatched_qualifier |= score < MATCHED
            matched_qualifier |= score >= MATCHED
            total, matched = total + weight * max(score, 0.1), matched + weight * score * score
        elif word.role <= INITIAL:
            total, matched, worst = total + weight, matched + weight * score, min(worst, score)
            first, last = first if first >= 0 else i, i
            if score < MATCHED:
                unmatched = max(unmatched, weight)
                unmatched_words += word.role == CORE
                unmatched_capitals += word.role == CORE and word.flags & CAPITAL != 0
                business += word.role == CORE and word.flags & BUSINESS != 0 and i > first
                unmatched_name |= word.role == CORE and word.flags & (CAPITAL | EVERYDAY) == CAPITAL
    return _Cover(
        matched / total,
        worst,
        matched,
        unmatched,
        unmatched_words,
        unmatched_capitals,
        business == unmatched_words > 0,
        unmatched_name,
        unmatched_qualifier,
        matched_qualifier,
        first,
        last,
    )


@kernel
def _measure(a: Words, b: Words, our_traits: int, their_traits: int, pairing: Pairing, named: Words) -> None:
    left, right, m = pairing.ours, pairing.theirs, named[0]
    ours, theirs = _cover(a, left), _cover(b, right)
    m.mention_matched, m.mention_whole, m.matched_weight = ours.share, ours.worst, min(ours.weight, 3.0)
    m.name_matched, m.name_whole = theirs.share, theirs.worst
    m.extra_word, m.extra_name, m.extra_at_end = ours.unmatched, ours.unmatched_name, left.score[ours.last] < MATCHED
    m.missing_word, m.missing_name = theirs.unmatched, theirs.unmatched_name
    m.extra_business = ours.only_business and theirs.unmatched == 0
    m.missing_business = theirs.only_business and ours.unmatched == 0
    m.substituted = ours.unmatched > 0 and theirs.unmatched > 0
    m.substituted_name = ours.unmatched_capitals > 0 and theirs.unmatched_words == theirs.unmatched_capitals == 1
    m.qualifier_agrees = ours.matched_qualifier or theirs.matched_qualifier
    m.qualifier_extra, m.qualified_name = ours.unmatched_qualifier, theirs.unmatched_qualifier
    m.last_agrees = right.score[theirs.last] * (right.partner[theirs.last] == ours.last)
    m.first_agrees = right.score[theirs.first] * (right.partner[theirs.first] == ours.first)
    if ours.first == ours.last and theirs.first < theirs.last and theirs.worst < MATCHED:
        m.last_alone, m.first_alone = m.last_agrees, m.first_agrees
    m.personal_name, m.lower_case_name = their_traits & PERSONAL != 0, not b[theirs.first].flags & CAPITAL
    may_be_personal = m.personal_name or (theirs.first < theirs.last and not b[theirs.last].flags & EVERYDAY)
    m.named_after = may_be_personal and m.extra_at_end and theirs.worst >= MATCHED and a[ours.last].flags & CAPITAL != 0

    identical, previous = len(a) == len(b), -1
    for i in range(len(a)):
        j = left.partner[i]
        identical &= left.how[i] == EQUAL and j == i
        if j >= 0 and a[i].role <= INITIAL and b[j].role <= INITIAL:
            m.out_of_order, previous = m.out_of_order or j < previous, j
            m.case_differs = m.case_differs or b[j].flags & ~a[i].flags & CAPITAL != 0
            if left.how[i] in (SOUND, ENDING, TYPO, COMPOUND):
                m.other_word = max(m.other_word, (a[i].flags >> FREQUENCY_SHIFT & MOST_FREQUENT) / MOST_FREQUENT)
            m.capitals_differ = m.capitals_differ or (b[j].flags ^ a[i].flags) & ALL_CAPITALS != 0
    m.identical = identical

    if (our_traits | their_traits) & PERSONAL:
        m.forename_conflict = m.last_agrees >= MATCHED and m.substituted
        j = left.partner[ours.first]
        # A case ending changes the surname too, so only then is `Jana` a form of `Jan`.
        if ours.first < ours.last and left.how[ours.first] in (ENDING, TYPO, COMPOUND) and m.last_agrees == 1:
            m.lookalike_forename = 1.0 if a[ours.first].flags & b[j].flags & GIVEN_NAME else 0.3
        elif ours.first == ours.last and left.how[ours.first] in (ENDING, TYPO):
            m.lookalike_forename = 0.3 if a[ours.first].flags & b[j].flags & GIVEN_NAME else 0.0
        if m.last_agrees > 0 and left.how[ours.last] in (ENDING, TYPO, COMPOUND):
            m.lookalike_surname = a[ours.last].flags & (FAMILY_NAME | GIVEN_NAME) != 0
            m.shorter_surname = a[ours.last].length < b[theirs.last].length
        genders = (our_traits & _GENDER) * (their_traits & _GENDER)
        if genders and (our_traits & TITLED or (m.last_agrees == 1 and left.how[ours.first] != NICKNAME)):
            m.gender_conflict = genders == MALE * FEMALE
            m.gender_agrees = our_traits & TITLED != 0 and not m.gender_conflict

    conflict = max(m.forename_conflict, m.lookalike_forename, m.gender_conflict, m.suffix_conflict, m.number_conflict)
    conflict = max(conflict, m.named_after * m.personal_name * (a[ours.last].flags & EVERYDAY != 0))
    slight = m.title_conflict + m.number_extra + m.number_missing + m.suffix_extra + m.out_of_order + m.substituted
    slightest = m.title_extra + m.title_missing + m.suffix_missing + (not identical)
    inner = ours.first == ours.last and m.last_agrees == 0 and theirs.worst < MATCHED
    m.agreement = _blend(ours.share, theirs.share) * (1 - 0.6 * conflict)
    m.agreement *= (1 - 0.07 * slight) * (1 - 0.01 * slightest) * (1 - 0.12 * inner)
    m.agreement = 1.0 if identical else m.agreement


@helper
def _blend(our_share: float, their_share: float) -> float:
    return our_share * (0.55 + 0.45 * their_share)


@helper
def _either_is_acronym(ours: Names, a: Words, theirs: Names, b: Words) -> bool:
    if len(a) == 1 and len(b) > 1 and a[0].flags & ALL_CAPITALS:
        return _is_acronym(ours, a, theirs, b)
    return len(b) == 1 and len(a) > 1 and b[0].flags & ALL_CAPITALS != 0 and _is_acronym(theirs, b, ours, a)


@kernel
def _is_acronym(ours: Names, a: Words, theirs: Names, b: Words) -> bool:
    """Whether our one word has the first letter of each of theirs. Function words may be left out."""
    found = 0
    for j in range(len(b)):
        fits = found < a[0].length and ours.letters[a[0].start + found] == theirs.letters[b[j].start]
        if not fits and b[j].role <= INITIAL:
            return False
        found += fits and (b[j].role != PARTICLE or a[0].length - found > _core_words(b[j:]))
    return bool(found == a[0].length)


@helper
def _core_words(words: Words) -> int:
    count = 0
    for i in range(len(words)):
        count += words[i].role <= INITIAL
    return count
