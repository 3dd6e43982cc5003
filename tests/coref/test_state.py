import json
import socket

import numpy as np
import pytest

import homonym
from homonym.coref.search import run as cluster_search
from homonym.coref.state.stored import STATE
from homonym.storage.store import open_store, write_store
from tests.coref.notes import b_cubed, halvik_notes, ids_of, note, people, shape


def at(document):
    """The mention of one of the Halvik notes."""
    return {"document": f"n{document}", "start": halvik_notes()[document]["mentions"][0]["start"]}


def content(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def state(tmp_path):
    homonym.cluster(halvik_notes(), state=tmp_path / "state")
    return tmp_path / "state"


def now(state):
    return ids_of(homonym.cluster(halvik_notes(), state=state))


@pytest.mark.parametrize(("method", "count"), [("full", 1000), ("pairwise", 150)])
def test_ten_more_mentions_join_the_old_clusters_and_their_ids_are_kept(method, count, tmp_path):
    old, new = people(count, count // 20, names=5), people(10, count // 20, names=5, seed=1, prefix="e")
    first = homonym.cluster(old, state=tmp_path, method=method)
    second = homonym.cluster(new, state=tmp_path)
    assert second.changes == []
    assert set(ids_of(second)) <= set(ids_of(first))
    assert b_cubed([*first, *second]) > 95
    assert sum(cluster["size"] for cluster in second.clusters) == count + 10
    assert ids_of(homonym.cluster(old, state=tmp_path)) == ids_of(first)


def test_a_must_link_merges_two_clusters_under_the_larger_ones_id(state):
    glazier, judge = now(state)[:2]
    (change,) = homonym.cluster(state=state, constraints=[{"must_link": [at(0), at(1)]}]).changes
    assert (change["change"], change["cluster"], change["into"]) == ("merge", judge, [glazier])
    assert now(state) == [glazier] * 5


def test_constraints_as_a_data_frame_saves_them_hold_and_a_bad_line_is_named(state, tmp_path):
    pair = [at(n) | {"start": float(at(n)["start"]), "end": None} for n in (0, 1)]
    (path := tmp_path / "pairs.jsonl").write_text(json.dumps({"must_link": pair}))
    assert len(homonym.cluster(state=state, constraints=path).clusters) == 1
    for line, cause in ('{"must_link": [{"document": "n0"}, 3]}', "found {'document': 'n0'}"), ("{,}", "JSON"):
        path.write_text(line)
        with pytest.raises(homonym.InputError, match=f"line 1.*{cause}") as caught:
            homonym.cluster(state=state, constraints=path)
        assert "--skip-bad" not in str(caught.value)


@pytest.mark.parametrize("method", ["full", "pairwise"])
def test_a_cannot_link_splits_a_cluster_and_holds_in_later_runs(method, tmp_path):
    before = ids_of(
        homonym.cluster(halvik_notes(), state=tmp_path, method=method, bias=0.5 if method == "full" else 0.05)
    )
    (change,) = homonym.cluster(state=tmp_path, constraints=[{"cannot_link": [at(0), at(2)]}]).changes
    homonym.cluster(note("Dorn Halvik, a glazier, cut glass for windows.", id="more"), state=tmp_path)
    after = now(tmp_path)
    assert (change["change"], change["cluster"]) == ("split", before[0])
    assert after[0] != after[2]
    assert before[0] in (after[0], after[2])
    assert after[1] == before[1]


def test_withdrawn_documents_leave_their_clusters(state):
    glazier, judge = now(state)[:2]
    result = homonym.cluster(state=state, withdraw=["n1", "n3", "n4"])
    assert [(cluster["id"], cluster["size"]) for cluster in result.clusters] == [(glazier, 2)]
    assert [(change["change"], change["cluster"]) for change in result.changes] == [("removal", judge)]
    assert homonym.cluster(state=state, withdraw=["n0", "n2"]).clusters == []
    assert shape(now(state)) == [0, 1, 0, 1, 0]


def test_an_id_that_is_used_again_loses_nothing_unless_it_is_withdrawn(state):
    other = note("Dorn Halvik sang.", id="n0")
    with pytest.warns(homonym.HomonymWarning, match="--withdraw"):
        assert sum(cluster["size"] for cluster in homonym.cluster(other, state=state).clusters) == 6
    assert sum(cluster["size"] for cluster in homonym.cluster(other, state=state, withdraw="n0").clusters) == 5


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"method": "pairwise"}, "made with other settings: --method full"),
        ({"bias": 0.3}, "made with other settings: the default --bias"),
        ({"withdraw": "n9"}, "no document with the id 'n9'"),
        ({"constraints": [{"must_link": [at(0), {"document": "n1", "start": 1}]}]}, "constraint 1: the document 'n1'"),
        (
            {
                "constraints": [
                    {"must_link": [at(0), at(1)]},
                    {"must_link": [at(1), at(2)]},
                    {"cannot_link": [at(2), at(0)]},
                ]
            },
            "contradict each other: constraint 3",
        ),
        ({"inputs": [note("Dorn Halvik sang."), {"text": 3}]}, "document 2"),
        (
            {"learn_from": [d | {"mentions": [d["mentions"][0] | {"cluster": "one"}]} for d in halvik_notes()]},
            "weights",
        ),
    ],
)
def test_a_refused_run_leaves_the_state_intact(arguments, message, state):
    before = content(state)
    with pytest.raises(homonym.HomonymError, match=message):
        homonym.cluster(state=state, **arguments)
    assert content(state) == before
    assert list(state.parent.iterdir()) == [state]


def test_an_unreachable_scheduler_leaves_the_state_intact(state):
    pytest.importorskip("distributed")
    before = content(state)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))  # ours, and not listening
        with pytest.raises(homonym.HomonymError, match="scheduler"):
            homonym.cluster(halvik_notes(), state=state, scheduler=f"tcp://127.0.0.1:{silent.getsockname()[1]}")
    assert content(state) == before


def test_a_damaged_state_is_refused(state):
    (path,) = state.glob("bags.terms-*")
    path.write_bytes(path.read_bytes()[:-4] + b"\xff" * 4)
    with pytest.raises(homonym.ModelError, match="damaged"):
        now(state)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("bags.bounds", 1 << 40),
        ("bags.terms", -1),
        ("mentions.own_type.bounds", -1),
        ("bags.counts", np.nan),
        ("mentions.name.bounds", -1),
        ("mentions.text.values", 0xFF),
        ("mentions.document_id.values", ord('"')),
        ("vocabulary.spellings.bounds", 1 << 40),
        ("verdicts.best", np.nan),
        ("verdicts.cluster", -1),
        ("constraints.apart", 5),
        ("constraints.apart", 0),  # a mention apart from itself
    ],
)
def test_nonsense_under_valid_checksums_is_refused(name, value, state):
    homonym.cluster(state=state, constraints=[{"cannot_link": [at(0), at(1)]}])
    stored = open_store(state, STATE)
    stored.arrays[name].flat[1] = value
    write_store(state, STATE, stored.metadata, stored.arrays)
    with pytest.raises(homonym.ModelError, match="make no sense"):
        now(state)


@pytest.mark.parametrize("choices", [{}, {"method": "combined", "proposals": 30_000}])
def test_a_killed_run_resumes_from_its_last_round(choices, tmp_path, monkeypatch):
    documents, save, rounds = people(200, 12), cluster_search.Checkpoint.save, []

    def run(folder, killed_after=None):
        def counting(checkpoint, table):
            save(checkpoint, table)
            rounds[-1] += 1
            if rounds[-1] == killed_after:
                raise KeyboardInterrupt

        rounds.append(0)
        monkeypatch.setattr(cluster_search.Checkpoint, "save", counting)
        return homonym.cluster(documents, state=tmp_path / folder, **choices)

    whole = run("whole")
    with pytest.raises(KeyboardInterrupt):
        run("killed", killed_after=1)
    assert run("killed") == whole
    assert rounds[2] == rounds[0] - 1 > 0
    assert sorted(path.name for path in tmp_path.iterdir()) == ["killed", "whole"]


@pytest.mark.parametrize("order", [(1, 0, 3), (0, 1, 3), (0, 3, 1)])
def test_a_must_link_outlives_any_one_of_its_mentions(state, order):
    homonym.cluster(state=state, constraints={"must_link": [at(number) for number in order]})
    homonym.cluster(state=state, withdraw="n1", constraints=None)
    with pytest.raises(homonym.InputError, match="contradict"):
        homonym.cluster(state=state, withdraw=None, constraints={"cannot_link": [at(0), at(3)]})


def test_every_file_of_constraints_counts(state, tmp_path, cli):
    for name, pair in ("a", (0, 2)), ("b", (1, 3)):
        (tmp_path / name).write_text(json.dumps({"cannot_link": [at(number) for number in pair]}))
    assert cli("cluster", "--state", state, "--constraints", tmp_path / "a", "--constraints", tmp_path / "b").code == 0
    ids = now(state)
    assert ids[0] != ids[2] and ids[1] != ids[3]


def test_a_run_without_documents_does_not_empty_an_output(state, tmp_path):
    (kept := tmp_path / "out.jsonl").write_text("kept")
    with pytest.raises(homonym.SettingsError, match="left empty"):
        homonym.cluster(None, kept, state=state, withdraw="n0")
    assert kept.read_text() == "kept"


@pytest.mark.parametrize("argument", ["output", "clusters", "work_dir"])
def test_nothing_else_goes_into_a_states_folder(tmp_path, argument):
    with pytest.raises(homonym.SettingsError, match="state's folder"):
        homonym.cluster(halvik_notes(), state=tmp_path, **{argument: tmp_path / "x"})
    assert not list(tmp_path.iterdir())


def test_corrected_mentions_of_a_known_document_are_warned_of(state):
    with pytest.warns(homonym.HomonymWarning, match="other mentions.*'n0'"):
        homonym.cluster(halvik_notes()[0] | {"mentions": [{"start": 0, "end": 4}]}, state=state)


def test_a_state_among_the_inputs_is_not_read_and_is_described_briefly(tmp_path):
    homonym.convert(halvik_notes(), tmp_path / "notes.jsonl")
    runs = [ids_of(homonym.cluster(tmp_path, state=tmp_path / "state", bias=np.float32(0.5))) for _ in range(2)]
    assert runs[0] == runs[1]
    assert homonym.info(tmp_path / "state")["settings"] == {"method": "full", "bias": 0.5}


def test_reprints_do_not_merge_a_names_bearers():
    documents = people(200, 20)
    reprints = [document | {"id": f"copy of {document['id']}"} for document in documents]
    assert b_cubed(homonym.cluster(documents + reprints)[:200]) > b_cubed(homonym.cluster(documents)) - 3
