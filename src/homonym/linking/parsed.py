"""The parsed names of the entities that were asked for lately. Batch after batch asks for the same ones."""

import threading
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from homonym.kb.names import Parsed
from homonym.kernels.compiled import Longs
from homonym.names.words import WORD, Names
from homonym.storage.tables import distinct

_MOST_WORDS = 1_000_000  # about 50 MB; beyond that, all are forgotten


class ParsedEntities:
    """Threads may share one. Its arrays only grow at their ends, so what a thread was given stays as it is."""

    _parsed: Parsed

    def __init__(self, size: int) -> None:
        self._size, self._lock = size, threading.Lock()
        self._forget()

    def of(self, entities: Longs, parse: Callable[[Longs], Parsed]) -> tuple[Parsed, Longs]:
        """The names, and each entity's group among them."""
        with self._lock:
            if len(self._parsed.names.words) > _MOST_WORDS:
                self._forget()
            if len(new := distinct(entities[self._number[entities] == 0])):
                first = len(self._parsed.groups)
                self._parsed = _extended(self._parsed, parse(new))
                self._number[new] = first + np.arange(len(new))
            return self._parsed, self._number[entities].astype(np.int64) - 1

    def _forget(self) -> None:
        self._number = np.zeros(self._size, np.int32)  # each entity's group plus one; untouched pages cost no memory
        letters, traits = np.zeros(0, np.uint8), np.zeros(0, np.uint8)
        self._parsed = Parsed(Names(np.zeros(1, np.int64), np.zeros(0, WORD), letters, traits), np.zeros(1, np.int64))


def _extended(old: Parsed, new: Parsed) -> Parsed:
    (bounds, words, letters, traits), groups = old
    used = (new.names.words["start"] + new.names.words["length"]).max(initial=0)
    new.names.words["start"] += len(letters)
    names = Names(
        _append(bounds, new.names.bounds[1:] + len(words)),
        _append(words, new.names.words),
        _append(letters, new.names.letters[:used]),
        _append(traits, new.names.traits),
    )
    return Parsed(names, _append(groups, new.groups[1:] + len(traits)))


def _append(head: NDArray[Any], tail: NDArray[Any]) -> NDArray[Any]:
    """Into the room behind `head`, which doubles when it is full."""
    room, size = head.base, len(head) + len(tail)
    if room is None or len(room) < size:
        room = np.empty(2 * size, head.dtype)
        room[: len(head)] = head
    room[len(head) : size] = tail
    return room[:size]
