"""Running a task as a SLURM job, which goes on while the server is down."""

import math
import subprocess
import time

from submitit.helpers import CommandFunction
from submitit.slurm.slurm import SlurmExecutor, SlurmInfoWatcher, SlurmJob

from pymcp.messages import InputError
from pymcp.web.shares import Share
from pymcp.web.tasks import Outcome, Task, out_of_memory, out_of_time

_CRASHED = ("FAILED", "NODE_FAIL", "BOOT_FAIL")
_LONGEST_PAUSE = 60.0  # Seconds between questions to SLURM about one job.
_FILE_DELAY = 120.0  # A shared file system may take this long to show another node's file.


def submit(task: Task, share: Share, *, gpu: bool) -> str:
    """Give the new job's number in SLURM."""
    task.write("progress", {"text": "Waiting in SLURM's queue"})
    executor = SlurmExecutor(task.folder / "slurm")
    executor.update_parameters(
        job_name="pymcp",
        time=math.ceil(share.seconds / 60),
        cpus_per_task=share.threads,
        mem=f"{math.ceil(share.memory / 2**20)}M",
        gpus_per_node=1 if gpu else None,
        use_srun=False,
    )
    return executor.submit(CommandFunction(task.command, verbose=False)).job_id


class SlurmRun:
    def __init__(self, task: Task, share: Share, slurm_id: str) -> None:
        self.task = task
        self.share = share
        self.slurm_id = slurm_id
        self._pause = 1.0
        self._next_question = time.monotonic() + self._pause
        self._completed = math.inf

    def poll(self) -> Outcome | None:
        """Give the outcome. SLURM is asked only to learn of a job that ended without one."""
        now = time.monotonic()
        if (outcome := self.task.outcome()) is not None or now < self._next_question:
            return outcome
        self._pause = min(1.5 * self._pause, _LONGEST_PAUSE)
        self._next_question = now + self._pause
        # A new watcher, as an old one would take a suspended job for ended, and stop asking.
        state = SlurmInfoWatcher().get_state(self.slurm_id).split()[0]
        if state == "COMPLETED":
            self._completed = min(self._completed, now)
        if state in ("TIMEOUT", "DEADLINE"):
            return out_of_time(self.share.seconds)
        if state == "OUT_OF_MEMORY":
            return out_of_memory(self.share.memory)
        if state in (*_CRASHED, "CANCELLED") or now - self._completed > _FILE_DELAY:
            error = f"SLURM's job {self.slurm_id} ended as {state}, without a result"
            return Outcome(error=error, crashed=state in _CRASHED)
        return None

    def stop(self) -> None:
        try:
            SlurmJob(self.task.folder / "slurm", self.slurm_id).cancel()
        except (OSError, subprocess.CalledProcessError) as error:
            raise InputError(f"SLURM did not cancel its job {self.slurm_id}; try again") from error
