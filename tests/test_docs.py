"""The manual's examples run as they are written, and it names only what exists."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

import homonym
from tests.apps.server.running import running
from tests.manual.examples import agree, examples_of, run
from tests.manual.files import make_files

ROOT = Path(__file__).parents[1]
PAGES = {page: page.read_text(encoding="utf-8") for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))}
SURFACE = (ROOT / "tests" / "surface.txt").read_text(encoding="utf-8")
FLAG = re.compile(r"(?<![\w-])--[a-z][a-z-]*")


@pytest.fixture(scope="module")
def files(example_model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    make_files(folder, example_model)
    return folder


@pytest.mark.parametrize("page", [page for page in PAGES if examples_of(page)], ids=lambda page: page.stem)
def test_a_page_s_examples_run_and_print_what_it_shows(page, files, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(files, tmp_path / "home"))
    monkeypatch.setenv("COLUMNS", "120")
    names = {"homonym": homonym}
    for example in examples_of(page):
        printed = run(example, names)
        assert not example.output or agree(printed, example.output), f"{example.text} prints:\n{printed}"


def test_the_readme_has_an_example_with_its_output():
    assert any("band" in example.output for example in examples_of(ROOT / "README.md"))


def test_the_server_answers_the_manual_s_request(example_model):
    (request,) = re.findall(r"^curl http://127.0.0.1:8000.*", PAGES[ROOT / "docs" / "server.md"], re.MULTILINE)
    _, url, _, body = shlex.split(request)
    with running(example_model) as client:
        (mention,) = client.post(url.partition("8000")[2], content=body).json()["mentions"]
    assert [candidate["entity"] for candidate in mention["ranking"]] == ["Vellin (band)", "Vellin (city)"]


def test_links_lead_to_files_and_headings():
    def exists(page, path, heading):
        target = (page.parent / path).resolve() if path else page
        headings = re.findall(r"^#+ (.*)", PAGES.get(target, ""), re.MULTILINE)
        anchors = [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]
        return target.exists() and (not heading or heading in anchors)

    links = [(page, *link) for page in PAGES for link in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", PAGES[page])]
    assert len(links) > 20
    assert [(page.name, path, heading) for page, path, heading in links if not exists(page, path, heading)] == []


def test_the_readme_lists_every_page():
    assert [page.name for page in list(PAGES)[1:] if f"(docs/{page.name})" not in PAGES[ROOT / "README.md"]] == []


def test_every_flag_in_a_command_of_the_manual_exists():
    commands = re.findall(r"\bhomonym ([a-z-]+) ([^`|#\n]*)", "\n".join(PAGES.values()))
    used = {(name, flag) for name, rest in commands for flag in FLAG.findall(rest)}
    known = {(line.split()[1], flag) for line in SURFACE.splitlines() for flag in FLAG.findall(line)}
    assert len(used) > 20 and {pair for pair in used - known if pair[1] != "--help"} == set()


def test_every_public_name_flag_and_variable_is_in_the_manual():
    manual = "\n".join(PAGES.values())
    assert [name for name in homonym.__all__ if f"`{name}" not in PAGES[ROOT / "docs" / "python.md"]] == []
    assert set(FLAG.findall(SURFACE)) - set(FLAG.findall(manual)) == set()
    assert [name for name in re.findall(r"HOMONYM_\w+", SURFACE) if name not in manual] == []
