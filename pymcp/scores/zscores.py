"""Stouffer and CLR: each score against the background of its row and its column."""

from collections.abc import Callable, Iterator
from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from pymcp.data.bands import bands, release
from pymcp.data.network import Matrix, Network
from pymcp.execution.runner import Resources, Runner, running
from pymcp.scores.weights import as_weights, by_bands, whole_network

Doubles = NDArray[np.float64]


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


def _block(network: Network, band: slice) -> Doubles:
    block = network.scores[band].astype(np.float64)
    block[network.self_pairs(band)] = 0
    return block


def _backgrounds(network: Network, moderation: float, runner: Runner) -> tuple[Doubles, Doubles]:
    """Give the `z_lines` of the rows and of the columns."""
    every_band = bands(network.shape, 1 << 16)

    def measure(group: list[slice]) -> tuple[list[Doubles], Doubles]:
        of_rows, of_columns = [], np.zeros((network.shape[1], 2))
        for band in group:
            block = _block(network, band)
            of_rows.append(
                np.column_stack([block.sum(axis=1), np.einsum("ij,ij->i", block, block)])
            )
            if network.directed:
                of_columns += np.column_stack(
                    [block.sum(axis=0), np.einsum("ij,ij->j", block, block)]
                )
            release(network.scores)
        return of_rows, of_columns

    size = -(-len(every_band) // 32)
    groups = [every_band[start : start + size] for start in range(0, len(every_band), size)]
    of_rows, of_columns = zip(*runner.collect("Backgrounds", groups, measure), strict=True)
    rows = z_lines(network, 0, np.vstack([band for group in of_rows for band in group]), moderation)
    if not network.directed:
        return rows, rows
    return rows, z_lines(network, 1, np.sum(of_columns, axis=0), moderation)


def combine_z(
    network: Network,
    combine: Callable[[Doubles, Doubles], Doubles],
    runner: Runner,
    out: Matrix | None = None,
    moderation: float = 0,
) -> Matrix:
    """Combine each pair's z-scores within its row and within its column."""
    rows, columns = _backgrounds(network, moderation, runner)
    column_slopes, column_offsets = columns.T.copy()

    def parts(band: slice) -> Iterator[Doubles]:
        for row in range(band.start, band.stop, height := max(1, (1 << 14) // network.shape[1])):
            part = slice(row, min(row + height, band.stop))  # Doubles, yet still in the cache.
            block = network.scores[part].astype(np.float64)
            in_row = block * rows[part, :1] - rows[part, 1:]
            yield combine(in_row, block * column_slopes - column_offsets)

    def compute(band: slice) -> Matrix:
        block = np.concatenate(list(parts(band)), dtype=np.float32)
        block[network.self_pairs(band)] = 0
        return block

    return by_bands("Z-scores", network.shape, compute, runner, out=out)


def mean_z(in_row: Doubles, in_column: Doubles) -> Doubles:
    return (in_row + in_column) * 0.5**0.5


def positive_length(in_row: Doubles, in_column: Doubles) -> Doubles:
    return np.sqrt(np.maximum(in_row, 0) ** 2 + np.maximum(in_column, 0) ** 2)


def stouffer(network: Any, **resources: Unpack[Resources]) -> Network:
    """Score each pair by (z_row + z_column) / √2.

    ``network`` is a `Network`, DataFrame, square array or file of any scores.
    """
    with running(resources) as runner:
        given = whole_network(network, runner)
        return given.rescored(combine_z(given, mean_z, runner), method="stouffer")


def clr(mi: Any, **resources: Unpack[Resources]) -> Network:
    """Score each pair by √(max(z_row, 0)² + max(z_column, 0)²), as minet's CLR does.

    ``mi`` holds weights, as for `mcp`.
    """
    with running(resources) as runner:
        weights = as_weights(mi, runner)
        return weights.rescored(combine_z(weights, positive_length, runner), method="clr")
