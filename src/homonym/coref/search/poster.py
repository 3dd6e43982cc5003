"""The models of Singh et al. (2010). Two mentions in one entity score cos - b; the hierarchy only guides the search."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import coo_array, csr_array, diags_array

from homonym.coref.clusters.constraints import Constraints
from homonym.coref.mentions.vectors import TERM_BITS, WORDS, Vectors
from homonym.infer.distribute import deal, members, tasks_with_room
from homonym.infer.partition_moves import Proposals, name_by_first, sample
from homonym.infer.partition_state import Problem, Rows, no_rows, restrict, rows_of
from homonym.infer.rounds import Outcome, Step, Task
from homonym.infer.schedule import Schedule
from homonym.kernels.compiled import Doubles, Floats, Longs
from homonym.runtime.workspace import Shared, Workspace
from homonym.storage.tables import bounds_of, positions

MENTIONS, SUB_ENTITIES, BLOCKS, SUPER_ENTITIES = "mentions", "sub-entities", "blocks", "super-entities"
# What each model samples, in turn. BLOCKS moves whole sub-entities between entities.
STAGES = {
    "pairwise": (MENTIONS,),
    "sub-entities": (MENTIONS, SUB_ENTITIES, BLOCKS),
    "super-entities": (MENTIONS, SUPER_ENTITIES),
    "combined": (MENTIONS, SUB_ENTITIES, BLOCKS, SUPER_ENTITIES),
}

_PROPOSALS = Proposals(alone=0.02, split_merge=0.01)
_PROPOSALS_PER_UNIT = {MENTIONS: 20, SUB_ENTITIES: 6, BLOCKS: 30, SUPER_ENTITIES: 30}
_LEAST_PROPOSALS = 100
_COOLING_CYCLES = 80
_CONSTRAINT_WEIGHT = 1e7
_BIAS_SAMPLE = 600


class Hierarchy(NamedTuple):
    """Each mention's group at each level, named by one of the group's mentions."""

    entity: Longs
    sub_entity: Longs
    super_entity: Longs


class Biases(NamedTuple):
    entity: float
    sub_entity: float
    super_entity: float  # on the cosine between two entities' summed vectors


class Model(NamedTuple):
    vectors: Vectors
    constraints: Rows  # as edges that outweigh all else
    biases: Biases


def new_model(vectors: Vectors, constraints: Constraints, bias: float | None = None) -> Model:
    """Without a `bias`, it is set half a standard deviation above the mean cosine."""
    count = len(vectors.start)
    if bias is None:
        rows = word_matrix(vectors, np.unique(np.linspace(0, count - 1, _BIAS_SAMPLE).astype(np.int64)))
        cosines = (rows @ rows.T).toarray()[np.triu_indices(rows.shape[0], 1)]
        bias = float(np.clip(cosines.mean() + cosines.std() / 2, 1e-3, 0.5)) if len(cosines) else 0.5
    pairs = np.concatenate(constraints)
    weights = np.repeat([_CONSTRAINT_WEIGHT, -_CONSTRAINT_WEIGHT], [len(part) for part in constraints])
    half = coo_array((weights, (pairs[:, 0], pairs[:, 1])), (count, count)).tocsr()
    return Model(vectors, rows_of(csr_array(half + half.T)), Biases(bias, 2 * bias, min(6 * bias, 0.5)))


def start_from(labels: Longs) -> Hierarchy:
    entity = name_by_first(labels)
    return Hierarchy(entity, np.arange(len(labels)), entity)


def cooling(model: Model, method: str) -> Schedule:
    return Schedule(20 * model.biases.entity, model.biases.entity, _COOLING_CYCLES * len(STAGES[method]))


def word_matrix(vectors: Vectors, mentions: Longs) -> csr_array:
    """The context words of some mentions, in columns of their own."""
    start, end = vectors.start[mentions], vectors.end[mentions]
    entries = positions(start, end)
    terms = vectors.terms[entries]
    kept = terms >> TERM_BITS == WORDS
    distinct, columns = np.unique(terms[kept], return_inverse=True)
    parts = vectors.values[entries[kept]].astype(np.float64), columns, bounds_of(kept)[bounds_of(end - start)]
    return csr_array(parts, (len(mentions), max(len(distinct), 1)))


def affinities(model: Model, labels: Longs, tasks: int, space: Workspace) -> Doubles:
    """Each mention's sum of cos - b over its entity's other mentions. The model's score is half their total."""
    parts = members(deal(np.bincount(labels), tasks, np.random.default_rng(0))[labels])
    task = functools.partial(_affinities, space.share(model))
    result = np.zeros(len(labels))
    for part, values in zip(parts, space.executor.map(task, ((p, labels[p]) for p in parts)), strict=True):
        result[part] = values
    return result


def log_odds_of(model: Model, labels: Longs, tasks: int, space: Workspace) -> Floats:
    """A mention's mean factor with its entity, in units of b."""
    others = np.maximum(np.bincount(labels)[labels] - 1, 1)
    return (affinities(model, labels, tasks, space) / others / model.biases.entity).astype(np.float32)


@dataclass(frozen=True)
class Stage:
    """One level of the engine."""

    name: str
    model: Shared[Model]
    grouped: bool  # whether the model has super-entities

    @property
    def sample(self) -> Callable[[Any, Step], Outcome]:
        return functools.partial(_sample, self.name, self.grouped, self.model)

    def distribute(self, state: Hierarchy, tasks: int, random: np.random.Generator) -> Sequence[Task]:
        """An entity is never divided. Nor is a super-entity, unless it would fill more than two tasks."""
        tasks = tasks_with_room(np.bincount(state.entity), tasks)
        oversized = np.bincount(state.super_entity)[state.super_entity] > 2 * len(state.entity) / tasks
        groups = np.where(oversized, state.entity, state.super_entity)
        units = {BLOCKS: state.sub_entity, SUPER_ENTITIES: state.entity}.get(self.name, np.arange(len(groups)))
        return [
            Task(
                (part, Hierarchy(*(level[part] for level in state))),
                _LEAST_PROPOSALS + _PROPOSALS_PER_UNIT[self.name] * int((units[part] == part).sum()),
            )
            for part in members(deal(np.bincount(groups), tasks, random)[groups])
        ]

    def merge(self, state: Hierarchy, tasks: Sequence[Task], changes: Sequence[Hierarchy]) -> Hierarchy:
        merged = Hierarchy(*(level.copy() for level in state))
        for task, change in zip(tasks, changes, strict=True):
            for level, firsts in zip(merged, change, strict=True):
                level[task.work[0]] = task.work[0][firsts]
        return merged


def stages_of(method: str, model: Shared[Model]) -> list[Stage]:
    return [Stage(name, model, SUPER_ENTITIES in STAGES[method]) for name in STAGES[method]]


def _sample(stage: str, grouped: bool, shared: Shared[Model], work: tuple[Longs, Hierarchy], step: Step) -> Outcome:
    model, (mentions, (entity, sub, top)) = shared.open(), work
    words, count, gain = word_matrix(model.vectors, mentions), len(mentions), 0.0
    if stage == SUB_ENTITIES:
        order, sub = np.argsort(entity, kind="stable"), sub.copy()
        problem = Problem(no_rows(count), rows_of(words[order]), np.ones(count), model.biases.sub_entity)
        outcome = sample(problem, sub[order], _PROPOSALS, step, entity[order])
        sub[order] = outcome.change
    elif stage == SUPER_ENTITIES:
        first, unit, summing = _units(entity)
        sums = summing @ words
        sums.data /= np.repeat(np.sqrt((sums * sums).sum(axis=1)), np.diff(sums.indptr))
        problem = Problem(no_rows(len(first)), rows_of(sums), np.ones(len(first)), model.biases.super_entity)
        outcome = sample(problem, top[first], _PROPOSALS, step)
        top = outcome.change[unit]
    else:
        first, unit, summing = _units(sub if stage == BLOCKS else np.arange(count))
        links = restrict(model.constraints, mentions)
        edges = summing @ csr_array((links.values, links.columns, links.bounds), (count, count)) @ summing.T
        edges = csr_array(edges - diags_array(edges.diagonal()))
        problem = Problem(rows_of(edges), rows_of(summing @ words), summing.sum(axis=1), model.biases.entity)
        outcome = sample(problem, entity[first], _PROPOSALS, step)
        entity, gain = first[outcome.change][unit], outcome.gain
        # A mention that left its sub-entity's entity has left the sub-entity, and an entity has one super-entity.
        sub, top = name_by_first(sub) * count + entity, top[entity] if grouped else entity
    return Outcome(Hierarchy(*map(name_by_first, (entity, sub, top))), gain, outcome.accepted)


def _units(labels: Longs) -> tuple[Longs, Longs, csr_array]:
    """Each group's first mention, each mention's group, and the matrix that sums each group's rows."""
    _, first, unit = np.unique(labels, return_index=True, return_inverse=True)
    return first, unit, coo_array((np.ones(len(unit)), (unit, np.arange(len(unit))))).tocsr()


def _affinities(shared: Shared[Model], work: tuple[Longs, Longs]) -> Doubles:
    model, (mentions, labels) = shared.open(), work
    words, unit = word_matrix(model.vectors, mentions), _units(labels)[1]
    row = np.repeat(np.arange(len(mentions)), np.diff(words.indptr))
    cell = np.unique(unit[row] * words.shape[1] + words.indices, return_inverse=True)[1]
    products = words.data * (np.bincount(cell, words.data)[cell] - words.data)
    return np.bincount(row, products, len(mentions)) - model.biases.entity * (np.bincount(unit)[unit] - 1)
