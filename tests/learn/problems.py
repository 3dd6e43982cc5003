"""Small random problems, and the papers' formulas over dense arrays, written apart from the code under test."""

import numpy as np

from homonym.learn.problem import Examples, Problem, Tasks
from homonym.storage.tables import Ragged, bounds_of, owners

VOCABULARY = 60
TERMS = np.arange(1, VOCABULARY + 1) * 270_001


def task_examples(name, senses, count):
    """Labels, words and values that depend on the task alone. A sense favours the words near its entity's number."""
    random = np.random.default_rng(name)
    labels = np.arange(count) % len(senses)
    words = random.integers(VOCABULARY, size=(count, 6))
    words[:, :2] = (np.array(senses)[labels, None] * 5 + random.integers(5, size=(count, 2))) % VOCABULARY
    return labels, words, random.integers(40, 200, size=words.shape)


def make_problem(groups, count=7, head_start=0.0, prior=False):
    """`groups` holds, for each group, a dict from a task's number to its entities."""
    tasks = [item for group in groups for item in group.items()]
    labels, words, values = map(
        np.concatenate, zip(*(task_examples(*task, count + task[0]) for task in tasks), strict=True)
    )
    examples, senses = bounds_of([count + name for name, _ in tasks]), bounds_of([len(each) for _, each in tasks])
    entity = np.concatenate([each for _, each in tasks])
    features = Ragged(np.arange(len(labels) + 1) * 6, (TERMS[words] << 8 | values).astype(np.uint32).ravel())
    key = np.array([name * 0x1234567_89ABCDE for name, _ in tasks])
    return Problem(
        Tasks(
            bounds_of([len(group) for group in groups]),
            key,
            np.ones(len(tasks), bool),
            senses,
            entity,
            (-(entity % 3) * 0.4 * prior).astype(np.float32),
            examples,
        ),
        Examples(
            owners(examples),
            labels,
            (1 - 0.5 * (words[:, 2] % 2)).astype(np.float32),
            (head_start * (words[:, 3] % 2)).astype(np.float32),
            features,
        ),
    )


def dense(features):
    matrix = np.zeros((len(features.bounds) - 1, VOCABULARY))
    np.add.at(
        matrix, (owners(features.bounds), np.searchsorted(TERMS, features.values >> 8)), (features.values & 255) / 255
    )
    return matrix


def dense_layers(fitted):
    """(layers, vocabulary, R)."""
    rows = fitted.rows
    layers = np.zeros((len(rows.bounds) - 1, VOCABULARY, fitted.first.shape[1]))
    layers[owners(rows.bounds), np.searchsorted(TERMS, rows.term)] = fitted.first[rows.source] * rows.factor[:, None]
    return layers


def network_scores(x, first, second, bias, settings):
    scores = second @ (np.maximum(0, settings.resting_level + x @ first) - settings.resting_level)
    return bias + (np.maximum(0, scores) if settings.rectify_scores else scores)


def loss(scores, label, settings):
    others = np.delete(scores, label)
    if settings.loss == "hinge":
        return max(0.0, settings.margin + others.max() - scores[label])
    return np.log1p(np.exp(others - scores[label] + settings.margin).sum())


def loss_slope(scores, label, settings):
    gold = np.arange(len(scores)) == label
    scores = scores - settings.margin * gold
    if settings.loss == "hinge":
        return (np.arange(len(scores)) == scores.argmax()) - 1.0 * gold
    slope = np.exp(scores) / np.exp(scores).sum() - gold
    return slope * (slope[label] < -2e-3)
