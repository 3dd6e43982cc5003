from pathlib import Path
from typing import Annotated

import typer

import homonym
from homonym.apps.cli.options import Output
from homonym.apps.cli.reading import OutputFormat, with_read_options
from homonym.formats.options import ReadOptions
from homonym.storage.files import STANDARD_STREAM


@with_read_options
def command(
    inputs: Annotated[list[Path], typer.Argument(metavar="INPUT", help="Files or folders; - is standard input.")],
    output: Output = None,
    format: OutputFormat = None,
    iri_prefix: Annotated[str | None, typer.Option(metavar="IRI", help="In NIF, what goes before entity ids.")] = None,
    *,
    options: ReadOptions,
) -> None:
    """Turn texts, tables, annotations or a wiki dump into another format."""
    homonym.convert(inputs, output or STANDARD_STREAM, format=format, iri_prefix=iri_prefix, options=options)
