"""Join tables into one file. Tasks write their parts in place, so a large join is not serial."""

import functools
import math
import operator
import zlib
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from homonym.storage.files import write_atomically, write_error
from homonym.storage.tables import Header, Table, encode_header, flatten, layout, load, read_header

T = TypeVar("T")

_BYTES_PER_TASK = 8 << 20
_INVERTED = 0xFFFFFFFF  # a CRC starts and ends by inverting its register
_POLYNOMIAL, _ONE = 0xEDB88320, 1 << 31  # CRC-32 keeps the lowest power in the highest bit


Map = Callable[[Any, Any], Iterable[int]]  # an executor's


class _Task(NamedTuple):
    items: list[Any]
    rows: dict[str, int]  # of each column, before these parts


def save_joined(path: Path, parts: Sequence[Path], run: Map = map) -> None:
    """Write the rows of saved tables as one table."""
    save_in_place(path, load, ((part, _header_of(part)) for part in parts), run)


def save_in_place(path: Path, make: Callable[[T], Table], parts: Iterable[tuple[T, Header]], run: Map = map) -> None:
    """Write the rows of `make(item)` for each item as one table, given the header that each would have."""
    header: Header = {}
    tasks: list[_Task] = []
    filled = _BYTES_PER_TASK
    for item, own in parts:
        # One part's last bound is the next one's first. The very first is left at zero.
        header = header or {name: (dtype, (_is_bounds(name), *shape[1:])) for name, (dtype, shape) in own.items()}
        if filled >= _BYTES_PER_TASK:
            tasks.append(_Task([], {name: shape[0] for name, (_, shape) in header.items()}))
            filled = 0
        tasks[-1].items.append(item)
        for name, (dtype, shape) in own.items():
            if dtype != header[name][0]:
                raise TypeError(f"{name} is {dtype} in {item}, and {header[name][0]} before")
            header[name] = (dtype, (header[name][1][0] + shape[0] - _is_bounds(name), *shape[1:]))
            filled += _bytes(dtype, shape)

    line = encode_header(header)
    size = max(offset + _bytes(dtype, shape) for _, dtype, shape, offset in layout(header, len(line)))
    with write_atomically(path, durable=False) as whole:
        whole.write(line)
        whole.flush()
        shares = run(functools.partial(_write_parts, Path(whole.name), make, header, size), tasks)
        # A CRC is linear: it is that of a file of zeros, changed by each piece that is written over them.
        checksum = functools.reduce(operator.xor, shares, _shifted(_INVERTED, size) ^ _INVERTED)
        checksum ^= _shifted(zlib.crc32(line, _INVERTED) ^ _INVERTED, size - len(line))
        whole.seek(size)
        whole.write(checksum.to_bytes(4, "little"))


def _write_parts(path: Path, make: Callable[[Any], Table], header: Header, size: int, task: _Task) -> int:
    """Returns their share of the checksum."""
    starts = {name: offset for name, _, _, offset in layout(header, len(encode_header(header)))}
    rows, checksums = dict(task.rows), dict.fromkeys(header, _INVERTED)

    def place(name: str) -> int:
        return starts[name] + _bytes(header[name][0], (rows[name], *header[name][1][1:]))

    try:
        with path.open("r+b") as whole:
            for item in task.items:
                before = dict(rows)
                for name, array in flatten(make(item)).items():
                    own = array[1:] + before[name.removesuffix("bounds") + "values"] if _is_bounds(name) else array
                    piece = np.ascontiguousarray(own).reshape(-1).view(np.uint8).data
                    whole.seek(place(name))
                    whole.write(piece)
                    rows[name], checksums[name] = rows[name] + len(own), zlib.crc32(piece, checksums[name])
    except OSError as error:
        raise write_error(path, error) from error
    return functools.reduce(operator.xor, (_shifted(checksums[n] ^ _INVERTED, size - place(n)) for n in header))


def _header_of(part: Path) -> Header:
    with part.open("rb") as stream:
        return {name: (dtype, tuple(shape)) for name, dtype, shape, _ in read_header(stream)}


def _is_bounds(name: str) -> int:
    return int(name.endswith(".bounds"))


def _bytes(dtype: str, shape: Sequence[int]) -> int:
    return math.prod(shape) * np.dtype(dtype).itemsize


def _shifted(remainder: int, zeros: int) -> int:
    """The register of a CRC after so many more bytes of zero."""
    for bit in range(zeros.bit_length()):
        if zeros >> bit & 1:
            remainder = _product(remainder, _power(bit))
    return remainder


@functools.cache
def _power(bit: int) -> int:
    """x to the number of bits in 2 ** `bit` bytes."""
    return _product(_power(bit - 1), _power(bit - 1)) if bit else _ONE >> 8


def _product(first: int, second: int) -> int:
    product = 0
    while first:
        if first & _ONE:
            product ^= second
        first, second = first << 1 & 0xFFFFFFFF, second >> 1 ^ _POLYNOMIAL * (second & 1)
    return product
