import os
from pathlib import Path

import h5py
import networkx as nx
import numpy as np
import openpyxl
import pandas as pd
import pytest

import pymcp
from pymcp.data.layers import LAYERS
from pymcp.networks import writing

ODD = ["nan", "NA", "007", "1e3", "Su(H)", "α-Tub84B", "=1+1", "<b>&'\"", "{=A1}", "a b,c"]
FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture
def network(data):
    return pymcp.infer(data.iloc[:, :10].set_axis(ODD, axis=1))


@pytest.mark.parametrize(
    "options", [{"stability": 2}, {"method": "cmi"}, {"method": "mcp", "regulators": ["G3"]}]
)
def test_a_network_file_holds_everything(data, options, tmp_path):
    network = pymcp.infer(data, **options)
    network.write(tmp_path / "a.h5")
    back = pymcp.read_network(tmp_path / "a.h5")
    for name in ("scores", "sources", "targets", "directed", "fdr_curve", *LAYERS):
        np.testing.assert_array_equal(getattr(back, name), getattr(network, name))
    assert back.parameters == network.parameters
    assert back.parameters["pymcp_version"] == pymcp.__version__
    network.write(tmp_path / "top.h5", top=7)
    pd.testing.assert_frame_equal(pymcp.read_network(tmp_path / "top.h5").edges(), network.edges(7))


@pytest.mark.parametrize("name", ["1-whole", "1-top", "2-whole", "2-top"])
def test_files_of_every_format_open(name):
    network = pymcp.read_network(FIXTURES / f"format-{name}.h5")
    expected = pd.read_csv(FIXTURES / "format-1-edges.tsv", sep="\t")
    pd.testing.assert_frame_equal(network.edges(5), expected, check_dtype=False)
    assert network.parameters["method"] == "consensus"


@pytest.mark.parametrize("selection", [{}, {"top": 20}])
def test_damage_is_noticed_or_harmless(network, selection, tmp_path):
    path, rng = tmp_path / "a.h5", np.random.default_rng(0)
    network.write(path, **selection)
    whole, expected, n_noticed = path.read_bytes(), pymcp.read_network(path), 0
    for trial in range(150):
        damaged, place = bytearray(whole), rng.integers(len(whole) - 8)
        damaged[place : place + 8] = rng.bytes(8) if trial % 2 else bytes(8)
        path.write_bytes(damaged)
        try:
            found = pymcp.read_network(path)
        except pymcp.InputError:
            n_noticed += 1
        else:
            assert found.edges().equals(expected.edges())
            assert (found.parameters, found.directed) == (expected.parameters, expected.directed)
    assert n_noticed > 30


def test_a_newer_format_is_refused(network, tmp_path):
    network.write(tmp_path / "a.h5")
    with h5py.File(tmp_path / "a.h5", "r+") as file:
        file.attrs["format_version"] = 99
    with pytest.raises(pymcp.InputError, match=r"format 99.*upgrade"):
        pymcp.read_network(tmp_path / "a.h5")


@pytest.mark.parametrize("name", ["a.tsv", "a.csv", "a.csv.gz", "a.xlsx"])
def test_edge_tables_read_back(network, name, tmp_path):
    network.write(tmp_path / name)
    back = pymcp.read_network(tmp_path / name, directed=False).to_frame().loc[ODD, ODD]
    np.testing.assert_allclose(back, network.scores, rtol=1e-7)
    with pytest.raises(pymcp.InputError, match="`directed`"):
        pymcp.read_network(tmp_path / name)


def test_names_stay_text_in_spreadsheets(network, tmp_path):
    network.write(tmp_path / "a.xlsx")
    cells = [
        cell for row in openpyxl.load_workbook(tmp_path / "a.xlsx").active["A2:B46"] for cell in row
    ]
    assert {cell.data_type for cell in cells} == {"s"}
    assert {cell.value for cell in cells} == set(ODD)
    network.write(tmp_path / "a.csv")
    names = set(pd.read_csv(tmp_path / "a.csv", dtype=str, na_filter=False).iloc[:, :2].stack())
    assert names == set(ODD) - {"=1+1"} | {"'=1+1"}


def test_graphs(network, tmp_path):
    network.write(tmp_path / "a.graphml", top=30)
    graph, edges = nx.read_graphml(tmp_path / "a.graphml"), network.edges(30)
    assert not graph.is_directed()
    assert nx.utils.edges_equal(graph.edges, network.to_networkx(top=30).edges)
    assert [graph[s][t]["weight"] for s, t in edges.iloc[:, :2].to_numpy()] == pytest.approx(
        edges["weight"]
    )
    network.write(tmp_path / "a.sif", top=30)
    rows = [line.split("\t") for line in (tmp_path / "a.sif").read_text("utf-8").splitlines()]
    assert rows == [
        [e.source, "positive" if e.sign > 0 else "negative", e.target] for e in edges.itertuples()
    ]


@pytest.mark.parametrize(
    ("tool", "name", "header", "separator"),
    [
        ("pyscenic", "a.csv", "TF,target,importance", ","),
        ("decoupler", "a.csv", "source,target,weight", ","),
        ("beeline", "a.csv", "Gene1\tGene2\tEdgeWeight", "\t"),
        ("viper", "a.txt", None, "\t"),
        ("dream", "a.txt", None, "\t"),
    ],
)
def test_handoffs(data, tool, name, header, separator, tmp_path):
    network = pymcp.infer(data, method="ensemble", stouffer=True)
    network.write(tmp_path / name, tool)
    lines = (tmp_path / name).read_text().splitlines()
    assert header is None or lines.pop(0) == header
    rows = [line.split(separator) for line in lines]
    pairs, weights = [tuple(row[:2]) for row in rows], np.array([row[2] for row in rows], float)
    assert len(set(pairs)) == len(pairs) >= 2 * 779
    assert set(pairs) == {pair[::-1] for pair in pairs}
    assert pairs[0] == tuple(network.edges(1).iloc[0, :2])
    if tool == "decoupler":
        assert np.sign(weights[:100:2]).tolist() == network.edges(50)["sign"].tolist()
        weights = np.abs(weights)
    assert (np.diff(weights) <= 0).all()
    assert tool == "dream" or weights.min() > 0


def test_a_failed_write_leaves_the_earlier_file(network, tmp_path, monkeypatch):
    def fill_the_disk(contents, path):
        path.write_text("half")
        raise OSError(28, "")

    (tmp_path / "a.h5").write_text("earlier")
    monkeypatch.setattr(writing, "write_network_h5", fill_the_disk)
    with pytest.raises(pymcp.InputError, match=r"a\.h5: No space left"):
        network.write(tmp_path / "a.h5")
    assert os.listdir(tmp_path) == ["a.h5"]
    assert (tmp_path / "a.h5").read_text() == "earlier"


def test_writing_keeps_links_and_permissions(network, tmp_path):
    (tmp_path / "real").touch(0o600)
    (tmp_path / "link.csv").symlink_to("real")
    network.write(tmp_path / "link.csv", top=1)
    assert (tmp_path / "real").read_text().startswith("source,target")
    assert (tmp_path / "real").stat().st_mode & 0o777 == 0o600


def test_a_file_of_top_edges_is_not_mistaken_for_the_whole(data, simulation, tmp_path):
    halves = [pymcp.infer(half, method="mi") for half in (data[:45], data[45:])]
    for name, half in zip("ab", halves, strict=True):
        half.write(tmp_path / f"{name}.h5", top=30)
    assert pymcp.differential_edges(tmp_path / "a.h5", tmp_path / "b.h5")["z"].isna().all()
    with pytest.raises(pymcp.InputError, match="only its top edges"):
        pymcp.clr(tmp_path / "a.h5")
    whole, table = (
        pymcp.evaluate(each, simulation.truth) for each in (halves[0], halves[0].edges())
    )
    assert table.auprc == whole.auprc


def test_a_matrix_that_is_streamed_to_disk_is_whole(tmp_path, monkeypatch):
    monkeypatch.setattr("pymcp.io.hdf5._MOST_CACHED", 0)
    monkeypatch.setattr("pymcp.io.hdf5._BYTES_AT_ONCE", 0)
    network = pymcp.mutual_info(np.random.default_rng(0).random((9, 700)), estimator="pearson")
    network.write(tmp_path / "a.h5")
    np.testing.assert_array_equal(pymcp.read_network(tmp_path / "a.h5").scores, network.scores)
