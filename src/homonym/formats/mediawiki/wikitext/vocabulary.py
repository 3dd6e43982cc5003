"""The names that the wikitext kernels recognise, as a table of hashes."""

import functools
from collections import defaultdict
from collections.abc import Iterable
from html.entities import name2codepoint
from typing import NamedTuple

import numpy as np

from homonym.formats.mediawiki import names
from homonym.formats.mediawiki.site import Site
from homonym.kernels.compiled import Bools, Bytes, Longs, helper, kernel
from homonym.kernels.hash_table import probe_from

# What a name can mean. One name may mean several things: `small` is a tag and a template.
FILE, CATEGORY, LANGUAGE, ELSEWHERE, SHORTCUT, TEMPLATE_PREFIX, EXTENSION = (1 << bit for bit in range(7))
HIDDEN, LITERAL, BLOCK, INLINE = (1 << bit for bit in range(7, 11))
LAST_ARGUMENT, FIRST_ARGUMENT, QUANTITY, SIGN = (1 << bit for bit in range(11, 15))
LINK, TRANSLATION, FLAG, NAME = (1 << bit for bit in range(15, 19))
DISAMBIGUATION, NAME_LIST, COORDINATES, INFOBOX = (1 << bit for bit in range(19, 23))
# The name of an argument, with its equals sign, is never that of a namespace. So the two can share their bits.
LABEL, TARGET, QUALIFIER, NO_LINK = FILE, CATEGORY, LANGUAGE, ELSEWHERE
# Above these lies what the name stands for: an HTML entity's code point, a sign's five bytes of UTF-8, or a byte
# each for the numbers of a link template's target and label.
MEANING_BITS = 23

TAB, NEWLINE, SPACE, BANG, HASH, PERCENT, AMPERSAND, APOSTROPHE, STAR, PLUS, DASH, DOT, SLASH = b"\t\n !#%&'*+-./"
COLON, SEMICOLON, LESS, EQUALS, GREATER, OPEN_SQUARE, CLOSE_SQUARE, UNDERSCORE = b":;<=>[]_"
OPEN_CURLY, PIPE, CLOSE_CURLY, LOWER_A, LOWER_X, LOWER_Z, UPPER_A, UPPER_Z, ZERO, NINE = b"{|}axzAZ09"
OPEN_ROUND, CLOSE_ROUND = b"()"
CASE_BIT = 32

SLOTS = 1 << 13
_LONGEST_NAME = 100
_MULTIPLIER = 1_000_003
_MASK = (1 << 42) - 1  # products stay within 63 bits
_FILE_NAMESPACE, _TEMPLATE_NAMESPACE, _CATEGORY_NAMESPACE = 6, 10, 14


class Vocabulary(NamedTuple):
    """A hash table."""

    hashes: Longs  # 0 in a free slot
    meanings: Longs


def byte_set(members: bytes) -> Bools:
    """A table in which a kernel looks up whether a byte is among `members`."""
    return np.array([byte in members for byte in range(256)])


@helper
def find_slot(vocabulary: Vocabulary, text: Bytes, start: int, end: int) -> int:
    """Where a name is or would be. Spaces do not count, nor does ASCII case outside entities."""
    value = 1
    for position in range(start, min(end, start + _LONGEST_NAME)):
        byte = int(np.int64(text[position]))
        if UPPER_A <= byte <= UPPER_Z and text[start] != AMPERSAND:
            byte |= CASE_BIT
        if byte > SPACE and byte != UNDERSCORE:
            value = (value * _MULTIPLIER + byte) & _MASK
    return _slot_of(vocabulary, value)


@kernel
def meaning_of(vocabulary: Vocabulary, text: Bytes, start: int, end: int) -> int:
    return int(np.int64(vocabulary.meanings[find_slot(vocabulary, text, start, end)]))


@kernel
def _slot_of(vocabulary: Vocabulary, value: int) -> int:
    return probe_from(vocabulary.hashes, SLOTS, value & SLOTS - 1, value, 0)


@functools.lru_cache(maxsize=8)
def vocabulary_of(site: Site) -> Vocabulary:
    meanings: dict[int, int] = defaultdict(int)
    for meaning, words in _words(site):
        for word in words:
            for spelling in {word, word.lower(), word.upper(), word.capitalize(), word.title()}:
                meanings[_hash(spelling.encode().lower())] |= meaning
    for name, code_point in {**name2codepoint, "apos": APOSTROPHE}.items():
        meanings[_hash(f"&{name}".encode())] = code_point << MEANING_BITS
    table = Vocabulary(np.zeros(SLOTS, np.int64), np.zeros(SLOTS, np.int64))
    for value, meaning in list(meanings.items())[: SLOTS - 1]:  # a free slot ends every search
        slot = _slot_of(table, value)
        table.hashes[slot], table.meanings[slot] = value, meaning
    return table


def _hash(name: bytes) -> int:
    value = 1
    for byte in name.translate(None, b" _"):
        value = (value * _MULTIPLIER + byte) & _MASK
    return value


def _words(site: Site) -> list[tuple[int, Iterable[str]]]:
    local = dict(site.namespaces)
    links = [*names.LINK_TEMPLATES.items(), *names.LOCAL_LINK_TEMPLATES.get(site.language, {}).items()]
    return [
        (FILE, names.FILE_NAMESPACES | {local.get(_FILE_NAMESPACE, "file")}),
        (CATEGORY, names.CATEGORY_NAMESPACES | {local.get(_CATEGORY_NAMESPACE, "category")}),
        (LANGUAGE, names.LANGUAGE_PREFIXES),
        (ELSEWHERE, names.OTHER_NAMESPACES | names.INTERWIKI_PREFIXES | set(local.values())),
        (SHORTCUT, names.SHORTCUT_PREFIXES),
        (TEMPLATE_PREFIX, ["msg:", "template:", local.get(_TEMPLATE_NAMESPACE, "template") + ":"]),
        (EXTENSION, names.FILE_EXTENSIONS),
        (HIDDEN, names.HIDDEN_TAGS),
        (LITERAL, names.LITERAL_TAGS),
        (BLOCK, names.BLOCK_TAGS),
        (INLINE, names.INLINE_TAGS),
        (LAST_ARGUMENT, names.LAST_ARGUMENT_TEMPLATES),
        (FIRST_ARGUMENT, names.FIRST_ARGUMENT_TEMPLATES),
        (QUANTITY, names.QUANTITY_TEMPLATES),
        *((SIGN | int.from_bytes(s.encode()) << MEANING_BITS, words) for s, words in names.SIGN_TEMPLATES.items()),
        *((LINK | int.from_bytes(bytes(numbers)) << MEANING_BITS, words) for numbers, words in links),
        (TRANSLATION, names.TRANSLATION_TEMPLATES),
        (FLAG, names.FLAG_TEMPLATES),
        (NAME, names.NAME_TEMPLATES),
        (DISAMBIGUATION, names.DISAMBIGUATION_TEMPLATES),
        (DISAMBIGUATION, names.LOCAL_DISAMBIGUATION_TEMPLATES.get(site.language, ())),
        (NAME_LIST, names.NAME_LISTS),
        (COORDINATES, names.COORDINATE_TEMPLATES),
        (INFOBOX, ["infobox"]),
        (LABEL, names.LABEL_ARGUMENTS),
        (TARGET, names.TARGET_ARGUMENTS.union(names.LOCAL_TARGET_ARGUMENTS.get(site.language, ()))),
        (QUALIFIER, ["dab="]),
        (NO_LINK, ["nolink="]),
    ]
