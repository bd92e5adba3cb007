"""Random inputs, with the ties, zeros and duplicates that break kernels."""

import numpy as np
import pandas as pd
from hypothesis import strategies as st

seeds = st.integers(0, 2**32 - 1)


def awkward_genes(rng, n_samples, n_genes):
    """Give samples × genes that depend on each other, some strongly, and are tied in many ways."""
    values = rng.normal(size=(n_samples, 1)) + rng.normal(size=(n_samples, n_genes)) * rng.choice(
        [0, 0.02, 0.5, 9], n_genes
    )
    spoilers = [
        lambda x: x,
        lambda x: -x,
        np.round,
        lambda x: np.round(x * 20),
        lambda x: np.maximum(x - 1, 0),
        lambda x: np.minimum(x, 0.3),
        lambda x: np.where(np.abs(x) < 0.1, 0, x),
        lambda x: np.floor(np.exp(x)),
        lambda x: np.full_like(x, rng.integers(2)),
    ]
    return np.column_stack([spoilers[rng.integers(len(spoilers))](gene) for gene in values.T])


def some_sources(rng, n_genes):
    """Give None for all genes, or the places of some."""
    if rng.random() < 0.5:
        return None
    return sorted(rng.choice(n_genes, rng.integers(1, n_genes), replace=False).tolist())


@st.composite
def expression(draw, most_genes=6, most_samples=400):
    rng = np.random.default_rng(draw(seeds))
    n_genes = int(rng.integers(2, most_genes + 1))
    return awkward_genes(rng, int(rng.integers(4, most_samples)), n_genes), some_sources(
        rng, n_genes
    )


@st.composite
def weights(draw, most_genes=75, kinds=("random", "tied", "sparse", "equal"), symmetric=None):
    """Give a frame of weights, and its sources."""
    rng = np.random.default_rng(draw(seeds))
    size = int(rng.integers(2, most_genes))
    values = rng.random((size, size), np.float32)
    forms = {
        "random": values,
        "tied": np.ceil(values * 3),
        "sparse": values * (values > 0.96),
        "equal": values * 0 + 1,
    }
    values = forms[draw(st.sampled_from(kinds))]
    if symmetric or draw(st.booleans()):
        values = np.maximum(values, values.T)
    np.fill_diagonal(values, 0)
    sources = some_sources(rng, size)
    return pd.DataFrame(values).iloc[sources or slice(None)], sources
