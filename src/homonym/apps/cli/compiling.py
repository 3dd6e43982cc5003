"""Compile kernels before they are called, on several cores. Numba uses one, so each gets a process of its own.

`signatures.json` has the types that the kernels are called with. What it lacks is compiled on first use.
"""

import contextlib
import gc
import json
import pkgutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numba
import numpy as np

from homonym.runtime.executor import cores
from homonym.runtime.progress import say

SIGNATURES = Path(__file__).with_name("signatures.json")  # `python -m tools.check_warm --write` makes it

_MOST_PROCESSES = 8


def compile_ahead(command: str) -> None:
    """The kernels that `demo` or `warm` needs, unless the cache has them."""
    listed = _listed(SIGNATURES, command)
    if cores() == 1 or all(kernel._cache.has(signature) for _, kernel, signature in listed):
        return
    count = min(cores(), _MOST_PROCESSES)
    say(f"Compiling kernels for this machine, on {count} cores. This happens once.")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as claims, contextlib.ExitStack() as stack:
        # Neighbours in the list call the same helpers, so the processes start far apart.
        for start in range(0, len(listed), -(-len(listed) // count)):
            arguments = [sys.executable, "-P", "-m", __name__, str(SIGNATURES), command, claims, str(start)]
            stack.enter_context(subprocess.Popen(arguments, stderr=subprocess.DEVNULL))


def _listed(signatures: Path, command: str) -> list[tuple[str, Any, tuple[Any, ...]]]:
    rows = json.loads(signatures.read_text(encoding="utf-8"))
    return [
        (name.partition(":")[0], pkgutil.resolve_name(name), tuple(map(_as_type, types)))
        for first_needed_by, name, types in rows
        if command in (first_needed_by, "warm")
    ]


def _as_type(written: Any) -> Any:
    match written:
        case {"tuple": name, "of": members}:
            return numba.types.BaseTuple.from_types(list(map(_as_type, members)), name and pkgutil.resolve_name(name))
        case [dtype, dimensions, layout, is_mutable]:
            element = numba.from_dtype(np.lib.format.descr_to_dtype(dtype))
            return numba.types.Array(element, dimensions, layout, readonly=not is_mutable)
    return numba.from_dtype(np.dtype(written))


def _compile(signatures: Path, command: str, claims: Path, start: int) -> None:
    """A module is compiled by whichever process claims it first."""
    listed = _listed(signatures, command)
    for module in dict.fromkeys(each[0] for each in listed[start:] + listed[:start]):
        with contextlib.suppress(FileExistsError):
            (claims / module).mkdir()
            for own, kernel, signature in listed:
                if own == module and not kernel._cache.has(signature):
                    kernel.compile(signature)


if __name__ == "__main__":
    gc.set_threshold(1_000_000)
    _compile(Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3]), int(sys.argv[4]))
