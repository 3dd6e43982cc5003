"""Bad records: an error that names the first of them, or a file that they are set aside in."""

import contextlib
import os
import shutil
import tempfile
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from pathlib import Path
from typing import NamedTuple, TypeVar

import msgspec

from homonym.errors import HomonymWarning, InputError, SettingsError
from homonym.formats.options import ReadOptions
from homonym.records import Located
from homonym.runtime.progress import say
from homonym.storage.files import PathLike, write_atomically

T = TypeVar("T")

_SHOWN = 5
_REMEDY = "pass --skip-bad FILE to set bad records aside and go on"


class Bad(NamedTuple):
    """A record that cannot be used, in a file whose other records can."""

    place: str
    cause: str
    record: object = None


class Unreadable(Bad):
    """A whole file, message or attachment. Among others, it is left out with a warning."""


class NoDocument(Unreadable):
    """A sound file that belongs with the documents but is none. It is left out even if the user named it."""


class Encoded(NamedTuple):
    """In place of a bad record: its line for the file, as another process made it."""

    line: bytes


Records = Iterator[Located | Bad]

# Told of each message, and whether it is a warning. `warnings.catch_warnings` would take those of other threads too.
listener: ContextVar[Callable[[str, bool], None] | None] = ContextVar("listener", default=None)


def without_bad(records: Iterable[T | Bad], options: ReadOptions, *, count: bool = False) -> Iterator[T]:
    """Pass on the good records. With `count`, an error comes only after all the bad ones are counted."""
    if options.skip_bad is not None:
        yield from _setting_aside(records, options.skip_bad, options._set_aside)
        return
    shown: list[str] = []
    total = 0
    for item in records:
        if isinstance(item, Bad):
            if not count:
                raise InputError(f"{item.place}: {item.cause}\nMend it, or {_REMEDY}.")
            total += 1
            if total <= _SHOWN:
                shown.append(f"{item.place}: {item.cause}")
        elif not total:
            yield item
    if total:
        which = f", of which these are the first {_SHOWN}" if total > _SHOWN else ""
        raise InputError("\n".join([*shown, f"{counted(total, 'bad record')} in all{which}. Mend them, or {_REMEDY}."]))


def unreadable(place: str, error: InputError) -> Unreadable:
    return Unreadable(place, str(error).removeprefix(place).lstrip(":, "))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def warn(message: str) -> None:
    if listen := listener.get():
        listen(message, True)
    else:
        warnings.warn(message, HomonymWarning, stacklevel=2)


def remark(message: str) -> None:
    if listen := listener.get():
        listen(message, False)
    else:
        say(message)


def _setting_aside(records: Iterable[T | Bad], path: PathLike, earlier: set[int]) -> Iterator[T]:
    _check_replaceable(path)
    found: set[int] = set()
    first = ""
    with tempfile.TemporaryFile() as pending:
        with contextlib.suppress(GeneratorExit):  # a caller that stops early still gets its file
            for item in records:
                if not isinstance(item, Bad):
                    yield item
                    continue
                line = encode_bad(item)
                if hash(line) not in earlier:
                    first = first or f"{item.place}: {item.cause}"
                    found.add(hash(line))
                    pending.write(line)
        if found or not earlier:
            pending.seek(0)
            with write_atomically(path) as stream:
                if earlier and Path(path).is_file():
                    with Path(path).open("rb") as before:
                        shutil.copyfileobj(before, stream)
                shutil.copyfileobj(pending, stream)
    earlier |= found
    if found:
        warn(f"Set {counted(len(found), 'bad record')} aside in {path}. The first is {first}")


def encode_bad(bad: Bad) -> bytes:
    if isinstance(bad.record, Encoded):
        return bad.record.line
    record = bad.record.decode(errors="backslashreplace") if isinstance(bad.record, bytes) else bad.record
    try:
        return msgspec.json.encode({"place": bad.place, "error": bad.cause, "record": record}, enc_hook=str) + b"\n"
    except (UnicodeError, TypeError, RecursionError):
        place, cause = (text.encode(errors="backslashreplace").decode() for text in bad[:2])
        return encode_bad(Bad(place, cause, ascii(record)))


def _check_replaceable(path: PathLike) -> None:
    """A user who takes --skip-bad for a switch would otherwise lose the input that follows it."""
    if os.fspath(path) != "-" and not Path(path).is_dir():
        if not Path(path).is_file():
            return
        with Path(path).open("rb") as stream:
            if stream.read(9) in (b"", b'{"place":'):
                return
    raise SettingsError(f"--skip-bad takes the name of a new file for bad records, and {path} is something else.")
