"""Sparse mention vectors. Each kind of term is a channel, which is scaled to unit length on its own."""

import functools
import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from homonym.coref.ranges import Groups, spans
from homonym.kernels.compiled import Doubles, Floats, Ints, Longs, UInts, helper, kernel
from homonym.kernels.hash_table import Tally, add, find, new_tally
from homonym.learn.features import FOR, Feature
from homonym.names.lexicon import FREQUENCY_SHIFT, MOST_FREQUENT
from homonym.names.spans import token_facts
from homonym.runtime.pages import relieve
from homonym.runtime.workspace import Shared, Sink, Workspace
from homonym.storage.tables import bounds_of, group_bounds
from homonym.text.tokens import tokenize_ranges

# A state lists its channels by name. A term's hash depends on its channel's number, so a new channel goes last.
CHANNELS = (
    Feature("words", FOR, "words near the mention"),
    Feature("nearby", FOR, "other mentions near it"),
    Feature("items", FOR, "items of list fields"),
    Feature("field_words", FOR, "words of string fields"),
    Feature("values", FOR, "whole values of string fields"),
    Feature("document", FOR, "its document"),
    Feature("frames", FOR, "the two tokens on each side of it"),
    Feature("name", FOR, "its name as spelled"),
)
CHANNEL_COUNT = len(CHANNELS)
WORDS, NEARBY, ITEMS, FIELD_WORDS, VALUES, DOCUMENT, FRAMES, NAME = range(CHANNEL_COUNT)

# A term is its channel above 28 bits of hash, which leaves room for eight channels.
TERM_BITS = 28
HASH_MASK = (1 << TERM_BITS) - 1

# Mentions that are imagined beside the real ones, so that among a few no word looks common.
_UNSEEN_MENTIONS = 50
_RAREST = 2000.0  # one in so many; anything rarer would lie outside what the weights were fitted on
_MENTIONS_PER_TASK = 20_000
_WINDOW_BITS = 21  # of entries


class Bags(NamedTuple):
    """Unweighted terms: mention i has those from `bounds[i]` to `bounds[i + 1]`."""

    bounds: Longs
    terms: Ints
    counts: Floats

    def as_vectors(self) -> "Vectors":
        return Vectors(self.bounds[:-1], self.bounds[1:], self.terms, self.counts)


class Vectors(NamedTuple):
    """Row i has the terms from `start[i]` to `end[i]`."""

    start: Longs
    end: Longs
    terms: Ints
    values: Floats


class WordWeights(NamedTuple):
    """Below 1, for the words that are frequent in their language."""

    terms: Ints
    weights: Floats


def terms_of(keys: Longs, channel: int) -> Ints:
    return (((keys >> 2 * channel) & HASH_MASK) | channel << TERM_BITS).astype(np.int32)


def per_channel(name: str, sign: int, meaning: str, channels: Sequence[Feature] = CHANNELS) -> list[Feature]:
    return [Feature(f"{name}.{each.name}", sign * each.sign, f"{meaning}: {each.meaning}") for each in channels]


def weigh_words(characters: UInts, start: Longs, end: Longs) -> Floats:
    """By the word lists, so that how much a word says does not depend on what else is in the collection."""
    tokens = tokenize_ranges(characters, start, end)
    frequency = token_facts(characters, tokens, tokens.bounds[:-1]) >> FREQUENCY_SHIFT & MOST_FREQUENT
    return (1 - frequency / (MOST_FREQUENT + 1)).astype(np.float32)


def gather(vectors: Vectors, rows: Ints | Longs, room: tuple[Ints, Floats] | None = None) -> Bags:
    """A copy of some rows. They are read a window at a time, so that few pages of a mapped file are resident."""
    start, end = vectors.start[rows], vectors.end[rows]
    if start.min(initial=0) < 0 or end.max(initial=0) > len(vectors.terms) or (end < start).any():
        raise IndexError("a row lies outside its array")
    bounds, order = bounds_of(end - start), np.argsort(start)
    out = Bags(bounds, *(room or (np.empty(bounds[-1], np.int32), np.empty(bounds[-1], np.float32))))
    for low, high in itertools.pairwise(group_bounds(start[order] >> _WINDOW_BITS).tolist()):
        _copy(Vectors(start, end, vectors.terms, vectors.values), order[low:high], out)
        relieve(vectors.terms, vectors.values)
    return out


def weigh(bags: Bags, blocks: Groups, words: WordWeights | None, space: Workspace) -> tuple[Vectors, Floats]:
    """TF-IDF vectors, and each mention's length in each channel before it was scaled to 1.

    A term's rarity is that among the mentions of the same block, so no block changes another's vectors.
    """
    places, discounts = space.call(_lay_out, bags.bounds, blocks.members, words)
    count = len(blocks.members)
    sinks = space.sink(places[-1], np.int32), space.sink(places[-1], np.float32)
    lengths = space.sink((count, CHANNEL_COUNT), np.float32)
    task = functools.partial(_weigh_blocks, space.share((bags, blocks, places, discounts)), (*sinks, lengths))
    list(space.executor.map(task, space.call(spans, blocks.bounds, _MENTIONS_PER_TASK)))
    start, end, by_mention = space.call(_by_mention, blocks.members, places, space.collect(lengths))
    return Vectors(start, end, *map(space.collect, sinks)), by_mention


def _lay_out(bounds: Longs, members: Ints, words: WordWeights | None) -> tuple[Longs, Tally]:
    """The vectors lie in the order of the blocks. The table holds what each word's weight lacks of 1."""
    words = words or WordWeights(np.zeros(0, np.int32), np.zeros(0, np.float32))
    _fill_table(words, discounts := new_tally(len(words.terms)))
    return bounds_of(np.diff(bounds)[members]), discounts


def _by_mention(members: Ints, places: Longs, lengths: Floats) -> tuple[Longs, Longs, Floats]:
    row = np.empty(len(members), np.int64)
    row[members] = np.arange(len(members))
    return places[row], places[row + 1], lengths[row]


def _weigh_blocks(
    shared: Shared[tuple[Bags, Groups, Longs, Tally]], sinks: tuple[Sink, ...], job: tuple[int, int]
) -> None:
    bags, blocks, places, discounts = shared.open()
    bounds = blocks.bounds[job[0] : job[1] + 1]
    first, last = places[bounds[0]], places[bounds[-1]]
    frequency = np.zeros(1 << min(int(16 * np.diff(places[bounds]).max() + 4096).bit_length(), 24), np.int32)
    with (
        sinks[0].rows(first, last) as terms,
        sinks[1].rows(first, last) as values,
        sinks[2].rows(bounds[0], bounds[-1]) as lengths,
    ):
        out = gather(bags.as_vectors(), blocks.members[bounds[0] : bounds[-1]], (terms, values))
        _weigh(bounds - bounds[0], discounts, frequency, out, lengths, np.zeros(CHANNEL_COUNT))


@kernel
def _copy(vectors: Vectors, rows: Longs, out: Bags) -> None:
    for row in rows:
        low, high, place = vectors.start[row], vectors.end[row], out.bounds[row]
        terms, values, to_terms, to_values = (
            vectors.terms[low:],
            vectors.values[low:],
            out.terms[place:],
            out.counts[place:],
        )
        for entry in range(high - low):
            to_terms[entry], to_values[entry] = terms[entry], values[entry]


@kernel
def _fill_table(words: WordWeights, discounts: Tally) -> None:
    for word in range(len(words.terms)):
        add(discounts, words.terms[word], 1.0 - words.weights[word])


@kernel
def _weigh(blocks: Longs, discounts: Tally, frequency: Ints, out: Bags, lengths: Floats, squares: Doubles) -> None:
    for block in range(len(blocks) - 1):
        low, high = blocks[block], blocks[block + 1]
        mask = 4095  # it depends on the block alone, and so do the terms that share a count by chance
        while mask < 16 * (out.bounds[high] - out.bounds[low]) and mask + 1 < len(frequency):
            mask = 2 * mask + 1
        for entry in range(out.bounds[low], out.bounds[high]):
            frequency[out.terms[entry] & mask] += 1
        for row in range(low, high):
            _weigh_row(out, row, high - low, discounts, frequency, mask, lengths, squares)
        for entry in range(out.bounds[low], out.bounds[high]):
            frequency[out.terms[entry] & mask] = 0


@helper
def _weigh_row(
    out: Bags, row: int, mentions: int, discounts: Tally, frequency: Ints, mask: int, lengths: Floats, squares: Doubles
) -> None:
    for channel in range(CHANNEL_COUNT):
        squares[channel] = 0.0
    for entry in range(out.bounds[row], out.bounds[row + 1]):
        term = out.terms[entry]
        seen = min(frequency[term & mask], mentions)
        rarity = math.log(min((mentions + _UNSEEN_MENTIONS) / seen, _RAREST)) * seen / (seen + 1.0)
        out.counts[entry] *= rarity * (1.0 - discounts.sums[find(discounts, term)])
        squares[term >> TERM_BITS] += out.counts[entry] ** 2
    for channel in range(CHANNEL_COUNT):
        lengths[row, channel] = math.sqrt(squares[channel])
    for entry in range(out.bounds[row], out.bounds[row + 1]):
        out.counts[entry] /= lengths[row, out.terms[entry] >> TERM_BITS]
