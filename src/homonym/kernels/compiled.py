"""The decorators that turn a function over arrays into a cached, GIL-free Numba kernel."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

from homonym.kernels.cache import KernelCache
from homonym.kernels.numba_patches import patch, sparing_options

F = TypeVar("F", bound=Callable[..., Any])

Integer = int | np.integer[Any]
Bools = NDArray[np.bool_]
Bytes = NDArray[np.uint8]
Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Ints = NDArray[np.int32]
Longs = NDArray[np.int64]
UInts = NDArray[np.uint32]

# Reassociation lets sums vectorise. NaN and infinity keep their meaning, so that divergence shows.
_FAST_MATH = {"reassoc", "contract", "nsz", "arcp"}


def kernel(function: F) -> F:
    """Compile on first use. Indices are not checked.

    A kernel allocates nothing and returns no array: its caller passes room for results. Without reference counts,
    passing tuples of arrays around is free, and compiling is faster.
    """
    return _compile(function, **sparing_options(is_helper=False))


def checked_kernel(function: F) -> F:
    """A kernel that follows indices read from a stored file: a bad one raises IndexError."""
    return _compile(function, boundscheck=True, **sparing_options(is_helper=False))


def allocating_kernel(function: F) -> F:
    """A kernel that may make and return arrays, and pays for counting references to all that it touches."""
    return _compile(function, _nrt=True)


def helper(function: F) -> F:
    """A kernel that only other kernels call. It is inlined, and has no Python wrapper."""
    return _compile(function, no_cpython_wrapper=True, forceinline=True, **sparing_options(is_helper=True))


def slicing_helper(function: F) -> F:
    """A helper that returns a part of an array. Without reference counts, only Numba's own inlining allows that."""
    return cast(F, numba.njit(inline="always")(function))


def checked_helper(function: F) -> F:
    """A helper that follows indices read from a stored file."""
    return _compile(
        function, no_cpython_wrapper=True, forceinline=True, boundscheck=True, **sparing_options(is_helper=True)
    )


def _compile(function: F, **options: object) -> F:
    compiler = numba.njit(
        nogil=True, fastmath=_FAST_MATH, error_model="numpy", no_cfunc_wrapper=True, **{"_nrt": False, **options}
    )
    dispatcher = compiler(function)
    if "no_cpython_wrapper" not in options:
        dispatcher._cache = KernelCache(function)
    return cast(F, patch(dispatcher))
