"""Depth, units, bad samples and support, on counts that the tests draw."""

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import pymcp
from pymcp.methods import METHODS
from pymcp.preparation.normalizing import log_normalized
from pymcp.preparation.units import detect_unit


def draw(rng, effects, mean, depth_sd=0.5):
    n_samples, n_genes = effects.shape
    levels = rng.lognormal(np.log(mean), 1, n_genes) * rng.lognormal(0, depth_sd, (n_samples, 1))
    return rng.poisson(levels * np.exp(effects + rng.normal(0, 0.3, effects.shape))).astype(float)


def independent(n_samples, mean, seed=0):
    return draw(np.random.default_rng(seed), np.zeros((n_samples, 300)), mean)


def modules(n_samples, mean, seed=0):
    """Give counts of 300 genes, of which the first 100 form modules of ten."""
    rng = np.random.default_rng(seed)
    effects = np.zeros((n_samples, 300))
    effects[:, :100] = np.repeat(rng.normal(-0.25, 0.7, (n_samples, 10)), 10, axis=1)
    return draw(rng, effects, mean, 0.3)


IN_MODULES = pd.DataFrame([(str(a), str(b)) for a in range(100) for b in range(a // 10 * 10, a)])


def auprc(data, **options):
    return pymcp.evaluate(pymcp.infer(data, **options), IN_MODULES).auprc


def passing(data, **options):
    return len(pymcp.infer(data, fdr=0.05, **options).edges())


def per_total(counts, total=1e4):
    return counts / counts.sum(axis=1, keepdims=True) * total


def scaled(counts):
    logs = np.log1p(per_total(counts))
    return ((logs - logs.mean(axis=0)) / logs.std(axis=0).clip(min=1e-9)).clip(max=10)


def residuals(counts):
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0) + 1e-9) / counts.sum()
    return (counts - expected) / np.sqrt(expected + expected**2 / 100)


def jittered(counts):
    return counts * np.random.default_rng(1).uniform(0.8, 1.2, counts.shape)


def tpm(counts):
    return per_total(counts / np.random.default_rng(1).lognormal(0, 0.6, counts.shape[1]), 1e6)


EXACT = {
    "counts": lambda counts: counts,
    "CP10k": per_total,
    "scanpy": lambda counts: np.log1p(per_total(counts)).astype(np.float32),
    "log2": lambda counts: np.log2(1 + per_total(counts, 500)),
    "three decimals": lambda counts: np.log1p(per_total(counts, 500)).round(3),
}
INEXACT = {"fractional": jittered, "TPM": tpm, "scaled": scaled, "residuals": residuals}


@pytest.mark.parametrize("method", METHODS)
def test_depth_alone_makes_no_edges_and_no_scores(method):
    counts = independent(1_500, 0.3)
    assert passing(counts, method=method, normalize="never") > 300
    network = pymcp.infer(sparse.csr_array(counts), method=method, fdr=0.05)
    assert len(network.edges()) <= 2
    deepest = np.ix_(*[np.argsort(counts.mean(axis=0))[-20:]] * 2)
    assert abs(network.correlation[deepest].astype(float).mean()) < 0.03
    if method != "consensus":
        raw = pymcp.infer(counts, method=method, normalize="never")
        assert network.weights[deepest].mean() < 0.1 * raw.weights[deepest].mean()


@pytest.mark.parametrize("unit", EXACT | INEXACT)
def test_depth_makes_no_edges_in_any_unit(unit):
    assert passing((EXACT | INEXACT)[unit](independent(1_500, 0.2))) <= 3


@pytest.mark.parametrize("unit", EXACT)
@pytest.mark.parametrize("storage", [np.array, sparse.csr_array])
def test_counts_are_recovered_from_normalised_values(unit, storage):
    counts = modules(300, 0.5)
    found = pymcp.infer(storage(EXACT[unit](counts)), method="mi", estimator="pearson")
    expected = pymcp.infer(counts, method="mi", estimator="pearson")
    np.testing.assert_allclose(found.scores, expected.scores, atol=1e-4)


def test_a_subset_of_normalised_genes_keeps_its_size_factors():
    counts = modules(300, 1)
    logs = np.log1p(per_total(counts))[:, :120]
    found = log_normalized(pymcp.read_expression(logs)).values
    factors = counts.sum(axis=1, keepdims=True) / np.median(counts.sum(axis=1))
    np.testing.assert_allclose(found, np.log1p(counts[:, :120] / factors), atol=1e-5)


@pytest.mark.parametrize(("n_samples", "mean"), [(1_000, 0.3), (40, 50)])
@pytest.mark.parametrize("unit", INEXACT)
def test_other_units_keep_the_accuracy(unit, n_samples, mean):
    counts = modules(n_samples, mean)
    least = 0.95 if unit in ("fractional", "TPM") else 0.85
    assert auprc(INEXACT[unit](counts)) >= least * auprc(counts)


def test_units_are_recognised_and_can_be_stated(data, caplog):
    counts = modules(200, 0.3)
    deep = modules(30, 100)
    deep[0, 0] = 0.5
    for values, unit in [
        (deep, "counts"),
        (tpm(deep), "linear"),
        (np.log1p(tpm(deep)), "log"),
        (scaled(counts), "scaled"),
        (residuals(counts), "residuals"),
        (data, "log"),
        ((data - data.mean()) / data.std(), "log"),
        (np.sign(data - data.median()).round(), "log"),
        (data.rank(axis=1), "log"),
    ]:
        assert detect_unit(pymcp.read_expression(values)) == unit
    stated = pymcp.infer(data, input_unit="linear")
    assert (stated.parameters["input_unit"], stated.parameters["normalized"]) == ("linear", True)
    assert "linear scale" in caplog.text
    with pytest.raises(pymcp.InputError, match="negative values can't be counts"):
        pymcp.infer(data - 5, input_unit="counts")
    with pytest.raises(pymcp.InputError, match="does not apply"):
        pymcp.infer(data, input_unit="counts", normalize="never")


@pytest.mark.parametrize("unit", [lambda counts: counts, scaled, residuals])
def test_rare_and_constant_genes_score_0(unit):
    counts = modules(400, 0.3)
    counts[:, 0] = np.arange(400) < 3
    counts[:, 1] = 7 * (unit not in (scaled, residuals))
    scores = pymcp.infer(unit(counts)).scores
    assert not scores[:2].any()
    assert scores[2].any()


@pytest.mark.parametrize(("n_samples", "mean"), [(1_500, 0.5), (200, 100)])
@pytest.mark.parametrize("unit", ["counts", "scanpy"])
def test_a_dominant_gene_makes_no_edges(n_samples, mean, unit):
    counts, rng = independent(n_samples, mean), np.random.default_rng(1)
    counts[:, 0] = rng.poisson(counts.sum(axis=1) * rng.lognormal(0, 0.8, n_samples))
    assert passing(EXACT[unit](counts)) <= 3


def test_given_size_factors(tmp_path):
    counts = pd.DataFrame(modules(30, 50), [f"s{number}" for number in range(30)])
    factors = pd.Series(np.geomspace(0.5, 2, 30), counts.index, name="size")
    logs = np.log1p(counts.div(factors / factors.median(), axis=0))
    expected = pymcp.infer(logs, normalize="never").scores
    factors[::-1].to_csv(tmp_path / "factors.csv")
    adata = anndata.AnnData(counts.rename(columns=str), obs=factors.to_frame())
    for data, given in [
        (counts, list(factors)),
        (counts, tmp_path / "factors.csv"),
        (adata, "size"),
    ]:
        np.testing.assert_allclose(
            pymcp.infer(data, size_factors=given).scores, expected, atol=2e-3
        )
    with pytest.raises(pymcp.InputError, match="apply to counts"):
        pymcp.infer(logs, size_factors=factors)
    with pytest.raises(pymcp.InputError, match="positive number"):
        pymcp.infer(counts, size_factors=factors - 1)


@pytest.mark.parametrize("method", ["mcp", "clr"])
def test_rank_based_methods_work_on_sparse_counts(method):
    counts = modules(2_000, 0.15)
    assert auprc(counts, method=method) >= 0.8 * auprc(counts, method=method, normalize="never")


def test_the_false_share_of_planted_edges():
    shares = []
    for seed in range(10):
        edges = pymcp.infer(modules(1_000, 0.3, seed)).edges(fdr=0.05)
        source, target = (edges[end].astype(int) // 10 for end in ("source", "target"))
        assert len(edges) > 150
        shares.append(np.mean((source != target) | (source >= 10)))
    assert np.mean(shares) <= 0.075


def test_the_rates_have_no_floor():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(50, 3_040))
    values[:, 1:40:2] = 0.95 * values[:, 0:40:2] + np.sqrt(1 - 0.95**2) * values[:, 1:40:2]
    network = pymcp.infer(values, method="mi", estimator="pearson", fdr=0.05)
    assert network.fdr[np.arange(0, 40, 2), np.arange(1, 40, 2)].max() < 1e-4
    assert len(network.edges()) <= 23


def test_edges_on_a_few_cells_sink():
    counts = modules(1_000, 0.3)
    counts[:, 298:] = 0
    counts[:10, 298] = counts[8:18, 299] = 1
    counts[8:10, 298:] = 30
    pair = (298, 299)
    options = {"method": "mi", "estimator": "pearson"}
    network, unsunk = pymcp.infer(counts, **options), pymcp.infer(counts, min_detected=0, **options)
    assert network.support[pair] == 2
    assert network.direct[pair] == unsunk.scores[pair]
    assert network.scores[pair] == pytest.approx(unsunk.scores[pair] * 2 / 7, rel=0.01)
    edges = network.edges(50)
    both = (counts[:, edges["source"].astype(int)] > 0) & (
        counts[:, edges["target"].astype(int)] > 0
    )
    np.testing.assert_array_equal(edges["support"], both.sum(axis=0))


def test_the_papers_method_is_untouched():
    counts = modules(200, 0.3)
    counts[0], counts[1] = 0, counts[2]
    found = pymcp.infer(counts, method="mcp", normalize="never", min_detected=0)
    np.testing.assert_array_equal(found.scores, pymcp.mcp(pymcp.mutual_info(counts)).scores)


FAULTS = {
    "all zero": lambda values: values[0] * 0,
    "twenty times": lambda values: values[0] * 20,
    "a twentieth": lambda values: values[0] / 20,
    "a copy": lambda values: values[3],
}


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("unit", ["simulated", "log"])
def test_a_bad_sample_is_named_and_left_out(fault, unit, caplog):
    values = pymcp.simulate(100, 200).expression.to_numpy()
    if unit == "log":
        values = np.log2(values * 100)
    spoiled = pymcp.infer(np.vstack([values, FAULTS[fault](values)]))
    np.testing.assert_array_equal(spoiled.scores, pymcp.infer(values).scores)
    assert spoiled.parameters["samples_left_out"] == ["200"]
    assert "'200'" in caplog.text


@pytest.mark.parametrize(("n_samples", "mean"), [(30, 100), (300, 100), (1_000, 0.5)])
def test_failed_libraries_among_counts(n_samples, mean):
    counts = independent(n_samples, mean)
    counts[0] = 0
    counts[1] = np.random.default_rng(0).binomial(counts[1].astype(int), 0.005)
    counts[2] *= 20
    network = pymcp.infer(counts)
    assert network.parameters["samples_left_out"] == ["0", "1"]
    assert len(network.edges(fdr=0.05)) <= 2


def test_a_cell_on_the_wrong_scale_among_normalised_ones():
    logs = np.log1p(per_total(independent(500, 0.3)))
    logs[7] *= 20
    assert pymcp.infer(sparse.csr_array(logs)).parameters["samples_left_out"] == ["7"]


def test_knock_outs_are_not_failed_samples():
    for n_genes in (20, 100):
        data = pymcp.simulate(n_genes, perturbation="knockout").expression
        assert "samples_left_out" not in pymcp.infer(data).parameters


def test_groups_keep_their_samples_when_one_is_left_out():
    counts = modules(200, 1)
    counts[0] = 0
    networks = pymcp.infer_by_group(counts, ["a"] * 80 + ["b"] * 120)
    assert [network.parameters["n_samples"] for network in networks.values()] == [79, 120]


def differences(data, labels, **options):
    table = pymcp.differential_edges(*pymcp.infer_by_group(data, labels, **options).values())
    return table[table["fdr"] <= 0.05]


def test_differences_between_groups():
    rng, labels = np.random.default_rng(0), np.arange(2_000) % 2
    assert len(differences(modules(2_000, 0.05), labels)) == 0
    effects = rng.normal(0, 0.7, (2_000, 200))
    effects[labels == 1, 1:20:2] = effects[labels == 1, 0:20:2]
    found = differences(draw(rng, effects, 4), labels)
    assert len(found) >= 9
    assert (found["source"].astype(int) // 2 == found["target"].astype(int) // 2).all()


@pytest.mark.shared
def test_real_cells(shared):
    cells = pymcp.read_expression(shared / "data/pbmc3k/counts.h5ad")
    regulators = ["EBF1", "SPI1", "TCF7", "CEBPD", "SPIB", "TSC22D1", "ZNF528", "JUN"]
    network = pymcp.infer(cells, regulators=regulators)
    assert len(network.edges(fdr=0.05)) > 1_000
    of_ebf1 = network.edges(30, regulators=["EBF1"], fdr=0.05)["target"]
    assert {"CD79A", "MS4A1"} <= set(of_ebf1)
    totals, rng = cells.by_gene.sum(axis=1, dtype=float), np.random.default_rng(0)
    drawn = rng.multinomial(cells.by_gene.sum(axis=0).astype(int), totals / totals.sum())
    assert passing(cells.with_values(sparse.csr_array(drawn.T)), regulators=regulators) <= 2
    assert len(differences(cells, np.arange(2_700) % 2, regulators=regulators)) == 0
