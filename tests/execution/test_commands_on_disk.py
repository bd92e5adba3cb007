"""Commands whose values and matrices are on disk write what they write from memory."""

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import pymcp
from pymcp.execution import storage
from pymcp.io import table_cells


@pytest.fixture
def move_to_disk(monkeypatch):
    def move():
        monkeypatch.setattr(storage.Storage, "_fits", lambda self, size: False)
        monkeypatch.setattr(storage, "_SMALL", 0)
        monkeypatch.setattr(table_cells, "_FEWEST_BYTES_AT_ONCE", 30_000)
        monkeypatch.setattr(table_cells, "memory_left", lambda: 0)

    return move


@pytest.fixture
def counts(folder):
    rng = np.random.default_rng(0)
    programs = rng.lognormal(0, 1, (300, 3))[:, np.arange(90) % 3]
    counts = pd.DataFrame(rng.poisson(0.4 * programs)).rename("c{}".format).add_prefix("g")
    counts.T.to_csv("counts.tsv", sep="\t")
    anndata.AnnData(sparse.csc_matrix(counts), counts[[]], counts.T[[]]).write_h5ad("counts.h5ad")
    network = pymcp.infer(counts)
    network.write("net.h5")
    network.write("net.tsv", "matrix")
    pd.Series(list("ab") * 150, counts.index).to_csv("groups.csv", header=False)
    return counts


@pytest.mark.parametrize(
    "command",
    [
        "activity counts.tsv net.h5",
        "activity counts.h5ad net.h5",
        "regulators counts.tsv net.h5 --groupby groups.csv",
        "modules net.h5 counts.tsv",
        "modules net.h5 counts.h5ad",
        "edges net.tsv --top 50",
        "infer data.tsv --method cmi --order 2",
        "infer data.tsv --method cmi --regulators regulators.txt",
        "infer data.tsv --method cmi --sweep sequential",
        "infer data.tsv --method ensemble --known truth.tsv --top 50",
    ],
)
def test_same_table(cli, counts, command, move_to_disk, monkeypatch):
    cli(f"{command} -o expected.tsv")
    move_to_disk()
    monkeypatch.setattr(storage, "_BYTES_BETWEEN_RELEASES", 1)
    cli(f"{command} -o found.tsv")
    expected, found = (pd.read_csv(f"{name}.tsv", sep="\t") for name in ("expected", "found"))
    assert len(expected) > 3
    pd.testing.assert_frame_equal(found, expected, atol=1e-5)


@pytest.mark.parametrize("name", ["counts.tsv", "counts.h5ad"])
def test_h5ad_is_written_from_disk(cli, counts, name, move_to_disk):
    move_to_disk()
    cli(f"convert {name} -o found.h5ad")
    pd.testing.assert_frame_equal(
        anndata.read_h5ad("found.h5ad").to_df(), counts, check_dtype=False
    )
