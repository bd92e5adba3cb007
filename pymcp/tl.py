"""Tools for AnnData, by scanpy's conventions."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from pymcp.data.names import Names
from pymcp.messages import InputError, not_found
from pymcp.networks.in_anndata import gene_names, load_stored, store_networks
from pymcp.networks.network import Network
from pymcp.settings.inputs import OF_FILES
from pymcp.settings.record import Settings, setting
from pymcp.workflows import infer as workflow

if TYPE_CHECKING:
    from anndata import AnnData


class Storing(Settings):
    mask_var: Any = setting(
        None, "The genes to use: a boolean array, or the name of such a column of var."
    )
    key_added: str = setting("mcp", "The key of the results.")
    copy: bool = setting(False, "Return a copy with the results, instead of changing adata.")
    groupby: str | None = setting(
        None,
        "A column of obs. Each group's network gets the key key_added, an underscore and the "
        "group, with any slash as an underscore.",
    )


def _mask(adata: AnnData, genes: Names, mask_var: Any) -> Any:
    if isinstance(mask_var, str):
        if mask_var not in adata.var:
            raise not_found("column of var", mask_var, list(adata.var))
        mask_var = adata.var[mask_var]
    if hasattr(mask_var, "reindex") and set(mask_var.index) == set(genes):
        mask_var = mask_var.reindex(genes)
    mask = np.ones(len(genes), bool) if mask_var is None else np.asarray(mask_var)
    if mask.dtype != bool or mask.shape != genes.shape:
        raise InputError(f"`mask_var` must be true or false for each of the {len(genes):,} genes")
    return mask


@workflow.takes_a_job(Storing, without=("genes", "genes_in", "gene_names", *OF_FILES))
def infer(
    adata: AnnData,
    *,
    mask_var: Any = None,
    key_added: str = Storing.key_added,
    copy: bool = Storing.copy,
    groupby: str | None = None,
    **options: Any,
) -> AnnData | None:
    """Infer a gene network, and store it in the AnnData.

    Parameters
    ----------
    adata
        Counts, or normalised values on a log scale.
    {options}

    Returns
    -------
    None, or the copy. These are set, and `get_network` reads them back:

    ``varp[key_added]``
        Scores, from row to column. Sparse with a selection, a mask or regulators.
    ``varp[key_added + "_direct"]``, ``"_correlation"`` and any ``"_stability"``
        Those of the same pairs. A key that is taken gets a closing underscore.
    ``var[key_added + "_source"]`` and ``"_target"``
        Which genes took part.
    ``uns[key_added]``
        The parameters as ``"params"``, and the keys in ``varp`` as ``"layers"``.

    {methods}

    {method_references}

    Examples
    --------
    >>> import pymcp
    >>> adata = pymcp.read_expression(pymcp.simulate(50, 200).expression).to_anndata()
    >>> pymcp.tl.infer(adata, top=100)
    >>> pymcp.tl.get_network(adata)
    <Network: consensus, 50 × 50 genes, undirected, 100 edges>
    """
    genes = gene_names(adata)
    mask = _mask(adata, genes, mask_var)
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
        by_group = workflow.infer_by_group(adata, groupby, **options)
        networks = {
            f"{key_added}_{group.replace('/', '_')}": each for group, each in by_group.items()
        }
        if len(networks) < len(by_group):
            raise InputError("two groups differ only by '/' and '_', and would share a key")
    if copy:
        adata = adata.to_memory(copy=True)
    store_networks(adata, genes, networks)
    return adata if copy else None


def get_network(adata: AnnData, key: str = Storing.key_added) -> Network:
    """Give back the network that `infer` stored, for the genes that the AnnData still has.

    Parameters
    ----------
    adata
        The AnnData, or a subset of it.
    key
        The network's key.

    Returns
    -------
    A `Network`, which is sparse if only some edges were stored.

    Examples
    --------
    >>> import pymcp
    >>> adata = pymcp.read_expression(pymcp.simulate(50, 200).expression).to_anndata()
    >>> pymcp.tl.infer(adata)
    >>> pymcp.tl.get_network(adata[:, :20])
    <Network: consensus, 20 × 20 genes, undirected>
    """
    return load_stored(adata, key)
