"""Rankers as they are stored, in a model and as the shipped defaults: each row of weights under its feature's name."""

import functools
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from homonym.learn.features import by_name
from homonym.linking.features.passes import FEATURES
from homonym.linking.ranking.ranker import Ranker
from homonym.storage.tables import Table

DEFAULTS = Path(__file__).with_name("defaults.json")


class Rankers(NamedTuple):
    local: Ranker
    collective: Ranker  # its scores are added to the local ones

    def table(self) -> Table:
        return {name: ranker._asdict() for name, ranker in self._asdict().items()}


def feature_names() -> list[str]:
    return [feature.name for feature in FEATURES]


def open_rankers(table: Mapping[str, Any], names: Sequence[str]) -> Rankers:
    """`names` are those of the stored rows."""
    return Rankers(*(_open(**table[each], names=names) for each in Rankers._fields))


@functools.cache
def default_rankers() -> Rankers:
    stored = json.loads(DEFAULTS.read_bytes())
    return open_rankers(stored, stored["features"])


def _open(hidden: Any, output: Any, linear: Any, names: Sequence[str]) -> Ranker:
    hidden, output, linear = (np.asarray(each, np.float32) for each in (hidden, output, linear))
    return Ranker(
        np.vstack([by_name(hidden[:-1], names, FEATURES), hidden[-1]]), output, by_name(linear, names, FEATURES)
    )
