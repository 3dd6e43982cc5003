"""One self-contained HTML page about a linked or clustered corpus."""

import base64
import hashlib
import os
from collections.abc import Sequence
from pathlib import Path

from homonym.apps import web
from homonym.apps.report.summary import Summary
from homonym.formats.documents import Inputs, ReadOptions, read_located, total_size
from homonym.formats.inputs import paths_among, with_paths_listed
from homonym.formats.jsonl import to_json
from homonym.formats.rejects import warn
from homonym.runtime.progress import progress
from homonym.storage.files import PathLike, open_output, refuse_to_overwrite


def report(inputs: Inputs, output: PathLike, *, options: ReadOptions | None = None) -> None:
    """Write a page with the top entities, the new ones and the least certain decisions of `inputs`."""
    inputs = with_paths_listed(inputs)
    paths = [item for item in inputs if isinstance(item, str | os.PathLike)] if isinstance(inputs, Sequence) else []
    refuse_to_overwrite(output, paths_among(paths))
    summary = Summary()
    with open_output(os.fspath(output)) as stream:
        with progress("Reading", total_size(inputs)) as advance:
            for located in read_located(inputs, options, advance):
                summary.add(located.record)
        if not summary.mentions:
            warn("The input has no mentions, so the report is empty. Give it the output of link, cluster or resolve.")
        stream.write(_page(summary, [Path(path).name for path in paths if os.fspath(path) != "-"]))


def _page(summary: Summary, names: list[str]) -> bytes:
    import jinja2

    here = Path(__file__).parent
    style, script = web.style(here / "page.css"), web.script(here / "page.js")
    page = jinja2.Environment(autoescape=True).from_string((here / "page.html").read_text("utf-8"))
    return page.render(
        title=", ".join(names[:3]) + (f" and {len(names) - 3:,} more" if names[3:] else ""),
        summary=summary,
        # Without "<", no text can end the element that holds it.
        data=to_json(summary.data()).replace("<", "\\u003c"),
        style=style,
        script=script,
        policy=f"default-src 'none'; style-src '{_digest(style)}'; script-src '{_digest(script)}'",
    ).encode(errors="replace")


def _digest(source: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
