"""Expression that is worked from disk gives the network that it gives in memory."""

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import pymcp
from pymcp.execution import storage

REGULATORS = [f"g{number}" for number in range(0, 80, 8)]
KNOWN = pd.DataFrame({"regulator": REGULATORS * 4, "target": [f"g{n}" for n in range(1, 80, 2)]})


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    rng = np.random.default_rng(0)
    programs = rng.lognormal(0, 1, (900, 4))[:, np.arange(80) % 4]
    counts = rng.poisson(programs * rng.lognormal(-2, 1, 80) * rng.lognormal(0, 0.4, (900, 1)))
    obs = pd.DataFrame({"batch": list("abc") * 300, "kind": list("xy") * 450}).rename(index=str)
    var = pd.DataFrame(index=[f"g{number}" for number in range(80)])
    path = tmp_path_factory.mktemp("on_disk") / "counts.h5ad"
    anndata.AnnData(sparse.csr_matrix(counts), obs, var).write_h5ad(path)
    return path


def move_to_disk(monkeypatch):
    """Give the list that will hold the shape of each array on disk."""
    shapes, map_file = [], storage.map_file

    def counting(processes, folder, shape, *rest):
        shapes.append(shape)
        return map_file(processes, folder, shape, *rest)

    monkeypatch.setattr(storage, "map_file", counting)
    monkeypatch.setattr(storage, "_MOST_VALUES_IN_MEMORY", 0)
    monkeypatch.setattr(storage, "_SMALL", 0)
    monkeypatch.setattr(storage.Storage, "values_at_once", lambda self: 3000)
    return shapes


@pytest.mark.parametrize(
    "options",
    [
        {"covariates": "batch", "fdr": 0.05},
        {"regulators": REGULATORS, "known": KNOWN, "top_per_regulator": 20},
        {"method": "mcp", "top": 30},
        {"method": "clr", "estimator": "bspline", "covariates": "batch"},
        {"method": "cmi"},
        {"stability": 2},
    ],
    ids=lambda options: "-".join(options),
)
def test_same_edges(path, options, monkeypatch, tmp_path):
    expected = pymcp.infer(path, **options).edges()
    assert len(expected) >= 30
    on_disk = move_to_disk(monkeypatch)
    for _ in range(2):  # The second resumes.
        found = pymcp.infer(path, checkpoint=tmp_path / "run", **options).edges()
        pd.testing.assert_frame_equal(found, expected, check_exact=True)
    assert on_disk


def test_same_groups(path, monkeypatch):
    expected = pymcp.infer_by_group(path, "kind")
    on_disk = move_to_disk(monkeypatch)
    found = pymcp.infer_by_group(path, "kind")
    assert on_disk
    for group in "xy":
        np.testing.assert_array_equal(found[group].scores, expected[group].scores)
