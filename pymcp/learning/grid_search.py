"""The AUPRC of many ensembles on labelled pairs, without computing any of their networks."""

import itertools
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pymcp.data.bands import Matrix, bands, each_band, release, split
from pymcp.data.tiles import Tile
from pymcp.data.tiles import grid as tile_grid
from pymcp.evaluation.curves import average_precision
from pymcp.evaluation.pairs import NEGATIVE, POSITIVE
from pymcp.execution.runner import Runner
from pymcp.kernels.ratios import (
    LANES,
    N_BUCKETS,
    Bins,
    bin_negatives,
    stack,
    sum_ratios,
    write_pair_scores,
)
from pymcp.networks.network import Network
from pymcp.scores.mcp import fallbacks
from pymcp.scores.zscores import z_lines

# These pairs stay in a core's fastest cache while the counts of these points stay in its second.
_PAIRS_AT_ONCE = 1024
_POINTS_AT_ONCE = 3


def simplex(length: int, step: float) -> NDArray[np.int64]:
    """List the ways to share 1 / step parts among the lengths, but for all to the direct weight."""
    parts = round(1 / step)
    bars = np.array(list(itertools.combinations(range(parts + length - 1), length - 1)))
    return np.diff(bars, prepend=-1, append=parts + length - 1)[:-1] - 1


class Sample(NamedTuple):
    """Labelled pairs, the positives first, and each class fold by fold."""

    stacked: Matrix  # Layers × pairs.
    ends: NDArray[np.uint32]  # Each pair's row, and its column counted on from the last row.
    sizes: NDArray[np.int64]  # Positives and negatives × folds.


def assign_folds(labels: NDArray[np.int8], n_folds: int, seed: int) -> NDArray[np.int8]:
    """Give each pair a random fold, and every fold an equal share of the positives."""
    rng = np.random.default_rng(seed)
    folds = rng.integers(n_folds, size=labels.shape, dtype=np.int8)
    positives = np.flatnonzero(labels == POSITIVE)
    folds.flat[positives] = rng.permutation(len(positives)) % n_folds
    return folds


class GridSearch:
    """Scores the points of a grid, each a row of coefficients for the layers η₁ = W, η₂, …"""

    def __init__(
        self, weights: Network, layers: Sequence[Matrix], parts: NDArray[np.int64], runner: Runner
    ) -> None:
        self.weights = weights
        self.layers = layers
        self.runner = runner
        self.grid = parts / parts[0].sum()
        stand_ins = fallbacks(weights, layers, self.grid, runner)
        self.fallbacks = np.ones(len(parts)) if stand_ins is None else stand_ins
        # Where every pair has a path, a₁ leaves the plain ranking as it is.
        shapes = parts[:, 1:] // np.gcd.reduce(parts[:, 1:], axis=1, keepdims=True)
        _, first, alike = np.unique(shapes, axis=0, return_index=True, return_inverse=True)
        self.ranks_like = first[alike] if stand_ins is None else np.arange(len(parts))

    def gather(self, labels: NDArray[np.int8], folds: NDArray[np.int8], n_folds: int) -> Sample:
        classes = POSITIVE, NEGATIVE
        sizes = np.zeros((2, n_folds), np.int64)
        for band in each_band(labels):
            sizes += [
                np.bincount(folds[band][labels[band] == c], minlength=n_folds) for c in classes
            ]
        padded = int(sizes.sum()) + LANES
        stacked = self.runner.storage.matrix((len(self.layers), padded))
        ends = self.runner.storage.matrix((2, padded), np.uint32)

        def copy(_: None) -> None:
            cursors = (np.cumsum(sizes) - sizes.ravel()).reshape(sizes.shape)
            for band in each_band(*self.layers):
                for kind, label in enumerate(classes):
                    labelled = np.flatnonzero(labels[band] == label)
                    their_folds = folds[band].take(labelled)
                    for fold in range(n_folds):
                        chosen = labelled.compress(their_folds == fold)
                        place = slice(cursors[kind, fold], cursors[kind, fold] + len(chosen))
                        cursors[kind, fold] = place.stop
                        stacked[:, place] = [layer[band].take(chosen) for layer in self.layers]
                        rows, columns = np.divmod(chosen.astype(np.uint32), labels.shape[1])
                        ends[:, place] = rows + band.start, columns + len(labels)
                self.runner.storage.release()

        self.runner.update("Known pairs", [None], copy)
        return Sample(stacked, ends, sizes)

    @cached_property
    def _z_lines(self) -> NDArray[np.float64]:
        """Points × the slope and offset of z × the rows, then the columns."""

        def along(axis: int) -> NDArray[np.float64]:
            n_lines = self.weights.shape[axis]
            length = self.weights.shape[1 - axis]
            moments = self.runner.storage.array((n_lines, len(self.grid) * 2), np.float64)

            def compute(tile: Tile) -> NDArray[np.float64]:
                stacks = stack([layer.swapaxes(0, axis)[tile.rows] for layer in self.layers])
                sums = np.zeros((len(stacks), len(self.grid), 2))
                sum_ratios(stacks, self.grid, self.fallbacks, sums)
                return sums.reshape(len(stacks), -1)

            tiles = [Tile(lines, slice(None)) for lines in bands((n_lines, length), 1 << 16)]
            self.runner.fill("Stouffer backgrounds", moments, tiles, compute)
            return z_lines(self.weights, axis, moments.reshape(n_lines, -1, 2))

        rows = along(0)
        lines = np.vstack([rows, along(1) if self.weights.directed else rows])
        return np.ascontiguousarray(np.moveaxis(lines, 0, -1))

    def areas(
        self, sample: Sample, *, stouffer: bool, points: NDArray[np.int64] | None = None
    ) -> NDArray[np.float64]:
        """Give each point's AUPRC on all pairs, then without each fold, then on each fold."""
        points = np.arange(len(self.grid)) if points is None else points
        distinct, place = np.unique(
            points if stouffer else self.ranks_like[points], return_inverse=True
        )
        lines = self._z_lines if stouffer else np.empty((len(self.grid), 0, 0))
        n_folds, n_positives = sample.sizes.shape[1], int(sample.sizes[0].sum())
        starts = n_positives + np.cumsum(sample.sizes[1]) - sample.sizes[1]
        chunks = np.array(
            [
                (fold, starts[fold] + part.start, part.stop - part.start)
                for fold in range(n_folds)
                for part in split(sample.sizes[1, fold], _PAIRS_AT_ONCE)
            ]
        )
        positive_folds = np.repeat(np.arange(n_folds), sample.sizes[0])
        width = n_positives + LANES - n_positives % LANES

        at_once = self.runner.storage.reads_between_releases(
            sample.stacked, sample.ends, bytes_each=4 * _PAIRS_AT_ONCE * (len(self.layers) + 2)
        )

        def compute(tile: Tile) -> NDArray[np.float64]:
            chosen = distinct[tile.rows]
            bins = Bins(
                thresholds=np.full((len(chosen), width), np.inf, np.float32),
                spans=np.empty((len(chosen), 2), np.float32),
                firsts=np.zeros((len(chosen), N_BUCKETS), np.uint32),
                counts=np.zeros((len(chosen), n_folds, width), np.uint32),
            )
            positives = np.zeros(bins.counts.shape)
            scores = np.empty(width, np.float32)
            for row, point in enumerate(chosen):
                arguments = self.grid[point], self.fallbacks[point], lines[point]
                write_pair_scores(sample.stacked, sample.ends, *arguments, scores)
                thresholds, steps = np.unique(scores[:n_positives], return_inverse=True)
                bins.thresholds[row, : len(thresholds)] = thresholds
                bins.spans[row] = thresholds[[0, -1]]
                # A positive reaches its own threshold, and all below it.
                cells = positive_folds * width + steps + 1
                positives[row].flat = np.bincount(cells, minlength=n_folds * width)
            arguments = self.grid[chosen], self.fallbacks[chosen], lines[chosen]
            scratch = np.empty(_PAIRS_AT_ONCE, np.float32), np.empty(_PAIRS_AT_ONCE, np.uint32)
            for some in split(len(chunks), at_once):
                bins.firsts.fill(0)  # The kernel counts them anew.
                bin_negatives(sample.stacked, sample.ends, chunks[some], *arguments, bins, *scratch)
                release(sample.stacked, sample.ends)
            negatives = np.cumsum(_with_and_without(bins.counts), axis=-1, dtype=np.float64)
            return np.asarray(average_precision(_with_and_without(positives), negatives))

        areas = self.runner.storage.array((len(distinct), 1 + 2 * n_folds), np.float64)
        tiles = tile_grid(areas.shape, _POINTS_AT_ONCE, areas.shape[1])
        self.runner.fill("Ensemble search", areas, tiles, compute)
        return areas[place]


def _with_and_without(counts: NDArray[np.generic]) -> NDArray[np.float64]:
    """Turn counts by fold into all, all but each, and each; and put the best scores first."""
    by_fold = counts[:, :, ::-1].astype(np.float64)
    total = by_fold.sum(axis=1, keepdims=True)
    return np.concatenate([total, total - by_fold, by_fold], axis=1)
