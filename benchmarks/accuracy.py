"""AUPRC on public data, with and without known edges; what learning costs; GRNBoost2's time."""

import logging
import sys
from argparse import Namespace

from accuracy_default import ablation, default, methods
from accuracy_known import cost, known, leak, other_priors
from measure import PYMCP, command, parser, row, table

_GRNBOOST2 = """
import sys, pandas as pd
from arboreto.core import EARLY_STOP_WINDOW_LENGTH, SGBM_KWARGS, infer_partial_network
data = pd.read_csv(sys.argv[1], sep="\\t", index_col=0).T
regulators = [name for name in open(sys.argv[2]).read().split() if name in data]
matrix = data[regulators].to_numpy()
for gene in data:
    links = infer_partial_network("GBM", SGBM_KWARGS, matrix, regulators, gene,
                                  data[gene].to_numpy(), False, EARLY_STOP_WINDOW_LENGTH, 0)
    assert len(links)
"""


def grnboost2(options: Namespace) -> None:
    folder = options.data / "bsubtilis"
    data, regulators = folder / "expression.tsv.gz", folder / "regulators.txt"
    own = command(PYMCP, "infer", data, "--regulators", regulators, "-o", "out.h5", repeats=5)
    theirs = command(options.arboreto, "-c", _GRNBOOST2, data, regulators)
    table("CPU time: `bsubtilis` with its regulators, all targets", "pymcp", "GRNBoost2", "Ratio")
    row(
        f"{own.cpu_seconds:.2f} s",
        f"{theirs.cpu_seconds:.0f} s",
        f"1/{theirs.cpu_seconds / own.cpu_seconds:.0f}",
    )


if __name__ == "__main__":
    every = default, methods, ablation, known, other_priors, leak, cost, grnboost2
    parts = {part.__name__: part for part in every}
    arguments = parser(__doc__, parts)
    arguments.add_argument("--arboreto", default=sys.executable, help="a Python that has arboreto")
    chosen = arguments.parse_args()
    logging.getLogger("pymcp").setLevel(logging.ERROR)
    for part in chosen.only:
        parts[part](chosen)
