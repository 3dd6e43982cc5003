"""Does the tasks of `homonym warm`. It fails if they miss a kernel, or call one with types that are not listed.

    python -m tools.check_warm [--write]

What is in the cache makes no difference. `--write` makes the list, `signatures.json`, anew.
"""

import contextlib
import gc
import importlib
import io
import json
import pkgutil
import sys
import types
from unittest import mock

import numba
import numpy as np
from numba.core.dispatcher import Dispatcher

import homonym
from homonym.apps.cli import demo, warm
from homonym.apps.cli.compiling import SIGNATURES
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


def written(kind):
    if isinstance(kind, numba.types.BaseTuple):
        named = getattr(kind, "instance_class", None)
        return {"tuple": named and f"{named.__module__}:{named.__qualname__}", "of": list(map(written, kind))}
    if isinstance(kind, numba.types.Array):
        return [written(kind.dtype), kind.ndim, kind.layout, kind.mutable]
    return np.lib.format.dtype_to_descr(numba.np.numpy_support.as_dtype(kind))


def calls():
    """A line for each kernel and signature that Python calls. The demo's come first, and packages stay together."""
    lines, compile_for = [], Dispatcher._compile_for_args

    def noting(kernel, *arguments):
        kinds = [written(kernel.typeof_pyval(each)) for each in arguments]
        lines.append(json.dumps([command, f"{kernel.__module__}:{kernel.__name__}", kinds], separators=",:"))
        return compile_for(kernel, *arguments)

    with mock.patch.object(Dispatcher, "_compile_for_args", noting), mock.patch.object(demo, "compile_ahead"):
        for command, run in ("demo", demo.command), ("warm", warm.do_every_task):  # noqa: B007
            with contextlib.redirect_stdout(io.StringIO()):
                run()
    return sorted(set(lines))


if __name__ == "__main__":
    listing = "[\n" + ",\n".join(calls()) + "\n]\n"
    count, missed = unreached()
    if missed or not count:
        sys.exit(f"Of {count} kernels, these need a task in apps/cli/warm.py: {', '.join(missed)}")
    if sys.argv[1:] == ["--write"]:
        SIGNATURES.write_text(listing, encoding="utf-8")
    if listing != SIGNATURES.read_text(encoding="utf-8"):
        sys.exit("The kernels' signatures have changed. Run `python -m tools.check_warm --write`.")
    print(f"All {count} kernels were reached.")
