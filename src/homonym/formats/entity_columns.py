"""Which column of a user's list holds which field of an entity, and how to say so."""

import functools
import os
import re
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from homonym.errors import InputError, SettingsError
from homonym.formats.facts import FACTS, fact_of
from homonym.formats.name_parts import NAME_PARTS
from homonym.formats.tabular.columns import Schema, fold
from homonym.formats.tabular.records import is_empty
from homonym.records import Entity

FIELDS = {
    "id": "id entityid identifier qid kbid conceptid cui uid uuid code key wikidataid uri iri",
    "name": "name entityname label preflabel preferredname preferredlabel preferredterm canonicalname fullname "
    "displayname title heading term nom nombre nome naam",
    **NAME_PARTS,
    "aliases": "aliases alias synonyms synonym altlabels altlabel altnames alternativenames alternatenames "
    "alternativelabels othernames alsoknownas aka variants variantnames namevariants",
    "codes": "codes ticker tickers tickersymbol stockticker stocksymbol symbol iata iatacode icao icaocode isin",
    "description": "description desc definition summary abstract biography bio scopenote notes note beschreibung",
    "popularity": "popularity frequency freq",
    "links": "links relatedids relatedentities related",
    "type": "type entitytype kind category class",
    "url": "url uri website homepage link",
    **dict.fromkeys(FACTS, ""),
}
EDITS = {"remove": "remove delete", "merge_into": "mergeinto mergedinto"}

# Headers that say what is listed. They hold the name only where no column is called a name.
_KINDS_LISTED = """security issuer company firm business organisation organization institution entity person individual
    place concept firma unternehmen entreprise empresa"""
_LISTED = frozenset(_KINDS_LISTED.split())
_ID_HEADER = re.compile(
    r"(?:^|[\W_])(?i:id|no|nr|num|number|nummer|ref|reference)\.?$|[a-z](?:I[dD]|No|n(?:r|ummer))$|^#$"
)
_NO_ID = re.compile("phone|mobile|fax|tel|house|room", re.IGNORECASE)
_WORDS = re.compile(r"[^\W\d_]{3}")
_SHOWN = 12


class EntitySchema(Schema):
    """A name is in one column, or spread over several."""

    def match(self, headers: Sequence[object]) -> dict[str, int]:
        found, folded = super().match(headers), [fold(header) for header in headers]
        if "first" in folded and "last" in folded:
            found = {"first_name": folded.index("first"), "last_name": folded.index("last")} | found
        if "name" in self.chosen and "name" not in found and (joined := self.joined(headers)):
            found["name"] = joined[0]
        if "first_name" in found or "last_name" in found:
            if "name" in found and "name" not in self.chosen and folded[found["name"]] == "title":
                found.setdefault("title", found.pop("name"))
        else:  # these mean other things beside other names
            found = {f: c for f, c in found.items() if f in self.chosen or f not in ("title", "middle_name", "suffix")}
        for field in ("id", "aliases"):  # tickers that the user gave another field are still tickers
            if field in found and folded[found[field]] in self.synonyms["codes"]:
                found.setdefault("codes", found[field])
        if not self.suffices(found) and "name" not in self.chosen:
            listed = [column for column, header in enumerate(folded) if header in _LISTED]
            if len(listed) == 1 and listed[0] not in found.values():
                found["name"] = listed[0]
        return found

    def joined(self, headers: Sequence[object]) -> list[int]:
        """The columns of `--columns name=Genus+Species`."""
        folded, wanted = [fold(header) for header in headers], self.chosen.get("name", "")
        parts = [fold(part) for part in wanted.split("+")]
        is_joined = len(parts) > 1 and wanted not in headers and all(part in folded for part in parts)
        return [folded.index(part) for part in parts] if is_joined else []

    def suffices(self, found: Mapping[str, int]) -> bool:
        return super().suffices(found) or "last_name" in found or "first_name" in found

    def check(
        self, headers: Sequence[object], found: Mapping[str, int], place: str, rows: Sequence[Sequence[Any]] = ()
    ) -> None:
        try:
            super().check(headers, found, place)
            if "name" not in found and not self.chosen.keys() & NAME_PARTS.keys() and "last_name" in found:
                rivals = [h for c, h in enumerate(headers) if c not in found.values() and _is_name_of_listed(h)]
                if rivals:
                    raise InputError(
                        f"{place}: the list could be of {rivals[0]!r}, or of the people in "
                        f"{headers[found['last_name']]!r}. For the people, pass "
                        f"{flags({'last_name': str(headers[found['last_name']])})}."
                    )
        except InputError as error:
            if any(field not in found for field in self.chosen):
                hint = "To name a column of one list only, put the file first, as in --columns staff.csv:name=HEADER."
            elif guess := _guess(headers, found, rows):
                hint = _offer(guess, headers, is_header=bool(found) or any(map(_is_name_of_listed, headers)))
            else:
                raise
            raise InputError(f"{error}\n{hint}") from None


class Choices:
    """What `--columns` says: `FIELD` for every list, and `FILE:FIELD` for one."""

    def __init__(self, columns: Mapping[str, str] | None, edits: bool) -> None:
        self._fields = {name: words.split() for name, words in (FIELDS | EDITS if edits else FIELDS).items()}
        self._stand_ins = tuple(EDITS) if edits else ()
        self._by_file: dict[str, dict[str, str]] = {"": {}}
        for key, header in (columns or {}).items():
            file, _, field = key.rpartition(":")
            if field not in self._fields:
                known = ", ".join(self._fields)
                raise SettingsError(f"--columns: an entity has no field {field!r}. Choose from {known}.")
            self._by_file.setdefault(file, {})[field] = header
        self._unmet = [file for file in self._by_file if file]

    def schema(self, path: str = "") -> EntitySchema:
        chosen = dict(self._by_file[""])
        for file in self._naming(path):
            chosen |= self._by_file[file]
        return EntitySchema(
            self._fields,
            main="name",
            flag="--columns name=HEADER",
            chosen=chosen,
            stand_ins=self._stand_ins,
            positional=("id", "name", "description"),
        )

    def meet(self, path: str) -> None:
        self._unmet = [file for file in self._unmet if file not in self._naming(path)]

    def check_all_met(self) -> None:
        if self._unmet:
            raise SettingsError(f"--columns names the file {self._unmet[0]}, which is not among the lists. Check it.")

    def _naming(self, path: str) -> list[str]:
        """A file goes by its path, or by any end of it."""
        whole = Path(os.path.abspath(path))  # noqa: PTH100 - a link keeps its own name
        return [
            file
            for file in self._by_file
            if file and path and (whole.parts[-len(Path(file).parts) :] == Path(file).parts or file == path)
        ]


def flags(columns: Mapping[str, str]) -> str:
    return " ".join(f"--columns {field}={shlex.quote(header)}" for field, header in columns.items())


def id_column(columns: Mapping[str, str], others: Sequence[str], rows: Sequence[Entity]) -> str | None:
    """The key of the first column that is headed like an id, or holds codes, and tells all these rows apart."""
    keys = [key for key in others if _ID_HEADER.search(key) and not _NO_ID.search(key)]
    keys += ["codes"] if "codes" in columns else []
    return next((key for key in keys if _tells_apart([row.get(key) for row in rows])), None)


@functools.lru_cache(1024)
def is_id_heading(heading: str) -> bool:
    """Whether a column refers to an entity, and does not describe it."""
    return _ID_HEADER.search(heading.removesuffix("s")) is not None or heading in ("xref", "notation")


def has_own_names(columns: Mapping[str, str]) -> bool:
    """Whether one column is called the name. Such names serve as ids, and annotations may cite them."""
    return "name" in columns and "last_name" not in columns and fold(columns["name"]) not in _LISTED


def describe_columns(columns: Mapping[str, str], others: Sequence[str]) -> str:
    """Which column became which field."""
    facts = {fact: header for header in reversed(others) if (fact := fact_of(header)) and fact not in columns}
    used = {**columns, **facts}
    said = [", ".join(f"{field}={used[field]!r}" for field in (*FIELDS, *EDITS) if field in used)]
    if "id" not in used:
        said.append("names serve as ids")
    if context := [repr(header) for header in others if header not in used.values()]:
        more = f" and {len(context) - _SHOWN} more" if len(context) > _SHOWN else ""
        said.append(f"context: {', '.join(context[:_SHOWN])}{more}")
    return "; ".join(said)


def _is_name_of_listed(header: object) -> bool:
    return fold(header).endswith("name") and fold(header).removesuffix("name") in _LISTED


def _tells_apart(cells: Sequence[object]) -> bool:
    """A few faulty rows do not make a column another thing: they are reported."""
    return len({str(cell) for cell in cells if not is_empty(cell)}) >= 0.99 * len(cells)


def _offer(guess: Mapping[str, int], headers: Sequence[object], *, is_header: bool) -> str:
    """Without a known heading, the row may be the first entity, which the wrong guess would leave out."""
    named = flags({field: str(headers[column]) for field, column in guess.items()})
    numbered = flags({field: str(column + 1) for field, column in guess.items()})
    if is_header:
        return f"A guess: {named}"
    if " " in str(headers[guess["name"]]):
        return f"A guess: {numbered}\nIf that row is a header: {named}"
    return f"A guess: {named}\nIf that row is the first entity, and no header: {numbered}"


def _guess(headers: Sequence[object], found: Mapping[str, int], rows: Sequence[Sequence[Any]]) -> dict[str, int]:
    """The name is the first column of short, varied words, and the id the first other that never repeats."""
    cells = [[row[column] if column < len(row) else None for row in rows] for column in range(len(headers))]
    free = [column for column, header in enumerate(headers) if header and column not in found.values()]

    def likeness(column: int) -> tuple[bool, bool, float]:
        texts = {cell for cell in cells[column] if isinstance(cell, str) and len(cell) <= 80 and _WORDS.search(cell)}
        names = [text for text in texts if not text.isupper() and not re.search(r"[@/_]|\d{3}", text)]
        share = (len(names) + len(texts)) / (2 * len(rows) or 1)
        return _is_name_of_listed(headers[column]), fold(headers[column]) in _LISTED, round(2 * share)

    name = found.get("name", max(free, key=likeness, default=None))
    if name is None or not ("name" in found or any(likeness(name))):
        return {}
    ids = [c for c in free if c != name and _tells_apart(cells[c]) and not any(" " in str(x) for x in cells[c])]
    ids = [column for column in ids if column < name or _ID_HEADER.search(str(headers[column]))]
    guess = {"id": ids[0]} if ids and "id" not in found else {}
    return guess | {"name": name}
