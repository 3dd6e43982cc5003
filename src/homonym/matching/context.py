"""What a row's other cells say for or against an entity. How far to trust each column is learned from the table."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from homonym.kernels.compiled import Doubles, Longs
from homonym.storage.tables import Ragged, distinct, group_bounds, group_rows, look_up, owners, take
from homonym.text.tokens import PUNCTUATION, pack, tokenize

_LONGEST_CELL, _LONGEST_CONTEXT = 200, 1000
_ENTITY_BITS = 28
_MOST_FOR, _MOST_AGAINST = 7.0, 8.0  # in log odds: for one cell, and against a whole row
_FURTHER_WORDS = 0.2  # the words of a cell go together: `Health Care`
_USELESS = 0.02  # a column that agrees less often than this is not read


class Agreement(NamedTuple):
    """Of cells with entities."""

    share: Doubles  # of the cell's weight that the entity has; NaN if either says nothing
    surprisal: Doubles  # of those words


class Trust(NamedTuple):
    """How well a column agrees with the entities that their names alone make sure."""

    agreed: float
    rows: int

    @property
    def is_helpful(self) -> bool:
        return self.agreed > 1 + self.rows / 4

    @property
    def is_useless(self) -> bool:
        return (self.agreed + 1) / (self.rows + 1) < _USELESS

    def log_odds(self, agreement: Agreement) -> Doubles:
        """A small table shows little, so there agreement counts for much and disagreement for little."""
        hoped, proven = (self.agreed + 1) / (self.rows + 1), min(self.agreed / (self.rows + 2), 0.995)
        support = np.maximum(np.minimum(agreement.surprisal, _MOST_FOR) + np.log(hoped), 0)
        odds: Doubles = np.sqrt(agreement.share) * support + (1 - agreement.share**2) * np.log1p(-proven)
        return np.nan_to_num(odds)


class Contexts:
    """The words of all that is known of each entity, apart from its names."""

    def __init__(self, runs: Iterable[Longs], entities: int) -> None:
        self._index = np.sort(np.concatenate(list(runs)))
        self._known = np.bincount(self._index & (1 << _ENTITY_BITS) - 1, minlength=entities) > 0
        bounds = group_bounds(self._index >> _ENTITY_BITS)
        self._words = self._index[bounds[:-1]] >> _ENTITY_BITS
        self._surprisal = np.log((entities + 10) / np.append(np.diff(bounds), 1))

    def agreement(self, cells: Sequence[str], row: Longs, entity: Longs) -> Agreement:
        bounds, words = _words([cell[:_LONGEST_CELL] for cell in cells])
        weights = self._surprisal[look_up(self._words, words)]
        pairs, places = take(Ragged(bounds, np.arange(len(words))), row)
        pair, weight = owners(pairs), weights[places]
        found = look_up(self._index, words[places] << _ENTITY_BITS | entity[pair]) >= 0
        matched, total = (np.bincount(pair, each, len(row)) for each in (weight * found, weight))
        rarest = np.zeros(len(row))
        np.maximum.at(rarest, pair[found], weight[found])
        share = matched / np.where((total > 0) & self._known[entity], total, np.nan)
        return Agreement(share, rarest + _FURTHER_WORDS * (matched - rarest))


def context_run(texts: Sequence[str], first: int) -> Longs:
    """For entities that are numbered from `first`."""
    bounds, words = _words([text[:_LONGEST_CONTEXT] for text in texts])
    return distinct(words << _ENTITY_BITS | owners(bounds) + first)


def trust_in(agreement: Agreement) -> Trust:
    shares = agreement.share[~np.isnan(agreement.share)]
    return Trust(float(shares.sum()), len(shares))


def in_all(columns: Iterable[Doubles], pairs: int) -> Doubles:
    """Columns often fail together, as when a person has moved."""
    return np.maximum(sum(columns, np.zeros(pairs)), -_MOST_AGAINST)


def _words(texts: Sequence[str]) -> Ragged:
    tokens = tokenize(pack(texts))
    kept = tokens.shape != PUNCTUATION
    return Ragged(group_rows(owners(tokens.bounds)[kept], len(texts)), tokens.word[kept] >> _ENTITY_BITS)
