"""From any usual unit to a logarithmic scale on which samples can be compared."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pymcp.data.bands import bands
from pymcp.data.compressed import lists_of
from pymcp.data.conditioning import Doubles
from pymcp.data.expression import Expression, without_zeros
from pymcp.data.gene_rows import per_gene, per_sample, take_rows
from pymcp.data.transposing import transposed
from pymcp.machine import check_room
from pymcp.messages import InputError, log
from pymcp.preparation.size_factors import estimate_size_factors, gene_means
from pymcp.preparation.units import (
    Origin,
    Unit,
    detect_unit,
    find_origin,
    is_sparse_residual,
    single_counts,
    some_samples,
    without_log,
)

_STAGE = "Normalising"
_SMALL_MEAN = 2.0
_LOGS_OF_COUNTS = np.log1p(np.arange(4096, dtype=np.float32))
_FEWEST_GENES_FOR_DEPTH = 50
_GENES_WITH_A_ONE = 200  # A cell that detects so many has a count of 1 among them.

# What the result is for: to be read as expression; to be related gene with gene; or to be related
# given depth, in which case small counts stay undivided.
Purpose = Literal["values", "relating", "conditioning"]


class Normalized(NamedTuple):
    """Values, and what is known of the depth that they came from."""

    expression: Expression
    depth: Doubles | None = None  # For each sample, on any scale; None where it doesn't matter.
    is_changed: bool = False


def _transformed(
    expression: Expression, transform: Callable[[Any, Any, Any], NDArray[Any]]
) -> Expression:
    """Replace the values by ``transform(values, genes, samples)``, which must keep zeros."""

    def compute(block: Any, genes: slice) -> NDArray[Any]:
        numbers = np.arange(genes.start, genes.stop)
        if expression.is_sparse:
            return transform(block.data, numbers.repeat(np.diff(block.indptr)), block.indices)
        return transform(block, numbers[:, None], slice(None))

    return expression.revalued(_STAGE, compute)


def _single_counts(expression: Expression, base: float | None) -> Doubles:
    """Give each sample's value of one count, on the linear scale; infinity for an empty sample."""
    rows = expression.by_gene

    def smallest(block: Any, _: slice) -> NDArray[Any]:
        found = np.full(expression.n_samples, np.inf, rows.dtype)
        np.minimum.at(found, block.indices, block.data)
        return found

    if expression.is_sparse and np.median(expression.genes_detected()) > _GENES_WITH_A_ONE:
        return without_log(per_sample(_STAGE, rows, smallest, np.minimum), base)
    by_sample = transposed(rows) if expression.is_sparse else rows.T
    parts = (take_rows(by_sample, samples) for samples in bands(by_sample.shape))
    dense = (part.toarray() if expression.is_sparse else part for part in parts)
    return np.concatenate([single_counts(without_log(part, base)) for part in dense])


def _detected_genes(expression: Expression) -> Doubles | None:
    """Give what stands for depth where counts are lost, if zeros are common enough to show it."""
    shares = expression.detected() / expression.n_samples
    if np.count_nonzero((shares > 0) & (shares < 0.9)) < _FEWEST_GENES_FOR_DEPTH:
        return None
    return expression.genes_detected().astype(float)


def _relative(factors: Doubles) -> Doubles:
    return factors / np.median(factors[factors > 0]) if factors.any() else factors


def _constant_genes(expression: Expression) -> NDArray[np.bool_]:
    return expression.constant_genes() & (expression.detected() > 0)


def _log_scaled(
    values: Expression, factors: Doubles, is_kept: NDArray[np.bool_], purpose: Purpose
) -> Expression:
    """Give log1p of the values over their sample's factor, which the marked genes go without."""
    inverses = np.divide(1, factors, out=np.zeros_like(factors), where=factors > 0)
    if purpose != "values":  # Dividing would make a constant gene vary.
        is_kept = is_kept | _constant_genes(values)

    def transform(values: Any, genes: Any, samples: Any) -> NDArray[Any]:
        if is_kept[genes.min(initial=len(is_kept)) : genes.max(initial=0) + 1].all():
            return np.log1p(values, dtype=np.float32)
        return np.log1p(values * np.where(is_kept[genes], 1, inverses[samples]), dtype=np.float32)

    def by_table(block: Any, genes: Any) -> NDArray[np.float32]:
        """Look up the small counts, which are nearly all of an atlas."""
        from pymcp.kernels.stored_values import look_up_whole

        logs, is_done = np.empty(block.nnz, np.float32), is_kept[genes].copy()
        look_up_whole(lists_of(block), _LOGS_OF_COUNTS, is_done, logs)
        numbers = np.arange(values.n_genes)[genes]
        for row in np.flatnonzero(~is_done):
            own = slice(*block.indptr[row : row + 2])
            logs[own] = transform(block.data[own], numbers[row], block.indices[own])
        return logs

    if not values.is_sparse:
        return _transformed(values, transform)
    # Only in a sample without a factor, or far below one read, does a value become 0.
    keeps_values = values.by_gene.dtype == np.float32 and inverses.min(initial=1) > 0
    return values.revalued(_STAGE, by_table, is_cheap=bool(keeps_values and purpose != "values"))


def _from_counts(
    counts: Expression, factors: Doubles | None, method: str, purpose: Purpose
) -> Normalized:
    if factors is None:
        factors, method = estimate_size_factors(counts)
    log.info(f"Normalising counts by {method}, then taking log1p")
    factors = _relative(factors)
    # Dividing would turn every count of 1 into a measure of depth, which all genes then share.
    is_small = (gene_means(counts) < _SMALL_MEAN) & (purpose == "conditioning")
    return Normalized(_log_scaled(counts, factors, is_small, purpose), factors, True)


def _single_reads(linear: Expression) -> Doubles:
    """Give the value that stands for one read of each gene, so that log1p closes the gap to 0."""

    def find_smallest(block: Any, _: slice) -> Doubles:
        if not linear.is_sparse:
            return np.where(block > 0, block, np.inf).min(axis=1)
        # An empty gene gets the next one's value, which isn't used.
        return np.minimum.reduceat(np.append(block.data, np.inf), block.indptr[:-1])

    smallest = per_gene(_STAGE, linear.by_gene, find_smallest).astype(np.float64)
    detected = linear.detected()
    has_zeros = (detected > 0) & (detected < 0.9 * linear.n_samples)
    if has_zeros.mean() < 0.02:
        return np.ones(linear.n_genes)
    # Genes differ by their lengths, but not by more. Estimates can also be far below one read.
    typical = max(np.median(smallest[has_zeros]), 1)
    return np.where(has_zeros, smallest.clip(typical / 5, typical * 5), typical)


def _from_linear(linear: Expression, factors: Doubles | None, purpose: Purpose) -> Normalized:
    singles = _single_reads(linear)
    reads = _transformed(linear, lambda values, genes, _: values / singles[genes])
    method = "the given size factors"
    if factors is None:
        factors, method = estimate_size_factors(reads)
    depth = _detected_genes(linear)
    if depth is None:
        purpose = "relating" if purpose == "conditioning" else purpose
        return _from_counts(reads, factors, method, purpose)._replace(depth=None)
    # Give the samples their depth back, and with it the sizes that their counts had.
    depth = _relative(depth)
    gains = np.divide(depth, _relative(factors), out=np.zeros_like(depth), where=factors > 0)
    is_constant = _constant_genes(reads)

    def with_depth(values: Any, genes: Any, samples: Any) -> NDArray[Any]:
        return values * np.where(is_constant[genes], 1, gains[samples])

    counts = _transformed(reads, with_depth)
    return _from_counts(counts, depth * (factors > 0), method, purpose)


def _from_origin(
    expression: Expression, unit: Unit, origin: Origin, purpose: Purpose
) -> Normalized:
    if not origin.from_counts:
        log.info(
            "The values are logarithms of shares of each sample's total; undoing the logarithm"
        )
        linear = _transformed(expression, lambda values, *_: without_log(values, origin.base))
        return _from_linear(linear, None, purpose)
    log.info(f"The values are {'log-' * (unit == 'log')}normalised counts; recovering the counts")
    ones = _single_counts(expression, origin.base)

    def to_counts(values: Any, _: Any, samples: Any) -> NDArray[Any]:
        return np.rint(without_log(values, origin.base) / ones[samples])

    # Factors other than totals were chosen with care, or know of genes that are no longer here.
    factors = None if origin.by_total else 1 / ones
    counts = _transformed(expression, to_counts)
    return _from_counts(counts, factors, "the size factors that they had", purpose)


def _with_zeros(expression: Expression, rows: NDArray[np.float32]) -> Expression:
    is_sparse = 2 * np.count_nonzero(rows) < rows.size
    return expression.with_values(without_zeros(rows) if is_sparse else rows)


def _from_scaled(expression: Expression) -> Normalized:
    log.info("The values are scaled; taking each gene's repeated minimum for its zero")
    check_room(6 * expression.n_genes * expression.n_samples, "restoring the zeros")
    rows = np.empty(expression.by_gene.shape, np.float32)
    for genes in expression.gene_bands():
        values = expression.dense(genes)
        lowest = values.min(axis=1, keepdims=True)
        is_repeated = np.count_nonzero(values == lowest, axis=1, keepdims=True) > 1
        rows[genes] = values - lowest * is_repeated
    restored = _with_zeros(expression, rows)
    return Normalized(restored, _detected_genes(restored), True)


def _from_residuals(expression: Expression) -> Normalized:
    log.info("The values are residuals; taking a sparse gene's negative values for its zeros")
    check_room(6 * expression.n_genes * expression.n_samples, "restoring the zeros")
    rows = np.empty(expression.by_gene.shape, np.float32)
    sums, expected = np.zeros((2, expression.n_samples))
    for genes in expression.gene_bands():
        values = expression.dense(genes)
        is_zero = is_sparse_residual(values)[:, None] & (values < 0)
        # The inverse sinh tames the huge residuals of rare genes, and keeps any sign.
        rows[genes] = np.arcsinh(values * ~is_zero)
        # The residual of a zero is minus the root of its expected count, so it shows the depth.
        squares = values**2 * is_zero
        sums += squares.sum(axis=0)
        expected += (squares.sum(axis=1) / np.maximum(is_zero.sum(axis=1), 1)) @ is_zero
    depth = np.divide(sums, expected, out=np.ones_like(sums), where=expected > 0)
    return Normalized(_with_zeros(expression, rows), depth, True)


def normalize(
    expression: Expression, unit: Unit, size_factors: Doubles | None, purpose: Purpose
) -> Normalized:
    """Normalise values of a known unit, and log what was done."""
    if unit in ("counts", "linear") and (expression.ranges()[0] < 0).any():
        raise InputError(
            f'negative values can\'t be {unit}; set `input_unit="log"` to use them as they are'
        )
    if size_factors is not None and unit not in ("counts", "linear"):
        raise InputError(
            f"`size_factors` apply to counts, but the `input_unit` seems to be {unit!r}"
        )
    if unit == "scaled":
        return _from_scaled(expression)
    if unit == "residuals":
        return _from_residuals(expression)
    if unit == "counts":
        return _from_counts(expression, size_factors, "the given size factors", purpose)
    origin = find_origin(expression, unit) if size_factors is None else None
    if origin is not None and (origin.from_counts or unit == "log"):
        return _from_origin(expression, unit, origin, purpose)
    if unit == "linear":
        log.info("The values are on a linear scale, like TPM or estimated counts")
        return _from_linear(expression, size_factors, purpose)
    # Where most values are filled, the genes that a cell has say more of its state than its depth.
    samples = some_samples(expression)
    is_sparse = 2 * np.count_nonzero(samples) < samples.size
    return Normalized(expression, _detected_genes(expression) if is_sparse else None)


def log_normalized(
    expression: Expression, unit: Unit | None = None, size_factors: Doubles | None = None
) -> Expression:
    """Give log-normalised values of the same samples and genes, from any usual unit."""
    unit = unit or detect_unit(expression)
    return normalize(expression, unit, size_factors, "values").expression
