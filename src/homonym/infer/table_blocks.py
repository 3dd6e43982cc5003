"""Gibbs sampling of a block of variables whose factors are tables.

A block is as much of the task as bucket elimination can handle with small messages. Variables are eliminated
cheapest first; when none is cheap, a few are held at their values, which cuts the graph. The block is then drawn
exactly, backwards. Its choice never looks at the values, so the move keeps the distribution. It can change a long
chain of variables at once, which hard constraints demand.
"""

import math

import numpy as np

from homonym.infer.choice import choose, weight
from homonym.infer.random import Stream, below
from homonym.infer.table_space import Workspace, entry_of
from homonym.kernels.compiled import Longs, helper, kernel


@kernel
def sample_block(space: Workspace, values: Longs, free: Longs, limit: float, temperature: float, stream: Stream) -> int:
    """Redraw a block whose messages have at most `limit` entries, and return how many variables changed."""
    return _redraw(
        space, values, _eliminate_block(space, values, free, limit, temperature, stream), temperature, stream
    )


@helper
def _eliminate_block(
    space: Workspace, values: Longs, free: Longs, limit: float, temperature: float, stream: Stream
) -> int:
    """Return how many variables were eliminated."""
    buckets, waiting = space.buckets, space.buckets.waiting
    for factor in range(len(buckets.consumer)):
        buckets.consumer[factor] = -1
    for number in range(len(free)):
        variable, place = free[number], below(stream, number + 1)
        waiting[number] = waiting[place]
        waiting[place] = variable
        buckets.open[variable], space.lists.head[variable] = True, space.lists.first[variable]
    left, eliminated, cheap = len(free), 0, min(4.0, limit)
    while left:
        before, left = left, 0
        for number in range(before):
            variable, message = waiting[number], space.factors + eliminated
            room = len(space.tables.entries) - space.tables.table_starts[message]
            most = min(int(cheap), room, len(buckets.sums) // space.tables.domains[variable])
            width, size = _gather_scope(space, variable, most)
            if size <= most:
                _fill_bucket(space, values, variable, width, size)
                _send_message(space, variable, message, width, size, temperature)
                buckets.open[variable], buckets.eliminated[eliminated] = False, variable
                eliminated += 1
            else:
                waiting[left] = variable
                left += 1
            for place in range(width):
                buckets.position[buckets.scope[place]] = -1
        if 32 * (before - left) < before:
            if cheap < limit:
                cheap = min(2 * cheap, limit)
            else:
                for _ in range(1 + left // 12):
                    left -= 1
                    buckets.open[waiting[left]] = False
                cheap = min(4.0, limit)
    return eliminated


@helper
def _gather_scope(space: Workspace, variable: int, most: int) -> tuple[int, int]:
    """The open neighbours of a variable, and the size of a table over them. It gives up beyond `most`."""
    tables, buckets = space.tables, space.buckets
    width, size, link = 0, 1, space.lists.head[variable]
    while link >= 0 and size <= most:
        factor = space.lists.factor[link]
        if buckets.consumer[factor] < 0:
            for slot in range(tables.scope_starts[factor], tables.scope_starts[factor + 1]):
                other = tables.variables[slot]
                if other != variable and buckets.open[other] and buckets.position[other] < 0 and size <= most:
                    buckets.scope[width], buckets.position[other] = other, width
                    width, size = width + 1, size * tables.domains[other]
        link = space.lists.following[link]
    return width, size


@helper
def _fill_bucket(space: Workspace, values: Longs, variable: int, width: int, size: int) -> None:
    """Sum the variable's unconsumed factors over its scope, whose first variable runs fastest, and its own values."""
    tables, buckets, domain = space.tables, space.buckets, space.tables.domains[variable]
    for cell in range(size * domain):
        buckets.sums[cell] = 0.0
    link = space.lists.head[variable]
    while link >= 0:
        factor, stride = space.lists.factor[link], tables.strides[link]
        link = space.lists.following[link]
        if buckets.consumer[factor] >= 0:
            continue
        buckets.consumer[factor] = variable
        for place in range(width):
            buckets.steps[place], buckets.digits[place] = 0, 0
        index = tables.table_starts[factor]
        for slot in range(tables.scope_starts[factor], tables.scope_starts[factor + 1]):
            other = tables.variables[slot]
            if buckets.position[other] >= 0:
                buckets.steps[buckets.position[other]] = tables.strides[slot]
            elif other != variable:
                index += values[other] * tables.strides[slot]
        for row in range(size):
            for value in range(domain):
                buckets.sums[np.uint64(row * domain + value)] += tables.entries[np.uint64(index + value * stride)]
            for place in range(width):
                index += buckets.steps[place]
                buckets.digits[place] += 1
                if buckets.digits[place] < tables.domains[buckets.scope[place]]:
                    break
                index -= buckets.steps[place] * buckets.digits[place]
                buckets.digits[place] = 0


@helper
def _send_message(space: Workspace, variable: int, message: int, width: int, size: int, temperature: float) -> None:
    """Sum the variable out of its bucket, and add the result as a factor."""
    tables, lists, sums, domain = space.tables, space.lists, space.buckets.sums, space.tables.domains[variable]
    first_slot, start, stride = tables.scope_starts[message], tables.table_starts[message], 1
    tables.scope_starts[message + 1], tables.table_starts[message + 1] = first_slot + width, start + size
    for place in range(width):
        slot, other = first_slot + place, space.buckets.scope[place]
        tables.variables[slot], tables.strides[slot] = other, stride
        lists.following[slot], lists.factor[slot] = lists.head[other], message
        lists.head[other] = slot
        stride *= tables.domains[other]
    for row in range(size):
        top, total = -math.inf, 0.0
        for cell in range(row * domain, (row + 1) * domain):
            top = max(top, sums[cell])
        for cell in range(row * domain, (row + 1) * domain):
            total += weight(sums[cell] - top, temperature)
        tables.entries[start + row] = top + temperature * math.log(total) if total > 1.0 else top


@helper
def _redraw(space: Workspace, values: Longs, eliminated: int, temperature: float, stream: Stream) -> int:
    """Draw the block's variables, last eliminated first, and return how many changed."""
    tables, sums, changed = space.tables, space.buckets.sums, 0
    for number in range(eliminated - 1, -1, -1):
        variable = space.buckets.eliminated[number]
        domain, old, link = tables.domains[variable], values[variable], space.lists.head[variable]
        for value in range(domain):
            sums[value] = 0.0
        while link >= 0:
            if space.buckets.consumer[space.lists.factor[link]] == variable:
                index = entry_of(tables, values, space.lists.factor[link])
                for value in range(domain):
                    sums[value] += tables.entries[index + (value - old) * tables.strides[link]]
            link = space.lists.following[link]
        values[variable] = choose(stream, sums, domain, temperature)
        changed += values[variable] != old
    return changed
