import itertools
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from homonym.coref.search.graph import GraphLevel, new_graph
from homonym.coref.search.moves import Proposals, sample
from homonym.coref.search.partition import Problem, rows_of
from homonym.infer.rounds import Step
from homonym.runtime.threads import Threads
from homonym.runtime.workspace import Workspace
from tests.coref.notes import shape

KINDS = {
    "move": Proposals(0.0, 0.2, 0.0),
    "move along an edge": Proposals(0.9, 0.2, 0.0),
    "split and merge": Proposals(0.0, 0.2, 1.0),
    "split and merge along an edge": Proposals(0.9, 0.2, 1.0),
    "all": Proposals(0.5, 0.1, 0.3),
}


def random_problem(units, seed):
    """The problem, and the factor of every pair."""
    draw = np.random.default_rng(seed)
    edges = np.triu(draw.normal(size=(units, units)) * (draw.random((units, units)) < 0.5), 1)
    vectors = draw.random((units, 6)) * (draw.random((units, 6)) < 0.5)
    sizes = draw.integers(1, 3, units).astype(float)
    problem = Problem(rows_of(csr_array(edges + edges.T)), rows_of(csr_array(vectors)), sizes, 0.2)
    return problem, np.triu(edges + vectors @ vectors.T - 0.2 * np.outer(sizes, sizes), 1)


def full_score(factors, labels):
    return factors[np.equal.outer(labels, labels)].sum()


@given(st.integers(1, 30), st.integers(0, 999), st.sampled_from(list(KINDS)), st.sampled_from([0.0, 0.3, 5.0]))
def test_move_deltas_equal_the_change_in_the_full_score(units, seed, kind, temperature):
    problem, factors = random_problem(units, seed)
    labels = np.random.default_rng(seed).integers(0, 4, units)
    for count in (1, 1, 1, 500):
        outcome = sample(problem, labels, KINDS[kind], Step(count, temperature, seed := seed + 1))
        assert outcome.gain == pytest.approx(full_score(factors, outcome.change) - full_score(factors, labels))
        labels = outcome.change


@pytest.mark.parametrize("groups", [[0, 0, 0, 0], [0, 0, 0, 1, 1]], ids=["free", "within entities"])
@pytest.mark.parametrize("kind", KINDS)
def test_sample_frequencies_match_enumeration(kind, groups):
    units, groups = len(groups), np.array(groups)
    problem, factors = random_problem(units, 3)
    inside = np.equal.outer(groups, groups)
    edges = csr_array((problem.edges.values, problem.edges.columns, problem.edges.bounds), inside.shape).toarray()
    problem = problem._replace(edges=rows_of(csr_array(edges * inside)))
    states = {tuple(shape(labels)) for labels in itertools.product(range(units), repeat=units)}
    exact = {s: np.exp(full_score(factors, s)) for s in states if not (np.equal.outer(s, s) & ~inside).any()}

    # Many copies of the problem side by side are as many independent chains.
    copies = 6000
    first = np.arange(copies)[:, None] * units

    def repeated(rows, step):
        lengths = np.tile(np.diff(rows.bounds), copies)
        columns = (rows.columns + np.arange(copies)[:, None] * step).ravel().astype(np.int32)
        return rows._replace(bounds=np.r_[0, np.cumsum(lengths)], columns=columns, values=np.tile(rows.values, copies))

    many = Problem(repeated(problem.edges, units), repeated(problem.vectors, 6), np.tile(problem.sizes, copies), 0.2)
    step = Step(100 * copies, 1.0, 0)
    outcome = sample(many, np.arange(copies * units), KINDS[kind], step, (first + groups).ravel())
    seen = Counter(tuple(shape(row)) for row in outcome.change.reshape(copies, units).tolist())
    assert set(seen) <= set(exact)
    expected = {state: copies * weight / sum(exact.values()) for state, weight in exact.items()}
    assert sum((seen[state] - count) ** 2 / count for state, count in expected.items()) < 40  # χ², p < 0.001


def test_tasks_of_a_graph_level_share_no_entity_and_their_gains_add_up():
    draw, units = np.random.default_rng(0), 9000
    first, second = draw.integers(units, size=(2, 40_000))
    half = csr_array((draw.normal(0.5, 1, 40_000) * (first != second), (first, second)), (units, units))
    half.eliminate_zeros()
    level = GraphLevel(new_graph(half + half.T, np.ones(units), 0.1), Workspace(Threads(1)))

    def score(labels):
        edges, sizes = half.tocoo(), np.bincount(labels)
        return edges.data[labels[edges.row] == labels[edges.col]].sum() - 0.1 * (sizes * (sizes - 1)).sum() / 2

    state = np.arange(units)
    for seed in range(3):
        tasks = level.distribute(state, 4, draw)
        entities = [set(state[task.work.units()].tolist()) for task in tasks]
        assert len(tasks) == 4
        assert sum(map(len, entities)) == len(set(state.tolist()))
        outcomes = [level.sample(task.work, Step(task.proposals, 0.2, seed)) for task in tasks]
        before, state = score(state), level.merge(state, tasks, [outcome.change for outcome in outcomes])
        assert score(state) - before == pytest.approx(sum(outcome.gain for outcome in outcomes))
