import anndata
import numpy as np
import pandas as pd
import pytest

import pymcp
from pymcp.methods import METHODS

N = 240


@pytest.fixture
def samples():
    rng = np.random.default_rng(0)
    columns = {"batch": rng.choice(["a", "b", "c"], N), "age": rng.uniform(20, 80, N).round(1)}
    return pd.DataFrame(columns, [f"s{number}" for number in range(N)])


def confounded(samples, mean=None):
    """Give 60 genes that batch and age relate, and of which only the first two truly are."""
    rng = np.random.default_rng(1)
    values = rng.normal(0, 0.4, (N, 60))
    values[:, 1] = values[:, 0] = 2 * values[:, 0]
    values[:, 1] += rng.normal(0, 0.2, N)
    values += rng.normal(0, 0.7, (3, 60))[pd.factorize(samples["batch"])[0]]
    values += np.outer(samples["age"] / 30 - 1.7, rng.normal(0, 0.6, 60))
    if mean is not None:
        values = rng.poisson(np.exp(values) * mean * rng.lognormal(0, 0.3, (N, 1))).astype(float)
    return pd.DataFrame(values, samples.index).add_prefix("g")


@pytest.mark.parametrize("mean", [None, 2, 100])
@pytest.mark.parametrize("method", METHODS)
def test_only_the_true_edge_remains(samples, method, mean):
    data = confounded(samples, mean)
    assert (pymcp.infer(data, method=method, fdr=0.05).fdr <= 0.05).sum() > 500
    edges = pymcp.infer(data, method=method, covariates=samples, fdr=0.05).edges()
    assert edges.iloc[0, :2].tolist() == ["g0", "g1"]
    assert len(edges) <= 3


def test_every_way_of_giving_them(samples, cli, caplog):
    data = confounded(samples)
    expected = pymcp.infer(data, covariates=samples)
    assert "'batch' (3 levels), 'age' (continuous)" in caplog.text
    assert expected.parameters["covariates"] == ["batch", "age"]
    adata = anndata.AnnData(data, obs=samples.assign(code=pd.factorize(samples["batch"])[0]))
    adata.write_h5ad("cells.h5ad")
    backward = samples[::-1]
    backward.to_csv("plain.tsv", sep="\t", index_label="sample")
    backward.to_csv("from_r.txt", sep=" ", index_label=False, quoting=2)
    backward.to_csv("german.csv", sep=";", decimal=",", encoding="utf-8-sig", lineterminator="\r\n")
    backward.reset_index().assign(note="x")[["note", "batch", "index", "age"]].to_csv("wide.csv")
    for source, given in [
        (adata, ["batch", "age"]),
        ("cells.h5ad", ["code", "age"]),
        (data, backward),
        (data, backward.reset_index()),
        (data, samples.reset_index(drop=True)),
        (data.to_numpy(), samples),
        (data, samples.to_dict("list")),
        (data, samples.to_numpy()),
        (data, "plain.tsv"),
        (data, "from_r.txt"),
        (data, "german.csv"),
        (data, ["wide.csv", "batch", "age"]),
    ]:
        found = pymcp.infer(source, covariates=given)
        np.testing.assert_allclose(found.scores, expected.scores, atol=2e-3)
    one = pymcp.infer(adata, covariates="batch").scores
    for given in (backward["batch"], list(samples["batch"]), backward["batch"].to_dict()):
        np.testing.assert_array_equal(pymcp.infer(data, covariates=given).scores, one)
    pymcp.tl.infer(adata, covariates=["batch", "age"])
    np.testing.assert_array_equal(pymcp.tl.get_network(adata).fdr, expected.fdr)
    for flag in ("batch,age", "wide.csv,batch,age"):
        cli(f"infer cells.h5ad --covariates {flag} -o net.h5")
        np.testing.assert_array_equal(pymcp.read_network("net.h5").scores, expected.scores)


def test_bad_covariates(samples, tmp_path):
    data = confounded(samples)
    samples.to_csv(tmp_path / "bare.csv", header=False)
    samples.assign(age=["about 30", *samples["age"][1:]]).to_csv(tmp_path / "dirty.csv")
    rng = np.random.default_rng(0)
    for given, message in [
        ("donor", "no file or sample annotation for `covariates` named 'donor'"),
        (samples.assign(name=[f"n{n}" for n in range(N)]), "'name' has too many levels: 240"),
        (samples.assign(age=samples["age"].shift()), "'age' is missing for 1 sample: 's0'"),
        (samples.assign(batch=samples["batch"].shift()), "'batch' is missing for 1 sample"),
        (samples[1:], "lacks 1 sample: 's0'"),
        (pd.concat([samples, samples[:1]]), "several lines for the sample 's0'"),
        (samples.rename(index=str.upper), "but the samples are 's0'"),
        ([1, 2, 3], "3 values for 240 samples"),
        (rng.normal(size=(N, 70)), "leave no variation: they take"),
        (tmp_path / "dirty.csv", "'age' has numbers, but also 'about 30'"),
        (tmp_path / "bare.csv", "first line that names its columns"),
    ]:
        with pytest.raises(pymcp.InputError, match=message):
            pymcp.infer(data, covariates=given)
    explained = np.outer(samples["age"], rng.uniform(0.1, 0.2, 5)) - 20
    with pytest.raises(pymcp.InputError, match="explain every gene"):
        pymcp.infer(explained, covariates=samples["age"])


def test_a_gene_that_a_covariate_explains_scores_0(samples):
    data = confounded(samples)
    data["g5"] = 3.0 + (samples["batch"] == "a")
    data["g6"] = data["g7"] = 1.0 * (samples["batch"] == "a")
    for method in ("consensus", "mi", "cmi"):
        network = pymcp.infer(data, method=method, covariates=samples, fdr=1)
        assert network.weights[5:8].max() < 1e-5
        assert network.fdr[5:8].min() == 1


def test_a_small_batch_that_stands_apart_is_kept(samples):
    data = confounded(samples)
    data[:8] += 30
    assert len(pymcp.infer(data).parameters["samples_left_out"]) == 8
    assert pymcp.infer(data, covariates=np.arange(N) < 8).parameters["n_samples"] == N


def test_groups_stability_and_checkpoints_know_of_them(samples, tmp_path):
    data, options = confounded(samples, 20), {"covariates": samples, "fdr": 0.05}
    for network in pymcp.infer_by_group(data, np.arange(N) % 2, stability=3, **options).values():
        assert len(network.edges()) <= 3
        assert network.stability[0, 1] == 1
    cells = confounded(samples, 0.3)
    pymcp.infer(cells, checkpoint=tmp_path, **options)
    with pytest.raises(pymcp.InputError, match="checkpoint"):
        pymcp.infer(cells, checkpoint=tmp_path, covariates=samples["batch"], fdr=0.05)
