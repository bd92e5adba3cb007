"""Adaptive partitioning MI, with a thread for each pair.

Each gene has a bit set of samples for each interval of its first levels, so a cell's counts are
sums of popcounts. A deeper cell is counted among the samples of its ancestor at the last level.
The cuts, the test and the logarithms are the CPU's own code.
"""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymcp.gpu.runtime import (
    SIDE,
    Gpu,
    Kept,
    PairTiles,
    cuda,
    device_function,
    gpu_kernel,
    shared_with_cpu,
)
from pymcp.kernels import ranks
from pymcp.kernels.adaptive import deep_cells
from pymcp.kernels.adaptive.deep_cells import FOUR_PARTS, TWO_PARTS
from pymcp.kernels.adaptive.partners import exact_logarithms
from pymcp.kernels.ranks import Ranking

_NODES = 128  # Node 1 is the root, k has children 2k and 2k + 1, and the last half have none.
_STACK = 3 * 48  # Three cells for each of up to 2·log₂ N levels.
_WORD, _ONE = 64, np.uint64(1)  # A plain 1 is signed, and would make a word's type another.

find_cut, inverse_shares = shared_with_cpu(ranks.find_cut), shared_with_cpu(ranks.inverse_shares)
is_uneven, cell_term = shared_with_cpu(deep_cells.is_uneven), shared_with_cpu(deep_cells.cell_term)


@gpu_kernel
def cut_genes(genes: Any, n_samples: int, bounds: Any) -> None:
    """Write each node's interval of ranks, as nodes × 2 × genes."""
    gene, idle = cuda.grid(2)
    if gene >= bounds.shape[2] or idle:
        return
    ranking = Ranking(genes[0], genes[1], genes[2], genes[3], n_samples)
    bounds[1, 0, gene], bounds[1, 1, gene] = 0, n_samples
    for node in range(1, _NODES // 2):
        low, high = bounds[node, 0, gene], bounds[node, 1, gene]
        cut = find_cut(ranking, gene, low, high)
        bounds[2 * node, 0, gene], bounds[2 * node, 1, gene] = low, cut
        bounds[2 * node + 1, 0, gene], bounds[2 * node + 1, 1, gene] = cut, high


@gpu_kernel
def spread_ranks(genes: Any, by_sample: Any) -> None:
    """Write the ranks as samples × genes."""
    offsets, samples, run_starts, zero_starts = genes
    gene, idle = cuda.grid(2)
    if gene >= by_sample.shape[1] or idle:
        return
    for sample in range(len(by_sample)):
        by_sample[sample, gene] = zero_starts[gene]
    for entry in range(offsets[gene], offsets[gene + 1]):
        by_sample[samples[entry], gene] = run_starts[entry]


@gpu_kernel
def fill_sets(bounds: Any, by_sample: Any, sets: Any) -> None:
    """Write the bit sets, as nodes × words × genes."""
    gene, node = cuda.grid(2)
    if gene >= sets.shape[2] or not 0 < node < _NODES:
        return
    low, high = bounds[node, 0, gene], bounds[node, 1, gene]
    for word in range(sets.shape[1]):
        bits = np.uint64(0)
        for sample in range(_WORD * word, min(_WORD * (word + 1), len(by_sample))):
            if low <= by_sample[sample, gene] < high:
                bits |= _ONE << np.uint64(sample - _WORD * word)
        sets[node, word, gene] = bits


@device_function
def _count_by_sets(x_sets: Any, y_sets: Any, x: int, y: int, x_node: Any, y_node: Any) -> Any:
    both = x_only = y_only = np.int64(0)
    for word in range(x_sets.shape[1]):
        x_first, y_first = x_sets[2 * x_node, word, x], y_sets[2 * y_node, word, y]
        both += np.int64(cuda.popc(x_first & y_first))
        x_only += np.int64(cuda.popc(x_first & y_sets[2 * y_node + 1, word, y]))
        y_only += np.int64(cuda.popc(x_sets[2 * x_node + 1, word, x] & y_first))
    return both, x_only, y_only


@device_function
def _count_by_ranks(xs: Any, ys: Any, x: int, y: int, nodes: Any, x_cuts: Any, y_cuts: Any) -> Any:
    both = x_only = y_only = 0
    for word in range(xs[1].shape[1]):
        bits = xs[1][nodes[0], word, x] & ys[1][nodes[1], word, y]
        while bits:
            sample = _WORD * word + np.int64(cuda.popc(~bits & (bits - _ONE)))
            bits &= bits - _ONE
            x_rank, y_rank = xs[0][sample, x], ys[0][sample, y]
            if x_cuts[0] <= x_rank < x_cuts[2] and y_cuts[0] <= y_rank < y_cuts[2]:
                both += x_rank < x_cuts[1] and y_rank < y_cuts[1]
                x_only += x_rank < x_cuts[1] and y_rank >= y_cuts[1]
                y_only += x_rank >= x_cuts[1] and y_rank < y_cuts[1]
    return both, x_only, y_only


@gpu_kernel
def adaptive_pairs(x_genes: Any, y_genes: Any, log2: Any, rounding: float, out: Any) -> None:
    """Each side is a ranking's four arrays, its ranks by sample, its bit sets and gene numbers."""
    y, x = cuda.grid(2)
    if x >= out.shape[0] or y >= out.shape[1]:
        return
    n_samples = len(log2) - 1
    x_ranking = Ranking(x_genes[0], x_genes[1], x_genes[2], x_genes[3], n_samples)
    y_ranking = Ranking(y_genes[0], y_genes[1], y_genes[2], y_genes[3], n_samples)
    stack = cuda.local.array((_STACK, 7), np.int32)
    count = x_high = y_high = np.int64(n_samples)
    x_node = y_node = np.int64(1)
    x_low = y_low = np.int64(0)
    total, waiting, is_root = 0.0, 0, True
    while x_genes[6][x] != y_genes[6][y]:
        uneven, deep = False, x_node >= _NODES // 2
        if count > 2:
            x_cut, y_cut = (
                find_cut(x_ranking, x, x_low, x_high),
                find_cut(y_ranking, y, y_low, y_high),
            )
            if deep:
                both, x_only, y_only = _count_by_ranks(
                    (x_genes[4], x_genes[5]),
                    (y_genes[4], y_genes[5]),
                    x,
                    y,
                    (x_node, y_node),
                    (x_low, x_cut, x_high),
                    (y_low, y_cut, y_high),
                )
            else:
                both, x_only, y_only = _count_by_sets(x_genes[5], y_genes[5], x, y, x_node, y_node)
            parts = (
                np.int64(both),
                np.int64(x_only),
                np.int64(y_only),
                np.int64(count - both - x_only - y_only),
            )
            critical = FOUR_PARTS if x_cut < x_high and y_cut < y_high else TWO_PARTS
            x_shares, y_shares = (
                inverse_shares(x_low, x_cut, x_high),
                inverse_shares(y_low, y_cut, y_high),
            )
            uneven = is_root or is_uneven(parts, count, x_shares, y_shares, critical)
        if uneven:
            for part in range(4):
                if parts[part]:
                    x_side, y_side = part >> 1, part & 1
                    stack[waiting, 0] = parts[part]
                    stack[waiting, 1] = x_node if deep else 2 * x_node + x_side
                    stack[waiting, 2] = y_node if deep else 2 * y_node + y_side
                    stack[waiting, 3], stack[waiting, 4] = (
                        (x_cut, x_high) if x_side else (x_low, x_cut)
                    )
                    stack[waiting, 5], stack[waiting, 6] = (
                        (y_cut, y_high) if y_side else (y_low, y_cut)
                    )
                    waiting += 1
        else:
            total += cell_term(log2, count, x_high - x_low, y_high - y_low)
        if waiting == 0:
            break
        waiting, is_root = waiting - 1, False
        count, x_node, y_node = (
            np.int64(stack[waiting, 0]),
            np.int64(stack[waiting, 1]),
            np.int64(stack[waiting, 2]),
        )
        x_low, x_high = np.int64(stack[waiting, 3]), np.int64(stack[waiting, 4])
        y_low, y_high = np.int64(stack[waiting, 5]), np.int64(stack[waiting, 6])
    bits = total / n_samples + log2[n_samples]
    out[x, y] = bits if bits > 2 * rounding and x_genes[6][x] != y_genes[6][y] else 0.0


class AdaptiveTiles(PairTiles):
    def __init__(self, gpu: Gpu, ranking: Ranking) -> None:
        self.gpu, self.ranking, self.kept = gpu, ranking, Kept(gpu)
        self.log2, self.rounding = exact_logarithms(ranking.n_samples)
        side = min(max(2**24 // ranking.n_samples, 32), SIDE)  # Under 1 GB for a tile's genes.
        self.shape = side, side

    def _prepare(self, genes: NDArray[np.int64]) -> tuple[Any, ...]:
        ranking, gpu, n_samples = self.ranking, self.gpu, self.ranking.n_samples
        lengths = ranking.offsets[genes + 1] - ranking.offsets[genes]
        # Neighbouring genes' entries lie together, and go to the GPU without a copy on the host.
        runs = np.split(genes, np.flatnonzero(np.diff(genes) != 1) + 1)
        pieces = [slice(ranking.offsets[run[0]], ranking.offsets[run[-1] + 1]) for run in runs]
        entries = (
            array[pieces[0]] if len(pieces) == 1 else np.concatenate([array[p] for p in pieces])
            for array in (ranking.samples, ranking.run_starts)
        )
        offsets = np.append(0, np.cumsum(lengths))
        arrays = tuple(map(gpu.upload, (offsets, *entries, ranking.zero_starts[genes])))
        bounds = gpu.empty((_NODES, 2, len(genes)), np.int64)
        by_sample = gpu.empty((n_samples, len(genes)), np.uint32)
        sets = gpu.empty((_NODES, -(-n_samples // _WORD), len(genes)), np.uint64)
        gpu.launch(cut_genes, (len(genes), 1), arrays, n_samples, bounds)
        gpu.launch(spread_ranks, (len(genes), 1), arrays, by_sample)
        gpu.launch(fill_sets, (len(genes), _NODES), bounds, by_sample, sets)
        return *arrays, by_sample, sets, gpu.upload(genes)

    def on_gpu(self, sources: NDArray[np.int64], targets: slice) -> Any:
        x, y = (
            self.kept.get(genes.tobytes(), partial(self._prepare, genes))
            for genes in (sources, np.arange(targets.start, targets.stop))
        )
        log2 = self.kept.get("log2", lambda: self.gpu.upload(self.log2))
        out = self.gpu.empty((len(sources), targets.stop - targets.start), np.float32)
        self.gpu.launch(adaptive_pairs, out.shape[::-1], x, y, log2, self.rounding, out)
        return out
