"""Fitting the factor to labelled mentions, on the pairs that the model itself meets as it merges."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from homonym.coref.blocking.collection import MentionIndex, index_mentions
from homonym.coref.blocking.units import Units
from homonym.coref.mentions.corpus import Corpus, vectors_of
from homonym.coref.scoring.factors import Layers, Weights, network_of
from homonym.coref.scoring.features import Pairs, features_of
from homonym.coref.search.levels import Settings, Standing, begin, climb
from homonym.kernels.compiled import Floats, Ints, Longs, kernel
from homonym.learn.mlp import Adam, Inputs, Network, Scratch, backward, dense_inputs, forward, new_scratch
from homonym.metrics.coreference import b_cubed, overlap
from homonym.runtime.workspace import Workspace

_IMPURITY = 0.2
# Practice merges more readily than the model will, so that it also sees what lies past the point of stopping.
_DARING = 0.2, 0.7
_USUAL_F1, _FEW_MENTIONS = 0.75, 300
_LEAST_CHANCE = 0.33  # below it, wrong merges feed on each other from level to level
_LEAST_WITH_ENCODER = 0.37  # they do so sooner, since a mixture's mean context is near to every other
_BATCH = 256
_PASSES = 3
_LEAST_GAIN = 0.05  # in B³
_THRESHOLDS = (0.0, -0.4, 0.4)
_STEPS_PER_PASS = 1500
_MOST_EXAMPLES_PER_PASS = 150_000


class Labelled(NamedTuple):
    indexed: MentionIndex
    truth: Longs  # each mention's entity, or -1 where it is not known


class Examples(NamedTuple):
    features: Floats
    targets: Floats
    weights: Floats


class Training(NamedTuple):
    steps: int
    rate: float
    pull: float  # towards the weights that it starts from, or towards 0


def labelled_collection(corpus: Corpus, truth: Longs, space: Workspace) -> Labelled:
    vectors, lengths = vectors_of(corpus, space)[:2]
    return Labelled(index_mentions(corpus.mentions, vectors, lengths, np.ones(len(truth), np.bool_), space), truth)


def adapt(weights: Weights, labelled: Labelled, space: Workspace) -> Weights:
    """Move the weights towards a labelled collection, and choose the threshold.

    A loose fit always gains a few points on its own labels, and loses as many on others. It must gain more.
    """
    known = int((labelled.truth >= 0).sum())
    steps = min(_STEPS_PER_PASS, known)
    close, score = _refit(weights, labelled, Training(steps, 1e-3, 1 / known**0.5), space)
    if score + _LEAST_GAIN >= 1:
        return close
    loose, its_score = _refit(weights, labelled, Training(steps, 4e-3, 0.03 / known**0.5), space)
    return loose if its_score > score + _LEAST_GAIN else close


def _refit(weights: Weights, labelled: Labelled, training: Training, space: Workspace) -> tuple[Weights, float]:
    random, seen, fitted = np.random.default_rng(0), [], weights
    for _ in range(_PASSES):
        seen.append(training_examples(fitted, labelled, _MOST_EXAMPLES_PER_PASS, random, space))
        fitted = weights._replace(factor=fit(weights.factor, pool(seen), training, random, anchored=True))
    tried = [fitted._replace(threshold=threshold) for threshold in _THRESHOLDS]
    scores = [_b_cubed(labelled.truth, cluster_anew(labelled, Settings(each), space).labels) for each in tried]
    return tried[int(np.argmax(scores))], max(scores)


def cluster_anew(
    labelled: Labelled, settings: Settings, space: Workspace, on_pairs: Callable[[Units, Pairs], None] | None = None
) -> Standing:
    start = begin(np.arange(len(labelled.truth)), np.ones(len(labelled.truth), np.bool_))
    return climb(labelled.indexed, start, settings, space, on_pairs=on_pairs)


def _b_cubed(truth: Longs, labels: Ints) -> float:
    table = overlap(*(np.unique(each[truth >= 0], return_inverse=True)[1] for each in (truth, labels)))
    precision, recall = (part / whole for part, whole in b_cubed(table))
    return float(2 * precision * recall / (precision + recall))


def training_examples(
    weights: Weights, labelled: Labelled, most: int, random: np.random.Generator, space: Workspace
) -> Examples:
    """Cluster the mentions. Return about `most` of the pairs that were scored.

    A pair's target is 1 or 0 if both units are pure. Otherwise it lies between the cosine of their counts of true
    entities and the share of their pairs of mentions that are one entity, so that mixtures do not attract mixtures.
    """
    truth = labelled.truth
    parts = [Examples(np.zeros((0, len(features_of(labelled.indexed))), np.float32), *np.zeros((2, 0), np.float32))]
    known = np.flatnonzero(truth >= 0)
    share = most / (4 * len(truth))
    counted: list[tuple[Units, csr_array]] = []

    def note(units: Units, pairs: Pairs) -> None:
        count, sizes = len(units.names), np.diff(units.groups.bounds)
        if not counted or counted[0][0] is not units:
            table = csr_array((np.ones(len(known)), (units.of_mention[known], truth[known])), (count, truth.max() + 1))
            lengths = np.sqrt((table * table).sum(axis=1)) ** (1 - _IMPURITY) * table.sum(axis=1) ** _IMPURITY
            table.data /= np.repeat(lengths, np.diff(table.indptr))
            counted[:] = [(units, table)]
        table = counted[0][1]
        labelled = np.diff(table.indptr) > 0
        # A mistake costs more between large units, and there are few of them to learn from.
        importance = sizes[pairs.first] ** 0.75 * (sizes[pairs.second] / sizes[pairs.first]) ** 0.15
        chance = np.minimum(importance * share / 8, 1.0) * (labelled[pairs.first] & labelled[pairs.second])
        kept = np.flatnonzero(random.random(len(chance)) < chance)
        targets: Floats = (table[pairs.first[kept]] * table[pairs.second[kept]]).sum(axis=1)
        weight = importance[kept] / chance[kept]
        parts.append(Examples(pairs.features[kept], targets.astype(np.float32), weight.astype(np.float32)))

    daring = weights._replace(threshold=weights.threshold - random.uniform(*_DARING))
    settings = Settings(daring, seed=int(random.integers(1 << 31)))
    reached = _b_cubed(truth, cluster_anew(labelled, settings, space, note).labels)
    reachable = (reached * len(known) + _USUAL_F1 * _FEW_MENTIONS) / (len(known) + _FEW_MENTIONS)
    return _for_f1(pool(parts), reachable, _LEAST_CHANCE if labelled.indexed.meanings is None else _LEAST_WITH_ENCODER)


def _for_f1(examples: Examples, reachable: float, floor: float) -> Examples:
    """F1 is highest if all is accepted whose chance is above half that F1 (Lipton, Elkan and Narayanaswamy, 2014).

    So where mentions say little, a missed merge costs more than a wrong one.
    """
    least = min(max(reachable / (2 * _USUAL_F1), floor), 0.5)
    same, different = examples.targets * np.float32(1 - least), (1 - examples.targets) * np.float32(least)
    return Examples(examples.features, same / (same + different), examples.weights * (same + different))


def pool(parts: Sequence[Examples]) -> Examples:
    return Examples(*(np.concatenate(column) for column in zip(*parts, strict=True)))


def fit(
    start: Layers, examples: Examples, training: Training, random: np.random.Generator, *, anchored: bool = False
) -> Layers:
    """Adam on the cross-entropy, with a rate that falls to 0. Examples are drawn by their weight."""
    if not len(examples.targets):
        return start
    # Steps are taken as if the features were centred, which the first layer's bias then makes up for.
    centre = examples.features[:: len(examples.features) // 20_000 + 1].mean(axis=0)
    adam = Adam(network_of(start), memory=0.99, epsilon=1e-8)
    layers, scratch = _layers(adam.network), new_scratch(adam.network)
    layers[0][-1] += (centre[:, None] * layers[0][:-1]).sum(axis=0)
    for layer, anchor, pull in zip(layers, _layers(adam.anchor), _layers(adam.pull), strict=True):
        anchor[:], pull[:-1] = layer * anchored, training.pull
    cumulative = np.cumsum(examples.weights, dtype=np.float64)
    for step in range(1, training.steps + 1):
        rows = np.searchsorted(cumulative, np.sort(random.random(_BATCH)) * cumulative[-1])
        inputs = dense_inputs(examples.features[rows] - centre)
        add_gradient(adam.network, inputs, examples.targets[rows], adam.gradient, scratch)
        adam.step(training.rate * min(step / 50, 1 - step / (training.steps + 1)))
    layers[0][-1] -= (centre[:, None] * layers[0][:-1]).sum(axis=0)
    return layers


def _layers(network: Network) -> Layers:
    return *network.hidden, network.output.reshape(-1, 1)


@kernel
def add_gradient(network: Network, inputs: Inputs, targets: Floats, gradient: Network, scratch: Scratch) -> None:
    """Add the gradient of the mean cross-entropy."""
    for row in range(len(targets)):
        chance = 0.5 + 0.5 * math.tanh(forward(network, inputs, row, scratch, 0) / 2)
        backward(network, inputs, row, scratch, 0, np.float32((chance - targets[row]) / len(targets)), gradient)
