"""What goes into a report, without a browser."""

import tracemalloc
from dataclasses import fields, replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pymcp
from pymcp.data.layers import COLUMNS
from pymcp.data.names import as_names
from pymcp.explorer import excerpt as excerpts
from pymcp.explorer import wording
from pymcp.explorer.contents import gene_table
from pymcp.explorer.results import read_result
from pymcp.methods import METHODS

pytestmark = pytest.mark.needs("matplotlib", "jinja2")


@st.composite
def networks(draw):
    """With many ties and zeros, and names that are out of order."""
    rng, n_genes = np.random.default_rng(draw(st.integers(0, 999))), draw(st.integers(3, 14))
    genes = as_names(f"g{number}" for number in rng.permutation(n_genes))
    scores, direct = rng.integers(-1, 4, (2, n_genes, n_genes)).astype(np.float32)
    kind = draw(st.sampled_from(["undirected", "square", "regulators"]))
    if kind == "undirected":
        scores, direct = np.maximum(scores, scores.T), np.maximum(direct, direct.T)
    rows = slice(1, None, 2) if kind == "regulators" else slice(None)
    network = pymcp.Network(
        scores[rows], genes[rows], genes, kind != "undirected", {}, direct[rows]
    )
    form = draw(st.sampled_from(["whole", "kept", "sparse"]))
    if form == "kept":
        return replace(network, kept=network.scores != 1)
    return network.select(top=3 * n_genes) if form == "sparse" else network


@given(networks(), st.integers(1, 40))
def test_the_excerpt_is_what_the_whole_edge_table_gives(network, top):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(excerpts, "MOST_EDGES", 4)
        patch.setattr(excerpts, "FEWEST_PARTNERS", 2)
        patch.setattr(excerpts, "_COLUMN_BAND_ELEMENTS", 20)
        chosen = excerpts.excerpt(network, top)
    table = network.edges()
    table = table if network.has_selection else table[table["weight"] != 0]
    every = list(zip(table["source"], table["target"], strict=True))
    wanted = set(every[: chosen.n_best])
    for gene in network.targets:
        if network.directed:
            wanted.update([pair for pair in every if pair[0] == gene][: chosen.sources.n_partners])
            wanted.update([pair for pair in every if pair[1] == gene][: chosen.targets.n_partners])
        else:
            wanted.update([pair for pair in every if gene in pair][: chosen.sources.n_partners])
    rows, columns = chosen.pairs
    held = list(zip(network.sources[rows], network.targets[columns], strict=True))
    assert held == [pair for pair in every if pair in wanted]

    listed = network.edges(top if network.has_selection else max(top, 2 * network.shape[1]))
    assert chosen.n_best >= (listed["weight"] != 0).sum()
    assert chosen.n_counted == len(every) or not network.has_selection
    counted = every[: chosen.n_counted]
    degrees = [sum(gene in pair for pair in counted) for gene in network.targets]
    assert gene_table(network, chosen)["edges"].tolist() == degrees


@pytest.mark.parametrize("method", METHODS)
def test_every_column_and_parameter_is_explained(method, folder, data, simulation):
    batches = pd.DataFrame({"batch": np.resize(["a", "b"], len(data))}, data.index)
    options = {"covariates": batches, "stability": 2, "fdr": 0.5, "top": 60}
    if "known" in METHODS[method].settings.records():
        options |= {"known": simulation.truth, "regulators": simulation.regulators}
    network = pymcp.infer("data.tsv", method=method, **options)
    assert [fact.name for fact in wording.parameter_facts(network) if not fact.meaning] == []
    assert wording.method_summary(network) == METHODS[method].summary
    assert set(network.edges().columns[2:]) <= {"weight", *COLUMNS} <= {*wording.COLUMNS["edges"]}


def test_every_figure_of_accuracy_is_explained():
    figures = {each.name: 0 for each in fields(pymcp.Evaluation) if each.repr}
    assert all(fact.meaning for fact in wording.accuracy_facts(figures))


def test_a_dense_network_is_passed_over_in_bands(monkeypatch):
    monkeypatch.setattr(excerpts, "MOST_EDGES", 1000)
    genes = as_names(range(4000))
    scores = np.random.default_rng(0).random((4000, 4000), np.float32)
    tracemalloc.start()
    excerpts.excerpt(pymcp.Network(scores, genes, genes, True), 1000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 0.75 * scores.nbytes


@pytest.mark.parametrize(
    "text",
    [
        "source\ttarget\tweight\n007\tNA\t-0.5\n007\t'=x\t2\n",
        "My regulons\n\nWeight;Source;Target\n-0,5;007;NA\n;;\n2;007;'=x\n",
        '"source","target","weight"\r\n"1","007","NA",-5e-1\r\n"2","007","=x",2\r\n',
    ],
)
def test_files_of_results(text, tmp_path):
    (tmp_path / "regulons.txt").write_text(text)
    table = read_result(tmp_path / "regulons.txt", "regulons", as_names(["007", "NA", "=x"]))
    expected = [["007", "NA", -0.5], ["007", "=x", 2]]
    assert table[["source", "target", "weight"]].to_numpy().tolist() == expected


@pytest.mark.parametrize(
    ("modules", "message"),
    [
        (pd.DataFrame({"gene": ["G1"], "module": 1}), "no column 'membership'"),
        (pd.DataFrame({"gene": ["G1"], "module": 1, "membership": "high"}), "'high' is not a num"),
        (pd.DataFrame({"gene": ["X"], "module": 1, "membership": 1}), "none of the genes"),
        (pd.DataFrame({"gene": ["G1", None], "module": 1, "membership": 1}), "names no gene"),
        ("truth.tsv", "truth.tsv: no line has the headings 'gene'"),
        (3, "must be a table"),
    ],
)
def test_bad_results_are_refused(modules, message, data, folder):
    with pytest.raises(pymcp.InputError, match=message):
        pymcp.report(data.corr(), "a.html", modules=modules)
    assert not (folder / "a.html").exists()


def test_our_own_regulons_and_modules_are_taken(data, simulation, tmp_path):
    network = pymcp.infer(data, regulators=simulation.regulators)
    regulons, modules = network.regulons(), pymcp.modules(network, data)
    ranked = pymcp.rank_regulators(data, regulons, groupby=np.resize(["a", "b"], len(data)))
    results = {"regulons": regulons, "modules": modules, "ranked_regulators": ranked}
    pymcp.report(network, tmp_path / "a.html", **results)
    for option, result in results.items():
        table = read_result(result, option, network.targets)
        assert len(table) > 0
        assert set(table) - {"source", "target", "gene", "regulator"} == {*wording.COLUMNS[option]}


def test_the_command_takes_results_and_names_its_file(cli, folder):
    (folder / "regulons.tsv").write_text("source\ttarget\tweight\nG1\tG2\t1\nG1\tother\t1\n")
    cli("infer data.tsv -o net.h5")
    cli("report net.h5 -o a.html --regulons regulons.tsv")
    page = (folder / "a.html").read_text("utf-8")
    assert "<title>Gene network report: net.h5</title>" in page
    assert '"levels": ["G2", "other"]' in page
