"""What each job may use."""

from typing import NamedTuple

from pymcp import machine
from pymcp.settings.record import Options
from pymcp.web.settings import Serving


class Share(NamedTuple):
    n_jobs: int  # That run at once.
    threads: int
    memory: int
    seconds: float

    def hardware(self, device: str) -> Options:
        return {"threads": self.threads, "memory": self.memory, "device": device}


def share_of(settings: Serving) -> Share:
    if settings.slurm:
        n_jobs = settings.jobs or 20
        threads = 4
        memory = machine.parse_size("16G")
    else:
        cores = int(min(len(machine.allowed_cores()), machine.core_quota()))
        n_jobs = settings.jobs or min(2, cores)
        threads = max(1, cores // n_jobs)
        memory = machine.memory_limit() // (n_jobs + 1)  # One share is for previews and downloads.
    if settings.memory is not None:
        memory = machine.parse_size(settings.memory)
    return Share(n_jobs, settings.threads or threads, memory, 3_600 * settings.max_hours)
