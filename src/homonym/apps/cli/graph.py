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
        typer.Option("--output", "-o", metavar="FILE", help="A graph, or a table of edges. Default: standard output."),
    ] = None,
    within: Annotated[
        str,
        typer.Option(
            metavar="UNIT",
            help="What two names share: passage (a short document, or about a page), paragraph, page, document.",
        ),
    ] = "passage",
    min_weight: Annotated[int, typer.Option(metavar="N", help="Leave out pairs that share fewer than N.")] = 1,
    type: EntityTypes = None,
    format: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="gexf, graphml, csv, tsv, xlsx, parquet, jsonl, json. Default: by name."),
    ] = None,
    *,
    options: ReadOptions,
) -> None:
    """Write who appears with whom, as a weighted graph."""
    homonym.graph(
        inputs, output or "-", within=within, min_weight=min_weight, type=type, format=format, options=options
    )
