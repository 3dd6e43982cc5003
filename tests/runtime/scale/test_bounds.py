import dataclasses
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import homonym
from homonym.kb.build import aliases as build_aliases
from homonym.kb.build import sources
from homonym.kernels.hashing import KEY_SPACE
from homonym.linking.training import stages as build_ranker
from homonym.runtime import job, joining, memory, shuffle
from homonym.runtime.job import Job
from homonym.runtime.shuffle import Shuffle
from homonym.runtime.threads import Threads
from homonym.storage.tables import (
    Ragged,
    bounds_of,
    concatenate,
    cut,
    from_strings,
    group_bounds,
    group_sums,
    load,
    save,
    take,
    to_strings,
)
from tests.runtime.scale.runs import counting_writes, interrupt, manifest


def saved_runs(folder, tables):
    for number, table in enumerate(tables):
        save(folder / str(number), {"run": table})
    return [(folder / str(number), "run") for number in range(len(tables))]


def unchanged(rows, low, high):
    return rows


@settings(max_examples=25)
@given(st.lists(st.lists(st.integers(0, 30)), min_size=1, max_size=12), st.integers(2000, 20_000))
def test_a_reduce_is_a_stable_sort_however_it_is_cut_and_merged(tmp_path_factory, keys, task_memory):
    folder = tmp_path_factory.mktemp("runs")
    rows = [[(key, f"{run}.{row}") for row, key in enumerate(sorted(each))] for run, each in enumerate(keys)]
    runs = [{"key": np.array([k for k, _ in run], np.int64), "tag": from_strings(t for _, t in run)} for run in rows]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(job, "_MOST_RUNS", 3)
        patch.setattr(job, "_MERGED_RUNS", 2)
        patch.setattr(joining, "_BYTES_PER_TASK", 100)
        work, saved = Job(folder, Threads(1), task_memory), saved_runs(folder, runs)
        merged = load(whole := work.reduce("Reduce", unchanged, saved, 31))
        assert work.sort("Sort", saved, 31).read_bytes() == whole.read_bytes()
    expected = sorted((row for run in rows for row in run), key=lambda row: row[0])
    assert list(zip(merged["key"].tolist(), to_strings(merged["tag"]), strict=True)) == expected


@settings(max_examples=25)
@given(st.lists(st.lists(st.text(max_size=40), max_size=9), min_size=1, max_size=6), st.integers(1, 2000))
def test_parts_written_in_place_give_the_bytes_of_one_table(tmp_path_factory, texts, task_bytes):
    folder = tmp_path_factory.mktemp("parts")
    tables = [
        {"text": from_strings(t), "pair": np.ones((len(t), 2), "f2"), "flag": np.ones(len(t), bool)} for t in texts
    ]
    save(folder / "expected", {"run": concatenate(tables)})
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(joining, "_BYTES_PER_TASK", task_bytes)
        parts = [path for path, _ in saved_runs(folder, tables)]
        joining.save_joined(folder / "joined", parts, lambda task, items: map(task, reversed(items)))
    assert (folder / "joined").read_bytes() == (folder / "expected").read_bytes()


def test_long_iterators_of_records_are_streamed_to_the_same_model(tmp_path, monkeypatch):
    entities = [{"id": f"e{n}", "name": f"Ann {n}"} for n in range(9)]
    documents = [{"text": "Ann", "mentions": [{"start": 0, "end": 3, "entity": e["id"]}]} for e in entities]
    monkeypatch.setattr(sources, "_MOST_LISTED", 4)
    assert len(sources.sort_sources(iter(documents), iter(entities), None, None).everything()) == 8
    listed = homonym.train(documents, tmp_path / "listed", entities=entities, method="prior")
    streamed = homonym.train(iter(documents), tmp_path / "streamed", entities=iter(entities), method="prior")
    assert manifest(streamed.folder) == manifest(listed.folder)


def test_many_ranges_of_like_runs_are_all_within_the_bound(tmp_path):
    keys = np.sort(np.random.default_rng(0).integers(0, KEY_SPACE, (40, 20_000)))
    ranges = Shuffle(saved_runs(tmp_path, [{"key": run} for run in keys]), KEY_SPACE, 0, 20_000).ranges()
    rows = np.diff(np.searchsorted(np.sort(keys.ravel()), [low for low, _ in ranges]))
    assert len(ranges) > 300 and rows.max() * 8 < 1.25 * 20_000


def test_numbers_that_no_run_has_are_still_split(tmp_path):
    ranges = Shuffle(saved_runs(tmp_path, [{"key": np.zeros(0, np.int64)}]), 10**7, 0, 10**6).ranges()
    assert max(high - low for low, high in ranges) < 10**5


def test_the_files_that_a_reduce_opens_grow_in_step_with_the_shards(tmp_path, monkeypatch):
    monkeypatch.setattr(job, "_MOST_RUNS", 16)
    monkeypatch.setattr(job, "_MERGED_RUNS", 8)
    opened = []
    monkeypatch.setattr(shuffle, "load", lambda *run: opened.append(run) or load(*run))
    counts = []
    for shards in (32, 96):
        runs = saved_runs(tmp_path, [{"key": np.arange(500) * (KEY_SPACE // 501) + n} for n in range(shards)])
        Job(tmp_path / f"of {shards}", Threads(1), 12 * 20_000).reduce("Sort", unchanged, runs, KEY_SPACE)
        counts.append(len(opened) - sum(counts))
    assert counts[1] < 5 * counts[0]  # and not nine times


def test_a_reduce_that_resumes_with_other_ranges_does_not_mix_them(tmp_path):
    runs, small = saved_runs(tmp_path, [{"key": np.arange(1000)}]), Job(tmp_path / "job", Threads(1), 30_000)
    interrupt(lambda: small.reduce("Sort", unchanged, runs, 1000), after=3)
    whole = dataclasses.replace(small, task_memory=50_000).reduce("Sort", unchanged, runs, 1000)
    assert load(whole)["key"].tolist() == list(range(1000))
    assert list(small.folder.iterdir()) == [whole]


def test_an_enormous_alias_is_merged_in_shares_to_the_same_model(tmp_path, monkeypatch):
    entities = [{"id": f"e{n}", "name": f"Ann {n}", "aliases": ["Smith"], "popularity": n % 97} for n in range(3000)]
    entities[5] |= {"name": "Smith (rower)", "aliases": [], "popularity": 0}
    mentions = [{"start": 0, "end": 5, "entity": entity} for entity in ["e7", "e8", "e8", None]]
    sizes, merge = [], build_aliases.merge_senses
    monkeypatch.setattr(build_aliases, "merge_senses", lambda run, *a: sizes.append(len(run["key"])) or merge(run, *a))

    def train(name):
        sizes.clear()
        document = {"text": "Smith", "mentions": mentions}
        return manifest(homonym.train(document, tmp_path / name, entities=entities, method="prior").folder)

    expected = train("roomy")
    monkeypatch.setattr(job, "_LARGEST_RANGE", 40_000)
    assert train("tight") == expected
    assert max(sizes) < 1500


def test_the_full_model_is_the_same_with_any_workers_ranges_and_interruption(dump, tmp_path, monkeypatch):
    monkeypatch.setattr(build_ranker, "_HELD_OUT_MENTIONS", 1000)
    monkeypatch.setattr(build_ranker, "_FEWEST_MENTIONS", 100)
    monkeypatch.setattr(build_ranker, "_MOST_EXAMPLE_BYTES", 200_000)
    with counting_writes() as written:
        expected = homonym.train(dump, tmp_path / "one", workers=1)
    assert expected._stored.arrays["ranker.local.output"].any()
    interrupt(lambda: homonym.train(dump, tmp_path / "other", workers=1), after=len(written) // 4)
    monkeypatch.setattr(job, "_LARGEST_RANGE", 30_000)
    monkeypatch.setattr(job, "_MOST_RUNS", 3)
    monkeypatch.setattr(job, "_MERGED_RUNS", 2)
    assert manifest(homonym.train(dump, tmp_path / "other", workers=3).folder) == manifest(expected.folder)


def test_counts_pass_two_to_the_32(tmp_path):
    def total(rows, low, high):
        return {"sum": group_sums(rows["counts"], group_bounds(rows["key"]))}

    runs = saved_runs(tmp_path, [{"key": np.array([4]), "counts": np.array([2**31 - 1], np.int32)}] * 5)
    assert load(Job(tmp_path, Threads(1), 10**8).reduce("Sum", total, runs, 5))["sum"].tolist() == [5 * (2**31 - 1)]


def test_offsets_pass_two_to_the_32(tmp_path):
    values = np.memmap(tmp_path / "sparse", np.uint8, "w+", shape=2**32 + 6)
    values[-6:] = list(b"Vellin")
    column = Ragged(bounds_of(np.array([2**31 - 1, 2**31 - 1, 2, 6], np.int32)), np.asarray(values))
    assert to_strings(take(column, np.array([3]))) == to_strings(cut(column, 3, 4)) == ["Vellin"]


@pytest.mark.parametrize(("size", "threads"), [("500MB", 1), ("1GB", 3), ("1TB", 64), (None, 64)])
def test_only_as_many_threads_run_as_fit(size, threads):
    assert memory.threads_within(size, 64, 250 * 10**6) == threads


def test_a_limit_that_one_task_may_pass_is_warned_of():
    with pytest.warns(homonym.HomonymWarning, match="may take 600MB"):
        assert memory.threads_within("400MB", 64, 350 * 10**6) == 1


@pytest.mark.parametrize(("size", "message"), [("lots", "not a size"), ("100MB", "too little")])
def test_an_impossible_memory_is_refused(cli, model, size, message):
    outcome = cli("link", model, "--text", "Name1", "--memory", size)
    assert outcome.code == 2 and message in outcome.err


def test_a_short_link_imports_nothing_for_long_runs(model, tmp_path):
    code = "import homonym, sys; homonym.link(sys.argv[1], {'text': 'Name1'}, sys.argv[2]); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code, model, tmp_path / "out"], text=True).split()
    assert not {"homonym.runtime.job", "homonym.runtime.memory", "distributed", "sqlite3"} & set(modules)


@settings(max_examples=25)
@given(st.lists(st.tuples(st.integers(0, 9), st.lists(st.integers(0, 99)))), st.lists(st.integers(-1, 10)))
def test_rows_are_read_by_key(tmp_path_factory, rows, wanted):
    def table(rows):
        values = np.array([value for _, row in rows for value in row], np.uint32)
        return {"key": np.array([k for k, _ in rows], int), "row": Ragged(bounds_of([len(r) for _, r in rows]), values)}

    path = tmp_path_factory.mktemp("run") / "run"
    save(path, table(sorted(rows)))
    expected = table([row for row in sorted(rows) if row[0] in wanted])
    np.testing.assert_equal(shuffle.read_keys(path, np.array(wanted, int)), expected)
