"""Linking for many callers at once, off the event loop.

A call to the linker has a fixed cost, so short requests that arrive while it is busy go through it together, on
a process of `workers.py` if there is one. Long ones have threads of their own, and so never hold up the short ones.
"""

import asyncio
import collections
import functools
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, TypeVar

from fastapi import Response

from homonym.apps.server.catalogue import Catalogue, Watcher
from homonym.apps.server.limits import PLAIN_TOP, check_size
from homonym.apps.server.metrics import Metrics
from homonym.apps.server.settings import Settings
from homonym.apps.server.worker import Order, link_order
from homonym.apps.server.workers import Workers
from homonym.model.model import Model
from homonym.records import Document
from homonym.runtime.executor import cores

T = TypeVar("T")

_SHORT_BYTES = 20_000  # a request that is parsed on the event loop
# In characters of plain text, as `check_size` counts them:
_SHORT, _WORTH_A_WORKER, _FULL_BATCH = 100_000, 25_000, 200_000
_SECONDS_TO_GATHER = 0.008  # about a call's fixed cost


class Options(NamedTuple):
    top: int = 0
    explain: bool = False
    threshold: float | None = None


class Job(NamedTuple):
    """Checked documents to link, and how to turn the linked ones into the protocol's reply."""

    documents: list[Document]
    options: Options
    reply: Callable[[Catalogue, list[Document]], Response]
    as_json: bool = False  # whether `reply` only encodes the documents, and so may get them encoded


class _Waiting(NamedTuple):
    job: Job
    size: int
    answer: "asyncio.Future[Response]"


class _Load(NamedTuple):
    requests: int
    size: int

    def plus(self, requests: int, size: int) -> "_Load":
        return _Load(self.requests + requests, self.size + size)


class Service:
    def __init__(self, model: Model, settings: Settings) -> None:
        self.settings = settings
        self.watcher = Watcher(model, settings.iri_prefix)
        self._workers = settings.workers or cores()
        self._processes = Workers()
        self.metrics = Metrics(self.watcher, self._processes)
        self._short, self._long = (ThreadPoolExecutor(self._workers, f"homonym-{lane}") for lane in ("short", "long"))
        self._queue: collections.deque[_Waiting] = collections.deque()
        self._running = 0  # batches
        self._crowd = self._in_hand = _Load(0, 0)  # short requests: when the last batch ended, and now
        self._gathering: asyncio.TimerHandle | None = None

    async def answer(self, parse: Callable[[], Job], size: int) -> Response:
        """Parse a request of `size` bytes, and link it."""
        loop = asyncio.get_running_loop()
        job, work = _sized(parse) if size <= _SHORT_BYTES else await loop.run_in_executor(self._long, _sized, parse)
        if work > _SHORT:
            return await self.at_length(lambda catalogue: job.reply(catalogue, self._link(catalogue, [job])[0]))
        waiting = _Waiting(job, work, loop.create_future())
        self._queue.append(waiting)
        self._in_hand = self._in_hand.plus(1, work)
        loop.call_soon(self._dispatch)  # after the requests that came with this one
        return await waiting.answer

    async def briefly(self, work: Callable[[Catalogue], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._short, lambda: work(self.watcher.current()))

    async def at_length(self, work: Callable[[Catalogue], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._long, lambda: work(self.watcher.current()))

    def close(self) -> None:
        for pool in (self._short, self._long):
            pool.shutdown(wait=False, cancel_futures=True)
        self._processes.close()

    def _dispatch(self, waited: bool = False) -> None:
        """Share the callers evenly. Those just answered are likely to ask again, so a batch waits a moment for them."""
        crowd = max(self._crowd, self._in_hand)
        batches = min(max(crowd.size // _WORTH_A_WORKER, 1), self._workers)
        share = max(crowd.requests // batches, 1)
        if waited:
            self._gathering = None
        while self._queue and self._running < batches:
            if len(self._queue) < share and not waited:
                loop = asyncio.get_running_loop()
                self._gathering = self._gathering or loop.call_later(_SECONDS_TO_GATHER, self._dispatch, True)
                return
            if self._gathering:
                self._gathering.cancel()
            batch, size, self._gathering = list[_Waiting](), 0, None
            while self._queue and size < _FULL_BATCH and len(batch) <= share:
                batch.append(self._queue.popleft())
                size += batch[-1].size
            self._running += 1
            done = asyncio.get_running_loop().run_in_executor(self._short, self._run, [each.job for each in batch])
            done.add_done_callback(functools.partial(self._deliver, batch))

    def _deliver(self, batch: list[_Waiting], done: "asyncio.Future[list[Response | Exception]]") -> None:
        self._running -= 1
        self._crowd, self._in_hand = self._in_hand, self._in_hand.plus(-len(batch), -sum(each.size for each in batch))
        if done.cancelled():
            return
        error = done.exception()
        for waiting, outcome in zip(batch, [error] * len(batch) if error else done.result(), strict=True):
            if waiting.answer.done():
                continue
            if isinstance(outcome, Response):
                waiting.answer.set_result(outcome)
            else:
                waiting.answer.set_exception(outcome)
        self._dispatch()

    def _run(self, jobs: list[Job]) -> list[Response | Exception]:
        catalogue = self.watcher.current()
        outcomes: dict[int, Response | Exception] = {}
        for options in {job.options for job in jobs}:
            alike = {number: job for number, job in enumerate(jobs) if job.options == options}
            outcomes.update(zip(alike, self._replies(catalogue, list(alike.values())), strict=True))
        return [outcomes[number] for number in range(len(jobs))]

    def _replies(self, catalogue: Catalogue, jobs: list[Job]) -> list[Response | Exception]:
        try:
            linked = self._link(catalogue, jobs, short=True)
            return [job.reply(catalogue, documents) for job, documents in zip(jobs, linked, strict=True)]
        except Exception as error:  # one caller's failure must not reach the others
            return [error] if len(jobs) == 1 else [self._replies(catalogue, [job])[0] for job in jobs]

    def _link(self, catalogue: Catalogue, jobs: list[Job], *, short: bool = False) -> list[list[Document]]:
        documents = [document for job in jobs for document in job.documents]
        order = Order(documents, [job.as_json for job in jobs for _ in job.documents], jobs[0].options._asdict())
        done = self._processes.link(catalogue.recipe, order, self._running) if short and documents else None
        done = done or link_order(catalogue.model, order)
        self.metrics.count_batch(len(documents), done.linked, done.nil)
        stream = iter(done.documents)
        return [[next(stream) for _ in job.documents] for job in jobs]


def _sized(parse: Callable[[], Job]) -> tuple[Job, int]:
    job = parse()
    return job, check_size(job.documents, detailed=job.options.explain or job.options.top > PLAIN_TOP)
