import json
import random

import pytest

import homonym
from homonym.formats.mediawiki import parts
from homonym.linking.runs import batches as link_batches
from homonym.linking.runs import streams
from tests.formats.mediawiki.dumps import multistream, page
from tests.runtime.scale.runs import manifest


@pytest.fixture(scope="session")
def dump(tmp_path_factory):
    """A wiki with enough ambiguous links for the full method to fit its rankers."""
    rng = random.Random(0)

    def sentence():
        thing = min(rng.randrange(150), rng.randrange(150))
        return f"The w{rng.randrange(400)} of topic{thing % 7} saw [[Thing {thing}|Name{thing % 40}]]."

    pages = [page(f"Thing {number}", " ".join(sentence() for _ in range(10))) for number in range(120)]
    pages += [page(f"Old thing {number}", f"#REDIRECT [[Thing {number}]]") for number in range(10)]
    path = tmp_path_factory.mktemp("wiki") / "wiki.xml.bz2"
    path.write_bytes(multistream(pages, per_stream=35))
    return path


@pytest.fixture(scope="session")
def texts(dump):
    """Documents without ids, one of which lists an unknown candidate."""
    records = [{"text": document["text"]} for document in homonym.read(dump)]
    records[1]["mentions"] = [{"start": 0, "end": 3, "candidates": ["Nothing"]}]
    path = dump.with_name("texts.jsonl")
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


@pytest.fixture(scope="session")
def model(dump):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(parts, "PART_BYTES", 1000)
        return homonym.train(dump, dump.with_name("model"), method="tsrl", workers=1).folder


@pytest.fixture
def expected(model):
    return manifest(model)


@pytest.fixture(autouse=True)
def many_shards(monkeypatch):
    monkeypatch.setattr(parts, "PART_BYTES", 1000)
    monkeypatch.setattr(link_batches, "BATCH_CHARACTERS", 1000)
    monkeypatch.setattr(streams, "_LONG_INPUT", 10_000)
