"""Single machine instructions that Numba has no word for."""

from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

WINDOW = 8
_FOR_READING, _KEEP_CLOSE, _DATA_CACHE = 0, 3, 1


def broadcast(builder: Any, value: Any, vector: Any) -> Any:
    """For intrinsics: a vector of that type with `value` in every lane."""
    first = builder.insert_element(ir.Constant(vector, None), value, cgutils.int32_t(0))
    return builder.shuffle_vector(first, first, ir.Constant(ir.VectorType(cgutils.int32_t, vector.count), None))


def _prefetch(_: Any, array: Any, place: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        start = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(start, [arguments[1]]), cgutils.voidptr_t)
        options = [cgutils.int32_t(option) for option in (_FOR_READING, _KEEP_CLOSE, _DATA_CACHE)]
        kind = ir.FunctionType(ir.VoidType(), [address.type, *(option.type for option in options)])
        builder.call(cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), [address, *options])
        return context.get_dummy_value()

    return numba.void(array, numba.int64), generate


@intrinsic  # type: ignore[untyped-decorator]
def lowest_bit(_: Any, bits: Any) -> Any:
    """The place of the lowest bit that is set. Picking values out by a mask spares a mispredicted branch for each."""
    return bits(bits), lambda context, builder, signature, arguments: builder.cttz(arguments[0], cgutils.true_bit)


@intrinsic  # type: ignore[untyped-decorator]
def count_less(_: Any, array: Any, place: Any, limit: Any) -> Any:
    """How many of the WINDOW non-negative integers from `array[place]` on are less than `limit`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        start = builder.gep(context.make_array(array)(context, builder, arguments[0]).data, [arguments[1]])
        vector = ir.VectorType(context.get_value_type(array.dtype), WINDOW)
        limits = broadcast(builder, arguments[2], vector)
        less = builder.icmp_unsigned("<", builder.load(builder.bitcast(start, vector.as_pointer()), align=4), limits)
        return builder.zext(builder.ctpop(builder.bitcast(less, ir.IntType(WINDOW))), cgutils.intp_t)

    return numba.intp(array, numba.intp, array.dtype), generate


def _choice(comparison: str) -> Any:
    def declare(_: Any, one: Any, other: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return builder.select(builder.fcmp_ordered(comparison, *arguments), *arguments)

        return one(one, one), generate

    return intrinsic(declare)


# The greater and the lesser of two floats, in the type of the first. `max` and `min` also test for NaN.
greater, lesser = _choice(">"), _choice("<")

# prefetch(array, place) starts loading `array.flat[place]`. A place outside the array does no harm.
prefetch = intrinsic(_prefetch)
