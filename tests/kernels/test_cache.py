import contextlib
import os
import runpy
import shutil
import sys
import tempfile
from pathlib import Path

import pytest

from homonym.kernels import cache

PROBE = "from homonym.kernels.compiled import kernel\n\n@kernel\ndef twice(number):\n    return 2 * number\n"

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs the permissions of POSIX")


@pytest.fixture
def place(monkeypatch):
    """Other users cannot enter pytest's own folders."""
    with tempfile.TemporaryDirectory() as name:
        Path(name).chmod(0o755)
        (temporary := Path(name, "tmp")).mkdir()
        temporary.chmod(0o1777)
        monkeypatch.setenv("NUMBA_CACHE_DIR", f"{name}/cache")
        monkeypatch.setattr(tempfile, "tempdir", str(temporary))
        yield Path(name)
    cache._roots.cache_clear()


def start(source):
    """The kernel as a new process would have it."""
    cache._roots.cache_clear()
    return runpy.run_path(str(source), run_name="tests")["twice"]


@contextlib.contextmanager
def as_a_reader(folder):
    """Root can write anywhere, so it becomes another user."""
    for path in (folder, *folder.rglob("*")):
        path.chmod(path.stat().st_mode & ~0o222)
    if os.getuid():
        yield
        return
    os.setresuid(65534, 65534, 0)
    try:
        yield
    finally:
        os.setresuid(0, 0, 0)


def test_a_read_only_cache_serves_another_user_with_another_copy_of_the_source(place):
    (place / "probe.py").write_text(PROBE)
    assert start(place / "probe.py")(2) == 4
    (place / "moved").mkdir()
    copy = shutil.copy(place / "probe.py", place / "moved")
    for path in place.rglob("*"):
        os.utime(path, (1, 1))
    with as_a_reader(place / "cache"):
        twice = start(copy)
        assert twice(2) == 4 and (len(twice.stats.cache_hits), len(twice.stats.cache_misses)) == (1, 0)
        assert twice(0.25) == 0.5 and len(twice.stats.cache_misses) == 1
        twice = start(copy)  # what was missing is now in the reader's own folder
        assert (twice(2), twice(0.25)) == (4, 0.5) and not twice.stats.cache_misses


def test_a_changed_source_is_compiled_again(place):
    for factor in (2, 3):
        (source := place / str(factor) / "probe.py").parent.mkdir()
        source.write_text(PROBE.replace("2", str(factor)))
        assert start(source)(1) == factor


def test_warm_refuses_a_cache_that_it_cannot_fill(cli, monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "file"))
    outcome = cli("warm")
    assert outcome.code == 2 and "NUMBA_CACHE_DIR" in outcome.err
