import json
from pathlib import Path
from typing import Annotated

import typer

import homonym
from homonym.apps.cli.options import Output, Scheduler, Seed, Workers
from homonym.runtime.progress import say
from homonym.storage.files import open_output, refuse_to_overwrite

_ENDINGS = {
    "converged": "Converged after {:,} proposals.",
    "proposals": "Stopped after {:,} proposals, before converging. A higher --proposals may find a better answer.",
    "time": "Ran out of time after {:,} proposals, before converging.",
}


def command(
    problem: Annotated[
        Path, typer.Argument(metavar="PROBLEM", help="A UAI model, or `u v weight` lines.", show_default=False)
    ],
    output: Output = None,
    tasks: Annotated[
        int | None,
        typer.Option(metavar="N", help="Parts to divide the variables into. Default: by the problem's size."),
    ] = None,
    proposals: Annotated[int | None, typer.Option(metavar="N", help="Stop after this many proposals.")] = None,
    time: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="Stop after this long. The result may then vary.")
    ] = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    seed: Seed = 0,
) -> None:
    """Find the best assignment of a graphical model, or the best clustering of a weighted graph."""
    refuse_to_overwrite(output, [problem, f"{problem}.evid"])
    with open_output(output) as stream:
        found = homonym.solve(
            problem, workers=workers, scheduler=scheduler, tasks=tasks, seed=seed, proposals=proposals, time=time
        )
        say(_ENDINGS[found.stopped].format(found.proposals))
        stream.write(json.dumps({"score": found.score, "assignment": found.assignment}).encode() + b"\n")
