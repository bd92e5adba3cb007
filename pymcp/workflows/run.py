"""Running a job that has been prepared."""

import hashlib
import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from pymcp.association.correlation import correlate
from pymcp.data.truth import Truth
from pymcp.execution.checkpoint import Checkpoint
from pymcp.execution.runner import Runner
from pymcp.messages import counted, log
from pymcp.networks.network import Network
from pymcp.settings.as_json import to_json
from pymcp.settings.record import Options, Settings
from pymcp.version import __version__
from pymcp.workflows.differential import excess_kurtosis
from pymcp.workflows.prepare import Prepared
from pymcp.workflows.priors import with_priors
from pymcp.workflows.stability import edge_stability


def _digest(*arrays: Any) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        is_text = array.dtype == object
        digest.update("\0".join(array).encode() if is_text else np.ascontiguousarray(array).data)
    return digest.hexdigest()


def _deciding(settings: Settings) -> Options:
    """Give the settings that the scores depend on, with known edges as their digest."""
    records, deciding = settings.records(), {}
    for name, value in settings.in_effect().items():
        if isinstance(value, Truth):
            deciding[name] = _digest(value.genes, value.regulators, value.targets, value.labels)
        elif records[name].changes_scores:
            deciding[name] = value
    return deciding


def _open_checkpoint(prepared: Prepared, runner: Runner) -> Checkpoint:
    job, expression = prepared.job, prepared.expression
    places = [expression.by_gene.indices, expression.by_gene.indptr] if expression.is_sparse else []
    if conditioning := expression.conditioning:
        places += [conditioning.design.data, conditioning.design.indices]
    described = {
        "method": job.method.name,
        **_deciding(job.settings),
        **_deciding(job.stability),
        "fdr": job.gives_fdr,
        "support": job.preparing.min_detected != 0,
        "gpu": runner.gpu is not None,
        "data": _digest(expression.stored, *places, expression.genes),
        "regulators": _digest(prepared.sources),
        "version": __version__,
    }
    description = to_json(json.loads(to_json(described), parse_int=float))  # So that 0 is 0.0.
    folder = Path(job.checkpointing.checkpoint)
    if "group" in prepared.facts:
        folder /= hashlib.sha256(prepared.facts["group"].encode()).hexdigest()[:12]
    return Checkpoint(folder, description, writes=runner.processes.rank == 0)


def _parameters(prepared: Prepared, network: Network) -> Options:
    """Say how a network was made. What the method chose for itself has the last word."""
    job = prepared.job
    own = {name: value for name, value in job.settings.in_effect().items() if name != "known"}
    reading = {"layer": job.reading.layer, "use_raw": job.reading.use_raw}
    reading["missing"] = job.reading.missing != "error" and job.reading.missing
    parameters = own | network.parameters | prepared.facts | job.stability.in_effect()
    parameters |= {name: value for name, value in reading.items() if value}
    parameters["excess_kurtosis"] = excess_kurtosis(prepared.expression)
    if prepared.expression.conditioning:
        parameters["n_free_samples"] = prepared.expression.n_free_samples
    if job.selection.fdr is not None:
        parameters["fdr"] = job.selection.fdr
    # As they will be when they are read back from a file.
    return json.loads(to_json(parameters | {"pymcp_version": __version__}))


def run(prepared: Prepared, runner: Runner) -> Network:
    job, expression, sources = prepared.job, prepared.expression, prepared.sources
    if job.checkpointing.checkpoint is not None:
        runner.keep_in(_open_checkpoint(prepared, runner))
    network = job.score(expression, sources, runner)
    added: Options = {}
    if job.gives_fdr:
        from pymcp.association.significance import pair_fdr, rank_correlations

        added["fdr"] = pair_fdr(rank_correlations(expression, sources, runner), runner)
    if job.stability.stability:
        added["stability"] = edge_stability(expression, sources, job, runner)
    if network.correlation is None:
        added["correlation"] = correlate(expression, sources, runner, np.float16)
    if runner.checkpoint is not None:
        reused = sum(runner.processes.exchange(runner.checkpoint.reused))
        if reused:
            log.info(f"Took {counted(reused, 'finished tile')} from the checkpoint")
    network = replace(network, **added, parameters=_parameters(prepared, network))
    network = with_priors(network, expression, sources, job, runner)
    return network.select(**job.selection.in_effect()) if job.selection.cuts_by_score else network
