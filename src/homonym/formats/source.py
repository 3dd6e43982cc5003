"""An open input file: its first bytes to recognise it by, its encoding, and the limits on its size."""

import codecs
import contextlib
import functools
import io
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

from homonym.errors import InputError
from homonym.formats.options import ReadOptions
from homonym.formats.rejects import warn
from homonym.runtime.progress import Advance
from homonym.storage.files import STANDARD_STREAM, PathLike, decompressed, open_input

MEGABYTE = 1 << 20
MAX_RECORD = 128 * MEGABYTE  # a line, a cell or a text file
MAX_WHOLE_FILE = 1024 * MEGABYTE  # of a format that cannot be streamed
MAX_EXPANSION = 1000  # text compresses about 5 to 1
FREE_EXPANSION = 32 * MEGABYTE
# For what a library unpacks into many objects at once. Deflate itself cannot do much over 1,000 to 1.
PACKAGE_EXPANSION = 250, 8 * MEGABYTE
LINE_OVERHEAD = 128  # bytes that Python spends on a numbered line
WIDE_MARKS = codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE

_HEAD = MEGABYTE
_MAX_BLANK_LINES = 1 << 20  # in a compressed file, where they cost no room; a saved sheet may have so many
_SAMPLE = 1 << 16
# Code pages cannot be told apart on a few names, so only the commonest is ever assumed.
_ENCODINGS = ("utf-8", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
# PDF, old Office files, RTF, PNG, JPEG and Zstandard.
_NOT_TEXT = (b"%PDF-", b"\xd0\xcf\x11\xe0", b"{\\rtf", b"\x89PNG", b"\xff\xd8\xff", b"\x28\xb5\x2f\xfd")
_CONTROL = re.compile("[\x00-\x08\x0e-\x1a]")
_ENCRYPTED_OFFICE = "EncryptedPackage".encode("utf-16-le")
_UNDECODED = re.compile("[\udc80-\udcff]")


class Source:
    """A file that is read once, from its start, by one of `stream`, `lines`, `text` and `seekable`."""

    def __init__(self, path: PathLike, stream: BinaryIO, options: ReadOptions, advance: Advance | None) -> None:
        self.path = Path(path)
        self.name = "standard input" if path == STANDARD_STREAM else os.fspath(path)
        self.options = options
        self._metered = _Metered(self.name, stream, advance)
        self.head = self._metered.head
        self.stream = io.BufferedReader(self._metered, 1 << 18)
        self._whole: BinaryIO | None = None

    @functools.cached_property
    def suffix(self) -> str:
        return format_suffix(self.path)

    @property
    def consumed(self) -> int:
        """Stored bytes that were read, or all of them if the file's size is known."""
        return max(self._metered.stored_size, self._metered.consumed)

    @functools.cached_property
    def ascii_head(self) -> bytes:
        """For recognising the formats that declare their own encoding."""
        return self.head[:_SAMPLE].replace(b"\0", b"").lstrip(codecs.BOM_UTF8 + codecs.BOM_UTF16)

    @functools.cached_property
    def encoding(self) -> str:
        encoding = self.options.encoding or ("utf-8" if _is_utf8(self.head) else _detect_encoding(self.head, self.name))
        return "utf-8-sig" if encoding == "utf-8" and self.head.startswith(codecs.BOM_UTF8) else encoding

    @functools.cached_property
    def sample(self) -> str:
        """The start of the text."""
        with self._decoding():
            return codecs.getincrementaldecoder(self.encoding)("replace").decode(self.head[:_SAMPLE])

    def require_text(self) -> None:
        if self.head.startswith(_NOT_TEXT) and _ENCRYPTED_OFFICE in self.head:
            raise InputError(f"{self.name}: is encrypted. Open it with its password, and save a copy without.")
        if self.head.startswith(_NOT_TEXT) or _is_binary(self.head) or "\0\0" in self.sample[:512]:
            raise InputError(
                f"{self.name}: is not text, nor in a format that homonym reads. "
                "Save a document as PDF, DOCX, .eml or text, and a table as xlsx or CSV."
            )

    def lines(self) -> Iterator[str]:
        """Lines with their ends. Stray bytes stay in them, for `is_undecoded` to find in one record."""
        reader = io.TextIOWrapper(self.stream, self.encoding, "surrogateescape", newline="")
        with self._decoding():
            for number, line in enumerate(iter(functools.partial(reader.readline, MAX_RECORD), ""), 1):
                if len(line) == MAX_RECORD:
                    raise too_long(self.line(number), MAX_RECORD)
                yield line

    def blocks(self, starts: Callable[[str], bool]) -> Iterator[list[tuple[int, str]]]:
        """Runs of numbered lines without their ends, each from a line that `starts` one. Empty lines are left out."""
        block: list[tuple[int, str]] = []
        size = 0
        for number, raw in enumerate(self.lines(), 1):
            line = raw.rstrip("\r\n\x1a").lstrip("\ufeff")
            if block and starts(line):
                yield block
                block, size = [], 0
            if line.strip():
                block.append((number, line))
                size += len(line) + LINE_OVERHEAD
                if size > MAX_RECORD:
                    raise too_long(self.line(block[0][0]), MAX_RECORD)
        if block:
            yield block

    def line(self, number: int) -> str:
        return f"{self.name}, line {number}"

    def text(self, limit: int = MAX_RECORD) -> str:
        """The whole text, with its line ends as they are."""
        with self._decoding():
            return self.content(limit).decode(self.encoding)

    def content(self, limit: int = MAX_WHOLE_FILE) -> bytes:
        if self._metered.stored_size > limit:
            raise too_long(self.name, limit)
        content = io.BytesIO()
        while block := self.stream.read(MEGABYTE):
            content.write(block)
            if content.tell() > limit:
                raise too_long(self.name, limit)
        return content.getvalue()

    def seekable(self) -> BinaryIO:
        """For the formats that keep their index at the end."""
        self._whole = self._whole or self._metered.rewound() or io.BytesIO(self.content())
        self._whole.seek(0)
        return self._whole

    @property
    def encoding_problem(self) -> str:
        return (
            f"the text is not valid {self.encoding.removesuffix('-sig').upper()}. "
            "Save the file as UTF-8, or name its encoding, as in --encoding cp1252."
        )

    @contextlib.contextmanager
    def _decoding(self) -> Iterator[None]:
        try:
            yield
        except UnicodeError as error:
            where = ""
            if isinstance(error, UnicodeDecodeError) and error.object.startswith(self.head):
                where = f", line {error.object.count(10, 0, error.start) + 1}"
            raise InputError(f"{self.name}{where}: {self.encoding_problem}") from error


@contextlib.contextmanager
def open_source(path: PathLike, options: ReadOptions, advance: Advance | None = None) -> Iterator[Source]:
    path = os.fspath(path)
    with open_input(path) as stream:
        source = Source(path, stream, options, advance)
        yield source
        source._metered.finish()


@contextlib.contextmanager
def open_bytes(name: str, content: bytes, options: ReadOptions, advance: Advance) -> Iterator[Source]:
    """A file that came out of another. `advance` is told of its bytes after decompression."""
    with decompressed(io.BufferedReader(io.BytesIO(content)), name) as stream:
        yield Source(name, stream, options, advance)


def declared_encoding(content: bytes, label: str | None) -> str | None:
    """Python's name for the code page that a web page or a mail declares; as in browsers, Latin-1 means Windows-1252.

    None leaves Unicode to be recognised: a declaration is often left behind when a file is saved again.
    """
    if not label or _is_unicode(content):
        return None
    import webencodings

    found = webencodings.lookup(label) or webencodings.lookup(label.replace("_", "-"))
    is_code_page = found and not found.name.startswith(("utf", "replacement", "x-user-defined"))
    return found.codec_info.name if found and is_code_page else None


def decoded(content: bytes, name: str, label: str | None = None, chosen: str | None = None) -> str:
    """Of a web page or a mail, in which a stray byte spoils only its character."""
    encoding = (None if _is_unicode(content) else chosen) or declared_encoding(content, label)
    encoding = encoding or ("utf-8-sig" if _is_utf8(content[:_HEAD]) else _detect_encoding(content[:_HEAD], name))
    return content.decode(encoding, "replace")


def format_suffix(path: PathLike) -> str:
    """`.csv` for `Names.CSV.gz`."""
    return Path(re.sub(r"\.(gz|bz2|xz)$", "", Path(path).name.lower())).suffix


def is_undecoded(line: str) -> bool:
    return not line.isascii() and _UNDECODED.search(line) is not None


def too_long(place: str, limit: int) -> InputError:
    return InputError(f"{place}: is longer than the limit of {limit // MEGABYTE} MB. Split it into smaller parts.")


def check_expansion(
    name: str, stored: int, expanded: int, limit: tuple[int, int] = (MAX_EXPANSION, FREE_EXPANSION)
) -> None:
    most, free = limit
    if expanded > max(free, stored * most):
        raise InputError(
            f"{name}: expands to over {most:,} times its size, which is the limit. "
            "If you trust the file, store it uncompressed."
        )


def _detect_encoding(head: bytes, name: str) -> str:
    import chardet

    if (encoding := chardet.detect(head, include_encodings=_ENCODINGS, max_bytes=_HEAD)["encoding"]) is None:
        raise InputError(
            f"{name}: is not text in UTF-8, UTF-16 or Windows-1252, nor in a format that homonym reads. "
            "If it is text, name its encoding, as in --encoding shift_jis."
        )
    if (encoding := codecs.lookup(encoding).name) == "cp1252":
        warn(f"{name} is not UTF-8, and is read as Windows-1252. If letters come out wrong, pass --encoding.")
    return encoding


def _is_unicode(content: bytes) -> bool:
    """Whether it has a byte order mark, or is UTF-8 with more than ASCII."""
    try:
        return content.startswith(WIDE_MARKS) or not content.decode().isascii()
    except UnicodeError:
        return False


def _is_binary(head: bytes) -> bool:
    """A tenth of compressed data is control characters. Wide encodings have them too, but also a mark or many zeros."""
    start = head[:4096]
    is_wide = start.startswith(WIDE_MARKS) or start.count(0) > len(start) // 50
    return not is_wide and len(_CONTROL.findall(start.decode("latin-1"))) > 4 + len(start) // 20


def _is_utf8(head: bytes) -> bool:
    """A stray byte in UTF-8 makes one bad record. To any detector it is a reason to misread the whole file."""
    text = codecs.getincrementaldecoder("utf-8")("surrogateescape").decode(head)
    stray = 0 if head.isascii() else len(_UNDECODED.findall(text))
    return b"\0" not in head[:4] and 2 * stray <= len(text) - len(text.encode("ascii", "ignore"))


class _Metered(io.RawIOBase):
    """Replays the head, then reads on, reporting progress in stored bytes and watching how far they expand."""

    def __init__(self, name: str, stream: BinaryIO, advance: Advance | None) -> None:
        self._name, self._stream, self._advance = name, stream, advance
        self.consumed = self._expanded = self.stored_size = self._blank_lines = 0
        with contextlib.suppress(OSError):
            self.stored_size = os.fstat(stream.fileno()).st_size
        self.head = self._read(_HEAD)
        # What expands far more than text does is refused now, if at all, and not after its allowance was parsed.
        is_suspect = self._expanded > self.consumed * MAX_EXPANSION // 20 or self._blank_lines > 0
        ahead = self._read(FREE_EXPANSION) if is_suspect else b""
        self._replay = io.BytesIO(self.head + ahead)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        block = self._replay.read(len(buffer)) or self._read(len(buffer))
        buffer[: len(block)] = block
        return len(block)

    def rewound(self) -> BinaryIO | None:
        """The file itself, unless it is compressed or a pipe."""
        if not (self.stored_size and isinstance(self._stream, io.BufferedReader) and self._stream.seekable()):
            return None
        self._stream.seek(0)
        return self._stream

    def finish(self) -> None:
        self._reach(self.stored_size)

    def _read(self, size: int) -> bytes:
        block = self._stream.read(size)
        self._expanded += len(block)
        self._reach(os.lseek(self._stream.fileno(), 0, os.SEEK_CUR) if self.stored_size else self._expanded)
        check_expansion(self._name, self.consumed, self._expanded)
        if not isinstance(self._stream, io.BufferedReader):
            self._count_blank_lines(block)
        return block

    def _count_blank_lines(self, block: bytes) -> None:
        """Only long stretches of them count, and not those between records."""
        lines = max(block.count(b"\n"), block.count(b"\r"))
        if lines > 4 * len(block.translate(None, b"\0\t\n\r ")):
            self._blank_lines += lines
        if self._blank_lines > _MAX_BLANK_LINES:
            raise InputError(
                f"{self._name}: expands to over {_MAX_BLANK_LINES:,} blank lines, which is the limit. "
                "Remove them, or store the file uncompressed."
            )

    def _reach(self, position: int) -> None:
        if position > self.consumed:
            if self._advance is not None:
                self._advance(position - self.consumed)
            self.consumed = position
