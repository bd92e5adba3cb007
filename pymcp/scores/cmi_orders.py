"""One order of a CMI network: each linked pair's largest MI given sets of common neighbours."""

import math
from collections.abc import Callable
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pymcp.association.correlation import gaussian_mi
from pymcp.data.bands import Matrix, bands, is_on_disk, release, split
from pymcp.data.tiles import Tile, grid
from pymcp.execution.runner import Runner
from pymcp.kernels.cmi import (
    LEAST_VARIANCE,
    PANEL,
    Graph,
    Neighbours,
    any_order_rows,
    count_common,
    first_order_panel,
)
from pymcp.kernels.scratch import aligned_zeros
from pymcp.machine import check_room
from pymcp.messages import InputError, time_text
from pymcp.networks.network import Network
from pymcp.scores.among_sources import merge_directions
from pymcp.scores.panels import Panels

_SECONDS_PER_TEST = 2e-9  # On one core.
_ROWS_BETWEEN_RELEASES = 8


class State(NamedTuple):
    """A CMI network between two orders."""

    network: Network  # Its scores are the values, which each order overwrites.
    linked: NDArray[np.bool_]
    correlations: NDArray[np.float64]


def _updated(values: Matrix, best: NDArray[np.float64]) -> Matrix:
    """Take the new value of each pair that has one."""
    values, tested = values.copy(), best >= 0
    values[tested] = gaussian_mi(best[tested])
    return values


def _usable(state: State, index: Any) -> NDArray[np.bool_]:
    """Mark the links along which one gene can be a condition for the other."""
    return state.linked[index] & (state.correlations[index] ** 2 < 1 - LEAST_VARIANCE)


def _list_neighbours(state: State, runner: Runner) -> Neighbours:
    columns = slice(None) if state.network.is_square else state.network.source_columns
    every_band = bands(state.network.shape)
    degrees = runner.collect(
        "Neighbours", every_band, lambda band: _usable(state, (band, columns)).sum(axis=1)
    )
    offsets = np.append(0, np.cumsum(np.concatenate(degrees)))
    conditions = runner.storage.matrix((offsets[-1],), np.uint32)
    correlations = runner.storage.matrix((offsets[-1],), np.float64)

    def record(band: slice) -> None:
        usable = _usable(state, (band, columns))
        entries = slice(offsets[band.start], offsets[band.stop])
        places = np.flatnonzero(usable)
        conditions[entries] = places % usable.shape[1]
        correlations[entries] = state.correlations[band, columns].take(places)

    runner.update("Neighbours", every_band, record)
    return Neighbours(offsets, conditions, correlations)


def _read_tile(matrix: NDArray[Any], tile: Tile) -> NDArray[Any]:
    """Give ``matrix[tile]``. On disk its rows lie far apart, and each takes whole pages."""
    if not is_on_disk(matrix):
        return matrix[tile]
    rows = np.arange(len(matrix))[tile.rows]
    parts = []
    for some in split(len(rows), _ROWS_BETWEEN_RELEASES):
        parts.append(matrix[rows[some], tile.columns])
        release(matrix)
    return np.vstack(parts)


def first_order(state: State, runner: Runner) -> None:
    """Order 1 of the stable sweep, which has the shape of a matrix product."""
    neighbours = _list_neighbours(state, runner)
    values = state.network.scores
    # Every tile reads all the lists, so those on disk are let go of along the way.
    entries_at_once = runner.storage.reads_between_releases(
        neighbours.conditions, neighbours.correlations, bytes_each=12
    )

    def on_cpu(
        active_rows: NDArray[np.int64], correlations: Any, gains: Any
    ) -> NDArray[np.float64]:
        best = aligned_zeros((len(active_rows), PANEL), np.float64)
        best -= 1
        groups = neighbours.offsets[active_rows] // entries_at_once
        for start, stop in pairwise(np.flatnonzero(np.diff(groups, prepend=-1, append=-1))):
            some = active_rows[start:stop]
            cursors = neighbours.offsets[some]
            first_order_panel(neighbours, some, cursors, correlations, gains, best[start:stop])
            runner.storage.release()
        return best

    largest_squares: Callable[..., NDArray[np.float64]] = on_cpu
    width = PANEL
    if runner.gpu is not None:
        from pymcp.gpu import cmi

        largest_squares, width = cmi.FirstOrderTiles(runner.gpu, neighbours), cmi.PANEL
    panels = Panels(state.network, np.diff(neighbours.offsets), width)

    def compute(tile: Tile) -> Matrix:
        linked, old = (panels.turned(_read_tile(each, tile)) for each in (state.linked, values))
        correlations, gains = aligned_zeros((2, len(linked), width), np.float64)
        lanes = slice(linked.shape[1])
        correlations[:, lanes] = panels.turned(_read_tile(state.correlations, tile))
        left = 1 - correlations[:, lanes] ** 2
        gains[:, lanes] = 1 / np.where(linked & (left > LEAST_VARIANCE), left, np.nan)
        every_row = panels.rows_of(tile)
        active_rows = np.intersect1d(every_row, np.flatnonzero(linked.any(axis=1)), True)
        block = np.zeros(old.shape, np.float32)
        block[every_row] = old[every_row]
        if len(active_rows):
            best = largest_squares(active_rows, correlations, gains)[:, lanes]
            block[active_rows] = _updated(old[active_rows], np.where(linked[active_rows], best, -1))
        return panels.turned(block)

    runner.fill("CMI of order 1", values, panels.tiles, compute)
    merge_directions(values, state.network, runner)


def _as_graph(state: State, runner: Runner) -> Graph:
    network = state.network
    links = runner.storage.array((network.shape[1], -(-network.shape[0] // 64)), np.int64)

    def pack(genes: slice) -> None:
        linked = (
            _read_tile(state.linked, Tile(slice(None), genes)).T
            if network.directed
            else state.linked[genes]
        )
        packed = np.packbits(linked, axis=1, bitorder="little")
        links.view(np.uint8)[genes, : packed.shape[1]] = packed

    runner.update("Neighbours", split(network.shape[1], 256), pack)
    return Graph(state.correlations, links, network.source_columns, network.target_rows)


def _check_tests(graph: Graph, order: int, max_tests: float, runner: Runner) -> None:
    n_rows = len(graph.gene_of_row)

    def count(rows: slice) -> int:
        histogram = np.zeros(n_rows + 1, np.int64)
        count_common(graph, rows.start, rows.stop, histogram)
        return sum(int(histogram[m]) * math.comb(m, order) for m in np.flatnonzero(histogram))

    tests = min(sum(runner.collect("Counting tests", split(n_rows, 64), count)), 10**99)
    if tests > max_tests:
        seconds = tests * _SECONDS_PER_TEST / (runner.threads * runner.processes.size)
        raise InputError(
            f"order {order} needs {tests:.1e} tests, about {time_text(seconds)}; lower `order` to "
            f"{order - 1}, raise `threshold`, use fewer genes or `regulators`, or raise "
            f"`max_tests` from {max_tests:.0e}"
        )


def _check_room_to_roam(state: State, n_threads: int, runner: Runner) -> None:
    """A gene's pairs take the correlations of all its neighbours from the disk at once."""
    linked, columns = state.linked, state.network.source_columns
    degrees = runner.collect(
        "Neighbours", bands(linked.shape), lambda band: linked[band][:, columns].sum(axis=1).max()
    )
    rows = min(int(max(degrees)) * n_threads, len(linked))
    check_room(rows * state.correlations[0].nbytes, "a CMI network with so many edges")


def any_order(
    state: State, order: int, unlink_below: float | None, max_tests: float, runner: Runner
) -> None:
    """Any order. With ``unlink_below``, the sweep is sequential: pairs under it go at once."""
    graph = _as_graph(state, runner)
    values = state.network.scores
    if order > 1:
        _check_tests(graph, order, max_tests, runner)
    if is_on_disk(graph.correlations):
        _check_room_to_roam(state, 1 if unlink_below is not None else runner.threads, runner)
    n_rows = len(values)
    least_square = -math.expm1(-2 * (unlink_below or 0))

    def compute(tile: Tile) -> Matrix:
        best = np.full(values[tile].shape, -1.0)
        scratch = (
            np.empty((2, n_rows), np.int64),
            np.empty((order, 4, n_rows)),
            np.empty((order, 3)),
        )
        chosen = np.empty(order, np.int64)
        for row in range(len(best)):
            start, own = tile.rows.start + row, best[row : row + 1]
            any_order_rows(graph, start, least_square, *scratch, chosen, own)
            release(graph.correlations)
        rows = np.arange(n_rows)[tile.rows, None]
        first_direction = (graph.row_of_gene < 0) | (graph.row_of_gene > rows)
        return _updated(values[tile], best) * first_direction

    stage, tiles = f"CMI of order {order}", grid(values.shape, 4, values.shape[1])
    if unlink_below is None:
        runner.fill(stage, values, tiles, compute)
    else:
        runner.update(
            stage, tiles, lambda tile: values.__setitem__(tile, compute(tile)), serial=True
        )
    merge_directions(values, state.network, runner)
