"""An entry for each entity in some results."""

import contextlib
from collections.abc import Sequence
from typing import Any

from homonym.formats.documents import Inputs, ReadOptions, read_located, total_size
from homonym.formats.inputs import paths_among, with_paths_listed
from homonym.formats.options import TABLE_FORMATS
from homonym.formats.writers import RECORD_FORMATS, named_format, write_json, write_table, writing
from homonym.indexing.book import write_book
from homonym.indexing.entries import Index
from homonym.indexing.register import open_register
from homonym.runtime.progress import progress
from homonym.storage.files import PathLike, refuse_to_overwrite

INDEX_FORMATS = ("html", *RECORD_FORMATS)


def index(
    inputs: Inputs,
    output: PathLike | None = None,
    *,
    type: str | Sequence[str] | None = None,
    format: str | None = None,
    options: ReadOptions | None = None,
) -> list[dict[str, Any]]:
    """The entities in the output of `link`, `cluster` or `resolve`, with their variants, documents and pages.

    With an `output` (`-` is standard output) they are written as a page or a table, and the result is empty.
    """
    inputs = with_paths_listed(inputs)
    refuse_to_overwrite(output, paths_among(inputs))
    format = named_format(output, format, INDEX_FORMATS)
    with contextlib.nullcontext() if output is None else writing(output) as stream, open_register(type) as register:
        made = Index(register)
        with progress("Reading", total_size(inputs)) as advance:
            for located in read_located(inputs, options, advance):
                made.add(located.record)
        made.sort()
        with progress("Writing", made.size) as advance:
            if stream is None:
                return list(made.records(advance))
            if format == "html":
                write_book(made, stream, advance)
            elif format in TABLE_FORMATS:
                write_table(*made.table(advance), stream, format, "index")
            else:
                write_json(made.records(advance), stream, format)
    return []
