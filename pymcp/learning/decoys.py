"""False discovery rates for learned edges, from decoy genes that depend on no other gene."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pymcp.learning.similarity import Singles

_STEPS = 4096
_DECOYS_AT_ONCE = 4096
_DECOYS_PER_GENE = 4
_MOST_ROUNDS = 16
_WIDEST = 32  # How many regulators meet the decoys of every round.

# Gives some regulators × decoys of resemblances, for the regulators' places and the loadings.
Resemblance = Callable[[NDArray[np.int64], Singles], Singles]


class DecoyRates(NamedTuple):
    """The false discovery rate from each of some evenly spaced values upwards, starting at 0."""

    step: float
    rates: Singles

    @staticmethod
    def of(
        real: Singles, resemblance: Resemblance, n_components: int, rng: np.random.Generator
    ) -> "DecoyRates":
        """``real`` is regulators × genes of resemblances to the regulator's known targets.

        A small rate rests on the few decoys with the highest values. Nearly all of those belong
        to the regulators whose values vary most, so further rounds are spent on these alone.
        """
        wanted = _DECOYS_PER_GENE * real.shape[1]
        n_decoys = min(wanted, _DECOYS_AT_ONCE)

        def draw(rows: NDArray[np.int64]) -> Singles:
            # A gene that depends on no other points in any direction alike.
            return resemblance(rows, rng.standard_normal((n_decoys, n_components), np.float32))

        first = draw(np.arange(len(real)))
        widest, others = np.split(np.argsort(-first.std(axis=1)), [_WIDEST])
        n_rounds = min(math.ceil(wanted / n_decoys), _MOST_ROUNDS)
        rounds = np.array([first[widest], *(draw(widest) for _ in range(n_rounds - 1))])
        step = max(float(first.max()), float(rounds.max()), 1e-30) / (_STEPS - 2)

        def reaching(values: Singles) -> NDArray[np.int64]:
            counts = np.bincount(_steps(values, step).ravel(), minlength=_STEPS)
            return np.cumsum(counts[::-1])[::-1]

        per_round = reaching(first[others]) + reaching(rounds) / n_rounds
        expected = (per_round + 1) * real.size / first.size
        found = reaching(real)
        rates = np.divide(expected, found, out=np.ones(_STEPS), where=found > 0)
        return DecoyRates(step, np.minimum.accumulate(np.minimum(rates, 1)).astype(np.float32))

    def at(self, values: Singles) -> Singles:
        return self.rates[_steps(values, self.step)]


def _steps(values: Singles, step: float) -> NDArray[np.int16]:
    return (np.clip(values, 0, step * (_STEPS - 0.5)) / np.float32(step)).astype(np.int16)
