"""Windows and clusters, as far as Linux can imitate them."""

import os
import subprocess
import sys

import numpy as np
import pytest

import pymcp
from pymcp import machine
from pymcp.execution.runner import running

AS_ON_WINDOWS = """
import mmap, os, sys, tempfile
import numba, h5py, pandas, psutil, threadpoolctl  # These ask which system they are really on.

for name in dir(mmap):
    if name.startswith(("MADV_", "MAP_", "PROT_")):
        delattr(mmap, name)
for name in '''fork geteuid getuid posix_fadvise posix_fallocate pread pwrite register_at_fork
        sched_getaffinity sched_setaffinity sysconf'''.split():
    delattr(os, name)
sys.modules["fcntl"] = sys.modules["resource"] = None

class Map(mmap.mmap):
    madvise = property()  # Reading this raises AttributeError.
mmap.mmap = Map

def refuse_reopening(event, arguments):
    if event == "open" and isinstance(arguments[0], str) and os.path.isfile(arguments[0]):
        if os.path.dirname(arguments[0]) == tempfile.gettempdir():
            raise PermissionError("the file is in use")
tempfile.gettempdir()
sys.addaudithook(refuse_reopening)

import pymcp
from pymcp.data.bands import is_on_disk
from pymcp.execution.storage import Storage

plan = Storage.plan
def leave_no_room(self, working, *sizes):
    planned = plan(self, working, *sizes)
    self.budget = self.baseline + working
    return planned
Storage.plan = leave_no_room

network = pymcp.infer("data.tsv", method="mcp", checkpoint="saved")
assert is_on_disk(network.scores)
network.write("network.h5")
network.write("edges.tsv", top=10)
"""


def test_work_from_disk_without_what_only_posix_has(folder):
    (scratch := folder / "scratch").mkdir()
    run = subprocess.run(
        [sys.executable, "-c", AS_ON_WINDOWS],
        env=os.environ | {"TMPDIR": str(scratch)},
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stderr
    expected = pymcp.infer("data.tsv", method="mcp").scores
    np.testing.assert_array_equal(pymcp.read_network("network.h5").scores, expected)
    assert not list(scratch.iterdir())


@pytest.fixture
def large_node(monkeypatch, tmp_path):
    monkeypatch.setattr(machine, "allowed_cores", lambda: set(range(64)))
    monkeypatch.setattr(machine, "cores_without_binding", lambda: 64)
    monkeypatch.setattr(machine, "_MEMBERSHIP", tmp_path / "no control groups")


def threads(**resources):
    with running(pymcp.Resources(memory="1T", **resources)) as runner:
        return runner.threads


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({}, 64),
        ({"SLURM_CPUS_PER_TASK": "4", "SLURM_CPUS_ON_NODE": "16"}, 4),
        ({"SLURM_CPUS_ON_NODE": "6"}, 6),
        ({"SLURM_CPUS_PER_TASK": "128"}, 64),
    ],
)
def test_slurms_cores(large_node, variables, expected, monkeypatch):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert threads() == expected
    assert threads(threads=9) == 9


@pytest.mark.parametrize(
    ("ranks", "cores", "wanted", "warns"),
    [
        (2, 1, None, True),
        (2, 1, 8, True),
        (2, 1, 1, False),
        (64, 1, 2, False),
        (2, 64, None, False),
    ],
)
def test_open_mpis_binding(large_node, ranks, cores, wanted, warns, monkeypatch, caplog):
    monkeypatch.setenv("OMPI_COMM_WORLD_LOCAL_SIZE", str(ranks))
    monkeypatch.setattr(machine, "allowed_cores", lambda: set(range(cores)))
    threads(threads=wanted)
    assert ("1 core of the 32" in caplog.text and "--bind-to none" in caplog.text) == warns


def test_looking_past_a_binding_leaves_it_in_place(request):
    cores = os.sched_getaffinity(0)
    request.addfinalizer(lambda: os.sched_setaffinity(0, cores))
    os.sched_setaffinity(0, {min(cores)})
    assert machine.cores_without_binding() >= len(cores)
    assert os.sched_getaffinity(0) == {min(cores)}


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        (
            "0::/",
            {
                "memory.max": "9000",
                "memory.current": "7000",
                "memory.stat": "anon 3500\nfile 3500\nactive_file 1000\ninactive_file 2000",
            },
        ),
        (
            "4:memory:/",
            {
                "memory/memory.limit_in_bytes": "9000",
                "memory/memory.usage_in_bytes": "7000",
                "memory/memory.stat": "active_file 1\ntotal_active_file 3000",
            },
        ),
    ],
)
def test_memory_that_others_hold_in_the_control_group(membership, files, tmp_path, monkeypatch):
    for name, content in (files | {"membership": membership}).items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(content)
    monkeypatch.setattr(machine, "_CGROUPS", tmp_path)
    monkeypatch.setattr(machine, "_MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(machine, "memory_in_use", lambda: 1500)
    # Of the 7000 in use, 3000 are cached files and 1500 are ours.
    assert machine.memory_limit() == 9000 - 2500
