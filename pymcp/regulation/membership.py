"""From communities to modules: settling which genes belong, and joining split modules."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pymcp.data.bands import split
from pymcp.data.expression import Expression
from pymcp.machine import check_room
from pymcp.preparation.block_values import is_mostly_zeros
from pymcp.regulation.eigengenes import Eigengene, Profiles, constant_basis, depth_basis

Genes = NDArray[np.int64]

_ALIKE = 0.9  # The correlation, freed of noise, from which two eigengenes are one.
_LIKE_A_MEMBER = 0.7  # Of a module's median membership.
_GENES_AT_ONCE = 512


class _Module(NamedTuple):
    genes: Genes
    eigengene: Eigengene


class _Judge:
    def __init__(self, expression: Expression, most_p: float) -> None:
        self.expression = expression
        self.most_p = most_p
        # In shallow data all genes rise with depth, which makes no module.
        self.is_shallow = is_mostly_zeros(expression)
        self.basis = constant_basis(expression.n_samples)
        if self.is_shallow and expression.n_samples >= 20:
            self.basis = depth_basis(expression.genes_detected())

    def pruned(self, genes: Genes) -> _Module | None:
        """Drop the genes that don't follow the others, until all that are left do."""
        while len(genes) > 1:
            profiles = Profiles(self.expression, genes, self.basis)
            eigengene = profiles.eigengene()
            belongs = profiles.p_values(eigengene, self.is_shallow) <= self.most_p
            if belongs.all():
                return _Module(genes, eigengene)
            genes = genes[belongs]
        return None

    def completed(self, modules: list[_Module], spare: Genes) -> list[_Module]:
        """Add the genes that follow a module about as well as its own, but had no edge to it.

        An eigengene has less noise than a gene, so it finds what no single pair could.
        """
        values = np.column_stack([module.eigengene.values for module in modules])
        typical = np.array([np.median(np.abs(each.eigengene.memberships)) for each in modules])
        homes = np.full(len(spare), -1)
        for band in split(len(spare), _GENES_AT_ONCE):
            sizes = np.abs(Profiles(self.expression, spare[band], self.basis).correlations(values))
            best = sizes.argmax(axis=1)
            homes[band] = np.where(sizes.max(axis=1) >= _LIKE_A_MEMBER * typical[best], best, -1)
        return [
            self.pruned(np.append(module.genes, spare[homes == place])) or module
            for place, module in enumerate(modules)
        ]


def _most_alike(modules: list[_Module]) -> tuple[int, int] | None:
    values = np.array([module.eigengene.values for module in modules])
    roots = np.sqrt([module.eigengene.reliability for module in modules])
    likeness = np.triu(np.abs(values @ values.T) / np.outer(roots, roots), 1)
    first, second = divmod(int(likeness.argmax()), len(modules))
    return (first, second) if likeness[first, second] >= _ALIKE else None


def settle_modules(
    communities: list[Genes],
    considered: Genes,
    expression: Expression,
    min_size: int,
    *,
    are_tested: bool,
) -> list[Genes]:
    """Give each module's genes, the largest module first.

    ``are_tested`` says that the communities rest on significant edges. If not, noise forms them
    too, and each gene must be significant among all genes.
    """
    most_p = 0.01 / max(len(communities), 1) if are_tested else 0.01 / expression.n_genes
    judge = _Judge(expression, most_p)
    # Even a piece that is too small for a module may be part of one.
    pieces = [genes for genes in communities if 2 * len(genes) >= min_size]
    # Comparing the eigengenes copies them.
    check_room(16 * len(pieces) * expression.n_samples, f"finding {len(pieces):,} eigengenes")
    modules = [module for genes in pieces if (module := judge.pruned(genes))]
    while len(modules) > 1 and (pair := _most_alike(modules)):
        second, first = modules.pop(pair[1]), modules.pop(pair[0])
        if joined := judge.pruned(np.append(first.genes, second.genes)):
            modules.append(joined)
    if modules:
        taken = np.concatenate([module.genes for module in modules])
        modules = judge.completed(modules, np.setdiff1d(considered, taken))
    large = [module.genes for module in modules if len(module.genes) >= min_size]
    return sorted(large, key=lambda genes: (-len(genes), expression.genes[genes].min()))
