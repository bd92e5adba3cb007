"""Running a job that has been prepared."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from pymcp.association.correlation import correlate, pair_correlations
from pymcp.data.truth import Truth
from pymcp.execution.checkpoint import Checkpoint
from pymcp.execution.runner import Runner
from pymcp.messages import counted, log
from pymcp.networks.network import Network
from pymcp.networks.sparse import sparse_matrices, stored_pairs
from pymcp.settings.as_json import to_json
from pymcp.settings.record import Options, Settings
from pymcp.version import __version__
from pymcp.workflows.differential import excess_kurtosis
from pymcp.workflows.digests import digest_of
from pymcp.workflows.prepare import Prepared
from pymcp.workflows.priors import with_priors
from pymcp.workflows.stability import edge_stability

# One pair's correlation alone takes about as long as 30 in a matrix.
_FEW_EDGES = 1 / 30


def _deciding(settings: Settings) -> Options:
    """Give the settings that the scores depend on, with known edges as their digest."""
    records, deciding = settings.records(), {}
    for name, value in settings.in_effect().items():
        if isinstance(value, Truth):
            deciding[name] = digest_of(value.genes, value.regulators, value.targets, value.labels)
        elif records[name].changes_scores:
            deciding[name] = value
    return deciding


def _open_checkpoint(prepared: Prepared, runner: Runner) -> Checkpoint:
    job, expression = prepared.job, prepared.expression
    of_data = [expression.genes, expression.samples]
    if expression.conditioning:
        of_data += expression.conditioning.covariates.values()
    described = {
        "method": job.method.name,
        **_deciding(job.settings),
        **_deciding(job.stability),
        "fdr": job.gives_fdr,
        "support": job.preparing.min_detected != 0,
        "gpu": runner.gpu is not None,
        "data": prepared.digest + digest_of(*of_data),
        "normalize": job.preparing.normalize == "never",
        **{name: prepared.facts.get(name) for name in ("input_unit", "min_detected")},
        "regulators": digest_of(prepared.sources),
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


def _describing_layers(
    prepared: Prepared, has_fdr: bool, runner: Runner
) -> Iterator[tuple[str, Any]]:
    """Yield, one after another, the matrices that describe edges but don't rank them."""
    job, expression, sources = prepared.job, prepared.expression, prepared.sources
    if job.gives_fdr and not has_fdr:
        from pymcp.association.significance import pair_fdr, rank_correlations

        yield "fdr", pair_fdr(rank_correlations(expression, sources, runner), runner)
    if job.stability.stability:
        yield "stability", edge_stability(expression, sources, job, runner)


def _with_correlations(network: Network, prepared: Prepared, runner: Runner) -> Network:
    expression, sources = prepared.expression, prepared.sources
    if network.correlation is not None:
        return network
    if network.n_held > _FEW_EDGES * network.n_pairs:
        return network.with_layer("correlation", correlate(expression, sources, runner, np.float16))
    rows, columns = stored_pairs(network.scores)
    values = pair_correlations(expression, sources[rows], columns, runner)
    return replace(
        network, **sparse_matrices(network.shape, (rows, columns), {"correlation": values})
    )


def run(prepared: Prepared, runner: Runner) -> Network:
    job, expression, sources = prepared.job, prepared.expression, prepared.sources
    if job.checkpointing.checkpoint is not None:
        runner.keep_in(_open_checkpoint(prepared, runner))
    network = job.score(expression, sources, runner)
    parameters = _parameters(prepared, network)
    if job.cuts_early:  # The dense matrices go before any more are made.
        network = replace(network, parameters=network.parameters | prepared.facts)  # For the log.
        network = with_priors(network, expression, sources, job, runner)
        network = network.select(**job.selection.in_effect())
    for name, matrix in _describing_layers(prepared, network.fdr is not None, runner):
        network = network.with_layer(name, matrix)
        del matrix
    network = _with_correlations(network, prepared, runner)
    if runner.checkpoint is not None:
        reused = sum(runner.processes.exchange(runner.checkpoint.reused))
        if reused:
            log.info(f"Took {counted(reused, 'finished tile')} from the checkpoint")
    network = replace(network, parameters=parameters | network.selection.in_effect())
    if job.cuts_early:
        return network
    network = with_priors(network, expression, sources, job, runner)
    return network.select(**job.selection.in_effect()) if job.selection.cuts_by_score else network
