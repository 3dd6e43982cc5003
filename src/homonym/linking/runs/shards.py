"""Linking through scratch files: for a long run that must survive a kill, and for a cluster's workers."""

import functools
from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from homonym.formats.batches.chunks import Batch, document_size, records_table
from homonym.formats.batches.reading import read_documents
from homonym.formats.documents import Inputs, ReadOptions, total_size
from homonym.linking.linker import Request
from homonym.linking.runs import batches
from homonym.linking.runs.batches import Linker, Unknown, link_batch, without_clusters
from homonym.records import Located
from homonym.runtime.job import Job, bundles
from homonym.runtime.progress import progress
from homonym.storage.tables import Table, concatenate, from_strings, load, to_strings

_BATCHES_PER_SHARD = 5


def link_shards(
    job: Job,
    linker: Linker,
    request: Request,
    inputs: Inputs,
    options: ReadOptions | None,
    *,
    unclustered: bool = False,
) -> Iterator[Path]:
    """Chunks of linked documents, in order. A parsed input is deleted once it is linked, unless the job may resume."""
    spent: deque[list[Path]] = deque()
    unknown = Unknown()
    with progress("Linking", total_size(inputs)) as advance:
        pending = read_documents(job.executor, job.folder / "read", inputs, options, batches.BATCH_CHARACTERS, advance)

        def shards() -> Iterator[list[Batch]]:
            for shard in bundles(pending, _BATCHES_PER_SHARD):
                spent.append([path for batch in shard for path in batch.spent])
                yield shard

        for path in job.stream("Linking", functools.partial(_link_shard, linker, request, unclustered), shards()):
            for chunk in spent.popleft():
                if not job.resumes:
                    chunk.unlink()
            noted = load(path, "unknown")
            unknown.add(to_strings(noted["first"])[0], int(noted["count"][0]))
            yield path
    unknown.warn()


def _link_shard(linker: Linker, request: Request, unclustered: bool, shard: Sequence[Batch]) -> Table:
    unknown, tables = Unknown(), []
    for batch in map(Batch.open, shard):
        documents, first, count = link_batch(linker, request, batch)
        unknown.add(first, count)
        answers = map(without_clusters, documents) if unclustered else documents
        tables.append(records_table(list(map(Located, (place for place, _ in batch), answers)), document_size))
    noted = {"first": from_strings([unknown.first]), "count": np.array([unknown.count])}
    return {"records": concatenate(tables), "unknown": noted}
