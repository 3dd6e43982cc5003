import time
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from homonym.infer.rounds import Chain, Outcome, Plan, Task, run_rounds
from homonym.infer.schedule import Schedule, Stopping
from homonym.runtime.threads import Threads


class Scripted:
    """The state lists the steps that were run. Round r gains `gains[r]`, shared between its tasks."""

    def __init__(self, *gains, pause=0.0):
        self.gains, self.pause = gains, pause

    def distribute(self, state, tasks, random):
        gain = self.gains[len(state)] if len(state) < len(self.gains) else 0
        return [Task(gain / tasks, 10 + task) for task in range(tasks)]

    def sample(self, gain, step):
        time.sleep(self.pause)
        return Outcome(step, gain)

    def merge(self, state, tasks, changes):
        return [*state, list(changes)]


def run(level, rounds=3, tasks=1, **stopping):
    return run_rounds(
        [level], Chain.start([], 0), Plan(Schedule(4, 1, rounds), Stopping(**stopping), tasks), Threads(1)
    )


def test_temperature_falls_geometrically_and_stays_cold():
    assert [steps[0].temperature for steps in run(Scripted(), patience=5).chain.state] == [4, 2, 1, 1, 1]


def test_the_best_state_is_kept_and_ends_the_run_when_it_stands():
    chain, stopped = run(Scripted(1, 1, 1, 1, -3, 1), patience=2)
    assert (stopped, chain.round, chain.score, chain.best_score, len(chain.best)) == ("converged", 6, 2, 4, 4)


@given(st.integers(1, 200), st.integers(1, 5))
def test_a_budget_of_proposals_is_spent_exactly_and_ends_cold(proposals, tasks):
    chain, stopped = run(Scripted(), rounds=1000, tasks=tasks, proposals=proposals)
    assert (stopped, sum(step.proposals for steps in chain.state for step in steps)) == ("proposals", proposals)
    assert chain.state[-1][0].temperature == 1


def test_a_budget_of_time_ends_the_run():
    assert run(Scripted(pause=0.01), rounds=10**6, seconds=0.02).stopped == "time"


def test_every_task_of_every_round_has_its_own_seed():
    assert len({step.seed for steps in run(Scripted(), tasks=4).chain.state for step in steps}) == 12


@pytest.mark.parametrize("workers", [1, 3])
def test_levels_take_turns_and_any_report_resumes_to_the_same_end(workers):
    levels, plan, reports = [Scripted(1, 1, 1), Scripted(5, -2)], Plan(Schedule(4, 1, 4), Stopping(), 3, 7), []
    whole = run_rounds(levels, Chain.start([], 0), plan, Threads(1), reports.append).chain
    assert [(report.level, len(report.task_seconds)) for report in reports] == [(0, 3), (1, 3), (0, 3), (1, 3)]
    for report in reports:
        resumed = run_rounds(levels, report.chain, plan, Threads(workers)).chain
        assert replace(resumed, seconds=0) == replace(whole, seconds=0)
