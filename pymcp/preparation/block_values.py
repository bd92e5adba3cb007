"""Putting blocks of samples on a logarithmic scale, by a rule learned from a few samples."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pymcp.data.bands import bands
from pymcp.data.expression import Expression, is_sparse
from pymcp.data.missing import settle_missing
from pymcp.data.sample_blocks import SampleBlocks
from pymcp.data.workspace import workspace
from pymcp.io.blocks import read_dense
from pymcp.io.sample_blocks import by_sample
from pymcp.machine import check_room
from pymcp.messages import InputError, log
from pymcp.preparation.normalizing import log_normalized
from pymcp.preparation.size_factors import steady_weights
from pymcp.preparation.units import detect_unit, evenly

_PROBED_SAMPLES = 4_000
_FEW_SAMPLES = 32
_LARGEST_LOG = 25


class Logged(NamedTuple):
    blocks: SampleBlocks
    is_shallow: bool  # Whether the values are log1p of normalised counts, most of which are 0.


def _with_values(block: Any, change: Callable[[NDArray[Any]], NDArray[Any]]) -> Any:
    """Change each value by a function that keeps zeros."""
    if not is_sparse(block):
        return change(block)
    return type(block)((change(block.data), block.indices, block.indptr), shape=block.shape)


def without_logarithm(block: Any) -> Any:
    return _with_values(block, np.expm1)


def _normalizer(probe: Expression) -> Callable[[Any], Any]:
    log.info("Normalising by robust totals, then taking log1p")
    weights = steady_weights(probe)
    probed_totals = probe.weighted_totals(weights)
    typical = np.median(probed_totals[probed_totals > 0])

    def normalize(block: Any) -> Any:
        if (block.data if is_sparse(block) else block).min(initial=0) < 0:
            raise InputError('negative values can\'t be counts; set `normalize="never"`')
        totals = block @ weights
        factors = np.divide(typical, totals, out=np.ones_like(totals), where=totals > 0)
        factors = factors.astype(block.dtype)
        spread = np.repeat(factors, np.diff(block.indptr)) if is_sparse(block) else factors[:, None]
        return _with_values(block, lambda values: np.log1p(values * spread))

    return normalize


def needs_logarithm(expression: Expression, normalize: str) -> Any:
    """Give the unit of values that are to be normalised, or None to take them as they are."""
    if normalize != "auto":
        return "counts" if normalize == "always" else None
    unit = detect_unit(expression)
    return unit if unit in ("counts", "linear") else None


def is_mostly_zeros(expression: Expression) -> bool:
    return bool(2 * expression.detected().sum() < expression.n_genes * expression.n_samples)


def _probe(blocks: SampleBlocks) -> Expression:
    """Give some of the samples, evenly spread. Dense ones may be on disk."""
    labels, place = blocks.labels, workspace()
    chosen = evenly(labels.n_samples, _PROBED_SAMPLES)
    few = blocks.read(evenly(labels.n_samples, _FEW_SAMPLES))
    if blocks.is_sparse:  # Turning them takes a copy.
        each = (few.data.nbytes + few.indices.nbytes) // few.shape[0]
        check_room(2 * each * len(chosen), f"normalising by {len(chosen):,} of the samples")
        return blocks.expression(chosen)
    values = place.values((len(chosen), labels.n_genes), few.dtype)
    place.update(
        "Reading", bands(values.shape), lambda b: values.__setitem__(b, blocks.read(chosen[b]))
    )
    return Expression(read_dense(values), labels.genes, labels.samples[chosen])


def on_log_scale(blocks: SampleBlocks, normalize: str) -> Logged:
    n_samples = blocks.labels.n_samples
    if not n_samples or blocks.labels.n_genes < 3:
        raise InputError(f"too little expression: {blocks.labels!r}")
    probe = settle_missing(_probe(blocks), "error")
    unit = needs_logarithm(probe, normalize)
    if unit is None:
        lowest, highest = probe.ranges()
        is_log = lowest.min() >= 0 and highest.max() < _LARGEST_LOG
        return Logged(blocks, normalize == "auto" and is_log and is_mostly_zeros(probe))
    if probe.n_samples < n_samples:
        return Logged(blocks.transformed(_normalizer(probe)), is_mostly_zeros(probe))
    whole = by_sample(log_normalized(probe, unit))
    return Logged(SampleBlocks(blocks.labels, whole.read, whole.is_sparse), is_mostly_zeros(probe))
