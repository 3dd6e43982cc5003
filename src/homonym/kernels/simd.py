"""Vector arithmetic on short rows. LLVM vectorises a loop only from about 32 floats on, and most rows have 4 to 16."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from homonym.kernels.compiled import Bytes, Floats, Ints, helper
from homonym.kernels.instructions import broadcast

_FLAGS = ["contract", "reassoc"]


def _multiply_add(lanes: int) -> Any:
    """Makes `target[at:at + lanes] += scale * source[at:at + lanes]`, for a tuple of sources and one of scales."""
    vector = ir.VectorType(ir.FloatType(), lanes)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def address(kind: Any, array: Any) -> Any:
            start = builder.gep(context.make_array(kind)(context, builder, array).data, [arguments[3]])
            return builder.bitcast(start, vector.as_pointer())

        target = address(signature.args[0], arguments[0])
        total = builder.load(target, align=4)
        for number, kind in enumerate(signature.args[1]):
            source = builder.load(address(kind, builder.extract_value(arguments[1], number)), align=4)
            total = _fused(builder, total, builder.extract_value(arguments[2], number), source)
        builder.store(total, target, align=4)
        return context.get_dummy_value()

    def declare(typing: Any, target: Any, sources: Any, scales: Any, at: Any) -> Any:
        return types.void(target, sources, types.UniTuple(types.float32, len(sources)), types.intp), generate

    return intrinsic(declare)


def sum_of_rows(width: int) -> Any:
    """Makes `target[:] = start + values @ matrix[rows]`, for rows of one width. The sum stays in registers."""
    # LLVM is slow unless a vector has 2^n lanes, so 40 floats are 8 and 32. Each part has its offset.
    parts = [(ir.VectorType(ir.FloatType(), 1 << n), width % (1 << n)) for n in range(width) if width >> n & 1]

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        target, start, matrix, rows, values = (
            context.make_array(kind)(context, builder, array)
            for kind, array in zip(signature.args, arguments, strict=True)
        )

        def pointers(data: Any) -> list[Any]:
            return [builder.bitcast(builder.gep(data, [cgutils.intp_t(at)]), kind.as_pointer()) for kind, at in parts]

        totals = [cgutils.alloca_once_value(builder, builder.load(part, align=4)) for part in pointers(start.data)]
        with cgutils.for_range(builder, rows.nitems) as loop:
            row = builder.zext(builder.load(builder.gep(rows.data, [loop.index])), loop.index.type)
            sources = pointers(builder.gep(matrix.data, [builder.mul(row, row.type(width))]))
            scale = builder.load(builder.gep(values.data, [loop.index]))
            for total, source in zip(totals, sources, strict=True):
                builder.store(_fused(builder, builder.load(total), scale, builder.load(source, align=4)), total)
        for total, part in zip(totals, pointers(target.data), strict=True):
            builder.store(builder.load(total), part, align=4)
        return context.get_dummy_value()

    def declare(typing: Any, target: Any, start: Any, matrix: Any, rows: Any, values: Any) -> Any:
        return types.void(target, start, matrix, rows, values), generate

    return intrinsic(declare)


def _fused(builder: Any, total: Any, scale: Any, source: Any) -> Any:
    """total + scale * source"""
    scale = broadcast(builder, scale, source.type)
    return builder.fadd(total, builder.fmul(scale, source, flags=_FLAGS), flags=_FLAGS)


_one, _four, _eight = _multiply_add(1), _multiply_add(4), _multiply_add(8)


@helper
def _add(target: Floats, sources: tuple[Floats, ...], scales: tuple[np.float32, ...]) -> None:
    at = 0
    while at + 8 <= len(target):
        _eight(target, sources, scales, at)
        at += 8
    if at + 4 <= len(target):
        _four(target, sources, scales, at)
        at += 4
    while at < len(target):
        _one(target, sources, scales, at)
        at += 1


@helper
def add_scaled(target: Floats, source: Floats, scale: np.float32) -> None:
    """target += scale * source, for contiguous rows of one length."""
    _add(target, (source,), (scale,))


@helper
def add_rows(target: Floats, matrix: Floats, rows: Ints, values: Floats) -> None:
    """target += values @ matrix[rows]. Four rows at a time, so that the sum seldom waits for memory."""
    for i in range(0, len(rows) - 3, 4):
        a, b, c, d = np.uint32(rows[i]), np.uint32(rows[i + 1]), np.uint32(rows[i + 2]), np.uint32(rows[i + 3])
        _add(
            target,
            (matrix[a], matrix[b], matrix[c], matrix[d]),
            (values[i], values[i + 1], values[i + 2], values[i + 3]),
        )
    for i in range(len(rows) & ~3, len(rows)):
        add_scaled(target, matrix[np.uint32(rows[i])], values[i])


@helper
def add_to_rows(matrix: Floats, rows: Ints | Bytes, values: Floats, source: Floats) -> None:
    """matrix[rows] += outer(values, source)."""
    for i in range(len(rows)):
        add_scaled(matrix[np.uint32(rows[i])], source, values[i])
