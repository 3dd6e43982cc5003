"""Sparse mention vectors. Each kind of term is a channel, which is scaled to unit length on its own."""

import functools
import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from homonym.kernels.compiled import Doubles, Floats, Ints, Longs, kernel
from homonym.learn.features import FOR, Feature
from homonym.runtime.workspace import Shared, Sink, Workspace, discard, put_away
from homonym.storage.tables import bounds_of

# A state lists its channels by name. A term's hash depends on its channel's number, so a new channel goes last.
CHANNELS = (
    Feature("words", FOR, "words near the mention"),
    Feature("nearby", FOR, "other mentions near it"),
    Feature("items", FOR, "items of list fields"),
    Feature("field_words", FOR, "words of string fields"),
    Feature("values", FOR, "whole values of string fields"),
    Feature("document", FOR, "its document"),
    Feature("name_words", FOR, "its name's words"),
    Feature("name", FOR, "its name as spelled"),
)
CHANNEL_COUNT = len(CHANNELS)
WORDS, NEARBY, ITEMS, FIELD_WORDS, VALUES, DOCUMENT, NAME_WORDS, NAME = range(CHANNEL_COUNT)

# A term is its channel above 28 bits of hash, which leaves room for eight channels.
TERM_BITS = 28
HASH_MASK = (1 << TERM_BITS) - 1

# Mentions that are imagined beside the real ones, so that in a tiny collection no word looks common.
_UNSEEN_MENTIONS = 50

# Among thousands of namesakes, the very tokens beside the name recur often enough to be evidence. A name grows
# crowded between these numbers of mentions.
_CROWDS = 2000, 5000
_FRAMES = 4


class Bags(NamedTuple):
    """Unweighted terms: mention i has those from `bounds[i]` to `bounds[i + 1]`."""

    bounds: Longs
    terms: Ints
    counts: Floats
    frames: Ints  # four more terms for each mention, from the tokens beside it, which count if its name is crowded


class Vectors(NamedTuple):
    """Row i has the terms from `start[i]` to `end[i]`."""

    start: Longs
    end: Longs
    terms: Ints
    values: Floats


def terms_of(keys: Longs, channel: int) -> Ints:
    return (((keys >> 2 * channel) & HASH_MASK) | channel << TERM_BITS).astype(np.int32)


def per_channel(name: str, sign: int, meaning: str, channels: Sequence[Feature] = CHANNELS) -> list[Feature]:
    return [Feature(f"{name}.{each.name}", sign * each.sign, f"{meaning}: {each.meaning}") for each in channels]


def crowding(counts: Ints | Longs) -> Floats:
    """From 0 to 1, for names with these numbers of mentions."""
    return np.interp(counts, _CROWDS, (0, 1)).astype(np.float32)


def weigh(shards: Sequence[Shared[Bags]], space: Workspace, names: Longs | None = None) -> tuple[Vectors, Floats]:
    """TF-IDF vectors, and each mention's length in each channel before it was scaled to 1.

    `names` has a key for each mention's name. Without them, no name is crowded.
    """
    firsts = bounds_of([len(shard.open().frames) for shard in shards]).tolist()
    crowds = None if names is None else space.call(_crowds, names)
    count = functools.partial(_count, space.share(crowds), space.bulk_folder)
    counted, sizes = zip(*space.executor.map(count, zip(shards, firsts, strict=False)), strict=True)
    places = bounds_of(sizes).tolist()
    frequency = space.call(_add_up, counted, places[-1])
    discard(counted)
    del counted
    sinks = (
        space.sink(firsts[-1], np.int64),
        space.sink(firsts[-1], np.int64),
        space.sink(places[-1], np.int32),
        space.sink(places[-1], np.float32),
        space.sink((firsts[-1], CHANNEL_COUNT), np.float32),
    )
    task = functools.partial(_weigh_shard, space.share((frequency, crowds)), firsts[-1], sinks)
    list(space.executor.map(task, zip(shards, firsts, places, strict=False)))
    start, end, terms, values, lengths = map(space.collect, sinks)
    return Vectors(start, end, terms, values), lengths


def _crowds(names: Longs) -> Floats | None:
    _, name, counts = np.unique(names, return_inverse=True, return_counts=True)
    return crowding(counts)[name] if counts.max(initial=0) > _CROWDS[0] else None


def _framed(bags: Bags, crowds: Floats | None, first: int) -> Bags:
    """With the frames of crowded names among the terms."""
    if crowds is None:
        return bags
    shares = crowds[first : first + len(bags.frames)]
    crowded = shares > 0
    places = np.repeat(bags.bounds[1:][crowded], _FRAMES)
    return bags._replace(
        bounds=bags.bounds + _FRAMES * bounds_of(crowded),
        terms=np.insert(bags.terms, places, bags.frames[crowded].ravel()),
        counts=np.insert(bags.counts, places, np.repeat(shares[crowded], _FRAMES)),
    )


def _count(
    shared: Shared[Floats | None], folder: Path | None, job: tuple[Shared[Bags], int]
) -> tuple[Shared[tuple[Ints, Ints]], int]:
    """Each term's number of mentions, and the room that the shard's vectors need."""
    bags, crowds, first = job[0].open(), shared.open(), job[1]
    terms, room = bags.terms, len(bags.terms)
    if crowds is not None:  # every name's frames are counted, or a layout that all documents share would look rare
        terms = np.append(terms, bags.frames)
        room += _FRAMES * int(np.count_nonzero(crowds[first : first + len(bags.frames)]))
    terms, counts = np.unique(terms, return_counts=True)
    return put_away((terms, counts.astype(np.int32)), folder), room


def _add_up(counted: Sequence[Shared[tuple[Ints, Ints]]], entries: int) -> Ints:
    frequency = np.zeros(1 << min(max(4 * entries, 1 << 16).bit_length(), 24), np.int32)
    for part in counted:
        terms, counts = part.open()
        np.add.at(frequency, terms & (len(frequency) - 1), counts)
    return frequency


def _weigh_shard(
    shared: Shared[tuple[Ints, Floats | None]],
    mentions: int,
    sinks: tuple[Sink, ...],
    job: tuple[Shared[Bags], int, int],
) -> None:
    (frequency, crowds), (shard, first, place) = shared.open(), job
    bags = _framed(shard.open(), crowds, first)
    last, stop = first + len(bags.frames), place + len(bags.terms)
    with (
        sinks[0].rows(first, last) as start,
        sinks[1].rows(first, last) as end,
        sinks[2].rows(place, stop) as terms,
        sinks[3].rows(place, stop) as values,
        sinks[4].rows(first, last) as lengths,
    ):
        start[:] = bags.bounds[:-1]
        _weigh(bags, frequency, mentions, Vectors(start, end, terms, values), lengths, np.zeros(CHANNEL_COUNT))
        start += place
        end += place


@kernel
def _weigh(bags: Bags, frequency: Ints, mentions: int, out: Vectors, lengths: Floats, squares: Doubles) -> None:
    for i in range(len(out.end)):
        end = out.start[i]
        for channel in range(CHANNEL_COUNT):
            squares[channel] = 0.0
        for entry in range(bags.bounds[i], bags.bounds[i + 1]):
            term = bags.terms[entry]
            seen = frequency[term & (len(frequency) - 1)]
            rarity = math.log((mentions + _UNSEEN_MENTIONS) / min(seen, mentions)) * seen / (seen + 1.0)
            value = bags.counts[entry] * rarity
            squares[term >> TERM_BITS] += value * value
            # A term that no other mention has only adds to the length. Names keep theirs, to be told apart.
            if seen > 1 or term >> TERM_BITS >= NAME_WORDS:
                out.terms[end], out.values[end] = term, value
                end += 1
        for channel in range(CHANNEL_COUNT):
            lengths[i, channel] = math.sqrt(squares[channel])
        for entry in range(out.start[i], end):
            out.values[entry] /= lengths[i, out.terms[entry] >> TERM_BITS]
        out.end[i] = end
