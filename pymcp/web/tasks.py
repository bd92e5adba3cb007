"""Work that is done in a process of its own, so that no file can crash or stall the server.

The two sides share only a folder, and so may be on different machines.
"""

import json
import os
import subprocess
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from pymcp.io.files import writing
from pymcp.messages import size_text, time_text

_LOG_BYTES = 50_000
# A job plans its memory from estimates, so it is stopped only when clearly over its share.
_MEMORY_MARGIN = 1.2


class Outcome(NamedTuple):
    result: Any = None
    error: str | None = None
    crashed: bool = False  # It ended without a word, so another try may succeed.


def out_of_time(seconds: float) -> Outcome:
    return Outcome(error=f"stopped at this service's time limit of {time_text(seconds)}")


def out_of_memory(n_bytes: int) -> Outcome:
    return Outcome(error=f"stopped at this service's memory limit of {size_text(n_bytes)}")


class Task(NamedTuple):
    folder: Path

    def write(self, name: str, value: Any) -> None:
        with writing(self.folder / f"{name}.json") as draft:
            draft.write_text(json.dumps(value))

    def read(self, name: str) -> Any:
        try:
            return json.loads((self.folder / f"{name}.json").read_bytes())
        except (FileNotFoundError, ValueError):
            return None

    def outcome(self) -> Outcome | None:
        written = self.read("outcome")
        return None if written is None else Outcome(**written)

    @property
    def log_file(self) -> Path:
        return self.folder / "log.txt"

    def log(self) -> str:
        """Give the end of the log."""
        with suppress(FileNotFoundError), open(self.log_file, "rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - _LOG_BYTES))
            return file.read().decode(errors="replace")
        return ""

    @property
    def command(self) -> list[str]:
        return [sys.executable, "-m", "pymcp.web.worker", str(self.folder)]


class LocalRun:
    """A task's process on this machine. It ends with the server, however that ends."""

    def __init__(
        self, task: Task, memory: int, seconds: float, variables: Mapping[str, str] | None = None
    ) -> None:
        self.task = task
        self.memory = memory
        self.seconds = seconds
        self.start = time.monotonic()
        with open(task.folder / "stderr.txt", "ab") as errors:
            self.process = psutil.Popen(
                [*task.command, "--until-stdin-closes"],
                stdin=subprocess.PIPE,
                stdout=errors,
                stderr=errors,
                env=os.environ | dict(variables or {}),
                # Ctrl-C is for the server. In a session of its own, Linux would ignore its `nice`.
                process_group=0,
            )

    def _memory_in_use(self) -> int:
        with suppress(psutil.Error):
            usage = self.process.memory_info()
            return usage.rss - getattr(usage, "shared", 0)  # Pages of files can be dropped.
        return 0

    def poll(self) -> Outcome | None:
        """Give the outcome once there is one, and keep the process within its limits."""
        if (status := self.process.poll()) is not None:
            cause = f"signal {-status}" if status < 0 else f"status {status}"
            ending = Outcome(error=f"the process ended unexpectedly ({cause})", crashed=True)
        elif time.monotonic() - self.start > self.seconds:
            ending = out_of_time(self.seconds)
        elif self._memory_in_use() > _MEMORY_MARGIN * self.memory:
            ending = out_of_memory(self.memory)
        else:
            return None
        self.stop()
        return self.task.outcome() or ending

    def wait(self) -> Outcome:
        while (outcome := self.poll()) is None:
            time.sleep(0.02)
        return outcome

    def stop(self) -> None:
        with suppress(psutil.NoSuchProcess):
            self.process.kill()
        self.process.communicate()
