"""A job: all that decides a network beside its data, with every default filled in."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal

from pymcp.messages import InputError
from pymcp.methods import METHODS
from pymcp.methods.record import Method
from pymcp.settings.as_json import from_json, to_json
from pymcp.settings.edges import Selection, Stability
from pymcp.settings.inputs import GeneChoice, Preparing, Reading
from pymcp.settings.record import Options, Records, Setting, Settings, merged
from pymcp.settings.rules import one_of
from pymcp.settings.running import Checkpointing

if TYPE_CHECKING:
    from pymcp.association.pairwise import Genes
    from pymcp.data.expression import Expression
    from pymcp.execution.runner import Runner
    from pymcp.networks.network import Network

# The parts that every job has, beside its method's own settings.
_PARTS: dict[str, type[Settings]] = {
    "genes": GeneChoice,
    "selection": Selection,
    "preparing": Preparing,
    "stability": Stability,
    "checkpointing": Checkpointing,
    "reading": Reading,
}
_COMMON = merged(*_PARTS.values())


def _takers(name: str) -> list[str]:
    return [each.name for each in METHODS.values() if name in each.settings.records()]


def method_records() -> Records:
    """Describe the option `method`, and every method's own."""
    names = tuple(METHODS)
    annotation: Any = Literal[names]
    records = {"method": Setting("method", annotation, names[0], "The method.", one_of(names))}
    for name, record in merged(*(each.settings for each in METHODS.values())).items():
        if name not in _COMMON:
            records[name] = record._replace(help=f"For {', '.join(_takers(name))}: {record.help}")
    return records


def job_records() -> Records:
    """Describe every option of a job, the most used first."""
    own = method_records()
    return merged({"method": own["method"]}, GeneChoice, Selection, Preparing, own, _COMMON)


@dataclass(frozen=True, kw_only=True)
class Job:
    method: Method[Any]
    settings: Any  # An instance of the method's own class.
    genes: GeneChoice
    selection: Selection
    preparing: Preparing
    stability: Stability
    checkpointing: Checkpointing
    reading: Reading

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> Job:
        """Take a job's options from among others, and refuse a bad or idle one."""
        own = method_records()
        name = own["method"].default if options.get("method") is None else options["method"]
        own.pop("method").check(name)
        method = METHODS[name]
        for option in own.keys() - method.settings.records().keys():
            if options.get(option) is not None:
                raise InputError(
                    f'`{option}` does not apply to `method="{name}"`, only to '
                    + ", ".join(_takers(option))
                )
        parts: Options = {field: kind.of(options) for field, kind in _PARTS.items()}
        if parts["selection"].fdr is not None and not method.has_null:
            raise InputError(f'`method="{name}"` has no null to give an `fdr`')
        return cls(method=method, settings=method.settings.of(options), **parts)

    def options(self) -> Options:
        """Give the options from which `of` makes this job."""
        options: Options = {"method": self.method.name}
        for part in (self.settings, *(getattr(self, field) for field in _PARTS)):
            options |= part.in_effect()
        return options

    def to_json(self) -> str:
        return to_json(self.options())

    @classmethod
    def from_json(cls, text: str | bytes) -> Job:
        return cls.of(from_json(text))

    @property
    def gives_fdr(self) -> bool:
        return self.method.always_gives_fdr or self.selection.fdr is not None

    @property
    def cuts_early(self) -> bool:
        """Whether its edges can be chosen before their false discovery rates are known."""
        learns = getattr(self.settings, "known", None) is not None
        return self.selection.cuts_by_score and self.selection.fdr is None and not learns

    def n_pairs(self, n_sources: int, n_genes: int) -> int:
        is_undirected = n_sources == n_genes and not self.method.directed
        return n_sources * (n_genes - 1) // (2 if is_undirected else 1)

    def most_edges(self, n_sources: int, n_genes: int) -> int | None:
        """Say how many edges its selection can keep, if that is known ahead."""
        per_source = self.selection.top_per_regulator
        limits = [
            each for each in (self.selection.top, per_source and per_source * n_sources) if each
        ]
        return min(*limits, self.n_pairs(n_sources, n_genes)) if limits else None

    def score(self, expression: Expression, sources: Genes, runner: Runner) -> Network:
        """Run the method on expression that has been prepared, and sink unsupported edges."""
        from pymcp.association.support import has_sparse_genes
        from pymcp.workflows.support import with_support

        network = self.method.run(expression, sources, self.settings, runner)
        if self.preparing.min_detected != 0 and has_sparse_genes(expression):
            network = with_support(network, expression, sources, self.method, runner)
        else:
            network = replace(network, support=None)
        return replace(
            network,
            directed=network.directed or self.method.directed,
            parameters=network.parameters | {"method": self.method.name},
        )
