"""The queue: restarts, limits, mail and SLURM."""

import email
import email.policy
import os
import re
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from serving import TOKEN, Server, until

import pymcp

pytestmark = pytest.mark.needs("fastapi")
ENDLESS = {"method": "mi", "stability": 10_000}


@pytest.fixture(scope="module")
def table():
    return "data.csv", pymcp.simulate(300, 100).expression.T.to_csv().encode()


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def test_a_job_resumes_after_the_server_is_killed(tmp_path, table):
    options = {"method": "mi", "stability": 200, "top": 50}
    with Server(tmp_path / "data") as server:
        job_id = server.submit(table, options)
        until(lambda: len(list(server.folder.glob("jobs/*/checkpoint/*/*.tile"))) > 3)
        [worker] = psutil.Process(server.process.pid).children()
        server.kill()
        until(lambda: has_ended(worker))
        server.start()
        job = server.wait(job_id)
    assert "from the checkpoint" in job["log"]
    (tmp_path / "data.csv").write_bytes(table[1])
    resumed = pymcp.read_network(server.folder / "jobs" / job_id / "network.h5")
    assert resumed.edges().equals(pymcp.infer(tmp_path / "data.csv", **options).edges())


def test_load(tmp_path):
    script = Path(__file__).parents[2] / "benchmarks/service.py"
    command = [sys.executable, script, "--jobs=4", "--clients=2", "--kills=1", "--genes=30"]
    assert "4 jobs finished once, through 1 kills" in subprocess.check_output(command, text=True)


def test_a_full_queue_cancelling_and_crashes(tmp_path, table):
    with Server(tmp_path, "--jobs", 1, "--max-queue", 1) as server:
        first = server.wait(server.submit(table, ENDLESS), ["running"])["id"]
        [worker] = until(psutil.Process(server.process.pid).children)
        second = server.submit(table, ENDLESS)
        assert server.post(table).status_code == 429
        assert server.api.delete(f"/api/jobs/{first}").json()["status"] == "cancelled"
        assert has_ended(worker)
        for _ in range(2):
            [worker] = until(psutil.Process(server.process.pid).children)
            worker.kill()
            until(lambda worker=worker: not worker.is_running())
        assert "ended unexpectedly (signal 9)" in server.wait(second)["error"]
        assert server.job(first)["status"] == "cancelled"


def test_limits_of_time_and_memory(tmp_path):
    from pymcp.web.errands import order
    from pymcp.web.tasks import LocalRun, Task

    task = Task(tmp_path)
    task.write("order", order("example"))
    assert "time limit" in LocalRun(task, 10**10, 0.01).wait().error
    assert "memory limit of 5 MB" in LocalRun(task, 5_000_000, 100).wait().error


@pytest.mark.needs("numba_cuda")
def test_a_job_takes_the_gpu(tmp_path):
    table = pymcp.simulate(6, 20).expression.T.to_csv().encode()
    with Server(tmp_path, "--device", "cuda", NUMBA_ENABLE_CUDASIM="1") as server:
        job = server.wait(server.submit(table, {"method": "mi", "estimator": "pearson"}))
    assert job["error"] is None
    assert "--device cuda" in job["command"]


def test_mail(tmp_path, table):
    from aiosmtpd.controller import Controller

    letters = []

    class Inbox:
        async def handle_DATA(self, server, session, envelope):
            letter = email.message_from_bytes(envelope.content, policy=email.policy.default)
            letters.append((envelope.rcpt_tos, letter))
            return "250 OK"

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    inbox = Controller(Inbox(), "127.0.0.1", port)
    inbox.start()
    (tmp_path / "members").write_text(f"ada {TOKEN} ada@lab.example\n")
    flags = "--smtp", f"127.0.0.1:{port}", "--mail-from", "pymcp@lab.example"
    flags += "--members", tmp_path / "members"
    try:
        with Server(tmp_path / "data", *flags, PYMCP_TOKEN="") as server:
            assert re.search(r"/#token=[\w-]{43}$", server.printed)
            good = server.submit(table)
            bad = server.submit(("Bcc: b@lab.example", b"nothing"))
            until(lambda: len(letters) == 2)
    finally:
        inbox.stop()
    subjects = {letter["Subject"]: letter for _, letter in letters}
    assert f"#job={good}" in subjects[f"Your pymcp job {good} is done"].get_content()
    assert "Bcc: b@lab.example" in subjects[f"Your pymcp job {bad} has failed"].get_content()
    for recipients, letter in letters:
        assert recipients == ["ada@lab.example"]
        assert TOKEN not in letter.get_content()


# Stand-ins for SLURM's commands. A job runs, or has another state, when the test says so.
MOCKS = {
    "sbatch": 'n=$(ls "$MOCK" | grep -c script); cp "$1" "$MOCK/script$n"; env > "$MOCK/env"\n'
    'echo PENDING > "$MOCK/state$n"; echo "Submitted batch job $n"',
    "sacct": 'echo "JobID|State|NodeList"; echo "$5|$(cat "$MOCK/state$5")|node"',
    "scancel": 'echo "CANCELLED by 1" > "$MOCK/state$1"',
    "srun": "exit 1",
}


def test_slurm(tmp_path, table):
    for name, text in MOCKS.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{text}\n")
        (tmp_path / name).chmod(0o755)
    variables = {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}", "MOCK": str(tmp_path)}
    with Server(tmp_path / "the data", "--slurm", "--threads", 1, **variables) as server:
        jobs = [server.submit(table) for _ in range(3)]
        until((tmp_path / "state2").exists)
        assert server.api.delete(f"/api/jobs/{jobs[2]}").json()["status"] == "cancelled"
        assert "CANCELLED" in (tmp_path / "state2").read_text()
        server.kill()
        script = (tmp_path / "script0").read_text()
        for flag in ("--cpus-per-task=1", "--mem=15259M", "--time=1440"):
            assert f"#SBATCH {flag}\n" in script
        assert TOKEN not in (tmp_path / "env").read_text()
        on_node = os.environ | {"SLURM_JOB_ID": "0"}
        subprocess.run(["bash", tmp_path / "script0"], env=on_node, check=True)
        (tmp_path / "state1").write_text("TIMEOUT")
        server.start()
        assert server.wait(jobs[0])["summary"]["n_genes"] == 300
        assert "time limit of 24 h" in server.wait(jobs[1])["error"]
        assert not (tmp_path / "script3").exists()


def test_refusals_at_the_start(cli):
    Path("members").write_text("ada short\n")
    assert "members: line 1: a token needs" in cli("serve --port 0 --members members", 1).err
    assert "--max-upload must be a size" in cli("serve --port 0 --max-upload much", 1).err
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "another --port" in cli(f"serve --port {taken.getsockname()[1]}", 1).err
