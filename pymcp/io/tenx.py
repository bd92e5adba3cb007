"""10x Genomics' matrices, as HDF5 or a Matrix Market folder, from any version of Cell Ranger."""

from pathlib import Path
from typing import Any

import h5py
import numpy as np

from pymcp.data.expression import Expression, as_gene_rows
from pymcp.data.names import Names, as_names
from pymcp.io.delimited import split_line
from pymcp.io.files import open_bytes, open_text
from pymcp.messages import InputError, counted, log, not_found, some


def _assemble(matrix: Any, ids: Names, names: Names, kinds: Any, barcodes: Names) -> Expression:
    if matrix.shape != (len(ids), len(barcodes)):
        raise InputError(
            f"the matrix is {matrix.shape[0]:,} × {matrix.shape[1]:,}, but there are "
            f"{len(ids):,} features and {len(barcodes):,} barcodes"
        )
    expression = Expression(as_gene_rows(matrix), names, barcodes, {"gene_ids": ids})
    if kinds is None or (is_gene := kinds == "Gene Expression").all():
        return expression
    others = some(dict.fromkeys(kinds[~is_gene]))
    log.info(f"Left out {counted(np.count_nonzero(~is_gene), 'feature')} of type {others}")
    return expression.select_genes(is_gene)


def tenx_groups(file: h5py.File) -> list[str]:
    """Name the matrices: one since Cell Ranger 3, and before that one for each genome."""
    return [
        name for name, item in file.items() if isinstance(item, h5py.Group) and "barcodes" in item
    ]


def read_tenx_h5(file: h5py.File, genome: str | None) -> Expression:
    from scipy import sparse

    genomes = tenx_groups(file)
    if genome is None and len(genomes) > 1:
        raise InputError(f"there are genomes {some(genomes)}; choose one with `layer`")
    if genome is not None and genome not in genomes:
        raise not_found("genome", genome, genomes)
    group = file[genome or genomes[0]]
    parts = tuple(group[name][:] for name in ("data", "indices", "indptr"))
    matrix = sparse.csc_array(parts, shape=tuple(group["shape"][:]))
    matrix.check_format(full_check=True)
    if "features" in group:
        ids, names, kinds = (
            as_names(group[f"features/{k}"][:]) for k in ("id", "name", "feature_type")
        )
        return _assemble(matrix, ids, names, kinds, as_names(group["barcodes"][:]))
    ids, names = as_names(group["genes"][:]), as_names(group["gene_names"][:])
    return _assemble(matrix, ids, names, None, as_names(group["barcodes"][:]))


def read_tenx_folder(path: Path) -> Expression:
    """Read a folder, or its matrix file. The three names may share a prefix, as they do on GEO."""
    from scipy.io import mmread

    matrices = [path]
    if path.is_dir():  # Old versions put the files one folder further down.
        matrices = sorted(path.glob("*matrix.mtx*")) or sorted(path.glob("*/*matrix.mtx*"))
    if len(matrices) != 1:
        raise InputError(
            f"this folder holds several matrices; name one of {some(matrices)}"
            if matrices
            else "this folder holds no 10x matrix.mtx"
        )
    folder, prefix = matrices[0].parent, matrices[0].name.rpartition("matrix.mtx")[0]

    def rows_of(*stems: str) -> list[list[str]]:
        files = (folder / f"{prefix}{stem}.tsv{end}" for stem in stems for end in ("", ".gz"))
        if (file := next((file for file in files if file.exists()), None)) is None:
            raise InputError(f"there is no {prefix}{stems[0]}.tsv beside the matrix")
        with open_text(file) as stream:
            return [cells for line in stream if (cells := split_line(line, "\t"))]

    ids, *columns = map(as_names, zip(*rows_of("features", "genes"), strict=False))
    barcodes = as_names(cells[0] for cells in rows_of("barcodes"))
    with open_bytes(matrices[0]) as stream:
        matrix = mmread(stream)
    kinds = columns[1] if len(columns) > 1 else None
    return _assemble(matrix, ids, columns[0] if columns else ids, kinds, barcodes)
