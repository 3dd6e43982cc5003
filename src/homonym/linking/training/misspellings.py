"""Invented misspellings. On a wiki, a misspelled link leads nowhere, which would teach that a typo means NIL."""

import numpy as np

from homonym.kb.corpus import Corpus
from homonym.storage.tables import bounds_of
from homonym.text.tokens import Texts

_SHARE = 0.12  # of the mentions
_SHORTEST = 6  # characters


def with_misspellings(corpus: Corpus) -> Corpus:
    """Swap, double or drop a letter inside a few of the mentions that have an entity."""
    draw = corpus.mention_draws(0) / _SHARE
    chosen = np.flatnonzero((draw < 1) & (corpus.entity >= 0) & (corpus.end - corpus.start >= _SHORTEST))
    inner = corpus.end[chosen] - corpus.start[chosen] - 3
    place = corpus.start[chosen] + 1 + (draw[chosen] * inner).astype(np.int64)
    characters = corpus.texts.characters.copy()
    swapped = place[0::3]
    characters[swapped], characters[swapped + 1] = characters[swapped + 1], characters[swapped]
    copies = np.ones(len(characters), np.int64)
    copies[place[1::3]], copies[place[2::3]] = 2, 0
    moved = bounds_of(copies)
    texts = Texts(np.repeat(characters, copies), moved[corpus.texts.bounds])
    return corpus._replace(texts=texts, start=moved[corpus.start], end=moved[corpus.end])
