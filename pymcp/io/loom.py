"""Loom files: a dense matrix of genes × cells, which is mostly zeros."""

from typing import Any

import h5py
import numpy as np

from pymcp.data.expression import Annotations, Expression, without_zeros
from pymcp.data.names import as_names, numbered
from pymcp.data.tiles import grid
from pymcp.data.transposing import read_pieces, value_type
from pymcp.data.workspace import workspace
from pymcp.io.naming import best_column, could_be_names, heads_genes, take_names
from pymcp.io.table_layout import heads_samples
from pymcp.messages import InputError, not_found, some


def _attributes(group: h5py.Group, kinds: str, also: str | None = None) -> Annotations:
    return {
        name: as_names(column[:])
        for name, column in group.items()
        if column.ndim == 1 and (column.dtype.kind in kinds or name == also)
    }


def _gene_attribute(attributes: Annotations) -> str:
    """Give the attribute whose own name says that it names the genes, or the only one that can."""
    best = best_column(attributes)
    possible = [name for name, column in attributes.items() if could_be_names(name, column)]
    if best is None and len(possible) == 1:
        return possible[0]
    if best is None or not (heads_genes(best) or len(possible) == 1):
        raise InputError(
            f"no row attribute clearly names the genes; set `gene_names` to one of "
            f"{some(attributes, 8)}"
        )
    return best


def _read_values(matrix: h5py.Dataset) -> Any:
    """Count the non-zero values, then keep them. Each pass unpacks a chunk only once."""
    from scipy import sparse

    place = workspace()
    height, width = matrix.chunks or (1, 1)
    width = max(width, min(matrix.shape[1], place.values_at_once // height // width * width))
    height *= max(1, place.values_at_once // (height * width))
    tiles = grid(matrix.shape, height, width)
    sizes = place.collect("Reading", tiles, lambda tile: int(np.count_nonzero(matrix[tuple(tile)])))

    def read(number: int) -> Any:
        genes, cells = tiles[number]
        block = without_zeros(matrix[genes, cells])
        offsets = np.pad(block.indptr, (genes.start, matrix.shape[0] - genes.stop), "edge")
        return sparse.csr_array((block.data, block.indices + cells.start, offsets), matrix.shape)

    return read_pieces(read, sizes, matrix.shape, value_type(matrix.dtype))


def read_loom(file: h5py.File, layer: str | None, gene_names: str | None) -> Expression:
    if layer is not None and layer not in file.get("layers", ()):
        raise not_found("layer", layer, list(file.get("layers", ())))
    matrix = file["matrix" if layer is None else f"layers/{layer}"]
    of_genes = _attributes(file["row_attrs"], "SO", gene_names)
    genes, of_genes = take_names(of_genes, gene_names or _gene_attribute(of_genes))
    of_cells = _attributes(file["col_attrs"], "SOiu")
    cells = numbered(matrix.shape[1])
    for name in sorted(of_cells, key=lambda name: name != "CellID"):
        is_distinct = len(set(of_cells[name])) == len(cells)
        if name in ("CellID", "obs_names") or (heads_samples(name) and is_distinct):
            cells = of_cells.pop(name)
            break
    return Expression(_read_values(matrix), genes, cells, of_genes, of_cells)
