"""The second pass over wikitext: write what a reader sees, and note the links."""

import numpy as np

from homonym.formats.mediawiki.wikitext.constructs import Shown, read_entity, show_link, skip_cell_attributes
from homonym.formats.mediawiki.wikitext.letters import character_at, parts_words, trail_end
from homonym.formats.mediawiki.wikitext.pairs import Markup, tag_end, tag_slot
from homonym.formats.mediawiki.wikitext.templates import DROPPED, show_template
from homonym.formats.mediawiki.wikitext.vocabulary import (
    AMPERSAND,
    APOSTROPHE,
    BLOCK,
    CATEGORY,
    COORDINATES,
    DASH,
    DISAMBIGUATION,
    EQUALS,
    INFOBOX,
    LESS,
    LITERAL,
    NAME_LIST,
    NEWLINE,
    OPEN_CURLY,
    OPEN_SQUARE,
    PIPE,
    PLUS,
    SPACE,
    UNDERSCORE,
    UPPER_A,
    UPPER_Z,
    Vocabulary,
    byte_set,
    meaning_of,
)
from homonym.formats.mediawiki.wikitext.writing import (
    PAGES,
    TEXT,
    Asides,
    Writer,
    close_range,
    next_range,
    note_clue,
    note_link,
    put_aside,
    write_character,
)
from homonym.kernels.compiled import Bytes, Ints, helper, kernel

_SIGNS = byte_set(bytes(range(SPACE + 1)) + b"!&'<=[]_{|}")
_INDENTS = byte_set(b" *#:;")
_CELL_SIGNS = byte_set(b"|!")
_ROW_SIGNS = byte_set(b"-}")

_LONGEST_CLUE = 400  # bytes, but for a page's first infobox

# Kinds of line.
_PROSE, _HEADING, _CELLS = range(3)


@helper
def _open_line(markup: Markup, position: int, stop: int) -> tuple[int, int]:
    """Skip the signs that start a list item, a heading, a rule or a table's line. Return the place and the kind."""
    text = markup.text
    while position < stop and _INDENTS[text[position]]:
        position += 1
    byte, following = text[position], text[position + 1]
    if position >= stop or markup.lengths[position] != 0:
        return position, _PROSE
    if byte == EQUALS or (byte == DASH and following == DASH and text[position + 2] == DASH):
        while position < stop and text[position] == byte:
            position += 1
        return position, _HEADING
    if (byte == PIPE and _ROW_SIGNS[following]) or (byte == OPEN_CURLY and following == PIPE):
        while position < stop and text[position] != NEWLINE and markup.lengths[position] >= 0:
            position += max(1, markup.lengths[position])
    elif _CELL_SIGNS[byte]:
        return position + 1 + (following == PLUS), _CELLS
    return position, _PROSE


@helper
def _read_signs(text: Bytes, position: int, stop: int, heading: bool) -> tuple[bool, int]:
    """For markup that has no closing partner: whether one of its signs shows, and where it ends."""
    byte, end = text[position], position + 1
    if byte == APOSTROPHE or (byte == EQUALS and heading):
        while end < stop and text[end] == byte:
            end += 1
        run = end - position
        if byte == APOSTROPHE:  # two are italics, three bold and five both
            return run == 1 or run == 4 or run > 5, end
        return run == 1 and end < stop and text[end] != NEWLINE, end
    if byte == UNDERSCORE and text[end] == UNDERSCORE:  # a switch, such as __NOTOC__
        end += 1
        while UPPER_A <= text[end] <= UPPER_Z or text[end] >= 0x80 or text[end] == UNDERSCORE != text[end + 1]:
            end += 1
        if end > position + 4 and text[end] == UNDERSCORE:
            return False, end + 2
    return True, position + 1


@helper
def _open_construct(markup: Markup, vocabulary: Vocabulary, asides: Asides, start: int, end: int) -> Shown:
    text = markup.text
    first = last = end
    meaning = 0
    if text[start] == LESS:
        meaning = vocabulary.meanings[tag_slot(text, vocabulary, start)] & (LITERAL | BLOCK)
        if meaning & LITERAL and tag_end(text, start) < end:
            first = tag_end(text, start)
            last = end - 1
            while text[last] != LESS:
                last -= 1
    elif text[start + 1] == PIPE:
        markup.lengths[start] = 0  # so that it is read as lines when its turn comes
        put_aside(asides, start, end)
    elif text[start + 1] == OPEN_CURLY:
        return show_template(markup, vocabulary, asides, start + 2, end - 2)
    elif text[start + 1] == OPEN_SQUARE:
        return show_link(markup, vocabulary, asides, start + 2, end - 2)
    else:  # [address label]
        first, last = start, end - 1
        while first < last and text[first] > SPACE:
            first += max(1, markup.lengths[first] if first > start else 0)
        first = min(first + 1, last)
    return first, last, end, end, meaning


@kernel
def render(writer: Writer, markup: Markup, vocabulary: Vocabulary, bounds: Ints) -> None:
    """Write each page's running text, then those of its asides that hold a link.

    There is no stack. On entering the part of a construct that shows, its end is marked with a negative length, which
    says how far to jump from there.
    """
    text, lengths, shown = markup.text, markup.lengths, writer.output.text
    while True:
        position, stop = next_range(writer, bounds)
        if position < 0:
            return
        size = writer.counts[TEXT]
        label = label_end = target = target_end = literal_end = position - 1
        line, new_line, new_cell, dropped, meanings = _PROSE, True, False, False, 0
        while position < stop:
            byte = int(np.int64(text[position]))
            waiting = new_line or new_cell or dropped
            if not waiting and (not _SIGNS[byte] or (byte == SPACE and shown[size - 1] > SPACE)):
                shown[size] = byte
                size += 1
                position += 1
                continue
            length = lengths[position]
            character, end = 0, position + 1  # what to write, and where to go on
            if new_line:
                end, line = _open_line(markup, position, stop)
                new_line, new_cell = False, line == _CELLS
            elif new_cell:
                end, new_cell = skip_cell_attributes(markup, position, stop), False
            elif not _SIGNS[byte]:  # the first text after a template that was dropped
                end, dropped = position, False
                if parts_words(writer.letters, shown, size, character_at(text, position)[0]):
                    character = SPACE
            elif length < 0:
                end = position - length
                if position == label_end:
                    for index in range(end, trail_end(writer.letters, shown, size, text, end, stop)):
                        shown[size] = text[index]
                        size += 1
                        end += 1
                    note_link(writer, label, size, text, target, target_end)
            elif byte == AMPERSAND:
                character, end = read_entity(text, vocabulary, position)
                if character == 0 or end > stop:
                    character, end = byte, position + 1
            elif position < literal_end:
                character = byte
            elif 0 < length <= stop - position:
                end = position + length
                first, last, name, name_end, meaning = _open_construct(markup, vocabulary, writer.asides, position, end)
                is_first_infobox = meaning & INFOBOX & ~meanings != 0 and writer.asides.used[1] == 2
                if is_first_infobox or (meaning & (CATEGORY | COORDINATES) and length <= _LONGEST_CLUE):
                    note_clue(writer, position, end)
                meanings |= meaning
                dropped |= meaning & DROPPED != 0
                if meaning & BLOCK and shown[size - 1] != NEWLINE:
                    character = NEWLINE
                if first < last:
                    lengths[last] = last - end
                    end = first
                    if meaning & LITERAL:
                        literal_end = last
                    elif name < name_end:
                        label, label_end, target, target_end = size, last, name, name_end
            elif byte == NEWLINE:
                character, new_line = NEWLINE, True
            elif line == _CELLS and _CELL_SIGNS[byte] and text[end] == byte and position > label_end:
                character, end, new_cell = NEWLINE, end + 1, True
            else:
                shows, end = _read_signs(text, position, stop, line == _HEADING)
                if shows:
                    character = byte
                elif byte == UNDERSCORE:
                    meanings |= meaning_of(vocabulary, text, position, end) & DISAMBIGUATION
            if character:
                if dropped and parts_words(writer.letters, shown, size, character):
                    size = write_character(shown, size, SPACE)
                dropped = False
                size = write_character(shown, size, character)
            position = end
        writer.output.marks[writer.counts[PAGES]] |= meanings & (DISAMBIGUATION | NAME_LIST)
        close_range(writer, size)
