"""Adaptive partitioning MI for a panel of partners against many genes.

The first levels of the partition are read from `joint_counts` tables and tested for 8 partners
at once. The few cells that go deeper are finished one at a time, from their own samples.

An interval that can't be cut has itself as first child and nothing as second, so both axes of a
cell are always at the same level.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pymcp.kernels.compiler import helper, kernel
from pymcp.kernels.joint_counts import BINS_PER_PLANE, PARTNERS, count_jointly, spread_bins
from pymcp.kernels.ranks import Ranking, entry_of, find_cut, inverse_shares, zero_count
from pymcp.kernels.scratch import aligned_zeros
from pymcp.kernels.simd import convert, from_bits, gather, load, lowest_bit, prefetch, select, splat, store, to_bits

# χ² at 5%, for four parts and for two, in thousandths so that even cuts are tested exactly.
FOUR_PARTS, TWO_PARTS = 7815.0, 3841.0
_LANES = 8


class Trees(NamedTuple):
    """The first levels of every gene's cuts. Node 1 is the root; k has children 2k and 2k + 1."""

    edges: NDArray[np.int64]  # Genes × the ranks that bound the deepest nodes, or bins.
    inverse_shares: NDArray[np.float64]  # Genes × nodes.
    log_widths: NDArray[np.float64]  # Genes × nodes.
    log2: NDArray[np.float64]  # This and the next are from `exact_logarithms`.
    rounding: float
    depth: int


class Panel(NamedTuple):
    """The partners, with one lane each in the last axis, and a tile's working arrays."""

    genes: NDArray[np.int64]
    ranks: NDArray[np.uint32]  # Partners × samples.
    bins: NDArray[np.uint8]
    planes: NDArray[np.uint8]
    edges: NDArray[Any]
    inverse_shares: NDArray[np.float64]
    log_widths: NDArray[np.float64]
    table: NDArray[Any]
    sums: NDArray[np.float64]
    cells: NDArray[np.int64]
    stored_by: NDArray[np.int32]  # Per sample, the last gene that marked it as non-zero.
    members: NDArray[np.uint32]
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
    count = np.uint16 if n_samples < 1 << 16 else np.uint32

    def by_lane(values: NDArray[Any], dtype: type) -> NDArray[Any]:
        lanes = aligned_zeros((values.shape[1], PARTNERS), dtype)
        lanes[:, : len(partners)] = values[partners].T
        return lanes

    # A spare lane has all samples in its first bin. Its counts must be sound: they index a table.
    edges = by_lane(trees.edges, count)
    edges[1:, len(partners) :] = n_samples
    return Panel(
        genes=np.resize(partners, PARTNERS),
        ranks=np.empty((len(partners), n_samples), np.uint32),
        bins=aligned_zeros((n_samples, PARTNERS), np.uint8),
        planes=aligned_zeros((n_bins // BINS_PER_PLANE, n_samples, 64), np.uint8),
        edges=edges,
        inverse_shares=by_lane(trees.inverse_shares[:, : 2 * n_bins], np.float64),
        log_widths=by_lane(trees.log_widths[:, : 2 * n_bins], np.float64),
        table=aligned_zeros((n_bins + 1, n_bins + 1, PARTNERS), count),
        sums=aligned_zeros((PARTNERS,), np.float64),
        cells=np.empty(2 * n_bins**2 * PARTNERS // _LANES, np.int64),
        stored_by=np.full(n_samples, -1, np.int32),
        members=np.empty((2, n_samples + 1), np.uint32),
        stack=np.empty((256, 6), np.int64),  # Three cells for each of up to 2·log₂ N levels.
    )


@kernel
def grow_trees(ranking: Ranking, trees: Trees) -> None:
    """Cut every gene down to the trees' depth."""
    n_bins = 1 << trees.depth
    for gene in range(len(trees.edges)):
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
                trees.log_widths[gene, 2 * node] = trees.log2[cut - low]
                trees.log_widths[gene, 2 * node + 1] = trees.log2[high - cut]
                node += 1


@kernel
def fill_panel(ranking: Ranking, trees: Trees, panel: Panel) -> None:
    """Write out the partners' ranks and bins for every sample."""
    for lane in range(len(panel.ranks)):
        gene = panel.genes[lane]
        edges, zero_start = trees.edges[gene], ranking.zero_starts[gene]
        if zero_count(ranking, gene):
            zero_bin = 0
            while edges[zero_bin + 1] <= zero_start:
                zero_bin += 1
            for sample in range(ranking.n_samples):
                panel.ranks[lane, sample] = zero_start
                panel.bins[sample, lane] = zero_bin
        stop = ranking.offsets[gene]
        for gene_bin in range(len(edges) - 1):
            start, stop = stop, entry_of(ranking, gene, edges[gene_bin + 1])
            for entry in range(start, stop):
                panel.ranks[lane, ranking.samples[entry]] = ranking.run_starts[entry]
                panel.bins[ranking.samples[entry], lane] = gene_bin
    spread_bins(panel.bins, panel.planes)


@helper
def is_uneven(parts: Any, total: Any, x_shares: Any, y_shares: Any, critical: Any) -> Any:
    """Test a cell's four counts by χ², for scalars or vectors, alike if x and y are swapped."""
    a, b, c, d = parts
    diagonal = a * a * (y_shares[0] * x_shares[0]) + d * d * (y_shares[1] * x_shares[1])
    across = b * b * (y_shares[1] * x_shares[0]) + c * c * (y_shares[0] * x_shares[1])
    return (diagonal + across) * 1000.0 > total * (total * 1000.0 + critical)


@helper
def _collect_members(ranking: Ranking, panel: Panel, x: int, lane: int, cell: Any) -> None:
    """List the two ranks of each of a cell's samples."""
    count, x_low, x_high, y_low, y_high = cell
    x_ranks, y_ranks, ranks = panel.members[0], panel.members[1], panel.ranks[lane]
    found = np.uint64(0)
    for entry in range(np.uint64(entry_of(ranking, x, x_low)), np.uint64(entry_of(ranking, x, x_high))):
        rank = ranks[ranking.samples[entry]]
        x_ranks[found], y_ranks[found] = ranking.run_starts[entry], rank
        found += np.uint64(np.uint32(rank - y_low) < np.uint32(y_high - y_low))
    if found == count:
        return
    # The others are zeros of x: find them among the partner's samples.
    first, last = ranking.offsets[x], ranking.offsets[x + 1]
    if last > first and panel.stored_by[ranking.samples[first]] != x:
        for entry in range(first, last):
            panel.stored_by[ranking.samples[entry]] = x
    y, member = panel.genes[lane], np.int64(found)
    for entry in range(entry_of(ranking, y, y_low), entry_of(ranking, y, y_high)):
        y_ranks[member] = ranking.run_starts[entry]
        member += panel.stored_by[ranking.samples[entry]] != x
    for zero in range(member, count):
        y_ranks[zero] = ranking.zero_starts[y]
    for zero in range(np.int64(found), count):
        x_ranks[zero] = ranking.zero_starts[x]


@helper
def _partition(keys: Any, others: Any, start: int, stop: int, cut: int) -> None:
    """Move the members whose key is below the cut to the front."""
    front = np.uint64(start)
    for member in range(np.uint64(start), np.uint64(stop)):
        key, other = keys[member], others[member]
        keys[member], others[member] = keys[front], others[front]
        keys[front], others[front] = key, other
        front += np.uint64(key < cut)


@helper
def _finish_cell(ranking: Ranking, log2: Any, panel: Panel, x: int, lane: int, cell: Any) -> Any:
    """Partition one cell to the end, and give its sum of c·log₂(c / (u·v))."""
    count, x_low, x_high, y_low, y_high = cell
    y, stack = panel.genes[lane], panel.stack
    x_ranks, y_ranks = panel.members[0], panel.members[1]
    start = waiting = 0
    total, collected = 0.0, False
    while True:
        uneven = False
        if count > 2:
            x_cut, y_cut = find_cut(ranking, x, x_low, x_high), find_cut(ranking, y, y_low, y_high)
            if x_cut < x_high or y_cut < y_high:
                if not collected:
                    _collect_members(ranking, panel, x, lane, cell)
                    collected = True
                x_first = y_first = both = 0
                for member in range(np.uint64(start), np.uint64(start + count)):
                    x_first += x_ranks[member] < x_cut
                    y_first += y_ranks[member] < y_cut
                    both += (x_ranks[member] < x_cut) & (y_ranks[member] < y_cut)
                parts = both, x_first - both, y_first - both, count - x_first - y_first + both
                uneven = is_uneven(
                    parts,
                    count,
                    inverse_shares(x_low, x_cut, x_high),
                    inverse_shares(y_low, y_cut, y_high),
                    FOUR_PARTS if x_cut < x_high and y_cut < y_high else TWO_PARTS,
                )
        if uneven:
            _partition(x_ranks, y_ranks, start, start + count, x_cut)
            _partition(y_ranks, x_ranks, start, start + x_first, y_cut)
            _partition(y_ranks, x_ranks, start + x_first, start + count, y_cut)
            for part in range(4):
                entry = stack[waiting]
                entry[0], entry[1] = start, parts[part]
                entry[2], entry[3] = (x_cut, x_high) if part & 2 else (x_low, x_cut)
                entry[4], entry[5] = (y_cut, y_high) if part & 1 else (y_low, y_cut)
                start += parts[part]
                waiting += parts[part] > 0
        else:
            total += count * (log2[count] - log2[x_high - x_low] - log2[y_high - y_low])
        if waiting == 0:
            return total
        waiting -= 1
        entry = stack[waiting]
        start, count = entry[0], entry[1]
        x_low, x_high, y_low, y_high = entry[2], entry[3], entry[4], entry[5]


@helper
def _unpack(cell: int) -> tuple[int, int, int, int]:
    """Give a queued cell's node of x, node of y, first lane, and the lanes that reach it."""
    return cell & 0xFF, (cell >> 8) & 0xFF, (cell >> 16) & 0xFF, cell >> 24


@helper
def _queue_parts(cells: Any, end: int, x_node: int, y_node: int, lane: int, cut: int) -> int:
    """Queue a cell's four parts, if it is cut in any lane, without a branch."""
    first = 2 * x_node | 2 * y_node << 8 | lane << 16 | cut << 24
    for part in range(4):
        cells[np.uint64(end + part)] = first + (part >> 1) + ((part & 1) << 8)
    return end + 4 * (cut != 0)


@helper
def _count(table: Any, corner: int, down: int, across: int) -> Any:
    below = load(table, corner + down + across, _LANES) - load(table, corner + down, _LANES)
    return below - (load(table, corner + across, _LANES) - load(table, corner, _LANES))


@helper
def _add_final(trees: Trees, panel: Panel, x: int, cell: int, counts: Any, logs: Any, final: int) -> None:
    x_node, y_node, lane, _ = _unpack(cell)
    log_areas = load(panel.log_widths, y_node * PARTNERS + lane, _LANES)
    terms = counts * (logs - log_areas - trees.log_widths[x, np.uint64(x_node)])
    sums = load(panel.sums, lane, _LANES)
    store(panel.sums, lane, select(from_bits(final, _LANES), sums + terms, sums))


@helper
def _sum_cells(ranking: Ranking, trees: Trees, panel: Panel, x: int) -> None:
    """Partition x with every partner, level by level, and leave each total in ``sums``."""
    table, cells, n_bins = panel.table, panel.cells, 1 << trees.depth
    row = (n_bins + 1) * PARTNERS
    x_inverse = trees.inverse_shares[x]
    store(panel.sums, 0, splat(0.0, PARTNERS))
    start = end = 0
    # A gene with itself would be the costliest pair of all, and is never wanted.
    partners = load(panel.genes, 0, PARTNERS)
    others = to_bits((partners < x) | (partners > x)) & ((1 << len(panel.ranks)) - 1)
    for lane in range(0, PARTNERS, _LANES):
        end = _queue_parts(cells, end, 1, 1, lane, (others >> lane) & ((1 << _LANES) - 1))
    for level in range(1, trees.depth):
        nodes, half = 1 << level, n_bins >> (level + 1)
        down, across = half * row, half * PARTNERS
        stop = end
        for position in range(np.uint64(start), np.uint64(stop)):
            x_node, y_node, lane, reached = _unpack(cells[position])
            corner = 2 * ((x_node - nodes) * down + (y_node - nodes) * across) + lane
            a, b = _count(table, corner, down, across), _count(table, corner + across, down, across)
            c = _count(table, corner + down, down, across)
            d = _count(table, corner + down + across, down, across)
            counts = a + b + c + d
            total = convert(counts, np.float64)
            x_shares = x_inverse[np.uint64(2 * x_node)], x_inverse[np.uint64(2 * x_node + 1)]
            y_shares = (
                load(panel.inverse_shares, 2 * y_node * PARTNERS + lane, _LANES),
                load(panel.inverse_shares, (2 * y_node + 1) * PARTNERS + lane, _LANES),
            )
            both_cut = y_shares[1] * x_shares[1] > 0.0
            critical = select(both_cut, splat(FOUR_PARTS, _LANES), TWO_PARTS)
            parts = (
                convert(a, np.float64),
                convert(b, np.float64),
                convert(c, np.float64),
                convert(d, np.float64),
            )
            uneven = is_uneven(parts, total, x_shares, y_shares, critical)
            cut = reached & to_bits(uneven & (counts > 2))
            _add_final(trees, panel, x, cells[position], total, gather(trees.log2, counts), reached ^ cut)
            end = _queue_parts(cells, end, x_node, y_node, lane, cut)
        start = stop
    edges = trees.edges[x]
    for position in range(start, end):
        x_node, y_node, lane, reached = _unpack(cells[position])
        x_bin, y_bin = x_node - n_bins, y_node - n_bins
        corner = x_bin * row + y_bin * PARTNERS + lane
        counts = _count(table, corner, row, PARTNERS)
        deep = reached & to_bits(counts > 2)
        total = convert(counts, np.float64)
        # log₂ c is c - 1 for the counts that end here, 1 and 2.
        _add_final(trees, panel, x, cells[position], total, total - 1.0, reached ^ deep)
        while deep:
            partner = lane + lowest_bit(deep)
            deep &= deep - 1
            count = np.int64(table[x_bin + 1, y_bin + 1, partner]) - np.int64(table[x_bin + 1, y_bin, partner])
            count -= np.int64(table[x_bin, y_bin + 1, partner]) - np.int64(table[x_bin, y_bin, partner])
            y_low, y_high = np.int64(panel.edges[y_bin, partner]), np.int64(panel.edges[y_bin + 1, partner])
            cell = count, edges[x_bin], edges[x_bin + 1], y_low, y_high
            panel.sums[partner] += _finish_cell(ranking, trees.log2, panel, x, partner, cell)


@helper
def _fetch_gene(ranking: Ranking, trees: Trees, gene: int) -> None:
    """Start fetching a gene's tree and first samples, which are too short for the processor to foresee."""
    for node in range(0, 2 << trees.depth, 8):
        prefetch(trees.inverse_shares[gene], node)
        prefetch(trees.log_widths[gene], node)
        prefetch(trees.edges[gene], node >> 1)
    for entry in range(ranking.offsets[gene], ranking.offsets[gene] + 320, 16):
        prefetch(ranking.samples, entry)
        prefetch(ranking.run_starts, entry)


@kernel
def adaptive_tile(
    ranking: Ranking,
    trees: Trees,
    panel: Panel,
    first_gene: int,
    out: NDArray[np.float32],
) -> None:
    """Fill ``out``, the genes from ``first_gene`` on × the partners' lanes, with MI in bits."""
    for row in range(len(out)):
        gene = first_gene + row
        _fetch_gene(ranking, trees, gene + 1 if row + 1 < len(out) else gene)
        count_jointly(ranking, gene, trees.edges[gene], panel.planes, panel.edges, panel.table)
        _sum_cells(ranking, trees, panel, gene)
        bits = load(panel.sums, 0, PARTNERS) / ranking.n_samples + trees.log2[ranking.n_samples]
        store(out, row * PARTNERS, convert(select(bits > 2 * trees.rounding, bits, 0.0), np.float32))
