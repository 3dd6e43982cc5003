import itertools
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from homonym.infer.partition_moves import Proposals, sample
from homonym.infer.partition_state import Problem, rows_of
from homonym.infer.rounds import Step
from tests.infer.problems import canonical

KINDS = {
    "move": Proposals(0.0, 0.2, 0.0),
    "move along an edge": Proposals(0.9, 0.2, 0.0),
    "split and merge": Proposals(0.0, 0.2, 1.0),
    "split and merge along an edge": Proposals(0.9, 0.2, 1.0),
    "all": Proposals(0.5, 0.1, 0.3),
}


def random_problem(nodes, seed):
    """The problem, and the factor of every pair."""
    draw = np.random.default_rng(seed)
    edges = np.triu(draw.normal(size=(nodes, nodes)) * (draw.random((nodes, nodes)) < 0.5), 1)
    vectors = draw.random((nodes, 6)) * (draw.random((nodes, 6)) < 0.5)
    sizes = draw.integers(1, 3, nodes).astype(float)
    problem = Problem(rows_of(csr_array(edges + edges.T)), rows_of(csr_array(vectors)), sizes, 0.2)
    return problem, np.triu(edges + vectors @ vectors.T - 0.2 * np.outer(sizes, sizes), 1)


def full_score(factors, labels):
    return factors[np.equal.outer(labels, labels)].sum()


@given(st.integers(1, 30), st.integers(0, 999), st.sampled_from(list(KINDS)), st.sampled_from([0.0, 0.3, 5.0]))
def test_move_deltas_equal_the_change_in_the_full_score(nodes, seed, kind, temperature):
    problem, factors = random_problem(nodes, seed)
    labels = np.random.default_rng(seed).integers(0, 4, nodes)
    for count in (1, 1, 1, 500):
        outcome = sample(problem, labels, KINDS[kind], Step(count, temperature, seed := seed + 1))
        assert outcome.gain == pytest.approx(full_score(factors, outcome.change) - full_score(factors, labels))
        labels = outcome.change


@pytest.mark.parametrize("groups", [[0, 0, 0, 0], [0, 0, 0, 1, 1]], ids=["free", "within groups"])
@pytest.mark.parametrize("kind", KINDS)
def test_sample_frequencies_match_enumeration(kind, groups):
    nodes, groups = len(groups), np.array(groups)
    problem, factors = random_problem(nodes, 3)
    inside = np.equal.outer(groups, groups)
    edges = csr_array((problem.edges.values, problem.edges.columns, problem.edges.bounds), inside.shape).toarray()
    problem = problem._replace(edges=rows_of(csr_array(edges * inside)))
    states = {canonical(labels) for labels in itertools.product(range(nodes), repeat=nodes)}
    exact = {s: np.exp(full_score(factors, s)) for s in states if not (np.equal.outer(s, s) & ~inside).any()}

    # Many copies of the problem side by side are as many independent chains.
    copies = 6000
    first = np.arange(copies)[:, None] * nodes

    def repeated(rows, step):
        lengths = np.tile(np.diff(rows.bounds), copies)
        columns = (rows.columns + np.arange(copies)[:, None] * step).ravel().astype(np.int32)
        return rows._replace(bounds=np.r_[0, np.cumsum(lengths)], columns=columns, values=np.tile(rows.values, copies))

    many = Problem(repeated(problem.edges, nodes), repeated(problem.vectors, 6), np.tile(problem.sizes, copies), 0.2)
    step = Step(100 * copies, 1.0, 0)
    outcome = sample(many, np.arange(copies * nodes), KINDS[kind], step, (first + groups).ravel())
    seen = Counter(canonical(row) for row in outcome.change.reshape(copies, nodes).tolist())
    assert set(seen) <= set(exact)
    expected = {state: copies * weight / sum(exact.values()) for state, weight in exact.items()}
    assert sum((seen[state] - count) ** 2 / count for state, count in expected.items()) < 40  # χ², p < 0.001
