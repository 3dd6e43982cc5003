"""Map and reduce over scratch files. A task's file is its completion record, so a stopped job resumes where it was.

Only the client deletes files: a task may be running twice, or for a client that was killed.
"""

import dataclasses
import functools
import hashlib
import itertools
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from homonym.runtime.executor import Executor
from homonym.runtime.joining import save_in_place, save_joined
from homonym.runtime.memory import return_memory
from homonym.runtime.progress import progress
from homonym.runtime.shuffle import Range, Run, Shuffle, Thinning
from homonym.storage.files import write_error
from homonym.storage.tables import Table, from_strings, load, save, to_strings

T = TypeVar("T")
R = TypeVar("R")
Reducer = Callable[[Table, int, int], Table]

_BLOCK_ROWS = 50_000
_RANGES_PER_WORKER = 4
_LARGEST_RANGE = 32 << 20
_WORKING_COPIES = 12  # a reduce task holds about this many times its input
# Each range opens every run, which would be quadratic in the corpus. So many runs are first merged into fewer.
_MOST_RUNS, _MERGED_RUNS = 1024, 256
_MESSAGES_PER_WORKER, _MOST_TASKS_IN_A_MESSAGE = 32, 16


class _Task(NamedTuple):
    number: int
    item: Any
    size: float


@dataclass(frozen=True)
class Job:
    folder: Path
    executor: Executor
    task_memory: int  # bytes that one task may use
    label: str = ""
    resumes: bool = True  # whether a later run may take its files over

    def within(self, name: str, label: str) -> "Job":
        return dataclasses.replace(self, folder=self.folder / name, label=label)

    def phase(self, name: str, build: Callable[["Job"], Mapping[str, Sequence[Path]]]) -> dict[str, list[Path]]:
        """Run some stages, and keep only the files that `build` returns. A resumed job skips them all."""
        job, record = self.within(name, self.label), self.folder / f"{name}.kept"
        saved = load(record) if record.exists() else None
        kept = {key: [self.folder / path for path in to_strings(paths)] for key, paths in (saved or {}).items()}
        if saved is None or not all(path.exists() for paths in kept.values() for path in paths):
            kept = {key: list(paths) for key, paths in build(job).items()}
            make_folder(self.folder)
            save(record, {key: from_strings(self._name(path) for path in paths) for key, paths in kept.items()})
        for path in set(job.folder.rglob("*")).difference(*kept.values()):
            if path.is_file():
                path.unlink(missing_ok=True)
        return_memory()
        return kept

    def map(
        self,
        stage: str,
        function: Callable[[T], Table],
        items: Iterable[T],
        size: Callable[[T], float] = lambda item: 1,
        total: float | None = None,
    ) -> list[Path]:
        """Save `function(item)` for each item. `stage` is shown as progress, and names the folder."""
        return list(self._run(stage, functools.partial(_save_result, function), items, size, total))

    def stream(self, stage: str, function: Callable[[T], Table], items: Iterable[T]) -> Iterator[Path]:
        """Like `map`, yielding each file as soon as it is there."""
        return self._run(stage, functools.partial(_save_result, function), items)

    def unfold(self, stage: str, function: Callable[[T], Iterable[Table]], items: Sequence[T]) -> list[Path]:
        """Like `map`, for tasks that each make any number of tables."""
        folder = make_folder(self._path(stage))
        tasks = [(folder / str(number), item) for number, item in enumerate(items)]
        return [
            path for paths in self._shown(stage, functools.partial(_save_results, function), tasks) for path in paths
        ]

    def once(self, stage: str, function: Callable[[], Table]) -> Path:
        return self.each(stage, [function])[0]

    def each(self, stage: str, functions: Sequence[Callable[[], Table]]) -> list[Path]:
        return self.map(stage, _call, functions)

    def gather(self, stage: str, function: Callable[[T], Table], items: Sequence[T]) -> Path:
        """Like `map`, with the results as one table."""
        return self._joined(stage, lambda: self.map(stage, function, items))

    def blocks(self, rows: int, size: int | None = None) -> list[tuple[int, int]]:
        """Ranges that cover a table; an empty table has one."""
        size = size or _BLOCK_ROWS
        return [(start, min(start + size, rows)) for start in range(0, max(rows, 1), size)]

    def reduce(
        self,
        stage: str,
        function: Reducer,
        runs: Sequence[Run],
        limit: int,
        shift: int = 0,
        thinning: Thinning | None = None,
    ) -> Path:
        """Gather `function(rows, low, high)` over ranges that cover the keys, which lie below `limit << shift`.

        The ranges depend on memory and workers, so the gathered table must not depend on them.
        """
        shuffle = Shuffle(runs, limit, shift, self._range_bytes, thinning)
        job = self.within(self._path(stage).name, self.label)
        return self._joined(stage, lambda: job._reduce(stage, function, shuffle))

    def sort(self, stage: str, runs: Sequence[Run], limit: int) -> Path:
        """The runs as one. The ranges' sizes are known beforehand, so each is written just once, in its place."""
        whole = self._path(stage).with_suffix(".table")
        if not whole.exists():
            job = self.within(make_folder(self._path(stage)).name, self.label)
            shuffle = job._with_few_runs(stage, Shuffle(runs, limit, 0, self._range_bytes))
            (ranges,) = self.executor.map(shuffle.headers, [_RANGES_PER_WORKER * self.executor.workers])
            save_in_place(whole, shuffle.rows, ranges, functools.partial(self._shown, stage))
        shutil.rmtree(self._path(stage), ignore_errors=True)
        return whole

    @property
    def _range_bytes(self) -> int:
        return min(self.task_memory // _WORKING_COPIES, _LARGEST_RANGE)

    def _shown(self, stage: str, function: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
        with progress(stage + self.label, len(items)) as step:
            for result in self.executor.map(function, items):
                step(1)
                yield result

    def _with_few_runs(self, stage: str, shuffle: Shuffle) -> Shuffle:
        while (count := len(shuffle.runs)) > _MOST_RUNS:
            groups = list(bundles(shuffle.runs, min(-(-count // _MERGED_RUNS), _MOST_RUNS)))
            merged = self._run(f"{stage} in {len(groups)} groups", shuffle._replace(runs=()).merge, groups)
            shuffle = shuffle._replace(runs=[(path, "") for path in merged])
        return shuffle

    def _reduce(self, stage: str, function: Reducer, shuffle: Shuffle) -> list[Path]:
        shuffle = self._with_few_runs(stage, shuffle)
        (ranges,) = self.executor.map(shuffle.ranges, [_RANGES_PER_WORKER * self.executor.workers])
        job = self.within(hashlib.sha256(repr(ranges).encode()).hexdigest()[:16], self.label)
        return job.map(stage, functools.partial(_reduce_range, function, shuffle), ranges)

    def _joined(self, stage: str, make_parts: Callable[[], list[Path]]) -> Path:
        whole = self._path(stage).with_suffix(".table")
        if not whole.exists():
            parts = make_parts()
            if len(parts) == 1:
                parts[0].replace(whole)
            else:
                save_joined(whole, parts, self.executor.map)
        shutil.rmtree(self._path(stage), ignore_errors=True)
        return whole

    def _run(
        self,
        stage: str,
        write: Callable[[Path, T], None],
        items: Iterable[T],
        size: Callable[[T], float] = lambda item: 1,
        total: float | None = None,
    ) -> Iterator[Path]:
        """Call `write(path, item)` where the path is missing, and yield every path in order."""
        folder, count = make_folder(self._path(stage)), len(items) if isinstance(items, Sequence) else None
        together = (count or 0) // (_MESSAGES_PER_WORKER * self.executor.workers) if self.executor.remote else 1
        read = yielded = 0
        with progress(stage + self.label, count if total is None else total) as step:

            def pending() -> Iterator[_Task]:
                nonlocal read
                for read, item in enumerate(items, 1):
                    path = folder / str(read - 1)
                    if path.exists():
                        step(size(item))
                    else:
                        yield _Task(read - 1, item, size(item))

            messages = bundles(pending(), min(max(together, 1), _MOST_TASKS_IN_A_MESSAGE))
            for finished in self.executor.map(functools.partial(_perform, write, folder), messages):
                for number, amount in finished:
                    step(amount)
                    yield from (folder / str(each) for each in range(yielded, number + 1))
                    yielded = number + 1
            yield from (folder / str(each) for each in range(yielded, read))

    def _path(self, stage: str) -> Path:
        return self.folder / stage.lower().replace(" ", "-")

    def _name(self, path: Path) -> str:
        return str(path.relative_to(self.folder) if path.is_relative_to(self.folder) else path)


def save_series(path: Path, tables: Callable[[], Iterable[Table]]) -> list[Path]:
    """Save any number of tables beside `path`, which counts them, unless they are all there."""
    if path.exists() and all(each.exists() for each in _series(path)):
        return _series(path)
    count = 0
    for count, table in enumerate(tables(), 1):
        save(Path(f"{path}.{count}"), table)
    save(path, {"count": np.array([count])})
    return _series(path)


def _series(path: Path) -> list[Path]:
    return [Path(f"{path}.{number + 1}") for number in range(load(path)["count"][0])]


def make_folder(folder: Path) -> Path:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise write_error(folder, error) from error
    return folder


def bundles(items: Iterable[T], size: int) -> Iterator[list[T]]:
    remaining = iter(items)
    return iter(lambda: list(itertools.islice(remaining, size)), [])


def _perform(write: Callable[[Path, Any], None], folder: Path, tasks: Sequence[_Task]) -> list[tuple[int, float]]:
    for task in tasks:
        write(folder / str(task.number), task.item)
    return [(task.number, task.size) for task in tasks]


def _call(function: Callable[[], Table]) -> Table:
    return function()


def _save_result(function: Callable[[T], Table], path: Path, item: T) -> None:
    save(path, function(item))


def _save_results(function: Callable[[T], Iterable[Table]], task: tuple[Path, T]) -> list[Path]:
    return save_series(task[0], functools.partial(function, task[1]))


def _reduce_range(function: Reducer, shuffle: Shuffle, keys: Range) -> Table:
    return function(shuffle.rows(keys), *keys)
