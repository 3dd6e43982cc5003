"""A model with an encoder."""

import shutil
import subprocess
import sys

import numpy as np
import pytest

import homonym
from homonym.kb import meaning
from homonym.kb.build import meaning as building
from homonym.linking.batch import Found
from homonym.linking.ranking.full import FullMethod
from homonym.meaning import encoder
from homonym.meaning.files import POOLING
from homonym.text.names import spell
from homonym.text.tokens import pack, tokenize
from tests.apps.server.running import running
from tests.runtime.scale.runs import interrupt, manifest

ENTITIES = [
    {"id": "kidney", "name": "Renal insufficiency", "aliases": ["Renal failure"]},
    {"id": "pressure", "name": "Hypertension"},
    {"id": "liver", "name": "Hepatitis"},
    {"id": "lender", "name": "bank", "description": "A financial institution that accepts deposits."},
    {"id": "shore", "name": "bank", "description": "The sloping land alongside a river."},
    {"id": "tamm", "name": "Orsa Tamm", "type": "person"},
]
CASES = [
    ("The patient died of [kidney failure].", "kidney"),
    ("She takes pills for her [hypertensive disease].", "pressure"),
    ("We moored our canoe by the muddy [bank] to catch trout.", "shore"),
    ("I asked my [bank] for a mortgage and some cash.", "lender"),
    ("He rode his [bicycle] home.", None),
    ("A letter from [Orsa Tamm] came.", "tamm"),
    ("A letter from [Edda Lorn] came.", None),
]


def marked(text):
    start, end = text.index("["), text.index("]") - 1
    return {"text": text.replace("[", "").replace("]", ""), "mentions": [{"start": start, "end": end}]}


DOCUMENTS = [marked(text) for text, _ in CASES]


def answers(model, documents=DOCUMENTS, **request):
    return [each["mentions"][0] for each in model.link_batch(documents, **request)]


@pytest.fixture(scope="module")
def model(minilm, tmp_path_factory):
    return homonym.train([], tmp_path_factory.mktemp("meaning") / "model", entities=ENTITIES, encoder=minilm)


@pytest.fixture
def new_process(monkeypatch):
    """Forget the encoders that are open."""
    return lambda: monkeypatch.setattr(encoder, "_opened", {})


def test_synonyms_and_senses_are_linked(model):
    assert [each["entity"] for each in answers(model)] == [entity for _, entity in CASES]


@pytest.mark.xfail(strict=True, reason="on a short list, a synonym that shares no word often scores below NIL")
def test_a_paraphrase_is_linked(model):
    assert answers(model, [marked("He has [liver inflammation].")])[0]["entity"] == "liver"


@pytest.mark.parametrize(
    ("listed", "other"),
    [
        ("KW-2001", "KW-2002"),
        ("World War I", "World War II"),
        ("type 1 diabetes", "type 2 diabetes"),
        ("North Korea", "South Korea"),
        ("Bank of England", "Bank of Scotland"),
    ],
)
def test_a_sibling_is_no_synonym(model, tmp_path, listed, other):
    edited = homonym.add(shutil.copytree(model.folder, tmp_path / "model"), [{"id": "listed", "name": listed}])
    assert answers(edited, [marked(f"We read about [{other}] today.")])[0]["entity"] is None
    assert homonym.match(edited, [{"name": other}], column="name")[0]["entity"] is None


def test_scripts_without_spaces_are_encoded_whole():
    texts = pack(["がん", "ไตวาย", "Über 悉尼 2"])
    assert meaning.as_text(spell(texts.characters, tokenize(texts))) == ["がん", "ไตวาย", "uber 悉尼 2"]


def test_the_explanation_names_the_meaning(model):
    signals = [[reason["signal"] for reason in each["explanation"]] for each in answers(model, explain=True)]
    assert "meaning" in signals[0] and "description" in signals[2]


def test_what_needs_no_encoder_is_not_encoded_and_keeps_its_score(model, tmp_path, monkeypatch):
    plain, encoded = homonym.train([], tmp_path / "plain", entities=ENTITIES), []
    model.link_batch(DOCUMENTS)
    monkeypatch.setattr(encoder.Encoder, "_run", lambda _, pieces: encoded.append(pieces))
    assert answers(model, DOCUMENTS[-2:]) == answers(plain, DOCUMENTS[-2:])
    assert answers(model, DOCUMENTS[1:2])[0]["entity"] == "pressure" and not encoded


def test_raw_text_has_an_allowance_and_given_spans_have_none(model, monkeypatch):
    counts, encode = [], encoder.Encoder.passages
    monkeypatch.setattr(
        encoder.Encoder, "passages", lambda self, each, reach: counts.append(len(each)) or encode(self, each, reach)
    )
    text = "We saw the bank. " * 5
    spans = [{"start": 11 + 17 * n, "end": 15 + 17 * n} for n in range(5)]
    given = model.link({"text": text, "mentions": spans})
    monkeypatch.setattr(
        FullMethod, "find", lambda *_, **__: Found(np.arange(5) * 5 + 3, np.arange(5) * 5 + 4, np.ones(5, "f4"))
    )
    assert [each["text"] for each in model.link(text)["mentions"]] == [each["text"] for each in given["mentions"]]
    assert counts == [5, 1]


def test_an_answer_does_not_depend_on_its_batch(model):
    assert answers(model, top=3) == [answers(model, [each], top=3)[0] for each in DOCUMENTS]


@pytest.mark.parametrize("text", ["", "...", "\ud800 x", "悉尼", "x" * 5000])
def test_odd_texts_link(model, text):
    assert (
        model.link({"text": f"{text} ", "mentions": [{"start": 0, "end": len(text) + 1}]})["mentions"][0]["entity"]
        is None
    )


def test_added_entities_have_meanings_and_removed_ones_lose_theirs(model, tmp_path):
    edits = [
        {"id": "cycle", "name": "Bike"},
        {"id": "kidney", "remove": True},
        {"id": "pressure", "merge_into": "liver"},
        {"id": "shore", "name": "bank", "description": "The edge of a stream or a lake, where boats land."},
    ]
    edited = homonym.add(shutil.copytree(model.folder, tmp_path / "model"), edits)
    assert [each["entity"] for each in answers(edited)[:5]] == [None, "liver", "shore", "lender", "cycle"]
    assert homonym.add(shutil.copytree(model.folder, tmp_path / "other"), edits[1:2]).link(DOCUMENTS[0])["mentions"]


def test_match_finds_synonyms_and_no_parts_of_names(model):
    rows = [{"name": name} for name in ("Kidney failure", "Hypertensive Disease", "Bicycle", "Orsa Lorn", "")]
    assert [row["entity"] for row in homonym.match(model, rows, column="name")] == ["kidney", "pressure", *[None] * 3]


@pytest.mark.xfail(strict=True, reason="on a short list, a synonym that shares no word often scores below NIL")
def test_match_finds_a_paraphrase(model):
    assert [row["entity"] for row in homonym.match(model, [{"name": "High Blood Pressure"}], column="name")] == [
        "pressure"
    ]


def test_the_server_gives_the_same_answers(model):
    with running(model.folder) as client:
        served = [client.post("/link", json=document).json()["mentions"][0] for document in DOCUMENTS]
    assert served == answers(model)


def test_training_resumes_on_other_workers_to_the_same_bytes(minilm, tmp_path, monkeypatch):
    monkeypatch.setattr(building, "_NAMES_IN_A_TASK", 2)
    for module in (meaning, building):
        monkeypatch.setattr(module, "ROWS_IN_A_GRAPH", 4)

    def train(name, workers):
        return homonym.train(DOCUMENTS, tmp_path / name, entities=ENTITIES, encoder=minilm, workers=workers)

    whole = train("whole", 3)
    for after in (25, 4, 4):
        interrupt(lambda: train("stopped", 1), after=after)
    assert manifest(train("stopped", 2).folder) == manifest(whole.folder)
    assert [each["entity"] for each in answers(whole)[:2]] == ["kidney", "pressure"]


def test_another_encoder_is_refused_and_a_moved_one_is_accepted(encoder_folder, tmp_path, monkeypatch, new_process):
    model = homonym.train([], tmp_path / "model", entities=ENTITIES, encoder=encoder_folder)
    expected, moved = answers(model), shutil.copytree(encoder_folder, tmp_path / "moved")
    (encoder_folder / POOLING).parent.mkdir()
    (encoder_folder / POOLING).write_text('{"pooling_mode": "cls"}')
    new_process()
    for use in (lambda model: model.link(""), lambda model: homonym.add(model, [{"id": "a", "name": "A"}])):
        with pytest.raises(homonym.ModelError, match="is a different one"):
            use(homonym.load(model.folder))
    shutil.rmtree(encoder_folder)
    with pytest.raises(homonym.ModelError, match="Set HOMONYM_ENCODER"):
        homonym.load(model.folder).link("")
    assert homonym.info(model.folder)["encoder"]["name"] == str(encoder_folder.resolve())
    monkeypatch.setenv("HOMONYM_ENCODER", str(moved))
    assert answers(homonym.load(model.folder)) == expected


def test_a_damaged_index_is_refused(model, tmp_path):
    (file,) = shutil.copytree(model.folder, tmp_path / "model").glob("meaning.graphs.values*")
    file.write_bytes(file.read_bytes()[:-40] + b"\xff" * 40)
    with pytest.raises(homonym.ModelError, match="damaged"):
        homonym.load(tmp_path / "model")


def test_an_encoder_needs_the_full_method(tmp_path):
    with pytest.raises(homonym.SettingsError, match="needs the method full"):
        homonym.train([], tmp_path / "model", entities=ENTITIES, encoder="any/encoder", method="prior")


def test_a_model_without_one_never_imports_its_libraries(tmp_path):
    program = f"""
import sys, homonym
model = homonym.train([], {str(tmp_path / "model")!r}, entities={ENTITIES!r})
homonym.resolve(model, {DOCUMENTS!r})
homonym.match(model, [{{"name": "kidney failure"}}], column="name")
print(sorted(sys.modules.keys() & {{"onnxruntime", "tokenizers", "huggingface_hub", "usearch"}}))
"""
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "[]\n"


def test_a_symbol_in_raw_text_is_not_encoded(minilm, tmp_path, monkeypatch):
    model, asked = homonym.train([], tmp_path / "model", entities=ENTITIES, encoder=minilm), []
    names = encoder.Encoder.names
    monkeypatch.setattr(encoder.Encoder, "names", lambda self, given: asked.extend(given) or names(self, given))
    text = "They studied MSHR in the Vellin Ward."
    assert "MSHR" in [mention["text"] for mention in model.link(text)["mentions"]]
    assert asked == ["vellin ward"]
    model.link_batch([{"text": text, "mentions": [{"start": 13, "end": 17}]}])
    assert asked[1:] == ["mshr"]
