"""What a caller passes as input, unfolded into files and records, and what a reader of them must do."""

import abc
import itertools
import os
from collections.abc import Iterable, Iterator, Sequence, Set
from pathlib import Path
from typing import Any, NamedTuple

from homonym.errors import InputError
from homonym.formats.jsonl import Span
from homonym.formats.options import ReadOptions
from homonym.formats.rejects import Records
from homonym.formats.source import Source, open_source
from homonym.records import Document
from homonym.runtime.progress import Advance
from homonym.storage.files import PathLike, check_input
from homonym.storage.store import holds

# A string is always a path.
Inputs = PathLike | Document | Iterable[PathLike | Document]

_SYSTEM_FILES = {"thumbs.db", "desktop.ini", "__macosx", "_success"}
_BRAT_SETTINGS = {"annotation.conf", "visual.conf", "tools.conf", "kb_shortcuts.conf"}
WNED_TEXTS = "RawText"
USUAL_COMPRESSION = 4


class File(NamedTuple):
    path: str
    name: str  # below the folder that was given: the id of a file that is one document
    in_folder: bool = False  # rather than named by the user


class Given(NamedTuple):
    """A record from Python."""

    number: int
    record: Any


class Reader(abc.ABC):
    """One pass over some inputs. Others of its kind may read parts of them elsewhere, and hand in their tallies."""

    counts_bad = False  # whether it reads on after a bad record, to say how many there are

    def __init__(self, options: ReadOptions) -> None:
        self.options = options

    def records(self, inputs: Inputs, advance: Advance | None = None) -> Records:
        for item in self.items(inputs):
            yield from self.read(item, advance)
        self.end()

    def items(self, inputs: Inputs) -> Iterator[File | Given]:
        for number, item in enumerate(each_input(inputs), 1):
            yield from files_of(item) if isinstance(item, str | os.PathLike) else [Given(number, item)]

    def read(self, item: File | Given, advance: Advance | None = None, span: Span | None = None) -> Records:
        """After the last span of a file, `end_file` is left to the caller."""
        if isinstance(item, Given):
            yield from self.read_given(item)
            return
        with open_source(item.path, self.options, advance) as source:
            yield from self.read_source(source, item, span)
        if span is None:
            self.end_file(source.name)

    @abc.abstractmethod
    def is_json(self, source: Source) -> bool: ...

    @abc.abstractmethod
    def read_given(self, given: Given) -> Records: ...

    @abc.abstractmethod
    def read_source(self, source: Source, file: File, span: Span | None) -> Records: ...

    @abc.abstractmethod
    def tally(self) -> Any:
        """What has been noticed and not yet reported, as a value of JSON."""

    @abc.abstractmethod
    def add_tally(self, tally: Any) -> None: ...

    @abc.abstractmethod
    def end_file(self, name: str) -> None:
        """Report on a file."""

    def end(self) -> None:  # noqa: B027
        """Report on all the inputs."""


def each_input(inputs: Inputs) -> Iterable[PathLike | Document]:
    if hasattr(inputs, "columns") and hasattr(inputs, "to_dict"):  # a DataFrame would give its headers
        rows: list[dict[str, Any]] = inputs.to_dict("records")
        return [{key: _with_lists(cell) for key, cell in row.items() if not _is_missing(cell)} for row in rows]
    return [inputs] if isinstance(inputs, str | os.PathLike | dict) else inputs


def with_paths_listed(inputs: Inputs) -> Iterable[PathLike | Document]:
    """Paths from a set or an iterator, such as `Path.glob`, become a list, so that they can be looked at beforehand.

    This starts an iterator: go on with the result.
    """
    items = each_input(inputs)
    if isinstance(items, Set):
        return sorted(items, key=str)
    if not isinstance(items, Iterator):
        return items
    first = list(itertools.islice(items, 1))
    return itertools.chain(first, items) if first and isinstance(first[0], dict) else [*first, *items]


def paths_among(inputs: Inputs | None) -> list[PathLike]:
    """The paths that reading will open or walk. An iterator is not looked into, since that would use it up."""
    items = each_input(() if inputs is None else inputs)
    paths = [item for item in items if isinstance(item, str | os.PathLike)] if isinstance(items, Sequence) else []
    return [*paths, *(companion for path in paths for companion in companions(path))]


def companions(path: PathLike) -> list[Path]:
    """What may be read along with a file: the other half of a brat pair, or the texts of WNED."""
    file = Path(path)
    other = {".txt": f"{file.stem}.ann", ".ann": f"{file.stem}.txt", ".xml": WNED_TEXTS}.get(file.suffix)
    return [file.with_name(other)] if other and os.path.exists(file.with_name(other)) else []  # noqa: PTH110


def files_of(path: PathLike) -> Iterator[File]:
    """The file itself, or those in a folder and below it, by name."""
    check_input(os.fspath(path))
    if os.fspath(path) == "-" or not Path(path).is_dir():
        yield File(os.fspath(path), Path(path).name)
        return
    found = list(_walk(Path(path)))
    if not found:
        raise InputError(f"{path}: the folder holds no files to read. Check the path.")
    for file in found:
        yield File(str(file), file.relative_to(path).as_posix(), in_folder=True)


def total_size(inputs: Inputs) -> int | None:
    """The bytes that reading will report to `advance`, or None for pipes and records. Iterators are left unread."""
    items = each_input(inputs)
    if not isinstance(items, list | tuple) or not all(isinstance(item, str | os.PathLike) for item in items):
        return None
    paths = [Path(file.path) for item in items for file in files_of(item)]
    return sum(path.stat().st_size for path in paths) if all(path.is_file() for path in paths) else None


def is_clutter(name: str) -> bool:
    """Whether a file or folder is hidden, or some program's own."""
    return name.startswith((".", "~$")) or name.lower() in _SYSTEM_FILES | _BRAT_SETTINGS


def _is_missing(cell: object) -> bool:
    return cell is None or type(cell).__name__ in ("NAType", "NaTType") or (isinstance(cell, float) and cell != cell)


def _with_lists(cell: Any) -> Any:
    """pandas reads Parquet's lists as NumPy arrays."""
    if isinstance(cell, dict):
        return {key: _with_lists(value) for key, value in cell.items()}
    return [_with_lists(item) for item in cell.tolist()] if getattr(cell, "ndim", 0) else cell


def _walk(folder: Path) -> Iterator[Path]:
    entries = sorted(folder.iterdir())
    names = {entry.name for entry in entries}
    for entry in entries:
        if is_clutter(entry.name):
            continue
        if not entry.is_dir():
            if not (entry.suffix == ".ann" and f"{entry.stem}.txt" in names):  # read with its text
                yield entry
        elif (entry.name == WNED_TEXTS and any(name.endswith(".xml") for name in names)) or holds(entry):
            continue
        elif not any(entry.samefile(above) for above in entry.parents):  # a link may lead in a circle
            yield from _walk(entry)
