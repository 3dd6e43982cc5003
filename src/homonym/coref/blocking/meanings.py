"""What an encoder makes of names and contexts, and the units that this brings together."""

import functools
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from homonym.coref.blocking.neighbours import Neighbours
from homonym.coref.blocking.units import Units, sample_of
from homonym.coref.mentions.contexts import Mentions
from homonym.kernels.compiled import Bytes, Floats, Ints, Longs
from homonym.meaning.nearest import Codes, Nearest, build_graph, from_codes, to_codes
from homonym.runtime.workspace import Shared, Sink, Workspace
from homonym.storage.tables import distinct, look_up, owners, ranks

NEAR_NAMES, _NEAR_CHAINS = 4, 12
BY_MEANING = 5  # candidates
_LEAST_COSINE = 0.3
_ROWS_PER_TASK = 2000
_MIX = 0x2545F4914F6CDD1D


class Codebook(NamedTuple):
    keys: Longs  # in rising order
    codes: Codes


class Encoded(NamedTuple):
    """It has every name, by its key. A chain, which is one name in one document, may have its first context."""

    names: Codebook
    contexts: Codebook  # zeros for a context without words


class Meanings(NamedTuple):
    names: Codes
    near_names: Neighbours
    contexts: Codes
    context: Ints  # each mention's row of the contexts, or -1
    first: Ints  # each context's mention
    near_chains: Neighbours  # for each context, those that are nearest in name and context together
    typicality: Floats  # each context's cosine with the mean one of its name, times that mean's length
    usual: Floats  # the square of that length, for each name


def chain_keys(mentions: Mentions) -> Longs:
    return mentions.document * _MIX + mentions.exact


def index_meanings(encoded: Encoded, mentions: Mentions, name: Ints, space: Workspace) -> Meanings:
    names, (contexts, context, first) = encoded.names.codes, space.call(_place, encoded.contexts, mentions)
    joint, typicality, usual = space.call(_with_names, names, contexts, name, first)
    near_names, near_chains = _nearest(names, NEAR_NAMES, space), _nearest(joint, _NEAR_CHAINS, space)
    return Meanings(names, near_names, contexts, context, first, near_chains, typicality, usual)


def _place(book: Codebook, mentions: Mentions) -> tuple[Codes, Ints, Ints]:
    filled = np.flatnonzero(book.codes.any(axis=1))
    context = look_up(book.keys[filled], chain_keys(mentions)).astype(np.int32)
    rows, first = np.unique(context, return_index=True)
    return book.codes[filled], context, first[rows >= 0].astype(np.int32)


def _with_names(names: Codes, contexts: Codes, name: Ints, first: Ints) -> tuple[Codes, Floats, Floats]:
    """Each context beside its name, and how it lies to the others of that name."""
    name, joint = name[first], np.empty((len(contexts), 2 * contexts.shape[1]), np.int8)
    (used, place), typicality = np.unique(name, return_inverse=True), np.empty(len(contexts), np.float32)
    parts = [slice(start, start + _ROWS_PER_TASK) for start in range(0, len(contexts), _ROWS_PER_TASK)]
    means, usual = np.zeros((len(used), contexts.shape[1]), np.float32), np.zeros(len(names), np.float32)
    for part in parts:
        vectors = from_codes(contexts[part])
        joint[part] = to_codes(np.hstack([from_codes(names[name[part]]), vectors]))
        np.add.at(means, place[part], vectors)
    means /= np.bincount(place)[:, None] + 10  # the mean of a few says little of what is usual
    for part in parts:
        typicality[part] = dots(from_codes(contexts[part]), means[place[part]])
    usual[used] = dots(means, means)
    return joint, typicality, usual


def dots(one: Floats, other: Floats) -> Floats:
    """Row by row, and without BLAS, whose sums depend on the number of rows."""
    return np.einsum("ij,ij->i", one, other)  # type: ignore[no-any-return]


def _nearest(codes: Codes, most: int, space: Workspace) -> Neighbours:
    graph = space.call(build_graph, codes)
    sinks = space.sink((len(codes), most), np.int32), space.sink((len(codes), most), np.float32)
    task = functools.partial(_search, space.share((codes, graph)), sinks, most)
    list(space.executor.map(task, range(0, len(codes), _ROWS_PER_TASK)))
    return Neighbours(*map(space.collect, sinks))


def _search(shared: Shared[tuple[Codes, Bytes]], sinks: tuple[Sink, Sink], most: int, start: int) -> None:
    codes, graph = shared.open()
    rows, cosines = Nearest(codes, graph).search(codes[start : start + _ROWS_PER_TASK], most + 1)
    others = np.argsort(rows == start + np.arange(len(rows))[:, None], axis=1, kind="stable")[:, :most]
    for sink, column in zip(sinks, (rows.clip(0), cosines * (cosines >= _LEAST_COSINE)), strict=True):
        with sink.rows(start, start + len(rows)) as out:
            out[:] = np.take_along_axis(column, others, 1)


def contexts_of(meanings: Meanings, place: Longs, mentions: Ints) -> tuple[Longs, Longs]:
    """The distinct contexts of such a sample, by place."""
    rows = meanings.context[mentions]
    cells = distinct((place << 32 | rows)[rows >= 0])
    return cells >> 32, cells & 0xFFFFFFFF


def links_by_meaning(meanings: Meanings, units: Units, chosen: Ints) -> csr_array:
    """For each of the chosen, the share of its chains' nearest ones that lies in each unit."""
    place, context = contexts_of(meanings, *sample_of(units, chosen))
    rows, cosines = meanings.near_chains.rows[context], meanings.near_chains.similarity[context]
    weights, linked = cosines.astype(np.float64) ** 4, units.of_mention[meanings.first[rows]]
    shares = weights / np.bincount(place, weights.sum(axis=1))[place, None].clip(1e-9)
    cells = np.repeat(place, _NEAR_CHAINS), linked.ravel()
    return csr_array((shares.ravel(), cells), (len(chosen), len(units.names)))


def offers_by_meaning(meanings: Meanings, units: Units, leaders: Ints, chosen: Ints) -> Ints:
    """The units with most of each one's nearest chains, and the largest ones of its nearest names; or -1."""
    links, offers = links_by_meaning(meanings, units, chosen), np.full((len(chosen), BY_MEANING), -1, np.int32)
    place = owners(bounds := links.indptr.astype(np.int64))
    weights = links.data * (links.indices != chosen[place])
    order, rank = np.lexsort((links.indices, -weights, place)), ranks(bounds)
    best = (rank < BY_MEANING) & (weights[order] > 0)
    offers[place[best], rank[best]] = links.indices[order[best]]
    names, cosines = (column[units.names[chosen, 0]] for column in meanings.near_names)
    return np.hstack([offers, np.where(cosines > 0, leaders[names, 0], -1)])
