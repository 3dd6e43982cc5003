import errno
import functools
import os
import shutil
import signal
import subprocess
import sys
import time

import pytest

import homonym
from homonym.linking.runs import streams
from homonym.runtime.executor import open_executor
from homonym.storage import store
from homonym.verbs import resolve
from tests.runtime.scale.runs import counting_writes, hidden, interrupt, manifest

pytestmark = pytest.mark.filterwarnings("ignore:.*is not in the model")

FULL_DISK = OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
KILLED_AT_THE_TWENTIETH_RENAME = """
import itertools, os, sys, homonym
from homonym.formats.mediawiki import parts
parts.PART_BYTES, renames = 1000, itertools.count(1)
sys.addaudithook(lambda event, _: event == "os.rename" and next(renames) == 20 and os.kill(os.getpid(), 9))
homonym.train(sys.argv[1], sys.argv[2], method="tsrl")
"""


@pytest.fixture
def train(dump, tmp_path):
    return functools.partial(homonym.train, dump, tmp_path / "model", method="tsrl", workers=1)


def test_training_that_is_stopped_after_every_file_writes_each_once(train, expected, tmp_path):
    with counting_writes() as undisturbed:
        shutil.rmtree(train().folder)
    written = [path for _ in undisturbed[1:] for path in interrupt(train, after=1)]
    with counting_writes() as last:
        assert manifest(train().folder) == expected
    assert written + last == undisturbed
    assert hidden(tmp_path) == []


def test_a_killed_process_resumes_with_other_workers_and_memory(dump, train, expected, tmp_path):
    killed = subprocess.run([sys.executable, "-c", KILLED_AT_THE_TWENTIETH_RENAME, dump, tmp_path / "model"])
    assert killed.returncode == -signal.SIGKILL
    with counting_writes() as written:
        assert manifest(train(workers=3, memory="2GB").folder) == expected
    assert not any("dump" in path.parent.name for path in written)
    assert hidden(tmp_path) == []


@pytest.mark.parametrize("tear", [lambda data: b"", lambda data: data[:-9], lambda data: data[:-99] + bytes(99)])
@pytest.mark.parametrize("first", [0, 1])
def test_files_torn_by_a_power_cut_are_made_again(train, expected, tmp_path, tear, first):
    interrupt(train, after=40)
    for path in sorted(path for path in tmp_path.rglob("*") if path.is_file())[first::2]:
        path.write_bytes(tear(path.read_bytes()))
    assert manifest(train().folder) == expected


def test_other_settings_start_over(train, expected):
    interrupt(functools.partial(train, min_count=3), after=40)
    assert manifest(train().folder) == expected


def test_an_input_that_changed_under_its_old_size_and_date_starts_over(tmp_path):
    table = tmp_path / "entities.jsonl"
    table.write_text('{"id": "a", "name": "Vellin"}')
    train, before = functools.partial(homonym.train, [], tmp_path / "m", entities=table, method="prior"), table.stat()
    interrupt(train, after=5)
    table.write_text('{"id": "b", "name": "Vellin"}')
    os.utime(table, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert train().entity("b")["name"] == "Vellin"


def test_a_resumed_run_still_warns_and_sets_bad_records_aside(tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "a.jsonl").write_text('{"text": "Sarn", "mentions": [{"start":0, "end":4, "entity":"s"}]}\n{\n')

    def train():
        options, entities = homonym.ReadOptions(skip_bad=tmp_path / "bad"), [{"id": "v", "name": "Vellin"}]
        with pytest.warns(homonym.HomonymWarning) as caught:
            homonym.train(tmp_path / "in", tmp_path / "m", entities=entities, options=options, work_dir=tmp_path / "in")
        return " ".join(str(warning.message) for warning in caught)

    interrupt(train, after=12)
    (tmp_path / "bad").unlink()
    with counting_writes() as written:
        said = train()
    assert "Set 1 bad record aside" in said and "'s' is in no entity file" in said
    assert len((tmp_path / "bad").read_text().splitlines()) == 1
    assert not any(path.parent.name == "documents" for path in written)


def test_a_full_scratch_disk_keeps_the_old_model_and_the_work(train, model, tmp_path):
    shutil.copytree(model, tmp_path / "model")
    message = r"No space left on device[^\n]*\nThe work so far is kept in .*\.work"
    with counting_writes(20, FULL_DISK), pytest.raises(homonym.HomonymError, match=message):
        train(seed=1)
    assert homonym.load(tmp_path / "model").info(verify=True)["settings"]["seed"] == 0
    assert train(seed=1).info()["settings"]["seed"] == 1


@pytest.mark.parametrize("at", ["weights", "manifest"])
def test_a_disk_that_fills_in_the_last_write_leaves_the_old_files_alone(train, model, tmp_path, monkeypatch, at):
    def write_atomically(path, write=store.write_atomically):
        if at in path.name:
            raise store.write_error(path, FULL_DISK)
        return write(path)

    shutil.copytree(model, tmp_path / "model")
    monkeypatch.setattr(store, "write_atomically", write_atomically)
    with pytest.raises(homonym.HomonymError, match="No space left"):
        train(seed=1)
    assert {path.name for path in (tmp_path / "model").iterdir()} == {path.name for path in model.iterdir()}
    assert manifest(tmp_path / "model") == manifest(model)


def test_far_too_little_disk_is_refused_before_any_work(train, tmp_path, monkeypatch):
    usage = shutil.disk_usage(tmp_path)._replace(free=1000)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: usage)
    with pytest.raises(homonym.HomonymError, match=r"needs about .* of scratch space"):
        train()
    assert list(tmp_path.iterdir()) == []


def test_bad_wikidata_is_refused_before_the_dump_is_read_and_leaves_nothing(dump, tmp_path):
    table = tmp_path / "page_props.sql"
    table.write_text("CREATE TABLE `page_props` (\n);\nINSERT INTO `page_props` VALUES (1,'wikibase_item','Q")
    with counting_writes() as written, pytest.raises(homonym.InputError, match="page_props"):
        homonym.train([dump, table], tmp_path / "new" / "model")
    assert written == []
    assert list(tmp_path.iterdir()) == [table]


@pytest.mark.parametrize("name", ["out.jsonl", "out.jsonl.gz", "out.csv"])
def test_a_stopped_link_resumes_to_the_bytes_of_a_plain_run(model, texts, tmp_path, monkeypatch, name):
    run = functools.partial(homonym.link, model, texts, tmp_path / name, top=2, workers=1)
    before = interrupt(run, after=3)
    assert not (tmp_path / name).exists()
    with counting_writes() as after, pytest.warns(homonym.HomonymWarning, match="line 2: the candidate 'Nothing'"):
        run(workers=2, memory="1GB")
    assert after and not set(before) & set(after)
    assert hidden(tmp_path) == []
    resumed = (tmp_path / name).read_bytes()
    monkeypatch.setattr(streams, "_LONG_INPUT", 10**9)
    run()
    assert resumed == (tmp_path / name).read_bytes()


def test_a_link_starts_over_when_the_model_changed(model, texts, tmp_path):
    shutil.copytree(model, tmp_path / "model")
    run = functools.partial(homonym.link, tmp_path / "model", texts, tmp_path / "out.jsonl")
    interrupt(run, after=3)
    homonym.add(tmp_path / "model", [{"id": "Thing 0", "remove": True}])
    run()
    assert list(homonym.read(tmp_path / "out.jsonl")) == homonym.link(tmp_path / "model", texts)


def test_ctrl_c_reaches_the_tasks_that_are_running():
    finished = []

    def task(steps):
        for _ in range(steps):
            time.sleep(0.01)
        finished.append(steps)

    with pytest.raises(KeyboardInterrupt), open_executor(2) as executor:
        for _ in executor.map(task, [1, 1000]):
            raise KeyboardInterrupt
    assert finished == [1]


@pytest.mark.parametrize("stopped_in", ["linking", "clustering"])
def test_a_stopped_resolve_links_nothing_twice(model, texts, tmp_path, monkeypatch, stopped_in):
    def stop(*arguments, **options):
        raise KeyboardInterrupt

    run = functools.partial(homonym.resolve, model, texts, tmp_path / "out.jsonl", threshold=0.9, workers=1)
    with monkeypatch.context() as patch:
        patch.setattr(resolve, "cluster", stop)
        before = interrupt(run, after=3 if stopped_in == "linking" else None)
    with counting_writes() as after:
        run()
    assert before and not set(before) & set(after)
    assert any(path.parent.name == "linking" for path in after) == (stopped_in == "linking")
    assert hidden(tmp_path) == []
    resumed = (tmp_path / "out.jsonl").read_bytes()
    monkeypatch.setattr(streams, "_LONG_INPUT", 10**9)
    run()
    assert b'"cluster"' in resumed and resumed == (tmp_path / "out.jsonl").read_bytes()
