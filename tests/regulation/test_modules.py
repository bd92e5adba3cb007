import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import adjusted_rand_score

import pymcp


def planted(sizes, n_noise, n_samples, strength=1.0, seed=0):
    rng = np.random.default_rng(seed)
    labels = np.repeat(np.arange(len(sizes) + 1), [n_noise, *sizes])
    levels = rng.normal(size=(n_samples, len(sizes) + 1))[:, labels] * (labels > 0)
    loadings = rng.uniform(0.7, 1.3, len(labels)) * rng.choice([1, 1, 1, -1], len(labels))
    values = strength * levels * loadings + rng.normal(size=levels.shape)
    return pd.DataFrame(values).add_prefix("G").rename(index="S{}".format), labels


@pytest.mark.parametrize("method", ["consensus", "clr"])
@pytest.mark.parametrize(
    ("sizes", "n_samples", "strength"),
    [([400, 100, 40, 15], 100, 1), ([30] * 12, 40, 2), ([25], 100, 1)],
)
def test_planted_modules_are_recovered(method, sizes, n_samples, strength):
    data, labels = planted(sizes, 300, n_samples, strength)
    found = pymcp.modules(pymcp.infer(data, method=method), data)
    assert adjusted_rand_score(labels, found.table["module"]) >= 0.9
    assert found.eigengenes.shape == (n_samples, len(sizes))
    assert (found.table["module"][labels == 0] == "unassigned").mean() > 0.95


def test_a_network_of_regulators_has_modules_too():
    data, labels = planted([60, 40, 20], 100, 150)
    found = pymcp.modules(pymcp.infer(data, regulators=data.columns[::10]), data)
    assert adjusted_rand_score(labels, found.table["module"]) >= 0.9


@pytest.mark.parametrize("method", ["consensus", "clr"])
@pytest.mark.parametrize("n_samples", [12, 30, 200])
def test_noise_has_none(method, n_samples):
    data, _ = planted([], 800, n_samples)
    found = pymcp.modules(pymcp.infer(data, method=method), data)
    assert (found.table["module"] == "unassigned").all()
    assert found.hubs().empty
    assert found.traits({"age": range(n_samples)}).empty


@pytest.mark.parametrize("method", ["consensus", "clr"])
def test_shallow_counts_have_their_modules_and_depth_is_none(make_cells, method):
    rng = np.random.default_rng(0)
    adata = make_cells(np.zeros((1500, 10)), depth=rng.lognormal(0, 0.6, 1500))
    assert pymcp.modules(pymcp.infer(adata, method=method), adata).eigengenes.shape[1] == 0
    adata = make_cells(rng.normal(size=(1500, 10)))
    found = pymcp.modules(pymcp.infer(adata, method=method), adata, min_size=8)
    assert adjusted_rand_score(np.minimum(np.arange(300) // 10, 10), found.table["module"]) >= 0.9


def test_eigengenes_memberships_hubs_and_traits_are_what_they_say():
    data, _ = planted([40, 20], 30, 80)
    network = pymcp.infer(data)
    found = pymcp.modules(network, data)
    members = found.table[found.table["module"] == "M2"].set_index("gene")["membership"]
    component = np.linalg.svd(stats.zscore(data[members.index]), full_matrices=False)[0][:, 0]
    eigengene = found.eigengenes["M2"]
    assert abs(np.corrcoef(component, eigengene)[0, 1]) == pytest.approx(1)
    assert eigengene.std() == pytest.approx(1)
    np.testing.assert_allclose(members, data[members.index].corrwith(eigengene), atol=1e-6)
    assert found.hubs(2)["gene"].tolist()[2:] == list(members.abs().nlargest(2).index)

    traits = pd.DataFrame({"age": data[members.index[0]], "name": data.index, "same": 1})
    traits["tissue"] = ["leaf", "root", "stem", None] * 20
    traits.iloc[0, 0] = np.nan
    table = found.traits(traits[::-1]).set_index(["module", "trait"])
    assert list(table.loc["M2"].index) == ["age", "tissue: leaf", "tissue: root", "tissue: stem"]
    assert table["correlation"]["M2", "age"] == pytest.approx(eigengene.corr(traits["age"]))
    assert list(table.index[table["fdr"] < 0.01]) == [("M2", "age")]

    backwards = data.iloc[:, ::-1]
    again = pymcp.modules(pymcp.infer(backwards), backwards).table
    assert again["module"].tolist()[::-1] == found.table["module"].tolist()


def test_anndata_holds_modules_and_activity(tmp_path):
    data, labels = planted([40, 20], 30, 80)
    adata = anndata.AnnData(data)
    pymcp.tl.infer(adata, exclude=["G0"])
    assert "module" in pymcp.tl.modules(adata, copy=True).var
    assert "module" not in adata.var
    pymcp.tl.modules(adata)
    pymcp.tl.activity(adata)
    adata.write_h5ad(tmp_path / "a.h5ad")
    adata = anndata.read_h5ad(tmp_path / "a.h5ad")
    assert adjusted_rand_score(labels, adata.var["module"]) >= 0.9
    assert adata.obsm["activity"].equals(pymcp.activity(adata, pymcp.tl.get_network(adata)))
    table = pymcp.module_traits(adata.obsm["module_eigengenes"], data[["G89"]])
    assert table["module"][table["fdr"] < 0.01].tolist() == ["M2"]
