"""Choosing an output format, and handing documents to its writer."""

import contextlib
import functools
import itertools
import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, BinaryIO

from homonym.errors import InputError, SettingsError, half_a_pair, import_extra
from homonym.formats.annotations.neleval import write_neleval
from homonym.formats.annotations.nif import turtle_parts
from homonym.formats.iris import entity_iri, is_iri
from homonym.formats.jsonl import write_array, write_lines
from homonym.formats.options import TABLE_FORMATS, check_choice
from homonym.formats.source import format_suffix
from homonym.formats.tabular.delimited import write_csv
from homonym.formats.tabular.extra import as_cell
from homonym.formats.tabular.mentions import mention_table
from homonym.formats.tabular.parquet import write_parquet
from homonym.formats.tabular.xlsx import write_xlsx
from homonym.formats.tei.writing import is_folder, write_folder, write_register, write_tei
from homonym.records import Document
from homonym.storage.files import STANDARD_STREAM, PathLike, is_stream, open_output

OUTPUT_FORMATS = ("jsonl", "json", "csv", "tsv", "xlsx", "parquet", "nif", "neleval", "tei")
RECORD_FORMATS = (*TABLE_FORMATS, "jsonl", "json")
_BY_SUFFIX = {f".{name}": name for name in OUTPUT_FORMATS} | {".ttl": "nif", ".pq": "parquet", ".xml": "tei"}


def output_format(output: PathLike | None, format: str | None = None) -> str:
    """The format that `write` will use. Call it before long work, to learn early that it cannot."""
    format = format or _BY_SUFFIX.get(format_suffix(output or ""), "jsonl")
    format = _BY_SUFFIX.get(f".{format.lower()}", format)
    check_choice("--format", format, OUTPUT_FORMATS)
    if format == "parquet":
        import_extra("pyarrow", "parquet")
    return format


def named_format(output: PathLike | None, format: str | None, choices: tuple[str, ...]) -> str:
    """For output that has no usual format: a file's name must say which. A pipe gets CSV."""
    suffix = format_suffix(output or "")
    name = (format or suffix[1:]).lower()
    name = {"htm": "html", "pq": "parquet", "ndjson": "jsonl"}.get(name, name)
    if not name and (output is None or os.fspath(output) == STANDARD_STREAM or is_stream(output)):
        return "csv"
    if format is None and name not in choices:
        raise SettingsError(f"{output}: its name gives no format. End it in .{', .'.join(choices)}, or pass --format.")
    check_choice("--format", name, choices)
    return output_format(None, name) if name in RECORD_FORMATS else name


def write(
    documents: Iterable[Document],
    output: PathLike | None = None,
    *,
    format: str | None = None,
    iri_prefix: str | None = None,
) -> None:
    """Write documents to a file, which appears only when whole, or to standard output.

    The format follows the file's name unless it is given. In NIF, `iri_prefix` goes before entity ids.
    """
    format = output_format(output, format)
    if iri_prefix is not None and not (format == "nif" and is_iri(iri_prefix)):
        raise SettingsError("--iri-prefix is for NIF output, and must be like http://dbpedia.org/resource/.")
    documents = [documents] if isinstance(documents, dict) else documents
    if output is not None and format == "tei" and is_folder(output):
        write_folder(documents, output)
        return
    with writing(output) as stream:
        _write(documents, stream, format, iri_prefix)


def write_records(records: Iterable[dict[str, Any]], output: PathLike | None) -> None:
    """Write records other than documents, such as entities, as the file's name says. In a table, a list is JSON."""
    format = output_format(output)
    with writing(output) as stream:
        if format == "tei":
            write_register(records, stream)
            return
        if format not in TABLE_FORMATS:
            write_json(records, stream, format)
            return
        listed = list(records)
        names = dict.fromkeys(key for record in listed for key in record)
        columns = {name: _column_type(record.get(name) for record in listed) for name in names}
        rows = ([_cell(record.get(name), kind) for name, kind in columns.items()] for record in listed)
        write_table(columns, rows, stream, format, "records")


def write_json(records: Iterable[dict[str, Any]], stream: BinaryIO, format: str) -> None:
    (write_array if format == "json" else write_lines)(records, stream)


def _column_type(values: Iterable[object]) -> type:
    types = {type(value) for value in values if value is not None}
    return int if types == {int} else float if types and types <= {int, float} else str


def _cell(value: object, kind: type) -> object:
    return as_cell(value) if kind is str else value


@contextlib.contextmanager
def writing(output: PathLike | None) -> Iterator[BinaryIO]:
    try:
        with open_output(output and os.fspath(output)) as stream:
            yield stream
    except UnicodeEncodeError as error:
        raise InputError(f"Cannot write the output: {half_a_pair(error)}") from error


def _write(documents: Iterable[Document], stream: BinaryIO, format: str, iri_prefix: str | None) -> None:
    match format:
        case "jsonl":
            write_lines(documents, stream)
        case "json":
            write_array(documents, stream)
        case "tei":
            write_tei(documents, stream)
        case "neleval":
            write_neleval(documents, stream)
        case "nif":
            stream.writelines(
                map(str.encode, turtle_parts(documents, functools.partial(entity_iri, prefix=iri_prefix)))
            )
        case _:
            with mention_table(documents) as (columns, rows):
                write_table(columns, rows, stream, format, "mentions")


def write_table(
    columns: dict[str, type], rows: Iterable[Sequence[object]], stream: BinaryIO, format: str, title: str
) -> None:
    if format == "parquet":
        write_parquet(columns, rows, stream)
    else:
        write_sheet(list(columns), rows, stream, format, title)


def write_sheet(header: list[str], rows: Iterable[Sequence[object]], stream: BinaryIO, format: str, title: str) -> None:
    if format == "xlsx":
        write_xlsx(itertools.chain([header], rows), stream, title)
    else:
        write_csv(itertools.chain([header], rows), stream, "," if format == "csv" else "\t")
