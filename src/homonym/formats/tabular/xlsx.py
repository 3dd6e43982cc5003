"""Excel workbooks. openpyxl parses them with defusedxml, so no XML entity is expanded."""

import contextlib
import datetime
import errno
import os
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, BinaryIO

from homonym.errors import HomonymError, InputError, SettingsError
from homonym.formats.rejects import warn
from homonym.formats.source import PACKAGE_EXPANSION, Source, check_expansion
from homonym.formats.tabular.cells import as_rounded
from homonym.formats.tabular.records import Row, Sheet
from homonym.storage.files import scratch_error

MAGIC = b"PK\x03\x04"

_MAX_ROWS = 1 << 20
_WIDEST_GAP = 256  # empty columns within a table
_LONGEST_GAP = 10_000  # empty rows that keep their places
_EXACT = 10**15
_ESCAPED = re.compile(r"_x(00[01][0-9A-Fa-f])_")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]")


def read_xlsx(source: Source) -> Iterator[Sheet]:
    import openpyxl

    stream = source.seekable()
    with _reading(source.name), warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # about styles, which we do not read
        members = zipfile.ZipFile(stream).infolist()
        check_expansion(source.name, stream.seek(0, 2), sum(member.file_size for member in members), PACKAGE_EXPANSION)
        book = openpyxl.load_workbook(stream, read_only=True, data_only=True, keep_links=False)
    with contextlib.closing(book):
        for sheet in book.worksheets:
            if sheet.sheet_state == "visible":
                name = f"{source.name}, sheet {sheet.title!r}"
                yield Sheet(name, _rows(sheet, name))


def write_xlsx(rows: Iterable[Sequence[Any]], stream: BinaryIO, title: str) -> None:
    import openpyxl
    from lxml.etree import SerialisationError
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.writer.excel import ExcelWriter

    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet(title)

    def as_text(text: str) -> object:
        text.encode()  # openpyxl would write half a surrogate pair, and spoil the workbook
        cell = WriteOnlyCell(sheet, _CONTROL.sub(lambda found: f"_x{ord(found[0]):04X}_", text))
        cell.data_type = "s"  # never a formula
        return cell

    try:
        with contextlib.closing(sheet):
            for number, row in enumerate(rows):
                if number == _MAX_ROWS:
                    raise SettingsError(f"A sheet holds only {_MAX_ROWS:,} rows. Write CSV or Parquet instead.")
                sheet.append([as_text(cell) if isinstance(cell, str) else cell for cell in row])
    except SerialisationError as error:  # openpyxl keeps the sheet in a temporary file
        cause = os.strerror(getattr(errno, str(error).removeprefix("IO_"), errno.EIO))
        raise scratch_error(OSError(cause)) from error
    # After a failure, `book.save` would leave its archive open, to fail again when it is collected.
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        ExcelWriter(book, archive).save()


@contextlib.contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except HomonymError:
        raise
    except Exception as error:  # openpyxl lets every kind through
        raise InputError(
            f"{name}: cannot be read as an xlsx workbook ({error}). "
            "Save it again as xlsx or CSV; unpack a zip archive; save a Word file as text."
        ) from error


def _rows(sheet: Any, name: str) -> Iterator[Row]:
    with _reading(name):
        sheet.reset_dimensions()  # some programs record them wrongly
        _leave_out_strays(sheet, name)
        last_filled = 0
        for number, cells in enumerate(sheet.iter_rows(), 1):
            if number > _MAX_ROWS:
                raise ValueError("it has more rows than a sheet can")
            if cells:
                last_filled = number
            if number - last_filled <= _LONGEST_GAP:
                yield Row(f"{name}, row {number}", [_shown(cell) for cell in cells])


def _leave_out_strays(sheet: Any, name: str) -> None:
    """openpyxl pads a row up to its last cell, even a blank one that only has a format. So they must go before that."""
    from openpyxl.utils import get_column_letter

    pad, filled, warned = sheet._get_row, set[int](), False

    def pad_near(cells: list[dict[str, Any]], *arguments: object) -> object:
        nonlocal warned
        near = []
        for cell in cells:
            if cell["column"] <= len(filled) + _WIDEST_GAP:
                near.append(cell)
                if cell["value"] is not None:
                    filled.add(cell["column"])
            elif cell["value"] is not None and not warned:
                warned = True
                warn(
                    f"{name}: cell {get_column_letter(cell['column'])}{cell['row']} and any like it are left out, "
                    f"since they lie over {_WIDEST_GAP} columns beyond the table. To have them read, move them closer."
                )
        return pad(near, *arguments)

    sheet._get_row = pad_near


def _is_rounded(number: float) -> bool:
    """Spreadsheets keep 15 digits, and write zeros for the rest. Other programs may write a longer number in full."""
    return _EXACT <= abs(number) < 1e99 and (isinstance(number, float) or not str(abs(number))[15:].strip("0"))


def _shown(cell: Any) -> object:
    """A cell's value as its author saw it."""
    value = cell.value
    if isinstance(value, str):
        return _ESCAPED.sub(lambda found: chr(int(found[1], 16)), value)
    if type(value) in (int, float) and _is_rounded(value):
        return as_rounded(value)
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if type(value) is int and re.fullmatch("00+", cell.number_format):
        return str(value).zfill(len(cell.number_format))
    if isinstance(value, datetime.date | datetime.time | datetime.timedelta):
        return str(value).removesuffix(" 00:00:00")
    return value
