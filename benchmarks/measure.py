"""Timing commands and calls, and printing the results as Markdown. Needs Linux."""

import argparse
import math
import multiprocessing
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

PYMCP = Path(sys.executable).with_name("pymcp")
MPIEXEC = PYMCP.with_name("mpiexec")
DATA = Path(__file__).resolve().parents[2] / "shared" / "data"

# A new process's peak memory starts from its parent's, so a small parent starts each command.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.run(sys.argv[1:], stdout=sys.stderr).returncode
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss * 1024)
sys.exit(status)
"""


class Usage(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_bytes: float
    log: str = ""

    def __str__(self) -> str:
        return f"{self.seconds:.3g} s, {self.peak_bytes / 1e6:,.0f} MB"

    @property
    def stages(self) -> dict[str, float]:
        """The seconds of each stage, from a run with --timings."""
        totals: dict[str, float] = {}
        for stage, seconds in re.findall(r"pymcp: ([\w -]+): ([\d.]+) s$", self.log, re.MULTILINE):
            totals[stage] = totals.get(stage, 0) + float(seconds)
        return totals


def command(
    *words: object, repeats: int = 1, inputs: Iterable[Path] = (), may_fail: bool = False
) -> Usage:
    """Run a command in a new folder, which has links to the inputs, and give the median run."""
    runs, inputs = [], list(inputs)
    for _ in range(repeats):
        with tempfile.TemporaryDirectory() as folder:
            for path in inputs:
                Path(folder, path.name).symlink_to(path)
            arguments = [sys.executable, "-S", "-c", _LAUNCHER, *map(str, words)]
            run = subprocess.run(arguments, cwd=folder, capture_output=True, text=True)
        if run.returncode and not may_fail:
            sys.exit(f"{words} failed:\n{run.stderr[-2000:]}")
        runs.append(Usage(*map(float, run.stdout.split()), run.stderr))
    return sorted(runs)[len(runs) // 2]


def _memory(field: str) -> float:
    return 1024 * float(Path("/proc/self/status").read_text().partition(f"{field}:")[2].split()[0])


def call(function: Callable[[], Any], patience: float | None = None) -> Usage:
    """Time a call in a forked process, and give the memory that it adds. Quick ones run again.

    One that outlasts ``patience`` seconds is stopped, and counts as infinite.
    """
    context = multiprocessing.get_context("fork")
    results = context.SimpleQueue()

    def child() -> None:
        runs: list[Usage] = []
        # The first run may pay for memory that the machine had taken back, so seldom stands alone.
        while len(runs) < 7 and sum(run.seconds for run in runs) < (5 if len(runs) < 3 else 2):
            Path("/proc/self/clear_refs").write_text("5")  # Forget the peak so far.
            held, start, cpu = _memory("VmRSS"), time.perf_counter(), time.process_time()
            function()
            seconds = time.perf_counter() - start, time.process_time() - cpu
            runs.append(Usage(*seconds, _memory("VmHWM") - held))
        results.put(min(runs)._replace(peak_bytes=runs[0].peak_bytes))

    process = context.Process(target=child)
    process.start()
    process.join(patience)
    if process.is_alive():
        process.kill()
        return Usage(math.inf, math.inf, 0)
    if process.exitcode:
        sys.exit("the call failed")
    return results.get()


def table(title: str, *columns: str) -> None:
    print(f"\n## {title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def parser(description: str | None, parts: Iterable[str] = ()) -> argparse.ArgumentParser:
    options = argparse.ArgumentParser(description=description)
    cache = Path(tempfile.gettempdir(), "pymcp-benchmarks")
    options.add_argument(
        "--cache", type=Path, default=cache, help="where generated inputs are kept"
    )
    options.add_argument("--data", type=Path, default=DATA, help="the public data sets")
    if parts := list(parts):
        options.add_argument("--only", nargs="+", choices=parts, default=parts)
    return options
