"""The processes that link for a busy server."""

import shutil
import sys
import time
import warnings
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

import homonym
from homonym.apps.server import catalogue, service
from homonym.apps.server.worker import Order, recipe_for
from homonym.apps.server.workers import Workers
from homonym.reviewing.runs import ModelWithDecisions
from tests.apps.server.running import metric, running

FERRY = {"text": "Lumen Ferry sailed.", "mentions": [{"start": 0, "end": 11}]}


def linking_processes():
    return [child for child in psutil.Process().children() if "server.worker" in " ".join(child.cmdline())]


def eventually(attempt):
    deadline = time.monotonic() + 300  # a process may have to compile
    while not (outcome := attempt()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return outcome


def test_a_busy_server_links_in_processes_that_follow_the_model_and_may_die(example_model, tmp_path, monkeypatch):
    monkeypatch.setattr(service, "_WORTH_A_WORKER", 1)
    monkeypatch.setattr(catalogue, "_SECONDS_BETWEEN_RETRIES", 0)
    model, here, link_order = homonym.load(shutil.copytree(example_model, tmp_path / "model")), [], service.link_order
    monkeypatch.setattr(service, "link_order", lambda *given: here.append(1) or time.sleep(0.05) or link_order(*given))
    with running(model.folder, workers=2) as client, ThreadPoolExecutor(4) as pool:

        def ask(path="/link", **request):
            """The reply, and whether a process made it."""
            here.clear()
            return client.post(path, **request or {"json": FERRY}), not here

        def crowd():
            replies = pool.map(lambda _: client.post("/link", json=FERRY).json(), range(4))
            assert list(replies) == [model.link(FERRY)] * 4
            return len(linking_processes()) == 2

        assert ask()[1] is False and not linking_processes()
        spotted = ask("/rest/annotate", data={"text": "Vellin released an album."})[0].json()
        eventually(crowd)
        eventually(lambda: ask()[1])
        assert metric(client, "homonym_linking_processes") == 2
        before = metric(client, "homonym_documents_total")
        reply, apart = ask("/batch", json={"documents": [FERRY, "Vellin sang."], "explain": True})
        assert apart and reply.json()["documents"] == model.link_batch([FERRY, "Vellin sang."], explain=True)
        assert metric(client, "homonym_documents_total") == before + 2
        reply, apart = ask("/rest/annotate", data={"text": "Vellin released an album."})
        assert apart and reply.json() == spotted
        assert ask(content='{"text": "A", "deep": ' + "[" * 600 + "]" * 600 + "}")[0].status_code == 200
        with pytest.warns(homonym.HomonymWarning, match="date"):
            assert ask(json=FERRY | {"date": "some day"})[1]

        homonym.add(model, [{"id": "E7", "name": "Lumen Ferry", "description": "A ferry that sailed."}])
        reply, apart = ask()
        assert apart and reply.json()["mentions"][0]["entity"] == "E7"

        with pytest.warns(homonym.HomonymWarning, match="linking process ended"):
            for process in linking_processes():
                process.kill()
            assert [ask()[0].json() for _ in range(2)] == [reply.json()] * 2
            eventually(lambda: metric(client, "homonym_linking_processes") == 0)


def test_a_process_obeys_decisions_refuses_another_model_and_ends_with_the_server(example_model, tmp_path):
    plain = homonym.load(shutil.copytree(example_model, tmp_path / "model"))
    order, workers = Order([{"text": "Vellin released an album."}], [False], {}), Workers()
    decided = ModelWithDecisions(plain, [{"name": "Vellin", "entity": "Vellin (city)"}])
    expected = decided.link_batch(order.documents)
    assert expected != plain.link_batch(order.documents)
    try:
        recipe = recipe_for(decided)
        assert workers.link(recipe, order, batches=2) is None
        assert eventually(lambda: workers.link(recipe, order, batches=1)).documents == expected
        newer = recipe_for(homonym.add(plain, [{"id": "E7", "name": "Lumen Ferry"}]))
        homonym.add(plain, [{"id": "E7", "remove": True}])
        assert workers.link(newer, order, batches=1) is None
        assert len(linking_processes()) == 1
    finally:
        workers.close()
    assert not linking_processes()


def test_a_process_outlives_a_warning_that_is_an_error_and_a_deleted_model(example_model, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path, tmp_path])  # as a notebook may have it
    model, workers = homonym.load(shutil.copytree(example_model, tmp_path / "model")), Workers()
    recipe, order = recipe_for(model), Order([FERRY], [False], {})
    try:
        workers.link(recipe, order, batches=2)
        done = eventually(lambda: workers.link(recipe, order, batches=1))
        with warnings.catch_warnings(action="error"), pytest.raises(homonym.HomonymWarning):
            workers.link(recipe, order._replace(documents=[FERRY | {"date": "some day"}]), batches=1)
        shutil.rmtree(model.folder)
        assert workers.link(recipe, order, batches=1) == done
    finally:
        workers.close()


def test_the_last_good_model_stays_whatever_keeps_the_new_one_from_opening(example_model, tmp_path):
    (path := tmp_path / "decisions.jsonl").write_text('{"name": "Vellin", "entity": "Vellin (city)"}')
    watcher = catalogue.Watcher(ModelWithDecisions(homonym.load(example_model), path), None)
    before = watcher.current()
    path.unlink()
    path.mkdir()
    with pytest.warns(homonym.HomonymWarning, match="model from before"):
        assert watcher.current() is before and watcher.stale
