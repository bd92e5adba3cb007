import tracemalloc

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import pymcp
from pymcp.methods import METHODS

every_method = pytest.mark.parametrize("method", list(METHODS))


def test_methods_are_their_stages(data):
    mi = pymcp.mutual_info(data, estimator="bspline", bins=6)
    stages = {
        "mi": mi,
        "mcp": pymcp.mcp(mi),
        "ensemble": pymcp.ensemble(mi),
        "clr": pymcp.clr(mi),
        "aracne": pymcp.dpi(mi),
        "mrnet": pymcp.mrnet(mi),
    }
    for method, expected in stages.items():
        np.testing.assert_array_equal(
            pymcp.infer(data, method=method, estimator="bspline", bins=6).scores, expected.scores
        )
    np.testing.assert_array_equal(
        pymcp.infer(data, method="cmi", order=2).scores, pymcp.cmi_network(data, order=2).scores
    )


@every_method
def test_storage_threads_and_order_do_not_matter(data, method):
    data = data.where(data > data.median(), 0)
    before, expected = data.copy(), pymcp.infer(data, method=method, threads=1, fdr=1)
    pd.testing.assert_frame_equal(data, before)
    found = pymcp.infer(sparse.csr_matrix(data), method=method, threads=3, fdr=1)
    np.testing.assert_array_equal(found.scores, expected.scores)
    np.testing.assert_array_equal(found.fdr, expected.fdr)
    reversed_samples = pymcp.infer(data[::-1], method="mi", fdr=1).fdr
    np.testing.assert_allclose(reversed_samples, expected.fdr, rtol=0.1)
    step = 1 if method == "mrnet" else -1  # It breaks ties by position, as minet does.
    backward = pymcp.infer(data.iloc[::-1, ::step], method=method).scores[::step, ::step]
    np.testing.assert_allclose(
        backward, expected.scores, atol={"consensus": 1e-3, "cmi": 1e-6}.get(method, 0)
    )
    np.testing.assert_array_equal(expected.scores, expected.scores.T)


@pytest.mark.parametrize(
    "options",
    [*({"method": m} for m in METHODS), {"method": "ensemble", "stouffer": True}],
)
@pytest.mark.parametrize("regulators", [None, ["G1", "G2", "G3"]])
def test_constant_and_barely_detected_genes_keep_their_place_and_score_0(
    data, options, regulators, caplog
):
    data["G2"], data["G9"], data["G20"] = 3, 0, data["G1"] * (np.arange(90) < 4)
    scores = pymcp.infer(data, regulators=regulators, **options).to_frame()
    assert list(scores.columns) == list(data.columns)
    assert np.isfinite(scores).all(axis=None)
    assert not scores[["G2", "G9", "G20"]].any(axis=None)
    assert not scores.loc["G2"].any()
    assert "2 constant genes" in caplog.text
    assert "1 gene detected in fewer than 9 samples" in caplog.text


@every_method
def test_the_smallest_inputs(data, method):
    one = pymcp.infer(data, method=method, regulators=["G4"])
    assert one.shape == (1, 40)
    best = one.edges(3)
    assert best["weight"].min() > 0
    assert method == "consensus" or best["direct"].is_monotonic_decreasing
    assert np.isfinite(pymcp.infer(data.iloc[:4, :2], method=method).scores).all()
    assert not pymcp.infer(data * 0, method=method).scores.any()


@every_method
def test_regulator_mode_never_allocates_genes_by_genes(method):
    values = np.random.default_rng(0).random((12, 20_000))
    pymcp.infer(values[:, :50], method=method, regulators=range(3))
    tracemalloc.start()
    pymcp.infer(values, method=method, regulators=range(3))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20_000**2 / 4


@pytest.mark.parametrize("storage", [np.array, sparse.csr_matrix])
def test_counts_give_what_scanpys_normalised_values_do(data, storage, caplog):
    import scanpy

    counts = (
        np.random.default_rng(0).poisson(data * np.linspace(0.2, 5, 90)[:, None]).astype(np.float32)
    )
    adata = anndata.AnnData(counts.copy())
    scanpy.pp.normalize_total(adata)
    scanpy.pp.log1p(adata)
    options = {"method": "mi", "estimator": "pearson", "genes": range(30)}
    found = pymcp.infer(storage(counts), **options)
    assert found.parameters["normalized"]
    assert caplog.text.count("Normalising counts") == 1
    np.testing.assert_allclose(found.scores, pymcp.infer(adata, **options).scores, atol=1e-5)
    raw = pymcp.infer(storage(counts), normalize="never", **options)
    np.testing.assert_array_equal(
        raw.scores, pymcp.mutual_info(counts[:, :30], estimator="pearson").scores
    )


def test_ranks_and_flags_are_not_counts(data):
    for values in (data.rank(), data > 4, data.round() - 5):
        assert not pymcp.infer(values, method="mi").parameters["normalized"]


def test_regulators_are_matched_where_that_is_unambiguous(data, caplog):
    adata = pymcp.read_expression(
        data.rename(columns={"G1": "Sox2", "G2": "dl", "G3": "Dl"})
    ).to_anndata()
    adata.var["symbol"] = [f"S{n}" for n in range(38)] + ["twice"] * 2
    network = pymcp.infer(adata, regulators=["SOX2", "DL", "Dl", "S9", "twice", "absent", "Dl"])
    assert list(network.sources) == ["Sox2", "Dl", "G10"]
    assert "2 regulators could be several genes: 'twice', 'DL'" in caplog.text
    assert "by column 'symbol'" in caplog.text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (
            {"regulators": ["nope"]},
            "no regulator matched: the list has 'nope', but the genes are named 'G1'",
        ),
        ({"regulators": []}, "empty"),
        ({"regulators": ["S1", "S2"]}, "wrong way round"),
        ({"known": [("S1", "S2")]}, "wrong way round"),
        ({"known": [("x", "y")]}, "share no genes"),
        ({"method": "genie3"}, "`method` must be one of"),
        ({"path_length": 3}, 'does not apply to `method="consensus"`, only to mcp, ensemble'),
        ({"method": "mcp", "path_length": 1.5}, "whole number"),
        ({"method": "mcp", "bins": 5}, "only with `estimator"),
        ({"method": "ensemble", "coefficients": (0.5, 0.6)}, "sum to 1"),
        ({"method": "ensemble", "known": [("G1", "G2")], "path_length": 20}, "this grid has"),
        ({"threads": 0}, "`threads`"),
        ({"memory": "lots"}, "`memory`"),
        ({"memory": "10M"}, r"needs .*B of memory"),
    ],
)
def test_bad_options_stop_before_the_work(data, options, message, monkeypatch):
    monkeypatch.delattr("pymcp.execution.runner.Runner.fill")
    with pytest.raises(pymcp.InputError, match=message):
        pymcp.infer(data, **options)


def test_genes_that_are_not_in_the_data_are_named(data, caplog):
    assert pymcp.infer(data, genes=["G1", "G2", "G99"]).shape == (2, 2)
    assert "1 of 3 chosen genes are not in the data: 'G99'" in caplog.text


def test_a_job_too_large_says_how_much_it_needs():
    with pytest.raises(pymcp.InputError, match=r"needs [\d,]{6}.\d GB of memory"):
        pymcp.infer(sparse.eye(10, 2_000_000), method="mcp")


def test_explanations(data, simulation):
    for regulators, length in [(None, 2), (None, 4), (simulation.regulators, 3)]:
        network = pymcp.infer(data, method="mcp", path_length=length, regulators=regulators)
        mi = pymcp.mutual_info(data).to_frame()
        for edge in network.edges().iloc[::40].itertuples():
            why = pymcp.explain(network, edge.source, edge.target)
            assert why.direct / why.capacity == pytest.approx(edge.weight)
            assert (why.path[0], why.path[-1], len(why.path)) == (
                edge.source,
                edge.target,
                length + 1,
            )
            assert list(why.weights) == [
                mi.loc[step] for step in zip(why.path, why.path[1:], strict=False)
            ]
            assert mi.loc[why.bottleneck] == why.capacity == min(why.weights)
    assert "No indirect path" in str(
        pymcp.explain(pymcp.infer(data, regulators=["G1"]), "G1", "G2")
    )
