"""Ranking each gene's samples."""

import numpy as np

from pymcp.data.expression import Expression
from pymcp.execution.runner import Runner
from pymcp.kernels.ranks import Ranking, record_ranks, write_mean_ranks


def rank_genes(expression: Expression, runner: Runner) -> Ranking:
    offsets = np.append(0, np.cumsum(expression.detected()))
    samples, run_starts = runner.storage.array((2, offsets[-1]), np.uint32)
    zero_starts = runner.storage.array((expression.n_genes,), np.int64)
    ranking = Ranking(offsets, samples, run_starts, zero_starts, expression.n_samples)

    def rank(genes: slice) -> None:
        values, samples = expression.packed(genes)
        record_ranks(ranking, genes.start, values, samples, np.argsort(values, axis=1))

    runner.sweep("Ranking", expression.gene_bands(), rank)
    return ranking


def mean_ranks(expression: Expression, runner: Runner) -> Expression:
    """Replace values by their mean ranks, shifted so that zeros stay zeros."""
    ranking = rank_genes(expression, runner)
    stored = runner.storage.array(expression.stored.shape, np.float64)

    def transform(genes: slice) -> None:
        ranks = np.zeros((genes.stop - genes.start, expression.n_samples))
        write_mean_ranks(ranking, genes.start, ranks)
        if expression.is_sparse:
            values, samples = expression.packed(genes)
            entries = slice(ranking.offsets[genes.start], ranking.offsets[genes.stop])
            stored[entries] = np.take_along_axis(ranks, samples, axis=1)[values != 0]
        else:
            stored.reshape(expression.by_gene.shape)[genes] = ranks

    runner.sweep("Ranking", expression.gene_bands(), transform)
    return expression.with_stored(stored)
