import bz2
import gzip
import json
import os
import signal
import sys

import pytest

import homonym
from homonym.formats.batches import pieces
from homonym.formats.mediawiki import parts
from homonym.kb.build import sources
from homonym.runtime import job
from homonym.runtime.dask import Cluster
from homonym.verbs import train
from tests.meaning.test_linking import DOCUMENTS, ENTITIES
from tests.reviewing.village import LETTERS, answers, place
from tests.runtime.scale.runs import hidden, manifest

distributed = pytest.importorskip("distributed")
cloudpickle = pytest.importorskip("cloudpickle")
pytestmark = pytest.mark.filterwarnings(
    "ignore:Port 8787 is already in use", "ignore:.*is (not in the model|in no entity)"
)


@pytest.fixture(scope="module")
def scheduler(model):
    options = {"host": "127.0.0.1", "processes": True, "dashboard_address": None}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        yield cluster.scheduler_address


@pytest.fixture
def traffic(monkeypatch):
    """Everything that goes to the scheduler or comes from it."""
    sent, run = bytearray(), Cluster.map

    def noted(value):
        sent.extend(cloudpickle.dumps(value))
        return value

    monkeypatch.setattr(Cluster, "map", lambda self, task, items: map(noted, run(self, noted(task), map(noted, items))))
    return sent


@pytest.fixture
def opened(monkeypatch):
    """The names of the files that the client opens. An audit hook cannot be removed, so it is switched off."""
    names, listening = set(), [True]
    sys.addaudithook(lambda event, args: listening and event == "open" and names.add(str(args[0]).rpartition("/")[2]))
    monkeypatch.setattr(pieces, "PIECE_BYTES", 10_000)
    yield names
    listening.clear()


def test_training_survives_a_killed_worker(scheduler, dump, expected, tmp_path):
    def die_in_training(marker):
        def save(path, table, save=job.save):
            if path.parent.name == "training" and not marker.exists():
                marker.touch()
                os.kill(os.getpid(), signal.SIGKILL)
            save(path, table)

        job.save = save

    with distributed.Client(scheduler, set_as_default=False) as client:
        client.run(die_in_training, tmp_path / "killed")
    assert manifest(homonym.train(dump, tmp_path / "model", method="tsrl", scheduler=scheduler).folder) == expected
    assert (tmp_path / "killed").exists()
    assert hidden(tmp_path) == []


def test_workers_read_every_kind_of_source(scheduler, dump, texts, tmp_path, traffic, opened, monkeypatch):
    monkeypatch.chdir(tmp_path)  # the workers are elsewhere
    (tmp_path / "single.xml.bz2").write_bytes(bz2.compress(bz2.decompress(dump.read_bytes())))
    (tmp_path / "table.csv").write_text("id,name,description\nsarn,Sarn,topic3\n")
    (tmp_path / "props.sql").write_text("INSERT INTO `page_props` VALUES (1,'wikibase_item','Q7','');")
    document = {"text": "Sarn and topic3", "mentions": [{"start": 0, "end": 4, "entity": "sarn"}]}
    (tmp_path / "notes.gz").write_bytes(gzip.compress(json.dumps(document).encode()))
    inputs = ["single.xml.bz2", "props.sql", texts, "notes.gz", document]
    options = {"entities": ["table.csv", {"id": "v", "name": "Vellin"}], "method": "prior"}
    local = manifest(homonym.train(inputs, "local", **options).folder)

    sorted_sources, site = sources.sort_sources(inputs, options["entities"], None, None), parts.read_site(dump)
    monkeypatch.setattr(train, "sort_sources", lambda *_: sorted_sources)
    monkeypatch.setattr(sources, "read_site", lambda path: site)  # these two look at the files' heads
    opened.clear()
    homonym.train(inputs, "remote", scheduler=scheduler, **options)
    assert not opened & {"single.xml.bz2", "props.sql", texts.name, "notes.gz", "table.csv"}
    assert manifest(tmp_path / "remote") == local
    assert traffic and b"topic3" not in traffic


@pytest.mark.parametrize("verb", [homonym.link, homonym.resolve])
def test_workers_read_and_write(verb, scheduler, model, texts, tmp_path, traffic, opened, monkeypatch):
    verb(model, texts, tmp_path / "local.jsonl.gz", top=2)
    assert texts.name in opened
    monkeypatch.setattr(gzip, "GzipFile", None)  # the client cannot write the output
    opened.clear()
    with pytest.warns(homonym.HomonymWarning, match="line 2: the candidate 'Nothing'"):
        verb(model, texts, tmp_path / "remote.jsonl.gz", top=2, scheduler=scheduler)
    assert texts.name not in opened
    assert (tmp_path / "remote.jsonl.gz").read_bytes() == (tmp_path / "local.jsonl.gz").read_bytes()
    assert traffic and b"topic3" not in traffic
    assert hidden(tmp_path) == []


def test_records_are_linked_through_files(scheduler, model, texts, tmp_path, traffic):
    answers = homonym.link(model, homonym.read(texts), top=2, scheduler=scheduler, work_dir=tmp_path)
    assert answers == homonym.link(model, texts, top=2)
    assert traffic and b"topic3" not in traffic
    assert hidden(tmp_path) == []


@pytest.mark.filterwarnings("ignore:.*the model has no entity")
def test_decisions_give_what_they_give_on_threads(scheduler, model, tmp_path):
    decisions = [
        place("a", "Aunt Izzy") | {"entity": "Vellin (band)"},
        {"mentions": [place("d", "Dorn Halvik"), place("g", "Edda Marn")], "cluster": "glazier", "label": "D. H."},
    ]
    remote = homonym.resolve(model, LETTERS, decisions=decisions, scheduler=scheduler, work_dir=tmp_path)
    assert remote == homonym.resolve(model, LETTERS, decisions=decisions)
    assert (answers(remote)["c", "Aunt Izzy"], answers(remote)["e", "Dorn Halvik"]) == ("Vellin (band)", "glazier")


def test_workers_open_the_encoder_themselves(scheduler, minilm, tmp_path, traffic):
    options = {"entities": ENTITIES, "encoder": minilm}
    local = homonym.train([], tmp_path / "local", **options)
    assert manifest(homonym.train([], tmp_path / "remote", scheduler=scheduler, **options).folder) == manifest(
        local.folder
    )
    assert homonym.link(local, DOCUMENTS, scheduler=scheduler, top=2) == homonym.link(local, DOCUMENTS, top=2)
    assert len(traffic) < 10**7  # the encoder has 23 MB
