"""Each cluster's name, size and telling words."""

import itertools
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from homonym.coref.clusters.identity import id_text
from homonym.coref.mentions.contexts import Mentions, Vocabulary
from homonym.coref.mentions.vectors import TERM_BITS, WORDS, Vectors
from homonym.coref.ranges import Groups, group, spans
from homonym.kernels.compiled import Longs
from homonym.storage.tables import group_bounds, group_rows, look_up, owners, positions, ranks, take, to_strings

_TELLING_WORDS = 8
_SAMPLE = 300
_MENTIONS_AT_A_TIME = 10_000


def describe_clusters(
    ids: Longs, mentions: Mentions, vectors: Vectors, vocabulary: Vocabulary
) -> Iterator[dict[str, Any]]:
    """The largest first. A name is the most frequent of the full names; `names` has them all, as they were written."""
    distinct, labels, sizes = np.unique(ids, return_inverse=True, return_counts=True)
    order = np.argsort(-sizes, kind="stable")
    clusters = group(np.argsort(order)[labels], len(order))
    for low, high in spans(clusters.bounds, _MENTIONS_AT_A_TIME):
        bounds = clusters.bounds[low : high + 1]
        part = Groups(bounds - bounds[0], clusters.members[bounds[0] : bounds[-1]])
        written, full = (to_strings(take(column, part.members)) for column in (mentions.text, mentions.name))
        words = _telling_words(part, vectors, vocabulary)
        for number, (start, end) in enumerate(itertools.pairwise(part.bounds.tolist())):
            votes = Counter(" ".join(name.split()) for name in full[start:end])
            yield {
                "id": id_text(int(distinct[order[low + number]])),
                "name": max(votes, key=lambda name: (_fullness(name) * votes[name], len(name))),
                "size": end - start,
                "words": words[number],
                "names": [name for name, _ in Counter(written[start:end]).most_common()],
            }


def _fullness(name: str) -> int:
    """`Ysolde Brack` is a better name than a more frequent `Brack` or `Y. Brack`."""
    parts = name.split()
    return 4 if len(parts) > 1 and len(parts[0].rstrip(".")) > 1 and not name.islower() else 1


def _telling_words(clusters: Groups, vectors: Vectors, vocabulary: Vocabulary) -> list[list[str]]:
    """The heaviest words of each cluster's summed TF-IDF vector."""
    sizes, cluster = np.diff(clusters.bounds), owners(clusters.bounds)
    sampled = ranks(clusters.bounds) % (sizes[cluster] // _SAMPLE + 1) == 0
    start, end = vectors.start[clusters.members[sampled]], vectors.end[clusters.members[sampled]]
    entries, owner = positions(start, end), np.repeat(cluster[sampled], end - start)
    kept = vectors.terms[entries] >> TERM_BITS == WORDS
    cells, cell = np.unique(owner[kept] << TERM_BITS | vectors.terms[entries[kept]], return_inverse=True)
    weights = np.bincount(cell, vectors.values[entries[kept]])
    rows = look_up(vocabulary.terms, cells & ((1 << TERM_BITS) - 1))
    order = np.lexsort((-weights, cells >> TERM_BITS))
    order = order[rows[order] >= 0]  # a frame has no spelling
    order = order[ranks(group_bounds(cells[order] >> TERM_BITS)) < _TELLING_WORDS]
    spellings = take(vocabulary.spellings, rows[order])
    text = spellings.values.tobytes().decode("utf-32-le", "replace")
    words = [text[start:end] for start, end in itertools.pairwise(spellings.bounds.tolist())]
    bounds = group_rows(cells[order] >> TERM_BITS, len(sizes))
    return [words[start:end] for start, end in itertools.pairwise(bounds.tolist())]
