"""A real `pymcp serve` on a free port of loopback, for the tests and the benchmark."""

import json
import os
import subprocess
import sys
import time

TOKEN = "a-token-only-for-tests"
ENDED = ("done", "failed", "cancelled")


def until(condition, seconds=180):
    """Give the first true result of a function."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return result


class Server:
    def __init__(self, folder, *flags, **variables):
        self.folder = folder
        self.flags = ["--data", str(folder), *map(str, flags)]
        self.variables = os.environ | {"PYMCP_TOKEN": TOKEN} | variables
        self.port = "0"
        self.start()
        self.api = self.client(TOKEN)

    def start(self):
        command = [sys.executable, "-m", "pymcp", "serve", "--quiet", "--port", self.port]
        self.process = subprocess.Popen(
            [*command, *self.flags], env=self.variables, stdout=subprocess.PIPE, text=True
        )
        self.printed = self.process.stdout.readline().split()[-1]
        self.url = self.printed.rpartition("/")[0]
        self.port = self.url.rpartition(":")[2]

    def client(self, token):
        import httpx

        headers = {"Authorization": f"Bearer {token}"} if token else {}
        return httpx.Client(base_url=self.url, headers=headers, timeout=180, trust_env=False)

    def kill(self):
        self.process.kill()
        self.process.communicate()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.api.close()
        self.kill()

    def post(self, expression, options=None, api=None, path="jobs", **files):
        files["expression"] = expression
        data = {"options": json.dumps(options or {})}
        return (api or self.api).post(f"/api/{path}", files=files, data=data)

    def submit(self, *arguments, **files):
        answer = self.post(*arguments, **files)
        assert answer.status_code == 200, answer.text
        return answer.json()["id"]

    def job(self, job_id):
        return self.api.get(f"/api/jobs/{job_id}").raise_for_status().json()

    def wait(self, job_id, statuses=ENDED):
        until(lambda: self.job(job_id)["status"] in statuses)
        return self.job(job_id)
