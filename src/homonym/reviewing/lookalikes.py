"""Clusters that may be one, since a name of one may be a form of a name of the other: `Miss King` and `Mary King`."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from homonym.coref.blocking.names import MEASURE, align
from homonym.kernels.compiled import Bools, Doubles, Longs
from homonym.names.lexicon import word_lists
from homonym.names.parsing import CORE, parse_strings
from homonym.reviewing.sheet import Sheet
from homonym.storage.tables import distinct, owners, positions

_MOST_BEARERS = 12  # of a word, the commonest, that a name is compared with
_LEAST_AGREEMENT = 0.3
_CONFLICTS = [column for name, column in MEASURE.items() if name.endswith("_conflict")]
_CHANCE = 0.4  # that two clusters are one, if their names agree wholly and no third one's does


class Lookalikes(NamedTuple):
    """Pairs of a sheet's names, sorted by the first. Each name is paired with itself too."""

    name: Longs
    other: Longs
    agreement: Doubles  # -1 for a conflict, as of `Mr. King` and `Mrs. King`

    def of(self, name: int) -> Longs:
        """The best first."""
        rows = np.arange(*np.searchsorted(self.name, [name, name + 1]))
        rows = rows[self.agreement[rows] > 0]
        return self.other[rows[np.argsort(-self.agreement[rows], kind="stable")]]


def find_lookalikes(sheet: Sheet, texts: Sequence[str]) -> Lookalikes:
    names, first, counts = np.unique(sheet.name, return_index=True, return_counts=True)
    parsed, lists = parse_strings([texts[row] for row in first.tolist()]), word_lists()
    words = parsed.words[: parsed.bounds[-1]]
    word, bearer = words["key"][words["role"] == CORE], owners(parsed.bounds)[words["role"] == CORE]
    low, high = (np.searchsorted(lists.short_names, word, side) for side in ("left", "right"))
    key = np.concatenate([word, lists.full_names[positions(low, high)], sheet.stem[first]])
    bearer = np.concatenate([bearer, np.repeat(bearer, high - low), np.arange(len(names))])
    order = np.lexsort((-counts[bearer], key))
    low, high = (np.searchsorted(key[order], key, side) for side in ("left", "right"))
    high = np.minimum(high, low + _MOST_BEARERS)
    pairs = np.repeat(bearer, high - low) << 32 | bearer[order[positions(low, high)]]
    pairs = distinct(np.append(pairs, np.arange(len(names)) * (1 << 32 | 1)))
    one, other = pairs >> 32, pairs & 0xFFFFFFFF
    measures = np.maximum(align(parsed, one, other), align(parsed, other, one))
    agreement = np.where(measures[:, _CONFLICTS].any(axis=1), -1, measures[:, MEASURE["agreement"]])
    kept = np.abs(agreement) >= _LEAST_AGREEMENT
    return Lookalikes(names[one[kept]], names[other[kept]], agreement[kept].astype(np.float64))


def chance_of_joining(lookalikes: Lookalikes, name: Longs, cluster: Longs, is_decided: Bools) -> Doubles:
    """For each mention, a rough chance that its name belongs to another cluster, which is no smaller than what an
    answer would move there. It is 0 once the name has an answer in its cluster."""
    names, name = np.unique(name, return_inverse=True)
    _, cluster, sizes = np.unique(cluster, return_inverse=True, return_counts=True)
    groups, group, counts = np.unique(name << 32 | cluster, return_inverse=True, return_counts=True)
    name, cluster, by_size = groups >> 32, groups & 0xFFFFFFFF, np.argsort(counts, kind="stable")
    home, commonest = np.zeros(len(names), np.int64), np.zeros(len(sizes), np.int64)
    home[name[by_size]], commonest[cluster[by_size]] = cluster[by_size], by_size
    moved = np.where(commonest[cluster] == np.arange(len(groups)), sizes[cluster], counts)

    is_there = np.isin(lookalikes.other, names)
    asking, other, agreement = (column[is_there] for column in lookalikes)
    low, high = (np.searchsorted(asking, names[name], side) for side in ("left", "right"))
    owner, rows = np.repeat(np.arange(len(groups)), high - low), positions(low, high)
    other = np.searchsorted(names, other[rows])
    rivals, rival = np.unique(owner << 32 | home[other], return_inverse=True)
    weight = np.zeros(len(rivals))
    is_itself = (other == name[owner]) & (home[other] == cluster[owner])
    np.maximum.at(weight, rival, np.maximum(agreement[rows], 0) ** 2 * ~is_itself)
    weight[rival[(agreement[rows] < 0) & (name[commonest[home[other]]] == other)]] = 0
    owner, target = rivals >> 32, rivals & 0xFFFFFFFF
    share = weight / np.maximum(np.bincount(owner, weight, len(groups)), 1e-9)[owner]
    chance = np.zeros(len(groups))
    np.maximum.at(chance, owner, weight * share * (target != cluster[owner]) * (sizes[target] >= moved[owner]))
    return np.asarray(_CHANCE * chance * (np.bincount(group, is_decided, len(groups)) == 0))[group]
