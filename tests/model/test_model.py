"""A model, as a notebook uses it."""

import errno
from unittest import mock

import numpy as np
import pandas as pd
import pytest

import homonym

TEXTS = ["Vellin released an album.", "Vellin elected a mayor."]


def test_a_batch_may_be_texts_a_column_a_frame_or_one_text(example_model):
    model, frame = homonym.load(example_model), pd.DataFrame({"text": TEXTS})
    for documents in (TEXTS, iter(TEXTS), frame.text, frame):
        assert model.link_batch(documents).to_pandas().entity.tolist() == ["Vellin (band)", "Vellin (city)"]
    assert model.link_batch(TEXTS[0]) == [model.link(TEXTS[0])]


def test_offsets_may_be_numpy_s_numbers(example_model):
    span = {"start": np.int64(0), "end": np.float64(6)}
    (mention,) = homonym.load(example_model).link({"text": TEXTS[0], "mentions": [span]})["mentions"]
    assert (mention["text"], mention["entity"]) == ("Vellin", "Vellin (band)")


def test_a_model_keeps_its_folder_when_the_directory_changes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = homonym.train([], "model", entities={"id": 7, "name": "Vellin"}, method="prior")
    monkeypatch.chdir(tmp_path.parent)
    assert model.refreshed() is model
    assert homonym.add(model, {"id": 8, "name": "Ansk"}).entity(8)["name"] == "Ansk"


def test_a_file_that_the_system_will_not_open_is_not_called_damaged(example_model, monkeypatch):
    monkeypatch.setattr(np, "load", mock.Mock(side_effect=OSError(errno.EMFILE, "Too many open files")))
    with pytest.raises(homonym.ModelError, match="cannot be opened: Too many open files"):
        homonym.load(example_model)


def test_verifying_a_model_that_was_replaced_says_so(tmp_path):
    old, _ = (homonym.train([], tmp_path, entities={"name": name}, method="prior") for name in ("Vellin", "Ansk"))
    with pytest.raises(homonym.ModelError, match="changed since it was opened"):
        old.info(verify=True)


def test_models_open_under_the_limit_on_open_files_that_macos_has(example_model):
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, before[1]))
    try:
        models = [homonym.load(example_model) for _ in range(4)]
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, before)
    assert len({model.info()["entities"] for model in models}) == 1
