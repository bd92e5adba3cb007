"""Whether edges and their false discovery rates can be believed on counts."""

import logging
import time
from argparse import Namespace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from measure import parser, row, table
from scipy import sparse, stats

import pymcp
from pymcp.methods import METHODS


@cache
def pbmc(data: Path) -> tuple[pymcp.Expression, Path]:
    folder = data / "pbmc3k"
    return pymcp.read_expression(folder / "counts.h5ad"), folder / "regulators.txt"


def log_normalized(counts: pymcp.Expression) -> pymcp.Expression:
    """As scanpy's `normalize_total` and `log1p` give them."""
    shares = sparse.csr_array(counts.by_gene * (1e4 / counts.by_gene.sum(axis=0)))
    return counts.with_values(shares.log1p().astype(np.float32))


def passing(data: Any, **options: Any) -> int:
    return len(pymcp.infer(data, fdr=0.05, **options).edges())


def top_pairs(data: Any, **options: Any) -> set[tuple[str, str]]:
    edges = pymcp.infer(data, **options).edges(1000)
    return set(zip(edges["source"], edges["target"], strict=True))


def draw(rng: np.random.Generator, effects: Any, mean: float, depth_sd: float = 0.4) -> Any:
    """Give overdispersed counts, samples × genes, around some effects on the log scale."""
    n_samples, n_genes = effects.shape
    levels = rng.lognormal(np.log(mean), 1, n_genes) * rng.lognormal(0, depth_sd, (n_samples, 1))
    return rng.poisson(levels * np.exp(effects + rng.normal(0, 0.3, effects.shape))).astype(float)


def modules(rng: np.random.Generator, n_samples: int, mean: float) -> tuple[Any, pd.DataFrame]:
    """Give counts of 400 genes, half of them in 20 modules, and the pairs within modules."""
    module = np.arange(200) // 10
    effects = np.zeros((n_samples, 400))
    effects[:, :200] = rng.normal(-0.25, 0.7, (n_samples, 20))[:, module]
    pairs = np.argwhere(np.tril(module[:, None] == module, -1))
    return draw(rng, effects, mean, 0.3), pd.DataFrame(pairs.astype(str))


def nulls(options: Namespace) -> None:
    real, regulators = pbmc(options.data)
    rng = np.random.default_rng(0)
    totals = real.by_gene.sum(axis=1, dtype=float)
    drawn = rng.multinomial(real.by_gene.sum(axis=0).astype(int), totals / totals.sum())
    null = real.with_values(sparse.csr_array(drawn.T.astype(np.float32)))
    inputs = null, log_normalized(null), real
    table("Edges at FDR 0.05 in `pbmc3k`", "Method", "Depths alone", "Their logs", "Real cells")
    for method in METHODS:
        row(method, *(f"{passing(x, method=method, regulators=regulators):,}" for x in inputs))

    table(
        "The same among 300 independent genes", "Mean count", "Dominant gene", "Failed", "Batches"
    )
    for mean, n_samples in [(0.3, 3_000), (100, 500)]:
        dominated, failed = (draw(rng, np.zeros((n_samples, 300)), mean) for _ in range(2))
        dominated[:, 0] = rng.poisson(dominated.sum(axis=1) * rng.lognormal(0, 0.8, n_samples))
        failed[0] = 0
        failed[1] = rng.binomial(failed[1].astype(int), 0.002)
        batches = rng.integers(4, size=n_samples)
        batched = draw(rng, rng.normal(0, 0.6, (4, 300))[batches], mean)
        row(str(mean), passing(dominated), passing(failed), passing(batched, covariates=batches))

    table("Planted modules at FDR 0.05, over 20 seeds", "Mean count", "Edges", "False share")
    for mean, n_samples in [(0.15, 2_000), (100, 100)]:
        sizes, shares = [], []
        for seed in range(20):
            edges = pymcp.infer(modules(np.random.default_rng(seed), n_samples, mean)[0]).edges(
                fdr=0.05
            )
            source, target = (edges[end].astype(int) // 10 for end in ("source", "target"))
            sizes.append(len(edges))
            shares.append(np.mean((source != target) | (source >= 20)))
        row(str(mean), f"{np.mean(sizes):.0f}", f"{np.mean(shares):.1%}")


def replication(options: Namespace) -> None:
    cells, regulators = pbmc(options.data)
    even, odd = (cells.select_samples(np.arange(first, cells.n_samples, 2)) for first in (0, 1))
    strata = pd.qcut(odd.by_gene.sum(axis=0), 16, labels=False)
    values = log_normalized(odd).to_frame()

    def standardized(genes: pd.Series) -> Any:
        ranks = pd.DataFrame(stats.rankdata(values[genes], axis=0))
        centred = (ranks - ranks.groupby(strata).transform("mean")).to_numpy()
        return centred / np.maximum(np.linalg.norm(centred, axis=0), 1e-9)

    edges = pymcp.infer(even, regulators=regulators).edges(1000)
    correlations = (standardized(edges["source"]) * standardized(edges["target"])).sum(axis=0)
    share = np.mean(np.abs(correlations) * np.sqrt(odd.n_samples) > 3.29)
    table("The top 1,000 from half of `pbmc3k`", "Replicate", "Regulators", "On 3 cells or fewer")
    row(f"{share:.1%}", edges["source"].nunique(), f"{np.mean(edges['support'] <= 3):.1%}")


def thinning(options: Namespace) -> None:
    cells, regulators = pbmc(options.data)
    rng = np.random.default_rng(0)
    is_thin = rng.permutation(cells.n_samples) % 2 == 0

    def thinned(shares: Any) -> pymcp.Expression:
        counts = cells.stored.astype(int)
        thinned = cells.by_gene.copy()
        thinned.data = rng.binomial(counts, shares[cells.by_gene.indices]).astype(float)
        return cells.with_values(thinned)

    whole = top_pairs(cells, regulators=regulators)
    uneven = thinned(np.where(is_thin, 0.25, 1))
    batched = len(whole & top_pairs(uneven, regulators=regulators, covariates=is_thin))
    even = len(whole & top_pairs(thinned(np.full(len(is_thin), 0.625)), regulators=regulators))
    table("Top 1,000 kept when `pbmc3k` is thinned", "Half to a quarter", "All evenly", "Ratio")
    row(batched, even, f"{batched / even:.2f}")


def bulk(options: Namespace) -> None:
    counts = pymcp.read_expression(options.data / "fission" / "counts.tsv.gz")
    factors = pd.read_csv(options.data / "fission" / "samples.tsv", sep="\t")["size_factor"]
    logs = counts.with_values(np.log1p(counts.by_gene / factors.to_numpy()))
    table("Top 1,000 of `fission`", "Shared with log1p of counts over DESeq2's factors")
    row(len(top_pairs(counts) & top_pairs(logs, normalize="never")))


def units(_: Namespace) -> None:
    def auprc(data: Any, truth: pd.DataFrame, **options: Any) -> float:
        return pymcp.evaluate(pymcp.infer(data, **options), truth).auprc

    headings = "One 0.5", "Fractional", "CPM", "TPM", "`mcp` over never", "`clr` over never"
    table("AUPRC on planted modules over that from counts, 5 seeds", "Mean count", *headings)
    for mean, n_samples in [(0.15, 2_000), (30, 40)]:
        ratios = []
        for seed in range(5):
            rng = np.random.default_rng(seed)
            counts, truth = modules(rng, n_samples, mean)
            one_half = counts.copy()
            one_half[0, 0] = 0.5
            per_length = counts / rng.lognormal(0, 0.6, counts.shape[1])
            variants = [one_half, counts * rng.uniform(0.8, 1.2, counts.shape)]
            variants += [x / x.sum(axis=1, keepdims=True) * 1e6 for x in (counts, per_length)]
            clean = auprc(counts, truth)
            own = [auprc(variant, truth) / clean for variant in variants]
            for method in ("mcp", "clr"):
                raw = auprc(counts, truth, method=method, normalize="never")
                own.append(auprc(counts, truth, method=method) / raw)
            ratios.append(own)
        row(str(mean), *(f"{ratio:.2f}" for ratio in np.mean(ratios, axis=0)))


def harmless(options: Namespace) -> None:
    table("The default's AUPRC", "Set", "Values as they are", "Prepared", "Ratio")
    for path in sorted(options.data.glob("*/expression.tsv.gz")):
        if not (truth := path.with_name("truth.tsv")).exists():
            continue
        data, regulators = (
            pymcp.read_expression(path),
            next(path.parent.glob("regulators.txt"), None),
        )
        before, after = (
            pymcp.evaluate(pymcp.infer(data, regulators=regulators, **each), truth).auprc
            for each in ({"normalize": "never", "min_detected": 0}, {})
        )
        row(f"`{path.parent.name}`", f"{before:.3f}", f"{after:.3f}", f"{after / before:.3f}")


def differences(options: Namespace) -> None:
    cells, regulators = pbmc(options.data)
    arrays = options.data / "bsubtilis"
    rng = np.random.default_rng(0)

    def differing(data: Any, labels: Any, **options: Any) -> pd.DataFrame:
        found = pymcp.differential_edges(*pymcp.infer_by_group(data, labels, **options).values())
        return found[found["fdr"] <= 0.05]

    table("Differential edges at FDR 0.05", "Groups", "Edges")
    for name, data, listed in [
        ("pbmc3k", cells, regulators),
        (
            "bsubtilis",
            pymcp.read_expression(arrays / "expression.tsv.gz"),
            arrays / "regulators.txt",
        ),
    ]:
        halves = (rng.permutation(data.n_samples) % 2 for _ in range(3))
        found = [len(differing(data, labels, regulators=listed)) for labels in halves]
        row(f"Random halves of `{name}`, three times", ", ".join(map(str, found)))
    labels = np.arange(2_000) % 2
    effects = np.zeros((2_000, 300))
    effects[:, :40] = rng.normal(0, 0.7, (2_000, 40))
    effects[labels == 1, 1:40:2] = effects[labels == 1, 0:40:2]
    found = differing(draw(rng, effects, 2), labels)
    source, target = (found[end].astype(int) // 2 for end in ("source", "target"))
    planted = np.count_nonzero((source == target) & (source < 20))
    row("20 pairs planted in one group", f"{planted} of them, and {len(found) - planted} others")


def cost(_: Namespace) -> None:
    def seconds(data: Any, **options: Any) -> float:
        times = []
        for _ in range(3):
            start = time.process_time()
            pymcp.infer(data, method="mcp", **options)
            times.append(time.process_time() - start)
        return min(times)

    table("CPU seconds of `mcp`", "Genes × samples", "Without `fdr`", "With")
    for n_genes, n_samples in [(150, 40_000), (2_000, 1_000)]:
        data = pymcp.simulate(n_genes, n_samples).expression
        row(f"{n_genes:,} × {n_samples:,}", f"{seconds(data):.2f}", f"{seconds(data, fdr=1):.2f}")


if __name__ == "__main__":
    every_part = nulls, replication, thinning, bulk, units, harmless, differences, cost
    parts = {part.__name__: part for part in every_part}
    chosen = parser(__doc__, parts).parse_args()
    logging.getLogger("pymcp").setLevel(logging.ERROR)
    for part in chosen.only:
        parts[part](chosen)
