from pathlib import Path
from typing import Annotated

import typer

import homonym
from homonym.apps.cli.options import Output, Seed
from homonym.apps.cli.reading import OutputFormat, with_read_options
from homonym.formats.options import ReadOptions
from homonym.storage.files import STANDARD_STREAM


@with_read_options
def command(
    inputs: Annotated[list[Path], typer.Argument(metavar="INPUT", help="Files or folders; - is standard input.")],
    output: Output = None,
    format: OutputFormat = None,
    names: Annotated[int, typer.Option(metavar="N", help="Hide this many of the commonest names.")] = 50,
    mentions: Annotated[int, typer.Option(metavar="N", help="Keep at most this many mentions, at random.")] = 25_000,
    window: Annotated[int, typer.Option(metavar="N", help="Characters of context on each side of a name.")] = 300,
    seed: Seed = 0,
    *,
    options: ReadOptions,
) -> None:
    """Make a Person-X test set for clustering: names become X, and are kept as the gold clusters."""
    homonym.hide_names(
        inputs,
        output or STANDARD_STREAM,
        names=names,
        mentions=mentions,
        window=window,
        seed=seed,
        format=format,
        options=options,
    )
