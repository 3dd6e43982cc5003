"""A reason's words agree with its sign, and the shares of a mention's outcomes add up."""

import random
import string

import pytest

import homonym
from homonym.linking.features.passes import NUMBERS
from homonym.linking.ranking.wording import SENTENCES

ENTITIES = [
    {"id": "p1", "name": "Edda Lorn", "born": 1700, "died": 1760, "popularity": 90_000, "description": "A novelist."},
    {"id": "p2", "name": "Pim Lorn", "born": 1880, "died": 1950, "popularity": 2, "description": "The ferry captain."},
    {"id": "c1", "name": "Sarnley", "popularity": 90_000, "description": "A port."},
    {"id": "c2", "name": "Sarnley", "popularity": 20, "description": "A farm."},
]


@pytest.fixture(scope="module")
def ask(tmp_path_factory):
    model = homonym.train([], tmp_path_factory.mktemp("reasons") / "model", entities=ENTITIES)

    def ask(text, name, **keys):
        span = {"start": text.index(name), "end": text.index(name) + len(name)}
        return model.link({"text": text, "mentions": [span], **keys}, top=5, explain=True)["mentions"][0]

    return ask


def favours_the_answer(mention):
    return {reason["detail"]: reason["weight"] > 0 for reason in mention["explanation"]}


def test_each_reason_speaks_for_the_side_that_its_sign_favours(ask):
    mention = ask("Lorn, the captain, took the ferry out.", "Lorn", date=1920)
    said = favours_the_answer(mention)
    assert mention["entity"] == "p2"
    assert said["the words nearby fit Pim Lorn better than Edda Lorn"]
    assert said["Pim Lorn was alive in 1920, and Edda Lorn had died"]
    assert not said["Edda Lorn is better known than Pim Lorn"]
    (words,) = (reason["words"] for reason in mention["explanation"] if reason["signal"] == "context words")
    assert {word["word"] for word in words} == {"captain", "ferry"}


def test_a_nil_is_explained_by_what_is_wrong_with_the_best_candidate(ask):
    mention = ask("We met Orsa Lorn.", "Orsa Lorn")
    assert mention["entity"] is None
    assert favours_the_answer(mention)[f"“Orsa Lorn” has another forename than {mention['ranking_names'][0]}"]


def test_namesakes_are_told_apart_by_their_rank(ask):
    assert favours_the_answer(ask("To Sarnley.", "Sarnley"))[
        "the first Sarnley is better known than the second Sarnley"
    ]


def test_the_ranking_gets_names_and_nil_beside_it(ask):
    mention = ask("We met Lorn.", "Lorn")
    assert [list(candidate) for candidate in mention["ranking"]] == [["entity", "score"]] * 2
    names = dict(zip((each["entity"] for each in mention["ranking"]), mention["ranking_names"], strict=True))
    assert names == {"p1": "Edda Lorn", "p2": "Pim Lorn"}
    assert 0.9 < sum(each["score"] for each in mention["ranking"]) + mention["nil_score"] <= 1
    stranger = ask("We met Orsa Lorn.", "Orsa Lorn")
    assert stranger["nil_score"] == stranger["score"] > mention["nil_score"]


def test_the_table_has_names_nil_and_at_most_three_reasons(ask, capsys, monkeypatch):
    from homonym.apps.cli.table import print_mentions

    monkeypatch.setenv("COLUMNS", "200")
    print_mentions([{"mentions": [ask("Lorn, the captain, took the ferry out.", "Lorn", date=1920)]}])
    table = capsys.readouterr().out
    assert "Pim Lorn [p2]" in table and " NIL" in table
    assert table.count(" + ") + table.count(" - ") == 3


def test_every_sentence_reads_declared_features_and_known_blanks():
    draw = random.Random(0)
    blanks = {"a", "b", "better", "more", "name", "spelled", "fuller", "year", None}
    for sentence in (each for sentences in SENTENCES.values() for each in sentences):
        sides = (
            [{key: draw.choice([0, 0, 1, 2]) for key in (*NUMBERS, "telling_words")} for _ in "ab"] for _ in range(999)
        )
        assert any(sentence.holds(a, b) for a, b in sides), sentence.text
        assert {blank for _, blank, _, _ in string.Formatter().parse(sentence.text)} <= blanks
