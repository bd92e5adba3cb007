"""The commands, and the settings from which each takes its flags."""

from functools import partial
from typing import Any

from pymcp.cli.options import Files, Launching, Logging, Papers, RegulationFiles, Trying
from pymcp.methods import METHODS
from pymcp.methods.aracne import Pruning
from pymcp.methods.ensemble import Mixing
from pymcp.methods.mcp import Paths
from pymcp.settings.edges import Direction, EdgeChoice, Selection, Stability, Writing
from pymcp.settings.estimators import Estimating
from pymcp.settings.inputs import GeneChoice, Grouping, Preparing, Reading, TruthReading
from pymcp.settings.judging import Comparison, Explaining, Reporting, Scoring, Simulating
from pymcp.settings.public import Part
from pymcp.settings.record import Records, merged
from pymcp.settings.regulation import Communities, Contrasting, Cutting, RegulonSize, Scale
from pymcp.settings.running import Checkpointing, Hardware
from pymcp.web.settings import Access, Limits, Mailing, Sharing
from pymcp.workflows.job import method_records

ARGUMENTS = {
    "data": "expression: h5ad, zarr, 10x, loom, HDF5, GCT, GEO, .exp, Excel or a text table",
    "weights": "MI or other weights: a network file, or a matrix in HDF5, CSV, TSV or .exp",
    "network": "a network file, a matrix or an edge table",
    "first": "a network",
    "second": "another network of the same genes",
    "regulons": "a table of source, target and perhaps a signed weight; or a network file",
    "truth": "known edges: a list or a matrix",
    "source": "a gene",
    "target": "another gene",
    "folder": "a folder that holds the sets dream3-*, syntren300 and gnw2000",
}
BY_SCORE = Selection.records("top", "top_per_regulator", "min_weight")

_OUTPUT = Files.records("output")
_NETWORK_OUTPUT = merged(Files.records("output", "relations"), Writing)
_STAGE: dict[str, Any] = {
    "output": [_NETWORK_OUTPUT, BY_SCORE],
    "running": [Hardware, Launching],
}


class Command:
    """Each further keyword is a heading of the help, with the settings that stand under it."""

    def __init__(
        self,
        summary: str,
        arguments: str = "",
        *,
        needs_output: bool = False,
        epilog: str | None = None,
        module: str = "pymcp.cli.inspecting",
        **headings: list[Part],
    ) -> None:
        self.summary = summary
        self.arguments = arguments.split()
        self.needs_output = needs_output
        self.epilog = epilog
        self.module = module
        self.headings = {name: merged(*parts) for name, parts in headings.items()}
        self.headings["running"] = merged(Hardware.records("memory"), *headings.get("running", []))
        self.headings["log"] = Logging.records()

    @property
    def records(self) -> Records:
        return merged(*self.headings.values())


def _stage(summary: str, *method: Part, needs_output: bool = False) -> Command:
    return Command(summary, "weights", needs_output=needs_output, method=[*method], **_STAGE)


def _regulation_commands() -> dict[str, Command]:
    command = partial(Command, module="pymcp.cli.regulation")
    files = Files.records("output", "plot")
    return {
        "regulons": command(
            "cut a network into each regulator's signed targets",
            "network",
            regulons=[Cutting, Direction],
            output=[files, RegulationFiles.records("similar")],
        ),
        "activity": command(
            "score each regulator's activity in each sample",
            "data regulons",
            needs_output=True,
            output=[files, RegulationFiles.records("groupby")],
            input=[RegulonSize, Scale, Reading],
            running=[Hardware.records("threads")],
        ),
        "regulators": command(
            "rank the regulators of each cell type or condition",
            "data regulons",
            comparison=[Contrasting],
            output=[files],
            input=[RegulonSize, Scale, Reading],
            running=[Hardware.records("threads")],
        ),
        "modules": command(
            "find modules of genes, and relate them to traits",
            "network data",
            modules=[Communities, RegulationFiles.records("traits")],
            output=[files, RegulationFiles.records("eigengenes", "hubs", "associations")],
            input=[Scale, Reading, Direction],
        ),
    }


def _without(records: Records, *names: str) -> Records:
    return {name: record for name, record in records.items() if name not in names}


def commands() -> dict[str, Command]:
    methods = (f"  {name:<11}{method.summary}" for name, method in METHODS.items())
    return {
        "infer": Command(
            "infer a network from expression",
            "data",
            epilog="\n".join(["methods:", *methods]),
            output=[_NETWORK_OUTPUT, Selection],
            input=[GeneChoice, Grouping, Preparing, Reading],
            method=[method_records(), TruthReading, Stability],
            running=[Hardware, Launching, Checkpointing, Trying],
        ),
        **_regulation_commands(),
        "evaluate": Command(
            "score a network against known edges",
            "network truth",
            scoring=[Scoring, TruthReading, Selection.records("top", "min_weight", "fdr")],
            output=[Files.records("curves")],
        ),
        "edges": Command(
            "select a network's edges, or write it for another tool",
            "network",
            output=[_NETWORK_OUTPUT, EdgeChoice, Direction],
        ),
        "report": Command(
            "write an HTML page about a network",
            "network",
            needs_output=True,
            page=[_OUTPUT, Reporting, TruthReading, Direction],
        ),
        "explain": Command(
            "show a pair's strongest indirect path",
            "network source target",
            path=[Explaining, Direction],
        ),
        "diff": Command(
            "list the edges that differ between two networks",
            "first second",
            output=[_OUTPUT, Selection.records("top", "fdr"), Direction],
        ),
        "mi": Command(
            "compute mutual information alone",
            "data",
            input=[GeneChoice.records("regulators"), Reading],
            method=[Estimating],
            **_STAGE,
        ),
        "mcp": _stage("MCP scores of stored weights", Paths),
        "capacity": _stage("path capacities of stored weights", Paths),
        "ensemble": _stage(
            "an ensemble of stored weights, given or fitted",
            Mixing,
            TruthReading,
            Files.records("grid"),
        ),
        "family": _stage(
            "R2, R3, R4, M4 and M4Z in one pass, each to its own file",
            _without(Mixing.records(), "stouffer"),
            TruthReading,
            needs_output=True,
        ),
        "stouffer": _stage("Stouffer's transform of stored scores"),
        "clr": _stage("CLR of stored weights"),
        "dpi": _stage("ARACNE's pruning of stored weights", Pruning),
        "mrnet": _stage("MRNET of stored weights"),
        "convert": Command(
            "write a matrix as MCPNet's HDF5, CSV, TSV or .exp",
            "data",
            needs_output=True,
            output=[_OUTPUT],
            input=[Reading],
        ),
        "simulate": Command(
            "simulate expression with its true network",
            needs_output=True,
            output=[Files.records("output", "truth_output")],
            model=[Simulating],
        ),
        "benchmark": Command(
            "compare methods by NetBenchmark's protocol",
            "data truth",
            epilog="A method is such as mcp, clr:spearman, or my_module.my_function.",
            protocol=[Comparison],
            output=[Files.records("output", "plot")],
            input=[Reading, TruthReading],
            running=[Hardware.records("threads")],
        ),
        "serve": Command(
            "start a web service that queues jobs",
            access=[Access],
            running=[Sharing],
            limits=[Limits],
            mail=[Mailing],
        ),
        "papers": Command("rerun the MCPNet and CMIP papers' experiments", "folder", size=[Papers]),
    }
