"""What R adds to a call that makes a whole network, and to one that takes it back.

Both are timed once they have started and read the expression. The R package must be installed.
"""

import sys

import inputs
from measure import command, parser, row, table

IN_PYTHON = """
import sys, time, pymcp
x, method = pymcp.read_expression(sys.argv[1]), sys.argv[2]
pymcp.infer(x, method=method, genes=x.genes[:500], verbose=False).edges(top=1000)
start = time.perf_counter()
network = pymcp.infer(x, method=method, verbose=False)
middle = time.perf_counter()
network.edges(top=1000)
print("\\n", middle - start, time.perf_counter() - middle)
"""
IN_R = """
library(pymcp); x <- readExpression(commandArgs(TRUE)[1]); method <- commandArgs(TRUE)[2]
invisible(networkEdges(inferNetwork(x[1:500, ], method = method, verbose = FALSE), top = 1000))
making <- system.time(network <- inferNetwork(x, method = method, verbose = FALSE))
cat("\\n", making[["elapsed"]], system.time(networkEdges(network, top = 1000))[["elapsed"]])
"""

arguments = parser(__doc__)
arguments.add_argument("--genes", type=int, nargs="+", default=[10_000, 20_000])
arguments.add_argument("--methods", nargs="+", default=["consensus", "mcp"])
options = arguments.parse_args()
table("400 samples", "Genes", "Method", "From", "Network", "Its top 1,000 edges", "Peak memory")
for n_genes in options.genes:
    path = inputs.simulated(options.cache, n_genes, 400)
    for method in options.methods:
        programs = {"Python": (sys.executable, "-c", IN_PYTHON), "R": ("Rscript", "-e", IN_R)}
        for language, program in programs.items():
            used = command(*program, path, method)
            seconds = [f"{float(word):.2f} s" for word in used.log.split()[-2:]]
            row(f"{n_genes:,}", method, language, *seconds, f"{used.peak_bytes / 1e6:,.0f} MB")
