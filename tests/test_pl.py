import numpy as np
import pytest
from matplotlib import pyplot

import pymcp

HOSTILE = [
    '<img src=x onerror="document.title=1">',
    "</script><script>alert(1)</script>",
    "$\\frac$",
    "_a",
]


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    pyplot.close("all")


def texts(ax):
    ax.figure.canvas.draw()
    return [
        text.get_text()
        for text in [*ax.texts, *(ax.get_legend().get_texts() if ax.get_legend() else ())]
    ]


def test_curves(data, simulation):
    networks = {HOSTILE[2]: pymcp.infer(data), HOSTILE[3]: pymcp.infer(data, method="mcp")}
    result = pymcp.evaluate(networks["_a"], simulation.truth)
    ax = pymcp.pl.precision_recall(networks, simulation.truth)
    assert texts(ax)[1] == f"_a (AUPRC {result.auprc:.3f})"
    recall, precision = ax.lines[1].get_data()
    assert np.diff(recall) @ precision[1:] == pytest.approx(result.auprc)
    assert np.trapezoid(*pymcp.pl.roc(result).lines[0].get_data()[::-1]) == pytest.approx(
        result.auroc
    )


def test_topology(data):
    network = pymcp.infer(data.rename(columns={"G1": HOSTILE[2]}))
    partners = network.to_frame()[HOSTILE[2]].nlargest(5).index
    assert texts(pymcp.pl.neighborhood(network, HOSTILE[2], n_neighbors=5))[:6] == [
        *partners,
        HOSTILE[2],
    ]
    degrees, genes = pymcp.pl.degree_distribution(network, top=50).lines[0].get_data()
    assert degrees @ genes == 100
    with pytest.raises(pymcp.InputError, match="did you mean 'G22'"):
        pymcp.pl.neighborhood(network, "G22x")


def test_fits(data, simulation):
    network = pymcp.cmi_network(data)
    assert any(
        text.endswith(f"{network.parameters['threshold']:.3g} (used)")
        for text in texts(pymcp.pl.threshold_curve(network))
    )
    fit = pymcp.fit_ensemble(pymcp.mutual_info(data), simulation.truth)
    assert tuple(bar.get_height() for bar in pymcp.pl.coefficients(fit).patches) == fit.coefficients
    with pytest.raises(pymcp.InputError, match="only a CMI network"):
        pymcp.pl.threshold_curve(fit.network)
