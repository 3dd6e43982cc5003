"""The command line. Each command is the function `command` in the module of its name."""

import atexit
import contextlib
import ctypes
import gc
import importlib
import os
import sys
import warnings
from collections.abc import Iterator
from typing import Annotated, Any, NoReturn

import typer

from homonym._version import VERSION
from homonym.apps.cli import interrupts
from homonym.errors import HomonymError, HomonymWarning
from homonym.runtime.progress import say, show_progress
from homonym.storage.files import MAKE_ROOM, NO_ROOM

COMMANDS = (
    "demo",
    "train",
    "link",
    "cluster",
    "resolve",
    "match",
    "review",
    "add",
    "evaluate",
    "solve",
    "convert",
    "hide-names",
    "index",
    "graph",
    "report",
    "serve",
    "info",
    "warm",
)

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3  # settings of glibc's allocator, from malloc.h


def main(arguments: list[str] | None = None) -> None:
    if arguments is None:
        arguments = sys.argv[1:]
        interrupts.watch_for_interrupts()
        tune_process()
        atexit.register(gc.freeze)  # or the last collection walks all of Numba, for a third of a second
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback()(_homonym)
    # Only the chosen command is imported, which keeps start-up short.
    try:
        for name in [name for name in COMMANDS if arguments[:1] == [name]] or COMMANDS:
            module = importlib.import_module(f"{__name__}.{name.replace('-', '_')}")
            app.command(name)(_reporting()(module.command))
        app(arguments, prog_name="homonym")
    except BaseException as error:
        if isinstance(error, KeyboardInterrupt) or interrupts.pressed.is_set():
            raise SystemExit(interrupts.EXIT_STATUS) from None
        raise


def tune_process() -> None:
    """For a process that is homonym's alone."""
    gc.set_threshold(100_000)  # mentions are many small dicts, and none is in a cycle
    # Let a task use the pages that the last one freed. Returning them and faulting in new ones is far slower.
    if sys.platform == "linux" and hasattr(library := ctypes.CDLL(None), "mallopt"):
        library.mallopt(_MMAP_THRESHOLD, 32 << 20)
        library.mallopt(_TRIM_THRESHOLD, 128 << 20)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"homonym {VERSION}")
        raise typer.Exit


def _homonym(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Link names in text to a knowledge base, and cluster the rest into new entities."""


@contextlib.contextmanager
def _reporting() -> Iterator[None]:
    """Show progress and warnings, and turn what a user can mend into one message."""
    show_progress()
    try:
        with warnings.catch_warnings(), _announcing_compilation():
            warnings.simplefilter("always", HomonymWarning)
            warnings.showwarning = lambda message, *_, **__: print(f"Warning: {message}", file=sys.stderr)
            yield
            sys.stdout.flush()
    except BrokenPipeError:
        _abandon_standard_output()
        raise SystemExit(141) from None
    except KeyboardInterrupt:
        raise SystemExit(interrupts.EXIT_STATUS) from None
    except MemoryError:
        _fail("There is not enough memory. Split the input, or lower --workers or --memory where the command has them.")
    except HomonymError as error:
        _fail(str(error))
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror or error}."
        _fail(f"{cause} {MAKE_ROOM}" if error.errno in NO_ROOM else cause)
    finally:
        show_progress(False)


def _abandon_standard_output() -> None:
    """Or the flush at exit would fail again, with a second message and another exit status."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _fail(message: str) -> NoReturn:
    try:
        sys.stdout.flush()
    except OSError:
        _abandon_standard_output()
    if not interrupts.pressed.is_set():
        print(f"Error: {message}", file=sys.stderr)
    raise SystemExit(2)


@contextlib.contextmanager
def _announcing_compilation() -> Iterator[None]:
    from numba.core import event

    class Announcer(event.Listener):  # type: ignore[misc]
        said = False

        def on_start(self, started: Any) -> None:
            if not self.said and started.data["dispatcher"].py_func.__module__.startswith("homonym"):
                self.said = True
                say("Compiling kernels for this machine. This happens once, and can take a minute.")

        def on_end(self, ended: Any) -> None:
            pass

    with event.install_listener("numba:compile", Announcer()):
        yield
