import sys
from pathlib import Path

import homonym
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
from homonym.errors import SettingsError
from homonym.formats.options import ReadOptions
from homonym.records import Document
from homonym.storage.files import STANDARD_STREAM


@with_read_options
def command(
    model: ModelFolder,
    inputs: InputFiles = None,
    text: Text = None,
    output: Output = None,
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
    """Link the names in documents to a model's entities."""
    target = destination(output, format, text)
    results = homonym.link(
        model,
        documents_from(inputs, text),
        target,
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
    if target is None:
        from homonym.apps.cli.table import print_mentions

        print_mentions(results)


def documents_from(inputs: list[Path] | None, text: str | None) -> list[Path | str | Document]:
    if inputs or text is not None:
        return [*(inputs or ()), *([] if text is None else [{"id": "text", "text": text}])]
    if sys.stdin.isatty():
        raise SettingsError("There is no input. Name a file, pass --text, or pipe documents in.")
    return [STANDARD_STREAM]


def destination(output: Path | None, format: str | None, text: str | None) -> Path | str | None:
    """Where the results go, or None if they are to be shown as a table."""
    if text is not None and output is None and format is None and sys.stdout.isatty():
        return None
    return output or STANDARD_STREAM
