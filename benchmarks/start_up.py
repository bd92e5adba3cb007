"""What numba's public cache would add to a small job, beside pymcp's own. Prints CPU seconds."""

import sys

from measure import command, parser, row, table

JOB = """
import sys, numpy, pymcp.kernels.caching
if sys.argv[1] == "public":
    pymcp.kernels.caching.keep_on_disk = lambda dispatcher: dispatcher.enable_caching()
pymcp.infer(numpy.random.default_rng(0).random((50, 60)), method=sys.argv[2])
"""

options = parser(__doc__).parse_args()
table("Start-up with a warm cache, median of 11", "Method", "pymcp's cache", "`cache=True`")
for method in ("consensus", "mcp"):
    seconds: dict[str, list[float]] = {"own": [], "public": []}
    for _ in range(12):
        for kind, runs in seconds.items():
            place = f"NUMBA_CACHE_DIR={options.cache / kind}"
            runs.append(command("env", place, sys.executable, "-c", JOB, kind, method).cpu_seconds)
    row(method, *(f"{sorted(runs[1:])[5]:.2f} s" for runs in seconds.values()))  # One compiles.
