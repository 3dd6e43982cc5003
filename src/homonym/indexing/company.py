"""Who appears with whom: two entities are together when one stretch of a document mentions both."""

import bisect
import itertools
import re
from collections.abc import Iterator

import msgspec

from homonym.formats.graphs import Edge, Node
from homonym.formats.locators import pages_of
from homonym.formats.tabular.extra import extra_columns
from homonym.indexing.register import LINKED, NEW, Register, decode_entry
from homonym.records import Document
from homonym.runtime.progress import progress

WITHIN = ("passage", "paragraph", "page", "document")
NODE_COLUMNS: dict[str, type] = {"type": str, "status": str, "mentions": int, "documents": int}

_SHORT = 6000  # characters: a letter, a news item or a page is one passage
_PASSAGE = 2000  # a longer text is cut about this often, as a book is into pages
_BLANK_LINE = re.compile(r"\n[ \t]*+\r?\n\s*+|\r\r+|[\f\u2029]")
_LINE_BREAK = re.compile(r"[\r\n]\s*+")
_BREAKS = (_BLANK_LINE, re.compile(r"[.!?]\s+|[。！？]"), re.compile(r"\s+"))
_SCHEMA = """
CREATE TABLE seen (key, stretch, document);
CREATE TABLE nodes (number INTEGER PRIMARY KEY, key UNIQUE, id, name, entry);
CREATE TABLE present (stretch, node, document, PRIMARY KEY (stretch, node)) WITHOUT ROWID;
CREATE TABLE edges (source, target, weight, documents);
"""
_NEIGHBOURS = """
INSERT INTO edges SELECT ?1, other.node, count(*), count(DISTINCT own.document)
FROM present own JOIN present other ON other.stretch = own.stretch AND other.node > ?1
WHERE own.node = ?1 GROUP BY other.node HAVING count(*) >= ?2
"""
_HEAVIEST_FIRST = """
SELECT a.id, b.id, weight, documents, a.name, b.name FROM edges
JOIN nodes a ON a.number = source JOIN nodes b ON b.number = target ORDER BY weight DESC, source, target
"""


class Graph:
    def __init__(self, register: Register, within: str) -> None:
        self.register, self._database, self._within = register, register.database, within
        self.order = self.size = self._stretches = 0  # the nodes, and the edges
        self._database.executescript(_SCHEMA)

    def add(self, document: Document) -> None:
        if len(found := self.register.add(document)) < 2:
            return
        cuts, first = cuts_of(document, self._within), self._stretches
        self._stretches += len(cuts) + 1
        seen = {(key, first + bisect.bisect_right(cuts, start)) for key, starts in found.items() for start in starts}
        self._database.executemany(f"INSERT INTO seen VALUES (?, ?, {self.register.documents})", seen)

    def connect(self, min_weight: int) -> Iterator[Edge]:
        """The edges, sorted by the time that this returns."""
        execute = self._database.execute
        with progress("Naming", self.register.count()) as advance:
            for count, entries in self.register.entries():
                rows = [(entry.key, entry.id, entry.name, msgspec.json.encode(entry)) for entry in entries]
                self._database.executemany("INSERT INTO nodes VALUES (NULL, ?, ?, ?, ?)", rows)
                self.order += len(rows)
                advance(count)
        execute(
            "UPDATE nodes SET id = id || ' (new)' WHERE key = ? || id AND ? || id IN (SELECT key FROM nodes)",
            (NEW, LINKED),
        )
        with progress("Connecting", self.order) as advance:
            execute("INSERT INTO present SELECT stretch, number, document FROM seen JOIN nodes USING (key)")
            execute("CREATE INDEX present_by_node ON present (node, document)")
            for node in range(1, self.order + 1):
                self.size += execute(_NEIGHBOURS, (node, min(min_weight, self._stretches + 1))).rowcount
                advance(1)
        return map(Edge._make, execute(_HEAVIEST_FIRST))

    def nodes(self) -> tuple[dict[str, type], Iterator[Node]]:
        """Their attributes, and the nodes."""
        extra = extra_columns(self.register.headings, [*NODE_COLUMNS, "label"])

        def each() -> Iterator[Node]:
            for id_, stored in self._database.execute("SELECT id, entry FROM nodes"):
                entry = decode_entry(stored)
                own = [getattr(entry, name) for name in NODE_COLUMNS]
                yield Node(id_, entry.name, [*own, *map(entry.fields.get, extra)])

        return NODE_COLUMNS | dict.fromkeys(extra.values(), str), each()


def cuts_of(document: Document, within: str) -> list[int]:
    """The offsets at which one stretch ends and the next begins."""
    text = document["text"]
    if within == "document" or (within == "passage" and len(text) <= _SHORT):
        return []
    if within == "paragraph":  # without blank lines, each line is one
        return [
            found.end() for found in (_BLANK_LINE if _BLANK_LINE.search(text.strip()) else _LINE_BREAK).finditer(text)
        ]
    pages = [start for start in pages_of(document).starts if 0 < start < len(text)]
    if within == "page":
        return pages
    return [cut for page in itertools.pairwise([0, *pages, len(text)]) for cut in _passages(text, *page)]


def _passages(text: str, start: int, end: int) -> Iterator[int]:
    """Where each ends: with a paragraph, or else a sentence, or else a word."""
    if end - start > _SHORT:
        while end - start > 1.5 * _PASSAGE:
            low, high = start + _PASSAGE, min(start + 2 * _PASSAGE, end)
            start = next((found.end() for mark in _BREAKS if (found := mark.search(text, low, high))), low)
            yield start
    yield end
