"""The last stage of training: tasks write the model's arrays, and the client puts them in place."""

import contextlib
import itertools
import shutil
import tempfile
import warnings
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from homonym.errors import HomonymWarning, ModelError
from homonym.formats.jsonl import write_lines
from homonym.kb.knowledge import Knowledge, Parts
from homonym.model.edits import read_journal
from homonym.model.format import MODEL, stored_tables
from homonym.model.layout import PACKED
from homonym.runtime.executor import Executor
from homonym.runtime.outputs import workers_reach
from homonym.storage.files import PathLike, open_to_workers, write_atomically, write_error
from homonym.storage.packing import pack
from homonym.storage.store import (
    MANIFEST,
    Kind,
    check_replaceable,
    locked,
    move_array,
    open_store,
    salvage,
    write_store,
)
from homonym.storage.tables import flatten, release

_UNCHECKED = Kind(MODEL.name, MODEL.version)
_STAGING = ".arrays-"
_BYTES_PER_TASK = 4 << 20


def write_model(executor: Executor, output: PathLike, metadata: Mapping[str, Any], parts: Parts) -> None:
    """The old model stays whole until the new manifest replaces its own."""
    folder, is_new = Path(output), not Path(output).exists()
    with locked(folder):
        try:
            check_replaceable(folder, MODEL)
            _rescue_edits(folder)
            _write(executor, folder, metadata, parts)
        except BaseException as error:
            if is_new:
                with contextlib.suppress(OSError):
                    folder.rmdir()
            if isinstance(error, OSError):
                raise write_error(output, error) from error
            raise


def _write(executor: Executor, folder: Path, metadata: Mapping[str, Any], parts: Parts) -> None:
    for left in folder.glob(f"{_STAGING}*.tmp"):  # by a kill
        shutil.rmtree(left, ignore_errors=True)
    run = executor.map if not executor.remote or workers_reach(executor, folder) else map
    with tempfile.TemporaryDirectory(".tmp", _STAGING, folder.absolute(), ignore_cleanup_errors=True) as name:
        open_to_workers(name)
        staged = list(run(partial(_write_arrays, Path(name), parts), _groups(parts)))
        entries = {name: entry for _, written in staged for name, entry in written.items()}
        files = [path / entry["file"] for path, written in staged for entry in written.values()]
        new, old = [file for file in files if not (folder / file.name).exists()], _manifest(folder)
        try:
            for file in files:
                move_array(file, folder / file.name)
            write_store(folder, MODEL, metadata, {}, keep=entries)
        except BaseException:
            for file in new if _manifest(folder) == old else ():
                (folder / file.name).unlink(missing_ok=True)
            raise


def _groups(parts: Parts) -> list[list[str]]:
    """The names of the arrays, the largest first, in shares for tasks."""
    groups: list[list[str]] = []
    filled = _BYTES_PER_TASK
    for name, array in sorted(_arrays(parts).items(), key=lambda item: -item[1].nbytes):
        if filled >= _BYTES_PER_TASK:
            groups.append([])
            filled = 0
        groups[-1].append(name)
        filled += array.nbytes
    return groups


def _arrays(parts: Parts) -> dict[str, Any]:
    return flatten(stored_tables(Knowledge(parts=parts)))


def _write_arrays(staging: Path, parts: Parts, names: list[str]) -> tuple[Path, dict[str, dict[str, Any]]]:
    """Into a folder of its own, since a task may be running twice."""
    arrays, folder = _arrays(parts), Path(tempfile.mkdtemp(dir=staging))
    open_to_workers(folder)
    write_store(folder, _UNCHECKED, {}, pack({name: arrays[name] for name in names}, PACKED), written=release)
    return folder, open_store(folder, _UNCHECKED).entries


def _manifest(folder: Path) -> bytes | None:
    return (folder / MANIFEST).read_bytes() if (folder / MANIFEST).exists() else None


def _journal_arrays(folder: Path) -> dict[str, Any]:
    try:
        stored = open_store(folder, _UNCHECKED)
        stored.verify("journal.")
    except ModelError:
        return salvage(folder, "journal.")
    return stored.arrays


def _rescue_edits(folder: Path) -> None:
    """Retraining must not lose what was added to the old model by hand."""
    try:
        journal = read_journal(_journal_arrays(folder))
    except (ValueError, LookupError, TypeError, msgspec.DecodeError):
        return
    if journal:
        path = next(path for n in itertools.count(1) if not (path := folder / f"edits-{n}.jsonl").exists())
        with write_atomically(path) as stream:
            write_lines(journal.values(), stream)
        warnings.warn(
            f"The old model's {len(journal):,} edits are not in the new one. To make them again, run: "
            f"homonym add {folder} --entities {path}",
            HomonymWarning,
            stacklevel=2,
        )
