"""Associating eigengenes with the samples' traits."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from pymcp.data.conditioning import Doubles
from pymcp.messages import InputError, log, some
from pymcp.preparation.sample_columns import Columns
from pymcp.regulation.contrasts import LinearModel, false_discovery_rates, in_one_block

if TYPE_CHECKING:
    import pandas as pd

_MOST_LEVELS = 100


def _as_numbers(name: str, values: np.ndarray) -> Iterator[tuple[str, Doubles]]:
    """Turn labels into an indicator for each level, or for the second of two. NaN is missing."""
    if values.dtype != object:
        yield name, values
        return
    is_known = values != ""
    levels = sorted(set(values[is_known]))
    if len(levels) <= min(_MOST_LEVELS, int(is_known.sum()) // 2):
        for level in levels[1:] if len(levels) == 2 else levels:
            yield f"{name}: {level}", np.where(is_known, values == level, np.nan)


def _associate(eigengenes: Doubles, trait: Doubles) -> tuple[Doubles, Doubles] | None:
    from scipy import sparse

    is_known = np.isfinite(trait)
    trait, eigengenes = trait[is_known], eigengenes[is_known]
    if len(trait) < 4 or trait.min() == trait.max():
        return None
    design = np.column_stack([(trait - trait.mean()) / trait.std(), np.ones(len(trait))])
    model = LinearModel(sparse.csr_array(design), np.ones((1, 1)))
    slopes, p_values = model.test(in_one_block(eigengenes))
    return slopes[0] / np.maximum(eigengenes.std(axis=0), 1e-12), p_values[0]


def trait_associations(eigengenes: pd.DataFrame, traits: Columns) -> pd.DataFrame:
    """See `Modules.traits`."""
    import pandas as pd

    tested: dict[str, tuple[Doubles, Doubles]] = {}
    unusable = []
    for name, values in traits.items():
        n_before = len(tested)
        for trait, numbers in _as_numbers(name, values):
            if found := _associate(eigengenes.to_numpy(np.float64), numbers):
                tested[trait] = found
        if len(tested) == n_before:
            unusable.append(name)
    reason = f"constant, mostly missing, or labels that hardly repeat: {some(unusable, 8)}"
    if not tested:
        raise InputError(f"no trait can be tested; they are {reason}")
    if unusable:
        log.warning(f"Left out traits that are {reason}")
    correlations, p_values = np.array(list(tested.values())).transpose(1, 2, 0)
    return pd.DataFrame(
        {
            "module": np.repeat(eigengenes.columns.to_numpy(object), len(tested)),
            "trait": list(tested) * eigengenes.shape[1],
            "correlation": correlations.ravel(),
            "p": p_values.ravel(),
            "fdr": false_discovery_rates(p_values).ravel(),
        }
    )
