import json
import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import homonym
from homonym.linking.linker import Request
from homonym.linking.runs import batches
from homonym.reviewing.runs import ModelWithDecisions, make_draft
from homonym.reviewing.teaching import ASKED, UNTOLD, VOLUNTEERED, learn
from tests.apps.server.running import running
from tests.reviewing.village import ENTITIES, LETTERS, RAW, answers, marked, place, saved

IZZY = place("a", "Aunt Izzy") | {"entity": "brack"}
EDITED = {"id": "i", "text": "Tamm", "partly_marked": True, "mentions": [{"start": 0, "end": 4, "entity": "tamm"}]}


@pytest.mark.parametrize("letters", [LETTERS, RAW], ids=["given", "raw"])
def test_one_answer_holds_and_teaches_the_other_mentions(model, letters):
    assert "brack" not in answers(homonym.link(model, letters)).values()
    linked = homonym.link(model, letters, decisions=[IZZY], top=2, explain=True)
    decided, taught = linked[0]["mentions"][1], linked[2]["mentions"][0]
    assert (decided["entity_name"], decided["score"], decided["decided"]) == ("Ysolde Brack", 1, True)
    assert taught["ranking"][0] == {"entity": "brack", "score": taught["score"]} and "decided" not in taught
    assert 0.5 < taught["score"] < 1 and taught["explanation"][0]["signal"] == "decisions"


def test_a_decision_about_something_else_changes_nothing(model, tmp_path):
    how = {"top": 3, "explain": True, "threshold": 0.2}
    letters = [
        *LETTERS,
        {"id": "h", "text": "Vellin", "mentions": [{"start": 0, "end": 6, "candidates": ["band"]}]},
        EDITED,
    ]
    plain = homonym.link(model, letters, **how)
    assert homonym.link(model, letters, decisions=tmp_path / "new.jsonl", **how) == plain
    assert homonym.link(model, letters, decisions=[{"name": "Zork", "is_name": False}], **how) == plain


def test_top_has_its_keys_on_every_answer_and_a_later_run_drops_the_mark(model):
    decisions = [IZZY, place("a", "Vellin") | {"entity": None}, {"name": "Tamm", "entity": "brack"}]
    linked = homonym.link(model, [*LETTERS, EDITED], decisions=decisions, top=2)
    for mention in (each for document in linked for each in document["mentions"]):
        assert len(mention["ranking_names"]) == len(mention["ranking"]) and 0 <= mention["nil_score"] <= 1
    assert linked[-1]["mentions"][0]["ranking_names"] == ["Ysolde Brack"]
    assert not any("decided" in each for document in homonym.link(model, linked[:-1]) for each in document["mentions"])


def test_a_name_holds_wherever_no_mention_says_otherwise(model):
    letters = [*RAW, {"id": "h", "text": "Love to AUNT\nIZZY and to Aunt Izzybel."}]
    decisions = [place("b", "Aunt Izzy") | {"entity": None}, {"name": "aunt izzy", "entity": "brack"}]
    found = answers(homonym.link(model, letters, decisions=decisions))
    assert [key for key, entity in found.items() if entity == "brack"][:3] == [
        ("a", "Aunt Izzy"),
        ("c", "Aunt Izzy"),
        ("h", "AUNT\nIZZY"),
    ]
    assert found["b", "Aunt Izzy"] is None and ("h", "Aunt Izzy") not in found


def test_a_name_is_found_however_its_accents_are_encoded(model):
    decisions = [{"name": "r\xf6slein", "entity": "brack"}, {"name": "rose", "entity": "tamm"}]
    linked = homonym.link(model, {"id": "a", "text": "das ro\u0308slein trinkt rose\u0301"}, decisions=decisions)
    assert answers(linked) == {("a", "ro\u0308slein"): "brack"}


@pytest.mark.parametrize("letters", [LETTERS, RAW], ids=["given", "raw"])
def test_spans_are_removed_added_and_moved(model, letters):
    decisions = [
        place("a", "Vellin") | {"is_name": False},
        place("a", "harbour") | {"is_name": True, "entity": "port"},
        place("b", "Tamm") | {"instead_of": [place("b", "Orsa Tamm")[key] for key in ("start", "end")]},
        {"name": "Aunt Izzy", "is_name": False},
    ]
    for verb in (homonym.link, homonym.resolve):
        assert answers(verb(model, letters[:3], decisions=decisions)) == {
            ("a", "harbour"): "port",
            ("b", "Tamm"): "tamm",
        }
    assert list(answers(homonym.cluster(letters[:3], decisions=decisions))) == [("a", "harbour"), ("b", "Tamm")]


def test_a_decided_span_may_end_inside_a_word(model):
    linked = homonym.link(model, RAW[0], decisions=[place("a", "harb") | {"entity": "port"}])
    assert answers(linked)["a", "harb"] == "port"


def test_a_quoted_decision_teaches_without_its_document(model):
    quoted = IZZY | {"text": "Aunt Izzy", "before": "met ", "after": " at"}
    assert answers(homonym.link(model, RAW[2], decisions=[quoted])) == {("c", "Aunt Izzy"): "brack"}


def test_changed_text_is_followed_or_reported(model):
    quoted = place("a", "Vellin") | {"text": "Vellin", "before": "mayor of ", "after": " met", "entity": "band"}
    with pytest.warns(homonym.HomonymWarning, match="decision 1.*is now at 19"):
        moved = homonym.link(model, {"id": "a", "text": "Dear! " + RAW[0]["text"]}, decisions=[quoted])
    assert answers(moved)["a", "Vellin"] == "band"
    for decision, text in ((quoted, "The mayor of Sarnia met us."), (IZZY, "Short."), (IZZY, "x" * 60)):
        with pytest.warns(homonym.HomonymWarning, match="stale"):
            (linked,) = homonym.link(model, {"id": "a", "text": text}, decisions=[decision])
        assert not any(mention.get("decided") for mention in linked["mentions"])


def test_merged_files_report_their_conflicts_and_not_their_repeats(model, tmp_path):
    mine, yours = saved(tmp_path / "mine", [IZZY]), saved(tmp_path / "yours", [IZZY, IZZY | {"entity": "tamm"}])
    with pytest.warns(homonym.HomonymWarning, match="yours, line 2 conflicts with .*mine, line 1") as caught:
        assert answers(homonym.link(model, LETTERS, decisions=[mine, yours]))["a", "Aunt Izzy"] == "tamm"
    assert len(caught) == 1
    with pytest.warns(homonym.HomonymWarning, match="no entity 'brak'"):
        assert answers(homonym.link(model, LETTERS, decisions=[IZZY | {"entity": "brak"}]))["c", "Aunt Izzy"] == "brak"


@pytest.mark.parametrize(
    "line",
    [
        '{"name": "A"}',
        '{"document": "a", "start": 3, "entity": "x"}',
        '{"entity": "x"}',
        "<<<<<<< HEAD",
        '{"name": "A", "entity": ""}',
        '{"document": "a", "start": 3, "end": 3, "entity": "x"}',
        '{"name": "A", "entity": "x", "is_name": false}',
    ],
)
def test_a_line_that_is_no_decision_is_named(model, tmp_path, line):
    (file := tmp_path / "decisions.jsonl").write_text(f"{json.dumps(IZZY)}\n{line}\n")
    with pytest.raises(homonym.InputError, match="line 2"):
        homonym.link(model, LETTERS, decisions=file)


def test_any_id_may_be_a_number(model):
    decisions = [
        place("d", "Dorn Halvik") | {"document": 0, "cluster": 0, "id": 0},
        place("d", "Dorn Halvik") | {"document": "0", "cluster": 1.0, "replaces": [0]},
        {"cluster": 2, "merges": [1]},
        {"cluster": 3, "merges": [2], "id": 4},
        {"undo": 4},
    ]
    assert answers(homonym.link(model, LETTERS[3] | {"id": 0}, decisions=decisions)) == {(0, "Dorn Halvik"): "2"}


PLACES = [{"document": each["id"]} | mention for each in LETTERS for mention in each["mentions"]]
SAID = st.sampled_from([{"entity": "city"}, {"entity": "brack"}, {"entity": None}, {"cluster": "x"}, {"cluster": "y"}])


@settings(max_examples=6)
@given(st.dictionaries(st.sampled_from(range(len(PLACES))), SAID, min_size=1), st.booleans())
def test_no_decision_is_broken(model, said, raw):
    decisions = [PLACES[number] | answer for number, answer in said.items()]
    for results in (
        homonym.resolve(model, RAW if raw else LETTERS, decisions=decisions, workers=1),
        homonym.cluster(RAW if raw else LETTERS, decisions=decisions, workers=1),
    ):
        found = {(each["id"], m["start"], m["end"]): m for each in results for m in each["mentions"]}
        for decision in decisions:
            mention = found[decision["document"], decision["start"], decision["end"]]
            assert mention.get("entity") == decision.get("entity")
            assert mention.get("cluster") == decision.get("cluster", mention.get("cluster"))


def test_batches_workers_and_streams_change_nothing(model, tmp_path, monkeypatch):
    decisions = [place("c", "Aunt Izzy") | {"entity": "brack"}, place("f", "Dorn Halvik") | {"entity": "elsewhere"}]
    with warnings.catch_warnings(action="ignore", category=homonym.HomonymWarning):
        whole = homonym.link(model, saved(tmp_path / "in.jsonl", RAW), decisions=decisions, workers=1)
        monkeypatch.setattr(batches, "BATCH_CHARACTERS", 300)
        assert homonym.link(model, iter(RAW), decisions=decisions, workers=2) == whole
    assert (answers(whole)["a", "Aunt Izzy"], answers(whole)["d", "Dorn Halvik"]) == ("brack", "elsewhere")


def test_clusters_are_merged_split_named_and_identified(model, tmp_path):
    d, e, f, g = (
        place("d", "Dorn Halvik"),
        place("e", "Dorn Halvik"),
        place("f", "Dorn Halvik"),
        place("g", "Edda Marn"),
    )
    merged = {"mentions": [d, g], "cluster": "glazier", "label": "D. Halvik", "type": "craftsman"}
    result = homonym.resolve(model, LETTERS, decisions=[merged], state=tmp_path / "state")
    assert [m["entity_name"] for each in result[3:] for m in each["mentions"]] == ["D. Halvik"] * 4
    again = homonym.cluster(result, workers=1)[3]["mentions"][0]
    assert again["cluster"] != "glazier" and not again.keys() & {"decided", "entity_name"}
    assert homonym.cluster(result, decisions=[merged], workers=1)[3]["mentions"][0]["decided"]
    assert result.clusters[0].items() >= {"id": "glazier", "name": "D. Halvik", "type": "craftsman", "size": 4}.items()
    split = answers(homonym.cluster(LETTERS, decisions=[f | {"cluster": "son", "apart_from": [d, e]}]))
    assert split["d", "Dorn Halvik"] == split["e", "Dorn Halvik"] != split["f", "Dorn Halvik"] == "son"
    same = homonym.resolve(model, LETTERS, decisions=[merged, {"entity": "tamm", "merges": ["glazier"]}])
    assert answers(same)["g", "Edda Marn"] == answers(same)["e", "Dorn Halvik"] == "tamm"
    with pytest.raises(homonym.InputError, match="contradict"):
        homonym.cluster(LETTERS, decisions=[merged], constraints=[{"cannot_link": [d, g]}])


def test_a_merged_entity_gives_way_under_every_verb(model):
    decisions = [{"cluster": "rower", "merges": ["tamm"]}, {"entity": "port", "merges": ["city"]}]
    for results in (
        homonym.link(model, LETTERS, decisions=decisions),
        homonym.resolve(model, LETTERS, decisions=decisions, workers=1),
        homonym.cluster(homonym.link(model, LETTERS), decisions=decisions, workers=1),
    ):
        vellin, tamm = results[0]["mentions"][0], results[1]["mentions"][1]
        assert vellin["entity"] == "port" and vellin.get("entity_name") in ("Port Vellin", None)
        assert (tamm["entity"], tamm["cluster"], tamm.get("entity_name")) == (None, "rower", None)


def test_a_states_changes_have_the_decided_ids(tmp_path):
    homonym.cluster(LETTERS[3:], state=tmp_path / "state", workers=1)
    decisions = [{"name": "Edda Marn", "cluster": "baker"}]
    (change,) = homonym.cluster(LETTERS[0], state=tmp_path / "state", decisions=decisions, workers=1).changes
    assert change["into"] == ["baker"] == [each["cluster"] for each in change["moved"]]


@pytest.mark.parametrize("verb", ["link", "resolve", "cluster"])
def test_decisions_overrule_an_editors_marks_in_tei(model, tmp_path, verb):
    (letter := tmp_path / "letter.xml").write_text(
        '<TEI xmlns="http://www.tei-c.org/ns/1.0"><text><body><p>at <placeName ref="#band">Vellin</placeName> with '
        '<persName key="tamm">Izzy</persName>, <persName ref="#tamm" xml:id="n">Sunday</persName> and '
        '<persName ref="#tamm">old Brack</persName></p></body></text></TEI>'
    )
    decisions = [
        {"name": "Vellin", "entity": "city"},
        {"name": "Izzy", "entity": None},
        {"name": "Sunday", "is_name": False},
        {"document": "letter.xml", "start": 36, "end": 41, "instead_of": [32, 41], "entity": "brack"},
    ]
    getattr(homonym, verb)(*[model] * (verb != "cluster"), letter, tmp_path / "out.xml", decisions=decisions, workers=1)
    (written,) = homonym.read(tmp_path / "out.xml")
    assert {m["text"]: m.get("entity") for m in written["mentions"]} == {
        "Vellin": "city",
        "Izzy": None,
        "Brack": "brack",
    }
    assert '<seg xml:id="n">Sunday</seg>' in (tmp_path / "out.xml").read_text()


def test_training_learns_the_names_and_the_new_entities(tmp_path):
    decisions = [IZZY, {"name": "Dorn Halvik", "cluster": "glazier", "label": "Halvik, Dorn"}]
    model = homonym.train(iter(LETTERS), tmp_path / "model", entities=ENTITIES, decisions=decisions, workers=1)
    found = answers(homonym.link(model, LETTERS))
    assert (found["c", "Aunt Izzy"], found["d", "Dorn Halvik"]) == ("brack", "glazier")
    assert homonym.link(model, LETTERS[3], decisions=decisions)[0]["mentions"][0]["entity"] == "glazier"


def test_match_follows_decided_names(model):
    rows = [{"who": name} for name in ("AUNT IZZY", "Orsa Tamm", "Ysolde Brack", "Brack, Ysolde")]
    decisions = [{"name": "Aunt Izzy", "entity": "brack"}, {"name": "Orsa Tamm", "entity": None}]
    matched = homonym.match(model, rows, column="who", decisions=decisions)
    assert [row["entity_name"] for row in matched] == ["Ysolde Brack", None, "Ysolde Brack", "Ysolde Brack"]
    grouped = homonym.match(None, rows, column="who", decisions=[{"name": "Ysolde Brack", "entity": "b"}])
    assert [row["entity"] == "b" for row in grouped] == [False, False, True, True]
    own = homonym.match(None, rows, column="who")[2]["entity"]
    parted = [{"name": "Ysolde Brack", "entity": own}, {"name": "Brack, Ysolde", "entity": "b"}]
    assert [row["entity"] for row in homonym.match(None, rows, column="who", decisions=parted)][2:] == [own, "b"]


def test_a_served_model_follows_its_file(model, tmp_path):
    served = ModelWithDecisions(model, file := tmp_path / "decisions.jsonl")
    assert served.refreshed() is served
    saved(file, [{"name": "Aunt Izzy", "entity": "brack"}, place("a", "Vellin") | {"entity": "band"}])
    assert answers([served.refreshed().link(RAW[0])]) == {("a", "Vellin"): "band", ("a", "Aunt Izzy"): "brack"}
    file.write_text("{\n")
    with pytest.raises(homonym.ModelError, match="line 1"):
        served.refreshed()


def test_a_server_resolves_by_the_requests_own_ids(model):
    decisions = [
        place("a", "Vellin") | {"document": 1, "entity": "band"},
        {"name": "Dorn Halvik", "cluster": "glazier"},
    ]
    documents = [RAW[0] | {"id": 1}, {"text": RAW[0]["text"]}, RAW[3]]
    with running(ModelWithDecisions(model, decisions)) as client:
        found = client.post("/resolve", json={"documents": documents}).raise_for_status().json()["documents"]
    assert [each["mentions"][0].get("decided") for each in found] == [True, None, True]
    assert (found[0]["mentions"][0]["entity"], found[2]["mentions"][0]["cluster"]) == ("band", "glazier")


def test_answers_correct_the_odds_of_nil_but_corrections_alone_do_not(model):
    sheet = make_draft(model, [marked(n, f"We met [Tamm{chr(97 + n)}].") for n in range(20)], Request()).sheet
    chances = np.tile([0.7, 0.0, 0.3], 20)
    rows = np.arange(21) * 3
    sheet = sheet._replace(
        entity=type(sheet.entity)(rows, np.tile([0, -2, -1], 20)), probability=type(sheet.entity)(rows, chances)
    )
    shift = {
        origin: learn(sheet, np.full(20, -1), np.full(20, origin)).calibration[1]
        for origin in (ASKED, VOLUNTEERED, UNTOLD)
    }
    assert shift[ASKED] > 1.5 and abs(shift[VOLUNTEERED]) < 0.05 and abs(shift[UNTOLD]) < 0.05
    as_expected = learn(sheet, np.repeat([0, -1], [14, 6]), np.full(20, UNTOLD)).calibration
    assert np.abs(as_expected).max() < 0.05


def test_every_form_of_the_first_format_keeps_its_meaning(model, request):
    folder = request.path.parents[1] / "stored"
    found = answers(homonym.resolve(model, LETTERS, decisions=folder / "decisions.jsonl"))
    assert found == {
        ("a", "Vellin"): "band",
        ("a", "Aunt Izzy"): "brack",
        ("a", "harbour"): "city",
        ("b", "Aunt Izzy"): "brack",
        ("b", "Tamm"): "tamm",
        ("d", "Dorn Halvik"): "glazier",
        ("e", "Dorn Halvik"): "glazier",
        ("f", "Dorn Halvik"): "son",
        ("g", "Edda Marn"): "glazier",
    }
