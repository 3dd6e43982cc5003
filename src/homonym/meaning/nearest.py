"""Nearest vectors. USearch's graph over their signs proposes neighbours, and the vectors themselves order them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from homonym.errors import import_extra
from homonym.kernels.compiled import Bytes, Floats, Longs
from homonym.meaning.encoder import unit
from homonym.meaning.files import EXTRA

Codes = NDArray[np.int8]  # vectors, each scaled to fill a byte

_PROPOSED = 64
_QUERIES_AT_ONCE = 64


def to_codes(vectors: Floats) -> Codes:
    return np.rint(vectors * (127 / np.maximum(np.abs(vectors).max(axis=-1, keepdims=True), 1e-9))).astype(np.int8)  # type: ignore[no-any-return]


def from_codes(codes: Codes) -> Floats:
    return unit(codes.astype(np.float32))


def cosines(one: Codes, other: Codes) -> Floats:
    """Along the last axis. Sums of whole numbers are exact, so they do not depend on the arrays' shapes."""
    product, ones, others = (
        np.einsum("...i,...i", a, b, dtype=np.int32) for a, b in ((one, other), (one, one), (other, other))
    )
    return (product / np.sqrt(np.maximum(ones * others.astype(np.float64), 1))).astype(np.float32)  # type: ignore[no-any-return]


def build_graph(codes: Codes) -> Bytes:
    """On one thread, which always gives the same bytes."""
    index = _new_index(codes)
    if len(codes):
        index.add(np.arange(len(codes)), _signs(codes), threads=1)
    return np.frombuffer(index.save(), np.uint8)


class Nearest:
    def __init__(self, codes: Codes, graph: Bytes) -> None:
        self._codes, self._graph, self._index = codes, graph, _new_index(codes)
        self._index.view(graph.data)

    def search(self, queries: Codes, most: int) -> tuple[Longs, Floats]:
        """For each query, `most` rows and their cosines, the nearest first. Where a row is missing, both are -1."""
        rows, near = np.full((len(queries), _PROPOSED), -1), np.full((len(queries), _PROPOSED), -1, np.float32)
        for start in range(0, len(queries) * bool(len(self._codes)), _QUERIES_AT_ONCE):
            some = slice(start, start + _QUERIES_AT_ONCE)
            found = np.atleast_2d(self._proposed(queries[some]))
            rows[some, : found.shape[1]] = found
            near[some] = np.where(rows[some] < 0, -1, cosines(self._codes[rows[some]], queries[some, None]))
        order = np.lexsort((rows, -near))[:, :most]
        return np.take_along_axis(rows, order, 1), np.take_along_axis(near, order, 1)

    def _proposed(self, queries: Codes) -> Longs:
        if len(self._codes) <= _PROPOSED:
            return np.arange(len(self._codes))
        found = self._index.search(_signs(queries), _PROPOSED, threads=1)
        keys = np.atleast_2d(found.keys).astype(np.int64)
        return keys if len(queries) == 1 else np.where(np.arange(keys.shape[1]) < found.counts[:, None], keys, -1)


def _new_index(codes: Codes) -> Any:
    shape = {"ndim": -(-codes.shape[1] // 8) * 8, "metric": "hamming", "dtype": "b1"}
    return import_extra("usearch.index", EXTRA).Index(**shape, expansion_search=2 * _PROPOSED, enable_key_lookups=False)


def _signs(codes: Codes) -> Bytes:
    return np.packbits(codes > 0, axis=1)
