"""AnnData and the RNA of MuData: in memory, backed, or as ``.h5ad``, ``.h5mu`` or zarr."""

from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pymcp.data.expression import Annotations, Expression, as_gene_rows, is_sparse
from pymcp.data.names import as_labels, as_names
from pymcp.data.transposing import Compressed, read_compressed
from pymcp.io.blocks import read_by_sample
from pymcp.messages import InputError, ignoring_warnings, not_found, some

_RNA = ("rna", "gex", "gene expression", "gene_expression")
_WORTH_THREADS = 1 << 22  # Stored values.


def _labels(frame: Any, kinds: str, also: str | None = None) -> Annotations:
    """Give the columns that can name or group things. A missing label is empty."""
    return {
        str(key): as_labels(column)
        for key, column in frame.items()
        if column.dtype.kind in kinds or key == also
    }


class Stored(NamedTuple):
    """A matrix of cells × genes, which may still be in its file, and its annotations."""

    matrix: Any
    var: Any
    obs: Any


def assemble(stored: Stored, gene_names: str | None) -> Expression:
    matrix, var, obs = stored
    if matrix is None:
        raise InputError("the AnnData has no X; name a `layer`")
    is_in_a_file = any(hasattr(matrix, name) for name in ("group", "attrs"))
    if is_in_a_file:
        values = read_by_sample(matrix)
    elif is_sparse(matrix) and matrix.format == "csr" and matrix.nnz > _WORTH_THREADS:
        cells = Compressed(matrix.data, matrix.indices, matrix.indptr, matrix.shape[1])
        values = read_compressed(cells, lines_are_genes=False)
    else:
        values = as_gene_rows((matrix if is_sparse(matrix) else np.asarray(matrix)).T)
    genes, samples = as_names(var.index), as_names(obs.index)
    numbers = {
        str(key): column.to_numpy(np.float64, na_value=np.nan)
        for key, column in obs.items()
        if column.dtype.kind in "iuf"
    }
    labels = _labels(var, "OU", gene_names), _labels(obs, "OUiub")
    return Expression(values, genes, samples, *labels, numbers)


def _check_choice(layer: str | None, use_raw: bool, layers: Any, has_raw: bool) -> None:
    if use_raw and layer is not None:
        raise InputError("give `layer` or `use_raw`, not both")
    if use_raw and not has_raw:
        raise InputError("`use_raw` is set, but the AnnData has no raw")
    if layer is not None and layer not in layers:
        raise not_found("layer", layer, list(layers))


def _choose_modality(modalities: Collection[str], layer: str | None) -> tuple[str, str | None]:
    """Give the modality and its layer. ``layer`` may name both, as in ``"rna/counts"``."""
    named, _, inner = (layer or "").partition("/")
    if named in modalities:
        return named, inner or None
    found = [name for name in modalities if name.lower() in _RNA or len(modalities) == 1]
    if len(found) != 1:
        raise InputError(f"there are modalities {some(modalities, 8)}; choose one with `layer`")
    return found[0], layer


def _with_shared_columns(obs: Any, shared: Any) -> Any:
    """Add to a modality's ``obs`` the columns that MuData keeps for all modalities."""
    if not shared.index.is_unique:
        return obs
    return obs.join(shared[shared.columns.difference(obs.columns)])


def is_anndata(data: Any) -> bool:
    return hasattr(data, "obs") and (hasattr(data, "mod") or hasattr(data, "layers"))


def locate_in_object(adata: Any, layer: str | None, use_raw: bool) -> Stored:
    obs = adata.obs
    if hasattr(adata, "mod"):
        modality, layer = _choose_modality(list(adata.mod), layer)
        adata = adata.mod[modality]
        obs = _with_shared_columns(adata.obs, obs)
    _check_choice(layer, use_raw, adata.layers, adata.raw is not None)
    holder = adata.raw if use_raw else adata
    matrix = holder.X if layer is None else adata.layers[layer]
    return Stored(matrix, holder.var, obs)


def is_zarr(path: Path) -> bool:
    return (path / ".zgroup").is_file() or (path / "zarr.json").is_file()


def open_zarr(path: Path) -> Any:
    import zarr

    store = zarr.open(path, mode="r")
    if not (hasattr(store, "keys") and holds_anndata(store)):
        raise InputError("this zarr store holds no AnnData")
    return store


def holds_anndata(store: Any) -> bool:
    return "obs" in store and "var" in store


def locate_in_store(path: Path, store: Any, layer: str | None, use_raw: bool) -> Stored:
    """Read only the annotations, and find the matrix, in an open HDF5 file or zarr store."""
    import anndata
    from anndata.io import read_elem

    if "mod" in store:
        modality, layer = _choose_modality(list(store["mod"]), layer)
        shared = read_elem(store["obs"])
        store = store["mod"][modality]
        obs = _with_shared_columns(read_elem(store["obs"]), shared)
    elif "encoding-type" in store.attrs:
        obs = read_elem(store["obs"])
    else:  # Only the whole-file readers know the oldest layouts.
        read = anndata.read_zarr if path.is_dir() else anndata.read_h5ad
        with ignoring_warnings():
            return locate_in_object(read(path), layer, use_raw)
    _check_choice(layer, use_raw, store.get("layers", ()), "raw/X" in store)
    holder = store["raw"] if use_raw else store
    stored = holder.get("X" if layer is None else f"layers/{layer}")
    is_empty = stored is None or stored.attrs.get("encoding-type") == "null"
    return Stored(None if is_empty else stored, read_elem(holder["var"]), obs)


def from_anndata(
    adata: Any, layer: str | None, use_raw: bool, gene_names: str | None = None
) -> Expression:
    return assemble(locate_in_object(adata, layer, use_raw), gene_names)


def read_anndata(
    path: Path, store: Any, layer: str | None, use_raw: bool, gene_names: str | None
) -> Expression:
    return assemble(locate_in_store(path, store, layer, use_raw), gene_names)
