from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot

import pymcp
from pymcp import InputError


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    pyplot.close("all")


def read(path, **options):
    return pd.read_csv(path, sep="\t", **options)


def test_the_commands_give_pythons_results(cli, cells):
    cells.obs["donor"] = np.arange(1500) % 4
    cells.write_h5ad("cells.h5ad")
    cells.obs.rename(columns={"type": "kind"}).to_csv("samples.csv")
    cli("infer cells.h5ad -o net.h5")
    network = pymcp.read_network("net.h5")
    cli("regulons net.h5 -o regulons.tsv --similar similar.tsv --plot regulons.png")
    regulons = network.regulons()
    pd.testing.assert_frame_equal(read("regulons.tsv"), regulons, check_dtype=False)
    assert len(read("similar.tsv")) == len(pymcp.similar_regulons(regulons)) > 0
    cli("activity cells.h5ad regulons.tsv -o activity.tsv --groupby type --plot activity.svg")
    scores = pymcp.activity(cells, regulons)
    np.testing.assert_allclose(read("activity.tsv", index_col=0)[scores.columns], scores, atol=1e-4)
    cli(
        "regulators cells.h5ad net.h5 --sample-table samples.csv --groupby kind --replicate donor "
        "-o ranked.tsv --plot ranked.pdf"
    )
    ranked = pymcp.rank_regulators(cells, regulons, "type", replicate="donor")
    pd.testing.assert_frame_equal(read("ranked.tsv"), ranked, check_dtype=False)
    printed = cli("regulators cells.h5ad regulons.tsv --groupby type --reference a").out
    assert printed.startswith("group\tregulator\tscore\tp\tfdr\nb\t")
    cli(
        "modules net.h5 cells.h5ad -o modules.tsv --eigengenes e.tsv --hubs hubs.tsv "
        "--traits samples.csv,kind --associations traits.tsv --plot traits.png"
    )
    found = pymcp.modules(network, cells)
    pd.testing.assert_frame_equal(read("modules.tsv"), found.table, check_dtype=False)
    np.testing.assert_allclose(read("e.tsv", index_col=0), found.eigengenes)
    assert read("hubs.tsv")["gene"].tolist() == found.hubs()["gene"].tolist()
    np.testing.assert_allclose(read("traits.tsv")["p"], found.traits("type")["p"])
    for name in "regulons.png", "activity.svg", "ranked.a.pdf", "ranked.b.pdf", "traits.png":
        assert Path(name).stat().st_size > 3000


def test_the_commands_refuse_before_they_work(cli):
    for command, message in {
        "activity data.tsv truth.tsv -o truth.tsv": "would be lost",
        "activity data.tsv truth.tsv -o a.tsv --plot a.png": "--plot and --groupby go together",
        "regulators data.tsv truth.tsv": "--groupby must say",
        "regulons net.h5 --plot a.txt": "--plot must end in",
        "modules net.h5 data.tsv --plot a.png": "--traits goes with",
    }.items():
        assert message in cli(command, 1).err


def names(labels):
    return [label.get_text() for label in labels]


def test_the_network_shows_signs_and_names_as_they_are():
    regulons = {"$A^": {"x": 3, "y": -2, "z": 1, "B": 1}, "B": {"z": 1}, "C": {"w": 1}}
    ax = pymcp.pl.regulons(regulons, ["$A^", "B"], top=2)
    ax.figure.canvas.draw()
    assert sorted(filter(None, names(ax.texts))) == ["$A^", "B", "x", "y", "z"]
    colors = [text.arrowprops["color"] for text in ax.texts if hasattr(text, "arrowprops")]
    assert sorted(map(colors.count, set(colors))) == [1, 4]
    assert len(ax.get_legend().get_texts()) == 4
    with pytest.raises(InputError, match="no regulator 'D'"):
        pymcp.pl.regulons(regulons, "D")


def test_activity_and_ranking_are_drawn(cells, regulons):
    pymcp.tl.activity(cells, regulons)
    ax = pymcp.pl.activity(cells, "type", top=1)
    assert names(ax.get_yticklabels()) == ["R1", "R0"]
    own = cells.obsm["activity"]["R0"]
    expected = (own[:500].mean() - own.mean()) / own.std()
    assert ax.images[0].get_array()[1, 1] == pytest.approx(expected, rel=1e-4)
    table = pymcp.rank_regulators(cells, regulons, "type")
    ax = pymcp.pl.ranked_regulators(table, "b", top=1)
    assert names(ax.get_yticklabels()) == ["R0", "R1"]
    assert [bar.get_width() for bar in ax.patches] == table["score"][[10, 19]].tolist()
    with pytest.raises(InputError, match="`group` must be one of 'a', 'b'"):
        pymcp.pl.ranked_regulators(table)


def test_traits_get_their_stars():
    columns = {"module": ["M2", "M10"], "trait": "age", "correlation": [0.7, 0.1]}
    ax = pymcp.pl.module_traits(pd.DataFrame(columns | {"fdr": [0.002, 0.5]}))
    assert names(ax.get_yticklabels()) == ["M2", "M10"]
    assert names(ax.texts) == ["**", ""]
