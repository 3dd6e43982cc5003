from pathlib import Path
from typing import Annotated

import typer

import homonym
from homonym.apps.cli.options import Decisions, Encoder, Memory, Scheduler, Seed, WorkDir, Workers
from homonym.apps.cli.reading import Columns, parse_columns, with_read_options
from homonym.errors import SettingsError
from homonym.formats.options import ReadOptions
from homonym.runtime.progress import say

_WIKIS, _CLASSIFIER = "Wikis", "Classifier"


@with_read_options
def command(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="MODEL", help="The folder to write the model to.")],
    sources: Annotated[
        list[str] | None,
        typer.Argument(metavar="SOURCE", help="Dumps, wikis to download (simplewiki), or documents, annotated or not."),
    ] = None,
    entities: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FILE", help="A list of entities: a table, JSON Lines, SKOS, OBO or TEI. May be repeated."
        ),
    ] = None,
    method: Annotated[str, typer.Option(metavar="NAME", help="full, tsrl, pac, signhash, mtrl or prior.")] = "full",
    recipe: Annotated[
        str,
        typer.Option(
            metavar="NAME", help="tuned, or paper for the TSRL paper's own settings.", rich_help_panel=_CLASSIFIER
        ),
    ] = "tuned",
    settings: Annotated[
        list[str] | None,
        typer.Option(
            "--settings",
            metavar="NAME=VALUE",
            help="Change one setting of the recipe, as in epochs=8. May be repeated.",
            rich_help_panel=_CLASSIFIER,
        ),
    ] = None,
    tune: Annotated[
        bool,
        typer.Option("--tune", help="Search for the regularisers on held-out documents.", rich_help_panel=_CLASSIFIER),
    ] = False,
    min_count: Annotated[
        int,
        typer.Option(metavar="N", help="Drop an alias's senses with fewer links than this, unless they are titles."),
    ] = 1,
    partial: Annotated[
        bool | None,
        typer.Option(
            "--partial/--complete",
            help="Whether link targets without a page are entities. Default: if most links are such.",
            rich_help_panel=_WIKIS,
        ),
    ] = None,
    mirror: Annotated[
        str | None, typer.Option(metavar="URL", help="Download from here.", rich_help_panel=_WIKIS)
    ] = None,
    date: Annotated[
        str | None,
        typer.Option(
            metavar="DAY", help="The dump's date, as in 2026-11-01. Default: the newest.", rich_help_panel=_WIKIS
        ),
    ] = None,
    columns: Columns = None,
    decisions: Decisions = None,
    encoder: Encoder = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    work_dir: WorkDir = None,
    memory: Memory = None,
    seed: Seed = 0,
    *,
    options: ReadOptions,
) -> None:
    """Train a model on wikis, documents and entity tables, in any mix."""
    model = homonym.train(
        sources or [],
        output,
        entities=entities or [],
        encoder=encoder,
        method=method,
        recipe=recipe,
        settings=dict(map(_name_and_value, settings or ())),
        tune=tune,
        columns=parse_columns(columns),
        options=options,
        partial=partial,
        min_count=min_count,
        mirror=mirror,
        date=date,
        decisions=decisions or None,
        workers=workers,
        scheduler=scheduler,
        work_dir=work_dir,
        memory=memory,
        seed=seed,
    )
    info = model.info()
    say(f"Wrote {output}: {info['entities']:,} entities, {info['aliases']:,} aliases, {info['bytes'] / 1e6:,.1f} MB.")


def _name_and_value(pair: str) -> tuple[str, str]:
    name, _, value = pair.partition("=")
    if not value:
        raise SettingsError(f"--settings {pair} needs a name and a value, as in --settings epochs=8.")
    return name.strip(), value
