"""A user's table as it stands: every row with all its cells, to be given back with further columns."""

import collections
import contextlib
import itertools
import os
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from typing import IO, Any

import msgspec

from homonym.errors import InputError, half_a_pair
from homonym.formats.inputs import Inputs, each_input
from homonym.formats.jsonl import is_json, read_json, to_json
from homonym.formats.options import TABLE_FORMATS, ReadOptions, check_choice
from homonym.formats.readers import sheets_of, table_format
from homonym.formats.rejects import Bad, warn, without_bad
from homonym.formats.source import Source, format_suffix, open_source
from homonym.formats.tabular import parquet
from homonym.formats.tabular.columns import Schema, fold
from homonym.formats.tabular.records import HEADER_WITHIN, Row, is_empty, is_position
from homonym.formats.writers import RECORD_FORMATS, named_format, write_json, write_sheet
from homonym.records import Located
from homonym.runtime.progress import progress
from homonym.storage.files import PathLike, open_output

Cells = list[Any]

_ROWS_AT_ONCE = 4096
_CELLS_AT_ONCE = 1 << 16


class UserTable:
    """It is read whole before any work starts, into a temporary file if one is given."""

    def __init__(self, wanted: Sequence[str], spool: IO[bytes] | None) -> None:
        self.header: list[str] = []
        self.chosen: list[int] = []  # the wanted columns
        self.size = 0
        self._wanted, self._spool = wanted, spool
        self._types: collections.defaultdict[int, set[type]] = collections.defaultdict(set)
        self._batches: list[list[Cells]] = []

    def batches(self) -> Iterator[list[Cells]]:
        """Every row is as wide as the header."""
        if self._spool is not None:
            self._spool.seek(0)
        width = len(self.header)
        for batch in self._batches if self._spool is None else map(msgspec.json.decode, self._spool):
            yield [row if len(row) == width else row + [None] * (width - len(row)) for row in batch]

    def types(self) -> list[type]:
        found = (self._types[column] - {type(None)} for column in range(len(self.header)))
        return [int if types == {int} else float if types and types <= {int, float} else str for types in found]

    def read(self, table: Inputs, options: ReadOptions) -> None:
        if not isinstance(table, str | os.PathLike):
            self.header += map(str, getattr(table, "columns", ()))
            given = (Located(f"row {number}", row) for number, row in enumerate(each_input(table), 1))  # type: ignore[arg-type]
            self._keep(without_bad(self._from_records(given, "The table"), options))
            return
        size = os.stat(table).st_size if os.path.isfile(table) else None  # noqa: PTH113, PTH116 - never raises
        with progress("Reading the table", size) as advance, open_source(table, options, advance) as source:
            self._keep(without_bad(self._from_file(source), options))

    def _keep(self, rows: Iterator[Cells]) -> None:
        for first in rows:
            batch = [first, *itertools.islice(rows, min(_ROWS_AT_ONCE, _CELLS_AT_ONCE // (len(self.header) + 1)))]
            self.size += len(batch)
            for column, cells in enumerate(itertools.zip_longest(*batch)):
                self._types[column].update(map(type, cells))
            if self._spool is None:
                self._batches.append(batch)
                continue
            try:
                self._spool.write(to_json(batch).encode() + b"\n")
            except UnicodeEncodeError as error:
                raise InputError(f"The table cannot be written: {half_a_pair(error)}") from error

    def _from_file(self, source: Source) -> Iterator[Cells | Bad]:
        if (format := table_format(source)) == "csv":
            format = source.options.input_format or ("jsonl" if is_json(source) else "csv")
            check_choice("--input-format", format, (*TABLE_FORMATS, "jsonl"))
        if format == "jsonl":
            yield from self._from_records(read_json(source), source.name)
            return
        schema = Schema({"name": ()}, "name", "--column", {"name": self._wanted[0]})
        problems = []
        for sheet in sheets_of(format, source, schema):
            start = list(itertools.islice(sheet.rows, HEADER_WITHIN))
            filled = [row for row in start if isinstance(row, Row) and not all(map(is_empty, row.cells))]
            if self.header and filled:
                warn(f"{sheet.name} is left out: only the first sheet with the column is read.")
            elif filled and (body := self._below_header(start, filled)) is not None:
                yield from self._from_rows(itertools.chain(body, sheet.rows), has_lines=format != "xlsx")
            elif filled:
                widest = max(filled, key=_width)
                problems.append(self._missing(widest.place, widest.cells))
            else:
                yield from (row for row in start if isinstance(row, Bad))
        if not self.header:
            raise problems[0] if problems else InputError(f"{source.name}: has no rows. Check the path.")

    def _below_header(self, start: list[Row | Bad], filled: list[Row]) -> list[Row | Bad] | None:
        """Rows above the header are a title. A table without a header has its columns by number."""
        is_numbered = all(is_position(wanted, [row.cells for row in filled]) for wanted in self._wanted)
        if not is_numbered and (headers := [row for row in filled if self._find(row.cells)]):
            header = next(row for row in headers if _width(row) > 1 or _width(row) == max(map(_width, headers)))
            self.header = ["" if cell is None else str(cell).lstrip("\ufeff") for cell in header.cells]
            self._choose(header.place)
            return start[start.index(header) + 1 :]
        if not is_numbered:
            return None
        numbers = [str(column + 1) for column in range(max(len(row.cells) for row in filled))]
        self.header, self.chosen = [f"column {each}" for each in numbers], list(map(numbers.index, self._wanted))
        return start

    def _from_rows(self, rows: Iterable[Row | Bad], *, has_lines: bool) -> Iterator[Cells | Bad]:
        """Empty rows keep their places, but not at the end. A blank line is a row only where there is one column."""
        empty, width = 0, len(self.header)
        for row in rows:
            if isinstance(row, Bad):
                yield row
            elif all(map(is_empty, row.cells)):
                empty += bool(row.cells) or width == 1 or not has_lines
            else:
                yield from ([] for _ in range(empty))
                empty = 0
                if not all(map(is_empty, row.cells[len(self.header) :])):
                    self._widen(row, width)
                yield list(row.cells[: len(self.header)])

    def _widen(self, row: Row, width: int) -> None:
        if len(self.header) == width:
            warn(
                f"{row.place}: the row has {len(row.cells)} cells, but the header has {width}, so the output has "
                "further columns. If a cell holds the delimiter, put quotes around it."
            )
        filled = max(number for number, cell in enumerate(row.cells, 1) if not is_empty(cell))
        self.header += [f"column {number + 1}" for number in range(len(self.header), filled)]

    def _from_records(self, records: Iterable[Located | Bad], name: str) -> Iterator[Cells | Bad]:
        keys = dict.fromkeys(self.header)
        for item in records:
            if isinstance(item, Bad):
                yield item
            elif not isinstance(item.record, dict):
                yield Bad(item.place, f"expected a dict, found {type(item.record).__name__}.", item.record)
            else:
                record = {str(key): cell for key, cell in item.record.items()}
                if not record.keys() <= keys.keys():
                    keys |= dict.fromkeys(record)
                    self.header = list(keys)
                yield [record.get(key) for key in keys]
        self.header = self.header or list(self._wanted)
        if not self._find(self.header):
            raise self._missing(name, self.header)
        self._choose(name)

    def _find(self, cells: Sequence[object]) -> bool:
        return set(map(fold, self._wanted)) <= set(map(fold, cells))

    def _choose(self, place: str) -> None:
        for wanted in self._wanted:
            columns = [column for column, each in enumerate(self.header) if each == wanted]
            columns = columns or [column for column, each in enumerate(self.header) if fold(each) == fold(wanted)]
            if len(columns) > 1:
                raise InputError(f"{place}: {len(columns)} columns are headed {wanted!r}. Rename all but one.")
            self.chosen += columns

    def _missing(self, place: str, cells: Sequence[object]) -> InputError:
        wanted = next((each for each in self._wanted if fold(each) not in map(fold, cells)), self._wanted[0])
        listed = ", ".join(repr(str(cell)[:40]) for cell in cells[:20] if not is_empty(cell))
        return InputError(
            f"{place}: there is no column {wanted!r}. The columns are {listed}.\n"
            "Pass --column with a heading, or with a column's number if the table has no header."
        )


@contextlib.contextmanager
def open_table(table: Inputs, wanted: Sequence[str], options: ReadOptions, *, in_memory: bool) -> Iterator[UserTable]:
    with contextlib.nullcontext() if in_memory else tempfile.TemporaryFile() as spool:
        opened = UserTable(wanted, spool)
        opened.read(table, options)
        yield opened


def row_format(output: PathLike | None, format: str | None) -> str:
    """CSV, unless the file's name or `format` says otherwise."""
    if format is None and format_suffix(output or "") in ("", ".txt"):
        return "csv"
    return named_format(output, format, RECORD_FORMATS)


def as_records(header: Sequence[str], rows: Iterable[Cells]) -> Iterator[dict[str, Any]]:
    keys = _distinct(header)
    return (dict(zip(keys, row, strict=True)) for row in rows)


def write_rows(header: list[str], types: Sequence[type], rows: Iterable[Cells], output: PathLike, format: str) -> None:
    with open_output(os.fspath(output)) as stream:
        if format in ("jsonl", "json"):
            write_json(as_records(header, rows), stream, format)
        elif format == "parquet":
            typed = ([_typed(cell, kind) for cell, kind in zip(row, types, strict=True)] for row in rows)
            parquet.write_parquet(dict(zip(_distinct(header), types, strict=True)), typed, stream)
        else:
            write_sheet(header, (list(map(_flat, row)) for row in rows), stream, format, "rows")


def _width(row: Row) -> int:
    return sum(not is_empty(cell) for cell in row.cells)


def _distinct(header: Sequence[str]) -> list[str]:
    keys: dict[str, None] = {}
    for number, heading in enumerate(header, 1):
        key = heading or f"column {number}"
        while key in keys or (key != heading and key in header):
            key = f"{key} {number}"
        keys[key] = None
    return list(keys)


def _flat(cell: object) -> object:
    return to_json(cell) if isinstance(cell, list | dict) else cell


def _typed(cell: Any, kind: type) -> object:
    return cell if cell is None or type(cell) is kind else to_json(cell) if kind is str else kind(cell)
