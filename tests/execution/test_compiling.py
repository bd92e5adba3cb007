import os
import subprocess
import sys
from pathlib import Path

import pytest

from pymcp.kernels.simd import has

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


@pytest.mark.slow
@pytest.mark.skipif(not has("avx2"), reason="needs AVX2")
def test_kernels_stay_in_bounds_and_right_with_avx2():
    avx2 = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2,+bmi2"}
    tests = Path(__file__).parents[1] / "kernels/test_estimators.py"
    python("-m", "pytest", "-q", tests, NUMBA_BOUNDSCHECK="1", **avx2)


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


def test_numbas_library_and_other_caches_work_after_a_warm_start(tmp_path):
    (tmp_path / "other.py").write_text(
        "import numba, numpy as np\n"
        "@numba.njit(cache=True)\n"
        "def total(n):\n"
        "    return (np.ones((n, n)) @ np.ones(n)).sum() + len({1: 2})\n"
    )
    code = f"{SMALL_JOB}; import sys; sys.path.append({str(tmp_path)!r}); import other"
    for _ in range(2):  # The second loads both from their caches, and compiles nothing.
        run = python("-c", f"{code}; print(other.total(3))")
        assert run.stdout == "2.0\n10.0\n"
    assert "Compiling" not in run.stderr


NEIGHBORS = """
import anndata, numpy as np, scanpy as sc
cells = anndata.AnnData(np.random.default_rng(0).random((9_000, 10), np.float32))
sc.pp.neighbors(cells)  # From 8,192 cells, this compiles pynndescent.
print(cells.obsp["distances"].shape)
"""


@pytest.mark.slow
@pytest.mark.needs("scanpy")
def test_scanpy_finds_neighbors_after_a_warm_start():
    python("-c", SMALL_JOB)
    run = python("-c", SMALL_JOB + NEIGHBORS)
    assert "Compiling" not in run.stderr
    assert run.stdout == "2.0\n(9000, 9000)\n"


def change_some_bits(content):
    middle = len(content) // 4
    return content[:middle] + bytes(b ^ 1 for b in content[middle:][:64]) + content[middle + 64 :]


TWO_VARIANTS = """
import numpy as np, pymcp.messages
from pymcp.kernels.compiler import kernel

@kernel
def first(values):
    return values[0] + 1

print(first(np.array([2])), first(np.array([0.5])))
"""


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize("damage", [lambda _: b"", lambda whole: whole[:-9], change_some_bits])
def test_a_damaged_cache_file_is_compiled_again_once(tmp_path, suffix, damage):
    (script := tmp_path / "job.py").write_text(TWO_VARIANTS)
    python(script, NUMBA_CACHE_DIR=str(tmp_path))
    for file in tmp_path.rglob(f"*.{suffix}"):
        file.write_bytes(damage(file.read_bytes()))
    first, second = (python(script, NUMBA_CACHE_DIR=str(tmp_path)) for _ in range(2))
    assert first.stdout == second.stdout == "3 1.5\n"
    assert "Compiling" in first.stderr
    assert "Compiling" not in second.stderr


def test_code_that_was_saved_in_another_variants_place_is_not_run(tmp_path):
    (script := tmp_path / "job.py").write_text(TWO_VARIANTS)
    python(script, NUMBA_CACHE_DIR=str(tmp_path))
    for_integers, for_floats = sorted(tmp_path.rglob("*.nbc"))
    for_integers.write_bytes(for_floats.read_bytes())
    assert python(script, NUMBA_CACHE_DIR=str(tmp_path)).stdout == "3 1.5\n"


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"NUMBA_CPU_NAME": "generic"},
        {"NUMBA_ENABLE_AVX": "0"},
        {"NUMBA_CPU_NAME": "skylake-avx512", "NUMBA_CPU_FEATURES": "+avx512f,+avx512bw"},
    ],
)
def test_kernels_name_avx_512_only_where_numba_compiles_for_it(settings):
    code = """
from numba.core.registry import cpu_target
from pymcp.kernels.simd import HAS_AVX512
assert HAS_AVX512 == ("+avx512bw" in cpu_target.target_context.codegen().magic_tuple()[2])
"""
    python("-c", code, **settings)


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
