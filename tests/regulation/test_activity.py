import tracemalloc

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse, stats

import pymcp
from pymcp import InputError


def naive_activity(frame, regulons):
    frame = frame.loc[:, (frame != 0).any()].astype(float)
    weights = regulons.pivot(index="target", columns="source", values="weight")
    weights = weights.reindex(frame.columns).fillna(0)
    fits = [[stats.linregress(weights[r], row) for r in weights] for row in frame.to_numpy()]
    return np.array([[fit.slope / fit.stderr for fit in row] for row in fits])


@settings(max_examples=15)
@given(
    st.integers(1, 40),
    st.sampled_from([np.float32, np.float64, np.int16]),
    st.sampled_from([np.asarray, np.asfortranarray, sparse.csr_matrix, sparse.csc_array]),
    st.integers(0, 99),
)
def test_activity_is_the_t_value_of_a_regression(n_samples, dtype, layout, seed):
    rng = np.random.default_rng(seed)
    values = (rng.normal(2, 9, (n_samples, 30)) * (rng.random((n_samples, 30)) < 0.5)).astype(dtype)
    values[:, :6] = rng.permutation(6) + 1
    values[:, 29] = 0
    frame = pd.DataFrame(values).add_prefix("G").rename(index=str)
    pairs = [(r, f"G{g}", rng.normal()) for r in "AB" for g in [0, 1, *rng.permutation(33)[:12]]]
    table = pd.DataFrame(pairs, columns=["source", "target", "weight"])
    table = table.drop_duplicates(["source", "target"])
    adata = anndata.AnnData(layout(values), var=pd.DataFrame(index=frame.columns))
    found = pymcp.activity(adata, table, min_targets=2, normalize="never")
    np.testing.assert_allclose(found, naive_activity(frame, table), atol=1e-5)


def test_activity_equals_decoupler(cells, regulons):
    import decoupler
    import scanpy

    scanpy.pp.normalize_total(cells)
    scanpy.pp.log1p(cells)
    cells.X = cells.X.astype(float)
    regulons.loc[::4, "weight"] *= -1
    decoupler.mt.ulm(cells, regulons)
    pymcp.tl.activity(cells, regulons)
    ours, theirs = cells.obsm["activity"], cells.obsm["score_ulm"]
    assert list(ours.columns) == list(theirs.columns)
    np.testing.assert_allclose(ours, theirs, atol=1e-5, rtol=0)


@pytest.mark.parametrize("n_cells", [300, 4500])  # The larger is normalised block by block.
@pytest.mark.parametrize("layout", ["tocsr", "tocsc", "toarray"])
def test_every_way_to_hold_counts_gives_the_same(make_cells, regulons, tmp_path, n_cells, layout):
    levels = np.random.default_rng(0).normal(size=(n_cells, 10))
    adata = make_cells(levels)
    expected = pymcp.activity(adata.to_df(), regulons)
    assert np.corrcoef(expected["R3"], levels[:, 3])[0, 1] > 0.6
    adata.X = getattr(adata.X, layout)()
    adata.write_h5ad(tmp_path / "a.h5ad")
    backed = anndata.read_h5ad(tmp_path / "a.h5ad", backed="r")
    for data in (adata, backed, tmp_path / "a.h5ad"):
        pd.testing.assert_frame_equal(pymcp.activity(data, regulons), expected, atol=1e-4)
    assert pymcp.activity(adata, regulons, threads=1).equals(pymcp.activity(adata, regulons))
    backed.file.close()


def test_a_file_is_never_held_whole(regulons, tmp_path):
    block = sparse.random(1000, 1000, 0.3, "csr", np.float32, random_state=0)
    matrix = sparse.vstack([block] * 60)
    adata = anndata.AnnData(matrix, var=pd.DataFrame(index=[f"G{g}" for g in range(1000)]))
    adata.write_h5ad(tmp_path / "a.h5ad")
    pymcp.activity(adata[:9], regulons)  # Loads the kernels.
    tracemalloc.start()
    pymcp.activity(tmp_path / "a.h5ad", regulons, threads=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * matrix.nnz / 3


def test_anyones_table_keeps_its_signs(data, tmp_path):
    targets, signs = [f"G{g}" for g in range(1, 7)], np.array([1, -1, 1, 1, -1, 1])
    expected = pymcp.activity(data, {"T": dict(zip(targets, signs, strict=True))})
    forms = [
        {"tf": "T", "confidence": "A", "target": targets, "mor": signs},
        {"regulator": "T", "target": targets, "mor": signs * 0.5, "likelihood": 0.3},
        {"source": "T", "target": targets, "weight": 2.5, "sign": signs},
        {"target": targets, "TF": "T", "sign": np.where(signs > 0, "+", "-")},
        {"TF": "T", "target": targets, "type": np.where(signs > 0, "Activation", "Repression")},
    ]
    for form in map(pd.DataFrame, forms):
        form.to_csv(tmp_path / "r.csv", index=False)
        for regulons in (form, pd.concat([form, form]), tmp_path / "r.csv"):
            pd.testing.assert_frame_equal(pymcp.activity(data, regulons), expected, atol=1e-5)


def test_targets_are_found_by_any_identifier(cells, regulons):
    expected = pymcp.activity(cells, regulons)
    cells.var["symbol"] = cells.var_names
    cells.var_names = [f"ENSG{gene:05}.2" for gene in range(300)]
    assert pymcp.activity(cells, regulons).equals(expected)
    by_identifier = {"ENSG00007": list(cells.var_names[:10])}
    assert list(pymcp.activity(cells, by_identifier, gene_names="symbol")) == ["G7"]


def test_an_empty_cell_scores_0(cells, regulons):
    cells.X.data[: cells.X.indptr[1]] = 0
    scores = pymcp.activity(cells, regulons)
    assert (scores.iloc[0] == 0).all()
    assert np.isfinite(scores.to_numpy()).all()


def test_bad_input_is_refused(cells, make_cells, regulons, tmp_path):
    for bad, message in [
        ({"A": list("vwxyz")}, "none of the targets"),
        ({"A": ["G1"]}, "fewer than 5 targets"),
        (regulons.assign(weight="high"), "neither a number nor a sign"),
        (regulons.iloc[:0], "no regulons"),
        (7, "regulons must be"),
    ]:
        with pytest.raises(InputError, match=message):
            pymcp.activity(cells, bad)
    with pytest.raises(InputError, match="wrong way round"):
        pymcp.activity(cells.to_df().T, regulons)
    many = make_cells(np.zeros((4500, 10)))
    many.write_h5ad(tmp_path / "a.h5ad")
    many.X.data[-1] = np.nan  # In a cell that isn't among those looked at first.
    with pytest.raises(InputError, match=r"missing .* in sample 'c4499'"):
        pymcp.activity(many, regulons)
    with h5py.File(tmp_path / "a.h5ad", "r+") as file:
        file["X/indices"][-1] = 10**6
    with pytest.raises(InputError, match=r"a\.h5ad: .*out of range"):
        pymcp.activity(tmp_path / "a.h5ad", regulons)


@pytest.mark.shared
def test_the_deleted_regulator_is_the_least_active(shared):
    folder = shared / "data" / "yeast-activity"
    scores = pymcp.activity(folder / "expression.tsv.gz", folder / "network.tsv")
    tested = scores.loc[scores.index.intersection(scores.columns)]
    assert len(tested) == 33
    assert (tested.idxmin(axis=1) == tested.index).sum() >= 20
