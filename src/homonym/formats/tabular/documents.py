"""Documents from a table with a text column."""

import itertools
import re
from collections.abc import Iterator

import msgspec

from homonym.errors import InputError
from homonym.formats.options import ReadOptions
from homonym.formats.rejects import Bad, Records
from homonym.formats.source import Source
from homonym.formats.tabular.cells import as_text
from homonym.formats.tabular.columns import Schema, fold
from homonym.formats.tabular.delimited import best_fit
from homonym.formats.tabular.mentions import COLUMNS
from homonym.formats.tabular.records import Sheet, headed_sheets
from homonym.records import Document, Located, Mention

IF_ENTITIES = "If the file lists entities, give it to train as --entities FILE."
_FIELDS = {
    "text": "text body content contents fulltext documenttext rawtext abstract article sentence passage paragraph "
    "transcript transcription message tweet comment texte texto testo tekst inhalt",
    "id": "id documentid docid identifier uid uuid pmid key",
    "start": "start",
    "end": "end",
    "entity": "entity",
    "cluster": "cluster",
}
_TEXT_HEADER = set(_FIELDS["text"].split())
_CELL = re.compile(r"(?<![^,;|\t\r\n])[^,;|\t\r\n]{4,20}+(?![^,;|\t\r\n])")
_SPAN = ("start", "end", "entity", "cluster")


def is_table(source: Source) -> bool:
    if source.suffix in (".csv", ".tsv") or source.options.text_column or source.options.delimiter:
        return True
    if _TEXT_HEADER.isdisjoint(map(fold, _CELL.findall(source.sample[:4096]))):  # spares prose the parsing
        return False
    fit = best_fit(source, document_schema(source.options))
    return fit.width > 1 and (fit.fields > 1 or (fit.fields == 1 and fit.regular == 1 and fit.rows > 2))


def document_schema(options: ReadOptions) -> Schema:
    chosen = {name: header for name, header in (("text", options.text_column), ("id", options.id_column)) if header}
    synonyms = {name: words.split() for name, words in _FIELDS.items()}
    return Schema(synonyms, "text", "--text-column HEADER", chosen, otherwise=IF_ENTITIES)


def read_document_table(sheets: Iterator[Sheet], options: ReadOptions) -> Records:
    """A document a row; with start and end columns, neighbouring rows of one text are its mentions."""
    for _, rows in itertools.groupby(_rows(sheets, options), _text_of_span):
        documents = list(map(_document, rows))
        yield from (item for item in documents if isinstance(item, Bad))
        if good := [item for item in documents if isinstance(item, Located)]:
            for other in good[1:]:
                good[0].record["mentions"] += other.record["mentions"]
            yield good[0]


def _rows(sheets: Iterator[Sheet], options: ReadOptions) -> Records:
    """A table of mentions is refused by its header: a row that starts at 0 would pass for a document."""
    for sheet in headed_sheets(sheets, document_schema(options)):
        is_of_mentions = sheet.headers[: len(COLUMNS)] == list(COLUMNS)
        if is_of_mentions and sheet.headers[sheet.found["text"]] == "text":
            raise _only_mentions(sheet.name)
        yield from sheet.records


def _only_mentions(place: str) -> InputError:
    return InputError(
        f"{place}: this table has only the mentions, not their documents, so it can serve only as the prediction "
        "in `evaluate`. For anything else, write the output as JSON Lines."
    )


def _text_of_span(row: Located | Bad) -> object:
    if isinstance(row, Located) and _has_span(row.record) and row.record["start"] is not None:
        return row.record.get("id"), row.record["text"]
    return object()


def _document(row: Located | Bad) -> Located | Bad:
    if isinstance(row, Bad):
        return row
    document = dict(row.record)
    try:
        text = "" if document["text"] is None else document["text"]
        document["text"] = text if isinstance(text, str) else as_text(text)
        if document.get("id") is not None:
            document["id"] = as_text(document["id"])
        for key in ("mentions", "fields"):
            if isinstance(document.get(key), str):
                document[key] = msgspec.json.decode(document[key])
        _take_span(document, row.place)
    except msgspec.DecodeError as error:
        return Bad(row.place, f'a "mentions" or "fields" column must hold JSON, or be renamed: {error}.', row.record)
    except (ValueError, RecursionError):
        return Bad(row.place, "the id and the text must be text, and offsets whole numbers.", row.record)
    return Located(row.place, document)


def _has_span(row: Document) -> bool:
    """Start and end may also be years or seconds, so they are a span only beside an entity or a cluster column."""
    return "start" in row and "end" in row and ("entity" in row or "cluster" in row)


def _take_span(document: Document, place: str) -> None:
    if not _has_span(document):
        return
    start, end, entity, cluster = ("" if (cell := document.pop(key, None)) is None else as_text(cell) for key in _SPAN)
    mention: Mention = {"start": start, "end": end}
    if "document" in document and start != "0" and int(end) - int(start) == len(document["text"]):
        raise _only_mentions(place)
    if entity:
        mention["entity"] = None if entity == "NIL" else entity
    if cluster:
        mention["cluster"] = cluster
    document["mentions"] = [mention] if start or end else []
