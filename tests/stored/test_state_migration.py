"""States and clustering weights of format 1, and those that lack a newer feature, under the present code."""

import hashlib
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import homonym
from homonym.coref.scoring import factors, features
from homonym.coref.state import settings
from homonym.coref.state.stored import STATE
from homonym.storage import migration
from homonym.storage.store import open_store, write_store
from tests.coref.notes import ids_of, people
from tests.stored.samples import answers_of_state, manifest, record_of, run_until_killed, unpack

RECORD = record_of(1)
QUESTIONS = RECORD["questions"]

# Runs with another file in the place of features.py.
WITH_OTHER_FEATURES = """
import importlib.util, sys

class Finder:
    def find_spec(name, path, target=None):
        if name == "homonym.coref.scoring.features":
            return importlib.util.spec_from_file_location(name, sys.argv[1])

sys.meta_path.insert(0, Finder)
import homonym
from tests.coref.notes import people
from tests.stored.samples import answers_of_state, record_of

folder, record = sys.argv[2], record_of(1)
assert answers_of_state(folder + "/state", record["questions"]) == record["states"]["state"]
homonym.cluster(people(60, 6), folder + "/after.jsonl", weights=folder + "/old.json")
labelled = [d | {"mentions": [d["mentions"][0] | {"cluster": str(d["person"])}]} for d in people(60, 6)]
homonym.cluster(learn_from=labelled, save_weights=folder + "/new.json")
"""


@pytest.fixture
def samples(tmp_path):
    return unpack(1, tmp_path.resolve())


@pytest.mark.parametrize("name", ["state", "pairwise-state"])
def test_a_run_saves_a_format_1_state_in_format_2_with_the_same_answers(samples, name, cli):
    assert homonym.info(samples / name)["format_version"] == manifest(samples / name)["version"] == 1
    homonym.convert(QUESTIONS["notes"], samples / "notes.jsonl")
    assert cli("cluster", samples / "notes.jsonl", "--state", samples / name, "-o", samples / "out.jsonl").code == 0
    assert ids_of(homonym.read(samples / "out.jsonl")) == RECORD["states"][name]["clusters"]
    assert homonym.info(samples / name, verify=True)["format_version"] == 2
    assert manifest(samples / name)["metadata"]["channels"][:2] == ["words", "nearby"]


@pytest.mark.parametrize(
    ("prefix", "moment", "version"), [("bags.counts", "after", 1), ("manifest", "before", 1), ("manifest", "after", 2)]
)
def test_a_killed_run_leaves_a_format_1_state_wholly_old_or_wholly_new(samples, prefix, moment, version):
    state, whole = samples / "state", shutil.copytree(samples / "state", samples / "whole")
    expected = {1: manifest(state)}
    answers = ids_of(homonym.cluster(QUESTIONS["more_notes"], state=whole, workers=1))
    expected[2] = manifest(whole)
    run_until_killed(f"homonym.cluster({QUESTIONS['more_notes']!r}, state=folder, workers=1)", state, prefix, moment)
    assert manifest(state) == expected[version]
    assert homonym.info(state, verify=True)["format_version"] == version
    assert ids_of(homonym.cluster(QUESTIONS["more_notes"], state=state, workers=1)) == answers


def test_new_default_weights_change_no_state(samples, monkeypatch):
    homonym.cluster(people(30, 3), state=samples / "new")
    expected = homonym.cluster(people(60, 3), state=shutil.copytree(samples / "new", samples / "copy"))
    monkeypatch.setattr(settings, "default_weights", lambda: factors.default_weights()._replace(threshold=50.0))
    assert len(homonym.cluster(people(60, 3)).clusters) == 60
    assert homonym.cluster(people(60, 3), state=samples / "new") == expected
    assert answers_of_state(samples / "state", QUESTIONS) == RECORD["states"]["state"]


def test_a_weights_file_of_version_1_still_fits_its_state_and_is_saved_with_names(samples):
    old = manifest(samples / "state")["metadata"]["settings"]["weights"]
    (path := samples / "weights.json").write_text(json.dumps(old))
    homonym.cluster(QUESTIONS["notes"], state=samples / "state", weights=path, save_weights=path)
    new = json.loads(path.read_text())
    rows = dict(zip(new["features"], new["layers"][0], strict=False))
    assert (old["version"], new["version"]) == (1, 2)
    assert rows["cosine.words"] == pytest.approx(old["layers"][0][0], abs=1e-6)
    assert any(rows["aligned.last_agrees"]) and not any(rows["aligned.by_nickname"])


def test_the_default_weights_of_version_1_give_way_to_the_present_ones(samples, monkeypatch):
    old = manifest(samples / "state")["metadata"]["settings"]["weights"]
    assert factors.weights_from_json(old, "").to_json() != factors.default_weights().to_json()
    digest = hashlib.sha256(json.dumps(old["layers"]).encode()).hexdigest()
    monkeypatch.setitem(migration._implicit(1)["clustering weights"], "defaults", digest)
    expected = factors.default_weights()._replace(threshold=old["threshold"])
    assert factors.weights_from_json(old, "").to_json() == expected.to_json()


def test_a_format_1_state_gets_types_from_its_names(samples):
    assert homonym.cluster(state=samples / "state", withdraw="n0").clusters[0]["type"] == "person"


def test_a_format_1_state_still_takes_learn_from_and_keeps_its_weights(samples):
    before = factors.weights_from_json(manifest(samples / "state")["metadata"]["settings"]["weights"], "")
    labelled = [d | {"mentions": [d["mentions"][0] | {"cluster": str(d["person"])}]} for d in people(20, 3)]
    for _ in range(2):
        with pytest.warns(homonym.HomonymWarning, match="no effect"):
            homonym.cluster(QUESTIONS["notes"], state=samples / "state", learn_from=labelled)
    kept = manifest(samples / "state")["metadata"]["settings"]["weights"]
    assert kept == before.to_json() | {"migrated": True}


def test_weights_are_read_by_name_and_not_by_position(tmp_path):
    expected = homonym.cluster(people(60, 6), save_weights=(path := tmp_path / "weights.json"))
    weights = json.loads(path.read_text())
    weights["features"].reverse()
    weights["layers"][0][:-1] = weights["layers"][0][-2::-1]
    path.write_text(json.dumps(weights))
    assert homonym.cluster(people(60, 6), weights=path) == expected
    path.write_text(json.dumps(weights | {"features": ["star_sign", *weights["features"][1:]]}))
    with pytest.raises(homonym.ModelError, match=r"star_sign.*Upgrade"):
        homonym.cluster(people(60, 6), weights=path)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"channels": ["words", "smells"]}, "smells.*Upgrade"),
        ({"channels": None}, "does not name its channels"),
        ({"settings": {"method": "full", "bias": None}}, "weights are missing"),
    ],
)
def test_a_state_without_its_channels_or_weights_is_refused(samples, change, message):
    stored = open_store(samples / "state", STATE)
    write_store(samples / "state", STATE, stored.metadata | change, stored.arrays)
    with pytest.raises(homonym.ModelError, match=message):
        homonym.cluster(QUESTIONS["notes"], state=samples / "state")


def test_a_feature_is_added_in_one_file_and_older_weights_give_the_same_answers(samples):
    homonym.cluster(people(60, 6), samples / "before.jsonl", save_weights=samples / "old.json")
    source = Path(features.__file__).read_text()
    source = source.replace(")\nCOLUMN = ", '    Feature("later", EITHER, "the second comes later"),\n)\nCOLUMN = ')
    source = source.replace(
        "    return Pairs(", '    out[:, COLUMN["later"]] = both[:, 0] < both[:, 1]\n    return Pairs('
    )
    (samples / "features.py").write_text(source)
    command = [sys.executable, "-c", WITH_OTHER_FEATURES, samples / "features.py", samples]
    subprocess.run(command, check=True, cwd=Path(__file__).parents[2])
    assert (samples / "after.jsonl").read_bytes() == (samples / "before.jsonl").read_bytes()
    new = json.loads((samples / "new.json").read_text())
    assert max(map(abs, new["layers"][0][new["features"].index("later")])) > 1e-4
