"""A linked mention says what its entity is, and a later run does not take that for the user's word."""

import pytest

import homonym
from homonym.text.kinds import PERSON, kinds_of

ENTITIES = [
    {"id": "p", "name": "Vellin (painter)", "aliases": ["Vellin"], "type": "person", "fields": {"School": "Northern"}}
    | {"popularity": 1},
    {"id": "c", "name": "Vellin (city)", "aliases": ["Vellin"], "type": "city", "popularity": 5000},
    {"id": "t", "name": "Orsa Tamm"},
]
KEYS = ("entity", "entity_name", "type", "entity_type", "entity_fields")
PAINTER = {"entity": "p", "entity_name": "Vellin (painter)", "entity_fields": {"School": "Northern"}}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return homonym.train([], tmp_path_factory.mktemp("described") / "model", entities=ENTITIES, workers=1)


def answer(model, text, /, **given):
    (mention,) = model.link({"text": text, "mentions": [{"start": 0, "end": len(text)} | given]})["mentions"]
    return mention


def said(mention):
    return {key: mention[key] for key in KEYS if key in mention}


def test_a_linked_mention_has_its_entity_s_name_type_and_columns(model):
    assert said(answer(model, "Vellin", candidates=["p"])) == PAINTER | {"type": "person", "entity_type": "person"}
    assert said(answer(model, "Vellin", type="PER")) == PAINTER | {"type": "PER", "entity_type": "person"}
    (found,) = model.link("We met Orsa Tamm.")["mentions"]
    assert said(found) == {"entity": "t", "entity_name": "Orsa Tamm"}


@pytest.mark.parametrize("given", [{}, {"type": "person"}, {"type": "PER"}, {"type": "city"}])
def test_linking_the_output_again_changes_nothing(model, given):
    first = answer(model, "Vellin", **given)
    assert answer(model, "Vellin", **first) == first


def test_an_earlier_answer_is_replaced_and_is_no_evidence(model):
    stale = PAINTER | {"type": "person", "entity_type": "person"}
    fresh = answer(model, "Vellin")
    assert fresh["entity"] == "c" and answer(model, "Vellin", **stale) == fresh
    assert said(answer(model, "Dorn Halvik", **stale)) == {"entity": None}
    guessed = {"type": "person", "cluster": "new:1", "cluster_score": 0.9}
    assert answer(model, "Vellin", **guessed) == guessed | fresh


def test_training_takes_no_evidence_from_a_type_that_came_from_the_entity():
    assert kinds_of([{"type": type_, "entity_type": "person"} for type_ in ("person", "PER")]).tolist() == [0, PERSON]


def test_a_type_that_was_corrected_by_hand_is_evidence(model):
    assert answer(model, "Vellin", **answer(model, "Vellin") | {"type": "person"})["entity"] == "p"
