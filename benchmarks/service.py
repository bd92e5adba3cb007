"""Load on the service: many clients send jobs and watch them, while the server is killed.

Fails unless every job finishes once, with the edges of `pymcp.infer`. Prints how long the status
requests took, but for those that met a dead or starting server.
"""

import argparse
import gc
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import httpx
import numpy as np

import pymcp

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from serving import ENDED, TOKEN, Server, until


class Load:
    def __init__(self, server: Server, table: bytes) -> None:
        self.server = server
        self.table = table
        self.latencies: list[float] = []
        self.is_up = threading.Event()
        self.n_kills = 0

    def _send(self, api: httpx.Client, name: str) -> str:
        """Send a job. If the answer is lost, look whether it arrived before sending it again."""
        while True:
            self.is_up.wait()
            with suppress(httpx.TransportError):
                for job in api.get("/api/jobs").json():
                    if job["files"]["expression"] == name:
                        return job["id"]
                return self.server.submit((name, self.table), api=api)

    def _has_ended(self, api: httpx.Client, job_id: str) -> bool:
        n_kills = self.n_kills
        self.is_up.wait()
        start = time.perf_counter()
        with suppress(httpx.TransportError):
            status = api.get(f"/api/jobs/{job_id}").json()["status"]
            if n_kills == self.n_kills:
                self.latencies.append(time.perf_counter() - start)
            return status in ENDED
        return False

    def be_client(self, names: list[str]) -> None:
        with self.server.client(TOKEN) as api:
            for job_id in [self._send(api, name) for name in names]:
                while not self._has_ended(api, job_id):
                    time.sleep(0.5)

    def jobs(self) -> list[dict]:
        return self.server.api.get("/api/jobs").json()

    def kill_after(self, n_done: int) -> None:
        def is_time() -> bool:
            statuses = [job["status"] for job in self.jobs()]
            return sum(map(statuses.count, ENDED)) >= n_done and "running" in statuses

        until(is_time, 3_600)
        self.is_up.clear()
        self.n_kills += 1
        self.server.kill()
        self.server.start()
        with self.server.client(TOKEN) as api:
            api.get("/api/jobs")
        self.is_up.set()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in {"jobs": 50, "clients": 10, "kills": 2, "genes": 500}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    size = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, Server(Path(name, "jobs")) as server:
        table = Path(name, "table.csv")
        pymcp.simulate(size.genes, 100).expression.T.to_csv(table)
        expected = pymcp.infer(table, verbose=False).edges()
        load = Load(server, table.read_bytes())
        gc.freeze()  # Else the clients' own pauses to collect garbage would count.
        load.jobs()
        load.is_up.set()
        names = [f"job-{number}.csv" for number in range(size.jobs)]
        with ThreadPoolExecutor(size.clients) as pool:
            shares = [names[first :: size.clients] for first in range(size.clients)]
            clients = pool.map(load.be_client, shares)
            for kill in range(size.kills):
                load.kill_after(kill * size.jobs // (size.kills + 1) + size.jobs // 10)
            list(clients)
        jobs = [server.job(job["id"]) for job in load.jobs()]
        assert sorted(job["files"]["expression"] for job in jobs) == sorted(names)
        for job in jobs:
            assert job["status"] == "done", job
            assert job["log"].splitlines().count("Finished") == 1, job
            network = pymcp.read_network(server.folder / "jobs" / job["id"] / "network.h5")
            assert network.edges().equals(expected), job
    median, high, longest = np.quantile(load.latencies, [0.5, 0.99, 1])
    print(f"{len(jobs)} jobs finished once, through {load.n_kills} kills")
    print(
        f"{len(load.latencies)} status requests: median {median:.3f} s, 99% within {high:.3f} s, "
        f"longest {longest:.3f} s"
    )


if __name__ == "__main__":
    main()
