import numpy as np
import pytest
from scipy.sparse import csr_array

from homonym.coref.search.graph import GraphLevel, new_graph
from homonym.infer.rounds import Step
from homonym.runtime.threads import Threads
from homonym.runtime.workspace import Workspace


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
