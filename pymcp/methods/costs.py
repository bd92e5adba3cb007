"""What the stages that several methods share take.

The times are for the machine in docs/benchmarks.md and moderately related genes. They are a guide
to the order of magnitude.
"""

import math

from pymcp.methods.record import Needs, Size
from pymcp.settings.estimators import Estimating

RESCORING = Needs(nanoseconds_per_pair=10)  # A pass over the pairs, in place.


def _filled_shares(size: Size) -> tuple[float, float]:
    """Give the share of non-zero values among the sources', and among all."""
    shares = size.expression.detected() / size.expression.n_samples
    return float(shares[size.sources].mean()), float(shares.mean())


def product_nanoseconds(size: Size) -> float:
    """Give the time of one correlation."""
    from pymcp.association.correlation import is_mostly_filled

    of_sources, of_all = _filled_shares(size)
    per_sample = (
        0.016 if is_mostly_filled(size.expression) else of_all * min(0.6 * of_sources, 0.07)
    )
    return per_sample * size.expression.n_samples + 5


def correlating(size: Size, *matrices: int, of_ranks: bool = False, precise: bool = False) -> Needs:
    from pymcp.association.correlation import correlation_bytes

    expression = size.expression
    values = correlation_bytes(expression, size.sources, precise=precise)
    return Needs(
        matrices,
        working_bytes=2_000 * expression.n_genes + 100 * expression.n_samples * size.n_threads,
        nanoseconds_per_pair=product_nanoseconds(size) * (2 if precise else 1),
        value_bytes=values + 4 * size.n_values * of_ranks,
        nanoseconds_per_value=30 if of_ranks else 10,
    )


def estimating(size: Size, settings: Estimating) -> Needs:
    if settings.estimator in ("pearson", "spearman"):
        return correlating(size, 4, of_ranks=settings.estimator == "spearman", precise=True)
    expression = size.expression
    values_per_gene = size.n_values / expression.n_genes
    if settings.estimator == "adaptive":
        nanoseconds = 55 + 0.06 * values_per_gene
        value_bytes, n_loadings = 8, 32
    else:  # It keeps a sample's number, and its weights in threes.
        nanoseconds = settings.bins * (3 + 0.036 * values_per_gene)
        value_bytes, n_loadings = 4 + 12 * math.ceil(settings.spline_order / 3), settings.bins
    rank = expression.conditioning.rank if expression.conditioning else 0
    per_gene = 3_000 + 4 * n_loadings * rank
    working = per_gene * expression.n_genes + 500 * expression.n_samples * size.n_threads
    nanoseconds += n_loadings**2 * rank / 30
    return Needs((4,), working, nanoseconds, 0, value_bytes * size.n_values, 20)


def paths(size: Size, length: int, n_matrices: int = 1) -> Needs:
    sorted_weights = min(size.n_sources, 12 * math.isqrt(size.n_sources) + 64)
    nanoseconds = 15 + 0.3 * math.sqrt(size.n_sources) + 8 * (length - 2)
    return Needs((4,) * n_matrices, 8 * size.n_sources * sorted_weights, nanoseconds)
