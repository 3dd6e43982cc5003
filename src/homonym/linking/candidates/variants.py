"""Candidates by spelling: the senses of the aliases that are nearest to a mention."""

import functools
from typing import NamedTuple

import numpy as np

from homonym.kb.aliases import identify
from homonym.kb.likeness import CODES_DIFFER, LENGTH, LIKENESS, MEASURES
from homonym.kb.spelling import nearest_aliases
from homonym.kernels.compiled import Doubles, Floats, Longs
from homonym.linking.lexicon import Lexicon
from homonym.storage.tables import Ragged, bounds_of, group_rows, owners, select
from homonym.text.names import spell
from homonym.text.tokens import pack, tokenize

_LIKENESS_MARGIN = 0.3  # below the best variant's
_NEAR_ALIAS = np.dtype([("alias", "i4"), ("is_own", "?"), ("measures", "f4", MEASURES)])


class Variants(NamedTuple):
    """Senses of aliases that are spelled like a mention, or like its long form."""

    mention: Longs
    entity: Longs
    measures: Floats
    prior: Doubles
    weight: Floats
    origin: Longs
    counts: Floats


def find_variants(lexicon: Lexicon, mentions: Longs, queries: list[str], trust: Floats) -> Variants:
    """`trust` scales the likeness of other wordings. It is 0 for a mention's own text, whose alias is no variant."""
    numbers: dict[str, int] = {}
    number = np.array([numbers.setdefault(query, len(numbers)) for query in queries], np.int64)
    texts, found = list(numbers), []
    for layer, memo in enumerate(lexicon.found_spellings):
        bounds, near = memo.recall(texts, _NEAR_ALIAS, functools.partial(_search, lexicon, layer, texts))
        senses, prior = lexicon.likely_senses(layer, near["alias"].astype(np.int64))
        bounds, rows = rows_of(owners(bounds)[senses.query], len(texts), number)
        kept = ~near["is_own"][senses.query[rows]] | (trust[owners(bounds)] > 0)
        asker, rows = owners(bounds)[kept], rows[kept]
        measures = near["measures"].take(senses.query[rows], axis=0)
        measures[:, LIKENESS] *= np.where(trust[asker] > 0, trust[asker], 1)
        columns = (prior, senses.weight, senses.origin, senses.counts)
        found.append(
            (mentions[asker], senses.entity[rows], measures, *(column.take(rows, axis=0) for column in columns))
        )
    return Variants(*map(np.concatenate, zip(*found, strict=True)))


def rows_of(owner: Longs, count: int, wanted: Longs) -> Ragged:
    """For each wanted owner, the rows that it owns."""
    bounds, rows = select(group_rows(owner, count), wanted, len(owner))
    return Ragged(bounds, np.argsort(owner, kind="stable")[rows])


def _search(lexicon: Lexicon, layer: int, queries: list[str], chosen: Longs) -> Ragged:
    """Each chosen query's own alias, if it has one, and then the nearest others."""
    texts = pack(list(map(queries.__getitem__, chosen.tolist())))
    tokens = tokenize(texts)
    own = lexicon.aliases(identify(tokens).key)[layer]
    nearest, measures = nearest_aliases(lexicon.layers[layer].spelling, spell(texts.characters, tokens))
    nearest[nearest == own[:, None]] = -1
    nearest[measures[:, :, LIKENESS] < measures[:, :1, LIKENESS] - _LIKENESS_MARGIN] = -1
    near = np.ones((len(own), nearest.shape[1] + 1), _NEAR_ALIAS)
    near["alias"], near["is_own"][:, 1:], near["measures"][:, 1:] = np.column_stack([own, nearest]), False, measures
    near["measures"][:, 0, LENGTH], near["measures"][:, 0, CODES_DIFFER] = 0.5, 0
    return Ragged(bounds_of((near["alias"] >= 0).sum(axis=1)), near[near["alias"] >= 0])
