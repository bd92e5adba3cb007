"""Agreement with NetBenchmark and minet, whose outputs are read through rpy2."""

import os
import shutil
import subprocess
from pathlib import Path

import naive
import numpy as np
import pandas as pd
import pytest

import pymcp

pytestmark = pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
TESTS = Path(__file__).parents[1]
REFERENCE = TESTS.parents[1] / "shared" / "reference" / "netbenchmark"


@pytest.fixture(scope="module")
def r():
    with pytest.MonkeyPatch.context() as patch:
        # R would point this at the system's MPI, for every program that later tests start.
        patch.setenv("LD_LIBRARY_PATH", os.environ.get("LD_LIBRARY_PATH", ""))
        from rpy2.robjects import r

        yield r


def frame(r, matrix):
    return pd.DataFrame(np.array(r["as.matrix"](matrix)), columns=list(r["colnames"](matrix)))


@pytest.fixture(
    params=[
        *sorted((TESTS / "fixtures").glob("netbenchmark-*.rds")),
        *(
            pytest.param(REFERENCE / f"{name}.rds", marks=pytest.mark.shared)
            for name in ("toy", "syntren300")
        ),
    ],
    ids=lambda path: path.stem,
)
def recorded(request, r):
    return r["readRDS"](str(request.param))


def test_top_areas_equal_netbenchmarks(r, recorded):
    truth = frame(r, recorded.rx2("true.net"))
    truth.index, n_pairs = truth.columns, len(truth) * (len(truth) - 1) / 2
    assert len(recorded.rx2("methods")) == 7
    for method in recorded.rx2("methods"):
        network = pd.DataFrame(np.array(method.rx2("network")), truth.index, truth.index)
        rows = method.rx2("k")[0]
        options = {} if rows == recorded.rx2("top")[0] else {"top_percent": 100 * rows / n_pairs}
        found = pymcp.netbenchmark_scores(network.iloc[::-1, ::-1], truth, **options)
        assert found == pytest.approx((method.rx2("aupr")[0], method.rx2("auroc")[0]), abs=1e-6)


def test_networks_equal_minets(r, recorded):
    mi = pymcp.mutual_info(frame(r, recorded.rx2("data")), estimator="spearman")
    np.testing.assert_allclose(mi.scores, np.array(recorded.rx2("mim")), atol=1e-6)
    for name, method in {"clr": pymcp.clr, "aracne": pymcp.dpi}.items():
        expected = np.array(recorded.rx2("methods").rx2(f"{name}.wrap").rx2("network"))
        np.testing.assert_allclose(method(mi).scores, expected, atol=1e-5, err_msg=name)


def test_mrnet_equals_minets_but_for_ties_in_single_precision(r, recorded):
    mim, theirs = np.array(recorded.rx2("mim")), recorded.rx2("methods").rx2("mrnet.wrap")
    expected = np.array(theirs.rx2("network"))
    found = pymcp.infer(frame(r, recorded.rx2("data")), method="mrnet", estimator="spearman").scores
    np.testing.assert_allclose(naive.mrnet(mim), expected, atol=1e-9)
    np.testing.assert_allclose(found, naive.mrnet(mim.astype(np.float32)), atol=1e-5)
    # In syntren300 two merits differ by 3e-8, and rounding the weights swaps those picks.
    assert np.count_nonzero(np.abs(found - expected) > 1e-5) <= 4
    np.testing.assert_allclose(found, expected, atol=1e-3)


@pytest.mark.live
def test_netbenchmark_calls_python(r):
    from rpy2 import rinterface, robjects

    r("library(netbenchmark); toy <- grndata::getData('toy')")
    truth, networks = frame(r, r("toy[[2]]")), []

    @rinterface.rternalize
    def wrapper(data):
        networks.append(pymcp.infer(frame(r, data), method="mcp"))
        scores = robjects.FloatVector(networks[0].scores.ravel().tolist())
        return r["matrix"](scores, len(truth), dimnames=r("dimnames(toy[[2]])"))

    robjects.globalenv["python.wrap"] = wrapper
    area = r("netbenchmark.data('python.wrap', as.data.frame(toy[[1]]), toy[[2]])[[1]][1, 1]")[0]
    assert area == pytest.approx(
        pymcp.netbenchmark_scores(networks[0], truth.set_axis(truth.columns)).aupr
    )


@pytest.mark.live
def test_netbenchmark_calls_the_r_wrappers():
    code = """
        library(netbenchmark); library(pymcp)
        ours <- c("mcp.wrap", "cmi.wrap", "consensus.wrap")
        whole <- netbenchmark(ours, "toy", experiments = 30, datasets.num = 2, seed = 1)[[1]]
        stopifnot(colMeans(whole[ours]) > mean(whole$rand))
        toy <- grndata::getData("toy")
        theirs <- netbenchmark.data(ours, as.data.frame(toy[[1]]), toy[[2]])[[1]]
        for (name in ours) {
          own <- netbenchmarkScores(get(name)(toy[[1]]), toy[[2]])[["aupr"]]
          stopifnot(abs(own - theirs[[name]]) < 1e-6)
        }
    """
    run = subprocess.run(["Rscript", "-"], input=code, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
