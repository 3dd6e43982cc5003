"""Names in running text: what the word lists say of a token, and the titles, initials and suffixes around a span."""

import numpy as np

from homonym.kernels.compiled import Ints, Longs, UInts, helper, kernel
from homonym.names.lexicon import ADDRESS, EMPTY_KEY, GENERATION, LEGAL_FORM, RANK, WordLists, facts_of, word_lists
from homonym.text.tokens import (
    AFTER_LINE,
    AFTER_PARAGRAPH,
    AFTER_SPACE,
    CAPITALISED,
    LOWER_CASE,
    MIXED_CASE,
    SINGLE_CHARACTER,
    Tokens,
)

TITLES = ADDRESS | RANK

_DOT, _COMMA = ord("."), ord(",")
_MOST_BEFORE = 4  # titles and initials
_LONGEST_DOTTED = 5  # after a longer title, a dot ends the sentence


def token_facts(characters: UInts, tokens: Tokens, chosen: Longs) -> Ints:
    """The word lists' flags for the chosen tokens. A place outside the text has none."""
    facts = np.zeros(len(chosen), np.int32)
    _token_facts(word_lists(), characters, tokens, chosen, facts)
    return facts


def widen(characters: UInts, tokens: Tokens, first: Longs, stop: Longs, titles: int) -> tuple[Longs, Longs]:
    """Take in the initials and the `titles` before each span, and a `Jr`, an `S.A.` or the dot of `Corp.` after it."""
    first, stop = first.astype(np.int64), stop.astype(np.int64)
    _widen(word_lists(), characters, tokens, first, stop, titles)
    return first, stop


@helper
def _extend_key(lists: WordLists, characters: UInts, tokens: Tokens, token: int, key: int) -> int:
    """As `word_key`, for a word that goes on with the token."""
    for position in range(tokens.start[token], tokens.end[token]):
        character = min(int(np.int64(characters[position])), 0xFFFF)
        for place in range(lists.latin_bounds[character], lists.latin_bounds[character + 1]):
            key = (key ^ int(lists.latin[place])) * 0x01000193 & 0xFFFFFFFF
    return key


@kernel
def _facts(lists: WordLists, characters: UInts, tokens: Tokens, token: int) -> int:
    if not 0 <= token < len(tokens.start) or not LOWER_CASE <= tokens.shape[token] < SINGLE_CHARACTER:
        return 0
    return facts_of(lists, _extend_key(lists, characters, tokens, token, EMPTY_KEY))


@kernel
def _after_dotted_form(lists: WordLists, characters: UInts, tokens: Tokens, first: int) -> int:
    """The token after a legal form such as `G.m.b.H.` that starts at `first`, or 0."""
    token, key = first, EMPTY_KEY
    while is_mark(characters, tokens, token + 1, _DOT) and tokens.end[token] - tokens.start[token] == 1:
        if tokens.gap[token] & (AFTER_SPACE if token > first else AFTER_LINE):
            break
        token, key = token + 2, _extend_key(lists, characters, tokens, token, key)
    return token if token > first + 2 and facts_of(lists, key) & LEGAL_FORM else 0


@kernel
def _token_facts(lists: WordLists, characters: UInts, tokens: Tokens, chosen: Longs, facts: Ints) -> None:
    for i in range(len(chosen)):
        facts[i] = _facts(lists, characters, tokens, chosen[i])


@helper
def is_mark(characters: UInts, tokens: Tokens, token: int, mark: int) -> bool:
    """Whether the token is that mark, with no space before it."""
    return token < len(tokens.start) and characters[tokens.start[token]] == mark and not tokens.gap[token] & AFTER_SPACE


@kernel
def _widen(lists: WordLists, characters: UInts, tokens: Tokens, first: Longs, stop: Longs, titles: int) -> None:
    for span in range(len(first)):
        if first[span] >= stop[span] or not CAPITALISED <= tokens.shape[first[span]] <= MIXED_CASE:
            continue
        for _ in range(_MOST_BEFORE):
            if tokens.gap[first[span]] & AFTER_PARAGRAPH:
                break
            dotted = is_mark(characters, tokens, first[span] - 1, _DOT)
            token = first[span] - 1 - dotted
            if not CAPITALISED <= tokens.shape[token] <= MIXED_CASE:
                break
            length, facts = tokens.end[token] - tokens.start[token], _facts(lists, characters, tokens, token) & titles
            is_initial = dotted and length == 1 and not tokens.gap[first[span]] & AFTER_LINE
            if not (is_initial or (facts & ADDRESS and length <= _LONGEST_DOTTED) or (facts and not dotted)):
                break
            first[span] = token
        token = stop[span] + is_mark(characters, tokens, stop[span], _COMMA)
        stop[span] = max(stop[span], _after_dotted_form(lists, characters, tokens, token))
        if _facts(lists, characters, tokens, token) & GENERATION and not tokens.gap[token] & AFTER_LINE:
            dotted = is_mark(characters, tokens, token + 1, _DOT)
            if tokens.end[token] - tokens.start[token] < 4 and (dotted or tokens.shape[token] != LOWER_CASE):
                stop[span] = token + 1 + dotted
        last = stop[span] - 1
        is_short = last > first[span] and tokens.end[last] - tokens.start[last] < _LONGEST_DOTTED
        if is_short and tokens.shape[last] == CAPITALISED and is_mark(characters, tokens, last + 1, _DOT):
            stop[span] += _facts(lists, characters, tokens, last) & (LEGAL_FORM | GENERATION) != 0
