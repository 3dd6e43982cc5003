"""The decorators that turn a function over arrays into a cached, GIL-free Numba kernel."""

import functools
import hashlib
import os
import re
import stat
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

from homonym.kernels.numba_patches import helper_options, patch

F = TypeVar("F", bound=Callable[..., Any])

Integer = int | np.integer[Any]
Bools = NDArray[np.bool_]
Bytes = NDArray[np.uint8]
Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Ints = NDArray[np.int32]
Longs = NDArray[np.int64]
UInts = NDArray[np.uint32]

_SOURCE_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(rb"^from (homonym\.[\w.]+) import", re.MULTILINE)
# Reassociation lets sums vectorise. NaN and infinity keep their meaning, so that divergence shows.
_FAST_MATH = {"reassoc", "contract", "nsz", "arcp"}


def kernel(function: F) -> F:
    """Compile on first use. Indices are not checked.

    A kernel allocates nothing and returns no array: its caller passes room for results. Without reference counts,
    passing tuples of arrays around is free, and compiling is faster.
    """
    return _compile(function)


def checked_kernel(function: F) -> F:
    """A kernel that follows indices read from a stored file: a bad one raises IndexError."""
    return _compile(function, boundscheck=True)


def allocating_kernel(function: F) -> F:
    """A kernel that may make and return arrays, and pays for counting references to all that it touches."""
    return _compile(function, _nrt=True)


def helper(function: F) -> F:
    """A kernel that only other kernels call. It is inlined, and has no Python wrapper."""
    return _compile(function, no_cpython_wrapper=True, forceinline=True, **helper_options())


def slicing_helper(function: F) -> F:
    """A helper that returns a part of an array. Without reference counts, only Numba's own inlining allows that."""
    return cast(F, numba.njit(inline="always")(function))


def checked_helper(function: F) -> F:
    """A helper that follows indices read from a stored file."""
    return _compile(function, no_cpython_wrapper=True, forceinline=True, boundscheck=True, **helper_options())


def _compile(function: F, **options: object) -> F:
    root = _cache_root()
    previous = numba.config.CACHE_DIR
    # Numba notices changes only in a kernel's own file, so the folder is named for all that the file imports.
    if root is not None:
        numba.config.CACHE_DIR = str(root / _source_stamp(function.__module__))
    try:
        compiler = numba.njit(
            nogil=True,
            cache=root is not None and "no_cpython_wrapper" not in options,
            fastmath=_FAST_MATH,
            error_model="numpy",
            no_cfunc_wrapper=True,
            **{"_nrt": False, **options},
        )
        return cast(F, patch(compiler(function)))
    finally:
        numba.config.CACHE_DIR = previous


@functools.cache
def _cache_root() -> Path | None:
    """The first folder that we can write to. Cached kernels are code, so a shared one must be ours alone."""
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111 - never raises
    folder = Path(os.environ.get("NUMBA_CACHE_DIR") or home) / "homonym" / "kernels"
    if folder.is_absolute() and _is_writable(folder):
        return folder
    if not hasattr(os, "getuid"):
        return None
    try:
        folder = Path(tempfile.gettempdir()) / f"homonym-kernels-{os.getuid()}"
    except OSError:
        return None
    if _is_writable(folder):
        status = folder.lstat()
        if status.st_uid == os.getuid() and stat.S_ISDIR(status.st_mode) and not status.st_mode & 0o077:
            return folder
    return None


def _is_writable(folder: Path) -> bool:
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return False
    return True


@functools.cache
def _source(module: str) -> bytes:
    path = _SOURCE_ROOT.joinpath(*module.split(".")).with_suffix(".py")
    return path.read_bytes() if path.is_file() else b""


@functools.cache
def _source_stamp(module: str) -> str:
    """A digest of a module and of the modules that it reaches by `from homonym.x import name`."""
    seen, pending = {module}, [module]
    while pending:
        imported = {name.decode() for name in _IMPORT.findall(_source(pending.pop()))} - seen
        seen |= imported
        pending += imported
    digest = hashlib.sha256(f"{numba.__version__} {numba.config.BOUNDSCHECK}".encode())
    for name in sorted(seen):
        digest.update(_source(name))
    return digest.hexdigest()[:16]
