"""Who appears with whom in some results."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any, get_type_hints

from homonym.errors import SettingsError
from homonym.formats.documents import Inputs, ReadOptions, read_located, total_size
from homonym.formats.graphs import Edge, gexf, graphml
from homonym.formats.inputs import paths_among, with_paths_listed
from homonym.formats.options import TABLE_FORMATS, check_choice
from homonym.formats.writers import RECORD_FORMATS, named_format, write_json, write_table, writing
from homonym.indexing.company import WITHIN, Graph
from homonym.indexing.register import open_register
from homonym.runtime.progress import Advance, progress
from homonym.storage.files import PathLike, refuse_to_overwrite

GRAPH_FORMATS = ("gexf", "graphml", *RECORD_FORMATS)


def graph(
    inputs: Inputs,
    output: PathLike | None = None,
    *,
    within: str = "passage",
    min_weight: int = 1,
    type: str | Sequence[str] | None = None,
    format: str | None = None,
    options: ReadOptions | None = None,
) -> list[dict[str, Any]]:
    """The pairs of entities in the output of `link`, `cluster` or `resolve`, weighted by the passages that they share.

    With an `output` (`-` is standard output) they are written as a graph or a table, and the result is empty.
    """
    check_choice("--within", within, WITHIN)
    if min_weight < 1:
        raise SettingsError(f"--min-weight must be 1 or more; found {min_weight}.")
    inputs = with_paths_listed(inputs)
    refuse_to_overwrite(output, paths_among(inputs))
    format = named_format(output, format, GRAPH_FORMATS)
    with contextlib.nullcontext() if output is None else writing(output) as stream, open_register(type) as register:
        made = Graph(register, within)
        with progress("Reading", total_size(inputs)) as advance:
            for located in read_located(inputs, options, advance):
                made.add(located.record)
        ordered = made.connect(min_weight)
        with progress("Writing", made.size) as advance:
            edges = _counted(ordered, advance)
            if stream is None:
                return [edge._asdict() for edge in edges]
            if format in TABLE_FORMATS:
                write_table(get_type_hints(Edge), edges, stream, format, "edges")
            elif format in RECORD_FORMATS:
                write_json(map(Edge._asdict, edges), stream, format)
            else:
                stream.writelines(map(str.encode, (gexf if format == "gexf" else graphml)(*made.nodes(), edges)))
    return []


def _counted(edges: Iterator[Edge], advance: Advance) -> Iterator[Edge]:
    for edge in edges:
        yield edge
        advance(1)
