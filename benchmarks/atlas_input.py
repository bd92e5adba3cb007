"""An atlas of droplet counts, written a block at a time, as large as is asked."""

from pathlib import Path

import anndata
import h5py
import numba
import numpy as np
import pandas as pd
from inputs import cached
from numpy.typing import NDArray

N_BATCHES = 20
_N_PROGRAMS = 40
_TABLE = 1 << 18  # A profile is a table of genes, from which reads are drawn evenly.
_CELLS_AT_ONCE = 10_000


@numba.njit
def _draw(tables: NDArray, mixtures: NDArray, reads: NDArray, n_genes: int, state: int) -> tuple:
    """Give cells × genes as CSR. Each cell takes so many reads from each of some tables."""
    values = np.empty(reads.sum(), np.float32)
    genes = np.empty(reads.sum(), np.int32)
    ends = np.empty(len(reads), np.int64)
    counts = np.zeros(n_genes, np.int32)
    random = np.uint64(state)
    filled = 0
    for cell in range(len(reads)):
        for part in range(reads.shape[1]):
            table = tables[mixtures[cell, part]]
            for _ in range(reads[cell, part]):
                random = random * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
                counts[table[random >> np.uint64(46)]] += 1
        for gene in range(n_genes):  # Without a branch, which would mostly be guessed wrong.
            values[filled], genes[filled] = counts[gene], gene
            filled += counts[gene] > 0
        counts[:] = 0
        ends[cell] = filled
    return values[:filled], genes[:filled], ends


def _write(path: Path, n_cells: int, n_genes: int, zeros: float) -> None:
    rng = np.random.default_rng(0)
    levels = rng.lognormal(0, 1.7, n_genes)
    effects = rng.normal(0, 2, (_N_PROGRAMS, n_genes)) * (rng.random((_N_PROGRAMS, n_genes)) < 0.03)
    profiles = levels * np.exp(np.vstack([effects, rng.normal(0, 0.4, (N_BATCHES, n_genes))]))
    profiles /= profiles.sum(axis=1, keepdims=True)
    tables = np.array([rng.choice(n_genes, _TABLE, p=each) for each in profiles], np.uint16)
    depths = np.geomspace(100, 50_000, 400)
    empty = np.exp(-np.outer(depths, profiles.mean(axis=0))).mean(axis=1)
    depth = np.interp(-zeros, -empty, depths)
    batches = np.sort(rng.integers(N_BATCHES, size=n_cells))
    obs = pd.DataFrame(
        {"batch": pd.Categorical.from_codes(batches, [f"b{n}" for n in range(N_BATCHES)])},
        index=[f"C{number}" for number in range(n_cells)],
    )
    var = pd.DataFrame(index=[f"G{number}" for number in range(n_genes)])
    anndata.AnnData(obs=obs, var=var).write_h5ad(path)
    with h5py.File(path, "r+") as file:
        file.pop("X", None)
        group = file.create_group("X")
        group.attrs.update({"encoding-type": "csr_matrix", "encoding-version": "0.1.0"})
        group.attrs["shape"] = n_cells, n_genes
        growing = {"shape": (0,), "maxshape": (None,), "chunks": (1 << 18,)}
        data = group.create_dataset("data", dtype=np.float32, **growing)
        indices = group.create_dataset("indices", dtype=np.int32, **growing)
        offsets = [np.zeros(1, np.int64)]
        for start in range(0, n_cells, _CELLS_AT_ONCE):
            own = batches[start : start + _CELLS_AT_ONCE]
            mixtures = np.column_stack(
                [rng.integers(_N_PROGRAMS, size=(len(own), 2)), _N_PROGRAMS + own]
            )
            shares = rng.dirichlet([3, 1, 1], len(own))
            reads = rng.poisson(depth * rng.lognormal(0, 0.4, (len(own), 1)) * shares)
            values, genes, ends = _draw(tables, mixtures, reads, n_genes, rng.integers(1 << 62))
            filled = len(data)
            for dataset, block in ((data, values), (indices, genes)):
                dataset.resize((filled + len(block),))
                dataset[filled:] = block
            offsets.append(ends + filled)
        group["indptr"] = np.concatenate(offsets)


def atlas(cache: Path, n_cells: int, n_genes: int, zeros: float) -> Path:
    """Each cell mixes two of 40 programs with its batch's own, at a log-normal depth."""
    path = cache / f"atlas-{n_cells}x{n_genes}-{zeros}.h5ad"
    return cached(path, lambda draft: _write(draft, n_cells, n_genes, zeros))


def regulators(cache: Path, count: int, n_genes: int) -> Path:
    names = (f"G{number}\n" for number in np.linspace(0, n_genes - 1, count).astype(int))
    path = cache / f"regulators-{count}-of-{n_genes}.txt"
    return cached(path, lambda draft: draft.write_text("".join(names)))
