"""Learning from known edges, and keeping only candidates."""

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.metrics import average_precision_score, roc_auc_score

import pymcp
from pymcp.cli.main import main

N_REGULATORS, PER_REGULON, N_NOISE = 12, 30, 100
REGULATORS = [f"R{number}" for number in range(N_REGULATORS)]
TRUTH = pd.DataFrame(
    [
        (f"R{regulator}", f"T{regulator}_{target}", -1 if target % 3 == 0 else 1)
        for regulator in range(N_REGULATORS)
        for target in range(PER_REGULON)
    ],
    columns=["source", "target", "weight"],
)
KNOWN, HIDDEN = TRUTH[::2], TRUTH[1::2]


def hidden_activities(seed=0, n_samples=150, visible=0.0):
    """Targets follow their regulator's activity, which its expression may not show."""
    rng = np.random.default_rng(seed)
    activities = rng.normal(size=(n_samples, N_REGULATORS))
    targets = np.repeat(activities, PER_REGULON, axis=1) * TRUTH["weight"].to_numpy()
    signal = np.hstack([visible * activities, 0.8 * targets, np.zeros((n_samples, N_NOISE))])
    names = [*REGULATORS, *TRUTH["target"], *(f"N{number}" for number in range(N_NOISE))]
    return pd.DataFrame(signal + rng.normal(size=signal.shape), columns=names)


def infer(data, **options):
    return pymcp.infer(data, **{"regulators": REGULATORS, "verbose": False} | options)


def marks(network, pairs):
    table = pd.crosstab(pairs.iloc[:, 0], pairs.iloc[:, 1])
    return table.reindex(index=network.sources, columns=network.targets).fillna(0).to_numpy() > 0


def new_auprc(network, known=KNOWN, rows=slice(None)):
    new = ~marks(network, known)[rows]
    return average_precision_score(marks(network, TRUTH)[rows][new], network.scores[rows][new])


def random_pairs(data, count, seed=0):
    rng = np.random.default_rng(seed)
    ends = {"source": REGULATORS, "target": data.columns[N_REGULATORS:]}
    return pd.DataFrame({end: rng.choice(names, count) for end, names in ends.items()})


@pytest.fixture(scope="module")
def data():
    return hidden_activities()


@pytest.fixture(scope="module")
def learned(data):
    return infer(data, known=KNOWN)


def test_new_targets_are_found_where_the_regulators_expression_says_nothing(data, learned):
    assert new_auprc(infer(data)) < 0.1
    assert new_auprc(learned) > 0.95
    figures = learned.parameters
    assert figures["learned"]
    assert figures["cv_auprc"] > 0.9
    assert max(figures["default_cv_auprc"], figures["count_cv_auprc"]) < 0.25


def test_known_edges_are_flagged(data, learned, tmp_path):
    np.testing.assert_array_equal(learned.known, marks(learned, KNOWN))
    edges = learned.edges(300)
    assert 100 < edges["known"].sum() < 200
    for name in ("edges.tsv", "edges.h5"):
        learned.write(tmp_path / name, top=300)
        assert (
            pymcp.read_network(tmp_path / name, directed=True)
            .edges()["known"]
            .equals(edges["known"])
        )
    assert "known" not in infer(data).edges(3)


def test_a_known_edge_scores_as_if_it_had_been_hidden(data):
    false = pd.DataFrame([("R0", "T5_0", 1), ("R1", "N3", 1)], columns=KNOWN.columns)
    prior = pd.concat([KNOWN, false], ignore_index=True)
    whole = infer(data, known=prior).to_frame()
    usual = whole.to_numpy()[marks(infer(data), KNOWN)]
    for row in (3, 100, len(prior) - 2, len(prior) - 1):
        source, target, _ = prior.loc[row]
        without = infer(data, known=prior.drop(row)).to_frame()
        # The few weights that all pairs share move a little with each edge.
        assert abs(whole.at[source, target] - without.at[source, target]) < 0.1 * usual.mean()
    assert max(whole.at["R0", "T5_0"], whole.at["R1", "N3"]) < np.quantile(usual, 0.01)


@pytest.mark.parametrize("regulators", [REGULATORS, None])
@pytest.mark.parametrize("with_true_edges", [False, True])
def test_labels_do_not_leak(data, regulators, with_true_edges):
    """Beside true edges the learner is at work, and random pairs still gain nothing."""
    random = random_pairs(data, 500)
    prior = pd.concat([random, TRUTH.iloc[:, :2]]) if with_true_edges else random
    network = infer(data, known=prior, regulators=regulators)
    assert network.parameters["learned"] == with_true_edges
    block = np.s_[:N_REGULATORS, N_REGULATORS:]
    false = ~marks(network, TRUTH)[block]
    auroc = roc_auc_score(marks(network, random)[block][false], network.scores[block][false])
    assert 0.45 < auroc < 0.55


@pytest.mark.parametrize("count", [1, 5, 40, 1000])
def test_a_useless_prior_leaves_the_default(data, count, caplog):
    network = infer(data, known=random_pairs(data, count))
    np.testing.assert_array_equal(network.scores, infer(data).scores)
    assert "Kept the default scores" in caplog.text


def test_a_regulator_without_known_edges_keeps_its_scores_and_its_place():
    data = hidden_activities(visible=1.5)
    default = infer(data)
    network = infer(data, known=KNOWN[KNOWN["source"].isin(REGULATORS[:6])])
    assert network.parameters["learned"]
    np.testing.assert_array_equal(network.scores[6:], default.scores[6:])
    np.testing.assert_array_equal(network.fdr[6:], default.fdr[6:])
    assert 0.3 < network.edges(len(TRUTH))["source"].isin(REGULATORS[6:]).mean() < 0.7


def test_a_single_regulator_is_enough(data):
    known = KNOWN[KNOWN["source"] == "R0"]
    assert new_auprc(infer(data, known=known), known, rows=slice(1)) > 0.9


def test_weights_say_which_edges_to_believe(data):
    prior = pd.concat([KNOWN[::2].assign(weight=900), random_pairs(data, 1500).assign(weight=5)])
    weighted = new_auprc(infer(data, known=prior), prior)
    assert weighted > 0.6
    assert weighted > 2 * new_auprc(infer(data, known=prior.iloc[:, :2]), prior)


@pytest.mark.parametrize("huge", [1e6, np.inf])
def test_a_huge_weight_does_not_silence_the_others(data, learned, huge):
    weights = KNOWN["weight"] * np.append(huge, np.ones(len(KNOWN) - 1))
    network = infer(data, known=KNOWN.assign(weight=weights))
    np.testing.assert_array_equal(network.scores, learned.scores)


def test_signs_carry_over_to_new_targets(data, learned):
    found = HIDDEN.merge(learned.edges(), on=["source", "target"])
    assert (found["sign"] == found["weight_x"]).mean() > 0.95
    # Activated targets alone point to the repressed ones only through the signs of other regulons.
    few = KNOWN[(KNOWN["weight"] > 0) | KNOWN["source"].isin(REGULATORS[:4])]
    assert new_auprc(infer(data, known=few), few) > 0.9
    assert new_auprc(infer(data, known=few.iloc[:, :2]), few) < 0.8


@pytest.mark.parametrize(
    "columns",
    [
        {"type": lambda table: table["weight"].map({1: "+", -1: "-"})},
        {"label": lambda table: table["weight"].map({1: "Activation", -1: "Repression"})},
        {"score": 7, "mor": lambda table: table["weight"]},
        {"label": True, "score": lambda table: 3 * table["weight"]},
    ],
)
def test_signs_come_in_any_usual_form(data, learned, columns, tmp_path):
    table = KNOWN.assign(**columns).drop(columns="weight")
    table.to_csv(tmp_path / "prior.csv", index=False)
    for known in (table, tmp_path / "prior.csv"):
        np.testing.assert_array_equal(infer(data, known=known).scores, learned.scores)


def test_other_identifiers_repeats_and_strangers(data, learned):
    adata = anndata.AnnData(data.to_numpy(), var=pd.DataFrame({"symbol": data.columns}))
    adata.var_names = [f"ENSG{number:05}" for number in range(data.shape[1])]
    strangers = pd.DataFrame([("R0", "R0", 1), ("R0", "gone", 1), ("N1", "N2", 1)])
    prior = pd.concat([KNOWN, KNOWN[:9], strangers.set_axis(KNOWN.columns, axis=1)])
    network = infer(adata, known=prior.assign(target=prior["target"].str.lower()))
    np.testing.assert_array_equal(network.known, learned.known)
    assert new_auprc(learned.rescored(network.scores)) > 0.95


def test_the_recommended_cut_keeps_learned_edges_and_few_false_ones(data, learned):
    assert len(infer(data).edges(fdr=0.05)) < 5
    edges = learned.edges(fdr=0.05, top_per_regulator=50)
    assert len(edges.merge(HIDDEN, on=["source", "target"])) > 0.9 * len(HIDDEN)
    shares = []
    for seed in range(8):
        passed = infer(hidden_activities(seed), known=KNOWN).edges(fdr=0.05)
        shares.append(1 - len(passed.merge(TRUTH, on=["source", "target"])) / len(passed))
    assert np.mean(shares) < 0.075


def test_a_prior_that_only_knows_the_hubs_makes_no_discoveries():
    for seed in range(5):
        noise = hidden_activities().transform(np.random.default_rng(seed).permutation)
        prior = pd.concat([random_pairs(noise, 60, seed), TRUTH.iloc[::3, :2].assign(source="R0")])
        network = infer(noise, known=prior)
        assert network.parameters["learned"]
        assert len(network.edges(fdr=0.05)) <= 1


def test_without_regulators_the_network_stays_symmetric(data):
    network = infer(data, regulators=None, known=KNOWN)
    for matrix in network.matrices.values():
        np.testing.assert_array_equal(matrix, matrix.T)
    assert not network.scores.diagonal().any()
    assert new_auprc(network, rows=slice(N_REGULATORS)) > 0.9


def test_covariates_are_taken_out_before_learning(data):
    rng = np.random.default_rng(0)
    batches = np.arange(len(data)) % 10
    shifted = data + 6 * rng.normal(size=(10, data.shape[1]))[batches]
    covariates = pd.DataFrame({"batch": batches.astype(str)})
    assert new_auprc(infer(shifted, known=KNOWN, covariates=covariates)) > 0.95


def test_sparse_counts_and_constant_genes():
    data = hidden_activities(n_samples=1500)
    rng = np.random.default_rng(0)
    counts = rng.poisson(0.2 * np.exp(data) * rng.lognormal(0, 0.3, (len(data), 1)))
    counts[:, [1, N_REGULATORS]] = 0
    adata = anndata.AnnData(sparse.csr_matrix(counts), var=pd.DataFrame(index=data.columns))
    network = infer(adata, known=KNOWN)
    assert new_auprc(network, rows=slice(2, None)) > 0.9
    assert not network.scores[1].any()
    assert not network.scores[:, N_REGULATORS].any()


def test_the_negatives_can_be_chosen(data):
    non_edges = random_pairs(data, 900).assign(weight=0)
    prior = pd.concat([KNOWN.assign(weight=1), non_edges])
    figures = {
        pairs: infer(data, known=prior, pairs=pairs, folds=3).parameters["default_cv_auprc"]
        for pairs in ("all", "auto", "listed")
    }
    assert figures["all"] < figures["auto"] < figures["listed"]
    with pytest.raises(pymcp.InputError, match="needs known non-edges"):
        infer(data, known=KNOWN, pairs="listed")


def test_threads_and_stability(data, learned):
    network = infer(data, known=KNOWN, threads=1, stability=2, stability_top=len(TRUTH))
    np.testing.assert_array_equal(network.scores, learned.scores)
    assert network.stability[marks(network, HIDDEN)].mean() > 0.8


@pytest.mark.parametrize("regulators", [REGULATORS, None])
@pytest.mark.parametrize("method", ["consensus", "mi", "aracne"])
def test_only_candidates_can_be_edges(data, regulators, method):
    candidates = random_pairs(data, 300)
    whole = infer(data, regulators=regulators, method=method)
    network = infer(data, regulators=regulators, method=method, candidates=candidates)
    allowed = marks(whole, candidates)
    if regulators is None:
        allowed |= allowed.T
    np.testing.assert_array_equal(network.scores, whole.scores * allowed)
    every = whole.edges()
    is_allowed = pd.DataFrame(allowed, whole.sources, whole.targets).stack()
    expected = every[is_allowed[pd.MultiIndex.from_frame(every.iloc[:, :2])].to_numpy()]
    pd.testing.assert_frame_equal(network.edges(), expected.reset_index(drop=True))


def test_candidates_come_before_the_cut_and_the_stability(data):
    candidates = random_pairs(data, 2000)
    network = infer(data, candidates=candidates, top_per_regulator=5, stability=2)
    edges = network.edges()
    assert len(edges.merge(candidates.drop_duplicates())) == len(edges) == 5 * N_REGULATORS
    assert infer(data, candidates=candidates, stability=2).stability.sum() == 2 * data.shape[1]


@pytest.mark.parametrize("option", ["known", "candidates"])
@pytest.mark.parametrize(
    ("pairs", "message"), [([("x", "y")], "share no genes"), ([("N1", "R1")], "no positives")]
)
def test_pairs_that_miss_the_network_are_refused(data, option, pairs, message):
    with pytest.raises(pymcp.InputError, match=f"`{option}` .*{message}"):
        infer(data, **{option: pairs})


def test_anndata_and_the_command_line_agree(data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    options = {"known": KNOWN, "candidates": TRUTH[:200], "top": 150}
    expected = infer(data, **options).edges()
    adata = anndata.AnnData(data.rename(index=str))
    adata.write_h5ad("data.h5ad")
    pymcp.tl.infer(adata, regulators=REGULATORS, **options)
    adata.write_h5ad("stored.h5ad")
    stored = pymcp.tl.get_network(anndata.read_h5ad("stored.h5ad"))
    pd.testing.assert_frame_equal(stored.edges(), expected)
    assert stored.parameters["cv_auprc"] > 0.9

    for name in ("known", "candidates"):
        options[name].to_csv(f"{name}.tsv", sep="\t", index=False)
    (tmp_path / "regulators.txt").write_text("\n".join(REGULATORS))
    flags = "--regulators regulators.txt --known known.tsv --candidates candidates.tsv --top 150"
    assert main(["infer", "data.h5ad", *flags.split(), "-o", "network.h5"]) == 0
    pd.testing.assert_frame_equal(pymcp.read_network("network.h5").edges(), expected)
