"""What a link, an HTML entity or a table cell shows to a reader."""

import numpy as np

from homonym.formats.mediawiki.wikitext.pairs import Markup
from homonym.formats.mediawiki.wikitext.vocabulary import (
    AMPERSAND,
    BANG,
    CASE_BIT,
    CATEGORY,
    COLON,
    DASH,
    DOT,
    ELSEWHERE,
    EQUALS,
    EXTENSION,
    FILE,
    HASH,
    LANGUAGE,
    LESS,
    LOWER_A,
    LOWER_X,
    LOWER_Z,
    MEANING_BITS,
    NEWLINE,
    NINE,
    OPEN_SQUARE,
    PIPE,
    SEMICOLON,
    SHORTCUT,
    SPACE,
    UNDERSCORE,
    ZERO,
    Vocabulary,
    byte_set,
    meaning_of,
)
from homonym.formats.mediawiki.wikitext.writing import Asides, put_aside
from homonym.kernels.compiled import Bytes, helper

# Of a construct: the range that it shows, the range of its target if it links to an article, and its meaning.
Shown = tuple[int, int, int, int, int]

_LONGEST_TITLE = 1000  # bytes as typed; MediaWiki allows 255 once they are decoded
_LONGEST_ENTITY = 10
_NOT_IN_TITLES = byte_set(b"\n<>[]{}")


@helper
def argument(markup: Markup, start: int, stop: int) -> tuple[int, int, bool]:
    """Where the value of the argument at `start` begins and ends, and whether it holds a link or a template."""
    value, position, nested = start, start, False
    while position < stop and markup.text[position] != PIPE:
        byte, length = markup.text[position], markup.lengths[position]
        if length > 0 and byte != LESS:
            nested = True
        elif byte == EQUALS and value == start and not nested:
            value = position + 1
        position += max(1, length)
    return value, min(position, stop), nested


@helper
def put_arguments_aside(markup: Markup, asides: Asides, pipe: int, stop: int) -> None:
    while pipe < stop:
        value, pipe, nested = argument(markup, pipe + 1, stop)
        if nested:
            put_aside(asides, value, pipe)


@helper
def target_kind(text: Bytes, vocabulary: Vocabulary, start: int, end: int) -> int:
    """0 for an article, and otherwise the kind of page that the target names."""
    if end - start > _LONGEST_TITLE:
        return ELSEWHERE
    colon = dot = start
    lower_case, valid = True, True
    for position in range(start, end):
        byte = text[position]
        if byte == HASH and text[position - 1] != AMPERSAND:
            break
        if byte == COLON and colon == start:
            colon = position
        elif byte == DOT:
            dot = position
        valid &= not _NOT_IN_TITLES[byte]
        if colon == start and not (LOWER_A <= byte <= LOWER_Z or byte == DASH):
            lower_case = False
    if colon > start:
        meaning = meaning_of(vocabulary, text, start, colon)
        if meaning & (FILE | CATEGORY | LANGUAGE | ELSEWHERE):
            return meaning & (FILE | CATEGORY | LANGUAGE | ELSEWHERE)
        if meaning & SHORTCUT and text[colon + 1] > SPACE and text[colon + 1] != UNDERSCORE:
            return ELSEWHERE
        if dot > colon and meaning_of(vocabulary, text, dot + 1, end) & EXTENSION:
            return FILE
        if lower_case and text[colon + 1] > SPACE:  # an interwiki prefix that only this wiki knows
            return ELSEWHERE
    return 0 if valid else ELSEWHERE


@helper
def show_link(markup: Markup, vocabulary: Vocabulary, asides: Asides, start: int, stop: int) -> Shown:
    """For `target|label` between `start` and `stop`. A category has a meaning only if it may name a year."""
    text = markup.text
    while start < stop and text[start] == SPACE:
        start += 1
    escaped = text[start] == COLON  # [[:Category:Towns]] links to the category, and does not join it
    start += escaped
    pipe = argument(markup, start, stop)[1]
    kind = target_kind(text, vocabulary, start, pipe)
    if not escaped and kind & (FILE | CATEGORY | LANGUAGE) and not (kind == LANGUAGE and pipe < stop):
        put_arguments_aside(markup, asides, pipe, stop)
        meaning = 0
        if kind & CATEGORY:
            for position in range(start, pipe):
                if ZERO <= text[position] <= NINE:
                    meaning = CATEGORY
        return stop, stop, stop, stop, meaning
    target_end = start if kind else pipe
    if pipe + 1 < stop:
        return pipe + 1, stop, start, target_end, 0
    return start, pipe, start, target_end, 0


@helper
def skip_cell_attributes(markup: Markup, start: int, stop: int) -> int:
    """Where the content of the table cell at `start` begins."""
    text, position = markup.text, start
    while position < stop and text[position] != NEWLINE and text[position] != OPEN_SQUARE:
        if text[position] == text[position + 1] and (text[position] == PIPE or text[position] == BANG):
            break
        if markup.lengths[position] < 0:
            break
        if text[position] == PIPE:
            return position + 1
        position += max(1, markup.lengths[position])
    return start


@helper
def read_entity(text: Bytes, vocabulary: Vocabulary, start: int) -> tuple[int, int]:
    """The code point of the HTML entity at `start`, or 0, and its end."""
    end = start + 1
    while end - start < _LONGEST_ENTITY and text[end] > SPACE and text[end] != SEMICOLON:
        end += 1
    if text[end] != SEMICOLON:
        return 0, end
    if text[start + 1] != HASH:
        return meaning_of(vocabulary, text, start, end) >> MEANING_BITS, end + 1
    base = 16 if text[start + 2] | CASE_BIT == LOWER_X else 10
    value = 0
    for position in range(start + 2 + (base == 16), end):
        byte = int(np.int64(text[position]))
        digit = byte - ZERO if byte <= NINE else (byte | CASE_BIT) - LOWER_A + 10
        if not 0 <= digit < base or (byte > NINE and digit < 10):
            return 0, end
        value = value * base + digit
    if value > 0x10FFFF or 0xD800 <= value <= 0xDFFF or (value < SPACE and value != NEWLINE):
        return 0, end
    return value, end + 1
