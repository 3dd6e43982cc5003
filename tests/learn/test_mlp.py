import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from homonym.coref.scoring.factors import log_odds, network_of
from homonym.coref.training.fitting import add_gradient
from homonym.learn.mlp import Adam, dense_inputs, new_scratch, predict


def random_layers(random, widths):
    return tuple(random.normal(0, a**-0.5, (a + 1, b)).astype("f4") for a, b in itertools.pairwise([*widths, 1]))


def plain_outputs(layers, values):
    for layer in layers[:-1]:
        values = np.maximum(values @ layer[:-1] + layer[-1], 0)
    return (values @ layers[-1][:-1] + layers[-1][-1])[:, 0]


@given(st.integers(0, 10**6), st.lists(st.sampled_from([1, 7, 16, 32, 40, 64, 128, 300]), max_size=3))
def test_layers_of_any_number_and_width_give_the_formula(seed, widths):
    random = np.random.default_rng(seed)
    layers, inputs = random_layers(random, [9, *widths]), random.normal(size=(5, 9)).astype("f4")
    assert log_odds(layers, inputs) == pytest.approx(plain_outputs(layers, inputs), abs=1e-4)


def test_a_rows_output_does_not_depend_on_the_rows_beside_it():
    random = np.random.default_rng(0)
    network, inputs = network_of(random_layers(random, [30, 40, 16])), random.random((11, 30), "f4")
    alone = [predict(network, dense_inputs(row[None]))[0] for row in inputs]
    assert predict(network, dense_inputs(inputs)).tolist() == alone


def test_cross_entropy_gradient_equals_finite_differences():
    random = np.random.default_rng(1)
    layers, inputs, targets = random_layers(random, [4, 9, 5]), random.random((6, 4), "f4"), random.random(6, "f4")
    adam, exact = Adam(network_of(layers), 0.99, 1e-8), [layer.astype(float) for layer in layers]
    add_gradient(adam.network, dense_inputs(inputs), targets, adam.gradient, new_scratch(adam.network))

    def loss():
        odds = plain_outputs(exact, inputs)
        return np.mean(np.logaddexp(0, odds) - targets * odds)

    for layer, slopes in zip(exact, (*adam.gradient.hidden, adam.gradient.output[:, None]), strict=True):
        for index in np.ndindex(layer.shape):
            before = loss()
            layer[index] += 1e-6
            assert slopes[index] == pytest.approx((loss() - before) / 1e-6, abs=1e-4)


def test_without_examples_adam_draws_the_pulled_weights_to_their_anchor():
    start = network_of(random_layers(np.random.default_rng(2), [3, 4]))
    adam = Adam(start, 0.99, 1e-8)
    adam.anchor.output[:], adam.pull.output[:] = 2, 0.1
    for step in range(500):
        adam.step(0.05 * (1 - step / 500))
    assert adam.network.output == pytest.approx(2, abs=0.01)
    assert adam.network.hidden[0] == pytest.approx(start.hidden[0], abs=0.01)
