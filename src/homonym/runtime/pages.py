"""Keeps the pages of mapped files within `--memory`.

The system would take them back by itself when memory is short. But `top` counts them, and so do the batch systems that
end a job for its resident size.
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

_SIZES = Path("/proc/self/statm")  # in pages: all, resident, and resident from files
_PAUSE = 0.002  # seconds
_FULL = 0.7  # of the limit; the rest is for what tasks touch between two looks
_LEAST_GAIN = 0.1  # of the limit; to give up less would only make tasks read it again

_maps: weakref.WeakSet[mmap.mmap] = weakref.WeakSet()
_lock = threading.Lock()


def sheddable(array: NDArray[Any]) -> NDArray[Any]:
    """Note that a mapped array is never changed, so that its pages can be given up and read again."""
    owner: object = array
    while isinstance(owner, np.ndarray):
        owner = owner.base
    if isinstance(owner, mmap.mmap):
        with _lock:
            _maps.add(owner)
    return array


@contextlib.contextmanager
def shedding(memory: str | int | None) -> Iterator[None]:
    """Meanwhile, give up those pages whenever the process nears the limit. Only Linux tells when it does."""
    if memory is None or not _SIZES.exists():
        yield
        return
    done = threading.Event()
    watcher = threading.Thread(target=_watch, args=(parse_size(memory) / mmap.PAGESIZE, done), daemon=True)
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()


def _watch(limit: float, done: threading.Event) -> None:
    with _SIZES.open("rb", buffering=0) as sizes:

        def resident() -> list[int]:
            sizes.seek(0)
            return list(map(int, sizes.read(200).split()[1:3]))

        fixed = 0  # pages of files that cannot be given up, such as code
        while not done.wait(_PAUSE):
            total, of_files = resident()
            if total > _FULL * limit and of_files - fixed > _LEAST_GAIN * limit:
                _shed()
                fixed = min(resident()[1], int(_FULL * limit / 4))


def _shed() -> None:
    with _lock:
        maps = list(_maps)
    for each in maps:
        each.madvise(mmap.MADV_DONTNEED)
