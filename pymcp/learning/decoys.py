"""False discovery rates for learned edges, from decoy genes that depend on no other gene."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pymcp.learning.similarity import Singles

_STEPS = 4096


class DecoyRates(NamedTuple):
    """The false discovery rate from each of some evenly spaced values upwards, starting at 0."""

    step: float
    rates: Singles

    @staticmethod
    def of(real: Singles, decoys: Singles) -> "DecoyRates":
        """Both have the resemblances of some genes to the same regulators' known targets."""
        step = max(float(decoys.max()), 1e-30) / (_STEPS - 2)

        def reaching(values: Singles) -> NDArray[np.int64]:
            counts = np.bincount(_steps(values, step).ravel(), minlength=_STEPS)
            return np.cumsum(counts[::-1])[::-1]

        expected = (reaching(decoys) + 1) * real.size / decoys.size
        found = reaching(real)
        rates = np.divide(expected, found, out=np.ones(_STEPS), where=found > 0)
        return DecoyRates(step, np.minimum.accumulate(np.minimum(rates, 1)).astype(np.float32))

    def at(self, values: Singles) -> Singles:
        return self.rates[_steps(values, self.step)]


def _steps(values: Singles, step: float) -> NDArray[np.int16]:
    return (np.clip(values, 0, step * (_STEPS - 0.5)) / np.float32(step)).astype(np.int16)
