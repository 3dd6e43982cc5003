"""From the examples of many trials to one ranker."""

import functools
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor
from pathlib import Path

import numpy as np

from homonym.linking.features.passes import SIGNS
from homonym.linking.ranking import stored
from homonym.linking.ranking.ranker import Lists, Ranker, descend, rescaled, standardise
from homonym.linking.training.examples import join_examples
from homonym.storage.tables import flatten

_MEMBERS = 4  # the mean of several networks depends less on the seed than one does


def zeros(width: int, units: int) -> Ranker:
    return Ranker(*(np.zeros(shape, np.float32) for shape in ((width + 1, units), units, width)))


def save_rankers(rankers: stored.Rankers, path: Path) -> None:
    features = stored.feature_names()[: len(rankers.local.linear)]
    np.savez_compressed(path, features=np.array(features), **flatten(rankers.table()))


def choose(
    found: Sequence[tuple[str, Path, np.ndarray]], share: int, shares: Mapping[str, float]
) -> dict[Path, np.ndarray]:
    """Of each trial's usable examples, so many that its source has its share."""
    useful, random = Counter(source for source, _, usable in found if len(usable)), np.random.default_rng(0)
    return {
        file: np.sort(usable[random.permutation(len(usable))[: int(share * shares.get(source, 1) / useful[source])]])
        for source, file, usable in found
        if len(usable)
    }


def fit_mean(pool: Executor, fit_member: Callable[[Lists, int], Ranker], chosen: dict[Path, np.ndarray]) -> Ranker:
    members = pool.map(functools.partial(_fit_joined, fit_member, chosen), range(_MEMBERS))
    hidden, output, linear = zip(*members, strict=True)
    return Ranker(np.hstack(hidden), np.concatenate(output) / _MEMBERS, np.mean(linear, axis=0))


def fit_network(
    width: int,
    units: int,
    lists: Lists,
    seed: int,
    epochs: int = 8,
    shrinkage: float = 8.0,
    is_linear: np.ndarray | None = None,
) -> Ranker:
    """On the first `width` features."""
    random, nothing, signs = np.random.default_rng(seed), zeros(width, units), SIGNS[:width]
    scale = standardise(lists.features, width)
    output = np.resize(np.float32([0.02, -0.02]), units)
    hidden, allowed = random.normal(0, 0.15, nothing.hidden.shape), np.outer(np.append(signs, 0), np.sign(output))
    start = Ranker(np.where(allowed, 0.3 * allowed * np.abs(hidden), hidden).astype(np.float32), output, nothing.linear)
    return rescaled(descend(start, nothing, lists, signs, random, epochs, shrinkage, is_linear), scale)


def _fit_joined(fit_member: Callable[[Lists, int], Ranker], chosen: dict[Path, np.ndarray], seed: int) -> Ranker:
    return fit_member(join_examples(list(chosen), list(chosen.values())), seed)
