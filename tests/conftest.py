import inspect
import os
import re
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
LEFT_OUT = pytest.StashKey()


def pytest_addoption(parser):
    parser.addoption(
        "--without",
        type=lambda names: set(names.split(",")),
        default=set(),
        help="packages that this environment lacks; leaves out the files and tests that import "
        "them, and the tests marked as needing them",
    )


def pytest_ignore_collect(collection_path, config):
    if collection_path.match("test_*.py"):
        imported = re.findall(r"^(?:import|from) (\w+)", collection_path.read_text("utf-8"), re.M)
        if lacking := config.getoption("without").intersection(imported):
            config.stash.setdefault(LEFT_OUT, {})[collection_path.name] = lacking
            return True
    return None


def needed_packages(item):
    source = inspect.getsource(item.function) if isinstance(item, pytest.Function) else ""
    imported = re.findall(r"^ *(?:import|from) (\w+)", source, re.M)
    return {*imported, *(name for marker in item.iter_markers("needs") for name in marker.args)}


def pytest_collection_modifyitems(config, items):
    if not (without := config.getoption("without")):
        return
    left_out = {item: lacking for item in items if (lacking := without & needed_packages(item))}
    for item, lacking in left_out.items():
        config.stash.setdefault(LEFT_OUT, {})[f"{item.path.name}::{item.name}"] = lacking
    config.hook.pytest_deselected(items=list(left_out))
    items[:] = [item for item in items if item not in left_out]


def pytest_report_collectionfinish(config):
    left_out = config.stash.get(LEFT_OUT, {})
    return [f"Left out {name}: needs {', '.join(lacking)}" for name, lacking in left_out.items()]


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
