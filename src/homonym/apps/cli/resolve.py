from pathlib import Path
from typing import Annotated

import typer

import homonym
from homonym.apps.cli.cluster import report_changes
from homonym.apps.cli.link import destination, documents_from
from homonym.apps.cli.options import (
    Decisions,
    Explain,
    InputFiles,
    Memory,
    ModelFolder,
    Output,
    Scheduler,
    Seed,
    Text,
    Threshold,
    Top,
    WorkDir,
    Workers,
)
from homonym.apps.cli.reading import OutputFormat, with_read_options
from homonym.apps.cli.table import print_mentions
from homonym.formats.options import ReadOptions


@with_read_options
def command(
    model: ModelFolder,
    inputs: InputFiles = None,
    text: Text = None,
    output: Output = None,
    state: Annotated[Path | None, typer.Option(metavar="DIR", help="Keep the clusters here, for later runs.")] = None,
    new_entities: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the clusters as an entity file for `homonym add`.")
    ] = None,
    top: Top = 0,
    explain: Explain = False,
    threshold: Threshold = None,
    format: OutputFormat = None,
    decisions: Decisions = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    work_dir: WorkDir = None,
    memory: Memory = None,
    seed: Seed = 0,
    *,
    options: ReadOptions,
) -> None:
    """Link names to a model's entities, and cluster the rest into new ones."""
    target = destination(output, format, text)
    results = homonym.resolve(
        model,
        documents_from(inputs, text),
        target,
        state=state,
        new_entities=new_entities,
        top=top,
        explain=explain,
        threshold=threshold,
        format=format,
        options=options,
        decisions=decisions or None,
        workers=workers,
        scheduler=scheduler,
        work_dir=work_dir,
        memory=memory,
        seed=seed,
    )
    report_changes(results.changes)
    if target is None:
        print_mentions(results)
