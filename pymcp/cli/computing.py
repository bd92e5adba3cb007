"""The commands that compute networks."""

from collections.abc import Iterable
from functools import partial
from typing import Any, cast

import pymcp
from pymcp.cli.outputs import Outputs, save_table, take
from pymcp.data.network import Network
from pymcp.execution.runner import Runner, running
from pymcp.messages import InputError

Options = dict[str, Any]
_FUNCTIONS = {"mi": "mutual_info", "capacity": "path_capacity"}


class Command:
    """A command's run. Under MPI, only the first rank touches the outputs."""

    def __init__(self, options: Options, runner: Runner) -> None:
        self.options, self.runner = options, runner
        # In `infer`, --fdr is also what asks for the rates.
        self.outputs = Outputs(options, "top top_per_regulator min_weight")
        self.grid, self.inputs = options.pop("grid", None), list(options.values())
        self.source = options.pop("data" if "data" in options else "weights")
        self.check([None])
        if (labels := take(options, "minus_one")) and "known" in options:
            options["known"] = pymcp.read_truth(options["known"], **labels)

    def check(self, labels: Iterable[str | None]) -> None:
        if self.runner.processes.rank == 0:
            self.outputs.check(self.inputs, self.grid, labels=labels)
        # The check settles the format, by which every rank plans its memory.
        self.outputs.format = self.runner.processes.exchange(self.outputs.format)[0]

    def write(self, network: Network, label: str | None = None) -> None:
        if self.runner.processes.rank == 0:
            self.outputs.write(network, label)

    def infer(self) -> None:
        from pymcp.workflows.infer import prepare, run, settle
        from pymcp.workflows.methods import METHODS

        groupby, dry_run = self.options.pop("groupby", None), self.options.pop("dry_run", False)
        options = settle(cast(Any, self.options))[0]
        jobs: dict[Any, Any] = {None: partial(prepare, self.source, options, self.runner)}
        if groupby is not None:
            from pymcp.workflows.groups import group_jobs

            if self.outputs.path is None and not dry_run:
                raise InputError("`groupby` needs an `output`; each group's name is put into it")
            jobs = group_jobs(self.source, groupby, options, self.runner)
            self.check(jobs)
        selects = METHODS[options["method"]].selects or "fdr" in options
        for label, prepare_job in jobs.items():
            job = prepare_job(partial(self.outputs.edges_to_list, selects))
            if not dry_run:
                self.write(run(job, self.runner), label)

    def ensemble(self) -> None:
        from pymcp.workflows.methods import check_method_options, ensemble_from

        check_method_options("ensemble", self.options)
        if self.grid is None:
            self.write(ensemble_from(self.source, self.options, self.runner))
            return
        if "known" not in self.options:
            raise InputError("`grid` applies only with `known`")
        fit = pymcp.fit_ensemble(self.source, **self.options, runner=self.runner)
        self.write(fit.network)
        if self.runner.processes.rank == 0:
            save_table(fit.grid, self.grid)

    def family(self) -> None:
        networks = pymcp.mcp_family(self.source, **self.options, runner=self.runner)
        self.check(networks)
        for label, network in networks.items():
            self.write(network, label)

    def stage(self, name: str) -> None:
        function = getattr(pymcp, _FUNCTIONS.get(name, name))
        self.write(function(self.source, **self.options, runner=self.runner))


def compute(name: str, options: Options) -> None:
    with running(cast(Any, take(options, "threads memory device comm"))) as runner:
        command = Command(options, runner)
        getattr(command, name, partial(command.stage, name))()
