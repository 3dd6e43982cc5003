"""Where a segment of a state has its mentions, names and clusters, so that a small run need not read the rest."""

from typing import NamedTuple

import numpy as np

from homonym.coref.blocking.names import choose_spellings, parts_of_names
from homonym.coref.clusters.constraints import document_ids
from homonym.coref.mentions.contexts import Mentions
from homonym.coref.mentions.corpus import number_names
from homonym.coref.mentions.vectors import Bags
from homonym.kernels.compiled import Bytes, Floats, Ints, Longs
from homonym.runtime.workspace import Workspace
from homonym.storage.tables import Ragged, group_bounds, owners, positions, ranks, take
from homonym.text.tokens import hash_strings

_NAMES_AT_A_TIME = 20_000
_NAMES_OF_A_PART = 16


class Postings(NamedTuple):
    keys: Longs  # in rising order
    rows: Longs  # among all of the state's mentions

    def rows_of(self, wanted: Longs) -> Longs:
        return self.rows[matches(self.keys, wanted)[1]]


class Bearers(NamedTuple):
    """The mentions of one name in one cluster are a group. Its first rows, however many, are a fair sample."""

    names: Longs  # of each group, in rising order
    bounds: Longs
    rows: Longs


class Parts(NamedTuple):
    """For each part of a name, the names in which it weighs most."""

    terms: Ints  # in rising order
    names: Longs
    weights: Floats


class Names(NamedTuple):
    keys: Longs
    counts: Ints
    parts: Bags


class Index(NamedTuple):
    known: Postings  # by `known_keys`
    clusters: Postings  # also of the earlier rows that the segment revises
    bearers: Bearers
    parts: Parts


def matches(keys: Longs | Ints, wanted: Longs | Ints) -> tuple[Longs, Longs]:
    """For each equal pair, its place among the wanted and among the sorted keys."""
    low, high = (np.searchsorted(keys, wanted, side) for side in ("left", "right"))
    if (high < low).any():
        raise IndexError("the keys are out of order")
    return np.repeat(np.arange(len(wanted)), high - low), positions(low, high)


def known_keys(mentions: Mentions, keys: Longs) -> Postings:
    """Each mention under its key, and each document's first one under a hash of its id."""
    ids, bounds = document_ids(mentions)
    return _sorted(np.concatenate([keys, hash_strings(ids)]), np.concatenate([np.arange(len(keys)), bounds[:-1]]))


def names_of(mentions: Mentions, space: Workspace) -> Names:
    keys, counts, chosen, kinds = space.call(_spellings, mentions)
    (parts,) = space.by_rows(_parts_of, len(keys), _NAMES_AT_A_TIME, mentions.name, chosen, kinds)
    return Names(keys, counts, parts)


def index_of(
    mentions: Mentions, keys: Longs, clusters: Longs, revised: Postings, first: int, space: Workspace
) -> Index:
    """`first` is the row of the segment's first mention."""
    return Index(
        space.call(_known, mentions, keys, first),
        space.call(_by_cluster, clusters, revised, first),
        space.call(_bearers, mentions, keys, clusters, first),
        space.call(_by_part, names_of(mentions, space)),
    )


def _sorted(keys: Longs, rows: Longs) -> Postings:
    order = np.argsort(keys, kind="stable")
    return Postings(keys[order], rows[order])


def _spellings(mentions: Mentions) -> tuple[Longs, Ints, Longs, Bytes]:
    counts, chosen, kinds = choose_spellings(mentions, number_names(mentions)[0])
    return mentions.exact[chosen], counts, chosen, kinds


def _parts_of(rows: slice, written: Ragged, chosen: Longs, kinds: Bytes) -> tuple[Bags]:
    return (parts_of_names(take(written, chosen[rows]), kinds[rows]),)


def _known(mentions: Mentions, keys: Longs, first: int) -> Postings:
    known = known_keys(mentions, keys)
    return known._replace(rows=known.rows + first)


def _by_cluster(clusters: Longs, revised: Postings, first: int) -> Postings:
    rows = np.concatenate([revised.rows, first + np.arange(len(clusters))])
    return _sorted(np.concatenate([revised.keys, clusters]), rows)


def _bearers(mentions: Mentions, keys: Longs, clusters: Longs, first: int) -> Bearers:
    rows = np.lexsort((keys, clusters, mentions.exact))  # a mention's key is a hash
    names, clusters = mentions.exact[rows], clusters[rows]
    bounds = np.union1d(group_bounds(names), group_bounds(clusters))
    return Bearers(names[bounds[:-1]], bounds, rows + first)


def _by_part(names: Names) -> Parts:
    (bounds, terms, weights), pieces = names.parts, []
    name, fame = owners(bounds).astype(np.int32), 1 + 0.05 * np.log(names.counts)
    for share in range(16):  # of the terms, which have 28 bits
        entries = np.flatnonzero(terms >> 24 == share)
        entries = entries[np.lexsort((-weights[entries] * fame[name[entries]], terms[entries]))]
        pieces.append(entries[ranks(group_bounds(terms[entries])) < _NAMES_OF_A_PART])
    entries = np.concatenate(pieces)
    return Parts(terms[entries], names.keys[name[entries]], weights[entries])
