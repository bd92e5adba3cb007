"""A group's work doesn't grow with the other groups. Calls stand for time, as they don't vary."""

import cProfile
import pstats

import anndata
import numpy as np
import pytest
from scipy import sparse

import pymcp
from pymcp.cli.outputs import Outputs
from pymcp.data import gene_rows
from pymcp.networks.in_anndata import store_networks
from pymcp.preparation.groups import group_selector


def n_calls(function, *arguments, **keywords):
    with cProfile.Profile() as profile:
        function(*arguments, **keywords)
    return pstats.Stats(profile).total_calls


def assert_linear(calls_for, few, many):
    calls_for(few)  # Imports and compiles.
    assert calls_for(many) / many < 1.1 * calls_for(few) / few


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_inferring(form):
    def calls_for(n_groups):
        values = np.random.default_rng(0).poisson(1, (20 * n_groups, 8)).astype(np.float32)
        adata = anndata.AnnData(form(values))
        adata.obs["kind"] = [f"k{number % n_groups}" for number in range(len(values))]
        return n_calls(pymcp.tl.infer, adata, groupby="kind", threads=1, verbose=False)

    assert_linear(calls_for, 12, 120)


def test_storing(data):
    network = pymcp.infer(data)

    def calls_for(n_groups):
        networks = {f"k{number}": network for number in range(n_groups)}
        return n_calls(store_networks, anndata.AnnData(data), network.targets, networks)

    assert_linear(calls_for, 20, 200)


def test_naming_files(tmp_path):
    def calls_for(n_groups):
        outputs = Outputs({"output": str(tmp_path / "a.h5")}, {})
        return n_calls(outputs.check, [], labels=[f"k{number}" for number in range(n_groups)])

    assert_linear(calls_for, 20, 200)


def test_a_group_without_edges_is_named(data, caplog):
    pymcp.infer_by_group(data, ["leaf", "root"] * 45, min_weight=1e9)
    assert "No edges in the group 'leaf': `min_weight" in caplog.text
    assert "No edges in the group 'root'" in caplog.text


def test_infer_points_to_infer_by_group(data):
    with pytest.raises(TypeError, match=r"did you mean 'pymcp\.infer_by_group'"):
        pymcp.infer(data, groupby="kind")


def test_selecting_dense_samples(monkeypatch):
    monkeypatch.setattr(gene_rows, "VALUES_IN_A_BAND", 4_000)

    def calls_for(n_groups):
        values = np.random.default_rng(0).normal(size=(10 * n_groups, 30))
        select, chosen = group_selector(pymcp.read_expression(values), n_groups), np.arange(3, 13)
        np.testing.assert_array_equal(select(chosen).values, values[chosen])
        return n_groups * n_calls(select, chosen)

    assert_linear(calls_for, 11, 110)
