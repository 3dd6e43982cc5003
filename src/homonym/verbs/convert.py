"""From any format that homonym reads to any that it writes."""

from homonym.formats.documents import Inputs, ReadOptions, read_located, total_size, write
from homonym.formats.inputs import paths_among, with_paths_listed
from homonym.runtime.progress import progress
from homonym.storage.files import PathLike, refuse_to_overwrite


def convert(
    inputs: Inputs,
    output: PathLike,
    *,
    format: str | None = None,
    iri_prefix: str | None = None,
    options: ReadOptions | None = None,
) -> None:
    """Write the documents of `inputs`, with their mentions, to one file (`-` is standard output)."""
    inputs = with_paths_listed(inputs)
    refuse_to_overwrite(output, paths_among(inputs))
    with progress("Converting", total_size(inputs)) as advance:
        documents = (located.record for located in read_located(inputs, options, advance))
        write(documents, output, format=format, iri_prefix=iri_prefix)
