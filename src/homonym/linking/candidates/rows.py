"""One row for each outcome of each mention, made from whatever proposes candidates."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from homonym.kb.shards import NIL
from homonym.kernels.compiled import Doubles, Floats, Longs, kernel
from homonym.kernels.instructions import greater
from homonym.linking.batch import MISSED, Mentions
from homonym.linking.lexicon import Lexicon
from homonym.storage.tables import distinct, group_rows, owners, ranks

_ENTITY_BITS = 32
_ENTITY_MASK = (1 << _ENTITY_BITS) - 1


class Rows(NamedTuple):
    """Sorted by `key`: a mention's candidates, then its MISSED, then its NIL. No mention is without rows."""

    key: Longs
    bounds: Longs
    mention: Longs
    entity: Longs
    place: Longs  # in the mention's own list, or -1

    def find(self, mention: Longs, entity: Longs) -> Longs:
        rows = np.empty(len(mention), np.int64)
        _find(self.key, self.bounds, row_keys(mention, entity), rows)
        return rows

    def total(self, row: Longs, values: NDArray[Any]) -> Doubles:
        """Add up values by their row; -1 is no row."""
        return np.bincount(row + 1, values, len(self.key) + 1)[1:].astype(np.float64, copy=False)

    def mention_sum(self, values: NDArray[Any]) -> NDArray[Any]:
        """For each row, the sum over its mention's rows."""
        return np.bincount(self.mention, values)[self.mention]

    def mention_max(self, values: NDArray[Any]) -> Floats:
        greatest = np.full(len(self.bounds) - 1, -np.inf, np.float32)
        _greatest(values.astype(np.float32, copy=False), self.mention, greatest)
        return greatest[self.mention]

    def softmax(self, scores: NDArray[Any]) -> Doubles:
        odds = np.exp((scores - self.mention_max(scores)).astype(np.float64))
        return odds / self.mention_sum(odds)  # type: ignore[no-any-return]

    def keep(self, kept: Longs) -> "Rows":
        mention = self.mention[kept]
        bounds = group_rows(mention, len(self.bounds) - 1)
        return Rows(self.key[kept], bounds, mention, self.entity[kept], self.place[kept])


def row_keys(owner: Longs, entity: Longs) -> Longs:
    return owner << _ENTITY_BITS | entity & _ENTITY_MASK


def make_rows(lexicon: Lexicon, mentions: Mentions, proposals: Sequence[tuple[Longs, Longs]]) -> Rows:
    """`proposals` are pairs of mention and entity. A mention's own list replaces them."""
    lister, place = owners(mentions.lists.bounds), ranks(mentions.lists.bounds)
    listed = lexicon.find(mentions.lists.values)
    listed = np.where(listed >= 0, listed, lexicon.size + place)
    standing = np.flatnonzero(~lexicon.was_removed(mentions.lists.values))[::-1]  # of duplicates, the first wins
    listed_keys = row_keys(lister, listed)[standing]

    everyone = np.arange(len(mentions.start))
    keys = [row_keys(mention, entity)[~mentions.has_list[mention]] for mention, entity in proposals]
    keys += [listed_keys, *(row_keys(everyone, np.full(len(everyone), outcome)) for outcome in (MISSED, NIL))]
    key = distinct(np.concatenate(keys))
    places = np.full(len(key), -1)
    places[np.searchsorted(key, listed_keys)] = place[standing]
    mention = key >> _ENTITY_BITS
    return Rows(key, group_rows(mention, len(everyone)), mention, key.astype(np.int32).astype(np.int64), places)


@kernel
def _greatest(values: Floats, mention: Longs, greatest: Floats) -> None:
    """Most mentions have a handful of rows, for which NumPy's `reduceat` is slow."""
    for row in range(len(values)):
        greatest[mention[row]] = greater(greatest[mention[row]], values[row])


@kernel
def _find(keys: Longs, bounds: Longs, wanted: Longs, rows: Longs) -> None:
    """A binary search without branches, among the mention's own rows."""
    for i in range(len(wanted)):
        row, stop = bounds[wanted[i] >> _ENTITY_BITS], bounds[(wanted[i] >> _ENTITY_BITS) + 1]
        count = stop - row
        while count > 1:
            row += (count >> 1) * (keys[row + (count >> 1)] <= wanted[i])
            count -= count >> 1
        rows[i] = row if keys[row] == wanted[i] else -1
