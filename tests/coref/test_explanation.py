import json

import pytest

import homonym
from tests.coref.notes import halvik_notes, note, people


def reasons_of(document):
    return {reason["signal"]: reason for reason in document["mentions"][0]["explanation"]}


def test_a_mention_says_why_it_is_in_its_cluster_and_which_came_closest():
    result = homonym.cluster(halvik_notes(), explain=True)
    reasons, judge = reasons_of(result[2]), result[1]["mentions"][0]["cluster"]
    assert "glazier" in reasons["cluster_context"]["detail"] and reasons["cluster_context"]["weight"] > 0
    assert "the same name" in reasons["cluster_name"]["detail"]
    assert reasons["closest_cluster"]["cluster"] == judge and "Dorn Halvik" in reasons["closest_cluster"]["detail"]
    assert (
        reasons["closest_cluster"]["weight"] < reasons["cluster_name"]["weight"] + reasons["cluster_context"]["weight"]
    )


def test_explaining_changes_no_answer_and_old_reasons_go():
    explained = homonym.cluster(people(60, 6), explain=True)
    for document in explained:
        assert reasons_of(document)["closest_cluster"]["cluster"] != document["mentions"][0]["cluster"]
    assert (
        homonym.cluster(list(explained), explain=True)[0]["mentions"][0]["explanation"][0]["signal"] == "cluster_name"
    )
    assert not any("explanation" in document["mentions"][0] for document in homonym.cluster(list(explained)))
    for document in explained:
        del document["mentions"][0]["explanation"]
    assert explained == homonym.cluster(people(60, 6))


def test_a_lone_mention_and_a_must_link_are_named_as_such():
    documents = [*halvik_notes(), note("Ysolde Brack keeps bees.", "Ysolde Brack", id="bees")]
    tie = {"must_link": [{"document": "n0", "start": 0}, {"document": "n1", "start": 6}]}
    result = homonym.cluster(documents, constraints=[tie], explain=True)
    assert "must_link" in reasons_of(result[1])["cluster_chain"]["detail"]
    assert "alone" in reasons_of(result[-1])["cluster_chain"]["detail"]


def test_the_command_explains_new_mentions_against_a_state(cli, tmp_path):
    homonym.cluster(halvik_notes()[:4], state=tmp_path / "state")
    homonym.convert(halvik_notes()[4:], tmp_path / "more.jsonl")
    outcome = cli("cluster", tmp_path / "more.jsonl", "--state", tmp_path / "state", "--explain")
    assert "glazier" in reasons_of(json.loads(outcome.out))["cluster_context"]["detail"]


def test_the_posters_methods_say_that_they_cannot_explain():
    with pytest.warns(homonym.HomonymWarning, match="cannot explain"):
        homonym.cluster(halvik_notes(), method="pairwise", explain=True)
