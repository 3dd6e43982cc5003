"""The entries of `listPerson`, `listPlace`, `listOrg`, `listBibl` and their like, as entities."""

import itertools
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from homonym.formats.inputs import File, Given
from homonym.formats.rejects import counted, warn
from homonym.formats.source import Source
from homonym.formats.tei.documents import warn_of_includes
from homonym.formats.tei.entry_names import names_of
from homonym.formats.tei.header import date_in
from homonym.formats.tei.marks import NAMING
from homonym.formats.tei.pointers import Pointers, from_xml_id, is_address
from homonym.formats.tei.transcript import names, text_of
from homonym.formats.tei.tree import Element, read_tree
from homonym.records import Entity, Located
from homonym.text.degrees import position_of

_TYPES = {
    **dict.fromkeys(("person", "personGrp"), "person"),
    "place": "place",
    "org": "organization",
    **dict.fromkeys(("bibl", "biblStruct", "biblFull"), "work"),
    "event": "event",
    "object": "object",
    "item": "other",
}
_DESCRIBING = names(
    """occupation affiliation nationality residence education faith trait state note desc p ab author settlement
    district region country"""
)
_NO_DESCRIPTION = re.compile(r"source|bibl|idno|keyword|collection|_id$|intern", re.IGNORECASE)
_LONGEST_DESCRIPTION = 2000
_LIFE = re.compile(r"\D{0,6}(\d{4})\S{0,3}\s?[-–—]\s?(\d{1,4})?\D*")
_COORDINATE = re.compile(r"[-−+]?\d+(?:\.\d+|,\d+(?![\d.]))?°?\s?[NSEW]?")


class Registers:
    """Reads the TEI files of one run. Letters often repeat the entries that they use, and the first of those counts."""

    def __init__(self) -> None:
        self._seen: set[int] = set()

    def read(self, source: Source, file: File) -> Iterator[Located]:
        tree = read_tree(source)
        warn_of_includes(tree, source.name)
        pointers, nameless = Pointers(tree.root), []
        entries = [each for each in (tree.root, *tree.root.below(*_TYPES)) if _is_entry(each)]
        stem = Path(re.sub(r"\.(gz|bz2|xz)$", "", source.path.name)).stem.strip("-")
        for entry in entries:
            # Letters point to an entry that has a file to itself by that file's name.
            is_alone = len(entries) == 1 and entry.name in ("person", "place", "org")
            own = (stem if entry is tree.root else "") or entry.id or (tree.root.id if is_alone else "")
            entity = _entity(entry, from_xml_id(own), pointers)
            if entity is None:
                nameless += [entry] * bool(entry.id)
            elif (key := hash((entity["id"], entity["name"]))) not in self._seen:
                if entity["id"] != entity["name"]:  # namesakes without ids are reported
                    self._seen.add(key)
                yield Located(source.line(entry.line), entity)
        if not entries and not file.in_folder:
            warn(f"{source.name}: has no entities. In TEI, they are the entries of a listPerson or the like.")
        if nameless:
            first = nameless[0]
            warn(f"{source.line(first.line)}: left out {counted(len(nameless), 'record')} with no name, as {first.id}.")


def registers_first(items: Iterable[File | Given]) -> Iterator[File | Given]:
    """A folder's XML files by falling size, so that a register's entry counts and not a letter's short copy of it."""
    for are_xml, group in itertools.groupby(items, _is_xml_in_folder):
        if are_xml:
            files = (item for item in group if isinstance(item, File))
            yield from sorted(files, key=lambda file: -Path(file.path).stat().st_size)
        else:
            yield from group


def _is_xml_in_folder(item: File | Given) -> bool:
    return isinstance(item, File) and item.in_folder and item.path.endswith(".xml") and Path(item.path).is_file()


def _is_entry(element: Element) -> bool:
    if element.name not in _TYPES or element.parent is None:
        return element.name in _TYPES
    if element.name in ("person", "personGrp", "place", "org"):
        return True
    if element.name == "item":
        return bool(element.id and element.children("name"))
    above = {each.name for each in element.ancestors()}
    is_cited = "teiHeader" in above or "note" in above or not above.isdisjoint(_TYPES)
    return element.parent.name.startswith("list") and bool(element.id or not is_cited)


def _entity(entry: Element, identifier: str, pointers: Pointers) -> Entity | None:
    type_ = _TYPES[entry.name]
    if not (found := names_of(entry, type_)):
        return None
    numbers = [text for each in entry.children("idno") if (text := text_of(each))]
    addresses = [
        *filter(None, map(pointers.id_of, entry.get("sameAs").split())),
        *pointers.ids(entry),
        *(each for name in entry.children("persName", "placeName", "orgName")[:1] for each in pointers.ids(name)),
        *numbers,
    ]
    identifier = identifier or next(iter(addresses), found[0])
    others = [
        from_xml_id(entry.id),
        *(
            form
            for each in filter(is_address, addresses)
            for form in (each, each.rstrip("/"), "" if "#" in each else pointers.id_of(each))
        ),
    ]
    named = entry.below(*NAMING, "term", "affiliation", outside=_TYPES)
    entity: Entity = {
        "id": identifier,
        "name": found[0],
        "aliases": found[1:],
        "popularity": 0,
        "type": type_,
        "description": _description(entry),
        "links": list(dict.fromkeys(each for name in named for each in pointers.ids(name) if each != identifier)),
        "other_ids": list(dict.fromkeys(other for other in others if other and other != identifier)),
        "url": next(filter(is_address, addresses), ""),
        **(_life(entry) if type_ == "person" else _position(entry) if type_ == "place" else {}),
    }
    return {key: value for key, value in entity.items() if value not in ("", []) or key in ("aliases", "links")}


def _description(entry: Element) -> str:
    parts = [
        text_of(each) or each.get("subtype") or (each.get("type") if each.name == "occupation" else "")
        for each in entry.children(*_DESCRIBING)
        if not _NO_DESCRIPTION.search(each.get("type"))
    ]
    parts += [text_of(name) for each in entry.children("location") for name in each.children(*NAMING)]
    parts += [text_of(author) for each in entry.children("analytic", "monogr") for author in each.children("author")]
    prose = (part for part in parts if any(map(str.isalpha, part)) and not is_address(part))
    return "; ".join(dict.fromkeys(prose))[:_LONGEST_DESCRIPTION]


def _life(entry: Element) -> dict[str, str]:
    events = [*entry.children("birth", "death"), *entry.below("event", outside=("note",))]
    life = {
        key: next(filter(None, (date_in(each) for each in events if kind in (each.name, each.get("type")))), "")
        for key, kind in (("born", "birth"), ("died", "death"))
    }
    notes = [note for note in entry.children("note") if re.search("date|life", note.get("type"))]
    for holder in [] if any(life.values()) else [*entry.children("date"), *notes]:
        if found := _LIFE.fullmatch(text_of(holder)):
            born, died = found[1], found[2] or ""
            return {"born": born, "died": died and born[: 4 - len(died)] + died}  # 1800–84
    return life


def _position(entry: Element) -> dict[str, float]:
    """A location that points to another place has that one's coordinates."""
    own = [
        location
        for location in entry.children("location")
        if not any(name.get("ref") or name.get("key") for name in location.children("placeName"))
    ]
    for geo in (geo for holder in (entry, *own) for geo in holder.children("geo")):
        text = text_of(geo)
        numbers = _COORDINATE.findall(text) if " " in text else text.split(",")
        if len(numbers) in (2, 3):  # the third is a height
            lat, lon = position_of(numbers[0].strip(), numbers[1].strip())
            if lat == lat:
                return {"lat": lat, "lon": lon}
    return {}
