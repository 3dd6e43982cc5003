"""What a release stored opens, whole, in every later one. If a test here fails, mend the code and not the samples."""

import json
import shutil

import pytest

import homonym
from homonym.coref.state.stored import STATE
from homonym.model.format import MODEL
from tests.stored.samples import VERSIONS, answers_of_model, answers_of_state, record_of, unpack


@pytest.fixture(scope="module", params=VERSIONS)
def stored(request, tmp_path_factory):
    return unpack(request.param, tmp_path_factory.mktemp("samples")), record_of(request.param)


def samples(kind):
    return [(version, name) for version in VERSIONS for name in record_of(version)[kind]]


def test_every_format_version_has_its_samples():
    assert list(range(1, max(MODEL.version, STATE.version) + 1)) == VERSIONS


@pytest.mark.parametrize(("stored", "name"), samples("models"), indirect=["stored"])
def test_a_stored_model_gives_the_same_answers(stored, name, request):
    folder, record = stored
    if name == "encoder":
        request.getfixturevalue("minilm")
    answers, expected = answers_of_model(folder / name, record["questions"]), record["models"][name]
    assert answers["links"] == expected["links"]
    # A quantised encoder rounds differently on another kind of CPU.
    assert answers["scores"] == pytest.approx(expected["scores"], abs=0.1 if name == "encoder" else 2e-3)
    assert answers["entities"] == expected["entities"]
    assert answers["info"].items() >= expected["info"].items()


@pytest.mark.parametrize("method", ["full", "tsrl"])
def test_a_stored_model_takes_more_edits_and_keeps_the_old(stored, method, tmp_path):
    folder, record = stored
    copy = shutil.copytree(folder / method, tmp_path / "model")
    model = homonym.add(copy, {"id": "loom", "name": "Ennick Loom"})
    (mention,) = model.link({"text": "Ennick Loom", "mentions": [{"start": 0, "end": 11}]})["mentions"]
    assert mention["entity"] == "loom"
    answers, expected = answers_of_model(copy, record["questions"]), record["models"][method]
    assert (answers["links"], answers["entities"]) == (expected["links"], expected["entities"])


@pytest.mark.parametrize(("stored", "name"), samples("states"), indirect=["stored"])
def test_a_stored_state_keeps_its_ids_and_takes_more_documents(stored, name, request):
    folder, record = stored
    if name == "encoder-state":
        request.getfixturevalue("minilm")
    assert answers_of_state(folder / name, record["questions"]) == record["states"][name]


def test_a_stored_state_keeps_its_constraints(stored, tmp_path):
    copy = shutil.copytree(stored[0] / "state", tmp_path / "state")
    contrary = {"must_link": [{"document": "n0", "start": 0}, {"document": "n1", "start": 0}]}
    with pytest.raises(homonym.InputError, match="cannot"):
        homonym.cluster(state=copy, constraints=[contrary], workers=1)


@pytest.mark.parametrize("name", ["prior", "state"])
def test_a_newer_version_asks_for_an_upgrade_and_is_left_alone(stored, name, tmp_path, cli):
    copy = shutil.copytree(stored[0] / name, tmp_path / name)
    manifest = json.loads((copy / "manifest.json").read_bytes())
    newer = json.dumps({"format": manifest["format"], "version": 99, "laid out": "in some new way"})
    (copy / "manifest.json").write_text(newer)
    (notes := tmp_path / "notes.jsonl").write_text('{"name": "Vellin", "text": "Vellin"}')
    change = ("cluster", notes, "--state", copy) if name == "state" else ("add", copy, "--entities", notes)
    for arguments in (("info", copy), change):
        outcome = cli(*arguments)
        assert outcome.code == 2
        assert "format version 99" in outcome.err and "Upgrade homonym" in outcome.err
    assert (copy / "manifest.json").read_text() == newer


def test_a_state_in_place_of_a_model_is_named(stored):
    with pytest.raises(homonym.ModelError, match=r"not a homonym model: .* of a homonym clustering state"):
        homonym.load(stored[0] / "state")
