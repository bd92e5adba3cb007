"""The service's requests, against a real server."""

import bz2
import gzip
import io
import subprocess
import sys
import zipfile
from pathlib import Path

import h5py
import numpy as np
import pytest
from serving import TOKEN, Server

import pymcp
from pymcp.methods import METHODS
from pymcp.settings.record import Setting
from pymcp.settings.rules import ANYTHING
from pymcp.web.fields import command_for, kind_of, read_options

pytestmark = pytest.mark.needs("fastapi")
ADA = "the-token-of-a-member"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("service")
    (folder / "members").write_text(f"# The lab\nAda L\t{ADA}\n")
    limits = "--max-upload", "2M", "--max-unpacked", "5M"
    with Server(folder / "data", "--members", folder / "members", *limits) as server:
        yield server


@pytest.fixture(scope="module")
def table(simulation):
    return "data.tsv", simulation.expression.T.astype(float).to_csv(sep="\t").encode()


@pytest.fixture(scope="module")
def done(server, table):
    return server.wait(server.submit(table))


def refusal(answer, status=422):
    assert answer.status_code == status, answer.text
    return answer.json()["detail"]


def test_every_method_gives_the_edges_of_the_command_line(server, table, cli):
    jobs = {method: server.submit(table, {"method": method}) for method in METHODS}
    for method, job_id in jobs.items():
        assert server.wait(job_id)["error"] is None
        cli(f"infer data.tsv --method {method} -o edges.tsv")
        assert server.api.get(f"/api/jobs/{job_id}/edges").text == Path("edges.tsv").read_text()


def test_the_command_reproduces_a_previewed_job(server, table, simulation, folder):
    name = "-a b'; $(c) <i>.tsv"
    Path(name).write_bytes(table[1])
    lines = (f"{each},{'ab'[n % 2]},{n}\n" for n, each in enumerate(simulation.expression.index))
    Path("c.csv").write_text("sample,batch,age\n" + "".join(lines))
    options = {"regulators": list(simulation.regulators), "covariates": "batch", "top": "60"}
    further = {"covariates": "c.csv", "known": "truth.tsv"}
    files = {each: (file, Path(file).read_bytes()) for each, file in further.items()}
    preview = server.post((f"../{name}", table[1]), options, path="previews", **files).json()
    assert (preview["summary"]["n_genes"], preview["summary"]["n_samples"]) == (40, 90)
    assert "'batch'" in preview["log"]
    assert preview["id"] not in server.api.get("/api/jobs").text
    server.api.post(f"/api/previews/{preview['id']}/start").raise_for_status()
    job = server.wait(preview["id"])
    assert str(server.folder) not in str(job)
    define = f'pymcp() {{ "{sys.executable}" -m pymcp "$@"; }}\n'
    subprocess.run(["sh", "-ec", define + job["command"]], check=True)
    Path("served.h5").write_bytes(
        server.api.get(f"/api/jobs/{job['id']}/edges?format=network").content
    )
    served = pymcp.read_network("served.h5").edges()
    assert len(served) == 60
    assert served.equals(pymcp.read_network("network.h5").edges())


def test_downloads(server, done, cli):
    cli("infer data.tsv -o net.h5")
    for format, file in [("csv", "e.csv"), ("dream", "e.tsv --format dream")]:
        cli(f"edges net.h5 --top 7 -o {file}")
        answer = server.api.get(f"/api/jobs/{done['id']}/edges?top=7&format={format}")
        assert answer.content == Path(file.split()[0]).read_bytes()
    edges = f"/api/jobs/{done['id']}/edges"
    assert "at least 1" in refusal(server.api.get(f"{edges}?top=0"))
    assert "format" in refusal(server.api.get(f"{edges}?format=../x"))
    assert "holds every pair" in refusal(server.api.get(f"{edges}?format=matrix&top=3"))


def test_a_bad_file_fails_alone_and_is_removed(server):
    job = server.wait(server.submit(("bad <b>.csv", b"gene,a,b,c\nx,1,2,3\ny,1,two,3\n")))
    assert job["status"] == "failed"
    assert job["error"].startswith("bad <b>.csv: ")
    assert "\n" not in job["error"]
    refusal(server.api.get(f"/api/jobs/{job['id']}/edges"), 409)
    assert server.api.delete(f"/api/jobs/{job['id']}?only_cancel=true").json()["status"] == "failed"
    assert server.api.delete(f"/api/jobs/{job['id']}").json()["status"] == "removed"
    refusal(server.api.get(f"/api/jobs/{job['id']}"), 404)
    assert not (server.folder / "jobs" / job["id"]).exists()


def test_who_is_answered(server, done):
    job = f"/api/jobs/{done['id']}"
    for token, status in [(None, 401), ("wrong", 401), (ADA, 404)]:
        with server.client(token) as api:
            for path in (job, f"{job}/edges", f"{job}/report", f"{job}/edges?key=wrong"):
                refusal(api.get(path), status)
            refusal(api.delete(job), status)
    with server.client(ADA) as api:
        assert api.get("/api/jobs").json() == []
    with server.client(None) as api:
        refusal(server.post(b"", api=api), 401)
        assert api.get(f"{job}/edges?format=network&key={done['key']}").status_code == 200
        refusal(api.delete(f"{job}?key={done['key']}"), 401)
    refusal(server.api.get(job, headers={"Origin": "http://other.example"}), 403)
    refusal(server.api.get(job, headers={"Host": "other.example"}), 403)
    assert server.url.startswith("http://127.0.0.1:")
    assert not (server.folder / "jobs").stat().st_mode & 0o077


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"checkpoint": "somewhere"}, "no option"),
        ({"threads": 99}, "no option"),
        ({"regulators": "regulators.txt"}, "uploaded file"),
        ({"known": {"pandas.DataFrame": {}}}, "uploaded file"),
        ({"covariates": "/some/file"}, "can't name a path"),
        ({"covariates": ["a/../../lock"]}, "can't name a path"),
        ({"size_factors": ["./~/file"]}, "can't name a path"),
        ({"layer": "C:file"}, "can't name a path"),
        ({"top": "many"}, "whole number"),
        ({"min_weight": 10**400}, "a number"),
        ({"method": "mi", "path_length": 3}, "does not apply"),
        ([1], "JSON object"),
    ],
)
def test_refused_options(server, options, cause):
    assert cause in refusal(server.post(b"x", options))


def test_options_come_from_the_records():
    for annotation in (object, Path | None, str | Path):
        assert kind_of(Setting("new", annotation, None, "", ANYTHING)) == "file"
    options = read_options('{"covariates": "CD4/CD8, age", "header": false, "use_raw": false}')
    assert command_for(options, {"expression": "e"}).endswith(
        "--covariates CD4/CD8,age --no-header -o network.h5"
    )


def hdf5(kind, folder):
    """Make a file that needs another of our own, or that is far larger than it looks."""
    other = folder / "other.h5"
    with h5py.File(folder / "upload.h5", "w") as file:
        group = file.create_group("layers")
        if kind == "link":
            group["X"] = h5py.ExternalLink(other, "X")
        elif kind == "external":
            group.create_dataset("X", (4,), "f4", external=[(other, 0, 16)])
        elif kind == "virtual":
            layout = h5py.VirtualLayout((4,), "f4")
            layout[:] = h5py.VirtualSource(other, "X", (4,))
            group.create_virtual_dataset("X", layout)
        elif kind == "hidden":
            unnamed = file.create_group(None)
            unnamed["itself"] = unnamed
            group.attrs["categories"] = unnamed.create_dataset("X", data=np.ones(2)).ref
        else:
            group.create_dataset("X", (10**6, 10**6), "f4", chunks=(9, 9))
    return (folder / "upload.h5").read_bytes()


@pytest.mark.parametrize("kind", ["link", "external", "virtual", "hidden"])
def test_uploads_that_refer_elsewhere(server, table, kind, tmp_path):
    answer = server.post(table, known=("k.h5", hdf5(kind, tmp_path)))
    assert refusal(answer).startswith("k.h5: 'layers")
    assert "an upload must not" in refusal(answer)


def test_limits_of_size(server, tmp_path):
    large = b"0," * 3_000_000
    workbook = io.BytesIO()
    with zipfile.ZipFile(workbook, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", large)
    matrix = b"%%MatrixMarket matrix coordinate real general\n9 9 4000000000\n1 1 1\n"
    packed = gzip.compress(large), bz2.compress(large), workbook.getvalue()
    for upload in (*packed, hdf5("large", tmp_path), matrix, gzip.compress(matrix)):
        assert "limit of 5 MB" in refusal(server.post(upload))
    assert "limit of 2 MB" in refusal(server.post(large), 413)
    assert not list((server.folder / "pymcp-scratch").iterdir())


def test_containers_are_read(server, simulation, tmp_path):
    import anndata
    from scipy.io import mmwrite

    data = simulation.expression
    obs = data[[]].assign(batch=["a", "b"] * 45)
    anndata.AnnData(data.to_numpy(), obs, data.T[[]]).write_h5ad(tmp_path / "a.h5ad")
    mmwrite(tmp_path / "m.mtx", data.to_numpy().T)
    names = {"genes_file": data.columns, "samples_file": data.index}
    companions = {field: "\n".join(each).encode() for field, each in names.items()}
    matrix = gzip.compress((tmp_path / "m.mtx").read_bytes())
    annotated = server.submit((tmp_path / "a.h5ad").read_bytes(), {"covariates": ["batch"]})
    assert server.wait(server.submit(matrix, **companions))["summary"]["n_genes"] == 40
    assert "Conditioning on 'batch'" in server.wait(annotated)["log"]


def test_schemathesis_finds_no_server_error(server, done, tmp_path):
    (tmp_path / "schemathesis.toml").write_text(
        f'[[operations]]\ninclude-method = "GET"\nparameters = {{ id = "{done["id"]}" }}\n'
    )
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{server.url}/openapi.json"]
    command += ["--checks=not_a_server_error", "--max-examples=5", "--seed=1"]
    command += ["--phases=examples,fuzzing", "--suppress-health-check=all", "--request-timeout=120"]
    command += ["--header", f"Authorization: Bearer {TOKEN}"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
