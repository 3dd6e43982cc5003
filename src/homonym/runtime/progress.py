"""Progress on standard error. It is silent until an application turns it on."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator

Advance = Callable[[float], None]

_SECONDS_BEFORE_BAR = 0.7
_SECONDS_BETWEEN_LOG_LINES = 15.0

_enabled = False
_showing = False


def show_progress(enabled: bool = True) -> None:
    """Turn progress reports on standard error on or off, for the whole process."""
    global _enabled
    _enabled = enabled


def say(message: str) -> None:
    """A line of news for the person who waits."""
    if _enabled:
        print(message, file=sys.stderr)


@contextlib.contextmanager
def progress(description: str, total: float | None = None) -> Iterator[Advance]:
    """Report long work: a bar on a terminal, an occasional line in a log. Only the outermost one shows."""
    global _showing
    if not _enabled or _showing:
        yield lambda amount: None
        return
    _showing = True
    try:
        with contextlib.ExitStack() as stack:
            yield _bar(description, total, stack) if sys.stderr.isatty() else _log(description, total)
    finally:
        _showing = False


def _bar(description: str, total: float | None, stack: contextlib.ExitStack) -> Advance:
    started, done = time.monotonic(), 0.0
    update: Advance | None = None

    def advance(amount: float) -> None:
        nonlocal done, update
        done += amount
        if update is None and time.monotonic() - started > _SECONDS_BEFORE_BAR:
            # Imported late: short commands never pay for it.
            from rich.console import Console
            from rich.progress import Progress

            bar = stack.enter_context(Progress(console=Console(stderr=True), transient=True, redirect_stdout=False))
            task = bar.add_task(description, total=total)

            def update(completed: float) -> None:
                bar.update(task, completed=completed)

        if update is not None:
            update(done)

    return advance


def _log(description: str, total: float | None) -> Advance:
    started = last = time.monotonic()
    done = 0.0

    def advance(amount: float) -> None:
        nonlocal done, last
        done += amount
        now = time.monotonic()
        if now - last < _SECONDS_BETWEEN_LOG_LINES or done <= 0:
            return
        last = now
        if total:
            left = max(0.0, (now - started) * (total - done) / done)
            say(f"{description}: {min(done / total, 1):.0%}, about {left:.0f} s left")
        else:
            say(f"{description}: {done:,.0f} done")

    return advance
