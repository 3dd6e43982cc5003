from pathlib import Path
from typing import Annotated

import typer

import homonym
from homonym.apps.cli.options import Decisions, Output, Workers
from homonym.apps.cli.reading import with_read_options
from homonym.errors import SettingsError
from homonym.formats.options import ReadOptions
from homonym.storage.files import STANDARD_STREAM


@with_read_options
def command(
    *,
    model: Annotated[
        Path | None, typer.Argument(metavar="[MODEL]", help="A model's folder. Leave it out to group duplicates.")
    ] = None,
    table: Annotated[Path | None, typer.Argument(metavar="TABLE", help="A table. - is standard input.")] = None,
    column: Annotated[
        list[str],
        typer.Option(metavar="HEADER", help="The column that holds the names. Repeat it for a name in several."),
    ],
    output: Output = None,
    threshold: Annotated[float, typer.Option(metavar="P", help="Match only with at least this score.")] = 0.5,
    format: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="csv, tsv, xlsx, parquet, jsonl, json. Default: by the output's name."),
    ] = None,
    decisions: Decisions = None,
    workers: Workers = None,
    options: ReadOptions,
) -> None:
    """Match a column of a table to a model's entities. Without a model, group its duplicates."""
    if table is None:
        model, table = None, model
    if table is None or table.is_dir():
        raise SettingsError("Name one table, after the model if there is one: homonym match MODEL TABLE --column NAME.")
    homonym.match(
        model,
        table,
        output or STANDARD_STREAM,
        column=column,
        threshold=threshold,
        format=format,
        options=options,
        decisions=decisions or None,
        workers=workers,
    )
