"""A batch of task groups with their examples: what a method is given."""

from typing import NamedTuple

import numpy as np

from homonym.kb.aliases import NAME, Aliases
from homonym.kernels.compiled import Bools, Floats, Longs
from homonym.learn.examples import Runs, title_features
from homonym.learn.settings import Settings
from homonym.storage.tables import (
    Ragged,
    Table,
    bounds_of,
    concatenate,
    group_rows,
    look_up,
    owners,
    ranks,
    select,
    take,
)


class Tasks(NamedTuple):
    """Whole groups of tasks. Each array of bounds counts from 0."""

    groups: Longs  # bounds on the tasks
    key: Longs  # of each task's alias
    primary: Bools  # whether its weights are kept
    senses: Longs  # bounds on the senses
    entity: Longs  # of each sense
    bias: Floats  # of each sense: its log prior, or 0
    examples: Longs  # bounds on the examples


class Examples(NamedTuple):
    """Sorted by task."""

    task: Longs
    label: Longs  # the gold sense, counted within the task
    weight: Floats  # in the loss
    head_start: Floats  # how much of the example the gold sense's weights hold before the first step
    features: Ragged  # packed terms


class Problem(NamedTuple):
    tasks: Tasks
    examples: Examples


def assemble_problem(members: Table, groups: Longs, aliases: Aliases, runs: Runs, settings: Settings) -> Problem:
    """`members` has a row for each task of each group, and `groups` holds bounds on those rows."""
    alias = members["alias"]
    senses = select(aliases.senses, alias, len(aliases.entity))
    task_of, entity = owners(senses.bounds), aliases.entity[senses.values].astype(np.int64)

    found = rows_with_keys(runs.gold["key"], alias)
    pairs = task_of << 32 | entity
    order = np.argsort(pairs)
    place = look_up(pairs[order], owners(found.bounds) << 32 | runs.gold["entity"][found.values])
    mentions = take(runs.gold, found.values[place >= 0])
    gold = _examples(order[place[place >= 0]], mentions["features"], mentions["repeats"] ** (settings.repeats - 1.0))

    kinds = [gold]
    if settings.definitions:
        found = rows_with_keys(runs.definitions["key"], entity)
        passages = take(runs.definitions["features"], found.values)
        kinds.append(_examples(owners(found.bounds), passages, weight=settings.definitions))
    if settings.titles:
        titles = title_features(runs.entities, entity, settings)
        kinds.append(_examples(np.arange(len(entity)), titles, head_start=settings.titles))
    if settings.profiles:
        found = rows_with_keys(runs.profiles["key"], entity)
        foreign = runs.profiles["alias"][found.values] != alias[task_of[owners(found.bounds)]]
        sense, contexts = owners(found.bounds)[foreign], take(runs.profiles["features"], found.values[foreign])
        kinds.append(_examples(sense, contexts, head_start=settings.profiles / np.bincount(sense)[sense]))

    table = concatenate(kinds)
    table = take(table, np.argsort(task_of[table["sense"]], kind="stable"))
    task, label = task_of[table["sense"]], ranks(senses.bounds)[table["sense"]]
    bias = _bias(aliases, senses, gold, settings) if settings.prior else np.zeros(len(entity), np.float32)
    key, bounds = aliases.index.keys[alias], group_rows(task, len(alias))
    return Problem(
        Tasks(groups, key, members["primary"], senses.bounds, entity, bias, bounds),
        Examples(task, label, table["weight"], table["head_start"], table["features"]),
    )


def shared_entities(tasks: Tasks) -> Longs:
    """A number for each sense, the same for those senses of one group that are one entity. Groups come in order."""
    group = owners(tasks.groups)[owners(tasks.senses)]
    return np.unique(group << 32 | tasks.entity, return_inverse=True)[1]


def rows_with_keys(keys: Longs, wanted: Longs) -> Ragged:
    starts = np.searchsorted(keys, wanted)
    bounds = bounds_of(np.searchsorted(keys, wanted, side="right") - starts)
    return Ragged(bounds, ranks(bounds) + starts[owners(bounds)])


def _bias(aliases: Aliases, senses: Ragged, gold: Table, settings: Settings) -> Floats:
    """The log prior, with repeated mentions discounted as they are in the loss."""
    count = len(senses.values)
    discount = (np.bincount(gold["sense"], gold["weight"], count) + 1e-6) / (
        np.bincount(gold["sense"], None, count) + 1e-6
    )
    weights = aliases.weights(senses.values) - aliases.links(senses.values) * (1 - discount)
    weights *= np.exp(settings.exact_title * (aliases.origin[senses.values] & NAME != 0))
    return np.log(weights / np.add.reduceat(weights, senses.bounds[:-1])[owners(senses.bounds)]).astype(np.float32)  # type: ignore[no-any-return]


def _examples(sense: Longs, features: Ragged, weight: float | Floats = 0, head_start: float | Floats = 0) -> Table:
    weights, starts = (np.full(len(sense), value, np.float32) for value in (weight, head_start))
    return {"sense": sense, "weight": weights, "head_start": starts, "features": features}
