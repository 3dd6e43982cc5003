"""Dealing groups of variables to tasks."""

import numpy as np

from homonym.kernels.compiled import Longs

_ROOM = 3  # the least size of a task, in largest groups


def deal(sizes: Longs, tasks: int, random: np.random.Generator) -> Longs:
    """A task for each group, at random, so that the tasks get about the same total size. Some may get nothing."""
    order = random.permutation(len(sizes))
    shuffled = sizes[order]
    middles = np.cumsum(shuffled) - shuffled / 2
    task_of = np.empty(len(sizes), dtype=np.int64)
    task_of[order] = np.minimum(middles * tasks / max(int(sizes.sum()), 1), tasks - 1)
    return task_of


def tasks_with_room(sizes: Longs, tasks: int) -> int:
    """Fewer tasks, if need be: two groups can trade members only in a task that has room for both."""
    return max(1, min(tasks, int(sizes.sum()) // (_ROOM * int(sizes.max(initial=1)))))


def members(task_of: Longs) -> list[Longs]:
    """The indices that each task holds, in rising order, for the tasks that hold any. A negative task means none."""
    order = np.argsort(task_of, kind="stable")
    order = order[task_of[order] >= 0]
    return np.split(order, np.flatnonzero(np.diff(task_of[order])) + 1) if len(order) else []
