import json
import threading

import pytest

import homonym
from tests.linking.world import ENTITIES, annotated, answer, links

FERRY = {"id": "ferry", "name": "Lumen Ferry", "description": "A boat that carries cars."}
NOTES = [annotated("The {pump factory} closed.", pump_factory="works")]


@pytest.fixture(params=["full", "tsrl"])
def folder(request, tmp_path):
    return homonym.train(NOTES, tmp_path / "model", entities=ENTITIES, method=request.param).folder


def entity_of(model, name):
    return answer(model, name, name)["entity"]


def test_a_correction_replaces_the_names_and_keeps_what_was_learned(folder):
    model = homonym.add(folder, {"id": "works", "name": "Osprey Mill"})
    assert [entity_of(model, name) for name in ("Osprey Mill", "Kestrel Works", "pump factory")] == [
        "works",
        None,
        "works",
    ]
    assert "engines" in model.entity("works")["description"]
    assert model.info()["entities"] == len(ENTITIES)


def test_a_removed_entity_is_never_an_answer(folder):
    model = homonym.add(folder, {"id": "band", "remove": True})
    assert answer(model, "Vellin released an album.", "Vellin", threshold=0)["entity"] == "city"
    assert answer(model, "Vellin", "Vellin", ["band"])["entity"] is None
    assert model.entity("band") is None


def test_edits_are_not_exported_under_the_name_of_a_table(example_model, tmp_path):
    with pytest.raises(homonym.SettingsError, match="JSON Lines"):
        homonym.add(example_model, export=tmp_path / "edits.csv")
    assert not (tmp_path / "edits.csv").exists()


def test_an_entity_that_is_given_back_stays_as_it_was(folder):
    before = homonym.add(folder, FERRY | {"fields": {"flag": "Estmark"}}).entity("ferry")
    assert homonym.add(folder, before).entity("ferry") == before


def test_merges_carry_names_along_a_chain(folder):
    homonym.add(folder, [FERRY, {"id": "city", "merge_into": "ferry"}])
    model = homonym.add(folder, {"id": "ferry", "merge_into": "port"})
    assert [entity_of(model, name) for name in ("Lumen Ferry", "Vellin (city)", "Port Vellin")] == ["port"] * 3
    assert [model.entity(id_)["id"] for id_ in ("city", "ferry")] == ["port", "port"]


def test_an_added_namesake_is_told_apart_by_its_description(tmp_path):
    homonym.train([], tmp_path / "m", entities=ENTITIES)
    model = homonym.add(
        tmp_path / "m", {"id": "dentist", "name": "Orsa Tamm", "description": "A dentist with a clinic."}
    )
    assert links(model, "Orsa Tamm opened a clinic.") == [(0, 9, "dentist")]
    assert links(model, "Orsa Tamm won the regatta.") == [(0, 9, "tamm")]


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        ([FERRY, FERRY], "ferry"),
        ([FERRY, {"id": "x", "description": "nameless"}], "name"),
        ([FERRY, {"id": "city", "merge_into": "nowhere"}], "no such entity"),
        ([{"id": "city", "merge_into": "port"}, {"id": "port", "merge_into": "city"}], "same entity"),
    ],
)
def test_a_failed_add_changes_nothing(folder, edits, message):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    with pytest.raises(homonym.InputError, match=message):
        homonym.add(folder, edits)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_removing_an_unknown_id_is_reported(folder):
    with pytest.warns(homonym.HomonymWarning, match="'nobody' is not the id"):
        homonym.add(folder, {"id": "nobody", "remove": True})


def test_exported_edits_survive_retraining(cli, folder, tmp_path):
    homonym.add(folder, [FERRY, {"id": "band", "remove": True}, {"id": "city", "merge_into": "port"}])
    assert cli("add", folder, "--export", tmp_path / "edits.jsonl").code == 0
    with pytest.warns(homonym.HomonymWarning, match="3 edits are not in the new one"):
        assert entity_of(homonym.train(NOTES, folder, entities=ENTITIES), "Lumen Ferry") is None
    assert (folder / "edits-1.jsonl").read_bytes() == (tmp_path / "edits.jsonl").read_bytes()
    assert cli("add", folder, "--entities", tmp_path / "edits.jsonl").code == 0
    model = homonym.load(folder)
    assert [entity_of(model, name) for name in ("Lumen Ferry", "Vellin (city)")] == ["ferry", "port"]
    assert answer(model, "We went to Vellin.", "Vellin", threshold=0)["entity"] == "port"


@pytest.mark.xfail(strict=True, reason="on a short list, a one-word name without any other sign scores below NIL")
def test_a_merged_entity_s_short_name_is_linked_by_default(tmp_path):
    folder = homonym.train(NOTES, tmp_path / "model", entities=ENTITIES).folder
    model = homonym.add(folder, [{"id": "band", "remove": True}, {"id": "city", "merge_into": "port"}])
    assert answer(model, "We went to Vellin.", "Vellin")["entity"] == "port"


def test_an_export_can_be_added_whatever_order_the_edits_came_in(folder, tmp_path):
    for edit in (FERRY, {"id": "city", "merge_into": "ferry"}, {"id": "ferry", "remove": True}):
        homonym.add(folder, edit, export=tmp_path / "edits.jsonl")
    with pytest.warns(homonym.HomonymWarning, match="'ferry' is not the id"):
        model = homonym.add(homonym.train([], tmp_path / "new", entities=ENTITIES), tmp_path / "edits.jsonl")
    assert (model.entity("city"), model.entity("ferry")) == (None, None)


def test_readers_see_whole_models_and_no_writer_is_lost(folder):
    opened = homonym.load(folder)
    pairs = [[{"id": f"{n}{half}", "name": f"Skerry {n}{half}"} for half in "ab"] for n in range(6)]
    writers = [threading.Thread(target=homonym.add, args=(folder, pair)) for pair in pairs]
    for writer in writers:
        writer.start()
    while any(writer.is_alive() for writer in writers):
        assert homonym.load(folder).info()["entities"] % 2 == 0
    assert opened.refreshed().info()["entities"] == len(ENTITIES) + 12
    assert (entity_of(opened, "Orsa Tamm"), opened.entity("0a")) == ("tamm", None)


def test_resolve_gives_every_mention_an_identity_that_add_accepts(cli, tmp_path):
    homonym.train([], tmp_path / "m", entities=ENTITIES)
    notes = ["Orsa Tamm won the regatta, and the glazier Dorn Halvik cut glass.", "The glazier Dorn Halvik sold glass."]
    (tmp_path / "in.jsonl").write_text("\n".join(json.dumps({"text": note}) for note in notes))
    result = cli("resolve", tmp_path / "m", tmp_path / "in.jsonl", "--new-entities", tmp_path / "new.jsonl")
    tamm, first, second = (m for line in result.out.splitlines() for m in json.loads(line)["mentions"])
    assert (tamm["entity"], "cluster" in tamm) == ("tamm", False)
    assert first["cluster"] == second["cluster"]
    assert entity_of(homonym.add(tmp_path / "m", tmp_path / "new.jsonl"), "Dorn Halvik") == first["cluster"]


def test_a_state_does_not_offer_a_cluster_again_once_it_is_added(folder, tmp_path):
    def offered(name):
        homonym.resolve(
            folder, annotated(f"{{{name}}} sang.", **{name: None}), state=tmp_path / "state", new_entities=new
        )
        return [json.loads(line)["name"] for line in new.read_text().splitlines()]

    new = tmp_path / "new.jsonl"
    assert offered("Halvik") == ["Halvik"]
    homonym.add(folder, new)
    assert offered("Undry") == ["Undry"]
