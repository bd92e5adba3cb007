"""Regulons as a matrix over the genes of some expression."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pymcp.data.expression import Expression
from pymcp.data.matching import match_names
from pymcp.data.names import Names, as_names, make_unique
from pymcp.data.regulators import check_axis
from pymcp.messages import InputError, counted, log, some

if TYPE_CHECKING:
    import pandas as pd


def gene_places(names: Names, expression: Expression) -> NDArray[np.int64]:
    """Give each name's gene, by any of its identifiers, or -1. Of repeated rows, the first."""
    found = match_names(names, expression.genes, expression.gene_annotations).places
    return np.array([found[name][0] if name in found else -1 for name in names], np.int64)


def required_places(names: Names, expression: Expression, noun: str) -> NDArray[np.int64]:
    """Do `gene_places`, say how many are absent, and refuse if all are."""
    check_axis(names, expression, noun)
    places = gene_places(names, expression)
    absent = names[places < 0]
    if len(absent) == len(names):
        raise InputError(
            f"none of the {noun} ({some(names)}) is among the genes ({some(expression.genes)}); "
            "`gene_names` chooses another column of names"
        )
    if len(absent):
        log.info(f"{len(absent):,} of {len(names):,} {noun} are not in the data: {some(absent)}")
    return places


def as_the_data_names(names: Names, expression: Expression) -> Names:
    places = gene_places(names, expression)
    return make_unique(np.where(places >= 0, expression.genes[places], names))


class Weights(NamedTuple):
    regulators: Names
    matrix: Any  # Regulators × genes, as CSR.
    is_used: NDArray[np.bool_]  # The genes among which the targets are to stand out.

    @property
    def means(self) -> NDArray[np.float64]:
        return self.matrix.sum(axis=1) / np.count_nonzero(self.is_used)

    @property
    def inverse_lengths(self) -> NDArray[np.float64]:
        """Of each row, centred over the used genes; 0 if it is the same for all of them."""
        squares = (self.matrix * self.matrix).sum(axis=1)
        centred = squares - np.count_nonzero(self.is_used) * self.means**2
        return np.where(centred > 1e-12 * squares, centred, np.inf) ** -0.5


def regulon_weights(
    regulons: pd.DataFrame, expression: Expression, is_used: NDArray[np.bool_], min_targets: int
) -> Weights:
    """Keep the regulators that have enough targets among the used genes, in alphabetical order."""
    import pandas as pd
    from scipy import sparse

    if regulons.empty:
        raise InputError("there are no regulons")
    rows, regulators = pd.factorize(regulons["source"], sort=True)
    codes, targets = pd.factorize(regulons["target"])
    columns = required_places(as_names(targets), expression, "targets")[codes]
    is_found = (columns >= 0) & is_used[columns]
    pairs = rows[is_found], columns[is_found]
    shape = len(regulators), expression.n_genes
    matrix = sparse.csr_array((regulons["weight"].to_numpy(np.float64)[is_found], pairs), shape)
    is_large = np.diff(matrix.indptr) >= min_targets
    too_few = f"fewer than {counted(min_targets, 'target')} in the data (`min_targets`)"
    if not is_large.any():
        raise InputError(f"every regulator has {too_few}")
    if not is_large.all():
        log.info(f"Left out {counted(np.count_nonzero(~is_large), 'regulator')} with {too_few}")
    return Weights(as_names(regulators)[is_large], matrix[is_large], is_used)
