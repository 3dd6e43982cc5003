"""Keeps the pages of mapped files within `--memory`.

The system would take them back by itself when memory is short. But `top` counts them, and so do the batch systems that
end a job for its resident size. One touch can map 2 MB, so a task that jumps about in a large array must call `relieve`
as it goes. A watcher is quick enough for arrays that are read in order.
"""

import contextlib
import mmap
import threading
import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from homonym.runtime.memory import parse_size

_SIZES = Path("/proc/self/statm")  # in pages: all, then resident
_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.005, 2.0  # seconds
# Shares of the limit, from which large arrays give up their pages, and from which all do.
_FILLING, _FULL = 0.6, 0.8

_maps: weakref.WeakSet[mmap.mmap] = weakref.WeakSet()
_limits: list[int] = []  # of the runs in this process
_lock = threading.Lock()


def sheddable(array: NDArray[Any]) -> NDArray[Any]:
    """Note that a mapped array is never changed, so that its pages can be given up and read again."""
    if (owner := _map_of(array)) is not None:
        with _lock:
            _maps.add(owner)
    return array


def relieve(*arrays: NDArray[Any]) -> None:
    """Give up these arrays' pages, if memory is filling."""
    if (limit := min(_limits, default=0)) and _resident() > _FILLING * limit:
        for owner in map(_map_of, arrays):
            if owner is not None and owner in _maps:
                owner.madvise(mmap.MADV_DONTNEED)


@contextlib.contextmanager
def shedding(memory: str | int | None) -> Iterator[None]:
    """Meanwhile, pages are given up whenever the process nears the limit. Only Linux tells when it does."""
    if memory is None or not _SIZES.exists():
        yield
        return
    done, limit = threading.Event(), parse_size(memory)
    watcher = threading.Thread(target=_watch, args=(limit, done), daemon=True)
    watcher.start()
    _limits.append(limit)
    try:
        yield
    finally:
        _limits.remove(limit)
        done.set()
        watcher.join()


def _watch(limit: int, done: threading.Event) -> None:
    pause = _SHORTEST_PAUSE
    while not done.wait(pause):
        if (resident := _resident()) > _FULL * limit:
            with _lock:
                maps = list(_maps)
            while maps:
                maps.pop().madvise(mmap.MADV_DONTNEED)
        # Where the pages in use do not fit, to give them up again and again would only slow the tasks.
        pause = min(2 * pause, _LONGEST_PAUSE) if resident > limit else _SHORTEST_PAUSE


def _resident() -> int:
    return int(_SIZES.read_bytes().split()[1]) * mmap.PAGESIZE


def _map_of(array: NDArray[Any]) -> mmap.mmap | None:
    owner: object = array
    while isinstance(owner, np.ndarray):
        owner = owner.base
    return owner if isinstance(owner, mmap.mmap) else None
