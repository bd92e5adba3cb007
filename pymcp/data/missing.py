"""Missing and infinite expression values, which are never passed over silently."""

from typing import Any

import numpy as np

from pymcp.data.expression import Expression
from pymcp.messages import InputError, counted, log


def settle_missing(expression: Expression, missing: str) -> Expression:
    """Refuse, drop or impute missing values as the user chose. Infinite ones are always refused."""
    low, high = expression.ranges()
    affected = np.flatnonzero(~(np.isfinite(low) & np.isfinite(high)))
    if not len(affected):
        return expression
    suspect = expression.select_genes(affected).held()
    stored = suspect.stored
    places = np.flatnonzero(~np.isfinite(stored))
    if suspect.is_sparse:
        rows = np.searchsorted(suspect.by_gene.indptr, places, side="right") - 1
        samples = suspect.by_gene.indices[places]
    else:
        rows, samples = np.divmod(places, expression.n_samples)
    genes = affected[rows]

    def describe(which: np.ndarray, kind: str) -> str:
        gene, sample = expression.genes[genes[which[0]]], expression.samples[samples[which[0]]]
        return f"{counted(len(which), kind + ' value')}, first gene {gene!r} in sample {sample!r}"

    infinite = np.flatnonzero(np.isinf(stored[places]))
    if infinite.size:
        raise InputError(f"{describe(infinite, 'infinite')}; was a logarithm taken of 0?")
    bad_genes, bad_samples = np.unique(genes), np.unique(samples)
    if missing == "error":
        raise InputError(
            f"{describe(np.arange(len(places)), 'missing (NA or NaN)')}; choose "
            f'`missing="drop_genes"` ({len(bad_genes):,} of {expression.n_genes:,}), '
            f'`missing="drop_samples"` ({len(bad_samples):,} of {expression.n_samples:,}) '
            'or `missing="impute"`'
        )
    if missing == "drop_genes":
        log.warning(f"Dropped {counted(len(bad_genes), 'gene')} with missing values")
        return expression.select_genes(np.setdiff1d(np.arange(expression.n_genes), bad_genes))
    if missing == "drop_samples":
        log.warning(f"Dropped {counted(len(bad_samples), 'sample')} with missing values")
        return expression.select_samples(np.setdiff1d(np.arange(expression.n_samples), bad_samples))
    medians = np.zeros(expression.n_genes)
    for gene in bad_genes:
        present = expression.dense([gene])
        present = np.sort(present[~np.isnan(present)])
        # The lower median is one of the gene's values, so counts stay counts.
        medians[gene] = present[(len(present) - 1) // 2] if len(present) else 0

    def impute(block: Any, band: slice) -> Any:
        if not expression.is_sparse:
            return np.where(np.isnan(block), medians[band, None], block)
        return np.where(
            np.isnan(block.data), medians[band].repeat(np.diff(block.indptr)), block.data
        )

    log.warning(f"Imputed {counted(len(places), 'missing value')} with their genes' medians")
    return expression.revalued("Imputing", impute, stored.dtype)
