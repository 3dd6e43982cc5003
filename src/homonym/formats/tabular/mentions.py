"""Documents as a table with a row per mention."""

import contextlib
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import msgspec

from homonym.errors import InputError
from homonym.formats.locators import context, pages_of
from homonym.formats.new_entities import NewEntities, cluster_of
from homonym.formats.rejects import Bad, Records
from homonym.formats.tabular.cells import as_number, as_text
from homonym.formats.tabular.columns import Schema, fold
from homonym.formats.tabular.extra import as_cell, extra_columns, fields_of
from homonym.formats.tabular.records import Sheet, read_sheets
from homonym.records import Document, Located, Mention

COLUMNS: dict[str, type] = {
    "document": str,
    "start": int,
    "end": int,
    "text": str,
    "entity": str,
    "score": float,
    "cluster": str,
    "cluster_score": float,
}
_OF_DOCUMENT = ("date", "sender", "subject")
# New ones go last. Those that no mention has are left out, but for the `_ALWAYS`.
_FURTHER = (
    *("type", "ranking", "explanation", "entity_name", "entity_type", "page", "context"),
    *(*_OF_DOCUMENT, "decided", "kept"),
)
_ALL = COLUMNS | dict.fromkeys(_FURTHER, str)
_ALWAYS = {*COLUMNS, "entity_name", "context"}
MENTION_SCHEMA = Schema({name: [fold(name)] for name in COLUMNS}, "document", "the table as homonym wrote it")
_SPOOL_IN_MEMORY = 1 << 22
_LARGEST_PAGE = 10**9


def mention_records(documents: Iterable[Document]) -> Iterator[Mention]:
    """Each mention, with its text and its document's id."""
    for document in documents:
        for mention in document.get("mentions") or ():
            text = document["text"][mention["start"] : mention["end"]]
            yield {**mention, "document": document.get("id"), "text": text}


def located_records(documents: Iterable[Document], new: NewEntities) -> Iterator[Mention]:
    """Each mention also with what helps a person find it again. `new` is told of them."""
    for document in documents:
        new.add(document, document.get("mentions") or ())
        pages, about = pages_of(document), {key: document[key] for key in _OF_DOCUMENT if key in document}
        for record in mention_records([document]):
            if pages.starts:
                record["page"] = pages.label_at(record["start"])
            record.setdefault("context", context(document["text"], record["start"], record["end"]))
            yield record | {key: value for key, value in about.items() if key not in record}


def name_new_entity(record: dict[str, Any], names: Mapping[str | None, str]) -> None:
    if name := names.get(cluster_of(record)):
        record["entity_name"] = name


@contextlib.contextmanager
def mention_table(documents: Iterable[Document]) -> Iterator[tuple[dict[str, type], Iterator[list[object]]]]:
    """The columns with their types, and the rows. The last mention may add a column, so the rows wait in a file."""
    used, numbered, differs, new = set(_ALWAYS), True, False, NewEntities()
    headings: dict[str, Any] = {}
    with tempfile.SpooledTemporaryFile(_SPOOL_IN_MEMORY) as spool:
        for record in located_records(documents, new):
            row = _row(record)
            used.update(row)
            differs |= row.get("entity_type") not in (None, row.get("type"))
            page, fields = record.get("page"), fields_of(record)
            numbered &= page is None or (type(page) is int and abs(page) < _LARGEST_PAGE)
            headings |= fields
            cells = {heading: as_cell(value) for heading, value in fields.items()}
            spool.write(msgspec.json.encode([row, cells]) + b"\n")

        own = {name: kind for name, kind in _ALL.items() if name in used and (differs or name != "entity_type")}
        if numbered and "page" in own:
            own["page"] = int
        extra, names = extra_columns(map(str, headings), _ALL), new.names()

        def rows() -> Iterator[list[object]]:
            spool.seek(0)
            for row, cells in map(msgspec.json.decode, spool):
                name_new_entity(row, names)
                if numbered and "page" in row:
                    row["page"] = int(row["page"])
                yield [*map(row.get, own), *map(cells.get, extra)]

        yield own | dict.fromkeys(extra.values(), str), rows()


def is_mention_header(cells: Sequence[object]) -> bool:
    headers = set(map(fold, cells))
    return {"document", "start", "end", "entity"} <= headers and "id" not in headers


def read_mention_table(sheets: Iterator[Sheet]) -> Records:
    """Each document's id and mentions, in whatever order the rows are. An empty entity is NIL."""
    documents: dict[str, Located] = {}
    for row in read_sheets(sheets, MENTION_SCHEMA):
        if isinstance(row, Bad):
            yield row
            continue
        try:
            identifier, mention = _id(row.record["document"]), _mention(row.record)
        except (ValueError, KeyError):
            cause = "a mention needs its document, whole numbers for a start and a later end, and a number as score."
            yield Bad(row.place, cause, row.record)
        else:
            document = documents.setdefault(identifier, Located(row.place, {"id": identifier, "mentions": []}))
            document.record["mentions"].append(mention)
    yield from documents.values()


def _id(cell: object) -> str:
    return cell if isinstance(cell, str) else as_text(cell)


def _mention(row: Mapping[str, Any]) -> Mention:
    start, end = (int(as_text(row[key]).removesuffix(".0")) for key in ("start", "end"))
    if not 0 <= start < end:
        raise ValueError
    ids = {key: None if row.get(key) is None else _id(row[key]) for key in ("entity", "cluster")}
    score = row.get("score")
    return {"start": start, "end": end, **ids, "score": None if score is None else as_number(score, _mark(score))}


def _mark(score: object) -> str:
    """A score has no thousands, so a comma is a spreadsheet's decimal mark."""
    return "," if "," in str(score) else "."


def _row(record: Mention) -> dict[str, object]:
    row = {}
    for name, kind in _ALL.items():
        if (value := record.get(name)) is None:
            continue
        try:
            row[name] = value if type(value) is kind else as_cell(value) if kind is str else kind(value)
        except (TypeError, ValueError, OverflowError) as error:
            raise InputError(f"Document {record['document']!r}: the {name} {value!r} must be a number.") from error
    return row
