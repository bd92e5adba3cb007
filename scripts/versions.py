"""Run the Python tests in other environments, each derived from pyproject.toml. Needs micromamba.

oldest  The oldest Python, and the oldest version of each dependency, that we declare.
newest  The newest Python that numba supports, and the newest version of everything.
plain   No extras, on the Python before the newest, where every dependency has a wheel.

Further arguments go to pytest.
"""

import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

from environment import BIN, ROOT, VENV, install, run

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
EXTRAS = PROJECT["optional-dependencies"]

# scripts/test.py covers R, the browser, the linters and the GPU, which have their own tools.
NEVER_INSTALLED = {"import-linter", "mypy", "numba-cuda", "ruff", "selenium", "uv"}
NEVER_RUN = ["tests/r", "tests/gpu", "pymcp/gpu"]
# Long tests of logic that the shorter ones reach too. scripts/test.py runs them.
RUN_ONCE = [
    "tests/execution/test_checkpoint.py::test_killed_at_twenty_moments",
    "tests/execution/test_compiling.py::test_kernels_stay_in_bounds_and_right_without",
    "tests/execution/test_mpi.py::test_each_node_holds",
    "tests/workflows/test_memory.py",
    "tests/execution/test_mpi.py::test_every_method",
]
# Numerical work, which `newest` tests with the same packages.
NOT_IN_PLAIN = ["tests/execution", "tests/kernels", "tests/learning", "tests/scores"]
EXTRAS_TO_TEST = [name for name in EXTRAS if name not in {"cuda", "docs", "test", "test-r"}]


def name_of(requirement: str) -> str:
    return re.split(r"[^\w-]", requirement)[0]


def newest_python() -> int:
    code = "from importlib.metadata import metadata; print(metadata('numba').json['classifier'])"
    classifiers = subprocess.check_output([BIN / "python", "-c", code], text=True)
    return max(map(int, re.findall(r"Programming Language :: Python :: 3\.(\d+)", classifiers)))


def create(name: str, python: str, *programs: str) -> Path:
    folder = VENV / name
    wanted = f"python={python}", *programs
    run("micromamba", "create", "-q", "-y", "-p", folder, "-c", "conda-forge", *wanted)
    return folder


def uv(action: str, folder: Path, *arguments: object, **variables: object) -> None:
    run(BIN / "uv", "pip", action, "-q", "--python", folder / "bin/python", *arguments, **variables)


def add_tools(folder: Path, lacking: set[str], *arguments: object, **variables: object) -> None:
    """Install the test extra's own packages, beside what the arguments name."""
    left_out = {*NEVER_INSTALLED, *lacking, PROJECT["name"]}
    tools = [tool for tool in EXTRAS["test"] if name_of(tool) not in left_out]
    uv("install", folder, f"--reinstall-package={PROJECT['name']}", *arguments, *tools, **variables)


def pytest(folder: Path, lacking: set[str], *skipped: str, slow: bool = False) -> None:
    print(f"\n{folder.name}, without {', '.join(sorted(NEVER_INSTALLED | lacking))}", flush=True)
    without = ",".join(name.replace("-", "_") for name in NEVER_INSTALLED | lacking)
    ignored = [f"--ignore={path}" for path in (*NEVER_RUN, *skipped)]
    ignored += [f"--deselect={test}" for test in RUN_ONCE]
    # Accuracy on the public data is a matter of the methods, not of the versions.
    markers = "not live and not shared"
    if not slow:
        markers += " and not slow"
        ignored.append("--ignore=tests/test_docs.py")
    # With a safe path, Python finds the installed package, not the folder beside the tests.
    command = folder / "bin/pytest", "-q", "-n", "2", f"--without={without}", *ignored
    run(*command, "-m", markers, *(sys.argv[2:] or ["tests"]), PYTHONSAFEPATH=1, PYTHONPATH="")


def oldest() -> None:
    folder = create("oldest", PROJECT["requires-python"].removeprefix(">="))
    pins = folder / "pins.txt"
    extras = [f"--extra={name}" for name in EXTRAS_TO_TEST]
    # Building mpi4py would need a cluster's compilers, so its oldest wheel stands in.
    lowest = "--resolution=lowest-direct", "--only-binary=mpi4py"
    uv("compile", folder, *lowest, *extras, "--no-annotate", "-o", pins, "pyproject.toml")
    # Only our own dependencies are held back; the test tools may choose among the others.
    declared = [*PROJECT["dependencies"], *(r for name in EXTRAS_TO_TEST for r in EXTRAS[name])]
    names = set(map(name_of, declared))
    held = [pin for pin in pins.read_text().splitlines() if name_of(pin) in names]
    print(*held, flush=True)
    add_tools(folder, set(), f".[{','.join(EXTRAS_TO_TEST)}]", *held)
    pytest(folder, set())


def newest() -> None:
    # h5py and orjson have no wheels for this Python yet, and are built. PyTables only checks
    # that pandas opens our files, which `plain` does too, and isn't worth its long build.
    folder, lacking = create("newest", f"3.{newest_python()}", "hdf5", "rust"), {"tables"}
    path = f"{folder / 'bin'}{os.pathsep}{os.environ['PATH']}"
    building = {"PATH": path, "HDF5_DIR": folder, "CFLAGS": "-O0"}
    add_tools(folder, lacking, f".[{','.join(EXTRAS_TO_TEST)}]", **building)
    pytest(folder, lacking, slow=True)


def plain() -> None:
    folder = create("plain", f"3.{newest_python() - 1}")
    optional = {name_of(r) for name in EXTRAS_TO_TEST for r in EXTRAS[name]}
    optional -= {"anyio", "pydantic", "starlette"}  # anndata and the test tools need these too.
    lacking = optional | {"decoupler", "mpich", "scanpy"}  # These would bring extras with them.
    add_tools(folder, lacking, ".")
    frozen = [BIN / "uv", "pip", "freeze", "-q", "--python", folder / "bin/python"]
    if present := optional & set(map(name_of, subprocess.check_output(frozen, text=True).split())):
        sys.exit(f"a test tool has brought {', '.join(present)} into the plain install")
    pytest(folder, lacking, *NOT_IN_PLAIN)


STAGES = {"oldest": oldest, "newest": newest, "plain": plain}
if len(sys.argv) < 2 or sys.argv[1] not in STAGES:
    sys.exit(__doc__)
install("test")
STAGES[sys.argv[1]]()
