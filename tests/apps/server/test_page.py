import pytest

from tests.apps.server.running import MARKUP, running
from tests.browser import browser  # noqa: F401

TEXT = "🚀 Vellin released an album on Moth Records."


@pytest.fixture
def page(browser):  # noqa: F811
    """A tab that fails its test on a script error, a dialog, or a request to any other place."""
    page, faults = browser.new_page(viewport={"width": 1200, "height": 800}), []
    page.on("pageerror", faults.append)
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
    page.route(lambda url: not url.startswith("http://127.0.0.1:"), lambda route: (faults.append(route), route.abort()))
    yield page
    page.close()
    assert not faults


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_the_keyboard_reaches_candidates_and_telling_words(page, client):
    page.goto(client.url)
    page.wait_for_selector("#example")
    page.keyboard.insert_text(TEXT)
    page.keyboard.press("Control+Enter")
    page.wait_for_selector("mark:focus")
    assert page.text_content("#linked") == TEXT
    assert page.locator("mark").all_text_contents() == ["Vellin", "Moth Records"]
    assert page.locator(".candidates bdi").all_text_contents()[:2] == ["Vellin (band)", "Vellin (city)"]
    assert "album" in page.locator(".words span").all_text_contents()
    assert "album" in page.locator(".telling").all_text_contents()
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
        page.evaluate("document.getElementById('text').value = 'word '.repeat(50000)")
        page.click("#link")
        assert "the limit is" in page.wait_for_selector("#error").text_content()
