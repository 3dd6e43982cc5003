"""A folder of memory-mapped `.npy` arrays under a JSON manifest: how models and clustering states are stored.

A folder cannot be renamed over another, so files are named for their content and never change. A writer adds its
files, then renames the manifest that lists them; a reader sees the old set or the new one, whole.
"""

import contextlib
import hashlib
import json
import os
import re
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from homonym.errors import HomonymError, ModelError, SettingsError
from homonym.storage.files import PathLike, write_atomically, write_error
from homonym.storage.migration import Arrays, migrate

MANIFEST = "manifest.json"
_ARRAY_FILE = re.compile(r"[\w.]+-[0-9a-f]{16}\.npy")
_TEMPORARY_FILE = re.compile(r"\..+\.tmp")
# NumPy reads a header with `ast`, which fails now and then in two threads at once on some releases of Python 3.11.
_HEADER_LOCK = threading.Lock()
_OPEN_ATTEMPTS = 5
_OPEN_FILES = 4096  # each mapped array holds one, and a model or a state has over a hundred
_BLOCK_BYTES = 8 << 20
_LONGEST_MANIFEST = 16 << 20  # real ones are under 100 KB


@dataclass(frozen=True)
class Kind:
    """What a folder holds, and the newest format version that this release reads and writes."""

    name: str
    version: int
    check: Callable[["Stored"], None] = lambda stored: None  # on opening; it must not read the arrays


@dataclass(frozen=True)
class Stored:
    """An opened folder, in the newest format. The arrays stay valid after a writer replaces it."""

    folder: Path
    version: int  # on disk
    metadata: dict[str, Any]
    arrays: Arrays
    entries: dict[str, dict[str, Any]]  # the files on disk
    migrated: frozenset[str] = frozenset()  # the arrays that no file holds as they are now

    def verify(self, prefix: str = "") -> None:
        """Read in full every array whose name starts with `prefix`, and compare its checksum."""
        try:
            self._compare_checksums(prefix)
        except FileNotFoundError as error:
            raise ModelError(f"{self.folder} has changed since it was opened. Open it again.") from error

    def _compare_checksums(self, prefix: str = "") -> None:
        for name, entry in self.entries.items():
            if name.startswith(prefix) and _checksum(self.folder / entry["file"]) != entry.get("sha256"):
                raise damaged(self.folder, f"{entry['file']} does not match its checksum")

    @contextlib.contextmanager
    def reading(self) -> Iterator[None]:
        """Damage inside an array shows only when it is read, as any kind of error. The checksums tell it from a bug."""
        try:
            with np.errstate(all="ignore"):
                yield
        except HomonymError:
            raise
        except Exception:
            with contextlib.suppress(FileNotFoundError):  # a writer has replaced the files since
                self._compare_checksums()
            raise

    def check_layout(self, layout: Mapping[str, str]) -> None:
        """Stop unless the arrays are just those of `layout`, since kernels trust types and lengths.

        An array's layout is its type and its lengths, as in `u2 senses 4`. A word is one length wherever it stands,
        and `senses+1` is one more.
        """
        if odd := sorted(layout.keys() ^ self.arrays.keys()):
            raise damaged(self.folder, f"the array {odd[0]} is {'missing' if odd[0] in layout else 'unknown'}")
        lengths = {"": 0}
        for name, array in self.arrays.items():
            dtype, *axes = layout[name].split()
            fits = array.dtype == dtype and len(array.shape) == len(axes)
            for axis, length in zip(axes, array.shape, strict=False):
                word, _, more = ("", "", axis) if axis.isdigit() else axis.partition("+")
                rest = length - int(more or 0)
                fits &= 0 <= rest == lengths.setdefault(word, rest)
            if not fits:
                raise damaged(self.folder, f"{name} is {array.dtype} {array.shape}, which does not fit the rest")


def damaged(folder: PathLike, cause: str) -> ModelError:
    """The error for stored data that makes no sense."""
    return ModelError(f"{folder} is damaged: {cause}. Restore it from a copy, or remove it and make it again.")


def map_array(path: PathLike) -> NDArray[Any]:
    """Map a `.npy` file. Copy-on-write pages are shared like read-only ones, and need no second compiled kernel."""
    with _HEADER_LOCK:
        return np.asarray(np.load(path, mmap_mode="c", allow_pickle=False))


def allow_open_files(wanted: int) -> None:
    """A process often starts with leave for 1,024, or on macOS 256."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= soft < wanted:
            with contextlib.suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted if hard < 0 else min(wanted, hard), hard))


def open_store(folder: PathLike, kind: Kind) -> Stored:
    """Open a folder in constant time, checking headers and sizes."""
    allow_open_files(_OPEN_FILES)
    folder = Path(folder)
    for _ in range(_OPEN_ATTEMPTS):
        manifest = _read_manifest(folder, kind)
        try:
            arrays = {name: _open_array(folder, entry) for name, entry in manifest["arrays"].items()}
        except FileNotFoundError as error:
            if _read_manifest(folder, kind) == manifest:  # otherwise a writer came in between
                raise damaged(folder, f"{Path(error.filename).name} is missing") from error
        except OSError as error:  # it may well be sound, so nobody is told to remove it
            raise _cannot_open(folder, error) from error
        except (KeyError, TypeError, AttributeError) as error:
            raise damaged(folder, f"{MANIFEST} has a malformed list of arrays ({error})") from error
        else:
            stored = _in_newest_format(folder, kind, manifest, arrays)
            kind.check(stored)
            return stored
    raise ModelError(f"{folder} keeps changing while it is being opened. Try again.")


def _in_newest_format(folder: Path, kind: Kind, manifest: dict[str, Any], on_disk: Arrays) -> Stored:
    try:
        metadata, arrays = migrate(kind.name, manifest["version"], kind.version, manifest["metadata"], on_disk)
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise damaged(folder, f"it is not what format version {manifest['version']} holds ({error!r})") from error
    migrated = frozenset(name for name, array in arrays.items() if array is not on_disk.get(name))
    return Stored(folder, manifest["version"], metadata, arrays, manifest["arrays"], migrated)


def holds(folder: PathLike, kind: Kind | None = None) -> bool:
    """Whether the folder's manifest says that it is of this kind, or any of ours, in whatever version or condition."""
    try:
        found = str(_parse_manifest(Path(folder))["format"])
        return found == f"homonym {kind.name}" if kind else found.startswith("homonym ")
    except (OSError, ValueError, RecursionError, KeyError, TypeError):
        return False


def check_replaceable(folder: PathLike, kind: Kind) -> None:
    """Stop unless `folder` is absent, empty, already of this kind, or ours and too damaged to tell."""
    folder = Path(folder)
    if not folder.exists():
        return
    if folder.is_dir() and (all(_is_ours(path) for path in folder.iterdir()) or holds(folder, kind)):
        return
    if _has_arrays(folder):
        try:
            _parse_manifest(folder)
        except (FileNotFoundError, ValueError, RecursionError):
            return
    raise SettingsError(f"{folder} exists and is not a homonym {kind.name}, so it is left alone. Choose another name.")


@contextlib.contextmanager
def locked(folder: PathLike) -> Iterator[None]:
    """Make the folder if needed, and wait until no other writer holds it. Readers need no lock."""
    while True:
        try:
            Path(folder).mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise write_error(folder, error) from error
        if sys.platform == "win32":
            yield
            return
        import fcntl

        descriptor = os.open(folder, os.O_RDONLY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            if os.fstat(descriptor).st_nlink:  # otherwise the last holder removed it
                yield
                return
        finally:
            os.close(descriptor)


def write_store(
    folder: PathLike,
    kind: Kind,
    metadata: Mapping[str, Any],
    arrays: Mapping[str, NDArray[Any]],
    keep: Mapping[str, dict[str, Any]] | None = None,
    written: Callable[[NDArray[Any]], None] = lambda block: None,
) -> None:
    """Replace the folder's content at once; hold `locked(folder)` meanwhile.

    `keep` lists files in the newest format that are there already.
    `written` is told of each block, so that it can be unmapped.
    """
    folder = Path(folder)
    check_replaceable(folder, kind)
    before = set(folder.iterdir())
    entries = dict(keep or {})
    try:
        for name, array in arrays.items():
            entries[name] = _write_array(folder, name, np.ascontiguousarray(array), written)
        manifest = {"format": f"homonym {kind.name}", "version": kind.version, "metadata": metadata, "arrays": entries}
        content = json.dumps(manifest | {"sha256": _digest(manifest)}, indent=1, sort_keys=True).encode()
        with write_atomically(folder / MANIFEST) as stream:
            stream.write(content)
            stream.flush()
            before |= set(folder.iterdir())  # from here on, an interruption may find the new manifest in place
    except BaseException:
        for path in set(folder.iterdir()) - before:
            path.unlink(missing_ok=True)
        raise
    current = {entry["file"] for entry in entries.values()}
    for path in folder.iterdir():
        if _is_ours(path) and path.name not in current:
            with contextlib.suppress(OSError):  # Windows keeps a file that a reader has mapped
                path.unlink()


def update_store(stored: Stored, kind: Kind, metadata: Mapping[str, Any], arrays: Arrays) -> None:
    """Like `write_store`, but `stored`'s own arrays keep their files, unless a migration changed them."""
    own = {name for name, array in arrays.items() if array is stored.arrays.get(name)}
    for name in sorted(own & stored.migrated):  # or damage would get a new checksum
        stored.verify(name)
    same = own - stored.migrated
    changed = {name: array for name, array in arrays.items() if name not in same}
    write_store(stored.folder, kind, metadata, changed, {name: stored.entries[name] for name in same})


def move_array(new: Path, path: Path) -> None:
    """A sound file of that name is the same, and stays: Windows cannot replace one that a reader has mapped."""
    if path.exists() and _is_sound(path):
        new.unlink()
    else:
        new.replace(path)


def salvage(folder: Path, prefix: str) -> Arrays:
    """The sound arrays whose names start with `prefix`, from a folder that does not open. Of two, the later counts."""
    paths = sorted(folder.glob(f"{prefix}*.npy"), key=os.path.getmtime)
    return {path.name.rpartition("-")[0]: np.load(path, allow_pickle=False) for path in paths if _is_sound(path)}


def _write_array(
    folder: Path, name: str, array: NDArray[Any], written: Callable[[NDArray[Any]], None]
) -> dict[str, Any]:
    pending, content = folder / f".{name}.tmp", array.reshape(-1).view(np.uint8)
    with write_atomically(pending) as stream:
        np.lib.format.write_array_header_1_0(stream, np.lib.format.header_data_from_array_1_0(array))
        for start in range(0, len(content), _BLOCK_BYTES):
            stream.write(content[start : start + _BLOCK_BYTES].data)
            written(content[start : start + _BLOCK_BYTES])
    checksum = _checksum(pending)
    path = folder / f"{name}-{checksum[:16]}.npy"
    move_array(pending, path)
    return {
        "file": path.name,
        "dtype": array.dtype.str,
        "shape": list(array.shape),
        "bytes": path.stat().st_size,
        "sha256": checksum,
    }


def _parse_manifest(folder: Path) -> Any:
    with (folder / MANIFEST).open("rb") as stream:
        return json.loads(stream.read(_LONGEST_MANIFEST))


def _read_manifest(folder: Path, kind: Kind) -> dict[str, Any]:
    try:
        manifest = _parse_manifest(folder)
    except (FileNotFoundError, NotADirectoryError) as error:
        cause = f"it has no {MANIFEST}" if folder.exists() else "there is no such folder"
        raise ModelError(f"{folder} is not a homonym {kind.name}: {cause}. Check the path.") from error
    except OSError as error:
        raise _cannot_open(folder, error) from error
    except (ValueError, RecursionError) as error:
        if _has_arrays(folder):
            raise damaged(folder, f"{MANIFEST} is not JSON") from error
        raise ModelError(
            f"{folder} is not a homonym {kind.name}: its {MANIFEST} is not JSON. Check the path."
        ) from error
    found = str(manifest.get("format")) if isinstance(manifest, dict) else ""
    if found != f"homonym {kind.name}":
        other = f"a {found[:40]}" if found.startswith("homonym ") else "something else"
        raise ModelError(f"{folder} is not a homonym {kind.name}: its {MANIFEST} is of {other}. Check the path.")
    version = manifest.get("version")
    if type(version) is int and version > kind.version:
        raise ModelError(
            f"{folder} has format version {version}, and this homonym reads up to {kind.version}. Upgrade homonym."
        )
    if manifest.pop("sha256", None) != _digest(manifest):
        raise damaged(folder, f"{MANIFEST} does not match its checksum")
    if type(version) is not int or version < 1 or not isinstance(manifest.get("metadata"), dict):
        raise damaged(folder, f"{MANIFEST} lacks its version or its metadata")
    return dict(manifest)


def _cannot_open(folder: Path, error: OSError) -> ModelError:
    remedy = (
        "its permissions" if isinstance(error, PermissionError) else "the disk, and the limits that `ulimit -a` shows"
    )
    return ModelError(f"{folder}: cannot be opened: {error.strerror or error}. Check {remedy}.")


def _digest(manifest: dict[str, Any]) -> str:
    as_read = json.loads(json.dumps(manifest))  # keys that were numbers sort otherwise as strings
    return hashlib.sha256(json.dumps(as_read, sort_keys=True).encode()).hexdigest()


def _open_array(folder: Path, entry: dict[str, Any]) -> NDArray[Any]:
    name = entry["file"]
    if not _ARRAY_FILE.fullmatch(name):
        raise damaged(folder, f"{MANIFEST} lists the stray file {name!r}")
    size = (folder / name).stat().st_size
    if size != entry["bytes"]:
        raise damaged(folder, f"{name} has {size:,} bytes instead of {entry['bytes']}")
    try:
        array = map_array(folder / name)
    except OSError:
        raise
    except Exception as error:  # NumPy's header parser lets many kinds through
        raise damaged(folder, f"{name} cannot be read ({error})") from error
    if array.dtype.str != entry["dtype"] or list(array.shape) != entry["shape"] or not array.flags.c_contiguous:
        raise damaged(folder, f"the header of {name} disagrees with {MANIFEST}")
    return array


def _is_ours(path: Path) -> bool:
    return bool(_ARRAY_FILE.fullmatch(path.name) or _TEMPORARY_FILE.fullmatch(path.name))


def _has_arrays(folder: Path) -> bool:
    return any(_ARRAY_FILE.fullmatch(path.name) for path in folder.glob("*.npy"))


def _is_sound(path: Path) -> bool:
    return path.name.endswith(f"-{_checksum(path)[:16]}.npy")


def _checksum(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
