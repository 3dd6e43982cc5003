"""Which pages of a wiki become entities, and with which names and facts."""

import pytest

import homonym
from homonym.kb.build import sources
from tests.formats.mediawiki.dumps import page, plain
from tests.formats.mediawiki.test_wikidata import ARRAY

PAGES = {
    "Vellin": "{{значения}} A city. {{coord|50|1|display=title}}",
    "Orsa Tamm": "{{surname|Tamm}} A rower of [[Vellin]]. [[Category:1889 births]]",
    "Tamm": "{{Surname}}\n* [[Orsa Tamm]]",
    "Orsa (given name)": "* [[Orsa Tamm]]",
    "Port": "{{dab}}\n* [[Vellin]]",
    "Harbour": "{{a template of this wiki}}\n* [[Vellin]]",
}


@pytest.fixture
def train(tmp_path):
    def train(pages, *others, language="en"):
        numbered = [page(*each, extra=f"<id>{number}</id>") for number, each in enumerate(pages.items(), 1)]
        (tmp_path / "0").write_bytes(plain(numbered, language=language, base="https://en.wikipedia.org/wiki/A"))
        for number, other in enumerate(others, 1):
            (tmp_path / str(number)).write_text(other)
        files = [tmp_path / str(number) for number in range(len(others) + 1)]
        return homonym.train(files, tmp_path / "model", method="prior")

    return train


def linked(model, *names):
    documents = [{"id": name, "text": name, "mentions": [{"start": 0, "end": len(name)}]} for name in names]
    return [each["mentions"][0]["entity"] for each in homonym.link(model, documents, threshold=0)]


@pytest.mark.parametrize(
    ("row", "kept", "has_advice"),
    [(None, "Harbour", True), ("1,'wikibase_item','Q1'", "Harbour", True), ("6,'disambiguation',''", "Port", False)],
)
def test_the_table_overrules_templates_and_pages_left_out_are_counted(train, monkeypatch, row, kept, has_advice):
    said = []
    monkeypatch.setattr(sources, "say", said.append)
    model = train(PAGES, *([f"INSERT INTO `page_props` VALUES ({row},NULL);"] if row else []))
    assert [title for title in PAGES if model.entity(title)] == ["Vellin", "Orsa Tamm", kept]
    assert [(": 3." in line, "page_props" in line) for line in said] == [(True, has_advice)]
    assert linked(model, "Tamm", "Orsa") == ["Orsa Tamm"] * 2


def test_wikidata_overrules_the_facts_of_a_page(train):
    model = train(PAGES)
    assert model.entity("Orsa Tamm").items() >= {"type": "person", "born": "1889"}.items()
    assert model.entity("Vellin").items() >= {"lat": 50, "lon": 1}.items()
    model = train(PAGES, ARRAY)
    assert model.entity("Orsa Tamm")["born"] == "1890-03-02"
    assert model.entity("Vellin").items() >= {"lat": 51, "lon": -0.25}.items()


def test_other_variants_are_names(train):
    pages = {
        "悉尼": "'''-{zh-hans:悉尼;zh-hant:雪梨}-'''是城市。[[维林市|-{zh-cn:维林;zh-tw:威林}-]]",
        "维林市": "{{NoteTA|T=zh-cn:维林市;zh-hk:韋林市}}城市。",
    }
    assert linked(train(pages, language="zh"), "雪梨", "威林", "韋林市") == ["悉尼", "维林市", "维林市"]


def test_a_redirect_out_of_the_articles_is_no_entity_of_a_partial_dump(train):
    model = train({"Vellin": "[[AID:Links]] [[Sarn]] [[Orlo]]", "AID:Links": "#REDIRECT [[Help:Links]]"})
    assert (model.entity("AID:Links"), model.entity("Sarn")["id"]) == (None, "Sarn")
