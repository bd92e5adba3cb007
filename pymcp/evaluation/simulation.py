"""Steady-state expression from a known network."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pymcp.data.bands import bands
from pymcp.data.names import Names, as_names
from pymcp.io.truth import read_truth
from pymcp.machine import check_room
from pymcp.messages import InputError
from pymcp.settings.judging import Simulating
from pymcp.settings.public import public

if TYPE_CHECKING:
    import pandas as pd

_REGULATOR_SHARE = 0.1
_PERTURBATION = 0.6  # The sd of a multifactorial perturbation, on the scale of the regulation.
_FLUCTUATION = 0.1  # The same for the fluctuations between knock-outs.
_VALUES_AT_ONCE = 1 << 21
_MOST_ITERATIONS = 500


class Simulation(NamedTuple):
    """What `simulate` returns."""

    expression: pd.DataFrame  # Samples × genes.
    truth: pd.DataFrame  # regulator, target, label (1) and sign.

    @property
    def regulators(self) -> list[str]:
        return list(self.truth["regulator"].unique())


def _scale_free(n_genes: int, rng: np.random.Generator) -> tuple[Names, NDArray[Any]]:
    """Let each gene choose regulators among earlier genes, by Zipf's law."""
    n_regulators = max(1, round(_REGULATOR_SHARE * n_genes))
    popularity = np.cumsum(1 / np.arange(1, n_regulators + 1) ** 0.8)
    targets = np.repeat(np.arange(1, n_genes), 1 + rng.poisson(1.0, n_genes - 1))
    reach = popularity[np.minimum(targets, n_regulators) - 1]
    regulators = np.searchsorted(popularity, rng.random(len(targets)) * reach)
    places = rng.permutation(n_genes)  # So that neither name nor place gives a regulator away.
    names = as_names(f"G{number}" for number in range(1, n_genes + 1))
    return names, places[np.column_stack([regulators, targets])]


def _given(topology: Any) -> tuple[Names, NDArray[Any]]:
    truth = read_truth(topology)
    edges = np.column_stack([truth.regulators, truth.targets])[truth.labels]
    edges = edges[edges[:, 0] != edges[:, 1]]
    if not len(edges):
        raise InputError("the `topology` has no edges")
    return truth.genes, edges


def _activity(levels: Any, half_levels: Any, steepness: Any) -> Any:
    """Give a Hill function of regulators' levels, from -1 to 1."""
    power = (levels / half_levels) ** steepness
    return (power - 1) / (power + 1)


@public(Simulating)
def simulate(
    n_genes: int = Simulating.n_genes, n_samples: int | None = None, **options: Any
) -> Simulation:
    """Simulate steady-state expression, with its true network.

    A gene's level is a logistic function of its perturbation plus a signed sum of Hill functions
    of its regulators' levels.

    Parameters
    ----------
    {options}

    Returns
    -------
    The ``expression`` (samples × genes), the true edges as ``truth``, and their ``regulators``.

    Examples
    --------
    >>> import pymcp
    >>> pymcp.simulate(n_genes=30, n_samples=100, seed=1).expression.shape
    (100, 30)
    """
    import pandas as pd
    from scipy import sparse

    settings = Simulating.of(options)
    rng = np.random.default_rng(settings.seed)
    n_values = n_genes * (n_samples or n_genes)
    working = 64 * min(n_values, _VALUES_AT_ONCE)  # Eight arrays in double precision.
    check_room(4 * n_values + working + 500 * n_genes, "this simulation")
    genes, edges = (
        _scale_free(n_genes, rng) if settings.topology is None else _given(settings.topology)
    )
    edges = np.unique(edges, axis=0)
    n_genes = len(genes)
    n_samples = n_samples or n_genes + 1
    regulators, acting = np.unique(edges[:, 0], return_inverse=True)
    signs = rng.choice([1, -1], len(edges), p=[0.65, 0.35])
    strengths = (
        signs * rng.uniform(1, 3, len(edges)) / np.sqrt(np.bincount(edges[:, 1])[edges[:, 1]])
    )
    effects = sparse.csr_array((strengths, (edges[:, 1], acting)), (n_genes, len(regulators)))
    half_levels = rng.uniform(0.35, 0.6, (len(regulators), 1))
    steepness = rng.uniform(1.5, 4, (len(regulators), 1))
    basal, scales = rng.normal(0, 0.3, (n_genes, 1)), rng.lognormal(2, 0.5, (n_genes, 1))
    knocks_out = settings.perturbation == "knockout"

    values = np.empty((n_genes, n_samples), np.float32)
    for samples in bands((n_samples, n_genes), _VALUES_AT_ONCE):
        numbers = np.arange(samples.start, samples.stop)
        drive = basal + rng.normal(
            0, _FLUCTUATION if knocks_out else _PERTURBATION, (n_genes, len(numbers))
        )
        present = np.ones(drive.shape)
        if knocks_out:
            removed = numbers % (n_genes + 1) - 1
            present[removed[removed >= 0], np.flatnonzero(removed >= 0)] = 0

        def respond(rows: Any, levels: Any, drive: Any = drive, present: Any = present) -> Any:
            total = drive[rows] + effects[rows] @ _activity(levels, half_levels, steepness)
            return present[rows] / (1 + np.exp(-total))

        levels = np.full((len(regulators), len(numbers)), 0.5)
        for _ in range(_MOST_ITERATIONS):
            change = respond(regulators, levels) - levels
            levels += 0.5 * change  # Half steps, so that feedback loops settle.
            if np.abs(change).max() < 1e-5:
                break
        steady = respond(slice(None), levels)
        values[:, samples] = scales * steady * rng.lognormal(0, settings.noise, steady.shape)

    index = [f"S{number}" for number in range(1, n_samples + 1)]
    truth = {
        "regulator": genes[edges[:, 0]],
        "target": genes[edges[:, 1]],
        "label": 1,
        "sign": signs,
    }
    return Simulation(pd.DataFrame(values.T, index, genes, copy=False), pd.DataFrame(truth))
