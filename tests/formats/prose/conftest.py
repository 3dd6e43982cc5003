import pytest


@pytest.fixture(autouse=True)
def _in_scratch_folder(scratch_folder):
    pass
