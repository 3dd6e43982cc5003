"""An entity whose one name is its id, as most titles are, has an empty row of names in the model."""

import numpy as np

from homonym.kernels.compiled import Longs
from homonym.storage.tables import Ragged, bounds_of, concatenate, take, to_strings

NAME_END = "\n"


def without_ids(names: Ragged, ids: Ragged) -> Ragged:
    kept = np.array(
        [each != id_ + NAME_END for each, id_ in zip(to_strings(names), to_strings(ids), strict=True)], bool
    )
    lengths = np.diff(names.bounds)
    return Ragged(bounds_of(lengths * kept), names.values[np.repeat(kept, lengths)])


def with_ids(names: Ragged, empty: Longs, ids: Ragged) -> Ragged:
    """`ids` are those of the `empty` rows."""
    ended = Ragged(ids.bounds + np.arange(len(ids.bounds)), np.insert(ids.values, ids.bounds[1:], ord(NAME_END)))
    rows = np.arange(len(names.bounds) - 1)
    rows[empty] = len(rows) + np.arange(len(empty))
    return take(concatenate([names, ended]), rows)  # type: ignore[no-any-return]
