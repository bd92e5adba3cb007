"""A matrix that is read, or gone over, in blocks is the matrix."""

import anndata
import h5py
import numpy as np
import pytest
import strategies
from hypothesis import given
from hypothesis import strategies as st
from scipy import io, sparse

import pymcp
from pymcp.data import gene_rows, lazy_rows, transposing
from pymcp.data.workspace import Workspace, working_in
from pymcp.preparation.normalizing import normalize


def in_small_blocks(size):
    place = Workspace()
    place.values_at_once = size
    return working_in(place)


def random_counts(rng):
    shape = rng.integers(1, 30, 2)
    return rng.poisson(rng.choice([0, 0.1, 3]), shape) * (rng.random(shape[1]) < 0.8)


def assert_canonical(rows, expected):
    rows = gene_rows.held(rows)
    np.testing.assert_array_equal(rows.toarray(), expected)
    again = sparse.csr_array(expected)
    np.testing.assert_array_equal(rows.indptr, again.indptr)
    np.testing.assert_array_equal(rows.indices, again.indices)


@given(strategies.seeds, st.booleans(), st.integers(2, 60))
def test_lines_in_any_order_with_repeats_and_zeros(seed, lines_are_genes, size):
    rng = np.random.default_rng(seed)
    n_lines, length = rng.integers(1, 20, 2)
    offsets = np.append(0, np.cumsum(rng.poisson(4, n_lines) * rng.integers(2, size=n_lines)))
    values, places = rng.integers(3, size=offsets[-1]), rng.integers(length, size=offsets[-1])
    expected = sparse.csr_array((values, places, offsets), shape=(n_lines, length)).toarray()
    with in_small_blocks(size):
        matrix = transposing.Compressed(values, places, offsets, length)
        rows = transposing.read_compressed(matrix, lines_are_genes=lines_are_genes)
    assert_canonical(rows, expected if lines_are_genes else expected.T)


@pytest.mark.parametrize("storage", [np.array, sparse.csr_matrix, sparse.csc_matrix])
def test_files_and_backed_objects(storage, tmp_path):
    counts = np.random.default_rng(0).poisson(0.5, (70, 30))
    anndata.AnnData(storage(counts)).write_h5ad(tmp_path / "a.h5ad")
    io.mmwrite(tmp_path / "matrix.mtx", storage(counts).T)
    (tmp_path / "genes.tsv").write_text("\n".join(f"g{number}" for number in range(30)))
    (tmp_path / "barcodes.tsv").write_text("\n".join(f"c{number}" for number in range(70)))
    for source in (tmp_path / "a.h5ad", anndata.read_h5ad(tmp_path / "a.h5ad", "r"), tmp_path):
        with in_small_blocks(100):
            np.testing.assert_array_equal(pymcp.read_expression(source).to_frame(), counts)


def test_large_whole_numbers_stay_exact():
    for largest, dtype in ((1 << 24, np.float32), ((1 << 24) + 1, np.float64)):
        matrix = transposing.Compressed(np.array([1, largest]), np.array([0, 1]), [0, 1, 2], 2)
        rows = transposing.read_compressed(matrix, lines_are_genes=False)
        assert (rows.dtype, int(gene_rows.held(rows)[1, 1])) == (dtype, largest)


@pytest.mark.parametrize(("name", "value"), [("indices", 99), ("indices", -1), ("indptr", 10**6)])
def test_a_damaged_matrix_is_refused(name, value, tmp_path):
    anndata.AnnData(sparse.csr_matrix(np.ones((9, 9)))).write_h5ad(tmp_path / "a.h5ad")
    with h5py.File(tmp_path / "a.h5ad", "r+") as file:
        file[f"X/{name}"][4] = value
    with pytest.raises(pymcp.InputError, match="damaged"):
        pymcp.read_expression(tmp_path / "a.h5ad")


def test_offsets_beyond_32_bits(monkeypatch):
    """Too large to make here, so every index is given the type that it would then have."""
    for module in (transposing, gene_rows, lazy_rows):
        monkeypatch.setattr(module, "index_type", lambda *sizes: np.int64)
    counts = sparse.csr_array(np.random.default_rng(0).poisson(0.5, (70, 30)))
    with in_small_blocks(100):
        matrix = transposing.Compressed(counts.data, counts.indices, counts.indptr, 30)
        rows = transposing.read_compressed(matrix, lines_are_genes=False)
    assert gene_rows.held(rows).indptr.dtype == np.int64
    assert_canonical(rows, counts.toarray().T)


@given(strategies.seeds, st.sampled_from([np.array, sparse.csr_array]))
def test_passes_over_bands(seed, storage):
    rng = np.random.default_rng(seed)
    counts = random_counts(rng).astype(np.float32)
    rows, chosen = storage(counts), rng.random(counts.shape[1]) < 0.7
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(gene_rows, "VALUES_IN_A_BAND", int(rng.integers(2, 99)))
        totals = gene_rows.per_sample("", rows, lambda block, _: block.sum(axis=0))
        sums = gene_rows.per_gene("", rows, lambda block, _: block.sum(axis=1))
        narrowed = gene_rows.rebuilt("", rows, lambda block, _: block[:, chosen])
        halved = gene_rows.revalued(
            "", rows, lambda b, _: (b.data if sparse.issparse(b) else b) // 2, np.float32
        )
    np.testing.assert_array_equal(totals, counts.sum(axis=0))
    np.testing.assert_array_equal(sums, counts.sum(axis=1))
    check = assert_canonical if sparse.issparse(rows) else np.testing.assert_array_equal
    check(narrowed, counts[:, chosen])
    check(halved, counts // 2)


@given(strategies.seeds, st.integers(2, 99), st.sampled_from([1, 0.5, 70_000]))
def test_steps_on_lazy_rows_equal_those_on_an_array(seed, size, scale):
    rng = np.random.default_rng(seed)
    counts = random_counts(rng).astype(np.float32)
    counts[:, -1] *= scale  # So that only the last piece has other values than small counts.
    cells = sparse.csr_array(counts.T)
    with pytest.MonkeyPatch.context() as patch, in_small_blocks(size):
        patch.setattr(gene_rows, "VALUES_IN_A_BAND", size)
        patch.setattr(transposing, "_SHORT", 7)
        matrix = transposing.Compressed(cells.data, cells.indices, cells.indptr, len(counts))
        rows = transposing.read_compressed(matrix, lines_are_genes=False)
        for step in rng.integers(5, size=4):
            if step == 0:
                chosen = rng.integers(len(counts), size=len(counts))
                rows, counts = gene_rows.select_rows(rows, chosen), counts[chosen]
            elif step < 3:
                chosen = rng.permutation(counts.shape[1])[: counts.shape[1] // 2 + 1]
                chosen = np.sort(chosen) if step == 1 else chosen
                rows, counts = gene_rows.select_columns(rows, chosen), counts[:, chosen]
            elif step == 3:
                rows = gene_rows.revalued("", rows, lambda b, _: b.data // 2, np.float32)
                counts = counts // 2
            else:
                rows = gene_rows.revalued("", rows, lambda b, _: b.data * 3, "f4", is_cheap=True)
                counts = counts * 3
        assert_canonical(rows, counts)
        assert_canonical(transposing.transposed(rows), counts.T)


@given(strategies.seeds)
def test_sparse_counts_get_the_logarithms_of_dense_ones(seed):
    rng = np.random.default_rng(seed)
    counts = rng.poisson(rng.lognormal(-1, 2, 40), (60, 40)).astype(np.float32)
    counts[0, :3] = 0.5, 4095, 4096
    factors = rng.lognormal(0, 0.3, 60)
    dense, thin = (
        normalize(pymcp.read_expression(kind(counts)), "counts", factors, "conditioning").expression
        for kind in (np.array, sparse.csr_array)
    )
    np.testing.assert_array_equal(thin.dense(slice(None)), dense.by_gene)
    np.testing.assert_array_equal(thin.genes_detected(), np.count_nonzero(counts, axis=1))
    np.testing.assert_allclose(thin.weighted_totals(factors[:40]), factors[:40] @ dense.by_gene)


@pytest.mark.parametrize("size", [4, 1000])
def test_a_repeated_entry_is_added_wherever_it_stands(size, tmp_path):
    entries = "1 1 2\n2 2 1\n3 1 1\n3 2 5\n1 1 3\n2 2 -1\n"
    banner = "%%MatrixMarket matrix coordinate integer general\n3 2 6\n"
    (tmp_path / "matrix.mtx").write_text(banner + entries)
    (tmp_path / "genes.tsv").write_text("A\nB\nC")
    (tmp_path / "barcodes.tsv").write_text("c1\nc2")
    with in_small_blocks(size):
        assert_canonical(pymcp.read_expression(tmp_path).by_gene, [[5, 0], [0, 0], [1, 5]])
