"""Cutting clusters into sub-entities, so that the sampler can undo what earlier levels merged."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from homonym.coref.blocking.collection import MentionIndex
from homonym.coref.clusters.constraints import connect
from homonym.kernels.compiled import Bools, Doubles, Floats, Ints, Longs
from homonym.storage.tables import bounds_of, group_bounds, ranks

_DOUBTFUL = 2.2  # log-odds; what joined its cluster more surely than this is left there
_LEAST_CHAINS = 3  # between two, there is nothing to decide that was not decided before
_SMOOTHING_STEPS = 12
_MENTIONS_AT_A_TIME = 50_000


class Cut(NamedTuple):
    """The units of a level."""

    labels: Ints  # each mention's unit
    home: Ints  # for each unit, the largest one of its cluster
    loose: Bools  # it was peeled off, and does not stand for its cluster


class Chains(NamedTuple):
    """A chain is a cluster's mentions of one name in one document. It is never cut."""

    of_mention: Longs
    cluster: Ints
    sizes: Longs


def whole(labels: Ints) -> Cut:
    count = int(labels.max()) + 1
    return Cut(labels, np.arange(count, dtype=np.int32), np.zeros(count, np.bool_))


def chains_of(indexed: MentionIndex, labels: Ints, fresh: Bools, together: Longs) -> Chains:
    """What must_link has joined is one chain, and so is all that a cluster had from earlier runs."""
    keys = labels.astype(np.int64) << 32 | np.where(fresh, indexed.local.rows[:, 0] + 1, 0)
    _, first, chain, sizes = np.unique(
        connect(keys, together) if len(together) else keys, return_index=True, return_inverse=True, return_counts=True
    )
    return Chains(chain, labels[first], sizes)


def every_second(chains: Chains, chosen: Bools, fold: int) -> Bools:
    """Half of each cluster's chosen chains, by size. The largest is in fold 0."""
    order = np.flatnonzero(chosen)
    order = order[np.lexsort((-chains.sizes[order], chains.cluster[order]))]
    taken = np.zeros(len(chosen), np.bool_)
    taken[order[ranks(group_bounds(chains.cluster[order])) % 2 == fold]] = True
    return taken


def peel(chains: Chains, confidence: Floats, fold: int) -> Cut:
    """Each doubtful chain is taken off its cluster in one of two folds, to be judged against what is left."""
    doubtful = _doubtful(chains, confidence)
    sizes, largest = np.bincount(chains.cluster), np.zeros(chains.cluster.max() + 1, np.int64)
    np.maximum.at(largest, chains.cluster, chains.sizes << 32 | np.arange(len(doubtful)))
    doubtful[largest & 0xFFFFFFFF] = False
    return cut_off(chains, every_second(chains, doubtful & (sizes[chains.cluster] >= _LEAST_CHAINS), fold))


def cut_off(chains: Chains, loose: Bools) -> Cut:
    return _cut(chains, np.where(loose, np.arange(1, len(loose) + 1), 0), loose)


def halve(indexed: MentionIndex, chains: Chains, confidence: Floats, random: np.random.Generator) -> Cut:
    """Each doubtful cluster is cut where its neighbour links are thinnest: random values are smoothed along them."""
    doubtful = np.bincount(chains.cluster, _doubtful(chains, confidence)) > 0
    doubtful &= np.bincount(chains.cluster) > _LEAST_CHAINS
    links, cluster = (
        _links(indexed, chains, np.flatnonzero(doubtful[chains.cluster][chains.of_mention])),
        chains.cluster,
    )
    degree = links.sum(axis=0) + links.sum(axis=1) + 1e-3
    values: Doubles = random.standard_normal(len(cluster))
    for _ in range(_SMOOTHING_STEPS):
        values = 0.3 * values + 0.7 * (links @ values + values @ links + 1e-3 * values) / degree
        values -= (np.bincount(cluster, values * degree) / np.bincount(cluster, degree))[cluster]
    return _cut(chains, (values > 0) & doubtful[cluster], np.zeros(len(cluster), np.bool_))


def _doubtful(chains: Chains, confidence: Floats) -> Bools:
    return np.bincount(chains.of_mention, confidence < _DOUBTFUL) > 0


def _links(indexed: MentionIndex, chains: Chains, mentions: Longs) -> csr_array:
    """From these mentions' chains to the others of their cluster."""
    mentions = mentions[np.argsort(chains.of_mention[mentions], kind="stable")]
    chain, count = chains.of_mention.astype(np.int32), len(chains.sizes)

    def table(rows: Ints, similarity: Floats) -> csr_array:
        pieces = []
        for some in np.array_split(mentions, len(mentions) // _MENTIONS_AT_A_TIME + 1):
            source, target = chain[some, None], chain[rows[some]]
            inside = (chains.cluster[target] == chains.cluster[source]) & (target != source)
            pieces.append((similarity[some][inside], target[inside], inside.sum(axis=1, dtype=np.uint8)))
        values, targets, counts = map(np.concatenate, zip(*pieces, strict=True))
        bounds = bounds_of(np.bincount(chain[mentions], counts, count).astype(np.int64))
        # SciPy would widen the targets to the bounds' type.
        return csr_array((values, targets, bounds.astype(np.int32 if bounds[-1] < 2**30 else np.int64)), (count, count))

    return csr_array(table(*indexed.profiles.namesakes) + np.float32(0.2) * table(*indexed.local))


def _cut(chains: Chains, part: Longs | Bools, loose: Bools) -> Cut:
    """`part` tells apart the units of one cluster, for each chain."""
    keys, first, unit = np.unique(chains.cluster.astype(np.int64) << 32 | part, return_index=True, return_inverse=True)
    cluster, largest = keys >> 32, np.zeros(chains.cluster.max() + 1, np.int64)
    sizes = np.bincount(unit, chains.sizes).astype(np.int64) * ~loose[first]
    np.maximum.at(largest, cluster, sizes << 32 | np.arange(len(keys)))
    return Cut(unit.astype(np.int32)[chains.of_mention], largest[cluster].astype(np.int32), loose[first])
