"""How rare each word is, and how often it is capitalised, which restores the case of text that has none."""

from typing import NamedTuple

import numpy as np

from homonym.kb.index import KeyIndex, bucket_of, find
from homonym.kernels.compiled import Bytes, Floats, Ints, Longs, checked_kernel, kernel
from homonym.kernels.hash_table import EMPTY, probe_from
from homonym.kernels.instructions import prefetch
from homonym.storage.tables import Table, group_bounds, group_sums
from homonym.text.tokens import (
    AFTER_LINE,
    AFTER_STOP,
    CAPITALISED,
    LOWER_CASE,
    MIXED_CASE,
    PUNCTUATION,
    RECASED,
    UPPER_CASE,
    Tokens,
)

UNSEEN = 255  # in place of a share of capitals, which runs from 0 to ALWAYS_CAPITALISED
ALWAYS_CAPITALISED = 100
_AHEAD = 8  # tokens
_MANY_DOCUMENTS = 1000  # from here on, words of one document are not kept
_FEW_WORDS = 5000  # too few to show which words are common, so short ones are taken to be
_MANY_WORDS = 50_000  # from here on, an unseen word is most likely a name


class Vocabulary(NamedTuple):
    index: KeyIndex  # type: ignore[assignment]
    rarity: Bytes
    capitals: Bytes


class Words(NamedTuple):
    """What the vocabulary says of each token."""

    rarity: Floats
    capitals: Bytes


def count_words(tokens: Tokens) -> Table:
    """A run of each word's documents, and its uses in lower case and with a capital away from a sentence's start."""
    slots = 1 << int(len(tokens.start) * 1.2 + 1).bit_length()
    keys, counts = np.full(slots, EMPTY, np.int64), np.zeros((slots, 4), np.int32)
    _count(tokens, keys, counts)
    used = np.flatnonzero(keys != EMPTY)
    used = used[np.argsort(keys[used])]
    return {"key": keys[used], "counts": counts[used, :3]}


def merge_words(run: Table, documents: int) -> Table:
    bounds = group_bounds(run["key"])
    frequency, lower, capitalised = group_sums(run["counts"], bounds).T
    rarity = np.log((documents + 1) / (frequency + 0.5)) / np.log((documents + 1) / 0.5 + 1)
    capitals = np.where(
        lower + capitalised, ALWAYS_CAPITALISED * capitalised // np.maximum(lower + capitalised, 1), UNSEEN
    )
    kept = (frequency > 1) | (documents < _MANY_DOCUMENTS)
    return {
        "key": run["key"][bounds[:-1]][kept],
        "rarity": np.rint(255 * rarity[kept]).astype(np.uint8),
        "capitals": capitals[kept].astype(np.uint8),
    }


def open_vocabulary(table: Table) -> Vocabulary:
    return Vocabulary(KeyIndex(table["key"], table["directory"]), table["rarity"], table["capitals"])


def look_up_words(vocabulary: Vocabulary, tokens: Tokens) -> Words:
    """Also rewrites the shapes of tokens in a document without capitals, or in a line of nothing else."""
    words = Words(np.empty(len(tokens.start), np.float32), np.empty(len(tokens.start), np.uint8))
    _look_up(vocabulary, tokens, words)
    _restore_case(tokens, words.capitals, len(vocabulary.rarity) >= _MANY_WORDS)
    return words


@kernel
def _count(tokens: Tokens, keys: Longs, counts: Ints) -> None:
    for document in range(len(tokens.bounds) - 1):
        for token in range(tokens.bounds[document], tokens.bounds[document + 1]):
            shape, key = tokens.shape[token], tokens.bare[token]
            if shape == PUNCTUATION:
                continue
            slot = probe_from(keys, len(keys), key & len(keys) - 1, key, EMPTY)
            keys[slot] = key
            counts[slot, 0] += counts[slot, 3] != document + 1
            counts[slot, 3] = document + 1
            counts[slot, 1] += shape == LOWER_CASE
            counts[slot, 2] += CAPITALISED <= shape <= MIXED_CASE and not tokens.gap[token] & (AFTER_STOP | AFTER_LINE)


@checked_kernel
def _look_up(vocabulary: Vocabulary, tokens: Tokens, words: Words) -> None:
    for token in range(len(tokens.start)):
        if token + _AHEAD < len(tokens.start):
            prefetch(
                vocabulary.index.keys,
                vocabulary.index.directory[bucket_of(vocabulary.index, tokens.bare[token + _AHEAD])],
            )
        punctuation = tokens.shape[token] == PUNCTUATION
        place = -1 if punctuation else find(vocabulary.index, tokens.bare[token])
        words.rarity[token] = vocabulary.rarity[place] / 255 if place >= 0 else 0.0 if punctuation else 0.9
        length = tokens.end[token] - tokens.start[token]
        is_plain = tokens.shape[token] == LOWER_CASE or (
            tokens.shape[token] == CAPITALISED and tokens.gap[token] & AFTER_STOP
        )
        if len(vocabulary.rarity) < _FEW_WORDS and length < 5 and is_plain:
            words.rarity[token] *= ((length - 1) / 4) ** 2
        words.capitals[token] = vocabulary.capitals[place] if place >= 0 else UNSEEN


@kernel
def _restore_case(tokens: Tokens, capitals: Bytes, unseen_is_name: bool) -> None:
    for document in range(len(tokens.bounds) - 1):
        start, high = tokens.bounds[document], tokens.bounds[document + 1]
        has_capitals = False
        for token in range(start, high):
            has_capitals |= CAPITALISED <= tokens.shape[token] <= MIXED_CASE
        while start < high:
            stop, upper, lower = start, 0, 0
            while stop < high and (stop == start or not tokens.gap[stop] & AFTER_LINE):
                shape = tokens.shape[stop]
                upper += shape == UPPER_CASE
                lower += shape == LOWER_CASE or (shape == CAPITALISED and tokens.end[stop] - tokens.start[stop] > 1)
                stop += 1
            if not has_capitals or (upper > 1 and lower == 0):
                for token in range(start, stop):
                    tokens.gap[token] |= RECASED
                    if LOWER_CASE <= tokens.shape[token] <= MIXED_CASE:
                        share = capitals[token]
                        is_name = unseen_is_name if share == UNSEEN else share > ALWAYS_CAPITALISED * 0.6
                        tokens.shape[token] = CAPITALISED if is_name else LOWER_CASE
            start = stop
