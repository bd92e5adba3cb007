"""Vector values for numba, as generic LLVM IR.

Vectors support ``+ - * / & | ^ << >>`` and comparisons, lane by lane; a scalar on the right is
repeated in every lane. Lanes are unsigned integers, floats or booleans. Offsets count elements
from the start of a contiguous array, whatever its shape. They are checked only under
NUMBA_BOUNDSCHECK=1, as numba's own indices are.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import binding, ir
from numba import config, types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable


def has(feature: str) -> bool:
    """Follow numba's documented settings, by which it may compile for another processor."""
    if config.CPU_FEATURES is not None:
        return f"+{feature}" in config.CPU_FEATURES.split(",")
    try:
        return bool(config.ENABLE_AVX and binding.get_host_cpu_features().get(feature))
    except RuntimeError:  # LLVM can't list the features of every processor.
        return False


HAS_AVX512 = has("avx512bw")

INDEX = ir.IntType(32)
_literal_intrinsic: Any = intrinsic(prefer_literal=True)
any_intrinsic: Any = intrinsic


class Vector(types.Type):
    """The numba type of ``lanes`` values of one scalar type."""

    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(f"Vector({dtype}, {lanes})")

    @property
    def is_float(self) -> bool:
        return isinstance(self.dtype, types.Float)


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        lane = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(lane, vector.lanes))


def call_llvm(builder: Any, name: str, result: Any, arguments: Any) -> Any:
    kind = ir.FunctionType(result, [each.type for each in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def pieces(builder: Any, vector: Any, lanes: int) -> list[Any]:
    """Cut an LLVM vector up for an instruction that takes so many lanes."""
    orders = ([*range(first, first + lanes)] for first in range(0, vector.type.count, lanes))
    return [builder.shuffle_vector(vector, vector, ir.VectorType(INDEX, lanes)(o)) for o in orders]


def joined(builder: Any, vectors: list[Any]) -> Any:
    """Put LLVM vectors end to end. Their number is a power of two."""
    if not (half := len(vectors) // 2):
        return vectors[0]
    first, second = joined(builder, vectors[:half]), joined(builder, vectors[half:])
    lanes = 2 * first.type.count
    return builder.shuffle_vector(first, second, ir.VectorType(INDEX, lanes)([*range(lanes)]))


def _as_vector(context: Any, builder: Any, value: Any, given: Any, wanted: Vector) -> Any:
    if isinstance(given, Vector):
        return value
    empty = context.get_value_type(wanted)(ir.Undefined)
    scalar = context.cast(builder, value, given, wanted.dtype)
    first = builder.insert_element(empty, scalar, INDEX(0))
    return builder.shuffle_vector(first, empty, ir.VectorType(INDEX, wanted.lanes)(None))


def _define(operation: Any, emit: Callable[..., Any], *, compares: bool = False) -> None:
    @type_callable(operation)
    def typer(context: Any) -> Any:
        def result(left: Any, right: Any) -> Any:
            if isinstance(left, Vector) and (right == left or isinstance(right, types.Number)):
                return Vector(types.boolean, left.lanes) if compares else left
            return None

        return result

    @lower_builtin(operation, Vector, Vector)
    @lower_builtin(operation, Vector, types.Number)
    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector, other = signature.args
        right = _as_vector(context, builder, arguments[1], other, vector)
        return emit(builder, vector.is_float, arguments[0], right)


def _instruction(for_integers: str, for_floats: str = "") -> Callable[..., Any]:
    return lambda builder, is_float, left, right: getattr(
        builder, for_floats if is_float else for_integers
    )(left, right)


def _comparison(symbol: str) -> Callable[..., Any]:
    return lambda builder, is_float, left, right: (
        builder.fcmp_ordered if is_float else builder.icmp_unsigned
    )(symbol, left, right)


for _name, _instructions in {
    "add": ("add", "fadd"),
    "sub": ("sub", "fsub"),
    "mul": ("mul", "fmul"),
    "truediv": ("udiv", "fdiv"),
    "and": ("and_",),
    "or": ("or_",),
    "xor": ("xor",),
    "lshift": ("shl",),
    "rshift": ("lshr",),
}.items():
    for _form in (f"__{_name}__", f"__i{_name}__"):
        _define(getattr(operator, _form), _instruction(*_instructions))

for _name, _symbol in {"gt": ">", "lt": "<", "ge": ">=", "le": "<="}.items():
    _define(getattr(operator, _name), _comparison(_symbol), compares=True)


def _extreme(symbol: str) -> Any:
    def choose(typing: Any, left: Any, right: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            other = _as_vector(context, builder, arguments[1], right, left)
            wins = _comparison(symbol)(builder, left.is_float, arguments[0], other)
            return builder.select(wins, arguments[0], other)

        return left(left, right), emit

    return any_intrinsic(choose)


# Where either lane is NaN, these give the right-hand one.
minimum = _extreme("<")
maximum = _extreme(">")


def _element(context: Any, builder: Any, array: Any, offset: Any, lanes: int) -> Any:
    if context.enable_boundscheck and lanes:
        for lane in (0, lanes - 1):
            index = builder.add(offset, offset.type(lane))
            cgutils.do_boundscheck(context, builder, index, array.nitems)
    return builder.gep(array.data, [offset])


def _address(context: Any, builder: Any, signature: Any, arguments: Any, lanes: int) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    offset = context.cast(builder, arguments[1], signature.args[1], types.intp)
    return _element(context, builder, array, offset, lanes)


@_literal_intrinsic
def load(typing: Any, array: Any, offset: Any, lanes: Any) -> Any:
    """Read ``lanes`` neighbouring elements."""
    vector = Vector(array.dtype, lanes.literal_value)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments, vector.lanes)
        pointer = builder.bitcast(address, context.get_value_type(vector).as_pointer())
        return builder.load(pointer, align=1)

    return vector(array, offset, lanes), emit


@any_intrinsic
def store(typing: Any, array: Any, offset: Any, vector: Any) -> Any:
    """Write a vector over neighbouring elements of the same type."""
    if vector.dtype != array.dtype:
        return None

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments, vector.lanes)
        builder.store(arguments[2], builder.bitcast(address, arguments[2].type.as_pointer()), 1)

    return types.void(array, offset, vector), emit


@any_intrinsic
def prefetch(typing: Any, array: Any, offset: Any) -> Any:
    """Start bringing an element into the cache. An offset past the end is harmless."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = builder.bitcast(
            _address(context, builder, signature, arguments, 0), cgutils.voidptr_t
        )
        call_llvm(builder, "llvm.prefetch.p0", ir.VoidType(), [address, *map(INDEX, (0, 3, 1))])

    return types.void(array, offset), emit


@any_intrinsic
def gather(typing: Any, array: Any, offsets: Any) -> Any:
    """Read one element for each lane of ``offsets``."""
    vector = Vector(array.dtype, offsets.lanes)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        table = context.make_array(array)(context, builder, arguments[0])
        result = context.get_value_type(vector)(ir.Undefined)
        for lane in map(INDEX, range(offsets.lanes)):
            offset = builder.zext(builder.extract_element(arguments[1], lane), cgutils.intp_t)
            value = builder.load(_element(context, builder, table, offset, 1))
            result = builder.insert_element(result, value, lane)
        return result

    return vector(array, offsets), emit


@_literal_intrinsic
def splat(typing: Any, value: Any, lanes: Any) -> Any:
    """Repeat a scalar in every lane."""
    vector = Vector(types.unliteral(value), lanes.literal_value)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _as_vector(context, builder, arguments[0], value, vector)

    return vector(value, lanes), emit


@any_intrinsic
def extract(typing: Any, vector: Any, lane: Any) -> Any:
    """Give one lane."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.extract_element(*arguments)

    return vector.dtype(vector, types.int64), emit


@any_intrinsic
def convert(typing: Any, vector: Any, dtype: Any) -> Any:
    """Convert each lane to another type. A 32-bit integer becomes a float as if signed."""
    result = Vector(dtype.dtype, vector.lanes)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        value, wanted = arguments[0], context.get_value_type(result)
        widens = result.dtype.bitwidth > vector.dtype.bitwidth
        if vector.is_float and result.is_float:
            return (builder.fpext if widens else builder.fptrunc)(value, wanted)
        if vector.is_float:
            return builder.fptosi(value, wanted)
        if result.is_float:  # Most processors convert only signed 32-bit integers at once.
            return builder.sitofp(builder.zext(value, ir.VectorType(INDEX, vector.lanes)), wanted)
        return (builder.zext if widens else builder.trunc)(value, wanted)

    return result(vector, dtype), emit


@any_intrinsic
def view(typing: Any, vector: Any, dtype: Any) -> Any:
    """Read the same bits as lanes of another type."""
    result = Vector(dtype.dtype, vector.lanes * vector.dtype.bitwidth // dtype.dtype.bitwidth)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bitcast(arguments[0], context.get_value_type(result))

    return result(vector, dtype), emit


@any_intrinsic
def interleave(typing: Any, first: Any, second: Any) -> Any:
    """Alternate the lanes of two vectors, and return the result's lower and upper half."""
    pair = types.UniTuple(first, 2)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes = first.lanes
        order = [lane // 2 + lane % 2 * lanes for lane in range(2 * lanes)]
        halves = [
            builder.shuffle_vector(*arguments, ir.VectorType(INDEX, lanes)(part))
            for part in (order[:lanes], order[lanes:])
        ]
        return context.make_tuple(builder, pair, halves)

    return pair(first, second), emit


@any_intrinsic
def concatenate(typing: Any, first: Any, second: Any) -> Any:
    """Put two vectors of one type end to end."""
    result = Vector(first.dtype, 2 * first.lanes)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return joined(builder, list(arguments))

    return result(first, first), emit


@any_intrinsic
def select(typing: Any, mask: Any, chosen: Any, otherwise: Any) -> Any:
    """Take each lane from ``chosen`` where ``mask`` is true, else from ``otherwise``."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        other = _as_vector(context, builder, arguments[2], otherwise, chosen)
        return builder.select(arguments[0], arguments[1], other)

    return chosen(mask, chosen, otherwise), emit


@any_intrinsic
def to_bits(typing: Any, mask: Any) -> Any:
    """Pack boolean lanes into an integer, lane 0 lowest."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.zext(builder.bitcast(arguments[0], ir.IntType(mask.lanes)), ir.IntType(64))

    return types.int64(mask), emit


@_literal_intrinsic
def from_bits(typing: Any, bits: Any, lanes: Any) -> Any:
    """Unpack the lowest bits of an integer into boolean lanes."""
    mask = Vector(types.boolean, lanes.literal_value)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lowest = builder.trunc(arguments[0], ir.IntType(mask.lanes))
        return builder.bitcast(lowest, context.get_value_type(mask))

    return mask(bits, lanes), emit


@any_intrinsic
def lowest_bit(typing: Any, bits: Any) -> Any:
    """Give the position of the lowest set bit of a non-zero integer."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.true_bit)

    return types.int64(types.int64), emit


@any_intrinsic
def count_bits(typing: Any, bits: Any) -> Any:
    """Give the number of set bits of a 64-bit integer, or of each such lane."""
    kind = bits if isinstance(bits, Vector) else types.int64
    name = f"llvm.ctpop.v{bits.lanes}i64" if isinstance(bits, Vector) else "llvm.ctpop.i64"

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return call_llvm(builder, name, arguments[0].type, arguments)

    return kind(kind), emit


@any_intrinsic
def add_up(typing: Any, vector: Any) -> Any:
    """Give the sum of 64-bit integer lanes."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        name = f"llvm.vector.reduce.add.v{vector.lanes}i64"
        return call_llvm(builder, name, ir.IntType(64), arguments)

    return types.int64(vector), emit


@any_intrinsic
def multiply_add(typing: Any, vector: Any, factor: Any, addend: Any) -> Any:
    """Give ``vector * factor + addend``, in one instruction where the processor has it."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kinds = zip(arguments, signature.args, strict=True)
        a, b, c = (_as_vector(context, builder, value, kind, vector) for value, kind in kinds)
        return builder.fadd(builder.fmul(a, b, flags=["contract"]), c, flags=["contract"])

    return vector(vector, factor, addend), emit
