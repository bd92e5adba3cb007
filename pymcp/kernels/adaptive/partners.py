"""What adaptive MI prepares: each gene's first cuts, and a panel of partners."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pymcp.kernels.adaptive.joint_counts import PARTNERS, planes_shape, spread_bins
from pymcp.kernels.compiler import kernel
from pymcp.kernels.ranks import Ranking, entry_of, find_cut, inverse_shares, zero_count
from pymcp.kernels.scratch import aligned_zeros, in_lanes

LANES = 16  # The partners that are tested at once.
WINDOW = 64  # The members of a deep cell that are compared with a cut at once.


class Trees(NamedTuple):
    """The first levels of every gene's cuts. Node 1 is the root; k has children 2k and 2k + 1."""

    edges: NDArray[np.int64]  # Genes × the ranks that bound the deepest nodes, or bins.
    inverse_shares: NDArray[np.float64]  # Genes × nodes.
    log_shares: NDArray[np.float64]  # Genes × nodes: log₂ of a node's width, less its parent's.
    log2: NDArray[np.float64]  # This and the next are from `exact_logarithms`.
    rounding: float
    count_terms: NDArray[np.float64]  # c·log₂ c.
    sets: NDArray[np.uint64]  # Of `bit_sets`, or empty.
    depth: int


class Panel(NamedTuple):
    """The partners, with one lane each in the last axis, and a tile's working arrays."""

    genes: NDArray[np.int64]
    n_partners: int
    ranks: NDArray[np.uint32]  # This and the next are samples × partners.
    bins: NDArray[np.uint8]
    planes: NDArray[np.uint8]
    edges: NDArray[Any]
    inverse_shares: NDArray[np.float64]
    rough_shares: NDArray[np.float32]  # The same in single precision.
    log_shares: NDArray[np.float64]
    table: NDArray[Any]
    sums: NDArray[np.float64]
    tested: NDArray[np.int64]  # The cells that are reached in some lane, a slot for each.
    parts: NDArray[Any]  # For each slot, the counts of four parts × lanes.
    cells: NDArray[np.int64]  # The slots that are cut in some lane.
    cuts: NDArray[np.uint32]  # The places in `parts` of the lanes that are cut.
    inside: NDArray[np.uint64]  # The set of one cell's samples.
    deep: NDArray[np.int64]  # Per bin of x, a bit for each bin of y whose cell goes deeper.
    listed: NDArray[np.int64]  # Of one row's deep cells: lane, bin of y, first member and count.
    wanted: NDArray[np.uint8]  # The lowest and highest of their bins.
    next_member: NDArray[np.uint64]  # Per bin of y.
    hits: NDArray[np.int64]
    stored_by: NDArray[np.int32]  # Per sample, the last gene that marked it as non-zero.
    members: NDArray[np.uint32]  # Their ranks in x, and in y.
    stack: NDArray[np.int64]


def exact_logarithms(n_samples: int) -> tuple[NDArray[np.float64], float]:
    """Give log₂ of 0 … N (0 for 0), and the step to which they are rounded.

    With this step every sum of count × logarithm is exact in double precision, so that MI is the
    same whichever gene comes first and in whatever order the cells are added.
    """
    step = 2.0 ** (n_samples.bit_length() - 46)
    return np.round(np.log2(np.maximum(np.arange(n_samples + 1), 1)) / step) * step, step


def new_panel(trees: Trees, partners: NDArray[np.int64], n_samples: int) -> Panel:
    """Allocate a panel for up to 32 partners."""
    n_bins = 1 << trees.depth
    n_cells = (n_bins**2 // 3 + 1) * PARTNERS // LANES
    count = np.uint16 if n_samples < 1 << 16 else np.uint32

    def by_lane(values: NDArray[Any], dtype: type) -> NDArray[Any]:
        return in_lanes(values[partners], PARTNERS, dtype)

    # A spare lane has all samples in its first bin. Its counts must be sound: they index a table.
    edges = by_lane(trees.edges, count)
    edges[1:, len(partners) :] = n_samples
    return Panel(
        genes=np.resize(partners, PARTNERS),
        n_partners=len(partners),
        ranks=aligned_zeros((n_samples, PARTNERS), np.uint32),
        bins=aligned_zeros((n_samples, PARTNERS), np.uint8),
        planes=aligned_zeros(planes_shape(n_samples, n_bins), np.uint8),
        edges=edges,
        inverse_shares=by_lane(trees.inverse_shares[:, : 2 * n_bins], np.float64),
        rough_shares=by_lane(trees.inverse_shares[:, : 2 * n_bins], np.float32),
        log_shares=by_lane(trees.log_shares[:, : 2 * n_bins], np.float64),
        table=aligned_zeros((n_bins + 1, n_bins + 1, PARTNERS), count),
        sums=aligned_zeros((PARTNERS,), np.float64),
        tested=np.empty(n_cells, np.int64),
        cells=np.empty(n_cells, np.int64),
        parts=aligned_zeros((n_cells * 4 * LANES,), count),
        cuts=np.empty(n_cells * LANES, np.uint32),
        inside=aligned_zeros(trees.sets.shape[2:], np.uint64),
        deep=aligned_zeros((n_bins, PARTNERS), np.int64),
        listed=np.empty((n_bins * PARTNERS, 4), np.int64),
        wanted=np.empty((2, PARTNERS), np.uint8),
        next_member=np.zeros((n_bins, PARTNERS), np.uint64),
        hits=np.empty(n_samples + 1, np.int64),
        stored_by=np.full(n_samples, -1, np.int32),
        members=np.empty((2, 1 + PARTNERS * n_samples + WINDOW), np.uint32),
        stack=np.empty((256, 8), np.int64),  # Three cells for each of up to 2·log₂ N levels.
    )


@kernel
def grow_trees(ranking: Ranking, trees: Trees, first_gene: int, last_gene: int) -> None:
    """Cut some genes down to the trees' depth."""
    n_bins = 1 << trees.depth
    for gene in range(first_gene, last_gene):
        edges = trees.edges[gene]
        edges[0], edges[n_bins] = 0, ranking.n_samples
        node = 1
        for level in range(trees.depth):
            span = n_bins >> level
            for first in range(0, n_bins, span):
                low, high = edges[first], edges[first + span]
                cut = edges[first + span // 2] = find_cut(ranking, gene, low, high)
                shares = inverse_shares(low, cut, high)
                trees.inverse_shares[gene, 2 * node] = shares[0]
                trees.inverse_shares[gene, 2 * node + 1] = shares[1]
                trees.log_shares[gene, 2 * node] = trees.log2[cut - low] - trees.log2[high - low]
                trees.log_shares[gene, 2 * node + 1] = (
                    trees.log2[high - cut] - trees.log2[high - low]
                )
                node += 1


@kernel
def fill_panel(ranking: Ranking, trees: Trees, panel: Panel) -> None:
    """Write out the partners' ranks and bins for every sample."""
    for lane in range(panel.n_partners):
        gene = panel.genes[lane]
        edges, zero_start = trees.edges[gene], ranking.zero_starts[gene]
        if zero_count(ranking, gene):
            zero_bin = 0
            while edges[zero_bin + 1] <= zero_start:
                zero_bin += 1
            for sample in range(ranking.n_samples):
                panel.ranks[sample, lane] = zero_start
                panel.bins[sample, lane] = zero_bin
        stop = ranking.offsets[gene]
        for gene_bin in range(len(edges) - 1):
            start, stop = stop, entry_of(ranking, gene, edges[gene_bin + 1])
            for entry in range(start, stop):
                panel.ranks[ranking.samples[entry], lane] = ranking.run_starts[entry]
                panel.bins[ranking.samples[entry], lane] = gene_bin
    spread_bins(panel.bins, panel.planes)
