"""The names that the wikitext kernels recognise, as a table of hashes."""

import functools
from collections import defaultdict
from html.entities import name2codepoint
from typing import NamedTuple

import numpy as np

from homonym.formats.mediawiki import names
from homonym.formats.mediawiki.site import Site
from homonym.kernels.compiled import Bools, Bytes, Longs, helper, kernel
from homonym.kernels.hash_table import probe_from

# What a name can mean. One name may mean several things: `small` is a tag and a template.
FILE, CATEGORY, LANGUAGE, ELSEWHERE, EXTENSION = (1 << bit for bit in range(5))
DISAMBIGUATION, LINK, LAST_ARGUMENT, FIRST_ARGUMENT, QUANTITY = (1 << bit for bit in range(5, 10))
HIDDEN, LITERAL, BLOCK, INLINE = (1 << bit for bit in range(10, 14))

TAB, NEWLINE, SPACE, BANG, HASH, PERCENT, AMPERSAND, APOSTROPHE, STAR, PLUS, DASH, DOT, SLASH = b"\t\n !#%&'*+-./"
COLON, SEMICOLON, LESS, EQUALS, GREATER, OPEN_SQUARE, CLOSE_SQUARE, UNDERSCORE = b":;<=>[]_"
OPEN_CURLY, PIPE, CLOSE_CURLY, LOWER_A, LOWER_X, LOWER_Z, UPPER_A, UPPER_Z, ZERO, NINE = b"{|}axzAZ09"
CASE_BIT = 32

SLOTS = 1 << 13
_LONGEST_NAME = 100
_MULTIPLIER = 1_000_003
_MASK = (1 << 42) - 1  # products stay within 63 bits
_FILE_NAMESPACE, _CATEGORY_NAMESPACE = 6, 14


class Vocabulary(NamedTuple):
    """A hash table. The meaning of an HTML entity, such as `&eacute`, is its code point."""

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
def _slot_of(vocabulary: Vocabulary, value: int) -> int:
    return probe_from(vocabulary.hashes, SLOTS, value & SLOTS - 1, value, 0)


@functools.lru_cache(maxsize=8)
def vocabulary_of(site: Site) -> Vocabulary:
    meanings: dict[int, int] = defaultdict(int)
    for meaning, words in _words(site).items():
        for word in words:
            for spelling in {word, word.lower(), word.upper(), word.capitalize(), word.title()}:
                meanings[_hash(spelling.encode().lower())] |= meaning
    for name, code_point in {**name2codepoint, "apos": APOSTROPHE}.items():
        meanings[_hash(f"&{name}".encode())] = code_point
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


def _words(site: Site) -> dict[int, frozenset[str]]:
    local = dict(site.namespaces)
    return {
        FILE: names.FILE_NAMESPACES | {local.get(_FILE_NAMESPACE, "file")},
        CATEGORY: names.CATEGORY_NAMESPACES | {local.get(_CATEGORY_NAMESPACE, "category")},
        LANGUAGE: names.LANGUAGE_PREFIXES,
        ELSEWHERE: names.OTHER_NAMESPACES | names.INTERWIKI_PREFIXES | set(local.values()),
        EXTENSION: names.FILE_EXTENSIONS,
        DISAMBIGUATION: names.DISAMBIGUATION_TEMPLATES,
        LINK: names.LINK_TEMPLATES,
        LAST_ARGUMENT: names.LAST_ARGUMENT_TEMPLATES,
        FIRST_ARGUMENT: names.FIRST_ARGUMENT_TEMPLATES,
        QUANTITY: names.QUANTITY_TEMPLATES,
        HIDDEN: names.HIDDEN_TAGS,
        LITERAL: names.LITERAL_TAGS,
        BLOCK: names.BLOCK_TAGS,
        INLINE: names.INLINE_TAGS,
    }
