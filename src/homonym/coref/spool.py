"""The documents of a run, which can be read only once, and wait until their mentions have clusters."""

import functools
import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Protocol

import numpy as np

from homonym.coref.clusters.answers import Answers
from homonym.coref.clusters.explanation import replace_reasons
from homonym.coref.clusters.identity import id_text
from homonym.coref.encoding import Source
from homonym.coref.mentions.corpus import Corpus, Part, join_parts, read_part
from homonym.coref.mentions.spans import open_mentions
from homonym.formats.batches.chunks import Batch, records_table
from homonym.formats.batches.joining import documents_in, write_shards
from homonym.formats.batches.reading import read_documents
from homonym.formats.documents import Inputs, ReadOptions, write
from homonym.names.finding import documents as finder
from homonym.names.finding.adaptation import Adaptation
from homonym.records import Document, Located, needs_search
from homonym.runtime.outputs import write_in_task
from homonym.runtime.progress import Advance
from homonym.runtime.workspace import Shared, Workspace, new_path
from homonym.storage.files import PathLike
from homonym.storage.tables import cut, save, to_strings

BATCH_CHARACTERS = 600_000

# A batch's documents, each with its `mentions`, or where they are.
_Kept = list[Document] | Path | Batch


class Editor(Protocol):
    """Changes documents before and after they are clustered."""

    def edit(self, given: Sequence[Document], documents: Sequence[Document]) -> list[Document]: ...

    def finish(self, documents: Iterable[Document]) -> Iterator[Document]: ...


class Spool:
    """Documents wait in memory only if the caller wants them back. On a cluster, only workers read and write them."""

    def __init__(self, space: Workspace, *, in_memory: bool, editor: Editor | None = None) -> None:
        self._editor = editor
        self._space, self._in_memory = space, in_memory and not space.executor.remote
        self._batches: list[tuple[_Kept, int, int]] = []  # with the range of its mentions

    def read(
        self,
        inputs: Inputs,
        options: ReadOptions | None = None,
        advance: Advance | None = None,
        adaptation: Adaptation | None = None,
    ) -> Corpus:
        space, parts, first = self._space, [], 0
        batches = read_documents(space.executor, new_path(space.folder, ""), inputs, options, BATCH_CHARACTERS, advance)
        task = functools.partial(
            _read, None if self._in_memory else space.folder, space.bulk_folder, adaptation, self._editor
        )
        for part, kept in space.executor.map(task, batches):
            parts.append(part)
            self._batches.append((kept, first, first + part.size))
            first += part.size
        return join_parts(parts, space)

    def sources(self) -> list[Source]:
        return [(functools.partial(_opened, kept), first, last) for kept, first, last in self._batches]

    def labelled(self, answers: Answers) -> Iterator[Document]:
        documents = (document for batch in self._batches for document in _labelled(answers, *batch))
        return self._editor.finish(documents) if self._editor else documents

    def write(self, answers: Answers, output: PathLike, format: str) -> None:
        space = self._space
        if not space.executor.remote:
            write(self.labelled(answers), output, format=format)
            return
        task = functools.partial(_write_shard, space.share(answers), space.folder, self._editor)
        shards = list(space.executor.map(task, self._batches))
        write_in_task(space.executor, output, functools.partial(write_shards, shards, format))


def _read(
    spool: Path | None, bulk: Path | None, adaptation: Adaptation | None, editor: Editor | None, batch: Batch
) -> tuple[Part, _Kept]:
    given = [located.record for located in batch.open()]
    reading = finder.read_documents(given, adaptation)
    documents = finder.with_names(given, reading)
    documents = editor.edit(given, documents) if editor else documents
    kept: _Kept = documents
    if batch.records is None and editor is None and not any(map(needs_search, given)):
        kept = batch
    elif spool is not None:
        kept = _saved(documents, spool)
    return read_part(documents, bulk, reading), kept


def _opened(kept: _Kept) -> list[Document]:
    """Copies, which the caller may change."""
    if isinstance(kept, Path):
        return list(documents_in([kept]))
    if isinstance(kept, Batch):
        return [located.record for located in kept.open()]
    return [document | {"mentions": [dict(mention) for mention in document["mentions"]]} for document in kept]


def _saved(documents: Iterable[Document], folder: Path | None) -> Path:
    records = [Located("", document) for document in documents]
    save(path := new_path(folder, ".table"), {"records": records_table(records, len)})
    return path


def _labelled(answers: Answers, kept: _Kept, first: int, last: int) -> Iterator[Document]:
    scores = answers.scores[first:last].astype(np.float64).round(4).tolist()
    found = zip(map(id_text, answers.ids[first:last].tolist()), scores, answers.types[first:last].tolist(), strict=True)
    explanations = answers.explanations and iter(to_strings(cut(answers.explanations, first, last)))
    for document in _opened(kept):
        text = document["text"]
        for mention, (name, score, type_) in zip(open_mentions(document), found, strict=False):
            mention["text"] = text[mention["start"] : mention["end"]]
            mention["type"] = mention.get("type") or finder.TYPES[type_]
            if "cluster" in mention:  # these were said of an earlier run's cluster
                mention.pop("decided", None)
                mention.pop("entity_name", None)
            mention["cluster"], mention["cluster_score"] = name, score
            if explanations is not None or "explanation" in mention:
                replace_reasons(mention, json.loads(next(explanations)) if explanations else [])
        yield document


def _write_shard(
    answers: Shared[Answers], folder: Path | None, editor: Editor | None, batch: tuple[_Kept, int, int]
) -> Path:
    documents = _labelled(answers.open(), *batch)
    return _saved(editor.finish(documents) if editor else documents, folder)
