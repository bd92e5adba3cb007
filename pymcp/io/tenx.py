"""10x Genomics' HDF5 files, from any version of Cell Ranger."""

import h5py
import numpy as np

from pymcp.data.expression import Expression
from pymcp.data.names import Names, as_names
from pymcp.data.transposing import Compressed, read_compressed
from pymcp.io.naming import take_names
from pymcp.messages import InputError, counted, log, not_found, some

GENE_EXPRESSION = "Gene Expression"


def only_genes(expression: Expression, kinds: Names) -> Expression:
    """Leave out the antibodies, guides and peaks that stand beside the genes."""
    is_gene = kinds == GENE_EXPRESSION
    if is_gene.all():
        return expression
    others = some(dict.fromkeys(kinds[~is_gene]))
    if not is_gene.any():
        raise InputError(f"there is no gene expression, only features of type {others}")
    log.info(f"Left out {counted(np.count_nonzero(~is_gene), 'feature')} of type {others}")
    return expression.select_genes(is_gene)


def tenx_groups(file: h5py.File) -> list[str]:
    """Name the matrices: one since Cell Ranger 3, and before that one for each genome."""
    return [
        name for name, item in file.items() if isinstance(item, h5py.Group) and "barcodes" in item
    ]


def read_tenx_h5(file: h5py.File, genome: str | None, gene_names: str | None) -> Expression:
    genomes = tenx_groups(file)
    if genome is None and len(genomes) > 1:
        raise InputError(f"there are genomes {some(genomes)}; choose one with `layer`")
    if genome is not None and genome not in genomes:
        raise not_found("genome", genome, genomes)
    group = file[genome or genomes[0]]
    parts = group["data"], group["indices"], group["indptr"]
    rows = read_compressed(Compressed(*parts, int(group["shape"][0])), lines_are_genes=False)
    is_recent = "features" in group
    ids, symbols = ("features/id", "features/name") if is_recent else ("genes", "gene_names")
    columns = {"gene_ids": as_names(group[ids][:]), "gene_symbols": as_names(group[symbols][:])}
    genes, columns = take_names(columns, gene_names or "gene_symbols")
    expression = Expression(rows, genes, as_names(group["barcodes"][:]), columns)
    if not is_recent:
        return expression
    return only_genes(expression, as_names(group["features/feature_type"][:]))
