"""The Wikidata ids and types of a wiki's pages, from its `page_props` table or from a Wikidata JSON dump."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from homonym.errors import InputError
from homonym.formats.mediawiki.site import Site
from homonym.storage.files import PathLike, open_input

MAX_LINE_BYTES = 64 << 20

_HEAD_BYTES = 1 << 16
_TABLE = re.compile(rb"^(?:CREATE TABLE|INSERT INTO) `?page_props\b", re.MULTILINE)
_DATABASE = re.compile(rb"-- Host: .*Database: (\w+)")
# Quotes inside a value are escaped, so this cannot match there.
_ROW = re.compile(rb"\((\d{1,18}), ?'wikibase_item', ?'([Qq]\d+)'")
_JSON_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*+\[?\s*+(\{.*)")
_ENTITY_SIGNS = (rb'"type": ?"(?:item|property)"', rb'"id": ?"[QP]\d+"', rb'"(?:labels|claims|sitelinks)": ?[{\[]')
_WIKIMEDIA_HOST = re.compile(r"https?://([a-z-]+)\.(wik[a-z]+)\.org/")
_INSTANCE_OF = "P31"


class Item(NamedTuple):
    """A page's Wikidata item. A table knows the page by its number, and a JSON dump by its title."""

    page_id: int | None
    title: str | None
    qid: str
    types: list[str]  # the items that it is an instance of, such as Q5 for a human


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
    with open_input(path) as stream:
        for number, line in enumerate(iter(lambda: stream.readline(MAX_LINE_BYTES), b""), 1):
            if len(line) == MAX_LINE_BYTES:
                raise InputError(
                    f"{path}, line {number}: is over {MAX_LINE_BYTES >> 20} MB. Use the dump as published."
                )
            if line := line.removeprefix(b"\xef\xbb\xbf").strip():
                yield number, line


def _database(site: Site) -> str | None:
    """The wiki's name in Wikidata. Old dumps give only their address."""
    host = _WIKIMEDIA_HOST.match(site.url_prefix or "")
    return site.database or (host[1].replace("-", "_") + host[2].replace("wikipedia", "wiki") if host else None)


def _read_table(path: PathLike, site: Site) -> Iterator[Item]:
    line, database = b"", _database(site)
    for _, line in _read_lines(path):
        if database and (named := _DATABASE.match(line)) and named[1].decode() != database:
            raise InputError(
                f"{path}: is a table of {named[1].decode()}, but the dump is of {database}, whose pages have other "
                f"numbers. Use the page_props table of {database}."
            )
        for page, qid in _ROW.findall(line):
            yield Item(int(page), None, qid.decode().upper(), [])
    if not (line.endswith(b";") or line.startswith(b"--")):
        raise InputError(f"{path}: the table is truncated. Download or copy it again.")


def _read_entities(path: PathLike, site: Site) -> Iterator[Item]:
    database = _database(site)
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
    types = []
    if isinstance(entity.claims, dict) and _INSTANCE_OF in entity.claims:
        for statement in msgspec.json.decode(entity.claims[_INSTANCE_OF], type=list[_Statement]):
            value = statement.mainsnak.datavalue.value
            if statement.rank != "deprecated" and ("id" in value or "numeric-id" in value):
                types.append(str(value.get("id") or f"Q{value.get('numeric-id')}"))
    return Item(None, title, entity.id, list(dict.fromkeys(types)))
