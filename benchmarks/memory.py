"""Each command's peak memory as a whole process, beside a tight --memory and what it planned.

The status is 1 if any command took over a tenth more than its budget.
"""

import re
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from inputs import cached, factors, save
from measure import PYMCP, command, parser, row, table

import pymcp
from pymcp.io.write import write_edges

N_GENES, N_CELLS, N_REGULONS = 5_000, 40_000, 1_500
_OF_GENES = "infer genes.h5 -o out.h5 --estimator pearson --method"
COMMANDS = {
    "methods": [
        "infer genes.h5 -o out.h5",
        "infer genes.h5 -o out.h5 --method mi",
        *(f"{_OF_GENES} {method}" for method in ("mcp", "clr", "aracne", "mrnet", "ensemble")),
        f"{_OF_GENES} ensemble --known truth.tsv --step 0.5",
        f"{_OF_GENES} clr --stability 2",
        "infer genes.h5 -o out.h5 --method cmi",
        "infer genes.h5 -o out.h5 --method cmi --threshold 0.002",
        "infer genes.h5 -o out.h5 --method cmi --threshold 0.15 --order 2",
    ],
    "selections": [
        "infer genes.h5 -o out.tsv --fdr 0.05",
        "infer genes.h5 -o out.tsv --min-weight 1",
        "infer genes.h5 -o out.tsv --top-per-regulator 500",
        "infer genes.h5 -o out.h5 --top-per-regulator 100",
        "infer genes.h5 -o out.h5 --top-per-regulator 500",
        "infer genes.h5 -o out.h5 --min-weight 1",
    ],
    "writers": [
        "edges network.h5 -o out.tsv --top 2000000",
        "edges network.h5 -o out.graphml --top 2000000",
        "edges network.h5 -o out.sif --top 2000000",
        "edges network.h5 -o out.xlsx --top 150000",
        "edges network.h5 -o out.tsv --format pyscenic --top 2000000",
        "edges network.h5 -o out.tsv --format matrix",
        "edges network.h5 -o out.h5 --format relations --top 1000000",
        "edges network.h5 -o out.h5 --top 1500000",
        "report network.h5 -o out.html",
        "report top.h5 -o out.html",
        "report network.h5 -o out.html --truth truth.tsv",
    ],
    "readers": [
        "infer cells.tsv -o out.h5 --regulators regulators.txt",
        "convert cells.tsv -o out.h5",
        "convert cells.tsv -o out.h5ad",
        "convert cells.h5 -o out.h5",
        "convert cells.h5ad -o out.h5ad",
        "convert genes.xlsx -o out.h5",
        "convert cells.loom -o out.h5ad",
        "edges network.tsv -o out.tsv --top 1000",
        "edges edges.tsv -o out.tsv --top 1000 --no-directed",
        "edges top.h5 -o out.tsv --top 1000",
    ],
    "regulation": [
        "regulons network.h5 -o out.tsv",
        "activity cells.h5ad regulons.tsv -o out.h5",
        "activity cells.loom regulons.tsv -o out.h5",
        "activity cells.tsv regulons.tsv -o out.h5",
        "regulators cells.h5ad regulons.tsv --groupby kind -o out.tsv",
        "modules network.h5 cells.h5ad -o out.tsv",
        "modules network.h5 cells.tsv -o out.tsv",
        "infer cells.h5ad -o out.h5 --regulators regulators.txt --groupby kind --top 1000",
    ],
    "others": [
        *(f"{stage} network.h5 -o out.h5" for stage in ("mcp", "clr", "dpi", "family")),
        "ensemble network.h5 -o out.h5 --known truth.tsv --step 0.5",
        "evaluate network.h5 truth.tsv",
        "evaluate top.h5 truth.tsv",
        "benchmark genes.h5 truth.tsv --methods clr:pearson",
        "explain network.h5 G1 G2",
        "diff network.h5 network.h5 -o out.tsv --top 1000000",
        "simulate -o out.h5 --n-genes 5000 --n-samples 4000",
    ],
}


def _write_loom(path: Path, frame: pd.DataFrame) -> None:
    import h5py

    with h5py.File(path, "w") as file:
        file.create_dataset("matrix", data=frame.to_numpy().T, chunks=(64, 64))
        file["row_attrs/Gene"] = frame.columns.to_numpy("S")
        file["col_attrs/CellID"] = frame.index.to_numpy("S")


def make_inputs(folder: Path) -> list[Path]:
    """Give files whose values, or what is made of them, don't fit in the default budget."""

    def write_all(done: Path) -> None:
        rng = np.random.default_rng(0)
        cells = factors(N_GENES, N_CELLS, 0.5, zeros=0.85)
        cells.obs["kind"] = rng.choice(list("abcdefgh"), N_CELLS)
        cells.write_h5ad(folder / "cells.h5ad")
        some = cells[: N_CELLS // 5].to_df()
        save(some, folder / "cells.tsv")
        save(some, folder / "cells.h5")
        _write_loom(folder / "cells.loom", some)
        write_edges([some[:600].T.rename_axis("gene").reset_index()], folder / "genes.xlsx")
        save(factors(N_GENES, 100, 0.5).to_df(), folder / "genes.h5")
        network = pymcp.infer(folder / "genes.h5", verbose=False)
        network.write(folder / "network.h5")
        network.write(folder / "network.tsv", "matrix")
        network.write(folder / "edges.tsv", top=2_000_000)
        network.write(folder / "top.h5", top=2_000_000)
        genes = network.targets
        (folder / "regulators.txt").write_text("\n".join(genes[:200]))
        pairs = {"source": genes[:N_REGULONS].repeat(30)}
        edges = pd.DataFrame(pairs | {"target": rng.choice(genes, 30 * N_REGULONS)})
        edges.drop_duplicates().to_csv(folder / "regulons.tsv", sep="\t", index=False)
        edges[:3_000].drop_duplicates().to_csv(folder / "truth.tsv", sep="\t", index=False)
        done.touch()

    cached(folder / "complete", write_all)
    return list(folder.iterdir())


def main() -> None:
    options = parser(__doc__, COMMANDS)
    options.add_argument("--memory", type=int, default=500, help="the budget, in MB")
    options.add_argument("--matching", default="", help="only commands that match this pattern")
    given = options.parse_args()
    inputs = make_inputs(given.cache / "memory")
    table(f"With --memory {given.memory}M", "Command", "Peak, MB", "Of the budget", "--dry-run")
    most = 0.0
    for part in given.only:
        for words in filter(re.compile(given.matching).search, COMMANDS[part]):
            usage = command(
                PYMCP, *words.split(), "--memory", f"{given.memory}M", inputs=inputs, may_fail=True
            )
            # A run logs what --dry-run prints.
            plans = re.findall(r"threads?: ([\d.,]+ [MG]B) of memory", usage.log)
            refusal = re.search(r"error: (.* needs .*)", usage.log)
            if not refusal and re.search("error: |Traceback", usage.log):
                sys.exit(f"{words} failed:\n{usage.log}")
            peak = usage.peak_bytes / 1e6
            most = max(most, peak / given.memory)
            planned = f"Refused: {refusal[1]}" if refusal else max(plans, default="")
            row(f"`{words}`", f"{peak:,.0f}", f"{peak / given.memory:.0%}", planned)
    sys.exit(most > 1.1)


if __name__ == "__main__":
    main()
