"""A real server on a free loopback port, in a thread of the test's process."""

import contextlib
import threading

import httpx

import homonym
from homonym.apps.server.listening import listen, make_server
from homonym.apps.server.service import Service
from homonym.apps.server.settings import Settings

ODD_ID = '"Vellin?" 50% A+B/C & Söhne'
MARKUP = "<img src=x onerror=alert(1)>"
ADDED = [
    {"id": ODD_ID, "name": "Brindle Sons", "description": "A firm of rope makers.", "type": "company"},
    {"id": "E7", "name": "Lumen Ferry", "description": "A ferry that sailed to Ansk Island.", "type": "ship"},
    {
        "id": MARKUP,
        "name": f"Quorrel {MARKUP}",
        "aliases": ["Quorrel Hask"],
        "description": "<script>alert(2)</script>",
        "url": "javascript:alert(3)",
    },
]


@contextlib.contextmanager
def running(model, **settings):
    """Yields a client of the server; `client.url` is its address."""
    service = Service(homonym.load(model), Settings(**settings))
    with contextlib.closing(service), serving(make_server(service)) as client:
        yield client


@contextlib.contextmanager
def serving(server):
    with listen("127.0.0.1", 0) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        try:
            with httpx.Client(base_url=url, timeout=300, trust_env=False) as client:
                client.url = url
                client.get("/health")
                yield client
        finally:
            server.should_exit = True
            thread.join()


def metric(client, name):
    return float(next(line for line in client.get("/metrics").text.splitlines() if line.startswith(name)).split()[-1])
