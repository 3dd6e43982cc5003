"""Linking for many callers at once, off the event loop.

A call to the linker has a fixed cost, so short requests that arrive while it is busy go through it together.
Long ones have threads of their own, and so never hold up the short ones.
"""

import asyncio
import collections
import functools
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, TypeVar

from fastapi import Response

from homonym.apps.server.catalogue import Catalogue, Watcher
from homonym.apps.server.limits import PLAIN_TOP, check_size
from homonym.apps.server.metrics import Metrics
from homonym.apps.server.settings import Settings
from homonym.model.model import Model
from homonym.records import Document

T = TypeVar("T")

_SHORT_BYTES = 20_000  # a request that is parsed on the event loop
# In characters of plain text, as `check_size` counts them:
_SHORT, _WORTH_A_THREAD, _FULL_BATCH = 100_000, 50_000, 200_000


class Options(NamedTuple):
    top: int = 0
    explain: bool = False
    threshold: float | None = None


class Job(NamedTuple):
    """Checked documents to link, and how to turn the linked ones into the protocol's reply."""

    documents: list[Document]
    options: Options
    reply: Callable[[Catalogue, list[Document]], Response]


class _Waiting(NamedTuple):
    job: Job
    size: int
    answer: "asyncio.Future[Response]"


class Service:
    def __init__(self, model: Model, settings: Settings) -> None:
        self.settings = settings
        self.watcher = Watcher(model, settings.iri_prefix)
        self.metrics = Metrics(self.watcher)
        self._workers = settings.workers or os.cpu_count() or 1
        self._short, self._long = (ThreadPoolExecutor(self._workers, f"homonym-{lane}") for lane in ("short", "long"))
        self._queue: collections.deque[_Waiting] = collections.deque()
        self._queued_size = self._running = 0

    async def answer(self, parse: Callable[[], Job], size: int) -> Response:
        """Parse a request of `size` bytes, and link it."""
        loop = asyncio.get_running_loop()
        job, work = _sized(parse) if size <= _SHORT_BYTES else await loop.run_in_executor(self._long, _sized, parse)
        if work > _SHORT:
            return await self.at_length(lambda catalogue: job.reply(catalogue, self._link(catalogue, [job])[0]))
        waiting = _Waiting(job, work, loop.create_future())
        self._queue.append(waiting)
        self._queued_size += work
        loop.call_soon(self._dispatch)  # after the requests that came with this one
        return await waiting.answer

    async def briefly(self, work: Callable[[Catalogue], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._short, lambda: work(self.watcher.current()))

    async def at_length(self, work: Callable[[Catalogue], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._long, lambda: work(self.watcher.current()))

    def close(self) -> None:
        for pool in (self._short, self._long):
            pool.shutdown(wait=False, cancel_futures=True)

    def _dispatch(self) -> None:
        while self._queue and self._running < self._workers:
            if self._running and self._queued_size < _WORTH_A_THREAD:
                return
            batch, size = [], 0
            while self._queue and size < _FULL_BATCH:
                batch.append(self._queue.popleft())
                size += batch[-1].size
            self._queued_size -= size
            self._running += 1
            done = asyncio.get_running_loop().run_in_executor(self._short, self._run, [each.job for each in batch])
            done.add_done_callback(functools.partial(self._deliver, batch))

    def _deliver(self, batch: list[_Waiting], done: "asyncio.Future[list[Response | Exception]]") -> None:
        self._running -= 1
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
            return [job.reply(catalogue, linked) for job, linked in zip(jobs, self._link(catalogue, jobs), strict=True)]
        except Exception as error:  # one caller's failure must not reach the others
            return [error] if len(jobs) == 1 else [self._replies(catalogue, [job])[0] for job in jobs]

    def _link(self, catalogue: Catalogue, jobs: list[Job]) -> list[list[Document]]:
        documents = [document for job in jobs for document in job.documents]
        linked = catalogue.model.link_batch(documents, **jobs[0].options._asdict()) if documents else []
        self.metrics.count_batch(linked)
        stream = iter(linked)
        return [[next(stream) for _ in job.documents] for job in jobs]


def _sized(parse: Callable[[], Job]) -> tuple[Job, int]:
    job = parse()
    return job, check_size(job.documents, detailed=job.options.explain or job.options.top > PLAIN_TOP)
