"""Letting the edges that rest on few cells sink, after any method."""

from dataclasses import replace
from typing import Any

import numpy as np

from pymcp.association.correlation import correlate
from pymcp.association.pairwise import Genes
from pymcp.association.support import (
    halve_negative,
    is_sparse_counts,
    pair_support,
    sink_unsupported,
)
from pymcp.data.expression import Expression
from pymcp.execution.by_bands import by_bands
from pymcp.execution.runner import Runner
from pymcp.methods.record import Method
from pymcp.networks.network import Network


def with_support(
    network: Network, expression: Expression, sources: Genes, method: Method[Any], runner: Runner
) -> Network:
    """Change the scores in place, and add `Network.support` unless the method has."""
    if network.direct is None or network.direct is network.scores:
        direct = by_bands("Support", network.shape, network.scores.__getitem__, runner)
        network = replace(network, direct=direct)
    if (support := network.support) is None:
        support = pair_support(expression, sources, runner)
    sink_unsupported(network.scores, support, expression, sources, runner)
    if not method.weighs_signs and is_sparse_counts(expression):
        if network.correlation is None:
            correlation = correlate(expression, sources, runner, np.float16)
            network = replace(network, correlation=correlation)
        halve_negative(network.scores, network.correlation, runner)
    return replace(network, support=support)
