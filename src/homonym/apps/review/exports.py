"""The corrected collection as files, from the same writers as the commands use."""

import shutil
import tempfile
import threading
from collections.abc import Callable, Iterator
from pathlib import Path

from fastapi import APIRouter, Request, Response
from fastapi.responses import FileResponse
from starlette.background import BackgroundTask

from homonym.apps.server.limits import Refusal
from homonym.formats.writers import write
from homonym.records import Document
from homonym.verbs.graph import graph
from homonym.verbs.index import index

router = APIRouter()

_ONE_AT_A_TIME = threading.Lock()  # each shows its progress in the terminal


def _zipped_tei(documents: Iterator[Document], archive: Path) -> None:
    write(documents, folder := archive.with_suffix(""), format="tei")
    shutil.make_archive(str(folder), "zip", folder)


WRITERS: dict[str, Callable[[Iterator[Document], Path], object]] = {
    **dict.fromkeys(("mentions.xlsx", "mentions.csv", "results.jsonl"), write),
    **dict.fromkeys(("index.html", "index.xlsx", "index.csv"), index),
    **dict.fromkeys(("graph.gexf", "graph.graphml", "graph.csv"), graph),
    "tei.zip": _zipped_tei,
}


@router.get("/export/{name}")
def export(request: Request, name: str) -> Response:
    if name not in WRITERS:
        raise Refusal(404, f"There is no such export. Choose one of {', '.join(WRITERS)}.")
    scratch = tempfile.TemporaryDirectory(prefix="homonym-export-")  # after a failure, it goes with this object
    with _ONE_AT_A_TIME:
        WRITERS[name](request.app.state.session.results(), path := Path(scratch.name, name))
    return FileResponse(path, filename=name, background=BackgroundTask(scratch.cleanup))
