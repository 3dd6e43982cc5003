"""The text of an element as one would read it out, and where each of its words came from."""

import re
from typing import Any, NamedTuple

from homonym.formats.tei.tree import Element, Text


def names(spaced: str) -> frozenset[str]:
    return frozenset(spaced.split())


REGISTERS = names("listPerson listPlace listOrg listBibl listEvent listObject listNym listRelation")
NAME_PARTS = names("forename surname roleName addName nameLink genName")
_UNREAD = REGISTERS | names(
    """teiHeader facsimile standOff del surplus fw figDesc metamark index interp interpGrp certainty precision respons
    witDetail wit listWit listApp graphic binaryObject formula fs egXML geo am desc person personGrp place org"""
)
_BLOCKS = names(
    """text front body back group floatingText div div1 div2 div3 div4 div5 div6 div7 p ab head l lg list item label
    opener closer dateline salute signed postscript address addrLine byline trailer argument epigraph sp speaker stage
    u table row cell figure titlePage titlePart docTitle docAuthor docImprint castList castItem entry line zone note"""
)
_BREAKS = names("lb pb cb gb")
_LINES_MATTER = names("opener closer dateline salute signed address addrLine titlePage byline")
_SPACED = names("space gap cit")
_NAMES = names("persName placeName orgName rs name")
_PREFERRED = ("corr", "expan", "reg", "ex", "lem")
_RUN = re.compile(r"(\s+)|(\S+)")
_HYPHENS = "-¬⸗‐=\xad"
_AFTER_OPEN_HYPHEN = names("und oder u. and or en of")  # `Ost- und Westbahn`


class Word(NamedTuple):
    """Characters without a space, from one run of text."""

    start: int  # in the transcript
    value: str
    text: Text
    offset: int  # of its first byte in the file
    parent: Element


class Transcript:
    """A note is moved behind its paragraph, since it would part a sentence or a name."""

    def __init__(self, *elements: Element, notes: bool = True) -> None:
        self.words: list[Word] = []
        self.pages: list[dict[str, Any]] = []
        self._parts: list[str] = []
        self._ranges: dict[Element, tuple[int, int]] = {}  # of words
        self._notes: list[tuple[Element, int | str | None]] = []
        self._with_notes, self._length = notes, 0
        self._page: int | str | None = None
        self._page_breaks = self._in_names = 0
        self._gap = self._kept = ""  # what markup puts before the next word, and the spaces under xml:space
        self._broken = self._joined = False  # whether a line has ended since the last word, and inside a word
        for element in elements:
            self._read(element, preserve=False)
            self._read_notes()
            self._gap = "\n"
        self.text = "".join(self._parts) + self._kept

    def span(self, element: Element) -> tuple[int, int] | None:
        """None if it added nothing to the text."""
        if (found := self._ranges.get(element)) is None:
            return None
        last = self.words[found[1] - 1]
        start, end = self.words[found[0]].start, last.start + len(last.value)
        return (start, end) if start < end else None

    def _read(self, element: Element, preserve: bool) -> None:
        name, first = element.name, len(self.words)
        preserve = element.attributes.get("xml:space", "preserve" if preserve else "") == "preserve"
        self._part(name)
        if (name in NAME_PARTS or name == "w") and self._follows_word():  # these often stand without a space
            self._gap = self._gap or " "
        self._in_names += name in _NAMES
        for child in _reading(element):
            if isinstance(child, Text):
                self._add(child, element, preserve)
            elif child.name in _BREAKS or child.get("break") == "no":
                self._break(child)
            elif child.name == "note":
                self._notes += [(child, self._page)] * self._with_notes
            elif is_read(child):
                self._read(child, preserve)
            else:
                for page_break in child.below("pb") if child.name == "del" else ():
                    self._turn_page(page_break)
        self._in_names -= name in _NAMES
        if len(self.words) > first:
            self._ranges[element] = first, len(self.words)
        self._part(name)
        if name in _BLOCKS and not self._in_names:
            self._read_notes()

    def _read_notes(self) -> None:
        notes, page, self._notes = self._notes, self._page, []
        for note, self._page in notes:
            self._read(note, preserve=False)
        self._page = page

    def _part(self, name: str) -> None:
        if name in _BLOCKS and not self._in_names:
            self._gap, self._broken, self._joined = "\n", False, False
        elif name in _BLOCKS or name in _SPACED:
            self._gap = self._gap or " "

    def _follows_word(self) -> bool:
        return bool(self.words) and self.words[-1].value[-1:] not in "-'’([„“\"«»"

    def _break(self, element: Element) -> None:
        if element.name == "pb":
            self._turn_page(element)
        if self._gap == "\n":
            return
        self._broken = True
        self._joined |= element.get("break") == "no"
        ends_line = element.name == "lb" and element.parent is not None and element.parent.name in _LINES_MATTER
        self._gap = "\n" if ends_line and not (self._in_names or self._joined) else " "

    def _turn_page(self, element: Element) -> None:
        if not self._page_breaks and self.words and not element.get("n"):  # the first page had no `pb`
            self._page_breaks, self.pages = 1, [{"start": 0, "page": 1}]
        self._page_breaks += 1
        label = element.get("n") or str(self._page_breaks)
        self._page = int(label) if re.fullmatch("[1-9][0-9]{0,8}", label) else label

    def _add(self, text: Text, parent: Element, preserve: bool) -> None:
        offset, position = text.start, 0
        for run in _RUN.finditer(text.value):
            if run[1] and preserve:
                self._kept += run[1]
            elif run[1]:
                self._gap = self._gap or " "
            else:
                offset += len(text.value[position : run.start()].encode())
                position = run.start()
                self._add_word(run[2], text, offset, parent)

    def _add_word(self, value: str, text: Text, offset: int, parent: Element) -> None:
        gap = self._kept or (self._gap if self.words else "")
        if self.words and (self._joined or (self._broken and not self._kept)) and self._join(value):
            gap = ""
        start = self._length + len(gap)
        if self._page is not None and (not self.pages or self.pages[-1]["page"] != self._page):
            self.pages.append({"start": start if self.words else 0, "page": self._page})
        self.words.append(Word(start, value, text, offset, parent))
        self._parts += gap, value
        self._length = start + len(value)
        self._gap = self._kept = ""
        self._broken = self._joined = False

    def _join(self, following: str) -> bool:
        """Whether a word goes on in the next line. Its hyphen is then dropped, unless a capital follows."""
        last = self.words[-1]
        before = "".join(self._parts[-3:])[-2:]
        has_hyphen = len(before) == 2 and before[0].isalpha() and before[1] in _HYPHENS
        if not self._joined and (not has_hyphen or following in _AFTER_OPEN_HYPHEN):
            return False
        if has_hyphen and (following[0].islower() or before[1] in "¬\xad"):
            self.words[-1], self._parts[-1] = last._replace(value=last.value[:-1]), last.value[:-1]
            self._length -= 1
        return True


def is_read(element: Element) -> bool:
    if element.name == "list":  # of things that are neither persons nor places
        return not any(item.id and item.children("name") for item in element.children("item"))
    if element.name == "del":
        return element.parent is not None and element.parent.name == "restore"
    return element.name not in _UNREAD


def text_of(element: Element) -> str:
    """On one line, and without notes."""
    return " ".join(Transcript(element, notes=False).text.split())


def _reading(element: Element) -> list[Element | Text]:
    """Of alternatives, the editor's. The spaces between them are only layout."""
    if element.name in ("choice", "app", "rdgGrp"):
        options = [child for child in element.children() if child.name not in ("note", "wit", "witDetail")]
        best = [child for child in options if child.name in _PREFERRED or child.children("lem")] or options
        return [*best[:1], *element.children("note")]
    if element.name == "subst":
        return [*element.children()]
    return element.content
