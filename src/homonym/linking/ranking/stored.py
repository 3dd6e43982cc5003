"""Rankers as they are stored, in a model and as the shipped defaults: each row of weights under its feature's name."""

import functools
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from homonym.kernels.compiled import Floats
from homonym.learn.features import by_name
from homonym.linking.features.passes import FEATURES
from homonym.linking.ranking.ranker import Ranker
from homonym.storage.tables import Table, unflatten

DEFAULTS = Path(__file__).with_name("defaults.npz")  # `python -m tools.ranker` fits them
FOR_ENCODER = Path(__file__).with_name("encoder.npz")  # and these further units, for a model with an encoder


class Rankers(NamedTuple):
    local: Ranker
    collective: Ranker  # its scores are added to the local ones
    # Of spans in raw text. Only defaults have these, and none of format 1.
    verifier: Ranker | None = None
    screen: Ranker | None = None

    def table(self) -> Table:
        return {name: ranker._asdict() for name, ranker in self._asdict().items() if ranker is not None}


def feature_names() -> list[str]:
    return [feature.name for feature in FEATURES]


def open_rankers(table: Mapping[str, Any], names: Sequence[str]) -> Rankers:
    """`names` are those of the stored rows."""
    return Rankers(*(_open(**table[each], names=names) for each in Rankers._fields if each in table))


@functools.cache
def default_rankers(with_encoder: bool = False) -> Rankers:
    rankers = _read(DEFAULTS)
    if not with_encoder:
        return rankers
    more = _read(FOR_ENCODER)
    return rankers._replace(
        local=add_rankers(rankers.local, more.local), collective=add_rankers(rankers.collective, more.collective)
    )


def _read(path: Path) -> Rankers:
    with np.load(path) as stored:
        return open_rankers(unflatten(stored), stored["features"].tolist())


def add_rankers(one: Ranker, other: Ranker) -> Ranker:
    """Its score is the sum of theirs."""
    return Ranker(np.hstack([one.hidden, other.hidden]), np.append(one.output, other.output), one.linear + other.linear)


def _open(hidden: Floats, output: Floats, linear: Floats, names: Sequence[str]) -> Ranker:
    return Ranker(
        np.vstack([by_name(hidden[:-1], names, FEATURES), hidden[-1]]), output, by_name(linear, names, FEATURES)
    )
