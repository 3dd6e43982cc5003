"""What a wiki's `page_props` table or a Wikidata JSON dump says of its pages."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from homonym.errors import InputError
from homonym.formats.mediawiki.facts import written_year
from homonym.formats.mediawiki.site import Site
from homonym.records import Entity
from homonym.storage.files import PathLike, open_input

MAX_LINE_BYTES = 64 << 20

_HEAD_BYTES = 1 << 16
_MAX_BLANK_LINES = 1 << 20  # a small compressed file may hold billions
_TABLE = re.compile(rb"^(?:CREATE TABLE|INSERT INTO) `?page_props\b", re.MULTILINE)
_DATABASE = re.compile(rb"-- Host: .*Database: (\w+)")
# Quotes inside a value are escaped, so this cannot match there.
_ROW = re.compile(rb"\((\d{1,18}), ?'(?:wikibase_item', ?'([Qq]\d+)|disambiguation)'")
_JSON_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*+\[?\s*+(\{.*)")
_ENTITY_SIGNS = (rb'"type": ?"(?:item|property)"', rb'"id": ?"[QP]\d+"', rb'"(?:labels|claims|sitelinks)": ?[{\[]')
_INSTANCE_OF, _COORDINATES, _LIFE = "P31", "P625", {"born": "P569", "died": "P570"}
_TIME = re.compile(r"([+-]\d{1,16})-(\d\d)-(\d\d)")
_YEAR_PRECISION = 9  # then a month, then a day
_EARTH = "/Q2"


class Item(NamedTuple):
    """What is said of a page. A table knows the page by its number, and a JSON dump by its title."""

    page_id: int | None
    title: str | None
    facts: Entity
    disambiguation: bool = False


class _Entity(msgspec.Struct):
    """The parts that are not needed stay unparsed. Wikibase has written empty objects as `[]`."""

    id: str
    sitelinks: dict[str, msgspec.Raw] | list[None] = {}
    claims: dict[str, msgspec.Raw] | list[None] = {}


class _Sitelink(msgspec.Struct):
    title: str


class _Value(msgspec.Struct):
    value: dict[str, Any] = {}


class _Snak(msgspec.Struct):
    datavalue: _Value = msgspec.field(default_factory=_Value)


class _Statement(msgspec.Struct):
    mainsnak: _Snak
    rank: str = "normal"


def is_wikidata(path: PathLike) -> bool:
    """Whether the file holds a `page_props` table or Wikidata's entities, whatever its name and compression."""
    if not Path(path).is_file():
        return False
    head = _read_head(path)
    first = _JSON_START.match(head)
    return all(re.search(sign, first[1]) for sign in _ENTITY_SIGNS) if first else _is_table(head)


def read_items(path: PathLike, site: Site) -> Iterator[Item]:
    """Stream the items that have a page on `site`."""
    return _read_table(path, site) if _is_table(_read_head(path)) else _read_entities(path, site)


def _read_head(path: PathLike) -> bytes:
    with open_input(path) as stream:
        return stream.read(_HEAD_BYTES).removeprefix(b"\xef\xbb\xbf")


def _is_table(head: bytes) -> bool:
    return head.lstrip().startswith((b"--", b"/*", b"DROP ", b"CREATE ", b"INSERT ")) and bool(_TABLE.search(head))


def _read_lines(path: PathLike) -> Iterator[tuple[int, bytes]]:
    """The lines that are not blank, with their numbers."""
    blank = 0
    with open_input(path) as stream:
        for number, line in enumerate(iter(lambda: stream.readline(MAX_LINE_BYTES), b""), 1):
            if len(line) == MAX_LINE_BYTES:
                raise InputError(
                    f"{path}, line {number}: is over {MAX_LINE_BYTES >> 20} MB. Use the dump as published."
                )
            if line := line.removeprefix(b"\xef\xbb\xbf").strip():
                yield number, line
            elif (blank := blank + 1) > _MAX_BLANK_LINES:
                raise InputError(f"{path}: has over {_MAX_BLANK_LINES:,} blank lines. Use the dump as published.")


def _read_table(path: PathLike, site: Site) -> Iterator[Item]:
    line, database = b"", site.database
    for _, line in _read_lines(path):
        if database and (named := _DATABASE.match(line)) and named[1].decode() != database:
            raise InputError(
                f"{path}: is a table of {named[1].decode()}, but the dump is of {database}, whose pages have other "
                f"numbers. Use the page_props table of {database}."
            )
        for page, qid in _ROW.findall(line):
            yield Item(int(page), None, {"qid": qid.decode().upper()} if qid else {}, not qid)
    if not (line.endswith(b";") or line.startswith(b"--")):
        raise InputError(f"{path}: the table is truncated. Download or copy it again.")


def _read_entities(path: PathLike, site: Site) -> Iterator[Item]:
    database = site.database
    if database is None:
        raise InputError(
            f"{path}: cannot be matched to the dump, whose header has no <dbname> such as enwiki. "
            "Use the wiki's page_props table instead."
        )
    key, in_array = f'"{database}"'.encode(), False
    for number, line in _read_lines(path):
        if line in (b"[", b"]"):
            in_array = line == b"["
            continue
        line = line.removesuffix(b",")
        # Most items have no page on this wiki, and a search is far faster than parsing.
        if key in line or not (line.startswith(b"{") and line.endswith(b"}")):
            try:
                item = _read_item(line, database)
            except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
                raise InputError(
                    f"{path}, line {number}: expected one Wikidata entity ({error}). Download the dump again."
                ) from error
            if item:
                yield item
    if in_array:
        raise InputError(f"{path}: the dump is truncated: it ends before its closing ]. Download or copy it again.")


def _read_item(line: bytes, database: str) -> Item | None:
    entity = msgspec.json.decode(line, type=_Entity)
    if not isinstance(entity.sitelinks, dict) or database not in entity.sitelinks:
        return None
    title = msgspec.json.decode(entity.sitelinks[database], type=_Sitelink).title
    claims = entity.claims if isinstance(entity.claims, dict) else {}
    facts: Entity = {"qid": entity.id}
    types = [value for value in _values(claims, _INSTANCE_OF) if "id" in value or "numeric-id" in value]
    if types:
        facts["type"] = list(dict.fromkeys(str(value.get("id") or f"Q{value.get('numeric-id')}") for value in types))
    for fact, property_ in _LIFE.items():
        if date := next(filter(None, map(_date, _values(claims, property_))), None):
            facts[fact] = date
    for value in _values(claims, _COORDINATES)[:1]:
        lat, lon = value.get("latitude"), value.get("longitude")
        on_earth = str(value.get("globe") or _EARTH).endswith(_EARTH)
        if on_earth and isinstance(lat, int | float) and isinstance(lon, int | float):
            facts |= {"lat": round(lat, 6), "lon": round(lon, 6)}
    return Item(None, title, facts)


def _values(claims: dict[str, msgspec.Raw], property_: str) -> list[dict[str, Any]]:
    """The preferred ones first, and no deprecated ones."""
    statements = msgspec.json.decode(claims[property_], type=list[_Statement]) if property_ in claims else []
    statements.sort(key=lambda statement: statement.rank != "preferred")
    return [statement.mainsnak.datavalue.value for statement in statements if statement.rank != "deprecated"]


def _date(value: dict[str, Any]) -> str | None:
    """As exact as it is known, unless that is only to a decade or a century."""
    found, precision = _TIME.match(str(value.get("time"))), value.get("precision")
    if not found or not isinstance(precision, int) or precision < _YEAR_PRECISION:
        return None
    if (year := int(found[1])) < 1000:
        return written_year(year)
    return "-".join([str(year), found[2], found[3]][: precision - _YEAR_PRECISION + 1])
