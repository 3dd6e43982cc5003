"""The entities of some results, with their names, types and counts. They are tallied in a scratch database, which
keeps to a few megabytes of memory and leaves no file behind."""

import contextlib
import itertools
import operator
import re
import sqlite3
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import msgspec
import numpy as np

from homonym.formats.jsonl import to_json
from homonym.formats.locators import on_one_line
from homonym.formats.rejects import counted, warn
from homonym.formats.tabular.extra import as_cell, fields_of
from homonym.indexing.kinds import guess_kinds
from homonym.names.finding.documents import TYPES
from homonym.names.naming import choose_names
from homonym.records import Document, Mention
from homonym.runtime.progress import say
from homonym.storage.files import scratch_error
from homonym.text.abbreviations import spell_out
from homonym.text.kinds import OTHER, PERSON, kind_of

LINKED, NEW = "e", "n"  # a key is one of these and then an id, since a cluster may have an entity's id

_BUFFERED = 50_000  # forms
_ENTITIES_AT_A_TIME = 2000
_LONGEST_FORM = 1000
_CODE = re.compile(r"(?=.*?(?:[\d_]|[a-z][A-Z]))\S+")  # `pmb2121`, `Franklin_Ben`
_SCHEMA = """
PRAGMA journal_mode = OFF;
PRAGMA cache_size = -32000;
PRAGMA temp_store = FILE;
CREATE TABLE forms (
    key, written, spelled, type, mentions, documents, first, PRIMARY KEY (key, written, spelled, type)
) WITHOUT ROWID;
CREATE TABLE listed (key, name, fields, mentions, PRIMARY KEY (key, name)) WITHOUT ROWID;
"""
# Someone who corrects an `entity` by hand leaves the old name beside it, so the commonest name counts.
_FORMS = """
SELECT forms.*, name, fields FROM forms LEFT JOIN listed ON listed.key = forms.key
AND name = (SELECT name FROM listed WHERE key = forms.key ORDER BY mentions DESC LIMIT 1) ORDER BY forms.key
"""


class Entry(NamedTuple):
    key: str
    name: str
    type: str | None
    kind: int  # as the type says, or failing that the name
    mentions: int
    documents: int
    variants: list[str]  # the commonest first
    fields: dict[str, str | None]

    @property
    def id(self) -> str:
        return self.key[1:]

    @property
    def status(self) -> str:
        return "new" if self.key[0] == NEW else "linked"


decode_entry = msgspec.json.Decoder(Entry).decode


class Register:
    def __init__(self, database: sqlite3.Connection, types: Sequence[str]) -> None:
        self.database, self._types = database, types
        self.documents = self._mentions = self._unidentified = 0
        self.headings: dict[str, None] = {}  # of the entities' fields
        self._forms: dict[tuple[str, str, str, str], list[int]] = {}  # as in their table
        self._listed: dict[tuple[str, str], list[Any]] = {}
        database.executescript(_SCHEMA)

    def add(self, document: Document) -> dict[str, list[int]]:
        """Returns where each of the document's entities is mentioned."""
        self.documents += 1
        starts: dict[str, list[int]] = {}
        text, mentions = document["text"], document.get("mentions") or []
        written = [text[mention["start"] : mention["end"]][:_LONGEST_FORM] for mention in mentions]
        for mention, form, spelled in zip(
            mentions, written, spell_out(document, written) if mentions else (), strict=True
        ):
            self._mentions += 1
            if (key := _key(mention)) is None:
                self._unidentified += 1
                continue
            counts = self._forms.setdefault((key, form, spelled, _type(mention)), [0, 0, self._mentions])
            counts[0] += 1
            counts[1] += key not in starts  # each document counts for one of the entity's forms
            starts.setdefault(key, []).append(mention["start"])
            if mention.get("entity_name"):
                if (named := (key, str(mention["entity_name"]))) not in self._listed:
                    fields = {str(heading): as_cell(value) for heading, value in fields_of(mention).items()}
                    self._listed[named] = [to_json(fields), 0]
                self._listed[named][1] += 1
        if len(self._forms) + len(self._listed) > _BUFFERED:
            self._flush()
        return starts

    def count(self) -> int:
        """The entities of every type. Call it once all documents are added."""
        self._flush()
        if self._mentions == self._unidentified:
            warn("No mention in the input has an entity or a cluster. Give the output of link, cluster or resolve.")
        elif self._unidentified:
            say(
                f"Left out {counted(self._unidentified, 'mention')} with neither an entity nor a cluster. "
                "`homonym resolve` gives every mention one of them."
            )
        return int(self.database.execute("SELECT count(DISTINCT key) FROM forms").fetchone()[0])

    def entries(self) -> Iterator[tuple[int, list[Entry]]]:
        """In batches: how many entities were looked at, and those of the wanted types."""
        rows = self.database.execute(_FORMS)
        groups = (list(group) for _, group in itertools.groupby(rows, operator.itemgetter(0)))
        found, kept = Counter[str](), 0
        while batch := list(itertools.islice(groups, _ENTITIES_AT_A_TIME)):
            entries = _entries(batch)
            wanted = [entry for entry in entries if self._is_wanted(entry)]
            self.headings |= dict.fromkeys(heading for entry in wanted for heading in entry.fields)
            if not (kept := kept + len(wanted)):
                found.update(entry.type or "none" for entry in entries)
            yield len(batch), wanted
        if found and not kept:
            commonest = ", ".join(repr(type_) for type_, _ in found.most_common(10))
            warn(f"No entity has the --type {' or '.join(self._types)}. The commonest types are {commonest}.")

    def _is_wanted(self, entry: Entry) -> bool:
        """`place` takes in a `city`, but `city` no other place."""
        return not self._types or any(
            wanted.casefold() == (entry.type or "").casefold() or entry.kind & _broad_kind(wanted)
            for wanted in self._types
        )

    def _flush(self) -> None:
        self.database.executemany(
            "INSERT INTO forms VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (key, written, spelled, type) DO UPDATE SET "
            "mentions = mentions + excluded.mentions, documents = documents + excluded.documents",
            (
                (key, on_one_line(written), on_one_line(spelled), type_, *counts)
                for (key, written, spelled, type_), counts in self._forms.items()
            ),
        )
        self.database.executemany(
            "INSERT INTO listed VALUES (?, ?, ?, ?) ON CONFLICT (key, name) DO UPDATE SET "
            "mentions = mentions + excluded.mentions",
            ((*named, *facts) for named, facts in self._listed.items()),
        )
        self._forms.clear()
        self._listed.clear()


@contextlib.contextmanager
def open_register(types: str | Sequence[str] | None) -> Iterator[Register]:
    try:
        with contextlib.closing(sqlite3.connect("")) as database:
            yield Register(database, [types] if isinstance(types, str) else types or ())
    except sqlite3.OperationalError as error:
        raise scratch_error(error) from error


def _key(mention: Mention) -> str | None:
    if mention.get("entity") is not None:
        return f"{LINKED}{mention['entity']}"
    return None if mention.get("cluster") is None else f"{NEW}{mention['cluster']}"


def _type(mention: Mention) -> str:
    return as_cell(mention.get("entity_type") or mention.get("type") or "") or ""


def _broad_kind(type_: str) -> int:
    word = type_.casefold().replace("organisation", "organization")
    return 1 << TYPES.index(word) if word in TYPES else 0


def _entries(groups: list[list[Any]]) -> list[Entry]:
    """From each entity's rows of forms. One that the results do not name is named as a cluster is."""
    entries = []
    uses: dict[tuple[int, str], int] = {}
    for number, rows in enumerate(groups):
        forms, spellings, types = Counter[str](), Counter[str](), Counter[str]()
        for _, written, spelled, type_, mentions, *_ in sorted(
            rows, key=operator.itemgetter(6)
        ):  # the first wins a tie
            forms[written] += mentions
            spellings[spelled or rows[0][0][1:]] += mentions
            types[type_] += mentions
        key, *_, name, fields = rows[0]
        if name == key[1:] and _CODE.fullmatch(name) and name not in forms:  # the model knows it by its id alone
            name = None
        type_ = max(filter(None, types), key=types.__getitem__, default=None)
        variants = sorted(filter(None, forms), key=forms.__getitem__, reverse=True)
        uses |= {(number, spelled): count for spelled, count in spellings.items()}
        kind = OTHER if type_ == "other" else kind_of(type_)
        counts = forms.total(), sum(row[5] for row in rows)
        entries.append(Entry(key, name, type_, kind, *counts, variants, msgspec.json.decode(fields or "{}")))
    names = choose_names(uses, np.array([entry.kind & PERSON != 0 for entry in entries]))
    entries = [entry._replace(name=entry.name or name) for entry, name in zip(entries, names, strict=True)]
    unknown = [entry for entry in entries if not entry.kind]
    guessed = iter(guess_kinds([entry.name for entry in unknown], [entry.type or "" for entry in unknown]))
    return [entry if entry.kind else entry._replace(kind=next(guessed)) for entry in entries]
