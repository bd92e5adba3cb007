"""What a method says about itself."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeVar

from pymcp.settings.record import Settings

if TYPE_CHECKING:
    from pymcp.association.pairwise import Genes
    from pymcp.data.expression import Expression
    from pymcp.execution.runner import Runner
    from pymcp.networks.network import Network

Own = TypeVar("Own", bound=Settings)


class Size(NamedTuple):
    """What a job's cost depends on, beside its settings."""

    expression: Expression
    sources: Genes
    n_threads: int  # On one node.
    is_joint: bool = False  # Whether the method itself gives support and rates, by `joint_sums`.

    @property
    def n_sources(self) -> int:
        return len(self.sources)

    @property
    def n_values(self) -> int:
        """How many the expression stores."""
        return self.expression.n_stored


class Needs(NamedTuple):
    """What a stage or a whole method takes. Times are those of one core."""

    bytes_per_pair: tuple[int, ...] = ()  # Of each matrix that it holds, in the order of making.
    working_bytes: int = 0  # The most that it holds beside those.
    nanoseconds_per_pair: float = 0
    nanoseconds_per_node: float = 0  # Work that nodes can't share.
    value_bytes: int = 0  # What it makes of the expression, which may go to disk.
    nanoseconds_per_value: float = 0

    def then(self, other: Needs) -> Needs:
        return Needs(
            self.bytes_per_pair + other.bytes_per_pair,
            max(self.working_bytes, other.working_bytes),
            self.nanoseconds_per_pair + other.nanoseconds_per_pair,
            self.nanoseconds_per_node + other.nanoseconds_per_node,
            max(self.value_bytes, other.value_bytes),
            self.nanoseconds_per_value + other.nanoseconds_per_value,
        )


@dataclass(frozen=True, kw_only=True)
class Method(Generic[Own]):
    """A method's record. Its keywords, flags, help and checkpoint all come from this."""

    name: str
    summary: str  # One sentence, for help.
    settings: type[Own]
    run: Callable[[Expression, Genes, Own, Runner], Network]
    cost: Callable[[Size, Own], Needs]
    directed: bool  # Whether a pair's two directions may differ, even without `regulators`.
    selects: bool  # Whether it keeps only some pairs.
    has_null: bool  # Whether its pairs can be given false discovery rates.
    always_gives_fdr: bool = False
    weighs_signs: bool = False  # If not, its negative edges in sparse counts are halved.
    takes_lazy_rows: bool = False  # Whether it reads sparse genes only through `gene_rows`.
    # Rescores its finished network by the setting `known`, if `run` has not used that already.
    learn: Callable[[Network, Expression, Genes, Own, Runner], Network] | None = None
    references: tuple[str, ...] = ()
