"""How the names of two units agree, by the aligner."""

from typing import NamedTuple

import numpy as np

from homonym.coref.blocking.names import MEASURE, NameTable, align, is_short_for
from homonym.kernels.compiled import Floats, Ints, Longs
from homonym.learn.features import AGAINST, FOR, Feature
from homonym.names.alignment import MEASURES

_FORTH = [name for name in MEASURES if name != "main_name"]
_BACK = ["agreement", "named_after", "last_alone", "first_alone", "extra_at_end", "gender_conflict"]
_CONFLICTS = [
    MEASURE[name]
    for name in MEASURES
    if name.endswith("_conflict") or name in ("lookalike_forename", "substituted_name")
]
# All are 0 for two units with one and the same name. The aligner calls the first one's name the mention.
NAME_PAIR_FEATURES = (
    *(Feature(f"aligned.{name}", *MEASURES[name]) for name in _FORTH),
    *(
        Feature(f"aligned_back.{name}", MEASURES[name][0], f"the other way round: {MEASURES[name][1]}")
        for name in _BACK
    ),
    Feature("share_of_fuller", FOR, "the second's name's share among the longer names that hold the first's"),
    Feature("share_of_fuller_back", FOR, "the same, the other way round"),
    Feature("other_names_agree", FOR, "the best agreement between their less common names"),
    Feature("other_names_differ", AGAINST, "what the worst such agreement lacks of 1"),
    Feature("other_names_conflict", AGAINST, "the strongest conflict between those"),
)
_MAIN = len(NAME_PAIR_FEATURES) - 3
# Fitting keeps weights small. Names are surer evidence than contexts, and a larger scale lets them count for more.
NAME_SCALE = 2.5


class Aligned(NamedTuple):
    """Pairs of names. Each distinct pair is aligned once, and the last row stands for equal or missing names."""

    rows: Longs  # of each pair
    features: Floats
    agreement: Floats
    conflict: Floats


def align_pairs(names: NameTable, first: Ints, second: Ints) -> Aligned:
    """The arrays are broadcast. A name of -1 is missing."""
    differ = (first != second) & (first >= 0) & (second >= 0)
    pairs, rows = np.unique((first.astype(np.int64) << 32 | second)[differ], return_inverse=True)
    one, other = pairs >> 32, pairs & 0xFFFFFFFF
    forth, back = align(names.parsed, one, other), np.zeros((len(pairs), len(MEASURES)), np.float32)
    alike = np.flatnonzero(forth[:, MEASURE["mention_matched"]] + forth[:, MEASURE["acronym"]] > 0)
    back[alike] = align(names.parsed, other[alike], one[alike])
    features = np.zeros((len(pairs) + 1, len(NAME_PAIR_FEATURES)), np.float32)
    features[:-1, :_MAIN] = NAME_SCALE * np.column_stack(
        [
            forth[:, [MEASURE[name] for name in _FORTH]],
            back[:, [MEASURE[name] for name in _BACK]],
            is_short_for(forth) * np.minimum(names.counts[other] / names.fuller[one].clip(1), 1),
            is_short_for(back) * np.minimum(names.counts[one] / names.fuller[other].clip(1), 1),
        ]
    )
    places = np.full(differ.shape, len(pairs))
    places[differ] = rows
    agreement = np.maximum(forth[:, MEASURE["agreement"]], back[:, MEASURE["agreement"]])
    conflict = np.maximum(forth[:, _CONFLICTS], back[:, _CONFLICTS]).max(axis=1, initial=0)
    return Aligned(places, features, np.append(agreement, np.float32(1)), np.append(conflict, np.float32(0)))


def compare_other_names(names: NameTable, first: Ints, second: Ints, out: Floats) -> None:
    """Fill the last of the NAME_PAIR_FEATURES. `Bennet` must not join `Mr. Bennet` to `Mrs. Bennet`."""
    several = np.flatnonzero((first[:, 1] >= 0) | (second[:, 1] >= 0))
    ours, theirs = first[several, :, None], second[several, None, :]
    counted = (ours >= 0) & (theirs >= 0)
    counted[:, 0, 0] = False
    rows, _, agreement, conflict = align_pairs(names, np.where(counted, ours, -1), theirs)
    # What each holds within itself, such as `Miss` and `Lady`, is no reason to keep them apart.
    foreign = (ours != theirs).all(axis=2, keepdims=True) & (ours != theirs).all(axis=1, keepdims=True)
    columns = agreement[rows] * counted, 1 - agreement[rows], conflict[rows] * foreign
    out[several, _MAIN:] = NAME_SCALE * np.column_stack([column.max(axis=(1, 2), initial=0) for column in columns])
