"""The flags about input and output files, written once for every command."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from homonym.errors import SettingsError
from homonym.formats.options import INPUT_FORMATS, OFFSET_UNITS, TEI_NAMES, ReadOptions
from homonym.formats.writers import OUTPUT_FORMATS

_PANEL = "Reading files"

OutputFormat = Annotated[
    str | None,
    typer.Option("--format", metavar="NAME", help=f"{', '.join(OUTPUT_FORMATS)}. Default: by the output's name."),
]
Columns = Annotated[
    list[str] | None,
    typer.Option(
        "--columns",
        metavar="FIELD=HEADER",
        help="Where an entity table keeps a field, as in name=Title, or for one file, a.csv:name=Title. "
        "May be repeated.",
        rich_help_panel=_PANEL,
    ),
]


def _flag(name: str, kind: Any, metavar: str, help: str) -> inspect.Parameter:
    annotation = Annotated[kind, typer.Option(metavar=metavar, help=help, rich_help_panel=_PANEL)]
    default = getattr(ReadOptions, name)
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


_FLAGS = (
    _flag("skip_bad", Path | None, "FILE", "Set bad records aside in this file, and go on."),
    _flag("input_format", str | None, "NAME", f"{', '.join(INPUT_FORMATS)}. Default: by content."),
    _flag("text_column", str | None, "HEADER", "The column or key that holds a document's text."),
    _flag(
        "id_column",
        str | None,
        "HEADER",
        "The column or key that holds a document's id, or with no documents, an entity's.",
    ),
    _flag("encoding", str | None, "NAME", "Such as cp1251. Default: UTF-8, UTF-16 or Windows-1252, by content."),
    _flag("delimiter", str | None, "CHARACTER", "What separates the cells of a row. Default: by content."),
    _flag("list_separator", str | None, "TEXT", "What separates the aliases in one cell. Default: by content."),
    _flag("offsets", str, "UNIT", f"What the input's offsets count: {', '.join(OFFSET_UNITS)}."),
    _flag("tei_names", str, "HOW", f"What to do with the names that TEI has marked: {', '.join(TEI_NAMES)}."),
)


def with_read_options(command: Callable[..., None]) -> Callable[..., None]:
    """Put the reading flags in the place of a command's last parameter, `*, options: ReadOptions`."""

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        options = ReadOptions(**{flag.name: arguments.pop(flag.name) for flag in _FLAGS})
        if options.skip_bad is not None:
            _check_unshared(Path(options.skip_bad), list(arguments.values()))
        command(**arguments, options=options)

    kept = [parameter for parameter in inspect.signature(command).parameters.values() if parameter.name != "options"]
    run.__signature__ = inspect.Signature([*kept, *_FLAGS])  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in (*kept, *_FLAGS)}
    return run


def parse_columns(pairs: list[str] | None) -> dict[str, str]:
    """The values of `--columns`, as the `columns` of the Python API."""
    columns = {}
    for pair in pairs or ():
        field, _, header = pair.partition("=")
        if not header:
            raise SettingsError(f"--columns {pair} needs a field and a header, as in --columns name=Title.")
        file, colon, field = field.rpartition(":")
        columns[file + colon + field.strip().lower()] = header
    return columns


def _check_unshared(skip_bad: Path, arguments: list[object]) -> None:
    for argument in arguments:
        for path in argument if isinstance(argument, list) else [argument]:
            if isinstance(path, Path) and path.resolve() == skip_bad.resolve():
                raise SettingsError(f"--skip-bad {skip_bad} is also an input or an output. Give it a file of its own.")
