"""The commands that compute networks."""

from typing import Any

import pymcp
from pymcp.cli.outputs import Outputs, save_table, take
from pymcp.data.network import Network
from pymcp.execution.runner import Runner, running
from pymcp.messages import InputError, log

Options = dict[str, Any]
Networks = dict[str | None, Network]  # By the label that goes in the file's name.
_FUNCTIONS = {"mi": "mutual_info", "capacity": "path_capacity"}


def _infer(data: str, options: Options, outputs: Outputs, runner: Runner) -> Networks:
    from pymcp.workflows.infer import prepare, run, settle

    groupby, dry_run = options.pop("groupby", None), options.pop("dry_run", False)
    if groupby is not None and not dry_run:
        if outputs.path is None:
            raise InputError("`groupby` needs an `output`; each group's name is put into it")
        return dict(pymcp.infer_by_group(data, groupby, **options, runner=runner).items())
    job = prepare(data, settle(options)[0], runner)  # type: ignore[arg-type]
    n_sources, n_genes = len(job.sources), job.expression.n_genes
    selects = job.options["method"] in ("cmi", "aracne", "mrnet") or "fdr" in options
    outputs.check_size(
        n_sources * (n_genes - 1) // (1 + (n_sources == n_genes)), method_selects=selects
    )
    if dry_run:
        log.info("Stopping here, for `dry_run`")
        return {}
    return {None: run(job, runner)}


def _ensemble(weights: str, options: Options, grid: str | None, runner: Runner) -> Networks:
    from pymcp.workflows.methods import check_method_options, ensemble_from

    check_method_options("ensemble", options)
    if grid is None:
        return {None: ensemble_from(weights, options, runner)}
    if "known" not in options:
        raise InputError("`grid` applies only with `known`")
    fit = pymcp.fit_ensemble(weights, **options, runner=runner)
    if runner.group.rank == 0:
        save_table(fit.grid, grid)
    return {None: fit.network}


def compute(command: str, options: Options) -> None:
    resources: Any = take(options, "threads memory device comm")
    # In `infer`, --fdr is also what asks for the rates.
    outputs, grid = Outputs(options, "top top_per_regulator min_weight"), options.pop("grid", None)
    with running(resources) as runner:
        if runner.group.rank == 0:
            outputs.check(list(options.values()), grid)
        runner.group.exchange()
        source = options.pop("data" if "data" in options else "weights")
        labels = take(options, "minus_one")
        if labels and "known" in options:
            options["known"] = pymcp.read_truth(options["known"], **labels)
        networks: Networks
        if command == "infer":
            networks = _infer(source, options, outputs, runner)
        elif command == "ensemble":
            networks = _ensemble(source, options, grid, runner)
        elif command == "family":
            networks = dict(pymcp.mcp_family(source, **options, runner=runner).items())
        else:
            networks = {
                None: getattr(pymcp, _FUNCTIONS.get(command, command))(
                    source, **options, runner=runner
                )
            }
        if runner.group.rank == 0:
            for label, network in networks.items():
                outputs.write(network, label)
