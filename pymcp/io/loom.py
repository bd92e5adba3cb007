"""Loom files: a dense matrix of genes × cells, which is mostly zeros."""

import h5py

from pymcp.data.expression import Annotations, Expression, without_zeros
from pymcp.data.names import as_names, numbered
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
    height = matrix.chunks[0] if matrix.chunks else 64  # Whole chunks are unpacked only once.
    return Expression(without_zeros(matrix, height), genes, cells, of_genes, of_cells)
