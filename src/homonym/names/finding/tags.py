"""Each token's tag: outside any name, or the only, first, an inner or the last token of a name of some kind."""

from typing import NamedTuple

import numpy as np

from homonym.kernels.compiled import Bools, Bytes, Doubles, Floats, Ints, Longs, UInts, kernel
from homonym.names.lexicon import ADDRESS, GREETING
from homonym.names.spans import TITLES
from homonym.text.kinds import ORGANIZATION, OTHER, PERSON, PLACE
from homonym.text.tokens import AFTER_PARAGRAPH, AFTER_STOP, PUNCTUATION, Tokens

KINDS = (PERSON, PLACE, ORGANIZATION)
ONLY, OPENING, INNER, CLOSING = range(4)
OUTSIDE, TAGS = 0, 1 + 4 * len(KINDS)  # the tag of a name's token is 1 + 4 * kind + part
ANY_TAG = (1 << TAGS) - 1
ANY_NAME = PERSON | PLACE | ORGANIZATION
_NEVER = -1e9
_OVER_A_FULL_STOP = 4.0  # in log-odds, for a name that goes on after the dot of a word too long for `St.` or `Prof.`


class Spans(NamedTuple):
    """In tokens."""

    first: Longs
    stop: Longs
    kind: Bytes  # a bit for each kind that it may be


def spans_at(tokens: Tokens, start: Longs, end: Longs) -> tuple[Longs, Longs]:
    """The tokens that these ranges of characters touch."""
    first = np.searchsorted(tokens.end, start, "right")
    return first, np.maximum(np.searchsorted(tokens.start, end), first)


def best_spans(scores: Floats, tokens: Tokens, barred: Bools) -> Spans:
    """The best sequence of tags, in which no name holds a `barred` token or runs over the end of a paragraph."""
    count = len(scores)
    spans = Spans(np.empty(count, np.int64), np.empty(count, np.int64), np.empty(count, np.uint8))
    found = _decode(scores, tokens, barred, np.empty((count, 1 + len(KINDS)), np.uint8), np.empty((2, 4)), spans)
    return Spans(*(column[:found][::-1].copy() for column in spans))  # type: ignore[arg-type]


@kernel
def allow(tokens: Tokens, facts: Ints, spans: Spans, allowed: UInts) -> None:
    """Set a bit for each tag that the spans allow. Annotators differ on titles, so they are no part of a name here."""
    for span in range(len(spans.first)):
        first, stop, kinds = spans.first[span], spans.stop[span], np.int64(spans.kind[span])
        while stop - first > 1 and tokens.shape[stop - 1] == PUNCTUATION:
            stop -= 1
        titles = (TITLES if kinds == PERSON else ADDRESS) | GREETING
        while stop - first > 1 and (tokens.shape[first] == PUNCTUATION or facts[first] & titles):
            allowed[first] = 1 << OUTSIDE
            first += 1
        for token in range(first, stop):
            part = ONLY if stop - first == 1 else OPENING if token == first else CLOSING if token == stop - 1 else INNER
            bits = (kinds & OTHER != 0) << OUTSIDE
            for kind in range(len(KINDS)):
                bits |= (kinds >> kind & 1) << 1 + 4 * kind + part
            allowed[token] = bits


@kernel
def _decode(scores: Floats, tokens: Tokens, barred: Bools, back: Bytes, best: Doubles, out: Spans) -> int:
    """Viterbi. State 0 lies between names, and state 1 + k inside a name of kind k. Spans come out last first."""
    before, after = best[0], best[1]
    for state in range(len(before)):
        before[state] = 0.0 if state == 0 else _NEVER
    for token in range(len(scores)):
        row, is_word = scores[token], tokens.shape[token] != PUNCTUATION
        edge = 0.0 if is_word and not barred[token] else _NEVER
        going_on = _NEVER if tokens.gap[token] & AFTER_PARAGRAPH or barred[token] else 0.0
        if tokens.gap[token] & AFTER_STOP and token > 1 and tokens.end[token - 2] - tokens.start[token - 2] > 4:
            going_on -= _OVER_A_FULL_STOP
        after[0], back[token, 0] = before[0] + row[OUTSIDE], OUTSIDE
        for kind in range(len(KINDS)):
            tag, inside = 1 + 4 * kind, before[1 + kind] + going_on
            for part, score in (ONLY, before[0] + edge), (CLOSING, inside + edge):
                if score + row[tag + part] > after[0]:
                    after[0], back[token, 0] = score + row[tag + part], tag + part
            opening, inner = before[0] + edge + row[tag + OPENING], inside + row[tag + INNER]
            after[1 + kind], back[token, 1 + kind] = max(opening, inner), tag + (OPENING if opening > inner else INNER)
        for state in range(len(before)):
            before[state] = max(after[state] - after[0], _NEVER)
    state = found = 0
    for token in range(len(scores) - 1, -1, -1):
        tag = int(np.int64(back[token, state]))
        if tag != OUTSIDE:
            kind, part = (tag - 1) // 4, (tag - 1) % 4
            if part in (ONLY, CLOSING):
                out.stop[found], out.kind[found] = token + 1, 1 << kind
            if part in (ONLY, OPENING):
                out.first[found], found = token, found + 1
            state = 1 + kind if part in (INNER, CLOSING) else 0
    return found
