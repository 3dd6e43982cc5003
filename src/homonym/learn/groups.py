"""Which aliases are tasks, and which tasks are trained together."""

import numpy as np

from homonym.kb.aliases import Aliases
from homonym.kb.corpus import draws
from homonym.kernels.compiled import Bools, Ints, Longs, helper, kernel
from homonym.learn.settings import LINEAR, Settings
from homonym.storage.tables import (
    Ragged,
    Table,
    bounds_of,
    group_bounds,
    group_rows,
    group_sums,
    look_up,
    owners,
    select,
    take,
)

_BATCH_COST = 160_000  # examples times width: small enough for a batch's weights to stay in the processor's cache
_NARROW = 32  # up to this width, an example's features take more room than its weights


def find_tasks(aliases: Aliases, rows: Longs, defined: Bools, settings: Settings) -> Table:
    """An alias is a task if at least two of its senses have examples."""
    senses = select(aliases.senses, rows, len(aliases.entity))
    links, entity = aliases.links(senses.values), aliases.entity[senses.values]
    taught = (links > 0) | (defined[entity] & (settings.definitions > 0))
    is_task = group_sums(taught, senses.bounds) >= 2
    mentions = group_sums(links.astype(np.int64), senses.bounds)[is_task]
    return {
        "alias": rows[is_task],
        "mentions": mentions,
        "senses": np.diff(senses.bounds)[is_task],
        "entities": Ragged(bounds_of(np.diff(senses.bounds)[is_task]), entity[is_task[owners(senses.bounds)]]),
    }


def plan_groups(tasks: Table, entities: int, settings: Settings, wanted: Longs | None = None) -> Table:
    """Group the tasks, and pack groups of one width into batches. Only the `wanted` aliases (sorted) are primary.

    `members` lists the aliases of each group, `groups` holds bounds on them, and `batches` bounds on the groups.
    """
    examples = np.minimum(tasks["mentions"], settings.task_examples) + tasks["senses"]
    members, home = (
        _overlap(tasks, entities) if settings.grouping == "overlapping" else _part(tasks, examples, entities, settings)
    )
    primary = home[members.values] == owners(members.bounds)
    if wanted is not None:
        primary &= look_up(wanted, tasks["alias"])[members.values] >= 0

    widest = np.zeros(len(members.bounds) - 1, np.int64)
    np.maximum.at(widest, owners(members.bounds), tasks["senses"][members.values])
    width = _width(widest, settings)
    order = np.flatnonzero(group_sums(primary, members.bounds))
    order = order[np.argsort(width[order], kind="stable")]
    groups, chosen = select(members.bounds, order, len(members.values))
    cost = bounds_of(examples[members.values[chosen]] * np.maximum(width[order], _NARROW)[owners(groups)])
    return {
        "members": {"alias": tasks["alias"][members.values[chosen]], "primary": primary[chosen]},
        "groups": groups,
        "width": width[order],
        "batches": np.union1d(group_bounds(cost[groups[:-1]] // _BATCH_COST), group_bounds(width[order])),
    }


def _width(senses: Longs, settings: Settings) -> Longs:
    """The columns of the first layer, for groups whose largest task has so many senses."""
    rounded = -(-senses // 4) * 4
    if settings.method in LINEAR:
        return rounded
    return np.minimum(rounded, settings.dimensions) if settings.narrow else np.full(len(senses), settings.dimensions)


def _part(tasks: Table, examples: Longs, entities: int, settings: Settings) -> tuple[Ragged, Longs]:
    """Disjoint groups, and each task's group. Tasks that share a candidate join while their group stays small."""
    parent = np.arange(len(examples))
    if settings.grouping == "joined":
        _join(tasks["entities"], examples.copy(), settings.group_examples, np.full(entities, -1, "i4"), parent)
    roots, home = np.unique(parent, return_inverse=True)
    return Ragged(group_rows(home, len(roots)), np.argsort(home, kind="stable")), home


def _overlap(tasks: Table, entities: int) -> tuple[Ragged, Longs]:
    """The paper's groups: a task with all that share a candidate with it. Tasks with the same group train it once."""
    from scipy import sparse

    bounds, entity = tasks["entities"]
    senses = sparse.csr_array((np.ones(len(entity), bool), entity, bounds), (len(bounds) - 1, entities))
    near = (senses @ senses.T).tocsr().sorted_indices()
    members = Ragged(near.indptr.astype(np.int64), near.indices.astype(np.int64))
    marks = (draws(members.values, 1) * (1 << 53)).astype(np.int64)  # their sums may wrap around
    _, distinct, home = np.unique(group_sums(marks, members.bounds), return_index=True, return_inverse=True)
    return take(members, distinct), home


@helper
def _root(parent: Longs, task: int) -> int:
    while parent[task] != task:
        parent[task] = parent[parent[task]]
        task = parent[task]
    return task


@kernel
def _join(entities: Ragged, size: Longs, most: int, last_task: Ints, parent: Longs) -> None:
    """Union-find. Afterwards `parent` holds each task's group."""
    for task in range(len(parent)):
        for entity in entities.values[entities.bounds[task] : entities.bounds[task + 1]]:
            if last_task[entity] >= 0:
                one, other = _root(parent, task), _root(parent, int(last_task[entity]))
                if one != other and size[one] + size[other] <= most:
                    parent[one] = other
                    size[other] += size[one]
            last_task[entity] = task
    for task in range(len(parent)):
        parent[task] = _root(parent, task)
