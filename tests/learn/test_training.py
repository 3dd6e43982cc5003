import math

import numpy as np
import pytest

import homonym
from homonym.errors import HomonymWarning
from homonym.example import WIKI
from homonym.learn.settings import METHODS
from homonym.learn.training.tune import best_on_grid

BAND, CITY = "Vellin (band)", "Vellin (city)"
ALBUM, MAYOR = "Vellin released an album.", "Vellin elected a mayor."
PLANNING = "The council drew up a plan for new housing, parks and roads, and opened a school in the district. " * 50


def vellins(model, text):
    return [mention for mention in model.link(text, explain=True)["mentions"] if mention["text"] == "Vellin"]


def documents(*rows):
    return [
        {"id": str(number), "text": text, "mentions": [{"start": 0, "end": len(text.split()[0]), "entity": entity}]}
        for number, (text, entity) in enumerate(rows)
    ]


@pytest.mark.parametrize("recipe", ["tuned", "paper"])
@pytest.mark.parametrize("method", METHODS)
def test_every_method_links_by_context_and_names_the_words(tmp_path, method, recipe):
    model = homonym.train(WIKI, tmp_path / "model", method=method, recipe=recipe)
    for text, entity, word in ((ALBUM, BAND, "album"), (MAYOR, CITY, "mayor")):
        (mention,) = vellins(model, text)
        assert mention["entity"] == entity
        assert word in [each["word"] for reason in mention["explanation"] for each in reason.get("words", ())]


def test_its_own_sentence_decides_a_mention(tmp_path):
    model = homonym.train(WIKI, tmp_path / "model", method="tsrl")
    assert [mention["entity"] for mention in vellins(model, f"{ALBUM} {MAYOR}")] == [BAND, CITY]
    assert [mention["entity"] for mention in vellins(model, f"{PLANNING}{ALBUM} {PLANNING}")] == [BAND]


@pytest.mark.parametrize(
    "settings",
    [{"noun_phrases": True}, {"features": 5000}, {"definitions": 0}, {"dimensions": 3}],
    ids=str,
)
def test_a_setting_reaches_the_model_and_linking(tmp_path, settings):
    usual = homonym.train(WIKI, tmp_path / "usual", method="tsrl")
    changed = homonym.train(WIKI, tmp_path / "changed", method="tsrl", settings=settings)
    text = "The rock band Vellin released a debut album."
    assert settings.items() <= changed.info()["settings"].items()
    assert vellins(changed, text)[0]["entity"] == BAND
    assert vellins(changed, text) != vellins(usual, text)


RARE = documents(
    *[("Sarn was seen there", "Sarn One")] * 2,
    ("Sarn was seen there", "Sarn (novel)"),
    *[("Lorn has chapters, readers, characters and sequels", "Sarn (novel)")] * 3,
    *[(f"Thing{i} lies far away", f"Thing {i}") for i in range(20)],
)


@pytest.mark.parametrize(
    ("text", "settings", "entity"),
    [
        ("Sarn has chapters, readers, characters and sequels", {"profiles": 0}, "Sarn One"),
        ("Sarn has chapters, readers, characters and sequels", {"profiles": 2}, "Sarn (novel)"),
        ("Sarn, the novel", {"titles": 0}, "Sarn One"),
        ("Sarn, the novel", {}, "Sarn (novel)"),
    ],
)
def test_a_rare_sense_borrows_from_its_title_and_its_other_aliases(tmp_path, text, settings, entity):
    model = homonym.train(RARE, tmp_path / "model", method="tsrl", settings=settings)
    assert model.link({"text": text, "mentions": [{"start": 0, "end": 4}]})["mentions"][0]["entity"] == entity


def test_pac_has_no_cap_on_candidates(tmp_path):
    rows = [(f"Sarn makes {'abcdefgh'[i // 5]}{'vwxyz'[i % 5]}goods", f"Works {i}") for i in range(40)]
    model = homonym.train(documents(*rows), tmp_path / "model", method="pac", settings={"epochs": 60})
    linked = model.link_batch([{"text": text, "mentions": [{"start": 0, "end": 4}]} for text, _ in rows])
    assert [document["mentions"][0]["entity"] for document in linked] == [entity for _, entity in rows]


@pytest.mark.parametrize("recipe", ["tuned", "paper"])
def test_workers_do_not_change_the_model(tmp_path, recipe, monkeypatch):
    monkeypatch.setattr("homonym.learn.groups._BATCH_COST", 100)
    files = []
    for workers in (1, 2):
        folder = homonym.train(WIKI, tmp_path / str(workers), method="tsrl", recipe=recipe, workers=workers).folder
        files.append([path.read_bytes() for path in sorted(folder.rglob("*")) if path.is_file()])
    assert files[0] == files[1]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--settings epoch=3", "Did you mean epochs?"),
        ("--settings epochs", "needs a name and a value"),
        ("--settings epochs=0", "from 1 to"),
        ("--settings epochs=1.5", "a whole number"),
        ("--settings rate=nan", "out of range"),
        ("--settings lambda_h=-1", "from 0 to"),
        ("--settings loss=square", "softmax or hinge"),
        ("--settings prior=perhaps", "true or false"),
        ("--settings averaging=9", "more than the 4 epochs"),
        ("--settings dimensions=1000000", "to 4,096"),
        ("--settings loss=hinge --settings margin=0", "learns nothing"),
        ("--method pac --settings lambda_f=1", "no effect on --method pac"),
        ("--method prior --tune", "trains no classifier"),
        ("--recipe paper", "Add --method tsrl"),
        ("--method tsrl --recipe best", "tuned or paper"),
    ],
)
def test_bad_settings_are_refused_before_any_input_is_read(cli, tmp_path, flags, message):
    outcome = cli("train", tmp_path / "missing.jsonl", "-o", tmp_path / "model", *flags.split())
    assert outcome.code == 2
    assert message in " ".join(outcome.err.split())
    assert not list(tmp_path.iterdir())


def test_settings_are_read_as_people_type_them(cli, tmp_path):
    typed = "lambda-h=1e-3", "candidates=None", "prior=False", "features=1e6", "rate=.2", "narrow=0"
    assert (
        cli("train", WIKI, "-o", tmp_path / "m", "--method", "tsrl", *(f"--settings={each}" for each in typed)).code
        == 0
    )
    expected = {"lambda_h": 0.001, "candidates": None, "prior": False, "features": 10**6, "rate": 0.2, "narrow": False}
    assert expected.items() <= homonym.load(tmp_path / "m").info()["settings"].items()


@pytest.mark.parametrize("method", METHODS)
def test_a_run_that_diverges_says_so_and_writes_no_model(cli, tmp_path, method):
    outcome = cli("train", WIKI, "-o", tmp_path / "model", "--method", method, "--settings", "rate=1e9")
    assert outcome.code == 2
    assert "diverged" in outcome.err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("best", [(-3, -3), (-6, -6), (3, 5), (6, 6)])
def test_the_grid_search_finds_the_peak(best):
    def accuracy(values):
        return -math.dist(np.log10(values), best)

    assert best_on_grid(accuracy, (1e-9, 1e-9), True) == (10.0 ** best[0], 10.0 ** best[1])
    assert best_on_grid(lambda values: 1, (0, 0), True) == (0, 0)


def test_tuning_replaces_a_regulariser_that_erases_the_weights(tmp_path):
    rows = [("Sarn flows south", "River"), ("Sarn flows north", "River"), ("Sarn has chapters", "Novel")] * 100
    settings = {"lambda_h": 1e6, "epochs": 2}
    model = homonym.train(documents(*rows), tmp_path / "model", method="tsrl", settings=settings, tune=True)
    assert model.info()["settings"]["lambda_h"] < 100
    assert model.link({"text": rows[2][0], "mentions": [{"start": 0, "end": 4}]})["mentions"][0]["entity"] == "Novel"


def test_tuning_on_too_little_warns_and_changes_nothing(tmp_path):
    with pytest.warns(HomonymWarning, match="too few"):
        model = homonym.train(RARE, tmp_path / "model", method="tsrl", settings={"lambda_h": 0.5}, tune=True)
    assert model.info()["settings"]["lambda_h"] == 0.5
