"""Does sharing help a rare alias? Aliases are cut down to a few examples, while their neighbours keep theirs."""

import dataclasses
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from benchmarks.paper.figures import gain, micro, show
from benchmarks.paper.study import Study, label, remember
from benchmarks.paper.synthetic import best_senses
from homonym.kb.corpus import draws
from homonym.kb.entities import describe_entities
from homonym.kb.knowledge import Knowledge
from homonym.learn.groups import plan_groups
from homonym.learn.methods import fit
from homonym.learn.problem import Problem, assemble_problem
from homonym.learn.settings import Settings, choose_settings
from homonym.learn.training.weights import read_runs
from homonym.storage.tables import Table, bounds_of, distinct, group_bounds, load, look_up, owners, ranks, take

_KEPT = (1, 2, 5, 10)
_FEWEST_EXAMPLES = 12  # of a chosen alias, and of its neighbours together
_MOST_EXAMPLES = 150  # of its neighbours, and again of the related tasks
_GROUPS_AT_ONCE = 25
_KIND = re.compile(r"\(([^()]+)\)$| ([a-z]+)$")  # "Mercury (planet)", "Greek language"


class Variant(NamedTuple):
    settings: Settings
    neighbours: bool = True  # the tasks that share a candidate
    related: bool = False  # also tasks with candidates of the same kind, which then share their row of W_f


def compare_sharing(study: Study, paper: Settings) -> None:
    tuned = Settings(definitions=0.0)
    signhash = choose_settings("signhash", "tuned", {"definitions": 0})
    # Equation 6 would regularise a lone task less than one in a group.
    free = dataclasses.replace(paper, lambda_h=0.0, lambda_f=0.0, features=tuned.features)
    families = {
        "Paper's TSRL, unshared": (Variant(free, neighbours=False), {"shared W_f": Variant(free)}),
        "Tuned TSRL, unshared": (
            Variant(tuned, neighbours=False),
            {
                "shared W_f": Variant(tuned),
                "shared W_f, with related entities": Variant(tuned, related=True),
                "shared W_f, W_hu from profiles": Variant(dataclasses.replace(tuned, profiles=1.0)),
                "unshared, W_hu from profiles": Variant(dataclasses.replace(tuned, profiles=1.0), neighbours=False),
                "unshared, W_hu not from titles": Variant(dataclasses.replace(tuned, titles=0.0), neighbours=False),
            },
        ),
        "Tuned MTL-SH, unshared": (
            Variant(signhash, neighbours=False),
            {"shared": Variant(signhash), "shared, with related entities": Variant(signhash, related=True)},
        ),
    }
    experiment = _Experiment(study)
    document, rows = study.tested.document[experiment.trial["number"]], []
    for name, (baseline, variants) in families.items():
        alone = [experiment.right(baseline, kept) for kept in _KEPT]
        rows.append([f"**{name}**", *(micro(document, each) for each in alone)])
        rows += [
            [what, *(gain(document, experiment.right(variant, k), each) for k, each in zip(_KEPT, alone, strict=True))]
            for what, variant in variants.items()
        ]
    title = f"Sharing: {len(experiment.neighbours)} aliases cut to k examples ({len(document):,} tested mentions)"
    show(title, ["", *(f"k = {kept}" for kept in _KEPT)], rows)


class _Experiment:
    def __init__(self, study: Study) -> None:
        settings, self._folder = Settings(definitions=0.0, profiles=1.0, grouping="overlapping"), study.job.folder
        self._known = Knowledge(parts=study.parts(settings))
        material = study.material(settings)
        self._tasks = load(material.tasks)
        self._runs = read_runs(material, self._known, self._tasks["alias"])
        self._examples = dict(zip(self._tasks["alias"].tolist(), self._tasks["mentions"].tolist(), strict=True))

        trial = load(study.trial(settings))
        plan = plan_groups(self._tasks, len(self._known.entities.key), settings, distinct(trial["key"]))
        alias, group = plan["members"]["alias"], owners(plan["groups"])
        self.neighbours = {}
        for member in np.flatnonzero(plan["members"]["primary"]):
            own = int(alias[member])
            others = [other for other in alias[slice(*plan["groups"][group[member] :][:2])].tolist() if other != own]
            theirs = sum(map(self._examples.get, others))
            if (
                _FEWEST_EXAMPLES <= self._examples[own] <= _MOST_EXAMPLES
                and _FEWEST_EXAMPLES <= theirs <= _MOST_EXAMPLES
            ):
                self.neighbours[own] = others
        self.trial = take(trial, np.flatnonzero(np.isin(trial["key"], list(self.neighbours))))

        self._kind: dict[int, int] = {}  # as a number beyond those of the entities
        kinds: dict[str, int] = {}
        entities = distinct(self._tasks["entities"].values)
        for entity, record in zip(entities.tolist(), describe_entities(self._known.entities, entities), strict=True):
            if match := _KIND.search(record["name"]):
                self._kind[entity] = kinds.setdefault(match[1] or match[2], len(self._known.entities.key) + len(kinds))
        self._kinds_of, self._with_kind = defaultdict(list), defaultdict(list)
        task = owners(self._tasks["entities"].bounds)
        for own, entity in zip(
            self._tasks["alias"][task].tolist(), self._tasks["entities"].values.tolist(), strict=True
        ):
            if entity in self._kind:
                self._kinds_of[own].append(self._kind[entity])
                self._with_kind[self._kind[entity]].append(own)

    def right(self, variant: Variant, kept: int) -> np.ndarray:
        name = f"sharing-{label(variant.settings)}-{variant.neighbours}-{variant.related}-{kept}"
        return np.array(remember(self._folder, name, lambda: np.concatenate(list(self._run(variant, kept))).tolist()))

    def _run(self, variant: Variant, kept: int) -> Iterator[np.ndarray]:
        chosen, settings = sorted(self.neighbours), variant.settings
        for start in range(0, len(chosen), _GROUPS_AT_ONCE):
            own = np.array(chosen[start : start + _GROUPS_AT_ONCE])
            groups = [self._group(alias, variant) for alias in own.tolist()]
            bounds = bounds_of([len(group) for group in groups])
            members = {"alias": np.concatenate(groups), "primary": ranks(bounds) == 0}
            problem = _cut(assemble_problem(members, bounds, self._known.aliases, self._runs, settings), kept, settings)
            entity = problem.tasks.entity
            if variant.related:
                problem = self._tie_kinds(problem)
            senses = int(np.diff(problem.tasks.senses).max())
            fitted = fit(problem, senses if settings.method == "signhash" else settings.dimensions, settings, 0)
            mentions: Table = take(self.trial, np.flatnonzero(look_up(own, self.trial["key"]) >= 0))
            task = look_up(own, mentions["key"])
            best = best_senses(problem, fitted, settings, task, mentions["features"])
            yield entity[problem.tasks.senses[bounds[task]] + best] == mentions["entity"]

    def _group(self, alias: int, variant: Variant) -> list[int]:
        group = [alias, *self.neighbours[alias] * variant.neighbours]
        for kind in self._kinds_of[alias] * variant.related:
            room = _MOST_EXAMPLES // len(self._kinds_of[alias])
            for other in self._with_kind[kind]:
                if 0 < self._examples[other] <= room and other not in group:
                    group.append(other)
                    room -= self._examples[other]
        return group

    def _tie_kinds(self, problem: Problem) -> Problem:
        """In each task, the most frequent sense of a kind stands for that kind."""
        entity = problem.tasks.entity
        kind = np.array([self._kind.get(each, each) for each in entity.tolist()])
        first = np.unique(owners(problem.tasks.senses) << 32 | kind, return_index=True)[1]
        tied = entity.copy()
        tied[first] = kind[first]
        return problem._replace(tasks=problem.tasks._replace(entity=tied))


def _cut(problem: Problem, kept: int, settings: Settings) -> Problem:
    """Leave each primary task `kept` examples, and a prior that rests on those alone. Its candidates stay."""
    tasks, examples = problem
    own = np.flatnonzero(tasks.primary[examples.task] & (examples.weight > 0))
    task = examples.task[own]
    own = own[np.argsort(task + draws(tasks.key[task] ^ ranks(group_bounds(task)), 0))]
    is_kept, weight = ranks(group_bounds(task)) < kept, examples.weight.copy()
    weight[own] = is_kept
    counts = np.bincount(tasks.senses[task] + examples.label[own], is_kept, len(tasks.bias))
    # Senses are listed by their frequency before the cut, so that order must not settle ties.
    prior = np.log(counts + 0.3) * settings.prior + 1e-4 * draws(tasks.entity, 0)
    bias = np.where(tasks.primary[owners(tasks.senses)], prior, tasks.bias).astype(np.float32)
    return Problem(tasks._replace(bias=bias), examples._replace(weight=weight))
