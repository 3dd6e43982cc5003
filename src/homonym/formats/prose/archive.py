"""Zip archives, which are also what Word and Excel files are. Nothing is unpacked to disk."""

import contextlib
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import PurePosixPath

from homonym.errors import InputError
from homonym.formats.inputs import is_clutter
from homonym.formats.prose.parts import Enclosed, Names, Parts
from homonym.formats.rejects import Unreadable, unreadable
from homonym.formats.source import MAX_WHOLE_FILE, PACKAGE_EXPANSION, Source, check_expansion, too_long

_MAX_MEMBERS = 100_000
_ENCRYPTED = 1  # a bit of a member's flags
_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, ValueError, NotImplementedError)


def zip_format(source: Source) -> str:
    """`docx`, `xlsx` or `zip`."""
    if source.suffix == ".xlsx":
        return "xlsx"
    with open_zip(source) as archive:
        names = archive.namelist()
    if "[Content_Types].xml" not in names and "mimetype" not in names:
        return "zip"
    for folder, format in (("word/", "docx"), ("xl/", "xlsx")):
        if any(name.startswith(folder) for name in names):
            return format
    raise InputError(f"{source.name}: is of a kind that homonym does not read. Save it as PDF, DOCX, xlsx or text.")


@contextlib.contextmanager
def open_zip(source: Source) -> Iterator[zipfile.ZipFile]:
    stream = source.seekable()
    with _unpacking(source.name), zipfile.ZipFile(stream) as archive:
        members = archive.infolist()
        if len(members) > _MAX_MEMBERS:
            raise InputError(f"{source.name}: holds over {_MAX_MEMBERS:,} files, which is the limit. Unpack it.")
        check_expansion(source.name, stream.seek(0, 2), sum(each.file_size for each in members), PACKAGE_EXPANSION)
        yield archive


def read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo, place: str, limit: int) -> bytes:
    if member.flag_bits & _ENCRYPTED:
        raise InputError(f"{place}: is encrypted. Unpack the archive with its password.")
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # zipfile bounds only these
        raise InputError(f"{place}: is compressed in an unusual way. Unpack the archive.")
    if member.file_size > limit:
        raise too_long(place, limit)
    with _unpacking(place), archive.open(member) as stream:
        return stream.read(member.file_size + 1)


def read_zip(source: Source, identifier: str) -> Parts:
    names = Names()
    with open_zip(source) as archive:
        for member in sorted(archive.infolist(), key=lambda member: member.filename):
            if member.filename.endswith("/") or any(map(is_clutter, PurePosixPath(member.filename).parts)):
                continue
            name = names.new(member.filename)
            yield _enclosed(archive, member, f"{source.name}/{name}", f"{identifier}/{name}")


def _enclosed(archive: zipfile.ZipFile, member: zipfile.ZipInfo, place: str, identifier: str) -> Enclosed | Unreadable:
    try:
        return Enclosed(place, identifier, read_member(archive, member, place, MAX_WHOLE_FILE), {})
    except InputError as error:
        return unreadable(place, error)


@contextlib.contextmanager
def _unpacking(place: str) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise InputError(f"{place}: is damaged or truncated ({error}). Download or copy it again.") from error
