"""The server's linking processes. Small batches mostly hold the GIL, so threads would share one core.

A process starts only when batches overlap. What none can do, because it is starting, has died or finds the model's
folder changed, is left to the server's own threads.
"""

import contextlib
import os
import pickle
import subprocess
import sys
import threading
import time
import warnings

from homonym.apps.server.worker import Done, Order
from homonym.errors import HomonymWarning

_SECONDS_AFTER_A_FAILURE = 10.0
# It ignores Ctrl-C, and leaves without a word when the server has gone.
_PROGRAM = """
import os, pickle, signal
signal.signal(signal.SIGINT, signal.SIG_IGN)
from homonym.apps.server.worker import main
try:
    main()
except (BrokenPipeError, EOFError, pickle.UnpicklingError):
    pass
os._exit(0)
"""


class _Worker:
    def __init__(self) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", _PROGRAM],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path)), "OPENBLAS_NUM_THREADS": "1"},
            start_new_session=True,
        )
        self._recipe = b""

    def link(self, recipe: bytes, pickled_order: bytes) -> tuple[Done | None, list[Warning]]:
        assert self.process.stdin and self.process.stdout
        self.process.stdin.write(pickle.dumps(b"" if recipe is self._recipe else recipe) + pickled_order)
        self.process.stdin.flush()
        self._recipe = recipe
        reply: tuple[Done | None, list[Warning]] = pickle.load(self.process.stdout)
        return reply

    def end(self) -> None:
        with contextlib.suppress(OSError), self.process:  # it holds nothing that could be lost
            self.process.kill()


class Workers:
    def __init__(self) -> None:
        self._lock, self._is_closed = threading.Lock(), False
        self._count = 0  # with those that are starting
        self._all: list[_Worker] = []
        self._idle: list[_Worker] = []
        self._start_at = 0.0  # none starts soon after a failure

    def __len__(self) -> int:
        return len(self._all)

    def link(self, recipe: bytes, order: Order, batches: int) -> Done | None:
        """None if no process did it. `batches` are being linked just now, this one among them."""
        with self._lock:
            worker = self._idle.pop() if self._idle else None
            if batches > max(self._count, 1) and time.monotonic() >= self._start_at:
                self._count += 1
                threading.Thread(target=self._start, args=(recipe,), name="homonym-start", daemon=True).start()
        return self._use(worker, recipe, order) if worker else None

    def close(self) -> None:
        with self._lock:
            workers, self._all, self._idle, self._is_closed = self._all, [], [], True
        for worker in workers:
            worker.process.kill()  # first, since a thread may be reading from it
            worker.end()

    def _start(self, recipe: bytes) -> None:
        try:
            with self._lock:
                if self._is_closed:
                    return
                self._all.append(worker := _Worker())
        except OSError as error:
            self._failed(f"could not start ({error})")
        else:
            self._use(worker, recipe, Order([], [], {}))

    def _use(self, worker: _Worker, recipe: bytes, order: Order) -> Done | None:
        try:
            done, said = worker.link(recipe, pickle.dumps(order))
        except RecursionError:  # in pickling a document, so nothing was sent
            done, said = None, []
        except Exception:  # whatever it was, the pipes may hold half a message
            worker.end()
            with self._lock:
                if is_open := worker in self._all:
                    self._all.remove(worker)
            if is_open:
                self._failed(f"ended with status {worker.process.returncode}")
            return None
        with self._lock:
            self._idle += [worker] * (worker in self._all)
        for warning in said:  # last, since a filter may turn it into an error
            warnings.warn(warning, stacklevel=2)
        return done

    def _failed(self, how: str) -> None:
        with self._lock:
            self._count, self._start_at = self._count - 1, time.monotonic() + _SECONDS_AFTER_A_FAILURE
        warnings.warn(f"A linking process {how}. The server does its work meanwhile.", HomonymWarning, stacklevel=2)
