"""Agreement with the recorded outputs of the original programs, and the stated accuracy."""

import numpy as np
import pandas as pd
import pytest

import pymcp
from pymcp.papers import cmip

pytestmark = pytest.mark.shared


@pytest.mark.parametrize("name", ["bsubtilis-150", "syntren-97"])
@pytest.mark.parametrize("prefix", ["", "tf_"])
def test_mcpnet(shared, name, prefix):
    recorded = np.load(shared / "reference" / "mcpnet" / f"{name}.npz")
    data = pd.DataFrame(recorded["expression"], columns=recorded["genes"])
    regulators = recorded["regulators"] if prefix else None
    rows = recorded["regulators" if prefix else "genes"]
    pairs = rows[:, None] != recorded["genes"]

    def check(network, key, **tolerances):
        found = network.to_frame().loc[rows].to_numpy()
        np.testing.assert_allclose(found[pairs], recorded[prefix + key][pairs], **tolerances)

    check(pymcp.mutual_info(data, regulators=regulators), "mi", atol=1e-5)
    if not prefix:
        check(pymcp.mutual_info(data, estimator="bspline"), "mi_bspline", atol=1e-5)
    mi, close = (
        pd.DataFrame(recorded[prefix + "mi"], rows, recorded["genes"]),
        {"rtol": 1e-3, "atol": 1e-4},
    )
    for length in (2, 3, 4):
        check(pymcp.mcp(mi, length), f"mcp{length}", **close)
        check(
            pymcp.infer(data, method="mcp", path_length=length, regulators=regulators),
            f"mcp{length}",
            **close,
        )
    check(pymcp.ensemble(mi, recorded["weights"]), "ensemble", **close)
    check(pymcp.ensemble(mi, recorded["weights"], stouffer=True), "ensemble_stouffer", **close)


@pytest.mark.parametrize("size", [10, 50, 100])
@pytest.mark.parametrize("organism", ["ecoli", "yeast"])
def test_pca_cmi(shared, size, organism):
    recorded = np.load(shared / "reference" / "pca-cmi" / f"dream3-{size}-{organism}.npz")
    found = pymcp.cmi_network(recorded["expression"], order=2, threshold=0.03, sweep="sequential")
    pairs = ~np.eye(size, dtype=bool)
    np.testing.assert_allclose(found.scores[pairs], recorded["values"][pairs], atol=1e-6)


def test_cmip_table_2(shared):
    table = cmip.accuracy_table(cmip.read_sets(shared / "data")).set_index("Method")
    found = table.loc[["MI", "CMI, order 1"], ["AUROC", "AUPRC"]]
    np.testing.assert_allclose(found, [[0.8004, 0.3537], [0.7945, 0.3637]], atol=0.01)


def default_auprc(folder):
    regulators = next(folder.glob("regulators.txt"), None)
    network = pymcp.infer(folder / "expression.tsv.gz", regulators=regulators)
    return pymcp.evaluate(
        network, folder / "truth.tsv", pairs="regulators" if regulators else "all"
    ).auprc


def test_the_default_beats_the_tree_methods(shared):
    peers = {
        "dream4-mf-1": 0.262,
        "dream4-mf-2": 0.271,
        "dream3-100-*": 0.333,
        "syntren300": 0.155,
        "bsubtilis": 0.127,
        "beeline-mesc": 0.207,
    }
    ratios = [
        np.mean([default_auprc(f) for f in (shared / "data").glob(name)]) / best
        for name, best in peers.items()
    ]
    assert np.exp(np.log(ratios).mean()) >= 1.10
    assert min(ratios) >= 0.95
    assert default_auprc(shared / "data" / "rogers1000") > 0.9


@pytest.mark.parametrize(
    ("name", "genes", "samples"),
    [
        ("10x_pbmc68k_reduced.h5ad", 765, 700),
        ("10x_v3/filtered_feature_bc_matrix.h5", 507, 1107),
        ("10x_v3/filtered_feature_bc_matrix", 507, 1107),
        ("expr_mat.loom", 8146, 100),
        ("GSE285754_series_matrix.txt.gz", 757, 18),
        ("all_aml_train.gct", 7129, 38),
        ("r10c10.exp", 10, 10),
        ("r10c10.h5", 10, 10),
        ("ExpressionData.csv", 19, 2000),
        ("InSilicoSize50-Yeast1-null-mutants.tsv", 50, 51),
    ],
)
def test_real_files_give_networks(shared, name, genes, samples):
    folder = shared / "data" / "formats"
    expression = pymcp.read_expression(folder / name)
    assert expression.shape == (samples, genes)
    regulators = folder / "allTFs_hg38.txt" if "loom" in name else expression.genes[:700]
    assert (pymcp.infer(folder / name, regulators=regulators).edges(5)["weight"] > 0).all()


@pytest.mark.parametrize(
    ("data", "truth"),
    [
        ("ExpressionData.csv", "refNetwork.csv"),
        ("InSilicoSize50-Yeast1-null-mutants.tsv", "DREAM3GoldStandard_InSilicoSize50_Yeast1.txt"),
    ],
)
def test_real_truth_gives_evaluations(shared, data, truth):
    folder = shared / "data" / "formats"
    result = pymcp.evaluate(pymcp.infer(folder / data), folder / truth)
    assert result.missing_genes == 0
    assert result.auprc > result.baseline
