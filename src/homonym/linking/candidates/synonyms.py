"""Candidates by meaning: the senses of the aliases that the encoder puts nearest to a mention."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from homonym.kb.aliases import all_links
from homonym.kernels.compiled import Bools, Doubles, Floats, Longs
from homonym.linking.lexicon import Lexicon, with_nil
from homonym.names.parsing import PERSONAL
from homonym.names.words import Names
from homonym.storage.tables import group_rows, look_up, owners, ranks, select

_NEAREST, _SENSES = 32, 3  # aliases for a name, and senses of each
_UNRELATED = 0.3  # a cosine
_MOST_CANDIDATES, _MARGIN = 8, 0.2


class Synonyms(NamedTuple):
    """By owner, the nearest first."""

    owner: Longs
    entity: Longs
    cosine: Floats
    prior: Doubles  # the entity's share of the alias's uses
    links: Floats
    origin: Longs
    ranked: Bools  # whether it is a candidate


def may_have_synonyms(names: Names) -> Bools:
    """An encoder knows no more of a person's name than its spelling."""
    return (names.traits & PERSONAL == 0) & (np.diff(names.bounds) > 0)  # type: ignore[no-any-return]


def find_synonyms(lexicon: Lexicon, names: Sequence[str], owner: Longs) -> Synonyms:
    """`owner` rises, and has a number for each of the `names`."""
    numbers: dict[str, int] = {}
    number = np.array([numbers.setdefault(name, len(numbers)) for name in names], np.int64)
    found = [_of_layer(lexicon, layer, list(numbers)) for layer in range(len(lexicon.layers))]
    query, entity, cosine, *rest = map(np.concatenate, zip(*found, strict=True))
    order = np.lexsort((entity, -cosine, query))
    query, entity, cosine, *rest = (column[order] for column in (query, entity, cosine, *rest))
    bounds = group_rows(query, len(numbers))
    firsts = np.sort(np.unique(query << 32 | entity & 0xFFFFFFFF, return_index=True)[1])
    ranked = np.zeros(len(query), bool)
    ranked[firsts] = ranks(group_rows(query[firsts], len(numbers))) < _MOST_CANDIDATES
    ranked &= (entity >= 0) & (cosine >= cosine[bounds[query]] - _MARGIN)
    asking, rows = select(bounds, number, len(query))
    return Synonyms(owner[owners(asking)], *(column[rows] for column in (entity, cosine, *rest, ranked)))


def _of_layer(lexicon: Lexicon, layer: int, names: list[str]) -> tuple[Longs, Longs, Floats, Doubles, Floats, Longs]:
    knowledge = lexicon.layers[layer]
    nearest = knowledge.meaning.nearest(names, _NEAREST)
    keys, cosine = nearest[0].ravel(), nearest[1].ravel()
    # By key, since a fold of the training data lacks some of the aliases.
    alias = np.where(cosine > _UNRELATED, look_up(knowledge.aliases.index.keys, keys), -1)
    senses = with_nil(lexicon.senses_in(layer, alias, _SENSES), knowledge.aliases, alias)
    prior = senses.weight / np.bincount(senses.query, senses.weight, len(alias))[senses.query]
    origin = senses.origin.astype(np.int64)
    return senses.query // _NEAREST, senses.entity, cosine[senses.query], prior, all_links(senses.counts), origin
