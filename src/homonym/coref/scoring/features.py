"""The features of a pair of units. Weights are stored under their names, and older weights ignore a new one.

To add one, declare it at the end of FEATURES and fill its column in `describe_pairs`.
"""

import math
from typing import NamedTuple

import numpy as np

from homonym.coref.blocking.candidates import BY_ADJACENCY, BY_CONTEXT, BY_DOCUMENT, Shortlists
from homonym.coref.blocking.collection import (
    CONTEXT_WEIGHTS,
    FIRST_TYPE,
    MENTION_FEATURES,
    USAGE_FEATURES,
    MentionIndex,
)
from homonym.coref.blocking.names import NAME_FEATURES, RIVAL_FEATURES
from homonym.coref.blocking.units import COHESION, MEANS, UNIT_FEATURES, Gathered, Units
from homonym.coref.mentions.vectors import (
    CHANNEL_COUNT,
    CHANNELS,
    DOCUMENT,
    FRAMES,
    NAME,
    TERM_BITS,
    WORDS,
    Bags,
    per_channel,
)
from homonym.coref.scoring.meanings import MEANING_FEATURES, OF_CONTEXTS, describe_meanings
from homonym.coref.scoring.names import NAME_PAIR_FEATURES, NAME_SCALE, align_pairs, compare_other_names
from homonym.kernels.compiled import Floats, Integer, Ints, Longs, helper, kernel
from homonym.kernels.hash_table import Tally, add, find, new_tally, reset
from homonym.learn.features import EITHER, FOR, Feature

# A candidate competes with the unit's other candidates on these.
_CONTESTS = (
    Feature("mean_context", FOR, "the mean similarity of their mentions' contexts"),
    Feature("context", FOR, "the similarity of their summed contexts"),
    Feature("links", FOR, "the weight of the first's neighbour links to the second"),
    Feature("by_document", FOR, "how often they have similar names in one document"),
    Feature("name", FOR, "how well their names agree"),
)
# What the number of a name's bearers is estimated from.
BEARER_FEATURES = (*NAME_FEATURES, *RIVAL_FEATURES, *USAGE_FEATURES, *MENTION_FEATURES[2:])
_OF_NAME = (*NAME_FEATURES, *RIVAL_FEATURES, *USAGE_FEATURES)
_SIDE = (
    *UNIT_FEATURES,
    *MENTION_FEATURES,
    *_OF_NAME,
    Feature("one_bearer", FOR, "the estimated chance that two documents mean the same by its name"),
)
FEATURES = (
    *per_channel("cosine", FOR, "the cosine of their summed vectors"),
    *_CONTESTS,
    *per_channel("mean_cosine", FOR, "the mean cosine between their mentions", CHANNELS[:NAME]),
    *(Feature(f"lead.{each.name}", FOR, f"the lead over the best rival in {each.meaning}") for each in _CONTESTS),
    Feature("linked", FOR, "the share of the first's neighbour links that go to the second"),
    Feature("linked_outside", FOR, "the same, among the links that leave the first"),
    Feature("link_lift", FOR, "the log of how many times more go there than by chance"),
    Feature("by_adjacency", EITHER, "how often their mentions follow each other"),
    Feature("other_share", FOR, "the second's share of its name's mentions"),
    Feature("own_share", EITHER, "the first's share of its name's mentions"),
    Feature("same_name", FOR, "their names are the same"),
    Feature("same_type", FOR, "the chance that they are of one type"),
    Feature("over_name", FOR, "their mean cosine in words, against that of all mentions of their names"),
    Feature("over_cohesion", FOR, "the same, against that within each of them"),
    *(each._replace(name=f"{side}.{each.name}") for side in ("first", "second") for each in _SIDE),
    *NAME_PAIR_FEATURES,
)
COLUMN = {feature.name: number for number, feature in enumerate((*FEATURES, *MEANING_FEATURES))}
ENCODER_FEATURES = (*FEATURES, *MEANING_FEATURES)

# Kernels need their columns as constants.
_MEAN_CONTEXT, _CONTEXT, _LINKS, _BY_DOCUMENT, _NAME = (COLUMN[feature.name] for feature in _CONTESTS)
_MEASURES, _MEAN_COSINES, _LEADS = _NAME + 1, COLUMN["mean_cosine.words"], COLUMN["lead.mean_context"]
_LINKED, _LINKED_OUTSIDE, _LIFT = COLUMN["linked"], COLUMN["linked_outside"], COLUMN["link_lift"]
_BY_ADJACENCY, _OWN_SHARE, _OTHER_SHARE = COLUMN["by_adjacency"], COLUMN["own_share"], COLUMN["other_share"]
_SAME_NAME, _SAME_TYPE = COLUMN["same_name"], COLUMN["same_type"]
_OVER_NAME, _OVER_COHESION, _SIDES = COLUMN["over_name"], COLUMN["over_cohesion"], COLUMN["first.size"]
_ALIGNED, _OF_NAME_COUNT = COLUMN[NAME_PAIR_FEATURES[0].name], len(_OF_NAME)
_NAME_COHESION = [each.name for each in _OF_NAME].index("name_cohesion.words")
_FLOOR, _LEAST_LIFT = 0.02, -1.5  # under a cosine whose log is taken, and under `link_lift`

_OF_DOCUMENTS = ["cosine.document", "mean_cosine.document", "by_document", "lead.by_document", "by_adjacency"]
_OF_CONTEXT = [
    *(f"{kind}.{each.name}" for kind in ("cosine", "mean_cosine") for each in (*CHANNELS[:DOCUMENT], CHANNELS[FRAMES])),
    *(lead + each.name for lead in ("", "lead.") for each in _CONTESTS[:3]),
    "linked",
    "linked_outside",
    *(each.name for each in OF_CONTEXTS),
]


class Pairs(NamedTuple):
    """Pairs of units. The first is the one whose list the second is on."""

    first: Ints
    second: Ints
    features: Floats


def features_of(indexed: MentionIndex) -> tuple[Feature, ...]:
    return FEATURES if indexed.meanings is None else ENCODER_FEATURES


def describe_pairs(
    indexed: MentionIndex,
    one_bearer: Floats,
    units: Units,
    gathered: Gathered,
    lists: Shortlists,
    places: tuple[Longs, ...],
    room: Floats,
) -> Pairs:
    """The pairs at these rows and places of the lists. Their features are the first rows of `room`."""
    rows, columns = (np.ascontiguousarray(axis) for axis in places)
    both, out = np.column_stack([lists.owners[rows], lists.candidates[rows, columns]]), room[: len(rows)]
    others = np.where(lists.candidates >= 0, units.names[lists.candidates, 0], -1)
    aligned = align_pairs(indexed.names, units.names[lists.owners, :1], others)
    measures = np.zeros((*lists.candidates.shape, _MEASURES), np.float32)
    of_vectors = gathered.rows[np.searchsorted(gathered.units, np.column_stack([lists.owners, lists.candidates]))]
    _measure(gathered.vectors, of_vectors, units.lengths, lists, new_tally(1024), measures)
    measures[:, :, _NAME] = aligned.agreement[aligned.rows] * (others >= 0)
    _compare(lists, measures, rows, columns, units.lengths, out)
    _add_sides(both, units, indexed.usage, one_bearer, indexed.names.counts, out)
    of_names = out[:, _ALIGNED : _ALIGNED + len(NAME_PAIR_FEATURES)]
    of_names[:] = aligned.features[aligned.rows[rows, columns]]
    compare_other_names(indexed.names, units.names[both[:, 0]], units.names[both[:, 1]], of_names)
    if indexed.meanings is not None and len(rows):
        lower_case = out[:, [COLUMN["first.lower_case"], COLUMN["second.lower_case"]]].max(axis=1)
        out[:, len(FEATURES) :] = describe_meanings(
            indexed.meanings, indexed.profiles.name, units, lists, (rows, columns), lower_case
        )
    return Pairs(both[:, 0], both[:, 1], out)


def encoded_cosines(features: Floats) -> Floats:
    """Of each pair's names, and of its contexts. They are 0 where an encoder has not compared them."""
    if features.shape[1] == len(FEATURES):
        return np.zeros((len(features), 2), np.float32)
    return features[:, [COLUMN["encoded.name"], COLUMN["encoded.context"]]] / np.float32(NAME_SCALE)


def without_context(features: Floats) -> Floats:
    """As if the contexts of each pair had nothing in common."""
    out = _cleared(features, _OF_CONTEXT)
    out[:, [_OVER_NAME, _OVER_COHESION]] -= np.log1p(features[:, [_MEAN_COSINES + WORDS]] / _FLOOR)
    out[:, _LIFT] = _LEAST_LIFT * (features[:, _SAME_NAME] > 0)
    if features.shape[1] > len(FEATURES):  # between different names, it is mostly the names that make chains near
        links = [COLUMN["encoded.linked"], COLUMN["encoded.linked_outside"]]
        out[:, links] = features[:, links] * (features[:, [_SAME_NAME]] == 0)
    return out


def without_documents(features: Floats) -> Floats:
    """As if the two units of each pair never met in a document."""
    return _cleared(features, _OF_DOCUMENTS)


def _cleared(features: Floats, names: list[str]) -> Floats:
    out = features.copy()
    out[:, [COLUMN[name] for name in names if COLUMN[name] < out.shape[1]]] = 0
    return out


@kernel
def _measure(vectors: Bags, places: Longs, lengths: Floats, lists: Shortlists, tally: Tally, out: Floats) -> None:
    """`places` has the row of the vectors for each list's owner, and then for its candidates."""
    bounds, terms, values = vectors
    for row in range(len(out)):
        for k in range(-1, out.shape[1]):
            unit = lists.owners[row] if k < 0 else lists.candidates[row, k]
            if unit < 0:
                break
            start, end = bounds[places[row, k + 1]], bounds[places[row, k + 1] + 1]
            if k < 0:
                reset(tally, end - start)
                for entry in range(start, end):
                    add(tally, terms[entry], values[entry])
                continue
            measures = out[row, k]
            for entry in range(start, end):
                own = tally.sums[find(tally, terms[entry])]
                if own > 0.0:
                    measures[terms[entry] >> TERM_BITS] += own * values[entry]
            for channel in range(DOCUMENT + 1):
                weighted = CONTEXT_WEIGHTS[channel] * measures[channel]
                measures[_CONTEXT] += weighted
                measures[_MEAN_CONTEXT] += weighted * lengths[lists.owners[row], channel] * lengths[unit, channel]
            measures[_LINKS], measures[_BY_DOCUMENT] = lists.links[row, k, BY_CONTEXT], lists.links[row, k, BY_DOCUMENT]
            for column in range(_MEASURES):
                measures[column] = math.sqrt(measures[column])


@kernel
def _compare(
    lists: Shortlists, all_measures: Floats, rows: Longs, places: Longs, lengths: Floats, features: Floats
) -> None:
    for pair in range(len(rows)):
        row, k, out = rows[pair], places[pair], features[pair]
        unit, other, measures = lists.owners[row], lists.candidates[row, k], all_measures[row, k]
        _append(out, np.int64(0), measures)
        for channel in range(CHANNEL_COUNT - 1):
            scale = math.sqrt(lengths[unit, channel] * lengths[other, channel])
            out[_MEAN_COSINES + channel] = measures[channel] * scale
        for column in range(_MEAN_CONTEXT, _MEASURES):  # the lead over the best rival whose name is as good
            rival = np.float32(0)
            for j in range(all_measures.shape[1]):
                if j != k and (column == _NAME or all_measures[row, j, _NAME] >= 0.8 * measures[_NAME]):
                    rival = max(rival, all_measures[row, j, column])
            out[_LEADS + column - _MEAN_CONTEXT] = (measures[column] - rival) / (measures[column] + rival + 0.05)
        out[_LINKED] = measures[_LINKS] / math.sqrt(lists.volumes[row, 0] + 1e-6)
        out[_LINKED_OUTSIDE] = measures[_LINKS] / math.sqrt(lists.volumes[row, 1] + 1.01e-4)
        out[_BY_ADJACENCY] = math.sqrt(lists.links[row, k, BY_ADJACENCY])


@kernel
def _add_sides(both: Ints, units: Units, usage: Floats, one_bearer: Floats, counts: Ints, features: Floats) -> None:
    for pair in range(len(both)):
        out, at, within, usual = features[pair], np.int64(_SIDES), 1.0, 1.0
        for side in range(2):
            unit = both[pair, side]
            name, own = units.names[unit, 0], units.features[unit]
            at = _append(out, _append(out, at, own), usage[name, :_OF_NAME_COUNT]) + 1
            out[at - 1] = NAME_SCALE * one_bearer[name]
            share = (units.groups.bounds[unit + 1] - units.groups.bounds[unit]) / counts[name]
            out[_OTHER_SHARE if side else _OWN_SHARE] = math.sqrt(min(share, 1.0))
            within *= (own[COHESION + WORDS] or own[MEANS + 1]) + _FLOOR
            usual *= usage[name, _NAME_COHESION] + _FLOOR
        between, first, second = out[_MEAN_COSINES + WORDS] + _FLOOR, both[pair, 0], both[pair, 1]
        out[_OVER_NAME] = math.log(between / math.sqrt(usual))
        out[_OVER_COHESION] = math.log(between / math.sqrt(within))
        same = units.names[first, 0] == units.names[second, 0]
        out[_SAME_NAME] = NAME_SCALE * same
        out[_LIFT] = same * min(max(math.log((out[_LINKED] + 1e-3) / out[_OTHER_SHARE]), _LEAST_LIFT), 2.0)
        alike, our_rest, their_rest = 0.0, 1.0, 1.0
        for column in range(MEANS + FIRST_TYPE, units.features.shape[1]):
            ours, theirs = units.features[first, column], units.features[second, column]
            alike, our_rest, their_rest = alike + ours * theirs, our_rest - ours, their_rest - theirs
        out[_SAME_TYPE] = alike + our_rest * their_rest


@helper
def _append(out: Floats, at: Integer, values: Floats) -> np.int64:
    for i in range(len(values)):
        out[at + i] = values[i]
    return np.int64(at + len(values))
