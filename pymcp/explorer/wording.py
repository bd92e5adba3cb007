"""What a report says, in plain words, about a network, its columns and its figures.

A method's words are in its record, an option's in its setting, and a layer's in data/layers.py.
"""

from typing import Any, NamedTuple

from pymcp.data.layers import LAYERS
from pymcp.methods import METHODS
from pymcp.networks.network import Network
from pymcp.settings.record import merged
from pymcp.workflows.job import job_records


class Words(NamedTuple):
    heading: str
    meaning: str


class Fact(NamedTuple):
    name: str
    value: str
    meaning: str


_SCORE = Words(
    "score",
    "How strongly the method ranks this pair as an edge; higher is better. Compare scores only "
    "within one network.",
)
_EDGE_COLUMNS = {"weight": _SCORE} | {
    name: Words(layer.heading or name, layer.meaning) for name, layer in LAYERS.items()
}
_MODULE = Words("module", "A group of genes whose expression goes together.")

# By table and column.
COLUMNS = {
    "edges": _EDGE_COLUMNS,
    "genes": {
        "edges": Words("edges", "How many of the network's edges the gene has."),
        "as_source": Words("from it", "Those of its edges that run from it to a target."),
        "as_target": Words("to it", "Those of its edges that run to it."),
    },
    "regulons": {
        "weight": Words(
            "weight",
            "How much the target counts towards its regulator's activity. It is negative if the "
            "target falls as the regulator rises.",
        ),
    },
    "modules": {
        "module": _MODULE,
        "membership": Words(
            "membership",
            "The gene's correlation with its module's typical profile (the eigengene). Genes near "
            "1 are the module's core, and those near -1 run against it.",
        ),
    },
    "ranked_regulators": {
        "group": Words("group", "The samples that were compared with the others, or a reference."),
        "score": Words(
            "score",
            "How far the regulator's activity, judged from its targets, differs in this group. "
            "Positive is more active.",
        ),
        "p": Words("p", "The chance of so large a score if the activity didn't differ."),
        "fdr": Words(
            "fdr",
            "False discovery rate: of the regulators that differ at least as clearly, the share "
            "expected to do so by chance.",
        ),
    },
}

# The parameters that say what was found, as opposed to the options that were given.
_FINDINGS = {
    "method": "How the pairs were scored.",
    "data": "The file of expression values.",
    "n_samples": "The samples, or cells, that were used.",
    "group": "The group of samples that this network is about.",
    "input_unit": "What the values were taken to be: counts, linear, log, scaled or residuals.",
    "normalized": "Whether pymcp changed the values, as by scaling for depth and taking logs.",
    "covariates": "The batches and other variables whose effects were taken out.",
    "samples_left_out": "Samples that were empty, copies or failed; only the first are named.",
    "n_free_samples": "The samples, less those used up in allowing for depth and covariates.",
    "excess_kurtosis": "How prone the values are to outliers; 0 is a normal distribution. It "
    "makes comparisons of two networks more cautious.",
    "unit": "The unit of the column “association”.",
    "mixture": "How much each part of the consensus counts in the score.",
    "learned": "Whether the known edges improved on the default scores, and so were used.",
    "default_cv_auprc": "The AUPRC of the default scores, to compare with cv_auprc.",
    "count_cv_auprc": "The AUPRC of ranking by each regulator's number of known targets alone.",
    "cv_auprc": "AUPRC on known edges that the fit hadn't seen: the figure to report.",
    "training_auprc": "AUPRC on the known edges that the fit had seen, which flatters it.",
    "pymcp_version": "The version that inferred the network.",
}
_NOT_LISTED = ("threshold_curve", "renamed_genes")

# The methods of `Network.parameters` that have no record, as `infer` doesn't offer them.
_STAGES = {
    "stouffer": "Each pair's weight, against the other weights of its two genes.",
    "path_capacity": "The weakest link of the strongest path between two genes.",
}

_ACCURACY = {
    "auprc": Words(
        "AUPRC",
        "The mean share of known edges among the pairs that rank at least as high as a known edge. "
        "1 is perfect; compare it with the baseline.",
    ),
    "auroc": Words(
        "AUROC", "The chance that a known edge outranks another pair. Guessing gives 0.5."
    ),
    "early_precision": Words(
        "early precision", "The share of known edges among as many top pairs as there are of them."
    ),
    "baseline": Words("baseline", "The AUPRC and early precision that guessing gives."),
    "directed": Words("directed", "Whether an edge had to run the right way."),
    "pairs": Words(
        "pairs",
        "Which pairs were scored: all, those listed with the known edges, or the known regulators "
        "with the known targets.",
    ),
    "n_pairs": Words("scored pairs", "How many those are."),
    "n_positives": Words("known edges", "How many of them are known edges."),
    "missing_genes": Words("missing genes", "Genes of known edges that the network lacks."),
    "n_selected": Words("selected", "The network's edges among the scored pairs."),
    "tpr": Words("TPR", "The share of known edges that were selected (recall)."),
    "fpr": Words("FPR", "The share of the other pairs that were selected."),
    "ppv": Words("PPV", "The share of selected edges that are known (precision)."),
    "accuracy": Words(
        "accuracy", "The share of pairs judged rightly. It is high whenever edges are rare."
    ),
}


def _shown(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name}: {_shown(each)}" for name, each in value.items())
    if isinstance(value, list | tuple):
        return ", ".join(map(_shown, value)) or "none"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return f"{value:,}"
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def method_summary(network: Network) -> str:
    name = network.parameters.get("method", "")
    return METHODS[name].summary if name in METHODS else _STAGES.get(name, "")


def parameter_facts(network: Network) -> list[Fact]:
    method = METHODS.get(network.parameters.get("method", ""))
    settings = [each.settings for each in (*METHODS.values(), method) if each is not None]
    records = merged(job_records(), *settings)
    meanings = {name: record.help.replace("`", "") for name, record in records.items()} | _FINDINGS
    names = [name for name in _FINDINGS | network.parameters if name in network.parameters]
    return [
        Fact(name, _shown(network.parameters[name]), meanings.get(name, ""))
        for name in names
        if name not in _NOT_LISTED
    ]


def accuracy_facts(summary: dict[str, Any]) -> list[Fact]:
    return [
        Fact(_ACCURACY[name].heading, _shown(value), _ACCURACY[name].meaning)
        for name, value in summary.items()
    ]
