import shutil
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

import homonym
from homonym.apps.server import catalogue
from tests.apps.server.running import ODD_ID, metric, running

BAND, CITY = "Vellin released an album.", "Vellin elected a mayor."


def entities(document):
    return [mention["entity"] for mention in document["mentions"]]


@pytest.fixture
def held(monkeypatch):
    """Makes the linker wait, from `held.entered` until `held.released`, on a text that starts with HOLD."""
    original = homonym.Model.link_batch

    def link_batch(self, documents, **options):
        texts = [document["text"] for document in documents]
        if any(text.startswith("HOLD") for text in texts):
            link_batch.entered.set()
            link_batch.released.wait(60)
        if "FAIL" in texts:
            raise homonym.ModelError("/secret/path is damaged.")
        return original(self, documents, **options)

    link_batch.entered, link_batch.released = threading.Event(), threading.Event()
    monkeypatch.setattr(homonym.Model, "link_batch", link_batch)
    yield link_batch
    link_batch.released.set()


def test_link_answers_as_the_library_does_and_keeps_unknown_keys(client, model):
    document = {"id": 7, "text": f"🚀🚀 {BAND}", "source": {"page": 3}}
    linked = client.post("/link", json=document | {"top": 2, "explain": True}).json()
    assert linked == model.link(document, top=2, explain=True)
    assert [(m["start"], m["end"], m["entity"]) for m in linked["mentions"]] == [(3, 9, "Vellin (band)")]


def test_batch_keeps_the_order_and_obeys_spans_and_candidates(client):
    given = {"text": BAND, "mentions": [{"start": 0, "end": 6, "candidates": ["Vellin (band)"]}]}
    documents = [CITY, given, {"text": CITY, "mentions": []}, ""]
    linked = client.post("/batch", json={"documents": documents}).json()["documents"]
    assert list(map(entities, linked)) == [["Vellin (city)"], ["Vellin (band)"], [], []]
    assert client.post("/batch", json={"documents": []}).json() == {"documents": []}


def test_resolve_clusters_across_the_documents_of_a_request(client):
    texts = ["Dorn Halvik, the glazier, mended a window.", "Dorn Halvik is a glazier who mended our window."]
    documents = [{"id": None, "text": text, "mentions": [{"start": 0, "end": 11}]} for text in texts]
    resolved = client.post("/resolve", json={"documents": [*documents, CITY]}).json()["documents"]
    first, second, city = (document["mentions"][0] for document in resolved)
    assert first["entity"] is None and first["cluster"] == second["cluster"]
    assert city["entity"] == "Vellin (city)" and "cluster" not in city
    assert resolved[0]["id"] is None and "id" not in resolved[2]


def test_entities_are_found_by_redirect_and_by_awkward_id(client):
    assert client.get("/entity", params={"id": "Velin"}).json()["id"] == "Vellin (city)"
    assert client.get("/entity", params={"id": ODD_ID}).json()["name"] == "Brindle Sons"
    assert client.get("/entity", params={"id": "Nobody"}).status_code == 404


def test_json_is_read_whatever_its_content_type_and_with_a_byte_order_mark(client):
    headers = {"content-type": "application/x-www-form-urlencoded"}
    reply = client.post("/link", content=f'\ufeff{{"text": "{CITY}"}}\r\n'.encode(), headers=headers)
    assert entities(reply.json()) == ["Vellin (city)"]


def test_waiting_requests_share_a_batch_but_not_answers_or_failures(model, held):
    asked = [{"text": f"{'x ' * n}{(BAND, CITY)[n % 2]}", "top": n % 3} for n in range(12)]
    with running(model, workers=1) as client, ThreadPoolExecutor(14) as pool:
        pool.submit(client.post, "/link", json={"text": "HOLD"})
        assert held.entered.wait(60)
        replies = [pool.submit(client.post, "/link", json=body) for body in asked]
        while metric(client, "homonym_open_requests") < 14:  # these, the held one and this
            time.sleep(0.01)
        held.released.set()
        for body, reply in zip(asked, replies, strict=True):
            assert reply.result().json() == model.link({"text": body["text"]}, top=body["top"])
        assert metric(client, "homonym_batches_total") == 1 + 3
        assert metric(client, "homonym_documents_total") == 13
        assert metric(client, 'homonym_requests_total{route="/link",status="200"}') == 13

        held.entered.clear(), held.released.clear()
        pool.submit(client.post, "/link", json={"text": "HOLD"})
        assert held.entered.wait(60)
        good, bad = (pool.submit(client.post, "/link", json={"text": text}) for text in (CITY, "FAIL"))
        while metric(client, "homonym_open_requests") < 4:
            time.sleep(0.01)
        held.released.set()
        assert entities(good.result().json()) == ["Vellin (city)"]
        assert bad.result().status_code == 503 and "secret" not in bad.result().text


def test_a_long_request_blocks_neither_health_nor_short_ones(model, held):
    with running(model, workers=1) as client, ThreadPoolExecutor(1) as pool:
        long = pool.submit(client.post, "/link", json={"text": "HOLD" + " word" * 30_000})
        assert held.entered.wait(60)
        assert client.get("/health").json() == {"status": "ok", "stale": False}
        assert entities(client.post("/link", json={"text": CITY}).json()) == ["Vellin (city)"]
        assert not long.done()
        held.released.set()
        assert long.result().status_code == 200


def test_added_entities_are_served_and_a_broken_folder_keeps_the_old_model(example_model, tmp_path, monkeypatch):
    monkeypatch.setattr(catalogue, "_SECONDS_BETWEEN_RETRIES", 0)
    folder = shutil.copytree(example_model, tmp_path / "model")
    asked = {"text": "Lumen Ferry sailed.", "mentions": [{"start": 0, "end": 11}]}
    with running(folder) as client:
        assert entities(client.post("/link", json=asked).json()) != ["E7"]
        homonym.add(folder, [{"id": "E7", "name": "Lumen Ferry", "description": "A ferry that sailed."}])
        assert entities(client.post("/link", json=asked).json()) == ["E7"]

        manifest = (folder / "manifest.json").read_bytes()
        (folder / "manifest.json").write_text("{")
        with pytest.warns(homonym.HomonymWarning, match="model from before"):
            assert entities(client.post("/link", json=asked).json()) == ["E7"]
        assert client.get("/health").json()["stale"]

        (folder / "manifest.json").write_bytes(manifest)
        homonym.add(folder, [{"id": "E7", "remove": True}])
        assert client.get("/entity", params={"id": "E7"}).status_code == 404
        assert not client.get("/health").json()["stale"]


def test_the_command_listens_on_loopback_with_the_key_of_its_environment_until_ctrl_c(model, monkeypatch):
    monkeypatch.setenv("HOMONYM_API_KEY", "sesame")
    command = [sys.executable, "-m", "homonym", "serve", str(model.folder), "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = next(line for line in process.stderr if line.startswith("Serving")).split(" at ")[1].split()[0]
            assert url.startswith("http://127.0.0.1:")
            assert httpx.get(f"{url}info").status_code == 401
            assert httpx.get(f"{url}info", headers={"x-api-key": "sesame"}).json()["method"] == "full"
            process.send_signal(signal.SIGINT)
            assert process.stderr.read() == ""
            assert process.wait(30) == 130
        finally:
            process.kill()


def test_bad_settings_are_one_message(cli, client, model):
    for flags, cause in (
        (["--port", client.base_url.port], "Choose another --port"),
        (["--port", 70_000], "from 0 to 65535"),
        (["--api-key", ""], "not empty"),
        (["--iri-prefix", "no iri"], "must start an IRI"),
    ):
        outcome = cli("serve", model.folder, *flags)
        assert outcome.code == 2 and cause in outcome.err
