"""Noise genes, false discovery rates, stability, learning from known edges, and groups."""

import numpy as np
import pandas as pd
import pytest

import pymcp


def count_noise_in_top_edges(real):
    rng, n_samples = np.random.default_rng(0), len(real)
    noise = rng.normal(size=(n_samples, 40))
    noise[:, 10:20] = np.exp(noise[:, 10:20])
    for gene, detected in zip(range(20, 40), range(1, 21), strict=True):
        noise[:, gene] = rng.permutation(np.arange(n_samples) < detected) * np.log1p(
            1 + rng.poisson(0.5, n_samples)
        )
    data = pd.concat([real, pd.DataFrame(noise, real.index).add_prefix("noise")], axis=1)
    edges = pymcp.infer(data).edges(1000)
    return (edges["source"].str.startswith("noise") | edges["target"].str.startswith("noise")).sum()


@pytest.mark.parametrize("n_samples", [60, 200, 1000])
def test_noise_genes_stay_out_of_the_top_edges(n_samples):
    assert count_noise_in_top_edges(pymcp.simulate(600, n_samples).expression) <= 2


@pytest.mark.shared
@pytest.mark.parametrize(
    "name",
    [
        "bsubtilis/expression.tsv.gz",
        "beeline-mesc/expression.tsv.gz",
        "formats/10x_pbmc68k_reduced.h5ad",
    ],
)
def test_noise_genes_stay_out_among_measured_ones(shared, name):
    assert (
        count_noise_in_top_edges(
            pymcp.read_expression(shared / "data" / name).to_frame().iloc[:, :600]
        )
        <= 2
    )


def genes(seed, zeros, n_planted=0):
    """Give 200 samples of 40 genes, of which the first pairs depend on each other."""
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(200, 40))
    values[:, 1 : 2 * n_planted : 2] += values[:, : 2 * n_planted : 2] * np.linspace(
        0.3, 2, n_planted
    )
    return (
        np.where(values > np.quantile(values, 0.9, axis=0), np.exp(values), 0) if zeros else values
    )


@pytest.mark.parametrize("zeros", [False, True])
@pytest.mark.parametrize("method", ["consensus", "mcp"])
def test_independent_genes_give_no_discoveries(zeros, method):
    runs = (
        pymcp.infer(genes(seed, zeros), method=method, fdr=0.05, seed=seed, verbose=False)
        for seed in range(100)
    )
    assert sum(network.edges().empty for network in runs) >= 90


@pytest.mark.parametrize("zeros", [False, True])
@pytest.mark.parametrize("regulators", [None, range(0, 40, 2)])
def test_the_realised_rate_with_planted_dependencies(zeros, regulators):
    rates, found = [], []
    for seed in range(100):
        edges = pymcp.infer(
            genes(seed, zeros, 15), regulators=regulators, seed=seed, verbose=False
        ).edges(fdr=0.05)
        source, target = (edges[end].astype(int) // 2 for end in ("source", "target"))
        true = (source == target) & (source < 15)
        rates.append((~true).sum() / max(len(true), 1))
        found.append(true.sum())
    assert np.mean(rates) <= 0.075
    assert np.mean(found) > 5


def test_stability_separates_planted_pairs_from_chance():
    network = pymcp.infer(genes(0, False, 10), stability=20, stability_top=10)
    assert min(network.stability[pair, pair + 1] for pair in (14, 16, 18)) == 1
    assert network.stability[20:, 20:].max() <= 0.5
    assert np.triu(network.stability).sum(dtype=float) == pytest.approx(10, abs=0.01)


def test_a_fit_reports_training_and_held_out_figures(data, simulation):
    mi = pymcp.mutual_info(data)
    fit = pymcp.fit_ensemble(mi, simulation.truth)
    assert len(fit.grid) == 285
    assert fit.training_auprc == fit.grid["training_auprc"].max()
    assert fit.training_auprc == pytest.approx(pymcp.evaluate(fit.network, simulation.truth).auprc)
    family = pymcp.mcp_family(mi, simulation.truth)
    stouffer = pymcp.fit_ensemble(mi, simulation.truth, stouffer=True)
    for name, expected in {
        "R3": pymcp.mcp(mi, 3),
        "M4": fit.network,
        "M4Z": stouffer.network,
    }.items():
        np.testing.assert_array_equal(family[name].scores, expected.scores)


def test_cross_validation_equals_refitting_without_each_fold(data, simulation):
    from pymcp.evaluation.pairs import label_pairs
    from pymcp.learning.grid_search import assign_folds

    mi = pymcp.mutual_info(data)
    labels = label_pairs(mi, pymcp.read_truth(simulation.truth)).matrix
    rows, columns = np.nonzero(labels >= 0)
    table = pd.DataFrame(
        {"source": mi.sources[rows], "target": mi.targets[columns], "label": labels[rows, columns]}
    )
    folds, held_out = assign_folds(labels, 3, seed=0)[rows, columns], []
    for fold in range(3):
        refitted = pymcp.fit_ensemble(mi, table[folds != fold], step=0.25).network
        held_out.append(pymcp.evaluate(refitted, table[folds == fold]).auprc)
    assert pymcp.fit_ensemble(mi, simulation.truth, step=0.25, folds=3).cv_auprc == pytest.approx(
        np.mean(held_out)
    )


def test_groups_and_their_differences(caplog):
    values, labels = genes(0, False), np.array(["tip", "base"] * 97 + ["rare"] * 5 + [None])
    values[labels == "tip", 1] += 3 * values[labels == "tip", 0]
    values[:, 3] += 3 * values[:, 2]
    networks = pymcp.infer_by_group(values, labels, method="mi")
    assert list(networks) == ["base", "tip"]
    assert "'rare'" in caplog.text
    assert "1 sample without a group" in caplog.text
    np.testing.assert_array_equal(
        networks["tip"].scores, pymcp.mutual_info(values[labels == "tip"]).scores
    )
    table = pymcp.differential_edges(networks["base"], networks["tip"], top=2)
    assert table.iloc[0, :3].tolist() == ["0", "1", "tip"]
    assert table["z"][0] < -8
    assert len(table) == 2


def test_the_protocol(data, simulation):
    seen = []

    def correlation(frame):
        seen.append(frame)
        return np.abs(np.corrcoef(frame.T))

    methods = {"own": correlation, "ours": {"method": "mi", "estimator": "pearson"}, "mcp": "mcp"}
    options = {"n_samples": [30, 60], "local_noise": [0, 200], "replicates": 4}
    result = pymcp.benchmark(data, simulation.truth, methods, **options)
    table = result.table.set_index(["method", "n_samples", "local_noise", "replicate"])[
        "aupr"
    ].sort_index()
    assert len(table) == 4 * 2 * 2 * 4
    np.testing.assert_allclose(table["own"], table["ours"], atol=1e-6)
    assert (
        table["own", 30, 0, 1]
        == pymcp.netbenchmark_scores(seen[0].corr().abs(), simulation.truth).aupr
    )
    assert table["ours", 60, 0].mean() > table["ours", 60, 200].mean()
    tests = result.compare().set_index(["first", "second"])
    assert tests.loc[("ours", "random"), "p_adjusted"] < 0.05
    assert (
        pymcp.benchmark(data, simulation.truth, methods, **options)
        .table["aupr"]
        .equals(result.table["aupr"])
    )


def test_regulators_restrict_every_method_of_a_benchmark(data, simulation):
    methods = {
        "own": lambda frame: frame.corr().abs(),
        "ours": {"method": "mi", "estimator": "pearson"},
    }
    everything, restricted = (
        pymcp.benchmark(data, simulation.truth, methods, n_samples=40, regulators=regulators)
        .summary()
        .set_index("method")["aupr"]
        for regulators in (None, simulation.regulators)
    )
    assert restricted["own"] == pytest.approx(restricted["ours"])
    assert (restricted > everything).all()


def test_a_failing_method_is_named_and_the_others_go_on(data, simulation, caplog):
    methods = {"broken": lambda frame: 1 / 0, "misshapen": lambda frame: [1], "mi": "mi"}
    result = pymcp.benchmark(data, simulation.truth, methods, n_samples=40)
    assert result.summary()["aupr"].isna().tolist() == [True, True, False, False]
    assert "'broken' failed" in caplog.text
    assert "ZeroDivisionError" in caplog.text
    assert result.compare()["p_adjusted"].notna().all()
