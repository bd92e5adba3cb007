"""From a network and its expression to modules."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from pymcp.data.names import as_names
from pymcp.execution.runner import running
from pymcp.io.expression import read_expression
from pymcp.messages import InputError, counted, log
from pymcp.networks.reading import load_network
from pymcp.networks.regulons import has_fdr
from pymcp.preparation.block_values import needs_logarithm
from pymcp.preparation.normalizing import log_normalized
from pymcp.preparation.sample_columns import sample_columns
from pymcp.preparation.sample_table import samples_of
from pymcp.preparation.sources import FEWEST_SAMPLES
from pymcp.regulation.communities import communities
from pymcp.regulation.membership import settle_modules
from pymcp.regulation.modules import Modules, describe_modules
from pymcp.regulation.traits import trait_associations
from pymcp.regulation.weights import required_places
from pymcp.settings import references
from pymcp.settings.inputs import Reading
from pymcp.settings.public import public
from pymcp.settings.regulation import Communities, Scale
from pymcp.settings.running import Resources

if TYPE_CHECKING:
    import pandas as pd

QUIETING = Resources.records("verbose")


@public(
    Communities,
    Scale,
    Reading,
    QUIETING,
    references=[references.LEIDEN, references.WGCNA],
)
def modules(network: Any, data: Any, **options: Any) -> Modules:
    """Find modules: communities of a network whose genes vary together, with either sign.

    A gene stays in its community only if it is significantly correlated with the others'
    eigengene, and one without edges joins a module that it follows as closely as its members do.
    Communities whose eigengenes differ by little more than noise are joined.

    Parameters
    ----------
    network
        A `Network` or its file; best of all genes, and not of some regulators.
    data
        Expression, as for `infer`.
    {options}

    Returns
    -------
    `Modules`, with their ``table``, ``eigengenes``, ``hubs()`` and ``traits(table)``.

    {references}

    Examples
    --------
    >>> import pymcp
    >>> data = pymcp.simulate(200, 200).expression
    >>> list(pymcp.modules(pymcp.infer(data), data).table.columns)
    ['gene', 'module', 'membership']
    """
    settings, scale = Communities.of(options), Scale.of(options)
    with running(Resources.of(options)):
        network = load_network(network)
        expression = read_expression(data, **Reading.of(options).in_effect())
        if expression.n_samples < FEWEST_SAMPLES:
            raise InputError(f"modules need at least {FEWEST_SAMPLES} samples")
        names = as_names(dict.fromkeys([*network.targets, *network.sources]))
        places = required_places(names, expression, "network's genes")
        if unit := needs_logarithm(expression, scale.normalize):
            expression = log_normalized(expression, unit)
        # Two names may lead to one gene, which can be in only one module.
        considered, firsts = np.unique(places[places >= 0], return_index=True)
        place_of = dict(zip(names[places >= 0][firsts], considered, strict=True))
        found = [
            np.array([place_of[name] for name in members if name in place_of], np.int64)
            for members in communities(network, settings)
        ]
        are_tested = has_fdr(network) and settings.fdr <= Communities.fdr
        members = settle_modules(
            found, considered, expression, settings.min_size, are_tested=are_tested
        )
        unassigned = counted(len(considered) - sum(map(len, members)), "gene")
        log.info(f"Found {counted(len(members), 'module')}, and left {unassigned} unassigned")
        return describe_modules(members, considered, expression)


def module_traits(eigengenes: pd.DataFrame, traits: Any) -> pd.DataFrame:
    """Do `Modules.traits` for eigengenes that were stored, as by ``tl.modules``.

    Parameters
    ----------
    eigengenes
        A DataFrame of samples × modules.
    traits
        A table with a line for each sample, or its file.

    Returns
    -------
    A table of ``module``, ``trait``, ``correlation``, ``p`` and ``fdr``.

    Examples
    --------
    >>> import pymcp
    >>> data = pymcp.simulate(200, 200).expression
    >>> eigengenes = pymcp.modules(pymcp.infer(data), data).eigengenes
    >>> pymcp.module_traits(eigengenes, {"age": range(200)})["module"][0]
    'M1'
    """
    return trait_associations(eigengenes, sample_columns(traits, samples_of(eigengenes), "traits"))
