"""pymcp declares what it imports, works without its extras, and leaves its host as it was."""

import ast
import re
import subprocess
import sys
import tomllib
import warnings
from pathlib import Path

import pytest

from pymcp.messages import ignoring_warnings

ROOT = Path(__file__).parents[1]


def python(code):
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    return run


def test_every_import_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    requirements = list(project["dependencies"])
    for extra, listed in project["optional-dependencies"].items():
        requirements += [] if extra.startswith("test") else listed
    declared = {re.split(r"[^\w-]", each)[0].lower().replace("-", "_") for each in requirements}
    imported = set()
    for file in ROOT.glob("pymcp/**/*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                imported |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                imported.add(node.module.partition(".")[0])
    assert imported - declared - sys.stdlib_module_names == {"pymcp"}


WITHOUT_EXTRAS = """
import sys
sys.modules.update(matplotlib=None, jinja2=None, mpi4py=None)
import pymcp
"""


def test_help_needs_no_extra():
    text = python(WITHOUT_EXTRAS + "help(pymcp); help(pymcp.pl); from pymcp import *").stdout
    assert "report(" in text
    assert "neighborhood(" in text


@pytest.mark.parametrize(
    "call", ["pymcp.pl.degree_distribution(network)", "pymcp.report(network, 'a.html')"]
)
def test_a_plot_names_the_extra_that_it_needs(call, folder):
    code = f"""
network = pymcp.infer("data.tsv", method="mi")
try:
    {call}
except pymcp.InputError as error:
    print(error)
"""
    assert "'plot' extra" in python(WITHOUT_EXTRAS + code).stdout


STATE_IS_KEPT = """
import gc, locale, logging, os, random, signal, sys, threading, warnings
import anndata, h5py, networkx, numba, numpy as np, pandas as pd, scipy.linalg, scipy.stats
import threadpoolctl
from numba.core import event
numba.njit(lambda: 0)()  # What these libraries change when they start is not ours.

def state():
    return {
        "environment": dict(os.environ),
        "folder": os.getcwd(),
        "path": list(sys.path),
        "cores": os.sched_getaffinity(0),
        "threads": threading.active_count(),
        "signals": [signal.getsignal(each) for each in (signal.SIGINT, signal.SIGTERM)],
        "hooks": (sys.excepthook, sys.stdout, sys.stdout.encoding, warnings.showwarning),
        "collector": (gc.isenabled(), gc.get_threshold()),
        "locale": locale.setlocale(locale.LC_ALL),
        "logging": (logging.root.level, list(logging.root.handlers)),
        "warnings": list(warnings.filters),
        "random": (random.getstate(), np.random.get_state()[1].tolist(), np.random.get_state()[2]),
        "numpy": (np.geterr(), np.get_printoptions()),
        "BLAS": threadpoolctl.threadpool_info(),
        "numba": {key: repr(value) for key, value in vars(numba.config).items() if key.isupper()},
        "listeners": {kind: list(found) for kind, found in event._registered.items() if found},
    }

before = state()
import pymcp
from pymcp.methods import METHODS
for method in METHODS:
    pymcp.infer("data.tsv", method=method, verbose=False).write("a.h5")
pymcp.evaluate("a.h5", "truth.tsv")
pymcp.read_expression("data.tsv").to_anndata().write_h5ad("data.h5ad")
pymcp.read_expression("data.h5ad")
after = state()
print({name: (before[name], after[name]) for name in before if before[name] != after[name]})
"""


def test_the_process_is_left_as_it_was_found(folder):
    assert python(STATE_IS_KEPT).stdout == "{}\n"


def test_threads_that_overlap_leave_no_warnings_hidden():
    warnings.simplefilter("error")
    before = list(warnings.filters)
    first, second = ignoring_warnings(), ignoring_warnings()
    first.__enter__()
    second.__enter__()
    first.__exit__(None, None, None)
    warnings.warn("the second thread still hides this", stacklevel=1)
    second.__exit__(None, None, None)
    assert warnings.filters == before
