"""A row or a dict of a user's list, brought into the format of an entity."""

import functools
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from homonym.errors import InputError
from homonym.formats.entity_columns import FIELDS, EntitySchema, describe_columns
from homonym.formats.facts import fact_of, with_facts
from homonym.formats.name_parts import NAME_PARTS, full_names
from homonym.formats.options import ReadOptions
from homonym.formats.rejects import Bad, remark, warn
from homonym.formats.tabular.cells import (
    as_number,
    as_text,
    as_truth,
    decimal_marks,
    has_value,
    written_dict,
    written_list,
)
from homonym.formats.tabular.records import is_empty
from homonym.records import Entity, Located

_LISTS = ("aliases", "links")
_ROUNDED = re.compile(r"\d(?:[.,]\d+)?E\+\d\d", re.IGNORECASE)


class Layout(NamedTuple):
    """Where a record's fields came from. The record has them under our names."""

    columns: Mapping[str, str]  # the user's header for each field
    joined: Sequence[str] = ()  # the keys whose cells make the name together
    id_key: str | None = None  # the key that serves as the id, where no column is called one
    unfit_ids: str | None = None  # the header of a column that is called one, but mostly empty


class Cleaner:
    """Brings the records of one file into the format of an entity."""

    def __init__(self, schema: EntitySchema, options: ReadOptions) -> None:
        self.decimal_mark: str | None = "."
        self._schema = schema
        self._is_name_whole = schema.chosen.keys() & {"name", "first_name", "last_name"} == {"name"}
        self._separators = dict.fromkeys((*_LISTS, "codes"), options.list_separator)
        self.seen: set[str] = set()
        self._layout = functools.lru_cache(256)(self._find_layout)

    def clean_dict(self, item: Located) -> Located | Bad:
        layout, moves = self._layout(tuple(item.record))
        if moves:
            kept = {key: value for key, value in item.record.items() if key not in moves.values()}
            item = Located(item.place, kept | {name: item.record[key] for name, key in moves.items()})
        return self.clean(item, layout)

    def announce(self, name: str, record: Entity) -> None:
        """Say which key became which field, unless they all have our own names."""
        layout, moves = self._layout(tuple(record))
        others = [str(key) for key in record if key not in layout.columns.values() and key != "fields"]
        if moves or any(key not in FIELDS for key in others):
            remark(f"{name}: {describe_columns(layout.columns, others)}.")

    def _find_layout(self, keys: tuple[str, ...]) -> tuple[Layout, dict[str, str]]:
        columns = {name: keys[index] for name, index in self._schema.match(keys).items()}
        self.seen.update(columns)
        fields = {key: name for name, key in columns.items()}
        joined = [fields.get(keys[index], keys[index]) for index in self._schema.joined(keys)]
        return Layout(columns, joined), {name: key for name, key in columns.items() if key != name}

    def learn_marks(self, rows: list[Entity], file: str) -> None:
        """A column has one decimal mark, or one separator: where any cell uses `|`, a comma is part of a name."""
        if marks := decimal_marks(row.get("popularity") for row in rows):
            self.decimal_mark = marks.pop() if len(marks) == 1 else None
        for field in _LISTS:
            written = (row for row in rows if isinstance(row.get(field), str))
            cells = [row[field] for row in written if not _is_inverted(row[field], str(row.get("name")))]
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

    def clean(self, item: Located, layout: Layout) -> Located | Bad:
        given = dict(item.record)
        if layout.id_key:
            if layout.unfit_ids and given.get("id") is not None:
                given[layout.unfit_ids] = given["id"]
            given["id"] = given.get("codes") if layout.id_key == "codes" else given.pop(layout.id_key, None)
        try:
            return Located(item.place, self._edit(given) or self._entity(given, layout))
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

    def _entity(self, given: Entity, layout: Layout) -> Entity:
        identifier = _take(given, "id", as_text)
        if layout.joined:
            given["name"] = " ".join(filter(None, [_take(given, key, as_text) for key in layout.joined]))
        name, forms, own = _take(given, "name", as_text), [], {}
        if parts := {part: given.pop(part, None) for part in layout.columns if part in NAME_PARTS}:
            texts = {part: _as_context(cell) for part, cell in parts.items()}
            name, *forms = full_names(name, texts, is_whole=self._is_name_whole) or [""]
            own = {layout.columns[part]: cell for part, cell in parts.items() if cell is not None}
            if parts.get("title"):  # it may as well be a job's
                given[layout.columns["title"]] = own.pop(layout.columns["title"])
        if not name:
            which = f"the entity {identifier!r}" if identifier else "the entity"
            raise InputError(f"{which} has no name. Give it one, or say where names are with {self._schema.flag}.")
        if _ROUNDED.fullmatch(identifier or ""):
            raise InputError(
                f"the id {identifier} is a number that a spreadsheet has rounded, so its last digits are lost. "
                "Format the column as text, and enter or import the ids again."
            )
        entity = {"id": identifier or name, "name": name}
        for field in _LISTS:
            entity[field] = _take(given, field, functools.partial(self._as_list, field, name)) or []
        entity["popularity"] = _take(given, "popularity", self._as_number) or 0
        for field in ("description", "type", "url"):
            if text := _take(given, field, _as_joined_text):
                entity[field] = text
        if parts.get("last_name") is not None and "name" not in layout.columns:
            entity.setdefault("type", "person")
        if forms:
            entity["aliases"] = list(dict.fromkeys(forms + entity["aliases"]))
        if "codes" in layout.columns and _as_context(cell := given.get("codes")):
            if codes := list(filter(has_value, _take(given, "codes", functools.partial(self._as_list, "codes", name)))):
                entity["codes"] = codes
            if layout.columns["codes"] != "codes":
                (own if layout.columns["codes"] == layout.columns.get("id") else given)[layout.columns["codes"]] = cell
        return entity | own | _with_fields(given) if given or own else entity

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


def _with_fields(rest: Entity) -> Entity:
    """Cells without a field go into `fields`, as text. One that is not text stays where it is as well."""
    fields = rest.pop("fields", None) or {}
    if isinstance(fields, str):
        fields = written_dict(fields) or fields
    cells = dict(fields) if isinstance(fields, dict) else {"fields": fields}
    cells |= {key: cell for key, cell in rest.items() if not fact_of(key)}
    if isinstance(rest.get("mentions"), int):  # the count that `Model.entity` adds
        del cells["mentions"]
    texts = {str(key): text for key, cell in cells.items() if (text := _as_context(cell))}
    kept = {key: cell for key, cell in rest.items() if cell is not None and texts.get(key) != cell}
    return with_facts(kept) | ({"fields": texts} if texts else {})


def _as_context(cell: object) -> str:
    items = cell if isinstance(cell, list | tuple) else [cell]
    plain = [item for item in items if not is_empty(item) and not isinstance(item, dict | list | tuple | bytes)]
    return "; ".join(as_text(item) if isinstance(item, str | float) else str(item) for item in plain)


def _is_inverted(cell: str, name: str) -> bool:
    """As `Brack, Ysolde` is, which is one alias."""
    return not re.search("[|;]", cell) and set(re.findall(r"\w+", cell)) == set(re.findall(r"\w+", name))


def _split(cell: str, separator: str | None, name: str) -> list[str]:
    if separator in (None, ","):
        separator = next((mark for mark in "|;" if mark in cell), None if _is_inverted(cell, name) else separator)
    return [part for line in cell.splitlines() for part in line.split(separator or "\n")]


def _as_joined_text(value: object) -> str:
    return "; ".join(map(as_text, value)) if isinstance(value, list) else as_text(value)


def _take(record: Entity, field: str, convert: Any) -> Any:
    value = record.pop(field, None)
    try:
        return None if value is None else convert(value)
    except ValueError as error:
        raise InputError(f"the {field} {repr(value)[:80]} {error}.") from error
