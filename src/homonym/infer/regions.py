"""Cutting a graph into regions of neighbouring nodes."""

import numpy as np

from homonym.kernels.compiled import Bools, Ints, Longs, kernel


def regions(starts: Longs, neighbours: Longs | Ints, counted: Bools, tasks: int, random: np.random.Generator) -> Longs:
    """A task for each counted node, and -1 for the others: equal slices of a breadth-first walk from a random node."""
    order = np.empty(len(counted), np.int64)
    _walk(starts, neighbours, random.permutation(len(counted)), np.zeros(len(counted), np.bool_), order)
    order = order[counted[order]]
    task_of = np.full(len(counted), -1, np.int64)
    task_of[order] = np.arange(len(order)) * min(tasks, len(order)) // max(len(order), 1)
    return task_of


@kernel
def _walk(starts: Longs, neighbours: Longs | Ints, roots: Longs, seen: Bools, order: Longs) -> None:
    done = found = 0
    for root in roots:
        if not seen[root]:
            seen[root], order[found] = True, root
            found += 1
        while done < found:
            for slot in range(starts[order[done]], starts[order[done] + 1]):
                node = neighbours[slot]
                if not seen[node]:
                    seen[node], order[found] = True, node
                    found += 1
            done += 1
