"""Documents and entities in batches for tasks. On a cluster, workers parse the files, and a batch only says where its
records wait. Batches, errors, warnings and the file of bad records are the same on every executor."""

import contextlib
import dataclasses
import functools
import itertools
import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import msgspec
import numpy as np

from homonym.errors import InputError
from homonym.formats.batches.chunks import (
    Batch,
    Chunk,
    Kind,
    Rows,
    Size,
    bad_note,
    document_size,
    in_batches,
    notes_table,
    read_notes,
    stored_batches,
)
from homonym.formats.batches.pieces import Reading, cut_into_pieces, in_chunks, read_piece, spelled_home
from homonym.formats.documents import DocumentReader, Inputs, ReadOptions, read_located
from homonym.formats.entities import EntityReader, SeenIds, read_entities
from homonym.formats.inputs import File, Given, Reader
from homonym.formats.rejects import Bad, Encoded, remark, warn, without_bad
from homonym.records import Document
from homonym.runtime.executor import Executor
from homonym.runtime.job import make_folder
from homonym.runtime.progress import Advance
from homonym.storage.tables import load, save, take, to_strings

__all__ = ["Batch", "Stored", "read_documents", "read_entity_batches"]

_OWN_TO_A_PROCESS = ("/dev/stdin", "/dev/fd/", "/proc/")
_FILES_PROBED = 100

# A chunk, and the name of the file that ends with it, if that was read in spans.
_Found = tuple[Path, str | None]


@dataclasses.dataclass(frozen=True)
class Stored:
    """Documents that wait in chunks, as an input. `stamp` changes when they do."""

    stamp: str
    chunks: Sequence[Path] = dataclasses.field(repr=False)

    def __iter__(self) -> Iterator[Document]:
        for path in self.chunks:
            yield from (located.record for located in Rows(path, 0, len(load(path, "records")["size"]), 0).open())


class _Identified(msgspec.Struct):
    id: str


def read_documents(
    executor: Executor,
    folder: Path,
    inputs: Inputs,
    options: ReadOptions | None,
    characters: int,
    advance: Advance | None = None,
    size: Size = document_size,
) -> Iterator[Batch]:
    """Batches of about `characters`. What a stopped run left in `folder`, a shared one, is not parsed again."""
    options = options or ReadOptions()
    if isinstance(inputs, Stored):
        return stored_batches(map(Chunk, inputs.chunks), characters)
    if not executor.remote:
        return map(Batch, in_batches(read_located(inputs, options, advance), size, characters))
    reader = DocumentReader(options)
    new_reader = functools.partial(DocumentReader, dataclasses.replace(options), of_part=True)
    found = _read(executor, folder, reader.items(inputs), new_reader, size, advance)
    return stored_batches(without_bad(_replay(reader, found), options), characters)


def read_entity_batches(
    executor: Executor,
    folder: Path,
    inputs: Inputs,
    options: ReadOptions,
    columns: Mapping[str, str] | None,
    characters: int,
    advance: Advance,
    size: Size,
) -> Iterator[Batch]:
    if not executor.remote:
        return map(Batch, in_batches(read_entities(inputs, options, columns, advance=advance), size, characters))
    reader = EntityReader(options, columns)
    new_reader = functools.partial(EntityReader, dataclasses.replace(options), columns and dict(columns))
    found = list(_read(executor, folder, reader.items(inputs), new_reader, size, advance))
    if found:
        (found,) = executor.map(_without_duplicates, [found])
    return stored_batches(without_bad(_replay(reader, found), options, count=True), characters)


def _read(
    executor: Executor,
    folder: Path,
    items: Iterable[File | Given],
    new_reader: Callable[[], Reader],
    size: Size,
    advance: Advance | None,
) -> Iterator[_Found]:
    """Chunks in the order of the inputs. The client reads what workers cannot."""
    reading = Reading(new_reader, size, spelled_home())
    for number, (are_files, group) in enumerate(itertools.groupby(items, _is_plain_file)):
        make_folder(folder)
        if are_files:
            files = [item for item in group if isinstance(item, File)]
            probed = files[:: -(-len(files) // _FILES_PROBED)]
            if not (unseen := executor.unseen([Path(file.path) for file in probed])):
                yield from _read_on_workers(executor, folder / str(number), reading, files, advance)
                continue
            remark(f"Not every worker can read {unseen}, so this process reads for them, which is slower.")
        reader = new_reader()
        records = (record for item in (files if are_files else group) for record in reader.read(item, advance))
        for count, chunk in enumerate(in_chunks(reader, records, size)):
            save(path := folder / f"{number}-here-{count}", chunk)
            yield path, None


def _is_plain_file(item: File | Given) -> bool:
    """Whether another process can open it too."""
    if isinstance(item, Given) or item.path == "-" or item.path.startswith(_OWN_TO_A_PROCESS):
        return False
    return os.access(item.path, os.R_OK) and Path(item.path).is_file()


def _read_on_workers(
    executor: Executor, stem: Path, reading: Reading, files: Sequence[File], advance: Advance | None
) -> Iterator[_Found]:
    sized = [(file, Path(file.path).stat().st_size) for file in files]
    pieces, sent = itertools.tee(cut_into_pieces(executor, reading, sized))
    tasks = ((Path(f"{stem}-{number}"), piece) for number, piece in enumerate(sent))
    for chunks, piece in zip(executor.map(functools.partial(read_piece, reading), tasks), pieces, strict=True):
        for chunk in chunks:
            yield chunk, piece.files[0].path if piece.span and piece.ends_file and chunk == chunks[-1] else None
            if advance is not None:
                advance(piece.size / len(chunks))


def _replay(reader: Reader, found: Iterable[_Found]) -> Iterator[Chunk | Bad]:
    """Say here what the readers of the chunks had to say."""
    for path, ended in found:
        chunk = Chunk(path, reader.documents if isinstance(reader, DocumentReader) else 0)
        for note in read_notes(path):
            match note.kind:
                case Kind.BAD:
                    yield Bad(note.place, note.text, Encoded(note.line))
                case Kind.WARNING:
                    warn(note.text)
                case Kind.REMARK:
                    remark(note.text)
                case Kind.ERROR:
                    raise InputError(note.text)
                case Kind.TALLY:
                    reader.add_tally(json.loads(note.text))
                case Kind.IDS if isinstance(reader, DocumentReader):
                    reader.ids.add(json.loads(note.text))
        yield chunk
        if ended is not None:
            reader.end_file(ended)
    reader.end()


def _without_duplicates(found: Sequence[_Found]) -> list[_Found]:
    with contextlib.closing(SeenIds()) as seen:
        return [(_unique(path, seen), ended) for path, ended in found]


def _unique(chunk: Path, seen: SeenIds) -> Path:
    """The chunk, or another in which the entities with an id that was seen before are bad records."""
    records = load(chunk, "records")
    ids = (entity.id for entity in msgspec.json.Decoder(_Identified).decode_lines(records["json"].values.data))
    causes = list(map(seen.problem, ids, to_strings(records["place"])))
    if not any(causes):
        return chunk
    is_kept = np.array([cause is None for cause in causes])
    notes = read_notes(chunk) + [
        bad_note(row, Bad(place, cause, record))
        for row, ((place, record), cause) in enumerate(zip(Rows(chunk, 0, len(causes), 0).open(), causes, strict=True))
        if cause
    ]
    notes.sort(key=lambda note: note.row)
    path = chunk.with_name(f"{chunk.name}-unique")
    save(path, {"records": take(records, np.flatnonzero(is_kept)), "notes": notes_table(notes)})
    return path
