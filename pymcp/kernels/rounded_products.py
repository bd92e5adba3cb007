"""A matrix product in 16-bit integers, which x86 multiplies twice as fast as single precision.

Each stretch of a row is scaled to a length of 32,767 and rounded. A sum of products then fits in 32
bits, and is off by about 10⁻⁵ of the product of the rows' lengths.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import types
from numpy.typing import NDArray

from pymcp.kernels.compiler import helper, kernel
from pymcp.kernels.scratch import aligned_zeros
from pymcp.kernels.simd import (
    HAS_AVX512,
    Vector,
    any_intrinsic,
    call_llvm,
    convert,
    extract,
    has,
    joined,
    load,
    multiply_add,
    pieces,
    prefetch,
    splat,
    store,
    view,
)
from pymcp.kernels.transpose import load_transposed

_HAS_AVX2 = has("avx2")
STRETCH = 512  # Samples.
ROWS = 6  # The sums of so many rows and columns fill the registers.
_LANES = 16 if HAS_AVX512 else 8
COLUMNS = 64 if HAS_AVX512 else 16
_STRIDE = STRETCH // 2 + 16  # So that rows fall in different sets of the cache.
_ROUNDER = np.float32(1.5 * 2**23)  # Adding this leaves a rounded integer in the lowest bits.

Singles = NDArray[np.float32]
Pairs = NDArray[np.uint32]  # Two neighbouring samples in each.


class Room(NamedTuple):
    """Working arrays for one stretch. A step is what an integer of a row or column stands for."""

    padded: Singles
    rows: Pairs
    row_steps: Singles
    columns: Pairs
    column_steps: Singles
    panel: Pairs  # The columns, transposed.


@any_intrinsic
def _add_pair_products(typing: Any, sums: Any, pairs: Any, repeated: Any) -> Any:
    """Multiply the two halves of each lane of two vectors, and add both products to its sum."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        name = "llvm.x86.avx512.pmaddw.d.512" if HAS_AVX512 else "llvm.x86.avx2.pmadd.wd"
        halves = context.get_value_type(Vector(types.uint16, 2 * _LANES))
        products = [
            call_llvm(builder, name, a.type, [builder.bitcast(each, halves) for each in (a, b)])
            for a, b in zip(*(pieces(builder, each, _LANES) for each in arguments[1:]), strict=True)
        ]
        return builder.add(arguments[0], joined(builder, products))

    return sums(sums, pairs, repeated), emit


@helper
def _round_row(values: Any, start: int, padded: Singles, out: Pairs) -> np.float32:
    """Write a stretch of a row as integers, and give what one of them stands for."""
    count = min(len(values) - start, STRETCH)
    if count < STRETCH:
        for sample in range(count):
            padded[sample] = values[start + sample]
        for sample in range(count, STRETCH):
            padded[sample] = 0
    else:
        for sample in range(0, STRETCH, 32):
            store(padded, sample, load(values, start + sample, 32))
    squares = splat(np.float32(0), 32)
    for sample in range(0, count, 32):
        squares = multiply_add(load(padded, sample, 32), load(padded, sample, 32), squares)
    total = np.float32(1e-24)
    for lane in range(32):
        total += extract(squares, lane)
    step = np.sqrt(total) / np.float32(32_767)
    for sample in range(0, count, 32):
        rounded = multiply_add(load(padded, sample, 32), np.float32(1) / step, _ROUNDER)
        store(out, sample // 2, view(convert(view(rounded, np.uint32), np.uint16), np.uint32))
    return step


@helper
def _sum_stretch(rows: Pairs, first: int, panel: Pairs, n_pairs: int) -> Any:
    a = b = c = d = e = f = splat(np.uint32(0), COLUMNS)
    for pair in range(n_pairs):
        columns, own = load(panel, pair * COLUMNS, COLUMNS), first * _STRIDE + pair
        a = _add_pair_products(a, columns, _repeated(rows, own))
        b = _add_pair_products(b, columns, _repeated(rows, own + _STRIDE))
        c = _add_pair_products(c, columns, _repeated(rows, own + 2 * _STRIDE))
        d = _add_pair_products(d, columns, _repeated(rows, own + 3 * _STRIDE))
        e = _add_pair_products(e, columns, _repeated(rows, own + 4 * _STRIDE))
        f = _add_pair_products(f, columns, _repeated(rows, own + 5 * _STRIDE))
    return a, b, c, d, e, f


@helper
def _repeated(rows: Pairs, place: int) -> Any:
    return splat(extract(load(rows, place, 1), 0), COLUMNS)


@helper
def _add_row(out: Singles, place: int, sums: Any, steps: Any) -> None:
    store(out, place, multiply_add(convert(sums, np.float32), steps, load(out, place, COLUMNS)))


@helper
def _fill_panel(right: Singles, first: int, start: int, room: Room, n_pairs: int) -> None:
    """Round some rows of ``right``, and lay them side by side."""
    for lane in range(min(COLUMNS, len(right) - first)):
        row = right[first + lane]
        room.column_steps[lane] = _round_row(row, start, room.padded, room.columns[lane])
    rounded, panel = room.columns, room.panel
    for lane in range(0, COLUMNS, 8):
        for pair in range(0, n_pairs, 8):
            block = load_transposed(rounded, lane, pair)
            for line in range(8):
                store(panel, (pair + line) * COLUMNS + lane, block[line])


@kernel
def _add_products(left: Singles, right: Singles, room: Room, out: Singles) -> None:
    rows, row_steps, width = room.rows, room.row_steps, out.shape[1]
    for start in range(0, left.shape[1], STRETCH):
        n_pairs = (min(STRETCH, left.shape[1] - start) + 1) // 2
        for row in range(len(left)):
            _fetch(left, row + 2, start)
            row_steps[row] = _round_row(left[row], start, room.padded, rows[row])
        for column in range(0, width, COLUMNS):
            _fill_panel(right, column, start, room, n_pairs)
            steps = load(room.column_steps, 0, COLUMNS)
            for row in range(0, len(out), ROWS):
                corner = row * width + column
                for line in range(ROWS):
                    for lane in range(0, COLUMNS, 16):
                        prefetch(out, corner + line * width + lane)
                if row < ROWS * COLUMNS:  # The next panel is on its way meanwhile.
                    _fetch(right, column + COLUMNS + row // ROWS, start)
                a, b, c, d, e, f = _sum_stretch(rows, row, room.panel, n_pairs)
                _add_row(out, corner, a, steps * row_steps[row])
                _add_row(out, corner + width, b, steps * row_steps[row + 1])
                _add_row(out, corner + 2 * width, c, steps * row_steps[row + 2])
                _add_row(out, corner + 3 * width, d, steps * row_steps[row + 3])
                _add_row(out, corner + 4 * width, e, steps * row_steps[row + 4])
                _add_row(out, corner + 5 * width, f, steps * row_steps[row + 5])


@helper
def _fetch(values: Singles, row: int, start: int) -> None:
    for sample in range(start, start + STRETCH * (row < len(values)), 16):
        prefetch(values[row], sample)


def rounded_product(left: Singles, right: Singles) -> Singles:
    """Give ``left @ right.T``, for rows that are contiguous and of a length near 1 or below."""
    if not _HAS_AVX2:
        return left @ right.T
    height, width = len(left) + -len(left) % ROWS, len(right) + -len(right) % COLUMNS
    room = Room(
        padded=aligned_zeros((STRETCH,), np.float32),
        rows=aligned_zeros((height, _STRIDE), np.uint32),
        row_steps=np.zeros(height, np.float32),
        columns=aligned_zeros((COLUMNS, _STRIDE), np.uint32),
        column_steps=np.zeros(COLUMNS, np.float32),
        panel=aligned_zeros((STRETCH // 2, COLUMNS), np.uint32),
    )
    out = aligned_zeros((height, width), np.float32)
    _add_products(left, right, room, out)
    return out[: len(left), : len(right)]
