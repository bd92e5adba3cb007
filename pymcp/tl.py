"""Inference on AnnData, by scanpy's conventions."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
from scipy import sparse

from pymcp.data.bands import take_pairs
from pymcp.data.matrices import network_from_pairs
from pymcp.data.names import Names, as_names, make_unique, positions
from pymcp.data.network import Network
from pymcp.data.selection import select_pairs
from pymcp.io.network_h5 import to_json
from pymcp.messages import InputError, not_found
from pymcp.options import check_options
from pymcp.workflows import infer as workflow
from pymcp.workflows.groups import infer_by_group

if TYPE_CHECKING:
    from anndata import AnnData

_SUFFIXES = {
    "scores": "",
    "direct": "_direct",
    "correlation": "_correlation",
    "stability": "_stability",
}


def _store(
    adata: AnnData, genes: Names, key: str, network: Network, selection: dict[str, Any]
) -> None:
    sources, targets = positions(network.sources, genes), positions(network.targets, genes)
    selects = network.kept is not None or "fdr" in network.parameters or bool(selection)
    whole = not selects and network.shape == (len(genes),) * 2
    if selects:
        rows, columns = select_pairs(network, **selection)
        if not network.directed:
            rows, columns = np.append(rows, columns), np.append(columns, rows)
    for layer, suffix in _SUFFIXES.items():
        if (matrix := getattr(network, layer)) is None:
            adata.varp.pop(key + suffix, None)
        elif whole:
            adata.varp[key + suffix] = (
                matrix
                if np.array_equal(genes, network.targets)
                else matrix[np.ix_(*[np.argsort(targets)] * 2)]
            )
        else:
            if selects:
                values = take_pairs(matrix, rows, columns)
            else:
                rows, columns = np.nonzero(matrix)
                values = matrix[rows, columns]
            entries = values.astype(np.float32), (sources[rows], targets[columns])
            adata.varp[key + suffix] = sparse.csr_matrix(entries, shape=(len(genes),) * 2)
    adata.var[f"{key}_source"] = positions(genes, network.sources) >= 0
    adata.var[f"{key}_target"] = positions(genes, network.targets) >= 0
    parameters = json.loads(to_json(network.parameters | selection))
    adata.uns[key] = {"params": parameters, "directed": network.directed, "selected": selects}
    if network.fdr_curve is not None:
        adata.uns[key]["fdr_curve"] = network.fdr_curve


def infer(
    adata: AnnData,
    *,
    mask_var: Any = None,
    key_added: str = "mcp",
    copy: bool = False,
    groupby: str | None = None,
    top: int | None = None,
    top_per_regulator: int | None = None,
    min_weight: float | None = None,
    **options: Unpack[workflow.InferOptions],
) -> AnnData | None:
    """Infer a gene network, and store it in the AnnData.

    Parameters
    ----------
    mask_var
        The genes to use: a boolean array, or the name of such a column of ``var``.
    copy
        Return a copy with the results, instead of changing ``adata``.
    groupby
        A column of ``obs``. Each group's network gets the key ``{key_added}_{group}``, with any
        slash as an underscore.
    top, top_per_regulator, min_weight
        Store only the edges that `Network.edges` selects with these.
    **options
        Those of `pymcp.infer`, such as ``layer``, ``use_raw``, ``method`` and ``regulators``.

    Returns
    -------
    None, or the copy. These are set, and `get_network` reads them back:

    ``varp[key_added]``
        Scores, from row to column. Sparse with a selection, a mask or regulators.
    ``varp[key_added + "_direct"]``, ``"_correlation"`` and any ``"_stability"``
        Those of the same pairs.
    ``var[key_added + "_source"]`` and ``"_target"``
        Which genes took part.
    ``uns[key_added]["params"]``
        The parameters.

    Examples
    --------
    >>> import pymcp
    >>> adata = pymcp.read_expression(pymcp.simulate(50, 200).expression).to_anndata()
    >>> pymcp.tl.infer(adata, top=100)
    >>> adata.varp["mcp"].nnz
    200
    """
    selection = {"top": top, "top_per_regulator": top_per_regulator, "min_weight": min_weight}
    selection = {name: value for name, value in selection.items() if value is not None}
    check_options(**selection)
    if options.get("genes_in") == "rows" or options.get("genes") is not None:
        raise InputError("in AnnData, genes are the variables; choose among them with `mask_var`")
    genes = make_unique(as_names(adata.var_names))
    if isinstance(mask_var, str):
        if mask_var not in adata.var:
            raise not_found("column of var", mask_var, list(adata.var))
        mask_var = adata.var[mask_var]
    if hasattr(mask_var, "reindex") and set(mask_var.index) == set(genes):
        mask_var = mask_var.reindex(genes)
    mask = np.ones(len(genes), bool) if mask_var is None else np.asarray(mask_var)
    if mask.dtype != bool or mask.shape != genes.shape:
        raise InputError(f"`mask_var` must be true or false for each of the {len(genes):,} genes")
    if not mask.all() or options.get("use_raw"):  # raw may have genes that var no longer does.
        options["genes"] = genes[mask]
    raw = adata.raw if options.get("use_raw") else None
    if raw is not None and not (raw.var_names.is_unique or raw.var_names.equals(adata.var_names)):
        raise InputError(
            "raw repeats gene names, so var's genes can't be found in it; make them unique first"
        )
    if adata.isbacked and adata.is_view and not copy:
        raise InputError("a view of a backed AnnData can't store results; set `copy=True`")
    if groupby is None:
        networks = {key_added: workflow.infer(adata, **options)}
    else:
        by_group = infer_by_group(adata, groupby, **options)
        networks = {
            f"{key_added}_{group.replace('/', '_')}": each for group, each in by_group.items()
        }
        if len(networks) < len(by_group):
            raise InputError("two groups differ only by '/' and '_', and would share a key")
    if copy:
        adata = adata.to_memory(copy=True)
    for key, network in networks.items():
        _store(adata, genes, key, network, selection)
    return adata if copy else None


def get_network(adata: AnnData, key: str = "mcp") -> Network:
    """Give back the `Network` that `infer` stored, for the genes that ``adata`` still has."""
    if key not in adata.varp or key not in adata.uns:
        raise not_found("network", key, [name for name in adata.varp if name in adata.uns])
    stored, genes = adata.uns[key], make_unique(as_names(adata.var_names))
    sources, targets = (np.flatnonzero(adata.var[f"{key}_{role}"]) for role in ("source", "target"))
    if not len(sources):
        raise InputError(f"none of the regulators of {key!r} is left in this AnnData")
    layers = {
        layer: adata.varp[key + suffix][sources][:, targets]
        for layer, suffix in _SUFFIXES.items()
        if key + suffix in adata.varp
    }
    fields: dict[str, Any] = {
        "sources": genes[sources],
        "targets": genes[targets],
        "directed": bool(stored["directed"]),
        "parameters": json.loads(to_json(dict(stored["params"]))),
        "fdr_curve": stored.get("fdr_curve"),
    }
    if stored["selected"]:
        chosen = layers["scores"].tocoo()
        pairs = chosen.row, chosen.col
        values = {
            name: np.ravel(layer[pairs]) if chosen.nnz else np.empty(0)
            for name, layer in layers.items()
        }
        return network_from_pairs(pairs, values, **fields)
    for name, layer in layers.items():
        dense = layer.toarray() if sparse.issparse(layer) else layer
        fields[name] = np.ascontiguousarray(
            dense, np.float32 if name in ("scores", "direct") else np.float16
        )
    return Network(**fields)
