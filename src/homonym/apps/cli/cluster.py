"""`homonym cluster`."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Any

import typer

import homonym
from homonym.apps.cli.options import Decisions, Memory, Output, Scheduler, Seed, WorkDir, Workers
from homonym.apps.cli.reading import OutputFormat, with_read_options
from homonym.formats.options import ReadOptions
from homonym.formats.rejects import counted
from homonym.runtime.progress import say
from homonym.storage.files import STANDARD_STREAM

_CHANGES_SHOWN = 10
_STATE, _MODEL = "Growing a clustering", "The model"


def _file(help: str, panel: str | None = None) -> Any:
    return typer.Option(metavar="FILE", help=help, rich_help_panel=panel)


@with_read_options
def command(
    inputs: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="INPUT", help="Documents. Names are found in those without mentions.", show_default=False
        ),
    ] = None,
    output: Output = None,
    format: OutputFormat = None,
    clusters: Annotated[Path | None, _file("Write each cluster's name, type, size and variants here.")] = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="Say why each mention is in its cluster, and which other came closest.")
    ] = False,
    state: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Add to the clustering kept here.", rich_help_panel=_STATE)
    ] = None,
    constraints: Annotated[
        list[Path] | None, _file("Must-link and cannot-link pairs. May be repeated.", _STATE)
    ] = None,
    withdraw: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", help="Take a document out of the state. May be repeated.", rich_help_panel=_STATE),
    ] = None,
    changes: Annotated[Path | None, _file("Write the merges and splits of earlier clusters here.", _STATE)] = None,
    learn_from: Annotated[
        list[Path] | None, _file("Adapt the model and the name finder to labelled documents. May be repeated.", _MODEL)
    ] = None,
    weights: Annotated[Path | None, _file("Use weights that were saved before.", _MODEL)] = None,
    save_weights: Annotated[Path | None, _file("Save the weights.", _MODEL)] = None,
    encoder: Annotated[
        str | None,
        typer.Option(
            metavar="NAME_OR_FOLDER",
            help="Also compare names and contexts by meaning, with this sentence encoder.",
            rich_help_panel=_MODEL,
        ),
    ] = None,
    method: Annotated[
        str | None,
        typer.Option(
            help="full (the default), or the poster's pairwise, sub-entities, super-entities or combined.",
            rich_help_panel=_MODEL,
        ),
    ] = None,
    bias: Annotated[
        float | None, typer.Option(help="From 0 to 1: a higher one gives more clusters.", rich_help_panel=_MODEL)
    ] = None,
    proposals: Annotated[
        int | None, typer.Option(help="Stop a poster method after this many proposals.", rich_help_panel=_MODEL)
    ] = None,
    time: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", help="Stop a poster method after this long.", rich_help_panel=_MODEL),
    ] = None,
    tasks: Annotated[int | None, typer.Option(help="Parts that a round divides the mentions into.")] = None,
    decisions: Decisions = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    work_dir: WorkDir = None,
    memory: Memory = None,
    seed: Seed = 0,
    *,
    options: ReadOptions,
) -> None:
    """Say which mentions, across documents, are the same entity."""
    result = homonym.cluster(
        inputs or None,
        output or STANDARD_STREAM,
        clusters=clusters,
        changes=changes,
        state=state,
        constraints=constraints or (),
        withdraw=withdraw or (),
        learn_from=learn_from or None,
        weights=weights,
        save_weights=save_weights,
        method=method,
        bias=bias,
        proposals=proposals,
        time=time,
        tasks=tasks,
        seed=seed,
        decisions=decisions or None,
        workers=workers,
        scheduler=scheduler,
        work_dir=work_dir,
        memory=memory,
        format=format,
        options=options,
        explain=explain,
        encoder=encoder,
    )
    report_changes(result.changes)
    if result.score is not None:
        say(f"Model score: {result.score:.4f}")


def report_changes(changes: list[dict[str, Any]]) -> None:
    """Tell what became of a state's earlier clusters."""
    verbs = {"merge": "was merged into", "split": "was split into", "removal": "has no mentions left"}
    for change in changes[:_CHANGES_SHOWN]:
        say(f"{change['cluster']} {verbs[change['change']]} {', '.join(change['into'][:5])}".rstrip() + ".")
    if changes:
        kinds = Counter(change["change"] for change in changes)
        say(f"Earlier clusters: {', '.join(counted(count, kind) for kind, count in kinds.items())}.")
