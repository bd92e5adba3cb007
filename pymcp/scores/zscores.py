"""Stouffer and CLR: each score against the background of its row and its column."""

from dataclasses import replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from pymcp.data.bands import Matrix, bands, each_band, split
from pymcp.execution.runner import Runner
from pymcp.kernels.zscores import add_moments, write_z
from pymcp.networks.network import Network

Doubles = NDArray[np.float64]
_BAND = 1 << 20  # Large, since the kernels make no temporaries.


def z_lines(network: Network, axis: int, moments: Doubles, moderation: float = 0) -> Doubles:
    """Turn sums and sums of squares (last axis) into the slope and offset of z = slope·x - offset.

    A square network leaves out the self-pairs and takes the sample sd; any other takes whole rows
    and columns and the population sd. Where the sd is 0, so is z. ``moderation`` adds that share
    of the median variance to each, so that a gene with uniformly weak scores can't stand out.
    """
    count = network.shape[1 - axis] - network.is_square
    sums, squares = np.moveaxis(moments, -1, 0)
    means = sums / max(count, 1)
    spread = squares - sums * means
    varies = spread > 1e-13 * squares  # Anything less is rounding.
    variances = spread / max(count - network.is_square, 1)
    if moderation and varies.any():
        variances += moderation * np.median(variances[varies])
    slopes = np.divide(1, np.sqrt(np.abs(variances)), out=np.zeros_like(sums), where=varies)
    return np.stack([slopes, slopes * means], axis=-1)


def _block(network: Network, band: slice) -> Matrix:
    return np.require(network.scores[band], np.float32, ["C", "W"])


def _backgrounds(network: Network, runner: Runner) -> tuple[Doubles, Doubles]:
    """Give the `z_lines` of the rows and of the columns."""
    every_band, own_columns = bands(network.shape, _BAND), network.source_columns

    def measure(group: list[slice]) -> tuple[list[Doubles], Doubles]:
        of_rows = [np.zeros((band.stop - band.start, 2)) for band in group]
        of_columns = np.zeros((2, network.shape[1] * network.directed))
        for band, moments in zip(each_band(network.scores, chosen=group), of_rows, strict=True):
            add_moments(_block(network, band), own_columns[band], moments, of_columns)
        return of_rows, of_columns

    groups = [every_band[some] for some in split(len(every_band), -(-len(every_band) // 32))]
    of_rows, of_columns = zip(*runner.collect("Backgrounds", groups, measure), strict=True)
    rows = z_lines(network, 0, np.vstack([band for group in of_rows for band in group]))
    if not network.directed:
        return rows, rows
    return rows, z_lines(network, 1, np.sum(of_columns, axis=0).T)


def combine_z(
    network: Network,
    method: Literal["stouffer", "clr"],
    runner: Runner,
    out: Matrix | None = None,
) -> Matrix:
    """Combine each pair's z-scores within its row and within its column."""
    rows, columns = _backgrounds(network, runner)
    columns = columns.T.copy()
    scores = runner.storage.matrix(network.shape) if out is None else out

    def write(band: slice) -> None:
        write_z(_block(network, band), rows[band], columns, method == "clr", scores[band])
        scores[band][network.self_pairs(band)] = 0

    runner.update("Z-scores", bands(network.shape, _BAND), write)
    return scores


def stouffer_network(given: Network, runner: Runner) -> Network:
    network = given.rescored(combine_z(given, "stouffer", runner), method="stouffer")
    return replace(network, basis=given.basis)  # Its paths are still those of the given scores.


def clr_network(weights: Network, runner: Runner) -> Network:
    return weights.rescored(combine_z(weights, "clr", runner), method="clr")
