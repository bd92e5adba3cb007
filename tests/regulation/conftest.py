import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from scipy import sparse


@pytest.fixture
def regulons():
    """Regulator Rk has the genes from 10k to 10k + 9."""
    return pd.DataFrame(
        [(f"R{gene // 10}", f"G{gene}", 1.0 + gene % 3) for gene in range(100)],
        columns=["source", "target", "weight"],
    )


@pytest.fixture
def make_cells():
    """Make shallow counts of 300 genes, of which the first ten tens each follow one level."""

    def make(levels, depth=1.0, seed=0):
        rng = np.random.default_rng(seed)
        logs = np.tile(np.random.default_rng(0).normal(-1.3, 0.7, 300), (len(levels), 1))
        logs[:, :100] += np.repeat(levels, 10, axis=1)
        sizes = depth * rng.lognormal(0, 0.4, len(levels))
        counts = sparse.csr_matrix(rng.poisson(np.exp(logs) * sizes[:, None]).astype(np.float32))
        return AnnData(
            counts,
            obs=pd.DataFrame(index=[f"c{cell}" for cell in range(len(levels))]),
            var=pd.DataFrame(index=[f"G{gene}" for gene in range(300)]),
        )

    return make


@pytest.fixture
def cells(make_cells):
    """Type b has R0 raised, and R1 lowered."""
    levels = np.random.default_rng(1).normal(0, 0.7, (1500, 10))
    levels[:500, :2] += 1, -1
    adata = make_cells(levels)
    adata.obs["type"] = ["b"] * 500 + ["a"] * 1000
    return adata
