"""R and Python give the same scores. reticulate can't run inside rpy2, so this uses Rscript."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import pymcp
from pymcp.methods import METHODS

pytestmark = pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")

IN_R = """
for (file in Sys.glob("*.in")) for (method in commandArgs(TRUE)) {
  x <- as.matrix(read.delim(file, row.names = 1))
  stopifnot(is.integer(x) == (file == "integer.in"))
  if (file == "sce.in") x <- SingleCellExperiment::SingleCellExperiment(list(logcounts = x))
  network <- pymcp::inferNetwork(x, method = method, regulators = if (file == "one.in") "G5")
  writeBin(as.vector(t(network)), paste0(file, method))
}
"""


def test_every_method(data, tmp_path):
    source, package = Path(__file__).parents[2] / "r-wrapper", tmp_path / "library"
    package.mkdir()
    subprocess.run(
        ["R", "CMD", "INSTALL", "--no-docs", "-l", package, source], check=True, capture_output=True
    )
    data = (data.astype(float) * 256).round() / 256  # Exact in text.
    cases = {"sce": data, "square": data[:40], "integer": (data * 8).astype(int), "one": data}
    for name, values in cases.items():
        values.T.to_csv(tmp_path / f"{name}.in", sep="\t")
    variables = {"RETICULATE_PYTHON": sys.executable} | os.environ | {"R_LIBS": str(package)}
    command = ["Rscript", "-", *list(METHODS)]
    run = subprocess.run(
        command, input=IN_R, cwd=tmp_path, env=variables, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
    for name, values in cases.items():
        for method in METHODS:
            expected = pymcp.infer(
                values, method=method, regulators=["G5"] if name == "one" else None
            )
            np.testing.assert_array_equal(
                np.fromfile(tmp_path / f"{name}.in{method}"), expected.scores.ravel()
            )


def test_the_two_packages_have_one_version():
    description = (Path(__file__).parents[2] / "r-wrapper" / "DESCRIPTION").read_text()
    assert f"\nVersion: {pymcp.__version__}\n" in description
