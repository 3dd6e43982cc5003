"""Adding to a state that is large enough for a run to read only an excerpt. The limits are lowered to make one."""

import random
import re
import shutil

import numpy as np
import pytest

import homonym
from homonym.coref.state import excerpt, segments, stored
from homonym.storage import store
from tests.coref.notes import b_cubed, ids_of, note, people
from tests.coref.test_state import content

OLD = people(600, 30, names=6)


def more(count, seed):
    return people(count, 32, names=6, seed=seed, prefix=f"run{seed}-")


@pytest.fixture(scope="module", autouse=True)
def small_limits():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(stored, "_LEAST_INDEXED", 100)
        patch.setattr(segments, "_LEAST_SIZE", 1)
        patch.setattr(excerpt, "_LEAST_MENTIONS", 40)
        yield


@pytest.fixture(scope="module")
def original(small_limits, tmp_path_factory):
    folder = tmp_path_factory.mktemp("large") / "state"
    return folder, homonym.cluster(
        [*OLD, note("Ysolde Brack, a harpist, tuned her harp.", "Ysolde Brack", id="y")], state=folder
    )


@pytest.fixture
def state(original, tmp_path):
    return shutil.copytree(original[0], tmp_path / "state")


def clusters_of(state):
    kept = stored.open_state(state)
    return segments.verdicts_at(kept.segments, np.arange(segments.row_bounds(kept.segments)[-1])).cluster


def test_a_small_run_reads_a_part_and_leaves_the_old_files(state, original, monkeypatch):
    before, sizes, take = content(state), [], excerpt.take_excerpt
    monkeypatch.setattr(excerpt, "take_excerpt", lambda *given: sizes.append(len((part := take(*given)).rows)) or part)
    added = homonym.cluster(people(20, 30, names=6, seed=1, prefix="e"), state=state, explain=True)
    assert 0 < sizes[0] < len(OLD) / 2
    assert b_cubed([*original[1][:-1], *added]) > b_cubed(original[1][:-1]) - 1 > 90
    assert {name for name in before if content(state).get(name) != before[name]} == {"manifest.json"}
    assert sum(cluster["size"] for cluster in added.clusters) == homonym.info(state, verify=True)["mentions"] == 621


def test_another_form_of_a_name_finds_its_cluster(state, original):
    added = homonym.cluster(note("The harpist Y. Brack tuned her harp again.", "Y. Brack"), state=state)
    assert ids_of(added) == ids_of(original[1])[-1:]


def test_known_documents_are_not_added_again_and_a_reused_id_is_warned_of(state, original):
    assert ids_of(homonym.cluster(OLD[:50], state=state)) == ids_of(original[1])[:50]
    assert homonym.cluster([], state=state) == []
    with pytest.warns(homonym.HomonymWarning, match="'d599'"):
        homonym.cluster(note("Dorn Halvik sang.", id="d599"), state=state)
    assert homonym.info(state)["mentions"] == 602


def test_outputs_and_changes_tell_all_that_happens_to_the_state(state, original, monkeypatch, tmp_path):
    """Each search is made to join two clusters, which a plain dictionary follows."""
    from homonym.verbs import cluster as verb

    draw, search = random.Random(0), verb.search

    def joining(*arguments):
        found = search(*arguments)
        one, other = (found.labels[draw.randrange(10)] for _ in range(2))
        return found._replace(
            labels=np.unique(np.where(found.labels == one, other, found.labels), return_inverse=True)[1]
        )

    documents, counts = list(original[1]), set()
    expected = dict(zip((d["id"] for d in documents), ids_of(documents), strict=True))
    with monkeypatch.context() as patch:
        patch.setattr(verb, "search", joining)
        for run, count in enumerate((40, 6, 1, 3, 30, 2, 100, 5), 1):
            result = homonym.cluster(more(count, run), state=state, clusters=tmp_path / "clusters.jsonl")
            before = list(expected.values())
            for change in result.changes:
                assert change["change"] == "merge"
                assert before.count(change["cluster"]) == len(change["moved"]) <= before.count(change["into"][0])
                expected |= {moved["document"]: moved["cluster"] for moved in change["moved"]}
            expected |= zip((d["id"] for d in result), ids_of(result), strict=True)
            assert [f"new:{id_:016x}" for id_ in clusters_of(state)] == list(expected.values())
            documents += result
            counts.add(len(stored.open_state(state).segments))
    assert {1, 2, 3} <= counts and not set(ids_of(original[1])) <= set(expected.values())
    described = result.clusters
    whole = homonym.cluster(documents, state=state)
    assert (ids_of(whole), whole.clusters) == (list(expected.values()), described)
    assert len((tmp_path / "clusters.jsonl").read_text().splitlines()) == len(described)


def test_a_cannot_link_holds_though_its_mentions_are_not_in_the_sample(state, original):
    ids = ids_of(original[1])
    rows = [row for row, id_ in enumerate(ids) if id_ == ids[0]]
    homonym.cluster(
        state=state, constraints={"cannot_link": [{"document": f"d{row}", "start": 0} for row in rows[-2:]]}
    )
    for seed in 1, 2:
        homonym.cluster(more(100, seed), state=state)
    assert len(set(clusters_of(state)[rows[-2:]])) == 2


def test_a_document_of_a_later_segment_is_withdrawn(state):
    homonym.cluster(more(5, 1), state=state)
    assert sum(cluster["size"] for cluster in homonym.cluster(state=state, withdraw=["run1-2", "y"]).clusters) == 604
    assert len(stored.open_state(state).segments) == 1


def test_a_run_that_dies_in_saving_leaves_the_state_as_it_was(state, monkeypatch):
    homonym.cluster(more(5, 1), state=state)
    before, write = content(state), store.write_atomically

    def dying(path):
        if path.name == store.MANIFEST:
            raise KeyboardInterrupt
        return write(path)

    monkeypatch.setattr(store, "write_atomically", dying)
    with pytest.raises(KeyboardInterrupt):
        homonym.cluster(more(5, 2), state=state)
    assert content(state) == before


def test_damage_gets_no_new_checksum_when_segments_are_joined(state):
    homonym.cluster(more(5, 1), state=state)
    (path,) = state.glob("segment1.mentions.start-*")
    path.write_bytes(path.read_bytes()[:-1] + b"\x01")
    with pytest.raises(homonym.ModelError, match="checksum"):
        homonym.cluster(more(5, 2), state=state)


def test_nonsense_in_a_later_segment_is_refused_or_harmless(state, tmp_path):
    homonym.cluster(more(20, 1), state=state)
    (copy := tmp_path / "copy").mkdir()
    kept, refused, draw = stored.open_state(state), 0, np.random.default_rng(0)
    for name, array in kept.stored.arrays.items():
        if array.dtype.kind == "i" and re.match(r"segment1\..*(lookup|revisions|bounds)", name):
            wrong = array.copy()
            wrong[draw.random(len(array)) < 0.5] = draw.choice([-7, 1 << 30])
            try:
                store.write_store(copy, stored.STATE, kept.stored.metadata, kept.stored.arrays | {name: wrong})
                assert all(0 <= d["mentions"][0]["cluster_score"] <= 1 for d in homonym.cluster(more(2, 2), state=copy))
            except homonym.ModelError:
                refused += 1
    assert refused > 5


def test_the_whole_state_is_read_for_a_large_run(state, monkeypatch):
    monkeypatch.setattr(excerpt, "take_excerpt", None)
    assert len(homonym.cluster(more(200, 1), state=state)) == 200
