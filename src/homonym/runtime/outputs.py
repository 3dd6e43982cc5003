"""Have a worker write a run's output, so that it does not pass through the client."""

import functools
import glob
import os
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

from homonym.errors import HomonymError, SettingsError
from homonym.runtime.executor import Executor
from homonym.runtime.progress import say
from homonym.storage.files import STANDARD_STREAM, PathLike, is_stream, open_to_workers, write_error

_RANDOM = "[0-9a-z_]" * 8  # in a temporary name


def is_file(output: PathLike) -> bool:
    """Whether the output is or can become an ordinary file. Writing to anything else starts, or fails, at once."""
    return os.fspath(output) != STANDARD_STREAM and not is_stream(output) and Path(output).parent.is_dir()


def workers_reach(executor: Executor, folder: Path) -> bool:
    """Whether there are remote workers, and all can write to this folder."""
    if not executor.remote:
        return False
    try:
        executor.check_shared(folder)
    except SettingsError:
        say(f"Not every worker can write to {folder}, so this process writes the output, which is slower.")
        return False
    return True


def write_in_task(executor: Executor, output: PathLike, write: Callable[[PathLike], None]) -> None:
    """Call `write(path)` in one task, or here if workers cannot reach the output.

    The task writes beside the output and the client renames, so the task of a killed client replaces nothing.
    """
    if not is_file(output):
        write(output)
        return
    target = Path(output).resolve()
    prefix = f".{target.name[:100]}."
    for left in target.parent.glob(f"{glob.escape(prefix)}{_RANDOM}.tmp"):  # by a kill just here
        shutil.rmtree(left, ignore_errors=True) if left.is_dir() else left.unlink(missing_ok=True)
    if not workers_reach(executor, target.parent):
        write(output)
        return
    try:
        with tempfile.TemporaryDirectory(".tmp", prefix, target.parent, ignore_cleanup_errors=True) as folder:
            open_to_workers(folder)
            pending = Path(folder, Path(output).name)  # the name tells how to compress
            list(executor.map(functools.partial(_write_for, write, output), [pending]))
            if target.exists():
                pending.chmod(target.stat().st_mode & 0o777)
            pending.replace(target)
    except OSError as error:
        raise write_error(output, error) from error


def _write_for(write: Callable[[PathLike], None], output: PathLike, pending: Path) -> None:
    try:
        write(pending)
    except HomonymError as error:
        error.args = (str(error).replace(str(pending), os.fspath(output)),)
        raise
