"""Write plain text and its links, in UTF-8."""

from typing import NamedTuple

import numpy as np

from homonym.formats.mediawiki.wikitext.letters import Letters
from homonym.formats.mediawiki.wikitext.pairs import PADDING
from homonym.formats.mediawiki.wikitext.vocabulary import (
    AMPERSAND,
    HASH,
    LOWER_A,
    LOWER_Z,
    NEWLINE,
    SPACE,
    UNDERSCORE,
    byte_set,
)
from homonym.kernels.compiled import Bools, Bytes, Ints, Longs, helper

# The places in `Writer.counts`: bytes of text and of targets, links, clues and finished pages; then some of the same
# counts as they were when the present page or range began.
TEXT, TARGETS, LINKS, CLUES, PAGES, PAGE_TEXT, PAGE_LINKS, RANGE_LINKS = range(8)
MARGIN = 2  # the empty line before and after each page's text

_LONGEST_LABEL = 1000  # bytes; a longer one comes from a stray bracket
_NO_BREAK_SPACE = 0xA0
_ESCAPES = byte_set(b"&%")


class Output(NamedTuple):
    """Room for all that a batch of pages shows. It starts with two newlines, so that looking back needs no check."""

    text: Bytes
    spans: Ints  # start, end, start, end...
    targets: Bytes  # a line for each link
    unfinished: Bools  # per link: whether its target needs more than ASCII rules
    page_ends: Ints  # per page: where its text ends
    link_ends: Ints  # per page: how many links there are up to its end
    marks: Ints  # per page: the meanings of its templates and switches
    clues: Ints  # start, end, start, end... in the wikitext, of what may hold a fact


class Asides(NamedTuple):
    """The queue of a page's ranges: its running text, and then the captions, arguments and tables met on the way."""

    bounds: Ints  # start, end, start, end...
    used: Ints  # two numbers: how much of `bounds` is filled, and how much has been taken


class Writer(NamedTuple):
    """Everything that rendering writes to."""

    output: Output
    asides: Asides
    counts: Longs
    letters: Letters


def new_writer(size: int, pages: int, queue: Ints, letters: Letters) -> Writer:
    """Room for the worst that `size` bytes of wikitext can show. Memory that is never touched costs nothing."""
    output = Output(
        text=np.empty(size + MARGIN, np.uint8),
        spans=np.empty(size // 2, np.int32),
        targets=np.empty(size, np.uint8),
        unfinished=np.empty(size // 4, np.bool_),
        page_ends=np.empty(pages, np.int32),
        link_ends=np.empty(pages, np.int32),
        marks=np.zeros(pages, np.int32),
        clues=np.empty(size // 2, np.int32),
    )
    output.text[:MARGIN] = NEWLINE
    counts = np.zeros(RANGE_LINKS + 1, np.int64)
    counts[[TEXT, PAGE_TEXT]] = MARGIN
    return Writer(output, Asides(queue, np.zeros(2, np.int32)), counts, letters)


@helper
def put_aside(asides: Asides, start: int, end: int) -> None:
    filled = asides.used[0]
    asides.bounds[filled] = start
    asides.bounds[filled + 1] = end
    asides.used[0] = filled + 2


@helper
def write_character(text: Bytes, size: int, character: int) -> int:
    """Append a code point, and return the new size. White space shrinks to a space, a newline or an empty line."""
    if character == NEWLINE:
        size -= 1 if text[size - 1] == SPACE else 0
        if text[size - 1] == NEWLINE and text[size - 2] == NEWLINE:
            return size
    elif character <= SPACE or character == _NO_BREAK_SPACE:
        if text[size - 1] <= SPACE:
            return size
        character = SPACE
    if character < 0x80:
        text[size] = character
        return size + 1
    extra = 1 + (character >= 0x800) + (character >= 0x10000)
    text[size] = (0xFF80 >> extra) & 0xFF | character >> 6 * extra
    for index in range(1, extra + 1):
        text[size + index] = 0x80 | (character >> 6 * (extra - index)) & 0x3F
    return size + 1 + extra


@helper
def note_clue(writer: Writer, start: int, end: int) -> None:
    clue = writer.counts[CLUES]
    writer.output.clues[2 * clue] = start
    writer.output.clues[2 * clue + 1] = end
    writer.counts[CLUES] = clue + 1


@helper
def note_link(writer: Writer, start: int, end: int, source: Bytes, target: int, target_end: int) -> None:
    """Record that a range of the output links to the title in a range of `source`, unless either is blank."""
    output, counts = writer.output, writer.counts
    while start < end and output.text[start] <= SPACE:
        start += 1
    while start < end and output.text[end - 1] <= SPACE:
        end -= 1
    first = size = counts[TARGETS]
    unfinished = False
    for position in range(target, target_end):
        byte = int(np.int64(source[position]))
        if byte == HASH and source[position - 1] != AMPERSAND:
            break
        if byte <= SPACE or byte == UNDERSCORE:
            if size == first or output.targets[size - 1] == SPACE:
                continue
            byte = SPACE
        elif size == first and LOWER_A <= byte <= LOWER_Z:
            unfinished = writer.letters.capitals[byte] == 0
            byte = byte if unfinished else int(np.int64(writer.letters.capitals[byte]))
        unfinished |= byte >= 0x80 or _ESCAPES[byte]
        output.targets[size] = byte
        size += 1
    if size > first and 0 < end - start <= _LONGEST_LABEL:
        size -= output.targets[size - 1] == SPACE
        output.targets[size] = NEWLINE
        link = counts[LINKS]
        output.spans[2 * link] = start
        output.spans[2 * link + 1] = end
        output.unfinished[link] = unfinished
        counts[TARGETS] = size + 1
        counts[LINKS] = link + 1


@helper
def close_range(writer: Writer, size: int) -> None:
    """End the text, which now has `size` bytes, with an empty line. An aside without a link is taken back."""
    text, counts = writer.output.text, writer.counts
    if writer.asides.used[1] > 2 and counts[LINKS] == counts[RANGE_LINKS]:
        return
    while size > counts[PAGE_TEXT] and text[size - 1] <= SPACE:
        size -= 1
    if size > counts[PAGE_TEXT]:
        text[size] = text[size + 1] = NEWLINE
        size += MARGIN
    counts[TEXT] = size
    counts[RANGE_LINKS] = counts[LINKS]


@helper
def next_range(writer: Writer, bounds: Ints) -> tuple[int, int]:
    """The next range of wikitext to render, or (-1, -1). After a page's last one, its offsets become code points."""
    output, asides, counts = writer.output, writer.asides, writer.counts
    if asides.used[0] == asides.used[1]:
        if asides.used[0]:
            position, code_points = counts[PAGE_TEXT], 0
            for index in range(2 * counts[PAGE_LINKS], 2 * counts[LINKS]):
                while position < output.spans[index]:
                    code_points += output.text[position] & 0xC0 != 0x80
                    position += 1
                output.spans[index] = code_points
            counts[PAGE_TEXT] = output.page_ends[counts[PAGES]] = counts[TEXT]
            counts[PAGE_LINKS] = output.link_ends[counts[PAGES]] = counts[LINKS]
            counts[PAGES] += 1
        page = counts[PAGES]
        if page == len(output.page_ends):
            return -1, -1
        asides.used[0] = asides.used[1] = 0
        put_aside(asides, int(np.int64(bounds[page])), bounds[page + 1] - len(PADDING))
    taken = asides.used[1]
    asides.used[1] = taken + 2
    return asides.bounds[taken], asides.bounds[taken + 1]
