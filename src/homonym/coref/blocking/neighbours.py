"""Nearest neighbours inside blocks, through an inverted index whose work for each mention is bounded."""

import functools
import itertools
from typing import NamedTuple

import numpy as np

from homonym.coref.mentions.vectors import TERM_BITS, Vectors
from homonym.coref.ranges import Groups, spans
from homonym.kernels.compiled import Floats, Ints, Longs, helper, kernel
from homonym.kernels.hash_table import Tally, add, find, new_tally, reset
from homonym.kernels.sorting import keep_best
from homonym.runtime.workspace import Shared, Sink, Workspace
from homonym.storage.tables import bounds_of

_ROWS_PER_TASK = 6000
_MOST_TASKS_PER_BLOCK = 64  # each needs room for a sum with every row
_MOST_TERMS = 1 << 20  # of a block, unless it has more rows than that

# A range of blocks, and the range of their members that a task answers for.
_Job = tuple[int, int, int, int]


class Neighbours(NamedTuple):
    """A row for each vector, nearest first. Places that are not filled have a similarity of 0."""

    rows: Ints
    similarity: Floats


class Search(NamedTuple):
    weights: Floats  # of each channel's cosine
    wanted: int
    window: int  # of a term's postings, only so many near the query's own are read


class _Index(NamedTuple):
    terms: Tally
    first: Longs  # by the term's slot: its range of postings
    last: Longs
    rows: Ints
    values: Floats


def nearest(vectors: Vectors, blocks: Groups, search: Search, space: Workspace) -> Neighbours:
    """Each vector's most similar others in its block. A vector that is in no block has none."""
    shape = len(blocks.members), search.wanted
    sinks = space.sink(shape, np.int32), space.sink(shape, np.float32)
    task = functools.partial(_search_blocks, space.share(vectors), space.share(blocks), search, sinks)
    small, large = space.call(_jobs, blocks.bounds)
    list(space.executor.map(functools.partial(task, Shared(None)), small))
    for jobs in large:
        index = space.call(_index_of, vectors, blocks, jobs[0][0], search.weights)
        list(space.executor.map(functools.partial(task, space.share(index)), jobs))
        del index
    return space.call(_by_vector, Neighbours(*map(space.collect, sinks)), blocks.members, len(vectors.start))


def _by_vector(found: Neighbours, members: Ints, count: int) -> Neighbours:
    shape = count, found.rows.shape[1]
    placed = Neighbours(np.zeros(shape, np.int32), np.zeros(shape, np.float32))
    placed.rows[members], placed.similarity[members] = found
    return placed


def _jobs(bounds: Longs) -> tuple[list[_Job], list[list[_Job]]]:
    """Small blocks share a task, which indexes them. A large one is indexed once, for several."""
    blocks = np.flatnonzero(np.diff(bounds) >= 2 * _ROWS_PER_TASK).tolist()
    edges = {*itertools.chain(*spans(bounds, _ROWS_PER_TASK)), *blocks, *(block + 1 for block in blocks)}
    small, large = [], []
    for low, high in itertools.pairwise(sorted(edges)):
        first, last = int(bounds[low]), int(bounds[high])
        if low in blocks:
            parts = min((last - first) // _ROWS_PER_TASK, _MOST_TASKS_PER_BLOCK)
            cuts = np.linspace(first, last, parts + 1).astype(np.int64).tolist()
            large.append([(low, high, start, stop) for start, stop in itertools.pairwise(cuts)])
        else:
            small.append((low, high, first, last))
    return small, large


def _new_index(vectors: Vectors, bounds: Longs, members: Ints) -> tuple[_Index, Longs]:
    """Room for any of these blocks, and each one's number of entries."""
    members = members[bounds[0] : bounds[-1]]
    entries = np.diff(bounds_of(vectors.end[members] - vectors.start[members])[bounds - bounds[0]])
    most = int(entries.max())
    terms = new_tally(min(most, max(_MOST_TERMS, len(members))))
    first, last = (np.empty(len(terms.keys), np.int64) for _ in range(2))
    return _Index(terms, first, last, np.empty(most, np.int32), np.empty(most, np.float32)), entries


def _index_of(vectors: Vectors, blocks: Groups, block: int, weights: Floats) -> _Index:
    bounds = blocks.bounds[block : block + 2]
    index, entries = _new_index(vectors, bounds, blocks.members)
    _build(vectors, blocks.members[bounds[0] : bounds[1]], entries[0], weights, index)
    return index


def _search_blocks(
    shared: Shared[Vectors],
    groups: Shared[Groups],
    search: Search,
    sinks: tuple[Sink, Sink],
    built: Shared[_Index | None],
    job: _Job,
) -> None:
    vectors, blocks, (low, high, first, last) = shared.open(), groups.open(), job
    bounds, index, entries = blocks.bounds[low : high + 1], built.open(), np.zeros(0, np.int64)
    if index is None:
        index, entries = _new_index(vectors, bounds, blocks.members)
    rows = int(np.diff(bounds).max())
    room = Neighbours(np.empty(rows + 1, np.int32), np.zeros(rows, np.float32))
    with sinks[0].rows(first, last) as found, sinks[1].rows(first, last) as similarity:
        out = Neighbours(found, similarity)
        _search(vectors, Groups(bounds, blocks.members), entries, search, index, room, first, out)


@kernel
def _search(
    vectors: Vectors,
    blocks: Groups,
    entries: Longs,
    search: Search,
    index: _Index,
    room: Neighbours,
    first: int,
    out: Neighbours,
) -> None:
    """Without `entries`, the index is built already."""
    for block in range(len(blocks.bounds) - 1):
        low, high = blocks.bounds[block], blocks.bounds[block + 1]
        if high - low < 2:
            continue
        members = blocks.members[low:high]
        if len(entries):
            _build(vectors, members, entries[block], search.weights, index)
        for place in range(max(low, first), min(high, first + len(out.rows))):
            rows, similarity = out.rows[place - first], out.similarity[place - first]
            for touched in range(_score(vectors, members[place - low], place - low, search, index, room)):
                row = room.rows[touched]
                if row != place - low:
                    keep_best(rows, similarity, members[row], float(room.similarity[row]))
                room.similarity[row] = 0.0


@helper
def _slot(index: _Index, term: int) -> int:
    """A term's slot, or -1 for a new term when the table is full: a block's millionth term is a rare one."""
    slot = find(index.terms, term)
    return slot if index.terms.keys[slot] == term or index.terms.size[0] + 1 < len(index.terms.used) else -1


@kernel
def _build(vectors: Vectors, members: Ints, entries: int, weights: Floats, index: _Index) -> None:
    reset(index.terms, entries // 4)
    for member in members:
        for entry in range(vectors.start[member], vectors.end[member]):
            term = vectors.terms[entry]
            if weights[term >> TERM_BITS] > 0.0 and _slot(index, term) >= 0:
                add(index.terms, term, 1.0)
    end = 0
    for place in range(index.terms.size[0]):
        slot = index.terms.used[place]
        index.first[slot] = index.last[slot] = end
        end += int(index.terms.sums[slot])
    for row in range(len(members)):
        for entry in range(vectors.start[members[row]], vectors.end[members[row]]):
            term = vectors.terms[entry]
            slot = _slot(index, term) if weights[term >> TERM_BITS] > 0.0 else -1
            if slot >= 0:
                index.rows[index.last[slot]], index.values[index.last[slot]] = row, vectors.values[entry]
                index.last[slot] += 1


@helper
def _score(vectors: Vectors, query: int, own_row: int, search: Search, index: _Index, room: Neighbours) -> int:
    """Add the query's similarities to `room`, and return how many rows that touched."""
    touched = 0
    for entry in range(vectors.start[query], vectors.end[query]):
        term = vectors.terms[entry]
        weight = search.weights[term >> TERM_BITS] * vectors.values[entry]
        slot = _slot(index, term) if weight > 0.0 else -1
        if slot < 0:
            continue
        first, last = index.first[slot], index.last[slot]
        if last - first > search.window:
            low, high = first, last
            while high - low > 1:
                middle = (low + high) // 2
                low, high = (middle, high) if index.rows[middle] <= own_row else (low, middle)
            first = min(max(first, low - search.window // 2), last - search.window)
            last = first + search.window
        for posting in range(first, last):
            row = index.rows[posting]
            room.rows[touched] = row
            touched += room.similarity[row] == 0.0
            room.similarity[row] += weight * index.values[posting]
    return touched
