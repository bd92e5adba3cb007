"""The commands that read, judge, convert or simulate, each named as it is typed."""

import logging
import pkgutil
import sys
from itertools import chain
from pathlib import Path
from typing import Any

import pymcp
from pymcp.cli.options import Papers
from pymcp.cli.outputs import (
    Outputs,
    check_outputs,
    check_plot,
    check_tables,
    save_plot,
    save_table,
    take,
)
from pymcp.execution.runner import running
from pymcp.io.write import check_expression_path, write_expression
from pymcp.messages import InputError, at_least, log
from pymcp.methods import METHODS
from pymcp.networks.network import Network
from pymcp.settings.edges import Direction, EdgeChoice
from pymcp.settings.inputs import TruthReading
from pymcp.settings.running import Resources


def open_network(path: str, directed: bool | None = None) -> Network:
    """Read within a run, whose scratch disk takes the numbers of a text matrix that don't fit."""
    with running(Resources()):
        return pymcp.read_network(path, directed=directed)


def evaluate(network: str, truth: str, curves: str | None = None, **options: Any) -> None:
    check_tables(curves)
    check_outputs([curves], [network, truth, *options.values()])
    known = pymcp.read_truth(truth, **take(options, TruthReading.records()))
    result = pymcp.evaluate(open_network(network, options.get("directed")), known, **options)
    for name, value in result.summary().items():
        print(f"{name}\t{value:.6g}" if isinstance(value, float) else f"{name}\t{value}")
    if curves is not None:
        save_table(result.pr_curve.assign(fpr=result.roc_curve["fpr"].to_numpy()[1:]), curves)


def edges(network: str, directed: bool | None = None, **options: Any) -> None:
    outputs = Outputs(options, EdgeChoice.records())
    outputs.check([network])
    outputs.write(open_network(network, directed=directed))


def report(network: str, output: str, **options: Any) -> None:
    inputs = [value for name, value in options.items() if name != "title"]
    check_outputs([output], [network, *inputs])
    labels = take(options, TruthReading.records())
    if "truth" in options:
        options["truth"] = pymcp.read_truth(options["truth"], **labels)
    directed = take(options, Direction.records())
    options.setdefault("title", Path(network).name)
    pymcp.report(open_network(network, **directed), output, **options)
    log.info(f"Wrote {output}")


def explain(network: str, directed: bool | None = None, **options: Any) -> None:
    print(pymcp.explain(open_network(network, directed=directed), **options))


def diff(first: str, second: str, output: str | None = None, **options: Any) -> None:
    check_tables(output)
    check_outputs([output], [first, second])
    directed = take(options, Direction.records())
    networks = (open_network(path, **directed) for path in (first, second))
    save_table(pymcp.differential_edges(*networks, **options), output)


def convert(data: str, output: str, **options: Any) -> None:
    from pymcp.networks.reading import holds_network

    check_expression_path(output)
    check_outputs([output], [data, *options.values()])
    if holds_network(data):
        network = pymcp.read_network(data)
        write_expression(pymcp.Expression(network.scores, network.sources, network.targets), output)
    else:
        with running(Resources()):  # Values that don't fit then go to the scratch disk.
            write_expression(pymcp.read_expression(data, **options), output)


def simulate(output: str, truth_output: str | None = None, **options: Any) -> None:
    check_expression_path(output)
    check_tables(truth_output)
    check_outputs([output, truth_output], list(options.values()))
    simulation = pymcp.simulate(**options)
    with running(Resources()):
        write_expression(pymcp.read_expression(simulation.expression), output)
    if truth_output is not None:
        save_table(simulation.truth, truth_output)


def _method(name: str) -> Any:
    """Read ``method``, ``method:estimator`` or ``module.function``."""
    method, _, estimator = name.partition(":")
    if method in METHODS or "." not in name:
        return {"method": method, "estimator": estimator or None}
    sys.path.append(".")
    try:
        return pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"can't load the method {name!r}: {error}") from error


def benchmark(
    data: str, truth: str, output: str | None = None, plot: str | None = None, **options: Any
) -> None:
    check_tables(output)
    check_outputs([output, plot], [data, truth, *options.values()])
    check_plot(plot)
    if "methods" in options:
        options["methods"] = {name: _method(name) for name in options["methods"]}
    result = pymcp.benchmark(
        data, pymcp.read_truth(truth, **take(options, TruthReading.records())), **options
    )
    print(markdown(result.summary()), markdown(result.compare()), sep="\n\n")
    if output is not None:
        save_table(result.table, output)
    if plot is not None:
        save_plot(lambda ax: pymcp.pl.benchmark(result, ax=ax), plot)


def markdown(table: Any) -> str:
    rows = [table.columns, ["---"] * table.shape[1], *table.itertuples(index=False)]
    cells = (
        [f"{cell:.4f}" if isinstance(cell, float) else str(cell) for cell in row] for row in rows
    )
    return "\n".join(f"| {' | '.join(row)} |" for row in cells)


def papers(folder: str, **options: Any) -> None:
    from pymcp.papers import cmip, mcpnet

    size = Papers.of(options)
    with at_least(logging.WARNING):
        for title, table in chain(
            cmip.tables(Path(folder)), mcpnet.tables(Path(folder), size.replicates, size.repeats)
        ):
            print(f"### {title}\n\n{markdown(table)}\n", flush=True)
