"""The GPU code: run on a GPU if there is one, else in the simulator; and compiled for an H100."""

import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numba
import numpy as np
import pytest

import pymcp
from pymcp.gpu import adaptive, bspline, cmi, matrices, max_min, products, ratios, runtime, sorting
from pymcp.gpu.runtime import cuda

Tuple, f4, f8, i8, u4, b1 = numba.types.Tuple, numba.f4, numba.f8, numba.i8, numba.u4, numba.b1
RANKING = i8[::1], u4[::1], u4[::1], i8[::1]
GENES = Tuple([*RANKING, u4[:, ::1], numba.u8[:, :, ::1], i8[::1]])
MATRIX, DOUBLES = f4[:, ::1], f8[:, ::1]
SPLINES = Tuple([i8[:, ::1], u4[::1], MATRIX, DOUBLES, DOUBLES, f4[:, :, ::1]])
SIGNATURES = [
    (runtime.clear, (MATRIX,)),
    (adaptive.cut_genes, (Tuple(RANKING), i8, i8[:, :, ::1])),
    (adaptive.spread_ranks, (Tuple(RANKING), u4[:, ::1])),
    (adaptive.fill_sets, (i8[:, :, ::1], u4[:, ::1], numba.u8[:, :, ::1])),
    (adaptive.adaptive_pairs, (GENES, GENES, f8[::1], f8, MATRIX)),
    (bspline.spread_weights, (SPLINES, i8, f4[:, :, ::1])),
    (bspline.bspline_pairs, (SPLINES, f4[:, :, ::1], DOUBLES, f4[:, :, ::1], MATRIX)),
    (products.add_products, (MATRIX, MATRIX, b1, MATRIX)),
    (products.add_products, (DOUBLES, DOUBLES, b1, DOUBLES)),
    (products.transpose, (MATRIX, MATRIX)),
    (matrices.place_tile, (MATRIX, i8, i8, b1, MATRIX)),
    (matrices.copy_columns, (MATRIX, i8[::1], MATRIX)),
    (matrices.keep_columns, (MATRIX, i8[::1], b1[::1], b1, MATRIX)),
    (matrices.raise_maxima, (MATRIX, f4[::1])),
    (sorting.count_buckets, (MATRIX, f4, numba.i4[:, ::1])),
    (sorting.start_buckets, (numba.i4[:, ::1],)),
    (sorting.fill_buckets, (MATRIX, f4, numba.i4[:, ::1], u4[:, ::1], MATRIX)),
    (sorting.find_ceilings, (MATRIX, MATRIX)),
    (max_min.walk, (Tuple([u4[:, ::1], MATRIX, MATRIX]), i8, b1[::1], MATRIX, f4[::1], MATRIX)),
    (ratios.find_missing_path, (MATRIX, MATRIX, b1[::1])),
    (ratios.divide, (MATRIX, MATRIX)),
    (
        cmi.first_order_pairs,
        (Tuple([i8[::1], u4[::1], f8[::1], f8[::1]]), i8, i8[::1], DOUBLES, DOUBLES, DOUBLES),
    ),
]


def with_a_gpu():
    return os.environ | ({} if cuda.is_available() else {"NUMBA_ENABLE_CUDASIM": "1"})


def test_results_equal_the_cpus():
    command = [sys.executable, "-m", "pytest", "-q", Path(__file__).with_name("on_device.py")]
    run = subprocess.run(command, env=with_a_gpu(), capture_output=True, text=True)
    assert run.returncode == 0, run.stdout


@pytest.mark.needs("mpi4py")
def test_ranks_share_the_tiles(tmp_path):
    code = """
import sys, numpy, pymcp
from mpi4py import MPI
from pymcp.gpu import adaptive, max_min, runtime
adaptive.SIDE, max_min.PANEL, runtime.BLOCK = 4, 3, (4, 2)
data = pymcp.simulate(8, 30).expression
network = pymcp.infer(data, method="mcp", device="cuda", comm=MPI.COMM_WORLD)
numpy.save(f"{sys.argv[1]}/{MPI.COMM_WORLD.rank}.npy", network.scores)
"""
    mpiexec = Path(sys.executable).with_name("mpiexec")
    command = [mpiexec, "-n", "2", sys.executable, "-c", code, tmp_path]
    subprocess.run(command, env=with_a_gpu(), check=True, timeout=300)
    expected = pymcp.infer(pymcp.simulate(8, 30).expression, method="mcp").scores
    for rank in range(2):
        np.testing.assert_array_equal(np.load(tmp_path / f"{rank}.npy"), expected)


@pytest.mark.parametrize(("kernel", "types"), SIGNATURES, ids=[k.__name__ for k, _ in SIGNATURES])
def test_kernels_compile_for_an_h100(kernel, types, monkeypatch):
    # Device functions are compiled for the GPU in the machine, whatever the kernel is asked for.
    h100 = SimpleNamespace(compute_capability=(9, 0))
    monkeypatch.setattr("numba.cuda.dispatcher.get_current_device", lambda: h100)
    ptx, _ = cuda.compile_ptx(kernel.py_func, numba.void(*types), cc=(9, 0))
    assert ".target sm_90" in ptx
    assert ".entry" in ptx


def test_cuda_without_a_gpu_is_an_error(tmp_path):
    code = "import pymcp; pymcp.mcp([[0, 1], [1, 0]], device='cuda')"
    environment = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    run = subprocess.run(
        [sys.executable, "-c", code], env=environment, capture_output=True, text=True
    )
    assert "InputError" in run.stderr
    assert "no usable GPU" in run.stderr
