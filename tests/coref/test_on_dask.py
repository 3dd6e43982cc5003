import pytest

import homonym
from homonym.coref.state import segments, stored
from homonym.formats.documents import DocumentReader
from tests.coref.notes import people


@pytest.fixture(scope="module")
def loopback():
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        host="127.0.0.1", processes=True, dashboard_address=None, n_workers=1, threads_per_worker=2
    ) as started:
        yield started.scheduler_address


@pytest.mark.parametrize("method", ["full", "combined"])
def test_dask_gives_the_clusters_that_threads_give(method, loopback, tmp_path):
    documents, choices = people(300, 20, names=3), {"method": method, "tasks": 2}
    choices |= {} if method == "full" else {"proposals": 12_000}
    remote = homonym.cluster(documents, scheduler=loopback, work_dir=tmp_path, **choices)
    local = homonym.cluster(documents, **choices)
    assert (remote, remote.clusters) == (local, local.clusters)
    assert not list(tmp_path.iterdir())


def test_workers_read_and_write_and_a_state_grows_as_on_threads(loopback, tmp_path, monkeypatch):
    documents = [*people(40, 4, names=2), {"id": "plain", "text": "We met Orsa Tamm."}]
    homonym.convert(documents[:20], first := tmp_path / "first.jsonl")
    homonym.convert(documents[15:], second := tmp_path / "second.jsonl")
    pair = [{"cannot_link": [{"document": name, "start": 0} for name in ("d1", "d30")]}]

    def files(name, **where):
        (folder := tmp_path / name).mkdir()
        homonym.cluster(first, folder / "a.csv", state=folder / "state")
        outputs = {"output": folder / "b.jsonl.gz", "clusters": folder / "clusters.jsonl"}
        with monkeypatch.context() as patch:
            if where:
                patch.setattr(DocumentReader, "read", None)  # in this process only
            homonym.cluster(second, state=folder / "state", withdraw="d0", constraints=pair, **outputs, **where)
        return {path.name: path.read_bytes() for path in folder.rglob("*") if path.is_file()}

    assert files("remote", scheduler=loopback) == files("local")


def test_workers_encode_as_threads_do(loopback, minilm, tmp_path):
    def grown(name, **where):
        parts = people(30, 4, names=2), people(10, 4, names=3, prefix="e"), []
        return [homonym.cluster(part, state=tmp_path / name, encoder=minilm, explain=True, **where) for part in parts]

    assert grown("remote", scheduler=loopback) == grown("local")


def test_a_large_state_grows_by_excerpts_as_on_threads(loopback, tmp_path, monkeypatch):
    monkeypatch.setattr(stored, "_LEAST_INDEXED", 10)
    monkeypatch.setattr(segments, "_LEAST_SIZE", 10)

    def files(name, **where):
        for run, count in enumerate((100, 2, 2)):
            homonym.cluster(people(count, 20, names=20, seed=run, prefix=f"{run}-"), state=tmp_path / name, **where)
        return {path.name: path.read_bytes() for path in (tmp_path / name).iterdir()}

    assert (remote := files("remote", scheduler=loopback)) == files("local")
    assert any(name.startswith("segment1.") for name in remote)
