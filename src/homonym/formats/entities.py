"""Entity records from JSON Lines, tables and vocabularies, under the user's own column names."""

import contextlib
import itertools
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from homonym.errors import InputError, half_a_pair
from homonym.formats.entity_columns import Choices, EntitySchema, describe_columns, flags, has_own_names, id_column
from homonym.formats.entity_records import Cleaner, Layout
from homonym.formats.facts import unreadable_fact
from homonym.formats.inputs import File, Given, Inputs, Reader
from homonym.formats.jsonl import Span, is_json, read_json, to_json
from homonym.formats.options import ReadOptions
from homonym.formats.prose.pdf import is_pdf
from homonym.formats.readers import sheets_of, table_format
from homonym.formats.rejects import Bad, Records, remark, warn, without_bad
from homonym.formats.source import Source
from homonym.formats.tabular import parquet, xlsx
from homonym.formats.tabular.delimited import best_fit
from homonym.formats.tabular.records import Headed, headed_sheets
from homonym.formats.tei.registers import Registers, registers_first
from homonym.formats.tei.tree import is_tei
from homonym.formats.vocabularies.obo import is_obo, read_obo
from homonym.formats.vocabularies.skos import is_rdf, read_skos
from homonym.records import Entity, Located
from homonym.runtime.progress import Advance
from homonym.storage.files import scratch_error

_ROWS_SAMPLED = 1000


def read_entities(
    inputs: Inputs,
    options: ReadOptions | None = None,
    columns: Mapping[str, str] | None = None,
    *,
    edits: bool = False,
    advance: Advance | None = None,
) -> Iterator[Located]:
    """Stream checked entities from files and dicts. `columns` maps our fields to the user's headers.

    Each has `id`, `name`, `aliases`, `links` and `popularity` (0 if not given), and `fields` if it has cells of no
    field. With `edits`, a record may instead be `{"id", "remove": True}` or `{"id", "merge_into"}`.
    """
    options = options or ReadOptions()
    records = EntityReader(options, columns, edits=edits).records(inputs, advance)
    return without_bad(_unique(records), options, count=True)


def with_id_column(columns: Mapping[str, str] | None, options: ReadOptions | None) -> Mapping[str, str] | None:
    """Where no documents are read, `--id-column` can only mean the entities' ids."""
    return {"id": options.id_column, **(columns or {})} if options and options.id_column else columns


class EntityReader(Reader):
    """It leaves duplicates in."""

    counts_bad = True

    def __init__(self, options: ReadOptions, columns: Mapping[str, str] | None = None, *, edits: bool = False) -> None:
        super().__init__(options)
        self._choices = Choices(columns, edits)
        self._cleaner = Cleaner(self._choices.schema(), options)  # of dicts
        self._vocabulary_cleaner = Cleaner(Choices(None, False).schema(), options)
        self._fields: set[str] = set()  # that the present JSON file has
        self._registers = Registers()
        self._unreadable = ""  # the first date or coordinate that is

    def items(self, inputs: Inputs) -> Iterator[File | Given]:
        for item in registers_first(super().items(inputs)):
            if isinstance(item, File):
                self._choices.meet(item.path)
            yield item
        self._choices.check_all_met()

    def is_json(self, source: Source) -> bool:
        return not _is_binary(source) and not _is_vocabulary(source) and is_json(source)

    def read_given(self, given: Given) -> Records:
        place, record = f"entity {given.number}", given.record
        if isinstance(record, dict):
            if given.number == 1:
                self._cleaner.announce("The entities", record)
            yield self._noted(_storable(self._cleaner.clean_dict(Located(place, record))))
        else:
            yield Bad(place, f"expected a dict or a path, found {type(record).__name__}.", record)

    def read_source(self, source: Source, file: File, span: Span | None) -> Records:
        schema = self._choices.schema(source.name)
        if is_tei(source):
            yield from self._registers.read(source, file)
            return
        if _is_vocabulary(source):
            chosen, cleaner = schema.chosen.get("name", ""), self._vocabulary_cleaner
            for item in read_obo(source) if is_obo(source) else read_skos(source, chosen):
                yield item if isinstance(item, Bad) else self._noted(cleaner.clean_dict(item))
            return
        if not self.is_json(source):
            yield from map(self._noted, _read_table(source, schema))
            return
        if '"@graph"' in source.sample and '"@context"' in source.sample:
            raise InputError(f"{source.name}: is JSON-LD, which is not read. Export it as Turtle or RDF/XML.")
        cleaner = Cleaner(schema, self.options)
        for number, item in enumerate(read_json(source, span)):
            if number == 0 and not (span and span.start) and isinstance(item, Located):
                cleaner.announce(source.name, item.record)
            yield item if isinstance(item, Bad) else self._noted(cleaner.clean_dict(item))
        self._fields |= cleaner.seen

    def tally(self) -> Any:
        return sorted(self._fields), self._unreadable

    def add_tally(self, tally: Any) -> None:
        self._fields.update(tally[0])
        self._unreadable = self._unreadable or tally[1]

    def end_file(self, name: str) -> None:
        for field, key in self._choices.schema(name).chosen.items():
            if self._fields and field not in self._fields:
                raise InputError(f"{name}: no record has the key {key!r}. Check --columns {field}={key}.")
        self._fields.clear()

    def end(self) -> None:
        if self._unreadable:
            warn(
                f"{self._unreadable} cannot be read, so it and any like it are not used. "
                "Write a date as 1874, 1874-04-28 or AD 42, and a coordinate in degrees."
            )

    def _noted(self, item: Located | Bad) -> Located | Bad:
        if not self._unreadable and isinstance(item, Located) and (fact := unreadable_fact(item.record)):
            self._unreadable = f"{item.place}: {fact}"
        return item


class SeenIds:
    """A table may hold more ids than memory does. A database without a name spills to a temporary file."""

    def __init__(self) -> None:
        self._seen = sqlite3.connect("", check_same_thread=False)
        self._seen.executescript("PRAGMA cache_size = -64000; CREATE TABLE ids (id PRIMARY KEY, place) WITHOUT ROWID")

    def problem(self, identifier: str, place: str) -> str | None:
        """Note an id, or say that it was seen before."""
        row = identifier.encode(errors="surrogatepass"), place.encode(errors="surrogatepass")
        try:
            if self._seen.execute("INSERT OR IGNORE INTO ids VALUES (?, ?)", row).rowcount:
                return None
            (first,) = self._seen.execute("SELECT place FROM ids WHERE id = ?", row[:1]).fetchone()
        except sqlite3.OperationalError as error:
            raise scratch_error(error) from error
        where = first.decode(errors="surrogatepass")
        remedy = "Give each entity its own id, or say where the ids are with --columns id=HEADER."
        return f"duplicate id {identifier!r}, first used at {where}. {remedy}"

    def close(self) -> None:
        self._seen.close()


def _is_binary(source: Source) -> bool:
    return source.head.startswith((xlsx.MAGIC, parquet.MAGIC)) or is_pdf(source)


def _is_vocabulary(source: Source) -> bool:
    is_table = source.suffix in (".csv", ".tsv") or _is_binary(source)
    return not is_table and (is_obo(source) or is_rdf(source))


def _storable(item: Located | Bad) -> Located | Bad:
    try:
        to_json(item.record)
    except UnicodeEncodeError as error:
        return Bad(item.place, half_a_pair(error), item.record)
    return item


def _read_table(source: Source, schema: EntitySchema) -> Records:
    cleaner = Cleaner(schema, source.options)
    format = table_format(source)
    if format == "csv" and best_fit(source, schema).delimiter == ";":  # as where the comma is the decimal mark
        cleaner.decimal_mark = None
    for sheet in headed_sheets(sheets_of(format, source, schema), schema):
        sample = list(itertools.islice(sheet.records, _ROWS_SAMPLED))
        records = [row.record for row in sample if isinstance(row, Located)]
        cleaner.learn_marks(records, source.name)
        layout = _settle_layout(sheet, schema, records) if records else Layout({})
        for item in itertools.chain(sample, sheet.records):
            yield item if isinstance(item, Bad) else cleaner.clean(item, layout)


def _settle_layout(sheet: Headed, schema: EntitySchema, records: list[Entity]) -> Layout:
    """Choose the ids, and say which column became which field."""
    columns = {field: sheet.headers[column] for field, column in sheet.found.items()}
    joined = [sheet.keys[column][0] for column in schema.joined(sheet.headers)]
    filled = {key for record in records for key in record}
    others = [keys[0] for keys in sheet.keys if keys[0] not in columns and keys[0] in filled and keys[0] not in joined]
    has_ids = "id" in schema.chosen or 2 * sum(record.get("id") is not None for record in records) > len(records)
    advice, id_key = "", None if has_ids else id_column(columns, others, records)
    unfit_ids = columns.get("id")
    if id_key and has_own_names(columns):
        advice, id_key = f" For other ids, pass {flags({'id': columns.get(id_key, id_key)})}.", None
    elif id_key:
        columns["id"] = columns.get(id_key, id_key)
    said = columns | {"name": schema.chosen["name"]} if joined else columns
    remark(f"{sheet.name}: {describe_columns(said, others)}.{advice}")
    return Layout(columns, joined, id_key, unfit_ids)


def _unique(records: Iterable[Located | Bad]) -> Records:
    with contextlib.closing(SeenIds()) as seen:
        for item in records:
            cause = None if isinstance(item, Bad) else seen.problem(item.record["id"], item.place)
            yield Bad(item.place, cause, item.record) if cause else item
