import shutil

import pytest

import homonym
from tests.apps.server.running import ADDED, running


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    """Other people's clients must reach the loopback server directly."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture(scope="session")
def model(example_model, tmp_path_factory):
    """The example model, with a few entities whose ids and names are awkward."""
    return homonym.add(shutil.copytree(example_model, tmp_path_factory.mktemp("served") / "model"), ADDED)


@pytest.fixture(scope="module")
def client(model):
    with running(model) as client:
        yield client
