import json
import random
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import homonym
from homonym.coref import encoding
from homonym.coref.scoring.features import COLUMN
from homonym.coref.scoring.names import NAME_SCALE
from homonym.coref.search import pairs as scoring
from homonym.meaning.encoder import Encoder
from homonym.meaning.nearest import from_codes
from tests.coref.notes import halvik_notes, ids_of, note, people, shape

ILLNESSES = [
    note("The patient died of kidney failure after years of dialysis.", "kidney failure", id="a"),
    note("Renal failure was treated with a transplant.", "Renal failure", id="b"),
    note("A cancer was removed from the left lung.", "cancer", id="c"),
    note("The scan showed that the carcinoma had grown.", "carcinoma", id="d"),
    note("Her asthma gets worse in cold air.", "asthma", id="e"),
]


@pytest.fixture
def other_encoder(minilm, tmp_path):
    """The same network with another pooling."""
    from huggingface_hub import try_to_load_from_cache

    folder = shutil.copytree(Path(try_to_load_from_cache(minilm, "tokenizer.json")).parent, tmp_path / "other")
    (folder / "1_Pooling").mkdir(exist_ok=True)
    (folder / "1_Pooling/config.json").write_text('{"pooling_mode": "cls"}')
    return folder


@pytest.fixture
def encoded(monkeypatch):
    """The names and the passages that are encoded."""
    seen, names, passages = ([], []), Encoder.names, Encoder.passages
    monkeypatch.setattr(Encoder, "names", lambda self, texts: seen[0].extend(texts) or names(self, texts))
    monkeypatch.setattr(Encoder, "passages", lambda self, texts, n: seen[1].extend(texts) or passages(self, texts, n))
    return seen


def test_two_synonyms_are_joined_and_the_explanation_says_why(minilm):
    assert len(set(ids_of(homonym.cluster(ILLNESSES)))) == 5
    result = homonym.cluster(ILLNESSES, encoder=minilm, explain=True)
    assert shape(ids_of(result)[1:]) == [0, 1, 1, 2]
    reasons = {reason["signal"]: reason["detail"] for reason in result[2]["mentions"][0]["explanation"]}
    assert "carcinoma" in reasons["cluster_name"] and "encoder's cosine is 0.7" in reasons["cluster_name"]


def test_a_synonym_is_a_candidate_however_it_is_spelled(minilm):
    names = "heart attack", "myocardial infarction"
    documents = [
        note(f"{before} {name}.", name) for before, name in zip(("She had a", "Smokers risk"), names, strict=True)
    ]

    def reasons(**options):
        return str(homonym.cluster(documents, explain=True, **options)[0]["mentions"][0]["explanation"])

    assert names[1] in reasons(encoder=minilm) and names[1] not in reasons()


def test_namesakes_are_still_told_apart(minilm):
    assert shape(ids_of(homonym.cluster(halvik_notes(), encoder=minilm))) == [0, 1, 0, 1, 0]


def test_without_an_encoder_none_of_its_libraries_is_imported():
    program = """import sys, homonym
homonym.cluster([{"text": "We met Orsa Tamm in Vellin."}], explain=True)
sys.exit(sorted({"onnxruntime", "tokenizers", "huggingface_hub", "usearch"} & set(sys.modules)) or 0)"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_a_name_is_encoded_once_and_a_context_only_in_doubt(minilm, encoded, tmp_path):
    smiths = [
        note(f"John Smith sold {ware}. John Smith left.", *["John Smith"] * 2, id=ware) for ware in ("tea", "oil")
    ]
    sure = [note(f"The nurse Wren Aldacott {does} on the ward.", "Wren Aldacott", id=does) for does in ("works", "sat")]
    homonym.cluster([smiths[0], *sure], state=tmp_path / "state", encoder=minilm)
    homonym.cluster([*smiths, ILLNESSES[4]], state=tmp_path / "state")
    names, passages = encoded
    assert sorted(names) == ["John Smith", "Wren Aldacott", "asthma"]
    assert [passage.after[:9] for passage in passages] == [" sold tea", " sold oil", " gets wor"]


@pytest.mark.parametrize("documents", [[], [{"text": ""}], [note("x", "x")], [note("x", "x", id=n) for n in range(3)]])
def test_hardly_anything_to_encode(minilm, documents, tmp_path):
    result = homonym.cluster(documents, encoder=minilm, state=tmp_path / "state", explain=True)
    assert len(result) == len(documents) and all(ids_of(result))
    assert all(ids_of(homonym.cluster(ILLNESSES, state=tmp_path / "state")))


def test_the_features_are_those_of_the_vectors_whatever_the_size_of_a_step(minilm, monkeypatch):
    describe, checked = scoring.describe_pairs, []
    documents = [*people(30, 3, names=2), *ILLNESSES, note("carcinoma", "carcinoma", id="bare")]
    random.Random(0).shuffle(documents)
    expected = homonym.cluster(documents, encoder=minilm, workers=2)

    def checking(indexed, one_bearer, units, gathered, lists, places, room):
        room[:] = np.nan
        pairs, meanings = describe(indexed, one_bearer, units, gathered, lists, places, room), indexed.meanings
        assert np.isfinite(pairs.features).all()
        for first, second, features in zip(*pairs, strict=True):
            rows = [np.setdiff1d(meanings.context[units.of_mention == unit], -1) for unit in (first, second)]
            ours, theirs = (from_codes(meanings.contexts[each]) for each in rows)
            one, other = from_codes(meanings.names[units.names[[first, second], 0]])
            plain = {
                "mean_context": (ours @ theirs.T).sum() / max(len(ours) * len(theirs), 1),
                "first.cohesion": np.triu(ours @ ours.T, 1).sum() * 2 / max(len(ours) * (len(ours) - 1), 1),
                "name": one @ other * (units.names[first, 0] != units.names[second, 0]),
            }
            found = {name: features[COLUMN[f"encoded.{name}"]] / NAME_SCALE for name in plain}
            assert found == pytest.approx(plain, abs=1e-4)
            checked.append(len(ours))
        return pairs

    monkeypatch.setattr(scoring, "describe_pairs", checking)
    monkeypatch.setattr(scoring, "_UNITS_PER_STEP", 3)
    monkeypatch.setattr(encoding, "_CONTEXTS_PER_TASK", 7)
    assert homonym.cluster(documents, encoder=minilm, workers=1) == expected
    assert {0, 1, 2} <= set(checked)


def test_a_state_keeps_its_encoder_and_refuses_another(minilm, other_encoder, tmp_path):
    state = tmp_path / "state"
    first = homonym.cluster(ILLNESSES[::2], state=state, encoder=minilm)
    assert homonym.info(state)["settings"]["encoder"]["name"] == minilm
    with pytest.raises(homonym.ModelError, match=f"made with the encoder {minilm}.*different one"):
        homonym.cluster(ILLNESSES[3:4], state=state, encoder=other_encoder)
    assert ids_of(homonym.cluster(ILLNESSES[3:4], state=state)) == ids_of(first)[1:2]
    assert len(homonym.cluster(state=state, withdraw=["a", "d"]).clusters) == 2
    assert ids_of(homonym.cluster(ILLNESSES[3:4], state=state, encoder=minilm)) == ids_of(first)[1:2]
    assert homonym.cluster(state=state, withdraw=["c", "d", "e"]).clusters == []


def test_a_state_without_an_encoder_cannot_gain_one(tmp_path):
    homonym.cluster(ILLNESSES[:2], state=tmp_path / "state")
    with pytest.raises(homonym.SettingsError, match="made without an encoder"):
        homonym.cluster(ILLNESSES[2:], state=tmp_path / "state", encoder="any/encoder")


def test_the_posters_methods_take_no_encoder():
    with pytest.raises(homonym.SettingsError, match="uses no encoder"):
        homonym.cluster(ILLNESSES, method="pairwise", encoder="any/encoder")


def test_a_killed_run_does_not_encode_again(minilm, encoded, tmp_path, monkeypatch):
    def kill(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(encoding, "_merged", kill)
        homonym.cluster(ILLNESSES, state=tmp_path / "state", encoder=minilm)
    resumed = homonym.cluster(ILLNESSES, state=tmp_path / "state", encoder=minilm)
    assert list(map(len, encoded)) == [5, 5]
    assert resumed == homonym.cluster(ILLNESSES, encoder=minilm)
    assert [path.name for path in tmp_path.iterdir()] == ["state"]


def test_weights_are_learned_and_used_with_an_encoder_or_without(minilm, tmp_path):
    labelled = [d | {"mentions": [d["mentions"][0] | {"cluster": d["person"]}]} for d in people(20, 3)]
    learned = homonym.cluster(ILLNESSES, learn_from=labelled, encoder=minilm, save_weights=tmp_path / "with.json")
    assert "encoded.name" in json.loads((tmp_path / "with.json").read_text())["features"]
    assert homonym.cluster(ILLNESSES, weights=tmp_path / "with.json", encoder=minilm) == learned
    with pytest.raises(homonym.SettingsError, match="learned with an encoder"):
        homonym.cluster(ILLNESSES, weights=tmp_path / "with.json")
    homonym.cluster(ILLNESSES, save_weights=tmp_path / "without.json")
    with pytest.raises(homonym.SettingsError, match="learned without an encoder"):
        homonym.cluster(ILLNESSES, weights=tmp_path / "without.json", encoder=minilm)


def test_resolve_and_review_use_the_models_encoder(minilm, other_encoder, tmp_path):
    model = homonym.train([], tmp_path / "model", entities=[{"id": "v", "name": "Vellin"}], encoder=minilm)
    assert shape(ids_of(homonym.resolve(model, ILLNESSES))[1:]) == [0, 1, 1, 2]
    homonym.cluster(ILLNESSES[2:3], state=tmp_path / "plain")
    with pytest.warns(homonym.HomonymWarning, match="does not use the model's"):
        assert len(homonym.resolve(model, ILLNESSES[3:4], state=tmp_path / "plain").clusters) == 2
    asked = {"decisions": tmp_path / "decisions.jsonl", "questions": 5}
    assert homonym.review(model, ILLNESSES, encoder=minilm, **asked) == homonym.review(model, ILLNESSES, **asked)
    assert homonym.review(None, ILLNESSES, encoder=minilm, **asked) != homonym.review(None, ILLNESSES, **asked)
    with pytest.raises(homonym.ModelError, match="a model uses its own"):
        homonym.review(model, ILLNESSES, encoder=other_encoder, **asked)


def test_resolve_refuses_a_state_with_another_encoder_before_it_links(minilm, other_encoder, tmp_path):
    model = homonym.train([], tmp_path / "model", entities=[{"id": "v", "name": "Vellin"}], encoder=minilm)
    homonym.cluster(ILLNESSES[:1], state=tmp_path / "state", encoder=other_encoder)
    homonym.convert(ILLNESSES, notes := tmp_path / "notes.jsonl")
    with pytest.MonkeyPatch.context() as patch, pytest.raises(homonym.ModelError, match="different one"):
        patch.setattr("homonym.verbs.resolve.deciding", None)
        homonym.resolve(model, notes, state=tmp_path / "state")


def test_review_refuses_an_encoder_for_a_model_without_one(example_model, tmp_path):
    with pytest.raises(homonym.SettingsError, match="trained without an encoder"):
        homonym.review(example_model, ILLNESSES, decisions=tmp_path / "d.jsonl", questions=1, encoder="any/encoder")
