import io
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pymcp


def scores(path):
    return pymcp.read_network(path).scores


def test_infer(cli, data, simulation):
    log = cli("infer data.tsv -o a.h5 --method mcp --path-length 3 --regulators regulators.txt").err
    assert "40 genes × 90 samples" in log
    expected = pymcp.infer(data, method="mcp", path_length=3, regulators=simulation.regulators)
    np.testing.assert_array_equal(scores("a.h5"), expected.scores)
    data.to_csv("turned.csv.gz")
    assert not cli("infer turned.csv.gz -o a.tsv --top 9 --genes-in columns --quiet").err
    assert pd.read_csv("a.tsv", sep="\t").iloc[:, :2].equals(pymcp.infer(data).edges(9).iloc[:, :2])
    assert len(cli("infer data.tsv").out.splitlines()) == 21
    assert (
        pd.read_csv(io.StringIO(cli("infer data.tsv --fdr 0.001").out), sep="\t")["fdr"].max()
        <= 0.001
    )


def test_cmi_gives_values_and_relations(cli, data):
    cli("infer data.tsv --method cmi -o values.tsv --format matrix --relations relations.tsv")
    expected = pymcp.cmi_network(data)
    np.testing.assert_array_equal(scores("values.tsv"), expected.scores)
    np.testing.assert_array_equal(scores("relations.tsv"), expected.kept)


def test_stages_on_stored_matrices(cli, data, simulation):
    mi = pymcp.mutual_info(data)
    cli("mi data.tsv -o mi.h5")
    for source, target in [("mi.h5", "mi.csv"), ("mi.csv", "mi.exp"), ("mi.exp", "theirs.h5")]:
        cli(f"convert {source} -o {target}")
    stages = {
        "mcp --path-length 2": pymcp.mcp(mi, 2),
        "capacity": pymcp.path_capacity(mi),
        "stouffer": pymcp.stouffer(mi),
        "clr": pymcp.clr(mi),
        "dpi --tolerance 0.1": pymcp.dpi(mi, 0.1),
        "mrnet": pymcp.mrnet(mi),
        "ensemble --coefficients 0.5,0,0.5 --stouffer": pymcp.ensemble(mi, (0.5, 0, 0.5), True),
        "ensemble --known truth.tsv --grid grid.tsv": pymcp.fit_ensemble(
            mi, simulation.truth
        ).network,
    }
    for command, expected in stages.items():
        cli(f"{command} theirs.h5 -o out.h5")
        np.testing.assert_array_equal(scores("out.h5"), expected.scores)
    assert len(pd.read_csv("grid.tsv")) == 285
    cli("family mi.exp --known truth.tsv -o all.h5")
    assert sorted(map(str, Path().glob("all.*"))) == [
        f"all.{name}.h5" for name in ("M4", "M4Z", "R2", "R3", "R4")
    ]


@pytest.mark.needs("matplotlib")
def test_inspecting_a_network(cli, data, simulation):
    cli("infer data.tsv -o a.h5")
    printed = dict(
        line.split("\t")
        for line in cli("evaluate a.h5 truth.tsv --top 9 --curves c.tsv").out.splitlines()
    )
    assert float(printed["auprc"]) == pytest.approx(
        pymcp.evaluate("a.h5", simulation.truth).auprc, abs=1e-6
    )
    assert (printed["pairs"], printed["n_selected"]) == ("all", "9")
    assert pd.read_csv("c.tsv", sep="\t").iloc[-1][["recall", "fpr"]].tolist() == [1, 1]
    assert "Bottleneck" in cli("explain a.h5 G1 G2").out
    assert (
        len(cli("edges a.h5 --regulators regulators.txt --top-per-regulator 1").out.split("\n")) < 7
    )
    cli("edges a.h5 -o b.txt --format dream --top 3")
    assert len(Path("b.txt").read_text().splitlines()) == 6
    cli("report a.h5 -o a.html --truth truth.tsv")
    assert "AUPRC" in Path("a.html").read_text("utf-8")


def test_groups_cannot_name_files_elsewhere(cli, data):
    pd.Series(["../up", "b"] * 45, data.index).to_csv("groups.csv")
    cli("infer data.tsv --groupby groups.csv -o net.h5")
    assert cli("diff net...%2Fup.h5 net.b.h5").out.startswith("source\ttarget\tonly_in")
    os.rename("data.tsv", "data.b.tsv")
    assert (
        "is an input too" in cli("infer data.b.tsv --groupby groups.csv -o data.tsv", status=1).err
    )


@pytest.mark.needs("matplotlib")
def test_simulate_and_benchmark(cli):
    cli("simulate -o s.h5ad --truth-output t.csv --n-genes 20 --n-samples 70 --seed 3")
    assert (
        pymcp.read_expression("s.h5ad").to_frame().equals(pymcp.simulate(20, 70, seed=3).expression)
    )
    Path("own_method.py").write_text("def squared(data):\n    return data.corr() ** 2\n")
    cli(
        "benchmark s.h5ad t.csv --methods mi:pearson,own_method.squared --n-samples 30,50 "
        "-o r.tsv --plot r.png"
    )
    areas = pd.read_csv("r.tsv", sep="\t").groupby("method")["aupr"].mean()
    assert areas["mi:pearson"] == pytest.approx(areas["own_method.squared"])
    assert Path("r.png").read_bytes().startswith(b"\x89PNG")


def test_papers(cli):
    for name, design in {
        "dream3-a": "knockout",
        "syntren300": "multifactorial",
        "gnw2000": "multifactorial",
    }.items():
        os.mkdir(name)
        cli(
            f"simulate -o {name}/expression.tsv.gz --truth-output {name}/truth.tsv "
            f"--n-genes 30 --perturbation {design}"
        )
    truth = pd.read_csv("gnw2000/truth.tsv", sep="\t").iloc[:, :2].to_numpy()
    pd.DataFrame([*truth, *truth[:, ::-1]]).to_csv(
        "gnw2000/truth.tsv", sep="\t", index=False, header=False
    )
    tables = cli("papers . --replicates 1 --repeats 2").out
    assert tables.count("###") == 7
    assert "nan" not in tables


def test_dry_run_states_the_cost_and_stops(cli):
    assert "of memory, about" in cli("infer data.tsv -o a.h5 --dry-run --quiet").out
    assert not Path("a.h5").exists()


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("infer absent.tsv -o a.h5", "absent.tsv: No such file"),
        ("infer few.tsv -o a.h5", "too few samples"),
        ("infer gap.tsv -o a.h5", "--missing drop_genes (1 of 2)"),
        ("infer data.tsv -o absent/a.h5", "can't write absent/a.h5"),
        ("infer data.tsv -o data.tsv", "is an input too"),
        ("infer data.tsv -o a.xyz", "can't tell a format"),
        ("infer data.tsv -o a.h5 --format dream", "can't go in a .h5"),
        ("infer data.tsv -o a.h5 --regulators few.tsv", "no regulator matched"),
        (
            "infer data.tsv -o a.h5 --regulators regulators.txt --genes-in columns",
            "set --genes-in to the other axis",
        ),
        ("infer data.tsv -o a.h5 --top 0", "--top must be a whole number of at least 1"),
        ("infer data.tsv -o a.h5 --memory 1M", "but --memory is 1 MB"),
        ("infer data.tsv --groupby nothing --dry-run", "no file or sample annotation"),
        ("infer data.tsv -o a.h5 --relations r.tsv", "keeps every pair"),
        ("infer data.tsv -o a.h5 --checkpoint data.tsv", "can't write the checkpoint"),
        ("infer data.tsv -o a.h5 --groupby nothing", "no file or sample annotation 'nothing'"),
        ("mcp data.tsv -o a.h5", "among the columns"),
        ("evaluate a.h5 truth.tsv", "a.h5: "),
    ],
)
def test_bad_input_gets_one_line_and_spoils_nothing(cli, command, message, monkeypatch):
    monkeypatch.delattr("pymcp.execution.runner.Runner.fill")
    Path("few.tsv").write_text("gene\ta\tb\nx\t1.5\t2\ny\t3\t4\n")
    Path("gap.tsv").write_text("gene\ta\tb\nx\t1.5\tNaN\ny\t3\t4\n")
    Path("a.h5").write_text("earlier")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    lines = cli(command, status=1).err.splitlines()
    assert [line for line in lines if "error" in line] == lines[-1:]
    assert message in lines[-1]
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_usage_errors_are_one_line(cli):
    assert cli("infer data.tsv --method nope", status=2).err.count("\n") == 1


@pytest.mark.needs("matplotlib")
def test_every_command_that_reads_an_edge_table_takes_its_direction(cli):
    cli("infer data.tsv -o a.tsv --method mi --top 300")
    cli("infer data.tsv -o b.tsv --method mcp --top 300")
    cli("report a.tsv -o a.html --no-directed")
    cli("explain a.tsv G1 G2 --no-directed")
    cli("diff a.tsv b.tsv --top 20 -o differences.tsv --no-directed")
    assert "only_in" in Path("differences.tsv").read_text()
