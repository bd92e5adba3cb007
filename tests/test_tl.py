from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import pymcp


@pytest.fixture
def adata(data):
    adata = pymcp.read_expression(data).to_anndata()
    adata.obs["type"] = pd.Categorical(["CD4+/T", "B"] * 45)
    adata.var["wanted"] = np.arange(40) % 4 > 0
    return adata


@pytest.mark.parametrize(
    ("options", "selection", "is_sparse"),
    [
        ({}, {}, False),
        ({"stability": 2}, {"top": 25}, True),
        ({"regulators": ["G2", "G3", "G8"]}, {}, True),
        ({"regulators": ["G2", "G3", "G8"]}, {"top_per_regulator": 4}, True),
        ({"method": "cmi"}, {}, True),
        ({"method": "ensemble", "stouffer": True, "fdr": 0.01}, {}, True),
        ({}, {"min_weight": 1e9}, True),
    ],
)
def test_results_survive_writing_and_subsetting(adata, options, selection, is_sparse, tmp_path):
    expected = pymcp.infer(adata, **options).edges(**selection)
    assert pymcp.tl.infer(adata, **options, **selection) is None
    assert sparse.issparse(adata.varp["mcp"]) == is_sparse
    adata.write_h5ad(tmp_path / "a.h5ad")
    back = anndata.read_h5ad(tmp_path / "a.h5ad")
    assert back.uns["mcp"]["params"]["method"] == options.get("method", "consensus")
    pd.testing.assert_frame_equal(pymcp.tl.get_network(back).edges(), expected)
    kept = back.var_names[back.var["wanted"]][::-1]
    among_kept = expected[expected["source"].isin(kept) & expected["target"].isin(kept)]
    pd.testing.assert_frame_equal(
        pymcp.tl.get_network(back[:, kept]).edges(), among_kept.reset_index(drop=True)
    )


def test_copy_mask_layer_and_key(adata, data):
    adata.layers["log"] = np.log(adata.X)
    result = pymcp.tl.infer(adata, layer="log", mask_var="wanted", key_added="own", copy=True)
    assert not adata.varp
    expected = pymcp.infer(np.log(data.loc[:, adata.var["wanted"]]))
    pd.testing.assert_frame_equal(
        pymcp.tl.get_network(result, "own").to_frame(), expected.to_frame()
    )


def test_a_mask_with_names_is_matched_by_them(adata):
    pymcp.tl.infer(adata, mask_var=adata.var["wanted"][::-1])
    assert adata.var["mcp_target"].equals(adata.var["wanted"].rename("mcp_target"))


def test_raw_with_other_genes_in_another_order(adata, data):
    adata.raw = adata.copy()
    adata = adata[:, 20::-1].copy()
    pymcp.tl.infer(adata, use_raw=True, method="mcp")
    np.testing.assert_array_equal(
        adata.varp["mcp"], pymcp.infer(data.iloc[:, 20::-1], method="mcp").scores
    )


def test_a_selection_from_raw_in_another_order(adata, data):
    adata.raw = adata.copy()
    adata = adata[:, 20::-1].copy()
    options = {"method": "mcp", "regulators": ["G2", "G3", "G8"]}
    pymcp.tl.infer(adata, use_raw=True, min_weight=0.5, **options)
    expected = pymcp.infer(data.iloc[:, :21], **options).edges(min_weight=0.5)
    pd.testing.assert_frame_equal(pymcp.tl.get_network(adata).edges(), expected)


def test_backed_and_groups(adata, data, tmp_path):
    adata.write_h5ad(tmp_path / "a.h5ad")
    result = pymcp.tl.infer(
        anndata.read_h5ad(tmp_path / "a.h5ad", backed="r"), groupby="type", copy=True
    )
    result.write_h5ad(tmp_path / "b.h5ad")
    found = anndata.read_h5ad(tmp_path / "b.h5ad").varp["mcp_CD4+_T"]
    np.testing.assert_array_equal(found, pymcp.infer(data[::2]).scores)


def test_decoupler_recovers_regulator_activity():
    import decoupler

    simulation = pymcp.simulate(200, 200)
    adata = pymcp.read_expression(
        simulation.expression.apply(lambda x: (x - x.mean()) / x.std())
    ).to_anndata()
    network = pymcp.infer(adata, regulators=simulation.regulators)
    decoupler.mt.ulm(adata, network.edges_for("decoupler", top_per_regulator=10))
    activity = adata.obsm["score_ulm"]
    assert activity.corrwith(simulation.expression[activity.columns]).min() > 0.5


@pytest.mark.parametrize("key", ["whole", "top", "regulators", "cmi"])
def test_what_the_first_release_stored_opens(key):
    fixtures = Path(__file__).parent / "fixtures"
    edges = pymcp.tl.get_network(anndata.read_h5ad(fixtures / "anndata-0.1.h5ad"), key).edges()
    expected = pd.read_csv(fixtures / "anndata-0.1-edges.tsv", sep="\t").query("key == @key")
    expected = expected.drop(columns="key").dropna(axis=1).reset_index(drop=True)
    pd.testing.assert_frame_equal(edges, expected, check_dtype=False)


@pytest.mark.parametrize("selection", [{}, {"top": 20}])
def test_results_can_be_concatenated(adata, selection):
    pymcp.tl.infer(adata, stability=2, **selection)
    other = adata.copy()
    other.var_names += "b"
    joined = anndata.concat([adata, other], axis=1, pairwise=True)
    assert joined.varp["mcp_correlation"].shape == (80, 80)
    assert pymcp.tl.get_network(adata).is_sparse == bool(selection)


def test_keys_do_not_overwrite_each_other(adata, data):
    adata.obs["type"] = ["A", "A_direct"] * 45
    for _ in range(2):
        pymcp.tl.infer(adata, groupby="type", method="clr")
    pymcp.tl.infer(adata, key_added="mcp_A_correlation", method="mi")
    assert len(adata.varp) == 3 + 3 + 2
    for key, samples in {"mcp_A": data[::2], "mcp_A_direct": data[1::2]}.items():
        expected = pymcp.infer(samples, method="clr").edges()
        pd.testing.assert_frame_equal(pymcp.tl.get_network(adata, key).edges(), expected)


@pytest.mark.parametrize(
    ("options", "added"),
    [
        ({}, {"top_per_regulator": 3}),
        ({"top": 300}, {}),
        ({"fdr": 0.5}, {}),
        ({"regulators": ["G2", "G3"]}, {}),
        ({"method": "cmi"}, {}),
    ],
)
def test_many_genes_are_stored_whole_only_when_asked(adata, options, added, monkeypatch):
    monkeypatch.setattr(pymcp.tl, "_MOST_DENSE_GENES", 39)
    monkeypatch.setattr(pymcp.tl, "_PARTNERS", 3)
    for all_pairs, selection in ((False, added), (True, {})):
        pymcp.tl.infer(adata, all_pairs=all_pairs, **options)
        expected = pymcp.infer(adata, **options, **selection).edges()
        pd.testing.assert_frame_equal(pymcp.tl.get_network(adata).edges(), expected)
    assert sparse.issparse(adata.varp["mcp"]) == bool(options)
