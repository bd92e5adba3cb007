"""Vector operations for bit-sliced counting, the only ones that name AVX-512 instructions."""

from typing import Any

from numba import types

from pymcp.kernels.simd import HAS_AVX512, INDEX, Vector, any_intrinsic, call_llvm, joined, pieces


@any_intrinsic
def majority(typing: Any, first: Any, second: Any, third: Any) -> Any:
    """Give the bits that at least two of three vectors of 8 or 16 64-bit lanes have."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        a, b, c = arguments
        if not HAS_AVX512:
            return builder.xor(builder.and_(builder.xor(a, b), builder.xor(a, c)), a)
        # One instruction does this, which LLVM doesn't find by itself.
        name = "llvm.x86.avx512.pternlog.q.512"
        triples = zip(*(pieces(builder, each, 8) for each in arguments), strict=True)
        results = [
            call_llvm(builder, name, x.type, [x, y, z, INDEX(0b11101000)]) for x, y, z in triples
        ]
        return joined(builder, results)

    return first(first, second, third), emit


@any_intrinsic
def in_eights(typing: Any, vector: Any) -> Any:
    """Give a tuple of each eight lanes."""
    parts = types.UniTuple(Vector(vector.dtype, 8), vector.lanes // 8)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return context.make_tuple(builder, parts, pieces(builder, arguments[0], 8))

    return parts(vector), emit


@any_intrinsic
def look_up(typing: Any, tables: Any, codes: Any) -> Any:
    """Look 64 bytes' low halves up, each 16 in their own table; from 128 gives 0. AVX-512 only."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return call_llvm(builder, "llvm.x86.avx512.pshuf.b.512", arguments[0].type, arguments)

    return tables(tables, codes), emit


@any_intrinsic
def pick_bits(typing: Any, word: Any, chosen: Any) -> Any:
    """Move a word's chosen bits together, to its low end. This needs x86's BMI2."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return call_llvm(builder, "llvm.x86.bmi.pext.64", arguments[0].type, arguments)

    return types.int64(types.int64, types.int64), emit
