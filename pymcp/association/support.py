"""An edge's support: the samples in which both of its genes are detected."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymcp.association.pairwise import Genes, fill_pairs
from pymcp.data.bands import bands, split
from pymcp.data.expression import Expression
from pymcp.data.gene_rows import take_rows
from pymcp.execution.runner import Runner

HALVING_SUPPORT = 5  # An edge that rests on so many cells keeps half of its score.
_TILE = 256, 512
_CACHED_WORDS = 64


def has_sparse_genes(expression: Expression) -> bool:
    """Say whether some gene is 0 in most samples, but not in all. Else support tells nothing."""
    detected = expression.detected()
    return bool(((detected > 0) & (2 * detected < expression.n_samples)).any())


def support_dtype(n_samples: int) -> np.dtype[Any]:
    return np.promote_types(np.min_scalar_type(n_samples), np.uint16)


def _detection_bits(expression: Expression, runner: Runner) -> NDArray[np.int64]:
    words = runner.values((expression.n_genes, -(-expression.n_samples // 64)), np.int64)

    def pack(genes: slice) -> None:
        is_detected = take_rows(expression.by_gene, genes).astype(bool)
        packed = np.packbits(is_detected.toarray() if expression.is_sparse else is_detected, axis=1)
        words[genes].view(np.uint8)[:, : packed.shape[1]] = packed

    runner.update("Support", bands((expression.n_genes, expression.n_samples), 1 << 21), pack)
    return words


def pair_support(expression: Expression, sources: Genes, runner: Runner) -> NDArray[Any]:
    """Give sources × genes of the samples in which both genes are non-zero."""
    from pymcp.kernels.shared_bits import count_shared

    words = _detection_bits(expression.held(), runner)

    def compute(rows: Genes, columns: slice) -> NDArray[np.int64]:
        counts = np.zeros((len(rows), columns.stop - columns.start), np.int64)
        for part in split(words.shape[1], _CACHED_WORDS):
            count_shared(words[rows, part].copy(), words[columns, part].T.copy(), counts)
        return counts

    dtype = support_dtype(expression.n_samples)
    return fill_pairs("Support", sources, expression.n_genes, _TILE, compute, runner, dtype)


def sink_unsupported(
    scores: NDArray[np.float32],
    support: NDArray[Any],
    expression: Expression,
    sources: Genes,
    runner: Runner,
) -> None:
    """Multiply the positive scores by c / (c + 5), relative to a pair that is in every sample.

    c is the support, or what chance would give if that is more: two common genes that exclude each
    other rest on all of their cells.
    """
    n_samples = expression.n_samples
    roots = (expression.detected() / np.sqrt(n_samples)).astype(np.float32)
    whole = np.float32((n_samples + HALVING_SUPPORT) / n_samples)

    def sink(band: slice) -> None:
        cells = np.maximum(support[band], roots[sources[band], None] * roots, dtype=np.float32)
        block = scores[band]
        np.minimum(block, block * (cells / (cells + HALVING_SUPPORT) * whole), out=block)

    runner.update("Support", bands(scores.shape), sink)


def is_sparse_counts(expression: Expression) -> bool:
    has_depth = expression.conditioning is not None and expression.conditioning.depth is not None
    return has_depth and 2 * expression.detected().sum() < np.prod(expression.by_gene.shape)


def halve_negative(scores: NDArray[np.float32], correlation: NDArray[Any], runner: Runner) -> None:
    """Halve the positive scores of pairs with a negative correlation.

    In sparse counts such an edge rests on zeros, most of which only mean that no read was caught.
    """

    def halve(band: slice) -> None:
        block = scores[band]
        np.multiply(block, 0.5, out=block, where=(block > 0) & np.signbit(correlation[band]))

    runner.update("Support", bands(scores.shape), halve)
