"""Tools for AnnData, by scanpy's conventions."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from pymcp.data.names import Names, as_labels
from pymcp.data.regulators import GeneMask
from pymcp.messages import InputError, log, not_found
from pymcp.networks.in_anndata import gene_names as unique_genes
from pymcp.networks.in_anndata import load_stored, store_networks
from pymcp.networks.network import Network
from pymcp.regulation.modules import UNASSIGNED
from pymcp.settings.inputs import OF_FILES, Reading
from pymcp.settings.public import public
from pymcp.settings.record import Options, Settings, setting
from pymcp.settings.regulation import Communities, Scale
from pymcp.workflows import infer as workflow
from pymcp.workflows.job import Job
from pymcp.workflows.modules import QUIETING
from pymcp.workflows.modules import modules as find_modules
from pymcp.workflows.regulators import SCORING
from pymcp.workflows.regulators import activity as score_activity

if TYPE_CHECKING:
    from anndata import AnnData

_MOST_DENSE_GENES = 5_000  # Each matrix then takes 100 MB, and there are up to five.
_PARTNERS = 500


class Storing(Settings):
    mask_var: Any = setting(
        None,
        "The genes to use, beside any `regulators`: a boolean array, or such a column of var.",
    )
    gene_names: str | None = setting(
        None, "A column of var, such as the symbols, by which `get_network` is to name the genes."
    )
    key_added: str = setting("mcp", "The key of the results.")
    copy: bool = setting(False, "Return a copy with the results, instead of changing adata.")
    all_pairs: bool = setting(
        False,
        f"Store every pair, also of more than {_MOST_DENSE_GENES:,} genes. Otherwise such a "
        f"network, without regulators or a selection, keeps each gene's best {_PARTNERS} partners.",
    )
    groupby: str | None = setting(
        None,
        "A column of obs. Each group's network gets the key key_added, an underscore and the "
        "group, with any slash as an underscore.",
    )


def _check_column(adata: AnnData, name: str | None) -> None:
    if name is not None and name not in adata.var:
        raise not_found("column of var", name, list(adata.var))


def _check_storable(adata: AnnData, copy: bool) -> None:
    if adata.isbacked and adata.is_view and not copy:
        raise InputError("a view of a backed AnnData can't store results; set `copy=True`")


def _mask(adata: AnnData, genes: Names, mask_var: Any) -> Any:
    if isinstance(mask_var, str):
        _check_column(adata, mask_var)
        mask_var = adata.var[mask_var]
    if hasattr(mask_var, "reindex") and set(mask_var.index) == set(genes):
        mask_var = mask_var.reindex(genes)
    mask = np.ones(len(genes), bool) if mask_var is None else np.asarray(mask_var)
    if mask.dtype != bool or mask.shape != genes.shape:
        raise InputError(f"`mask_var` must be true or false for each of the {len(genes):,} genes")
    return mask


def _keeps_every_pair(options: Options) -> bool:
    job = Job.of(options)
    limits = job.genes.regulators, job.genes.candidates, job.selection.fdr
    is_limited = job.selection.cuts_by_score or any(each is not None for each in limits)
    return not (is_limited or job.method.selects)


@workflow.takes_a_job(Storing, without=("genes", "genes_in", *OF_FILES))
def infer(
    adata: AnnData,
    *,
    mask_var: Any = None,
    key_added: str = Storing.key_added,
    copy: bool = Storing.copy,
    groupby: str | None = None,
    gene_names: str | None = None,
    all_pairs: bool = Storing.all_pairs,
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
        Scores, from row to column. Sparse with a selection, a mask, regulators or many genes.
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
    genes = unique_genes(adata)
    mask = _mask(adata, genes, mask_var)
    if not mask.any():
        raise InputError("`mask_var` is false for every gene")
    _check_column(adata, gene_names)
    if not mask.all() or options.get("use_raw"):  # raw may have genes that var no longer does.
        options["genes"] = GeneMask(genes[mask], among=genes)
    raw = adata.raw if options.get("use_raw") else None
    if raw is not None and not (raw.var_names.is_unique or raw.var_names.equals(adata.var_names)):
        raise InputError(
            "raw repeats gene names, so var's genes can't be found in it; make them unique first"
        )
    _check_storable(adata, copy)
    if mask.sum() > _MOST_DENSE_GENES and not all_pairs and _keeps_every_pair(options):
        options["top_per_regulator"] = _PARTNERS
        log.warning(f"Storing each gene's best {_PARTNERS} partners; `all_pairs=True` keeps all")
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
    if gene_names is not None:
        for key in networks:
            adata.uns[key]["gene_names"] = gene_names
    return adata if copy else None


def get_network(
    adata: AnnData, key: str = Storing.key_added, *, gene_names: str | None = None
) -> Network:
    """Give back the network that `infer` stored, for the genes that the AnnData still has.

    Parameters
    ----------
    adata
        The AnnData, or a subset of it.
    key
        The network's key.
    gene_names
        A column of var that is to name the genes. By default any that `infer` was given.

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
    network = load_stored(adata, key)
    gene_names = gene_names or adata.uns[key].get("gene_names")
    if gene_names is None:
        return network
    _check_column(adata, gene_names)
    names = as_labels(adata.var[gene_names])
    return network.renamed(dict(zip(unique_genes(adata), names, strict=True)))


class Adding(Settings):
    key: str = setting(Storing.key_added, "The key of the network that `infer` stored.")
    copy: bool = setting(False, "Return a copy with the results, instead of changing adata.")


_OF_OTHER_DATA = "genes_in", "samples", "missing", *OF_FILES


@public(Adding, SCORING, without=_OF_OTHER_DATA)
def activity(
    adata: AnnData,
    regulons: Any = None,
    *,
    key: str = Adding.key,
    key_added: str = "activity",
    copy: bool = Adding.copy,
    **options: Any,
) -> AnnData | None:
    """Score each regulator's activity in each cell, as `pymcp.activity` does, and store it.

    Parameters
    ----------
    adata
        Counts, or normalised values on a log scale. It may be backed.
    regulons
        As for `pymcp.activity`. By default those of the stored network.
    key_added
        The key of the result.
    {options}

    Returns
    -------
    None, or the copy. ``obsm[key_added]`` is set to a DataFrame of cells × regulators.

    Examples
    --------
    >>> import pymcp
    >>> adata = pymcp.read_expression(pymcp.simulate(50, 200).expression).to_anndata()
    >>> pymcp.tl.infer(adata)
    >>> pymcp.tl.activity(adata)
    >>> len(adata.obsm["activity"])
    200
    """
    _check_storable(adata, copy)
    if regulons is None:
        regulons = get_network(adata, key, gene_names=options.get("gene_names"))
    scores = score_activity(adata, regulons, **options)
    if copy:
        adata = adata.to_memory(copy=True)
    scores.index = adata.obs_names
    adata.obsm[key_added] = scores
    return adata if copy else None


@public(Adding, Communities, Scale, Reading.records("layer", "use_raw"), QUIETING)
def modules(
    adata: AnnData,
    network: Any = None,
    *,
    key: str = Adding.key,
    key_added: str = "module",
    copy: bool = Adding.copy,
    **options: Any,
) -> AnnData | None:
    """Find modules, as `pymcp.modules` does, and store them.

    Parameters
    ----------
    adata
        Counts, or normalised values on a log scale.
    network
        A `Network` or its file. By default the stored one.
    key_added
        The key of the results.
    {options}

    Returns
    -------
    None, or the copy. These are set:

    ``var[key_added]`` and ``var[key_added + "_membership"]``
        Each gene's module, or ``"unassigned"``, and its correlation with that eigengene.
    ``obsm[key_added + "_eigengenes"]``
        A DataFrame of cells × modules, for `pymcp.module_traits`.

    Examples
    --------
    >>> import pymcp
    >>> adata = pymcp.read_expression(pymcp.simulate(200, 200).expression).to_anndata()
    >>> pymcp.tl.infer(adata)
    >>> pymcp.tl.modules(adata)
    >>> "M1" in adata.obsm["module_eigengenes"]
    True
    """
    import pandas as pd

    _check_storable(adata, copy)
    found = find_modules(load_stored(adata, key) if network is None else network, adata, **options)
    if copy:
        adata = adata.to_memory(copy=True)
    table = found.table.set_index("gene").reindex(unique_genes(adata))
    labels = table["module"].fillna(UNASSIGNED).to_numpy()
    adata.var[key_added] = pd.Categorical(labels, [*found.eigengenes.columns, UNASSIGNED])
    adata.var[f"{key_added}_membership"] = table["membership"].fillna(0).to_numpy()
    adata.obsm[f"{key_added}_eigengenes"] = found.eigengenes.set_axis(adata.obs_names)
    return adata if copy else None
