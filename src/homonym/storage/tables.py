"""Columns of arrays, some of them ragged, and the scratch files that carry them between tasks."""

import math
import mmap
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from homonym.kernels.compiled import Bytes, Longs, kernel
from homonym.storage.files import write_atomically

# A name maps to an array, a Ragged or another table.
Table = dict[str, Any]

_CACHED_KEYS = 100_000

# A scratch file is a line of JSON with each array's type and shape, then the arrays, then a CRC-32 of all that.
Header = dict[str, tuple[str, tuple[int, ...]]]
_ALIGNMENT = 64
_CHECKED_BYTES = 1 << 20
_WHOLE_FILE_CRC = 0x2144DF1C  # of any bytes that are followed by their own CRC


class Ragged(NamedTuple):
    """Rows of varying length: row i is `values[bounds[i]:bounds[i + 1]]`."""

    bounds: Longs
    values: NDArray[Any]


def bounds_of(lengths: NDArray[Any] | Sequence[int]) -> Longs:
    bounds = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=bounds[1:], dtype=np.int64)
    return bounds


def owners(bounds: Longs) -> Longs:
    """The row of each value."""
    return np.repeat(np.arange(len(bounds) - 1), bounds[1:] - bounds[:-1])


def ranks(bounds: Longs) -> Longs:
    """The place of each value within its row."""
    return np.arange(bounds[-1]) - np.repeat(bounds[:-1], bounds[1:] - bounds[:-1])


def positions(starts: Longs, ends: Longs) -> Longs:
    """The indices of several ranges, end to end."""
    bounds = bounds_of(ends - starts)
    return np.repeat(starts - bounds[:-1], ends - starts) + np.arange(bounds[-1])


def group_bounds(keys: NDArray[Any]) -> Longs:
    """The bounds of the runs of equal keys."""
    return np.flatnonzero(np.concatenate([[True], keys[1:] != keys[:-1], [True]])[: len(keys) + 1])


def distinct(keys: NDArray[Any]) -> NDArray[Any]:
    """Sorted, without repeats. On millions of integers, np.unique's hashing is fifty times slower."""
    keys = np.sort(keys)
    return keys[group_bounds(keys)[:-1]]


def group_rows(row: NDArray[Any], count: int) -> Longs:
    """The bounds of `count` rows, from the sorted row of each value."""
    return bounds_of(np.bincount(row, minlength=count))


def group_sums(values: NDArray[Any], bounds: Longs) -> NDArray[Any]:
    """The sum of each row, exact for integers. Rows may be empty."""
    totals = np.zeros((len(values) + 1, *values.shape[1:]), np.result_type(values, np.int64))
    np.cumsum(values, axis=0, dtype=totals.dtype, out=totals[1:])
    return totals[bounds[1:]] - totals[bounds[:-1]]


def look_up(keys: NDArray[Any], wanted: NDArray[Any]) -> Longs:
    """The place of each wanted key among sorted keys, or -1."""
    if not len(keys):
        return np.full(len(wanted), -1)
    if len(keys) > _CACHED_KEYS:  # searches in order share their first steps, which then stay in the cache
        order, places = np.argsort(wanted), np.empty(len(wanted), np.int64)
        places[order] = np.searchsorted(keys, wanted[order])
    else:
        places = np.searchsorted(keys, wanted)
    places = np.minimum(places, len(keys) - 1)
    return np.where(keys[places] == wanted, places, -1)


def select(bounds: Longs, rows: NDArray[Any], size: int, most: int | None = None) -> Ragged:
    """Where the (first `most`) values of the chosen rows lie, among `size` values."""
    starts, lengths = _extents(bounds, rows, size)
    chosen = bounds_of(lengths if most is None else (lengths := np.minimum(lengths, most)))
    return Ragged(chosen, np.arange(chosen[-1]) + np.repeat(starts - chosen[:-1], lengths))


def take(column: Any, rows: NDArray[Any]) -> Any:
    """The chosen rows of an array, a Ragged or a table."""
    if isinstance(column, dict):
        return {name: take(part, rows) for name, part in column.items()}
    if not isinstance(column, Ragged):
        return column[rows]
    if not isinstance(column.values, np.ndarray):  # packed
        bounds, places = select(column.bounds, rows, len(column.values))
        return Ragged(bounds, column.values[places])
    starts, lengths = _extents(column.bounds, rows, len(column.values))
    bounds, width = bounds_of(lengths), column.values.itemsize
    values = np.empty(bounds[-1], column.values.dtype)
    _copy_rows(column.values.view(np.uint8), starts * width, values.view(np.uint8), bounds * width)
    return Ragged(bounds, values)


def cut(column: Any, start: int, stop: int) -> Any:
    """Consecutive rows, without copying their values."""
    if isinstance(column, dict):
        return {name: cut(part, start, stop) for name, part in column.items()}
    if not isinstance(column, Ragged):
        return column[start:stop]
    bounds = column.bounds[start : stop + 1]
    return Ragged(bounds - bounds[0], column.values[bounds[0] : bounds[-1]])


def concatenate(columns: Sequence[Any]) -> Any:
    """The rows of several arrays, Raggeds or tables, one after another."""
    if isinstance(columns[0], dict):
        return {name: concatenate([table[name] for table in columns]) for name in columns[0]}
    if not isinstance(columns[0], Ragged):
        return np.concatenate(columns)
    lengths = np.concatenate([np.diff(column.bounds) for column in columns])
    return Ragged(bounds_of(lengths), np.concatenate([column.values for column in columns]))


def sort_by_key(table: Table) -> Table:
    return take(table, np.argsort(table["key"], kind="stable"))  # type: ignore[no-any-return]


def from_bytes(rows: Sequence[bytes]) -> Ragged:
    lengths = np.fromiter(map(len, rows), np.int64, len(rows))
    return Ragged(bounds_of(lengths), np.frombuffer(bytearray().join(rows), np.uint8))


def from_strings(strings: Iterable[str]) -> Ragged:
    return from_bytes([string.encode("utf-8", "surrogatepass") for string in strings])


def to_strings(column: Ragged) -> list[str]:
    blob, bounds = column.values.tobytes(), column.bounds.tolist()
    return [blob[bounds[i] : bounds[i + 1]].decode("utf-8", "surrogatepass") for i in range(len(bounds) - 1)]


def flatten(table: Mapping[str, Any], prefix: str = "") -> dict[str, NDArray[Any]]:
    """A table's arrays under dotted names."""
    arrays: dict[str, NDArray[Any]] = {}
    for name, column in table.items():
        if isinstance(column, np.ndarray):
            arrays[prefix + name] = column
        else:
            arrays |= flatten(column if isinstance(column, dict) else column._asdict(), f"{prefix}{name}.")
    return arrays


def unflatten(arrays: Mapping[str, NDArray[Any]]) -> Table:
    """The inverse of `flatten`."""
    table: Table = {}
    nested: dict[str, dict[str, NDArray[Any]]] = {}
    for name, array in arrays.items():
        head, _, rest = name.partition(".")
        if rest:
            nested.setdefault(head, {})[rest] = array
        else:
            table[name] = array
    for name, parts in nested.items():
        table[name] = Ragged(**parts) if parts.keys() == {"bounds", "values"} else unflatten(parts)
    return table


def save(path: Path, table: Table) -> None:
    """Write a table as one file, which exists only once it is whole."""
    arrays = flatten(table)
    header = {name: (array.dtype.str, array.shape) for name, array in arrays.items()}
    with write_atomically(path, durable=False) as stream:
        checksum = size = 0

        def put(block: bytes | memoryview) -> None:
            nonlocal checksum, size
            checksum, size = zlib.crc32(block, checksum), size + stream.write(block)

        put(encode_header(header))
        for array in arrays.values():
            put(bytes(-size % _ALIGNMENT))
            put(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
        stream.write(checksum.to_bytes(4, "little"))


def load(path: Path, within: str = "") -> Table:
    """Map a saved table, or the one inside it that has the dotted name `within`."""
    prefix = within and f"{within}."
    with path.open("rb") as stream:
        memory = _ScratchMap(stream.fileno(), 0, access=mmap.ACCESS_COPY)
        arrays: dict[str, NDArray[Any]] = {
            name.removeprefix(prefix): np.ndarray(shape, dtype, memory, offset)
            for name, dtype, shape, offset in read_header(stream)
            if name.startswith(prefix)
        }
    return unflatten(arrays)


def encode_header(header: Header) -> bytes:
    return msgspec.json.encode(header) + b"\n"


def read_header(stream: BinaryIO) -> Iterator[tuple[str, str, Sequence[int], int]]:
    line = stream.readline()
    return layout(msgspec.json.decode(line), len(line))


def layout(header: Header, offset: int) -> Iterator[tuple[str, str, Sequence[int], int]]:
    """Each array's name, type, shape and offset, after a header that ends at `offset`."""
    for name, (dtype, shape) in header.items():
        offset += -offset % _ALIGNMENT
        yield name, dtype, shape, offset
        offset += math.prod(shape) * np.dtype(dtype).itemsize


def is_intact(path: Path) -> bool:
    """Whether a saved table is as it was written."""
    checksum = 0
    with path.open("rb") as stream:
        while block := stream.read(_CHECKED_BYTES):
            checksum = zlib.crc32(block, checksum)
    return checksum == _WHOLE_FILE_CRC


def release(array: NDArray[Any]) -> None:
    """Give up the pages of the saved table that an array lies in. It must be unchanged: they are read again on use."""
    owner: object = array
    while isinstance(owner, np.ndarray):
        owner = owner.base
    if isinstance(owner, _ScratchMap) and hasattr(mmap, "MADV_DONTNEED"):
        owner.madvise(mmap.MADV_DONTNEED)


class _ScratchMap(mmap.mmap):
    pass


def _extents(bounds: Longs, rows: NDArray[Any], size: int) -> tuple[Longs, Longs]:
    if isinstance(bounds, np.ndarray):
        starts, stops = bounds[:-1][rows], bounds[1:][rows]
    else:  # packed
        starts, stops = bounds[rows], bounds[rows + 1]
    if len(starts) and (starts.min() < 0 or stops.max() > size or (stops < starts).any()):
        raise IndexError("a row lies outside its array")
    return starts, stops - starts


@kernel
def _copy_rows(source: Bytes, starts: Longs, target: Bytes, bounds: Longs) -> None:
    for row in range(len(starts)):
        origin, copy = source[starts[row] :], target[bounds[row] : bounds[row + 1]]
        for i in range(len(copy)):
            copy[i] = origin[i]
