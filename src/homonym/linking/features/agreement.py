"""How much the candidates' profiles have in common with those of a document's other likely entities."""

import math
from typing import NamedTuple

import numpy as np

from homonym.kernels.compiled import Doubles, Floats, Longs, UInts, helper, kernel
from homonym.kernels.hash_table import probe
from homonym.kernels.instructions import greater, lesser
from homonym.storage.tables import Ragged, bounds_of
from homonym.text.sparse import square_norm, unpack_term

_SLOTS_PER_TERM = 4  # few collisions matter more than a small table


class Votes(NamedTuple):
    """The likely entities of each distinct name of each document."""

    documents: Longs  # bounds on the names
    names: Longs  # bounds on the next two
    profile: Longs
    weight: Doubles


class _Sum(NamedTuple):
    """One document's votes: a hash table of their sums, and where each term of each vote went."""

    terms: UInts
    sums: Doubles
    slot: UInts
    share: Doubles


def agreement(profiles: Ragged, votes: Votes, asked: Ragged) -> Floats:
    """For each profile that a name asks about, two measures against the summed votes of the document's other names:
    their cosine, and how much the profile's three best terms got.

    One sum for each document keeps the time linear, where comparing all pairs of mentions would be quadratic.
    """
    cast = bounds_of(np.diff(profiles.bounds)[votes.profile])[votes.names]
    most = np.diff(cast[votes.documents]).max()
    slots = _SLOTS_PER_TERM * most + 2
    total = _Sum(np.zeros(slots, np.uint32), np.zeros(slots), np.empty(most, np.uint32), np.empty(most))
    cosines = np.zeros((2, len(asked.values)), np.float32)
    _agreement(profiles, votes, cast, asked, total, cosines)
    return cosines


@helper
def _add(total: _Sum, start: int, stop: int, sign: float) -> float:
    """Add shares to the sums, or take them out. Returns the change in the squared norm."""
    change = 0.0
    for i in range(start, stop):
        slot, share = total.slot[np.uint64(i)], sign * total.share[np.uint64(i)]
        change += share * (2 * total.sums[slot] + share)
        total.sums[slot] += share
    return change


@kernel
def _agreement(profiles: Ragged, votes: Votes, cast: Longs, asked: Ragged, total: _Sum, cosines: Floats) -> None:
    """`cast` holds bounds on the terms of each name's votes."""
    for document in range(len(votes.documents) - 1):
        low, high, count = votes.documents[document], votes.documents[document + 1], 0
        terms = total.terms[: _SLOTS_PER_TERM * (cast[high] - cast[low]) + 2]
        for vote in range(votes.names[low], votes.names[high]):
            row = profiles.values[profiles.bounds[votes.profile[vote]] : profiles.bounds[votes.profile[vote] + 1]]
            scale = votes.weight[vote] / math.sqrt(square_norm(row))
            for packed in row:
                term, value = unpack_term(packed)
                slot = np.uint64(probe(terms, term))
                terms[slot], total.slot[np.uint64(count)], total.share[np.uint64(count)] = term, slot, scale * value
                count += 1
        square = _add(total, 0, count, 1.0)
        for name in range(low, high):
            start, stop = cast[name] - cast[low], cast[name + 1] - cast[low]
            vote, own = votes.names[name], start
            norm = math.sqrt(max(square + _add(total, start, stop, -1.0), 0.0) + 0.25)
            for i in range(asked.bounds[name], asked.bounds[name + 1]):
                row = profiles.values[profiles.bounds[asked.values[i]] : profiles.bounds[asked.values[i] + 1]]
                dot = first = second = third = 0.0
                voted = vote < votes.names[name + 1] and votes.profile[vote] == asked.values[i]  # its slots are known
                for place in range(len(row)):
                    term, value = unpack_term(row[place])
                    got = total.sums[total.slot[np.uint64(own + place)] if voted else np.uint32(probe(terms, term))]
                    dot, third = dot + value * got, greater(third, lesser(second, got))
                    first, second = greater(first, got), greater(second, lesser(first, got))
                vote, own = vote + voted, own + voted * len(row)
                cosines[0, i] = max(dot, 0.0) / (math.sqrt(square_norm(row)) * norm)
                cosines[1, i] = (first + second + third) / norm
            _add(total, start, stop, 1.0)
        for used in total.slot[:count]:
            terms[used], total.sums[used] = 0, 0
