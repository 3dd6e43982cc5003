from pathlib import Path
from typing import Annotated

import typer

import homonym
from homonym.apps.cli.options import EntityTypes, ResultFiles
from homonym.apps.cli.reading import with_read_options
from homonym.formats.options import ReadOptions


@with_read_options
def command(
    inputs: ResultFiles,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="A page (.html) or a table. Default: standard output."),
    ] = None,
    type: EntityTypes = None,
    format: Annotated[
        str | None, typer.Option(metavar="NAME", help="html, csv, tsv, xlsx, parquet, jsonl, json. Default: by name.")
    ] = None,
    *,
    options: ReadOptions,
) -> None:
    """List every entity, linked or new, with its variants, documents and pages."""
    homonym.index(inputs, output or "-", type=type, format=format, options=options)
