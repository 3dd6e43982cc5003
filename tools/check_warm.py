"""Runs `homonym warm`, and fails if there is a kernel that it did not reach. What is in the cache makes no difference.

python -m tools.check_warm
"""

import gc
import importlib
import pkgutil
import sys
import types

from numba.core.dispatcher import Dispatcher

import homonym
from homonym.apps.cli import warm
from homonym.kernels.cache import KernelCache


def callees(function):
    """A cached kernel holds the code of those that it calls, so they are never loaded themselves."""
    names, codes = set(), [function.__code__]
    while codes:
        code = codes.pop()
        names.update(code.co_names)
        codes += [constant for constant in code.co_consts if isinstance(constant, types.CodeType)]
    values = [*map(function.__globals__.get, names), *(cell.cell_contents for cell in function.__closure__ or ())]
    return {value for value in values if isinstance(value, Dispatcher)}


def unreached():
    for module in pkgutil.walk_packages(homonym.__path__, "homonym."):
        if not module.name.startswith("homonym.apps") and not module.name.endswith("__main__"):
            importlib.import_module(module.name)
    kernels = [each for each in gc.get_objects() if issubclass(type(each), Dispatcher)]
    pending = [kernel for kernel in kernels if kernel.signatures]
    reached = set(pending)
    while pending:
        found = callees(pending.pop().py_func) - reached
        reached |= found
        pending += found
    cached = [kernel for kernel in kernels if isinstance(kernel._cache, KernelCache)]
    return len(cached), sorted(f"{kernel.__module__}.{kernel.__name__}" for kernel in set(cached) - reached)


if __name__ == "__main__":
    warm.command()
    count, missed = unreached()
    if missed or not count:
        sys.exit(f"Of {count} kernels, these need a task in apps/cli/warm.py: {', '.join(missed)}")
    print(f"All {count} kernels were reached.")
