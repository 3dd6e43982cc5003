"""What a link, a template, a tag or a table cell shows to a reader."""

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
    FIRST_ARGUMENT,
    HASH,
    LANGUAGE,
    LAST_ARGUMENT,
    LESS,
    LINK,
    LOWER_A,
    LOWER_X,
    LOWER_Z,
    NEWLINE,
    NINE,
    OPEN_SQUARE,
    PIPE,
    QUANTITY,
    SEMICOLON,
    SPACE,
    ZERO,
    Vocabulary,
    byte_set,
    find_slot,
)
from homonym.formats.mediawiki.wikitext.writing import Asides, put_aside
from homonym.kernels.compiled import Bytes, helper

_LONGEST_TITLE = 1000  # bytes as typed; MediaWiki allows 255 once they are decoded
_LONGEST_ENTITY = 10
_NOT_IN_TITLES = byte_set(b"\n<>[]{}")


@helper
def _argument(markup: Markup, start: int, stop: int) -> tuple[int, int, bool]:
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
def _put_arguments_aside(markup: Markup, asides: Asides, pipe: int, stop: int) -> None:
    while pipe < stop:
        value, pipe, nested = _argument(markup, pipe + 1, stop)
        if nested:
            put_aside(asides, value, pipe)


@helper
def _target_kind(text: Bytes, vocabulary: Vocabulary, start: int, end: int) -> int:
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
        kind = vocabulary.meanings[find_slot(vocabulary, text, start, colon)] & (FILE | CATEGORY | LANGUAGE | ELSEWHERE)
        if kind:
            return int(np.int64(kind))
        if dot > colon and vocabulary.meanings[find_slot(vocabulary, text, dot + 1, end)] & EXTENSION:
            return FILE
        if lower_case and text[colon + 1] > SPACE:  # an interwiki prefix that only this wiki knows
            return ELSEWHERE
    return 0 if valid else ELSEWHERE


@helper
def show_link(
    markup: Markup, vocabulary: Vocabulary, asides: Asides, start: int, stop: int
) -> tuple[int, int, int, int]:
    """For `target|label` between `start` and `stop`: the range to show, and that of the target if it is an article."""
    text = markup.text
    while start < stop and text[start] == SPACE:
        start += 1
    escaped = text[start] == COLON  # [[:Category:Towns]] links to the category, and does not join it
    start += escaped
    pipe = _argument(markup, start, stop)[1]
    kind = _target_kind(text, vocabulary, start, pipe)
    if not escaped and kind & (FILE | CATEGORY | LANGUAGE) and not (kind == LANGUAGE and pipe < stop):
        _put_arguments_aside(markup, asides, pipe, stop)
        return stop, stop, stop, stop
    target_end = start if kind else pipe
    if pipe + 1 < stop:
        return pipe + 1, stop, start, target_end
    return start, pipe, start, target_end


@helper
def show_template(
    markup: Markup, vocabulary: Vocabulary, asides: Asides, start: int, stop: int
) -> tuple[int, int, int]:
    """For `name|arguments` between `start` and `stop`: the range to show in the sentence, and the name's meaning."""
    pipe = _argument(markup, start, stop)[1]
    meaning = int(np.int64(vocabulary.meanings[find_slot(vocabulary, markup.text, start, pipe)]))
    first = last = stop
    if not meaning & (LINK | LAST_ARGUMENT | FIRST_ARGUMENT | QUANTITY):
        _put_arguments_aside(markup, asides, pipe, stop)
        return first, last, meaning
    while pipe < stop:
        value, end, _ = _argument(markup, pipe + 1, stop)
        if value == pipe + 1 or (value == pipe + 3 and ZERO <= markup.text[pipe + 1] <= NINE):
            if first == stop or meaning & LAST_ARGUMENT:
                first, last = value, end
            else:
                if value == last + 1 and not meaning & FIRST_ARGUMENT:
                    if meaning & QUANTITY:
                        markup.text[last] = SPACE
                    last = end
                break
        pipe = end
    return first, last, meaning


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
        return int(np.int64(vocabulary.meanings[find_slot(vocabulary, text, start, end)])), end + 1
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
