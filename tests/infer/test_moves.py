import math
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import homonym
from homonym.infer import table_moves
from homonym.infer.custom import CustomLevel
from homonym.infer.partition import Share, build_graph, partition_search, sample_share
from homonym.infer.partition_moves import Proposals
from homonym.infer.random import new_stream
from homonym.infer.rounds import Chain, Plan, Step, run_rounds
from homonym.infer.schedule import Schedule, Stopping
from homonym.infer.table_space import new_workspace
from homonym.infer.tables import build_tables, fuse, table_search
from homonym.runtime.threads import Threads
from tests.infer.problems import (
    assignments,
    canonical,
    network_score,
    partition_score,
    partitions,
    random_edges,
    random_network,
)

SEEDS = st.integers(0, 10**6)
TEMPERATURES = st.sampled_from([0.0, 0.3, 3.0])


def compiled_tables(domains, scopes, tables):
    return build_tables(domains, scopes, np.concatenate([table.ravel() for table in tables]))


def compiled_graph(edges):
    table = np.array(edges)
    return build_graph(int(table[:, :2].max()) + 1, table[:, :2].astype(np.int64), table[:, 2])


def chains(level, start, temperature, rounds, tasks, seed=0):
    reports = []
    plan = Plan(Schedule(temperature, temperature, rounds), Stopping(patience=0), tasks, seed)
    run_rounds([level], start, plan, Threads(1), reports.append)
    return [report.chain for report in reports]


def distance(samples, scores):
    """Total variation between the samples' frequencies and exp(score)."""
    counts, total = Counter(samples), sum(map(math.exp, scores.values()))
    return sum(abs(counts[state] / len(samples) - math.exp(score) / total) for state, score in scores.items()) / 2


@given(SEEDS, st.integers(1, 4), TEMPERATURES)
def test_table_deltas_equal_the_change_in_the_full_score(seed, tasks, temperature):
    domains, scopes, tables = random_network(seed, variables=12, factors=14)
    search = table_search(compiled_tables(domains, scopes, tables), {0: 0})
    for chain in chains(search.level(3), search.start, temperature, 3, tasks, seed):
        assert chain.score == pytest.approx(network_score(scopes, tables, chain.state))
        assert chain.best_score == pytest.approx(network_score(scopes, tables, chain.best))
        assert chain.state[0] == 0


@given(SEEDS, st.integers(1, 4), TEMPERATURES, st.sampled_from([0.5, 1.0]))
def test_partition_deltas_equal_the_change_in_the_full_score(seed, tasks, temperature, heat_bath):
    edges = random_edges(seed, nodes=14, density=0.3)
    search = partition_search(compiled_graph(edges))
    level = replace(
        search.level(3), proposals=Proposals(heat_bath=heat_bath, block=0.5, split_merge=0.3, keep_peak=True)
    )
    for chain in chains(level, search.start, temperature, 3, tasks, seed):
        assert chain.score == pytest.approx(partition_score(edges, chain.state), abs=1e-9)
        assert chain.best_score == pytest.approx(partition_score(edges, chain.best), abs=1e-9)


@pytest.mark.parametrize(
    ("moves", "sweeps"),
    [((0.0, 0, 1), 4), ((1.0, 0, 1), 4), ((0.0, 1, 1), 1), ((0.0, 3, 3), 1), ((0.0, 64, 64), 1)],
    ids=["one variable", "patches", "lone variables", "trees", "exact"],
)
def test_table_frequencies_match_enumeration(moves, sweeps):
    domains, scopes, tables = random_network(5, factors=10, domains=[3, 3, 3, 2])
    space, free = new_workspace(compiled_tables(domains, scopes, tables), np.arange(4), moves[2]), np.arange(4)
    values, peak, stream, samples = np.zeros(4, np.int64), np.zeros(4, np.int64), new_stream(1), []
    for _ in range(80_000 if moves[1] == 1 else 30_000):  # lone variables mix slowly
        table_moves.sample_tables(space, values, free, table_moves.Moves(*moves), 4 * sweeps, 1.0, stream, peak)
        samples.append(tuple(values.tolist()))
    assert distance(samples, {state: network_score(scopes, tables, state) for state in assignments(domains)}) < 0.025


@pytest.mark.parametrize("density", [0.0, 1.0], ids=["sparse", "dense"])
@pytest.mark.parametrize("block_share", [0.0, 1.0], ids=["one node", "blocks"])
def test_partition_frequencies_match_enumeration(block_share, density):
    edges = random_edges(3, nodes=5, density=density)
    proposals = Proposals(heat_bath=1.0, block=block_share, coupling=3.0)
    share, samples = Share(np.arange(5), compiled_graph(edges), np.arange(5), proposals), []
    for seed in np.random.default_rng(1).integers(2**63, size=20_000):
        share = share._replace(labels=sample_share(share, Step(20, 1.0, seed)).change)
        samples.append(canonical(share.labels.tolist()))
    assert distance(samples, {state: partition_score(edges, state) for state in partitions(5)}) < 0.03


class Lopsided(homonym.FactorModel):
    """Its proposals favour 0, and one factor exists only while the two variables are equal."""

    def initial(self):
        return [0, 0]

    def factors(self, values, variable):
        return [variable, "equal"] if values[0] == values[1] else [variable]

    def score(self, values, factor):
        return 0.7 if factor == "equal" else [0.0, 0.5, -math.inf if factor else 0.2][values[factor]]

    def propose(self, values, variables, random):
        odds, variable = [4, 1, 1], random.choice(variables)
        value = random.choices(range(3), odds)[0]
        return {variable: value}, math.log(odds[values[variable]] / odds[value])


def test_frequencies_of_a_lopsided_python_proposal_match_enumeration():
    samples = [tuple(c.state) for c in chains(CustomLevel(Lopsided(), 4), Chain.start([0, 0], 0.7), 1.0, 2500, 1)]
    scores = {(a, b): [0, 0.5, 0.2][a] + [0, 0.5][b] + 0.7 * (a == b) for a in range(3) for b in range(2)}
    assert set(samples) == set(scores)
    assert distance(samples, scores) < 0.05


@given(SEEDS, st.integers(2, 8))
def test_table_tasks_never_touch_the_same_factor(seed, tasks):
    domains, scopes, tables = random_network(seed, variables=30, factors=30)
    search = table_search(compiled_tables(domains, scopes, tables), {})
    dealt = search.level(1).distribute(search.start.state, tasks, np.random.default_rng(seed))
    changing = [set(task.work.variables[task.work.free]) for task in dealt]
    assert 1 <= len(dealt) <= tasks
    assert all(sum(not own.isdisjoint(scope) for own in changing) <= 1 for scope in scopes)


@given(SEEDS, st.integers(2, 8))
def test_partition_tasks_hold_whole_clusters(seed, tasks):
    random = np.random.default_rng(seed)
    labels = random.integers(12, size=30)
    dealt = partition_search(compiled_graph(random_edges(seed, 30, 0.1))).level(1).distribute(labels, tasks, random)
    assert sorted(node for task in dealt for node in task.work.nodes) == list(range(30))
    assert sum(len(set(labels[task.work.nodes])) for task in dealt) == len(set(labels))


@given(SEEDS)
def test_fusion_finds_the_best_mix_of_two_states(seed):
    domains, scopes, tables = random_network(seed)
    one, other = np.random.default_rng(seed).integers(domains, size=(2, len(domains)))
    mixes = (np.where(pick, one, other) for pick in assignments([2] * len(domains)))
    fused = fuse(compiled_tables(domains, scopes, tables), one, other)
    assert network_score(scopes, tables, fused.best) == pytest.approx(
        max(network_score(scopes, tables, m) for m in mixes)
    )
