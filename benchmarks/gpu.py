"""Everything that needs a real GPU: its tests, each stage's time, and compute-sanitizer."""

import shutil
import subprocess
import sys
import time
from argparse import Namespace
from collections import Counter
from functools import cache
from logging import DEBUG, Handler, LogRecord
from pathlib import Path
from typing import Any, NamedTuple

from measure import parser, row, table

import pymcp
from pymcp.gpu.runtime import cuda
from pymcp.messages import log

# Each method's genes and samples.
SIZES = {"mcp": (20_000, 2_000), "consensus": (20_000, 2_000), "cmi": (15_000, 50)}
TESTS = Path(__file__).parents[1] / "tests/gpu/on_device.py"
PYTEST = [sys.executable, "-u", "-m", "pytest", "-v", "--tb=short", str(TESTS)]


class StageTimes(Handler):
    def __init__(self) -> None:
        super().__init__()
        self.seconds = Counter[str]()

    def emit(self, record: LogRecord) -> None:
        if hasattr(record, "stage"):
            self.seconds[record.stage] += record.seconds


class Call(NamedTuple):
    seconds: float
    stages: Counter[str]


@cache
def expression(n_genes: int, n_samples: int) -> Any:
    return pymcp.simulate(n_genes, n_samples).expression


def timed_call(data: Any, method: str, device: str) -> tuple[Call, Any]:
    times = StageTimes()
    log.addHandler(times)
    start = time.perf_counter()
    network = pymcp.infer(data, method=method, device=device)
    seconds = time.perf_counter() - start
    log.removeHandler(times)
    print(f"{method}, {data.shape[1]:,} genes, {device}: {seconds:.2f} s", flush=True)
    return Call(seconds, times.seconds), network.scores


def time_method(method: str, options: Namespace) -> None:
    """Print the stages of each device's median call, and how far their scores are apart."""
    data, medians, scores = expression(*SIZES[method]), [], []
    for device in options.devices:
        timed_call(data.iloc[:, :500], method, device)  # Compiles.
        calls = []
        for _ in range(options.repeats):
            last = None  # The memory of one result is free before the next call starts.
            call, last = timed_call(data, method, device)
            calls.append(call)
        medians.append(sorted(calls, key=lambda call: call.seconds)[len(calls) // 2])
        scores.append(last)
    table(f"`{method}`, {data.shape[1]:,} × {len(data):,}", "Stage", *options.devices)
    for stage in dict.fromkeys(stage for call in medians for stage in call.stages):
        row(stage, *(f"{call.stages[stage]:.2f} s" for call in medians))
    row("Between stages", *(f"{call.seconds - call.stages.total():.2f} s" for call in medians))
    row("The whole call", *(f"{call.seconds:.2f} s" for call in medians))
    if len(scores) == 2:
        apart = max(abs(one - other).max() for one, other in zip(*scores, strict=True))
        print(f"\nScores of up to {scores[0].max():.3g} differ by at most {apart:.3g}", flush=True)


if __name__ == "__main__":
    arguments = parser(__doc__, ["tests", *SIZES, "sanitizer"])
    arguments.add_argument("--devices", nargs="+", choices=["cuda", "cpu"], default=["cuda", "cpu"])
    arguments.add_argument("--repeats", type=int, default=3, help="the calls to time")
    arguments.add_argument("-k", default="", help="chooses among the tests, as in pytest")
    chosen = arguments.parse_args()
    if not cuda.is_available():
        sys.exit("no usable GPU was found")
    if "sanitizer" in chosen.only and not shutil.which("compute-sanitizer"):
        sys.exit("compute-sanitizer, from the CUDA toolkit, is not on the path")
    log.setLevel(DEBUG)
    log.propagate = False
    failed = []
    for part in chosen.only:
        if part in SIZES:
            time_method(part, chosen)
            continue
        checker = ["compute-sanitizer", "--error-exitcode", "1"] if part == "sanitizer" else []
        if subprocess.run([*checker, *PYTEST, "-k", chosen.k]).returncode:
            failed.append(part)
    sys.exit(f"failed: {', '.join(failed)}" if failed else 0)
