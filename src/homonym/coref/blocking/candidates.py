"""The few units that a unit might be one entity with."""

from typing import NamedTuple

import numpy as np

from homonym.coref.blocking.collection import MentionIndex
from homonym.coref.blocking.meanings import BY_MEANING, NEAR_NAMES, offers_by_meaning
from homonym.coref.blocking.names import RELATED_NAMES
from homonym.coref.blocking.neighbours import Neighbours
from homonym.coref.blocking.units import SAMPLE, Units, sampled
from homonym.coref.ranges import Groups
from homonym.kernels.compiled import Bools, Doubles, Floats, Ints, Longs, kernel
from homonym.kernels.hash_table import Tally, add, find, new_tally, reset
from homonym.kernels.sorting import keep_best

# The kinds of link from a unit's mentions to another unit's, and how many candidates each gives.
BY_CONTEXT, BY_DOCUMENT, BY_ADJACENCY = range(3)
_WANTED = 8, 3, 2
_LEAST_FOR_ADJACENCY = 3  # mentions; fewer follow anything by chance
# Then come the largest unit of its name and of each related one, the second largest of the first two, and its home.
_LEADERS = 2
_CANDIDATES = sum(_WANTED) + 1 + RELATED_NAMES + 2 + 1


class Shortlists(NamedTuple):
    """A row for each of some units. Places that are not filled hold -1."""

    owners: Ints
    candidates: Ints
    links: Floats  # the weight of each kind of link to each candidate
    volumes: Doubles  # the weight of all the owner's links by context, and of those that leave it


class Agenda(NamedTuple):
    """Which pairs of units need a factor."""

    leaders: Ints
    home: Ints  # the largest unit of the cluster that a unit was cut from, or else the unit itself
    loose: Bools  # it is scored against smaller units too
    fresh: Bools  # two units of an earlier run stay apart unless one of them has gained a mention
    changed: Bools  # since the level before
    due: Bools  # to be scored again
    hopeful: Bools  # to be scored again if one of its candidates has changed
    only_home: bool = False  # a unit has no other candidate


def find_leaders(units: Units, names: int) -> Ints:
    """The largest units of each name, or -1."""
    unit, place = np.nonzero(units.names >= 0)
    name, ranking = units.names[unit, place], np.diff(units.groups.bounds)[unit] << 32 | unit
    leaders = np.empty((names, _LEADERS), np.int32)
    for rank in range(_LEADERS):
        best = np.full(names, -1)
        np.maximum.at(best, name, ranking)
        leaders[:, rank] = best  # its low bits
        ranking[ranking == best[name]] = -1
    return leaders


def most_candidates(indexed: MentionIndex) -> int:
    return _CANDIDATES + (0 if indexed.meanings is None else BY_MEANING + NEAR_NAMES)


def shortlist(indexed: MentionIndex, units: Units, agenda: Agenda, owners: Ints) -> Shortlists:
    shape, name, related = (len(owners), most_candidates(indexed)), units.names[owners, 0], indexed.names.related
    names = np.column_stack([name, np.where(related.similarity[name] > 0, related.rows[name], name[:, None])])
    offers = np.full(shape, -1, np.int32)
    offers[:, sum(_WANTED) : _CANDIDATES - 1] = np.hstack([agenda.leaders[names, 0], agenda.leaders[names[:, :2], 1]])
    if indexed.meanings is not None and not agenda.only_home:
        offers[:, _CANDIDATES - 1 : -1] = offers_by_meaning(indexed.meanings, units, agenda.leaders, owners)
    offers[:, -1] = agenda.home[owners]
    lists = Shortlists(owners, np.full(shape, -1, np.int32), np.zeros((*shape, 3), np.float32), np.zeros((shape[0], 2)))
    tallies = new_tally(SAMPLE * 16), new_tally(SAMPLE * 3), new_tally(SAMPLE * 2)
    neighbours, weights = (indexed.profiles.namesakes, indexed.local), np.zeros(max(_WANTED), np.float32)
    _fill(neighbours, indexed.document, units.of_mention, units.groups, tallies, offers, weights, lists)
    if not agenda.only_home:
        return lists
    at_home = lists.candidates == agenda.home[owners, None]
    return lists._replace(candidates=lists.candidates[at_home][:, None], links=lists.links[at_home][:, None])


def still_open(lists: Shortlists, units: Units, agenda: Agenda) -> tuple[Shortlists, Bools]:
    """The lists that need scoring, and which of their places need a factor. The smaller unit of a pair scores it."""
    owners, others = lists.owners, lists.candidates
    wanted = (others >= 0) & ((_sizes(units, others) >= _sizes(units, owners)[:, None]) | agenda.loose[owners, None])
    wanted &= agenda.fresh[others] | agenda.fresh[owners, None]
    kept = (wanted & (agenda.changed[others] | agenda.due[owners, None])).any(axis=1)
    return Shortlists._make(column[kept] for column in lists), wanted[kept]


def _sizes(units: Units, chosen: Ints) -> Longs:
    return units.groups.bounds[chosen + 1] - units.groups.bounds[chosen]


@kernel
def _fill(
    neighbours: tuple[Neighbours, Neighbours],
    document: Ints,
    unit_of: Ints,
    groups: Groups,
    tallies: tuple[Tally, Tally, Tally],
    offers: Ints,
    weights: Floats,
    out: Shortlists,
) -> None:
    """A row of `offers` has room for the best units by each kind of link, and then the leaders."""
    for row in range(len(offers)):
        unit, offered = np.int64(out.owners[row]), 0
        size = min(groups.bounds[unit + 1] - groups.bounds[unit], np.int64(SAMPLE))
        for kind in range(3):
            links, (rows, similarity) = tallies[kind], neighbours[kind % 2]
            reset(links, 4 * size)
            for number in range(size):
                mention = sampled(groups, unit, number)
                for k in range(2 if kind == BY_ADJACENCY else rows.shape[1]):
                    if kind == BY_ADJACENCY:
                        other = mention + 2 * k - 1
                        beside = 0 <= other < len(unit_of) and document[other] == document[mention]
                        weight = beside * (0.6 if k else 1.0)
                    else:
                        other, weight = rows[mention, k], similarity[mention, k]
                    if weight > 0.0:
                        add(links, unit_of[other], weight / size)
            best = offers[row, offered : offered + _WANTED[kind]]
            offered += len(best)
            for k in range(len(best)):
                weights[k] = 0.0
            for place in range(links.size[0]):
                linked, total = links.keys[links.used[place]], links.sums[links.used[place]]
                if linked != unit and (kind != BY_ADJACENCY or size >= _LEAST_FOR_ADJACENCY):
                    keep_best(best, weights, linked, total)
                if kind == BY_CONTEXT:
                    out.volumes[row, 0] += total
                    out.volumes[row, 1] += total * (linked != unit)
        count = 0
        for place in range(offers.shape[1]):
            offer = offers[row, place]
            new = offer >= 0 and offer != unit
            for k in range(count):
                new &= out.candidates[row, k] != offer
            if new:
                out.candidates[row, count] = offer
                for kind in range(3):
                    out.links[row, count, kind] = tallies[kind].sums[find(tallies[kind], offer)]
                count += 1
