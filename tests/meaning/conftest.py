import pytest

from homonym.meaning.files import read_encoder


@pytest.fixture
def encoder_folder(minilm, tmp_path):
    """A copy of the real encoder."""
    for file, content in read_encoder(minilm).content.items():
        (tmp_path / "encoder" / file).parent.mkdir(exist_ok=True, parents=True)
        (tmp_path / "encoder" / file).write_bytes(content)
    return tmp_path / "encoder"
