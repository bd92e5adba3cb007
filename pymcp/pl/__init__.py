"""Plots. Each draws on ``ax``, or on a new figure, and returns the axes."""

from pymcp.pl.accuracy import benchmark, precision_recall, roc
from pymcp.pl.fits import coefficients, threshold_curve
from pymcp.pl.regulation import activity, module_traits, ranked_regulators, regulons
from pymcp.pl.topology import degree_distribution, neighborhood

__all__ = [
    "activity",
    "benchmark",
    "coefficients",
    "degree_distribution",
    "module_traits",
    "neighborhood",
    "precision_recall",
    "ranked_regulators",
    "regulons",
    "roc",
    "threshold_curve",
]
