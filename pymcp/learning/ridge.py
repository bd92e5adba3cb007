"""Ridge regression of every regulator's targets at once, with each gene left out of its own fit."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymcp.learning.similarity import Singles, factor, unwhiten, whiten


class HeldOutRidge:
    """A fit on some example genes, which holds for any labels on them.

    A gene's fitted value is a weighted sum of the examples' labels. Its own label's weight is its
    leverage, and taking that term out gives exactly what a fit without the gene would predict.
    """

    def __init__(self, features: Singles, examples: NDArray[np.int64], ridge: float) -> None:
        """``features`` is genes × features, and is overwritten."""
        of_examples = features[examples]
        self.lower = factor(of_examples.T @ of_examples, ridge)
        self.basis = whiten(features, self.lower)
        is_example = np.zeros(len(features), np.float32)
        is_example[examples] = 1
        self.leverages = np.vecdot(self.basis, self.basis) * is_example
        self.n_examples = len(examples)
        self.summed = is_example @ self.basis
        fitted_ones = self.basis @ self.summed
        self.of_ones = (fitted_ones - self.leverages) / (1 - self.leverages)

    def predict(self, labels: Any, *, centred: bool) -> Singles:
        """Give rows × genes for a CSR array of labels of that shape, 0 outside the examples.

        ``centred`` predicts the excess over the row's mean label, that too without the gene's own.
        """
        own = labels.tocoo()
        predicted = (labels @ self.basis) @ self.basis.T
        predicted[own.coords] -= own.data * self.leverages[own.col]
        predicted /= 1 - self.leverages
        if centred:
            of_one_label = self.of_ones / np.float32(self.n_examples)
            predicted -= labels.sum(axis=1)[:, None] * of_one_label
            predicted[own.coords] += own.data * of_one_label[own.col]
        return predicted

    def coefficients(self, labels: Any, *, centred: bool) -> Singles:
        """Give rows × features, which predict for a point that is not among the genes."""
        coefficients = labels @ self.basis
        if centred:
            coefficients -= np.outer(labels.sum(axis=1), self.summed / self.n_examples)
        return unwhiten(coefficients, self.lower)
