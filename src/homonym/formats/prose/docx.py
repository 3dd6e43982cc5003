"""Word files, as they read with every tracked change accepted.

lxml parses their XML. python-docx would leave out insertions, notes, text boxes and content controls.
"""

import re
import zipfile
from collections.abc import Mapping
from typing import Any

from homonym.errors import InputError
from homonym.formats.prose.archive import open_zip, read_member
from homonym.formats.prose.parts import MAX_DEPTH, Enclosed, Parts, Text, day, handed_down, known, too_deep
from homonym.formats.source import MAX_RECORD, Source
from homonym.records import Located

_BODY = re.compile(r"word/document\d*\.xml")
_NOTES = re.compile(r"word/(footnotes|endnotes|comments)\d*\.xml")
_HEADERS, _FOOTERS = (re.compile(rf"word/{kind}\d*\.xml") for kind in ("header", "footer"))
_PROPERTIES = re.compile(r"docProps/core\.xml")
# Files that were pasted in whole.
_ENCLOSED = re.compile(r"word/(?:embeddings/)?([^/]+\.(?:docx|pdf|html?|mht))")

# Fallback repeats a text box for old programs; the others are deleted text, a ruby's reading and former formatting.
_SKIPPED = {"Fallback", "del", "moveFrom", "rt", "tabs", "pPrChange", "rPrChange", "sectPrChange"}
_NOTE_KINDS = ("footnote", "endnote", "comment")
_OFF = ("0", "false", "off")
_LONGEST_PAGE = 6000  # characters

_Notes = dict[tuple[str, str], str]  # by kind and id


def read_docx(source: Source, identifier: str) -> Parts:
    place = source.name
    with open_zip(source) as archive:

        def parse(pattern: re.Pattern[str], target: Any) -> bool:
            members = [member for member in archive.infolist() if pattern.fullmatch(member.filename)]
            for member in members:
                _parse(archive, member, target, place)
            return bool(members)

        notes, headers, footers = (_Passages(place) for _ in range(3))
        for pattern, passages in ((_NOTES, notes), (_HEADERS, headers), (_FOOTERS, footers)):
            parse(pattern, passages)
        body = _Body(place, notes.notes)
        body.add_paragraphs(headers.margins)
        if not parse(_BODY, body):
            raise InputError(f"{place}: is no Word document, or a damaged one. Save it again as DOCX.")
        body.add_paragraphs(footers.margins)
        parse(_PROPERTIES, properties := _Properties(place))
        enclosed = [(found[1], each) for each in archive.infolist() if (found := _ENCLOSED.fullmatch(each.filename))]
        if not (body.text.length or enclosed) and any(name.startswith("word/media/") for name in archive.namelist()):
            raise InputError(f"{place}: holds only pictures, such as scanned pages. Run OCR on it first.")
        title, date = properties.values.get("title", "").strip(), day(properties.values.get("created"))
        document = {"id": identifier, "text": str(body.text), **known(title=title, date=date, pages=body.pages())}
        yield Located(place, document)
        for name, member in enclosed:
            content = read_member(archive, member, place, MAX_RECORD)
            yield Enclosed(f"{place}/{name}", f"{identifier}/{name}", content, handed_down(document))


def _parse(archive: zipfile.ZipFile, member: zipfile.ZipInfo, target: Any, place: str) -> None:
    from lxml import etree

    parser = etree.XMLParser(target=target, resolve_entities=False, no_network=True, huge_tree=True)
    try:
        etree.fromstring(read_member(archive, member, place, MAX_RECORD), parser)
    except etree.XMLSyntaxError as error:
        raise InputError(f"{place}: is damaged ({member.filename}: {error}). Save it again as DOCX.") from error


class _Target:
    """For lxml's parser. Names lose their namespace, which differs between strict and transitional files."""

    def __init__(self, place: str) -> None:
        self.place = place
        self.open: list[str] = []
        self._skipped_from = 0

    def doctype(self, *declaration: object) -> None:
        raise InputError(f"{self.place}: declares XML entities, which Word never does, so it is not read.")

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        self.open.append(name := tag.rpartition("}")[2])
        if len(self.open) > MAX_DEPTH:
            raise too_deep(self.place, MAX_DEPTH)
        if self._skipped_from:
            return
        if name in _SKIPPED:
            self._skipped_from = len(self.open)
        else:
            self.enter(name, {key.rpartition("}")[2]: value for key, value in attributes.items()})

    def end(self, tag: str) -> None:
        if self._skipped_from == len(self.open):
            self._skipped_from = 0
        elif not self._skipped_from:
            self.leave(self.open[-1])
        self.open.pop()

    def data(self, data: str) -> None:
        if self.open and not self._skipped_from:
            self.characters(self.open[-1], data)

    def close(self) -> None:
        pass

    def enter(self, name: str, attributes: Mapping[str, str]) -> None:
        pass

    def leave(self, name: str) -> None:
        pass

    def characters(self, name: str, data: str) -> None:
        pass


class _Properties(_Target):
    def __init__(self, place: str) -> None:
        super().__init__(place)
        self.values: dict[str, str] = {}

    def characters(self, name: str, data: str) -> None:
        self.values[name] = self.values.get(name, "") + data


class _Story(_Target):
    """Paragraphs, in or out of tables. A text box follows the paragraph that it is anchored in."""

    def __init__(self, place: str) -> None:
        super().__init__(place)
        self.text = Text(place)
        self.waiting: list[str] = []  # for the paragraph's end
        self.around: list[Text] = []  # the texts that the open text boxes interrupt

    def add_paragraphs(self, paragraphs: list[str]) -> None:
        for paragraph in dict.fromkeys(paragraphs):
            self.text.add(paragraph)
            self.text.gap(Text.PARAGRAPH)

    def enter(self, name: str, attributes: Mapping[str, str]) -> None:
        if name in ("br", "cr", "tab", "ptab"):
            self.text.line_break()
        elif name == "noBreakHyphen":
            self.text.add("-")
        elif name == "txbxContent":
            self.around.append(self.text)
            self.text = Text(self.place)

    def leave(self, name: str) -> None:
        if name == "txbxContent":
            self.waiting.append(str(self.text))
            self.text = self.around.pop()
        elif name == "p":
            self.text.gap(Text.PARAGRAPH)
            if not self.around:
                self.add_paragraphs(self.waiting)
                self.waiting.clear()

    def characters(self, name: str, data: str) -> None:
        if name == "t":
            self.text.add(data.replace("\xa0", " ").replace("\xad", ""))


class _Passages(_Story):
    """Notes and comments, or headers and footers."""

    def __init__(self, place: str) -> None:
        super().__init__(place)
        self.notes: _Notes = {}
        self.margins: list[str] = []
        self._id = ""

    def enter(self, name: str, attributes: Mapping[str, str]) -> None:
        super().enter(name, attributes)
        if name in _NOTE_KINDS:
            self._id = attributes.get("id", "")

    def leave(self, name: str) -> None:
        super().leave(name)
        if name in _NOTE_KINDS:
            self.notes[name, self._id], self.text = str(self.text), Text(self.place)
        elif name in ("hdr", "ftr"):
            self.margins.append(str(self.text))
            self.text = Text(self.place)


class _Body(_Story):
    """A note follows the paragraph that refers to it. Word marks where each page began when it saved the file."""

    def __init__(self, place: str, notes: _Notes) -> None:
        super().__init__(place)
        self._notes = notes
        self._starts = [0]
        self._is_laid_out = False
        self._breaks = 0  # since the last text
        self._before_row = self._in_cell = 0  # pages before this row of a table, and breaks in this cell
        self._rows = 0  # that are open

    def pages(self) -> list[dict[str, int]]:
        """Nothing, if the file does not tell them: other programs mark only the breaks that an author forced."""
        ends = [*self._starts[1:], self.text.length]
        longest = max(end - start for start, end in zip(self._starts, ends, strict=True))
        if not self._is_laid_out and (len(self._starts) == 1 or longest > _LONGEST_PAGE):
            return []
        numbers = {start: number for number, start in enumerate(self._starts, 1)}
        return [{"start": start, "page": number} for start, number in numbers.items()]

    def enter(self, name: str, attributes: Mapping[str, str]) -> None:
        super().enter(name, attributes)
        if name.endswith("Reference"):
            self.waiting.append(self._notes.pop((name.removesuffix("Reference"), attributes.get("id", "")), ""))
        elif self.around:
            return
        elif name == "br" and attributes.get("type") == "page":
            self._breaks += 1
        elif name == "pageBreakBefore" and attributes.get("val") not in _OFF and self.text.length:
            self._breaks = self._breaks or 1
        elif name == "lastRenderedPageBreak":
            self._is_laid_out = True
            self._in_cell += 1
            # Each cell of a row that a page ends in has the mark.
            if not self._rows or self._before_row + self._in_cell > len(self._starts):
                self._breaks = self._breaks or 1
        elif name == "tr":
            self._before_row = self._before_row if self._rows else len(self._starts)
            self._rows += 1
        elif name == "tc" and self._rows == 1:
            self._in_cell = 0

    def leave(self, name: str) -> None:
        super().leave(name)
        self._rows -= name == "tr" and not self.around

    def characters(self, name: str, data: str) -> None:
        before = self.text.length
        super().characters(name, data)
        if self._breaks and not self.around and self.text.length > before:
            self._starts += [self.text.last_start] * self._breaks
            self._breaks = 0
