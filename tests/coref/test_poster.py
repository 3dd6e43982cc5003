import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage

import homonym
from benchmarks.cluster_sets import SPACE, model_of
from homonym.coref.clusters.constraints import no_constraints
from homonym.coref.search import poster
from homonym.infer.rounds import Chain, Plan, run_rounds
from homonym.infer.schedule import Schedule, Stopping
from tests.coref.notes import b_cubed, ids_of, people, shape

DOCUMENTS = people(120, 8)


@pytest.fixture(scope="module")
def vectors():
    return model_of(DOCUMENTS).vectors


@pytest.fixture(scope="module")
def cosines(vectors):
    words = poster.word_matrix(vectors, np.arange(len(DOCUMENTS)))
    return (words @ words.T).toarray()


def full_score(cosines, bias, labels):
    return np.triu(cosines - bias, 1)[np.equal.outer(labels, labels)].sum()


@pytest.mark.parametrize("method", poster.STAGES)
def test_every_round_keeps_the_score_exact_the_levels_nested_and_the_tasks_apart(method, vectors, cosines):
    model = poster.new_model(vectors, no_constraints(), 0.05)
    stages, reports = poster.stages_of(method, SPACE.share(model)), []
    plan = Plan(Schedule(0.5, 0.01, 12), Stopping(0), tasks=3)
    run_rounds(stages, Chain.start(poster.start_from(np.arange(120)), 0.0), plan, SPACE.executor, reports.append)
    for report in reports:
        state = report.chain.state
        assert report.chain.score == pytest.approx(full_score(cosines, 0.05, state.entity))
        assert (state.entity[state.sub_entity] == state.entity).all()
        assert (state.super_entity[state.entity] == state.super_entity).all()
        # A factor joins two mentions of one entity, so tasks that share no entity share no factor.
        tasks = stages[report.level].distribute(state, 3, np.random.default_rng(0))
        assert sum(len(set(state.entity[task.work[0]])) for task in tasks) == len(set(state.entity))
    assert any(len(set(r.chain.state.sub_entity)) < 120 for r in reports) == (method in ("sub-entities", "combined"))


def test_similar_entities_go_to_the_same_task(vectors):
    (_, stage) = poster.stages_of("super-entities", SPACE.share(poster.new_model(vectors, no_constraints(), 0.03)))
    person = np.array([document["person"] for document in DOCUMENTS])
    halves = Chain.start(poster.start_from(2 * person + np.arange(120) % 2), 0.0)
    state = run_rounds([stage], halves, Plan(Schedule(0, 0, 3), Stopping(0)), SPACE.executor).chain.best
    tasks = stage.distribute(state, 4, np.random.default_rng(0))
    assert len(tasks) > 1
    assert sum(len(set(person[task.work[0]])) for task in tasks) == 8


@pytest.mark.parametrize("method", ["pairwise", "combined"])
def test_annealing_scores_at_least_as_well_as_average_linkage(method, cosines):
    result = homonym.cluster(DOCUMENTS, method=method, bias=0.05)
    linked = fcluster(linkage(1 - cosines[np.triu_indices(120, 1)], "average"), 0.95, "distance")
    assert result.score == pytest.approx(full_score(cosines, 0.05, shape(ids_of(result))))
    assert result.score >= full_score(cosines, 0.05, linked) - 1e-6
    assert b_cubed(result) > 95


def test_a_budget_of_proposals_ends_the_search_early():
    assert len(homonym.cluster(DOCUMENTS, method="pairwise", proposals=10).clusters) >= 110
