"""Opening an encoder, and its vectors."""

import json
import os
import pickle
import shutil
import socket
import subprocess
import sys

import numpy as np
import pytest

import homonym
from homonym.meaning.encoder import Passage, open_encoder
from homonym.meaning.files import POOLING, PROMPTS, TOKENIZER

NAMES = ["kidney failure", "renal insufficiency", "a harp", "Vellin", "", "[SEP]", "\ud800", "long " * 5000]


def write(folder, file, content):
    (folder / file).parent.mkdir(exist_ok=True)
    (folder / file).write_text(json.dumps(content))
    return folder


def states_of(encoder, text):
    """The network's own output."""
    return encoder._run([encoder._tokenizer.encode(text, padding=None).ids])[0]


def test_synonyms_are_near_and_other_names_are_not(minilm):
    vectors = open_encoder(minilm).names(NAMES)
    assert np.allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-5)
    assert vectors[0] @ vectors[1] > 0.6 and np.abs(vectors[2:4] @ vectors[0]).max() < 0.25


def test_a_vector_does_not_depend_on_its_company(minilm):
    encoder, passages = open_encoder(minilm), [Passage("It is", name, "again.") for name in NAMES]
    assert np.array_equal(encoder.passages(passages, 8)[:1], encoder.passages(passages[:1], 8))
    assert np.array_equal(encoder.names(NAMES)[::-1], encoder.names(NAMES[::-1]))
    assert (encoder.names(NAMES) * encoder.names(NAMES, together=True)).sum(axis=1).min() > 0.95


def test_only_the_text_within_reach_counts(minilm):
    near = [Passage(f"{far} one two three", "bank", f"four five six {far}") for far in ("river", "money")]
    encoder = open_encoder(minilm)
    assert np.array_equal(*encoder.passages(near, 3)) and not np.array_equal(*encoder.passages(near, 4))


@pytest.mark.parametrize(
    ("pooling", "prompts", "text", "pool"),
    [
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, {}, "harp", lambda states: states[0]),
        ({"pooling_mode": "max"}, {"query": "query: ", "passage": None}, "query: harp", lambda states: states.max(0)),
        ({"include_prompt": False}, {"query": "query: "}, "query: harp", lambda states: states[3:].mean(0)),
    ],
)
def test_pooling_and_prefixes_come_from_its_files(encoder_folder, pooling, prompts, text, pool):
    encoder = open_encoder(write(write(encoder_folder, POOLING, pooling), PROMPTS, {"prompts": prompts}))
    expected = pool(states_of(encoder, text))
    assert np.allclose(encoder._name("harp"), expected / np.linalg.norm(expected), atol=1e-5)


def test_code_beside_the_weights_is_not_run(encoder_folder):
    (encoder_folder / "modeling.py").write_text("raise SystemExit")
    write(encoder_folder, "config.json", {"auto_map": {"AutoModel": "modeling.Model"}})
    assert open_encoder(encoder_folder).width == 384


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda folder: shutil.rmtree(folder / "onnx"), "has no model.onnx"),
        (lambda folder: (folder / TOKENIZER).unlink(), "has no tokenizer.json"),
        (lambda folder: (folder / TOKENIZER).write_text("{"), "is damaged"),
        (lambda folder: (folder / "onnx/model_quantized.onnx").write_text("version 1"), "is damaged"),
        (lambda folder: write(folder, POOLING, {"pooling_mode_weightedmean_tokens": True}), "pooling is weightedmean"),
        (shutil.rmtree, "is not a folder"),
    ],
)
def test_a_folder_that_is_no_encoder_is_refused(encoder_folder, damage, message):
    damage(encoder_folder)
    with pytest.raises(homonym.SettingsError, match=message):
        open_encoder(encoder_folder)


@pytest.mark.parametrize("name", ["a/b--c", "a/b..c", "a/b.git", "a/b/c", "a/" + "b" * 200, "ä/ö", "b"])
def test_a_name_that_the_hub_cannot_have_is_refused(name):
    with pytest.raises(homonym.SettingsError, match="is not a folder"):
        open_encoder(name)


@pytest.mark.parametrize("package", ["onnxruntime", "tokenizers", "usearch.index"])
def test_a_missing_extra_is_named_before_any_work(cli, monkeypatch, tmp_path, package):
    monkeypatch.setitem(sys.modules, package, None)
    for file in (TOKENIZER, "model.onnx"):
        (tmp_path / file).write_text(package)
    outcome = cli("train", homonym.example.WIKI, "-o", tmp_path / "model", "--encoder", tmp_path)
    assert outcome.code == 2 and "[encoder]" in outcome.err


def test_without_a_network_only_a_downloaded_encoder_opens(minilm):
    program = f"""
import homonym, homonym.meaning.encoder as e
print(e.open_encoder({minilm!r}).width)
try:
    e.open_encoder("nobody/nothing")
except homonym.SettingsError as error:
    print(error)
"""
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        offline = {"HF_ENDPOINT": f"http://127.0.0.1:{deaf.getsockname()[1]}", "no_proxy": "*", "NO_PROXY": "*"}
        done = subprocess.run([sys.executable, "-c", program], env=os.environ | offline, capture_output=True, text=True)
    assert done.stdout.startswith("384\n") and "Connect to the network once" in done.stdout


def test_it_travels_to_a_worker_without_its_weights(minilm):
    sent = pickle.dumps(encoder := open_encoder(minilm))
    assert len(sent) < 1000 and pickle.loads(sent).identity == encoder.identity
