"""A TEI file as a tree that knows where each part lies in the bytes, so that tags can be added and nothing else moves.

No XML library's tree keeps that, so this one is built from expat's events.
"""

import codecs
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, NoReturn
from xml.parsers import expat

from homonym.errors import InputError
from homonym.formats.source import MAX_RECORD, Source

NAMESPACE = "http://www.tei-c.org/ns/1.0"
DEEPEST = 200
MOST_ELEMENTS = 3_000_000

_ROOTS = ("TEI", "TEI.2", "teiCorpus", "teiCorpus.2", "listPerson", "listPlace", "listOrg", "listBibl")
_ROOT = re.compile(
    rb"(?>\xef\xbb\xbf|\s|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^\[>]*+(?:\[.*?\]\s*)?>)*+<(?:([\w.-]+):)?([\w.-]+)([^>]*)",
    re.DOTALL,
)
_DECLARED = re.compile(rb"""\s*<\?xml[^>]*encoding\s*=\s*["']((?!utf)[\w.-]+)""", re.IGNORECASE)
_TAG = re.compile(rb"""(?>[^>"']++|"[^"]*+"|'[^']*+')*+>""")
_BEFORE_XML = re.compile(rb"(?:\xef\xbb\xbf)?\s*")


class Text(NamedTuple):
    value: str
    start: int
    end: int
    is_literal: bool  # false for a character reference and a Windows line end, whose bytes are not the value's
    in_cdata: bool


@dataclass(slots=True, eq=False)
class Element:
    name: str
    attributes: dict[str, str]
    parent: "Element | None" = field(repr=False)
    line: int
    start: int
    content_start: int
    content_end: int = 0
    end: int = 0
    content: "list[Element | Text]" = field(default_factory=list, repr=False)

    def get(self, attribute: str) -> str:
        return self.attributes.get(attribute, "").strip()

    @property
    def id(self) -> str:
        return self.get("xml:id") or self.get("id")  # P4 has the second

    def children(self, *names: str) -> "list[Element]":
        return [each for each in self.content if isinstance(each, Element) and (not names or each.name in names)]

    def below(self, *names: str, outside: Collection[str] = ()) -> "Iterator[Element]":
        """In the file's order. Elements named in `outside` are not entered."""
        pending = self.children()[::-1]
        while pending:
            element = pending.pop()
            if not names or element.name in names:
                yield element
            if element.name not in outside:
                pending += element.children()[::-1]

    def ancestors(self) -> "Iterator[Element]":
        element = self.parent
        while element is not None:
            yield element
            element = element.parent


class Tree(NamedTuple):
    root: Element
    xml: bytes  # in UTF-8, whatever the file's encoding
    encoding: str  # in which `xml` gives the file's bytes again
    prefix: str  # of TEI's elements, with its colon


def is_tei(source: Source) -> bool:
    head = source.head[: 1 << 16]
    if b"\0" in head[:4] and b"<" in head[:512]:
        head = source.sample.encode(errors="replace")
    if not (root := _ROOT.match(head)):
        return False
    own_namespace = rb"xmlns%s\s*=\s*.%s" % (b":" + root[1] if root[1] else b"", re.escape(NAMESPACE.encode()))
    return root[2].decode() in _ROOTS or re.search(own_namespace, root[3]) is not None


def read_tree(source: Source) -> Tree:
    declared = _DECLARED.match(source.head)
    encoding = source.options.encoding or (declared[1].decode() if declared else source.encoding)
    content = source.content(MAX_RECORD)
    try:
        encoding = codecs.lookup(encoding).name.removesuffix("-sig")
        if encoding in ("utf-16", "utf-32"):  # so that the byte order and its mark stay as they are
            encoding += "-le" if content.startswith(codecs.BOM_UTF16_LE) else "-be"
        xml = content.decode(encoding).encode()
    except (LookupError, UnicodeError) as error:
        raise InputError(
            f"{source.name}: cannot be read as {encoding}. Name its encoding, as in --encoding cp1252."
        ) from error
    return parse(xml, source.name)._replace(encoding=encoding)


def parse(xml: bytes, name: str) -> Tree:
    return _Builder(xml, name).build()


class _Builder:
    def __init__(self, xml: bytes, name: str) -> None:
        self._xml, self._name = xml, name
        self._skipped = len(_BEFORE_XML.match(xml)[0])  # type: ignore[index]
        self._open = [Element("", {}, None, 0, 0, 0)]
        self._prefix, self._elements, self._in_cdata = "", 0, False
        self._parser = parser = expat.ParserCreate("utf-8")
        parser.specified_attributes = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler = self._text
        parser.StartCdataSectionHandler = parser.EndCdataSectionHandler = self._toggle_cdata
        parser.EntityDeclHandler = parser.SkippedEntityHandler = self._entity

    def build(self) -> Tree:
        try:
            self._parser.Parse(self._xml[self._skipped :], True)
        except expat.ExpatError as error:
            cause = expat.ErrorString(error.code)
            self._refuse(f"the XML is malformed or truncated at column {error.offset + 1}: {cause}. Mend it there.")
        (root,) = self._open[0].children()
        root.parent = None
        return Tree(root, self._xml, "utf-8", self._prefix)

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        self._elements += 1
        if len(self._open) > DEEPEST:
            self._refuse(f"the XML is nested over {DEEPEST} levels deep. Close its elements.")
        if self._elements > MOST_ELEMENTS:
            self._refuse(f"has more than the limit of {MOST_ELEMENTS:,} elements. Split it into smaller parts.")
        if self._elements == 1:
            self._prefix = name[: name.rfind(":") + 1]
        start, parent = self._parser.CurrentByteIndex + self._skipped, self._open[-1]
        line = self._parser.CurrentLineNumber
        element = Element(name.removeprefix(self._prefix), attributes, parent, line, start, self._tag_end(start))
        parent.content.append(element)
        self._open.append(element)

    def _end(self, name: str) -> None:
        element = self._open.pop()
        if self._xml.startswith(b"/>", element.content_start - 2):
            element.content_end = element.end = element.content_start
        else:
            element.content_end = self._parser.CurrentByteIndex + self._skipped
            element.end = self._tag_end(element.content_end)

    def _text(self, value: str) -> None:
        xml, start, content = self._xml, self._parser.CurrentByteIndex + self._skipped, self._open[-1].content
        if xml.startswith(b"&", start) and not self._in_cdata:
            content.append(Text(value, start, xml.index(b";", start) + 1, False, False))
        elif xml.startswith(b"\r", start):
            content.append(Text(value, start, start + 1 + xml.startswith(b"\r\n", start), False, self._in_cdata))
        else:
            content.append(Text(value, start, start + len(value.encode()), True, self._in_cdata))

    def _toggle_cdata(self) -> None:
        self._in_cdata = not self._in_cdata

    def _entity(self, name: str, *_: object) -> None:
        self._refuse(
            f"has the XML entity {name!r}, and entities are never expanded. "
            "If you trust the file, expand them first, as with xmllint --noent --loaddtd --dropdtd."
        )

    def _tag_end(self, start: int) -> int:
        return _TAG.match(self._xml, start).end()  # type: ignore[union-attr]

    def _refuse(self, cause: str) -> NoReturn:
        line = self._parser.CurrentLineNumber + self._xml.count(b"\n", 0, self._skipped)
        raise InputError(f"{self._name}, line {line}: {cause}")
