"""The arrays of a model whose factors are tables, and the room that a task needs to sample it."""

from typing import NamedTuple

import numpy as np

from homonym.kernels.compiled import Bools, Doubles, Longs, helper, kernel

_MOST_MESSAGE_ENTRIES = 2**23  # in one task
_MOST_BUCKET_ENTRIES = 2**20


class Tables(NamedTuple):
    """Log-potentials. A slot is one variable's place in one factor's scope."""

    domains: Longs
    scope_starts: Longs
    variables: Longs  # by slot
    strides: Longs  # by slot
    table_starts: Longs
    entries: Doubles


class Lists(NamedTuple):
    """The slots of each variable, linked; -1 ends a list."""

    first: Longs  # of the model's own factors
    head: Longs  # with the messages in front
    following: Longs
    factor: Longs


class Buckets(NamedTuple):
    open: Bools  # neither eliminated nor held
    waiting: Longs
    eliminated: Longs
    consumer: Longs  # by factor: the variable whose bucket took it, or -1
    scope: Longs
    position: Longs  # of a variable in `scope`, or -1
    steps: Longs
    digits: Longs
    sums: Doubles


class Patch(NamedTuple):
    free: Bools
    inside: Bools
    members: Longs


class Workspace(NamedTuple):
    tables: Tables  # with room for messages after the factors
    factors: int
    lists: Lists
    buckets: Buckets
    patch: Patch


def new_workspace(tables: Tables, free_variables: Longs, largest: int) -> Workspace:
    """`largest` bounds the entries of a message."""
    free = len(free_variables)
    widest = largest.bit_length() + 1  # a free variable has at least two values
    rooms = 0, free, free * widest, free * widest, free, min(free * largest, max(_MOST_MESSAGE_ENTRIES, 4 * free))
    roomy = Tables._make(np.empty(len(array) + room, array.dtype) for array, room in zip(tables, rooms, strict=True))
    for source, target in zip(tables, roomy, strict=True):
        target[: len(source)] = source

    def unset(size: int) -> Longs:
        return np.full(size, -1, np.int64)

    variables, slots, factors = len(tables.domains), len(roomy.variables), len(tables.table_starts) - 1
    domain = int(tables.domains[free_variables].max())
    buckets = Buckets(
        open=np.zeros(variables, np.bool_),
        waiting=unset(free),
        eliminated=unset(free),
        consumer=unset(factors + free),
        scope=unset(widest),
        position=unset(variables),
        steps=unset(widest),
        digits=unset(widest),
        sums=np.empty(max(domain, min(domain * largest, _MOST_BUCKET_ENTRIES))),
    )
    patch = Patch(np.zeros(variables, np.bool_), np.zeros(variables, np.bool_), unset(free))
    patch.free[free_variables] = True
    space = Workspace(
        roomy, factors, Lists(unset(variables), unset(variables), unset(slots), unset(slots)), buckets, patch
    )
    _link_slots(space)
    return space


@kernel
def _link_slots(space: Workspace) -> None:
    for factor in range(space.factors):
        for slot in range(space.tables.scope_starts[factor], space.tables.scope_starts[factor + 1]):
            variable = space.tables.variables[slot]
            space.lists.following[slot], space.lists.factor[slot] = space.lists.first[variable], factor
            space.lists.first[variable] = slot


@helper
def entry_of(tables: Tables, values: Longs, factor: int) -> int:
    """Where a factor's present value lies."""
    index = tables.table_starts[factor]
    for slot in range(tables.scope_starts[factor], tables.scope_starts[factor + 1]):
        index += values[tables.variables[slot]] * tables.strides[slot]
    return int(index)
