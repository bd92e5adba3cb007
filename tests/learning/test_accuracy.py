"""The accuracy that docs/accuracy.md states, on the six measured sets."""

import itertools
import zlib

import numpy as np
import pandas as pd
import pytest
from scipy.stats import gmean

import pymcp

pytestmark = pytest.mark.shared

# The AUPRC of the best other program, and of pymcp 0.1: on all pairs, new genes and few edges.
RECORDED = pd.DataFrame.from_dict(
    {
        "bsubtilis": (0.127, 0.160, 0.162, 0.141),
        "ecoli-m3d": (0.080, 0.093, 0.087, 0.083),
        "yeast-ko": (0.054, 0.053, 0.050, 0.044),
        "beeline-mesc": (0.234, 0.221, 0.224, 0.192),
        "beeline-hhep": (0.057, 0.055, 0.051, 0.045),
        "beeline-mhsc-l": (0.344, 0.301, 0.354, 0.268),
    },
    orient="index",
    columns=["peer", "all", "new genes", "few edges"],
)


def is_chosen(names):
    return np.array([zlib.crc32(name.encode()) < 2**32 / 5 for name in names])


def infer(folder, **options):
    return pymcp.infer(
        folder / "expression.tsv.gz", regulators=folder / "regulators.txt", **options
    )


def auprc(folder, protocol):
    truth = pd.read_csv(folder / "truth.tsv", sep="\t", keep_default_na=False)
    if protocol == "all":
        return pymcp.evaluate(infer(folder), truth).auprc
    if protocol == "few edges":
        known = truth[is_chosen(truth["regulator"] + "\t" + truth["target"])]
        return pymcp.evaluate(infer(folder, known=known), truth, exclude=known).auprc
    known = truth[~is_chosen(truth["target"])]
    seen = itertools.product(set(truth["regulator"]), set(known["target"]))
    return pymcp.evaluate(infer(folder, known=known), truth, exclude=seen).auprc


@pytest.mark.parametrize(
    ("protocol", "gain"), [("all", 1.12), ("new genes", 3.5), ("few edges", 2.5)]
)
def test_the_gain_over_the_first_release(shared, protocol, gain):
    areas = pd.Series({name: auprc(shared / "data" / name, protocol) for name in RECORDED.index})
    ratios = areas / RECORDED[protocol]
    assert gmean(ratios) >= gain
    assert ratios.min() >= 1
    if protocol == "all":
        assert (areas >= RECORDED["peer"]).all()


def test_collectri_gives_blood_cells_their_regulons(shared):
    folder = shared / "data" / "pbmc3k"
    regulators = ["RFX5", "STAT1", "SPI1", "PAX5", "MYC", "RELA", "TBX21", "E2F4"]
    known = shared / "data" / "collectri.tsv.gz"
    network = pymcp.infer(folder / "counts.h5ad", regulators=regulators, known=known)
    targets = network.edges(fdr=0.05, top_per_regulator=20).groupby("source")["target"].agg(set)
    assert sum(gene.startswith("HLA-D") for gene in targets["RFX5"]) >= 7
    assert {"ISG15", "IFI6", "MX1"} <= targets["STAT1"]


def test_regulons_hardly_depend_on_the_seed(shared):
    folder = shared / "data" / "pbmc3k"
    options = {"regulators": folder / "regulators.txt", "known": folder.parent / "collectri.tsv.gz"}
    networks = (pymcp.infer(folder / "counts.h5ad", seed=seed, **options) for seed in (0, 1))
    first, second = (
        set(each.regulons().set_index(["source", "target"]).index) for each in networks
    )
    assert len(first & second) > 0.9 * len(first | second)
