"""What an installed copy depends on. tools/check_install.sh makes real installs, which takes minutes."""

import fnmatch
import re
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
SOURCES = [path for path in (ROOT / "src" / "homonym").rglob("*") if path.is_file() and path.suffix != ".pyc"]


def test_every_file_that_is_not_python_is_package_data():
    patterns = PROJECT["tool"]["setuptools"]["package-data"]["*"]
    data = [path for path in SOURCES if path.suffix != ".py"]
    assert data and [path for path in data if not any(fnmatch.fnmatch(path.name, each) for each in patterns)] == []


def test_a_group_that_is_repeated_possessively_is_atomic():
    """Before Python 3.11.5, as on Debian 12, `(?:x)*+` keeps what a failed repetition read. `(?>x)*+` does not."""
    kinds = []
    for path in (path for path in SOURCES if path.suffix == ".py"):
        for line in re.findall(r".*\)[*+?]\+.*", path.read_text(encoding="utf-8")):
            opened = []
            for token in re.findall(r"\\.|\[(?:\\.|[^]\\])*]|\((?:\?>)?|\)(?:[*+?]\+)?", line):
                if token[0] == "(":
                    opened.append(token)
                elif token[0] == ")" and opened:
                    kinds += [(path.name, opened.pop(), token)]
    repeated = [(name, start) for name, start, end in kinds if end != ")"]
    assert repeated and [name for name, start in repeated if start != "(?>"] == []


def test_every_extra_that_a_message_names_exists():
    code = "".join(path.read_text(encoding="utf-8") for path in SOURCES if path.suffix == ".py")
    named = set(re.findall(r'import_extra\([^,()]+, "(\w+)"\)', code))
    assert "server" in named and named <= set(PROJECT["project"]["optional-dependencies"])


@pytest.mark.parametrize("package", ["fastapi", "uvicorn", "prometheus_client"])
def test_serve_without_its_extra_says_how_to_install_it(cli, monkeypatch, tmp_path, package):
    monkeypatch.setitem(sys.modules, package, None)
    outcome = cli("serve", tmp_path)
    assert outcome.code == 2 and package in outcome.err and "[server]" in outcome.err
