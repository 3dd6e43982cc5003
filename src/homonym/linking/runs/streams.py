"""The two ways to link many documents: straight through on threads, or as a job that can resume."""

import contextlib
import functools
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from homonym.formats.batches.chunks import document_size, in_batches
from homonym.formats.documents import Inputs, ReadOptions, read_located, total_size
from homonym.linking.linker import Request
from homonym.linking.runs import batches
from homonym.linking.runs.batches import Linker
from homonym.records import Document
from homonym.runtime.executor import open_executor
from homonym.runtime.progress import progress
from homonym.storage.files import PathLike

if TYPE_CHECKING:
    from homonym.runtime.job import Job

_LONG_INPUT = 8 * 10**6  # stored bytes; from here on, a run keeps its results as it goes
_TASK_MEMORY = 150 * 10**6
_DISK_PER_BYTE = 5  # of input: the results take about half of this, first as shards and then as the output


class Resources(NamedTuple):
    workers: int | None
    scheduler: str | None
    work_dir: PathLike | None
    memory: str | int | None


def is_worth_keeping(inputs: Inputs, scheduler: str | None) -> bool:
    """Whether a run that stops should be able to resume."""
    return (total_size(inputs) or 0) >= (_LONG_INPUT if scheduler is None else 1)


@contextlib.contextmanager
def open_linking(
    linker: Linker,
    inputs: Inputs,
    request: Request,
    options: ReadOptions | None,
    resources: Resources,
    kept_as: PathLike | None,
) -> Iterator["Job"]:
    """A job that a later run resumes, if it is kept under a name. Its folder's name is the run's fingerprint."""
    from homonym.formats.fingerprint import expanded_size, fingerprint
    from homonym.runtime.scratch import open_job, open_passing_job

    if kept_as is None:
        workers, scheduler, work_dir, _ = resources
        with open_executor(workers, scheduler) as executor, open_passing_job(executor, work_dir) as job:
            yield job
        return
    assert isinstance(inputs, list | tuple)
    stamp = fingerprint(inputs, (linker.digest, request, options or ReadOptions()))
    disk = expanded_size(inputs) * (_DISK_PER_BYTE + (resources.scheduler is not None))
    with open_job(kept_as, stamp, disk=disk, task_memory=_TASK_MEMORY, **resources._asdict()) as job:
        yield job


def link_stream(
    linker: Linker, inputs: Inputs, request: Request, options: ReadOptions | None, resources: Resources
) -> Iterator[Document]:
    """On threads, with no scratch files."""
    workers, unknown = resources.workers, batches.Unknown()
    if resources.memory is not None:
        from homonym.runtime.memory import threads_within

        workers = threads_within(resources.memory, workers, _TASK_MEMORY)
    with open_executor(workers) as executor, progress("Linking", total_size(inputs)) as advance:
        pending = in_batches(read_located(inputs, options, advance), document_size, batches.BATCH_CHARACTERS)
        for documents, first, count in executor.map(functools.partial(batches.link_batch, linker, request), pending):
            unknown.add(first, count)
            yield from documents
    unknown.warn()
