"""Opening inputs whatever their compression, and writing outputs so that nothing is lost."""

import bz2
import contextlib
import errno
import gzip
import lzma
import os
import secrets
import sys
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO, cast

from homonym.errors import HomonymError, InputError, SettingsError

PathLike = str | os.PathLike[str]

STANDARD_STREAM = "-"
NO_ROOM = (errno.ENOSPC, errno.EDQUOT)
# Rows wait in the temporary folder on their way to an output, and the system does not say which disk is full.
MAKE_ROOM = "Make room for the output, and in the temporary folder, which TMPDIR names."

_unfinished: set[Path] = set()


@contextlib.contextmanager
def open_input(path: PathLike) -> Iterator[BinaryIO]:
    """A file's bytes, decompressed if it starts like gzip, bzip2 or xz. `-` is standard input."""
    with contextlib.ExitStack() as stack:
        try:
            raw = sys.stdin.buffer if path == STANDARD_STREAM else stack.enter_context(Path(path).open("rb"))
        except OSError as error:
            raise open_error(path, error) from error
        yield stack.enter_context(decompressed(raw, path))


@contextlib.contextmanager
def decompressed(raw: BinaryIO, path: PathLike) -> Iterator[BinaryIO]:
    """`raw` must be buffered."""
    with contextlib.ExitStack() as stack:
        head = raw.peek(10)[:10]  # type: ignore[attr-defined]
        stream: object = raw
        if head.startswith(b"\x1f\x8b"):
            stream = stack.enter_context(gzip.GzipFile(fileobj=raw))
        elif head.startswith(b"BZh") and head[4:] in (b"1AY&SY", b"\x17rE8P\x90"):
            stream = stack.enter_context(bz2.BZ2File(raw))
        elif head.startswith(b"\xfd7zXZ\0"):
            stream = stack.enter_context(lzma.LZMAFile(raw))
        try:
            yield cast(BinaryIO, stream)
        except EOFError as error:
            raise InputError(f"{path}: the file is truncated. Download or copy it again.") from error
        except (OSError, zlib.error, lzma.LZMAError) as error:
            if isinstance(error, OSError) and error.errno is not None:
                raise
            raise InputError(f"{path}: the compressed data is damaged ({error}). Download or copy it again.") from error


def open_error(path: PathLike, error: OSError | ValueError) -> InputError:
    """The message for an input that is not there. Newcomers often pass a text in its place."""
    name = os.fspath(path)
    cause = getattr(error, "strerror", None) or error
    like_prose = len(name) > 255 or (" " in name and not Path(name).suffix[1:].isalnum())
    if like_prose and not isinstance(error, PermissionError | IsADirectoryError):
        return InputError(
            f"{name[:60]!r}: cannot be opened: {cause}. An input is a file's path. "
            'To give a text itself, pass --text, or in Python {"text": ...}.'
        )
    return InputError(f"{name}: cannot be opened: {cause}. Check the path.")


def check_input(path: PathLike) -> None:
    """Stop unless `path` names something."""
    try:
        if path != STANDARD_STREAM:
            Path(path).stat()
    except (OSError, ValueError) as error:
        raise open_error(path, error) from error


def is_stream(path: PathLike) -> bool:
    """Whether it must not be renamed over: a device, a pipe, or whatever the shell has opened for us."""
    opened = os.fspath(path).startswith(("/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/self/fd/"))
    return opened or (Path(path).exists() and not Path(path).is_file())


@contextlib.contextmanager
def write_atomically(path: PathLike, *, durable: bool = True) -> Iterator[BinaryIO]:
    """Write under a temporary name, and rename on success. Scratch files need not be `durable` across a power cut."""
    target = Path(path)
    if target.is_dir():
        raise SettingsError(f"{path} is a folder. Name a file to write to.")
    if is_stream(path):
        with target.open("ab") as device:
            yield device
        return
    target = Path(os.path.realpath(path))
    temporary = target.with_name(f".{target.name[:100]}.{secrets.token_hex(4)}.tmp")
    try:
        _unfinished.add(temporary)
        with temporary.open("xb") as stream:
            yield stream
            if durable:
                stream.flush()
                os.fsync(stream.fileno())
        if target.exists():
            temporary.chmod(target.stat().st_mode & 0o777)
        temporary.replace(target)
    except OSError as error:
        raise write_error(path, error) from error
    finally:
        with contextlib.suppress(OSError):
            temporary.unlink()
        _unfinished.discard(temporary)


def discard_unfinished() -> None:
    """Remove the files that are being written, before the process ends without unwinding."""
    for temporary in list(_unfinished):
        with contextlib.suppress(OSError):
            temporary.unlink()


def open_to_workers(path: PathLike) -> None:
    """Give a new scratch file or folder its parent's permissions, since workers may run as another user."""
    Path(path).chmod(Path(path).parent.stat().st_mode)


def write_error(path: PathLike, error: OSError) -> HomonymError:
    """The message for a full disk, a missing folder or a lack of permission."""
    remedy = MAKE_ROOM if error.errno in NO_ROOM else "Check that its folder exists, is writable and has free space."
    return HomonymError(f"{path}: cannot be written: {error.strerror or error}. {remedy}")


def scratch_error(error: Exception) -> HomonymError:
    """The message for a library that fails in the temporary folder."""
    return HomonymError(
        f"Cannot use the scratch space: {error}. Make room in the temporary folder, or name another in TMPDIR."
    )


@contextlib.contextmanager
def open_output(path: PathLike | None) -> Iterator[BinaryIO]:
    """Standard output, or a file that appears only when whole, compressed as its name says."""
    if path is None or os.fspath(path) == STANDARD_STREAM:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    with write_atomically(path) as raw, contextlib.ExitStack() as stack:
        stream: object = raw
        match Path(path).suffix.lower():
            case ".gz":
                stream = stack.enter_context(gzip.GzipFile("", "wb", 6, raw, mtime=0))
            case ".bz2":
                stream = stack.enter_context(bz2.BZ2File(raw, "wb"))
            case ".xz":
                stream = stack.enter_context(lzma.LZMAFile(raw, "wb"))
        yield cast(BinaryIO, stream)


def refuse_to_overwrite(output: PathLike | None, inputs: Iterable[object]) -> None:
    """Stop if `output` is one of the paths among `inputs`, or an existing file inside one of its folders."""
    if output is None or not Path(output).exists():
        return
    target = Path(output).resolve()
    for source in inputs:
        if not isinstance(source, str | os.PathLike) or not os.path.exists(source):  # noqa: PTH110 - never raises
            continue
        if Path(output).samefile(source) or target.is_relative_to(Path(source).resolve()):
            raise SettingsError(f"{output} is also an input, and would be lost. Write to another name.")


def refuse_to_share(first: PathLike | None, second: PathLike | None) -> None:
    """Stop if two outputs are one file."""
    if first is not None and second is not None and Path(first).resolve() == Path(second).resolve():
        raise SettingsError(f"{first} is named for two outputs. Give each a file of its own.")
