"""Choosing an ensemble's coefficients on known edges."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from pymcp.evaluation.pairs import POSITIVE
from pymcp.learning.grid_search import GridSearch, assign_folds
from pymcp.messages import log
from pymcp.networks.network import Network
from pymcp.scores.mcp import ensemble_network

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class EnsembleFit:
    """What `fit_ensemble` returns.

    Attributes
    ----------
    coefficients
        The best grid point: a₁ for the direct weight, then one for each path length.
    training_auprc
        Its AUPRC on the pairs that chose it, which flatters it.
    cv_auprc
        The mean AUPRC of each fold at the best point of the others: the figure to report.
    """

    coefficients: tuple[float, ...]
    training_auprc: float
    cv_auprc: float
    network: Network
    points: NDArray[np.float64] = field(repr=False)
    areas: NDArray[np.float64] = field(repr=False)

    @property
    def grid(self) -> pd.DataFrame:
        """Every point's coefficients, ``a1`` … , and its ``training_auprc``."""
        import pandas as pd

        names = [f"a{length}" for length in range(1, self.points.shape[1] + 1)]
        return pd.DataFrame(self.points, columns=names).assign(training_auprc=self.areas)


def cross_validate(areas: NDArray[np.float64]) -> float:
    """Give the cross-validated AUPRC from `GridSearch.areas`; NaN if there is only one fold."""
    without, within = np.split(areas[:, 1:], 2, axis=1)
    held_out = within[without.argmax(axis=0), np.arange(within.shape[1])]
    return float(held_out.mean()) if len(held_out) > 1 else float("nan")


def fit_coefficients(
    search: GridSearch, labels: NDArray[np.int8], variants: Sequence[bool], folds: int, seed: int
) -> list[EnsembleFit]:
    """Fit the plain ensemble (False) or the Stouffer one (True), or both from the same pairs."""
    n_folds = min(folds, int(np.count_nonzero(labels == POSITIVE)))
    sample = search.gather(labels, assign_folds(labels, n_folds, seed), n_folds)
    fits = []
    for stouffer in variants:
        areas = search.areas(sample, stouffer=stouffer)
        best = int(areas[:, 0].argmax())
        coefficients = tuple(search.grid[best].tolist())
        training, cv_auprc = float(areas[best, 0]), cross_validate(areas)
        network = ensemble_network(
            search.weights, search.layers, coefficients, stouffer, search.runner
        )
        network.parameters.update(training_auprc=training, cv_auprc=cv_auprc)
        log.info(
            f"Best {'Stouffer ' * stouffer}coefficients {coefficients}: AUPRC {cv_auprc:.4f} "
            f"cross-validated, {training:.4f} in training"
        )
        fits.append(
            EnsembleFit(coefficients, training, cv_auprc, network, search.grid, areas[:, 0])
        )
    return fits
