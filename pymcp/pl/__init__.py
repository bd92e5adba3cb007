"""Plots. Each draws on ``ax``, or on a new figure, and returns the axes."""

from pymcp.pl.accuracy import benchmark, precision_recall, roc
from pymcp.pl.fits import coefficients, threshold_curve
from pymcp.pl.topology import degree_distribution, neighborhood

__all__ = [
    "benchmark",
    "coefficients",
    "degree_distribution",
    "neighborhood",
    "precision_recall",
    "roc",
    "threshold_curve",
]
