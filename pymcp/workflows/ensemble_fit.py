"""Choosing an ensemble's coefficients on known edges."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
from numpy.typing import NDArray

from pymcp.data.network import Matrix, Network
from pymcp.evaluation.pairs import POSITIVE, Labels, label_pairs
from pymcp.execution.runner import Resources, Runner, running
from pymcp.io.truth import read_truth
from pymcp.messages import InputError, log
from pymcp.options import check_options
from pymcp.scores.capacity import capacities_up_to
from pymcp.scores.mcp import ensemble_of, ratios
from pymcp.scores.weights import as_weights
from pymcp.workflows.grid_search import GridSearch, assign_folds, simplex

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


def _fit(
    weights: Network,
    layers: list[Matrix],
    labels: Labels,
    parts: NDArray[np.int64],
    variants: Sequence[bool],
    folds: int,
    seed: int,
    runner: Runner,
) -> list[EnsembleFit]:
    """Fit the plain ensemble (False) or the Stouffer one (True), or both from the same pairs."""
    search = GridSearch(weights, layers, parts, runner)
    n_folds = min(folds, int(np.count_nonzero(labels.matrix == POSITIVE)))
    sample = search.gather(labels.matrix, assign_folds(labels.matrix, n_folds, seed), n_folds)
    fits = []
    for stouffer in variants:
        areas = search.areas(sample, stouffer=stouffer)
        best, cv_auprc = int(areas[:, 0].argmax()), cross_validate(areas)
        coefficients, training = tuple(search.grid[best].tolist()), float(areas[best, 0])
        network = ensemble_of(weights, layers, coefficients, stouffer, runner)
        network.parameters.update(training_auprc=training, cv_auprc=cv_auprc)
        log.info(
            f"Best {'Stouffer ' * stouffer}coefficients {coefficients}: AUPRC {cv_auprc:.4f} "
            f"cross-validated, {training:.4f} in training"
        )
        fits.append(
            EnsembleFit(coefficients, training, cv_auprc, network, search.grid, areas[:, 0])
        )
    return fits


def fit_ensemble(
    mi: Any,
    known: Any,
    stouffer: bool = False,
    *,
    path_length: int = 4,
    step: float = 0.1,
    pairs: str = "auto",
    folds: int = 5,
    seed: int = 0,
    **resources: Unpack[Resources],
) -> EnsembleFit:
    """Find the coefficients of `ensemble` with the best AUPRC on known pairs.

    Parameters
    ----------
    mi
        Weights, as for `mcp`.
    known
        Whatever `read_truth` takes. ``pairs`` chooses the negatives, as in `evaluate`.
    path_length, step
        The longest path, and the grid's step.
    folds, seed
        For the cross-validation.

    Examples
    --------
    >>> import pymcp
    >>> data = pymcp.simulate(60, 200)
    >>> fit = pymcp.fit_ensemble(pymcp.mutual_info(data.expression), data.truth.iloc[::2])
    >>> len(fit.grid)
    285
    """
    check_options(
        stouffer=stouffer, path_length=path_length, step=step, pairs=pairs, folds=folds, seed=seed
    )
    parts = simplex(path_length, step)
    with running(resources) as runner:
        weights = as_weights(mi, runner)
        labels = label_pairs(weights, read_truth(known), pairs=pairs)
        layers = capacities_up_to(weights, path_length, runner)
        return _fit(weights, layers, labels, parts, [stouffer], folds, seed, runner)[0]


def mcp_family(
    mi: Any,
    known: Any = None,
    *,
    coefficients: Sequence[float] | None = None,
    path_length: int = 4,
    step: float = 0.1,
    pairs: str = "auto",
    folds: int = 5,
    seed: int = 0,
    **resources: Unpack[Resources],
) -> dict[str, Network]:
    """Give all of the paper's networks from one set of capacities: R2, R3, R4, M4 and M4Z.

    The two ensembles are fitted on ``known`` as in `fit_ensemble`, or take ``coefficients``, which
    are equal by default. Another ``path_length`` gives the corresponding names.
    """
    check_options(
        coefficients=coefficients,
        path_length=path_length,
        step=step,
        pairs=pairs,
        folds=folds,
        seed=seed,
    )
    if coefficients is not None and (known is not None or len(coefficients) != path_length):
        raise InputError("`coefficients` must be as many as `path_length`, and excludes `known`")
    parts = None if known is None else simplex(path_length, step)
    with running(resources) as runner:
        weights = as_weights(mi, runner)
        labels = None if known is None else label_pairs(weights, read_truth(known), pairs=pairs)
        layers = capacities_up_to(weights, path_length, runner)
        family = {
            f"R{length}": weights.rescored(
                ratios(weights, [layers[0], layer], (0, 1), runner),
                method="mcp",
                path_length=length,
            )
            for length, layer in enumerate(layers[1:], 2)
        }
        if labels is None or parts is None:
            mixture = [1 / path_length] * path_length if coefficients is None else coefficients
            both = [ensemble_of(weights, layers, mixture, z, runner) for z in (False, True)]
        else:
            fits = _fit(weights, layers, labels, parts, (False, True), folds, seed, runner)
            both = [fit.network for fit in fits]
        return family | {f"M{path_length}": both[0], f"M{path_length}Z": both[1]}
