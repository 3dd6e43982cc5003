import contextlib
import json
import select
import socket
import time
from pathlib import Path

import pytest
import schemathesis
from hypothesis import Phase, given, settings
from schemathesis import checks

from homonym.apps.server import limits
from tests.apps.server.running import metric, running

NIF = "@prefix nif: <http://persistence.uni-leipzig.org/nlp2rdf/ontologies/nif-core#> .\n"
SPAN = {"start": 0, "end": 1}
FORM = {"content-type": "application/x-www-form-urlencoded"}


def test_the_key_guards_everything_that_tells_of_the_model(model):
    with running(model, api_key="sesame") as client:
        paths = client.get("/openapi.json").json()["paths"]
        statuses = {(m, path): client.request(m, path).status_code for path, methods in paths.items() for m in methods}
        assert statuses.pop(("get", "/health")) == 200 and set(statuses.values()) == {401} and len(statuses) > 20
        for key, status in (("sesame", 200), ("sesam", 401), ("sésame", 401)):
            for offer in (
                {"headers": {"authorization": f"Bearer {key}".encode()}},
                {"headers": {"x-api-key": key.encode()}},
                {"params": {"api_key": key}},
                {"auth": ("anyone", key)},
            ):
                assert client.get("/info", **offer).status_code == status
        assert client.get("/info?api_key=%ff", headers={"authorization": b"Basic \xff="}).status_code == 401


def test_other_sites_cannot_read_the_own_api(client):
    assert "access-control-allow-origin" not in client.get("/info", headers={"origin": "http://example.org"}).headers


OVERSIZED = {
    "characters": lambda: ("/link", {"json": {"text": "a" * (limits.CHARACTERS + 1)}}),
    "explained": lambda: ("/link", {"json": {"text": "a" * (limits.DETAILED_CHARACTERS + 1), "explain": True}}),
    "resolved": lambda: ("/resolve", {"json": {"documents": ["a" * (limits.DETAILED_CHARACTERS + 1)]}}),
    "documents": lambda: ("/batch", {"json": {"documents": [""] * (limits.DOCUMENTS + 1)}}),
    "spans": lambda: ("/", {"json": {"text": "a", "spans": [[0, 1]] * (limits.SPANS + 1)}}),
    "overlaps": lambda: ("/", {"json": {"text": "a" * 3000, "spans": [[0, 3000]] * 1000}}),
    "candidates": lambda: ("/link", {"json": {"text": "a", "mentions": [SPAN | {"candidates": ["a"] * 200_001}]}}),
    "fields": lambda: ("/link", {"json": {"text": "a", "fields": {"a" * 3000: ["b"] * 1000}}}),
    "queries": lambda: ("/reconcile", {"data": {"queries": json.dumps({key: {"query": "a"} for key in range(1001)})}}),
    "query": lambda: ("/rest/annotate", {"params": {"text": "a" * limits.QUERY_BYTES}}),
    "parameters": lambda: ("/rest/annotate", {"content": "a=b&" * 1000}),
    "chunked": lambda: ("/link", {"content": iter([b" " * limits.BODY_BYTES, b"{}"])}),
    "turtle": lambda: ("/nif", {"content": " " * (limits.TURTLE_BYTES + 1)}),
    "prefix": lambda: ("/nif", {"content": f'<a:a> <a:b> """a"""" . @prefix a: # "\n<a:{" " * 1001}> .'}),
    "bases": lambda: ("/nif", {"content": "@base <a/> . BASE<a/>" * 2}),
}


@pytest.mark.parametrize("name", OVERSIZED)
def test_too_much_is_a_413_and_never_reaches_the_linker(client, name):
    path, request = OVERSIZED[name]()
    batches = metric(client, "homonym_batches_total")
    assert client.post(path, **request).status_code == 413
    assert metric(client, "homonym_batches_total") == batches


def test_a_text_in_turtle_may_look_like_a_long_iri(client):
    turtle = f'{NIF}<http://example.org/a> nif:isString """a \\" < b {"base " * 500}""" .'
    assert client.post("/nif", content=turtle).status_code == 200


def start_request(client, length, body=b""):
    connection = socket.create_connection(("127.0.0.1", client.base_url.port), timeout=30)
    connection.sendall(b"POST /link HTTP/1.1\r\nHost: a\r\nContent-Length: %d\r\n\r\n%s" % (length, body))
    return connection


def test_a_declared_length_is_refused_before_the_body_is_sent(client):
    with start_request(client, 10**12) as connection:
        assert connection.recv(12) == b"HTTP/1.1 413"


def test_a_long_address_is_a_413_and_endless_headers_are_cut_off(client):
    with socket.create_connection(("127.0.0.1", client.base_url.port), timeout=30) as connection:
        connection.sendall(b"GET /rest/annotate?text=%s HTTP/1.1\r\nHost: a\r\n\r\n" % (b"a" * 500_000))
        assert connection.recv(12) == b"HTTP/1.1 413"
        with pytest.raises(ConnectionError):
            connection.sendall(b"GET /health HTTP/1.1\r\nX: " + b"a" * 10 * limits.BODY_BYTES)


def test_a_body_that_stalls_is_dropped(client, monkeypatch):
    monkeypatch.setattr(limits, "SECONDS_FOR_BODY", 0.05)
    with start_request(client, 10, b"{") as connection:
        assert connection.recv(12) == b"HTTP/1.1 408" and is_closed(connection)


def is_closed(connection):
    try:
        while connection.recv(1 << 16):
            pass
    except ConnectionError:
        return True
    except TimeoutError:
        return False
    return True


HEALTH = b"GET /health HTTP/1.1\r\nHost: a\r\n\r\n"
UNFINISHED = {
    "silence": [],
    "headers": [HEALTH[:-2], b"X: a"],
    "second request": [HEALTH, b"GET /hea"],
    "blank lines": [HEALTH, b"\r\n"],
    "a body that nobody reads": [HEALTH[:-2] + b"Content-Length: 9\r\n\r\n", b"a"],
    "a refused body": [b"POST /link HTTP/1.1\r\nHost: a\r\nContent-Length: 9999999\r\n\r\n", b"a"],
}


def test_a_connection_that_never_finishes_its_request_is_closed(client, monkeypatch):
    monkeypatch.setattr(limits, "SECONDS_BETWEEN_REQUESTS", 0.2)
    with contextlib.ExitStack() as stack:
        address = "127.0.0.1", client.base_url.port
        connections = {name: stack.enter_context(socket.create_connection(address, 10)) for name in UNFINISHED}
        slow = stack.enter_context(start_request(client, 13, b'{"text": '))
        for step in range(2):
            for name, parts in UNFINISHED.items():
                with contextlib.suppress(ConnectionError):
                    connections[name].sendall(b"".join(parts[step : step + 1]))
            time.sleep(0.05)
        assert [name for name, connection in connections.items() if not is_closed(connection)] == []
        slow.sendall(b'"a"}')  # a request in hand has its own time
        assert slow.recv(12) == b"HTTP/1.1 200"


def test_past_the_bound_the_longest_silent_connection_makes_room(model, monkeypatch):
    monkeypatch.setattr(limits, "CONNECTIONS", 3)
    with running(model) as client, contextlib.ExitStack() as stack:
        busy = stack.enter_context(start_request(client, 13, b'{"text": '))
        while metric(client, "homonym_open_requests") < 2:
            time.sleep(0.01)
        silent = [stack.enter_context(socket.create_connection(busy.getpeername(), 10)) for _ in range(5)]
        assert all(map(is_closed, silent[:3]))
        for connection, rest in ((busy, b'"a"}'), (silent[-1], HEALTH)):
            connection.sendall(rest)
            assert connection.recv(12) == b"HTTP/1.1 200"


@pytest.mark.parametrize(("limit", "value"), [("OPEN_REQUESTS", 1), ("HELD_BYTES", 20)])
def test_overload_is_a_503_that_spares_health_and_passes(client, monkeypatch, limit, value):
    def wait_for(status):
        for _ in range(1000):
            if (reply := client.post("/link", json={"text": "a"})).status_code == status:
                return reply
            time.sleep(0.01)
        pytest.fail(f"no {status}")

    monkeypatch.setattr(limits, limit, value)
    with start_request(client, 100, b" " * 15):
        client.get("/health")
        assert wait_for(503).headers["retry-after"]
        assert client.get("/health").status_code == 200
    wait_for(200)


@pytest.mark.parametrize(
    ("path", "body", "cause"),
    [
        ("/link", b"", "JSON"),
        ("/link", b'{"text": "\\ud800"}', "JSON"),
        ("/link", b'{"text": "", "threshold": NaN}', "JSON"),
        ("/link", b'{"text": "caf\xe9"}', "not UTF-8"),
        ("/link", b"[" * 100_000, "JSON"),
        ("/link", b'{"txt": "a"}', "`text`"),
        ("/link", b'{"text": "a", "top": 101}', "$.top"),
        ("/link?top=3", b'{"text": "a"}', "belongs in the JSON body"),
        ("/link", b'{"text": "a", "mentions": [{"start": 0, "end": 2}]}', "has 1 characters"),
        ("/resolve", b'{"documents": [{"text": "a", "mentions": [{"start": 1, "end": 1}]}]}', "Document 1"),
        ("/", b'{"text": "abc", "spans": [[2, 3]]}', "a start and a length"),
        ("/rest/annotate", b"text=%ff", "not UTF-8"),
        ("/rest/annotate", b"text=a&confidence=nan", "confidence"),
        ("/rest/annotate", b"text=a&sparql=SELECT", "SPARQL"),
        ("/rest/disambiguate", b"text=Vellin", "must be XML"),
        ("/reconcile", b'queries={"q0": {}}', "neither"),
        ("/nif", b"", "empty"),
        ("/nif", b"<a> <b> " + b"(" * 5000, "Turtle"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_bad_input_is_a_400_that_names_the_cause(client, path, body, cause):
    reply = client.post(path, content=body, headers=FORM)
    assert reply.status_code == 400 and cause in reply.json()["detail"]


def test_nothing_is_fetched_or_read_for_a_caller(client, tmp_path):
    (tmp_path / "secret").write_text("Vellin")
    with socket.create_server(("127.0.0.1", 0)) as bait:
        url = f"http://127.0.0.1:{bait.getsockname()[1]}/a"
        doctypes = [
            f'<!DOCTYPE a SYSTEM "{url}">',
            *(f'<!DOCTYPE a [<!ENTITY e SYSTEM "{place}">]>' for place in (url, (tmp_path / "secret").as_uri())),
        ]
        replies = [
            client.post("/rest/annotate", data={"url": url}),
            client.post("/nif", json={"@context": url}, headers={"content-type": "application/ld+json"}),
            client.post("/nif", content=url),
            *(client.post("/rest/disambiguate", data={"text": f'{d}<a text="">&e;</a>'}) for d in doctypes),
        ]
        assert [reply.status_code for reply in replies] == [400] * 6
        path = str(tmp_path / "secret")
        assert client.post("/resolve", json={"documents": [path]}).json()["documents"][0]["text"] == path
        assert not select.select([bait], [], [], 0)[0]


def test_the_manual_gives_every_limit():
    manual = (Path(__file__).parents[3] / "docs" / "server.md").read_text(encoding="utf-8")
    assert [name for name, value in vars(limits).items() if name.isupper() and f"{value:,}" not in manual] == []


def test_generated_requests_give_no_server_error_and_replies_follow_the_schema(client, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    schema = schemathesis.openapi.from_dict(client.get("/openapi.json").json())
    schema.validate()
    checks.load_all_checks()
    wanted = [
        "not_a_server_error",
        "status_code_conformance",
        "content_type_conformance",
        "response_schema_conformance",
    ]
    for operation in (found.ok() for found in schema.get_all_operations()):

        @settings(max_examples=6, phases=[Phase.generate])
        @given(operation.as_strategy())
        def conforms(case):
            case.call_and_validate(base_url=client.url, checks=checks.CHECKS.get_by_names(wanted))

        conforms()
