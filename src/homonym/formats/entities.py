"""Entity records from JSON Lines and tables, under the user's own column names."""

import contextlib
import functools
import itertools
import re
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from homonym.errors import InputError, SettingsError, half_a_pair
from homonym.formats.facts import FACTS, fact_of, unreadable_fact, with_facts
from homonym.formats.inputs import File, Given, Inputs, Reader
from homonym.formats.jsonl import Span, is_json, read_json, to_json
from homonym.formats.options import ReadOptions
from homonym.formats.rejects import Bad, Records, remark, warn, without_bad
from homonym.formats.source import Source
from homonym.formats.tabular import parquet, xlsx
from homonym.formats.tabular.cells import as_number, as_text, as_truth, decimal_marks, written_list
from homonym.formats.tabular.columns import Schema
from homonym.formats.tabular.delimited import best_fit, read_delimited
from homonym.formats.tabular.records import is_empty, read_sheets
from homonym.records import Entity, Located
from homonym.runtime.progress import Advance

_FIELDS = {
    "id": "id entityid identifier qid kbid conceptid cui uid uuid code key wikidataid uri iri",
    "name": "name entityname label preflabel preferredname preferredlabel preferredterm canonicalname fullname "
    "displayname title heading term nom nombre nome naam",
    "aliases": "aliases alias synonyms synonym altlabels altlabel altnames alternativenames alternatenames "
    "alternativelabels othernames alsoknownas aka variants variantnames namevariants",
    "description": "description desc definition summary abstract biography bio scopenote notes note beschreibung",
    "popularity": "popularity frequency freq",
    "links": "links relatedids relatedentities related",
    "type": "type entitytype kind category class",
    "url": "url uri website homepage link",
    **dict.fromkeys(FACTS, ""),
}
_EDITS = {"remove": "remove delete", "merge_into": "mergeinto mergedinto"}
_LISTS = ("aliases", "links")
_ROUNDED = re.compile(r"\d[.,]\d+E\+\d\d")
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

    Each has `id`, `name`, `aliases`, `links` and `popularity` (0 if not given). With `edits`, a record may instead be
    `{"id", "remove": True}` or `{"id", "merge_into"}`.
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
        fields = {**_FIELDS, **_EDITS} if edits else _FIELDS
        if unknown := [name for name in columns or () if name not in fields]:
            raise SettingsError(f"--columns: an entity has no field {unknown[0]!r}. Choose from {', '.join(fields)}.")
        self._schema = Schema(
            {name: synonyms.split() for name, synonyms in fields.items()},
            main="name",
            flag="--columns name=HEADER",
            chosen=dict(columns or {}),
            stand_ins=tuple(_EDITS) if edits else (),
            positional=("id", "name", "description"),
        )
        self._cleaner = _Cleaner(self._schema, options)  # of dicts
        self._fields: set[str] = set()  # that the present JSON file has
        self._unreadable = ""  # the first date or coordinate that is

    def is_json(self, source: Source) -> bool:
        return not source.head.startswith((xlsx.MAGIC, parquet.MAGIC)) and is_json(source)

    def read_given(self, given: Given) -> Records:
        place, record = f"entity {given.number}", given.record
        if isinstance(record, dict):
            yield self._noted(_storable(self._cleaner.clean(self._cleaner.renamed(Located(place, record)))))
        else:
            yield Bad(place, f"expected a dict or a path, found {type(record).__name__}.", record)

    def read_source(self, source: Source, file: File, span: Span | None) -> Records:
        if not self.is_json(source):
            yield from map(self._noted, _read_table(source, self._schema))
            return
        cleaner = _Cleaner(self._schema, self.options)
        for item in read_json(source, span):
            yield item if isinstance(item, Bad) else self._noted(cleaner.clean(cleaner.renamed(item)))
        self._fields |= cleaner.seen

    def tally(self) -> Any:
        return sorted(self._fields), self._unreadable

    def add_tally(self, tally: Any) -> None:
        self._fields.update(tally[0])
        self._unreadable = self._unreadable or tally[1]

    def end_file(self, name: str) -> None:
        for field, key in self._schema.chosen.items():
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
        if self._seen.execute("INSERT OR IGNORE INTO ids VALUES (?, ?)", row).rowcount:
            return None
        (first,) = self._seen.execute("SELECT place FROM ids WHERE id = ?", row[:1]).fetchone()
        where = first.decode(errors="surrogatepass")
        remedy = "Give each entity its own id, or say where the ids are with --columns id=HEADER."
        return f"duplicate id {identifier!r}, first used at {where}. {remedy}"

    def close(self) -> None:
        self._seen.close()


def _storable(item: Located | Bad) -> Located | Bad:
    try:
        to_json(item.record)
    except UnicodeEncodeError as error:
        return Bad(item.place, half_a_pair(error), item.record)
    return item


def _read_table(source: Source, schema: Schema) -> Records:
    cleaner = _Cleaner(schema, source.options)
    if source.head.startswith(xlsx.MAGIC):
        sheets = xlsx.read_xlsx(source)
    elif source.head.startswith(parquet.MAGIC):
        sheets = parquet.read_parquet(source)
    else:
        source.require_text()
        if best_fit(source, schema).delimiter == ";":  # as where the comma is the decimal mark
            cleaner.decimal_mark = None
        sheets = read_delimited(source, schema)
    rows = read_sheets(sheets, schema)
    sample = list(itertools.islice(rows, _ROWS_SAMPLED))
    records = [row.record for row in sample if isinstance(row, Located)]
    cleaner.learn_marks(records, source.name)
    keys = dict.fromkeys(key for record in records for key in record)
    if unused := [key for key in keys if key not in schema.synonyms and not fact_of(key)]:
        ids = "" if "id" in records[0] else "names serve as ids, and "
        remedy = "To use one, pass --columns FIELD=HEADER."
        remark(f"{source.name}: {ids}linking ignores the columns {unused[:10]}. {remedy}")
    for item in itertools.chain(sample, rows):
        yield item if isinstance(item, Bad) else cleaner.clean(item)


def _unique(records: Iterable[Located | Bad]) -> Records:
    with contextlib.closing(SeenIds()) as seen:
        for item in records:
            cause = None if isinstance(item, Bad) else seen.problem(item.record["id"], item.place)
            yield Bad(item.place, cause, item.record) if cause else item


class _Cleaner:
    """Brings the records of one file into the format of an entity."""

    def __init__(self, schema: Schema, options: ReadOptions) -> None:
        self.decimal_mark: str | None = "."
        self._schema = schema
        self._separators = dict.fromkeys(_LISTS, options.list_separator)
        self.seen: set[str] = set()
        self._match = functools.lru_cache(256)(schema.match)

    def renamed(self, item: Located) -> Located:
        keys = tuple(item.record)
        found = self._match(keys)
        self.seen.update(found)
        moves = {name: keys[index] for name, index in found.items() if keys[index] != name}
        if not moves:
            return item
        kept = {key: value for key, value in item.record.items() if key not in moves.values()}
        return Located(item.place, kept | {name: item.record[key] for name, key in moves.items()})

    def learn_marks(self, rows: list[Entity], file: str) -> None:
        """A column has one decimal mark, or one separator: where any cell uses `|`, a comma is part of a name."""
        if marks := decimal_marks(row.get("popularity") for row in rows):
            self.decimal_mark = marks.pop() if len(marks) == 1 else None
        for field in _LISTS:
            cells = [row[field] for row in rows if isinstance(row.get(field), str)]
            joined = " ".join(cell for cell in cells if written_list(cell.strip()) is None)
            mark = next((mark for mark in "|;\n," if mark in joined), None)
            if self._separators[field] or mark is None:
                continue
            if mark == "," and any("," in str(row.get("id" if field == "links" else "name")) for row in rows):
                warn(f"{file}: commas are taken as part of the {field}. To split there, pass --list-separator ','.")
                continue
            if mark == ",":
                warn(f"{file}: the {field} are split at commas. To keep them whole, pass --list-separator '|'.")
            self._separators[field] = mark

    def clean(self, item: Located) -> Located | Bad:
        given = dict(item.record)
        try:
            return Located(item.place, self._edit(given) or self._entity(given))
        except InputError as error:
            return Bad(item.place, str(error), item.record)

    def _edit(self, given: Entity) -> Entity | None:
        if not self._schema.stand_ins:
            return None
        remove, target = _take(given, "remove", as_truth), _take(given, "merge_into", as_text)
        if not (remove or target):
            return None
        identifier = _take(given, "id", as_text) or _take(given, "name", as_text)
        if not identifier:
            raise InputError("an entity to remove or merge needs its id.")
        if remove and target:
            raise InputError(f"{identifier!r} is both removed and merged. Choose one.")
        if target == identifier:
            raise InputError(f"{identifier!r} is merged into itself. Name the entity that stays.")
        return {"id": identifier, "remove": True} if remove else {"id": identifier, "merge_into": target}

    def _entity(self, given: Entity) -> Entity:
        identifier, name = _take(given, "id", as_text), _take(given, "name", as_text)
        if not name:
            which = f"the entity {identifier!r}" if identifier else "the entity"
            raise InputError(f"{which} has no name. Give it one, or say where names are with {self._schema.flag}.")
        if _ROUNDED.fullmatch(identifier or ""):
            raise InputError(
                f"the id {identifier} is a number that a spreadsheet has rounded. Save the column as text."
            )
        entity = {"id": identifier or name, "name": name}
        for field in _LISTS:
            entity[field] = _take(given, field, functools.partial(self._as_list, field, name)) or []
        entity["popularity"] = _take(given, "popularity", self._as_number) or 0
        for field in ("description", "type", "url"):
            if text := _take(given, field, _as_joined_text):
                entity[field] = text
        return entity | with_facts(given)

    def _as_number(self, value: object) -> float | None:
        return as_number(value, self.decimal_mark)

    def _as_list(self, field: str, name: str, value: Any) -> list[str]:
        if isinstance(value, str):
            listed = written_list(value.strip())
            value = _split(value, self._separators[field], name) if listed is None else listed
        items = value if isinstance(value, Iterable) and not isinstance(value, dict | bytes) else [value]
        try:
            return [as_text(item) for item in items if not is_empty(item)]
        except ValueError:
            raise ValueError("must be a list of strings") from None


def _split(cell: str, separator: str | None, name: str) -> list[str]:
    if separator in (None, ","):
        inverted = set(re.findall(r"\w+", cell)) == set(re.findall(r"\w+", name))  # "Brack, Ysolde" is one alias
        separator = next((mark for mark in "|;" if mark in cell), None if inverted else separator)
    return [part for line in cell.splitlines() for part in line.split(separator or "\n")]


def _as_joined_text(value: object) -> str:
    return "; ".join(map(as_text, value)) if isinstance(value, list) else as_text(value)


def _take(record: Entity, field: str, convert: Any) -> Any:
    value = record.pop(field, None)
    try:
        return None if value is None else convert(value)
    except ValueError as error:
        raise InputError(f"the {field} {repr(value)[:80]} {error}.") from error
