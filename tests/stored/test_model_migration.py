"""Models of format 1, and those that lack a newer feature, under the present code."""

import pickle

import numpy as np
import pytest

import homonym
from homonym.linking.ranking import stored as rankers
from homonym.model.format import MODEL
from homonym.storage.store import open_store, write_store
from tests.stored.samples import answers_of_model, manifest, record_of, run_until_killed, unpack

RECORD = record_of(1)
LOOM = {"id": "loom", "name": "Ennick Loom"}


@pytest.fixture
def folder(tmp_path):
    return unpack(1, tmp_path.resolve()) / "full"


def assert_answers_as_recorded(folder):
    answers, expected = answers_of_model(folder, RECORD["questions"]), RECORD["models"]["full"]
    assert answers["links"] == expected["links"]
    assert answers["scores"] == pytest.approx(expected["scores"], abs=2e-3)


def test_opening_leaves_the_files_alone_and_adding_writes_format_2(folder):
    before = manifest(folder)
    assert homonym.info(folder)["format_version"] == 1
    assert manifest(folder) == before
    assert homonym.add(folder, LOOM).info(verify=True)["format_version"] == 2
    after = manifest(folder)
    assert "log_prior" in after["metadata"]["features"]
    assert open_store(folder, MODEL).migrated == frozenset()
    assert_answers_as_recorded(folder)


@pytest.mark.parametrize(
    ("prefix", "moment", "version"), [("ranker.", "after", 1), ("manifest", "before", 1), ("manifest", "after", 2)]
)
def test_a_killed_add_leaves_the_model_wholly_old_or_wholly_new(folder, prefix, moment, version):
    run_until_killed(f"homonym.add(folder, {LOOM!r})", folder, prefix, moment)
    model = homonym.load(folder)
    assert model.info(verify=True)["format_version"] == version
    assert (model.entity("loom") is not None) == (version == 2)
    assert_answers_as_recorded(folder)
    assert homonym.add(folder, LOOM).entity("loom")["name"] == "Ennick Loom"


def test_a_model_that_the_first_release_pickled_loads(folder):
    # The call that the first release's pickles make, in protocol 0.
    pickled = f"chomonym.pipeline.model\nModel\n(cpathlib\nPosixPath\n(V{folder}\ntRtR.".encode()
    assert pickle.loads(pickled).link("Port Vellin") == homonym.load(folder).link("Port Vellin")


def test_new_default_weights_change_no_stored_model(folder, tmp_path, monkeypatch):
    text = "Ennick Loom met Loom."
    expected = homonym.train([], tmp_path / "new", entities=[LOOM]).link(text)
    monkeypatch.setattr(rankers, "default_rankers", lambda: pytest.fail("a stored model has its own weights"))
    assert homonym.load(tmp_path / "new").link(text) == expected
    assert_answers_as_recorded(folder)


def test_weights_are_read_by_name_and_an_absent_feature_has_none(folder):
    stored = open_store(folder, MODEL)
    names, arrays = stored.metadata["features"], dict(stored.arrays)
    rows = [name for name in arrays if name.endswith((".hidden", ".linear"))]
    kept = np.flatnonzero([any(arrays[name][number].any() for name in rows) for number in range(len(names))])[::-1]
    assert len(kept) < len(names)
    for name in rows:
        arrays[name] = np.concatenate([arrays[name][kept], arrays[name][len(names) :]])
    arrays["ranker.learned"] = arrays["ranker.learned"][kept]
    write_store(folder, MODEL, stored.metadata | {"features": [names[number] for number in kept]}, arrays)
    assert_answers_as_recorded(folder)


@pytest.mark.parametrize("name", ["ranker.local.linear", "profiles.title_key"])
def test_damage_to_a_migrated_array_gets_no_new_checksum(folder, name):
    (path,), before = folder.glob(f"{name}-*"), manifest(folder)
    content = bytearray(path.read_bytes())
    content[-8] ^= 1
    path.write_bytes(content)
    with pytest.raises(homonym.ModelError, match="checksum"):
        homonym.add(folder, LOOM)
    assert manifest(folder) == before
