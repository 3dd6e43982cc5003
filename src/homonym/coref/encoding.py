"""Encoding each distinct name once, and a context where its name leaves doubt.

Each text is encoded alone, so its vector depends on nothing else in the run.
"""

import functools
import hashlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from homonym.coref.blocking.collection import MentionIndex, index_mentions
from homonym.coref.blocking.meanings import Codebook, Encoded, chain_keys
from homonym.coref.blocking.names import NAME_FEATURES
from homonym.coref.mentions.contexts import Mentions
from homonym.coref.mentions.spans import open_mentions
from homonym.coref.mentions.vectors import Vectors
from homonym.coref.ranges import marked
from homonym.coref.scoring.factors import Layers, chances
from homonym.kernels.compiled import Floats, Longs
from homonym.meaning.encoder import Encoder, Passage
from homonym.meaning.nearest import Codes, to_codes
from homonym.records import Document
from homonym.runtime.progress import progress
from homonym.runtime.workspace import Shared, Sink, Workspace
from homonym.storage.tables import Ragged, cut, is_intact, load, save, take, to_strings

_REACH, _LETTERS = 32, 256  # word pieces on each side of a name, and the most that they span
# A name leaves doubt if the chance that two documents mean the same by it is below this.
_SURE_IN_SEVERAL_DOCUMENTS, _SURE_IN_ONE = 0.9, 0.7
_LOWER_CASE = [feature.name for feature in NAME_FEATURES].index("lower_case")
_NAMES_PER_TASK, _CONTEXTS_PER_TASK = 500, 100

# What opens a batch of a run's documents, and the range of its mentions.
Source = tuple[Callable[[], Sequence[Document]], int, int]


class Run(NamedTuple):
    """The documents at hand. A state keeps no text, so its earlier mentions get no more contexts."""

    sources: Sequence[Source]
    rows: Longs | None = None  # of their mentions among all
    known: Encoded | None = None
    folder: Path | None = None  # where finished work outlives a killed run


def encode_run(
    encoder: Encoder, bearers: Layers, mentions: Mentions, vectors: tuple[Vectors, Floats], run: Run, space: Workspace
) -> Encoded:
    if not len(mentions.start):
        return _nothing(encoder)
    with progress("Choosing what to encode"):
        indexed = index_mentions(mentions, *vectors, space.call(marked, len(mentions.start), run.rows), space)
    return encode(encoder, bearers, indexed, mentions, run, space)


def encode(
    encoder: Encoder, bearers: Layers, indexed: MentionIndex, mentions: Mentions, run: Run, space: Workspace
) -> Encoded:
    known = run.known or _nothing(encoder)
    name_keys, names = space.call(_new_names, mentions, known.names.keys)
    keys, wanted = space.call(_new_contexts, bearers, indexed, mentions, run.rows, known.contexts.keys)
    of_names, of_contexts = (space.sink((len(each), encoder.width), np.int8) for each in (name_keys, keys))
    with progress("Encoding names", len(name_keys)) as advance:
        task = functools.partial(_encode_names, encoder, space.share(names), of_names, run.folder)
        for count in space.executor.map(task, range(0, len(name_keys), _NAMES_PER_TASK)):
            advance(count)
    jobs = [
        (open_batch, first, start, min(start + _CONTEXTS_PER_TASK, stop))
        for open_batch, first, last in run.sources
        for low, stop in [np.searchsorted(wanted, (first, last)).tolist()]
        for start in range(low, stop, _CONTEXTS_PER_TASK)
    ]
    with progress("Encoding contexts", len(keys)) as advance:
        task = functools.partial(_encode_contexts, encoder, space.share(wanted), of_contexts, run.folder)
        for count in space.executor.map(task, jobs):
            advance(count)
    new = Encoded(Codebook(name_keys, space.collect(of_names)), Codebook(keys, space.collect(of_contexts)))
    return space.call(_merged, known, new, mentions)


def _nothing(encoder: Encoder) -> Encoded:
    empty = Codebook(np.zeros(0, np.int64), np.zeros((0, encoder.width), np.int8))
    return Encoded(empty, empty)


def _new_names(mentions: Mentions, known: Longs) -> tuple[Longs, Ragged]:
    keys, first = np.unique(mentions.exact, return_index=True)
    new = ~np.isin(keys, known)
    return keys[new], take(mentions.name, first[new])


def _new_contexts(
    bearers: Layers, indexed: MentionIndex, mentions: Mentions, rows: Longs | None, known: Longs
) -> tuple[Longs, Longs]:
    """The chains to encode, and their first mentions among the run's own. A phrase in lower case is always in doubt."""
    keys, name, own = chain_keys(mentions), indexed.profiles.name, slice(None) if rows is None else rows
    documents = np.bincount(name[np.unique(keys, return_index=True)[1]])
    sure = chances(bearers, indexed.usage) >= np.where(documents > 1, _SURE_IN_SEVERAL_DOCUMENTS, _SURE_IN_ONE)
    doubtful = ~sure | (indexed.usage[:, _LOWER_CASE] >= 0.5)
    keys, name = keys[own], name[own]
    first = np.sort(np.unique(keys, return_index=True)[1])
    first = first[doubtful[name[first]] & ~np.isin(keys[first], known)]
    return keys[first], first


def _encode_names(encoder: Encoder, shared: Shared[Ragged], sink: Sink, folder: Path | None, start: int) -> int:
    names = to_strings(cut(shared.open(), start, start + _NAMES_PER_TASK))
    with sink.rows(start, start + len(names)) as rows:
        rows[:] = _kept(folder, (encoder.identity.checksum, names), lambda: to_codes(encoder.names(names)))
    return len(names)


def _encode_contexts(
    encoder: Encoder,
    wanted: Shared[Longs],
    sink: Sink,
    folder: Path | None,
    job: tuple[Callable[[], Sequence[Document]], int, int, int],
) -> int:
    """The name is left out, since it is compared by itself."""
    open_batch, first, start, stop = job
    spans = [(d["text"], m["start"], m["end"]) for d in open_batch() for m in open_mentions(d)]
    passages = [
        Passage(text[max(low - _LETTERS, 0) : low], "", text[high : high + _LETTERS])
        for text, low, high in map(spans.__getitem__, (wanted.open()[start:stop] - first).tolist())
    ]
    has_words = np.array([[any(map(str.isalpha, passage.before + passage.after))] for passage in passages])
    with sink.rows(start, stop) as rows:
        inputs = encoder.identity.checksum, passages
        rows[:] = has_words * _kept(folder, inputs, lambda: to_codes(encoder.passages(passages, _REACH)[:, 0]))
    return len(passages)


def _kept(folder: Path | None, inputs: object, make: Callable[[], Codes]) -> Codes:
    if folder is None:
        return make()
    path = folder / f"encoded-{hashlib.sha256(ascii(inputs).encode()).hexdigest()[:32]}"
    if not (path.exists() and is_intact(path)):
        save(path, {"codes": make()})
    return np.array(load(path)["codes"])


def _merged(known: Encoded, new: Encoded, mentions: Mentions) -> Encoded:
    """Without what belonged to withdrawn documents."""
    books = []
    for old, added, used in zip(known, new, (mentions.exact, chain_keys(mentions)), strict=True):
        keys, codes = np.concatenate([old.keys, added.keys]), np.concatenate([old.codes, added.codes])
        order = np.argsort(keys)
        order = order[np.isin(keys[order], used)]
        books.append(Codebook(keys[order], codes[order]))
    return Encoded(*books)
