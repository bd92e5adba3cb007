"""Vector operations for bit-sliced counting, the only ones that name AVX-512 instructions."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from pymcp.kernels.simd import HAS_AVX512, INDEX, Vector, any_intrinsic


def _eights(builder: Any, vector: Any) -> list[Any]:
    orders = ([*range(first, first + 8)] for first in range(0, vector.type.count, 8))
    return [builder.shuffle_vector(vector, vector, ir.VectorType(INDEX, 8)(o)) for o in orders]


@any_intrinsic
def majority(typing: Any, first: Any, second: Any, third: Any) -> Any:
    """Give the bits that at least two of three vectors of 8 or 16 64-bit lanes have."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        a, b, c = arguments
        if not HAS_AVX512:
            return builder.xor(builder.and_(builder.xor(a, b), builder.xor(a, c)), a)
        # One instruction does this, which LLVM doesn't find by itself.
        part = ir.VectorType(a.type.element, 8)
        kind = ir.FunctionType(part, [part] * 3 + [INDEX])
        name = "llvm.x86.avx512.pternlog.q.512"
        function = cgutils.get_or_insert_function(builder.module, kind, name)
        triples = zip(*(_eights(builder, each) for each in arguments), strict=True)
        results = [builder.call(function, [*triple, INDEX(0b11101000)]) for triple in triples]
        order = ir.VectorType(INDEX, first.lanes)([*range(first.lanes)])
        return builder.shuffle_vector(results[0], results[-1], order)

    return first(first, second, third), emit


@any_intrinsic
def in_eights(typing: Any, vector: Any) -> Any:
    """Give a tuple of each eight lanes."""
    parts = types.UniTuple(Vector(vector.dtype, 8), vector.lanes // 8)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return context.make_tuple(builder, parts, _eights(builder, arguments[0]))

    return parts(vector), emit


@any_intrinsic
def look_up(typing: Any, tables: Any, codes: Any) -> Any:
    """Look 64 bytes' low halves up, each 16 in their own table; from 128 gives 0. AVX-512 only."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(arguments[0].type, [arguments[0].type] * 2)
        name = "llvm.x86.avx512.pshuf.b.512"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)

    return tables(tables, codes), emit
