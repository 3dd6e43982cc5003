"""A model over HTTP: homonym's own JSON API, a page, and the protocols of other linkers."""

import os

from homonym.apps.server.settings import Settings
from homonym.errors import import_extra
from homonym.formats.inputs import Inputs
from homonym.model.model import Model, load
from homonym.storage.files import PathLike


def serve(
    model: PathLike | Model,
    *,
    decisions: Inputs | None = None,
    host: str = "127.0.0.1",
    port: int = 8000,
    api_key: str | None = None,
    iri_prefix: str | None = None,
    spotlight_offsets: str = "utf-16",
    workers: int | None = None,
) -> None:
    """Answer requests until the process is interrupted. Port 0 takes a free port.

    Without an `api_key`, the key is HOMONYM_API_KEY, if that is set.
    """
    api_key = os.environ.get("HOMONYM_API_KEY") if api_key is None else api_key
    settings = Settings(api_key, iri_prefix, spotlight_offsets, workers)
    for module in ("fastapi", "httptools", "prometheus_client", "rdflib", "uvicorn"):
        import_extra(module, "server")
    from homonym.apps.server.listening import run
    from homonym.reviewing.runs import ModelWithDecisions

    run(load(model) if decisions is None else ModelWithDecisions(load(model), decisions), settings, host, port)
