"""The cores and memory that this process may use, within container and scheduler limits."""

import math
import os
import re
from collections.abc import Iterator
from pathlib import Path

import psutil

from pymcp.messages import InputError

_CGROUPS, _MEMBERSHIP = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


def _control_groups(controller: str) -> Iterator[Path]:
    """Yield the folders whose limits apply, in either version of Linux's control groups."""
    for line in _MEMBERSHIP.read_text().splitlines() if _MEMBERSHIP.exists() else ():
        _, controllers, path = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            own = Path(path.lstrip("/"))
            yield from (_CGROUPS / controllers / group for group in (own, *own.parents))


def _numbers(folder: Path, *names: str) -> list[int]:
    """Read the numbers in those of some control files that exist. "max" and -1 mean no limit."""
    files = [folder / name for name in names if (folder / name).exists()]
    return [int(word) for file in files for word in file.read_text().split() if word.isdigit()]


def allowed_cores() -> set[int]:
    if hasattr(os, "sched_getaffinity"):
        return os.sched_getaffinity(0)
    return set(range(os.cpu_count() or 1))


def core_quota() -> float:
    """Give the cores' worth of time that a container allows."""
    names = "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"
    quotas = (_numbers(folder, *names) for folder in _control_groups("cpu"))
    return min((math.ceil(q[0] / q[1]) for q in quotas if len(q) == 2), default=math.inf)


def memory_in_use() -> int:
    return int(psutil.Process().memory_info().rss)


def memory_limit() -> int:
    """Give the bytes that this process may hold, what it holds already included."""
    limits = [psutil.virtual_memory().available + memory_in_use()]
    for folder in _control_groups("memory"):
        limits += _numbers(folder, "memory.max", "memory.limit_in_bytes")
    per_core = int(os.environ.get("SLURM_MEM_PER_CPU", 0))
    megabytes = int(os.environ.get("SLURM_MEM_PER_NODE", 0))
    if megabytes := megabytes or per_core * int(os.environ.get("SLURM_CPUS_ON_NODE", 0)):
        limits.append(megabytes << 20)
    return int(min(limits))


def parse_size(size: str | float) -> int:
    """Read a number of bytes, or text such as ``16G`` (10⁹ bytes each) or ``16GiB`` (2³⁰)."""
    match = re.fullmatch(r"(\d+\.?\d*(?:E\+?\d+)?) *([KMGT]?)(I?)B?", str(size).strip().upper())
    if not match or not float(match[1]):
        raise InputError(f"`memory` must be a size such as 500M or 16G, not {size!r}")
    return int(float(match[1]) * (1024 if match[3] else 1000) ** " KMGT".index(match[2] or " "))
