"""What a method, a writer or a reader takes, beside what was planned for it."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import pymcp
from pymcp import machine
from pymcp.execution import storage
from pymcp.execution.runner import running
from pymcp.execution.storage import Storage
from pymcp.io import pair_lists, set_aside, table_cells
from pymcp.io.handoffs import HANDOFFS
from pymcp.methods import METHODS
from pymcp.networks import selection, writing
from pymcp.regulation import eigengenes
from pymcp.settings.edges import EdgeChoice
from pymcp.settings.running import Resources

N_GENES = 2_000
KNOWN = [(f"g{n % 20}", f"g{n}") for n in range(20, 220)]


def peak_of(function):
    """Give the most bytes that a call holds at once. NumPy reports its arrays to tracemalloc."""
    tracemalloc.start()
    try:
        function()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def related_genes(n_genes, n_samples=24, strength=1):
    rng = np.random.default_rng(0)
    programs = rng.normal(size=(n_samples, 40))[:, np.arange(n_genes) % 40]
    values = strength * programs + rng.normal(size=(n_samples, n_genes))
    return pd.DataFrame(values).rename(columns="g{}".format)


@pytest.mark.parametrize(
    "options",
    [
        *({"method": name} for name in METHODS),
        {"method": "mi", "estimator": "bspline"},
        {"method": "clr", "estimator": "spearman", "fdr": 0.5},
        {"method": "clr", "estimator": "pearson", "stability": 2},
        {"method": "ensemble", "estimator": "pearson", "known": KNOWN, "step": 0.5},
        {"method": "cmi", "threshold": 0.02},
        {"method": "cmi", "threshold": 0.3, "order": 2},
        {"top_per_regulator": 100},
        {"known": KNOWN},
    ],
    ids=lambda options: "-".join(str(v) if k == "method" else k for k, v in options.items()),
)
def test_method_keeps_to_its_plan(options, monkeypatch):
    plans, plan = [], Storage.plan

    def recording(own, *needs):
        memory, disk = plan(own, *needs)
        plans.append(memory + disk - own.baseline)
        return memory, disk

    monkeypatch.setattr(Storage, "plan", recording)
    data = related_genes(N_GENES)
    pymcp.infer(data.iloc[:, :240], threads=1, **options)  # Imports and compiles.
    peak = peak_of(lambda: pymcp.infer(data, threads=1, memory="100G", **options))
    assert plans[-1] / 1.25 <= peak <= plans[-1] * 1.1


@pytest.mark.parametrize(
    ("name", "format"),
    [
        *((f"a.{suffix}", None) for suffix in ("tsv", "csv", "xlsx", "graphml", "sif", "h5")),
        *(("a.tsv", format) for format in ("relations", *HANDOFFS)),
    ],
)
def test_writer_takes_no_more_than_ranking_its_edges(name, format, tmp_path, monkeypatch):
    monkeypatch.setattr(writing, "_ROWS_AT_ONCE", 300)
    network = pymcp.infer(related_genes(130))
    network.write(tmp_path / name, format, top=5)
    peak = peak_of(lambda: network.write(tmp_path / name, format, top=network.n_pairs))
    assert peak <= 1.1 * selection.BYTES_PER_EDGE * network.n_pairs


@pytest.fixture(scope="module")
def large():
    return pymcp.infer(related_genes(N_GENES))


@pytest.mark.parametrize("is_sparse", [False, True])
@pytest.mark.parametrize(
    "choice",
    [{"fdr": 0.9999}, {"min_weight": -9, "top": 600_000}, {"top_per_regulator": 300}],
    ids=str,
)
def test_selection_keeps_to_the_room_that_is_left(large, choice, is_sparse, monkeypatch):
    network = large.select(top=700_000) if is_sparse else large
    room = 2 * selection.FEWEST_AT_ONCE * selection.BYTES_PER_EDGE
    monkeypatch.setattr(selection, "memory_left", lambda: room)
    counts = []
    pieces = selection.ranked_pieces(network, EdgeChoice(**choice))
    peak = peak_of(lambda: counts.extend(len(rows) for rows, _ in pieces))
    assert peak <= room
    assert len(counts) > 1


@pytest.mark.parametrize("genes_in", ["rows", "columns"])
def test_table_is_read_in_the_room_that_is_left(genes_in, tmp_path, monkeypatch):
    counts = related_genes(*((4_000, 200) if genes_in == "rows" else (200, 4_000))).round()
    (counts.T if genes_in == "rows" else counts).to_csv(tmp_path / "a.csv", index_label="id")
    room = 5_000_000  # Less than its values.
    for module in (table_cells, set_aside):
        monkeypatch.setattr(module, "memory_left", lambda: room)
    monkeypatch.setattr(table_cells, "_FEWEST_BYTES_AT_ONCE", 0)
    monkeypatch.setattr(storage, "_MOST_VALUES_IN_MEMORY", 0)
    read = []
    with running(Resources()):
        path = tmp_path / "a.csv"
        peak = peak_of(lambda: read.append(pymcp.read_expression(path, genes_in=genes_in)))
    np.testing.assert_array_equal(read[0].values, counts)
    assert peak <= room


def test_list_that_cannot_be_held_is_refused_before_it_is_read(large, tmp_path, monkeypatch):
    large.write(tmp_path / "a.tsv", top=50_000)
    monkeypatch.setattr(pair_lists, "_ROWS_AT_ONCE", 1_000)
    monkeypatch.setattr(machine, "memory_left", lambda: 6_000_000)

    def read():
        with pytest.raises(pymcp.InputError, match=r"50,000 edges needs \d+ MB .* 6 MB is left"):
            pymcp.read_network(tmp_path / "a.tsv", directed=False)

    assert peak_of(read) <= 6_000_000


@pytest.mark.parametrize("is_sparse", [False, True])
def test_eigengene_in_little_room(is_sparse, monkeypatch):
    values = related_genes(200, 2_000).clip(lower=0) + np.arange(2_000)[:, None] % 2
    expression = pymcp.read_expression(sparse.csr_array(values) if is_sparse else values)
    expected = np.linalg.svd((values - values.mean()) / values.std(), full_matrices=False)[0][:, 0]
    monkeypatch.setattr(eigengenes, "VALUES_IN_A_BAND", 10_000)
    monkeypatch.setattr(eigengenes, "memory_left", lambda: 1_500_000)  # Half of the values.
    found, basis = [], eigengenes.constant_basis(2_000)
    peak = peak_of(
        lambda: found.append(eigengenes.Profiles(expression, np.arange(200), basis).eigengene())
    )
    assert abs(found[0].values @ expected) == pytest.approx(1)
    assert peak <= 1_500_000


def test_selection_that_cannot_be_held_is_refused_before_the_work(cli, monkeypatch):
    monkeypatch.setattr(selection, "BYTES_PER_EDGE", 10**9)
    command = "infer data.tsv --top 500 --memory 100G --dry-run -o"
    assert "holding 500 edges needs 500.0 GB" in cli(f"{command} a.h5", status=1).err
    cli(f"{command} a.tsv")
