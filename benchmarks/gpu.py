"""Everything that needs a real GPU: its tests, compute-sanitizer, and each stage's time."""

import shutil
import subprocess
import sys
from collections import Counter
from logging import DEBUG, Handler, LogRecord
from pathlib import Path
from typing import Any

import numpy as np
from measure import parser, row, table

import pymcp
from pymcp.gpu.runtime import cuda
from pymcp.messages import log


class StageTimes(Handler):
    def __init__(self) -> None:
        super().__init__()
        self.seconds = Counter[str]()

    def emit(self, record: LogRecord) -> None:
        if hasattr(record, "stage"):
            self.seconds[record.stage] += record.seconds


def stage_times(data: Any, method: str, device: str) -> Counter[str]:
    pymcp.infer(data.iloc[:, :100], method=method, device=device)  # Compiles.
    times = StageTimes()
    log.addHandler(times)
    pymcp.infer(data, method=method, device=device)
    log.removeHandler(times)
    return times.seconds


def floors(data: Any, method: str, options: Any) -> dict[str, float]:
    """Give each GPU stage the larger of its least arithmetic and its least traffic, in seconds."""
    n_samples, n_genes = data.shape
    pairs = n_genes**2 / 2

    def floor(operations_per_pair: float, rate: float, bytes_per_pair: float) -> float:
        return pairs * max(
            operations_per_pair / (rate * 1e12), bytes_per_pair / (options.link * 1e9)
        )

    if method == "cmi":
        degree = pymcp.cmi_network(data, order=0).kept.sum(axis=1)
        walked = (np.sort(degree) * np.arange(n_genes)[::-1]).sum() / pairs
        return {
            "Correlations": floor(2 * n_samples, options.double, 10),
            "CMI of order 1": floor(5 * walked, options.double, 8),
        }
    # MI can't avoid the nine sums of its top two levels, nor a product eight steps of its walk.
    products = {f"Paths of length {length}": floor(16, options.single, 8) for length in (2, 3, 4)}
    return products | {
        "Mutual information": floor(9 * n_samples / 32, options.popcount, 4),
        "Correlations": floor(2 * n_samples, options.single, 4),
    }


if __name__ == "__main__":
    arguments = parser(__doc__)
    for name, default in {"single": 60, "double": 30, "popcount": 3.7}.items():
        arguments.add_argument(
            f"--{name}", type=float, default=default, help="10¹² operations a second (an H100's)"
        )
    arguments.add_argument("--link", type=float, default=55, help="GB/s from the GPU to the host")
    chosen = arguments.parse_args()
    if not cuda.is_available():
        sys.exit("no usable GPU was found")
    tests = [
        sys.executable,
        "-m",
        "pytest",
        "-q",
        str(Path(__file__).parents[1] / "tests/gpu/on_device.py"),
    ]
    subprocess.run(tests, check=True)
    log.setLevel(DEBUG)
    for method, size, target in [("mcp", (20_000, 2_000), 3), ("cmi", (15_000, 50), 5)]:
        data = pymcp.simulate(*size).expression
        on_gpu, on_cpu = (stage_times(data, method, device) for device in ("cuda", "cpu"))
        least = floors(data, method, chosen)
        table(
            f"`{method}`, {size[0]:,} × {size[1]:,}; the target is {target} s",
            "Stage",
            "With the GPU",
            "CPU",
            "Floor",
        )
        for stage, seconds in on_gpu.items():
            row(
                stage,
                f"{seconds:.3f} s",
                f"{on_cpu[stage]:.3f} s",
                f"{least[stage]:.3f} s" if stage in least else "on the CPU",
            )
        row("All", f"{on_gpu.total():.2f} s", f"{on_cpu.total():.2f} s", "")
    if not shutil.which("compute-sanitizer"):
        sys.exit("compute-sanitizer, from the CUDA toolkit, is not on the path")
    subprocess.run(["compute-sanitizer", "--error-exitcode", "1", *tests], check=True)
