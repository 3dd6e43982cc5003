"""A damaged model or state gives an error or an answer, and never a crash."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import homonym
from tests.robustness.damage import Copy
from tests.stored.samples import VERSIONS, unpack


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    return unpack(VERSIONS[-1], tmp_path_factory.mktemp("samples"))


@pytest.fixture
def model(samples, tmp_path):
    return Copy(samples / "full", tmp_path / "model")


@pytest.mark.parametrize("sample", ["full", "tsrl", "state"])
def test_damage_to_each_array_in_turn(samples, sample):
    command = [sys.executable, "-m", "tests.robustness.damage", samples / sample, "0", "1"]
    run = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True, timeout=900)
    lines = run.stdout.splitlines()
    assert run.returncode == 0, ([line for line in lines if line.startswith("FAILED")], lines[-1:], run.stderr)
    assert len(lines) == len(list((samples / sample).glob("*.npy")))


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("aliases.link_probability", lambda array: array[:-1]),
        ("aliases.senses.counts", lambda array: array[:, :2].copy()),
        ("added.aliases.prefixes", lambda array: array[:0]),
        ("entities.key", lambda array: array.astype(np.int32)),
        ("ranker.local.output", lambda array: array[None]),
    ],
)
def test_arrays_that_do_not_fit_together_are_refused_on_opening(model, name, change):
    model.replace(name, change(model.arrays[name]))
    model.sign()
    with pytest.raises(homonym.ModelError, match=r"damaged: .* does not fit"):
        homonym.load(model.folder)


@pytest.mark.parametrize(
    "change",
    [
        lambda manifest: manifest["arrays"].pop("weights.form"),
        lambda manifest: manifest["metadata"].pop("nil_rate"),
        lambda manifest: manifest["metadata"].update(method="prior"),
        lambda manifest: manifest.update(arrays=[]),
        lambda manifest: manifest.update(metadata=None),
        lambda manifest: manifest.update(version="1"),
        lambda manifest: manifest["arrays"]["usage.links"].update(file="../manifest.json"),
    ],
)
def test_a_manifest_that_makes_no_sense_is_refused(model, change):
    change(model.manifest)
    model.sign()
    with pytest.raises(homonym.ModelError, match="damaged"):
        homonym.load(model.folder)


def test_add_does_not_give_damaged_edits_a_fresh_checksum(model):
    journal = model.arrays["journal.values"].tobytes().replace(b"glazier", b"grazier")
    model.replace("journal.values", np.frombuffer(journal, np.uint8))
    with pytest.raises(homonym.ModelError, match="checksum"):
        homonym.add(model.folder, {"id": "new", "name": "New"})
    assert json.loads((model.folder / "manifest.json").read_bytes())["metadata"] == model.manifest["metadata"]


def test_a_state_whose_words_have_no_code_points_is_refused(samples, tmp_path):
    state = Copy(samples / "state", tmp_path / "state")
    name = next(name for name in state.arrays if name.endswith("vocabulary.spellings.values"))
    state.replace(name, state.arrays[name] + np.uint32(1 << 30))
    state.sign()
    with pytest.raises(homonym.ModelError, match="words make no sense"):
        homonym.cluster([{"text": "Dorn Halvik left."}], state=state.folder, workers=1)


def test_an_entity_with_a_damaged_count_gives_an_error(model):
    model.replace("usage.links", np.full_like(model.arrays["usage.links"], np.inf))
    with pytest.raises(homonym.ModelError, match="checksum"):
        homonym.load(model.folder).entity("Velin")
