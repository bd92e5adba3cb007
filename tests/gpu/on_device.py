"""The GPU's results beside the CPU's. test_gpu.py runs this on a GPU, or else in the simulator."""

import os

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import pymcp
from pymcp.cli.main import main
from pymcp.gpu import adaptive, bspline, cmi, max_min, products
from pymcp.gpu.runtime import Gpu
from pymcp.scores import capacity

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


def test_walks_that_outrun_their_sorted_weights(monkeypatch):
    for module in (capacity, pymcp.kernels.max_min):
        monkeypatch.setattr(module, "strongest_count", lambda n: 8)
    weights = np.random.default_rng(0).random((24, 24))
    weights[:12, :12] += 1
    weights[12:, 12:] += 1
    np.testing.assert_array_equal(*both(pymcp.path_capacity, weights + weights.T, path_length=2))


@pytest.mark.parametrize("regulators", [None, ["G2", "G7", "G8", "G9"]])
def test_first_order_cmi(data, regulators, memory):
    on_gpu, on_cpu = both(pymcp.cmi_network, data, threshold=0.01, regulators=regulators)
    np.testing.assert_allclose(on_gpu, on_cpu, atol=1e-6)
    assert (on_cpu != pymcp.cmi_network(data, order=0, regulators=regulators).scores).any()


@pytest.mark.parametrize(("method", "tolerance"), [("mcp", 0), ("cmi", 1e-6), ("consensus", 1e-3)])
def test_command_line(data, method, tolerance, tmp_path, monkeypatch):
    launched, launch = [], Gpu.launch
    monkeypatch.setattr(Gpu, "launch", staticmethod(lambda *a: (launched.append(a[0]), launch(*a))))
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
    monkeypatch.setattr(pymcp.gpu.runtime.cuda, "gpus", [None] * 2)
    assert [Gpu(rank).index for rank in range(3)] == [0, 1, 0]
