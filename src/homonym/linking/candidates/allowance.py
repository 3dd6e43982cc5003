"""Raw text has too many doubtful names to encode them all, so each document gets an allowance by its length."""

from typing import NamedTuple

import numpy as np

from homonym.kernels.compiled import Bools, Doubles, Longs
from homonym.linking.batch import Batch, Mentions
from homonym.storage.tables import group_bounds, ranks


class Allowance(NamedTuple):
    least: int  # distinct names in a document
    tokens: int  # for each of them, in a longer one


FOR_NAMES, FOR_CONTEXTS = Allowance(3, 150), Allowance(1, 800)


def allot(batch: Batch, mentions: Mentions, key: Longs, wanted: Bools, need: Doubles, allowance: Allowance) -> Longs:
    """For each wanted mention, the one that is encoded for it, or -1. A span that the user gave stands for itself.

    Found mentions with one `key` in one document share the first, and those with the most `need` together come first.
    """
    source = np.where(wanted & ~mentions.is_found, np.arange(len(key)), -1)
    asking = np.flatnonzero(wanted & mentions.is_found)
    pairs = np.column_stack([mentions.spans.document[asking], key[asking]])
    _, first, name = np.unique(pairs, axis=0, return_index=True, return_inverse=True)
    document, name = pairs[first, 0], name.ravel()
    order = np.lexsort((first, -np.bincount(name, need[asking], len(first)), document))
    room = np.maximum(np.diff(batch.tokens.bounds)[document] // allowance.tokens, allowance.least)
    granted = np.empty(len(first), bool)
    granted[order] = ranks(group_bounds(document)) < room
    source[asking] = np.where(granted, asking[first], -1)[name]
    return source
