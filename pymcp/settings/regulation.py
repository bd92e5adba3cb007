"""The options for regulons, activity, ranking regulators, modules, and their plots."""

from typing import Any, Literal

from pymcp.settings.record import Settings, setting
from pymcp.settings.rules import FRACTION, POSITIVE, WORDS, whole
from pymcp.settings.running import Seeded


class RegulonSize(Settings):
    min_targets: int = setting(5, "Leave out regulators with fewer targets.", whole(1))


class Evidence(Settings):
    fdr: float = setting(0.05, "Use only edges with at most this false discovery rate.", FRACTION)


class Cutting(RegulonSize, Evidence):
    regulators: Any = setting(None, "Give only these genes' regulons: names, or a file of them.")
    max_targets: int = setting(200, "The most targets of one regulator.", whole(1))


class Overlap(Settings):
    min_jaccard: float = setting(
        0.3, "List pairs that share at least this part of all their targets.", FRACTION
    )


class Scale(Settings):
    normalize: Literal["auto", "always", "never"] = setting(
        "auto",
        "auto normalises counts and TPM and takes log1p, and leaves other values as they are; "
        "always takes the values for counts.",
    )


class Describing(Settings):
    sample_table: Any = setting(
        None,
        "A table with a line for each sample, or its file. Other options may then name its "
        "columns, as they may those of AnnData's obs.",
    )


class Contrasting(Describing):
    groupby: Any = setting(
        None,
        "The cell types or conditions: a column of obs or of `sample_table`, a file of two columns "
        "(sample and group), a mapping from sample to group, or a label for each sample.",
    )
    reference: Any = setting(
        None, "The group with which each other is compared. By default, all the others together."
    )
    covariates: Any = setting(
        None,
        "Batches and continuous variables to adjust for: columns of obs or of `sample_table`, or "
        "a table of them.",
        WORDS,
    )
    replicate: Any = setting(
        None,
        "Each cell's donor or animal, given as `groupby` is. These are then tested, and not cells.",
    )


class Communities(Evidence, Seeded):
    resolution: float = setting(1.0, "More gives smaller modules, and less larger ones.", POSITIVE)
    min_size: int = setting(10, "The fewest genes of a module.", whole(3))


class Hubs(Settings):
    top: int = setting(5, "The genes to list for each module.", whole(1))


class RegulonPicture(Settings):
    regulators: Any = setting(
        None, "The regulators to draw: names, or a file of them. By default the first five."
    )
    top: int = setting(10, "The targets to choose for each regulator, the strongest.", whole(1))


class ActivityPicture(Settings):
    regulators: Any = setting(
        None, "The regulators to show: names, or a file of them. By default each group's own."
    )
    top: int = setting(3, "Without `regulators`, how many to show for each group.", whole(1))


class RankingPicture(Evidence):
    group: Any = setting(None, "The group to show, where the table has several.")
    top: int = setting(10, "The regulators to show at each end of the ranking.", whole(1))
    fdr: float = setting(0.05, "Regulators with a higher false discovery rate are grey.", FRACTION)
