"""Experiments on single groups: Tables 4 and 6, the terms of the bound, and one-hop groups against joint training."""

import dataclasses
import time
from typing import NamedTuple

import numpy as np

from benchmarks.paper.figures import gain, micro, show
from benchmarks.paper.recipes import NAMES
from benchmarks.paper.study import Study, label, remember
from benchmarks.paper.tables import Results
from homonym.kb.knowledge import Knowledge
from homonym.learn.bound import excess_risk_bound
from homonym.learn.methods import fit
from homonym.learn.problem import Problem, assemble_problem
from homonym.learn.settings import ALL_TERMS, Settings
from homonym.learn.training.weights import read_runs
from homonym.storage.tables import cut, distinct, group_sums, look_up, owners

_SIZES = range(3, 9)  # MTRL needs U times TSRL's R to have as many parameters
_MOST_EXAMPLES = 1500
_PAPER_EQUAL = {
    (0, 50): "90.4 / 85.7 / 84.1 / 90.4",
    (0, 100): "90.4 / 85.7 / 84.1 / 98.4",
    (1, 50): "66.0 / 58.9 / 57.4 / 71.1",
    (1, 100): "66.0 / 58.9 / 57.4 / 71.1",
    (2, 50): "47.2 / 72.2 / 61.1 / 61.1",
    (2, 100): "47.2 / 72.2 / 61.1 / 72.2",
}
_PAPER_SECONDS = [
    ("27 / 31 / 25", "27 / 37 / 29", "27 / 69 / 61"),
    ("136 / 139 / 101", "136 / 155 / 120", "136 / 263 / 236"),
    ("166 / 178 / 139", "166 / 196 / 154", "166 / 326 / 274"),
]


class Group(NamedTuple):
    name: str
    primary: np.ndarray  # aliases
    problem: Problem

    def counts(self) -> tuple[int, int, int]:
        """U, E and UĒ."""
        tasks = self.problem.tasks
        return len(tasks.key), len(distinct(tasks.entity)), len(tasks.entity)


def choose_groups(results: Results, settings: Settings) -> list[Group]:
    """The three of moderate size with most test mentions whose entity is a sense, but not the most frequent one."""
    study, (tasks, plan) = results.study, results.plan(settings)
    alias, primary, bounds = plan["members"]["alias"], plan["members"]["primary"], plan["groups"]
    hard = np.bincount(study.alias[results.chosen & (study.prior_rank > 1)], minlength=alias.max() + 1)
    examples = group_sums(tasks["mentions"][look_up(tasks["alias"], alias)], bounds)
    fits = np.isin(np.diff(bounds), _SIZES) & (examples <= _MOST_EXAMPLES)
    known = Knowledge(parts=study.parts(settings))
    runs, groups = read_runs(study.material(settings), known, alias), []
    for group in np.argsort(-group_sums(hard[alias] * primary, bounds) * fits, kind="stable")[:3]:
        members, own = cut(plan["members"], *bounds[group : group + 2]), alias[primary & (owners(bounds) == group)]
        problem = assemble_problem(members, np.array([0, len(members["alias"])]), known.aliases, runs, settings)
        groups.append(Group(study.tested.name[(study.alias == own[0]).argmax()], np.sort(own), problem))
    return groups


def equal_parameters(results: Results, groups: list[Group], paper: dict[str, Settings]) -> None:
    study, inputs, rows = results.study, paper["tsrl"].features, []
    for (number, width), printed in _PAPER_EQUAL.items():
        group = groups[number]
        tasks, entities, senses = group.counts()
        parameters = inputs * tasks * width + width * entities
        widths = {"signhash": min(parameters // entities, ALL_TERMS), "mtrl": round(parameters / (inputs + senses))}
        own = results.chosen & np.isin(study.alias, group.primary)
        cells = [micro(study.tested.document[own], study.outcome(paper["pac"]).right[own])]
        for method, dimensions in (widths | {"tsrl": width}).items():
            outcome = study.outcome(dataclasses.replace(paper[method], dimensions=dimensions), group.primary)
            cells += [f"{dimensions:,}", micro(study.tested.document[own], outcome.right[own])]
        rows.append([f"{group.name} ({own.sum()})", f"{parameters / 1e6:,.0f}M", *cells, printed])
    header = ["group (tested)", "parameters", "PAC", "R", "MTL-SH", "R", "MTRL", "R", "TSRL", "paper's groups"]
    show(f"Table 4: accuracy at equal numbers of parameters, {results.name}", header, rows)


def training_cost(study: Study, groups: list[Group], paper: dict[str, Settings]) -> None:
    def measure(problem: Problem, settings: Settings) -> list[float]:
        width = np.diff(problem.tasks.senses).max() if settings.method == "signhash" else settings.dimensions
        fit(problem, width, dataclasses.replace(settings, epochs=1, averaging=1), 0)  # loads the kernels
        started = time.process_time()
        updates = fit(problem, width, settings, 0).updates / settings.epochs
        return [1000 * (time.process_time() - started) / settings.epochs, *updates.tolist()]

    def cells(group: Group, method: str, width: int) -> list[str]:
        settings = paper[method] if method == "signhash" else dataclasses.replace(paper[method], dimensions=width)
        name = f"cost-{label(settings)}-{group.primary.sum()}"
        time_, first, second = remember(study.job.folder, name, lambda: measure(group.problem, settings))
        return [f"{time_:.1f}", f"{first / 1e6:.2f}M" + f" + {second / 1e3:.1f}K" * (second > 0)]

    methods = ("signhash", "mtrl", "tsrl")
    rows = [
        [
            group.name,
            *group.counts()[1:],
            width,
            *(cell for each in methods for cell in cells(group, each, width)),
            paper_,
        ]
        for group, seconds in zip(groups, _PAPER_SECONDS, strict=True)
        for width, paper_ in zip((50, 100, 500), seconds, strict=True)
    ]
    header = ["group", "E", "UĒ", "R", *(f"{NAMES[each]}, {unit}" for each in methods for unit in ("ms", "updates"))]
    show("Table 6: CPU time and parameter updates (W_h + W_f) of an epoch", [*header, "paper's groups, s"], rows)


def bound_terms(groups: list[Group], settings: Settings) -> None:
    rows = []
    for group in groups:
        bound = excess_risk_bound(group.problem, fit(group.problem, settings.dimensions, settings, 0))
        tasks, examples = group.problem
        sizes = len(tasks.key), len(examples.task) // len(tasks.key), np.diff(tasks.senses).max()
        rows.append([group.name, *sizes, *(f"{term:.2f}" for term in bound)])
    show("The terms of Theorem 5", ["group", "U", "n", "E", "representation", "classifier", "confidence"], rows)


def one_hop(study: Study, settings: Settings) -> None:
    """Without regularisers, whose strength in equation 6 depends on the size of the group."""
    aliases = distinct(study.alias[study.alias >= 0])[::5]
    own, free = np.isin(study.alias, aliases), dataclasses.replace(settings, lambda_h=0.0, lambda_f=0.0)
    groupings = {
        "Joint (groups closed under shared entities)": {"grouping": "joined", "group_examples": 10**12},
        "One hop (the paper's groups)": {},
        "Each alias alone": {"grouping": "alone"},
    }
    right = [study.outcome(dataclasses.replace(free, **each), aliases).right[own] for each in groupings.values()]
    document = study.tested.document[own]
    rows = [
        [name, micro(document, each), gain(document, each, right[0]), f"{(each != right[0]).mean():.1%}"]
        for name, each in zip(groupings, right, strict=True)
    ]
    title = f"One-hop groups against joint training, on a fifth of the wiki's tested aliases ({own.sum():,} mentions)"
    show(title, ["", "accuracy", "against joint", "right in just one of the two"], rows)
