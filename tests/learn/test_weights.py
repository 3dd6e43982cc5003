import dataclasses

import numpy as np
import pytest

from homonym.learn.fitted import compress
from homonym.learn.methods import fit
from homonym.learn.settings import METHODS, choose_settings
from homonym.learn.weights import Weights, feature_effects, index_weights, score_senses
from homonym.storage.tables import take
from tests.learn.problems import dense, dense_layers, make_problem, network_scores

GROUPS = [{1: [0, 1, 2], 2: [2, 3]}, {3: [4, 5]}, {4: [3, 0], 5: [0, 6, 7, 8]}]


def stored(problem, fitted, settings):
    table = compress(problem.tasks, fitted, settings) | {"alias": problem.tasks.key[problem.tasks.primary]}
    return Weights(**table | index_weights(table, settings))


@pytest.mark.parametrize("recipe", ["tuned", "paper"])
@pytest.mark.parametrize("method", METHODS)
def test_stored_weights_score_as_the_trained_ones(method, recipe):
    settings = choose_settings(method, recipe, {"pruning": 0, "epochs": 6, "margin": 3})
    problem = make_problem(GROUPS, prior=recipe == "tuned")
    tasks, examples = problem
    tasks.primary[[0, 2]] = False
    fitted = fit(problem, 8, settings, 0)
    layers, chosen = dense_layers(fitted), np.flatnonzero(tasks.primary[examples.task])
    expected = []
    for x, task in zip(dense(examples.features)[chosen], examples.task[chosen], strict=True):
        first, senses = layers[fitted.layer[task]], slice(*tasks.senses[task : task + 2])
        if len(fitted.second):
            expected += list(network_scores(x, first, fitted.second[senses], tasks.bias[senses], settings))
        else:
            expected += list(tasks.bias[senses] + (x @ first)[: senses.stop - senses.start])
    kept = np.searchsorted([1, 3, 4], examples.task[chosen])
    scores = score_senses(stored(problem, fitted, settings), kept, take(examples.features, chosen))
    np.testing.assert_allclose(scores.values, expected, atol=0.01 * np.abs(expected).max())


@pytest.mark.parametrize("recipe", ["tuned", "paper"])
@pytest.mark.parametrize("method", METHODS)
def test_the_effects_of_the_features_add_up_to_the_lead(method, recipe):
    settings, problem = choose_settings(method, recipe), make_problem(GROUPS)
    weights = stored(problem, fit(problem, 8, settings, 0), settings)
    features = take(problem.examples.features, np.array([0]))
    scores = score_senses(weights, np.array([0]), features).values
    assert scores.argmax() == 0
    assert feature_effects(weights, 0, features.values, 0, 2).sum() == pytest.approx(scores[0] - scores[2], rel=1e-3)


def test_pruning_drops_the_rows_that_change_scores_least():
    settings, problem = choose_settings("tsrl"), make_problem([{1: [0, 1, 2]}])
    fitted = fit(problem, 4, settings, 0)
    packed = problem.examples.features.values
    terms, which = np.unique(packed >> 8, return_inverse=True)
    rows = dense_layers(fitted)[0][dense(problem.examples.features).any(axis=0)]
    importance = (rows**2).sum(axis=1) * np.bincount(which, ((packed & 255) / 255) ** 2)
    threshold = np.sort(importance)[9:11].mean()
    weights = stored(problem, fitted, dataclasses.replace(settings, pruning=threshold))
    assert list(weights.terms.values >> 8) == list(terms[importance > threshold])
