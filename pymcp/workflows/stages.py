"""One stage at a time: scores from a matrix of weights."""

from collections.abc import Callable
from typing import Any

from pymcp.execution.runner import running
from pymcp.methods.aracne import Pruning
from pymcp.methods.mcp import Paths
from pymcp.networks.network import Network
from pymcp.scores.capacity import capacity_network
from pymcp.scores.dpi import dpi_network
from pymcp.scores.mcp import mcp_network
from pymcp.scores.mrnet import mrnet_network
from pymcp.scores.zscores import clr_network, stouffer_network
from pymcp.settings import references
from pymcp.settings.public import public
from pymcp.settings.running import Resources
from pymcp.workflows.weights import as_weights, describe_weights, whole_network


def _scored(mi: Any, stage: Callable[..., Network], *own: Any, **resources: Any) -> Network:
    with running(Resources.of(resources)) as runner:
        return stage(as_weights(mi, runner), *own, runner)


@public(Paths, Resources, references=[references.MCPNET], mi=describe_weights)
def path_capacity(mi: Any, path_length: int = Paths.path_length, **resources: Any) -> Network:
    """Give each pair the largest bottleneck weight among its paths of a given length.

    Paths may revisit genes. In a network of regulators × genes, they pass through regulators only.

    Parameters
    ----------
    {mi}
    {options}

    Returns
    -------
    A `Network` whose scores are those capacities, η.

    {references}

    Examples
    --------
    >>> import pymcp
    >>> float(pymcp.path_capacity([[0, 3, 1], [3, 0, 2], [1, 2, 0]], path_length=2).scores[0, 2])
    2.0
    """
    return _scored(mi, capacity_network, path_length, **resources)


@public(Paths, Resources, references=[references.MCPNET], mi=describe_weights)
def mcp(mi: Any, path_length: int = Paths.path_length, **resources: Any) -> Network:
    """Score each pair by its weight over its path capacity: ρ = W / η.

    A pair that has no such path is divided by the mean positive capacity instead.

    Parameters
    ----------
    {mi}
    {options}

    Returns
    -------
    A `Network`. A score above 1 says that no path of this length explains the pair as well as its
    own edge.

    {references}

    Examples
    --------
    >>> import pymcp
    >>> pymcp.mcp([[0, 3, 1], [3, 0, 2], [1, 2, 0]], path_length=2).scores[0].tolist()
    [0.0, 3.0, 0.5]
    """
    return _scored(mi, mcp_network, path_length, **resources)


@public(Pruning, Resources, references=[references.ARACNE], mi=describe_weights)
def dpi(mi: Any, tolerance: float = Pruning.tolerance, **resources: Any) -> Network:
    """Remove the weakest edge of every triangle, as ARACNE does.

    Parameters
    ----------
    {mi}
    {options}

    Returns
    -------
    A `Network` that keeps each weight of at least (1 - tolerance) · η₂; all others are 0.

    {references}

    Examples
    --------
    >>> import pymcp
    >>> pymcp.dpi([[0, 3, 1], [3, 0, 2], [1, 2, 0]]).scores[0].tolist()
    [0.0, 3.0, 0.0]
    """
    return _scored(mi, dpi_network, tolerance, **resources)


@public(Resources, references=[references.CLR], mi=describe_weights)
def clr(mi: Any, **resources: Any) -> Network:
    """Score each pair against the other weights of its two genes, as minet's CLR does.

    Parameters
    ----------
    {mi}
    {options}

    Returns
    -------
    A `Network` of √(max(z_row, 0)² + max(z_column, 0)²).

    {references}

    Examples
    --------
    >>> import pymcp
    >>> pymcp.clr([[0, 3, 1], [3, 0, 2], [1, 2, 0]]).scores[0].round(2).tolist()
    [0.0, 1.0, 0.0]
    """
    return _scored(mi, clr_network, **resources)


@public(Resources, references=[references.MRNET], mi=describe_weights)
def mrnet(mi: Any, **resources: Any) -> Network:
    """Pick genes for each target by their weight less their mean weight to those picked before.

    Picking stops when that is no longer positive. Of two genes with equal merit the earlier is
    picked, as in minet.

    Parameters
    ----------
    {mi}
    {options}

    Returns
    -------
    A `Network` that keeps the picked pairs, each with the larger merit of its two directions.

    {references}

    Examples
    --------
    >>> import pymcp
    >>> pymcp.mrnet([[0, 3, 1], [3, 0, 2], [1, 2, 0]]).scores[0].tolist()
    [0.0, 3.0, 0.0]
    """
    return _scored(mi, mrnet_network, **resources)


@public(Resources, references=[references.MCPNET])
def stouffer(network: Any, **resources: Any) -> Network:
    """Score each pair against the other scores of its two genes, by Stouffer's transform.

    Parameters
    ----------
    network
        Any scores: a `Network`, DataFrame, square array or file.
    {options}

    Returns
    -------
    A `Network` of (z_row + z_column) / √2.

    {references}

    Examples
    --------
    >>> import pymcp
    >>> pymcp.stouffer([[0, 3, 1], [3, 0, 2], [1, 2, 0]]).scores[0].round(2).tolist()
    [0.0, 1.0, -1.0]
    """
    with running(Resources.of(resources)) as runner:
        return stouffer_network(whole_network(network, runner), runner)
