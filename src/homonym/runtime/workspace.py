"""Arrays that tasks share: in memory for threads, in mapped files for other processes or under a memory limit.

On a cluster the client maps these files and hands their paths on, but does not read them: tasks fill the arrays by
rows (`sink`, `by_rows`), and a step that needs whole columns runs as one task (`call`).
"""

import contextlib
import functools
import math
import os
import weakref
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from secrets import token_hex
from typing import Any, Generic, ParamSpec, TypeVar, cast

import numpy as np
from numpy.typing import DTypeLike, NDArray

from homonym.kernels.compiled import Longs
from homonym.runtime.executor import Executor
from homonym.runtime.memory import return_memory
from homonym.runtime.pages import sheddable
from homonym.storage.files import write_error
from homonym.storage.store import map_array
from homonym.storage.tables import flatten

T = TypeVar("T")
P = ParamSpec("P")
Array = NDArray[Any]

_TASKS_PER_WORKER, _MOST_TASK_GROWTH = 4, 10


@dataclass(frozen=True)
class _File:
    path: Path


@dataclass(frozen=True)
class Shared(Generic[T]):
    """Arrays in nested tuples and dicts. On its way to a worker, it holds only the paths of their files."""

    content: Any

    def open(self) -> T:
        return cast(T, _replaced(self.content, _File, lambda file: sheddable(map_array(file.path))))


@dataclass(frozen=True)
class Sink:
    """An array that tasks fill, each its own rows."""

    content: Array | Path

    @contextlib.contextmanager
    def rows(self, start: int, end: int) -> Iterator[Array]:
        if not isinstance(self.content, Path):
            yield self.content[start:end]
            return
        # Machines that wrote through their own maps of one page would undo each other.
        layout = map_array(self.content)
        part = np.zeros((end - start, *layout.shape[1:]), layout.dtype)
        yield part
        with writing(self.content), self.content.open("r+b") as stream:
            stream.seek(int(start) * math.prod(layout.shape[1:]) * layout.itemsize - layout.nbytes, os.SEEK_END)
            stream.write(part.reshape(-1).data)


class Workspace:
    """Where tasks run, and where their arrays live. Without a folder, all stay in memory."""

    def __init__(self, executor: Executor, folder: Path | None = None, *, largest_in_memory: float = math.inf) -> None:
        self.executor = executor
        self.folder = folder
        self._largest = math.inf if folder is None else -1 if executor.remote else largest_in_memory
        self._files: dict[int, _File] = {}

    @property
    def bulk_folder(self) -> Path | None:
        """Where tasks should leave bulky results, if not in memory."""
        return self.folder if self._largest < math.inf else None

    def task_size(self, total: int, usual: int) -> int:
        """Of work whose result does not depend on it. A remote task maps its files anew, so it should be larger."""
        if not self.executor.remote:
            return usual
        return int(np.clip(total // (_TASKS_PER_WORKER * self.executor.workers), usual, _MOST_TASK_GROWTH * usual))

    def share(self, bundle: T) -> Shared[T]:
        """The files last as long as the arrays of `bundle` do, so keep it, unchanged, while tasks run."""
        return Shared(_replaced(bundle, np.ndarray, self._referenced) if self.executor.remote else bundle)

    def call(self, function: Callable[P, T], *arguments: P.args, **keywords: P.kwargs) -> T:
        """Run a function as one task. It must not change its arguments. Sharing its results copies nothing."""
        if not self.executor.remote:
            self._tidy()
            spilled = _replaced(function(*arguments, **keywords), np.ndarray, self._spilled)
            self._tidy()
            return cast(T, spilled)
        task = functools.partial(_call, functools.partial(function, **keywords), self.folder)
        (result,) = self.executor.map(task, [self.share(arguments)])
        return cast(T, _replaced(result.content, _File, self._adopted))

    def by_rows(self, function: Callable[..., T], count: int, size: int, *arguments: Any) -> T:
        """Run `function(rows, *arguments)` on slices of `size` of `count` rows, and `stack` the results."""
        if count <= size:
            return self.call(function, slice(0, count), *arguments)
        task = functools.partial(_on_rows, function, self.share(arguments), self.bulk_folder)
        parts = list(self.executor.map(task, (slice(low, min(low + size, count)) for low in range(0, count, size))))
        whole = self.stack(parts)
        discard(parts)
        return whole

    def sink(self, shape: int | tuple[int, ...], dtype: DTypeLike) -> Sink:
        """Rows that no task fills are zeros."""
        shape = tuple(int(length) for length in np.atleast_1d(shape))
        if self.folder is None or math.prod(shape) * np.dtype(dtype).itemsize <= self._largest:
            return Sink(np.zeros(shape, dtype))
        with writing(path := new_path(self.folder)):
            np.lib.format.open_memmap(path, "w+", dtype, shape)
        return Sink(path)

    def collect(self, sink: Sink) -> Array:
        """The filled array. Sharing it copies nothing."""
        return self._adopted(_File(sink.content)) if isinstance(sink.content, Path) else sink.content

    def stack(self, parts: Sequence[Shared[T]]) -> T:
        """Tuples of columns, one under another. A column that is named `bounds` counts on from part to part."""
        extents = np.array([_extents(part.open()) for part in parts])
        starts, first = np.cumsum(extents, axis=0) - extents, parts[0].open()
        sinks = [
            self.sink((rows + name.endswith("bounds"), *column.shape[1:]), column.dtype)
            for (name, column), rows in zip(_columns(first).items(), extents[:, :, 0].sum(axis=0), strict=True)
        ]
        list(self.executor.map(functools.partial(_copy_part, sinks), zip(parts, starts, strict=True)))
        columns = map(self.collect, sinks)
        return cast(T, _replaced(first, np.ndarray, lambda _: next(columns)))

    def _referenced(self, array: Array) -> _File:
        if id(array) not in self._files:
            self._own(array, _saved(self.folder, array))
        return self._files[id(array)]

    def _tidy(self) -> None:
        """What one thread has freed is of no use to another."""
        if self._largest < math.inf:
            return_memory()

    def _spilled(self, array: Array) -> Array:
        stays = array.nbytes <= self._largest or id(array) in self._files
        return array if stays else self._adopted(_saved(self.folder, array))

    def _adopted(self, file: _File) -> Array:
        self._own(array := sheddable(map_array(file.path)), file)
        return array

    def _own(self, array: Array, file: _File) -> None:
        self._files[id(array)] = file
        weakref.finalize(array, _forget, self._files, id(array))


def put_away(bundle: T, folder: Path | None) -> Shared[T]:
    """A task's bulky result, as files in `folder` if there is one."""
    return Shared(bundle if folder is None else _replaced(bundle, np.ndarray, functools.partial(_saved, folder)))


def discard(parts: Sequence[Shared[Any]]) -> None:
    """Remove the files of results that were put away."""
    for part in parts:
        _replaced(part.content, _File, lambda file: file.path.unlink(missing_ok=True))


def new_path(folder: Path | None, suffix: str = ".npy") -> Path:
    assert folder is not None
    return folder / f"{token_hex(8)}{suffix}"


@contextlib.contextmanager
def writing(path: Path) -> Iterator[None]:
    """A full disk gets a message."""
    try:
        yield
    except OSError as error:
        raise write_error(path.parent, error) from error


def _replaced(item: Any, kind: type, replace: Callable[[Any], Any]) -> Any:
    if isinstance(item, tuple):
        return getattr(item, "_make", tuple)([_replaced(part, kind, replace) for part in item])
    if isinstance(item, dict):
        return {name: _replaced(part, kind, replace) for name, part in item.items()}
    return replace(item) if isinstance(item, kind) else item


def _saved(folder: Path | None, array: Array) -> _File:
    with writing(path := new_path(folder)):
        np.save(path, array)
    return _File(path)


def _call(function: Callable[..., T], folder: Path | None, arguments: Shared[tuple[Any, ...]]) -> Shared[T]:
    return put_away(function(*arguments.open()), folder)


def _on_rows(
    function: Callable[..., T], arguments: Shared[tuple[Any, ...]], folder: Path | None, rows: slice
) -> Shared[T]:
    return put_away(function(rows, *arguments.open()), folder)


def _columns(table: Any) -> dict[str, Array]:
    names = getattr(table, "_fields", map(str, range(len(table))))
    return flatten(dict(zip(names, table, strict=True)))


def _extents(table: Any) -> list[tuple[int, int]]:
    """Each column's rows, and for bounds the number of values that they span."""
    columns = _columns(table).items()
    return [(len(c) - 1, int(c[-1])) if name.endswith("bounds") else (len(c), 0) for name, c in columns]


def _copy_part(sinks: Sequence[Sink], job: tuple[Shared[Any], Longs]) -> None:
    part, starts = job
    for sink, (name, column), (start, before) in zip(sinks, _columns(part.open()).items(), starts, strict=True):
        if name.endswith("bounds"):
            start, column = start + 1, column[1:] + before
        with sink.rows(start, start + len(column)) as rows:
            rows[:] = column


def _forget(files: dict[int, _File], key: int) -> None:
    with contextlib.suppress(OSError):
        files.pop(key).path.unlink()
