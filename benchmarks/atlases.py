"""The default on sparse counts, from a file to each regulator's top 500. Needs 60 GB of disk."""

import sys
import tempfile
from argparse import Namespace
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


def earlier(options: Namespace) -> None:
    if options.earlier is None:
        sys.exit("give --earlier, the path of a checkout of an earlier version")
    table("50,000 cells × 12,000 genes, 1,000 regulators", "Now", "Earlier", "Ratio")
    job = atlas(options.cache, *_SMALL), regulators(options.cache, 1_000, 12_000)
    switch = "env", f"PYTHONPATH={options.earlier.resolve()}"
    infer(atlas(options.cache, 2_000, *_SMALL[1:]), job[1], before=switch)  # Warms numba's cache.
    now, then = infer(*job), infer(*job, before=switch)
    row(now, then, f"{then.seconds / now.seconds:.1f}×")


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
            [plan] = (line for line in usage.log.splitlines() if "of memory" in line)
            row(name, usage, plan.rpartition(": ")[2])
            edges.append(output.read_bytes())
    print(f"\nWith the limit, the edges are {'the same' if edges[1] == edges[2] else 'DIFFERENT'}.")


def mpi(options: Namespace) -> None:
    table("100,000 cells, one thread a rank", "One rank", "Two ranks", "Ratio")
    one, two = (
        in_batches(options, 100_000, "--mpi", "--threads", 1, before=(MPIEXEC, "-n", ranks))
        for ranks in (1, 2)
    )
    row(f"{one.seconds:.1f} s", f"{two.seconds:.1f} s", f"{one.seconds / two.seconds:.2f}×")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (earlier, million, mpi)}
    arguments = parser(__doc__, parts)
    arguments.add_argument("--earlier", type=Path, help="a checkout of the version to compare with")
    chosen = arguments.parse_args()
    in_batches(chosen, 2_000)  # Warms numba's cache.
    for part in chosen.only:
        parts[part](chosen)
