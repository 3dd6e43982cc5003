import itertools
import os
import socket
import threading
from pathlib import Path

import pytest

import homonym
from homonym.runtime import dask
from homonym.runtime.executor import open_executor
from tests.infer.problems import edges_text, random_edges, random_network, uai_text

distributed = pytest.importorskip("distributed")
pytestmark = pytest.mark.filterwarnings("ignore:Port 8787 is already in use")


def loopback_cluster(workers):
    # The default dashboard binds every interface, and processes=False probes an outside address.
    return distributed.LocalCluster(
        host="127.0.0.1", processes=True, dashboard_address=None, n_workers=workers, threads_per_worker=1
    )


@pytest.fixture(scope="module")
def cluster():
    with loopback_cluster(2) as started:
        yield started


@pytest.fixture
def executor(cluster):
    with open_executor(scheduler=cluster.scheduler_address) as opened:
        yield opened


@pytest.fixture
def on_workers(cluster):
    with distributed.Client(cluster, set_as_default=False) as client:
        yield client.run


def test_results_keep_their_order_and_few_items_are_read_ahead(executor):
    numbers = itertools.count()
    assert list(itertools.islice(executor.map(lambda n: n * n, numbers), 20)) == [n * n for n in range(20)]
    assert next(numbers) <= 20 + 8


def test_an_item_that_looks_like_a_dask_task_stays_data(executor):
    assert list(executor.map(lambda item: item, [(abs, -1)])) == [(abs, -1)]


@pytest.mark.parametrize("kind", [homonym.InputError, TimeoutError, FileNotFoundError])
def test_the_error_of_a_task_arrives_as_it_is(executor, kind):
    def fail(message):
        raise kind(message)

    with pytest.raises(kind, match=r"^line 3 is bad$"):
        list(executor.map(fail, ["line 3 is bad"]))


@pytest.mark.parametrize(
    "text", [edges_text(random_edges(0, 60, 0.1)), uai_text(*random_network(0, 60, 120))], ids="eu"
)
def test_a_cluster_gives_the_answer_of_threads(cluster, tmp_path, text):
    (tmp_path / "problem").write_text(text)
    options = {"tasks": 3, "seed": 4, "proposals": 1500}
    local = homonym.solve(tmp_path / "problem", workers=3, **options)
    assert homonym.solve(tmp_path / "problem", scheduler=cluster.scheduler_address, **options) == local


def test_a_folder_that_workers_cannot_see_is_reported(executor, tmp_path, monkeypatch):
    executor.check_shared(tmp_path)
    assert not list(tmp_path.iterdir())
    if not Path("/proc/self/cwd").exists():
        pytest.skip("needs a path that means another folder in each process")
    monkeypatch.chdir(tmp_path)
    with pytest.raises(homonym.SettingsError, match="cannot see or write to"):
        executor.check_shared(Path("/proc/self/cwd"))


@pytest.mark.parametrize(("version", "message"), [(None, "does not have homonym"), ("0.0.0", r"has homonym 0\.0\.0")])
def test_a_worker_with_the_wrong_package_is_reported(cluster, on_workers, version, message):
    def disguise():
        import sys
        import types

        sys.modules["real_homonym"] = __import__("homonym")
        sys.modules["homonym"] = version and types.SimpleNamespace(__version__=version)

    def restore():
        import sys

        sys.modules["homonym"] = sys.modules.pop("real_homonym")

    on_workers(disguise)
    try:
        with pytest.raises(homonym.SettingsError, match=message), dask.connect(cluster.scheduler_address):
            pass
    finally:
        on_workers(restore)


def test_the_task_of_a_lost_worker_runs_again(executor, tmp_path):
    def die_once(number):
        if number == 2 and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os._exit(1)
        return number

    assert list(executor.map(die_once, range(6))) == list(range(6))
    assert (tmp_path / "died").exists()


def test_a_scheduler_without_workers_is_reported(monkeypatch):
    monkeypatch.setattr(dask, "_SECONDS_FOR_FIRST_WORKER", 0.1)
    with (
        loopback_cluster(0) as empty,
        pytest.raises(homonym.SettingsError, match="no workers"),
        dask.connect(empty.scheduler_address),
    ):
        pass


def test_a_scheduler_that_goes_away_is_reported(monkeypatch):
    monkeypatch.setattr(dask, "_SECONDS_TO_CONNECT", 1.0)
    with loopback_cluster(1) as doomed, dask.connect(doomed.scheduler_address) as executor:
        closing = threading.Timer(0.2, doomed.close)
        closing.start()
        with pytest.raises(homonym.HomonymError, match="was lost"):
            list(executor.map(abs, itertools.count()))
        closing.join()


@pytest.mark.parametrize("address", ["tcp://127.0.0.1:{}", "tls://127.0.0.1:{}", "bogus://127.0.0.1:{}", " "])
def test_an_unreachable_scheduler_is_reported(address, monkeypatch):
    monkeypatch.setattr(dask, "_SECONDS_TO_CONNECT", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with (
            pytest.raises(homonym.SettingsError, match="Give the address"),
            dask.connect(address.format(closed.getsockname()[1])),
        ):
            pass


def test_a_socket_that_accepts_and_never_answers_is_given_up(monkeypatch):
    monkeypatch.setattr(dask, "_SECONDS_TO_CONNECT", 0.2)
    with (
        socket.create_server(("127.0.0.1", 0)) as silent,  # the system accepts for it
        pytest.raises(homonym.SettingsError, match=r"cannot be reached: no answer within 0\.4 s"),
        dask.connect(f"tcp://127.0.0.1:{silent.getsockname()[1]}"),
    ):
        pass


def test_a_scheduler_that_falls_silent_is_reported(cluster, monkeypatch, tmp_path):
    monkeypatch.setattr(dask, "_SECONDS_BETWEEN_CHECKS", 0.1)
    with dask.connect(cluster.scheduler_address) as executor:
        monkeypatch.setattr(dask, "_SECONDS_OF_SILENCE", 0.2)
        released = threading.Event()
        cluster.loop.add_callback(released.wait, 60)  # its connections stay open
        try:
            for work in (lambda: executor.check_shared(tmp_path), lambda: list(executor.map(abs, [-1]))):
                with pytest.raises(homonym.HomonymError, match=r"has not answered for 0\.2 s"):
                    work()
        finally:
            released.set()
