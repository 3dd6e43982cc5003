import json
import shutil

import numpy as np
import pytest

import homonym
from homonym.example import WIKI
from homonym.storage.store import Kind, write_store
from tests.linking.world import ENTITIES, annotated, answer

SENTENCE = "Vellin released an album. Orsa Tam left Kestrell Works."


def files_of(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def write_lines(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


@pytest.fixture
def copied(example_model, tmp_path):
    return shutil.copytree(example_model, tmp_path / "model")


@pytest.fixture(scope="module")
def notes():
    """Enough annotated mentions for the ranker and the detector to be fitted."""
    random = np.random.default_rng(0)
    topics = {"band": "album tour guitar singer", "city": "mayor council street tram", None: "sauce recipe butter salt"}
    documents = []
    for number in range(1200):
        entity = list(topics)[number % 3]
        before, after = random.choice(topics[entity].split(), 2)
        documents.append(annotated(f"The {before} of {{Vellin}} and its {after}.", Vellin=entity) | {"id": number})
    return documents


def test_the_same_seed_gives_the_same_bytes_with_any_number_of_workers(tmp_path, notes):
    one, two, other = (
        files_of(homonym.train([WIKI, *notes], tmp_path / name, entities=ENTITIES, workers=workers, seed=seed).folder)
        for name, workers, seed in (("one", 1, 3), ("two", 2, 3), ("other", 2, 4))
    )
    assert one == two != other
    assert str(tmp_path).encode() not in one["manifest.json"]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["one", "other", "two"]


def test_annotated_namesakes_teach_when_to_say_nil(tmp_path, notes):
    model = homonym.train(notes, tmp_path / "m", entities=ENTITIES)
    answers = [answer(model, f"The {word} of Vellin.", "Vellin") for word in ("guitar", "tram", "butter")]
    assert [mention["entity"] for mention in answers] == ["band", "city", None]


@pytest.fixture(scope="module")
def repetitive(tmp_path_factory):
    """A fitted model that has seen few wordings, and no NIL, near spelling, surname or unannotated entity."""
    sentences = {
        "tamm": "{Orsa Tamm} won the regatta.",
        "works": "{Kestrel Works} sold pumps.",
        "port": "Ships left {Port Vellin}.",
    }
    labels = {"Orsa_Tamm": "tamm", "Kestrel_Works": "works", "Port_Vellin": "port"}
    documents = [
        annotated(sentence, **labels) | {"id": f"{key}{n}"} for key, sentence in sentences.items() for n in range(400)
    ]
    return homonym.train(documents, tmp_path_factory.mktemp("repetitive") / "m", entities=ENTITIES)


@pytest.mark.parametrize(
    ("name", "entity"),
    [("Orsa Tamm", "tamm"), ("Kestrell Works", "works"), ("Ysolde Brack", "brack"), ("Dorn Halvik", None)],
)
def test_a_fitted_ranker_copes_with_what_it_never_saw(repetitive, name, entity):
    assert answer(repetitive, f"We heard about {name} yesterday.", name)["entity"] == entity


def test_a_fitted_ranker_links_surnames_and_added_entities(repetitive, tmp_path):
    document = annotated("{Orsa Tamm} won the regatta. {Tamm} then went home.", Orsa_Tamm=None, Tamm=None)
    assert [mention["entity"] for mention in repetitive.link(document)["mentions"]] == ["tamm", "tamm"]
    model = homonym.add(shutil.copytree(repetitive.folder, tmp_path / "m"), {"id": "ferry", "name": "Lumen Ferry"})
    assert answer(model, "Lumen Ferry sailed.", "Lumen Ferry")["entity"] == "ferry"


def test_annotations_of_unknown_entities_are_reported_and_kept(tmp_path):
    documents = [annotated("{Vellin}", Vellin="city"), *[annotated("{Halvik}", Halvik="judge")] * 2]
    with pytest.warns(homonym.HomonymWarning, match=r"notes.jsonl, line 2: 'judge'.* 2 annotations cite 1 such"):
        model = homonym.train(write_lines(tmp_path / "notes.jsonl", documents), tmp_path / "m", entities=ENTITIES)
    assert answer(model, "Halvik", "Halvik")["entity"] == "judge"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"text": "a"}\n{"text": \n', "line 2"),
        ('{"text": "abc", "mentions": [{"start": 0, "end": 9, "entity": "e"}]}\n', "ends at 9"),
        ('{"text": "nothing is annotated"}\n', "no entity"),
        (WIKI.read_text(encoding="utf-8")[:9000], "truncated"),
    ],
    ids=["broken line", "bad span", "no entities", "truncated dump"],
)
def test_bad_input_gives_one_message_and_leaves_the_old_model(cli, copied, tmp_path, content, message):
    (tmp_path / "source").write_text(content, encoding="utf-8")
    before, result = files_of(copied), cli("train", tmp_path / "source", "-o", copied)
    assert (result.code, result.err.count("Error:")) == (2, 1)
    assert message in result.err
    assert files_of(copied) == before
    assert sorted(path.name for path in tmp_path.iterdir()) == ["model", "source"]


def test_skip_bad_sets_records_aside(cli, tmp_path):
    source = write_lines(tmp_path / "notes.jsonl", [annotated("{Halvik}", Halvik="judge"), {"txt": "lost"}])
    assert cli("train", source, "-o", tmp_path / "m", "--skip-bad", tmp_path / "bad.jsonl").code == 0
    assert "lost" in (tmp_path / "bad.jsonl").read_text()


def test_neither_a_strangers_folder_nor_an_input_is_replaced(cli, example_model, tmp_path):
    precious = write_lines(tmp_path / "precious.jsonl", [{"text": "Vellin"}])
    assert "not a homonym model" in cli("train", WIKI, "-o", tmp_path).err
    assert cli("train", WIKI, "-o", precious).code == 2
    assert "also an input" in cli("link", example_model, precious, "-o", precious).err
    assert files_of(tmp_path) == {"precious.jsonl": b'{"text": "Vellin"}\n'}


@pytest.mark.parametrize(("pattern", "kept"), [("manifest.json", 900), ("aliases.key-*", 130)])
def test_a_damaged_model_can_be_made_again_in_its_place_and_its_edits_are_rescued(cli, copied, pattern, kept):
    homonym.add(copied, [{"id": "new", "name": "Lumen Ferry"}])
    (path,) = copied.glob(pattern)
    path.write_bytes(path.read_bytes()[:kept])
    assert "make it again" in cli("info", copied).err
    assert "edits-1.jsonl" in cli("train", WIKI, "-o", copied, "--method", "prior").err
    assert homonym.add(copied, copied / "edits-1.jsonl").info(verify=True)["edits"] == 1


def test_a_strangers_broken_manifest_is_not_called_a_damaged_model(cli, tmp_path):
    (tmp_path / "manifest.json").write_text('{"name": ')
    assert "not a homonym model" in cli("info", tmp_path).err
    assert "left alone" in cli("train", WIKI, "-o", tmp_path).err


def test_an_array_that_did_not_change_keeps_its_file(copied, tmp_path):
    """Windows refuses to replace a file that a reader has mapped."""

    def inodes(folder):
        return {path.name: path.stat().st_ino for path in folder.glob("*.npy")}

    def store(folder):
        write_store(folder, Kind("test", 1), {}, {"numbers": np.arange(3)})

    (other := tmp_path / "other").mkdir()
    store(other)
    for folder, again in ((copied, lambda folder: homonym.train(WIKI, folder)), (other, store)):
        before = inodes(folder)
        again(folder)
        assert inodes(folder) == before and len(list(folder.iterdir())) == len(before) + 1


def test_a_failed_link_leaves_the_old_output(cli, example_model, tmp_path):
    (tmp_path / "in.jsonl").write_text('{"text": "Vellin"}\n{"text": 3}\n')
    (tmp_path / "out.jsonl").write_text("old")
    assert cli("link", example_model, tmp_path / "in.jsonl", "-o", tmp_path / "out.jsonl").code == 2
    assert (tmp_path / "out.jsonl").read_text() == "old"
    assert len(list(tmp_path.iterdir())) == 2


def test_a_missing_cut_or_newer_model_is_named_as_such(cli, copied, tmp_path):
    def complaint(folder):
        result = cli("link", folder, "--text", SENTENCE)
        assert result.code == 2
        return result.err

    assert "no such folder" in complaint(tmp_path / "nowhere")
    array = next(copied.glob("aliases.key-*"))
    array.write_bytes(array.read_bytes()[:-8])
    assert "damaged" in complaint(copied)
    manifest = json.loads((copied / "manifest.json").read_text())
    (copied / "manifest.json").write_text(json.dumps(manifest | {"version": 99}))
    assert "Upgrade homonym" in complaint(copied)


@pytest.mark.parametrize("seed", range(3))
def test_damage_inside_any_array_gives_an_error_or_an_answer_and_verify_finds_it(copied, seed):
    random, refused = np.random.default_rng(seed), 0
    for path in sorted(copied.glob("*.npy")):
        whole = path.read_bytes()
        body = np.frombuffer(whole[128:], np.uint8)
        damaged = np.where(
            random.random(len(body)) < [1, 0.3, 0.05][seed], random.integers(0, 256, len(body), "u1"), body
        )
        if (damaged == body).all():
            continue
        path.write_bytes(whole[:128] + damaged.tobytes())
        try:
            homonym.load(copied).link(SENTENCE, top=3, explain=True)
        except homonym.ModelError:
            refused += 1
        with pytest.raises(homonym.ModelError, match="checksum"):
            homonym.load(copied).info(verify=True)
        path.write_bytes(whole)
    assert refused > 3


def test_info_describes_and_verifies_a_clustering_state(cli, tmp_path):
    homonym.cluster([annotated("{Halvik} sang", Halvik=None) | {"id": n} for n in "ab"], state=tmp_path / "state")
    info = json.loads(cli("info", tmp_path / "state", "--verify").out)
    assert (info["mentions"], info["clusters"]) == (2, 1)
    array = next((tmp_path / "state").glob("verdicts.confidence-*"))
    array.write_bytes(array.read_bytes()[:-1] + b"\x01")
    assert "checksum" in cli("info", tmp_path / "state", "--verify").err


def test_info_describes_the_model(cli, example_model):
    info = json.loads(cli("info", example_model, "--verify").out)
    assert (info["method"], info["format_version"], info["partial"]) == ("full", 2, False)
    assert info["bytes"] == sum(path.stat().st_size for path in example_model.glob("*.npy"))
