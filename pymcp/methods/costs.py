"""What the stages that several methods share take.

The times are for the machine in docs/benchmarks.md and moderately related genes. They are a guide
to the order of magnitude.
"""

import math

from pymcp.methods.record import Needs, Size
from pymcp.settings.estimators import Estimating

RESCORING = Needs(nanoseconds_per_pair=10)  # A pass over the pairs, in place.


def product_nanoseconds(size: Size) -> float:
    """Give the time of one correlation, in single precision."""
    return 0.025 * size.expression.n_samples + 10


def _on_expression(size: Size, prepared_bytes: int, nanoseconds: float, *matrices: int) -> Needs:
    per_gene = 3_000 * size.expression.n_genes
    per_thread = 500 * size.expression.n_samples * size.n_threads
    return Needs(matrices, prepared_bytes + per_gene + per_thread, nanoseconds)


def correlating(size: Size, *matrices: int, of_ranks: bool = False) -> Needs:
    from pymcp.association.correlation import correlation_bytes

    prepared = correlation_bytes(size.expression, precise=False)
    ranks = 8 * size.expression.stored.size if of_ranks else 0
    return _on_expression(size, prepared + ranks, product_nanoseconds(size), *matrices)


def estimating(size: Size, settings: Estimating) -> Needs:
    from pymcp.association.estimators import estimator_bytes

    values_per_gene = size.expression.stored.size / size.expression.n_genes
    if settings.estimator == "adaptive":
        nanoseconds = 55 + 0.06 * values_per_gene
    elif settings.estimator == "bspline":
        nanoseconds = settings.bins * (3 + 0.036 * values_per_gene)
    else:
        nanoseconds = 2 * product_nanoseconds(size) + 20
    return _on_expression(size, estimator_bytes(size.expression, settings), nanoseconds, 4)


def paths(size: Size, length: int, n_matrices: int = 1) -> Needs:
    sorted_weights = min(size.n_sources, 12 * math.isqrt(size.n_sources) + 64)
    nanoseconds = 15 + 0.3 * math.sqrt(size.n_sources) + 8 * (length - 2)
    return Needs((4,) * n_matrices, 8 * size.n_sources * sorted_weights, nanoseconds)
