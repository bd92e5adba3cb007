"""The tests that a pair must pass to be an edge, whatever its rank."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from pymcp.data.names import Names, as_names, positions
from pymcp.io.regulators import read_regulators
from pymcp.messages import InputError, log, some
from pymcp.settings.edges import EdgeChoice

if TYPE_CHECKING:
    from pymcp.networks.network import Network

Marks = NDArray[np.bool_]
View = Callable[[Any], NDArray[Any]]  # Gives a matrix's values for the pairs in hand.


def stored_at(entries: slice) -> View:
    return lambda matrix: matrix.data[entries]


def marked(given: Any, names: Names, option: str) -> Marks:
    """Mark the names that an option lists, and say which of its own aren't among them."""
    is_one_name = isinstance(given, str) and given in names
    listed = as_names([given]) if is_one_name else read_regulators(given)
    absent = listed[positions(listed, names) < 0]
    if len(absent) == len(listed):
        raise InputError(f"none of the `{option}` ({some(listed)}) is among {some(names)}")
    if len(absent):
        log.warning(f"{len(absent):,} of the {len(listed):,} `{option}` are absent: {some(absent)}")
    return positions(names, listed) >= 0


class Filters:
    def __init__(self, network: Network, choice: EdgeChoice) -> None:
        self.network = network
        self.is_source = np.ones(network.shape[0], bool)
        self.is_target = np.ones(network.shape[1], bool)
        if choice.genes is not None:
            self.is_target = marked(choice.genes, network.targets, "genes")
        if choice.regulators is not None:
            self.is_source = marked(choice.regulators, network.sources, "regulators")
        elif not network.directed:
            self.is_source = self.is_target
        self.takes_all_genes = bool(self.is_source.all() and self.is_target.all())

        self.tests: dict[str, Callable[[View], Marks]] = {}
        self.survived = set[str]()
        if network.kept is not None:
            self.tests["the network's own selection"] = lambda view: view(network.kept)
        if (least := choice.min_weight) is not None:
            self.tests[f"`min_weight={least}`"] = lambda view: view(network.scores) >= least
        if choice.fdr is not None and choice.fdr < 1:
            self.tests[f"`fdr={choice.fdr}`"] = self._fdr_test(choice.fdr)

    def _fdr_test(self, most: float) -> Callable[[View], Marks]:
        network = self.network
        if network.fdr is not None:
            return lambda view: view(network.fdr) <= most
        steps = np.empty(0) if network.fdr_curve is None else network.fdr_curve[0]
        least = steps[network.fdr_of(steps) <= most].min(initial=np.inf)
        return lambda view: view(network.weights) >= least

    def narrow(self, allowed: Marks, rows: Any, columns: Any, view: View) -> None:
        """Clear the marks of the pairs that fail. ``rows`` and ``columns`` broadcast to them."""
        if not self.takes_all_genes:
            allowed &= self.is_source[rows] & self.is_target[columns]
        for name, passes in self.tests.items():
            allowed &= passes(view)
            if allowed.any():
                self.survived.add(name)

    def warn_if_none_left(self) -> None:
        if emptied := [name for name in self.tests if name not in self.survived]:
            group = self.network.parameters.get("group")
            where = "" if group is None else f" in the group {group!r}"
            log.warning(f"No edges{where}: {emptied[0]} left none")
