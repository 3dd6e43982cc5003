"""Where compiled kernels are kept.

Numba's own cache ignores a folder that it cannot write to, and misses a change in a callee's file. It also depends on
where the source is installed and, in older versions, on its times of change. This one depends on content alone.
"""

import contextlib
import functools
import hashlib
import os
import re
import stat
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.core import caching

_SOURCE_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(rb"^from (homonym\.[\w.]+) import", re.MULTILINE)
_SHARED = 0o755  # in an image, one user fills the cache and another reads it


class KernelCache(caching.NullCache):  # type: ignore[misc]
    """Of one kernel. It loads from the first folder that has a signature, and saves to the last."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def has(self, signature: Any) -> bool:
        return any(Path(cache._cache_file._index_path).exists() for cache in self._caches(signature))

    def load_overload(self, signature: Any, context: Any) -> Any:
        for cache in self._caches(signature):
            with contextlib.suppress(OSError):
                if (loaded := cache.load_overload(signature, context)) is not None:
                    return loaded
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        for cache in self._caches(signature)[-1:]:
            with contextlib.suppress(OSError):  # the kernel works all the same
                cache.save_overload(signature, compiled)

    def _caches(self, signature: Any) -> list[Any]:
        """Each signature has its own files, or two processes could give one name to the code of two."""
        mark, stamp = hashlib.sha256(repr(signature).encode()).hexdigest()[:8], _source_stamp(self._function.__module__)
        return [_cache_in(root / stamp, mark)(self._function) for root in _roots()]


def chosen_folder() -> Path:
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111 - never raises
    return Path(os.environ.get("NUMBA_CACHE_DIR") or home) / "homonym" / "kernels"


def is_writable(folder: Path, mode: int = _SHARED) -> bool:
    try:
        folder.mkdir(mode, parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return False
    return True


@functools.cache
def _roots() -> list[Path]:
    """The user's folder and, if that is read-only, a temporary one for the kernels that it lacks."""
    folder = chosen_folder()
    if not folder.is_absolute():  # there is no home
        return _temporary_roots()
    return [folder] if is_writable(folder) else [folder, *_temporary_roots()]


def _temporary_roots() -> list[Path]:
    """Cached kernels are code, so in a shared place the folder must be ours alone."""
    if hasattr(os, "getuid"):
        with contextlib.suppress(OSError):
            folder = Path(tempfile.gettempdir()) / f"homonym-kernels-{os.getuid()}"
            if is_writable(folder, 0o700):
                status = folder.lstat()
                if status.st_uid == os.getuid() and stat.S_ISDIR(status.st_mode) and not status.st_mode & 0o077:
                    return [folder]
    return []


def _cache_in(folder: Path, mark: str) -> Any:
    """Numba's class for a function's cache, tied to a folder and to a mark in its files' names."""

    class Locator:
        def __init__(self, function: Callable[..., Any], path: str) -> None:
            self._line, self._py_file = function.__code__.co_firstlineno, path

        @classmethod
        def from_function(cls, function: Callable[..., Any], path: str) -> "Locator":
            return cls(function, path)

        def get_cache_path(self) -> str:
            return str(folder)

        def ensure_cache_path(self) -> None:
            folder.mkdir(_SHARED, parents=True, exist_ok=True)

        def get_disambiguator(self) -> str:
            return f"{self._line}-{mark}"

        def get_source_stamp(self) -> bytes:
            """For a kernel outside the package, whose source the folder is not named for."""
            return hashlib.sha256(_read(Path(self._py_file))).digest()

    class Implementation(caching.CompileResultCacheImpl):  # type: ignore[misc]
        _locator_classes = (Locator,)

    class Cache(caching.FunctionCache):  # type: ignore[misc]
        _impl_class = Implementation

    return Cache


@functools.cache
def _read(path: Path) -> bytes:
    return path.read_bytes() if path.is_file() else b""


def _source(module: str) -> bytes:
    return _read(_SOURCE_ROOT.joinpath(*module.split(".")).with_suffix(".py"))


@functools.cache
def _source_stamp(module: str) -> str:
    """A digest of a module and of the modules that it reaches by `from homonym.x import name`."""
    seen, pending = {module}, [module]
    while pending:
        imported = {name.decode() for name in _IMPORT.findall(_source(pending.pop()))} - seen
        seen |= imported
        pending += imported
    digest = hashlib.sha256(f"{numba.__version__} {numba.config.BOUNDSCHECK}".encode())
    for name in sorted(seen - {__name__}):  # this file has no say in the compiled code
        digest.update(_source(name))
    return digest.hexdigest()[:16]
