"""The measured excess risk on synthetic tasks whose optimum is known, beside the bound of Theorem 5.

Each of E entities has a distribution over words, and a context is a few words drawn from it. All U tasks have the same
entities, which is the best case for sharing. Bayes' rule is linear in the word counts, so the model class holds it.
"""

import dataclasses
from pathlib import Path

import numpy as np
from scipy.special import softmax

from benchmarks.paper.figures import show
from benchmarks.paper.study import label, remember
from homonym.learn.bound import excess_risk_bound
from homonym.learn.fitted import Fitted, compress
from homonym.learn.methods import fit
from homonym.learn.problem import Examples, Problem, Tasks
from homonym.learn.settings import Settings, choose_settings
from homonym.learn.weights import Weights, index_weights, score_senses
from homonym.storage.tables import Ragged, owners
from homonym.text.sparse import TERM_MASK, VALUE_BITS, VALUE_MASK

_VOCABULARY, _WORDS, _TESTED, _REPEATS = 100, 10, 2000, 5
_USUAL = {"n": 32, "U": 8, "E": 4}
_RANGES = {"n": (8, 16, 32, 64, 128, 256), "U": (1, 2, 4, 8, 16, 32), "E": (2, 4, 8, 16)}


def best_senses(problem: Problem, fitted: Fitted, settings: Settings, task: np.ndarray, features: Ragged) -> np.ndarray:
    """What the stored classifiers choose. `task` counts the primary tasks."""
    table = compress(problem.tasks, fitted, settings) | {"alias": problem.tasks.key[problem.tasks.primary]}
    bounds, scores = score_senses(Weights(**table | index_weights(table, settings)), task, features)
    return np.lexsort((-scores, owners(bounds)))[bounds[:-1]] - bounds[:-1]


def measure(n: int, tasks: int, entities: int, seed: int, settings: Settings) -> list[float]:
    """The excess 0-1 risk of TSRL and of MTRL, and the terms of TSRL's bound."""
    random = np.random.default_rng([seed, entities])
    chances = softmax(random.standard_normal((entities, _VOCABULARY)), axis=1)
    terms = np.linspace(1, TERM_MASK, _VOCABULARY).astype(np.uint32) << VALUE_BITS | VALUE_MASK // 3

    def sample(count: int) -> tuple[np.ndarray, np.ndarray, Ragged]:
        labels = random.integers(entities, size=count)
        words = (chances.cumsum(axis=1)[labels, None, :-1] < random.random((count, _WORDS, 1))).sum(axis=2)
        return labels, words, Ragged(np.arange(count + 1) * _WORDS, terms[words.ravel()])

    _, words, tested = sample(_TESTED)
    posterior = softmax(np.log(chances).T[words].sum(axis=1), axis=1)
    labels, _, features = sample(n * tasks)
    steps, senses = np.arange(tasks + 1), np.tile(np.arange(entities), tasks)
    key, bias = random.integers(1 << 62, size=tasks), np.zeros(len(senses), np.float32)
    problem = Problem(
        Tasks(steps[[0, -1]], key, np.ones(tasks, bool), steps * entities, senses, bias, steps * n),
        Examples(owners(steps * n), labels, np.ones(len(labels), "f4"), np.zeros(len(labels), "f4"), features),
    )

    def excess(fitted: Fitted) -> float:
        chosen = best_senses(problem, fitted, settings, np.arange(_TESTED) % tasks, tested)
        return float(np.mean(posterior.max(axis=1) - posterior[np.arange(_TESTED), chosen]))

    tsrl, mtrl = (
        fit(problem, settings.dimensions, dataclasses.replace(settings, method=m), seed) for m in ("tsrl", "mtrl")
    )
    return [excess(tsrl), excess(mtrl), *excess_risk_bound(problem, tsrl)]


def plot_excess_risk(work: Path, image: Path) -> None:
    from matplotlib.figure import Figure

    settings = choose_settings("tsrl", "paper", {"lambda_h": 0, "lambda_f": 0})

    def point(sizes: dict[str, int]) -> list[list[float]]:
        name = "-".join(map(str, (label(settings), *sizes.values())))
        return remember(
            work / "bound", name, lambda: [measure(*sizes.values(), seed, settings) for seed in range(_REPEATS)]
        )

    figure, slopes = Figure(figsize=(10, 5.5), layout="constrained"), []
    names = "TSRL", "MTRL", "representation", "classifier", "confidence"
    for (risk, bound), (size, values) in zip(
        figure.subplots(2, 3, sharex="col", sharey="row").T, _RANGES.items(), strict=True
    ):
        runs = np.array([point(_USUAL | {size: value}) for value in values])
        means, errors = runs.mean(axis=1).T, runs.std(axis=1, ddof=1).T / _REPEATS**0.5
        for number, name in enumerate(names):
            axes = risk if number < 2 else bound
            axes.errorbar(
                values, means[number], errors[number], label=name, color=f"C{number}", marker="o", markersize=3
            )
            axes.set(xscale="log", yscale="log")
        bound.set_xticks(values, map(str, values))
        bound.set_xticks([], minor=True)
        bound.set_xlabel(f"{size} ({', '.join(f'{name} = {value}' for name, value in _USUAL.items() if name != size)})")
        slopes.append([size, *(f"{slope:+.2f}" for slope in np.polyfit(np.log(values), np.log(means.T), 1)[0])])
        if size == "n":
            risk.set_ylabel("measured excess risk")
            bound.set_ylabel("terms of TSRL's bound")
            risk.legend()
        elif size == "E":
            bound.legend(loc="center right", fontsize="small")
    image.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(image, dpi=90)
    show("Excess risk and the bound's terms: slopes on logarithmic axes", ["against", *names], slopes)
