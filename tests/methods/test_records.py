"""A method's record, and the settings of a job, are all that the interfaces need."""

import dataclasses
import inspect
import pydoc
import threading

import numpy as np
import pandas as pd
import pytest
from methods import lagged

import pymcp
from pymcp.cli.commands import commands
from pymcp.methods import METHODS, register
from pymcp.settings.public import describe_again
from pymcp.workflows.job import Job, job_records


@pytest.fixture
def toy():
    register(lagged.METHOD)
    yield
    del METHODS["lagged"]
    describe_again()


def lagged_by_hand(data, lag):
    values = (data - data.mean()).to_numpy(float)
    return np.abs(values[:-lag].T @ values[lag:]) * (1 - np.eye(data.shape[1]))


@pytest.mark.usefixtures("toy")
def test_a_new_method_from_python(data, tmp_path, caplog):
    network = pymcp.infer(data, method="lagged", lag=2, checkpoint=tmp_path)
    np.testing.assert_allclose(network.scores, lagged_by_hand(data, 2), atol=1e-3)
    assert network.directed
    assert len(network.edges()) == 40 * 39
    assert (network.parameters["method"], network.parameters["lag"]) == ("lagged", 2)
    top = pymcp.infer(data, method="lagged", lag=2, checkpoint=tmp_path, top=5)
    assert "finished tiles from the checkpoint" in caplog.text
    assert top.scores.nnz == 5
    assert inspect.signature(pymcp.tl.infer).parameters["lag"].default == 1
    for text in ("For lagged: How many samples later", lagged.METHOD.summary, "'lagged'}"):
        assert text in pymcp.infer.__doc__
    one, ten = (pymcp.dry_run(data, method="lagged", lag=lag).seconds for lag in (1, 10))
    assert ten == pytest.approx(10 * one, rel=1e-3)
    for options, message in [
        ({"method": "lagged", "checkpoint": tmp_path}, "another job .*lag"),
        ({"method": "lagged", "lag": 0}, "`lag` must be a whole number"),
        ({"method": "lagged", "fdr": 0.1}, "no null"),
        ({"lag": 2}, "only to lagged"),
    ]:
        with pytest.raises(pymcp.InputError, match=message):
            pymcp.infer(data, **options)


@pytest.mark.usefixtures("toy")
def test_a_new_method_from_the_command_line(cli, data):
    shown = " ".join(cli("infer --help").out.split())
    assert "--lag N For lagged: How many samples later a target responds. Default: 1." in shown
    assert lagged.METHOD.summary in shown
    command = "infer data.tsv --method lagged --lag 3 -o a.h5 --checkpoint saved"
    assert "of memory, about" in cli(f"{command} --dry-run --quiet").out
    cli(command)
    assert "from the checkpoint" in cli(command).err
    network = pymcp.read_network("a.h5")
    np.testing.assert_allclose(network.scores, lagged_by_hand(data, 3), atol=1e-3)
    assert network.directed
    assert not np.allclose(network.scores, network.scores.T)


@pytest.mark.parametrize("method", METHODS)
def test_records_describe_their_networks(data, method):
    network = pymcp.infer(data, method=method)
    assert network.directed == METHODS[method].directed
    assert network.has_selection == METHODS[method].selects


def test_the_command_line_offers_every_option_of_a_job():
    assert job_records().keys() <= commands()["infer"].records.keys()


@pytest.mark.parametrize("method", METHODS)
def test_a_spelled_out_default_is_the_same_job(data, method, tmp_path, caplog):
    spelled_out = Job.of({"method": method}).options()
    assert Job.of(spelled_out) == Job.of({"method": method})
    pymcp.infer(data, method=method, checkpoint=tmp_path)
    n_tiles = len(list(tmp_path.glob("*.tile")))
    as_typed = {
        k: int(v) if v in (0, 2e11) and type(v) is float else v for k, v in spelled_out.items()
    }
    pymcp.infer(data, checkpoint=tmp_path, **as_typed)
    assert f"Took {n_tiles} finished" in caplog.text


def test_a_job_is_frozen_and_survives_json(data, simulation, tmp_path):
    options = {"method": "ensemble", "step": 0.5, "top": np.int64(9), "checkpoint": tmp_path}
    options |= {"known": simulation.truth, "regulators": simulation.truth["regulator"]}
    job = Job.of(options | {"genes": set(data.columns)})
    with pytest.raises(dataclasses.FrozenInstanceError):
        job.settings.step = 1
    again = Job.from_json(job.to_json())
    assert again.to_json() == job.to_json()
    pd.testing.assert_frame_equal(
        pymcp.infer(data, **again.options()).edges(), pymcp.infer(data, **options).edges()
    )


def test_none_is_always_the_default(data, simulation):
    assert pymcp.mutual_info(data, estimator=None).parameters["estimator"] == "adaptive"
    assert pymcp.mcp(data.corr(), None).parameters["path_length"] == 4
    assert pymcp.simulate(40, 90, seed=1, perturbation=None).expression.equals(data)
    with pytest.raises(pymcp.InputError, match="missing"):
        pymcp.read_expression(data.mask(data > 9), missing=None)
    areas = [
        pymcp.benchmark(data, simulation.truth, "mi", n_samples=30, noise_type=kind).table["aupr"]
        for kind in (None, "normal", "lognormal")
    ]
    assert areas[0].equals(areas[1])
    assert not areas[0].equals(areas[2])


def test_a_mistyped_keyword_is_refused(data, tmp_path):
    network = pymcp.infer(data, method="mi")
    with pytest.raises(TypeError, match="'topp'; did you mean 'top'"):
        network.write(tmp_path / "a.h5", topp=None)
    assert not (tmp_path / "a.h5").exists()
    for call in (network.to_networkx, lambda **given: pymcp.infer(data, **given)):
        with pytest.raises(TypeError, match="unexpected keyword"):
            call(runner=None)


def test_a_path_length_has_a_limit(data):
    for call in (
        lambda **given: pymcp.dry_run(data, method="ensemble", **given),
        lambda **given: pymcp.mcp(data.corr(), **given),
    ):
        with pytest.raises(pymcp.InputError, match="from 2 to 1,000"):
            call(path_length=10**8)


def test_progress_is_reported_and_a_run_can_be_cancelled(data):
    steps, cancel = [], threading.Event()
    pymcp.infer(data, method="mcp", stability=3, on_progress=steps.append, verbose=False)
    finished = [step.stage for step in steps if step.done == step.total]
    assert finished.count("Paths of length 4") == finished.count("Subsamples") == 1
    with pytest.raises(pymcp.Cancelled):
        pymcp.infer(data, stability=10_000, cancel=cancel, on_progress=lambda _: cancel.set())


def public_functions():
    for module in (pymcp, pymcp.tl, pymcp.pl):
        names = getattr(module, "__all__", ["infer", "get_network", "activity", "modules"])
        yield from filter(inspect.isfunction, (getattr(module, name) for name in names))
    for name in ("edges", "select", "edges_for", "to_networkx", "write", "regulons", "renamed"):
        yield getattr(pymcp.Network, name)
    yield from (pymcp.Modules.hubs, pymcp.Modules.traits)


@pytest.mark.parametrize("function", list(public_functions()), ids=lambda each: each.__qualname__)
def test_help_is_complete(function):
    text = pydoc.render_doc(function, renderer=pydoc.plaintext)
    headings = [line.strip().partition(" :")[0] for line in text.splitlines()]
    described = {name for line in headings for name in line.split(", ")}
    assert {"Parameters", "Returns", "Examples"} <= described
    for parameter in inspect.signature(function).parameters.values():
        assert parameter.kind != parameter.VAR_KEYWORD
        assert parameter.name in described | {"self"}
    assert "{options}" not in text


@pytest.mark.parametrize("function", [pymcp.infer, pymcp.tl.infer])
def test_help_has_choices_defaults_methods_and_references(function):
    text = " ".join(function.__doc__.split())
    assert "estimator : {'adaptive', 'bspline', 'pearson', 'spearman'}, default 'adaptive'" in text
    assert all(method.summary in text for method in METHODS.values())
    assert "MCPNet" in text.partition("References ----------")[2]
