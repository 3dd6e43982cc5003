"""Mentions as edits to a file's bytes: tags around a name, and attributes on a name that has its tags."""

import bisect
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from homonym.formats.tei.documents import digest_of
from homonym.formats.tei.marks import NAMING, NEW, Mark, marks_in, type_of
from homonym.formats.tei.markup import NAME_ELEMENTS, attributes
from homonym.formats.tei.pointers import Pointers, id_of_key, is_address, is_xml_id, to_xml_id
from homonym.formats.tei.transcript import NAME_PARTS, Transcript, Word, names
from homonym.formats.tei.tree import Element, Tree
from homonym.records import Mention
from homonym.text.kinds import kind_of

# The schema allows no name inside these, so a name takes in all of one.
_INDIVISIBLE = names("w c g pc m ex idno code")
_ALTERNATIVES = names("choice subst app rdgGrp")
# A name's tags go around these even if they hold nothing else.
_WITHIN_NAMES = _INDIVISIBLE | NAME_PARTS | names("choice subst abbr expan settlement country region")
_PHRASES = (
    _WITHIN_NAMES
    | _ALTERNATIVES
    | names("hi emph foreign seg add supplied unclear damage restore sic corr orig reg lem rdg num distinct mod")
)
_ATTRIBUTE = re.compile(rb"""(?<=\s)([^\s=]+)\s*=\s*(?:"[^"]*"|'[^']*')""")


class Edit(NamedTuple):
    start: int
    end: int
    text: str


class _Piece(NamedTuple):
    """Bytes that one pair of tags can enclose."""

    start: int
    end: int
    parent: Element


def edited(xml: bytes, edits: Iterable[Edit], start: int = 0, end: int | None = None) -> bytes:
    """Edits at one place keep their order."""
    parts = []
    for edit in sorted(edits, key=lambda edit: edit[:2]):
        parts += [xml[start : edit.start], edit.text.encode()]
        start = edit.end
    return b"".join([*parts, xml[start:end]])


class Marker:
    """Collects the edits of one file. `register` is the path from there to the file of the new entities."""

    def __init__(self, tree: Tree, register: str = "") -> None:
        self.edits: list[Edit] = []
        self.unplaced = 0
        self._tree, self._register, self._pointers = tree, register, Pointers(tree.root)
        self._digest, self._habits = digest_of(tree)[:6], self._find_habits()

    def mark(
        self, part: Element, transcript: Transcript, mentions: list[Mention], no_names: list[list[int]]
    ) -> list[Mention]:
        """Returns the mentions that were written. A name that has an id keeps it, unless a person decided otherwise."""
        marks = {(mark.start, mark.end): mark for mark in marks_in(part, transcript, self._pointers)}
        for span in [span for span in marks if list(span) in no_names]:
            self._unmark(marks.pop(span).element)
        taken = bytearray(len(transcript.text))
        for start, end in marks:
            taken[start:end] = b"\1" * (end - start)
        starts, written = [word.start for word in transcript.words], []
        tags: list[tuple[int, int, int, str]] = []
        open_pieces: list[_Piece] = []
        by_span = {(mention["start"], mention["end"]): mention for mention in mentions}
        for (start, end), mention in sorted(by_span.items(), key=lambda each: (each[0][0], -each[0][1])):
            if mark := marks.get((start, end)):
                pointer = self._pointer(mention, kind_of(type_of(mark.element)))
                is_doubtful = mark.score is not None or mention.get("entity") not in mark.ids
                overrules = bool(mention.get("decided") and mark.ids and is_doubtful)
                if overrules or (pointer and (mark.is_new or not mark.ids)):
                    self._point(mark, pointer, overrules)
                    written.append(mention)
                continue
            if any(taken[start:end]):
                continue
            words = transcript.words[max(bisect.bisect_right(starts, start) - 1, 0) : bisect.bisect_left(starts, end)]
            pieces = _pieces(words, start, end, transcript)
            open_pieces = [piece for piece in open_pieces if not pieces or piece.end > pieces[0].start]
            if not pieces or any(_cross(one, other) for one in pieces for other in open_pieces):
                self.unplaced += 1
                continue
            open_pieces += pieces
            written.append(mention)
            for piece, (opening, closing) in zip(pieces, self._tags(mention, pieces, len(written)), strict=True):
                # At one place, closing tags come first. The inner name opens last, and closes first.
                order = (piece.start - piece.end) * len(by_span) + len(written)
                tags += [(piece.start, 1, order, opening), (piece.end, 0, -order, closing)]
        self.edits += [Edit(place, place, tag) for place, _, _, tag in sorted(tags)]
        return written

    def _tags(self, mention: Mention, pieces: list[_Piece], number: int) -> Iterator[tuple[str, str]]:
        """The pieces of a name that crosses markup are chained with `next` and `prev`."""
        kind = kind_of(mention.get("type"))
        own = self._pointer(mention, kind)
        name = NAME_ELEMENTS.get(kind) or ("rs" if own else "name")
        if kind not in NAME_ELEMENTS and isinstance(type_ := mention.get("type"), str):
            own = ({"type": word} if (word := "_".join(re.findall(r"\w+", type_))) else {}) | own
        name = self._tree.prefix + name
        ids = [f"name-{self._digest}-{piece.start}-{number}" for piece in pieces]
        for place, identifier in enumerate(ids):
            chain = {"xml:id": identifier} if len(ids) > 1 else {}
            chain |= {"prev": f"#{ids[place - 1]}"} if place else {}
            chain |= {"next": f"#{ids[place + 1]}"} if place + 1 < len(ids) else {}
            yield f"<{name}{attributes(own | chain)}>", f"</{name}>"

    def _pointer(self, mention: Mention, kind: int) -> dict[str, str]:
        is_new = mention.get("entity") is None
        if (identifier := mention.get("cluster" if is_new else "entity")) is None:
            return {}
        spelled = to_xml_id(identifier := str(identifier))
        if is_new:
            return ({"ref": f"{self._register}#{spelled}"} if is_xml_id(spelled) else {"key": spelled}) | {"ana": NEW}
        pointer = {"key": spelled}
        if is_xml_id(spelled):
            name, before, after = self._habits.get(kind) or self._habits.get(None) or ("ref", "#", "")
            pointer = {name: before + spelled + after}
        elif is_address(spelled) and self._pointers.id_of(spelled) == identifier:
            pointer = {"ref": spelled}
        if isinstance(score := mention.get("score"), int | float) and 0 <= score <= 1:
            most = 1 if mention.get("decided") or mention.get("kept") else 0.99  # only a person's answer is a label
            pointer["cert"] = f"{min(score, most):.2f}"
        return pointer

    def _find_habits(self) -> dict[int | None, tuple[str, str, str]]:
        """How the file points to each kind of entity, such as `ref="persons.xml#…"`, and under None, to all kinds."""
        counts: Counter[tuple[int, str, str, str]] = Counter()
        for element in self._tree.root.below(*NAMING):
            if NEW in element.get("ana"):
                continue
            for name, read in (("ref", self._pointers.id_of), ("key", id_of_key)):
                value = element.get(name)
                if " " not in value and is_xml_id(found := read(value)) and found in value:
                    before, _, after = value.rpartition(found)
                    counts[kind_of(type_of(element)), name, before, after] += 1
                    break
        habits: dict[int | None, tuple[str, str, str]] = {}
        for (kind, name, before, after), _ in counts.most_common():
            habits.setdefault(kind, (name, before, after))
            if before in ("", "#"):  # the file of persons is not that of places
                habits.setdefault(None, (name, before, after))
        return habits

    def _unmark(self, element: Element) -> None:
        """Something may point to its id, which therefore stays."""
        seg = f"{self._tree.prefix}seg"
        opening, closing = (f"<{seg}{attributes({'xml:id': element.id})}>", f"</{seg}>") if element.id else ("", "")
        self.edits += [
            Edit(element.start, element.content_start, opening),
            Edit(element.content_end, element.end, closing),
        ]

    def _point(self, mark: Mark, values: dict[str, str], overrules: bool) -> None:
        """An empty `ref` or `key` is filled in, and a pointer to an earlier run's cluster is replaced."""
        element, place = mark.element, mark.element.content_start - 1
        analyses = [each for each in element.get("ana").split() if each != NEW] + values.pop("ana", "").split()
        outdated = ("ref", "key", "cert") if mark.is_new or overrules else ()
        values = dict.fromkeys(outdated, "") | values | {"ana": " ".join(analyses)}
        for name, value in values.items():
            written = attributes({name: value}) if value else ""
            if name not in element.attributes:
                self.edits.append(Edit(place, place, written))
            elif (name != "cert" or (overrules and mark.score is not None)) and value != element.get(name):
                self.edits.append(changed_attribute(self._tree, element, name, written))


def changed_attribute(tree: Tree, element: Element, name: str, written: str) -> Edit:
    found = _ATTRIBUTE.finditer(tree.xml, element.start, element.content_start)
    old = next(each for each in found if each[1].decode() == name)
    return Edit(old.start() - (not written), old.end(), written.lstrip())  # a removed one takes its space along


def _pieces(words: list[Word], start: int, end: int, transcript: Transcript) -> list[_Piece]:
    """As few as the markup allows. There are none for a span of spaces, or in a CDATA section."""
    pieces: list[_Piece] = []
    for word in words:
        low, high = max(start - word.start, 0), min(end - word.start, len(word.value))
        if low >= high:
            continue
        if (element := _taken_in(word.parent, start, end, transcript)) and element.parent:
            piece = _Piece(element.start, element.end, element.parent)
        elif word.text.in_cdata:
            return []
        elif word.text.is_literal:
            first, last = (word.offset + len(word.value[:place].encode()) for place in (low, high))
            piece = _Piece(first, last, word.parent)
        else:
            piece = _Piece(word.text.start, word.text.end, word.parent)
        if pieces and pieces[-1].parent is piece.parent and pieces[-1].start <= piece.start:
            piece = piece._replace(start=pieces.pop().start)
        pieces.append(piece)
    return pieces


def _taken_in(innermost: Element, start: int, end: int, transcript: Transcript) -> Element | None:
    """The outermost element around a word that goes inside the name's tags."""
    found = None
    for element in itertools.chain([innermost], innermost.ancestors()):
        if element.name not in _PHRASES or element.parent is None:
            break
        low, high = transcript.span(element) or (start, end)
        fits = start <= low and high <= end and (element.name in _WITHIN_NAMES or (low, high) != (start, end))
        if (fits or element.name in _INDIVISIBLE) and element.parent.name not in _ALTERNATIVES:
            found = element
    return found


def _cross(one: _Piece, other: _Piece) -> bool:
    return one.start < other.start < one.end < other.end or other.start < one.start < other.end < one.end
