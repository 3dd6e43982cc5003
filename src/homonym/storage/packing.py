"""Smaller forms of a stored array. They lose nothing, stay mapped, and are indexed by arrays of rows as it would be."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from homonym.kernels.compiled import Bytes, Longs
from homonym.storage.tables import look_up, release

RARE = 255  # the code of a row that is not among the common ones
STEP_BITS = 7

_LEAST_SAVING = 100_000  # bytes; each file takes time to open
_BLOCK_ROWS = 1 << 20
_SAMPLE_ROWS = 1 << 18
_KEY_BYTES = 8


@dataclass(frozen=True)
class Coded:
    """A byte for each row, which picks one of the commonest. The other rows are listed.

    Rows wider than a key have a byte for each cell. If nearly all rows are the commonest, `codes` has no columns.
    """

    codes: Bytes  # (rows, 0, 1 or cells)
    common: NDArray[Any]  # 256 rows or cells, so that any byte is an index
    rare_rows: Longs
    rare: NDArray[Any]

    def __post_init__(self) -> None:
        width, row = self.codes.shape[1], self.rare.shape[1:]
        if (
            (self.codes.dtype, self.codes.ndim, self.common.dtype) != (np.dtype("u1"), 2, self.rare.dtype)
            or (self.rare_rows.dtype, self.rare_rows.shape) != (np.dtype("i8"), self.rare.shape[:1])
            or self.common.shape != (RARE + 1, *(row if width < 2 else ()))
            or (width > 1 and row != (width,))
        ):
            raise ValueError("its parts do not fit together")

    @classmethod
    def of(cls, array: NDArray[Any]) -> Self:
        by_cell = array[:1].nbytes > _KEY_BYTES
        sample = array[:: len(array) // _SAMPLE_ROWS + 1]
        sample = sample.reshape(-1) if by_cell else sample
        keys, first, uses = np.unique(_keys(sample), return_index=True, return_counts=True)
        chosen = np.argsort(-uses, kind="stable")[:RARE]
        is_sparse = not by_cell and (len(sample) - uses.max()) * (_KEY_BYTES + array[:1].nbytes) < len(sample)
        chosen = np.sort(chosen[:1] if is_sparse else chosen)
        common = np.zeros((RARE + 1, *sample.shape[1:]), array.dtype)
        common[: len(chosen)] = sample[first[chosen]]

        codes, rare = np.empty((len(array), array.shape[1] if by_cell else 1 - is_sparse), np.uint8), []
        for start, block in _blocks(array):
            found = look_up(keys[chosen], _keys(block.reshape(-1) if by_cell else block)).reshape(len(block), -1)
            codes[start : start + len(block)] = found  # -1 becomes RARE
            rare.append(start + np.flatnonzero((found < 0).any(axis=1)))
        return cls(codes, common, rows := np.concatenate(rare), array[rows])

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.rare.dtype

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self), *self.rare.shape[1:]

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: NDArray[Any]) -> NDArray[Any]:
        codes = self.codes.take(rows, axis=0)
        if codes.shape[1] == 1:
            codes = codes[:, 0]
            values, doubtful = self.common.take(codes, axis=0), np.flatnonzero(codes == RARE)
        else:
            values = self.common.take(codes) if codes.shape[1] else self.common[:1].repeat(len(rows), axis=0)
            doubtful = np.arange(len(rows))
        if len(doubtful) and len(self.rare):
            place = look_up(self.rare_rows, rows[doubtful] % len(self))
            values[doubtful[place >= 0]] = self.rare[place[place >= 0]]
        return values


@dataclass(frozen=True)
class Stepped:
    """Rising numbers, such as bounds: every 128th in full, and for each its distance from that."""

    steps: Longs
    offsets: NDArray[np.uint16]

    def __post_init__(self) -> None:
        expected = np.dtype("i8"), (-(-len(self.offsets) >> STEP_BITS),), np.dtype("u2"), 1
        if (self.steps.dtype, self.steps.shape, self.offsets.dtype, self.offsets.ndim) != expected:
            raise ValueError("its parts do not fit together")

    @classmethod
    def of(cls, array: Longs) -> Self | None:
        """None if some distance is too long."""
        steps, offsets = array[:: 1 << STEP_BITS].copy(), np.empty(len(array), np.uint16)
        for start, block in _blocks(array):
            distances = block - steps[start >> STEP_BITS :][np.arange(len(block)) >> STEP_BITS]
            if (distances >> 16).any():
                return None
            offsets[start : start + len(block)] = distances
        return cls(steps, offsets)

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.steps.dtype

    @property
    def shape(self) -> tuple[int, ...]:
        return self.offsets.shape

    def __len__(self) -> int:
        return len(self.offsets)

    def __getitem__(self, rows: NDArray[Any]) -> Longs:
        return self.steps.take(rows >> STEP_BITS) + self.offsets.take(rows)  # type: ignore[no-any-return]


Form = type[Coded] | type[Stepped]


def pack(arrays: Mapping[str, NDArray[Any]], forms: Mapping[str, Form]) -> dict[str, NDArray[Any]]:
    """An array that has a form in `forms`, and is much smaller in it, gives way to that form's parts."""
    packed: dict[str, NDArray[Any]] = {}
    for name, array in arrays.items():
        form = forms[name].of(array) if name in forms and array.nbytes > _LEAST_SAVING else None
        parts = {f"{name}.{part.name}": getattr(form, part.name) for part in fields(form)} if form else {}
        is_smaller = parts and array.nbytes - sum(part.nbytes for part in parts.values()) > _LEAST_SAVING
        packed |= parts if is_smaller else {name: array}
    return packed


def unpack(arrays: Mapping[str, NDArray[Any]], forms: Mapping[str, Form]) -> dict[str, Any]:
    """The inverse of `pack`, which reads no array. Parts that do not fit together are a ValueError."""
    unpacked: dict[str, Any] = dict(arrays)
    for name, form in forms.items():
        parts = [f"{name}.{part.name}" for part in fields(form)]
        if name not in arrays and all(part in arrays for part in parts):
            try:
                unpacked[name] = form(*map(unpacked.pop, parts))
            except (ValueError, IndexError, TypeError) as error:
                raise ValueError(f"the parts of {name} do not fit together") from error
    return unpacked


def whole(array: NDArray[Any] | Coded | Stepped) -> NDArray[Any]:
    """All the rows, in memory if they were packed."""
    return array if isinstance(array, np.ndarray) else array[np.arange(len(array))]


def _keys(rows: NDArray[Any]) -> NDArray[Any]:
    """Each row's bits as one number, so that NaN equals itself."""
    return np.ascontiguousarray(rows).reshape(len(rows), -1).view(f"u{rows[:1].nbytes}")[:, 0]


def _blocks(array: NDArray[Any]) -> Iterator[tuple[int, NDArray[Any]]]:
    for start in range(0, len(array), _BLOCK_ROWS):
        yield start, array[start : start + _BLOCK_ROWS]
        release(array)
