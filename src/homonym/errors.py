"""Everything that homonym raises on purpose. A message names the file, the place, the cause and the remedy."""

import importlib
from types import ModuleType


class HomonymError(Exception):
    """A problem that the user can mend. The command line prints it and exits with 2."""


class InputError(HomonymError):
    """A file or a record cannot be read."""


class ModelError(HomonymError):
    """A model or a clustering state is missing, damaged or too new."""


class SettingsError(HomonymError):
    """An option has a value that cannot work."""


class HomonymWarning(UserWarning):
    """Something in the input deserves a look, but the work goes on."""


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise HomonymError(
            f"This needs the package {module.partition('.')[0]}, which is not installed.\n"
            f"Install homonym with its {extra} extra: in its folder, run pip install '.[{extra}]'."
        ) from error


def half_a_pair(error: UnicodeEncodeError) -> str:
    """Unlike a file, a Python string may hold what UTF-8 cannot."""
    shown = error.object[max(0, error.start - 30) : error.end]
    return f"{shown!a} ends in half of a surrogate pair, which is not a character. Mend the text."
