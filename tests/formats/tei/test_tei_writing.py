import random
import re
import warnings
from pathlib import Path
from xml.etree import ElementTree

import pytest

import homonym
from homonym import HomonymWarning, InputError, SettingsError
from homonym.formats.documents import write
from homonym.formats.entities import read_entities
from homonym.formats.writers import write_records
from tests.formats.tei.letters import labels, read, save, tei
from tests.indexing.marked import PERSON, marked

pytestmark = pytest.mark.usefixtures("scratch_folder")

NEW = "new:0123456789abcdef"
TAMM = '<persName ref="#tamm">'


def named(document, name, **keys):
    start = document["text"].index(name)
    mention = {"start": start, "end": start + len(name), "entity": "tamm", "type": "person"}
    return document | {"mentions": [mention | keys]}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("é&#233; Orsa\r\n Tamm's", f"é&#233; {TAMM}Orsa\r\n Tamm</persName>'s"),
        ("<hi a='>'>Orsa Tamm</hi>", f"<hi a='>'>{TAMM}Orsa Tamm</persName></hi>"),
        ("<hi>O</hi>rsa <lb/><hi>Tamm</hi>", f"{TAMM}<hi>O</hi>rsa <lb/><hi>Tamm</hi></persName>"),
        ("<w>Orsa</w> <w>Tamms</w>", f"{TAMM}<w>Orsa</w> <w>Tamms</w></persName>"),
        (choice := "<choice><abbr>O.</abbr><expan>Orsa Tamm</expan></choice>", f"{TAMM}{choice}</persName>"),
        ("<persName >Orsa Tamm</persName>", '<persName  ref="#tamm">Orsa Tamm</persName>'),
        ("<persName ref=''>Orsa Tamm</persName>", f"{TAMM}Orsa Tamm</persName>"),
        (editors := "<rs ref='#other'>Orsa Tamm</rs>", editors),
        (
            (habit := '<persName key="p/d.xml">D</persName>') + " Orsa Tamm",
            f'{habit} <persName key="p/tamm.xml">Orsa Tamm</persName>',
        ),
    ],
)
def test_only_tags_and_attributes_are_added(before, after):
    write(named(read(tei(f"<p>{before}</p>")), "Orsa Tamm"), "out.xml")
    assert Path("out.xml").read_bytes().decode() == tei(f"<p>{after}</p>")


@pytest.mark.parametrize(
    ("start", "encoding"),
    [
        ("\ufeff", "utf-8"),
        ("\ufeff", "utf-16-le"),
        ("\ufeff", "utf-16-be"),
        ('<?xml version="1.0" encoding="latin1"?>', "latin1"),
    ],
)
def test_the_encoding_and_the_prefix_stay(start, encoding):
    def prefixed(xml):
        return start + re.sub("<(/?)", r"<\1t:", xml).replace("xmlns", "xmlns:t")

    (document,) = homonym.read(save(prefixed(tei("<p>Grüße, Orsa</p>")), encoding=encoding))
    write(named(document, "Orsa"), "out.xml")
    assert Path("out.xml").read_bytes() == prefixed(tei(f"<p>Grüße, {TAMM}Orsa</persName></p>")).encode(encoding)


def tangle(rng, depth=0):
    leaves = (
        "Orsa",
        " Tämm ",
        " ",
        "&amp;",
        "\r\n",
        "<lb/>",
        'a-<lb break="no"/>b',
        "<!-- c -->",
        "<del>x</del>",
        "😀",
    )
    shapes = (
        "<hi>{}</hi>",
        "<q>{}</q>",
        "<note>{}</note>",
        "<choice><sic>x</sic><corr>{}</corr></choice>",
        "<l>{}</l>",
    )
    return "".join(
        rng.choice(shapes).format(tangle(rng, depth + 1)) if depth < 3 and rng.random() < 0.4 else rng.choice(leaves)
        for _ in range(rng.randint(1, 5))
    )


def test_any_spans_in_any_markup_give_the_same_file_with_more_tags():
    rng, split = random.Random(0), 0
    for _ in range(60):
        document = read(xml := tei(f"<p>Orsa {tangle(rng)} Tamm</p>"))
        text = document["text"]
        places = [place for place, letter in enumerate(text) if not letter.isspace()]
        spans = {(a, b + 1) for a, b in (sorted(rng.choices(places, k=2)) for _ in range(rng.choice((1, 1, 4))))}
        mentions = [{"start": start, "end": end, "entity": "e"} for start, end in spans]
        with warnings.catch_warnings(action="ignore", category=HomonymWarning):  # of spans that cross
            write(document | {"mentions": mentions}, "out.xml")
        written = Path("out.xml").read_bytes().decode()
        ElementTree.fromstring(written)
        assert re.sub("</?rs[^>]*>", "", written) == xml
        split += "next=" in written
        if len(spans) == 1 and "<note>" not in xml and "<l>" not in xml:
            (again,) = homonym.read("out.xml")
            assert (again["text"], {(m["start"], m["end"]) for m in again["mentions"]}) == (text, spans)
    assert split > 5


def test_plain_text_reads_back_with_its_offsets_and_its_new_entities():
    text = ' A <b> & "Orsa  Tamm"\r\n\r\nmet\x0cDorn Halvik.\n'
    document = named({"id": "x/1", "text": text, "date": "2 May 1911"}, "Orsa  Tamm", entity='a "b" <c>')
    document["mentions"] += named(document, "Dorn Halvik", entity=None, cluster=NEW)["mentions"]
    document["pages"] = [{"start": 0, "page": 1}, {"start": text.index("met"), "page": "ii"}]
    write(document, "out.xml")
    (again,) = homonym.read("out.xml")
    assert again["text"] == text.replace("\x0c", " ") and labels(again) == labels(document)
    assert [again[key] for key in ("id", "date", "pages")] == ["x/1", "2 May 1911", document["pages"]]
    assert [(each.record["id"], each.record["name"]) for each in read_entities("out.xml")] == [(NEW, "Dorn Halvik")]

    write(named(again, "Dorn Halvik", entity="dorn"), "later.xml")
    assert (
        labels(next(homonym.read("later.xml")))[1] == ("Dorn Halvik", "dorn")
        and "ana=" not in Path("later.xml").read_text()
    )


def test_several_files_become_a_folder_or_a_corpus_with_distinct_ids():
    entry = '<listPerson><person xml:id="tamm"><persName>Orsa</persName></person></listPerson>'
    xml = tei(f'<p>{TAMM}Orsa</persName> met Dorn<ptr target="#n"/></p><note xml:id="n"/>', entry)
    documents = [
        named(each, "Dorn", entity=None, cluster=NEW) for each in homonym.read([save(xml), save(xml, "b.xml")])
    ]
    documents += [{"id": "../a.txt", "text": "x"}, {"id": "A", "text": "y"}]

    write(documents, "out", format="tei")
    files = sorted(path.as_posix() for path in Path().rglob("*.xml"))
    assert files == ["a.xml", "b.xml", "out/A-4.xml", "out/_/a.xml", "out/a.xml", "out/b.xml", "out/new-entities.xml"]
    assert 'ref="new-entities.xml#new-0123456789abcdef"' in Path("out/b.xml").read_text()

    write(documents, "all.xml")
    corpus = Path("all.xml").read_text()
    assert re.findall('xml:id="(.*?)"', corpus) == ["tamm", "n", "n-2", "new-0123456789abcdef"]
    assert re.findall('target="(.*?)"', corpus) == ["#n", "#n-2"]
    assert [labels(each) for each in homonym.read("all.xml") if "Orsa" in each["text"]] == [
        [("Orsa", "tamm"), ("Dorn", NEW)]
    ] * 2


def test_a_source_is_never_overwritten_nor_marked_once_it_has_changed():
    document = read(xml := tei("<p>Orsa</p>"))
    with pytest.raises(SettingsError, match="also an input"):
        write(document, ".", format="tei")
    save(xml.replace("<p>", "<p >"))
    with pytest.raises(InputError, match="moved or changed"):
        write(document, "out", format="tei")
    assert [path.name for path in Path().iterdir()] == ["a.xml"]


def test_a_register_of_new_entities_reads_back():
    kinds = ("person", "place", "organization", "other")
    entities = [
        {"id": f"{NEW[:-1]}{n}", "name": f"A & {n}", "aliases": ["<b>"], "type": kind} for n, kind in enumerate(kinds)
    ]
    write_records(entities, "new.xml")
    assert [{key: each.record[key] for key in entities[0]} for each in read_entities("new.xml")] == entities


def test_the_register_names_a_new_entity_as_the_index_does():
    text = "[Mr. Halvik|+h], [Mr. Halvik|+h] and [Dorn Halvik|+h] of " + "[Vellin|+v] " * 9 + "[Vellin House|+v]"
    results = [marked("a", text, {"+h": PERSON, "+v": {"type": "place"}})]
    write(results, "out", format="tei")
    in_register = [entity.record["name"] for entity in read_entities("out/new-entities.xml")]
    assert in_register == [entry["name"] for entry in homonym.index(results)] == ["Dorn Halvik", "Vellin"]


def test_a_new_entity_that_is_linked_later_reads_as_if_linked_at_once():
    document = read(tei("<p>Orsa Tamm</p>"))
    write([named(document, "Orsa Tamm", entity=None, cluster=NEW)], "first.xml")
    (again,) = homonym.read("first.xml")
    write([named(again, "Orsa Tamm")], "second.xml")
    assert f"<p>{TAMM}Orsa Tamm</persName></p>" in Path("second.xml").read_text()


def test_homonym_s_own_answers_read_back_as_guesses_and_teach_nothing():
    kb = [{"id": "tamm", "name": "Orsa Tamm"}, {"id": "brack", "name": "Ysolde Brack"}]
    document = read(tei('<p><rs ref="#brack" cert="high">Izzy</rs> met Auntie and Dorn.</p>'))
    document["mentions"] += named(document, "Auntie", score=1.0)["mentions"]
    document["mentions"] += named(document, "Dorn", entity=None, cluster=NEW)["mentions"]
    write(document, "out", format="tei")
    before, after = (homonym.train(each, f"model{n}", entities=kb) for n, each in enumerate(("a.xml", "out/a.xml")))
    assert [after.entity(id_)["mentions"] for id_ in ("brack", "tamm")] == [1, 0]
    assert (after.folder / "manifest.json").read_bytes() == (before.folder / "manifest.json").read_bytes()
    editors, own, *_ = homonym.link(after, "out/a.xml")[0]["mentions"]
    assert [(each["entity"], each["score"]) for each in (editors, own)] == [("brack", 1), ("tamm", 0.99)]


@pytest.mark.parametrize(
    ("entity", "tag"),
    [("tamm", '<persName ref="#tamm" cert="1.00">'), ("x", '<persName ref="#x" cert="1.00">'), (None, "<persName>")],
)
def test_a_decision_replaces_the_score_of_a_guess(entity, tag):
    document = read(tei('<p><persName ref="#tamm" cert="0.61">Orsa</persName></p>'))
    write(named(document, "Orsa", entity=entity, score=1.0, decided=True), "out.xml")
    assert Path("out.xml").read_text() == tei(f"<p>{tag}Orsa</persName></p>")
