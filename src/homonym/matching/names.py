"""A list's names, parsed, weighed and indexed in memory."""

import re
import zlib
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from homonym.kernels.compiled import Bytes, Floats, Longs
from homonym.matching.blocking import find_candidates, index_rows, keys_of
from homonym.matching.odds import log_odds, weigh_words
from homonym.names.parsing import CORE, INITIAL, parse_strings
from homonym.names.words import CAPITAL, Names
from homonym.storage.tables import bounds_of, distinct, group_bounds, group_sums, look_up, owners

_LONGEST_NAME = 300
_HOMOPHONE = 7.0
_IDEOGRAPHS = re.compile("[\u3400-\u9fff\U00020000-\U0003ffff]+")
_WORD = re.compile(r"\b([ivx]{2,4})\b|\w+(?:['’]\w\b)?", re.IGNORECASE)  # a Roman numeral, or another
_CONTRACTION = re.compile(r"['’](?<=\w{3}.)([lnt])\b\.?")  # `Int'l`, `Ass'n`
_INNER_APOSTROPHE = re.compile(r"['’](?<=\w\w.)(?=[a-z]{2})")  # in a text, what follows it is an ending
_RUN_TOGETHER = re.compile(r"([a-z]{3})(?=[A-Z][a-z]{3})")  # `TammGroup`


class Pairs(NamedTuple):
    """Names that were asked for, rising, each with some of the list's."""

    asked: Longs
    listed: Longs
    odds: Floats


class Block(NamedTuple):
    names: Sequence[str]
    kinds: Bytes
    bearers: Longs | None = None  # without them, names with the same words have one bearer


class NameList:
    """Names are numbered in the order in which they come."""

    def __init__(self, blocks: Iterable[Block], *, with_itself: bool = False) -> None:
        parts, kinds, ideographs, rows, uses, bearers, count = [], [], [], [], [], [], 0
        for block in blocks:
            names = _parse(block.names, block.kinds)
            keys = keys_of(names)
            bearer = np.append(keys.values, 0)[keys.bounds[:-1]] if block.bearers is None else block.bearers
            bearers.append(bearer & 0x7FFFFFFF)
            uses.append(distinct(names.words["key"] << 31 | bearers[-1][owners(names.bounds)]))
            rows.append(index_rows(keys, count))
            parts.append(names)
            kinds.append(block.kinds)
            ideographs.append(_ideographs(block.names))
            count += len(block.names)
        self._index = np.concatenate(rows)
        rows.clear()
        self._index.sort()
        self._names, self._kinds = _joined(parts), np.concatenate(kinds)
        self._ideographs = np.concatenate(ideographs)
        self._size = len(distinct(np.concatenate(bearers)))
        words = distinct(np.concatenate(uses)) >> 31
        bounds = group_bounds(words)
        self._words, self._counts = words[bounds[:-1]], np.append(np.diff(bounds), 0)
        self._own = 2 if with_itself else 1  # of a word's bearers, those that are the pair being compared
        self._weigh(self._names)

    def compare(self, strings: Sequence[str], below: Longs | None = None) -> Pairs:
        """With `below`, each is compared only with the names whose numbers are lower than its own."""
        names = _parse(strings)
        self._weigh(names)
        below = np.full(len(strings), len(self._kinds)) if below is None else below
        bounds, listed = find_candidates(self._index, keys_of(names), below)
        asked = owners(bounds)
        odds = log_odds(names, self._names, asked, listed, self._kinds, self._size)
        ours, theirs = _ideographs(strings)[asked], self._ideographs[listed]
        odds[(ours != theirs) & (ours > 0) & (theirs > 0)] -= _HOMOPHONE
        return Pairs(asked, listed, odds)

    def _weigh(self, names: Names) -> None:
        counts = self._counts[look_up(self._words, np.ascontiguousarray(names.words["key"]))]
        weigh_words(names.words, counts - self._own, self._size)


def _parse(strings: Sequence[str], kinds: Bytes | None = None) -> Names:
    names = parse_strings([_tidy(each[:_LONGEST_NAME]) for each in strings], kinds)
    # The parser takes the last letter for an initial in `AT&T`, and for a word in `AT&T Inc`.
    role, length = names.words["role"], names.words["length"]
    is_letter = (length == 1) & (names.words["flags"] & CAPITAL != 0) & (role <= INITIAL)
    has_word = group_sums((role == CORE) & ~is_letter, names.bounds) > 0
    role[is_letter] = np.where(has_word[owners(names.bounds)[is_letter]], INITIAL, CORE)
    filled = int((names.words["start"] + names.words["length"]).max(initial=0))
    return names._replace(words=names.words.copy(), letters=names.letters[:filled].copy())


def _ideographs(strings: Sequence[str]) -> Longs:
    """A key for each name's Chinese characters, or 0. Names are compared in Latin letters, where many sound alike."""
    found = ("" if each.isascii() else "".join(_IDEOGRAPHS.findall(each)) for each in strings)
    return np.array([zlib.crc32(each.encode()) for each in found], np.int64)


def _tidy(name: str) -> str:
    """Capitals mark acronyms and initials, which they cannot do where a whole name is in one case."""
    if name.islower() or (name.isupper() and " " in name):
        name = _WORD.sub(lambda word: word[0].upper() if word[1] else word[0].capitalize(), name)
    return _RUN_TOGETHER.sub(r"\1 ", _CONTRACTION.sub(r"\1.", _INNER_APOSTROPHE.sub("", name)))


def _joined(parts: Sequence[Names]) -> Names:
    for part, offset in zip(parts, bounds_of([len(part.letters) for part in parts]), strict=False):
        part.words["start"] += offset
    bounds = bounds_of(np.concatenate([np.diff(part.bounds) for part in parts]))
    return Names(bounds, *(np.concatenate([getattr(part, name) for part in parts]) for name in Names._fields[1:]))
