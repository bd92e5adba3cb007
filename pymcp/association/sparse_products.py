"""Products of sparse genes, which may be on disk."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymcp.association.correlation import SOURCES_AT_ONCE
from pymcp.association.pairwise import Genes, PairBlock
from pymcp.data.bands import release, split
from pymcp.data.compressed import lists_of, runs_of
from pymcp.data.gene_rows import chosen_lazily
from pymcp.data.transposing import transposed
from pymcp.kernels.scratch import aligned_zeros
from pymcp.kernels.shared_samples import PAIRED_SUMS, add_paired_products, add_shared_products
from pymcp.kernels.sparse_products import CACHED_SAMPLES, PARTNERS, SparseGenes, correlate_sparse
from pymcp.kernels.sparse_rows import COLUMNS, gather_from_samples, spread_to_samples, write_moments

Singles = NDArray[np.float32]
Doubles = NDArray[np.float64]

# Where more of the sources' values are filled, vectors over all of them beat their lists.
FULLEST_LISTS = 0.12
VALUES_IN_A_TILE = 1 << 24
_CACHED_ENTRIES = 60_000  # Of the sources' lists. They stay in a core's second cache.
_ENTRIES_BETWEEN_RELEASES = 1 << 22


def _each_run(rows: Any, size: int, within: slice = slice(None)) -> Iterator[slice]:
    """Yield runs of rows with about so many values, and let go of each one's pages after it."""
    first = within.start or 0
    offsets = lists_of(rows, within).offsets
    for run in runs_of(offsets - offsets[0], size):
        yield slice(first + run.start, first + run.stop)
        release(rows.data, rows.indices)


def gene_moments(rows: Any) -> Doubles:
    """Give the genes' means, and their sums of squares about those."""
    moments = np.empty((2, rows.shape[0]))
    write_moments(lists_of(rows), rows.shape[1], moments)
    return moments


def _cached_runs(by_sample: Any) -> Iterator[tuple[int, int]]:
    """Yield the ranges of samples whose lists are added at a time."""
    for run in _each_run(by_sample, _ENTRIES_BETWEEN_RELEASES):
        offsets = lists_of(by_sample, run).offsets
        for cached in runs_of(offsets - offsets[0], _CACHED_ENTRIES):
            yield run.start + cached.start, run.start + cached.stop


def times_sparse(rows: Any, by_sample: Any, genes: slice = slice(None)) -> Doubles:
    """Give ``rows[genes] @ by_sample``, both CSR, as a dense matrix."""
    own = lists_of(rows, genes)
    products = np.zeros((len(own.offsets) - 1, by_sample.shape[1]))
    cursors = own.offsets[:-1].astype(np.int64)
    for samples in _cached_runs(by_sample):
        add_shared_products(own, cursors, lists_of(by_sample), samples, products)
    return products


def paired_products(rows: Any, seconds: Singles, by_sample: Any) -> Doubles:
    """Give genes × sources × 3: the products of first values, of second ones, and their number.

    The entries of ``by_sample`` have their two values as the parts of a complex number.
    """
    products = aligned_zeros((rows.shape[0], by_sample.shape[1], PAIRED_SUMS), np.float64)
    cursors = rows.indptr[:-1].astype(np.int64)
    sources = lists_of(by_sample)._replace(values=by_sample.data.view(np.float32))
    recent, own = aligned_zeros(products.shape, np.float32), lists_of(rows)
    for samples in _cached_runs(by_sample):
        add_paired_products(own, seconds, cursors, sources, samples, recent, products)
    products += recent
    return products[..., :3]


def add_transposed_product(rows: Any, of_genes: Singles, of_samples: Singles) -> None:
    """Add ``rows.T @ of_genes``. Both thin matrices have `COLUMNS` columns."""
    spread_to_samples(lists_of(rows), rows.indptr[:-1].astype(np.int64), of_genes, of_samples)


def thin_product(rows: Any, of_samples: Singles) -> Singles:
    """Give ``rows @ of_samples``, which has `COLUMNS` columns."""
    of_genes = aligned_zeros((rows.shape[0], COLUMNS), np.float32)
    gather_from_samples(lists_of(rows), rows.indptr[:-1].astype(np.int64), of_samples, of_genes)
    return of_genes


def tile_width(rows: Any, most: int = 256) -> int:
    """Give the targets of a tile, which are fewer where each has many values."""
    return int(np.clip(VALUES_IN_A_TILE * rows.shape[0] // max(rows.nnz, 1), 16, most))


def _by_lists(rows: Any, sources: Genes, means: Doubles, scales: Doubles) -> PairBlock:
    by_sample = {
        int(sources[some.start]): transposed(chosen_lazily(rows, sources[some]))
        for some in split(len(sources), SOURCES_AT_ONCE)
    }

    def multiply(partners: Genes, targets: slice) -> Doubles:
        lists = by_sample[int(partners[0])]
        runs = _each_run(rows, VALUES_IN_A_TILE, targets)
        products = np.vstack([times_sparse(rows, lists, genes) for genes in runs])
        products -= np.outer(rows.shape[1] * means[targets], means[partners])
        products *= scales[partners]
        products *= scales[targets, None]
        return products.T

    return multiply


def _by_panels(rows: Any, means: Doubles, scales: Doubles) -> PairBlock:
    genes = SparseGenes(rows.indptr, rows.indices, rows.data, means, scales, rows.shape[1])

    def multiply(partners: Genes, targets: slice) -> Doubles:
        partner_values = aligned_zeros((min(CACHED_SAMPLES, genes.n_samples), PARTNERS), np.float64)
        block = aligned_zeros((targets.stop - targets.start, PARTNERS), np.float64)
        cursors = np.concatenate([genes.offsets[targets], genes.offsets[partners]], dtype=np.int64)
        correlate_sparse(genes, partners, targets.start, partner_values, cursors, block)
        return block.T[: len(partners)]

    return multiply


def sparse_tiles(
    rows: Any, sources: Genes, means: Doubles, scales: Doubles, loadings: Doubles
) -> tuple[tuple[int, int], PairBlock]:
    """Give a tile's shape, and a function for the correlations of `Standardized` genes."""
    if np.diff(rows.indptr)[sources].mean() < FULLEST_LISTS * rows.shape[1]:
        shape = SOURCES_AT_ONCE, tile_width(rows)
        multiply = _by_lists(rows, sources, means, scales)
    else:
        shape = PARTNERS, tile_width(rows, 2048)
        multiply = _by_panels(rows, means, scales)
    scaled = loadings * scales[:, None]

    def correlate(partners: Genes, targets: slice) -> Doubles:
        block = multiply(partners, targets)
        if scaled.size:
            block -= (scaled[targets] @ scaled[partners].T).T
        return block

    return shape, correlate
