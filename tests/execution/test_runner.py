import io
import multiprocessing
import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import threadpoolctl

import pymcp
from pymcp import machine
from pymcp.data.bands import is_on_disk
from pymcp.execution import progress, storage
from pymcp.execution.runner import running
from pymcp.methods import METHODS


def default_scores(data):
    return pymcp.infer(data).scores


@pytest.mark.filterwarnings("ignore:This process")
def test_after_a_fork_and_from_several_threads(data):
    expected, blas = default_scores(data), threadpoolctl.threadpool_info()
    with multiprocessing.get_context("fork").Pool(2) as processes, ThreadPoolExecutor(4) as threads:
        for found in [
            *processes.map_async(default_scores, [data] * 2).get(100),
            *threads.map(default_scores, [data] * 8),
        ]:
            np.testing.assert_array_equal(found, expected)
    assert threadpoolctl.threadpool_info() == blas


def test_ctrl_c_does_not_wait_for_the_tile_and_starts_no_other(request):
    # A shell starts its background jobs with Ctrl-C ignored.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, inherited))
    started, may_end = [], threading.Event()

    def tile(index):
        started.append(index)
        os.kill(os.getpid(), signal.SIGINT)
        may_end.wait(60)
        started.append("ended")

    with running(pymcp.Resources(threads=1)) as runner, pytest.raises(KeyboardInterrupt):
        runner.update("Test", range(9), tile)
    assert len(started) == 1
    may_end.set()
    for thread in threading.enumerate():
        if thread.name.startswith("pymcp"):
            thread.join()
    assert started[1:] == ["ended"]


@pytest.mark.parametrize("is_terminal", [False, True])
def test_progress(is_terminal, monkeypatch, caplog):
    screen = io.StringIO()
    screen.isatty = lambda: is_terminal
    monkeypatch.setattr("sys.stderr", screen)
    monkeypatch.delitem(__import__("sys").modules, "ipykernel", raising=False)
    monkeypatch.setattr(progress, "BAR_AFTER", 0)
    monkeypatch.setattr(progress, "LINE_EVERY", 0)
    with running(pymcp.Resources(threads=1)) as runner:
        runner.update("Waiting", [0.12] * 3, time.sleep)
    assert ("\rWaiting" in screen.getvalue()) == is_terminal
    assert ("%, about 1 s left" in caplog.text) != is_terminal


@pytest.mark.parametrize("method", list(METHODS))
@pytest.mark.parametrize("regulators", [None, range(0, 600, 7)])
def test_working_from_disk_gives_the_same_answer(method, regulators, monkeypatch, tmp_path):
    values = pymcp.simulate(600, 30).expression.to_numpy()
    expected, plan = pymcp.infer(values, method=method, regulators=regulators), storage.Storage.plan

    def leave_no_room(self, working, *sizes):
        planned = plan(self, working, *sizes)
        self.budget = self.baseline + working
        return planned

    monkeypatch.setattr(storage.Storage, "plan", leave_no_room)
    monkeypatch.setattr(storage, "_BYTES_BETWEEN_RELEASES", 50_000)
    found = pymcp.infer(values, method=method, regulators=regulators)
    assert is_on_disk(found.scores)
    np.testing.assert_array_equal(found.scores, expected.scores)
    assert found.edges(500).equals(expected.edges(500))
    found.write(tmp_path / "a.h5")
    np.testing.assert_array_equal(pymcp.read_network(tmp_path / "a.h5").weights, expected.weights)


def test_the_plan_puts_on_disk_what_does_not_fit():
    values = np.random.default_rng(0).random((8, 20_000))
    roomy = pymcp.dry_run(values, method="mcp", memory="100G")
    tight = pymcp.dry_run(values, method="mcp", memory=roomy.memory - 1_000_000_000)
    assert roomy.disk == 0
    assert tight.disk >= 1_000_000_000
    assert tight.memory <= roomy.memory - 1_000_000_000


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        (
            "0::/job/step",
            {"job/memory.max": "5000", "job/step/memory.max": "max", "job/cpu.max": "50000 100000"},
        ),
        (
            "4:memory:/job\n3:cpu,cpuacct:/",
            {
                "memory/job/memory.limit_in_bytes": "5000",
                "cpu,cpuacct/cpu.cfs_quota_us": "1",
                "cpu,cpuacct/cpu.cfs_period_us": "2",
            },
        ),
    ],
)
def test_container_limits(membership, files, tmp_path, monkeypatch):
    for name, content in (files | {"membership": membership}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)
    monkeypatch.setattr(machine, "_CGROUPS", tmp_path)
    monkeypatch.setattr(machine, "_MEMBERSHIP", tmp_path / "membership")
    assert machine.memory_limit() == 5000
    with running(pymcp.Resources()) as runner:
        assert runner.threads == 1


def test_scheduler_limits_and_sizes(monkeypatch):
    monkeypatch.setenv("SLURM_MEM_PER_CPU", "3")
    monkeypatch.setenv("SLURM_CPUS_ON_NODE", "2")
    assert machine.memory_limit() == 6 << 20
    assert [machine.parse_size(size) for size in ("1.5G", "2 mb", "1KiB", 4e9)] == [
        15e8,
        2e6,
        1024,
        4e9,
    ]


def test_many_cores_and_little_memory(data, monkeypatch):
    monkeypatch.setattr(machine, "allowed_cores", lambda: set(range(256)))
    monkeypatch.setattr(machine, "core_quota", lambda: 256)
    assert pymcp.dry_run(data, memory="8G").memory < 8e9
