import anndata
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, stats

import pymcp
from pymcp import InputError
from pymcp.regulation.contrasts import LinearModel, false_discovery_rates


def significant(table):
    return set(table["regulator"][table["fdr"] <= 0.05])


@given(st.integers(8, 60), st.integers(1, 9), st.integers(0, 99))
def test_the_linear_model_is_the_textbook_one_in_any_blocks(n_samples, height, seed):
    rng = np.random.default_rng(seed)
    design = np.column_stack([np.ones(n_samples), rng.normal(size=(n_samples, 2))])
    values = rng.standard_t(3, (n_samples, 4))
    blocks = [slice(start, start + height) for start in range(0, n_samples, height)]
    effects, p_values = LinearModel(sparse.csr_array(design), np.array([[0.0, 1]])).test(
        lambda measure: [
            sum(parts) for parts in zip(*(measure(b, values[b]) for b in blocks), strict=True)
        ]
    )
    inverse = np.linalg.pinv(design)
    hat, weights = design @ inverse, inverse[1]
    squares = (values - hat @ values) ** 2
    usual = squares.sum(axis=0) / (n_samples - 3) * (weights @ weights)
    robust = (weights**2 / (1 - np.diag(hat))) @ squares
    freedom = max((weights @ weights) ** 2 / (weights**4).sum() * (1 - 3 / n_samples), 1)
    t_values = weights @ values / np.sqrt(np.maximum(usual, robust))
    np.testing.assert_allclose(effects[0], weights @ values, atol=1e-10)
    np.testing.assert_allclose(p_values[0], 2 * stats.t.sf(abs(t_values), freedom), rtol=1e-7)
    expected = stats.false_discovery_control(p_values[0])
    np.testing.assert_allclose(false_discovery_rates(p_values)[0], expected)


def test_a_small_experiment_gets_students_tests(data):
    data, regulons = data.iloc[:8], {"A": {f"G{gene}": gene - 3.5 for gene in range(1, 9)}}
    scaled = data / np.sqrt(data.var(ddof=0) + data.var(ddof=0).median())
    weights = pd.Series(regulons["A"]).reindex(data.columns).fillna(0)
    weights -= weights.mean()
    levels = (scaled @ weights / np.linalg.norm(weights)).to_numpy()
    groups = [0] * 4 + [1] * 4
    found = pymcp.rank_regulators(data, regulons, groups, reference=0).iloc[0]
    assert found["score"] == pytest.approx(levels[4:].mean() - levels[:4].mean(), rel=1e-4)
    assert found["p"] == pytest.approx(stats.ttest_ind(levels[4:], levels[:4]).pvalue, rel=1e-4)
    paired = pymcp.rank_regulators(data, regulons, groups, reference=0, replicate=[*"abcd"] * 2)
    assert paired["p"][0] == pytest.approx(stats.ttest_rel(levels[4:], levels[:4]).pvalue, rel=1e-4)


def test_planted_regulators_are_at_the_ends(cells, regulons):
    table = pymcp.rank_regulators(cells, regulons, "type")
    assert list(table.columns) == ["group", "regulator", "score", "p", "fdr"]
    ends = table.groupby("group")["regulator"].agg(["first", "last"])
    assert ends.to_numpy().tolist() == [["R1", "R0"], ["R0", "R1"]]
    assert significant(table) >= {"R0", "R1"}
    against = pymcp.rank_regulators(cells, regulons, "type", reference="a")
    np.testing.assert_allclose(against[["score", "p"]], table[["score", "p"]][10:], rtol=1e-6)


def test_random_groups_are_not_significant_despite_rare_cells(make_cells, regulons):
    rng = np.random.default_rng(0)
    adata = make_cells(3 * (rng.random((900, 10)) < np.geomspace(0.005, 0.3, 10)))
    labels = np.repeat(list("abcde"), [8, 12, 30, 250, 600])
    tables = [pymcp.rank_regulators(adata, regulons, rng.permutation(labels)) for _ in range(40)]
    assert sum(bool(significant(table)) for table in tables) <= 3
    assert 0.01 < (pd.concat(tables)["p"] < 0.05).mean() < 0.07


def test_a_difference_in_depth_alone_is_not_significant(make_cells, regulons):
    levels = np.random.default_rng(0).normal(0, 0.5, (3000, 10))
    levels[:, 0] += 2
    is_shallow = np.arange(3000) < 1500
    adata = make_cells(levels, depth=np.where(is_shallow, 0.6, 1.5))
    assert stats.ttest_ind(*np.split(pymcp.activity(adata, regulons)["R0"].to_numpy(), 2))[1] < 1e-9
    assert not significant(pymcp.rank_regulators(adata, regulons, is_shallow))


def test_donors_are_tested_and_not_cells(make_cells, regulons):
    rng = np.random.default_rng(0)
    donors = np.repeat(np.arange(10), 150)
    levels = rng.normal(0, 0.3, (10, 10))[donors] + rng.normal(0, 0.3, (1500, 10))
    levels[donors < 5, 0] += 1.5
    adata = make_cells(levels)
    adata.obs = adata.obs.assign(donor=donors, sick=donors < 5)
    assert len(significant(pymcp.rank_regulators(adata, regulons, "sick"))) > 4
    assert significant(pymcp.rank_regulators(adata, regulons, "sick", replicate="donor")) == {"R0"}


@pytest.mark.parametrize("replicate", [None, "donor"])
@pytest.mark.parametrize("of_donors", [True, False])
def test_covariates_take_away_what_they_explain(regulons, replicate, of_donors):
    rng = np.random.default_rng(0)
    donors = np.repeat(np.arange(60), 20)
    is_sick = donors < 30
    draws = rng.random(60)[donors] if of_donors else rng.random(1200)
    batch = draws < np.where(is_sick, 0.85, 0.15)
    values = rng.normal(size=(1200, 300))
    values[:, :10] += 0.5 * is_sick[:, None]
    values[:, 10:20] += batch[:, None]
    data = pd.DataFrame(values).add_prefix("G")
    table = pd.DataFrame({"donor": donors, "sick": is_sick, "batch": np.where(batch, "x", "y")})
    options = {"replicate": replicate, "sample_table": table, "reference": False}
    plain = pymcp.rank_regulators(data, regulons, "sick", **options).set_index("regulator")
    adjusted = pymcp.rank_regulators(data, regulons, "sick", covariates="batch", **options)
    adjusted = adjusted.set_index("regulator")
    assert plain["fdr"]["R1"] < 1e-4
    assert adjusted["p"]["R1"] > 0.01
    assert adjusted["score"]["R0"] == pytest.approx(plain["score"]["R0"], rel=0.25)


def test_unusable_designs_are_refused(cells, regulons, caplog):
    cells.obs["same"] = cells.obs["type"].map({"a": "x", "b": "y"})
    for options, message in [
        ({}, "`groupby` must say"),
        ({"groupby": "typ"}, "did you mean 'type'"),
        ({"groupby": "type", "reference": "c"}, "`reference`"),
        ({"groupby": "type", "covariates": "same"}, "confounded"),
        ({"groupby": "type", "replicate": "same"}, "at least 2 replicates each"),
        ({"groupby": "type", "replicate": [1, 2]}, "`replicate` has 2 labels"),
    ]:
        with pytest.raises(InputError, match=message):
            pymcp.rank_regulators(cells, regulons, **options)
    labels = [None, "lone", *cells.obs["type"][2:]]
    assert set(pymcp.rank_regulators(cells, regulons, labels)["group"]) == {"a", "b"}
    assert "1 sample without a group" in caplog.text
    assert "only one sample: 'lone'" in caplog.text


@pytest.mark.shared
def test_blood_cells_have_their_known_regulators(shared):
    folder = shared / "data" / "pbmc3k"
    adata = anndata.read_h5ad(folder / "counts.h5ad")
    regulons = pymcp.infer(adata, regulators=folder / "regulators.txt").regulons()
    table = pymcp.rank_regulators(adata, regulons, "cell_type")
    best = table[table["fdr"] < 0.05].groupby("group").head(15).groupby("group")["regulator"]
    for group, known in {
        "CD14+ Mono": {"SPI1", "CEBPB", "CEBPD"},
        "B": {"PAX5", "SPIB"},
        "NK": {"TBX21", "EOMES"},
        "Naive CD4 T": {"TCF7", "LEF1"},
    }.items():
        assert known <= set(best.get_group(group))
    rng = np.random.default_rng(0)
    shuffled = (rng.permutation(adata.obs["cell_type"]) for _ in range(20))
    assert sum(bool(significant(pymcp.rank_regulators(adata, regulons, s))) for s in shuffled) <= 2
