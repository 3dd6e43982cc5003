"""What the mention detector sees: features of each token, and the spans that are likely before any training."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from homonym.kb.aliases import ANY_CASE, IN_LOWER_CASE, WITH_CAPITALS
from homonym.kb.vocabulary import UNSEEN
from homonym.kernels.compiled import Bools, Bytes, Floats, Ints, Longs, UInts, kernel
from homonym.kernels.hashing import combine
from homonym.linking.batch import Batch
from homonym.storage.tables import concatenate, distinct, look_up, take
from homonym.text.address import is_form_of_address
from homonym.text.tokens import (
    AFTER_LINE,
    AFTER_PARAGRAPH,
    AFTER_SPACE,
    AFTER_STOP,
    CAPITALISED,
    LOWER_CASE,
    MIXED_CASE,
    PUNCTUATION,
    RECASED,
    Tokens,
)

FEATURE_BITS = 17
TOKEN_FEATURES, SPAN_FEATURES = 6, 3
LONGEST = 12  # tokens

# How much a token looks like part of a name. PERHAPS is for a capital that the start of a sentence explains.
NO_NAME, PERHAPS, NAME_LIKE = range(3)
_ALIAS, _CAPITALS, _SURNAME, _ABBREVIATION = range(4)

_LEAST_LINK_PROBABILITY = 0.01
_PROBABILITY_STEP = np.searchsorted(
    [0.03, 0.07, 0.12, 0.2, 0.3, 0.45, 0.6, 0.7, 0.8, 0.9, 0.96], (np.arange(256) / 255).astype("f4")
)
_SEEN_STEP = np.searchsorted([1, 2, 4, 10, 50], np.arange(51), side="right")
_HYPHEN, _APOSTROPHES, _FULL_STOP = ord("-"), (ord("'"), ord("’")), ord(".")


class Hints(NamedTuple):
    """Spans with a reason to be mentions, by their first token and then by their length."""

    first: Longs
    length: Longs
    score: Floats  # the log odds before training
    features: Ints


class Lattice(NamedTuple):
    features: Ints  # (tokens, TOKEN_FEATURES)
    is_word: Bools
    name_like: Bytes
    segments: Longs  # bounds that no mention crosses
    hints: Hints


def build_lattice(batch: Batch) -> Lattice:
    tokens, count = batch.tokens, len(batch.tokens.start)
    features, name_like = np.empty((count, TOKEN_FEATURES), np.int32), np.empty(count, np.uint8)
    _describe_tokens(batch.texts.characters, tokens, batch.context.rarity, batch.capitals, features, name_like)
    aliases = _alias_hints(batch)
    abbreviations = _abbreviation_hints(batch, aliases)
    name_like[batch.definitions] = NO_NAME
    _read_forms_of_address(batch, name_like)
    capitals = _capital_hints(batch, name_like)
    surnames = _surname_hints(batch, aliases, capitals)
    table = concatenate([each._asdict() for each in (aliases, capitals, surnames, abbreviations)])
    order = np.argsort(table["first"] << 8 | np.minimum(table["length"], 255), kind="stable")
    order = order[table["length"][order] <= LONGEST]
    hints = Hints(*(column.take(order, axis=0) for column in table.values()))
    _demote_parts(hints, count)
    segments = np.append(np.flatnonzero(tokens.gap & AFTER_PARAGRAPH), count)
    return Lattice(features, tokens.shape != PUNCTUATION, name_like, segments, hints)


def _read_forms_of_address(batch: Batch, name_like: Bytes) -> None:
    """`Dear` and `Mr` are no part of a name, but show that one follows. A sentence may open with an initial."""
    tokens = batch.tokens
    capitalised, gaps = np.flatnonzero(tokens.shape == CAPITALISED), np.append(tokens.gap, np.uint8(AFTER_LINE))
    dotted = batch.texts.characters[tokens.start.take(capitalised + 1, mode="clip")] == _FULL_STOP
    dotted &= gaps[capitalised + 1] & AFTER_LINE == 0
    initials = capitalised[dotted & (tokens.end[capitalised] - tokens.start[capitalised] == 1)]
    name_like[initials] = np.maximum(name_like[initials], PERHAPS)
    addressing = is_form_of_address(tokens.word[capitalised])
    named = (capitalised + 1 + dotted)[addressing]
    named = named[gaps[named] & AFTER_LINE == 0]
    name_like[named[name_like[named] == PERHAPS]] = NAME_LIKE
    name_like[capitalised[addressing]] = NO_NAME


def _demote_parts(hints: Hints, tokens: int) -> None:
    """A word inside a likely longer name is a weak hint, however well it is known by itself."""
    long = (hints.length > 1) & (hints.score > 2)
    inside = covered(hints.first[long], (hints.first + hints.length)[long], tokens)
    parts = np.flatnonzero((hints.length == 1) & inside[hints.first])
    hints.score[parts] = np.minimum(hints.score[parts], 0.3)
    hints.features[parts, -1] ^= 1


def covered(first: Longs, stop: Longs, tokens: int, times: int = 1) -> Bools:
    """Which tokens lie in at least that many of the spans."""
    return np.cumsum(np.bincount(first, minlength=tokens + 1) - np.bincount(stop, minlength=tokens + 1))[:-1] >= times


def _hints(kind: int, first: Longs, stop: Longs, score: Floats, *properties: NDArray[Any]) -> Hints:
    """Each feature joins the hint's kind to one more of its properties, or to all of them."""
    first, length = first.astype(np.int64), (stop - first).astype(np.int64)
    one, two, three = (each.astype(np.int64) for each in properties)
    features = np.empty((len(first), SPAN_FEATURES), np.int32)
    for number, code in enumerate([one, one << 8 | two, (one << 8 | three) << 8 | np.minimum(length, 4)]):
        features[:, number] = (code << 8 | kind << 2 | number) * 0x9E3779B1 >> 20 & (1 << FEATURE_BITS) - 1
    return Hints(first, length, score.astype(np.float32), features)


def _alias_hints(batch: Batch) -> Hints:
    rows = np.flatnonzero(batch.matches.probability >= _LEAST_LINK_PROBABILITY)
    first, stop, _, case, probability, seen = take(batch.matches._asdict(), rows).values()
    restored = (batch.tokens.shape[first] == CAPITALISED) | (batch.tokens.shape[stop - 1] == CAPITALISED)
    case = np.where(case == ANY_CASE, restored * WITH_CAPITALS, case)
    odds = np.log((probability + 0.002) / (1.05 - probability))
    # Longer aliases beat those inside them, and wikis leave many names unlinked.
    named = case != IN_LOWER_CASE
    score = np.where(odds + named > 0, odds + 1 + 2 * (stop - first - 1), odds - 0.5) + 0.5 * named
    steps = _PROBABILITY_STEP[np.rint(probability * 255).astype(np.uint8)]
    return _hints(_ALIAS, first, stop, score, steps * 2 + named, _SEEN_STEP.take(seen, mode="clip"), case)


def _capital_hints(batch: Batch, name_like: Bytes) -> Hints:
    """Unbroken runs of words that look like names."""
    runs = np.empty((3, len(name_like)), np.int64)
    first, stop, sure = runs[:, : _find_runs(batch.texts.characters, batch.tokens, name_like, runs)]
    score = np.where(sure == 0, -3.0, 2.0 * sure - 1 + 0.8 * (name_like[first] == PERHAPS))
    score[(stop - first == 1) & (batch.tokens.end[first] - batch.tokens.start[first] == 1)] = -4
    return _hints(_CAPITALS, first, stop, score, np.minimum(sure, 3), name_like[first], batch.tokens.shape[first])


def _surname_hints(batch: Batch, aliases: Hints, capitals: Hints) -> Hints:
    """Capitalised words that end a longer name of the same document."""
    tokens, keys = batch.tokens, batch.word_in_document
    last = np.concatenate([(h.first + h.length - 1)[(h.length > 1) & (h.score > 1)] for h in (aliases, capitals)])
    words = np.flatnonzero((tokens.shape == CAPITALISED) & (tokens.end - tokens.start > 2))
    surnames = distinct(keys[last])
    words = words[look_up(surnames, keys[words]) >= 0]
    # The only sign of `Halvik` being a surname must not be the very `Dorn Halvik` that it would compete with.
    known = (aliases.first + aliases.length - 1)[(aliases.length > 1) & (aliases.score > 1)]
    is_known = look_up(distinct(keys[known]), keys[words]) >= 0
    ends_a_name = np.zeros(len(keys), bool)
    ends_a_name[last] = True
    words = words[is_known | ~ends_a_name[words]]
    usually_lower = batch.capitals[words] < 50
    opening = tokens.gap[words] & AFTER_STOP
    return _hints(_SURNAME, words, words + 1, np.where(usually_lower, -1.0, 1.2), usually_lower, opening, opening)


def _abbreviation_hints(batch: Batch, aliases: Hints) -> Hints:
    """Uses of the abbreviations that a document defines."""
    tokens = batch.tokens
    defined = [each for found in batch.abbreviations for each in found.values()]
    homes, keys = batch.definitions, batch.word_in_document[batch.definitions]
    order = np.argsort(keys, kind="stable")
    # How likely the long form is to be a mention tells how likely the short one is.
    ending = np.full(len(tokens.start) + 1, -3.0, np.float32)
    np.maximum.at(ending, aliases.first + aliases.length, aliases.score)
    long_score = ending[np.searchsorted(tokens.end, [each.long_end for each in defined], side="right")]

    capitalised = np.flatnonzero((tokens.shape >= CAPITALISED) & (tokens.shape <= MIXED_CASE) & bool(defined))
    place = look_up(keys[order], batch.word_in_document[capitalised])
    first, which = capitalised[place >= 0], order[place[place >= 0]]
    shorts = [defined[number].short for number in which.tolist()]
    whole = np.array(list(map(batch.text.startswith, shorts, tokens.start[first].tolist())), bool)
    stop = np.searchsorted(tokens.start, tokens.start[first] + np.array(list(map(len, shorts)), np.int64))
    first, stop, which = first[whole], stop[whole], which[whole]
    defining = first == homes[which]
    steps = np.clip(long_score[which] + 3, 0, 8) // 2
    return _hints(_ABBREVIATION, first, stop, np.where(defining, -3.0, 2.5), steps, defining, defining)


@kernel
def _describe_tokens(
    characters: UInts, tokens: Tokens, rarity: Floats, capitals: Bytes, features: Ints, name_like: Bytes
) -> None:
    previous_word = previous_kind = 0
    for token in range(len(name_like)):
        shape, gap, share = (
            int(np.int64(tokens.shape[token])),
            np.int64(tokens.gap[token]),
            int(np.int64(capitals[token])),
        )
        if gap & AFTER_PARAGRAPH:
            previous_word = previous_kind = 0
        opening = gap & (AFTER_STOP | AFTER_LINE) != 0 and not gap & RECASED
        start, end = tokens.start[token], tokens.end[token]
        name_like[token] = NO_NAME
        if CAPITALISED <= shape <= MIXED_CASE:
            sure = not opening or shape != CAPITALISED or 60 <= share < UNSEEN
            name_like[token] = NAME_LIKE if sure else PERHAPS if share >= 25 and end - start != 2 else NO_NAME
        ending = 0
        for position in range(max(start, end - 3), end):
            ending = ending << 21 | int(np.int64(characters[position])) | 32
        kind = (shape * 8 + (6 if share == UNSEEN else share // 20)) * 2 + opening
        keys = (
            tokens.word[token] ^ (name_like[token] != NO_NAME),
            tokens.stem[token] ^ (name_like[token] != NO_NAME),
            ending * (shape >= LOWER_CASE) ^ (name_like[token] != NO_NAME) << 5,
            kind * 16 + int(rarity[token] * 6) * 2 + (gap & AFTER_SPACE),
            kind << 16 | previous_kind,
            tokens.word[token] ^ previous_word >> 1,
        )
        for number in range(TOKEN_FEATURES):
            features[token, number] = combine(keys[number], number) & (1 << FEATURE_BITS) - 1
        previous_word, previous_kind = tokens.word[token], kind


@kernel
def _find_runs(characters: UInts, tokens: Tokens, name_like: Bytes, runs: Longs) -> int:
    """Fill `runs` with first tokens, stops and counts of sure words. A run takes in `O'Hara`, `Tamm-Brack` and `J.`."""
    count, token, total = 0, 0, len(name_like)
    while token < total:
        if name_like[token] == NO_NAME:
            token += 1
            continue
        first, sure = token, np.int64(name_like[token] == NAME_LIKE)
        token += 1
        while token < total and not tokens.gap[token] & AFTER_LINE:
            step = 0
            if tokens.shape[token] == PUNCTUATION and token + 1 < total and not tokens.gap[token] & AFTER_SPACE:
                mark, gap = characters[tokens.start[token]], tokens.gap[token + 1]
                joins = (mark == _HYPHEN or mark in _APOSTROPHES) and not gap & AFTER_SPACE
                is_initial = mark == _FULL_STOP and tokens.end[token - 1] - tokens.start[token - 1] == 1
                step = int(np.int64((joins or is_initial) and not gap & AFTER_LINE))
            if name_like[token + step] == NO_NAME:
                break
            sure += name_like[token + step] == NAME_LIKE or step > 0
            token += step + 1
        runs[0, count], runs[1, count], runs[2, count] = first, token, sure
        count += 1
    return count
