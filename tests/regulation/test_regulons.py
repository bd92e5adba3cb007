import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pymcp
from pymcp import InputError, Network
from pymcp.data.names import as_names


def naive_regulons(network, most):
    edges = network.edges(fdr=0.05)
    if not network.directed:
        edges = pd.concat([edges, edges.rename(columns={"source": "target", "target": "source"})])
    edges = edges.sort_values(["source", "weight", "target"], ascending=[True, False, True])
    edges = edges.groupby("source").head(most).reset_index(drop=True)
    best = [edges.groupby(end)["weight"].transform("max") for end in ("source", "target")]
    is_near_best = edges["weight"] >= 0.65 * np.sqrt(best[0] * best[1])
    edges = edges[is_near_best | (edges.groupby("source").cumcount() < 10)]
    edges = edges[edges.groupby("source")["target"].transform("size") >= 5]
    return list(zip(edges["source"], edges["target"], edges["weight"] * edges["sign"], strict=True))


@given(st.booleans(), st.floats(0.05, 1), st.integers(0, 99))
def test_the_cut_follows_its_rule(directed, highest_fdr, seed):
    rng = np.random.default_rng(seed)
    genes = as_names(f"G{gene}" for gene in rng.permutation(60))
    matrices = [rng.lognormal(0, 0.4, (60, 60)), rng.normal(size=(60, 60)), rng.random((60, 60))]
    matrices = [m[:9] if directed else np.triu(m) + np.triu(m, 1).T for m in matrices]
    scores, correlation, fdr = (m.astype(np.float32) for m in matrices)
    layers = {"correlation": correlation, "fdr": fdr * highest_fdr}
    network = Network(scores, genes[: len(scores)], genes, directed, **layers)
    expected = naive_regulons(network, 60)
    for each in (network, network.select(top_per_regulator=60)):
        assert list(each.regulons().itertuples(index=False, name=None)) == expected
    assert network.regulons(max_targets=6).groupby("source").size().le(6).all()


def test_sizes_follow_the_evidence(caplog):
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.normal(size=(300, 400))).add_prefix("G")
    data.iloc[:, 10:50] += data[["G0"]].to_numpy() * np.where(np.arange(40) < 30, 1, -1)
    data.iloc[:, 50:62] += data[["G1"]].to_numpy()
    data["G2"] = data["G0"] + 0.2 * data["G2"]
    regulons = pymcp.infer(data, regulators=[f"G{gene}" for gene in range(10)]).regulons()
    sizes = regulons.groupby("source").size()
    assert list(sizes.index) == ["G0", "G1", "G2"]
    assert 30 <= sizes["G0"] <= 45
    assert 12 <= sizes["G1"] <= 15
    own = regulons[regulons["source"] == "G0"].set_index("target")["weight"]
    assert (np.sign(own) == np.sign(data[own.index].corrwith(data["G0"]))).all()
    assert "G0 and G2 share" in caplog.text
    assert pymcp.similar_regulons(regulons)[["first", "second"]].to_numpy().tolist() == [
        ["G0", "G2"]
    ]


def test_noise_has_no_regulons_and_scores_alone_have_no_signs(caplog):
    noise = np.random.default_rng(0).normal(size=(100, 200))
    regulons = pymcp.infer(noise).regulons()
    assert regulons.empty
    assert "No regulons" in caplog.text
    assert pymcp.similar_regulons(regulons).empty
    with pytest.raises(InputError, match="need signs"):
        pymcp.mcp(np.corrcoef(noise)).regulons()


def test_vipers_mode_is_the_certainty_of_the_sign(data, tmp_path):
    network = pymcp.infer(data, regulators=["G1", "G2"])
    edges, table = network.edges(top=30), network.edges_for("pyviper", top=30)
    assert list(table.columns) == ["regulator", "target", "mor", "likelihood"]
    np.testing.assert_allclose(table["mor"], edges["sign"] * (1 - edges["fdr"]))
    assert (table.groupby("regulator")["likelihood"].max() == 1).all()
    network.write(tmp_path / "a.tsv", "pyviper", top=30)
    pd.testing.assert_frame_equal(
        pd.read_csv(tmp_path / "a.tsv", sep="\t"), table, check_dtype=False
    )


def test_regulators_are_kept_beside_genes_unless_excluded(data, caplog):
    options = {"regulators": ["G1", "G2", "G3"], "genes": ["g7", "G8", "G9", "G1"]}
    network = pymcp.infer(data, **options, exclude=["G3", "G9", "absent"])
    assert network.sources.tolist() == ["G1", "G2"]
    assert network.targets.tolist() == ["G1", "G2", "G7", "G8"]
    assert "regulators are not in the data" not in caplog.text
    assert pymcp.infer(data, exclude="G3").shape == (39, 39)
    assert pymcp.infer(data, exclude=[]).shape == (40, 40)
    with pytest.raises(InputError, match="all of the `regulators`"):
        pymcp.infer(data, regulators=["G1"], exclude=["G1"])


def test_a_mask_is_exact_where_names_stand_for_all_their_rows(data):
    adata = pymcp.read_expression(data).to_anndata()
    adata.var_names = ["A", "A", *adata.var_names[2:]]
    assert pymcp.infer(adata, genes=["A", "G9"]).targets.tolist() == ["A", "A-1", "G9"]
    pymcp.tl.infer(adata, mask_var=np.isin(np.arange(40), [0, 4]), regulators=["G30"])
    assert pymcp.tl.get_network(adata).targets.tolist() == ["A", adata.var_names[4], "G30"]


def test_results_can_carry_symbols(data):
    adata = pymcp.read_expression(data).to_anndata()
    adata.var["symbol"] = [None, "X", "X", *adata.var_names[3:]]
    adata.var_names = [f"ENSG{gene}" for gene in range(40)]
    pymcp.tl.infer(adata, gene_names="symbol", exclude=["G9"])
    assert pymcp.tl.get_network(adata).targets.tolist()[:3] == ["ENSG0", "X", "X-1"]
    pymcp.tl.infer(adata, regulators=["G7", "G8"])
    assert pymcp.tl.get_network(adata).sources[0].startswith("ENSG")
    pymcp.tl.activity(adata, gene_names="symbol", min_targets=1)
    assert list(adata.obsm["activity"]) == ["G7", "G8"]
