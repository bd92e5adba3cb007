"""No command spoils an input, writes another format than it is asked for, or hides a failure."""

import gzip
import os
import subprocess
import sys
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import io, sparse

import pymcp


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.fixture
def tenx(folder, data):
    place = Path("x/hg19")
    place.mkdir(parents=True)
    io.mmwrite(place / "matrix.mtx", sparse.coo_array(data.T.to_numpy()))
    (place / "genes.tsv").write_text("".join(f"id{gene}\t{gene}\n" for gene in data))
    (place / "barcodes.tsv.gz").write_bytes(gzip.compress("\n".join(data.index).encode()))


@pytest.mark.parametrize("source", ["x", "x/hg19", "x/hg19/matrix.mtx"])
@pytest.mark.parametrize("name", ["genes.tsv", "barcodes.tsv.gz", "features.tsv", "GENES.tsv"])
def test_the_parts_of_a_matrix_are_neither_replaced_nor_hidden(cli, tenx, source, name):
    before = files()
    for command in ("infer", "convert"):
        assert "part of the input" in cli(f"{command} {source} -o x/hg19/{name}", status=1).err
    assert files() == before


def test_companions_of_any_name_are_protected(cli, tenx):
    os.rename("x/hg19/genes.tsv", "x/hg19/rownames.txt")
    assert "part of the input" in cli("infer x -o x/hg19/rownames.txt", status=1).err


def test_a_part_that_is_a_link_protects_its_target(cli, tenx):
    os.rename("x/hg19/genes.tsv", "names.tsv")
    os.symlink("../../names.tsv", "x/hg19/genes.tsv")
    assert "part of the input" in cli("infer x -o names.tsv", status=1).err


def test_other_files_may_go_beside_a_matrix_again_and_again(cli, tenx):
    for _ in range(2):
        cli("infer x/hg19 -o x/hg19/top_genes.tsv --top 5 --checkpoint saved --relations r.tsv")
    assert len(pd.read_csv("x/hg19/top_genes.tsv")) == 5


def test_nothing_is_written_into_a_zarr_store(cli):
    Path("cells.zarr/X").mkdir(parents=True)
    Path("cells.zarr/zarr.json").write_text("{}")
    assert "part of the input" in cli("infer cells.zarr -o cells.zarr/X/a.h5", status=1).err


def test_an_input_named_from_the_home_folder_is_protected(cli, folder, monkeypatch):
    monkeypatch.setenv("HOME", str(folder))
    assert "would be lost" in cli("infer ~/data.tsv -o data.tsv", status=1).err
    assert "would be lost" in cli("infer data.tsv -o ~/data.tsv", status=1).err


@pytest.mark.parametrize(
    "command",
    [
        "report a.h5 -o y.pdf",
        "report a.h5 -o y.tsv",
        "diff a.h5 a.h5 -o y.h5",
        "evaluate a.h5 truth.tsv --curves y.png",
        "benchmark data.tsv truth.tsv -o y.pdf",
        "ensemble a.h5 --known truth.tsv --grid y.xlsx.gz",
        "simulate -o y.tsv --truth-output y.graphml",
    ],
)
def test_a_suffix_that_promises_another_format_is_refused(cli, command):
    cli("mi data.tsv -o a.h5")
    assert " end " in cli(command, status=1).err
    assert not list(Path().glob("y.*"))


@pytest.mark.parametrize(
    "labels", [["treg", "Treg"], ["x" * 300 + "1", "x" * 300 + "2"], ["細胞" * 40, "ё" * 99]]
)
def test_every_group_gets_a_file_of_its_own_on_any_system(cli, data, labels):
    pd.Series(labels * 45, data.index).to_csv("groups.csv")
    cli("infer data.tsv --groupby groups.csv -o net.h5 --method mi")
    written = list(Path().glob("net.*.h5"))
    assert len({path.name.lower() for path in written}) == 2
    first, second = (pymcp.read_network(path).scores for path in written)
    assert not np.array_equal(first, second)


def test_names_that_the_system_cannot_tell_apart_or_hold(cli):
    assert "same file" in cli("infer data.tsv -o a.tsv --relations A.tsv --top 5", status=1).err
    assert "too long" in cli(f"infer data.tsv -o {'a' * 300}.h5", status=1).err


# A limit on the size of files makes writes fail as a full disk does.
WRITE_WITH_LITTLE_ROOM = """
import gc, os, resource, sys
from pymcp.cli.main import main
command = sys.argv[1].split()
assert main(command) == 0
whole = os.path.getsize(command[-1])
print("start", file=sys.stderr)
for room in [*range(0, whole, whole // 7), whole - 20]:
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, resource.RLIM_INFINITY))
    assert main(command) == 1, room
    assert os.path.getsize(command[-1]) == whole
    gc.collect()
"""


@pytest.mark.parametrize(
    "command",
    [
        "edges a.h5 -o out.h5",
        "edges a.h5 --top 700 -o out.h5",
        "edges a.h5 --format matrix -o out.h5",
        "edges a.h5 -o out.tsv.gz",
        "edges a.h5 -o out.xlsx",
        "edges a.h5 -o out.graphml",
        "convert data.tsv -o out.h5ad",
        "convert long.tsv -o out.h5ad",
    ],
)
def test_a_full_disk_gives_one_line_and_keeps_the_earlier_file(cli, command):
    cli("mi data.tsv -o a.h5")
    if "long.tsv" in command:  # More names than HDF5 keeps in memory while it writes.
        rows = (f"{'gene' * 50}{number}\t1.5\t2\t3\t4\n" for number in range(20_000))
        Path("long.tsv").write_text("gene\ta\tb\tc\td\n" + "".join(rows))
    run = subprocess.run(
        [sys.executable, "-c", WRITE_WITH_LITTLE_ROOM, command], capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
    lines = set(run.stderr.partition("start\n")[2].splitlines())
    assert lines == {f"pymcp: error: can't write {command.split()[-1]}: File too large"}
    assert not list(Path().glob(".pymcp*"))


def test_anndata_opens_the_h5ad_that_we_write(cli, data):
    cli("convert data.tsv -o a.h5ad")
    found = anndata.read_h5ad("a.h5ad")
    np.testing.assert_allclose(found.X, data, rtol=1e-7)
    assert list(found.var_names) == list(data.columns)


@pytest.mark.parametrize(
    "command", ["edges a.h5", "edges a.h5 --top 700", "edges a.h5 -o /dev/full --format edges"]
)
def test_a_full_stream_gives_one_line(cli, command):
    cli("mi data.tsv -o a.h5")
    with open("/dev/full", "w") as full:
        arguments = [sys.executable, "-m", "pymcp", *command.split(), "--quiet"]
        run = subprocess.run(arguments, stdout=full, stderr=subprocess.PIPE, text=True)
    assert run.returncode == 1
    assert run.stderr.count("\n") == 1
    assert "No space left" in run.stderr


def test_redirected_output_is_utf_8_whatever_the_code_page(cli, data):
    data.add_prefix("NF-κ").T.to_csv("greek.tsv", sep="\t")
    run = subprocess.run(
        [sys.executable, "-m", "pymcp", "infer", "greek.tsv", "--method", "mi"],
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
        capture_output=True,
        encoding="utf-8",
    )
    assert run.stdout.count("NF-κG") == 40, run.stderr
    assert "40 genes × 90 samples" in run.stderr
