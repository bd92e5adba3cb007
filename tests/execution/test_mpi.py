"""Real runs under mpiexec."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import pymcp

MPIEXEC = Path(sys.executable).with_name("mpiexec")
TWO_NODES = {"MPIR_CVAR_NUM_CLIQUES": "2"}  # MPICH then treats the ranks as on two hosts.

EVERY_METHOD = """
import numpy as np, pymcp, sys
from mpi4py import MPI
from pymcp.execution.processes import MpiProcesses
from pymcp.methods import METHODS
group = MpiProcesses(MPI.COMM_WORLD)
assert group.n_nodes == int(sys.argv[1]), group.n_nodes
jobs = [{"method": method} for method in METHODS]
jobs += [{"method": "cmi", "order": 2, "sweep": sweep} for sweep in ("stable", "sequential")]
jobs += [{"stability": 2}, {"method": "clr", "estimator": "spearman"}]
for n_genes in (20, 100):  # The smaller has fewer tiles than ranks.
    data = pymcp.simulate(n_genes, 40)
    fits = [{"known": data.truth}]
    fits += [{"method": "ensemble", "known": data.truth, "stouffer": True, "step": 0.25}]
    for job in jobs + fits:
        for regulators in (None, data.regulators)[: 1 + (n_genes == 100)]:
            job |= {"regulators": regulators, "verbose": False}
            found = pymcp.infer(data.expression, comm=MPI.COMM_WORLD, **job)
            expected = pymcp.infer(data.expression, **job)
            for name in ("scores", "direct", "correlation", "kept", "stability", "fdr", "support"):
                assert np.array_equal(getattr(found, name), getattr(expected, name)), (job, name)
            assert found.parameters == expected.parameters
            is_shared = found.scores.base is not None
            assert is_shared == (group.size > group.n_nodes)
print("same")
"""

CONDITIONED = """
import numpy as np, pymcp
from mpi4py import MPI
rng = np.random.default_rng(0)
counts = rng.poisson(rng.lognormal(-1, 1, 80) * rng.lognormal(0, 0.5, (200, 1)))
counts[0] = 0
for job in ({}, {"method": "clr"}, {"method": "mi", "estimator": "bspline"}):
    job |= {"covariates": np.arange(200) % 2, "fdr": 1, "verbose": False}
    found = pymcp.infer(counts, comm=MPI.COMM_WORLD, **job)
    for name, matrix in pymcp.infer(counts, **job).matrices.items():
        assert np.array_equal(found.matrices[name], matrix), (job, name)
    assert found.support is not None
"""

SHARED_OUT = """
import anndata, numpy as np, pandas as pd, pymcp, shutil
from mpi4py import MPI
from scipy import io, sparse
from pymcp.association import components
from pymcp.data import gene_rows
from pymcp.execution.storage import Storage
from pymcp.preparation import normalizing
world = MPI.COMM_WORLD
rng = np.random.default_rng(0)
means = rng.lognormal(-2, 1, 300) * rng.lognormal(0, 1, (700, 5))[:, np.arange(300) % 5]
counts = rng.poisson(means * rng.lognormal(0, 0.4, (700, 1)))
counts[:, 7] += 1
counts[3], counts[9] = 0, counts[8]
names = [f"g{number}" for number in range(300)]
obs = pd.DataFrame({"batch": list("ab") * 350}).rename(index=str)
logs = np.log1p(1e3 * counts / counts.sum(axis=1, keepdims=True).clip(1))
files = {"cells": sparse.csr_matrix(counts), "genes": sparse.csc_matrix(counts)}
files["logs"] = sparse.csr_matrix(logs)
for name, matrix in files.items() if world.rank == 0 else ():
    anndata.AnnData(matrix, obs, pd.DataFrame(index=names)).write_h5ad(f"{name}.h5ad")
world.Barrier()
gene_rows.VALUES_IN_A_BAND, components.SAMPLES_TO_SEARCH = 2000, 300
normalizing._GENES_WITH_A_ONE = 20
Storage.values_at_once = lambda self: 3000
sizes, values = [], Storage.values
Storage.values = lambda self, shape, *a: sizes.append(np.prod(shape)) or values(self, shape, *a)
few = {"regulators": names[::15]}
known = pd.DataFrame({"regulator": names[::15] * 5, "target": names[200:]})
jobs = [(name, few | {"covariates": "batch", "exclude": names[1:5]}) for name in files]
jobs += [("cells", few | {"known": known, "stability": 2}), ("cells", few | {"checkpoint": "run"})]
jobs += [("cells", {}), ("cells", {"method": "clr"})]
for name, job in jobs:
    sizes.clear()
    found = pymcp.infer(f"{name}.h5ad", comm=world, verbose=False, **job)
    if "regulators" in job:  # No node makes room for much more than its half of the values.
        assert max(sizes) < 0.62 * np.count_nonzero(counts), (name, job, max(sizes))
    if "checkpoint" in job:  # One node resumes what two began.
        job["checkpoint"] = shutil.copytree("run", f"run{world.rank}")
    for layer, matrix in pymcp.infer(f"{name}.h5ad", verbose=False, **job).matrices.items():
        np.testing.assert_allclose(found.matrices[layer], matrix, 2e-3, 2e-3, err_msg=layer)
"""

ONE_RANK_FAILS = """
import sys
from mpi4py import MPI
from pymcp.cli.main import run
from pymcp.association import curvature
if MPI.COMM_WORLD.rank == 1:
    def fail(*arguments):
        raise MemoryError("on purpose")
    curvature.fill_pairs = fail
run()
"""


def mpiexec(ranks, *arguments, **variables):
    command = [MPIEXEC, "-n", str(ranks), sys.executable, *arguments]
    return subprocess.run(
        command, env=os.environ | variables, capture_output=True, text=True, timeout=200
    )


@pytest.mark.parametrize(("ranks", "nodes"), [(1, 1), (2, 1), (3, 2), (4, 2)])
def test_every_method_equals_one_process(ranks, nodes):
    run = mpiexec(
        ranks, "-m", "mpi4py", "-c", EVERY_METHOD, str(nodes), **TWO_NODES if nodes == 2 else {}
    )
    assert run.stdout.count("same") == ranks, run.stderr


def test_large_matrices_are_shared_whole(cli):
    cli("simulate -o wide.h5 --n-genes 1700 --n-samples 20")
    command = "infer wide.h5 -o a.h5 --method mcp --mpi"
    assert mpiexec(3, "-m", "pymcp", *command.split()).returncode == 0
    np.testing.assert_array_equal(
        pymcp.read_network("a.h5").scores, pymcp.infer("wide.h5", method="mcp").scores
    )


def test_no_rank_plans_for_an_edge_list_that_is_not_written(cli):
    pymcp.simulate(4_000, 10).expression.T.to_csv("wide.tsv", sep="\t")  # 1.2 GB as a list.
    command = "infer wide.tsv -o a.h5 --method mi --mpi --threads 1 --memory 1500M --dry-run"
    run = mpiexec(2, "-m", "pymcp", *command.split())
    assert run.returncode == 0, run.stderr


def test_the_command_speaks_once_and_resumes_with_other_ranks(cli):
    command = "infer data.tsv -o a.h5 --method mcp --checkpoint saved --mpi"
    assert mpiexec(3, "-m", "pymcp", *command.split()).stderr.count("Found 40 genes") == 1
    min(Path("saved").glob("2-*.tile")).unlink()
    assert (
        "Took 8 finished tiles" in mpiexec(2, "-m", "pymcp", *command.split(), **TWO_NODES).stderr
    )
    np.testing.assert_array_equal(
        pymcp.read_network("a.h5").scores, pymcp.infer("data.tsv", method="mcp").scores
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-c", ONE_RANK_FAILS, "infer", "data.tsv", "--mpi"], "rank 1: MemoryError('on purpose')"),
        (["-m", "pymcp", "infer", "absent.tsv", "--mpi"], "absent.tsv: No such file"),
        (["-m", "pymcp", "infer", "data.tsv"], "3 copies were started"),
    ],
)
def test_an_error_ends_all_ranks_with_one_message(folder, arguments, message):
    run = mpiexec(3, *arguments, "-o", "a.h5")
    assert run.returncode != 0
    assert run.stderr.count("error:") == 1
    assert message in run.stderr
    assert "Traceback" not in run.stderr
    assert not Path("a.h5").exists()


def test_another_librarys_launcher_is_an_error(folder):
    as_by_open_mpi = os.environ | {"OMPI_COMM_WORLD_SIZE": "4", "OMPI_COMM_WORLD_RANK": "0"}
    command = [sys.executable, "-m", "pymcp", "infer", "data.tsv", "--mpi"]
    run = subprocess.run(command, env=as_by_open_mpi, capture_output=True, text=True)
    assert run.returncode == 1
    assert "doesn't match mpi4py's library" in run.stderr


def test_other_ranks_stop_in_the_middle_of_a_stage():
    code = """
import time
from mpi4py import MPI
from pymcp import Resources
from pymcp.execution.runner import running
with running(Resources(comm=MPI.COMM_WORLD, threads=1)) as runner:
    runner.collect("Endless", [-1 if MPI.COMM_WORLD.rank else 0.01] * 200_000, time.sleep)
"""
    assert "rank 1: ValueError" in mpiexec(2, "-c", code).stderr


def test_independent_copies_may_say_so(cli, monkeypatch):
    monkeypatch.setenv("SLURM_STEP_NUM_TASKS", "4")
    assert "--no-mpi" in cli("infer data.tsv", status=1).err
    assert cli("infer data.tsv --no-mpi").out


def test_conditioned_counts():
    run = mpiexec(2, "-c", CONDITIONED)
    assert run.returncode == 0, run.stderr


def test_each_node_holds_only_its_share_of_an_atlas(folder):
    run = mpiexec(3, "-m", "mpi4py", "-c", SHARED_OUT, **TWO_NODES)
    assert run.returncode == 0, run.stderr
