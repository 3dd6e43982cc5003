"""The names of an entry in a register, the main one first."""

import itertools
import re

from homonym.formats.tei.transcript import NAME_PARTS, text_of
from homonym.formats.tei.tree import Element, Text

_MAIN = re.compile(r"(?:main|reg|pref|standard|canonical|primary|sort|index|uniform|haupt)", re.IGNORECASE)
_OTHER = re.compile(r"alt|var|pseud|nick|former|birth|maiden|married|abbr|short|sub|hist", re.IGNORECASE)
_OTHER_SURNAME = re.compile(r"birth|maiden|married|nachname|geburt", re.IGNORECASE)
_SETTLEMENTS = ("settlement", "district", "region", "country", "bloc")
_HOLDERS = {
    "person": ("persName", "name"),
    "place": ("placeName", "geogName", "name", "label", "head"),
    "organization": ("orgName", "name", "label"),
}
_MOST_READINGS = 8


def names_of(entry: Element, type_: str) -> list[str]:
    if type_ == "work":
        found = _titles(entry)
    else:
        holders = entry.children(*_HOLDERS.get(type_, ("name", "objectName", "eventName", "label", "term")))
        holders += [name for each in entry.children("objectIdentifier") for name in each.children("objectName")]
        holders.sort(key=_rank)
        if type_ == "person":
            found = _personal_names(holders or [entry] * bool(entry.children(*NAME_PARTS)))
        else:
            found = [_plain_name(holder) for holder in holders]
        if type_ == "place":  # beside a name, these say where the place is, unless the name is `London, England`
            units = [text_of(unit) for name in _SETTLEMENTS for unit in entry.children(name)][:1]
            found += [unit for unit in units if not any(found) or found[0].startswith(f"{unit},")]
    return [name for name in dict.fromkeys(found) if name and "://" not in name]


def _rank(name: Element) -> int:
    said = name.get("type") or name.get("subtype")
    return 0 if _MAIN.match(said) else 1 if not said else 3 if _OTHER.search(said) else 2


def _has_only_parts(name: Element) -> bool:
    loose = "".join(each.value for each in name.content if isinstance(each, Text))
    return bool(name.children()) and not any(map(str.isalnum, loose))


def _plain_name(name: Element) -> str:
    units = name.children(*_SETTLEMENTS)
    return text_of(units[0] if units and _has_only_parts(name) else name)


def _titles(entry: Element) -> list[str]:
    """An article's journal is not one of its names."""
    levels = [entry, *entry.below("analytic", "monogr", "titleStmt", outside=("note", "relatedItem", "bibl"))]
    titles = next(filter(None, (level.children("title", "name") for level in levels)), [])
    own = [title for title in titles if title.get("level") == "a"] or [t for t in titles if t.get("level") != "s"]
    found = [text_of(title) for title in sorted(own or titles, key=_rank) if title.get("type") != "sub"]
    return found or ([text_of(entry)] if entry.name == "bibl" and entry.id else [])


def _personal_names(holders: list[Element]) -> list[str]:
    found: list[str] = []
    forenames = next(filter(None, (holder.children("forename") for holder in holders)), [])
    forename = " ".join(map(text_of, forenames))
    for holder in holders:
        readings = _readings(holder)
        if _has_only_parts(holder) and any(part.name in NAME_PARTS for part in readings[0]):
            found += [name for parts in readings for name in _from_parts(parts)]
        else:
            found.append(text_of(holder))
        is_surname = found and " " not in found[-1] and _OTHER_SURNAME.search(holder.get("type"))
        if is_surname and forename and not holder.children("forename") and "vorname" not in holder.get("type"):
            found.append(f"{forename} {found[-1]}")
    return found


def _readings(name: Element) -> list[list[Element]]:
    """The parts of a name, once for each alternative of a `choice`."""
    options = [
        [option.children(*NAME_PARTS) or [option] for option in part.children()] or [[]]
        if part.name == "choice"
        else [[part]]
        for part in name.children()
    ]
    readings = itertools.islice(itertools.product(*options), _MOST_READINGS)
    return [list(itertools.chain.from_iterable(reading)) for reading in readings]


def _from_parts(parts: list[Element]) -> list[str]:
    """Forenames come first, in whatever order the register has them. A maiden or married name makes another name."""

    def texts(*names: str) -> list[str]:
        return [text_of(part) for part in parts if part.name in names]

    surnames = [part for part in parts if part.name == "surname"]
    others = [part for part in surnames if _OTHER_SURNAME.search(part.get("type")) and len(surnames) > 1]
    usual = [text_of(part) for part in surnames if part not in others]
    families = [usual] * bool(usual or not others) + [[text_of(part)] for part in others]
    given, roles = texts("forename"), texts("roleName")
    cores = [[*given, *texts("nameLink"), *family, *texts("genName")] for family in families]
    titled = [[*roles, *core] for core in cores[:1] if roles]
    added = [[*given, name] if name[:1].islower() else [name] for name in texts("addName")]
    added += [[name, *usual] for name in texts("addName") if name.istitle() and " " not in name]
    found = [*cores, *titled, *added] if given else [*titled, *cores, *added]
    return [" ".join(filter(None, words)) for words in found]
