from pathlib import Path
from typing import Annotated

import typer

import homonym
from homonym.apps.cli.options import Output, Workers
from homonym.apps.cli.reading import with_read_options
from homonym.errors import SettingsError
from homonym.formats.options import ReadOptions
from homonym.storage.files import STANDARD_STREAM


@with_read_options
def command(
    paths: Annotated[
        list[Path],
        typer.Argument(metavar="[MODEL] TABLE", help="A model's folder, and a table. - is standard input."),
    ],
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
    workers: Workers = None,
    *,
    options: ReadOptions,
) -> None:
    """Match a column of a table to a model's entities. Without a model, group its duplicates."""
    if len(paths) > 2 or paths[-1].is_dir():
        raise SettingsError("Name one table, after the model if there is one: homonym match MODEL TABLE --column NAME.")
    homonym.match(
        paths[0] if len(paths) == 2 else None,
        paths[-1],
        output or STANDARD_STREAM,
        column=column,
        threshold=threshold,
        format=format,
        options=options,
        workers=workers,
    )
