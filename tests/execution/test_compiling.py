import os
import subprocess
import sys
from pathlib import Path

SMALL_JOB = (
    "import pymcp; print(pymcp.path_capacity([[0, 3, 1], [3, 0, 2], [1, 2, 0]], 2).scores[0, 2])"
)


def python(*arguments, **variables):
    run = subprocess.run(
        [sys.executable, *arguments], env=os.environ | variables, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stdout + run.stderr
    return run


def test_kernels_stay_in_bounds_and_right_without_vector_extensions():
    kernels = Path(__file__).parents[1] / "kernels"
    python("-m", "pytest", "-q", kernels, NUMBA_BOUNDSCHECK="1", NUMBA_CPU_NAME="generic")


def test_only_the_first_run_compiles_and_it_says_so(tmp_path):
    first, second = (python("-c", SMALL_JOB, NUMBA_CACHE_DIR=str(tmp_path)) for _ in range(2))
    assert first.stderr.count("Compiling") == 1
    assert "Compiling" not in second.stderr
    assert first.stdout == second.stdout == "2.0\n"


OTHER_NUMBA_CODE = """
import numba
from numba.experimental import jitclass, structref

@jitclass([("value", numba.int64)])
class Counter:
    def __init__(self, value):
        self.value = value

@structref.register
class PairType(numba.types.StructRef):
    pass

class Pair(structref.StructRefProxy):
    pass

structref.define_proxy(Pair, PairType, ["left", "right"])
print(Counter(3).value, numba.njit(lambda pair: pair.right)(Pair(1, 4)))
"""


def test_other_numba_code_runs_after_kernels_load_from_the_cache(tmp_path):
    python("-c", SMALL_JOB, NUMBA_CACHE_DIR=str(tmp_path))
    run = python("-c", SMALL_JOB + OTHER_NUMBA_CODE, NUMBA_CACHE_DIR=str(tmp_path))
    assert "Compiling" not in run.stderr
    assert run.stdout == "2.0\n3 4\n"


def test_no_writable_cache():
    only_this_place = {
        "NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator",
        "NUMBA_CACHE_DIR": "/dev/null/cache",
    }
    run = python("-c", SMALL_JOB, **only_this_place)
    assert run.stdout == "2.0\n"
    assert "Compiling" in run.stderr


def test_help_loads_nothing_heavy():
    code = "import sys, pymcp.cli.main as m; m.main(['-h']); print('numpy' in sys.modules)"
    assert python("-c", code).stdout.endswith("False\n")
