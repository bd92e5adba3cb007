"""Generated inputs, each written once to a cache folder."""

from collections.abc import Callable
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
from scipy import sparse

import pymcp
from pymcp.io.files import writing
from pymcp.io.write import write_named_matrix


def cached(path: Path, write: Callable[[Path], object]) -> Path:
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with writing(path) as draft:
            write(draft)
    return path


def save(frame: pd.DataFrame, path: Path) -> None:
    """Write samples × genes with the genes in rows, in single precision."""
    write_named_matrix(path, frame.to_numpy(np.float32).T, frame.columns, frame.index)


def simulated(cache: Path, n_genes: int, n_samples: int, suffix: str = ".h5") -> Path:
    path = cache / f"simulated-{n_genes}x{n_samples}{suffix}"
    return cached(path, lambda draft: save(pymcp.simulate(n_genes, n_samples).expression, draft))


def bsubtilis(cache: Path, data: Path) -> Path:
    source = data / "bsubtilis" / "expression.tsv.gz"
    return cached(
        cache / "bsubtilis.h5", lambda p: save(pymcp.read_expression(source).to_frame(), p)
    )


def factors(n_genes: int, n_samples: int, strength: float, zeros: float = 0) -> anndata.AnnData:
    """Give genes driven by 20 hidden factors: a model other than the simulator's.

    With ``zeros``, the values are sparse counts from cells of unequal depth.
    """
    rng = np.random.default_rng(1)
    loadings = rng.normal(size=(20, n_genes)) * (rng.random((20, n_genes)) < 0.15) * strength
    levels = (
        -np.log(zeros or 0.5) * rng.lognormal(-0.3, 0.9, n_genes) / np.exp((loadings**2).sum(0) / 2)
    )
    pieces = []
    for start in range(0, n_samples, 2_000):
        signal = rng.normal(size=(min(2_000, n_samples - start), 20)) @ loadings
        if zeros:
            counts = rng.poisson(levels * np.exp(signal) * rng.lognormal(0, 0.3, (len(signal), 1)))
            pieces.append(sparse.csr_matrix(counts.astype(np.float32)))
        else:
            pieces.append((signal + rng.normal(size=signal.shape)).astype(np.float32))
    adata = anndata.AnnData(sparse.vstack(pieces) if zeros else np.vstack(pieces))
    adata.var_names = [f"G{number}" for number in range(n_genes)]
    adata.obs_names = [f"S{number}" for number in range(n_samples)]
    return adata
