"""An inverted index of the aliases' trigrams and stems, which finds those that are spelled nearly like a name."""

import math
from typing import NamedTuple

import numpy as np

from homonym.kb.grams import MOST_GRAMS, Letters, list_grams, outline, rarity_of
from homonym.kb.likeness import LIKENESS, MEASURES, Room, compare, room_to_compare
from homonym.kernels.compiled import Bytes, Floats, Ints, Longs, UInts, kernel
from homonym.kernels.hash_table import Tally, add, new_tally, probe, reset
from homonym.kernels.instructions import prefetch
from homonym.storage.packed_reading import (
    Codes,
    Steps,
    as_codes,
    as_steps,
    extent,
    prefetch_extent,
    prefetch_values,
    read_values,
)
from homonym.storage.tables import Ragged, Table, bounds_of, distinct, owners
from homonym.text.names import WORD_BREAK
from homonym.text.sparse import TERM_BITS

NEAREST = 10

ALIAS_BITS = 32  # a run's key is a bucket above an alias
_MOST_POSTINGS = 2000  # read for one name, rarest first; longer lists are not stored
_SHORTLIST = 24
_MOST_OUTLINE_WORDS = 9
_MOST_OF_AN_OUTLINE = 200
_LEAST_LIKENESS, _LEAST_COSINE, _HOPELESS_GAP = 0.25, 0.15, 0.4
_GRAM_SLOTS = 512
_SCORE_UNIT = 1 << 16
_ALIAS_MASK = (1 << 31) - 1  # a damaged index may list a negative one


class Spelling(NamedTuple):
    aliases: Ragged  # letters
    postings: Ragged  # for each bucket of grams, its aliases
    rarity: Bytes  # of each bucket


class _Index(NamedTuple):
    """The same, as kernels read it."""

    spellings: Steps
    letters: Codes
    buckets: Steps
    postings: Ints
    rarity: Bytes


class Nearest(NamedTuple):
    """For each name its NEAREST aliases, best first and then -1."""

    alias: Ints
    measures: Floats  # (names, NEAREST, MEASURES)


class _Query(NamedTuple):
    """The name that is being searched for."""

    grams: UInts  # distinct, rarest first
    rarity: Floats
    table: UInts  # the same grams, hashed
    matched_by: Ints  # for each slot, the last alias that had its gram


class _Lists(NamedTuple):
    """The buckets to read, and what an alias scores for being in each."""

    bucket: Longs
    score: Floats


class _Met(NamedTuple):
    """The aliases met in those buckets."""

    tally: Tally  # of their scores, in whole units
    aliases: Ints  # the likely ones
    scores: Floats


def bucket_count(aliases: int) -> int:
    """Half of them are for grams, and half for outlines."""
    return 2 << min(max(aliases.bit_length(), 12), TERM_BITS)


def posting_run(spellings: Ragged, first_alias: int, buckets: int) -> Table:
    # A word has as many grams as letters, and one stem. An alias has one outline.
    keys = np.empty(len(spellings.values) + len(spellings.bounds) - 1, np.int64)
    _list_postings(spellings, first_alias, buckets, keys, np.empty(MOST_GRAMS, np.uint32))
    return {"key": distinct(keys)}


def merge_postings(run: Table, low: int, high: int, aliases: int) -> Table:
    keys = run["key"]
    lengths = np.bincount((keys >> ALIAS_BITS) - low, minlength=high - low)
    rarity = np.log((aliases + 10) / (lengths + 1)) / np.log(aliases + 10)
    stored = lengths <= _MOST_POSTINGS
    values = (keys[stored[owners(bounds_of(lengths))]] & (1 << ALIAS_BITS) - 1).astype(np.int32)
    return {
        "postings": Ragged(bounds_of(lengths * stored), values),
        "rarity": np.clip(255 * rarity, 10, 255).astype(np.uint8),
    }


def nearest_aliases(spelling: Spelling, names: Ragged) -> Nearest:
    if not 2 <= len(spelling.rarity) == len(spelling.postings.bounds) - 1:
        raise IndexError("the spelling index lacks buckets")
    count, lists, met = len(names.bounds) - 1, MOST_GRAMS + 3 * _MOST_OUTLINE_WORDS, _MOST_POSTINGS + 1
    nearest = Nearest(np.full((count, NEAREST), -1, np.int32), np.zeros((count, NEAREST, MEASURES), np.float32))
    grams, rarity = np.empty(MOST_GRAMS, np.uint32), np.empty(MOST_GRAMS, np.float32)
    (spellings, letters), (buckets, postings) = spelling.aliases, spelling.postings
    _search(
        _Index(as_steps(spellings), as_codes(letters), as_steps(buckets), postings, spelling.rarity),
        names,
        nearest,
        _Query(grams, rarity, np.zeros(_GRAM_SLOTS, np.uint32), np.full(_GRAM_SLOTS, -1, np.int32)),
        _Lists(np.empty(lists, np.int64), np.empty(lists, np.float32)),
        _Met(new_tally(2 * met, np.int32), np.empty(met, np.int32), np.empty(met, np.float32)),
        np.empty(MOST_GRAMS, np.uint32),
        np.empty(MOST_GRAMS, np.uint16),
        room_to_compare(),
    )
    return nearest


@kernel
def _list_postings(spellings: Ragged, first_alias: int, buckets: int, keys: Longs, grams: UInts) -> None:
    for alias in range(len(spellings.bounds) - 1):
        letters = spellings.values[spellings.bounds[alias] : spellings.bounds[alias + 1]]
        start, half = spellings.bounds[alias] + alias, buckets // 2
        for i in range(list_grams(letters, grams)):
            keys[start + i] = (np.int64(grams[i]) & half - 1) << ALIAS_BITS | first_alias + alias
        key = outline(letters, 0, 0)[0]
        keys[start + len(letters)] = (half + (key & half - 1)) << ALIAS_BITS | first_alias + alias


@kernel
def _search(
    spelling: _Index,
    names: Ragged,
    nearest: Nearest,
    query: _Query,
    lists: _Lists,
    met: _Met,
    grams: UInts,
    spelled: Letters,
    room: Room,
) -> None:
    rarity = spelling.rarity
    for name in range(len(nearest.alias)):
        letters = names.values[names.bounds[name] : names.bounds[name + 1]]
        count, norm = _ask(rarity, grams[: list_grams(letters, grams)], query)
        chosen = _choose_lists(spelling, letters, query.grams[:count], norm, lists)
        best, measures = nearest.alias[name], nearest.measures[name]
        for alias in met.aliases[: _shortlist(spelling, len(letters), lists, chosen, met)]:
            start, stop = extent(spelling.spellings, alias)
            other = spelled[: stop - start]
            if not read_values(spelling.letters, start, stop, spelled) or (len(other) and other[-1] != WORD_BREAK):
                raise IndexError("an alias has an impossible spelling")
            dot, other_norm = 0.0, 0.0
            for gram in grams[: list_grams(other, grams)]:
                square, slot = rarity_of(rarity, gram) ** 2, np.uint64(probe(query.table, int(np.int64(gram))))
                shared = query.table[slot] != 0
                square *= 1 - (shared & (query.matched_by[slot] == alias))  # a shared gram counts once
                dot, other_norm, query.matched_by[slot] = dot + square * shared, other_norm + square, alias
            cosine = dot / math.sqrt(norm * other_norm + 1e-9)
            if cosine < max(measures[0, LIKENESS] - _HOPELESS_GAP, _LEAST_COSINE):
                continue
            compare(rarity, letters, other, cosine, room)
            likeness, place = room.measures[LIKENESS], NEAREST - 1
            if likeness > max(measures[place, LIKENESS], _LEAST_LIKENESS):
                while place > 0 and measures[place - 1, LIKENESS] < likeness:
                    best[place] = best[place - 1]
                    for measure in range(MEASURES):
                        measures[place, measure] = measures[place - 1, measure]
                    place -= 1
                best[place] = alias
                for measure in range(MEASURES):
                    measures[place, measure] = room.measures[measure]


@kernel
def _ask(rarity: Bytes, grams: UInts, query: _Query) -> tuple[int, float]:
    """Fill `query`. Returns the number of distinct grams, and their squared norm."""
    count, norm = 0, 0.0
    for slot in range(_GRAM_SLOTS):
        query.table[slot] = 0
    for gram in grams:
        slot, rare = probe(query.table, int(np.int64(gram))), rarity_of(rarity, gram)
        if query.table[slot] == 0:
            query.table[slot], query.matched_by[slot], place = gram, -1, count
            while place > 0 and query.rarity[place - 1] < np.float32(rare):
                query.grams[place], query.rarity[place] = query.grams[place - 1], query.rarity[place - 1]
                place -= 1
            query.grams[place], query.rarity[place] = gram, rare
            count, norm = count + 1, norm + rare * rare
    return count, norm


@kernel
def _choose_lists(spelling: _Index, letters: Letters, grams: UInts, norm: float, lists: _Lists) -> int:
    """The outlines of the name and of its parts, then its rarest grams, as long as their lists fit the budget."""
    half, words, postings = len(spelling.rarity) // 2, 0, spelling.postings
    for letter in letters:
        words += letter == WORD_BREAK
    # The whole name; then without each word, without its start, and without its end.
    outlines = 3 * words - 3 if 1 < words <= _MOST_OUTLINE_WORDS else 1
    for i in range(outlines + len(grams)):
        if i < outlines:
            first, stop = (
                (i - 1, i) if i <= words else (0, i - words + 1) if i < 2 * words - 1 else (i - 2 * words + 2, words)
            )
            key, kept = outline(letters, first, stop)
            lists.bucket[i], lists.score[i] = half + (key & half - 1), norm * kept / (len(letters) + 1)
        else:
            gram = grams[i - outlines]
            lists.bucket[i], lists.score[i] = np.int64(gram) & half - 1, rarity_of(spelling.rarity, gram) ** 2
        prefetch_extent(spelling.buckets, lists.bucket[i])
    count, budget = 0, _MOST_POSTINGS
    for i in range(outlines + len(grams)):
        bucket = lists.bucket[i]
        start, end = extent(spelling.buckets, bucket)
        length = len(postings[start:end])
        if 0 < length <= min(_MOST_OF_AN_OUTLINE if i < outlines else budget, budget):
            prefetch(postings, start)
            lists.bucket[count], lists.score[count] = bucket, lists.score[i]
            count, budget = count + 1, budget - length
    return count


@kernel
def _shortlist(spelling: _Index, length: int, lists: _Lists, chosen: int, met: _Met) -> int:
    """Put the aliases that score most in the lists at the head of `met.aliases`, and count them."""
    postings, bounds, top = spelling.postings, spelling.spellings, 0
    tally, aliases, scores = met
    reset(tally, _MOST_POSTINGS)
    for i in range(chosen):
        gain = max(int(lists.score[i] * _SCORE_UNIT), 1)
        start, stop = extent(spelling.buckets, lists.bucket[i])
        for alias in postings[start:stop]:
            top = max(top, tally.sums[np.uint64(add(tally, np.int64(alias) & _ALIAS_MASK, gain))])
    likely, least = 0, max(int(0.3 * top), 1)
    for used in tally.used[: tally.size[0]]:
        if tally.sums[np.uint32(used)] >= least:
            aliases[likely], scores[likely] = tally.keys[used], tally.sums[used]
            prefetch_extent(bounds, aliases[likely])
            likely += 1
    for i in range(likely):
        alias = aliases[i]
        if not 0 <= alias < bounds.rows:
            raise IndexError("the spelling index lists an alias that does not exist")
        start, stop = extent(bounds, alias)
        scores[i] /= math.sqrt(max(length, stop - start))
    count = 0
    for i in range(likely):
        alias, score = aliases[i], scores[i]
        if count < _SHORTLIST or score > scores[count - 1]:
            count = min(count + 1, _SHORTLIST)
            place = count - 1
            while place > 0 and scores[place - 1] < score:
                aliases[place], scores[place] = aliases[place - 1], scores[place - 1]
                place -= 1
            aliases[place], scores[place] = alias, score
    for alias in aliases[:count]:
        prefetch_values(spelling.letters, extent(bounds, alias)[0])
    return count
