"""The commands that compute networks."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import pymcp
from pymcp.cli.commands import BY_SCORE
from pymcp.cli.outputs import Outputs, save_table, take
from pymcp.execution.processes import Processes, joined
from pymcp.execution.runner import Runner, running
from pymcp.io.write import WHOLE_FORMATS
from pymcp.messages import InputError
from pymcp.networks.network import Network
from pymcp.networks.selection import BYTES_PER_EDGE, check_room_for_edges
from pymcp.settings.edges import Selection
from pymcp.settings.inputs import TruthReading
from pymcp.settings.record import Options
from pymcp.settings.running import Resources

if TYPE_CHECKING:
    from pymcp.workflows.prepare import Prepared

_FUNCTIONS = {"mi": "mutual_info", "capacity": "path_capacity"}


class Computation:
    """A command's run. Under MPI, only the first rank touches the outputs."""

    def __init__(self, options: Options, processes: Processes) -> None:
        self.options = options
        self.processes = processes
        self.outputs = Outputs(options, BY_SCORE)
        self.grid = options.pop("grid", None)
        self.inputs = list(options.values())
        self.source = options.pop("data" if "data" in options else "weights")
        self.check([None])
        if (labels := take(options, TruthReading.records())) and "known" in options:
            options["known"] = pymcp.read_truth(options["known"], **labels)
        processes.exchange()  # No rank may start a run that another has failed before.

    def check(self, labels: Iterable[str | None]) -> None:
        if self.processes.rank == 0:
            self.outputs.check(self.inputs, self.grid, labels=labels)
        # The check settles the format, by which every rank plans its memory.
        self.outputs.format = self.processes.exchange(self.outputs.format)[0]

    def write(self, network: Network, label: str | None = None) -> None:
        if self.processes.rank == 0:
            self.outputs.write(network, label)

    def infer(self) -> None:
        from pymcp.workflows.job import Job
        from pymcp.workflows.prepare import Loader, group_loaders, load, prepare
        from pymcp.workflows.run import run

        groupby, is_dry = self.options.get("groupby"), self.options.get("dry_run")
        if groupby is not None and self.outputs.path is None and not is_dry:
            raise InputError("`groupby` needs an `output`; each group's name is put into it")
        job = Job.of(self.options)
        selects = job.method.selects or job.selection.fdr is not None
        with running(Resources.of(self.options)) as runner:
            self.processes = runner.processes  # All ranks must wait in the same place.
            loaders: dict[Any, Loader] = {None: partial(load, self.source, job, runner)}
            if groupby is not None:
                loaders = group_loaders(self.source, groupby, job, runner)
                self.check(loaders)
            for label, loader in loaders.items():
                prepared = prepare(loader, job, runner)
                n_genes = prepared.expression.n_genes
                self.outputs.check_size(selects, job.n_pairs(len(prepared.sources), n_genes))
                if not selects:
                    self._check_room_for_selection(prepared, runner)
                if not is_dry:
                    self.write(run(self._cut_if_few(prepared, runner), runner), label)
                elif self.processes.rank == 0:
                    print(prepared.cost if label is None else f"{label}: {prepared.cost}")

    def _check_room_for_selection(self, prepared: Prepared, runner: Runner) -> None:
        """Refuse, before the work, more edges than a file that is written whole has room for."""
        selection = Selection.of(self.outputs.selection)
        is_whole = self.outputs.format in WHOLE_FORMATS or self.outputs.relations is not None
        job = replace(prepared.job, selection=selection)
        if not is_whole or selection.min_weight is not None or job.genes.candidates is not None:
            return
        n_sources, n_genes = len(prepared.sources), prepared.expression.n_genes
        # Both genes of an undirected edge may choose it.
        may_coincide = selection.top_per_regulator is not None and n_sources == n_genes
        fewest = (job.most_edges(n_sources, n_genes) or 0) // (1 + may_coincide)
        room = runner.storage.budget - runner.storage.baseline
        check_room_for_edges(fewest, room, is_all=not may_coincide)

    def _cut_if_few(self, prepared: Prepared, runner: Runner) -> Prepared:
        """Let the job itself choose edges that are few enough to hold. Others go out in pieces."""
        job = replace(prepared.job, selection=Selection.of(self.options | self.outputs.selection))
        n_edges = job.most_edges(len(prepared.sources), prepared.expression.n_genes)
        is_few = n_edges is not None and n_edges * BYTES_PER_EDGE < runner.storage.spare_bytes()
        return replace(prepared, job=job) if is_few else prepared

    def ensemble(self) -> None:
        from pymcp.methods.ensemble import Mixing

        if Mixing.of(self.options).known is None:
            if self.grid is not None:
                raise InputError("`grid` applies only with `known`")
            self.options.pop("seed", None)  # Only a fit draws anything.
            self.stage("ensemble")
            return
        fit = pymcp.fit_ensemble(self.source, **self.options)
        self.write(fit.network)
        if self.grid is not None and self.processes.rank == 0:
            save_table(fit.grid, self.grid)

    def family(self) -> None:
        networks = pymcp.mcp_family(self.source, **self.options)
        self.check(networks)
        for label, network in networks.items():
            self.write(network, label)

    def stage(self, name: str) -> None:
        function = getattr(pymcp, _FUNCTIONS.get(name, name))
        self.write(function(self.source, **self.options))


def compute(name: str, options: Options) -> None:
    with joined(options.get("comm")) as processes:
        computation = Computation(options, processes)
        getattr(computation, name, partial(computation.stage, name))()
