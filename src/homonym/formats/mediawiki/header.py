"""The start of a dump: whether it is one, its encoding, and its wiki."""

import codecs
import re
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from homonym.errors import InputError
from homonym.formats.mediawiki.site import Site, site_from_header
from homonym.storage.files import PathLike, open_input

HEADER_BYTES = 1 << 18
_USUAL_HEADER_BYTES = 1 << 14

_PROLOGUE = re.compile(r"(?>\s++|<\?.*?\?>|<!--.*?-->)*+", re.DOTALL)
_DUMP_START = re.compile(r"<(?:!DOCTYPE\s+)?mediawiki[\s>\[]")
_HEADER_END = re.compile(r"<page[\s>]|</mediawiki>")
_DECLARED_ENCODING = re.compile(rb"""<\?xml[^>]*encoding=["'](?!utf)([\w-]+)""", re.IGNORECASE)


class Head(NamedTuple):
    """The first part of a file, after any XML declaration and comments."""

    text: str
    encoding: str


def is_dump(path: PathLike) -> bool:
    """Whether the file holds a MediaWiki export, whatever its name and compression."""
    return Path(path).is_file() and bool(_DUMP_START.match(read_head(path).text))


def read_site(path: PathLike) -> Site:
    """What the dump's header says about its wiki."""
    head = read_head(path).text
    if head.startswith("<!DOCTYPE"):
        raise InputError(f"{path}: has a DOCTYPE, which MediaWiki never writes and homonym does not read. Remove it.")
    if not _DUMP_START.match(head):
        raise InputError(f"{path}: expected a MediaWiki dump, which starts with <mediawiki>; found {head[:30]!r}.")
    end = _HEADER_END.search(head)
    if end is None:
        raise truncated(path)
    try:
        return site_from_header(ElementTree.fromstring(head[: end.start()] + "</mediawiki>"))
    except (ElementTree.ParseError, UnicodeError) as error:
        raise InputError(f"{path}: the header is malformed XML ({error}). Export or download it again.") from error


def read_head(path: PathLike) -> Head:
    """It is asked for several times before any task starts, so no more is decompressed than the header needs."""
    with open_input(path) as stream:
        head = _decoded(path, start := stream.read(_USUAL_HEADER_BYTES))
        if _DUMP_START.match(head.text) and _HEADER_END.search(head.text):
            return head
        return _decoded(path, start + stream.read(HEADER_BYTES - len(start)))


def _decoded(path: PathLike, head: bytes) -> Head:
    """As XML prescribes, a file is in UTF-8 unless a byte order mark or its declaration says otherwise."""
    declared = _DECLARED_ENCODING.match(head)
    encoding = declared[1].decode() if declared else "utf-8"
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "utf-16"
    try:
        text = head.decode(encoding, "replace").removeprefix("\ufeff")
    except (LookupError, UnicodeError) as error:
        raise InputError(f"{path}: declares the unknown encoding {encoding}. Save it as UTF-8.") from error
    return Head(_PROLOGUE.sub("", text, count=1), encoding)


def truncated(path: PathLike) -> InputError:
    return InputError(f"{path}: the dump is truncated: it ends before </mediawiki>. Download or copy it again.")
