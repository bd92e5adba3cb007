"""What a worker can be asked to do. Each function imports only what it needs, to start quickly."""

import json
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import pymcp
from pymcp.messages import InputError, log, time_text
from pymcp.settings.record import Options
from pymcp.version import __version__
from pymcp.web.tasks import Task

NETWORK = "network.h5"
_SHOWN = 10
_PROGRESS_EVERY = 0.5  # Seconds.


def inspect(task: Task, paths: list[str], limit: int) -> None:
    from pymcp.web.inspection import inspect_uploads

    inspect_uploads(paths, limit)


def count_gpus(task: Task) -> int:
    from pymcp.gpu.runtime import cuda

    return len(cuda.gpus) if cuda.is_available() else 0


def _progress_writer(task: Task) -> Callable[[Any], None]:
    last = 0.0

    def write(step: Any) -> None:
        nonlocal last
        if time.monotonic() - last >= _PROGRESS_EVERY:
            last = time.monotonic()
            task.write("progress", {"text": str(step), "share": step.done / max(step.total, 1)})

    return write


def _what_was_read(prepared: Any) -> Options:
    expression = prepared.expression
    has_regulators = prepared.job.genes.regulators is not None
    return {
        "method": prepared.job.method.name,
        "n_genes": expression.n_genes,
        "n_samples": expression.n_samples,
        "n_regulators": len(prepared.sources) if has_regulators else None,
        "first_genes": expression.genes[:5].tolist(),
        "first_samples": expression.samples[:5].tolist(),
        "cost": prepared.cost._asdict() | {"text": str(prepared.cost)},
        "version": __version__,
    }


def infer(
    task: Task, data: str, options: Options, hardware: Options, seconds: float, dry: bool = False
) -> Options:
    from pymcp.execution.runner import running
    from pymcp.settings.inputs import TruthReading
    from pymcp.settings.running import Resources
    from pymcp.workflows.job import Job
    from pymcp.workflows.prepare import load, prepare
    from pymcp.workflows.run import run

    task.write("progress", {"text": "Reading the files"})
    if labels := TruthReading.of(options).in_effect():
        options["known"] = pymcp.read_truth(options["known"], **labels)
    # A job that resumes on another device, or in another release, can't use its earlier tiles.
    checkpoint = task.folder / "checkpoint" / f"{__version__}-{hardware['device']}"
    job = Job.of(options | {"checkpoint": checkpoint})
    with running(Resources.of(hardware | {"on_progress": _progress_writer(task)})) as runner:
        prepared = prepare(partial(load, data, job, runner), job, runner)
        # The estimate is rough, and is for processors.
        if runner.gpu is None and prepared.cost.seconds > 2 * seconds:
            raise InputError(
                f"this job would take about {time_text(prepared.cost.seconds)}, and this service's "
                f"limit is {time_text(seconds)}; give `regulators`, or fewer `genes`"
            )
        summary = _what_was_read(prepared) | {"device": hardware["device"]}
        if dry:
            return summary
        task.write("summary", summary)
        network = run(prepared, runner)
        task.write("progress", {"text": "Saving the network"})
        network.write(task.folder / NETWORK)
        best = json.loads(network.edges(_SHOWN).to_json(orient="split", index=False))
    log.info("Finished")
    return summary | {"directed": network.directed, "best_edges": best}


def export(task: Task, network: str, output: str, format: str, choice: Options) -> None:
    pymcp.read_network(network).write(output, format, **choice)


def report(task: Task, network: str, output: str, title: str) -> None:
    pymcp.report(network, output, title=title)


def example(task: Task) -> dict[str, str]:
    data = pymcp.simulate(n_genes=200, n_samples=150)
    return {
        "expression": data.expression.T.to_csv(sep="\t", float_format="%.4g"),
        "regulators": "".join(f"{name}\n" for name in data.regulators),
    }
