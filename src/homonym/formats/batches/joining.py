"""A run's output, from the shards that its tasks wrote: tables with the column `records`."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from homonym.formats.batches.reading import Stored
from homonym.formats.documents import write
from homonym.records import Document
from homonym.storage.files import PathLike, open_output
from homonym.storage.tables import load


def write_shards(shards: Iterable[Path], format: str, output: PathLike) -> None:
    if format != "jsonl":
        write(documents_in(shards), output, format=format)
        return
    with open_output(output) as stream:
        for shard in shards:
            stream.write(load(shard, "records")["json"].values.data)


def documents_in(shards: Iterable[Path]) -> Iterator[Document]:
    return (document for shard in shards for document in Stored("", [shard]))
