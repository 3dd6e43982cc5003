"""What tells one run's input files from another's, and how large they are."""

import hashlib
import os
import secrets
from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec

from homonym._version import VERSION
from homonym.formats.inputs import USUAL_COMPRESSION, companions
from homonym.storage.files import STANDARD_STREAM, PathLike

_COMPRESSED = (".gz", ".bz2", ".xz")


def fingerprint(inputs: Iterable[object], settings: object) -> str:
    """Changes with the settings, and with each input's size or time of change. A pipe gives a new one each time."""
    digest = hashlib.sha256(f"{VERSION} {settings!r}".encode())
    for source in inputs:
        if not isinstance(source, str | os.PathLike):
            try:
                digest.update(msgspec.json.encode(source, enc_hook=repr))
            except (TypeError, ValueError):
                digest.update(secrets.token_bytes())
            continue
        digest.update(os.fsencode(source))  # a file's name, as it is given, can be a document's id
        for file in (file for path in (source, *companions(source)) for file in _files(path)):
            if file.is_file() and os.fspath(source) != STANDARD_STREAM:
                status = file.stat()
                digest.update(f"{file!r} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}".encode())
            else:
                digest.update(secrets.token_bytes())
    return digest.hexdigest()[:16]


def expanded_size(inputs: Iterable[object]) -> int:
    """About how many bytes the files among the inputs hold once they are decompressed."""
    size = 0
    for file in (file for source in inputs if isinstance(source, str | os.PathLike) for file in _files(source)):
        if file.is_file():
            size += file.stat().st_size * (USUAL_COMPRESSION if file.suffix.lower() in _COMPRESSED else 1)
    return size


def _files(source: PathLike) -> Iterator[Path]:
    """Hidden files are not read as inputs, and the scratch folder is among them."""
    path = Path(source).resolve()
    if not path.is_dir():
        yield path
        return
    for folder, inner, names in os.walk(path, followlinks=True):
        above = {parent.resolve() for parent in (Path(folder), *Path(folder).parents)}
        inner[:] = sorted(n for n in inner if not n.startswith(".") and Path(folder, n).resolve() not in above)
        yield from (Path(folder, name) for name in sorted(names) if not name.startswith("."))
