"""Regulons, activity, ranked regulators and modules, beside decoupler and WGCNA."""

import argparse
import logging
import re
import sys
import tempfile
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
from measure import call, command, parser, row, table
from scipy import sparse
from sklearn.metrics import adjusted_rand_score

import pymcp

KNOWN = {
    "Monocytes": ["SPI1", "CEBPB", "CEBPD"],
    "CD14+ Mono": ["SPI1", "CEBPB", "CEBPD"],
    "FCGR3A+ Mono": ["SPI1", "CEBPB", "CEBPD"],
    "B": ["PAX5", "SPIB"],
    "NK": ["TBX21", "EOMES"],
    "Naive CD4 T": ["TCF7", "LEF1"],
}
# Prints the seconds of the calls alone, as wgcna.R does.
OUR_MODULES = """
import sys, time, pymcp
expression = pymcp.read_expression(sys.argv[1])
start, cpu = time.perf_counter(), time.process_time()
found = pymcp.modules(pymcp.infer(expression), expression)
print("call:", time.perf_counter() - start, time.process_time() - cpu)
found.table.to_csv(sys.argv[2], sep="\\t", index=False)
"""


def true_regulons(folder: Path) -> dict[str, set[str]]:
    truth = pd.read_csv(folder / "truth.tsv", sep="\t").query("label > 0 and regulator != target")
    return {name: set(targets) for name, targets in truth.groupby("regulator")["target"]}


def f1(first: set[str], second: set[str]) -> float:
    return 2 * len(first & second) / (len(first) + len(second))


def cut(options: argparse.Namespace) -> None:
    table("Regulons", "Set", "Cut", "Regulons", "Targets: 10%, 50%, 90%", "Mean F1")
    for name in ("bsubtilis", "ecoli-m3d", "yeast-ko"):
        folder = options.data / name
        truth = true_regulons(folder)
        scored = set().union(*truth.values())
        network = pymcp.infer(folder / "expression.tsv.gz", regulators=folder / "regulators.txt")
        cuts = {"regulons()": network.regulons(), "top 50": network.edges(top_per_regulator=50)}
        for label, edges in cuts.items():
            found = {source: set(own) for source, own in edges.groupby("source")["target"]}
            sizes = np.percentile(list(map(len, found.values())), [10, 50, 90])
            large = [source for source in network.sources if len(truth.get(source, ())) >= 5]
            mean = np.mean([f1(found.get(each, set()) & scored, truth[each]) for each in large])
            row(name, label, len(found), ", ".join(f"{size:.0f}" for size in sizes), f"{mean:.3f}")


def ranking(options: argparse.Namespace) -> None:
    adata = anndata.read_h5ad(options.data / "pbmc3k" / "counts.h5ad")
    regulons = pymcp.infer(adata, regulators=options.data / "pbmc3k" / "regulators.txt").regulons()
    ranked = pymcp.rank_regulators(adata, regulons, "cell_type")
    table(f"pbmc3k, among {ranked['regulator'].nunique()} regulons", "Cell type", "Ranks")
    merged = adata.obs["cell_type"].str.replace(".* Mono", "Monocytes", regex=True)
    together = pymcp.rank_regulators(adata, regulons, merged).query("group == 'Monocytes'")
    ranked = pd.concat([ranked, together])
    for group, known in KNOWN.items():
        order = list(ranked["regulator"][ranked["group"] == group])
        ranks = (f"{name} {order.index(name) + 1 if name in order else 'none'}" for name in known)
        row(group, ", ".join(ranks))

    rng = np.random.default_rng(0)

    def shuffled() -> pd.DataFrame:
        return pymcp.rank_regulators(adata, regulons, rng.permutation(adata.obs["cell_type"]))

    def thinned() -> pd.DataFrame:
        is_thinned = rng.random(adata.n_obs) < 0.5
        shares = np.repeat(np.where(is_thinned, 0.5, 1), np.diff(adata.X.indptr))
        copy = adata.copy()
        copy.X.data[:] = rng.binomial(copy.X.data.astype(int), shares)
        return pymcp.rank_regulators(copy, regulons, is_thinned, reference=False)

    table("Nulls of pbmc3k", "Labels", "Of 20 runs, with any FDR ≤ 0.05", "Share of p ≤ 0.05")
    for label, run in {"Cell types, shuffled": shuffled, "Half at half depth": thinned}.items():
        tables = [run() for _ in range(20)]
        false_runs = sum(each["fdr"].min() <= 0.05 for each in tables)
        row(label, false_runs, f"{(pd.concat(tables)['p'] <= 0.05).mean():.3f}")


def agreement(options: argparse.Namespace) -> None:
    import decoupler

    folder = options.data / "yeast-activity"
    changes = pymcp.read_expression(folder / "expression.tsv.gz").to_frame().astype(float)
    network = pd.read_csv(folder / "network.tsv", sep="\t")
    network.columns = ["source", "target", "weight"]
    ours, theirs = pymcp.activity(changes, network), decoupler.mt.ulm(changes, network)[0]
    table("Activity", "Figure", "pymcp", "decoupler")
    tested = ours.index.intersection(ours.columns)
    firsts = ((scores.loc[tested].idxmin(axis=1) == tested).sum() for scores in (ours, theirs))
    row(f"yeast-activity: the deleted regulator is first, of {len(tested)}", *firsts)
    row("yeast-activity: largest difference", f"{(ours - theirs).abs().max(axis=None):.1e}", "")
    adata = anndata.read_h5ad(options.data / "pbmc3k" / "counts.h5ad")
    logs = np.log1p(1e4 * adata.to_df().astype(float).div(np.ravel(adata.X.sum(axis=1)), axis=0))
    adata.X = sparse.csr_matrix(logs.to_numpy())
    network = pd.read_csv(options.data / "collectri.tsv.gz", sep="\t")
    network = network.groupby(["source", "target"], as_index=False).mean().query("weight != 0")
    differences = pymcp.activity(adata, network) - decoupler.mt.ulm(logs, network)[0]
    row("pbmc3k with CollecTRI: largest difference", f"{np.abs(differences.values).max():.1e}", "")


def speed(options: argparse.Namespace) -> None:
    import decoupler

    rng, n_genes = np.random.default_rng(0), options.genes
    block = sparse.random(1_000, n_genes, 0.07, "csr", np.float32, random_state=0)
    genes = pd.Index([f"G{gene}" for gene in range(n_genes)])
    matrix = sparse.vstack([block] * (options.cells // 1_000))
    adata = anndata.AnnData(matrix, var=pd.DataFrame(index=genes))
    targets = np.concatenate([rng.choice(n_genes, 50, replace=False) for _ in range(1_000)])
    regulons = pd.DataFrame({"source": genes[:1_000].repeat(50), "target": genes[targets]})
    regulons["weight"] = rng.normal(size=len(regulons))
    runs = {
        "pymcp": lambda data: pymcp.activity(data, regulons),
        "decoupler": lambda data: decoupler.mt.ulm(data, regulons),
        "decoupler, bsize=5000": lambda data: decoupler.mt.ulm(data, regulons, bsize=5_000),
    }
    title = f"Activity of 1,000 regulons in {adata.n_obs:,} cells × {n_genes:,} genes, 93% zeros"
    table(title, "Program", "Seconds", "CPU seconds", "Added memory")
    pymcp.activity(adata[:100].copy(), regulons)
    for name, run in runs.items():
        usage = call(lambda run=run: run(adata))
        row(name, *(f"{each:.3g}" for each in usage[:2]), f"{usage.peak_bytes / 1e6:,.0f} MB")


def planted(_: argparse.Namespace) -> None:
    table("Planted modules, 100 samples", "Sizes", "Other genes", "Modules found", "Rand index")
    rng = np.random.default_rng(0)
    for sizes in ([400, 200, 100, 50, 25, 15], [50] * 20, []):
        labels = np.repeat(np.arange(len(sizes) + 1), [1_000, *sizes])
        levels = rng.normal(size=(100, len(sizes) + 1))[:, labels] * (labels > 0)
        loadings = rng.uniform(0.7, 1.3, len(labels)) * rng.choice([1, 1, 1, -1], len(labels))
        data = levels * loadings + rng.normal(size=levels.shape)
        found = pymcp.modules(pymcp.infer(data), data)
        index = f"{adjusted_rand_score(labels, found.table['module']):.3f}" if sizes else ""
        described = f"{len(sizes)}, of {min(sizes)} to {max(sizes)} genes" if sizes else "None"
        row(described, "1,000", found.eigengenes.shape[1], index)


def wgcna(options: argparse.Namespace) -> None:
    folder = options.data / "bsubtilis"
    truth = list(true_regulons(folder).values())
    programs = {
        "pymcp": [sys.executable, "-c", OUR_MODULES],
        "WGCNA": ["Rscript", Path(__file__).resolve().with_name("wgcna.R")],
    }
    columns = "Calls: s, CPU s", "Process: s, CPU s", "Modules", "Best F1", "Of 5 targets or more"
    table("bsubtilis, from expression to modules", "Program", *columns)
    for name, words in programs.items():
        with tempfile.TemporaryDirectory() as scratch:
            output = Path(scratch, "modules.tsv")
            repeats = 3 if name == "pymcp" else 1  # The first may compile.
            usage = command(*words, folder / "expression.tsv.gz", output, repeats=repeats)
            found = pd.read_csv(output, sep="\t", dtype=str).query("module != 'unassigned'")
        if name == "WGCNA" and "openblas" not in usage.log.lower():
            sys.exit("R isn't using OpenBLAS, so the comparison would be unfair")
        modules = [set(genes) for _, genes in found.groupby("module")["gene"]]
        best = np.array([max(f1(regulon, module) for module in modules) for regulon in truth])
        large = best[[len(regulon) >= 5 for regulon in truth]]
        calls = map(float, re.findall(r"call: (\S+) (\S+)", usage.log)[0])
        times = (", ".join(f"{each:.3g}" for each in pair) for pair in (calls, usage[:2]))
        row(name, *times, len(modules), f"{best.mean():.3f}", f"{large.mean():.3f}")


PARTS = {part.__name__: part for part in (cut, ranking, agreement, speed, planted, wgcna)}

if __name__ == "__main__":
    arguments = parser(__doc__, PARTS)
    arguments.add_argument("--cells", type=int, default=100_000)
    arguments.add_argument("--genes", type=int, default=5_000, help="decoupler holds 25 B a value")
    chosen = arguments.parse_args()
    logging.getLogger("pymcp").setLevel(logging.WARNING)
    for part in chosen.only:
        PARTS[part](chosen)
