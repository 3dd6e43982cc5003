"""Run tasks on a pool of threads. Kernels release the GIL, so they use every core."""

import contextlib
import ctypes
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

_TASKS_AHEAD_PER_WORKER = 4
_SHORT_TURN = 0.0002  # seconds


@contextlib.contextmanager
def short_turns() -> Iterator[None]:
    """For tasks that mix long stretches of Python with many calls that release the GIL. After each such call, a thread
    would wait 5 ms for another's turn to end."""
    usual = sys.getswitchinterval()
    if usual <= 2 * _SHORT_TURN:  # another run has set it, and will set it back
        yield
        return
    sys.setswitchinterval(_SHORT_TURN)
    try:
        yield
    finally:
        sys.setswitchinterval(usual)


class Threads:
    """The default executor."""

    remote = False

    def __init__(self, workers: int) -> None:
        self.workers = workers
        self._pool = ThreadPoolExecutor(workers, thread_name_prefix="homonym")
        self._busy: set[int] = set()
        self._lock = threading.Lock()

    def map(self, function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        if self.workers == 1:
            yield from map(function, items)
            return
        pending: deque[Future[R]] = deque()
        try:
            for item in items:
                pending.append(self._pool.submit(self._run, function, item))
                while pending and (pending[0].done() or len(pending) >= _TASKS_AHEAD_PER_WORKER * self.workers):
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            for future in pending:
                future.cancel()

    def check_shared(self, folder: Path) -> None:
        """Threads see whatever this process sees."""

    def unseen(self, files: Sequence[Path]) -> Path | None:
        return None

    def close(self) -> None:
        """Wait for the running tasks. After Ctrl-C, which only the main thread hears, interrupt them too."""
        self._pool.shutdown(wait=False, cancel_futures=True)
        if isinstance(sys.exception(), KeyboardInterrupt) and sys.implementation.name == "cpython":
            with self._lock:
                for thread in self._busy:
                    interrupt = ctypes.py_object(KeyboardInterrupt)
                    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), interrupt)
                self._busy.clear()
        self._pool.shutdown()

    def _run(self, function: Callable[[T], R], item: T) -> R:
        try:
            with self._lock:
                self._busy.add(threading.get_ident())
            return function(item)
        finally:
            with self._lock:
                self._busy.discard(threading.get_ident())
