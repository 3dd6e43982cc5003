"""Scratch folders. A kept one is named for the run's inputs and settings, so that only the same run resumes it."""

import contextlib
import dataclasses
import hashlib
import os
import shutil
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path

from homonym.errors import HomonymError, HomonymWarning, InputError, SettingsError
from homonym.runtime.executor import Executor, open_executor
from homonym.runtime.job import Job
from homonym.runtime.memory import memory_of_task, threads_within
from homonym.runtime.progress import progress, say
from homonym.runtime.threads import Threads
from homonym.runtime.workspace import Workspace
from homonym.storage.files import STANDARD_STREAM, PathLike, is_stream, open_to_workers, write_error
from homonym.storage.store import locked
from homonym.storage.tables import is_intact

_FILES_PER_CHECK = 64
_WORTH_SAYING = 10**9
_ESTIMATE_ERROR = 4  # a run may need this many times less disk than estimated


@contextlib.contextmanager
def open_job(
    output: PathLike,
    stamp: str,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    work_dir: PathLike | None = None,
    memory: str | int | None = None,
    disk: float = 0,
    task_memory: int = 1,
) -> Iterator[Job]:
    """`disk` is an estimate of the folder's greatest size, and `task_memory` what one task needs at least."""
    with (
        open_executor(threads_within(memory, workers, task_memory), scheduler) as executor,
        _kept_folder(executor, output, stamp, work_dir, disk) as folder,
    ):
        yield _job(folder, executor, memory)


@contextlib.contextmanager
def open_passing_job(executor: Executor, work_dir: PathLike | None) -> Iterator[Job]:
    """A job that no later run resumes."""
    with _passing_folder(executor, work_dir) as folder:
        yield dataclasses.replace(_job(folder, executor, None), resumes=False)


@contextlib.contextmanager
def open_workspace(
    executor: Executor, beside: PathLike | None, work_dir: PathLike | None, largest: float
) -> Iterator[tuple[Workspace, Path | None]]:
    """The workspace, and for a result on disk the file for checkpoints, which outlives a killed run."""
    kept = beside not in (None, STANDARD_STREAM) and (Path(beside or "").is_dir() or not is_stream(beside or ""))
    scratch = _kept_folder(executor, beside or "", "search", work_dir) if kept else _passing_folder(executor, work_dir)
    with scratch as folder, _passing_folder(executor, folder) as arrays:
        yield Workspace(executor, arrays, largest_in_memory=largest), folder / "checkpoint" if kept else None


@contextlib.contextmanager
def _kept_folder(
    executor: Executor, output: PathLike, stamp: str, work_dir: PathLike | None, disk: float = 0
) -> Iterator[Path]:
    """The folder goes when the run succeeds or its input proves bad, and stays for a later run otherwise."""
    target = Path(output).resolve()
    home = hashlib.sha256(os.fsencode(target)).hexdigest()[:8]
    root = Path(work_dir or target.parent).resolve() / f".{target.name[:100]}.{home}.work"
    new_parents = [parent for parent in root.parents if not parent.exists()]
    with locked(root):
        try:
            executor.check_shared(root)
            _check_disk(root, disk - _take_over(root, stamp, executor))
            yield root / stamp
        except BaseException as error:
            _stop(executor)
            # A cluster's troubles are settings too, and must not cost the work so far.
            hopeless = isinstance(error, InputError if executor.remote else InputError | SettingsError)
            if hopeless or not any(path.is_file() for path in root.rglob("*")):
                shutil.rmtree(root, ignore_errors=True)
                with contextlib.suppress(OSError):
                    for parent in new_parents:
                        parent.rmdir()
            elif isinstance(error, HomonymError):
                note = f"The work so far is kept in {root}. Repeat the command to resume, or delete that folder."
                error.args = (f"{error}\n{note}",)
            raise
        shutil.rmtree(root, ignore_errors=True)


@contextlib.contextmanager
def _passing_folder(executor: Executor, work_dir: PathLike | None) -> Iterator[Path]:
    """A cluster is likelier to share the current folder than the temporary one."""
    parent = Path(work_dir or (Path.cwd() if executor.remote else tempfile.gettempdir())).resolve()
    try:
        parent.mkdir(parents=True, exist_ok=True)
        folder = tempfile.TemporaryDirectory(prefix=".homonym-", dir=parent, ignore_cleanup_errors=True)
        if executor.remote:
            open_to_workers(folder.name)
    except OSError as error:
        raise write_error(parent, error) from error
    with folder as name:
        executor.check_shared(Path(name))
        yield Path(name)


def _job(folder: Path, executor: Executor, memory: str | int | None) -> Job:
    return Job(folder, executor, memory_of_task(memory, 1 if executor.remote else executor.workers))


def _stop(executor: Executor) -> None:
    """Threads that are still at work would write into the folder as it is removed."""
    if isinstance(executor, Threads):
        executor.close()


def _take_over(root: Path, stamp: str, executor: Executor) -> int:
    """Remove what a stopped run left that is of no use, and return the size of the rest."""
    for stale in root.iterdir():
        if stale.name != stamp:
            if not stale.name.startswith("."):
                say("The inputs or settings changed since the run that stopped, so this one starts over.")
            shutil.rmtree(stale, ignore_errors=True)
    files = [path for path in (root / stamp).rglob("*") if path.is_file()]
    if not files:
        return 0
    say("Resuming the run that stopped.")
    groups, kept = [files[i : i + _FILES_PER_CHECK] for i in range(0, len(files), _FILES_PER_CHECK)], 0
    with progress("Checking its files", len(groups)) as step:
        for group, sizes in zip(groups, executor.map(_sizes_if_intact, groups), strict=True):
            step(1)
            kept += sum(sizes)
            for path in (path for path, size in zip(group, sizes, strict=True) if not size):
                path.unlink(missing_ok=True)
    return kept


def _sizes_if_intact(paths: list[Path]) -> list[int]:
    """Scratch files are never forced to disk, so a power cut can tear one that has its final name."""
    sizes = [0] * len(paths)
    for number, path in enumerate(paths):
        with contextlib.suppress(FileNotFoundError):
            is_pending = ".tmp" in (path.suffix, path.parent.suffix)
            sizes[number] = 0 if is_pending or not is_intact(path) else path.stat().st_size
    return sizes


def _check_disk(root: Path, needed: float) -> None:
    free = shutil.disk_usage(root).free
    news = f"This needs about {_spell(needed)} of scratch space in {root.parent}, which has {_spell(free)} free."
    remedy = "Make room there, or choose another place with --work-dir."
    if needed > free * _ESTIMATE_ERROR:
        raise HomonymError(f"{news} {remedy}")
    if needed > free:
        warnings.warn(f"{news} It may run out. {remedy}", HomonymWarning, stacklevel=2)
    elif needed > _WORTH_SAYING:
        say(news)


def _spell(size: float) -> str:
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{size / 1e6:,.1f} MB"
