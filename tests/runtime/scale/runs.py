"""Stop a run at a chosen point, and compare what runs leave."""

import contextlib
import itertools

import pytest

from homonym.storage import tables


def manifest(folder):
    """It holds every file's checksum."""
    return (folder / "manifest.json").read_bytes()


def hidden(folder):
    return sorted(path.name for path in folder.rglob(".*"))


@contextlib.contextmanager
def counting_writes(stop_at=None, error=KeyboardInterrupt):
    """List the scratch files that are written, and raise in the middle of number `stop_at` and of all later ones."""
    written, numbers, write_atomically = [], itertools.count(), tables.write_atomically

    @contextlib.contextmanager
    def watched(path, **options):
        with write_atomically(path, **options) as stream:
            yield stream
            if stop_at is not None and next(numbers) >= stop_at:
                raise error
        written.append(path)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tables, "write_atomically", watched)
        yield written


def interrupt(run, after):
    with counting_writes(after) as written, pytest.raises(KeyboardInterrupt):
        run()
    return written
