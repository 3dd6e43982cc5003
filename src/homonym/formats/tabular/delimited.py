"""CSV and TSV."""

import csv
import io
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import BinaryIO, NamedTuple

from homonym.errors import InputError
from homonym.formats.rejects import Bad
from homonym.formats.source import LINE_OVERHEAD, MAX_RECORD, Source, is_undecoded, too_long
from homonym.formats.tabular.columns import Schema
from homonym.formats.tabular.records import HEADER_WITHIN, Row, Sheet, find_header, is_empty

_EXCEL_HINT = re.compile(r'"?sep=([^"\r\n])"?[\r\n]', re.IGNORECASE)
_FORMULA = re.compile(r"'*+(?:[\t\r]|\s*+[=+\-@＝＋－＠])")  # or what would be read back as a guarded one
_SIGNED_NUMBER = re.compile(r"[+-][0-9.,]*[0-9]([eE][+-]?[0-9]+)?%?")
_MOST_COLUMNS = 20_000  # a worksheet has 16,384


class Fit(NamedTuple):
    """How well a delimiter explains the start of a file; more is better."""

    fields: int
    regular: float  # the share of rows as wide as the header
    width: int
    rows: int
    delimiter: str


class _Lines:
    """A strict parser fails either at the end, inside a quoted cell, or before it, on text after a closing quote."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._lines, self.ended = lines, False

    def __iter__(self) -> Iterator[str]:
        yield from self._lines
        self.ended = True


def best_fit(source: Source, schema: Schema) -> Fit:
    hint = _EXCEL_HINT.match(source.sample)
    given = source.options.delimiter or (hint and hint[1])
    choices = given or ("\t,;|" if ".tsv" in (source.suffix, f".{source.options.input_format}") else ",\t;|")
    return max((_fit(source.sample, delimiter, schema) for delimiter in choices), key=lambda fit: fit[:3])


def read_delimited(source: Source, schema: Schema) -> Iterator[Sheet]:
    """Names and ids lose the apostrophe that `write_csv` guards them with. Documents do not: offsets count it."""
    rows = _rows(source, best_fit(source, schema).delimiter)
    yield Sheet(source.name, rows if schema.main == "text" else map(_unguarded, rows))


def write_csv(rows: Iterable[Sequence[object]], stream: BinaryIO, delimiter: str = ",") -> None:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    line = io.StringIO()
    writer = csv.writer(line, delimiter=delimiter)
    for row in rows:
        writer.writerow([f"'{cell}" if isinstance(cell, str) and _needs_guard(cell) else cell for cell in row])
        stream.write(line.getvalue().encode())
        line.seek(0)
        line.truncate()


def _needs_guard(cell: str) -> bool:
    """`-12.5` is no formula, and an apostrophe would spoil it."""
    return _FORMULA.match(cell) is not None and not _SIGNED_NUMBER.fullmatch(cell)


def _unguarded(row: Row | Bad) -> Row | Bad:
    if isinstance(row, Bad) or "'" not in "".join(row.cells):
        return row
    return Row(row.place, [cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell for cell in row.cells])


def _parse(lines: Iterable[str], delimiter: str, sample: str, *, strict: bool) -> Iterator[list[str]]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD))
    if delimiter == "\t" and _has_bare_quotes(sample):
        return csv.reader(lines, delimiter=delimiter, quoting=csv.QUOTE_NONE)
    # Spaces after a delimiter belong to the text, unless they come before a quoted cell.
    padded = delimiter != " " and re.search(rf'(^|"){re.escape(delimiter)} +"', sample, re.MULTILINE) is not None
    padded = padded or f"{delimiter} " in sample.lstrip().partition("\n")[0]
    return csv.reader(lines, delimiter=delimiter, strict=strict, skipinitialspace=padded)


def _has_bare_quotes(sample: str) -> bool:
    """Many programs write TSV without quoting, so that a quote at the start of a cell is just text."""
    lines = _Lines(io.StringIO(sample, newline=""))
    try:
        for _ in csv.reader(lines, delimiter="\t", strict=True):
            pass
    except csv.Error:
        return not lines.ended
    return False


def _fit(sample: str, delimiter: str, schema: Schema) -> Fit:
    parsed = _parse(io.StringIO(sample, newline=""), delimiter, sample, strict=False)
    rows = list(itertools.islice((row for row in parsed if not all(map(is_empty, row))), 2 * HEADER_WITHIN))
    if not rows:
        return Fit(0, 0.0, 0, 0, delimiter)
    header, fields = find_header(rows, schema) or (0, 0)
    widths = [len(row) for row in rows[header:]]
    width = widths[0] if fields else max(sorted(set(widths)), key=widths.count)
    return Fit(fields, widths.count(width) / len(widths) if fields or width > 1 else 0.0, width, len(widths), delimiter)


def _rows(source: Source, delimiter: str) -> Iterator[Row | Bad]:
    consumed: list[str] = []

    def lines() -> Iterator[str]:
        size = 0
        for line in source.lines():
            size = (size if consumed else 0) + len(line) + LINE_OVERHEAD
            if size > MAX_RECORD:
                raise InputError(f"{too_long(place, MAX_RECORD)} Or does a quote open a cell that never ends?")
            consumed.append(line)
            yield line

    reader = _parse(given := _Lines(lines()), delimiter, source.sample, strict=True)
    number = 1
    while True:
        place = source.line(number)
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            if given.ended:
                raise InputError(f"{place}: a quote opens a cell that never ends. Close it, or remove it.") from error
            cause = 'text follows the closing quote of a cell. Quote the whole cell, and write "" for a quote in it.'
            yield Bad(place, cause, "".join(consumed))
        else:
            if len(cells) > _MOST_COLUMNS:
                raise InputError(f"{place}: has over {_MOST_COLUMNS:,} cells, which is the limit. Check --delimiter.")
            if any(map(is_undecoded, consumed)):
                yield Bad(place, source.encoding_problem, "".join(consumed).encode(errors="surrogateescape"))
            elif not (number == 1 and _EXCEL_HINT.match(source.sample)) and cells != ["\x1a"]:
                yield Row(place, cells)
        number += len(consumed)
        consumed.clear()
