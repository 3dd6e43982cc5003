from pathlib import Path
from typing import Annotated

import typer

import homonym
from homonym.apps.cli.options import Workers
from homonym.apps.cli.reading import with_read_options
from homonym.errors import SettingsError
from homonym.formats.jsonl import write_lines
from homonym.formats.options import ReadOptions
from homonym.storage.files import open_output
from homonym.storage.store import MANIFEST


@with_read_options
def command(
    *,
    model: Annotated[
        Path | None, typer.Argument(metavar="[MODEL]", help="A model's folder. Leave it out to review clusters.")
    ] = None,
    inputs: Annotated[list[Path] | None, typer.Argument(metavar="INPUT", help="Files or folders of documents.")] = None,
    decisions: Annotated[Path, typer.Option(metavar="FILE", help="Where the answers are kept. It may be new.")],
    questions: Annotated[
        int | None, typer.Option(metavar="N", help="Print the N most useful questions as JSON Lines, and exit.")
    ] = None,
    port: Annotated[int, typer.Option(metavar="N", help="The port to listen on. 0 takes a free one.")] = 8000,
    encoder: Annotated[
        str | None,
        typer.Option(metavar="NAME_OR_FOLDER", help="A sentence encoder to cluster with. A model uses its own."),
    ] = None,
    workers: Workers = None,
    options: ReadOptions,
) -> None:
    """Correct links and clusters in the browser. Each answer is applied to the whole collection."""
    documents = inputs or []
    if model is not None and not (model / MANIFEST).is_file():
        documents, model = [model, *documents], None
    if not documents:
        raise SettingsError("There is nothing to review. Name files or folders of documents after the model.")
    if questions is not None:
        asked = homonym.review(
            model,
            documents,
            decisions=decisions,
            questions=questions,
            options=options,
            workers=workers,
            encoder=encoder,
        )
        with open_output(None) as stream:
            write_lines(asked, stream)
        return
    from homonym.apps.review import serve_review
    from homonym.reviewing.decisions import check_appendable
    from homonym.verbs.review import open_session

    check_appendable(decisions)
    serve_review(
        lambda: open_session(model, documents, decisions, options=options, workers=workers, encoder=encoder), port
    )
