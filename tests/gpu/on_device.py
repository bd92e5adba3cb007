"""The GPU's results beside the CPU's. test_gpu.py runs this on a GPU, or else in the simulator."""

import os

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import pymcp
from pymcp.cli.main import main
from pymcp.gpu import adaptive, bspline, cmi, max_min, products, runtime
from pymcp.gpu.runtime import Gpu

SIMULATED = os.environ.get("NUMBA_ENABLE_CUDASIM") == "1"
N_GENES, N_SAMPLES = (9, 37) if SIMULATED else (2_500, 333)


@pytest.fixture
def data():
    frame = pymcp.simulate(N_GENES, N_SAMPLES).expression.astype(float)
    frame["G1"] = frame["G1"].round()
    frame["G2"] *= frame["G2"] > frame["G2"].median()
    frame["G3"] -= frame["G3"].iloc[0]
    frame["G4"] = 2.0
    frame["G5"] = frame["G6"]
    return frame


@pytest.fixture(params=["room to spare", "no room"])
def memory(request, monkeypatch):
    if request.param == "no room":
        monkeypatch.setattr(Gpu, "spare_bytes", staticmethod(lambda: 0))
        for module in (max_min, cmi):
            monkeypatch.setattr(module, "_UPLOAD", N_GENES * (N_GENES // 2))
    for module in (max_min, cmi):
        monkeypatch.setattr(module, "PANEL", N_GENES // 2)
    for module in (adaptive, bspline):
        monkeypatch.setattr(module, "SIDE", N_GENES // 2 + 1)
    monkeypatch.setattr(products.ProductTiles, "shape", (N_GENES // 2 + 1,) * 2)


@pytest.fixture
def launched(monkeypatch):
    kernels, launch = [], Gpu.launch
    monkeypatch.setattr(Gpu, "launch", staticmethod(lambda *a: (kernels.append(a[0]), launch(*a))))
    return kernels


@pytest.fixture(autouse=True)
def _small_blocks(monkeypatch):
    if SIMULATED:  # It starts a thread even for each idle place in a block.
        monkeypatch.setattr(runtime, "BLOCK", (4, 2))


def both(function, *arguments, **options):
    return [function(*arguments, **options, device=device).scores for device in ("cuda", "cpu")]


@pytest.mark.parametrize("regulators", [None, ["G2", "G7"]])
def test_adaptive_mi_is_exactly_equal(data, regulators, memory):
    np.testing.assert_array_equal(*both(pymcp.mutual_info, data, regulators=regulators))


def test_adaptive_mi_below_the_bit_sets():
    rng = np.random.default_rng(0)
    x = rng.normal(size=adaptive._NODES * 5)
    values = np.column_stack([x, x + 0.003 * rng.normal(size=len(x)), np.maximum(x.round(2), 0)])
    np.testing.assert_array_equal(*both(pymcp.mutual_info, values))


@pytest.mark.parametrize("estimator", ["bspline", "pearson", "spearman"])
def test_other_estimators(data, estimator, memory):
    for values in (data, sparse.csr_array(data.to_numpy())):
        np.testing.assert_allclose(*both(pymcp.mutual_info, values, estimator=estimator), atol=3e-6)


@pytest.mark.parametrize("estimator", ["adaptive", "bspline", "pearson"])
def test_conditioned_estimators(data, estimator):
    options = {"method": "mi", "estimator": estimator, "covariates": np.arange(N_SAMPLES) % 2}
    for values in (data, data.where(data > data.quantile(0.7), 0)):
        np.testing.assert_allclose(*both(pymcp.infer, values, **options), atol=1e-5)


@pytest.mark.parametrize("kind", ["symmetric", "directed", "regulators"])
def test_max_min_is_exactly_equal(kind, memory, monkeypatch):
    weights = pd.DataFrame(np.random.default_rng(0).random((N_GENES, N_GENES)))
    weights = {"symmetric": weights + weights.T, "directed": weights, "regulators": weights[::2]}[
        kind
    ]
    np.testing.assert_array_equal(*both(pymcp.path_capacity, weights, path_length=4))


@pytest.mark.parametrize("kind", ["modules", "narrow", "wide", "ties"])
def test_walks_through_weights_that_sort_badly(kind):
    size = 20 if SIMULATED else 500
    weights = np.random.default_rng(0).random((size, size))
    weights = {
        "modules": weights + np.kron(np.eye(2), np.ones((size // 2,) * 2)),
        "narrow": 1 + weights / 1000,  # All in one bucket.
        "wide": 10 ** (80 * weights - 44),  # Most in the last bucket, and some subnormal.
        "ties": (3 * weights**4).round(),
    }[kind]
    np.testing.assert_array_equal(*both(pymcp.mcp, np.minimum(weights, weights.T), path_length=2))


@pytest.mark.parametrize("weight", [0, 0.5])
def test_mcp_of_a_pair_without_a_path(weight):
    weights = np.random.default_rng(0).random((N_GENES, N_GENES))
    weights[:2] = weights[:, :2] = 0
    weights[0, 1] = weight
    np.testing.assert_array_equal(*both(pymcp.mcp, weights + weights.T, path_length=2))


@pytest.mark.parametrize("regulators", [None, ["G2", "G7", "G8", "G9"]])
def test_mcp_sends_no_matrix_back_to_the_gpu(data, regulators, monkeypatch):
    sent, upload = [], Gpu.upload
    monkeypatch.setattr(Gpu, "upload", staticmethod(lambda a: (sent.append(a.shape), upload(a))[1]))
    on_gpu, on_cpu = both(pymcp.infer, data, method="mcp", regulators=regulators)
    np.testing.assert_array_equal(on_gpu, on_cpu)
    assert sent
    assert on_gpu.shape not in sent


def test_every_path_length_of_an_ensemble(data):
    options = {"method": "ensemble", "coefficients": [0.1, 0.2, 0.3, 0.4]}
    np.testing.assert_array_equal(*both(pymcp.infer, data, **options))


def test_a_checkpoint_is_resumed(data, tmp_path, monkeypatch, launched):
    monkeypatch.setattr(max_min, "PANEL", N_GENES // 2)
    expected = pymcp.infer(data, method="mcp").scores
    options = {"method": "mcp", "device": "cuda", "checkpoint": tmp_path}
    np.testing.assert_array_equal(pymcp.infer(data, **options).scores, expected)
    # Part of the first product, and so the GPU lacks the rest, and all of the second.
    lost = [sorted(tmp_path.glob("2-*.tile"))[1], *tmp_path.glob("3-*.tile")]
    for path in lost:
        path.unlink()
    launched.clear()
    np.testing.assert_array_equal(pymcp.infer(data, **options).scores, expected)
    assert launched.count(max_min.walk) == len(lost)
    assert adaptive.adaptive_pairs not in launched


@pytest.mark.parametrize("kind", ["values", "regulators", "counts", "sparse counts"])
def test_the_default_method(data, kind, launched):
    options = {"regulators": ["G2", "G7", "G8"]} if kind == "regulators" else {}
    if "counts" in kind:
        rng = np.random.default_rng(0)
        means = (data.abs() / data.abs().mean()).to_numpy() * rng.lognormal(0, 0.4, (N_SAMPLES, 1))
        counts = rng.poisson(means * (0.4 if "sparse" in kind else 20))
        data = sparse.csr_array(counts) if "sparse" in kind else counts
        covariates = {"batch": np.resize(["a", "b"], N_SAMPLES), "age": rng.random(N_SAMPLES)}
        options = {"covariates": pd.DataFrame(covariates)}
    on_gpu, on_cpu = (pymcp.infer(data, **options, device=device) for device in ("cuda", "cpu"))
    assert products.add_products in launched
    assert ("n_free_samples" in on_gpu.parameters) == ("counts" in kind)
    assert on_gpu.matrices.keys() == on_cpu.matrices.keys() >= {"direct", "correlation", "fdr"}
    for name, matrix in on_cpu.matrices.items():
        # Rates come in steps, and rounding can move a pair to the next.
        rtol = 0.05 if name == "fdr" else 1e-3
        np.testing.assert_allclose(on_gpu.matrices[name], matrix, rtol, 1e-3, err_msg=name)


@pytest.mark.parametrize("regulators", [None, ["G2", "G7", "G8", "G9"]])
def test_first_order_cmi(data, regulators, memory):
    on_gpu, on_cpu = both(pymcp.cmi_network, data, threshold=0.01, regulators=regulators)
    np.testing.assert_allclose(on_gpu, on_cpu, atol=1e-6)
    assert (on_cpu != pymcp.cmi_network(data, order=0, regulators=regulators).scores).any()


@pytest.mark.parametrize(("method", "tolerance"), [("mcp", 0), ("cmi", 1e-6), ("consensus", 1e-3)])
def test_command_line(data, method, tolerance, tmp_path, launched):
    data.T.to_csv(tmp_path / "in.csv")
    scores = []
    for device in ("cuda", "cpu"):
        arguments = f"infer {tmp_path}/in.csv -o {tmp_path}/{device}.h5 --method {method}"
        assert main([*arguments.split(), "--device", device]) == 0
        scores.append(pymcp.read_network(tmp_path / f"{device}.h5").scores)
    np.testing.assert_allclose(*scores, atol=tolerance, rtol=tolerance)
    own = {"mcp": max_min.walk, "cmi": cmi.first_order_pairs, "consensus": products.add_products}
    assert own[method] in launched


def test_ranks_on_a_node_take_different_gpus(monkeypatch):
    monkeypatch.setattr(runtime.cuda, "gpus", [None] * 2)
    assert [Gpu(rank).index for rank in range(3)] == [0, 1, 0]
