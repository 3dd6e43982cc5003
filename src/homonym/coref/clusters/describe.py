"""Each cluster's name, type, size and telling words."""

import itertools
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from homonym.coref.clusters.identity import id_text
from homonym.coref.mentions.contexts import Mentions, Vocabulary
from homonym.coref.mentions.vectors import HASH_MASK, TERM_BITS, WORDS, Vectors, gather
from homonym.coref.ranges import Groups, group, spans
from homonym.kernels.compiled import Bytes, Ints, Longs
from homonym.names.finding.documents import TYPES
from homonym.names.naming import choose_names
from homonym.storage.tables import (
    Ragged,
    from_strings,
    group_bounds,
    group_rows,
    look_up,
    owners,
    ranks,
    take,
    to_strings,
)

_TELLING_WORDS = 8
_SAMPLE = 300
_MENTIONS_AT_A_TIME = 10_000


def describe_clusters(
    ids: Longs, mentions: Mentions, vectors: Vectors, vocabulary: Vocabulary
) -> Iterator[dict[str, Any]]:
    """The largest first. `names` has the variants as they were written, the commonest first."""
    types = cluster_types(ids, mentions)
    for part in _largest_first(ids):
        written, own = (to_strings(take(column, part.members)) for column in (mentions.text, mentions.own_type))
        first, words = part.members[part.bounds[:-1]], _telling_words(part, vectors, vocabulary)
        names = _names(part, mentions, types)
        for number, (start, end) in enumerate(itertools.pairwise(part.bounds.tolist())):
            variants = Counter(" ".join(text.split()) for text in written[start:end])
            yield {
                "id": id_text(int(ids[first[number]])),
                "name": names[number],
                "type": Counter(own[start:end]).most_common(1)[0][0] or TYPES[types[first[number]]],
                "size": end - start,
                "words": words[number],
                "names": [name for name, _ in variants.most_common()],
            }


def cluster_types(ids: Longs, mentions: Mentions) -> Bytes:
    """For each mention, the place among the TYPES of the one that is likeliest over its whole cluster."""
    labels = np.unique(ids, return_inverse=True)[1]
    votes = np.stack([np.bincount(labels, column) for column in mentions.types.T], axis=1)
    return np.asarray(votes.argmax(axis=1).astype(np.uint8)[labels])


def name_clusters(ids: Longs, mentions: Mentions) -> Ragged:
    """For each mention, its cluster's name."""
    types, place = cluster_types(ids, mentions), np.empty(len(ids), np.int64)
    names: list[str] = []
    for part in _largest_first(ids):
        place[part.members] = len(names) + owners(part.bounds)
        names += _names(part, mentions, types)
    by_mention: Ragged = take(from_strings(names), place)
    return by_mention


def spell_words(vocabulary: Vocabulary, terms: Ints | Longs) -> list[str]:
    spellings = take(vocabulary.spellings, look_up(vocabulary.terms, terms))
    text = spellings.values.tobytes().decode("utf-32-le", "replace")
    return [text[start:end] for start, end in itertools.pairwise(spellings.bounds.tolist())]


def _largest_first(ids: Longs) -> Iterator[Groups]:
    """The clusters' mentions, a few clusters at a time."""
    _, labels, sizes = np.unique(ids, return_inverse=True, return_counts=True)
    clusters = group(np.argsort(np.argsort(-sizes, kind="stable"))[labels], len(sizes))
    for low, high in spans(clusters.bounds, _MENTIONS_AT_A_TIME):
        bounds = clusters.bounds[low : high + 1]
        yield Groups(bounds - bounds[0], clusters.members[bounds[0] : bounds[-1]])


def _names(clusters: Groups, mentions: Mentions, types: Bytes) -> list[str]:
    written = [" ".join(name.split()) for name in to_strings(take(mentions.name, clusters.members))]
    uses = Counter(zip(owners(clusters.bounds).tolist(), written, strict=True))
    return choose_names(uses, types[clusters.members[clusters.bounds[:-1]]] == TYPES.index("person"))


def _telling_words(clusters: Groups, vectors: Vectors, vocabulary: Vocabulary) -> list[list[str]]:
    """The heaviest words of each cluster's summed TF-IDF vector."""
    sizes, cluster = np.diff(clusters.bounds), owners(clusters.bounds)
    sampled = ranks(clusters.bounds) % (sizes[cluster] // _SAMPLE + 1) == 0
    bounds, terms, values = gather(vectors, clusters.members[sampled])
    kept, owner = terms >> TERM_BITS == WORDS, np.repeat(cluster[sampled], np.diff(bounds))
    cells, cell = np.unique(owner[kept] << TERM_BITS | terms[kept], return_inverse=True)
    weights = np.bincount(cell, values[kept])
    order = np.lexsort((-weights, cells >> TERM_BITS))
    order = order[ranks(group_bounds(cells[order] >> TERM_BITS)) < _TELLING_WORDS]
    words = spell_words(vocabulary, cells[order] & HASH_MASK)
    bounds = group_rows(cells[order] >> TERM_BITS, len(sizes))
    return [words[start:end] for start, end in itertools.pairwise(bounds.tolist())]
