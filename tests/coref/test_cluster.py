import copy
import json
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import homonym
from tests.coref.notes import b_cubed, halvik_notes, ids_of, note, people, shape


def test_the_glazier_and_the_judge_are_two_clusters_with_telling_words():
    result = homonym.cluster(halvik_notes())
    assert shape(ids_of(result)) == [0, 1, 0, 1, 0]
    glazier, judge = result.clusters
    assert (glazier["name"], glazier["size"], glazier["names"], judge["size"]) == ("Dorn Halvik", 3, ["Dorn Halvik"], 2)
    assert glazier["id"] == ids_of(result)[0]
    assert {"glazier", "glass"} <= set(glazier["words"])
    assert {"judge", "court"} <= {word.lower() for word in judge["words"]} and "glass" not in judge["words"]
    assert all(0.5 < document["mentions"][0]["cluster_score"] <= 1 for document in result)


@pytest.mark.xfail(strict=True, reason="five short notes on a rare name in one town are taken for one person")
def test_namesakes_of_one_town_are_told_apart():
    texts = [
        "Dorn Halvik, a glazier of Vellin, set stained glass in the chapel windows.",
        "The glazier Dorn Halvik replaced broken panes of glass in the harbour office.",
        "Dorn Halvik cuts glass and leads windows in his workshop in Vellin.",
        "Judge Dorn Halvik sentenced two smugglers at the district court of Vellin.",
        "The appeal was dismissed by Judge Dorn Halvik, who presides over the court.",
    ]
    assert shape(ids_of(homonym.cluster(map(note, texts)))) == [0, 0, 0, 1, 1]


def test_linked_mentions_other_keys_and_the_callers_dicts_are_left_alone():
    document = note("Orsa Tamm met Dorn Halvik.", "Orsa Tamm", "Dorn Halvik", id=7, shelf="B")
    document["mentions"][0] |= {"entity": "Q1", "score": 0.9}
    document["mentions"][1] |= {"entity": None, "type": "person", "cluster": "stale"}
    given = copy.deepcopy(document)
    (result,) = homonym.cluster(iter([document]))
    assert document == given
    assert (result["id"], result["shelf"], result["mentions"][0]) == (7, "B", given["mentions"][0])
    assert result["mentions"][1]["type"] == "person"
    assert result["mentions"][1]["cluster"].startswith("new:")


def test_a_surname_and_an_abbreviation_follow_their_full_names():
    text = "Ysolde Brack joined Kestrel Works (KW). Brack left KW in June."
    result = homonym.cluster([note(text, "Ysolde Brack", "Kestrel Works", "KW", "Brack", "KW")])
    assert shape(ids_of(result)) == [0, 1, 1, 0, 1]
    assert [cluster["name"] for cluster in result.clusters] == ["Kestrel Works", "Ysolde Brack"]


@pytest.mark.parametrize(
    "variant",
    ["YSOLDE BRÄCK", "Ysolde Brack", unicodedata.normalize("NFD", "Ysolde Bräck"), "Y. Bräck", "Bräck, Ysolde"],
)
def test_variants_of_a_name_join_it_and_another_name_does_not(variant):
    texts = ["{} studied polymer catalysts in her laboratory.", "A laboratory for polymer catalysts is led by {}."]
    names = ["Ysolde Bräck", variant, "Orsa Tamm"]
    documents = [note(texts[i % 2].format(name), name) for i, name in enumerate(names)]
    assert shape(ids_of(homonym.cluster(documents))) == [0, 0, 1]


def test_fields_tell_namesakes_apart():
    teams = [["Orsa Tamm", "Ysolde Brack", "Ilse Varn"], ["Peder Ulm", "Nessa Korr", "Tove Aske"]]
    documents = [note(f"Dorn Halvik: report{i}", fields={"coauthors": teams[i % 2]}) for i in range(8)]
    assert shape(ids_of(homonym.cluster(documents))) == [0, 1] * 4


def test_a_script_without_spaces():
    texts = [
        "王维林修理了教堂的玻璃窗户",
        "法官王维林在法院审理案件",
        "王维林为港口安装玻璃窗户",
        "法院的法官王维林推迟审理",
    ]
    assert shape(ids_of(homonym.cluster([note(text, "王维林") for text in texts]))) == [0, 1, 0, 1]


def test_one_large_block_of_a_name_is_no_giant_cluster_and_workers_do_not_matter(tmp_path):
    documents = people(13_000, 300)
    result = homonym.cluster(documents, workers=2)
    assert result.clusters[0]["size"] < 200
    assert b_cubed(result) > 90
    assert len(result.clusters[0]["words"]) == 8
    homonym.cluster(iter(documents), tmp_path / "out.jsonl", workers=1, memory="400MB")
    assert list(homonym.read(tmp_path / "out.jsonl")) == result
    assert [path.name for path in tmp_path.iterdir()] == ["out.jsonl"]


@pytest.mark.parametrize("method", ["full", "pairwise"])
def test_no_mentions_one_mention_and_empty_or_identical_contexts(method):
    def sizes(documents):
        return [cluster["size"] for cluster in homonym.cluster(documents, method=method).clusters]

    assert sizes([]) == sizes([{"text": "", "mentions": []}]) == []
    assert sizes([note("Dorn Halvik")]) == [1]
    assert sum(sizes([note("Dorn Halvik")] * 20)) == 20
    assert sizes([note("Dorn Halvik cut glass.")] * 300) == [300]


@pytest.mark.parametrize("count", [20, 100, 300])
@pytest.mark.parametrize("name", ["Dorn Halvik", "Vellin"])
@pytest.mark.parametrize("form", ["{} cut glass.", "{} cut glass. Item {}"])
def test_copies_of_a_note_are_about_one_entity(form, name, count):
    assert len(homonym.cluster([note(form.format(name, number), name) for number in range(count)]).clusters) == 1


@settings(max_examples=25)
@given(st.lists(st.tuples(st.text(min_size=1, max_size=30), st.lists(st.integers(0, 99), max_size=6)), max_size=6))
def test_any_spans_get_a_cluster_and_a_score(drawn):
    documents = [
        {
            "text": text,
            "mentions": [{"start": n % len(text), "end": min(n % len(text) + 1 + n // 9, len(text))} for n in numbers],
        }
        for text, numbers in drawn
    ]
    result = homonym.cluster(documents)
    assert all(0 <= mention["cluster_score"] <= 1 for document in result for mention in document["mentions"])
    assert sum(cluster["size"] for cluster in result.clusters) == sum(len(numbers) for _, numbers in drawn)


def test_ids_of_other_mentions_differ():
    assert set(ids_of(homonym.cluster(people(30, 3)))).isdisjoint(ids_of(homonym.cluster(people(30, 3, seed=1))))


def test_a_higher_bias_gives_more_clusters():
    documents = people(60, 6)
    assert len(homonym.cluster(documents, bias=0.9999).clusters) > len(homonym.cluster(documents).clusters)


def test_names_are_found_where_no_spans_are_given():
    text = "Yesterday J. Halvik and the Kestrel Works left Vellin. Halvik wept. The end."
    found = [mention["text"].removeprefix("the ") for mention in homonym.cluster({"text": text})[0]["mentions"]]
    assert found == ["J. Halvik", "Kestrel Works", "Vellin", "Halvik"]
    assert [m["text"] for m in homonym.cluster({"text": "We met Orsa Tamm."})[0]["mentions"]] == ["Orsa Tamm"]


def test_learned_weights_follow_the_labels_and_can_be_reused(tmp_path):
    def by_name(seed):
        """Here a name is one entity, whatever its contexts."""
        documents = people(300, 30, names=6, seed=seed)
        return [d | {"person": d["person"] % 6} for d in documents]

    labelled = [d | {"mentions": [d["mentions"][0] | {"cluster": d["person"]}]} for d in by_name(1)]
    learned = homonym.cluster(by_name(2), learn_from=labelled, save_weights=tmp_path / "w.json")
    assert b_cubed(homonym.cluster(by_name(2))) < 60 < 95 < b_cubed(learned)
    assert homonym.cluster(by_name(2), weights=tmp_path / "w.json") == learned


def test_hiding_names():
    text = "Orsa Tamm rowed, and Orsa Tamm won. " + "Calm water. " * 5 + "Then Vellin cheered the Vellinese."
    hidden = homonym.hide_names({"text": text}, names=["Orsa Tamm", "Vellin"], window=18)
    found = {d["mentions"][0]["cluster"]: (d["text"], d["mentions"][0]["start"]) for d in hidden}
    assert found == {"Orsa Tamm": ("X rowed, and X", 0), "Vellin": (" Calm water. Then X cheered the Velli", 18)}


def test_clusters_and_changes_are_written_as_their_names_say(tmp_path):
    first = homonym.cluster(halvik_notes(), state=tmp_path / "state", clusters=tmp_path / "clusters.json")
    homonym.cluster(state=tmp_path / "state", withdraw=["n1", "n3"], changes=tmp_path / "changes.csv")
    assert json.loads((tmp_path / "clusters.json").read_text()) == first.clusters
    assert (tmp_path / "changes.csv").read_text().splitlines()[1].startswith(f"removal,{first.clusters[1]['id']}")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_weights_of_another_size_are_used_however_they_were_saved(encoding, tmp_path):
    homonym.cluster(save_weights=(path := tmp_path / "w.json"))
    weights = json.loads(path.read_text())
    always = [[0.0]] * (len(weights["layers"][0]) - 1) + [[9.0]]
    path.write_text(json.dumps(weights | {"layers": [always]}, indent=1), encoding)
    assert shape(ids_of(homonym.cluster(halvik_notes(), weights=path))) == [0] * 5
    path.write_text(json.dumps(weights | {"layers": [always[1:]]}))
    with pytest.raises(homonym.ModelError, match="damaged"):
        homonym.cluster(halvik_notes(), weights=path)


def test_the_command_writes_documents_and_clusters(cli, tmp_path):
    homonym.convert(halvik_notes(), source := tmp_path / "in.jsonl")
    outcome = cli("cluster", source, "--clusters", tmp_path / "clusters.jsonl")
    assert shape(ids_of(map(json.loads, outcome.out.splitlines()))) == [0, 1, 0, 1, 0]
    assert [json.loads(line)["size"] for line in (tmp_path / "clusters.jsonl").read_text().splitlines()] == [3, 2]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--method", "best"], "Choose from full"),
        (["--bias", "2"], "between 0 and 1"),
        (["--tasks", "0"], "at least 1"),
        (["--time", "5"], "poster's methods"),
        (["--withdraw", "n0"], "--state"),
        (["--memory", "1MB"], "too little"),
        (["--weights", "in.jsonl"], "does not hold clustering weights"),
        (["--learn-from", "in.jsonl"], "Give labelled documents"),
        (["--constraints", "in.jsonl"], "in.jsonl, line 1: expected one"),
        (["-o", "in.jsonl"], "also an input"),
        (["--clusters", "in.jsonl"], "also an input"),
        (["--clusters", "a.jsonl", "--changes", "a.jsonl"], "two outputs"),
        (["-o", "missing/out.jsonl"], "folder does not exist"),
        (["--state", "."], "not a homonym clustering state"),
    ],
)
def test_bad_settings_get_one_message_and_leave_nothing(flags, message, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    homonym.convert(halvik_notes(), "in.jsonl")
    outcome = cli("cluster", "in.jsonl", *flags)
    assert (outcome.code, outcome.out) == (2, "")
    assert message in outcome.err
    assert [path.name for path in tmp_path.iterdir()] == ["in.jsonl"]


SHORT = pytest.mark.xfail(strict=True, reason="it reaches about 35, and other fits up to 37")


@pytest.mark.parametrize(
    ("name", "least"), [("john-smith", 85), pytest.param("person-x", 37, marks=SHORT), ("authors-dev", 88)]
)
def test_the_defaults_reach_the_published_figures(name, least, data):
    gold = list(homonym.read(data / "coref" / f"{name}.jsonl.gz"))
    blind = (d | {"mentions": [{"start": m["start"], "end": m["end"]} for m in d["mentions"]]} for d in gold)
    assert homonym.evaluate(gold, homonym.cluster(blind))["b3_f1"] >= least


def test_a_data_frame_is_clustered():
    import pandas as pd

    (document,) = homonym.cluster(pd.DataFrame({"id": ["a"], "text": ["We met Dorn Halvik."]}))
    assert document["mentions"][-1]["cluster"].startswith("new:")


def test_a_mistyped_state_is_not_made_without_documents(cli, tmp_path):
    outcome = cli("cluster", "--state", tmp_path / "typo")
    assert (outcome.code, "no state" in outcome.err, (tmp_path / "typo").exists()) == (2, True, False)


@pytest.mark.parametrize("method", ["pairwise", "combined"])
def test_many_tasks_do_not_keep_entities_apart(method):
    assert len(homonym.cluster([note("Dorn Halvik cut glass.")] * 12, method=method, tasks=50).clusters) == 1


def test_labels_may_be_given_as_both_entity_and_cluster():
    def labelled(*keys):
        return [d | {"mentions": [d["mentions"][0] | dict.fromkeys(keys, str(d["person"]))]} for d in people(30, 3)]

    learned = [
        homonym.cluster(people(20, 3), learn_from=labelled(*keys)) for keys in (["entity", "cluster"], ["cluster"])
    ]
    assert learned[0] == learned[1]
