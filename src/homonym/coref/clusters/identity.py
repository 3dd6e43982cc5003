"""Ids for mentions and clusters that last from run to run, and what became of the earlier clusters."""

from collections import defaultdict
from typing import Any

import numpy as np

from homonym.coref.clusters.constraints import references
from homonym.coref.mentions.contexts import Mentions
from homonym.kernels.compiled import Doubles, Ints, Longs
from homonym.storage.tables import group_bounds, ranks

NO_ID = -1


def id_text(number: int) -> str:
    return f"new:{number:016x}"


def mention_keys(mentions: Mentions) -> Longs:
    """A key from the document's content and the span. A span that is given again gets another."""
    keys = _mix(_mix(mentions.document ^ _mix(mentions.start)) + mentions.end)
    ordered = np.sort(keys)
    if (ordered[1:] == ordered[:-1]).any():
        keys[np.argsort(keys, kind="stable")] += ranks(group_bounds(ordered))
    return keys


def cluster_ids(
    labels: Ints | Longs, keys: Longs, previous: Longs, generation: int, sizes: Doubles | None = None
) -> Longs:
    """Each mention's cluster id. An earlier id follows most of its mentions; if several do, the largest part's stays.

    A new id is a digest of the cluster's mentions and the state's generation, so no id comes back for another cluster.
    `sizes` are how many mentions each stands for.
    """
    ids = np.zeros(int(labels.max(initial=-1)) + 1, np.int64)
    np.add.at(ids, labels, _mix(keys))
    ids = _mix(ids + generation)
    old, new, counts = _overlaps(previous, labels, sizes)
    order = np.argsort(-counts, kind="stable")
    successors = order[np.sort(np.unique(old[order], return_index=True)[1])]
    winners = successors[np.unique(new[successors], return_index=True)[1]]
    ids[new[winners]] = old[winners]
    return ids[labels]


def list_changes(before: Longs, previous: Longs, ids: Longs, mentions: Mentions) -> list[dict[str, Any]]:
    """Merges, splits and removals. `before` has the ids of the last run, withdrawn mentions included."""
    changes: list[dict[str, Any]] = []
    moved = np.flatnonzero((previous != NO_ID) & (previous != ids))
    old, new, _ = _overlaps(np.where(np.isin(previous, previous[moved]), previous, NO_ID), ids)
    successors: dict[int, list[int]] = defaultdict(list)
    for source, target in zip(old.tolist(), new.tolist(), strict=True):
        successors[source].append(target)
    movers: dict[int, list[dict[str, Any]]] = defaultdict(list)
    for row, reference in zip(moved.tolist(), references(mentions, moved), strict=True):
        movers[int(previous[row])].append(reference | {"cluster": id_text(int(ids[row]))})
    for source, targets in successors.items():
        change = {"change": "merge" if len(targets) == 1 else "split", "cluster": id_text(source)}
        changes.append(change | {"into": [id_text(target) for target in targets], "moved": movers[source]})
    gone = np.setdiff1d(before, previous).tolist()
    return changes + [{"change": "removal", "cluster": id_text(source), "into": [], "moved": []} for source in gone]


def _overlaps(previous: Longs, labels: Ints | Longs, sizes: Doubles | None = None) -> tuple[Longs, Longs, Longs]:
    known = previous != NO_ID
    (old, old_row), (new, new_row) = (np.unique(column[known], return_inverse=True) for column in (previous, labels))
    cells, cell = np.unique(old_row * len(new) + new_row, return_inverse=True)
    counts = np.bincount(cell, None if sizes is None else sizes[known]).round().astype(np.int64)
    return old[cells // max(len(new), 1)], new[cells % max(len(new), 1)], counts


def _mix(values: Longs) -> Longs:
    """SplitMix64's finaliser, cut to 63 bits."""
    mixed = values.astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed = (mixed ^ (mixed >> np.uint64(shift))) * np.uint64(factor)
    return np.asarray((mixed ^ (mixed >> np.uint64(31))) >> np.uint64(1), np.int64)
