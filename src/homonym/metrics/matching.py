"""The heaviest one-to-one matching in a sparse table, which CEAF needs.

This is the Hungarian method by shortest augmenting paths. A search never leaves its connected component and clears
only what it touched, so that many small components and one giant sparse one are both cheap.
"""

from typing import NamedTuple

import numpy as np

from homonym.kernels.compiled import Doubles, Longs, helper, kernel


class Table(NamedTuple):
    """Positive weights, row by row."""

    starts: Longs
    columns: Longs
    weights: Doubles


class Side(NamedTuple):
    """Rows or columns. Two prices add up to at least their cell's weight, and to just that when they are mates."""

    mate: Longs
    price: Doubles


class Search(NamedTuple):
    distance: Doubles  # of a column
    parent: Longs  # the row that a column was reached from
    touched: Longs
    heap_keys: Doubles
    heap_tickets: Longs  # order of arrival * width + column: ties go breadth first, which keeps paths short


def heaviest_matching(rows: Longs, columns: Longs, weights: Doubles) -> float:
    """The greatest total weight of cells that share no row and no column. `rows` is sorted."""
    if not len(rows):
        return 0.0
    height, width, cells = int(rows[-1]) + 1, int(columns.max()) + 1, len(rows)
    table = Table(np.searchsorted(rows, np.arange(height + 1)), np.ascontiguousarray(columns), weights)
    left, right = (Side(np.full(size, -1, np.int64), np.zeros(size)) for size in (height, width))
    parent, touched, heap = (np.empty(size, np.int64) for size in (width, width, cells))
    _match(table, left, right, Search(np.full(width, np.inf), parent, touched, np.empty(cells), heap))
    return float(weights[left.mate[rows] == columns].sum())


@kernel
def _match(table: Table, rows: Side, columns: Side, search: Search) -> None:
    width = len(columns.mate)
    for root in range(len(rows.mate)):
        # A path ends at a free column, or at a row that gives up its mate.
        shortest, end_row, end_column = 0.0, root, -1
        row, reached, touched, waiting, arrived = root, 0.0, 0, 0, 0
        while True:
            if reached + rows.price[row] < shortest:
                shortest, end_row, end_column = reached + rows.price[row], row, -1
            for cell in range(table.starts[row], table.starts[row + 1]):
                column = table.columns[cell]
                slack = rows.price[row] + columns.price[column] - table.weights[cell]
                distance = slack if row == root else reached + max(slack, 0.0)
                if distance < min(shortest, search.distance[column]):
                    if search.distance[column] == np.inf:
                        search.touched[touched] = column
                        touched += 1
                    search.distance[column], search.parent[column] = distance, row
                    if columns.mate[column] < 0:
                        shortest, end_column = distance, column
                    else:
                        _push(search, waiting, distance, arrived * width + column)
                        waiting, arrived = waiting + 1, arrived + 1
            row = -1
            while row < 0 and waiting and search.heap_keys[0] < shortest:
                reached, column = search.heap_keys[0], search.heap_tickets[0] % width
                waiting -= 1
                _pop(search, waiting)
                if reached == search.distance[column]:
                    row = columns.mate[column]
            if row < 0:
                break
        rows.price[root] = -shortest
        for number in range(touched):
            column = search.touched[number]
            if search.distance[column] < shortest:
                columns.price[column] += shortest - search.distance[column]
                rows.price[columns.mate[column]] -= shortest - search.distance[column]
            search.distance[column] = np.inf
        if end_column < 0:
            end_column, rows.mate[end_row] = rows.mate[end_row], -1
        while end_column >= 0:
            row = search.parent[end_column]
            columns.mate[end_column] = row
            end_column, rows.mate[row] = rows.mate[row], end_column


@helper
def _push(search: Search, size: int, key: float, ticket: int) -> None:
    keys, tickets, slot = search.heap_keys, search.heap_tickets, size
    while slot and keys[(slot - 1) // 2] > key:
        above = (slot - 1) // 2
        keys[slot], tickets[slot] = keys[above], tickets[above]
        slot = above
    keys[slot], tickets[slot] = key, ticket


@helper
def _pop(search: Search, size: int) -> None:
    """Drop the top, which leaves `size` entries."""
    keys, tickets, slot = search.heap_keys, search.heap_tickets, 0
    while 2 * slot + 1 < size:
        child = 2 * slot + 1
        if child + 1 < size and _precedes(search, child + 1, child):
            child += 1
        if _precedes(search, size, child):
            break
        keys[slot], tickets[slot] = keys[child], tickets[child]
        slot = child
    keys[slot], tickets[slot] = keys[size], tickets[size]


@helper
def _precedes(search: Search, a: int, b: int) -> bool:
    keys, tickets = search.heap_keys, search.heap_tickets
    return bool(keys[a] < keys[b] or (keys[a] == keys[b] and tickets[a] < tickets[b]))
