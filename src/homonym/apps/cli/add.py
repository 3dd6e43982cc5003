from pathlib import Path
from typing import Annotated

import typer

import homonym
from homonym.apps.cli.options import ModelFolder
from homonym.apps.cli.reading import Columns, parse_columns, with_read_options
from homonym.formats.options import ReadOptions
from homonym.formats.rejects import counted
from homonym.runtime.progress import say


@with_read_options
def command(
    model: ModelFolder,
    entities: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FILE", help="Entities to add or correct, and rows with remove or merge_into. May be repeated."
        ),
    ] = None,
    export: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write all the model's edits as JSON Lines, to add to a retrained model."),
    ] = None,
    columns: Columns = None,
    *,
    options: ReadOptions,
) -> None:
    """Add, correct, merge and remove entities, without retraining."""
    info = homonym.add(model, entities or [], export=export, columns=parse_columns(columns), options=options).info()
    say(f"{model} has {info['entities']:,} entities, and {counted(info['edits'], 'edit')} since it was trained.")
