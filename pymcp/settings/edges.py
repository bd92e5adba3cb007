"""The options for choosing edges, saying how sure they are, and writing them."""

from typing import Any, Literal

from pymcp.settings.record import Settings, setting
from pymcp.settings.rules import FINITE, FRACTION, whole
from pymcp.settings.running import Seeded


class Selection(Settings):
    """Which edges count: those that pass min_weight, fdr, top_per_regulator and top, in turn."""

    top: int | None = setting(None, "Keep this many edges, the best.", whole(1))
    top_per_regulator: int | None = setting(
        None, "Keep this many for each regulator; in an undirected network, each gene.", whole(1)
    )
    min_weight: float | None = setting(None, "Keep scores of at least this.", FINITE)
    fdr: float | None = setting(
        None, "Keep edges whose direct association has at most this false discovery rate.", FRACTION
    )

    @property
    def cuts_by_score(self) -> bool:
        return (self.top, self.top_per_regulator, self.min_weight) != (None, None, None)


class EdgeChoice(Selection):
    regulators: Any = setting(None, "Keep only edges from these genes: names, or a file of them.")
    genes: Any = setting(
        None,
        "Keep only edges to these genes: names, or a file of them. In an undirected network and "
        "without `regulators`, edges among them.",
    )


class Stability(Seeded):
    stability: int | None = setting(
        None,
        "Rerun on this many halves of the samples, and give each pair the share of runs in which "
        "it was among the top edges, or was kept by a method that selects.",
        whole(2, 10_000),
    )
    stability_top: int | None = setting(
        None,
        "The edges that count in each rerun. By default twice the genes.",
        whole(1),
        needs="stability",
        changes_scores=False,
    )


Format = Literal[
    "network",
    "edges",
    "matrix",
    "relations",
    "graphml",
    "sif",
    "pyscenic",
    "decoupler",
    "viper",
    "pyviper",
    "dream",
    "beeline",
]


class Writing(Settings):
    format: Format | None = setting(None, "The format to write. By default the suffix decides.")


class Direction(Settings):
    directed: bool | None = setting(None, "For an edge table: whether an edge runs one way only.")
