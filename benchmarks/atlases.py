"""The default on sparse counts, from a file to each regulator's top 500. Needs 60 GB of disk."""

import re
import sys
import tempfile
from argparse import Namespace
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from atlas_input import atlas, regulators
from measure import MPIEXEC, PYMCP, Usage, command, parser, row, table

_SMALL = 50_000, 12_000, 0.93


def infer(path: Path, names: Path, *arguments: object, before: tuple[object, ...] = ()) -> Usage:
    choice = "--regulators", names, "--top-per-regulator", 500
    return command(*before, PYMCP, "infer", path, *choice, "-o", "out.tsv", *arguments)


def in_batches(
    options: Namespace, n_cells: int, *arguments: object, before: tuple[object, ...] = ()
) -> Usage:
    path = atlas(options.cache, n_cells, 20_000, 0.94)
    names = regulators(options.cache, 1_600, 20_000)
    return infer(path, names, "--covariates", "batch", *arguments, before=before)


def planned(usage: Usage) -> str:
    """A run logs what --dry-run prints."""
    [plan] = (line for line in usage.log.splitlines() if "of memory" in line)
    return plan.rpartition(": ")[2]


def medians(*jobs: Callable[[], Usage], repeats: int) -> list[Usage]:
    """Run the jobs by turns, so that a busy spell of the machine falls on all."""
    rounds = [[job() for job in jobs] for _ in range(repeats)]
    return [sorted(runs)[repeats // 2] for runs in zip(*rounds, strict=True)]


def earlier(options: Namespace) -> None:
    if options.earlier is None:
        sys.exit("give --earlier, the path of a checkout of an earlier version")
    table("50,000 cells × 12,000 genes, 1,000 regulators", "Now", "Planned", "Earlier", "Ratio")
    job = atlas(options.cache, *_SMALL), regulators(options.cache, 1_000, 12_000)
    switch = "env", f"PYTHONPATH={options.earlier.resolve()}"
    infer(atlas(options.cache, 2_000, *_SMALL[1:]), job[1], before=switch)  # Warms numba's cache.
    now, then = medians(lambda: infer(*job), lambda: infer(*job, before=switch), repeats=3)
    row(now, planned(now), then, f"{then.seconds / now.seconds:.1f}×")


def million(options: Namespace) -> None:
    table("20,000 genes, 1,600 regulators, 20 batches", "Cells", "Measured", "Planned")
    jobs = {
        "100,000": (100_000,),
        "1,000,000": (1_000_000,),
        "1,000,000, `--memory 2G`": (1_000_000, "--memory", "2G"),
    }
    edges = []
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "edges.tsv")
        for name, (n_cells, *limit) in jobs.items():
            usage = in_batches(options, n_cells, *limit, "-o", output)
            row(name, usage, planned(usage))
            edges.append(output.read_bytes())
    print(f"\nWith the limit, the edges are {'the same' if edges[1] == edges[2] else 'DIFFERENT'}.")


def mpi(options: Namespace) -> None:
    def on(ranks: int) -> Usage:
        # A shell's count of the bytes read takes in those of the command that it has run.
        counting = "sh", "-c", '"$@" && grep rchar /proc/$$/io', "sh"
        launch = MPIEXEC, "-n", ranks, *counting
        return in_batches(options, 100_000, "--mpi", "--threads", 1, before=launch)

    def twice_at_once() -> Usage:
        with ThreadPoolExecutor(2) as pool:
            return max(pool.map(on, (1, 1)))

    one, two, both = medians(lambda: on(1), lambda: on(2), twice_at_once, repeats=5)
    table("100,000 cells, one thread a rank", "Ranks", "Time", "Speed", "Each read", "Planned")
    jobs = ("One", one, 1), ("Two", two, 1), ("Two separate jobs of one, at once", both, 2)
    for name, usage, n_jobs in jobs:
        read = [f"{int(n) / 1e6:.0f} MB" for n in re.findall(r"rchar: (\d+)", usage.log)]
        speed = f"{n_jobs * one.seconds / usage.seconds:.2f}×"
        row(name, usage, speed, " and ".join(read), planned(usage))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (earlier, million, mpi)}
    arguments = parser(__doc__, parts)
    arguments.add_argument("--earlier", type=Path, help="a checkout of the version to compare with")
    chosen = arguments.parse_args()
    in_batches(chosen, 2_000)  # Warms numba's cache.
    for part in chosen.only:
        parts[part](chosen)
