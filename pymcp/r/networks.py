"""Networks in R: a matrix of scores, with all else kept as bytes that only Python reads.

R subsets the scores alone, so the rest is subset here, by name, when it comes back.
"""

import json
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymcp.data.expression import is_sparse
from pymcp.data.names import Names, as_names, positions
from pymcp.io.network_h5 import Contents
from pymcp.networks.matrices import network_from_matrix, network_from_sparse
from pymcp.networks.network import Network
from pymcp.networks.reading import from_contents
from pymcp.networks.sparse import take_genes


def kept_by_r(contents: Contents) -> dict[str, NDArray[Any]]:
    """Give the arrays that R has in no other form. A sparse network's scores go with its pairs."""
    held = {"sources", "targets", "fdr_curve"} | (
        set() if "rows" in contents.arrays else {"scores"}
    )
    return {name: array for name, array in contents.arrays.items() if name not in held}


def _with_details(given: Network, details: dict[str, Any]) -> Network:
    sources: Names = as_names(details["sources"])
    targets: Names = as_names(details["targets"])
    rows, columns = positions(given.sources, sources), positions(given.targets, targets)
    layers = dict(details["layers"])
    if given.is_sparse:
        arrays = layers | {"sources": sources, "targets": targets}
        whole = from_contents(Contents(details["directed"], details["parameters"], arrays))
        layers = take_genes(whole.matrices, rows, columns)
    else:
        layers = {name: each.reshape(len(sources), len(targets)) for name, each in layers.items()}
        if not (np.array_equal(given.sources, sources) and np.array_equal(given.targets, targets)):
            layers = {name: each[np.ix_(rows, columns)] for name, each in layers.items()}
    return replace(
        given,
        directed=given.directed or details["directed"],
        parameters=json.loads(details["parameters"]),
        fdr_curve=details["curve"],
        **layers,
    )


def network_from_r(value: dict[str, Any]) -> Network:
    scores, names = value["scores"], (as_names(value["rows"]), as_names(value["columns"]))
    if is_sparse(scores):
        given = network_from_sparse(scores, *names)
    else:
        is_own = scores.flags.writeable  # Else it is R's memory.
        given = network_from_matrix(scores, *names, scores.dtype, copy=None if is_own else True)
    return _with_details(given, value["details"]) if "details" in value else given
