import dataclasses
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from homonym.learn import linear, network
from homonym.learn.descent import Parameters, Targets, minibatches, rule
from homonym.learn.design import lay_out
from homonym.learn.fitted import Fitted
from homonym.learn.methods import fit
from homonym.learn.problem import shared_entities
from homonym.learn.settings import choose_settings
from homonym.learn.signhash import _hash_examples
from homonym.storage.tables import Ragged, owners, ranks
from tests.learn.problems import TERMS, VOCABULARY, dense, dense_layers, loss, loss_slope, make_problem, network_scores

GROUP = {1: [0, 1, 2], 2: [2, 3], 3: [3, 0, 4, 5]}


def numeric_gradient(objective, weights):
    gradient = np.zeros_like(weights)
    for index in np.ndindex(weights.shape):
        for sign in (1, -1):
            weights[index] += sign * 1e-6
            gradient[index] += sign * objective() / 2e-6
            weights[index] -= sign * 1e-6
    return gradient


@pytest.mark.parametrize("name", ["softmax", "hinge"])
@pytest.mark.parametrize(("method", "recipe"), [("tsrl", "tuned"), ("tsrl", "paper"), ("pac", "tuned")])
def test_a_step_follows_the_finite_differences_of_the_loss(method, recipe, name):
    changes = {"resting_level": 0.3} if (method, recipe) == ("tsrl", "tuned") else {}
    settings = dataclasses.replace(choose_settings(method, recipe, changes | {"loss": name}), second_rate=1.0)
    tasks, examples = make_problem([{1: [0, 1, 2]}], prior=True)
    design, _ = lay_out(examples.features, tasks.examples)
    x = np.zeros((len(examples.task), design.layers[-1]))
    np.add.at(x, (owners(design.bounds), design.row[: design.bounds[-1]]), design.value[: design.bounds[-1]])
    random, width = np.random.default_rng(0), 13 if method == "tsrl" else 3
    first = random.normal(0, 0.4, (3, x.shape[1]) if method == "pac" else (x.shape[1], width))
    second = random.normal(0.1, 0.4, (3 * (method == "tsrl"), width))

    def objective():
        scores = [
            network_scores(row, first, second, tasks.bias, settings) if len(second) else first @ row + tasks.bias
            for row in x
        ]
        return examples.weight @ [loss(*each, settings) for each in zip(scores, examples.label, strict=True)]

    start = Parameters.of(first.astype("f4"), np.zeros((len(x), width), "f4"), second.astype("f4"), np.arange(3), tasks)
    targets = Targets(examples.task, examples.label, examples.weight, tasks.senses, tasks.bias)
    everything = Ragged(np.array([0, len(x)]), np.arange(len(x)))
    (network if len(second) else linear).epoch(start, design, targets, everything, rule(settings, 1.0))
    assert np.abs(first - start.first).max() > 0.05
    np.testing.assert_allclose(first - start.first, numeric_gradient(objective, first), atol=1e-4)
    np.testing.assert_allclose(second - start.second, numeric_gradient(objective, second), atol=1e-4)


def plain_descent(problem, x, layer, output, second, settings):
    """Dense weights, eager decay and eager averaging. A linear method has a fixed identity as its `second`."""
    tasks, examples = problem
    is_linear, count = settings.method in ("pac", "signhash"), len(tasks.key)
    floor = -np.inf if is_linear else -settings.resting_level
    first = np.zeros((layer.max() + 1, x.shape[1], second.shape[1]))
    gold = output[tasks.senses[examples.task] + examples.label]
    np.add.at(first, layer[examples.task], x[:, :, None] * (second[gold] * examples.head_start[:, None])[:, None])
    weight = examples.weight / (np.bincount(examples.task, examples.weight)[examples.task] if settings.balance else 1)
    history = []
    for epoch in range(1, settings.epochs + 1):
        rate, (bounds, order) = settings.rate / epoch**0.5, minibatches(problem, settings.minibatch, 0, epoch)
        for start, stop in pairwise(bounds):
            steps = np.zeros_like(first), np.zeros_like(second)
            for i in order[start:stop]:
                own, senses = layer[examples.task[i]], slice(*tasks.senses[examples.task[i] :][:2])
                before = x[i] @ first[own]
                hidden, rows = np.maximum(before, floor), second[output[senses]]
                live = (rows @ hidden >= 0) | (not settings.rectify_scores)
                slope = (
                    weight[i]
                    * live
                    * loss_slope(tasks.bias[senses] + live * (rows @ hidden), examples.label[i], settings)
                )
                steps[0][own] += np.outer(x[i], slope @ rows * (before >= floor))
                steps[1][output[senses]] += np.outer(slope, hidden)
            first = first - rate * steps[0]
            second = second - rate * settings.second_rate * steps[1] * (not is_linear)
        strength = 2 * rate * (count if settings.balance else 1)
        first = first / (1 + strength * settings.lambda_h)
        second = second / (1 + strength * settings.second_rate * settings.lambda_f * (not is_linear))
        history.append((first, second))
    return [np.mean(each, axis=0) for each in zip(*history[-settings.averaging :], strict=True)]


RECIPES = [
    ("tuned", {"pruning": 0}),
    ("tuned", {"lambda_h": 0.1, "averaging": 2, "minibatch": 3}),
    ("paper", {"lambda_h": 0.01, "epochs": 8, "averaging": 5, "minibatch": 4}),
    ("paper", {"lambda_h": 30, "epochs": 8, "averaging": 5}),
]


@pytest.mark.parametrize(("recipe", "changes"), RECIPES)
@pytest.mark.parametrize("method", ["tsrl", "mtrl", "pac"])
def test_training_equals_its_dense_twin(method, recipe, changes):
    settings = dataclasses.replace(choose_settings(method, recipe, changes), lambda_f=0.02)
    problem = make_problem([GROUP], head_start=0.5 * (recipe == "tuned"), prior=recipe == "tuned")
    tasks, width = problem.tasks, 4 if method == "pac" else 13
    output = {"tsrl": shared_entities(tasks), "mtrl": np.arange(9), "pac": ranks(tasks.senses)}[method]
    start = np.eye(width) if method == "pac" else network.initial_second(tasks, output, width, settings, 0)
    layer = np.arange(3) * (method != "mtrl")
    first, second = plain_descent(
        problem, dense(problem.examples.features), layer, output, start.astype(float), settings
    )
    fitted = fit(problem, width, settings, 0)
    np.testing.assert_allclose(dense_layers(fitted), first, atol=1e-4 * np.abs(first).max())
    if method != "pac":
        np.testing.assert_allclose(fitted.second, second[output], atol=1e-4)


@pytest.mark.parametrize(("recipe", "changes"), RECIPES[1:3])
def test_signhash_equals_a_linear_model_over_two_signed_hashes(recipe, changes):
    buckets = 32  # so few that they collide
    settings = choose_settings("signhash", recipe, changes | {"dimensions": buckets})
    problem = make_problem([GROUP], head_start=0.5 * (recipe == "tuned"))
    tasks, examples = problem
    words = Ragged(np.array([0, VOCABULARY]), (TERMS << 8 | 255).astype(np.uint32))
    hashes = np.zeros((3, VOCABULARY, 2, buckets))
    for task in range(3):
        bucket, sign = np.empty(2 * VOCABULARY, np.uint32), np.empty(2 * VOCABULARY, np.float32)
        _hash_examples(words, tasks.key[task : task + 1], buckets, bucket, sign)
        hashes[task].reshape(-1, buckets)[np.arange(2 * VOCABULARY), bucket.astype(int) * buckets >> 24] = sign
    assert (hashes[0, :, 0] == hashes[1, :, 0]).all()
    assert (hashes[0, :, 1] != hashes[1, :, 1]).any()
    assert set(hashes.ravel()) == {-1, 0, 1}

    hashes = hashes.sum(axis=2)
    x = np.einsum("ij,ijk->ik", dense(examples.features), hashes[examples.task])
    (vectors,), _ = plain_descent(problem, x, np.zeros(3, int), tasks.entity, np.eye(6), settings)
    stored, seen = dense_layers(fit(problem, 4, settings, 0)), dense(examples.features).any(axis=0)
    for task, entities in enumerate(GROUP.values()):
        expected = hashes[task] @ vectors[:, entities] * seen[:, None]
        np.testing.assert_allclose(stored[task, :, : len(entities)], expected, atol=1e-4)


@given(
    st.lists(st.lists(st.lists(st.tuples(st.integers(0, 11), st.integers(0, 255)), max_size=6), max_size=4), max_size=3)
)
def test_merged_rows_stand_for_the_features_exactly(layers):
    examples = [example for layer in layers for example in layer]
    packed = np.array([TERMS[word] << 8 | value for example in examples for word, value in example], np.uint32)
    features = Ragged(np.cumsum([0, *map(len, examples)]), packed)
    bounds = np.cumsum([0, *map(len, layers)])
    design, rows = lay_out(features, bounds)
    weights = np.random.default_rng(0).normal(size=(design.layers[-1], 1))
    used = slice(design.bounds[-1])
    merged = np.bincount(owners(design.bounds), weights[design.row[used], 0] * design.value[used], len(examples))
    spread = dense_layers(Fitted(None, rows, weights, None, None))[owners(bounds), :, 0]
    np.testing.assert_allclose(merged, (dense(features) * spread).sum(axis=1), atol=1e-5)


@pytest.mark.parametrize("size", [1, 3, 1000])
def test_an_epoch_visits_each_example_once_in_minibatches_of_one_alias(size):
    problem = make_problem([GROUP, {4: [0, 1]}])
    problem.examples.weight[5] = 0
    bounds, order = minibatches(problem, size, 0, 1)
    assert sorted(order) == [i for i in range(len(problem.examples.task)) if i != 5]
    assert len(bounds) - 1 == sum(-(-count // size) for count in (7, 9, 10, 11))
    assert all(len(set(problem.examples.task[order[start:stop]])) == 1 for start, stop in pairwise(bounds))
    assert any(list(order) != list(minibatches(problem, size, 0, epoch).values) for epoch in (2, 3, 4))
