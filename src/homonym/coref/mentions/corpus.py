"""The mentions to cluster, gathered from batches of documents."""

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from homonym.coref.mentions.contexts import Mentions, Vocabulary, extract
from homonym.coref.mentions.vectors import Bags, Vectors, WordWeights, gather, weigh, weigh_words
from homonym.coref.ranges import Groups, group
from homonym.kernels.compiled import Floats, Ints, Longs
from homonym.names.finding.documents import read_documents
from homonym.names.finding.finder import Reading
from homonym.records import Document
from homonym.runtime.workspace import Shared, Workspace, discard, put_away
from homonym.storage.tables import Ragged, bounds_of, concatenate, take

T = TypeVar("T", bound=tuple[Any, ...])

_VOCABULARIES_PER_TASK = 16
_WORDS_AT_A_TIME = 50_000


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


def read_part(documents: Sequence[Document], folder: Path | None = None, reading: Reading | None = None) -> Part:
    """Every document must have its `mentions`. With a folder, the part's arrays are left there."""
    mentions, bags, vocabulary = extract(documents, reading or read_documents(documents))
    return Part(put_away(mentions, folder), put_away(bags, folder), put_away(vocabulary, folder), len(mentions.start))


def join_parts(parts: Sequence[Part], space: Workspace) -> Corpus:
    parts = parts or [read_part([], space.bulk_folder)]
    mentions = space.stack(pieces := [part.mentions for part in parts])
    discard(pieces)
    return Corpus(mentions, [part.bags for part in parts], [part.vocabulary for part in parts])


def vectors_of(corpus: Corpus, space: Workspace, *, by_name: bool = True) -> tuple[Vectors, Floats, Corpus]:
    """The vectors, their lengths, and the corpus in one piece. Its parts' files are gone then.

    A term's rarity is that among the mentions of one name, and in its language. If not `by_name`, it is that in the
    whole collection.
    """
    bags, vocabulary = space.stack(corpus.bags), merge_vocabularies(corpus.vocabularies, space)
    discard(corpus.bags)
    corpus.bags.clear()
    blocks, words = space.call(_blocks_and_words, corpus.mentions, vocabulary, by_name)
    return *weigh(bags, blocks, words, space), Corpus(corpus.mentions, [Shared(bags)], [Shared(vocabulary)])


def number_names(mentions: Mentions) -> tuple[Ints, Groups]:
    """Each mention's name, and each name's mentions."""
    distinct, name = np.unique(mentions.exact, return_inverse=True)
    return name.astype(np.int32), group(name, len(distinct))


def _blocks_and_words(mentions: Mentions, vocabulary: Vocabulary, by_name: bool) -> tuple[Groups, WordWeights | None]:
    if by_name:
        return number_names(mentions)[1], _word_weights(vocabulary)
    return group(np.zeros(len(mentions.start), np.int32), 1), None


def _word_weights(vocabulary: Vocabulary) -> WordWeights:
    bounds, characters = vocabulary.spellings
    pieces = (bounds[low : low + _WORDS_AT_A_TIME + 1] for low in range(0, max(len(bounds) - 1, 1), _WORDS_AT_A_TIME))
    weights = np.concatenate([weigh_words(characters, piece[:-1], piece[1:]) for piece in pieces])
    return WordWeights(vocabulary.terms[weights < 1], weights[weights < 1])


def join(tables: Sequence[T]) -> T:
    """Tables of columns, one under another."""
    return type(tables[0])(*map(concatenate, zip(*tables, strict=True)))


def select(table: T, rows: Longs) -> T:
    return type(table)(*(take(column, rows) for column in table))


def join_bags(parts: Sequence[Bags]) -> Bags:
    bounds, terms = concatenate([Ragged(part.bounds, part.terms) for part in parts])
    return Bags(bounds, terms, np.concatenate([part.counts for part in parts]))


def select_bags(bags: Bags, rows: Longs) -> Bags:
    return gather(bags.as_vectors(), rows)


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
