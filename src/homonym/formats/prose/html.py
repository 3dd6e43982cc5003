"""Web pages: their text without the markup. lxml only parses; nothing is fetched or run."""

import re
from collections.abc import Mapping
from typing import Any, cast

from homonym.formats.prose.parts import MAX_DEPTH, Parts, Text, day, known, too_deep
from homonym.formats.source import MAX_RECORD, Source, decoded
from homonym.records import Document, Located

_SUFFIXES = (".html", ".htm", ".xhtml", ".shtml")
_START = re.compile(rb"(?>\s|<\?xml[^>]*>|<!--(?>.*?-->))*+<(?:!doctype\s+html|html|head|body)[\s>]", re.I | re.S)
_CHARSET = re.compile(rb"<(?:meta\s[^<>]*?charset|\?xml\s[^<>]*?encoding)\s*=\s*[\"']?([\w.:-]+)", re.I)
_SPACES = re.compile(r"\s+")
_INVISIBLE = re.compile("[\xad\u200b\ufeff]")
_NOT_DISPLAYED = re.compile(r"display\s*:\s*none", re.I)

_UNSHOWN = {"script", "style", "template", "svg", "iframe", "noembed", "select", "datalist", "rt", "rp", "xml"}
_BLOCKS = (
    "address article aside blockquote body button caption center dd details dialog div dl dt fieldset figcaption "
    "figure footer form h1 h2 h3 h4 h5 h6 header hr legend li main menu nav ol p pre section summary table td "
    "textarea th title tr ul"
)
_GAPS = dict.fromkeys(_BLOCKS.split(), Text.PARAGRAPH) | dict.fromkeys(("img", "input", "label"), Text.SPACE)
# From the most to the least telling.
_DATES = (
    *("article:published_time", "datepublished", "citation_publication_date", "citation_date", "dcterms.created"),
    *("dcterms.issued", "dc.date.issued", "dcterms.date", "dc.date", "date", "pubdate"),
)
_LINKED_DATE = re.compile(r'"datePublished"\s*:\s*"([^"]*)')


def is_html(source: Source) -> bool:
    return source.suffix in _SUFFIXES or _START.match(source.ascii_head) is not None


def read_html(source: Source, identifier: str) -> Parts:
    yield Located(source.name, {"id": identifier, **from_html(_markup(source), source.name)})


def _markup(source: Source) -> str:
    content = source.content(MAX_RECORD)
    return decoded(content, source.name, declared_charset(content), source.options.encoding)


def declared_charset(content: bytes) -> str | None:
    found = _CHARSET.search(content[:8192])
    return found[1].decode() if found else None


def from_html(markup: str, place: str) -> Document:
    from lxml import etree

    page = _Page(place)
    parser = etree.HTMLParser(target=cast(Any, page), encoding="utf-8", no_network=True, huge_tree=True)
    parser.feed(markup.encode(errors="replace") or b" ")
    parser.close()
    date = next(filter(None, map(page.dates.get, _DATES)), None)
    return {"text": str(page.text), **known(title=" ".join("".join(page.title).split()), date=date)}


class _Page:
    """A target for lxml's parser, so that no tree is built."""

    def __init__(self, place: str) -> None:
        self._place = place
        self.text = Text(place)
        self.title: list[str] = []
        self.dates: dict[str, str] = {}
        self._open: list[str] = []
        self._unshown_from = self._preformatted = self._link_end = 0

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        self._open.append(tag)
        if len(self._open) > MAX_DEPTH:
            raise too_deep(self._place, MAX_DEPTH)
        if tag in ("meta", "time"):
            name = attributes.get("property") or attributes.get("name") or attributes.get("itemprop") or ""
            self._note_date(name.lower(), attributes.get("content") or attributes.get("datetime"))
        self._preformatted += tag == "pre"
        if self._unshown_from:
            return
        if tag in _UNSHOWN:
            self._unshown_from = len(self._open)
        elif tag == "br":
            self.text.line_break()
        elif tag in _GAPS:
            self.text.gap(_GAPS[tag])
        elif "hidden" in attributes or _NOT_DISPLAYED.search(attributes.get("style", "")):
            self._open[-1] = "div"  # a script may show it, but it is no part of the words around it
            self.text.gap(Text.PARAGRAPH)
        elif tag == "a" and self._link_end == self.text.length:  # a menu, spaced by its style sheet
            self.text.gap(Text.SPACE)

    def end(self, tag: str) -> None:
        self._preformatted -= tag == "pre"
        if tag == "a":
            self._link_end = self.text.length
        if self._unshown_from == len(self._open):
            self._unshown_from = 0
        elif not self._unshown_from and self._open and self._open[-1] in _GAPS:
            self.text.gap(_GAPS[self._open[-1]])
        del self._open[-1:]

    def data(self, data: str) -> None:
        if self._unshown_from:
            if self._open[-1] == "script" and (found := _LINKED_DATE.search(data)):
                self._note_date("datepublished", found[1])
            return
        if self._open[-1:] == ["title"]:
            self.title.append(data)
        if "sup" in self._open[-2:] and data[:1].isdigit():  # a note's number
            self.text.gap(Text.SPACE)
        data = _INVISIBLE.sub("", data)
        if not self._preformatted:
            self.text.add(_SPACES.sub(" ", data))
            return
        for number, line in enumerate(data.split("\n")):
            if number:
                self.text.line_break()
            self.text.add(line)

    def close(self) -> None:
        pass

    def _note_date(self, name: str, stamp: str | None) -> None:
        if name in _DATES and stamp and (date := stamp if re.fullmatch(r"[12]\d{3}", stamp) else day(stamp)):
            self.dates.setdefault(name, date)
