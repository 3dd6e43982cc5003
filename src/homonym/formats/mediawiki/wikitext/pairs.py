"""The first pass over wikitext: find where each template, link, table, tag and comment ends."""

from typing import NamedTuple

import numpy as np

from homonym.formats.mediawiki.wikitext.vocabulary import (
    BANG,
    BLOCK,
    CASE_BIT,
    CLOSE_CURLY,
    CLOSE_SQUARE,
    COLON,
    DASH,
    GREATER,
    HIDDEN,
    INLINE,
    LESS,
    LITERAL,
    LOWER_A,
    LOWER_Z,
    NEWLINE,
    OPEN_CURLY,
    OPEN_SQUARE,
    PIPE,
    SLASH,
    SPACE,
    Vocabulary,
    find_slot,
)
from homonym.kernels.compiled import Bytes, Ints, helper, kernel

# Every page is followed by this, so that looking a few bytes ahead needs no check. XML cannot hold the character.
PADDING = "\0" * 4


class Markup(NamedTuple):
    """Pages of wikitext in UTF-8, each followed by PADDING."""

    text: Bytes
    lengths: Ints  # per byte: the length of the construct that opens there, or 0; rendering adds negative ones


@helper
def tag_slot(text: Bytes, vocabulary: Vocabulary, start: int) -> int:
    """The vocabulary's slot for the name of the opening or closing tag at `start`."""
    first = last = start + 1 + (text[start + 1] == SLASH)
    while text[last] > SPACE and text[last] != SLASH and text[last] != GREATER and text[last] != LESS:
        last += 1
    return find_slot(vocabulary, text, first, last)


@helper
def tag_end(text: Bytes, start: int) -> int:
    """The place after the `>` of the tag at `start`, or `start` if there is none."""
    position = start + 1
    while text[position] != GREATER and text[position] != LESS and text[position] != 0:
        position += 1
    return position + 1 if text[position] == GREATER else start


@helper
def _element_end(text: Bytes, vocabulary: Vocabulary, unclosed: Ints, start: int, stop: int) -> int:
    """The end of a comment, of a tag, or of a whole element whose content is not wikitext."""
    if text[start + 1] == BANG and text[start + 2] == DASH and text[start + 3] == DASH:
        for position in range(start + 4, stop):
            if text[position] == DASH and text[position + 1] == DASH and text[position + 2] == GREATER:
                return position + 3
        return stop
    slot = tag_slot(text, vocabulary, start)
    meaning = vocabulary.meanings[slot]
    if not (LOWER_A <= text[start + 1] | CASE_BIT <= LOWER_Z or text[start + 1] == SLASH):
        return start
    if not meaning & (HIDDEN | LITERAL | BLOCK | INLINE):
        return start
    end = tag_end(text, start)
    opens = end > start and text[start + 1] != SLASH and text[end - 2] != SLASH
    if opens and meaning & (HIDDEN | LITERAL) and unclosed[slot] != stop:
        for position in range(end, stop):
            if text[position] == LESS and text[position + 1] == SLASH and tag_slot(text, vocabulary, position) == slot:
                closed = tag_end(text, position)
                if closed > position:
                    return closed
        unclosed[slot] = stop  # searching this page again would take quadratic time
    return end


@helper
def _opens_address(text: Bytes, start: int) -> bool:
    position = start + 1
    while LOWER_A <= text[position] | CASE_BIT <= LOWER_Z:
        position += 1
    position += text[position] == COLON
    return bool(text[position] == SLASH and text[position + 1] == SLASH)


@kernel
def pair_up(markup: Markup, vocabulary: Vocabulary, bounds: Ints, stack: Ints, unclosed: Ints) -> None:
    """Fill `markup.lengths`, which starts as zeros. Whatever is never closed keeps the length 0."""
    text, lengths = markup
    for page in range(len(bounds) - 1):
        position, stop = int(np.int64(bounds[page])), bounds[page + 1] - len(PADDING)
        depth = templates = 0
        address = -1  # the open bracket of an external link
        line_start = True
        while position < stop:
            byte, following = text[position], text[position + 1]
            if LOWER_A <= byte <= LOWER_Z:
                position += 1
                line_start = False
                continue
            top = stack[depth - 1] if depth else stop
            step = 1
            if byte == LESS:
                lengths[position] = _element_end(text, vocabulary, unclosed, position, stop) - position
                step = max(1, lengths[position])
            elif byte == OPEN_SQUARE and following != OPEN_SQUARE:
                if _opens_address(text, position):
                    address = position
            elif (
                (byte == OPEN_SQUARE and text[position + 2] != OPEN_SQUARE and not _opens_address(text, position + 1))
                or (byte == OPEN_CURLY and following == OPEN_CURLY)
                or (byte == OPEN_CURLY and following == PIPE and line_start)
            ):
                stack[depth] = position
                depth += 1
                templates += following == OPEN_CURLY
                step = 2
            elif byte == CLOSE_SQUARE and address >= 0 and (depth == 0 or address > top):
                lengths[address] = position + 1 - address
                address = -1
            elif (byte == CLOSE_SQUARE and following == CLOSE_SQUARE and text[top] == OPEN_SQUARE) or (
                byte == PIPE and following == CLOSE_CURLY and line_start and text[top + 1] == PIPE
            ):
                depth -= 1
                lengths[top] = position + 2 - top
                step = 2
            elif byte == CLOSE_CURLY and following == CLOSE_CURLY and templates:
                depth -= 1
                while text[stack[depth] + 1] != OPEN_CURLY:  # links and tables left open inside it
                    depth -= 1
                top = stack[depth]
                templates -= 1
                step = 3 if text[top + 2] == OPEN_CURLY and lengths[top + 2] == 0 and text[position + 2] == byte else 2
                lengths[top] = position + step - top
                if address > top:
                    address = -1
            elif byte == NEWLINE:
                address = -1
            line_start = byte == NEWLINE or (line_start and (byte <= SPACE or byte == COLON))
            position += step
