import networkx as nx
import numpy as np
import pandas as pd
import pytest
import strategies
from hypothesis import given
from hypothesis import strategies as st

import pymcp
from pymcp.data.bands import is_on_disk
from pymcp.networks import selection
from pymcp.networks.matrices import as_network
from pymcp.networks.writing import edge_tables


def listed_by_hand(network):
    rows = [
        (source, target, network.scores[i, j], network.weights[i, j])
        for i, source in enumerate(network.sources)
        for j, target in enumerate(network.targets)
        if source != target
    ]
    return sorted(rows, key=lambda row: (-row[2], -row[3], row[0], row[1]))


def pairs_of(edges):
    return list(zip(edges["source"], edges["target"], strict=True))


@given(
    strategies.weights(30),
    st.integers(1, 60),
    st.integers(1, 4),
    st.sampled_from([pymcp.stouffer, pymcp.mcp]),
)
def test_selection_equals_sorting_everything(case, top, per_regulator, method):
    network = method(case[0])
    every = listed_by_hand(network)
    once = [row[:2] for row in every if network.directed or row[0] < row[1]]
    with pytest.MonkeyPatch.context() as patch:  # Many bands, so that the floor rises on the way.
        patch.setattr(
            selection, "each_band", lambda m, *_: (slice(r, r + 1) for r in range(len(m)))
        )
        assert pairs_of(network.edges()) == once
        assert pairs_of(network.edges(top)) == once[:top]
        strong = {row[:2] for row in every if row[2] >= 0.5}
        assert pairs_of(network.edges(min_weight=0.5)) == [pair for pair in once if pair in strong]
        found = pairs_of(network.edges(top_per_regulator=per_regulator))
    best = [
        row[:2] for s in network.sources for row in [r for r in every if r[0] == s][:per_regulator]
    ]
    form = tuple if network.directed else frozenset
    assert len(found) == len(set(map(form, found)))
    assert set(map(form, found)) == set(map(form, best))


def test_edges_do_not_depend_on_the_order_of_genes(data):
    forward, backward = (
        pymcp.infer(each, method="mcp", path_length=3) for each in (data, data.iloc[::-1, ::-1])
    )
    pd.testing.assert_frame_equal(forward.edges().iloc[:, :4], backward.edges().iloc[:, :4])


def test_edges_carry_weight_correlation_and_sign(data):
    edges, mi = pymcp.infer(data, method="mcp").edges(50), pymcp.mutual_info(data).to_frame()
    correlations = data.corr()
    for edge in edges.itertuples():
        assert edge.direct == mi.loc[edge.source, edge.target]
        assert edge.correlation == pytest.approx(
            correlations.loc[edge.source, edge.target], abs=1e-3
        )
    assert set(edges["sign"]) == {1, -1}
    assert (edges["sign"] == np.sign(edges["correlation"])).all()


def test_an_empty_result_names_its_filter(data, caplog):
    network = pymcp.infer(data)
    assert network.edges(min_weight=1e6, fdr=0.5).empty
    assert "`min_weight=1000000.0` left none" in caplog.text
    assert network.edges(min_weight=0, fdr=0).empty
    assert "`fdr=0` left none" in caplog.text


def test_a_list_too_long_for_memory_is_refused(data, monkeypatch):
    network = pymcp.infer(data, method="mi")
    monkeypatch.setattr(selection, "memory_left", lambda: 10_000)
    with pytest.raises(pymcp.InputError, match=r"holding 780 edges needs.*`top`"):
        network.edges()
    assert len(network.edges(20)) == 20


def test_given_matrices(data):
    correlations = data.corr()
    before = correlations.copy()
    expected = pymcp.mcp(correlations.abs() * (1 - np.eye(40)))
    found = pymcp.mcp(correlations.iloc[:, ::-1])
    np.testing.assert_array_equal(found.scores, expected.scores)
    assert not found.directed
    pd.testing.assert_frame_equal(correlations, before)
    assert not as_network(np.corrcoef(data.T.astype(float)), np.float64).directed


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        (np.ones((2, 3)), "needs gene names"),
        ([[0, np.nan], [1, 0]], "missing or infinite value for '0' and '1'"),
        (pd.DataFrame(np.ones((2, 2)), ["a", "a"], ["a", "b"]), "twice"),
        (pd.DataFrame(np.ones((1, 2)), ["c"], ["a", "b"]), "among the columns"),
        ([["a", "b"], ["c", "d"]], "matrix of numbers"),
    ],
)
def test_bad_matrices(matrix, message):
    with pytest.raises(pymcp.InputError, match=message):
        pymcp.mcp(matrix)


@given(strategies.weights(25), strategies.seeds, st.sampled_from([pymcp.stouffer, pymcp.dpi]))
def test_a_list_in_pieces_is_the_whole_list(case, seed, method):
    rng, network = np.random.default_rng(seed), method(case[0])
    choice = {"top": int(rng.integers(1, 99)), "top_per_regulator": 5, "min_weight": 0}
    choice = {name: value for name, value in choice.items() if rng.random() < 0.4}
    expected = network.edges(**choice)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(selection, "memory_left", lambda: 0)
        patch.setattr(selection, "FEWEST_AT_ONCE", int(rng.integers(5, 30)))
        pieces = list(edge_tables(network, choice))
    assert len(pieces) >= len(expected) / 30
    assert pairs_of(pd.concat(pieces)) == pairs_of(expected)


@pytest.mark.parametrize(
    ("name", "format"),
    [
        *((name, None) for name in ("a.tsv", "a.sif", "a.xlsx", "a.graphml")),
        *(("a.csv", format) for format in ("pyscenic", "dream", "decoupler")),
    ],
)
def test_files_written_in_pieces_are_whole(data, name, format, tmp_path, monkeypatch):
    def written():
        network.write(tmp_path / name, format, top=100)
        if name == "a.graphml":
            return sorted(nx.read_graphml(tmp_path / name).edges(data="weight"), key=lambda e: e[2])
        if name == "a.xlsx":
            return pd.read_excel(tmp_path / name).to_csv()
        return (tmp_path / name).read_text()

    data = data.rename(columns={"G3": "G2"})
    network = pymcp.infer(data, regulators=["G1", "G2", "G7"], method="ensemble", stouffer=True)
    expected = written()
    monkeypatch.setattr("pymcp.networks.writing._ROWS_AT_ONCE", 7)
    assert written() == expected


def test_a_network_too_large_for_memory_stays_in_its_file(data, simulation, tmp_path, monkeypatch):
    network = pymcp.infer(data, method="mi")
    network.write(tmp_path / "a.h5")
    monkeypatch.setattr("pymcp.io.network_h5.memory_left", lambda: 0)
    mapped = pymcp.read_network(tmp_path / "a.h5")
    assert is_on_disk(mapped.scores)
    assert mapped.edges(top_per_regulator=3).equals(network.edges(top_per_regulator=3))
    assert pymcp.evaluate(mapped, simulation.truth) == pymcp.evaluate(network, simulation.truth)
    np.testing.assert_array_equal(pymcp.mcp(tmp_path / "a.h5").scores, pymcp.mcp(network).scores)
