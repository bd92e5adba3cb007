"""The options for judging, explaining and simulating networks."""

from collections.abc import Sequence
from typing import Any, Literal

from pymcp.settings.record import Settings, setting
from pymcp.settings.rules import (
    LONGEST_PATH,
    NOT_NEGATIVE,
    PERCENTAGE,
    WORDS,
    Rule,
    one_or_more,
    whole,
)
from pymcp.settings.running import Seeded

PairChoice = Literal["auto", "all", "listed", "regulators"]


class Scoring(Settings):
    directed: bool | None = setting(
        None,
        "Score ordered pairs. By default, a symmetric network is scored on unordered pairs, true "
        "if either direction is.",
    )
    pairs: PairChoice = setting(
        "auto",
        "The pairs to score: all, those listed in the truth, or the regulators with a true edge × "
        "the targets of one. auto takes the listed ones if the truth has negatives, else all for a "
        "square network and regulators for any other.",
    )
    regulators: Any = setting(None, "Score only these rows, as if the network had no others.")
    exclude: Any = setting(None, "Pairs to leave out, such as those that a fit has seen.")


class TopRanks(Settings):
    top_percent: float = setting(20, "The percentage of the pairs that is scored.", PERCENTAGE)


class Comparison(Seeded, TopRanks):
    methods: Any = setting(
        ("consensus", "mcp", "clr"),
        "Names of methods, or functions from a samples × genes DataFrame to a matrix of scores; or "
        "a dict from labels to either, or to options of infer.",
        WORDS,
    )
    regulators: Any = setting(
        None, "Names, or a file of them. Every method is then judged on these genes' edges alone."
    )
    n_samples: int | Sequence[int] = setting(
        150, "The size of a subsample. A list is swept.", one_or_more(whole(1))
    )
    local_noise: float | Sequence[float] = setting(
        20, "Noise, as a percentage of each gene's sd. A list is swept.", one_or_more(NOT_NEGATIVE)
    )
    global_noise: float | Sequence[float] = setting(
        0, "Noise, as a percentage of the mean sd. A list is swept.", one_or_more(NOT_NEGATIVE)
    )
    noise_type: Literal["normal", "lognormal"] = setting("normal", "The noise's distribution.")
    replicates: int = setting(5, "Noisy data sets for each condition.", whole(1))


class Simulating(Seeded):
    n_genes: int = setting(
        100, "The size of the random scale-free network, a tenth of whose genes regulate.", whole(2)
    )
    n_samples: int | None = setting(None, "By default, one more than there are genes.", whole(1))
    topology: Any = setting(None, "Known edges to use instead. They may form cycles.")
    perturbation: Literal["multifactorial", "knockout"] = setting(
        "multifactorial",
        "Perturb every gene in every sample; or give the wild type, then remove each gene in turn.",
    )
    noise: float = setting(0.1, "The sd of the log-normal measurement error.", NOT_NEGATIVE)


class Explaining(Settings):
    path_length: int | None = setting(
        None,
        "By default the network's own: 2 for ARACNE and CMI, and 4 where it has none.",
        whole(2, LONGEST_PATH),
    )


class Reporting(Settings):
    truth: Any = setting(None, "Known edges, for the accuracy figures and curves.")
    top: int = setting(
        1000, "The length of the list of top edges. Every gene has its partners anyway.", whole(1)
    )
    regulons: Any = setting(None, "A table of source, target and weight, or its file.")
    modules: Any = setting(None, "A table of gene, module and membership, or its file.")
    ranked_regulators: Any = setting(
        None, "A table of group, regulator, score, p and fdr, or its file."
    )
    title: str | None = setting(
        None,
        "A line under the heading, such as what the data is. By default the network file's name.",
        Rule(lambda value: isinstance(value, str), "text"),
    )


class Neighborhood(Settings):
    n_neighbors: int = setting(15, "The most partners to show.", whole(1))
