"""Run tasks on a Dask cluster. TLS, like every other transport setting, comes from Dask's own configuration.

Functions that are defined inside others travel by value. So a worker without homonym can still say so, and the
scheduler, which sees only bytes, needs no homonym at all.
"""

import contextlib
import functools
import pickle
import secrets
import tempfile
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from pathlib import Path
from typing import Any, TypeVar

from homonym._version import VERSION
from homonym.errors import HomonymError, SettingsError, import_extra
from homonym.storage.files import open_to_workers, write_error

T = TypeVar("T")
R = TypeVar("R")

_SECONDS_TO_CONNECT = 5.0
_SECONDS_FOR_FIRST_WORKER = 5.0
_SECONDS_FOR_REPLACEMENT_WORKER = 60.0
_SECONDS_OF_SILENCE = 300.0  # Dask itself would wait for an answer for ever
_SECONDS_BETWEEN_CHECKS = 1.0
_TASKS_AHEAD_PER_WORKER = 4


@contextlib.contextmanager
def connect(address: str) -> Iterator["Cluster"]:
    """An executor on the scheduler at `address`, whose workers have been checked."""
    distributed = import_extra("distributed", "dask")
    remedy = "Give the address that `dask scheduler` prints, such as tcp://127.0.0.1:8786."
    if not address.strip():
        raise SettingsError(f"--scheduler is empty. {remedy}")
    patience = 2 * _SECONDS_TO_CONNECT

    class Client(distributed.Client):  # type: ignore[misc, name-defined]
        def start(self, **options: Any) -> None:
            """Dask's `timeout` covers opening the socket, but not the greeting on it."""
            try:
                super().start(callback_timeout=patience, **options)
            except BaseException:
                self.close()
                raise

        def close(self) -> None:
            with contextlib.suppress(TimeoutError):  # the work is done, or has failed for a better reason
                super().close()

    try:
        distributed.comm.resolve_address(address)  # a Client that fails on a malformed address has been seen to hang
        client = Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        cause = str(error.__cause__ or error).rpartition(">: ")[2].rstrip(".")  # without Dask's own objects
        cause = f"no answer within {patience:g} s" if isinstance(error, TimeoutError) else cause
        raise SettingsError(f"The Dask scheduler at {address} cannot be reached: {cause}.\n{remedy}") from error
    with contextlib.closing(client):
        yield Cluster(client, address)


@functools.lru_cache(1)
def unpacked(function: bytes) -> Callable[[Any], Any]:
    """On a worker, the tasks of a long stage share one function, and with it the files that it keeps mapped."""
    return pickle.loads(function)  # type: ignore[no-any-return]


class Cluster:
    """Dask runs a task again when its worker is lost. An exception is not retried, and reaches the caller as it is."""

    remote = True

    def __init__(self, client: Any, address: str) -> None:
        self._client = client
        self._address = address
        self.workers = self._await_workers(_SECONDS_FOR_FIRST_WORKER)
        self._check_versions()

    def map(self, function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        cloudpickle = import_extra("cloudpickle", "dask")

        def run(packed_function: bytes, packed_item: bytes, is_kept: bool) -> Any:
            from homonym.runtime.dask import unpacked

            return (unpacked if is_kept else pickle.loads)(packed_function)(pickle.loads(packed_item))

        def forget() -> None:
            from homonym.runtime.dask import unpacked

            unpacked.cache_clear()

        # As bytes, an item is also safe from Dask's reading of tuples as tasks and of strings as keys.
        packed, is_long = cloudpickle.dumps(function), False
        pending: deque[Any] = deque()
        try:
            for number, item in enumerate(items):
                is_long = number >= _TASKS_AHEAD_PER_WORKER * self.workers
                arguments = packed, cloudpickle.dumps(item), is_long
                with self._talking():
                    pending.append(self._client.submit(run, *arguments, key=f"homonym-{secrets.token_hex(16)}"))
                while pending and (pending[0].done() or len(pending) >= _TASKS_AHEAD_PER_WORKER * self.workers):
                    yield self._result(pending.popleft())
            while pending:
                yield self._result(pending.popleft())
        finally:
            for future in pending:
                future.release()
        if is_long:
            self._ask_workers(forget)

    def check_shared(self, folder: Path) -> None:
        def answer(probe: str) -> str | None:
            import os
            import tempfile

            try:
                os.close(tempfile.mkstemp(dir=probe)[0])
            except OSError as error:
                return error.strerror
            return None

        try:
            probe = tempfile.TemporaryDirectory(prefix=".probe-", dir=folder.absolute())
        except OSError as error:
            raise write_error(folder, error) from error
        with probe:
            open_to_workers(probe.name)
            for worker, problem in self._ask_workers(answer, probe.name).items():
                if problem is not None:
                    raise SettingsError(
                        f"The Dask worker at {worker} cannot see or write to {folder.absolute()}: {problem}.\n"
                        "Every worker needs it under the same path. Put it on shared storage (see --work-dir)."
                    )

    def unseen(self, files: Sequence[Path]) -> Path | None:
        def first_unseen(sizes: list[tuple[str, int]]) -> int:
            import os

            for number, (path, size) in enumerate(sizes):
                if not os.access(path, os.R_OK) or os.stat(path).st_size != size:  # noqa: PTH116
                    return number
            return len(sizes)

        sizes = [(str(file.absolute()), file.stat().st_size) for file in files]
        first = min(self._ask_workers(first_unseen, sizes).values(), default=len(files))
        return files[first] if first < len(files) else None

    def _check_versions(self) -> None:
        def version() -> str | None:
            try:
                return str(__import__("homonym").__version__)
            except (ImportError, AttributeError):
                return None

        for worker, found in self._ask_workers(version).items():
            if found != VERSION:
                has = "does not have homonym" if found is None else f"has homonym {found}"
                raise SettingsError(
                    f"The Dask worker at {worker} {has}. Install homonym {VERSION} on every worker, and restart them."
                )

    def _ask_workers(self, question: Callable[..., R], *arguments: object) -> dict[str, R]:
        """A worker that was lost a moment ago gives no answer, and will get no tasks."""
        with self._talking():
            answers = self._client.run(question, *arguments, on_error="return", callback_timeout=_SECONDS_OF_SILENCE)
        for worker, answer in answers.items():
            if isinstance(answer, Exception) and not isinstance(answer, OSError):
                raise SettingsError(
                    f"The Dask worker at {worker} cannot run homonym: {answer!r}.\n"
                    "Give it the same versions of Python, Dask and homonym as here."
                )
        return {worker: answer for worker, answer in answers.items() if not isinstance(answer, Exception)}

    def _await_workers(self, seconds: float) -> int:
        """The number of threads on the cluster, as soon as there is one."""
        deadline = time.monotonic() + seconds
        while True:
            with self._talking():
                threads = sum(self._client.nthreads(callback_timeout=_SECONDS_OF_SILENCE).values())
            if threads:
                return int(threads)
            if time.monotonic() > deadline:
                raise SettingsError(
                    f"The Dask scheduler at {self._address} has had no workers for {seconds:g} s.\n"
                    f"Start some with `dask worker {self._address}`, and run this again."
                )
            time.sleep(0.1)

    def _result(self, future: Any) -> Any:
        distributed = import_extra("distributed", "dask")
        while True:
            with self._talking(), contextlib.suppress(TimeoutError):
                if (failure := future.exception(timeout=_SECONDS_BETWEEN_CHECKS)) is not None:
                    break
                # If its worker is lost just now, this waits for the task to run again, perhaps with no worker left.
                return future.result(timeout=_SECONDS_FOR_REPLACEMENT_WORKER)
            self._await_workers(_SECONDS_FOR_REPLACEMENT_WORKER)
        if isinstance(failure, distributed.KilledWorker):
            raise HomonymError(
                f"Workers of {self._address} died each time that they ran one task, probably for lack of memory.\n"
                "See their logs, and give them more memory or fewer threads."
            ) from failure
        raise failure

    @contextlib.contextmanager
    def _talking(self) -> Iterator[None]:
        try:
            yield
        except TimeoutError as error:
            raise HomonymError(
                f"The Dask cluster at {self._address} has not answered for {_SECONDS_OF_SILENCE:g} s. "
                "See its logs, and repeat the command."
            ) from error
        except Exception as error:  # a closed client raises many kinds
            if isinstance(error, OSError | CancelledError) or self._client.status != "running":
                raise self._lost() from error
            raise

    def _lost(self) -> HomonymError:
        return HomonymError(f"The Dask scheduler at {self._address} was lost. Start it again, and repeat the command.")
