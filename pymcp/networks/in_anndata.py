"""Networks in AnnData: matrices in ``varp``, roles in ``var``, and the rest in ``uns``."""

import json
from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from pymcp.data.expression import without_zeros
from pymcp.data.layers import LAYERS, dense_type, sparse_type
from pymcp.data.names import Names, as_names, make_unique, positions
from pymcp.machine import check_room
from pymcp.messages import InputError, not_found
from pymcp.networks.network import Network
from pymcp.networks.sparse import take_genes
from pymcp.settings.as_json import to_json

Places = NDArray[np.int64]


def gene_names(adata: Any) -> Names:
    return make_unique(as_names(adata.var_names))


def _stored_keys(adata: Any) -> list[str]:
    return [key for key in adata.varp if f"{key}_source" in adata.var and key in adata.uns]


def _layer_keys(adata: Any, varp: Collection[str], key: str) -> dict[str, str]:
    """Give the key in ``varp`` of each of a stored network's layers."""
    usual = {name: f"{key}_{name}" for name in LAYERS}
    recorded = adata.uns[key].get("layers", usual)
    return {name: place for name, place in recorded.items() if place in varp}


def _free_key(varp: Collection[str], wanted: str, reserved: Collection[str]) -> str:
    while wanted in varp or wanted in reserved:
        wanted += "_"
    return wanted


def _make_way(adata: Any, varp: dict[str, Any], keys: Collection[str]) -> None:
    """Remove the layers of the networks that will be replaced, and move any others aside."""
    for stored in _stored_keys(adata):
        layers = _layer_keys(adata, varp, stored)
        for name, place in layers.items():
            if stored in keys:
                del varp[place]
            elif place in keys:
                layers[name] = _free_key(varp, place, keys)
                varp[layers[name]] = varp.pop(place)
                adata.uns[stored]["layers"] = layers


def _among_all_genes(matrix: Any, sources: Places, targets: Places, n_genes: int) -> Any:
    """Put sources × targets at those genes' places."""
    if not sparse.issparse(matrix):
        if len(sources) == n_genes:
            in_order = np.argsort(sources)
            return matrix if (np.diff(sources) > 0).all() else matrix[np.ix_(in_order, in_order)]
        matrix = without_zeros(matrix)
    rows = matrix[np.argsort(sources)]
    offsets = np.zeros(n_genes + 1, rows.indptr.dtype)
    offsets[sources + 1] = np.diff(matrix.indptr)
    parts = rows.data, targets.astype(rows.indices.dtype)[rows.indices], offsets.cumsum()
    placed = sparse.csr_matrix(parts, shape=(n_genes, n_genes))
    placed.sort_indices()
    return placed


def store_networks(adata: Any, genes: Names, networks: dict[str, Network]) -> None:
    import pandas as pd

    # Each use of `adata.varp` checks all of its matrices, and each new column of `var` lists all.
    varp, roles = dict(adata.varp), {}
    _make_way(adata, varp, networks)
    described = {}
    for key, whole in networks.items():
        network = whole.select() if whole.has_selection and not whole.is_sparse else whole
        sources, targets = positions(network.sources, genes), positions(network.targets, genes)
        layers = {}
        for name, matrix in network.matrices.items():
            if name == "kept":  # Those are the pairs that the scores store.
                continue
            place = key if name == "scores" else _free_key(varp, f"{key}_{name}", networks)
            # anndata.concat goes through SciPy, so dense matrices need its types too.
            placed = _among_all_genes(matrix, sources, targets, len(genes))
            varp[place] = placed.astype(sparse_type(name), copy=False)
            if name != "scores":
                layers[name] = place
        roles[f"{key}_source"] = positions(genes, network.sources) >= 0
        roles[f"{key}_target"] = positions(genes, network.targets) >= 0
        described[key] = {
            "params": json.loads(to_json(network.parameters)),
            "directed": network.directed,
            "selected": network.is_sparse,
            "layers": layers,
        }
        if network.fdr_curve is not None:
            described[key]["fdr_curve"] = network.fdr_curve
    adata.varp = varp
    others = adata.var.drop(columns=list(roles), errors="ignore")
    adata.var = pd.concat([others, pd.DataFrame(roles, others.index)], axis=1)
    adata.uns.update(described)


def _dense(matrix: Any, sources: Places, targets: Places, dtype: Any) -> NDArray[Any]:
    if matrix.shape != (len(sources), len(targets)):
        matrix = matrix[sources][:, targets]
    return np.ascontiguousarray(matrix.toarray() if sparse.issparse(matrix) else matrix, dtype)


def load_stored(adata: Any, key: str) -> Network:
    if key not in _stored_keys(adata):
        raise not_found("network", key, _stored_keys(adata))
    stored, genes = adata.uns[key], gene_names(adata)
    sources = np.flatnonzero(adata.var[f"{key}_source"])
    targets = np.flatnonzero(adata.var[f"{key}_target"])
    if not len(sources):
        raise InputError(f"none of the regulators of {key!r} is left in this AnnData")
    varp = adata.varp
    places = {"scores": key} | _layer_keys(adata, varp, key)
    matrices = {name: varp[place] for name, place in places.items()}
    if stored["selected"]:
        matrices = {name: sparse.csr_array(each) for name, each in matrices.items()}
        matrices = take_genes(matrices, sources, targets)
    else:
        if sparse.issparse(matrices["scores"]):
            check_room(4 * len(matrices) * len(sources) * len(targets), "this network")
        matrices = {
            name: _dense(each, sources, targets, dense_type(name))
            for name, each in matrices.items()
        }
    return Network(
        sources=genes[sources],
        targets=genes[targets],
        directed=bool(stored["directed"]),
        parameters=json.loads(to_json(dict(stored["params"]))),
        fdr_curve=stored.get("fdr_curve"),
        **matrices,
    )
