import itertools
import json
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

import homonym
from homonym.reviewing.decisions import read_decisions
from homonym.reviewing.identities import cluster_id
from homonym.reviewing.session import Session
from homonym.verbs.review import open_session
from tests.reviewing.village import LETTERS, RAW, answers, marked, place, saved


@pytest.fixture
def file(tmp_path):
    return tmp_path / "decisions.jsonl"


@pytest.fixture
def session(model, file):
    return open_session(model, LETTERS, file, workers=1)


def test_a_printed_question_with_an_entity_is_a_decision(model, file, tmp_path, cli):
    arguments = "review", model.folder, saved(tmp_path / "in.jsonl", LETTERS), "--decisions", file, "--questions", 50
    asked = list(map(json.loads, cli(*arguments).out.splitlines()))
    assert len(asked) == 9 and not file.exists()
    izzy = next(each for each in asked if each["text"] == "Aunt Izzy")
    assert izzy["settles"] == 3
    saved(file, [izzy | {"entity": "brack"}])
    again = list(map(json.loads, cli(*arguments).out.splitlines()))
    assert [each["answer"] for each in again if each["text"] == "Aunt Izzy"] == ["brack"] * 2
    linked = cli("link", *arguments[1:5]).out.splitlines()
    assert answers(map(json.loads, linked))["c", "Aunt Izzy"] == "brack"


def test_an_answer_is_on_disk_and_can_be_changed_and_undone(session, file, monkeypatch):
    synced, mention = [], place("a", "Aunt Izzy")
    monkeypatch.setattr(os, "fsync", lambda _: synced.append(file.read_text()))
    first = session.decide(mention | {"entity": "brack"})
    assert json.loads(synced[0]) == first and first["text"] == "Aunt Izzy"
    assert not any(mention.items() <= question.items() for question in session.questions(50))
    assert session.decide(mention | {"entity": "tamm"})["replaces"] == [first["id"]]
    assert (session.entity("tamm")["mentions"], session.problems()) == (4, [])
    assert session.undo()["entity"] == "tamm" and session.entity("brack")["decided"] == 1
    assert session.undo() == first and session.undo() is None and session.progress()["decided"] == 0


def test_two_writers_lose_nothing_and_see_their_conflict(model, session, file):
    file.write_text('{"name": "Zork", "is_name": false}')  # as an editor leaves it, with no line break
    other, seen = open_session(model, LETTERS, file, workers=1, clusters=False), session.version
    with ThreadPoolExecutor(2) as pool:
        said = [(session, "band"), (other, "port")]
        list(pool.map(lambda each: each[0].decide(place("a", "Vellin") | {"entity": each[1]}, seen=seen), said))
    assert len(other.decisions()) == 3 and [each["kind"] for each in session.problems()] == ["conflict"]
    session.decide(place("a", "Vellin") | {"entity": "city"})
    assert other.problems() == [] and answers(other.results())["a", "Vellin"] == "city"


def test_a_line_that_a_kill_tore_at_any_byte_is_left_out_and_then_replaced(session, file):
    kept = session.decide(place("a", "Vellin") | {"entity": "city", "note": "Ö"})
    first = file.read_bytes()
    session.decide(place("a", "Aunt Izzy") | {"entity": None, "asked": True, "note": ['Ö𝔘\x01"', -1.5e-9, False]})
    session.undo()
    for line in file.read_bytes().splitlines()[1:]:
        for before, cut in itertools.product((b"", first), range(1, len(line))):
            file.write_bytes(before + line[:cut])
            with pytest.warns(homonym.HomonymWarning, match="last line is left out"):
                assert [each.record for each in read_decisions(file)] == [kept] * bool(before)
    with pytest.warns(homonym.HomonymWarning, match="last line is left out"):
        later = session.decide(place("a", "Aunt Izzy") | {"entity": "brack"})
    assert list(map(json.loads, file.read_bytes().splitlines())) == [kept, later] == session.decisions()


@pytest.mark.parametrize("line", ['{"name": "We", "is_name": false', '{"id":"a","name":"We"\n', '{"id":"a",name:1}'])
def test_a_persons_faulty_last_line_is_not_taken_for_a_torn_one(session, file, line):
    file.write_text(line)
    with pytest.raises(homonym.InputError, match="line 1"):
        session.decide(place("a", "Vellin") | {"entity": "city"})
    assert file.read_text() == line


def test_a_bad_answer_is_not_written(session, file):
    vellin = place("a", "Vellin") | {"entity": "city"}
    for fault in ({"entity": "nobody"}, {"document": "z"}, {"end": 999}, {"text": "Sarn"}, {"start": "x"}):
        with pytest.raises(homonym.InputError):
            session.decide(vellin | fault)
    assert not file.exists()


def test_skipped_questions_wait_and_the_kb_is_searched(session):
    (first,) = session.questions()
    session.skip(first)
    assert first["text"] not in [each["text"] for each in session.questions(50)]
    session.unskip()
    assert session.questions() == [first]
    assert session.search("brack, ysolde")[0].items() >= {"id": "brack", "description": "A chemist."}.items()
    assert [each["mentions"] for each in session.entities("halvik, d", "person")] == [3]


@pytest.mark.parametrize("with_model", [True, False])
def test_edits_of_clusters_outlast_the_session_and_new_documents(model, file, with_model):
    model = model if with_model else None
    session = open_session(model, RAW, file, workers=1)
    halvik, marn = (session.entities(name)[0]["id"] for name in ("Halvik", "Marn"))
    session.merge([marn], halvik)
    session.rename(halvik, "The glazier", "craftsman")
    son = session.split([place("f", "Dorn Halvik")], "His son")["cluster"]
    expected = {
        ("d", "Dorn Halvik"): halvik,
        ("e", "Dorn Halvik"): halvik,
        ("f", "Dorn Halvik"): son,
        ("g", "Edda Marn"): halvik,
    }
    assert answers(session.results()).items() >= expected.items() and session.problems() == []
    homonym.index(list(session.results()), index := file.with_suffix(".csv"))
    assert "The glazier,craftsman" in index.read_text()

    more = [{"id": "h", "text": "We paid Edda Marn for more flour."}, *RAW]
    later = homonym.resolve(model, more, decisions=file) if model else homonym.cluster(more, decisions=file)
    assert answers(later).items() >= (expected | {("h", "Edda Marn"): halvik}).items()


def test_a_new_entity_draws_its_name_and_a_run_agrees(model, session, file):
    aunt = session.create(place("a", "Aunt Izzy"), "Isabel Marn", "person", "Our aunt.")["cluster"]
    session.decide(place("a", "Vellin") | {"entity": "band", "asked": True})
    assert session.entity(aunt).items() >= {"name": "Isabel Marn", "mentions": 3, "description": "Our aunt."}.items()
    assert session.search("isabel")[-1]["id"] == aunt
    assert answers(session.results()) == answers(homonym.resolve(model, LETTERS, decisions=file))
    progress = session.progress()
    assert progress["wrong_low"] <= progress["wrong"] <= progress["wrong_high"] <= progress["mentions"] - 2 == 7


def test_an_empty_collection_has_no_questions(model, file):
    for each in (model, None):
        session = open_session(each, [{"id": "a", "text": ""}], file, workers=1)
        assert (session.questions(), session.entities(), session.progress()["wrong"]) == ([], [], 0)


LUCASES = [
    marked("a", "[Sir William Lucas] bowed. [Sir William] sat, [Sir William] rose, and [Sir William] left."),
    marked("b", "[Mr. Collins] wrote, and [Mr. Collins] came."),
]


@pytest.mark.parametrize("how", ["answer", "move"])
def test_a_corrected_mention_does_not_take_its_whole_cluster_along(file, how):
    session = open_session(None, LUCASES, file, workers=1)
    collins = session.entities("Collins")[0]["id"]
    moved = {"document": "a"} | LUCASES[0]["mentions"][how == "move"]
    session.split([moved], into=collins) if how == "move" else session.decide(moved | {"entity": collins})
    more = [*LUCASES, marked("c", "[Mr. Collins] stayed.")]
    for results in (
        session.results(),
        homonym.cluster(more, decisions=file, workers=1),
        open_session(None, more, file, workers=1).results(),
    ):
        clusters = [m["cluster"] == collins for document in results for m in document["mentions"]]
        assert clusters[:4] == [how == "answer", how == "move", False, False] and all(clusters[4:])


def test_without_a_model_clusters_that_may_be_one_are_asked_about_first(file):
    letters = [
        marked("a", "[Mr. Halvik] cut the glass. " * 9 + "[Mrs. Halvik] kept the books. " * 6),
        marked("b", "[Miss Marn] baked. " * 3 + "[Edda Marn] sang. " * 4 + "[Orsa Marn] rowed."),
    ]
    for letter in letters:
        for mention in letter["mentions"]:
            mention |= {"cluster": cluster_id(letter["text"][mention["start"] : mention["end"]]), "cluster_score": 0.99}
    session = Session(None, letters, file, cluster=list)
    asked = [each["text"] for each in session.questions(5)]
    assert asked[:2] == ["Miss Marn", "Orsa Marn"]
    (question,) = session.questions()
    edda = next(each["id"] for each in question["candidates"] if each["name"] == "Edda Marn")
    session.decide(question | {"entity": edda})
    assert session.entity(edda)["mentions"] == 7


def test_a_cluster_has_one_name_in_every_view(file):
    letter = marked("a", "[Edda Marn] came. [Edda Marn] left. Yours, [EDDA  MARN] and [Edda  Marn].")
    session = open_session(None, [letter], file, workers=1)
    (entry,) = session.entities()
    assert entry["names"] == ["Edda Marn", "EDDA MARN"]
    assert session.questions()[0]["candidates"][0]["name"] == session.entity(entry["id"])["name"] == "Edda Marn"
