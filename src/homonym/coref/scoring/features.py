"""What the factor between two units sees."""

import math
from typing import NamedTuple

import numpy as np

from homonym.coref.blocking.candidates import BY_ADJACENCY, BY_CONTEXT, BY_DOCUMENT, Shortlists
from homonym.coref.blocking.collection import CONTEXT_WEIGHTS, Evidence
from homonym.coref.blocking.units import COHESION, MEANS, Units
from homonym.coref.mentions.names import ALIGNMENT, CAPITALS_LEFT, NUMBERS, RAREST_LEFT, align
from homonym.coref.mentions.vectors import CHANNELS, NAME_WORDS, TERM_BITS, VALUES, WORDS, Vectors
from homonym.coref.ranges import Groups
from homonym.coref.tally import Tally, add, find, new_tally, reset
from homonym.kernels.compiled import Floats, Integer, Ints, Longs, helper, kernel

# Beside the cosine of each channel, a candidate has these measures. It competes with the others on the last four.
_MEAN_CONTEXT, _CONTEXT, _LINKS, _NAME = range(CHANNELS, CHANNELS + 4)
_MEASURES = CHANNELS + 4

# The columns, which stored weights rely on: the measures; the mean cosines between the units' mentions; the leads
# over rivals; ten on links and names; for each unit its alignment, traits and name's traits; the collection's traits;
# and three conflicts between the names.
_MEAN_COSINES = _MEASURES
_LEADS = _MEAN_COSINES + VALUES
_LINKED, _LINKED_OUTSIDE, _BY_DOCUMENT, _BY_ADJACENCY = range(_LEADS + 4, _LEADS + 8)
_OTHER_SHARE, _OWN_SHARE, _SAME_NAME, _ACRONYM, _OVER_COLLECTION, _OVER_COHESION, _SIDES = range(
    _LEADS + 8, _LEADS + 15
)
FEATURES = 121

# Fitting keeps weights small. Names are surer evidence than contexts, and a larger scale lets them count for more.
_NAME_SCALE = 2.5


class Pairs(NamedTuple):
    """Pairs of units, the smaller one first."""

    first: Ints
    second: Ints
    features: Floats


def describe_pairs(
    evidence: Evidence, units: Units, lists: Shortlists, places: tuple[Longs, ...], room: Floats
) -> Pairs:
    """The pairs at these rows and places of the lists. Their features are the first rows of `room`."""
    rows, columns = (np.ascontiguousarray(axis) for axis in places)
    both = np.column_stack([lists.owners[rows], lists.candidates[rows, columns]])
    names, keys, out, bounds = units.name[both], evidence.names.keys, room[: len(rows)], units.groups.bounds
    measures = np.zeros((*lists.candidates.shape, _MEASURES), np.float32)
    _measure((units.vectors, evidence.profiles.vectors), units.groups, units.lengths, lists, new_tally(1024), measures)
    _compare(lists, measures, rows, columns, units.lengths, units.traits, evidence.collection, out)

    out[:, [_OWN_SHARE, _OTHER_SHARE]] = np.sqrt(
        np.minimum((bounds[both + 1] - bounds[both]) / evidence.counts[names], 1)
    )
    out[:, _SAME_NAME] = _NAME_SCALE * (names[:, 0] == names[:, 1])
    out[:, _ACRONYM] = (keys.acronym[names] == keys.loose[names[:, ::-1]]).any(axis=1)
    alignments = np.zeros((2 * len(rows), ALIGNMENT), np.float32)
    align(evidence.names.words, evidence.names.rarity, np.hstack([names, names[:, ::-1]]).reshape(-1, 2), alignments)
    _add_sides(both, names, alignments, units.traits, evidence.names.traits, evidence.collection, out)
    return Pairs(both[:, 0], both[:, 1], out)


def lift(features: Floats) -> Floats:
    """For two units of one name, how many times more of the first's neighbours lie in the second than by chance."""
    ratio: Floats = features[:, _LINKED] / features[:, _OTHER_SHARE]
    return ratio * ratio


@kernel
def _measure(
    vectors: tuple[Vectors, Vectors], groups: Groups, lengths: Floats, lists: Shortlists, tally: Tally, out: Floats
) -> None:
    """`vectors` has those of the units, and those of the mentions, which units of one mention use."""
    for row in range(len(out)):
        for k in range(-1, out.shape[1]):
            unit = lists.owners[row] if k < 0 else lists.candidates[row, k]
            if unit < 0:
                break
            single = np.int64(groups.bounds[unit + 1] - groups.bounds[unit] == 1)
            starts, ends, terms, values = vectors[single]
            place = groups.members[groups.bounds[unit]] if single else unit
            if k < 0:
                reset(tally, ends[place] - starts[place])
                for entry in range(starts[place], ends[place]):
                    add(tally, terms[entry], values[entry])
                continue
            measures = out[row, k]
            for entry in range(starts[place], ends[place]):
                own = tally.sums[find(tally, terms[entry])]
                if own > 0.0:
                    measures[terms[entry] >> TERM_BITS] += own * values[entry]
            for channel in range(CHANNELS):
                weighted = CONTEXT_WEIGHTS[channel] * measures[channel]
                measures[_CONTEXT] += weighted
                measures[_MEAN_CONTEXT] += weighted * lengths[lists.owners[row], channel] * lengths[unit, channel]
            measures[_LINKS], measures[_NAME] = lists.links[row, k, BY_CONTEXT], measures[NAME_WORDS]
            for column in range(_MEASURES):
                measures[column] = math.sqrt(measures[column])


@kernel
def _compare(
    lists: Shortlists,
    all_measures: Floats,
    rows: Longs,
    places: Longs,
    lengths: Floats,
    traits: Floats,
    collection: Floats,
    features: Floats,
) -> None:
    for pair in range(len(rows)):
        row, k, out = rows[pair], places[pair], features[pair]
        unit, other, measures = lists.owners[row], lists.candidates[row, k], all_measures[row, k]
        _append(out, np.int64(0), measures)
        for channel in range(WORDS, VALUES):
            out[_MEAN_COSINES + channel] = measures[channel] * math.sqrt(
                lengths[unit, channel] * lengths[other, channel]
            )
        for column in range(_MEAN_CONTEXT, _MEASURES):  # the lead over the best rival whose name is as good
            rival = np.float32(0)
            for j in range(all_measures.shape[1]):
                if j != k and (column == _NAME or all_measures[row, j, _NAME] >= 0.7 * measures[_NAME]):
                    rival = max(rival, all_measures[row, j, column])
            out[_LEADS + column - _MEAN_CONTEXT] = (measures[column] - rival) / (measures[column] + rival + 0.05)
        out[_LINKED] = measures[_LINKS] / math.sqrt(lists.volumes[row, 0] + 1e-6)
        out[_LINKED_OUTSIDE] = measures[_LINKS] / math.sqrt(lists.volumes[row, 1] + 1.01e-4)
        out[_BY_DOCUMENT] = math.sqrt(lists.links[row, k, BY_DOCUMENT])
        out[_BY_ADJACENCY] = math.sqrt(lists.links[row, k, BY_ADJACENCY])
        # Their mean cosine in words, against the collection's and against that within each of them.
        between, within = out[_MEAN_COSINES + WORDS] + 0.02, 1.0
        for one in (unit, other):
            within *= (traits[one, COHESION + WORDS] or traits[one, MEANS + 1]) + 0.02
        out[_OVER_COLLECTION] = math.log(between / (collection[WORDS] + 0.02))
        out[_OVER_COHESION] = math.log(between / math.sqrt(within))


@kernel
def _add_sides(
    units: Ints, names: Ints, alignments: Floats, traits: Floats, name_traits: Floats, collection: Floats, out: Floats
) -> None:
    for pair in range(len(out)):
        at = np.int64(_SIDES)
        for side in range(2):
            for column in range(ALIGNMENT):
                out[pair, at + column] = _NAME_SCALE * alignments[2 * pair + side, column]
            at = _append(out[pair], at + ALIGNMENT, traits[units[pair, side]])
            at = _append(out[pair], at, name_traits[names[pair, side]])
        at = _append(out[pair], at, collection)
        for column in (NUMBERS, RAREST_LEFT, CAPITALS_LEFT):  # each name has a word that the other lacks
            out[pair, at] = 2 * _NAME_SCALE * min(alignments[2 * pair, column], alignments[2 * pair + 1, column])
            at += 1


@helper
def _append(out: Floats, at: Integer, values: Floats) -> np.int64:
    for i in range(len(values)):
        out[at + i] = values[i]
    return np.int64(at + len(values))
