"""Tables of any kind as records: finding the header, and naming each row's cells."""

import itertools
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from homonym.errors import InputError
from homonym.formats.rejects import Bad, Records, warn
from homonym.formats.tabular.columns import Schema, fold
from homonym.records import Located

HEADER_WITHIN = 30  # rows that are not empty
_CODE = re.compile(r"([^\s\d]*)\d\S*")


class Row(NamedTuple):
    place: str
    cells: Sequence[Any]


class Sheet(NamedTuple):
    name: str
    rows: Iterator[Row | Bad]


class Headed(NamedTuple):
    """A sheet whose header was understood."""

    name: str
    headers: list[str]
    found: dict[str, int]  # the column of each field
    keys: list[list[str]]  # that each column's cells go under
    records: Records


def is_empty(cell: object) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def find_header(rows: Sequence[Sequence[Any]], schema: Schema) -> tuple[int, int] | None:
    """The index of the row that names the most fields, and their number. Rows above it are a title."""
    matches = [schema.match(cells) for cells in rows[:HEADER_WITHIN]]
    widths = [sum(not is_empty(cell) for cell in cells) for cells in rows[:HEADER_WITHIN]]
    # Below a full row, one familiar word is more likely data than a header.
    scores = [
        (len(found), widths[index], -index)
        for index, found in enumerate(matches)
        if schema.suffices(found) and (len(found) > 1 or widths[index] > max(widths[:index], default=0))
    ]
    if not scores and widths and max(widths) == 1:
        exact = [[fold(cell) for cell in cells if not is_empty(cell)] == [schema.main] for cells in rows[:5]]
        return (exact.index(True), 1) if any(exact) else None
    return (-max(scores)[2], max(scores)[0]) if scores else None


def is_position(wanted: str, rows: Sequence[Sequence[Any]]) -> bool:
    """Whether a number that the user gave counts columns. It is a heading only above a column of no numbers."""
    first = max(rows, key=lambda cells: sum(not is_empty(cell) for cell in cells))
    below = rows[rows.index(first) + 1 :]
    for column in (column for column, cell in enumerate(first) if str(cell).strip() == wanted):
        cells = [str(row[column]).strip() for row in below if column < len(row) and not is_empty(row[column])]
        if cells and not any(map(str.isdigit, cells)):
            return False
    return wanted in map(str, range(1, max(map(len, rows)) + 1))


def read_sheets(sheets: Iterator[Sheet], schema: Schema) -> Records:
    """The rows of every sheet that has the needed columns, keyed by our fields and the other headers."""
    for sheet in headed_sheets(sheets, schema):
        yield from sheet.records


def headed_sheets(sheets: Iterator[Sheet], schema: Schema) -> Iterator[Headed]:
    passed_over: list[InputError] = []
    any_read = False
    for sheet in sheets:
        rows = (row for row in sheet.rows if isinstance(row, Bad) or not all(map(is_empty, row.cells)))
        start = list(itertools.islice(rows, HEADER_WITHIN))
        good = [row for row in start if isinstance(row, Row)]
        if not good:
            yield Headed(sheet.name, [], {}, [], (row for row in itertools.chain(start, rows) if isinstance(row, Bad)))
            continue
        try:
            headers, found, header = _columns(good, schema, sheet.name)
        except InputError as error:
            passed_over.append(error)
            continue
        any_read = True
        keys, body = _name_columns(headers, found), start[start.index(header) + 1 :] if header else start
        yield Headed(sheet.name, headers, found, keys, _records(itertools.chain(body, rows), header, keys, schema))
    if passed_over and not any_read:
        raise passed_over[0]
    for reason in passed_over:
        warn(f"A sheet is left out. {reason}")


def _records(rows: Iterator[Row | Bad], header: Row | None, keys: list[list[str]], schema: Schema) -> Records:
    fields = {key: column for column, names in enumerate(keys) for key in names if key in schema.synonyms}
    for row in rows:
        if isinstance(row, Bad):
            yield row
        elif not (header and row.cells == header.cells):  # files that were joined repeat the header
            yield _record(row, keys, fields, schema)


def _columns(rows: list[Row], schema: Schema, name: str) -> tuple[list[str], dict[str, int], Row | None]:
    """The headers, the column of each field, and the header's row."""
    width = max(len(row.cells) for row in rows)
    cells = [row.cells for row in rows]
    located, is_numbered = find_header(cells, schema), is_position(schema.chosen.get(schema.main, ""), cells)
    if (located is None or is_numbered) and (found := _without_header(rows, schema, name)):
        numbered = [f"column {column + 1}" for column in range(width)]
        return numbered, found, None
    header = rows[located[0]] if located else max(rows, key=lambda row: sum(not is_empty(c) for c in row.cells))
    headers = ["" if cell is None else str(cell).strip().lstrip("\ufeff") for cell in header.cells]
    found = schema.match(headers)
    schema.check(headers, found, header.place, [row.cells for row in rows[rows.index(header) + 1 :]])
    return headers, found, header


def _name_columns(headers: list[str], found: dict[str, int]) -> list[list[str]]:
    keys = [[name for name in found if found[name] == column] for column in range(len(headers))]
    used = set(found)
    for column, header in enumerate(headers):
        if not keys[column]:
            key = header if header and header not in used else f"{header or 'column'} {column + 1}"
            used.add(key)
            keys[column] = [key]
    return keys


def _without_header(rows: list[Row], schema: Schema, name: str) -> dict[str, int] | None:
    """Columns that the user gave by number, or the customary ones if even the first row starts with a code."""
    width = len(rows[0].cells)
    numbers = {str(column + 1): column for column in range(width)}
    if schema.chosen:
        found = {field: numbers[wanted] for field, wanted in schema.chosen.items() if wanted in numbers}
        is_named = schema.suffices({field: c for field, c in found.items() if field not in schema.stand_ins})
        return found if is_named and len(found) == len(schema.chosen) else None
    codes = [_CODE.fullmatch(str(row.cells[0]).strip()) for row in rows]
    prefixes = [code[1] for code in codes if code]
    if 2 <= width <= len(schema.positional) and len(prefixes) == len(rows) > 1 and prefixes[0] in prefixes[1:]:
        fields = schema.positional[:width]
        warn(f"{name} has no header, so its columns are read as {', '.join(fields)}. If they are not, add a header.")
        return {field: column for column, field in enumerate(fields)}
    return None


def _record(row: Row, keys: list[list[str]], fields: dict[str, int], schema: Schema) -> Located | Bad:
    """An empty cell is None under one of our fields, and absent otherwise."""
    if not all(map(is_empty, row.cells[len(keys) :])):
        return Bad(
            row.place,
            f"the row has {len(row.cells)} cells, but the header has {len(keys)}. "
            "Put quotes around a cell that holds the delimiter, or name the right one with --delimiter.",
            list(row.cells),
        )
    if fields.get(schema.main, 0) >= len(row.cells) and not schema.stand_ins:
        return Bad(row.place, f"the row ends before its {schema.main}. Fill it in, or remove the row.", list(row.cells))
    cells = zip(keys, row.cells, strict=False)
    filled = {key: cell for names, cell in cells if not is_empty(cell) for key in names}
    return Located(row.place, dict.fromkeys(fields) | filled)
