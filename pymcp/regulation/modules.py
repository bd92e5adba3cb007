"""Modules, as users get them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from pymcp.data.expression import Expression
from pymcp.data.sample_blocks import without_values
from pymcp.messages import counted
from pymcp.preparation.sample_columns import sample_columns
from pymcp.regulation.eigengenes import Profiles, constant_basis
from pymcp.regulation.membership import Genes
from pymcp.regulation.traits import trait_associations
from pymcp.settings.public import public
from pymcp.settings.regulation import Hubs

if TYPE_CHECKING:
    import pandas as pd

UNASSIGNED = "unassigned"


@dataclass(frozen=True, eq=False, repr=False)
class Modules:
    """Sets of genes that vary together, as `pymcp.modules` returns them.

    Attributes
    ----------
    table
        Each ``gene`` of the network, in the data's order; its ``module``, from ``"M1"`` for the
        largest, or ``"unassigned"``; and its ``membership``, which is its correlation with its
        module's eigengene, or 0.
    eigengenes
        Samples × modules: the first principal component of each module's standardised genes, with
        a standard deviation of 1.
    labels
        The samples' names and annotations, which `traits` may name.
    """

    table: pd.DataFrame
    eigengenes: pd.DataFrame
    labels: Expression

    def __repr__(self) -> str:
        assigned = np.count_nonzero(self.table["module"] != UNASSIGNED)
        found = counted(self.eigengenes.shape[1], "module")
        return f"<Modules: {found}, of {assigned:,} among {counted(len(self.table), 'gene')}>"

    @public(Hubs)
    def hubs(self, top: int = Hubs.top) -> pd.DataFrame:
        """List each module's most central genes: those with the largest membership, of any sign.

        Parameters
        ----------
        {options}

        Returns
        -------
        Those rows of ``table``, by module and best first.

        Examples
        --------
        >>> import pymcp
        >>> data = pymcp.simulate(200, 200).expression
        >>> pymcp.modules(pymcp.infer(data), data).hubs(2)["module"].tolist()[:3]
        ['M1', 'M1', 'M2']
        """
        places = self.eigengenes.columns.get_indexer(self.table["module"])
        order = np.lexsort((-self.table["membership"].abs(), places))
        ranked = self.table.iloc[order[places[order] >= 0]]
        return ranked.groupby("module", sort=False).head(top).reset_index(drop=True)

    def traits(self, table: Any) -> pd.DataFrame:
        """Correlate each module's eigengene with each of the samples' traits.

        The samples are taken as independent. One that lacks a trait is left out of that test.

        Parameters
        ----------
        table
            A table with a line for each sample, or its file; or names of columns of AnnData's obs.
            Labels, such as cell types, count as one trait for each level.

        Returns
        -------
        A table of ``module``, ``trait``, ``correlation``, ``p`` and ``fdr``.

        Examples
        --------
        >>> import pymcp
        >>> data = pymcp.simulate(200, 200).expression
        >>> found = pymcp.modules(pymcp.infer(data), data)
        >>> found.traits({"tissue": ["leaf", "root"] * 100})["trait"][0]
        'tissue: root'
        """
        return trait_associations(self.eigengenes, sample_columns(table, self.labels, "traits"))


def describe_modules(members: list[Genes], considered: Genes, expression: Expression) -> Modules:
    import pandas as pd

    modules = np.full(expression.n_genes, UNASSIGNED, object)
    memberships = np.zeros(expression.n_genes)
    eigengenes = {}
    basis = constant_basis(expression.n_samples)
    for number, genes in enumerate(members, 1):
        eigengene = Profiles(expression, genes, basis).eigengene()
        modules[genes] = f"M{number}"
        memberships[genes] = eigengene.memberships
        eigengenes[f"M{number}"] = eigengene.values * np.sqrt(expression.n_samples - 1)
    columns = {"gene": expression.genes, "module": modules, "membership": memberships}
    return Modules(
        pd.DataFrame({name: column[considered] for name, column in columns.items()}),
        pd.DataFrame(eigengenes, index=expression.samples),
        without_values(expression),
    )
