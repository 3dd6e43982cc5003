"""What is known of words before any training. `tools/name_words.py` makes the tables, and credits their sources.

Words of every script are spelled in a to z and digits, and are known by a hash of that spelling. Stored indexes and
weights depend on these tables, so they are part of the model format.
"""

import functools
from pathlib import Path
from typing import NamedTuple

import numpy as np

from homonym.kernels.compiled import Bytes, Longs, UInts, helper

(
    MALE,
    FEMALE,
    GIVEN_NAME,
    FAMILY_NAME,
    ADDRESS,  # Mr, Frau, Dr: never a name by itself
    RANK,  # King, Major, Graf: a title only before a name
    GREETING,  # Dear
    FUNCTION_WORD,  # of, von, and
    GENERATION,  # Jr
    LEGAL_FORM,  # Ltd
    EVERYDAY,  # mostly written in lower case
    PROPER,  # mostly written with a capital
) = (1 << bit for bit in range(12))
FREQUENCY_SHIFT, MOST_FREQUENT = 12, 15  # four steps for each factor of ten, from once in a million words
BUSINESS = 1 << 25  # Systems, Motors: a firm is often named without it. The bits between say how a word is written
BUCKET_SHIFT = 16
EMPTY_KEY = 0x811C9DC5


class WordLists(NamedTuple):
    latin_bounds: UInts  # on the spelling of each code point below 65,536
    latin: Bytes
    keys: UInts  # sorted
    directory: Longs  # bounds on the keys with the same upper half
    facts: UInts  # the flags above, and the frequency
    short_forms: UInts  # sorted keys, such as that of `corp`
    long_forms: UInts  # and of `corporation`
    nicknames: UInts  # the sorted `pair_key`s of names that may stand for each other
    short_names: UInts  # the same pairs as sorted keys, such as that of `lizzy`
    full_names: UInts  # and of `elizabeth`


TABLES = Path(__file__).with_name("words.npz")


@functools.cache
def word_lists() -> WordLists:
    with np.load(TABLES) as stored:
        keys = stored["keys"]
        directory = np.append(0, np.cumsum(np.bincount(keys >> BUCKET_SHIFT, minlength=1 << BUCKET_SHIFT)))
        latin_bounds = np.append(0, np.cumsum(stored["latin_lengths"])).astype(np.uint32)
        short, full = stored["short_names"], stored["full_names"]
        nicknames = np.unique(np.minimum(short, full) * np.uint32(0x01000193) + np.maximum(short, full))
        forms = stored["short_forms"], stored["long_forms"], nicknames, short, full
        return WordLists(latin_bounds, stored["latin"], keys, directory, stored["facts"], *forms)


@helper
def word_key(letters: Bytes) -> int:
    """FNV-1a."""
    key = EMPTY_KEY
    for letter in letters:
        key = (key ^ int(letter)) * 0x01000193 & 0xFFFFFFFF
    return key


@helper
def pair_key(first: int, second: int) -> int:
    """The same in either order."""
    return (min(first, second) * 0x01000193 + max(first, second)) & 0xFFFFFFFF


@helper
def place_of(keys: UInts, key: int) -> int:
    """Among sorted keys, or -1."""
    low, high = 0, len(keys)
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if np.int64(keys[middle]) < key else (low, middle)
    return low if low < len(keys) and np.int64(keys[low]) == key else -1


@helper
def facts_of(lists: WordLists, key: int) -> int:
    for place in range(lists.directory[key >> BUCKET_SHIFT], lists.directory[(key >> BUCKET_SHIFT) + 1]):
        if np.int64(lists.keys[place]) == key:
            return int(np.int64(lists.facts[place]))
    return 0
