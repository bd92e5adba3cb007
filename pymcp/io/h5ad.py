"""AnnData, in memory, backed, or as an ``.h5ad`` file."""

import warnings
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from pymcp.data.expression import Annotations, Expression, as_gene_rows
from pymcp.data.names import as_names
from pymcp.messages import InputError, not_found


def _labels(frame: Any, kinds: str) -> Annotations:
    """Give the columns that can name or group things. A missing label is empty."""
    return {
        str(key): as_names(column.astype(object).where(column.notna(), ""))
        for key, column in frame.items()
        if column.dtype.kind in kinds
    }


def _assemble(matrix: Any, var: Any, obs: Any) -> Expression:
    if matrix is None:
        raise InputError("the AnnData has no X; name a `layer`")
    if hasattr(matrix, "to_memory"):  # A backed sparse matrix.
        matrix = matrix.to_memory()
    values = as_gene_rows((matrix if hasattr(matrix, "tocsr") else np.asarray(matrix)).T)
    genes, samples = as_names(var.index), as_names(obs.index)
    return Expression(values, genes, samples, _labels(var, "OU"), _labels(obs, "OUiub"))


def _check_choice(layer: str | None, use_raw: bool, layers: Any, has_raw: bool) -> None:
    if use_raw and layer is not None:
        raise InputError("give `layer` or `use_raw`, not both")
    if use_raw and not has_raw:
        raise InputError("`use_raw` is set, but the AnnData has no raw")
    if layer is not None and layer not in layers:
        raise not_found("layer", layer, list(layers))


def from_anndata(adata: Any, layer: str | None, use_raw: bool) -> Expression:
    _check_choice(layer, use_raw, adata.layers, adata.raw is not None)
    holder = adata.raw if use_raw else adata
    return _assemble(holder.X if layer is None else adata.layers[layer], holder.var, adata.obs)


def read_h5ad(path: Path, file: h5py.File, layer: str | None, use_raw: bool) -> Expression:
    """Read only the chosen matrix and the annotations."""
    import anndata

    if "encoding-type" not in file.attrs:  # Only the whole-file reader knows the oldest layouts.
        with warnings.catch_warnings(action="ignore"):
            return from_anndata(anndata.read_h5ad(path), layer, use_raw)
    _check_choice(layer, use_raw, file.get("layers", ()), "raw/X" in file)
    holder = file["raw"] if use_raw else file
    stored = holder.get("X" if layer is None else f"layers/{layer}")
    matrix = None if stored is None else anndata.io.read_elem(stored)
    return _assemble(matrix, anndata.io.read_elem(holder["var"]), anndata.io.read_elem(file["obs"]))
