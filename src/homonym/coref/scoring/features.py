"""The features of a pair of units. Weights are stored under their names, and older weights ignore a new one.

To add one, declare it at the end of FEATURES and fill its column in `describe_pairs`.
"""

import math
from typing import NamedTuple

import numpy as np

from homonym.coref.blocking.candidates import BY_ADJACENCY, BY_CONTEXT, BY_DOCUMENT, Shortlists
from homonym.coref.blocking.collection import (
    COLLECTION_FEATURES,
    CONTEXT_WEIGHTS,
    MENTION_FEATURES,
    USAGE_FEATURES,
    MentionIndex,
)
from homonym.coref.blocking.units import COHESION, MEANS, UNIT_FEATURES, Units
from homonym.coref.mentions.names import ALIGNMENT, CAPITALS_LEFT, NAME_FEATURES, NUMBERS, RAREST_LEFT, align
from homonym.coref.mentions.vectors import (
    CHANNEL_COUNT,
    CHANNELS,
    NAME_WORDS,
    TERM_BITS,
    VALUES,
    WORDS,
    Vectors,
    per_channel,
)
from homonym.coref.ranges import Groups
from homonym.kernels.compiled import Floats, Integer, Ints, Longs, helper, kernel
from homonym.kernels.hash_table import Tally, add, find, new_tally, reset
from homonym.learn.features import AGAINST, EITHER, FOR, Feature

# A candidate competes with the unit's other candidates on these.
_CONTESTS = (
    Feature("mean_context", FOR, "the mean similarity of their mentions' contexts"),
    Feature("context", FOR, "the similarity of their summed contexts"),
    Feature("links", FOR, "the weight of the first's neighbour links to the second"),
    Feature("name", FOR, "the similarity of their names' words"),
)
_SIDE = (*ALIGNMENT, *UNIT_FEATURES, *MENTION_FEATURES, *NAME_FEATURES, *USAGE_FEATURES)
FEATURES = (
    *per_channel("cosine", FOR, "the cosine of their summed vectors"),
    *_CONTESTS,
    *per_channel("mean_cosine", FOR, "the mean cosine between their mentions", CHANNELS[:VALUES]),
    *(Feature(f"lead.{each.name}", FOR, f"the lead over the best rival in {each.meaning}") for each in _CONTESTS),
    Feature("linked", FOR, "the share of the first's neighbour links that go to the second"),
    Feature("linked_outside", FOR, "the same, among the links that leave the first"),
    Feature("by_document", FOR, "how often they have similar names in one document"),
    Feature("by_adjacency", EITHER, "how often their mentions follow each other"),
    Feature("other_share", FOR, "the second's share of its name's mentions"),
    Feature("own_share", EITHER, "the first's share of its name's mentions"),
    Feature("same_name", FOR, "their names are the same"),
    Feature("acronym", FOR, "one name is the other's initials"),
    Feature("over_collection", FOR, "their mean cosine in words, against the collection's"),
    Feature("over_cohesion", FOR, "the same, against that within each of them"),
    *(each._replace(name=f"{side}.{each.name}") for side in ("first", "second") for each in _SIDE),
    *COLLECTION_FEATURES,
    Feature("numbers_conflict", AGAINST, "each name has a number or a short code that the other lacks"),
    Feature("rare_words_conflict", AGAINST, "each name has a rare word that the other lacks"),
    Feature("capitals_conflict", AGAINST, "each name has a capitalised word that the other lacks"),
)
COLUMN = {feature.name: number for number, feature in enumerate(FEATURES)}

# Kernels need their columns as constants.
_MEAN_CONTEXT, _CONTEXT, _LINKS, _NAME = (COLUMN[feature.name] for feature in _CONTESTS)
_MEASURES, _MEAN_COSINES, _LEADS = _NAME + 1, COLUMN["mean_cosine.words"], COLUMN["lead.mean_context"]
_LINKED, _LINKED_OUTSIDE = COLUMN["linked"], COLUMN["linked_outside"]
_BY_DOCUMENT, _BY_ADJACENCY = COLUMN["by_document"], COLUMN["by_adjacency"]
_OVER_COLLECTION, _OVER_COHESION, _SIDES = COLUMN["over_collection"], COLUMN["over_cohesion"], COLUMN["first.cover"]

# Fitting keeps weights small. Names are surer evidence than contexts, and a larger scale lets them count for more.
_NAME_SCALE = 2.5


class Pairs(NamedTuple):
    """Pairs of units, the smaller one first."""

    first: Ints
    second: Ints
    features: Floats


def describe_pairs(
    indexed: MentionIndex, units: Units, lists: Shortlists, places: tuple[Longs, ...], room: Floats
) -> Pairs:
    """The pairs at these rows and places of the lists. Their features are the first rows of `room`."""
    rows, columns = (np.ascontiguousarray(axis) for axis in places)
    both = np.column_stack([lists.owners[rows], lists.candidates[rows, columns]])
    names, keys, out, bounds = units.name[both], indexed.names.keys, room[: len(rows)], units.groups.bounds
    measures = np.zeros((*lists.candidates.shape, _MEASURES), np.float32)
    _measure((units.vectors, indexed.profiles.vectors), units.groups, units.lengths, lists, new_tally(1024), measures)
    _compare(lists, measures, rows, columns, units.lengths, units.features, indexed.collection, out)

    out[:, [COLUMN["own_share"], COLUMN["other_share"]]] = np.sqrt(
        np.minimum((bounds[both + 1] - bounds[both]) / indexed.counts[names], 1)
    )
    out[:, COLUMN["same_name"]] = _NAME_SCALE * (names[:, 0] == names[:, 1])
    out[:, COLUMN["acronym"]] = (keys.acronym[names] == keys.loose[names[:, ::-1]]).any(axis=1)
    alignments = np.zeros((2 * len(rows), len(ALIGNMENT)), np.float32)
    align(indexed.names.words, indexed.names.rarity, np.hstack([names, names[:, ::-1]]).reshape(-1, 2), alignments)
    _add_sides(both, names, alignments, units.features, indexed.names.features, indexed.collection, out)
    return Pairs(both[:, 0], both[:, 1], out)


def lift(features: Floats) -> Floats:
    """For two units of one name, how many times more of the first's neighbours lie in the second than by chance."""
    ratio: Floats = features[:, _LINKED] / features[:, COLUMN["other_share"]]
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
            for channel in range(CHANNEL_COUNT):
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
    of_units: Floats,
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
            within *= (of_units[one, COHESION + WORDS] or of_units[one, MEANS + 1]) + 0.02
        out[_OVER_COLLECTION] = math.log(between / (collection[WORDS] + 0.02))
        out[_OVER_COHESION] = math.log(between / math.sqrt(within))


@kernel
def _add_sides(
    units: Ints,
    names: Ints,
    alignments: Floats,
    features: Floats,
    name_features: Floats,
    collection: Floats,
    out: Floats,
) -> None:
    for pair in range(len(out)):
        at = np.int64(_SIDES)
        for side in range(2):
            for column in range(alignments.shape[1]):
                out[pair, at + column] = _NAME_SCALE * alignments[2 * pair + side, column]
            at = _append(out[pair], at + alignments.shape[1], features[units[pair, side]])
            at = _append(out[pair], at, name_features[names[pair, side]])
        at = _append(out[pair], at, collection)
        for column in (NUMBERS, RAREST_LEFT, CAPITALS_LEFT):  # each name has a word that the other lacks
            out[pair, at] = 2 * _NAME_SCALE * min(alignments[2 * pair, column], alignments[2 * pair + 1, column])
            at += 1


@helper
def _append(out: Floats, at: Integer, values: Floats) -> np.int64:
    for i in range(len(values)):
        out[at + i] = values[i]
    return np.int64(at + len(values))
