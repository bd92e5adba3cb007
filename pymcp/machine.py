"""The cores and memory that this process may use, within container and scheduler limits."""

import ctypes
import math
import os
import re
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from pathlib import Path

import psutil

from pymcp.messages import InputError, size_text

_CGROUPS, _MEMBERSHIP = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")
_budget: ContextVar[int | None] = ContextVar("budget", default=None)


@cache
def _control_groups(root: Path, membership: Path, controller: str) -> list[Path]:
    """Find the folder of each group whose limits apply, in either version of cgroups."""
    folders: list[Path] = []
    for line in membership.read_text().splitlines() if membership.exists() else ():
        _, controllers, path = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            own = Path(path.lstrip("/"))
            folders += (root / controllers / group for group in (own, *own.parents))
    return [folder for folder in folders if folder.is_dir()]


def _words(group: Path, *names: str) -> list[str]:
    """Give the words in those of a group's files that its version of cgroups has."""
    words: list[str] = []
    for name in names:
        with suppress(OSError):
            words += (group / name).read_text().split()
    return words


def _numbers(group: Path, *names: str) -> list[int]:
    """Leave out "max" and -1, which mean no limit."""
    return [int(word) for word in _words(group, *names) if word.isdigit()]


def _slurm(name: str) -> int:
    """Give one of the scheduler's settings, or 0."""
    return int(os.environ.get(f"SLURM_{name}") or 0)


def allowed_cores() -> set[int]:
    if hasattr(os, "sched_getaffinity"):
        return os.sched_getaffinity(0)
    return set(range(os.cpu_count() or 1))


def cores_without_binding() -> int:
    """Count the cores that this process would have if its launcher hadn't bound it."""

    def ask_for_all() -> int:
        if hasattr(os, "sched_setaffinity"):
            with suppress(OSError):
                os.sched_setaffinity(0, range(os.cpu_count() or 1))
        return len(allowed_cores())

    # The system grants what the control group allows, and only to the thread that asks.
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(ask_for_all).result()


def cores_per_task() -> float:
    """Give the cores that SLURM means this process to use. Not every cluster enforces that."""
    return _slurm("CPUS_PER_TASK") or math.inf


def core_quota() -> float:
    """Give the cores' worth of time that a container or SLURM allows the job on this node."""
    quota = _slurm("CPUS_ON_NODE") or math.inf
    for group in _control_groups(_CGROUPS, _MEMBERSHIP, "cpu"):
        match _numbers(group, "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"):
            case [allowed, period]:
                quota = min(quota, math.ceil(allowed / period))
    return quota


def memory_in_use() -> int:
    return int(psutil.Process().memory_info().rss)


def give_back_freed_memory() -> None:
    """The GNU allocator keeps what was freed, which would count as in use."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


def _held_by_group(group: Path) -> int:
    """Give the bytes that a group's processes use, less the cached files that can be dropped."""
    used = sum(_numbers(group, "memory.current", "memory.usage_in_bytes"))
    words = _words(group, "memory.stat")
    statistics = dict(zip(words[::2], words[1::2], strict=True))
    for name in ("active_file", "inactive_file"):
        # Version 1 counts the groups below this one only in its totals.
        used -= int(statistics.get(f"total_{name}", statistics.get(name, 0)))
    return used


def memory_limit() -> int:
    """Give the bytes that this process may hold, what it holds already included."""
    if (budget := _budget.get()) is not None:
        return budget
    own, system = memory_in_use(), psutil.virtual_memory()
    limits = [system.available + own]
    for group in _control_groups(_CGROUPS, _MEMBERSHIP, "memory"):
        for limit in _numbers(group, "memory.max", "memory.limit_in_bytes"):
            if limit < 2 * system.total:  # Version 1 writes "no limit" as a huge number.
                held_by_others = max(0, _held_by_group(group) - own)
                limits.append(max(0, limit - held_by_others))
    if megabytes := _slurm("MEM_PER_NODE") or _slurm("MEM_PER_CPU") * _slurm("CPUS_ON_NODE"):
        limits.append(megabytes << 20)
    return int(min(limits))


@contextmanager
def within(memory: str | float | None) -> Iterator[None]:
    """Let the user's `memory`, if there is one, be the limit for a while."""
    earlier = _budget.set(_budget.get() if memory is None else parse_size(memory))
    try:
        yield
    finally:
        _budget.reset(earlier)


def memory_left() -> int:
    return max(memory_limit() - memory_in_use(), 0)


def check_room(n_bytes: int, what: str) -> None:
    if n_bytes > (left := memory_left()):
        raise InputError(
            f"{what} needs {size_text(n_bytes)} of memory, but {size_text(left)} is left"
            + " of `memory`" * (_budget.get() is not None)
        )


def parse_size(size: str | float) -> int:
    """Read a number of bytes, or text such as ``16G`` (10⁹ bytes each) or ``16GiB`` (2³⁰)."""
    match = re.fullmatch(r"(\d+\.?\d*(?:E\+?\d+)?) *([KMGT]?)(I?)B?", str(size).strip().upper())
    if not match or not float(match[1]):
        raise InputError(f"`memory` must be a size such as 500M or 16G, not {size!r}")
    return int(float(match[1]) * (1024 if match[3] else 1000) ** " KMGT".index(match[2] or " "))
