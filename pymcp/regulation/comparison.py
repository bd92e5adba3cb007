"""Comparing groups of samples, or of donors, given covariates."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymcp.data.names import Names
from pymcp.messages import InputError, counted, log, not_found, some
from pymcp.preparation.sample_columns import Columns
from pymcp.regulation.contrasts import (
    TOLERANCE,
    LinearModel,
    SumOverSamples,
    Tested,
    in_one_block,
    indicators,
)

Codes = NDArray[np.int64]  # -1 stands for a sample that takes no part.

MOST_GROUPS = 1_000
MOST_PAIRED_REPLICATES = 5_000


def _coded(labels: NDArray[Any], is_used: NDArray[np.bool_]) -> tuple[NDArray[Any], Codes]:
    import pandas as pd

    codes = np.full(len(labels), -1)
    codes[is_used], levels = pd.factorize(labels[is_used], sort=True)
    return levels, codes


def _covariate_terms(covariates: Columns, is_used: NDArray[np.bool_]) -> Any:
    from scipy import sparse

    terms = [sparse.csr_array((len(is_used), 0))]
    for values in covariates.values():
        if values.dtype == object:
            levels, codes = _coded(values, is_used)
            terms.append(indicators(codes, len(levels)))
        elif spread := values[is_used].std():
            standardized = (values - values[is_used].mean()) / spread
            terms.append(sparse.csr_array((standardized * is_used)[:, None]))
    return sparse.hstack(terms, format="csr")


class _Donors:
    """Each donor's cells of one group, averaged into one observation.

    What varies among a donor's cells, such as their type, is estimated there and taken out of the
    averages. What doesn't, such as sex, is left for the model of the averages.
    """

    def __init__(self, groups: Codes, replicates: Names, terms: Any) -> None:
        self.names, donors = _coded(replicates, groups >= 0)
        pairs, codes = _coded(groups * len(self.names) + donors, groups >= 0)
        self.groups, self.donors = np.divmod(pairs, len(self.names))
        self.members = indicators(codes, len(pairs))
        self.sizes = self.members.sum(axis=0)[:, None]
        self.terms = terms
        self.mean_terms = (self.members.T @ terms).toarray() / self.sizes
        scatter = (terms.T @ terms).toarray() - self.mean_terms.T @ (self.mean_terms * self.sizes)
        spreads, directions = np.linalg.eigh(scatter)
        varies = spreads > TOLERANCE * self.sizes.sum()
        self.inverse_scatter = directions[:, varies] / spreads[varies] @ directions[:, varies].T
        self.own_terms = self.mean_terms @ directions[:, ~varies]

    def averages(self, sum_over_samples: SumOverSamples) -> NDArray[np.float64]:
        sums, products = sum_over_samples(
            lambda cells, values: [self.members[cells].T @ values, self.terms[cells].T @ values]
        )
        slopes = self.inverse_scatter @ (products - self.mean_terms.T @ sums)
        return sums / self.sizes - self.mean_terms @ slopes

    def model(self, contrasts: NDArray[np.float64]) -> LinearModel:
        """Compare within donors where most of them are in several groups."""
        from scipy import sparse

        terms = [indicators(self.groups, contrasts.shape[1]), sparse.csr_array(self.own_terms)]
        tested = counted(len(self.names), "replicate")
        if 2 * np.count_nonzero(np.bincount(self.donors) > 1) > len(self.names):
            if len(self.names) > MOST_PAIRED_REPLICATES:
                raise InputError(f"{tested} are too many; {MOST_PAIRED_REPLICATES:,} is the most")
            design = sparse.hstack([*terms, indicators(self.donors, len(self.names))])
            paired = LinearModel(design, contrasts)
            if paired.is_estimable.all():
                log.info(f"Testing {tested}, each against itself")
                return paired
        log.info(f"Testing {tested}")
        return LinearModel(sparse.hstack(terms), contrasts)


def _usable_samples(labels: Names, replicates: Names | None) -> NDArray[np.bool_]:
    """Leave out samples without a label, and groups that have no second sample or replicate."""
    import pandas as pd

    units = np.arange(len(labels)) if replicates is None else replicates
    is_labelled = (labels != "") if replicates is None else (labels != "") & (replicates != "")
    if unlabelled := np.count_nonzero(~is_labelled):
        lacking = "a group" if replicates is None else "a group or a replicate"
        log.warning(f"Left out {counted(unlabelled, 'sample')} without {lacking}")
    sizes = pd.Series(units[is_labelled]).groupby(labels[is_labelled]).nunique()
    unit = "sample" if replicates is None else "replicate"
    if np.count_nonzero(sizes > 1) < 2:
        found = ", ".join(f"{name!r} has {size}" for name, size in sizes.head(4).items())
        raise InputError(f"a test needs two groups with at least 2 {unit}s each, but {found}")
    if len(sizes) > MOST_GROUPS:
        raise InputError(f"`groupby` has {len(sizes):,} groups; {MOST_GROUPS:,} is the most")
    if len(lone := sizes.index[sizes == 1]):
        log.warning(f"Left out groups that have only one {unit}: {some(lone, 8)}")
    return is_labelled & ~pd.Index(labels).isin(lone)


def _contrasts(names: Names, sizes: NDArray[Any], reference: str | None) -> NDArray[np.float64]:
    """Give each group less the reference, or less the average sample of the other groups."""
    own = np.eye(len(names))
    if reference is None:
        others = (1 - own) * sizes
        return own - others / others.sum(axis=1, keepdims=True)
    if reference not in names:
        raise not_found("`reference` group that can be tested named", reference, names.tolist())
    return (own - (names == reference))[names != reference]


class Comparison:
    """The model is made and checked at once, before any pass over the expression."""

    def __init__(
        self, labels: Names, reference: str | None, covariates: Columns, replicates: Names | None
    ) -> None:
        from scipy import sparse

        is_used = _usable_samples(labels, replicates)
        names, codes = _coded(labels, is_used)
        contrasts = _contrasts(names, np.bincount(codes[is_used]), reference)
        self.groups: Names = names[names != reference]
        terms = _covariate_terms(covariates, is_used)
        self.donors = None if replicates is None else _Donors(codes, replicates, terms)
        if self.donors is None:
            design = sparse.hstack([indicators(codes, len(names)), terms])
            self.model = LinearModel(design, contrasts)
        else:
            self.model = self.donors.model(contrasts)
        if not self.model.is_estimable.all():
            raise InputError(
                f"the groups {some(self.groups[~self.model.is_estimable])} can't be told apart "
                f"from the `covariates` {some(covariates, 8)}, which are confounded with them"
            )
        if self.model.freedom < 1:
            raise InputError("the `covariates` leave no replicates to test with; give fewer")

    def test(self, sum_over_samples: SumOverSamples) -> Tested:
        if self.donors is None:
            return self.model.test(sum_over_samples)
        return self.model.test(in_one_block(self.donors.averages(sum_over_samples)))
