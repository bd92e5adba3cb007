"""The copy of R's DelayedMatrix, with a function in R's place."""

import shutil
from contextlib import ExitStack
from types import SimpleNamespace

import h5py
import numpy as np
import pandas as pd
import pytest
from anndata.io import sparse_dataset
from scipy import sparse

import pymcp
from pymcp.data.sample_blocks import read_rows
from pymcp.r.delayed import DelayedExpression, SparseWriter


def delayed(values, scratch, chunk=(1, 1), block_length=100, form=np.asfortranarray):
    tiles = []

    def read(genes, samples):
        tiles.append((genes, samples))
        return form(values[genes, samples])

    var, obs = (pd.DataFrame(index=[f"n{i}" for i in range(size)]) for size in values.shape)
    return DelayedExpression(read, var, obs, chunk, block_length, scratch), tiles


@pytest.mark.parametrize("form", [np.asfortranarray, sparse.csc_array])
@pytest.mark.parametrize("fill", [0, 0.1, 1])
def test_any_chunks_give_the_matrix_in_small_tiles(form, fill):
    random = np.random.default_rng(0)
    values = random.random((23, 41)) * (random.random((23, 41)) < fill)
    for chunk in (1, 1), (23, 1), (1, 41), (4, 9), (23, 41):
        for block_length in 50, 300, 10_000:
            with ExitStack() as scratch:
                data, tiles = delayed(values, scratch, chunk, block_length, form)
                assert np.array_equal(pymcp.read_expression(data).dense(slice(None)), values)
            sizes = [values[tile].size for tile in tiles]
            assert max(sizes) <= block_length
            assert sum(sizes[1:]) == values.size


@pytest.mark.parametrize(
    ("form", "chunk"), [(np.asfortranarray, (4, 20)), (sparse.csc_array, (1, 200))]
)
def test_no_chunk_is_unpacked_twice(form, chunk):
    values = np.eye(40, 200)
    with ExitStack() as scratch:
        data, tiles = delayed(values, scratch, chunk, 450, form)
        pymcp.read_expression(data)
    for tile in tiles[1:]:
        assert [run.start % size for run, size in zip(tile, chunk, strict=True)] == [0, 0]


def test_offsets_pass_32_bits(tmp_path):
    block = sparse.csr_array(np.array([[0, 1.5, 2], [3, 0, 0]]))
    with h5py.File(tmp_path / "copy.h5", "w") as file:
        writer = SparseWriter(file.create_group("X"), (3, 3), by_gene=False)
        for stored in writer.data, writer.indices:
            stored.resize(((1 << 31) - 1,))  # What was never written takes no room.
        writer.add(slice(1, 3), block)
        assert writer.offsets[-1] == (1 << 31) + 2
        found = read_rows(sparse_dataset(file["X"]), slice(1, 3))
    assert np.array_equal(found.toarray(), block.toarray())


@pytest.mark.parametrize("values", [np.ones((9, 9)), np.eye(9)])
def test_a_full_disk_is_named(values, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1000))
    with ExitStack() as scratch, pytest.raises(pymcp.InputError, match="set TMPDIR"):
        pymcp.read_expression(delayed(values, scratch)[0])
