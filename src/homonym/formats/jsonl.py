"""JSON Lines, and the JSON that people save in its place: an array, or indented objects."""

import codecs
import contextlib
import functools
import json
import re
from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO, NamedTuple

import msgspec

from homonym.errors import InputError
from homonym.formats.rejects import Bad, Records
from homonym.formats.source import MAX_RECORD, MAX_WHOLE_FILE, Source, too_long
from homonym.records import Located

_OBJECTS = re.compile(r'\s*(\{\s*["}]|\[\s*(\{|\]\s*$))')
_NOT_LINES = re.compile(r"\s*(\[\s*[{\]]|\{[ \t]*[\r\n]|\{[^\r\n]*[,\[][ \t]*[\r\n]+[ \t]+[\"{])")
_BETWEEN_OBJECTS = re.compile(r"[\s,]*")
_TOO_DEEP = "the JSON is nested too deeply."


class Span(NamedTuple):
    """Whole lines of a file."""

    start: int  # in bytes
    stop: int
    first_line: int


def is_json(source: Source) -> bool:
    if source.suffix in (".json", ".jsonl", ".ndjson") or _OBJECTS.match(source.sample):
        return True
    return source.suffix != ".txt" and source.sample.lstrip().startswith("{")


def is_divisible(source: Source) -> bool:
    """Whether this JSON has a record on each line, and every newline byte ends one."""
    return _has_plain_lines(source) and not _NOT_LINES.match(source.sample)


def read_json(source: Source, span: Span | None = None) -> Records:
    return _read_whole(source) if _NOT_LINES.match(source.sample) else _read_lines(source, span)


def write_lines(records: Iterable[dict[str, Any]], stream: BinaryIO) -> None:
    encode = msgspec.json.Encoder(enc_hook=_plain).encode
    for record in records:
        stream.write(encode(record) + b"\n")


def write_array(records: Iterable[dict[str, Any]], stream: BinaryIO) -> None:
    stream.write(b"[")
    for number, record in enumerate(records):
        stream.write(b",\n" if number else b"\n")
        stream.write(to_json(record).encode())
    stream.write(b"\n]\n")


def to_json(value: object) -> str:
    return msgspec.json.encode(value, enc_hook=_plain).decode()


def _plain(value: Any) -> object:
    """Records made in Python often hold NumPy's numbers or pandas' dates."""
    return value.tolist() if hasattr(value, "tolist") else str(value)


def _has_plain_lines(source: Source) -> bool:
    return source.encoding.startswith("utf-8") and ("\n" in source.sample or "\r" not in source.sample)


def _lines_within(stream: BinaryIO, span: Span) -> Iterator[bytes]:
    position = stream.seek(span.start)
    while position < span.stop and (line := stream.readline(MAX_RECORD)):
        position += len(line)
        yield line


def _read_lines(source: Source, span: Span | None) -> Records:
    lines: Iterator[bytes]
    if span is not None:
        lines = _lines_within(source.seekable(), span)
    elif _has_plain_lines(source):
        lines = iter(functools.partial(source.stream.readline, MAX_RECORD), b"")
    else:
        lines = (line.encode(errors="surrogateescape") for line in source.lines())
    decode, prefix = msgspec.json.Decoder(dict).decode, f"{source.name}, line "
    for number, line in enumerate(lines, span.first_line if span else 1):
        if line.isspace():
            continue
        place = f"{prefix}{number}"
        if len(line) >= MAX_RECORD:
            raise too_long(place, MAX_RECORD)
        try:
            record = decode(line)
        except (ValueError, RecursionError):
            # Files that were joined have byte order marks within, and DOS ends one with Ctrl-Z.
            if line := line.removeprefix(codecs.BOM_UTF8).strip(b" \t\r\n\x1a"):
                yield _decode(line, place, source)
        else:
            yield Located(place, record)


def _decode(encoded: bytes, place: str, source: Source) -> Located | Bad:
    try:
        return Located(place, msgspec.json.decode(encoded.decode(), type=dict))
    except UnicodeError:
        return Bad(place, source.encoding_problem, encoded)
    except RecursionError:
        return Bad(place, _TOO_DEEP, encoded)
    except ValueError as error:
        with contextlib.suppress(ValueError, RecursionError):  # Python writes NaN for a missing value
            mended = json.loads(encoded, parse_constant=lambda word: None if word == "NaN" else int(word))
            return Located(place, msgspec.json.decode(to_json(mended), type=dict))
        return Bad(place, f"{error}. Each record must be one JSON object, on a line of its own.", encoded)


def _read_whole(source: Source) -> Records:
    text = source.text(MAX_WHOLE_FILE).rstrip()
    position = len(text) - len(text.lstrip())
    if text.startswith("[", position):
        if not text.endswith("]"):
            raise InputError(f"{source.name}: the JSON array does not end with ]. Is the file truncated?")
        text, position = text[:-1], position + 1
    decoder = json.JSONDecoder()  # unlike msgspec, it tells where a value ends
    line, counted_to = 1, 0
    for number in range(1, len(text) + 1):
        between = _BETWEEN_OBJECTS.match(text, position)
        start = between.end() if between else position
        if start == len(text):
            return
        line, counted_to = line + text.count("\n", counted_to, start), start
        place = f"{source.name}, line {line}, record {number}"
        try:
            position = decoder.raw_decode(text, start)[1]
        except json.JSONDecodeError as error:
            raise InputError(
                f"{source.name}, line {error.lineno}: the JSON is malformed at column {error.colno}: {error.msg}. "
                "Mend it there."
            ) from error
        except (RecursionError, ValueError) as error:
            raise InputError(f"{place}: {_TOO_DEEP if isinstance(error, RecursionError) else error}") from error
        yield _decode(text[start:position].encode(errors="surrogatepass"), place, source)
