"""What each code point is, and how it folds. The table is frozen with the model format, so that a model means the
same under every Python; `tools/character_table.py` made it from Unicode 14."""

import functools
from pathlib import Path
from typing import NamedTuple

import numpy as np

from homonym.kernels.compiled import UInts, helper

# Classes. An UNSPACED character, such as a Chinese or Thai one, is a token by itself.
SPACE, NEWLINE, INVISIBLE, MARK, SYMBOL, STOP, UNSPACED, DIGIT, LOWER, UPPER, UNCASED = range(11)

# Flags on a folded code point. Marks that Unicode may reorder are hashed in any order.
REORDERABLE = 1 << 21
ACCENT = 1 << 22
CODE_POINT = REORDERABLE - 1

BLOCK_BITS = 7


class CharacterTable(NamedTuple):
    """A two-level table. An entry holds the class (4 bits), the folded length (5) and its place in `folded`."""

    blocks: UInts
    entries: UInts
    folded: UInts


@functools.cache
def character_table() -> CharacterTable:
    with np.load(Path(__file__).with_name("characters.npz")) as stored:
        return CharacterTable(stored["blocks"], stored["entries"], stored["folded"])


@helper
def describe(table: CharacterTable, character: int) -> tuple[int, int, int]:
    """A character's class, and its range in `table.folded`, which is empty if it folds to itself."""
    block = np.int64(table.blocks[character >> BLOCK_BITS])
    entry = int(np.int64(table.entries[(block << BLOCK_BITS) + np.int64(character & ((1 << BLOCK_BITS) - 1))]))
    return entry & 15, entry >> 9, (entry >> 9) + ((entry >> 4) & 31)
