"""Each cluster's name, type, size and telling words."""

import itertools
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from homonym.coref.clusters.identity import id_text
from homonym.coref.mentions.contexts import Mentions, Vocabulary
from homonym.coref.mentions.vectors import HASH_MASK, TERM_BITS, WORDS, Vectors
from homonym.coref.ranges import Groups, group, spans
from homonym.kernels.compiled import Bytes, Ints, Longs
from homonym.names.finding.documents import TYPES
from homonym.names.parsing import CORE, TITLED, parse_strings
from homonym.storage.tables import (
    Ragged,
    from_strings,
    group_bounds,
    group_rows,
    group_sums,
    look_up,
    owners,
    positions,
    ranks,
    take,
    to_strings,
)
from homonym.text.kinds import PERSON

_TELLING_WORDS = 8
_SAMPLE = 300
_MENTIONS_AT_A_TIME = 10_000
# How many mentions of a shorter form one mention of a fuller form outweighs.
_FULL_PERSON, _FULL, _TITLED = 200, 4, 3
_SIGNATURE = 8  # a person's name in capitals counts that much less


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
    """The commonest full form: `Ysolde Brack` rather than a more frequent `Brack`, `Y. Brack` or `Miss Brack`."""
    written = [" ".join(name.split()) for name in to_strings(take(mentions.name, clusters.members))]
    uses = Counter(zip(owners(clusters.bounds).tolist(), written, strict=True))
    cluster, forms = np.array([cluster for cluster, _ in uses]), [form for _, form in uses]
    is_person = types[clusters.members[clusters.bounds[cluster]]] == TYPES.index("person")
    parsed = parse_strings(forms, np.where(is_person, PERSON, 0).astype(np.uint8))
    is_full = (group_sums(parsed.words["role"] == CORE, parsed.bounds) > 1) & ~np.array(list(map(str.islower, forms)))
    titled = parsed.traits & TITLED != 0
    fullness = np.where(
        is_full, np.where(is_person, _FULL_PERSON / (1 + 2 * titled), _FULL), np.where(titled, _TITLED, 1)
    )
    fullness /= np.where(is_person & list(map(str.isupper, forms)), _SIGNATURE, 1)
    order = np.lexsort((-np.array(list(map(len, forms))), -fullness * list(uses.values()), cluster))
    return [forms[row] for row in order[group_bounds(cluster[order])[:-1]].tolist()]


def _telling_words(clusters: Groups, vectors: Vectors, vocabulary: Vocabulary) -> list[list[str]]:
    """The heaviest words of each cluster's summed TF-IDF vector."""
    sizes, cluster = np.diff(clusters.bounds), owners(clusters.bounds)
    sampled = ranks(clusters.bounds) % (sizes[cluster] // _SAMPLE + 1) == 0
    start, end = vectors.start[clusters.members[sampled]], vectors.end[clusters.members[sampled]]
    entries, owner = positions(start, end), np.repeat(cluster[sampled], end - start)
    kept = vectors.terms[entries] >> TERM_BITS == WORDS
    cells, cell = np.unique(owner[kept] << TERM_BITS | vectors.terms[entries[kept]], return_inverse=True)
    weights = np.bincount(cell, vectors.values[entries[kept]])
    order = np.lexsort((-weights, cells >> TERM_BITS))
    order = order[ranks(group_bounds(cells[order] >> TERM_BITS)) < _TELLING_WORDS]
    words = spell_words(vocabulary, cells[order] & HASH_MASK)
    bounds = group_rows(cells[order] >> TERM_BITS, len(sizes))
    return [words[start:end] for start, end in itertools.pairwise(bounds.tolist())]
