"""B-spline MI (Daub et al. 2004)."""

import numpy as np

from pymcp.association.pairwise import Genes, fill_pairs
from pymcp.data.bands import Matrix
from pymcp.data.conditioning import Conditioning, Doubles
from pymcp.data.expression import Expression
from pymcp.execution.runner import Runner
from pymcp.kernels.bspline import AT_ONCE, LANES, Splines, bspline_tile, record_splines
from pymcp.kernels.scratch import aligned_zeros, in_lanes

_TILE = 128, 512  # Whole panels on any processor, so that a checkpoint fits them all.


def _bin_loadings(splines: Splines, genes: slice, conditioning: Conditioning) -> Doubles:
    """Give the loadings of each bin's weights, as genes × bins × rank."""
    bounds = splines.bounds[genes]
    n_groups = bounds.shape[1] - 1
    loadings = np.zeros((len(bounds), splines.totals.shape[1], conditioning.rank))
    for index in range(splines.order):
        of_groups = conditioning.loadings_between(
            bounds, splines.samples, splines.weights[:, index]
        )
        loadings[:, index : index + n_groups] += of_groups
    # A sample's weights sum to 1, so the zeros have what the constant has left.
    of_zeros = conditioning.constant - loadings.sum(axis=1)
    return loadings + splines.zero_weights[genes, :, None] * of_zeros[:, None]


def spline_weights(expression: Expression, bins: int, order: int, runner: Runner) -> Splines:
    offsets = np.append(0, np.cumsum(expression.detected()))
    ranges = np.column_stack(expression.ranges())
    array = runner.storage.array
    zero_weights, totals = array((2, expression.n_genes, bins), np.float64)
    conditioning = expression.conditioning
    rank = conditioning.rank if conditioning else 0
    splines = Splines(
        bounds=array((expression.n_genes, bins - order + 2), np.int64),
        samples=runner.values((offsets[-1],), np.uint32),
        weights=runner.values((offsets[-1], order + -order % AT_ONCE), np.float32),
        zero_weights=zero_weights,
        totals=totals,
        loadings=array((expression.n_genes, bins, rank), np.float32),
        order=order,
        n_samples=expression.n_samples,
    )

    def record(genes: slice) -> None:
        splines.bounds[genes] = offsets[genes, None]
        record_splines(splines, genes.start, *expression.packed(genes), ranges, np.empty(order))

    runner.update("Binning", expression.gene_bands(), record)
    if conditioning:

        def load(genes: slice) -> None:
            splines.loadings[genes] = _bin_loadings(splines, genes, conditioning)

        runner.update("Binning", expression.stored_bands(), load)
    return splines


def bspline_mi(
    expression: Expression, sources: Genes, runner: Runner, bins: int, order: int
) -> Matrix:
    splines = spline_weights(expression, bins, order, runner)
    if runner.gpu is not None:
        from pymcp.gpu.bspline import SplineTiles

        tiles = SplineTiles(runner.gpu, splines)
        return fill_pairs(
            "Mutual information", sources, expression.n_genes, tiles.shape, tiles, runner
        )

    def compute(partners: Genes, genes: slice) -> Matrix:
        partner_values = aligned_zeros((expression.n_samples, LANES), np.float32)
        joint = aligned_zeros((bins + AT_ONCE, LANES), np.float32)
        n_panels = -(-len(partners) // LANES)
        blocks = aligned_zeros((n_panels, genes.stop - genes.start, LANES), np.float32)
        for index, block in enumerate(blocks):
            panel = partners[index * LANES : (index + 1) * LANES]
            totals = in_lanes(splines.totals[panel], LANES, np.float32)
            loadings = in_lanes(splines.loadings[panel], LANES, np.float32)
            bspline_tile(
                splines, panel, totals, loadings, genes.start, partner_values, joint, block
            )
        return np.maximum(np.hstack(list(blocks)).T[: len(partners)], 0)

    return fill_pairs("Mutual information", sources, expression.n_genes, _TILE, compute, runner)
