"""What the templates whose words belong to a sentence show. Words that lie apart are joined in the wikitext itself."""

from homonym.formats.mediawiki.wikitext.constructs import Shown, argument, put_arguments_aside, target_kind
from homonym.formats.mediawiki.wikitext.pairs import Markup
from homonym.formats.mediawiki.wikitext.vocabulary import (
    CLOSE_ROUND,
    COLON,
    COORDINATES,
    DISAMBIGUATION,
    FIRST_ARGUMENT,
    FLAG,
    INFOBOX,
    LABEL,
    LANGUAGE,
    LAST_ARGUMENT,
    LINK,
    LITERAL,
    LOWER_A,
    LOWER_Z,
    MEANING_BITS,
    NAME,
    NAME_LIST,
    NINE,
    NO_LINK,
    OPEN_ROUND,
    QUALIFIER,
    QUANTITY,
    SIGN,
    SPACE,
    TARGET,
    TEMPLATE_PREFIX,
    TRANSLATION,
    UNDERSCORE,
    UPPER_A,
    UPPER_Z,
    ZERO,
    Vocabulary,
    byte_set,
    meaning_of,
)
from homonym.formats.mediawiki.wikitext.writing import Asides
from homonym.kernels.compiled import Bytes, helper

DROPPED = 1 << MEANING_BITS  # the meaning of a template that shows something unknown

_POSITIONAL = 0
_LONGEST_PREFIX = 40
_NUMBER_STARTS = byte_set(b"0123456789.-+&\xe2")  # a minus sign starts with the last


@helper
def show_template(markup: Markup, vocabulary: Vocabulary, asides: Asides, start: int, stop: int) -> Shown:
    """For `name|arguments` or `function:arguments` between `start` and `stop`."""
    text = markup.text
    pipe = argument(markup, start, stop)[1]
    name_end = pipe
    for position in range(start, min(pipe, start + _LONGEST_PREFIX)):
        if text[position] == COLON:
            if meaning_of(vocabulary, text, start, position + 1) & TEMPLATE_PREFIX:
                start = position + 1
            else:
                pipe, name_end = position, position + 1
            break
    meaning = meaning_of(vocabulary, text, start, name_end)
    if meaning & SIGN:
        return _write_sign(text, meaning >> MEANING_BITS, stop), stop, stop, stop, LITERAL
    if meaning & (LINK | TRANSLATION | FLAG | NAME):
        first, last, target, target_end = _show_link(markup, vocabulary, meaning, pipe, stop)
        return first, last, target, target_end, DROPPED * (first == last)
    if meaning & (FIRST_ARGUMENT | LAST_ARGUMENT | QUANTITY):
        first, last = _show_words(markup, vocabulary, meaning, pipe, stop)
        return first, last, stop, stop, DROPPED * (first == last)
    put_arguments_aside(markup, asides, pipe, stop)
    start = _skip_spaces(text, start, stop)
    meaning |= meaning_of(vocabulary, text, start, min(start + len("infobox"), pipe)) & INFOBOX
    return stop, stop, stop, stop, DROPPED | meaning & (DISAMBIGUATION | NAME_LIST | COORDINATES | INFOBOX)


@helper
def _write_sign(text: Bytes, sign: int, stop: int) -> int:
    """Over the template's own end. No sign is longer than its name with the opening braces."""
    while sign:
        stop -= 1
        text[stop] = sign & 0xFF
        sign >>= 8
    return stop


@helper
def _skip_spaces(text: Bytes, start: int, end: int) -> int:
    while start < end and text[start] <= SPACE:
        start += 1
    return start


@helper
def _blank(markup: Markup, start: int, end: int) -> None:
    for position in range(start, end):
        markup.text[position] = SPACE
        markup.lengths[position] = 0


@helper
def _next_value(markup: Markup, vocabulary: Vocabulary, name: int, pipe: int, stop: int) -> tuple[int, int]:
    """The range of the first argument after `pipe` whose name has that meaning. It is empty at `stop` for none."""
    text = markup.text
    while pipe < stop:
        value, end, _ = argument(markup, pipe + 1, stop)
        if value == pipe + 1 or (value == pipe + 3 and ZERO <= text[pipe + 1] <= NINE):
            if name == _POSITIONAL:
                return value, end
        elif meaning_of(vocabulary, text, pipe + 1, value) & name:
            return _skip_spaces(text, value, end), end
        pipe = end
    return stop, stop


@helper
def _nth_value(markup: Markup, vocabulary: Vocabulary, number: int, pipe: int, stop: int) -> tuple[int, int]:
    """The range of a positional argument, counted from 1. It is empty for a blank one."""
    start = end = pipe
    for _ in range(number):
        start, end = _next_value(markup, vocabulary, _POSITIONAL, end, stop)
    return (start if _skip_spaces(markup.text, start, end) < end else end), end


@helper
def _show_words(markup: Markup, vocabulary: Vocabulary, meaning: int, pipe: int, stop: int) -> tuple[int, int]:
    """A quantity is numbers, each with the word after it: `5|to|7|km` and `5|ft|6|in`, without the other unit."""
    text = markup.text
    first, last = _next_value(markup, vocabulary, LABEL, pipe, stop)
    if meaning & LAST_ARGUMENT and first < last:
        return first, last
    first, last = _next_value(markup, vocabulary, _POSITIONAL, pipe, stop)
    while last < stop and not meaning & FIRST_ARGUMENT:
        value, end = _next_value(markup, vocabulary, _POSITIONAL, last, stop)
        if value == stop:
            break
        if meaning & LAST_ARGUMENT:
            first, last = value, end
            continue
        _blank(markup, last, value)
        last = end
        if text[end - 1] == CLOSE_ROUND and end - value > 3 and text[end - 3] == OPEN_ROUND:  # to(-)
            _blank(markup, end - 3, end)
        number, number_end = _next_value(markup, vocabulary, _POSITIONAL, end, stop)
        # A number with no word after it is the precision.
        is_last = _next_value(markup, vocabulary, _POSITIONAL, number_end, stop)[0] == stop
        if is_last or not _NUMBER_STARTS[text[_skip_spaces(text, number, number_end)]]:
            break
        _blank(markup, last, number)
        last = number_end
    return first, last


@helper
def _show_link(markup: Markup, vocabulary: Vocabulary, meaning: int, pipe: int, stop: int) -> tuple[int, int, int, int]:
    """The ranges of the label and of the target."""
    text = markup.text
    first, last = _next_value(markup, vocabulary, _POSITIONAL, pipe, stop)
    second, second_end = _next_value(markup, vocabulary, _POSITIONAL, last, stop)
    label, label_end = _next_value(markup, vocabulary, LABEL, pipe, stop)
    target, target_end = _next_value(markup, vocabulary, TARGET, pipe, stop)
    qualifier, qualifier_end = _next_value(markup, vocabulary, QUALIFIER, pipe, stop)
    unlinked, unlinked_end = _next_value(markup, vocabulary, NO_LINK, pipe, stop)
    is_link, has_second = unlinked == unlinked_end, _skip_spaces(text, second, second_end) < second_end
    if meaning & LINK:
        first, last = _nth_value(markup, vocabulary, meaning >> MEANING_BITS + 8, pipe, stop)
        second, second_end = _nth_value(markup, vocabulary, meaning >> MEANING_BITS & 0xFF, pipe, stop)
        if second < second_end:
            label, label_end = second, second_end
    elif meaning & TRANSLATION and has_second and _is_language(vocabulary, text, first, last):
        first, last = second, second_end  # the older order of arguments
    elif meaning & FLAG:
        is_link = not _is_country_code(text, first, last)
    elif meaning & NAME:
        target, target_end = _next_value(markup, vocabulary, _POSITIONAL, second_end, stop)
        label = label_end
        if has_second:
            _blank(markup, last, second)
            last = second_end
    if label == label_end:
        label, label_end = (first, last) if first < last else (target, target_end)
    if _skip_spaces(text, target, target_end) == target_end:
        target, target_end = first, last
    if meaning & NAME and qualifier < qualifier_end:
        is_link &= target_end < qualifier
        if is_link:
            target_end = _append_qualifier(text, target_end, qualifier, qualifier_end)
    target = _skip_spaces(text, target, target_end)
    target += target < target_end and text[target] == COLON
    if not is_link or target_kind(text, vocabulary, target, target_end):
        target_end = target
    return label, label_end, target, target_end


@helper
def _is_language(vocabulary: Vocabulary, text: Bytes, start: int, end: int) -> bool:
    return bool(LOWER_A <= text[start] <= LOWER_Z) and meaning_of(vocabulary, text, start, end) & LANGUAGE != 0


@helper
def _is_country_code(text: Bytes, start: int, end: int) -> bool:
    """Only the wiki's templates know which article `NOR` stands for."""
    return end - start <= 3 and bool(UPPER_A <= text[end - 1] <= UPPER_Z)


@helper
def _append_qualifier(text: Bytes, end: int, qualifier: int, qualifier_end: int) -> int:
    """Write `_(qualifier)` at `end`. The `|dab=` before it leaves the room, and a label may end at an underscore."""
    text[end], text[end + 1] = UNDERSCORE, OPEN_ROUND
    end += 2
    for position in range(qualifier, qualifier_end):
        text[end] = text[position]
        end += 1
    while text[end - 1] <= SPACE:
        end -= 1
    text[end] = CLOSE_ROUND
    return end + 1
