"""What `--memory` allows: how many tasks run at once, and how much each may hold."""

import ctypes
import math
import re
import sys
import warnings

from homonym.errors import HomonymWarning, SettingsError
from homonym.runtime.executor import cores

LEAST_MEMORY = 400 * 10**6

_SIZE = re.compile(r"(\d+(?:\.\d+)?)\s*([KMGT]?)(I?)B?")
_INTERPRETER_MEMORY = 250 * 10**6  # with its compiled kernels
_USUAL_TASK_MEMORY = 400 * 10**6
_SHARE_FOR_ONE_ARRAY = 1 / 100


def parse_size(size: str | int) -> int:
    if isinstance(size, int):
        return size
    if not (match := _SIZE.fullmatch(size.strip().upper())):
        raise SettingsError(f"--memory {size} is not a size. Write it like 2GB or 500MB.")
    return int(float(match[1]) * (1024 if match[3] else 1000) ** " KMGT".index(match[2] or " "))


def threads_within(memory: str | int | None, workers: int | None, task_memory: int) -> int | None:
    """The threads to use for tasks of this size: `workers`, unless fewer fit."""
    if memory is None:
        return workers
    if _for_tasks(memory) < task_memory:
        needed = (task_memory + _INTERPRETER_MEMORY) // 10**6
        message = f"This work may take {needed}MB on one thread, which is more than --memory {memory}."
        warnings.warn(message, HomonymWarning, stacklevel=2)
    fitting = max(_for_tasks(memory) // task_memory, 1)
    return min(fitting, cores() if workers is None else workers)


def memory_of_task(memory: str | int | None, threads: int) -> int:
    return _USUAL_TASK_MEMORY if memory is None else _for_tasks(memory) // threads


def largest_array(memory: str | int | None) -> float:
    """The size above which an array goes to a mapped file."""
    return math.inf if memory is None else parse_size(memory) * _SHARE_FOR_ONE_ARRAY


def return_memory() -> None:
    """Give freed pages back to the system, before work of another kind."""
    if sys.platform == "linux" and hasattr(library := ctypes.CDLL(None), "malloc_trim"):
        library.malloc_trim(0)


def _for_tasks(memory: str | int) -> int:
    if parse_size(memory) < LEAST_MEMORY:
        raise SettingsError(f"--memory {memory} is too little. Allow at least 400MB.")
    return parse_size(memory) - _INTERPRETER_MEMORY
