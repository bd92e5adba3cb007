import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import pymcp
from pymcp.cli.main import main

settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")
os.environ["MPLBACKEND"] = "agg"

SHARED = Path(__file__).parents[2] / "shared"


def pytest_runtest_setup(item):
    if item.get_closest_marker("shared") and not SHARED.is_dir():
        pytest.skip("../shared is absent")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"CI skips nothing: {report.longrepr}"
    return report


@pytest.fixture
def shared():
    return SHARED


@pytest.fixture(scope="session")
def simulation():
    return pymcp.simulate(40, 90, seed=1)


@pytest.fixture
def data(simulation):
    """Samples × genes."""
    return simulation.expression.copy()


@pytest.fixture
def folder(simulation, tmp_path, monkeypatch):
    """Work in a folder that holds data.tsv, truth.tsv and regulators.txt."""
    monkeypatch.chdir(tmp_path)
    simulation.expression.T.astype(float).to_csv("data.tsv", sep="\t")
    simulation.truth.to_csv("truth.tsv", sep="\t", index=False)
    Path("regulators.txt").write_text("\n".join(simulation.regulators))
    return tmp_path


@pytest.fixture
def cli(folder, capsys):
    """Run a command in `folder`, check its status, and give what it printed."""

    def run(command, status=0):
        capsys.readouterr()
        actual, printed = main(command.split()), capsys.readouterr()
        assert actual == status, printed.err
        return printed

    return run
