"""The report, in a browser."""

import json

import pytest
from playwright.sync_api import expect

from homonym.apps.report import report, summary
from tests.browser import browser  # noqa: F401 - a fixture

MARKUP = '</script><img src=x onerror="document.title=1"><!-- {{ 7*7 }}'


def document(identifier, text, name, **answer):
    start = text.index(name)
    return {"id": identifier, "text": text, "mentions": [{"start": start, "end": start + len(name), **answer}]}


def clustered(identifier, text, name, cluster, score):
    return document(identifier, text, name, entity=None, score=0.99, cluster=cluster, cluster_score=score)


WHY = {
    "ranking": [{"entity": "Vellin (band)", "score": 0.4}, {"entity": None, "score": 0.3}],
    "explanation": [{"signal": "context", "weight": 1.25, "words": [{"word": "album", "weight": 1}]}],
}
CORPUS = [
    document("a", "🚀🚀 Vellin elected a mayor.", "Vellin", entity="Vellin (city)", score=0.9),
    document("b", "The café of Vellin shut.", "Vellin", entity="Vellin (city)", score=0.8),
    document("c", "Vellin released an album.", "Vellin", entity="Vellin (band)", score=0.4, **WHY),
    clustered("d", "Dorn Halvik cut the glass.", "Dorn Halvik", "new:1", 0.95),
    clustered("e", "Halvik glazed a window.", "Halvik", "new:1", 0.2),
    clustered("f", "Judge Dorn Halvik ruled.", "Dorn Halvik", "new:2", 0.7),
    document("g", "Orsa Tamm opened a clinic.", "Orsa Tamm", entity=None, score=0.6),
]


@pytest.fixture
def show(browser, tmp_path):  # noqa: F811
    """Open a report. No page may log an error or ask for anything but itself."""
    page = browser.new_page()
    faults, path = [], tmp_path / "report.html"
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda request: request.url == path.as_uri() or faults.append(request.url))

    def open_report(documents):
        report(documents, path)
        page.goto(path.as_uri())
        return page

    yield open_report
    page.close()
    assert faults == []


def test_entities_come_by_size_and_mentions_by_doubt(show):
    page = show(CORPUS)
    expect(page.locator("dd")).to_have_text(["7", "7", "3", "3", "1"])
    expect(page.locator("strong")).to_have_text(["Vellin (city)", "Vellin (band)"])
    page.click("text=Least certain")
    expect(page.locator(".mention > p:first-child")).to_have_text([CORPUS[n]["text"] for n in (4, 2, 6, 5, 1, 0, 3)])
    expect(page.locator("mark").nth(5)).to_have_text("Vellin")
    page.click("text=Why")
    shares = ["Vellin (band)40%", "Not in the knowledge base30%", "Another entity, or no name30%"]
    expect(page.locator(".shares .line")).to_have_text(shares)
    expect(page.locator(".reasons p")).to_have_text(["Context.", "album"])
    page.click("text=The numbers")
    expect(page.locator("td")).to_have_text(["+1.25", "Context"])


def test_the_keyboard_reaches_a_new_entitys_mentions(show):
    page = show(CORPUS)
    page.keyboard.press("/")
    page.keyboard.type("HALVIK")
    expect(page.locator("nav span")).to_have_text(["0", "2", "3"])
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("strong")).to_have_text(["Dorn Halvik", "Dorn Halvik"])
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".mention > p:first-child")).to_have_text([CORPUS[4]["text"], CORPUS[3]["text"]])


def test_search_ignores_accents_and_a_mention_leads_to_its_entity(show):
    page = show(CORPUS)
    page.click("text=Least certain")
    page.fill("#search", "cafe")
    expect(page.locator(".mention")).to_have_count(1)
    page.click(".mention a")
    expect(page.locator("strong")).to_have_text(["Vellin (city)"])
    page.go_back()
    expect(page.locator("#search")).to_have_value("cafe")
    expect(page.locator(".mention a")).to_be_focused()


def test_entities_are_shown_and_found_by_name_however_it_is_typed(show):
    why = {"ranking": [{"entity": "Q2", "score": 0.25}], "ranking_names": ["Edda Lorn"], "nil_score": 0.75}
    page = show(
        [
            document("a", "Sarn היא עיר קטנה על הנהר", "Sarn", entity="Q7", entity_name="John O'Sarn", score=0.9),
            document("b", "Lorn left.", "Lorn", entity=None, score=0.75, **why),
        ]
    )
    for query, found in (("o’sarn", 1), ("Lorn, John", 0), ("O'Sarn, John", 1)):
        page.fill("#search", query)
        expect(page.locator("#status")).to_contain_text(f"{found} found")
    expect(page.locator("strong")).to_have_text(["John O'Sarn"])
    page.go_back()
    page.click("text=Least certain")
    page.click("text=Why")
    expect(page.locator(".shares .line")).to_have_text(["Not in the knowledge base75%", "Edda Lorn25%"])
    assert [each.get_attribute("dir") for each in page.locator(".passage").all()] == ["ltr", "rtl"]


def test_markup_is_text_and_long_words_fit_a_phone(show):
    why = {"ranking": [{"entity": MARKUP, "score": 1}], "explanation": [{"signal": MARKUP, "weight": 1}]}
    page = show([document(MARKUP, "W" * 300 + MARKUP, MARKUP, entity=MARKUP + "W" * 300, score=0.5, **why)])
    page.set_viewport_size({"width": 320, "height": 640})
    page.click("summary")
    page.click("text=Why")
    expect(page.locator("mark")).to_have_text(MARKUP)
    expect(page.locator(".reasons p, .shares bdi").first).to_have_text(MARKUP + ".")
    expect(page.locator(".shares bdi")).to_have_text(MARKUP)
    assert (page.locator("img").count(), page.title()) == (0, "homonym report")
    assert page.evaluate("document.documentElement.scrollWidth") <= 320


def test_100000_mentions_are_all_searched_but_few_are_drawn(show):
    mentions = [{"start": 0, "end": 6, "entity": f"Q{n}", "score": n / 100} for n in range(100)]
    page = show({"id": f"note-{n}.", "text": "Vellin", "mentions": mentions} for n in range(1000))
    page.click("text=Least certain")
    expect(page.locator(".mention")).to_have_count(50)
    page.click("button")
    expect(page.locator(".mention").nth(50)).to_be_focused()
    page.fill("#search", "note-999. q99")
    expect(page.locator(".mention")).to_have_count(1, timeout=30_000)


def test_past_the_limit_examples_and_doubts_stay_and_all_are_counted(show, monkeypatch):
    monkeypatch.setattr(summary, "MAX_MENTIONS", 5)
    scores = [0.9, 0.9, 0.9, 0.8, 0.1, 0.7, 0.2]
    page = show([document(str(n), "Vellin", "Vellin", entity="V", score=score) for n, score in enumerate(scores)])
    expect(page.locator("#notice")).to_contain_text("holds 5 of the mentions")
    page.click("text=7 mentions, 7 documents")
    expect(page.locator(".mention .quiet")).to_contain_text(["10%", "20%", "90%", "90%", "90%"])


def test_the_command_warns_of_unlinked_input_and_keeps_it(cli, tmp_path):
    source = tmp_path / "a.jsonl"
    source.write_text(json.dumps({"text": "Vellin"}))
    assert cli("report", source, "-o", source).code == 2
    outcome = cli("report", source, "-o", tmp_path / "a.html")
    assert outcome.code == 0
    assert "no mentions" in outcome.err
    assert "<h1>a.jsonl</h1>" in (tmp_path / "a.html").read_text("utf-8")
