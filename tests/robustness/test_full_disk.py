"""A limit on the size of files stands in for a full disk. benchmarks/scale_outputs.py fills real ones."""

import contextlib
import functools
import gc
import os
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest

import homonym
from homonym.formats.entities import read_entities
from homonym.formats.tabular.xlsx import write_xlsx

resource = pytest.importorskip("resource")

pytestmark = pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
needs_a_full_device = pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no /dev/full")

RESULTS = [
    {"id": n, "text": f"Vellin {n}", "mentions": [{"start": 0, "end": 6, "entity": f"e{n}"}]} for n in range(900)
]


@contextlib.contextmanager
def files_of_at_most(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize("size", [100, 5000, 20_000])
def test_a_sheet_that_finds_no_room_gives_one_error_and_loses_nothing(tmp_path, size):
    homonym.convert(RESULTS[:1], output := tmp_path / "mentions.xlsx")
    old = output.read_bytes()
    with pytest.raises(homonym.HomonymError, match=r"File too large.*TMPDIR"), files_of_at_most(size):
        homonym.convert(RESULTS, output)
    gc.collect()
    assert list(tmp_path.iterdir()) == [output] and output.read_bytes() == old


@needs_a_full_device
def test_a_workbook_that_finds_no_room_fails_only_once():
    with pytest.raises(OSError, match="No space left"), Path("/dev/full").open("wb") as stream:
        write_xlsx(([os.urandom(50).hex()] for _ in range(900)), stream, "rows")
    gc.collect()


@pytest.mark.parametrize(
    "work",
    [
        lambda: homonym.index(RESULTS),
        lambda: list(homonym.read({"id": n, "text": "a"} for n in range(20_000))),
        lambda: list(homonym.read({"id": n // 2, "text": "a"} for n in range(5000))),
        lambda: list(read_entities({"id": n, "name": "Vellin"} for n in range(900))),
    ],
)
def test_a_full_scratch_database_names_the_remedy(monkeypatch, work):
    class Small(sqlite3.Connection):
        def __init__(self, *arguments, **options):
            super().__init__(*arguments, **options)
            self.execute("PRAGMA max_page_count = 4")

    monkeypatch.setattr(sqlite3, "connect", functools.partial(sqlite3.connect, factory=Small))
    with pytest.raises(homonym.HomonymError, match=r"disk is full.*TMPDIR"):
        work()


@needs_a_full_device
def test_a_full_standard_output_gives_one_message(tmp_path):
    (note := tmp_path / "note.txt").write_text("Vellin")
    command, buffered = [sys.executable, "-m", "homonym", "convert", note], os.environ | {"PYTHONUNBUFFERED": ""}
    with Path("/dev/full").open("wb") as stream:
        outcome = subprocess.run(command, stdout=stream, stderr=subprocess.PIPE, text=True, env=buffered)
    (message,) = outcome.stderr.splitlines()
    assert outcome.returncode == 2 and message.startswith("Error: No space left on device. Make room")
