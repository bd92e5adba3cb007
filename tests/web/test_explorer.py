"""The report, as people use it."""

import base64
from dataclasses import replace
from types import SimpleNamespace
from urllib.parse import urlencode
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import pymcp

pytestmark = pytest.mark.needs("matplotlib", "jinja2")

MARKUP = '<img src=x onerror="document.title=1">'
AWKWARD = [MARKUP, "</script><script>alert(1)</script>", "=1+1", "__proto__"]
FILE_NAME = "<b onclick=alert(1)>&amp;{{ 7 }}.h5"
ENTER, TAB, DOWN = "\ue007", "\ue004", "\ue015"


@pytest.fixture(scope="module")
def made(simulation, tmp_path_factory):
    """An undirected report, and a directed one that has every kind of result."""
    folder = tmp_path_factory.mktemp("reports")
    names = dict(zip(simulation.regulators, AWKWARD, strict=True))
    data = simulation.expression.rename(columns=names).assign(Flat=1.0)
    plain = pymcp.infer(data)
    plain.write(folder / FILE_NAME)
    pymcp.report(folder / FILE_NAME, folder / "plain.html", top=120)

    directed = pymcp.infer(data, regulators=AWKWARD)
    edges = directed.edges(60)
    regulons = edges[["source", "target"]].assign(weight=edges["weight"] * edges["sign"])
    modules = pd.DataFrame({"gene": data.columns, "membership": np.linspace(1, 0, data.shape[1])})
    modules["module"] = np.resize(["<i>M1", "M2", "unassigned"], len(modules))
    ranked = pd.DataFrame({"group": ["<u>a", "<u>a", "b", "b"], "regulator": AWKWARD})
    ranked = ranked.assign(score=[np.inf, -2, 1, np.nan], p=[0, 1e-200, 0.5, 1], fdr=0.25)
    results = {"regulons": regulons, "modules": modules, "ranked_regulators": ranked}
    truth = simulation.truth.replace(names)
    pymcp.report(directed, folder / "directed.html", truth=truth, **results)
    return SimpleNamespace(folder=folder, plain=plain, directed=directed, **results)


def visit(page, path, **state):
    page.open("about:blank")
    page.open(f"{path.as_uri()}#{urlencode(state)}")
    page.find("nav a")


def column(page, table, place):
    return page.texts(f"#{table} tbody td:nth-child({place})")


def await_heading(page, text):
    page.wait(lambda: page.texts("#view h2") == [text])
    assert page.fits()


def partners_of(network, gene):
    edges = network.edges().query("weight != 0 and (source == @gene or target == @gene)")
    return edges.assign(partner=edges["target"].where(edges["source"] == gene, edges["source"]))


def test_the_overview_says_what_the_network_is(page, made):
    visit(page, made.folder / "plain.html")
    assert page.driver.title == f"Gene network report: {FILE_NAME}"
    assert page.texts("#title") == [FILE_NAME]
    assert "41 genes, inferred from their expression in 90 samples" in page.texts("#origin")[0]
    assert "no direction" in page.texts("#extent")[0]
    assert page.fits()
    visit(page, made.folder / "directed.html")
    assert page.texts("#accuracy th")[0] == "AUPRC"
    assert page.run("return [...document.images].map(each => each.naturalWidth > 0)") == [True] * 3
    assert page.run("return performance.getEntriesByType('resource').length") == 0
    assert page.fits()


def test_a_gene_is_found_with_its_partners_and_their_signs(page, made):
    visit(page, made.folder / "plain.html")
    page.fill("#search", MARKUP.upper(), ENTER)
    await_heading(page, MARKUP)
    expected = partners_of(made.plain, MARKUP)
    assert column(page, "partners", 1) == expected["partner"].tolist()
    scores = list(map(float, column(page, "partners", 2)))
    assert scores == pytest.approx(expected["weight"].tolist(), rel=5.1e-4)
    signs = expected["sign"].map({1: "positive", -1: "negative", 0: "no sign"})
    assert column(page, "partners", 3) == signs.tolist()
    assert not {"source", "target", "direct"} & set(page.texts("#partners th"))
    assert len(page.visible(".picture .spoke")) == 20
    assert not page.visible(".arrow")
    page.click(".picture a circle")
    await_heading(page, expected["partner"].iloc[0])
    page.driver.back()
    await_heading(page, MARKUP)


def test_exact_names_come_first_and_unknown_ones_differ_from_lonely_ones(page, made):
    visit(page, made.folder / "plain.html")
    exact = next(name for name in ("G1", "G2", "G3") if name in made.plain.targets)
    page.fill("#search", exact.lower())
    found = [text.split()[0] for text in page.texts("#suggestions a")]
    assert found[0] == exact
    assert len(found) == 8
    assert page.fits()
    page.fill("#search", "Flat", ENTER)
    await_heading(page, "Flat")
    assert "is in the network, but has none" in page.texts(".notice")[0]
    page.fill("#search", "Falt", ENTER)
    await_heading(page, "No gene is called “Falt”")
    assert page.texts("#view .chips a") == ["Flat 0 edges"]


def test_arrows_follow_the_regulators(desktop, made):
    path = made.folder / "directed.html"
    visit(desktop, path, view="gene", name=MARKUP, partners=40)
    expected = partners_of(made.directed, MARKUP)
    assert column(desktop, "targets", 1) == expected.query("source == @MARKUP")["target"].tolist()
    assert (
        column(desktop, "regulators", 1) == expected.query("target == @MARKUP")["source"].tolist()
    )
    assert len(desktop.visible(".spoke .arrow")) == len(set(expected["partner"]) - set(AWKWARD))
    target = made.directed.edges().query("target not in @AWKWARD")["target"].iloc[0]
    visit(desktop, path, view="gene", name=target)
    assert len(desktop.visible(".spoke .arrow")) == len(column(desktop, "regulators", 1)) > 0
    assert not desktop.visible("#targets")
    drawing = ElementTree.parse(desktop.download(".picture .save"))
    assert target in drawing.getroot().itertext()


def test_tables_sort_filter_save_and_survive_a_reload(page, made):
    visit(page, made.folder / "plain.html", view="edges")
    edges = made.plain.edges(120)
    assert column(page, "edges", 2) == edges["source"][:50].tolist()
    page.click(".more")
    assert column(page, "edges", 3) == edges["target"].tolist()
    page.fill("[data-filter=rank]", "<=90")
    page.click("[data-sort=rank]")
    page.click("[data-sort=rank]")
    expected = edges[:90][::-1]
    page.driver.refresh()
    page.find("#edges")
    assert column(page, "edges", 2) == expected["source"].tolist()
    assert page.fits()
    file = page.download("#edges .save")
    assert '"\'=1+1"' in file.read_text()
    saved = pymcp.read_network(file, directed=False).edges()
    assert sorted(saved["source"] + saved["target"]) == sorted(
        expected["source"] + expected["target"]
    )
    page.fill("[data-filter=gene1]", "<IMG")
    assert column(page, "edges", 2) == [MARKUP] * int((expected["source"] == MARKUP).sum()) != []


def test_hubs_regulons_modules_and_regulators_lead_to_their_genes(page, made):
    def follow(view):
        page.click(f"nav a[href$={view}]")
        first = page.find(f"#{view} tbody a")
        name = first.get_attribute("textContent")
        assert page.fits()
        first.click()
        return name

    visit(page, made.folder / "directed.html")
    edges = made.directed.edges(82)
    degrees = pd.concat([edges["source"], edges["target"]]).value_counts()
    hub = follow("hubs")
    await_heading(page, hub)
    assert f" has {degrees.max()} of the network's 82 edges" in page.texts("#standing")[0]
    for view in ("regulons", "ranked"):
        name = follow(view)
        await_heading(page, f"Regulon of {name}")
        targets = made.regulons.loc[made.regulons["source"] == name, "target"]
        assert sorted(column(page, "members", 1)) == sorted(targets)
    assert follow("modules") == "<i>M1"
    await_heading(page, "Module <i>M1")
    assert column(page, "members", 1) == made.modules["gene"][::3].tolist()
    page.click("#members tbody a")
    await_heading(page, made.modules["gene"][0])
    assert "It is in module <i>M1." in page.texts("#memberships")[0]
    page.click("nav a[href$=ranked]")
    page.find("#ranked")
    assert column(page, "ranked", 3) == ["∞", "-2.00", "1.00", ""]
    assert column(page, "ranked", 4) == ["0", "1.00e-200", "0.500", "1.00"]


def test_the_keyboard_is_enough_and_the_page_prints(desktop, made):
    def press(*keys):
        for key in keys:
            desktop.driver.switch_to.active_element.send_keys(key)

    visit(desktop, made.folder / "plain.html")
    press("/", "proto", DOWN, ENTER)
    await_heading(desktop, "__proto__")
    press(TAB, ENTER)
    await_heading(desktop, partners_of(made.plain, "__proto__")["partner"].iloc[0])
    assert base64.b64decode(desktop.driver.print_page()).startswith(b"%PDF")


def test_fitted_methods_keep_their_plots_and_no_edges_make_a_page(desktop, data, tmp_path):
    for method, plot in {"cmi": "Automatic threshold", "ensemble": "Ensemble coefficients"}.items():
        network = pymcp.infer(data, method=method)
        pymcp.report(network, tmp_path / f"{method}.html")
        visit(desktop, tmp_path / f"{method}.html")
        assert desktop.visible(f"img[alt='{plot}']")
    pymcp.report(replace(network, kept=np.zeros(network.shape, bool)), tmp_path / "empty.html")
    visit(desktop, tmp_path / "empty.html", view="gene", name="G7")
    assert "None of its pairs was selected" in desktop.texts(".notice")[0]
