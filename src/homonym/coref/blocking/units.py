"""Sub-entities as units: the summed vector of each one's mentions, and how well they hang together."""

import functools
import math
from typing import NamedTuple

import numpy as np

from homonym.coref.blocking.neighbours import Neighbours
from homonym.coref.mentions.vectors import CHANNEL_COUNT, TERM_BITS, Bags, Vectors, gather, per_channel
from homonym.coref.ranges import Groups, group, spans
from homonym.kernels.compiled import Bools, Doubles, Floats, Integer, Ints, Longs, helper, kernel
from homonym.kernels.hash_table import Tally, add, new_tally, reset
from homonym.kernels.sorting import keep_best
from homonym.learn.features import AGAINST, EITHER, Feature
from homonym.runtime.workspace import Shared, Sink, Workspace
from homonym.storage.tables import bounds_of, owners, ranks

# A larger unit is known by an even sample of its mentions, and by its heaviest terms.
SAMPLE = 200
MOST_TERMS = 500
_MENTIONS_PER_TASK = 8000

# The means of its mentions' features follow these.
UNIT_FEATURES = (
    Feature("size", EITHER, "the log of its number of mentions"),
    Feature("inside", AGAINST, "the share of its neighbour links that stay inside it"),
    *per_channel("cohesion", EITHER, "how alike its mentions are"),
)
LOG_SIZE, INSIDE, COHESION = range(3)
MEANS = len(UNIT_FEATURES)
NAMES_OF_A_UNIT = 3
_LARGEST_KNOWN = 2000  # the weights were fitted on too few larger sizes to tell them apart


class Profiles(NamedTuple):
    """What is known of each mention."""

    vectors: Vectors
    lengths: Floats  # by channel
    features: Floats
    name: Ints
    namesakes: Neighbours  # the most similar mentions of its name


class Units(NamedTuple):
    of_mention: Ints
    groups: Groups
    vectors: Vectors  # a unit of one mention has no terms here: it uses that mention's
    lengths: Floats  # of its mentions' mean vector, by channel
    features: Floats
    names: Ints  # its commonest ones, a fuller name counting for more; then -1


class Gathered(NamedTuple):
    """The vectors of some units, in memory."""

    units: Ints  # in rising order
    rows: Longs  # each one's row of the vectors
    vectors: Bags


def gather_units(profiles: Profiles, units: Units, chosen: Ints) -> Gathered:
    low = units.groups.bounds[chosen]
    is_single = units.groups.bounds[chosen + 1] - low == 1
    sources = (units.vectors, chosen[~is_single]), (profiles.vectors, units.groups.members[low[is_single]])
    bounds = bounds_of(np.concatenate([vectors.end[rows] - vectors.start[rows] for vectors, rows in sources]))
    out, middle = (
        Bags(bounds, np.empty(bounds[-1], np.int32), np.empty(bounds[-1], np.float32)),
        bounds[(~is_single).sum()],
    )
    for source, part in zip(sources, (slice(middle), slice(middle, None)), strict=True):
        gather(*source, (out.terms[part], out.counts[part]))
    return Gathered(chosen, np.argsort(np.argsort(is_single, kind="stable")), out)


def sample_of(units: Units, chosen: Ints | Longs) -> tuple[Longs, Ints]:
    """The mentions that stand for some units: each one's place in `chosen`, and its number."""
    low = units.groups.bounds[chosen]
    sizes = units.groups.bounds[chosen + 1] - low
    bounds = bounds_of(sizes.clip(max=SAMPLE))
    place = owners(bounds)
    return place, units.groups.members[low[place] + ranks(bounds) * sizes.clip(SAMPLE)[place] // SAMPLE]


def summarise(
    profiles: Profiles, labels: Ints, space: Workspace, earlier: Units | None = None, most_terms: int = MOST_TERMS
) -> Units:
    """`labels` numbers the units from 0, without gaps. A unit that is among the `earlier` ones is just copied."""
    size = space.task_size(len(labels), _MENTIONS_PER_TASK)
    groups, places, jobs = space.call(_lay_out, labels, profiles.vectors, most_terms, size)
    count = len(places) - 1
    sinks = (
        space.sink(count, np.int64),
        space.sink(places[-1], np.int32),
        space.sink(places[-1], np.float32),
        space.sink((count, CHANNEL_COUNT), np.float32),
        space.sink((count, MEANS + profiles.features.shape[1]), np.float32),
        space.sink((count, NAMES_OF_A_UNIT), np.int32),
    )
    shared = space.share(profiles), space.share(labels), space.share(groups), space.share(places), space.share(earlier)
    list(space.executor.map(functools.partial(_summarise_range, *shared, sinks), jobs))
    end, terms, values, lengths, features, names = map(space.collect, sinks)
    return Units(labels, groups, Vectors(places, end, terms, values), lengths, features, names)


def _lay_out(
    labels: Ints, vectors: Vectors, most_terms: int, size: int
) -> tuple[Groups, Longs, list[tuple[int, int, int]]]:
    """The units' mentions, the bounds of their terms, and for each task its units and the most terms of any."""
    groups = group(labels, int(labels.max()) + 1)
    entries, sizes = np.bincount(labels, vectors.end - vectors.start).astype(np.int64), np.diff(groups.bounds)
    ranges = spans(bounds_of(np.minimum(sizes, SAMPLE)), size)
    jobs = [(low, high, int(entries[low:high].max())) for low, high in ranges]
    return groups, bounds_of(np.minimum(entries, most_terms) * (sizes > 1)), jobs


def _summarise_range(
    profiles: Shared[Profiles],
    labels: Shared[Ints],
    groups: Shared[Groups],
    all_places: Shared[Longs],
    earlier: Shared[Units | None],
    sinks: tuple[Sink, ...],
    job: tuple[int, int, int],
) -> None:
    low, high, entries = job
    places, whole = all_places.open()[low : high + 1], groups.open()
    with (
        sinks[0].rows(low, high) as end,
        sinks[1].rows(places[0], places[-1]) as terms,
        sinks[2].rows(places[0], places[-1]) as values,
        sinks[3].rows(low, high) as lengths,
        sinks[4].rows(low, high) as features,
        sinks[5].rows(low, high) as names,
    ):
        part = Groups(whole.bounds[low : high + 1], whole.members)
        out = Units(labels.open(), part, Vectors(places - places[0], end, terms, values), lengths, features, names)
        tally = new_tally(min(entries, SAMPLE * 1000) + SAMPLE)
        copied, votes = np.zeros(high - low, np.bool_), np.zeros(NAMES_OF_A_UNIT, np.float32)
        if (before := earlier.open()) is not None:
            _copy_unchanged(before, out, copied)
        opened, chosen = profiles.open(), np.flatnonzero(~copied)
        sample = gather(opened.vectors, sample_of(out, chosen[np.diff(part.bounds)[chosen] > 1])[1])
        _summarise(opened, sample, out, chosen, tally, np.zeros((3, CHANNEL_COUNT)), votes)
        end += places[0]


@helper
def sampled(groups: Groups, unit: Integer, number: Integer) -> int:
    """One of the min(size, SAMPLE) mentions that stand for a unit."""
    size = groups.bounds[unit + 1] - groups.bounds[unit]
    mention: int = groups.members[groups.bounds[unit] + (number if size <= SAMPLE else number * size // SAMPLE)]
    return mention


@kernel
def _copy_unchanged(earlier: Units, units: Units, copied: Bools) -> None:
    for unit in range(len(copied)):
        low, high = units.groups.bounds[unit], units.groups.bounds[unit + 1]
        old = earlier.of_mention[units.groups.members[low]]
        same = earlier.groups.bounds[old + 1] - earlier.groups.bounds[old] == high - low
        for place in range(low + 1, high if same else low):
            same &= earlier.of_mention[units.groups.members[place]] == old
        if same:
            copied[unit], shift = True, units.vectors.start[unit] - earlier.vectors.start[old]
            units.vectors.end[unit] = earlier.vectors.end[old] + shift
            for entry in range(earlier.vectors.start[old], earlier.vectors.end[old]):
                units.vectors.terms[entry + shift] = earlier.vectors.terms[entry]
                units.vectors.values[entry + shift] = earlier.vectors.values[entry]
            for column in range(units.features.shape[1]):
                units.features[unit, column] = earlier.features[old, column]
            for channel in range(CHANNEL_COUNT):
                units.lengths[unit, channel] = earlier.lengths[old, channel]
            for place in range(NAMES_OF_A_UNIT):
                units.names[unit, place] = earlier.names[old, place]


@kernel
def _summarise(
    profiles: Profiles, sample: Bags, units: Units, chosen: Longs, tally: Tally, room: Doubles, votes: Floats
) -> None:
    """`sample` has the vectors of the mentions that stand for each unit of several."""
    row = np.int64(0)
    for unit in chosen:
        size = units.groups.bounds[unit + 1] - units.groups.bounds[unit]
        count, features = min(size, SAMPLE), units.features[unit]
        features[LOG_SIZE] = math.log(min(size, _LARGEST_KNOWN))
        reset(tally, count)
        inside, volume = 0.0, 1e-9
        for number in range(count):
            mention = sampled(units.groups, unit, number)
            for column in range(profiles.features.shape[1]):
                features[MEANS + column] += profiles.features[mention, column] / count
            add(tally, profiles.name[mention], float(1.0 + profiles.features[mention, 0]))
            for k in range(profiles.namesakes.rows.shape[1] if size > 1 else 0):
                similarity = profiles.namesakes.similarity[mention, k]
                volume += similarity
                inside += similarity * (
                    units.of_mention[profiles.namesakes.rows[mention, k]] == units.of_mention[mention]
                )
        features[INSIDE] = inside / volume
        for place in range(NAMES_OF_A_UNIT):
            units.names[unit, place], votes[place] = -1, 0.0
        for slot in tally.used[: tally.size[0]]:
            keep_best(units.names[unit], votes, tally.keys[slot], tally.sums[slot])
        units.vectors.end[unit] = units.vectors.start[unit]
        if size == 1:
            for channel in range(CHANNEL_COUNT):
                units.lengths[unit, channel] = profiles.lengths[sampled(units.groups, unit, count - 1), channel] > 0
        else:
            reset(tally, (sample.bounds[row + count] - sample.bounds[row]) // 3)
            _add_up(profiles, sample, row, units, unit, count, tally, room)
            row += count
            _keep_heaviest(tally, units.vectors, unit)


@helper
def _add_up(
    profiles: Profiles, sample: Bags, row: Integer, units: Units, unit: int, count: int, tally: Tally, room: Doubles
) -> None:
    """Leave the sum of the mentions' vectors in `tally`, with each channel scaled to length 1."""
    crossed, holders, scale = room[0], room[1], room[2]
    for channel in range(CHANNEL_COUNT):
        crossed[channel] = holders[channel] = 0.0
    for number in range(count):
        mention = sampled(units.groups, unit, number)
        for channel in range(CHANNEL_COUNT):
            holders[channel] += profiles.lengths[mention, channel] > 0
        for entry in range(sample.bounds[row + number], sample.bounds[row + number + 1]):
            term, value = sample.terms[entry], float(sample.counts[entry])
            earlier = tally.sums[add(tally, term, value)] - value
            if earlier > 1e-6:
                crossed[term >> TERM_BITS] += 2.0 * earlier * value
    for channel in range(CHANNEL_COUNT):
        length = math.sqrt(crossed[channel] + holders[channel])
        units.lengths[unit, channel], scale[channel] = length / count, 1.0 / max(length, 1.0)
        pairs = max(holders[channel] * (holders[channel] - 1), 1.0)
        units.features[unit, COHESION + channel] = math.sqrt(crossed[channel] / pairs)
    for place in range(tally.size[0]):
        tally.sums[tally.used[place]] *= scale[tally.keys[tally.used[place]] >> TERM_BITS]


@helper
def _keep_heaviest(tally: Tally, out: Vectors, unit: int) -> None:
    end, stop = out.start[unit], out.start[unit + 1]
    floor, above = 0.0, tally.size[0] if stop > end else 0
    while above > stop - end:
        floor, above = max(1.25 * floor, 0.012), 0
        for place in range(tally.size[0]):
            above += tally.sums[tally.used[place]] > floor
    for place in range(tally.size[0] if above else 0):
        slot = tally.used[place]
        if tally.sums[slot] > floor and end < stop:
            out.terms[end], out.values[end] = tally.keys[slot], tally.sums[slot]
            end += 1
    out.end[unit] = end
