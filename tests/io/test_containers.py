"""Binary formats, and objects in memory. No matrix is square, so none can be read transposed."""

import gzip
import tracemalloc

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import io, sparse

import pymcp
from pymcp.data.workspace import Workspace

COUNTS = np.random.default_rng(0).poisson(1, (4, 7))  # Genes × cells.
GENES, CELLS = ["007", "NA", "α", "b"], [f"c{n}" for n in range(7)]
FRAME = pd.DataFrame(COUNTS.T, CELLS, GENES)


def text(names):
    return np.array([name.encode() for name in names])


def check(data, values=COUNTS, genes=GENES, **options):
    expression = pymcp.read_expression(data, **options)
    pd.testing.assert_frame_equal(
        expression.to_frame(), pd.DataFrame(values.T, CELLS, genes), check_dtype=False
    )
    return expression


@pytest.mark.parametrize("storage", [np.array, sparse.csr_matrix, sparse.csc_matrix])
def test_anndata(storage, tmp_path):
    adata = anndata.AnnData(storage(COUNTS.T), obs=FRAME[[]], var=FRAME.T[[]])
    adata.raw = anndata.AnnData(storage(COUNTS.T * 3), var=adata.var)
    adata.layers["twice"] = adata.X * 2
    adata = adata[:, :3].copy()
    adata.write_h5ad(tmp_path / "wrong.suffix")
    for source in (
        adata,
        adata[:],
        tmp_path / "wrong.suffix",
        anndata.read_h5ad(tmp_path / "wrong.suffix", backed="r"),
    ):
        assert check(source, COUNTS[:3], GENES[:3]).is_sparse == (storage is not np.array)
        check(source, COUNTS[:3] * 2, GENES[:3], layer="twice")
        check(source, COUNTS * 3, use_raw=True)
        with pytest.raises(pymcp.InputError, match="no layer 'twise'; did you mean 'twice'"):
            pymcp.read_expression(source, layer="twise")


@pytest.mark.parametrize("old", [False, True])
def test_10x(old, tmp_path):
    matrix = sparse.csc_matrix(COUNTS if old else np.vstack([COUNTS, np.ones(7, int)]))
    names = GENES + ["CD3"] * (not old)
    ids, kinds = (
        [f"ENSG{n}" for n in range(len(names))],
        ["Gene Expression"] * 4 + ["Antibody Capture"],
    )
    with h5py.File(tmp_path / "a.h5", "w") as file:
        group = file.create_group("hg19" if old else "matrix")
        group.update(
            data=matrix.data,
            indices=matrix.indices,
            indptr=matrix.indptr,
            shape=matrix.shape,
            barcodes=text(CELLS),
        )
        described = (
            {"genes": ids, "gene_names": names}
            if old
            else {"features/id": ids, "features/name": names, "features/feature_type": kinds}
        )
        group.update({key: text(column) for key, column in described.items()})
    opener, end = (open, "") if old else (gzip.open, ".gz")
    with opener(tmp_path / f"GSM1_matrix.mtx{end}", "wb") as file:
        io.mmwrite(file, matrix)
    features = pd.DataFrame([ids, names] + [kinds] * (not old)).T
    features.to_csv(
        tmp_path / f"GSM1_{'genes' if old else 'features'}.tsv{end}",
        sep="\t",
        header=False,
        index=False,
    )
    pd.Series(CELLS).to_csv(tmp_path / f"GSM1_barcodes.tsv{end}", header=False, index=False)
    for path in (tmp_path / "a.h5", tmp_path, tmp_path / f"GSM1_matrix.mtx{end}"):
        assert check(path).is_sparse
    assert list(pymcp.mutual_info(tmp_path, regulators=["ENSG2"]).sources) == ["α"]


def test_loom_in_tiles(tmp_path, monkeypatch):
    with h5py.File(tmp_path / "a.loom", "w") as file:
        file.create_dataset("matrix", data=COUNTS, chunks=(3, 2))
        file.update({"row_attrs/Gene": text(GENES), "col_attrs/CellID": text(CELLS)})
    monkeypatch.setattr(Workspace, "values_at_once", 6)
    check(tmp_path / "a.loom")


def test_loom(tmp_path):
    with h5py.File(tmp_path / "a.loom", "w") as file:
        file.update(
            {
                "matrix": COUNTS,
                "layers/spliced": COUNTS * 2,
                "row_attrs/Gene": text(GENES),
                "col_attrs/CellID": text(CELLS),
            }
        )
    assert check(tmp_path / "a.loom").is_sparse
    check(tmp_path / "a.loom", COUNTS * 2, layer="spliced")


@pytest.mark.needs("tables")
def test_mcpnet_layout_is_that_of_pandas(tmp_path):
    FRAME.T.to_hdf(tmp_path / "a.h5", key="array")
    check(tmp_path / "a.h5")
    network = pymcp.mutual_info(FRAME, regulators=GENES[1:3])
    network.write(tmp_path / "b.h5", "matrix")
    pd.testing.assert_frame_equal(pd.read_hdf(tmp_path / "b.h5"), network.to_frame())
    (tmp_path / "cut.h5").write_bytes((tmp_path / "a.h5").read_bytes()[:2000])
    with pytest.raises(pymcp.InputError, match=r"cut\.h5: truncated"):
        pymcp.read_expression(tmp_path / "cut.h5")


def test_frames_and_arrays():
    for frame in (
        FRAME,
        FRAME.astype("Int64"),
        FRAME.astype(pd.SparseDtype(int, 0)),
        FRAME.astype(object),
    ):
        check(frame)
    check(FRAME.T, genes_in="rows")
    assert list(pymcp.read_expression(COUNTS.T).genes) == ["0", "1", "2", "3"]
    with pytest.raises(pymcp.InputError, match="row 'c0', column 'note': 'x' is not a number"):
        pymcp.read_expression(FRAME.assign(note="x"))
    with pytest.raises(pymcp.InputError, match="1 missing"):
        pymcp.read_expression(np.ma.masked_equal(np.arange(6).reshape(3, 2), 2))


def test_a_sparse_matrix_with_repeats_and_stored_zeros_is_left_as_it_was():
    given = sparse.csc_matrix(([1.0, 2, 0, 5], [1, 1, 0, 2], [0, 3, 4]), shape=(4, 2))
    np.testing.assert_array_equal(pymcp.read_expression(given).stored, [3, 5])
    np.testing.assert_array_equal(given.data, [1, 2, 0, 5])


@pytest.mark.parametrize("storage", [np.array, sparse.csr_matrix])
def test_missing_values(storage):
    values = np.array([[1, 2, 0], [np.nan, 4, 1], [7, 0, 2], [9, 3, 3]])

    def read(missing):
        return pymcp.read_expression(storage(values), missing=missing).to_frame()

    with pytest.raises(
        pymcp.InputError, match=r"1 missing .* gene '0' in sample '1'.*\(1 of 3\).*\(1 of 4\)"
    ):
        read("error")
    assert list(read("drop_genes").columns) == ["1", "2"]
    assert list(read("drop_samples").index) == ["0", "2", "3"]
    assert read("impute").iloc[1, 0] == 7


@pytest.mark.parametrize("method", ["consensus", "mcp", "cmi"])
def test_sparse_input_is_never_made_dense_as_a_whole(method):
    counts = sparse.random(
        60_000,
        600,
        0.003,
        "csr",
        random_state=np.random.default_rng(0),
        data_rvs=lambda n: np.arange(n) % 5 + 1,
    )
    pymcp.infer(counts[:3000, :40], method=method, min_detected=0)
    tracemalloc.start()
    pymcp.infer(counts, method=method, regulators=range(8), threads=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * 60_000 * 600 / 2


def annotated_anndata():
    var = pd.DataFrame({"symbol": GENES, "entrez": [7157, None, 3, 4]}, list("wxyz"))
    adata = anndata.AnnData(sparse.csr_matrix(COUNTS.T), obs=FRAME[[]], var=var)
    adata.layers["twice"] = adata.X * 2
    return adata


def test_zarr_and_gene_names(tmp_path):
    adata = annotated_anndata()
    adata.write_zarr(tmp_path / "store")
    adata.write_h5ad(tmp_path / "a.h5ad")
    for source in (adata, tmp_path / "store", tmp_path / "a.h5ad"):
        assert check(source, genes=list("wxyz")).is_sparse
        check(source, COUNTS * 2, layer="twice", gene_names="symbol")
        check(source, genes=["7157", "x", "3", "4"], gene_names="entrez")
        with pytest.raises(pymcp.InputError, match=r"`gene_names`.*did you mean 'symbol'"):
            pymcp.read_expression(source, gene_names="symbols")


def test_the_rna_of_mudata(tmp_path):
    rna = annotated_anndata()
    protein = anndata.AnnData(COUNTS.T[:, :2] * 3, obs=FRAME[[]], var=FRAME.T[[]][:2])
    with h5py.File(tmp_path / "a.h5mu", "w", userblock_size=512) as file:
        anndata.io.write_elem(file, "mod", {"prot": protein, "RNA": rna})
        anndata.io.write_elem(file, "obs", pd.DataFrame({"donor": list("gfedcba")}, CELLS[::-1]))
        anndata.io.write_elem(file, "var", pd.DataFrame(index=[*GENES[:2], *"wxyz"]))
    found = check(tmp_path / "a.h5mu", gene_names="symbol")
    assert list(found.sample_annotations["donor"]) == list("abcdefg")
    check(tmp_path / "a.h5mu", COUNTS * 2, list("wxyz"), layer="twice")
    check(tmp_path / "a.h5mu", COUNTS[:2] * 3, GENES[:2], layer="prot")


def test_the_attribute_of_loom_that_names_the_genes(tmp_path):
    def loom(**attributes):
        with h5py.File(tmp_path / "a.loom", "w") as file:
            file.update({"matrix": COUNTS, "col_attrs/cells": text(CELLS)})
            file.update({f"row_attrs/{key}": text(names) for key, names in attributes.items()})
        return tmp_path / "a.loom"

    chromosomes = ["chr1", "chr2", "chr3", "chr4"]
    check(loom(chrom=chromosomes, gene_type=["coding"] * 4, genes=GENES))
    check(loom(chrom=chromosomes, label=GENES))
    with pytest.raises(pymcp.InputError, match="set `gene_names` to one of 'code', 'label'"):
        pymcp.read_expression(loom(code="wxyz", label=GENES))
    check(tmp_path / "a.loom", gene_names="label")


def test_no_sample_of_a_container_is_dropped_for_its_name(tmp_path):
    cells = ["GC", "end", "Total", *CELLS[3:]]
    adata = anndata.AnnData(FRAME.set_axis(cells))
    adata.write_h5ad(tmp_path / "a.h5ad")
    with h5py.File(tmp_path / "a.loom", "w") as file:
        file.update(
            {"matrix": COUNTS, "row_attrs/Gene": text(GENES), "col_attrs/CellID": text(cells)}
        )
    io.mmwrite(tmp_path / "matrix.mtx", sparse.coo_array(COUNTS))
    (tmp_path / "genes.tsv").write_text("\n".join(GENES), "utf-8")
    (tmp_path / "barcodes.tsv").write_text("\n".join(cells))
    for source in (adata, tmp_path / "a.h5ad", tmp_path / "a.loom", tmp_path):
        expression = pymcp.read_expression(source)
        assert list(expression.samples) == cells
        assert list(pymcp.read_expression(expression).samples) == cells
