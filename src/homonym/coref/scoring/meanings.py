"""How two units agree in meaning, by an encoder. Only weights that were fitted with one have these features."""

from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from homonym.coref.blocking.candidates import Shortlists
from homonym.coref.blocking.meanings import Meanings, contexts_of, dots, links_by_meaning
from homonym.coref.blocking.units import LOG_SIZE, MEANS, Units, sample_of
from homonym.coref.scoring.names import NAME_SCALE
from homonym.kernels.compiled import Doubles, Floats, Ints, Longs
from homonym.learn.features import AGAINST, EITHER, FOR, Feature
from homonym.meaning.nearest import Codes, cosines, from_codes
from homonym.storage.tables import group_rows

_OF_NAMES = (
    Feature("encoded.name", FOR, "the cosine of their names, if those differ"),
    Feature("encoded.synonym", FOR, "how far that is above 0.6"),
    Feature("encoded.name_lead", FOR, "that cosine, less that of the first's name with its nearest"),
    Feature("encoded.name_lead_back", FOR, "the same, for the second's name"),
    Feature("encoded.all_names", FOR, "the cosine of the sums of all their names"),
)
# These are 0 for two units whose contexts have nothing in common.
OF_CONTEXTS = (
    Feature("encoded.context", FOR, "the cosine of their summed contexts"),
    Feature("encoded.mean_context", FOR, "the mean cosine between their contexts"),
    Feature("encoded.centred_context", FOR, "the cosine of the sums, less what is usual for a name that they share"),
    Feature("encoded.of_cohesion", FOR, "their mean cosine, as a share of that within each of them"),
    Feature("encoded.centred_of_cohesion", FOR, "the same, less what is usual for their name"),
    Feature("encoded.linked", FOR, "the share of the first's nearest chains that the second has"),
    Feature("encoded.linked_outside", FOR, "the same, among those that the first lacks"),
    Feature("encoded.lead.context", FOR, "the lead over the best rival in the cosine of summed contexts"),
    Feature("encoded.lead.mean_context", FOR, "the lead over the best rival in the mean cosine"),
    Feature("encoded.lead.centred_context", FOR, "the lead over the best rival in the centred cosine"),
)
_OF_SIDES = (
    Feature("encoded.both", EITHER, "both have an encoded context"),
    Feature("encoded.first.cohesion", EITHER, "the mean cosine between the first's contexts"),
    Feature("encoded.second.cohesion", EITHER, "the mean cosine between the second's contexts"),
    Feature("encoded.usual", EITHER, "about the mean cosine between all contexts of the first's name"),
)
# To an encoder, `breast cancer` is as near to `tumour` as a synonym, and two large units of one field have all but the
# same contexts. What tells them apart is that each keeps to its own names.
_OF_HABITS = (
    Feature("encoded.narrower", AGAINST, "how far the lengths of their names differ, if those are in lower case"),
    Feature("encoded.always_narrower", AGAINST, "that, times the log of the smaller one's size"),
    Feature("encoded.always_unlike", AGAINST, "what the cosine of all their names lacks of 1, times that log"),
    Feature("encoded.always_unlike_terms", AGAINST, "the same, if their names are in lower case"),
)
MEANING_FEATURES = (*_OF_NAMES, *OF_CONTEXTS, *_OF_SIDES, *_OF_HABITS)
_UNSEEN_PAIRS, _COHESION = 2, 0.3  # a small unit's cohesion is drawn towards a common value


class _Means(NamedTuple):
    """Of the vectors of each of some units."""

    vectors: Floats
    squares: Floats  # of those means' lengths
    counts: Longs


def describe_meanings(
    meanings: Meanings, name: Ints, units: Units, lists: Shortlists, places: tuple[Longs, Longs], lower_case: Floats
) -> Floats:
    """The MEANING_FEATURES of the pairs at these rows and places of the lists."""
    filled = rows, _ = np.nonzero(lists.candidates >= 0)  # the others on a list are a pair's rivals
    chosen, sides = np.unique([lists.owners[rows], lists.candidates[filled]], return_inverse=True)
    pair = np.zeros(lists.candidates.shape, np.int64)
    pair[filled] = np.arange(len(rows))
    wanted, sides, (place, mentions) = pair[places], sides.reshape(2, -1), sample_of(units, chosen)
    main = units.names[chosen, 0]
    of_names = _compare_names(
        meanings, _means(meanings.names, place, name[mentions], len(chosen)), main, sides[:, wanted]
    )
    of_contexts, of_sides = _compare_contexts(meanings, contexts_of(meanings, place, mentions), main, sides)
    links = links_by_meaning(meanings, units, lists.owners)
    asked = np.concatenate([rows, rows]), np.concatenate([lists.candidates[filled], lists.owners[rows]])
    linked, inside = np.reshape(links[asked], (2, -1))
    of_links = np.sqrt(linked), np.sqrt(linked / (1.01 - inside))
    leads = (_lead(column, filled, pair.shape) * of_sides[0] for column in of_contexts[:3])
    rest = (column[wanted] for column in (*of_contexts, *of_links, *leads, *of_sides))
    of_habits = _compare_habits(units, chosen[sides[:, wanted]], of_names[-1], lower_case)
    return NAME_SCALE * np.stack([*of_names, *rest, *of_habits], axis=1, dtype=np.float32)


def _compare_habits(units: Units, both: Ints, all_names: Floats, lower_case: Floats) -> list[Floats]:
    (ours, theirs), lengths = units.names[both, 0], units.features[both, MEANS]
    size, narrower = units.features[both, LOG_SIZE].min(axis=0), abs(lengths[0] - lengths[1]) * lower_case
    unlike = (1 - all_names) * size
    return [(ours != theirs) * column for column in (narrower, narrower * size, unlike, unlike * lower_case)]


def _means(codes: Codes, place: Longs, rows: Ints | Longs, count: int) -> _Means:
    (used, columns), bounds = np.unique(rows.astype(np.int64), return_inverse=True), group_rows(place, count)
    shares = (1 / np.diff(bounds)[place]).astype(np.float32)
    table: csr_array = csr_array((shares, columns, bounds), (count, len(used)))
    vectors = table @ from_codes(codes[used])
    return _Means(vectors, dots(vectors, vectors), np.diff(bounds))


def _compare_names(meanings: Meanings, means: _Means, main: Ints, sides: Longs) -> list[Floats]:
    (first, second), (ours, theirs) = sides, main[sides]
    differ, cosine = ours != theirs, cosines(meanings.names[ours], meanings.names[theirs])
    leads = (cosine - meanings.near_names.similarity[each, 0] for each in (ours, theirs))
    in_all = dots(means.vectors[first], means.vectors[second]) / np.sqrt(means.squares[sides].prod(axis=0) + 1e-9)
    return [differ * column for column in (cosine, (cosine - 0.6).clip(0) / 0.4, *leads, in_all)]


def _compare_contexts(
    meanings: Meanings, sample: tuple[Longs, Longs], main: Ints, sides: Longs
) -> tuple[list[Floats], list[Any]]:
    (first, second), (vectors, squares, counts) = sides, _means(meanings.contexts, *sample, len(main))
    both, pairs = (counts[sides] > 0).all(axis=0), counts * (counts - 1)
    between = np.zeros(len(first), np.float32)
    between[both] = dots(vectors[first[both]], vectors[second[both]])
    within = squares * counts**2 - counts
    cohesion = (within + _UNSEEN_PAIRS * _COHESION) / (pairs + _UNSEEN_PAIRS)
    # With m as the name's mean context, (a - m)(b - m) = ab - (am - mm/2) - (bm - mm/2).
    typicality = np.bincount(sample[0], meanings.typicality[sample[1]], len(main)) / counts.clip(1)
    shift = (typicality - meanings.usual[main] / 2)[sides] * (main[first] == main[second])

    def share(product: Floats, of_sides: Floats | Doubles) -> Floats:
        return (both * product / np.sqrt(of_sides.clip(0.02).prod(axis=0))).clip(-0.5, 1.5)  # type: ignore[no-any-return]

    centred = between - shift.sum(axis=0)
    of_contexts = [
        share(between, squares[sides]),
        between,
        share(centred, squares[sides] - 2 * shift),
        share(between, cohesion[sides]),
        share(centred, cohesion[sides] - 2 * shift),
    ]
    return of_contexts, [both, *(within / pairs.clip(1))[sides], meanings.usual[main[first]]]


def _lead(values: Floats, filled: tuple[Longs, ...], shape: tuple[int, ...]) -> Floats:
    """Over the best of the others on the same list, or over 0."""
    table = np.zeros((shape[0], shape[1] + 2))
    table[filled] = values
    second, best = np.sort(table, axis=1)[filled[0], -2:].T
    return values - np.where(values == best, second, best)  # type: ignore[no-any-return]
