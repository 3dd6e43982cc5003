import dataclasses

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from homonym.learn.bound import excess_risk_bound
from homonym.learn.groups import plan_groups
from homonym.learn.methods import fit
from homonym.learn.settings import Settings, choose_settings
from homonym.storage.tables import Ragged, bounds_of
from tests.learn.problems import dense, dense_layers, make_problem

CHAIN = {1: [0, 1], 2: [1, 2], 3: [2, 3]}
APART = {4: [7, 8], 5: [8, 9]}
PAPER = choose_settings("tsrl", "paper", {"epochs": 12, "averaging": 6, "lambda_h": 1e-3, "lambda_f": 1e-3})

candidate_lists = st.lists(st.sets(st.integers(0, 11), min_size=2, max_size=5), max_size=12)


def planned(lists, settings, wanted=None):
    """Each primary task, with the tasks of its group."""
    entities = Ragged(bounds_of([len(each) for each in lists]), np.array([e for each in lists for e in each], np.int32))
    tasks = {"alias": np.arange(len(lists)), "mentions": np.full(len(lists), 10), "senses": np.diff(entities.bounds)}
    plan = plan_groups(tasks | {"entities": entities}, 12, settings, wanted)
    aliases, primary = (np.split(plan["members"][name], plan["groups"][1:-1]) for name in ("alias", "primary"))
    return sorted((task, sorted(group)) for group, own in zip(aliases, primary, strict=True) for task in group[own])


@given(candidate_lists)
def test_an_overlapping_group_is_a_task_with_all_that_share_a_candidate(lists):
    expected = [(task, [other for other, theirs in enumerate(lists) if own & theirs]) for task, own in enumerate(lists)]
    assert planned(lists, PAPER) == expected
    assert planned(lists, PAPER, np.arange(0, 12, 3)) == expected[::3]


@given(candidate_lists)
def test_joined_groups_are_disjoint_and_stay_small(lists):
    groups = dict(planned(lists, Settings(group_examples=40)))
    assert list(groups) == list(range(len(lists)))
    assert all(groups[member] == group for group in groups.values() for member in group)
    assert all(sum(10 + len(lists[member]) for member in group) <= 40 for group in groups.values())


@given(candidate_lists)
def test_groups_without_a_limit_are_closed_under_shared_entities(lists):
    for task, group in planned(lists, Settings(group_examples=10**9)):
        assert all(other in group for other, theirs in enumerate(lists) if theirs & lists[task])


def first_task(group, settings):
    """W_hu of the first task, and the rows of W_f of its candidates. λ is scaled as (5) and (6) divide by U."""
    scaled = dataclasses.replace(
        settings, lambda_h=settings.lambda_h / len(group), lambda_f=settings.lambda_f / len(group)
    )
    fitted = fit(make_problem([group]), 12, scaled, 0)
    return np.vstack([dense_layers(fitted)[0], fitted.second[:2]])


def test_claim_1_is_exact_for_a_closed_group():
    np.testing.assert_allclose(first_task(CHAIN, PAPER), first_task(CHAIN | APART, PAPER), atol=1e-6)


def test_claim_1_is_only_near_for_a_one_hop_group():
    joint = first_task(CHAIN, PAPER)
    one_hop, alone = (np.linalg.norm(first_task(dict(list(CHAIN.items())[:size]), PAPER) - joint) for size in (2, 1))
    assert 1e-4 < one_hop < alone


@pytest.mark.parametrize("method", ["tsrl", "mtrl", "signhash"])
def test_groups_in_one_batch_do_not_affect_each_other(method):
    settings, other = choose_settings(method, "paper", {"epochs": 5}), {4: [0, 2]}
    alone, beside = (fit(make_problem(groups), 4, settings, 0) for groups in ([CHAIN], [other, CHAIN]))
    np.testing.assert_allclose(dense_layers(alone), dense_layers(beside)[1:], atol=1e-6)


def test_the_terms_of_the_bound_follow_their_formulas():
    problem = make_problem([CHAIN])
    fitted = fit(problem, 12, PAPER, 0)
    inputs = np.split(dense(problem.examples.features), problem.tasks.examples[1:-1])
    radius, lipschitz = max(map(np.linalg.norm, dense_layers(fitted))), max(map(np.linalg.norm, fitted.second))
    gaussian = radius * 12**0.5 * sum(map(np.linalg.norm, inputs))
    largest = radius * np.linalg.norm([np.linalg.norm(x, 2) for x in inputs])
    expected = lipschitz * 2**0.5 * gaussian / 27, lipschitz * 2 * largest / (9 * 3**0.5), (9 * np.log(80) / 27) ** 0.5
    assert excess_risk_bound(problem, fitted) == pytest.approx(expected, rel=1e-4)
