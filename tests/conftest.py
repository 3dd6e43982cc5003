import os
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

import homonym
from homonym.apps.cli import main
from homonym.example import WIKI
from homonym.meaning.encoder import open_encoder

# Hypothesis also draws on the literals of every imported source file. Then any edit, or the choice of tests to run,
# changes a seeded test's examples.
mock.patch.object(providers, "_get_local_constants", providers.Constants).start()
settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=60, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


class Outcome(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """Run the command line in this process."""

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        return Outcome(stopped.value.code, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets, which is not part of the project."""
    folder = Path(os.environ.get("HOMONYM_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("needs the public data sets; set HOMONYM_DATA to their folder")
    return folder


@pytest.fixture(scope="session")
def minilm():
    """The name of a real encoder, which is downloaded once."""
    name = "Xenova/all-MiniLM-L6-v2"
    try:
        open_encoder(name)
    except homonym.HomonymError as error:
        pytest.skip(f"needs the download of {name}: {error}")
    return name


@pytest.fixture(scope="session")
def example_model(tmp_path_factory):
    """The folder of a model of the example wiki. Copy it before changing it."""
    return homonym.train(WIKI, tmp_path_factory.mktemp("example") / "model").folder
