import pytest

import homonym
from tests.reviewing.village import ENTITIES


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    return homonym.train([], tmp_path_factory.mktemp("village") / "model", entities=ENTITIES, workers=1)
