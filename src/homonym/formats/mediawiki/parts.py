"""Cut a dump into runs of whole pages, which workers can decompress and parse on their own."""

import bz2
import codecs
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO, NamedTuple

from homonym.errors import InputError
from homonym.formats.inputs import USUAL_COMPRESSION
from homonym.formats.mediawiki.header import HEADER_BYTES, read_head, read_site, truncated
from homonym.formats.mediawiki.site import Site
from homonym.storage.files import PathLike, open_input

PART_BYTES = 4 << 20
MAX_PAGE_BYTES = 64 << 20  # with all its revisions; Wikipedia allows 2 MB for one
MAX_PART_BYTES = 128 << 20  # what one part of a multistream file may decompress to
USE_CURRENT_PAGES = "Use a dump of current pages without their history, such as pages-articles."

_SEARCH_BYTES = 1 << 16
_BLOCK_BYTES = 1 << 20
_LONGEST_SEARCH = 16 << 20
_PAGE, _FOOTER = b"<page>", b"</mediawiki>"
_PAGE_START = re.compile(rb"<page[\s>]")
_STREAM_START = re.compile(rb"BZh[1-9]1AY&SY")


@dataclass(frozen=True)
class DumpPart:
    """Whole pages of a dump: a range of the file, or else the XML itself."""

    path: str
    site: Site
    start: int  # in the file on disk
    size: int  # bytes of that file which the part accounts for
    first: bool  # it starts with the header
    last: bool  # it ends with the closing tag
    compressed: bool = False
    xml: bytes | None = field(default=None, repr=False)


class _Cuts(NamedTuple):
    """Where a file can be entered in the middle."""

    pattern: re.Pattern[bytes]
    step: int
    compressed: bool


def split_dump(path: PathLike) -> Iterator[DumpPart]:
    """Parts of about 4 MB of XML each. Their boundaries depend on nothing but the file."""
    site, encoding = read_site(path), read_head(path).encoding
    name, size = str(Path(path).absolute()), Path(path).stat().st_size
    with Path(path).open("rb") as file:
        cuts = _find_cuts(file) if encoding == "utf-8" else None
        start = 0
        if cuts:
            _check_end(name, file, size, cuts)
            while (end := _find(file, cuts.pattern, start + cuts.step, size)) is not None:
                yield DumpPart(name, site, start, end - start, start == 0, end == size, cuts.compressed)
                if end == size:
                    return
                start = end
    # Past a very long page or stream, the rest is read in sequence too.
    yield from _split_in_sequence(name, site, _read_blocks(name, encoding, start), start, size)


def read_xml(part: DumpPart) -> bytes:
    """The part's `<page>` elements."""
    xml = part.xml
    if xml is None:
        try:
            with Path(part.path).open("rb") as file:
                file.seek(part.start)
                xml = file.read(part.size)
        except OSError as error:
            raise InputError(f"{part.path}: cannot be read: {error.strerror}. Every worker must see it.") from error
        if part.compressed:
            xml = _decompress(part.path, xml, part.start)
    if part.last:
        xml, footer, rest = xml.rpartition(_FOOTER)
        if not footer or b"<page" in rest or b"<mediawiki" in rest:
            raise truncated(part.path)
    if part.first:
        page = _PAGE_START.search(xml)
        xml = xml[page.start() :] if page else b""
    return xml


def name_page(xml: bytes | bytearray, position: int) -> str:
    """Words for the last page that starts before `position`, for a message."""
    start = xml.rfind(b"<title>", 0, position)
    title = xml[start + len(b"<title>") : start + 300].partition(b"<")[0].decode(errors="replace")
    return f'the page "{title}"' if start >= 0 else "a page"


def _find_cuts(file: BinaryIO) -> _Cuts | None:
    """Plain files are cut before a page, and multistream ones before a stream.

    A multistream file, as Wikimedia writes it, gives the header a stream of its own and ends each other one with a
    page. Parallel compressors write many streams too, but cut them anywhere.
    """
    data = file.read(2 * _BLOCK_BYTES)
    if data.removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"<"):
        return _Cuts(_PAGE_START, PART_BYTES, False)
    header, pages = bz2.BZ2Decompressor(), bz2.BZ2Decompressor()
    try:
        if _PAGE in header.decompress(data, HEADER_BYTES) or not header.eof:
            return None
        xml = pages.decompress(header.unused_data, _LONGEST_SEARCH)
    except OSError:
        return None
    if not (pages.eof and xml.rstrip().endswith(b"</page>")):
        return None
    ratio = len(xml) // (len(header.unused_data) - len(pages.unused_data))
    return _Cuts(_STREAM_START, max(1, PART_BYTES // max(ratio, USUAL_COMPRESSION)), True)


def _find(file: BinaryIO, pattern: re.Pattern[bytes], start: int, size: int) -> int | None:
    """The next match from `start` on, or the file's end, or None if both are far away."""
    for position in range(start, start + _LONGEST_SEARCH, _SEARCH_BYTES):
        if position >= size:
            return size
        file.seek(position)
        if found := pattern.search(file.read(_SEARCH_BYTES + len(pattern.pattern))):
            return position + found.start()
    return None


def _check_end(path: str, file: BinaryIO, size: int, cuts: _Cuts) -> None:
    """Notice a truncated file now, and not after hours of work."""
    start = file.seek(max(0, size - 2 * _BLOCK_BYTES))
    tail = file.read()
    if cuts.compressed:
        streams = [found.start() for found in _STREAM_START.finditer(tail)]
        if not streams:
            return
        tail = _decompress(path, tail[streams[-1] :], start + streams[-1])
    if _FOOTER not in tail:
        raise truncated(path)


def _decompress(path: str, data: bytes, start: int) -> bytes:
    pieces, room = [], MAX_PART_BYTES
    while data:
        stream = bz2.BZ2Decompressor()
        try:
            pieces.append(stream.decompress(data, room))
        except OSError as error:
            raise InputError(
                f"{path}: the compressed data after byte {start:,} is damaged. Download or copy it again."
            ) from error
        room -= len(pieces[-1])
        if room == 0:
            raise InputError(
                f"{path}: the data after byte {start:,} expands to over {MAX_PART_BYTES >> 20} MB. {USE_CURRENT_PAGES}"
            )
        if not stream.eof:
            raise truncated(path)
        data = stream.unused_data.lstrip(b"\0")
    return b"".join(pieces)


def _split_in_sequence(
    path: str, site: Site, blocks: Iterator[tuple[bytes, int]], start: int, size: int
) -> Iterator[DumpPart]:
    pending, first = bytearray(), start == 0
    for block, position in blocks:
        pending += block
        if len(pending) < PART_BYTES:
            continue
        cut = pending.rfind(_PAGE, max(1, len(pending) - len(block) - len(_PAGE)))
        if cut > 0:
            yield DumpPart(path, site, start, position - start, first, False, xml=bytes(pending[:cut]))
            del pending[:cut]
            start, first = position, False
        elif len(pending) > MAX_PAGE_BYTES + PART_BYTES:
            page = name_page(pending, len(pending))
            raise InputError(f"{path}: {page} is over {MAX_PAGE_BYTES >> 20} MB long. {USE_CURRENT_PAGES}")
    yield DumpPart(path, site, start, size - start, first, True, xml=bytes(pending))


def _read_blocks(path: str, encoding: str, start: int) -> Iterator[tuple[bytes, int]]:
    """The XML in UTF-8 from byte `start` of the file on, and how far the file has been read."""
    decoder = codecs.getincrementaldecoder(encoding)()
    with open_input(path) as stream, Path(path).open("rb") as file:
        source: BinaryIO | bz2.BZ2File = stream
        if start:
            file.seek(start)
            source = bz2.BZ2File(file) if isinstance(stream, bz2.BZ2File) else file
        while block := source.read(min(_BLOCK_BYTES, PART_BYTES)):
            try:
                block = block if encoding == "utf-8" else decoder.decode(block).encode()
            except UnicodeError as error:
                raise InputError(f"{path}: is not valid {encoding} ({error}). Export or download it again.") from error
            yield block, os.lseek(source.fileno(), 0, os.SEEK_CUR)
