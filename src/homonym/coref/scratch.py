"""A clustering's scratch folder."""

import contextlib
import hashlib
import math
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from homonym.runtime.executor import Executor
from homonym.runtime.memory import parse_size
from homonym.runtime.workspace import Workspace
from homonym.storage.files import STANDARD_STREAM, PathLike, is_stream, open_to_workers, write_error
from homonym.storage.store import locked

_SHARE_OF_MEMORY_FOR_ONE_ARRAY = 1 / 100


def largest_array(memory: str | int | None) -> float:
    """The size above which an array goes to a mapped file."""
    return math.inf if memory is None else parse_size(memory) * _SHARE_OF_MEMORY_FOR_ONE_ARRAY


@contextlib.contextmanager
def open_workspace(
    executor: Executor, beside: PathLike | None, work_dir: PathLike | None, largest: float
) -> Iterator[tuple[Workspace, Path | None]]:
    """The workspace, and for a result on disk the file for checkpoints, which outlives a killed run."""
    target = None if beside in (None, STANDARD_STREAM) else Path(beside or "").resolve()
    with contextlib.ExitStack() as stack:
        checkpoint = None
        if target is None or (is_stream(beside or "") and not target.is_dir()):
            parent = work_dir or (Path.cwd() if executor.remote else tempfile.gettempdir())
            try:
                Path(parent).mkdir(parents=True, exist_ok=True)
                root = Path(tempfile.mkdtemp(prefix=".homonym-", dir=Path(parent).resolve()))
                if executor.remote:
                    open_to_workers(root)
            except OSError as error:
                raise write_error(parent, error) from error
            stack.callback(shutil.rmtree, root, ignore_errors=True)
        else:
            home = hashlib.sha256(os.fsencode(target)).hexdigest()[:8]
            root = Path(work_dir or target.parent).resolve() / f".{target.name[:100]}.{home}.clustering"
            stack.enter_context(locked(root))
            stack.callback(_remove_if_empty, root)
            checkpoint = root / "checkpoint"
        executor.check_shared(root)
        folder = stack.enter_context(_fresh_folder(root / "arrays"))
        yield Workspace(executor, folder, largest_in_memory=largest), checkpoint
        if checkpoint is not None:
            checkpoint.unlink(missing_ok=True)


@contextlib.contextmanager
def _fresh_folder(folder: Path) -> Iterator[Path]:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    open_to_workers(folder)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _remove_if_empty(folder: Path) -> None:
    with contextlib.suppress(OSError):
        folder.rmdir()
