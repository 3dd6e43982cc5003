"""The decisions file: JSON Lines that are only ever added to. docs/decisions.md has the forms."""

import contextlib
import hashlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import msgspec
from msgspec import UNSET, UnsetType

from homonym.errors import InputError, SettingsError
from homonym.formats.inputs import Inputs, each_input
from homonym.formats.jsonl import is_divisible, read_json, to_json
from homonym.formats.options import ReadOptions
from homonym.formats.rejects import Bad, remark, warn
from homonym.formats.source import Source, open_bytes, open_source
from homonym.storage.files import STANDARD_STREAM, PathLike, write_error

_FORMS = '{"document": "a", "start": 15, "end": 21, "entity": "city"} or {"name": "Aunt Izzy", "entity": "brack"}'
_OF_A_SPAN = ("document", "start", "end", "text", "before", "after")
_IDS = ("entity", "cluster", "merges", "id", "replaces", "undo")
_OPENINGS = (b'{"id":"', b'{"undo":"')  # of the lines that a review writes


class Span(msgspec.Struct):
    """A place in a document. The texts, if given, show whether it still is that place."""

    document: str | int
    start: int
    end: int
    text: str | None = None
    before: str = ""
    after: str = ""

    def __post_init__(self) -> None:
        self.document = str(self.document)
        if not 0 <= self.start < self.end:
            raise ValueError('"start" must be 0 or more, and "end" must come after it')


class Decision(msgspec.Struct):
    # What it is about.
    mentions: list[Span] = []
    name: str | None = None
    # What it says of that.
    entity: str | UnsetType | None = UNSET
    cluster: str | None = None
    is_name: bool | None = None
    instead_of: tuple[int, int] | None = None
    like: Span | None = None  # a mention of the cluster, whose id may not last
    apart_from: list[Span] = []
    # What it says of its entity or cluster.
    merges: list[str] = []
    label: str | None = None
    type: str | None = None
    description: str | None = None
    # Its history.
    id: str = ""
    replaces: list[str] = []
    undo: str | None = None
    asked: bool | None = None
    place: str = ""
    record: Any = None

    @property
    def spans(self) -> list[Span]:
        """All that it gives its answer to."""
        return self.mentions if self.like is None else [*self.mentions, self.like]

    @property
    def target(self) -> str | UnsetType | None:
        """The id of its entity or cluster, or None for "not in the KB"."""
        if self.entity is UNSET or self.entity is None:
            return self.cluster or self.entity
        return self.entity


def parse_decision(record: object, place: str) -> Decision:
    """Other keys, such as who decided and why, are ignored."""
    if not isinstance(record, dict):
        raise InputError(f"{place}: expected a decision such as {_FORMS}.")
    try:
        encoded = to_json(record)
        # An exported table has null for every key that a line lacks.
        given = {k: v for k, v in msgspec.json.decode(encoded).items() if v is not None or k == "entity"}
        given |= {key: _as_ids(given[key]) for key in _IDS if key in given} | {"place": place}
        if given.keys() & set(_OF_A_SPAN[:3]):
            msgspec.convert(span := {key: given[key] for key in _OF_A_SPAN if key in given}, Span, strict=False)
            given = given | {"mentions": [span], "name": None}
        decision = msgspec.convert(given, Decision, strict=False)
    except (ValueError, TypeError) as error:
        cause = str(error).replace("$.", "")
        raise InputError(f"{place}: this is no decision: {cause}. Write one as {_FORMS}.") from error
    if problem := _problem(decision):
        raise InputError(f"{place}: {problem} Write a decision as {_FORMS}.")
    digest = hashlib.blake2b(msgspec.json.encode(msgspec.json.decode(encoded), order="sorted"), digest_size=6)
    decision.id, decision.record = decision.id or digest.hexdigest(), record
    return decision


def _as_ids(value: object) -> object:
    """An id may be a number, which a table writes as 7.0."""
    if isinstance(value, list):
        return list(map(_as_ids, value))
    return str(value).removesuffix(".0") if type(value) in (int, float) else value


def _problem(decision: Decision) -> str | None:
    target, has_subject = decision.target, bool(decision.mentions or decision.name is not None)
    describes = decision.merges or decision.label or decision.type or decision.description
    if decision.undo is not None:
        return None
    if decision.name is not None and (decision.mentions or not decision.name.strip()):
        return 'a "name" must not be empty, or stand beside "mentions".'
    if target == "":
        return 'its "entity" is empty. For "not in the KB", write null.'
    if not has_subject and not (describes and isinstance(target, str)):
        return 'it names no mention and no "name".'
    if target is UNSET and decision.is_name is None and decision.instead_of is None:
        return 'it has no "entity", "cluster" or "is_name", and so says nothing.'
    if decision.is_name is False and (isinstance(target, str) or decision.instead_of):
        return "what is not a name cannot have an entity, a cluster or another span."
    if (decision.merges or decision.label or decision.like or decision.apart_from) and not isinstance(target, str):
        return '"merges", "label", "like" and "apart_from" need an "entity" or a "cluster".'
    if decision.instead_of and (
        len(decision.mentions) != 1 or not 0 <= decision.instead_of[0] < decision.instead_of[1]
    ):
        return '"instead_of" is the start and end of one mention\'s wrong span.'
    return None


def read_decisions(sources: Inputs) -> list[Decision]:
    """From files and dicts, in order. A file that does not exist yet is empty, and a repeated line counts once."""
    decisions = []
    for number, source in enumerate(each_input(sources), 1):
        if not isinstance(source, str | os.PathLike):
            decisions.append(parse_decision(source, f"decision {number}"))
        elif os.fspath(source) == STANDARD_STREAM or Path(source).is_dir():
            raise SettingsError(f"--decisions takes a file, and {source} is none.")
        elif not Path(source).exists():
            remark(f"{source} does not exist yet, so it has no decisions.")
        else:
            with _whole_lines(source) as (opened, is_torn):
                if is_torn:
                    warn(f"{source}: its last line is left out, since a review was stopped before it had saved it.")
                for item in read_json(opened):
                    if isinstance(item, Bad):  # --skip-bad is for documents: a decision is never dropped
                        raise InputError(f"{item.place}: {item.cause}")
                    decisions.append(parse_decision(item.record, item.place))
    by_id: dict[str, list[Decision]] = {}
    for decision in decisions:  # a line that was copied and changed keeps its id, and still counts
        if all(decision.record != other.record for other in by_id.setdefault(decision.id, [])):
            by_id[decision.id].append(decision)
        else:
            decision.place = ""
    return [decision for decision in decisions if decision.place]


@contextlib.contextmanager
def _whole_lines(path: PathLike) -> Iterator[tuple[Source, bool]]:
    """The file without a torn line, and whether it has one."""
    with open_source(path, ReadOptions()) as source:
        whole = _without_torn_line(content := source.content())
    with open_bytes(source.name, whole, ReadOptions(), lambda _: None) as source:
        yield source, len(whole) < len(content)


def _without_torn_line(content: bytes) -> bytes:
    """A kill can stop even a single write. Such a line was never confirmed. A person's faulty line stays an error."""
    last = content[content.rfind(b"\n") + 1 :]
    is_ours = last and any(opening.startswith(last[: len(opening)]) for opening in _OPENINGS)
    for ending in (b"", b"0") if is_ours else ():  # it may end within a number
        try:
            msgspec.json.decode(last + ending, type=msgspec.Raw)
        except (msgspec.DecodeError, RecursionError) as error:
            if "truncated" in str(error):
                return content[: -len(last)]
    return content


@contextlib.contextmanager
def appending(path: PathLike) -> Iterator[BinaryIO]:
    """The file, once no other process is adding to it."""
    try:
        with Path(path).open("a+b", buffering=0) as stream:
            if sys.platform != "win32":
                import fcntl

                fcntl.flock(stream, fcntl.LOCK_EX)
            yield stream
    except OSError as error:
        raise write_error(path, error) from error


def append(stream: BinaryIO, record: dict[str, Any]) -> int:
    """Returns the line's number. It is on disk by then, or else the file has the lines that it had."""
    stream.seek(0)
    before = _without_torn_line(stream.read())
    line = b"\n" * (before[-1:] not in b"\n") + to_json(record).encode() + b"\n"
    size, number = len(before), before.count(b"\n") + line.count(b"\n")
    try:
        if size < stream.tell():
            stream.truncate(size)
        while line:
            line = line[stream.write(line) :]
        os.fsync(stream.fileno())
    except OSError:
        stream.truncate(size)
        raise
    if not size and sys.platform != "win32":  # a new file's name must last too
        folder = os.open(Path(stream.name).resolve().parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
    return number


def check_appendable(path: PathLike) -> None:
    if not Path(path).resolve().parent.is_dir():
        raise SettingsError(f"{path}: cannot be written, since its folder does not exist. Make the folder first.")
    is_plain = Path(path).suffix.lower() not in (".gz", ".bz2", ".xz")
    if is_plain and Path(path).is_file():
        with _whole_lines(path) as (source, _):
            is_plain = is_divisible(source)
    if not is_plain:
        raise SettingsError(f"{path}: answers cannot be added to it. Save it as plain UTF-8, with a decision a line.")


def file_stamp(path: PathLike) -> tuple[int, ...] | None:
    try:
        status = Path(path).stat()
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns, status.st_size
