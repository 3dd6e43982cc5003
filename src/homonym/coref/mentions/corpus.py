"""The mentions to cluster, gathered from batches of documents."""

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from homonym.coref.mentions.contexts import Mentions, Vocabulary, extract
from homonym.coref.mentions.vectors import Bags
from homonym.kernels.compiled import Longs
from homonym.records import Document
from homonym.runtime.workspace import Shared, Workspace, discard, put_away
from homonym.storage.tables import Ragged, bounds_of, concatenate, take

T = TypeVar("T", bound=tuple[Any, ...])

_VOCABULARIES_PER_TASK = 32


class Part(NamedTuple):
    """One batch's share of a corpus."""

    mentions: Shared[Mentions]
    bags: Shared[Bags]
    vocabulary: Shared[Vocabulary]
    size: int  # in mentions


class Corpus(NamedTuple):
    mentions: Mentions
    bags: list[Shared[Bags]]
    vocabularies: list[Shared[Vocabulary]]


def read_part(documents: Sequence[Document], folder: Path | None = None) -> Part:
    """Every document must have its `mentions`. With a folder, the part's arrays are left there."""
    mentions, bags, vocabulary = extract(documents)
    return Part(put_away(mentions, folder), put_away(bags, folder), put_away(vocabulary, folder), len(mentions.start))


def join_parts(parts: Sequence[Part], space: Workspace) -> Corpus:
    parts = parts or [read_part([], space.bulk_folder)]
    mentions = space.stack(pieces := [part.mentions for part in parts])
    discard(pieces)
    return Corpus(mentions, [part.bags for part in parts], [part.vocabulary for part in parts])


def join(tables: Sequence[T]) -> T:
    """Tables of columns, one under another."""
    return type(tables[0])(*map(concatenate, zip(*tables, strict=True)))


def select(table: T, rows: Longs) -> T:
    return type(table)(*(take(column, rows) for column in table))


def select_bags(bags: Bags, rows: Longs) -> Bags:
    terms, counts = (take(Ragged(bags.bounds, column), rows) for column in (bags.terms, bags.counts))
    return Bags(terms.bounds, terms.values, counts.values, bags.frames[rows])


def merge_vocabularies(parts: Sequence[Shared[Vocabulary]], space: Workspace) -> Vocabulary:
    """Each term once, in rising order, with its first spelling."""
    while len(parts) > _VOCABULARIES_PER_TASK:
        shares = (parts[i : i + _VOCABULARIES_PER_TASK] for i in range(0, len(parts), _VOCABULARIES_PER_TASK))
        parts = list(space.executor.map(functools.partial(_merge_share, space.bulk_folder), shares))
    return space.call(_merge, parts)


def _merge_share(folder: Path | None, parts: Sequence[Shared[Vocabulary]]) -> Shared[Vocabulary]:
    return put_away(_merge(parts), folder)


def _merge(parts: Sequence[Shared[Vocabulary]]) -> Vocabulary:
    opened = [part.open() for part in parts]
    bounds = bounds_of(np.array([len(part.terms) for part in opened]))
    first = np.sort(np.unique(np.concatenate([part.terms for part in opened]), return_index=True)[1])
    shares = np.split(first, np.searchsorted(first, bounds[1:-1]))
    merged = join([select(part, rows - start) for part, rows, start in zip(opened, shares, bounds, strict=False)])
    return select(merged, np.argsort(merged.terms))
