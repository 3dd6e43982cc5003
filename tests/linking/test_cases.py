"""Faults that users of other linkers report, each with its right result."""

import json
import re
import shutil
import unicodedata

import pytest

import homonym
from homonym.example import WIKI
from tests.linking.world import ENTITIES, annotated, answer, dump, links

CITY, BAND = "Vellin (city)", "Vellin (band)"


@pytest.fixture(scope="module")
def model(example_model):
    return homonym.load(example_model)


@pytest.fixture(scope="module", params=["full", "tsrl"])
def either(request, model, tmp_path_factory):
    return (
        model if request.param == "full" else homonym.train(WIKI, tmp_path_factory.mktemp("tsrl") / "m", method="tsrl")
    )


def spans(model, text):
    return [link[:2] for link in links(model, text)]


def test_offsets_count_code_points(either):
    assert spans(either, "🚀🚀 Vellin won") == [(3, 9)]


def test_a_text_file_keeps_its_line_ends(either, tmp_path):
    (tmp_path / "a.txt").write_bytes(b"a\r\nb\r\nVellin")
    [mention] = homonym.link(either, tmp_path / "a.txt")[0]["mentions"]
    assert (mention["start"], mention["end"]) == (6, 12)


def test_combining_marks_and_runs_of_spaces_are_counted(either):
    assert spans(either, "Cafe\u0301   in Vellin") == [(11, 17)]


@pytest.mark.parametrize("stored", ["NFC", "NFD"])
@pytest.mark.parametrize("written", ["NFC", "NFD"])
def test_composed_and_decomposed_names_are_one(tmp_path, stored, written):
    model = homonym.train([], tmp_path / "m", entities={"id": "c", "name": unicodedata.normalize(stored, "Café Söhne")})
    name = unicodedata.normalize(written, "Café Söhne")
    assert links(model, f"at {name}") == [(3, 3 + len(name), "c")]


def test_repeated_sentences_have_their_own_offsets(either):
    assert spans(either, "See Vellin.\tSee Vellin.") == [(4, 10), (16, 22)]


def test_only_the_longer_span_is_found(either):
    assert links(either, "Ferries leave Port Vellin.") == [(14, 25, "Port Vellin")]


@pytest.mark.parametrize("method", ["full", "tsrl"])
def test_numbers_and_dates_are_not_proposed_but_are_answered_when_given(tmp_path, method):
    training = [annotated("On {3 May} bus {07} left {Vellin}.", **{"3_May": "day", "07": "bus", "Vellin": "city"})] * 3
    model = homonym.train(training, tmp_path / "m", method=method)
    assert links(model, "Gate 07, -3 degrees, {Vellin}, 3 May") == [(22, 28, "city")]
    assert answer(model, "Gate 07", "07")["entity"] == "bus"


@pytest.mark.parametrize("recase", [str.lower, str.upper])
def test_text_in_one_case_has_the_links_of_the_cased_sentence(either, recase):
    sentence = "Orsa Tamm rowed past Vellin"
    assert links(either, recase(sentence)) == links(either, sentence)
    assert len(links(either, sentence)) == 2


@pytest.mark.parametrize(
    "name",
    [
        "Kestrel works",
        "Kestrel-Works",
        "Kestrell Works",
        "Works, Kestrel",
        "Késtrel Work",
        "Kestrel Wroks",
        "KestrelWorks",
    ],
)
def test_near_spellings_find_the_company(model, name):
    assert answer(model, f"She joined {name}.", name)["entity"] == "Kestrel Works"
    assert answer(model, name, name)["entity"] == "Kestrel Works"


def test_a_namesake_is_nil_or_much_less_sure(model):
    dentist = answer(model, "Orsa Tamm, a dentist, opened a second clinic.", "Orsa Tamm")
    rower = answer(model, "Orsa Tamm won the single sculls at the regatta.", "Orsa Tamm")
    assert rower["entity"] == "Orsa Tamm"
    assert dentist["entity"] is None or dentist["score"] < rower["score"] - 0.3


@pytest.mark.parametrize("method", ["full", "tsrl"])
def test_one_stray_link_gives_a_low_score(tmp_path, method):
    stray = dump(tmp_path / "stray.xml", {"Pump": "A pump by [[Kestrel Works|Dorn Halvik]] lifts water."})
    model = homonym.train([WIKI, stray], tmp_path / "m", method=method)
    [best] = answer(model, "Dorn Halvik was born in May.", "Dorn Halvik", top=1)["ranking"]
    assert best["entity"] == "Kestrel Works"
    assert best["score"] < 0.55


def test_context_decides(either):
    assert links(either, "Vellin released an album.") == [(0, 6, BAND)]
    assert links(either, "Vellin elected a mayor.") == [(0, 6, CITY)]


def test_a_surname_and_an_abbreviation_follow_their_full_names(model):
    found = model.link("Ysolde Brack joined Kestrel Works (KW). Brack left KW in June.")["mentions"]
    assert [(m["text"], m["entity"]) for m in found] == [
        ("Ysolde Brack", "Ysolde Brack"),
        ("Kestrel Works", "Kestrel Works"),
        ("Brack", "Ysolde Brack"),
        ("KW", "Kestrel Works"),
    ]


def test_a_short_name_does_not_follow_a_longer_one_that_merely_contains_it(model):
    assert [link[2] for link in links(model, "Ferries leave Port Vellin. Vellin elected a mayor.")] == [
        "Port Vellin",
        CITY,
    ]


def test_found_spans_passed_back_give_the_same_links(either):
    found = either.link("Orsa Tamm heard Vellin play an album. In Port Vellin, Tamm met Dorn Halvik of Kestrel Works.")
    again = either.link(found)
    assert len(found["mentions"]) >= 4
    assert [m["entity"] for m in again["mentions"]] == [m["entity"] for m in found["mentions"]]


def test_the_sentence_outweighs_the_document(model):
    planning = "The council of the city voted on zoning, streets and housing, and the mayor approved the plan. " * 60
    text = f"{planning}Vellin released an album. {planning}"
    assert answer(model, text, "Vellin")["entity"] == BAND


def test_a_function_word_decides_nothing(tmp_path):
    entities = [
        {"id": "a", "name": "Vellin", "description": "A city."},
        {"id": "b", "name": "Vellin", "description": "In it."},
    ]
    model = homonym.train([], tmp_path / "m", entities=entities)
    shared, other = (answer(model, f"{word} Vellin", "Vellin", top=2)["ranking"][0] for word in ("In", "At"))
    assert (shared["entity"], shared["score"]) == (other["entity"], pytest.approx(other["score"], abs=0.05))


def test_a_month_before_a_number_is_no_name(model):
    assert [m["text"] for m in model.link("We met Jan on Jan 5.")["mentions"]] == ["Jan"]


def test_a_table_alone_gives_a_working_linker(tmp_path):
    others = [
        {"id": f"s{n}", "name": f"Skerry {chr(65 + n)}ven", "description": "A rock in the sea."} for n in range(14)
    ]
    rows = [("id", "name", "description"), *(entity.values() for entity in ENTITIES + others)]
    (tmp_path / "kb.tsv").write_text("".join("\t".join(row) + "\n" for row in rows), encoding="utf-8")
    model = homonym.train([], tmp_path / "m", entities=tmp_path / "kb.tsv")
    assert links(model, "Vellin released an album.") == [(0, 6, "band")]
    assert links(model, "Vellin elected a mayor.") == [(0, 6, "city")]
    assert links(model, "We met Ysolde Brack at Kestrel Works.") == [(7, 19, "brack"), (23, 36, "works")]
    assert links(model, "We met Dorn Tamm.") == [(7, 16, None)]


def test_an_added_entity_is_linked_without_retraining(example_model, tmp_path):
    shutil.copytree(example_model, tmp_path / "m")
    ferry = {"id": "lumen", "name": "Lumen Ferry", "description": "A boat that carries cars across the bay."}
    assert links(homonym.add(tmp_path / "m", ferry), "Lumen Ferry sailed.") == [(0, 11, "lumen")]


@pytest.mark.parametrize("method", ["full", "tsrl"])
def test_a_script_without_spaces(tmp_path, method):
    wiki = dump(tmp_path / "zh.xml", {"维林": "维林是一座城市。", "港口": "港口在[[维林]]以北。"})
    assert links(homonym.train(wiki, tmp_path / "m", method=method), "我住在维林附近") == [(3, 5, "维林")]


def test_the_order_of_pages_changes_no_id(model, tmp_path):
    xml = WIKI.read_text(encoding="utf-8")
    pages = re.findall(r"<page>.*?</page>", xml, re.DOTALL)
    (tmp_path / "reversed.xml").write_text(
        xml[: xml.index("<page>")] + "\n".join(pages[::-1]) + "</mediawiki>", "utf-8"
    )
    text = "Vellin released an album. Orsa Tamm rowed on the Sarn to Port Vellin."
    assert links(homonym.train(tmp_path / "reversed.xml", tmp_path / "m"), text) == links(model, text)


def test_redirect_chains_lead_to_one_entity_and_loops_to_none(tmp_path):
    pages = {CITY: "A city.", "Road": "To [[Velin]], [[Old Vellin]] and [[Ping]].", "Velin": "#REDIRECT [[Old Vellin]]"}
    pages |= {"Old Vellin": f"#REDIRECT [[{CITY}]]", "Ping": "#REDIRECT [[Pong]]", "Pong": "#REDIRECT [[Ping]]"}
    model = homonym.train(dump(tmp_path / "wiki.xml", pages), tmp_path / "m")
    assert model.info()["entities"] == 2
    assert model._canonical(["Velin", "Old Vellin", "Ping"]) == [CITY, CITY, "Ping"]
    gold = {"id": "a", **annotated("In {Velin}", Velin="Velin")}
    assert homonym.evaluate(gold, model.link(gold), model=model.folder)["all_accuracy"] == 100


def test_an_awkward_title_survives(tmp_path, cli):
    title = '"Vellin?" 50% A+B/C & Söhne'
    model = homonym.train(dump(tmp_path / "wiki.xml", {title: "A firm."}), tmp_path / "m")
    assert json.loads(cli("link", model.folder, "--text", f"See {title} now").out)["mentions"][0]["entity"] == title
    assert model.entity(title)["url"] == "https://wiki.example/wiki/%22Vellin%3F%22_50%25_A%2BB/C_%26_S%C3%B6hne"


def test_a_long_repetitive_text_has_a_right_last_offset(either):
    found = links(either, "Orsa Tamm left Vellin. " * 50000)
    assert len(found) == 100000
    assert found[-1][:2] == (23 * 50000 - 8, 23 * 50000 - 2)


def test_a_form_of_address_is_part_of_a_name_only_before_a_lone_surname(tmp_path):
    people = [{"id": "1", "name": "Carl Brack"}, {"id": "2", "name": "Orsa Tamm"}]
    model = homonym.train([], tmp_path / "m", entities=people)
    letter = "Dear Orsa Tamm,\n\nwe told Mr. Halvik and Dr Carl Brack, dear Sir.\n\nA. Gow"
    found = [(mention["text"], mention["entity"]) for mention in model.link(letter)["mentions"]]
    assert found == [("Orsa Tamm", "2"), ("Mr. Halvik", None), ("Carl Brack", "1"), ("A. Gow", None)]


def test_a_gene_that_starts_like_a_month_is_no_date(tmp_path):
    model = homonym.train([], tmp_path / "m", entities=[{"id": "g", "name": "Oct4"}])
    assert [mention["text"] for mention in model.link("On Oct 4 we stained for Oct4.")["mentions"]] == ["Oct4"]
