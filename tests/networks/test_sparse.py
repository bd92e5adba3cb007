"""A sparse network behaves as the dense one that has zeros for its other pairs."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import strategies
from hypothesis import given
from hypothesis import strategies as st

import pymcp
from pymcp.networks.sparse import sparse_matrices, values_of

CHOICES = [
    {"top": 30},
    {"top_per_regulator": 2},
    {"min_weight": 0.3},
    {"top_per_regulator": 3, "top": 20, "fdr": 0.1},
]


@pytest.mark.parametrize("regulators", [None, ["G1", "G7", "G9"]])
@pytest.mark.parametrize("choice", CHOICES)
def test_infer_keeps_only_the_chosen_edges(data, regulators, choice, tmp_path):
    expected = pymcp.infer(data, regulators=regulators).edges(**choice)
    network = pymcp.infer(data, regulators=regulators, **choice)
    network.write(tmp_path / "a.h5")
    for each in (network, pymcp.read_network(tmp_path / "a.h5")):
        assert each.is_sparse
        assert each.selection.in_effect() == choice
        assert each.scores.nnz == len(expected) * (1 if regulators else 2)
        pd.testing.assert_frame_equal(each.edges(), expected)


def random_choice(rng, network):
    offered = {
        "top": int(rng.integers(1, 30)),
        "top_per_regulator": int(rng.integers(1, 4)),
        "min_weight": rng.normal(),
        "regulators": set(rng.choice(network.sources, 3)),
        "genes": set(rng.choice(network.targets, 9)),
    }
    return {name: value for name, value in offered.items() if rng.random() < 0.4}


@given(strategies.weights(25), strategies.seeds)
def test_edges_are_chosen_alike(case, seed):
    rng = np.random.default_rng(seed)
    network = pymcp.stouffer(case[0]).select(top=int(rng.integers(1, 80)))
    choice = random_choice(rng, network)
    pd.testing.assert_frame_equal(network.edges(**choice), network.to_dense().edges(**choice))


def test_regulators_and_genes_choose_edges(data, caplog):
    for regulators in (None, ["G1", "G7", "G9"]):
        network = pymcp.infer(data, method="mi", regulators=regulators)
        scores = network.to_frame()
        edges = network.edges(regulators=["G7", "G9", "nope"], genes=["G2", "G7", "G9"])
        pairs = {("G7", "G2"), ("G9", "G2"), ("G7", "G9")} | (
            {("G9", "G7")} if regulators else set()
        )
        assert set(zip(edges["source"], edges["target"], strict=True)) == pairs
        assert edges["weight"].tolist() == sorted(
            (scores.loc[pair] for pair in pairs), reverse=True
        )
        assert len(network.edges(regulators="G9")) == 39
        assert len(network.edges(genes=["G2", "G3", "G4"])) == (9 if regulators else 3)
    assert "1 of the 3 `regulators` are absent: 'nope'" in caplog.text
    with pytest.raises(pymcp.InputError, match="none of the `genes`"):
        network.edges(genes=["nope"])


def outcome(function):
    try:
        return function().summary()
    except pymcp.InputError as error:
        return str(error)


@given(strategies.weights(20), strategies.seeds, st.sampled_from(["all", "listed", "regulators"]))
def test_evaluation_is_alike(case, seed, pairs):
    rng = np.random.default_rng(seed)
    network = pymcp.stouffer(case[0]).select(top=int(rng.integers(1, 60)))

    def some_pairs(count):
        return pd.DataFrame(rng.choice(network.targets, (count, 2)))

    truth = some_pairs(60).assign(label=rng.integers(2, size=60))
    for directed in (None, True, False):
        options = {"pairs": pairs, "directed": directed}
        options["exclude"] = some_pairs(9) if rng.random() < 0.5 else None
        options["regulators"] = network.sources[::2] if rng.random() < 0.5 else None
        found, expected = (
            outcome(lambda each=each, options=options: pymcp.evaluate(each, truth, **options))
            for each in (network, network.to_dense())
        )
        assert found == (
            expected if isinstance(found, str) else pytest.approx(expected, nan_ok=True)
        )


@pytest.mark.parametrize(
    ("name", "format"),
    [
        *((name, None) for name in ("a.tsv", "a.exp", "a.sif", "a.graphml")),
        *(("a.csv", format) for format in ("matrix", "relations", "decoupler", "dream")),
    ],
)
def test_files_are_alike(data, name, format, tmp_path):
    network, texts = pymcp.infer(data, top=50), []
    for each in (network, network.to_dense()):
        each.write(tmp_path / name, format)
        texts.append((tmp_path / name).read_text())
    assert texts[0] == texts[1]


def test_our_own_table_reads_back_whole(data, tmp_path):
    network = pymcp.infer(data, stability=2)
    network.write(tmp_path / "a.tsv", top=60)
    for table in (tmp_path / "a.tsv", network.edges(60)):
        back = pymcp.networks.reading.load_network(table, directed=False)
        pd.testing.assert_frame_equal(back.edges(), network.edges(60))
        most = back.edges()["fdr"].median() * 1.001
        assert len(back.edges(fdr=most)) == (network.edges(60)["fdr"] <= most).sum()
    network.write(tmp_path / "none.tsv", min_weight=1e9)
    assert pymcp.read_network(tmp_path / "none.tsv").edges().empty


def test_explaining_uses_the_weights_that_were_scored(data, tmp_path):
    mi = pymcp.mutual_info(data)
    clr = pymcp.clr(mi)
    pymcp.mcp(clr).write(tmp_path / "a.h5")
    source, target, score = pymcp.mcp(clr).edges(1).iloc[0, :3]
    why = pymcp.explain(tmp_path / "a.h5", source, target)
    assert why.direct == clr.to_frame().loc[source, target]
    assert why.direct / why.capacity == pytest.approx(score)
    assert pymcp.explain(pymcp.stouffer(pymcp.mcp(clr)), source, target).path == why.path

    network = pymcp.mcp(mi)
    whole, every_row = (pymcp.explain(each, source, target) for each in (network, network.edges()))
    assert (
        replace(every_row, path=whole.path, weights=whole.weights, bottleneck=whole.bottleneck)
        == whole
    )
    network.write(tmp_path / "top.tsv", top=100)
    top = pymcp.read_network(tmp_path / "top.tsv", directed=False)
    source, target = top.edges(1).iloc[0, :2]
    partial = pymcp.explain(top, source, target)
    assert partial.direct == mi.to_frame().loc[source, target]
    assert "a stronger path may exist" in str(partial)
    weakest = network.edges().iloc[-1]
    assert "not among" in str(pymcp.explain(top, weakest["source"], weakest["target"]))


@pytest.mark.needs("matplotlib")
def test_many_genes_stay_sparse(tmp_path):
    rng, n_genes = np.random.default_rng(0), 20_000
    names = np.array([f"g{number}" for number in range(n_genes)])
    table = pd.DataFrame(
        {"source": names, "target": np.roll(names, 1), "weight": rng.random(n_genes)}
    )
    table.to_csv(tmp_path / "a.csv", index=False)
    tracemalloc.start()
    network = pymcp.read_network(tmp_path / "a.csv", directed=False)
    network.write(tmp_path / "a.h5", top=5)
    best = pymcp.read_network(tmp_path / "a.h5").edges()
    result = pymcp.evaluate(network, best.iloc[:, :2], top=10)
    pymcp.explain(network, "g1", "g5")
    pymcp.report(network, tmp_path / "a.html", truth=best.iloc[:, :2], top=10)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (result.auprc, result.ppv, result.n_pairs) == (1, 0.5, n_genes * (n_genes - 1) // 2)
    assert peak < n_genes**2 / 4


@given(strategies.seeds, st.sampled_from([0.02, 0.5, 1]))
def test_one_search_finds_stored_and_missing_pairs(seed, share):
    rng = np.random.default_rng(seed)
    shape = tuple(rng.integers(1, 70, 2))
    values = rng.integers(1, 9, shape) * (rng.random(shape) < share)
    values *= rng.random((shape[0], 1)) < 0.7
    stored = np.nonzero(values)
    matrices = sparse_matrices(shape, stored, {"scores": values[stored]})
    pairs = rng.integers(shape[0], size=2_000), rng.integers(shape[1], size=2_000)
    found = values_of(matrices, pairs)
    np.testing.assert_array_equal(found["scores"], values[pairs])
    np.testing.assert_array_equal(found["kept"], values[pairs] > 0)
