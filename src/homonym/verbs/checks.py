"""What would stop a clustering, found before its long work."""

import itertools
import os
from pathlib import Path

from homonym.coref.state.settings import Choices
from homonym.coref.state.stored import STATE
from homonym.errors import SettingsError
from homonym.formats.documents import Inputs
from homonym.storage.files import STANDARD_STREAM, PathLike, refuse_to_overwrite, refuse_to_share
from homonym.storage.store import MANIFEST, check_replaceable, open_store


def check_task(
    inputs: Inputs | None,
    output: PathLike | None,
    state: PathLike | None,
    save_weights: PathLike | None,
    withdrawn: list[str],
) -> None:
    if withdrawn and state is None:
        raise SettingsError("--withdraw takes documents out of a state. Name its folder with --state.")
    if inputs is None and state is not None and not Path(state).exists():
        raise SettingsError(f"There is no state at {state}. Check the path, or name documents to start one.")
    if inputs is None and state is None and save_weights is None:
        raise SettingsError("There is nothing to cluster. Name files of documents, or - for standard input.")
    if inputs is None and output is not None and os.fspath(output) != STANDARD_STREAM:
        raise SettingsError(
            f"{output} would be left empty: it gets the documents that are given, and there are none. "
            "Give them again, or ask for --clusters or --changes."
        )


def check_ahead(state: PathLike | None, seed: int) -> None:
    """What would stop `cluster`, for a caller that has long work to do first."""
    Choices(seed=seed)
    if state is not None and (Path(state) / MANIFEST).exists():
        open_store(state, STATE)
    elif state is not None:
        check_replaceable(state, STATE)


def check_outside(state: PathLike | None, paths: list[PathLike | None]) -> None:
    for path in paths:
        if (
            state
            and path
            and os.fspath(path) != STANDARD_STREAM
            and Path(path).resolve().is_relative_to(Path(state).resolve())
        ):
            raise SettingsError(f"{path} is in the state's folder, which holds nothing else. Choose another place.")


def check_outputs(
    results: list[PathLike | None],
    save_weights: PathLike | None,
    inputs: list[object],
    weights: PathLike | None,
    format: str | None,
) -> None:
    """Weights may be saved over the file that they were loaded from. `format` is that of the first result."""
    for path in results:
        check_output(path, [*inputs, weights], format if path is results[0] else None)
    check_output(save_weights, inputs)
    for first, second in itertools.combinations([*results, save_weights], 2):
        refuse_to_share(first, second)


def check_output(path: PathLike | None, inputs: list[object], format: str | None = None) -> None:
    """Fail before the long work, not after it."""
    refuse_to_overwrite(path, inputs)
    if path is not None and not Path(path).resolve().parent.is_dir():
        raise SettingsError(f"{path}: cannot be written, since its folder does not exist. Make the folder first.")
    if path is not None and Path(path).is_dir() and format != "tei":
        raise SettingsError(f"{path} is a folder. Name a file to write to.")
