"""What associations are conditioned on: sequencing depth, batches and continuous covariates.

All of them become columns of one sparse design. What they explain of a gene is then a few numbers,
its loadings, which are sums over samples. So zeros stay zeros, and any sum of products of two genes
is conditioned by subtracting the product of their loadings.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

Doubles = NDArray[np.float64]
Codes = NDArray[np.int64]

LEAST_VARIANCE_LEFT = 1e-8  # As a share of a gene's. Less than this is rounding.
_SAMPLES_PER_KNOT = 50
_MOST_KNOTS = 8
_KNOTS_OF_ALL_BATCHES = 96  # Each costs time for every pair of genes.
_SAMPLES_PER_CROSSED_LEVEL = 20


def _codes(labels: NDArray[Any]) -> Codes:
    return np.unique(labels, return_inverse=True)[1]


def _members(codes: Codes) -> list[Codes]:
    return np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])


def _curves(values: Doubles, groups: Codes, most_knots: int) -> tuple[Any, Codes]:
    """Give the columns of a broken line in each group, and each sample's piece of it.

    The lines bend at quantiles. A group too small for a slope gets only its own level.
    """
    from scipy import sparse

    pieces = np.empty(len(values), np.int64)
    upper_shares = np.zeros(len(values))
    width = 0
    for members in _members(groups):
        own = values[members]
        count = np.clip(1 + len(own) // _SAMPLES_PER_KNOT, 2, most_knots)
        knots = np.unique(np.quantile(own, np.linspace(0, 1, count)))
        if len(knots) == 1 or (groups.any() and len(own) < _SAMPLES_PER_CROSSED_LEVEL):
            pieces[members] = width
            width += 1
            continue
        below = np.searchsorted(knots[1:-1], own, side="right")
        pieces[members] = width + below
        upper_shares[members] = (own - knots[below]) / np.diff(knots)[below]
        width += len(knots)
    weights = np.column_stack([1 - upper_shares, upper_shares]).ravel()
    columns = np.column_stack([pieces, pieces + (upper_shares > 0)]).ravel()
    rows = np.repeat(np.arange(len(values)), 2)
    return sparse.csr_array((weights, (rows, columns)), shape=(len(values), width)), pieces


def _batches(labellings: list[Codes], n_samples: int) -> tuple[Codes, list[Codes]]:
    """Cross the labellings while the crossed levels stay well filled, and give the rest apart."""
    batches = np.zeros(n_samples, np.int64)
    apart = []
    for codes in sorted(labellings, key=np.max, reverse=True):
        crossed = _codes(batches * (codes.max() + 1) + codes)
        if not batches.any() or (crossed.max() + 1) * _SAMPLES_PER_CROSSED_LEVEL <= n_samples:
            batches = crossed
        else:
            apart.append(codes)
    return batches, apart


@dataclass(frozen=True, eq=False, repr=False)
class Conditioning:
    """Make one with `Conditioning.on`.

    Attributes
    ----------
    depth, covariates
        What it was made from. Covariates are numbers if continuous, and else text.
    design
        A CSR array of samples × columns, which span the constant too.
    whitening
        Columns × `rank`, such that ``design @ whitening`` is an orthonormal basis.
    strata
        Numbers the groups of samples that are alike in batch and depth.
    """

    depth: Doubles | None
    covariates: dict[str, NDArray[Any]]
    design: Any
    whitening: Doubles
    strata: Codes

    @staticmethod
    def on(depth: Doubles | None, covariates: dict[str, NDArray[Any]]) -> Conditioning:
        """Give each batch its own curve of depth, and each continuous covariate one curve."""
        from scipy import sparse

        n_samples = len(next(iter(covariates.values())) if depth is None else depth)
        nothing = np.zeros(n_samples)
        everyone = np.zeros(n_samples, np.int64)
        labellings = [_codes(each) for each in covariates.values() if each.dtype == object]
        batches, apart = _batches(labellings, n_samples)
        knots = int(np.clip(_KNOTS_OF_ALL_BATCHES // (batches.max() + 1), 2, _MOST_KNOTS))
        by_batch, strata = _curves(nothing if depth is None else depth, batches, knots)
        parts = [by_batch, *(_curves(nothing, codes, 2)[0] for codes in apart)]
        for values in covariates.values():
            if values.dtype != object:
                curve, pieces = _curves(values, everyone, _MOST_KNOTS)
                parts.append(curve)
                if not strata.any():
                    strata = pieces
        # Effects on counts multiply. The batches' curves allow for that already.
        width = sum(part.shape[1] for part in parts[1:])
        if depth is not None and width * _SAMPLES_PER_KNOT <= n_samples:
            parts += [part * (depth / depth.mean())[:, None] for part in parts[1:]]
        if depth is not None and batches.any():  # For the batches too small for a full curve.
            parts.append(_curves(depth, everyone, _MOST_KNOTS)[0])
        design = sparse.hstack(parts, format="csr")
        lengths, directions = np.linalg.eigh((design.T @ design).toarray())
        is_new = lengths > 1e-11 * lengths[-1]  # The parts overlap, in the constant at least.
        whitening = directions[:, is_new] / np.sqrt(lengths[is_new])
        return Conditioning(depth, covariates, design, whitening, _codes(strata))

    @property
    def rank(self) -> int:
        """The degrees of freedom that it takes, the mean's among them."""
        return self.whitening.shape[1]

    @cached_property
    def constant(self) -> Doubles:
        """The loadings of a row of ones."""
        return self.design.sum(axis=0) @ self.whitening

    def select_samples(self, chosen: NDArray[Any]) -> Conditioning:
        depth = None if self.depth is None else self.depth[chosen]
        return self.on(depth, {name: each[chosen] for name, each in self.covariates.items()})

    def loadings(self, rows: Any) -> Doubles:
        """Give rows × `rank` for some rows × samples, dense or sparse."""
        sums = rows @ self.design
        return (sums.toarray() if hasattr(sums, "toarray") else sums) @ self.whitening

    def loadings_between(
        self, bounds: Codes, samples: NDArray[Any], values: NDArray[Any] | None = None
    ) -> Doubles:
        """Give genes × pieces × `rank`, for the pieces of a list of entries between ``bounds``.

        ``bounds`` is genes × (pieces + 1), and never falls. The values are 1 unless given.
        """
        from scipy import sparse

        entries = slice(bounds[0, 0], bounds[-1, -1])
        weights = np.ones(entries.stop - entries.start) if values is None else values[entries]
        starts = np.append(bounds, entries.stop) - entries.start
        shape = bounds.size, len(self.strata)
        rows = sparse.csr_array((weights, samples[entries].view(np.int32), starts), shape=shape)
        # Each gene's last row is the gap before the next gene.
        return self.loadings(rows).reshape(*bounds.shape, -1)[:, :-1]

    def fitted(self, loadings: Doubles, samples: slice | None = None) -> Doubles:
        """Give what is explained of the rows that have these loadings, as rows × samples."""
        design = self.design if samples is None else self.design[samples]
        return (design @ (self.whitening @ loadings.T)).T
