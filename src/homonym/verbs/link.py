"""Link a stream of documents, in order, on all workers."""

import functools
from collections.abc import Iterator
from pathlib import Path

from homonym.errors import SettingsError
from homonym.formats.documents import Inputs, ReadOptions, output_format, write
from homonym.formats.inputs import paths_among, with_paths_listed
from homonym.formats.results import Results
from homonym.linking.linker import Request
from homonym.linking.runs.batches import Linker
from homonym.linking.runs.streams import Resources, is_worth_keeping, link_stream, open_linking
from homonym.model.model import Model, load
from homonym.runtime.outputs import is_file, write_in_task
from homonym.storage.files import PathLike, refuse_to_overwrite
from homonym.verbs.deciding import deciding


def link(
    model: PathLike | Model,
    inputs: Inputs,
    output: PathLike | None = None,
    *,
    decisions: Inputs | None = None,
    top: int = 0,
    explain: bool = False,
    threshold: float | None = None,
    format: str | None = None,
    options: ReadOptions | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    work_dir: PathLike | None = None,
    memory: str | int | None = None,
    seed: int = 0,
) -> Results:
    """Link files, folders and documents. With an `output` (`-` is standard output) they are streamed to it, and the
    result is empty. A long run from files to a file resumes if it was stopped. No `seed` changes an answer."""
    model, request = load(model), Request(top, explain, threshold)
    if seed < 0:
        raise SettingsError(f"--seed must be 0 or more; found {seed}.")
    inputs = with_paths_listed(inputs)
    refuse_to_overwrite(output, [*paths_among(inputs), *paths_among(decisions), model.folder])
    resources, to_file = Resources(workers, scheduler, work_dir, memory), output is not None and is_file(output)
    kept_as = output if to_file and is_worth_keeping(inputs, scheduler) else None
    with deciding(model, decisions, inputs, options, request) as run:
        return _link(run.linker, run.inputs, output, request, format, run.options, resources, kept_as)


def _link(
    linker: Linker,
    inputs: Inputs,
    output: PathLike | None,
    request: Request,
    format: str | None,
    options: ReadOptions | None,
    resources: Resources,
    kept_as: PathLike | None,
) -> Results:
    if kept_as is None and resources.scheduler is None:
        documents = link_stream(linker, inputs, request, options, resources)
        if output is None:
            return Results(documents)
        write(documents, output, format=format)
        return Results()

    from homonym.formats.batches.joining import documents_in, write_shards
    from homonym.linking.runs.shards import link_shards

    format = output_format(output, format)
    with open_linking(linker, inputs, request, options, resources, kept_as) as job:
        shards = link_shards(job, linker, request, inputs, options)
        if output is None:
            return Results(documents_in(_deleted_after_use(shards)))
        if is_file(output):
            write_in_task(job.executor, output, functools.partial(write_shards, list(shards), format))
        else:
            write_shards(_deleted_after_use(shards), format, output)
    return Results()


def _deleted_after_use(shards: Iterator[Path]) -> Iterator[Path]:
    for shard in shards:
        yield shard
        shard.unlink()
