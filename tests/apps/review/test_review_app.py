"""Review, as a person uses it in a browser, and as other pages must not."""

# ruff: noqa: F811 - the fixtures are imported
import csv
import io
import json
import socket
import sys
import zipfile

import pytest
from playwright.sync_api import expect

import homonym
from homonym.apps.review.app import make_server
from homonym.apps.review.exports import WRITERS
from homonym.verbs.review import open_session
from tests.apps.server.running import MARKUP, serving
from tests.browser import browser, fits, page  # noqa: F401

ENTITIES = [
    {"id": "p1", "name": "Edda Lorn", "type": "person", "description": "A novelist."},
    {"id": "p2", "name": "Pim Lorn", "type": "person", "description": MARKUP},
    {"id": "p3", "name": "Ysolde O'Brack", "type": "person", "description": "A chemist."},
    {"id": "c1", "name": "Vellin", "type": "place", "description": "A city."},
]
TEXTS = {
    "a": ("Lorn came on Monday, and Lorn left again.", "Lorn"),
    "b #?": ("🚀 We met old Dorn Halvik and izzy in Vellin.", "Halvik", "Vellin"),
    "c": ("הוא נסע אל העיר Vellin ביום שני.", "Vellin"),
}
DOCUMENTS = [
    {"id": id_, "text": text, "mentions": [{"start": text.index(n), "end": text.index(n) + len(n)} for n in names]}
    for id_, (text, *names) in TEXTS.items()
]
LORN = {"document": "a", "start": 0, "end": 4}


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    folder = tmp_path_factory.mktemp("review")
    model = homonym.train([], folder / "model", entities=ENTITIES)
    session = open_session(model, DOCUMENTS, folder / "decisions.jsonl", workers=1)
    with serving(make_server(session)) as client:
        client.session = session
        yield client


@pytest.fixture
def app(running):
    running.session.path.unlink(missing_ok=True)
    running.session.unskip()
    running.session.progress()
    return running


def lines(app):
    return [json.loads(line) for line in app.session.path.read_text("utf-8").splitlines()]


def answers(app):
    return [(m["text"], m.get("entity_name")) for document in app.session.results() for m in document["mentions"]]


def settled(page, status):
    """Checked at every frame, since `expect` pauses ever longer between its tries."""
    saved = "document.querySelector('#status').textContent.includes(status)"
    page.wait_for_function(f"status => {saved} && document.querySelector('main').ariaBusy === 'false'", arg=status)


def test_keys_answer_undo_skip_search_and_create(page, app):
    page.goto(app.url)
    expect(page.locator("h2:focus")).to_have_text("Who or what is “Lorn”?")
    expect(page.locator(".choices")).to_contain_text(MARKUP)
    second = page.locator(".choices bdi:not(.tag *)").nth(1).text_content()
    page.keyboard.press("2")
    settled(page, "Saved")
    assert lines(app)[0].items() >= (LORN | {"asked": True}).items() and answers(app)[0] == ("Lorn", second)
    expect(page.locator("h2")).not_to_contain_text("Lorn")

    page.reload()
    page.wait_for_selector("h2:focus")
    page.keyboard.press("u")
    settled(page, "Undone")
    expect(page.locator("h2")).to_contain_text("Lorn")
    assert app.session.decisions() == []

    page.keyboard.press("e")
    page.keyboard.press("/")
    page.keyboard.insert_text("O’Brack, Ysolde")
    page.keyboard.press("Enter")
    expect(page.locator("dialog button:focus")).to_contain_text("Ysolde O'Brack")
    page.keyboard.press("Enter")
    settled(page, "everywhere")
    assert lines(app)[-1].items() >= {"name": "Lorn", "entity": "p3"}.items()

    asked = page.text_content(".chooser mark")
    page.keyboard.press("n")
    page.keyboard.insert_text("Orsa Tamm")
    page.keyboard.press("Enter")
    settled(page, "new entity")
    assert (asked, "Orsa Tamm") in answers(app)
    while page.locator(".chooser").count():
        page.keyboard.press("s")
        settled(page, "Skipped")
    assert len(app.session.decisions()) == 2 and page.locator("img").count() == 0
    page.click("text=Ask the skipped ones again")
    page.wait_for_selector(".chooser")


def test_entities_are_filtered_renamed_split_and_merged(page, app):
    page.goto(f"{app.url}/#entities")
    page.select_option("select", "place")
    expect(page.locator(".entry strong")).to_have_text(["Vellin"])
    page.click(".entry a")
    page.click("text=Rename")
    page.keyboard.insert_text("Old Vellin")
    page.keyboard.press("Enter")
    settled(page, "is now")
    page.check("[aria-label^='Vellin, in c ']")
    page.click("text=Split off")
    page.keyboard.insert_text("Port Sarn")
    page.keyboard.press("Enter")
    settled(page, "split off")
    assert answers(app)[2:] == [("Vellin", "Old Vellin"), ("Vellin", "Port Sarn")]
    page.click("text=Merge into another")
    page.keyboard.insert_text("edda lorn")
    page.click("dialog button:has-text('Edda Lorn')")
    expect(page.locator("main h2")).to_contain_text("Edda Lorn")
    assert answers(app)[2] == ("Vellin", "Edda Lorn")
    page.go_back()
    expect(page.locator("select")).to_have_value("place")


def test_a_document_is_corrected_by_touch_and_selection(page, app):
    page.set_viewport_size({"width": 340, "height": 640})
    page.goto(f"{app.url}/#documents")
    page.click("text=b #?")
    page.click("mark:has-text('Halvik')")
    page.click("text=Wrong span")
    page.keyboard.insert_text("dorn halvik")
    page.keyboard.press("Enter")
    settled(page, "the name is")
    page.wait_for_selector("mark:has-text('Dorn Halvik')")
    page.evaluate("(n => getSelection().setBaseAndExtent(n, 4, n, 10))(document.querySelector('mark').nextSibling)")
    page.click("text=as a name")
    settled(page, "is a name")
    assert (lines(app)[-1]["start"], lines(app)[-1]["end"]) == (29, 33)
    page.click(".panel >> text=Not a name")
    settled(page, "is not a name")
    expect(page.locator(".text mark")).to_have_text(["Dorn Halvik", "Vellin"])
    page.click("text=Missed name")
    page.keyboard.insert_text("izzy")
    page.keyboard.press("Enter")
    expect(page.locator(".text mark")).to_have_text(["Dorn Halvik", "izzy", "Vellin"])
    assert fits(page)
    page.goto(f"{app.url}/#document?id=c")
    expect(page.locator(".text div")).to_have_attribute("dir", "rtl")


def test_another_tabs_answer_is_kept_and_the_conflict_is_shown(page, app):
    page.goto(app.url)
    page.wait_for_selector(".chooser")
    app.post("/api/decide", json={"decision": LORN | {"entity": "p3"}, "seen": 0}).raise_for_status()
    page.keyboard.press("1")
    page.click("text=1 problem")
    page.click("text=Undo the later")
    settled(page, "Undone")
    assert answers(app)[0] == ("Lorn", "Ysolde O'Brack")
    with page.expect_download() as download:
        page.click("[aria-label='Table of mentions: CSV']")
    assert next(csv.DictReader(io.StringIO(download.value.path().read_text("utf-8-sig"))))["entity"] == "p3"


def test_a_new_entity_does_not_replace_another_tabs_answer(app):
    app.post("/api/decide", json={"decision": LORN | {"entity": "p3"}, "seen": 0}).raise_for_status()
    app.post("/api/create", json={"subject": LORN, "label": "Orsa Lorn", "seen": 0}).raise_for_status()
    assert [problem["kind"] for problem in app.get("/api/problems").json()["items"]] == ["conflict"]


def test_an_answer_that_cannot_be_written_is_not_confirmed(page, app):
    page.goto(app.url)
    page.wait_for_selector(".chooser")
    app.session.path.mkdir()
    page.keyboard.press("1")
    expect(page.locator("#error")).to_contain_text("Not saved")
    app.session.path.rmdir()
    assert page.text_content("#status") == "" and "Lorn" in page.text_content("h2")


@pytest.mark.parametrize("name", WRITERS)
def test_every_export_has_the_corrections(app, name):
    app.post("/api/decide", json={"decision": {"name": "Vellin", "entity": "p3"}}).raise_for_status()
    content = app.get(f"/export/{name}").raise_for_status().content
    if name.endswith((".zip", ".xlsx")):
        archive = zipfile.ZipFile(io.BytesIO(content))
        content = b"".join(map(archive.read, archive.namelist()))
    assert b"Brack" in content or b'"#p3"' in content


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"origin": "http://other.example"}, 403),
        ({"origin": "http://127.0.0.1:1"}, 403),
        ({"origin": "null"}, 403),
        ({"sec-fetch-site": "same-site"}, 403),
        ({"host": "127.0.0.1.other.example"}, 403),
        ({"content-type": "text/plain"}, 415),
    ],
)
def test_another_sites_page_can_neither_post_nor_read(app, headers, status):
    reply = app.post("/api/decide", json={"decision": LORN | {"entity": "p3"}}, headers=headers)
    assert reply.status_code == status and not app.session.path.exists()
    for path in ("/api/question", "/export/mentions.csv"):
        assert app.get(path, headers=headers).status_code == (403 if status == 403 else 200)
    assert "frame-ancestors 'none'" in app.get("/").headers["content-security-policy"]


@pytest.mark.parametrize(
    ("route", "body"),
    [
        ("decide", {"decision": LORN}),
        ("decide", {"decision": LORN | {"entity": "nobody"}}),
        ("decide", {"decision": LORN | {"end": 999, "entity": "p1"}}),
        ("decide", []),
        ("create", {"subject": LORN, "label": " "}),
        ("merge", {"id": "c1", "into": "c1"}),
        ("split", {"places": [LORN | {"document": "z"}]}),
        ("rename", {"id": "nobody", "label": "X"}),
        ("undo", {"id": ""}),
    ],
)
def test_a_bad_change_is_refused_with_its_cause(app, route, body):
    reply = app.post(f"/api/{route}", json=body)
    assert reply.status_code == 400 and reply.json()["detail"] and app.session.decisions() == []


def test_without_its_extra_the_command_says_how_to_install_it(cli, monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    monkeypatch.delitem(sys.modules, "homonym.apps.review")
    outcome = cli("review", tmp_path, "--decisions", tmp_path / "d.jsonl")
    assert outcome.code == 2 and "[server]" in outcome.err


def test_a_taken_port_is_reported_before_the_documents_are_read(cli, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        outcome = cli("review", tmp_path / "missing.txt", "--decisions", tmp_path / "d.jsonl", "--port", port)
    assert outcome.code == 2 and f"port {port}" in outcome.err
