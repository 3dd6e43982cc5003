"""Spans that may be forms of the KB's names: chains of words that look like names, or that its names have."""

from typing import NamedTuple

import numpy as np

from homonym.kb.names import IN_LOWER_CASE
from homonym.kernels.compiled import Bools, Bytes, Floats, Ints, Longs, UInts, kernel
from homonym.linking.batch import Batch, Found
from homonym.linking.detection.lattice import LONGEST
from homonym.linking.lexicon import Lexicon
from homonym.names.comparison import SHORTEST_STEM
from homonym.names.lexicon import ADDRESS, FUNCTION_WORD, GIVEN_NAME, GREETING, LEGAL_FORM
from homonym.names.parsing import ROMAN_LIMIT, parse_names
from homonym.names.parts import WHOLE_WORD, list_parts
from homonym.names.spans import is_mark, token_facts, widen
from homonym.storage.tables import distinct, group_sums
from homonym.text.tokens import (
    AFTER_LINE,
    AFTER_PARAGRAPH,
    AFTER_SPACE,
    CAPITALISED,
    CASELESS,
    LOWER_CASE,
    MIXED_CASE,
    NUMBER,
    PUNCTUATION,
    Tokens,
)

# What a token can be in a chain, from nothing to a member that some name has.
APART, CONNECTOR, NUMERAL, UNKNOWN, KNOWN_IN_LOWER_CASE, KNOWN = range(6)

_MOST_WORDS, _MOST_CONNECTORS, _LONGEST_SHORT_FORM = 8, 2, 5
_SOFT_HYPHEN, _DOT, _COMMA, _AMPERSAND = 0xAD, ord("."), ord(","), ord("&")
_BREAKS, _TAGS, _JOINERS = [ord(mark) for mark in "-¬‐"], [ord("#"), ord("_")], tuple(ord(mark) for mark in "-‐–'’_/")
_LEAST_LINK_PROBABILITY = 0.004


class Words(NamedTuple):
    """Of each token."""

    role: Bytes
    facts: Ints  # from the word lists
    stop: Longs  # beyond the next token, if the word is broken at the end of a line
    bearers: Longs  # of the word, or else of its longest stem that has any
    is_whole: Bools  # they bear the word itself
    tied: Bools  # one of them also bears the paragraph's word before, with at most connectors and marks between


class Proposed(NamedTuple):
    """Ranges of tokens, in order."""

    first: Longs
    stop: Longs
    detected: Floats  # the detector's probability, or 0
    as_alias: Floats  # how often it is a link, if it is an alias
    words: Words

    def keep(self, kept: Longs) -> "Proposed":
        return Proposed(self.first[kept], self.stop[kept], self.detected[kept], self.as_alias[kept], self.words)


def propose_spans(lexicon: Lexicon, batch: Batch, detected: Found) -> Proposed:
    characters, tokens, matches = batch.texts.characters, batch.tokens, batch.matches
    words, inner = _read_words(lexicon, batch)
    chains = np.empty((2, _MOST_WORDS * np.count_nonzero(words.role > NUMERAL)), np.int64)
    chains = chains[:, : _list_chains(characters, tokens, words, chains)]
    aliases = np.flatnonzero(matches.probability >= _LEAST_LINK_PROBABILITY)
    first = np.concatenate([detected.first, matches.first[aliases], chains[0]])
    stop = np.concatenate([detected.stop, matches.stop[aliases], chains[1]])
    # A legal form belongs to the name before it.
    is_legal_form = words.facts & (LEGAL_FORM | GIVEN_NAME | FUNCTION_WORD) == LEGAL_FORM
    is_legal_form &= (tokens.shape != LOWER_CASE) & (tokens.gap == AFTER_SPACE)
    stop = stop + np.append(is_legal_form, False)[stop] * (tokens.shape[stop - 1] != LOWER_CASE)
    first, stop = widen(characters, tokens, first, stop, 0)
    sources = np.zeros((2, len(first)), np.float32)
    sources[0, : len(detected.first)] = detected.probability
    sources[1, len(detected.first) : len(detected.first) + len(aliases)] = matches.probability[aliases]

    # A dot may end the sentence, or belong to a word that is cut short. A word that some name has in full is not.
    after = np.minimum(stop, len(tokens.start) - 1)
    dotted = (characters[tokens.start[after]] == _DOT) & (tokens.gap[after] & AFTER_SPACE == 0) & (after == stop)
    letters = tokens.end[stop - 1] - tokens.start[stop - 1]
    dotted &= (letters <= _LONGEST_SHORT_FORM) & (stop - first < LONGEST)
    dotted &= (tokens.shape[stop - 1] >= CAPITALISED) & (tokens.shape[stop - 1] <= MIXED_CASE)
    dotted &= ~words.is_whole[stop - 1] | (letters < SHORTEST_STEM)
    first, stop = np.append(first, first[dotted]), np.append(stop, stop[dotted] + 1)
    whole = np.flatnonzero(~inner[first] & ~inner[stop])
    keys, span = np.unique((first << 32 | stop)[whole], return_inverse=True)
    best = np.zeros((2, len(keys)), np.float32)
    for greatest, values in zip(best, np.pad(sources, ((0, 0), (0, dotted.sum()))), strict=True):
        np.maximum.at(greatest, span, values[whole])
    return Proposed(keys >> 32, keys & 0xFFFFFFFF, best[0], best[1], words)


def _read_words(lexicon: Lexicon, batch: Batch) -> tuple[Words, Bools]:
    """Also says before which tokens no span may start or stop."""
    characters, tokens, count = batch.texts.characters, batch.tokens, len(batch.tokens.start)
    shape, mark, stop = tokens.shape, characters[tokens.start], np.arange(1, count + 1)
    inner = np.zeros(count + 1, bool)
    rest = np.flatnonzero((tokens.gap & (AFTER_LINE | AFTER_PARAGRAPH) == AFTER_LINE) & (shape == LOWER_CASE))
    hyphen = np.isin(mark[rest - 1], _BREAKS) & (tokens.gap[rest - 1] & AFTER_SPACE == 0)
    broken = hyphen | (characters[tokens.end[rest - 1]] == _SOFT_HYPHEN)
    rest, hyphen = rest[broken], hyphen[broken]
    stop[rest - 1 - hyphen], inner[rest], inner[rest - hyphen] = rest + 1, True, True

    chosen = np.flatnonzero((shape >= LOWER_CASE) & (shape <= CASELESS) & ~inner[:-1])
    keys, word = np.unique(tokens.word[chosen] + tokens.word[stop[chosen] - 1] * 2, return_inverse=True)
    example = np.empty(len(keys), np.int64)
    example[word] = chosen
    names = parse_names(characters, tokens.start[example], tokens.end[stop[example] - 1])
    parts = list_parts(names, asking=True)
    is_roman = group_sums(names.words["key"] < ROMAN_LIMIT, names.bounds) > 0
    whole = np.flatnonzero(parts.kind == WHOLE_WORD)
    # For each word, its first part that has bearers. The place -1 is for none.
    counts, part = np.append(lexicon.count_bearers(parts.key), 0), np.full(len(keys), -1)
    borne = np.flatnonzero(counts)[::-1]
    part[parts.name[borne]] = borne
    known, known_in_lower_case = part >= 0, np.zeros(len(keys), bool)
    known_in_lower_case[parts.name[whole][lexicon.count_bearers(parts.key[whole] ^ IN_LOWER_CASE) > 0]] = True

    role, facts = (shape == NUMBER) * np.uint8(NUMERAL), np.zeros(count, np.int32)
    facts[chosen] = token_facts(characters, tokens, example)[word]
    tagged = np.isin(mark[chosen - 1], _TAGS) & (tokens.gap[chosen] & AFTER_SPACE == 0)
    lower, cased = (shape[chosen] == LOWER_CASE) & ~tagged, shape[chosen] != CASELESS
    role[chosen] = np.select(
        [
            ~lower & (facts[chosen] & (ADDRESS | GREETING) != 0) & cased,
            lower & (facts[chosen] & FUNCTION_WORD != 0),
            lower,
            known[word],
            is_roman[word],
            cased,
        ],
        [APART, CONNECTOR, KNOWN_IN_LOWER_CASE * known_in_lower_case[word], KNOWN, NUMERAL, UNKNOWN],
    )
    role[distinct(batch.addresses)] = APART
    of_token = np.full(count, -1)
    of_token[chosen] = part[word]
    is_whole = np.append(parts.kind == WHOLE_WORD, False)[of_token]
    tied = _ties(lexicon, tokens, role, parts.key, of_token)
    return Words(role, facts, stop, counts[of_token], is_whole, tied), inner


def _ties(lexicon: Lexicon, tokens: Tokens, role: Bytes, keys: Longs, part: Longs) -> Bools:
    words, tied = np.flatnonzero((role != CONNECTOR) & (tokens.shape != PUNCTUATION)), np.zeros(len(role), bool)
    is_known = (role[words] > UNKNOWN) & (part[words] >= 0)
    paragraph = np.cumsum(tokens.gap & AFTER_PARAGRAPH != 0)[words]
    second = np.flatnonzero(is_known[1:] & is_known[:-1] & (paragraph[1:] == paragraph[:-1])) + 1
    pairs, pair = np.unique(part[words[second - 1]] << 32 | part[words[second]], return_inverse=True)
    tied[words[second]] = lexicon.have_common_bearer(keys[pairs >> 32], keys[pairs & 0xFFFFFFFF])[pair]
    return tied


@kernel
def _next_member(characters: UInts, tokens: Tokens, words: Words, member: int) -> int:
    """The next word of the chain, or -1."""
    token, count = words.stop[member], len(tokens.start)
    if is_mark(characters, tokens, token, _DOT) and tokens.end[member] - tokens.start[member] < _LONGEST_SHORT_FORM:
        token += 1
    if token + 1 < count and tokens.shape[token] == PUNCTUATION and not tokens.gap[token] & AFTER_LINE:
        mark, is_tight = (
            np.int64(characters[tokens.start[token]]),
            not (tokens.gap[token] | tokens.gap[token + 1]) & AFTER_SPACE,
        )
        if mark in (_COMMA, _AMPERSAND) or (mark in _JOINERS and is_tight):
            token += 1
            token += (
                is_tight
                and token + 1 < count
                and characters[tokens.start[token]] == ord("s")
                and words.role[token] <= CONNECTOR
            )
    for _ in range(_MOST_CONNECTORS):
        token += token < count and words.role[token] == CONNECTOR
    for each in range(member + 1, min(token + 1, count)):
        if tokens.gap[each] & AFTER_PARAGRAPH:
            return -1
    return token if token < count and words.role[token] >= NUMERAL else -1


@kernel
def _list_chains(characters: UInts, tokens: Tokens, words: Words, chains: Longs) -> int:
    """A chain has a known word. It may have one unknown, and more only where they stand in one row of capitals."""
    count = 0
    for first in range(len(words.role)):
        if words.role[first] <= NUMERAL:
            continue
        member, known, unknown, lower, commas, connected = first, 0, 0, 0, 0, False
        opens = words.role[first - 1] < UNKNOWN or tokens.gap[first] & AFTER_LINE != 0
        for _ in range(_MOST_WORDS):
            role, following = words.role[member], _next_member(characters, tokens, words, member)
            known, unknown = known + (role > UNKNOWN), unknown + (role == UNKNOWN)
            lower += role == KNOWN_IN_LOWER_CASE
            if unknown and (lower or commas or (connected and unknown > 1)):
                break
            closes = following != words.stop[member] or words.role[following] in (NUMERAL, KNOWN_IN_LOWER_CASE)
            if known and (unknown <= 1 or (opens and closes)):
                chains[0, count], chains[1, count] = first, words.stop[member]
                count += 1
            if following < 0:
                break
            commas += characters[tokens.start[words.stop[member]]] == _COMMA
            connected |= words.role[following - 1] == CONNECTOR
            if commas > 1 or (commas and connected):
                break
            member = following
    return count
