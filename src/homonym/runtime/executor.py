"""The executor interface, and the choice between its implementations."""

import contextlib
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Protocol, TypeVar

from homonym.errors import SettingsError

T = TypeVar("T")
R = TypeVar("R")


class Executor(Protocol):
    """Runs independent tasks. A task may run twice, so it must give the same result each time."""

    @property
    def workers(self) -> int:
        """How many tasks run at once. A result must never depend on it."""

    @property
    def remote(self) -> bool:
        """Whether tasks run in other processes, so that bulk data should reach them through files."""

    def map(self, function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        """Yield `function(item)` for each item, in order, reading only a few items ahead.

        For remote workers, `function` is a module-level function or a `functools.partial` of one.
        """

    def check_shared(self, folder: Path) -> None:
        """Stop unless every worker can read and write this folder."""

    def unseen(self, files: Sequence[Path]) -> Path | None:
        """The first of these files that some worker cannot read, or finds to have another size."""


@contextlib.contextmanager
def open_executor(workers: int | None = None, scheduler: str | None = None) -> Iterator[Executor]:
    """Threads (by default one per core), or the Dask cluster at `scheduler`."""
    if workers is not None and workers < 1:
        raise SettingsError(f"--workers must be at least 1; found {workers}.")
    if scheduler is not None:
        from homonym.runtime.dask import connect

        with connect(scheduler) as cluster:
            yield cluster
    else:
        from homonym.runtime.threads import Threads

        with contextlib.closing(Threads(workers or cores())) as threads:
            yield threads


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
