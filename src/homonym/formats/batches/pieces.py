"""Cut input files into pieces, and read each into chunks in a task.

Plain JSON Lines are cut at line ends. Any other file is one piece, and small ones share one.
"""

import contextlib
import functools
import io
import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from homonym.errors import InputError, SettingsError
from homonym.formats.batches.chunks import Kind, Note, Size, bad_note, ids_note, notes_table, records_table, tally_note
from homonym.formats.documents import DocumentReader
from homonym.formats.inputs import File, Reader
from homonym.formats.jsonl import Span, is_divisible
from homonym.formats.rejects import Bad, Records, listener
from homonym.formats.source import Source
from homonym.records import Located
from homonym.runtime.executor import Executor
from homonym.runtime.job import save_series
from homonym.storage.files import open_input
from homonym.storage.tables import Table

PIECE_BYTES = 8 << 20
CHUNK_CHARACTERS = 4_000_000

_FILE_BYTES = 8 << 10  # opening a file costs as much as reading this


class Piece(NamedTuple):
    files: list[File]
    size: int  # in stored bytes
    span: Span | None = None  # of its one file
    ends_file: bool = True


class Reading(NamedTuple):
    """How to read, wherever it is done."""

    new_reader: Callable[[], Reader]
    size: Size
    home: str  # from `spelled_home`


class _Lines(NamedTuple):
    ends: int  # how many there are in a range of bytes
    stop: int  # where the last of them is


def spelled_home() -> str:
    """Where relative paths start. Messages name files as the user did, so it is cut out of them again; a detour
    through the root's parent keeps it from matching any of the user's text."""
    root, *folders = Path.cwd().parts
    return f"{Path(root, os.pardir, *folders)}{os.sep}"


def cut_into_pieces(executor: Executor, reading: Reading, files: Sequence[tuple[File, int]]) -> Iterator[Piece]:
    """Tasks count the lines first, so that each piece knows the number of its first."""
    ranges = (
        (file, start, min(start + PIECE_BYTES, size))
        for file, size in files
        if size > PIECE_BYTES
        for start in range(0, size, PIECE_BYTES)
    )
    counts = executor.map(functools.partial(_count_lines, reading), ranges)
    small: list[File] = []
    filled = 0
    for file, size in files:
        if small and filled + size + len(small) * _FILE_BYTES > PIECE_BYTES:
            yield Piece(small, filled)
            small, filled = [], 0
        if size <= PIECE_BYTES:
            small.append(file)
            filled += size
            continue
        start, line = 0, 1
        for offset in range(0, size, PIECE_BYTES):
            lines = next(counts)
            if lines and lines.ends and offset + PIECE_BYTES < size:
                yield Piece([file], lines.stop - start, Span(start, lines.stop, line), ends_file=False)
                start, line = lines.stop, line + lines.ends
        yield Piece([file], size - start, Span(start, size, line) if start else None)
    if small:
        yield Piece(small, filled)


def read_piece(reading: Reading, task: tuple[Path, Piece]) -> list[Path]:
    path, piece = task
    return save_series(path, lambda: _read_piece(reading, piece))


def in_chunks(reader: Reader, records: Records, size: Size, shown: Callable[[str], str] = str) -> Iterator[Table]:
    """The last chunk ends with the reader's tally, or with what stopped it. `shown` rewrites places and messages."""
    found: list[Located] = []
    notes: list[Note] = []
    reads_on = reader.counts_bad or reader.options.skip_bad is not None

    def listen(message: str, is_warning: bool) -> None:
        notes.append(Note(len(found), Kind.WARNING if is_warning else Kind.REMARK, shown(message)))

    def fill() -> bool:
        filled = 0
        for item in records:
            if isinstance(item, Bad):
                notes.append(bad_note(len(found), Bad(shown(item.place), shown(item.cause), item.record)))
                if not reads_on:
                    return False
                filled += len(notes[-1].line)
            else:
                found.append(Located(shown(item.place), item.record))
                filled += size(item.record)
            if filled >= CHUNK_CHARACTERS:
                return True
        tally = tally_note(len(found), reader.tally())
        notes.append(tally._replace(text=shown(tally.text)))
        return False

    more = True
    while more:
        with _listening(listen):
            try:
                more = fill()
            except InputError as error:
                notes.append(Note(len(found), Kind.ERROR, shown(str(error))))
                more = False
        if isinstance(reader, DocumentReader):
            notes.append(ids_note(found))
        yield {"records": records_table(found, size), "notes": notes_table(notes)}
        found.clear()
        notes.clear()


def _read_piece(reading: Reading, piece: Piece) -> Iterator[Table]:
    reader = reading.new_reader()
    files = [file._replace(path=_visible(reading, file)) for file in piece.files]
    records = (record for file in files for record in reader.read(file, span=piece.span))
    return in_chunks(reader, records, reading.size, lambda text: text.replace(reading.home, ""))


def _count_lines(reading: Reading, task: tuple[File, int, int]) -> _Lines | None:
    """None for a file that cannot be cut. What is wrong with a file is said when it is read."""
    file, start, stop = task
    reader, path = reading.new_reader(), _visible(reading, file)
    with _listening(lambda message, is_warning: None), contextlib.suppress(InputError), open_input(path) as stream:
        if not isinstance(stream, io.BufferedReader):
            return None
        source = Source(path, stream, reader.options, None)
        if reader.is_json(source) and is_divisible(source):
            stream.seek(start)
            block = stream.read(stop - start)
            return _Lines(block.count(b"\n"), start + block.rfind(b"\n") + 1)
    return None


def _visible(reading: Reading, file: File) -> str:
    """A worker that joined late may lack the storage, which is no fault of the input."""
    path = file.path if Path(file.path).is_absolute() else reading.home + file.path
    if not os.access(path, os.R_OK):
        raise SettingsError(
            f"A Dask worker cannot read {os.path.normpath(path)}. Every worker needs it under the same path."
        )
    return path


@contextlib.contextmanager
def _listening(listen: Callable[[str, bool], None]) -> Iterator[None]:
    token = listener.set(listen)
    try:
        yield
    finally:
        listener.reset(token)
