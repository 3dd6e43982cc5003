# ruff: noqa: F811 - the fixtures are imported
import html
import re
import shlex
import shutil
import subprocess

import pytest
from playwright.sync_api import expect

from tests.apps.server.running import MARKUP, running
from tests.browser import browser, fits, page  # noqa: F401

TEXT = "🚀 Vellin released an album on Moth Records."


def test_the_keyboard_reaches_candidates_and_telling_words(page, client):
    page.goto(client.url)
    page.wait_for_selector("#example")
    page.keyboard.insert_text(TEXT)
    page.keyboard.press("Control+Enter")
    page.wait_for_selector("mark:focus")
    assert page.text_content("#linked") == TEXT
    assert page.locator("mark").all_text_contents() == ["Vellin", "Moth Records"]
    assert page.locator(".shares .line bdi").all_text_contents()[:2] == ["Vellin (band)", "Vellin (city)"]
    assert "album" in page.locator(".words bdi").all_text_contents()
    assert "album" in page.locator(".telling").all_text_contents()
    assert "Not in the knowledge base" in page.text_content(".shares")
    shares = page.locator(".shares .line > span").all_text_contents()
    assert sum({"<1%": 0, ">99%": 100}.get(each) or int(each.strip("<%")) * (each != "<1%") for each in shares) == 100
    assert 2 <= page.locator(".reasons li").count() <= 3 and not re.search(r"\d", page.text_content(".reasons"))
    page.keyboard.press("Tab")
    assert page.locator("#panel:focus-within").count() == 1
    page.keyboard.press("Escape")
    page.keyboard.press("ArrowRight")
    assert page.get_attribute("#detail h2 a", "href") == "https://wiki.example/wiki/Moth_Records"
    assert page.text_content("#linked") == TEXT
    page.keyboard.press("Escape")
    assert page.is_hidden("#detail") and page.text_content("mark:focus") == "Moth Records"


def test_markup_shows_as_text_at_a_phones_width(page, client):
    page.set_viewport_size({"width": 340, "height": 640})
    page.goto(client.url)
    text = f"We met Quorrel Hask. {MARKUP} </textarea><b>{'w' * 80}"
    page.fill("#text", text)
    page.click("mark:has-text('Quorrel Hask')")
    page.wait_for_selector("#detail p:has-text('<script>alert(2)</script>')")
    assert page.text_content("#detail h2") == f"Quorrel {MARKUP}" and page.text_content("#linked") == text
    assert page.locator("img, #detail a, #linked b").count() == 0 and fits(page)
    page.click("#close")
    assert page.is_hidden("#panel")

    page.goto(str(client.build_request("GET", "/reconcile/preview", params={"id": MARKUP}).url))
    assert "<script>alert(2)</script>" in page.text_content("body") and page.locator("img, a").count() == 0
    page.goto(f"{client.url}/docs")
    assert "/rest/annotate" in page.text_content("main") and fits(page)


def test_the_page_asks_for_the_key_and_shows_refusals(page, model):
    with running(model, api_key="sesame") as client:
        page.goto(client.url)
        page.fill("#key", "wrong")
        page.press("#key", "Enter")
        assert "not right" in page.wait_for_selector("#error").text_content()
        page.fill("#key", "sesame")
        page.press("#key", "Enter")
        page.click("#example")
        page.wait_for_selector("mark")
        page.reload()
        page.wait_for_selector("mark")
        assert page.is_hidden("#key")
        page.evaluate("document.getElementById('text').value = 'word '.repeat(50000)")
        page.click("#link")
        assert "the limit is" in page.wait_for_selector("#error").text_content()


def test_names_stand_for_ids_and_back_returns_to_the_previous_view(page, client):
    page.goto(client.url)
    for text in ("The Lumen Ferry sailed past Moth Records.", TEXT):
        page.fill("#text", text)
        page.click("#link")
        expect(page.locator("#linked")).to_have_text(text)
    page.click("mark:has-text('Moth Records')")
    page.go_back()
    expect(page.locator("#detail h2")).to_have_text("Vellin (band)")
    page.go_back()
    expect(page.locator(".shares .chosen bdi")).to_have_text("Lumen Ferry")
    assert "E7" not in page.inner_html("main") and page.input_value("#text").startswith("The Lumen")


def test_a_new_request_cancels_the_one_that_is_running(page, client):
    page.goto(client.url)
    page.route("**/link", lambda route: None, times=1)  # it is never answered
    with page.expect_request("**/link"):
        page.fill("#text", "Vellin elected a mayor.")
    with page.expect_event("requestfailed") as failed:
        page.fill("#text", TEXT)
    assert "mayor" in failed.value.post_data
    expect(page.locator("#linked")).to_have_text(TEXT)


def test_each_line_runs_in_the_direction_of_most_of_its_letters(page, client):
    page.goto(client.url)
    page.fill("#text", "Vellin הוציאה אלבום חדש בחברת התקליטים Moth Records השבוע.\nVellin elected a mayor.")
    page.click("#link")
    page.wait_for_selector("mark:focus")
    band, label, _ = (mark.bounding_box()["x"] for mark in page.locator("mark").all())
    assert band > label and [line.get_attribute("dir") for line in page.locator("#linked div").all()] == ["rtl", "ltr"]
    page.keyboard.press("ArrowLeft")
    assert page.text_content("mark:focus") == "Moth Records"


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl on PATH")
def test_every_example_of_the_reference_works_when_copied(model):
    with running(model, api_key="sesame") as client:
        commands = [html.unescape(each) for each in re.findall("<pre>(.*?)</pre>", client.get("/docs").text, re.S)]
        assert len(commands) == sum(map(len, client.get("/openapi.json").json()["paths"].values()))
        for command in commands:
            assert shlex.split(command)[1].startswith(client.url)
            done = subprocess.run(f"KEY=sesame; {command} --fail-with-body -sS", shell=True, capture_output=True)
            assert done.returncode == 0 and done.stdout, (command, done.stdout, done.stderr)
