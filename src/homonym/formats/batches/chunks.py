"""Checked records in scratch files, with what their reader had to say, so that any worker can go on with them."""

import enum
import io
import itertools
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np

from homonym.errors import InputError, half_a_pair
from homonym.formats.documents import made_up_id
from homonym.formats.jsonl import write_lines
from homonym.formats.rejects import Bad, encode_bad
from homonym.records import Document, Located
from homonym.storage.tables import Ragged, Table, cut, from_bytes, from_strings, load, to_strings

Size = Callable[[dict[str, Any]], int]  # what a record costs to work on, in characters

_RECORD_CHARACTERS, _MENTION_CHARACTERS = 100, 50  # what these cost, beside the text
_LONG_STRING, _BALLAST_PER_CHARACTER = 500, 4
_LARGEST_SIZE = 2**31 - 1


class Kind(enum.IntEnum):
    BAD = 0
    WARNING = 1
    REMARK = 2
    ERROR = 3
    TALLY = 4
    IDS = 5


class Note(NamedTuple):
    row: int  # how many records of its chunk come before it
    kind: Kind
    text: str
    place: str = ""
    line: bytes = b""  # for the file of bad records


class Rows(NamedTuple):
    """Consecutive records of a chunk."""

    path: Path
    start: int
    stop: int
    before: int  # documents that came before the part of the input which the chunk is from

    def open(self) -> list[Located]:
        rows = cut(load(self.path, "records"), self.start, self.stop)
        records = msgspec.json.Decoder().decode_lines(rows["json"].values.data)
        for record in records:
            if type(record["id"]) is list:
                record["id"] = made_up_id(self.before + record["id"][0], record["id"][1])
        return list(map(Located, to_strings(rows["place"]), records))


class Batch(NamedTuple):
    """Records for one task: themselves, or where they are."""

    records: list[Located] | None = None
    rows: tuple[Rows, ...] = ()
    spent: tuple[Path, ...] = ()  # the chunks that no later batch needs

    def open(self) -> list[Located]:
        return [record for rows in self.rows for record in rows.open()] if self.records is None else self.records


class Chunk(NamedTuple):
    """A scratch file, and how many documents came before its part of the input."""

    path: Path
    before: int = 0


def document_size(document: Document) -> int:
    text = len(document["text"]) + ballast(document, "text")
    return text + _RECORD_CHARACTERS + _MENTION_CHARACTERS * len(document.get("mentions") or ())


def ballast(record: dict[str, Any], counted: str) -> int:
    """What the long strings under other keys add to a record's size. They pass through, which takes little memory."""
    size = 0
    for key, value in record.items():
        if type(value) is str and len(value) > _LONG_STRING and key != counted:
            size += len(value)
    return size // _BALLAST_PER_CHARACTER


def bad_note(row: int, bad: Bad) -> Note:
    return Note(row, Kind.BAD, bad.cause, bad.place, encode_bad(bad))


def tally_note(row: int, tally: Any) -> Note:
    return Note(row, Kind.TALLY, json.dumps(tally, ensure_ascii=False))


def ids_note(records: Sequence[Located]) -> Note:
    """The ids that were not made up, so that the client finds duplicates without parsing the records."""
    ids = [str(record["id"]) for _, record in records if type(record["id"]) is not list]
    return Note(len(records), Kind.IDS, json.dumps(ids))


def records_table(records: Sequence[Located], size: Size) -> Table:
    """The values of its column `json` are JSON Lines."""
    stream = io.BytesIO()
    try:
        write_lines((located.record for located in records), stream)
    except UnicodeEncodeError as error:
        raise InputError(f"The text {half_a_pair(error)}") from error
    lines = np.frombuffer(stream.getbuffer(), np.uint8)
    return {
        "size": np.array([min(size(located.record), _LARGEST_SIZE) for located in records], np.int32),
        "place": from_strings(located.place for located in records),
        "json": Ragged(np.concatenate([[0], np.flatnonzero(lines == ord("\n")) + 1]), lines),
    }


def notes_table(notes: Sequence[Note]) -> Table:
    return {
        "row": np.array([note.row for note in notes], np.int64),
        "kind": np.array([note.kind for note in notes], np.uint8),
        "text": from_strings(note.text for note in notes),
        "place": from_strings(note.place for note in notes),
        "line": from_bytes([note.line for note in notes]),
    }


def read_notes(chunk: Path) -> list[Note]:
    notes = load(chunk, "notes")
    lines = (notes["line"].values[a:b].tobytes() for a, b in itertools.pairwise(notes["line"].bounds.tolist()))
    kinds = map(Kind, notes["kind"].tolist())
    return list(map(Note, notes["row"].tolist(), kinds, to_strings(notes["text"]), to_strings(notes["place"]), lines))


def in_batches(records: Iterable[Located], size: Size, characters: int) -> Iterator[list[Located]]:
    batch, filled = [], 0
    for located in records:
        batch.append(located)
        filled += size(located.record)
        if filled >= characters:
            yield batch
            batch, filled = [], 0
    if batch:
        yield batch


def stored_batches(chunks: Iterable[Chunk], characters: int) -> Iterator[Batch]:
    """The very cuts of `in_batches`, from the records' sizes alone."""
    rows: list[Rows] = []
    spent: list[Path] = []
    filled = 0
    for path, before in chunks:
        ends, start = np.cumsum(load(path, "records")["size"], dtype=np.int64), 0
        while start < len(ends):
            base = int(ends[start - 1]) if start else 0
            stop = min(int(np.searchsorted(ends, base + characters - filled)) + 1, len(ends))
            rows.append(Rows(path, start, stop, before))
            spent += [path] * (stop == len(ends))
            filled, start = filled + int(ends[stop - 1]) - base, stop
            if filled >= characters:
                yield Batch(None, tuple(rows), tuple(spent))
                rows, spent, filled = [], [], 0
    if rows:
        yield Batch(None, tuple(rows), tuple(spent))
