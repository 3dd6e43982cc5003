"""Options that mean the same in every command."""

from pathlib import Path
from typing import Annotated

import typer

ModelFolder = Annotated[Path, typer.Argument(metavar="MODEL", help="A model's folder.", show_default=False)]
Output = Annotated[
    Path | None, typer.Option("--output", "-o", metavar="FILE", help="Where to write. Default: standard output.")
]
Workers = Annotated[int | None, typer.Option(metavar="N", help="Threads to use. Default: one per core.")]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")]
WorkDir = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Scratch space that workers share. Default: beside the output.")
]
Memory = Annotated[str | None, typer.Option(metavar="SIZE", help="Memory to stay within, such as 2GB.")]
Seed = Annotated[int, typer.Option(metavar="N", min=0, help="The same seed gives the same result.")]
InputFiles = Annotated[
    list[Path] | None,
    typer.Argument(metavar="INPUT", help="Files or folders of documents. Default: standard input."),
]
ResultFiles = Annotated[list[Path], typer.Argument(metavar="RESULTS", help="The output of link, cluster or resolve.")]
EntityTypes = Annotated[
    list[str] | None,
    typer.Option("--type", metavar="TYPE", help="Keep only entities of this type, such as person. May be repeated."),
]
Text = Annotated[str | None, typer.Option("--text", metavar="TEXT", help="A text to work on, in place of files.")]
Top = Annotated[int, typer.Option(metavar="K", help="List each mention's K best candidates.")]
Explain = Annotated[bool, typer.Option("--explain", help="Say what decided each link.")]
Threshold = Annotated[
    float | None,
    typer.Option(metavar="P", help="Link only with at least this score. By default, unless NIL is clearly likelier."),
]
Decisions = Annotated[
    list[Path] | None,
    typer.Option(
        "--decisions", metavar="FILE", help="A person's corrections, as `homonym review` keeps them. May be repeated."
    ),
]
Encoder = Annotated[
    str | None,
    typer.Option(
        metavar="NAME_OR_FOLDER",
        help="Also compare meanings, with a sentence encoder from the Hugging Face hub or a folder.",
    ),
]
