"""The experiments of Singh et al. (2010), as plots in docs/images.

Time is simulated: a round takes its slowest task's CPU time, plus that of distributing and merging. So the curves are
those of one core for each task and a free network, whatever machine runs them.
"""

import multiprocessing
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import homonym
from benchmarks.cluster_sets import SPACE, arguments, b3, labels_in, made, model_of
from benchmarks.measure import print_table
from homonym.coref.search import poster
from homonym.infer.rounds import Chain, Plan, run_rounds
from homonym.infer.schedule import Schedule, Stopping

IMAGES = Path(__file__).parents[1] / "docs" / "images"
TASKS, TASKS_FOR_MODELS = (1, 2, 5, 10, 50), 5
SETTING = {}  # forked workers read it


def trace(model: poster.Model, truth: np.ndarray, method: str, tasks: int, seed: int, proposals: int) -> np.ndarray:
    """Rows of simulated seconds, model score and B³, under a fixed budget."""
    rows = [(0.0, 0.0, b3(truth, np.arange(len(truth))))]

    def note(report) -> None:
        seconds = rows[-1][0] + max(report.task_seconds) + report.serial_seconds
        rows.append((seconds, report.chain.score, b3(truth, report.chain.state.entity)))

    cold = model.biases.entity / 20  # so that a curve shows the search, and not the cooling
    plan = Plan(Schedule(cold, cold, 1), Stopping(patience=1000, proposals=proposals), tasks, seed)
    start = Chain.start(poster.start_from(np.arange(len(truth))), 0.0)
    run_rounds(poster.stages_of(method, SPACE.share(model)), start, plan, SPACE.executor, note)
    return np.array(rows)


def plot(curves: dict[str, list[np.ndarray]], title: str, name: str) -> None:
    figure, axes = plt.subplots(1, 2, figsize=(9, 3.4), layout="constrained")
    for label, runs in curves.items():
        times = np.geomspace(max(run[1, 0] for run in runs), min(run[-1, 0] for run in runs), 100)
        for column, axis in enumerate(axes, 1):
            axis.plot(times, np.mean([np.interp(times, run[:, 0], run[:, column]) for run in runs], 0), label=label)
    for axis, label in zip(axes, ("model score", "B³ F1"), strict=True):
        axis.set(xlabel="seconds (simulated: one core a task)", ylabel=label, xscale="log")
    axes[0].legend(frameon=False)
    figure.suptitle(title)
    figure.savefig(IMAGES / name, dpi=100)
    ends = {label: np.mean([run[-1] for run in runs], 0).round(2) for label, runs in curves.items()}
    print_table(["", "seconds", "model score", "B³ F1"], [(label, *end) for label, end in ends.items()])


def _trace(method: str, tasks: int, seed: int) -> np.ndarray:
    return trace(method=method, tasks=tasks, seed=seed, **SETTING)


def person_x(gold: Path, seeds: int, proposals: int) -> None:
    truth = np.unique(labels_in(gold), return_inverse=True)[1]
    SETTING.update(model=model_of(list(homonym.read(gold))), truth=truth, proposals=proposals * len(truth))
    trace(SETTING["model"], truth, "pairwise", 1, 0, 10)  # compiles the kernels
    kinds = {("pairwise", tasks) for tasks in TASKS} | {(method, TASKS_FOR_MODELS) for method in poster.STAGES}
    jobs = [(*kind, seed) for kind in sorted(kinds) for seed in range(seeds)]
    with multiprocessing.get_context("fork").Pool() as workers:
        traces = dict(zip(jobs, workers.starmap(_trace, jobs, chunksize=1), strict=True))

    def runs(method: str, tasks: int) -> list[np.ndarray]:
        return [traces[method, tasks, seed] for seed in range(seeds)]

    about = f"{len(truth):,} Person-X mentions" + f", mean of {seeds} runs" * (seeds > 1)
    models = {method: runs(method, TASKS_FOR_MODELS) for method in poster.STAGES}
    plot(models, f"The four models on up to {TASKS_FOR_MODELS} tasks: {about}", "clustering-models.png")
    counts = {f"up to {tasks} tasks" if tasks > 1 else "1 task": runs("pairwise", tasks) for tasks in TASKS}
    plot(counts, f"The pairwise model: {about}", "clustering-tasks.png")


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--runs", type=int, default=1)
    parser.add_argument("--proposals", type=int, default=400, help="for each mention")
    given = parser.parse_args()
    person_x(made("person-x", given.data, given.sets)[0], given.runs, given.proposals)


if __name__ == "__main__":
    main()
