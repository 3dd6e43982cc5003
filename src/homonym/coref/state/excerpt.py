"""A few documents are compared with an excerpt of a large state: a sample of each cluster that has a name like theirs.

Such a run can join earlier clusters, but never splits one.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import coo_array

from homonym.coref.blocking.names import RELATED_NAMES
from homonym.coref.blocking.units import SAMPLE
from homonym.coref.clusters.constraints import Constraints
from homonym.coref.clusters.identity import list_changes
from homonym.coref.mentions.contexts import Mentions, Vocabulary
from homonym.coref.mentions.corpus import Corpus, join, join_bags, merge_vocabularies, select, select_bags
from homonym.coref.mentions.vectors import TERM_BITS, WORDS, Bags
from homonym.coref.state.index import Index, Names, known_keys, matches, names_of
from homonym.coref.state.segments import (
    Revisions,
    Segment,
    by_segment,
    members_of,
    no_revisions,
    row_bounds,
    verdicts_at,
)
from homonym.coref.state.stored import Kept, State, check_segment, reading
from homonym.kernels.compiled import Doubles, Ints, Longs
from homonym.runtime.workspace import Shared, Workspace
from homonym.storage.tables import distinct, group_bounds, look_up, owners, positions, ranks, take

_MOST_NEW = 50_000  # mentions; the excerpt for more would take too much memory
_LEAST_GROWTH = 4  # a state that is not so many times as large as the run is read whole
# The excerpt aims at this many mentions for each new one, or at the least number.
_PER_NEW_MENTION, _LEAST_MENTIONS = 3, 15_000
# Of n mentions of one name in one cluster, it has this many times the root of n: the most that stay within that aim.
_RATES = (14, 10, 7, 5, 3.5, 2.5, 1.8, 1.3, 1)
_SIMILAR_NAMES, _LEAST_SIMILARITY = 6000, 0.3  # for a whole run, but from 1 to RELATED_NAMES for each of its names


class Excerpt(NamedTuple):
    state: State
    rows: Longs  # of its mentions, among the whole state's


def is_enough(kept: Kept, count: int) -> bool:
    """Whether an excerpt will do for so many new mentions."""
    is_indexed = all(segment.lookup for segment in kept.segments)
    return is_indexed and count <= _MOST_NEW and _LEAST_GROWTH * count <= row_bounds(kept.segments)[-1]


def take_excerpt(kept: Kept, new: State, space: Workspace) -> Excerpt:
    """It has the new mentions that the state has already, and one of each document whose id they use again."""
    segments, mentions = kept.segments, new.corpus.mentions
    indexes = [segment.lookup for segment in segments if segment.lookup]
    names, keys = names_of(mentions, space), known_keys(mentions, new.verdicts.key).keys
    with reading(kept):
        wanted = distinct(np.concatenate([names.keys, _similar_names(indexes, names)]))
        sample = _sample(segments, indexes, wanted, max(_PER_NEW_MENTION * len(mentions.start), _LEAST_MENTIONS))
        rows = distinct(np.concatenate([sample, *(index.known.rows_of(keys) for index in indexes)]))
        rows, constraints = _constrained(segments, rows, kept.constraints)
        shares = by_segment(segments, rows)
        bags = join_bags([select_bags(segment.bags, share) for segment, share in shares])
        words = _words_in(bags)
        spelled = [_spellings(segment.vocabulary, words) for segment in segments]
        vocabulary = merge_vocabularies(list(map(space.share, spelled)), space)
        part = Segment(_mentions_at(segments, rows), bags, vocabulary, verdicts_at(segments, rows), no_revisions())
    check_segment(kept, part, 0)
    corpus = Corpus(part.mentions, [Shared(bags)], [Shared(vocabulary)])
    return Excerpt(State(corpus, part.verdicts, constraints, kept.settings, kept.generation), rows)


def true_sizes(kept: Kept, excerpt: Excerpt, previous: Longs, labels: Ints | Longs) -> Doubles:
    """How many mentions each of a run's stands for, where that decides which id stays. The excerpt's come first."""
    clusters, first = np.unique(excerpt.state.verdicts.cluster, return_index=True)
    with reading(kept):
        members = members_of(kept.segments, clusters[np.bincount(labels[first])[labels[first]] > 1])[1]
    clusters, place, sampled = np.unique(previous, return_inverse=True, return_counts=True)
    sizes = np.bincount(look_up(clusters, members.cluster), minlength=len(clusters))
    return (np.maximum(sizes, sampled) / sampled)[place]


def additions(kept: Kept, excerpt: Excerpt, now: State) -> tuple[Segment, list[dict[str, Any]]]:
    """What a run adds to the state, and its changes. `now` has the excerpt's mentions, then the new."""
    count, before = len(excerpt.rows), excerpt.state.verdicts
    after, added = select(now.verdicts, np.arange(count)), np.arange(count, len(now.verdicts.key))
    clusters, first = np.unique(before.cluster, return_index=True)
    with reading(kept):
        moved, their = members_of(kept.segments, clusters[after.cluster[first] != clusters])
        target = after.cluster[first][look_up(clusters, their.cluster)]
        changes = list_changes(their.cluster, their.cluster, target, _mentions_at(kept.segments, moved))

    differs = np.any([old != new for old, new in zip(before[1:], after[1:], strict=True)], axis=0)
    seen = select(Revisions(excerpt.rows, *after[1:]), np.flatnonzero(differs))
    revisions = join([seen, Revisions(moved, target, *their[2:])])
    revisions = select(revisions, np.unique(revisions.rows, return_index=True)[1])
    bags = select_bags(now.corpus.bags[0].open(), added)
    vocabulary = _spellings(now.corpus.vocabularies[0].open(), _words_in(bags))
    return Segment(
        select(now.corpus.mentions, added), bags, vocabulary, select(now.verdicts, added), revisions
    ), changes


def _similar_names(indexes: Sequence[Index], names: Names) -> Longs:
    """For each name, the few others that share most of its parts."""
    (bounds, terms, weights), found = names.parts, []
    order = np.argsort(terms)  # searches in order are faster
    for index in indexes:
        asked, places = matches(index.parts.terms, terms[order])
        others, column = np.unique(index.parts.names[places], return_inverse=True)
        cells, products = (owners(bounds)[order[asked]], column), weights[order[asked]] * index.parts.weights[places]
        table = coo_array((products, cells), (len(names.keys), len(others))).tocsr().tocoo()
        near = (table.data >= _LEAST_SIMILARITY) & (others[table.col] != names.keys[table.row])
        found.append((table.row[near], others[table.col[near]], table.data[near]))
    name, other, similarity = map(np.concatenate, zip(*found, strict=True))
    order = np.lexsort((other, -similarity, name))
    name, other = name[order], other[order]
    once = np.sort(np.unique(other ^ name, return_index=True)[1])  # several segments may have a name
    most = np.clip(_SIMILAR_NAMES // max(len(names.keys), 1), 1, RELATED_NAMES)
    return other[once][ranks(group_bounds(name[once])) < most]  # type: ignore[no-any-return]


def _sample(segments: Sequence[Segment], indexes: Sequence[Index], names: Longs, aim: int) -> Longs:
    found = [matches(index.bearers.names, names) for index in indexes]
    starts = [index.bearers.bounds[groups] for index, (_, groups) in zip(indexes, found, strict=True)]
    ends = [index.bearers.bounds[groups + 1] for index, (_, groups) in zip(indexes, found, strict=True)]
    sizes, name = np.concatenate(ends) - np.concatenate(starts), np.concatenate([asked for asked, _ in found])
    if not 1 <= sizes.min(initial=1) <= sizes.max(initial=1) <= max(row_bounds(segments)[-1], 1):
        raise IndexError("a group has no mentions, or too many")
    # Each segment has its own group for a name and a cluster.
    firsts = np.concatenate([index.bearers.rows[start] for index, start in zip(indexes, starts, strict=True)])
    bearer = np.unique(_clusters_at(segments, firsts) ^ names[name], return_inverse=True)[1]
    totals = np.bincount(bearer, sizes)[bearer]
    for rate in _RATES:
        quotas = np.ceil(sizes * np.minimum(np.minimum(rate * np.sqrt(totals), SAMPLE) / totals, 1)).astype(np.int64)
        if quotas.sum() <= aim:
            break
    shares = np.split(quotas, np.cumsum([len(start) for start in starts])[:-1])
    samples = zip(indexes, starts, shares, strict=True)
    return np.concatenate([index.bearers.rows[positions(start, start + quota)] for index, start, quota in samples])


def _constrained(segments: Sequence[Segment], rows: Longs, constraints: Constraints) -> tuple[Longs, Constraints]:
    """The constraints between the clusters of these rows, whose mentions join them."""
    present = verdicts_at(segments, rows).cluster
    together, apart = (_clusters_at(segments, pairs.ravel()).reshape(-1, 2) for pairs in constraints)
    # Decisions may have overruled a constraint.
    relevant = (
        constraints.together[np.isin(together[:, 0], present) & (together[:, 0] == together[:, 1])],
        constraints.apart[np.isin(apart, present).all(axis=1) & (apart[:, 0] != apart[:, 1])],
    )
    rows = distinct(np.concatenate([rows, *(pairs.ravel() for pairs in relevant)]))
    return rows, Constraints(*(np.searchsorted(rows, pairs) for pairs in relevant))


def _clusters_at(segments: Sequence[Segment], rows: Longs) -> Longs:
    rising, place = np.unique(rows, return_inverse=True)
    return verdicts_at(segments, rising).cluster[place]


def _mentions_at(segments: Sequence[Segment], rows: Longs) -> Mentions:
    return join([select(segment.mentions, share) for segment, share in by_segment(segments, rows)])


def _words_in(bags: Bags) -> Ints:
    return distinct(bags.terms[bags.terms >> TERM_BITS == WORDS])


def _spellings(vocabulary: Vocabulary, words: Ints) -> Vocabulary:
    places = look_up(vocabulary.terms, words)
    return Vocabulary(words[places >= 0], take(vocabulary.spellings, places[places >= 0]))
