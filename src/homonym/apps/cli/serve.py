import os
from typing import Annotated

import typer

import homonym
from homonym.apps.cli.options import Decisions, ModelFolder, Workers


def command(
    model: ModelFolder,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="The address to listen on. 0.0.0.0 is all of this machine's.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(metavar="N", help="The port to listen on. 0 takes a free one.")] = 8000,
    api_key: Annotated[
        str | None, typer.Option(metavar="KEY", help="Require this key. Default: HOMONYM_API_KEY, if that is set.")
    ] = None,
    iri_prefix: Annotated[
        str | None,
        typer.Option(metavar="IRI", help="Spotlight and NIF name an entity by this and its id. Default: by its URL."),
    ] = None,
    spotlight_offsets: Annotated[
        str, typer.Option(metavar="UNIT", help="What Spotlight's offsets count: utf-16, or code-points as in Python.")
    ] = "utf-16",
    decisions: Decisions = None,
    workers: Workers = None,
) -> None:
    """Serve a model: a page, a JSON API, and the protocols of Spotlight, REL, GERBIL and OpenRefine."""
    try:
        homonym.serve(
            model,
            host=host,
            port=port,
            api_key=api_key,
            iri_prefix=iri_prefix,
            spotlight_offsets=spotlight_offsets,
            decisions=decisions or None,
            workers=workers,
        )
    except KeyboardInterrupt:
        os._exit(130)  # a normal exit would wait for the threads that are in a long request
