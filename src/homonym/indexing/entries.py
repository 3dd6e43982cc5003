"""The index: the entities in filing order, each with its documents and pages, and the see-references between them."""

import itertools
import operator
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import msgspec

from homonym.formats.tabular.extra import extra_columns
from homonym.indexing.headings import filing_key, first_word, headings
from homonym.indexing.places import Places
from homonym.indexing.register import Entry, Register, decode_entry
from homonym.records import Document
from homonym.runtime.progress import Advance, progress
from homonym.text.kinds import PERSON

_SCHEMA = """
CREATE TABLE places (key, document, mentions, unit, ranges);
CREATE TABLE entries (number INTEGER PRIMARY KEY, filed, heading, entry);
CREATE TABLE see (filed, heading, number);
"""
_COLUMNS: dict[str, type] = {
    **dict.fromkeys(("id", "name", "heading", "type", "status"), str),
    **dict.fromkeys(("mentions", "documents"), int),
    **dict.fromkeys(("variants", "found_in", "pages", "lines"), str),
}
_LONGEST_CELL = 32_000  # a spreadsheet holds 32,767 characters


class Place(NamedTuple):
    document: str
    mentions: int
    unit: str | None
    ranges: str


class Filed(NamedTuple):
    filed: str
    heading: str
    number: int
    entry: Entry


class Reference(NamedTuple):
    filed: str
    heading: str
    targets: list[tuple[int, str]]  # each entry's number and heading


class Index:
    def __init__(self, register: Register) -> None:
        self.register, self._database = register, register.database
        self.size = self.new = self.mentions = 0
        self.units: set[str | None] = set()  # of the places
        self._last_document = ""
        self._database.executescript(_SCHEMA)

    @property
    def only_document(self) -> str | None:
        return self._last_document if self.register.documents == 1 else None

    def add(self, document: Document) -> None:
        if found := self.register.add(document):
            places, name = Places(document), str(document["id"])
            self.units.add(places.unit)
            self._last_document = name
            rows = [(key, name, len(starts), places.unit, places.of(starts)) for key, starts in found.items()]
            self._database.executemany("INSERT INTO places VALUES (?, ?, ?, ?, ?)", rows)

    def sort(self) -> None:
        with progress("Sorting", self.register.count()) as advance:
            self._database.execute("CREATE INDEX places_by_key ON places (key)")
            for count, entries in self.register.entries():
                self._file(entries)
                advance(count)

    def entries(self, advance: Advance) -> Iterator[Filed]:
        query = "SELECT filed, heading, number, entry FROM entries ORDER BY filed, heading, number"
        for filed, heading, number, entry in self._database.execute(query):
            yield Filed(filed, heading, number, decode_entry(entry))
            advance(1)

    def references(self) -> Iterator[Reference]:
        rows = self._database.execute(
            "SELECT see.filed, see.heading, number, entries.heading FROM see JOIN entries USING (number) "
            "ORDER BY see.filed, entries.filed, number"
        )
        for filed, group in itertools.groupby(rows, operator.itemgetter(0)):
            listed = list(group)
            yield Reference(filed, listed[0][1], [row[2:] for row in listed])

    def initials(self) -> list[str]:
        query = "SELECT substr(filed, 1, 1) FROM entries UNION SELECT substr(filed, 1, 1) FROM see ORDER BY 1"
        return [initial for (initial,) in self._database.execute(query)]

    def places(self, entry: Entry) -> Iterator[Place]:
        """In the order of the input."""
        query = "SELECT document, mentions, unit, ranges FROM places WHERE key = ? ORDER BY rowid"
        return map(Place._make, self._database.execute(query, [entry.key]))

    def records(self, advance: Advance) -> Iterator[dict[str, Any]]:
        for _, heading, _, entry in self.entries(advance):
            found_in = [
                {"document": place.document, "mentions": place.mentions}
                | ({place.unit: place.ranges} if place.unit else {})
                for place in self.places(entry)
            ]
            yield _summary(entry, heading) | {"variants": entry.variants, "found_in": found_in, "fields": entry.fields}

    def table(self, advance: Advance) -> tuple[dict[str, type], Iterator[list[object]]]:
        own = {name: kind for name, kind in _COLUMNS.items() if name != "lines" or name in self.units}
        extra = extra_columns(self.register.headings, _COLUMNS)

        def rows() -> Iterator[list[object]]:
            for _, heading, _, entry in self.entries(advance):
                cells = _summary(entry, heading) | {"variants": _cell(entry.variants)}
                cells["found_in"] = _cell(place.document for place in self.places(entry))
                for unit in filter(None, self.units):
                    places = (place for place in self.places(entry) if place.unit == unit and place.ranges)
                    cells[unit] = _cell(f"{place.document}: {place.ranges}" for place in places)
                yield [*map(cells.get, own), *map(entry.fields.get, extra)]

        return own | dict.fromkeys(extra.values(), str), rows()

    def _file(self, entries: list[Entry]) -> None:
        names = [
            (name, {entry.name, *entry.variants} if entry.kind & PERSON else None)
            for entry in entries
            for name in (entry.name, *entry.variants)
        ]
        printed = iter(headings(names))
        for entry in entries:
            heading, *others = itertools.islice(printed, 1 + len(entry.variants))
            filed = filing_key(heading)
            self.size, self.mentions = self.size + 1, self.mentions + entry.mentions
            self.new += entry.status == "new"
            row = self.size, filed, heading, msgspec.json.encode(entry)
            self._database.execute("INSERT INTO entries VALUES (?, ?, ?, ?)", row)
            rows = [(*reference, self.size) for reference in _worth_a_reference(others, filed)]
            self._database.executemany("INSERT INTO see VALUES (?, ?, ?)", rows)


def _worth_a_reference(variants: list[str], filed: str) -> Iterable[tuple[str, str]]:
    """Each with its filing key. None for one that would stand beside its entry, or beside a commoner variant."""
    kept: dict[str, tuple[str, str]] = {}
    own = first_word(filed)
    for variant in variants:
        key = filing_key(variant)
        if first_word(key) not in ("", own, f"{own}s", f"{own}es"):
            kept.setdefault(key.partition("\t")[0], (key, variant))
    return kept.values()


def _summary(entry: Entry, heading: str) -> dict[str, Any]:
    names = {"id": entry.id, "name": entry.name, "heading": heading, "type": entry.type, "status": entry.status}
    return names | {"mentions": entry.mentions, "documents": entry.documents}


def _cell(items: Iterable[str]) -> str | None:
    """As many as a cell holds, and then how many more there are."""
    kept: list[str] = []
    items, room = iter(items), _LONGEST_CELL
    for item in items:
        if len(item) > room:
            cut = [item[:room] + "…"] * (not kept)
            more = sum(1 for _ in items) + (not cut)
            kept += cut + [f"and {more:,} more"] * (more > 0)
            break
        kept.append(item)
        room -= len(item) + 3
    return " | ".join(kept) or None
