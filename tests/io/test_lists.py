"""Edge tables, lists of genes and files of groups."""

import csv
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pymcp
from pymcp.data.layers import COLUMNS
from pymcp.data.matching import match_names
from pymcp.data.names import as_names
from pymcp.io.pair_lists import chosen_columns, read_pair_list
from pymcp.io.sample_labels import read_groups


def pairs(text, **options):
    return read_pair_list(io.StringIO(text), **options).to_numpy().tolist()


def network_of(names):
    weights = np.random.default_rng(0).random((len(names),) * 2)
    return pymcp.mcp(pd.DataFrame(weights, names, names))


@given(
    st.lists(
        st.from_regex(r"[#!]?[ax1][#1]?", fullmatch=True), min_size=3, max_size=6, unique=True
    ),
    st.sampled_from(["a.csv", "a.tsv"]),
)
def test_genes_named_like_comments_keep_their_edges(tmp_path, names, file):
    network = network_of(names)
    for format in ("edges", "matrix"):
        network.write(tmp_path / file, format)
        back = pymcp.read_network(tmp_path / file, directed=True)
        found, expected = (each.edges().iloc[:, :3].to_numpy().tolist() for each in (back, network))
        assert sorted(found) == sorted(expected)


def test_comments_are_still_left_out(caplog):
    text = "TF,target,weight\n#1,a,3\n# made by,me,2\n#a,b,1\n!x,b,4\na,c,5\n#end\n"
    assert pairs(text) == [["#1", "a", "3"], ["!x", "b", "4"], ["a", "c", "5"]]
    assert "commented out" in caplog.text
    assert pairs("#TF\ttarget\na\tb\n") == [["a", "b"]]


@pytest.mark.parametrize("format", ["edges", "matrix"])
def test_a_carriage_return_stays_in_its_cell(tmp_path, format):
    network_of(["a\r=1+1", "b", "c"]).write(tmp_path / "a.csv", format)
    with open(tmp_path / "a.csv", newline="") as file:
        rows = list(csv.reader(file))
    assert len({len(row) for row in rows}) == 1
    assert "a\r=1+1" in {row[0] for row in rows}
    assert set(pymcp.read_network(tmp_path / "a.csv", directed=True).sources) == {
        "a\n=1+1",
        "b",
        "c",
    }


@pytest.mark.parametrize(
    ("header", "score", "label"),
    [("sign,weight", "9", "9"), ("mor,likelihood", "9", "1"), ("label,score", "9", "1")],
)
def test_which_column_is_the_score(header, score, label):
    text = f"source,target,{header}\na,b,1,9\n"
    assert pairs(text)[0][2] == score
    assert pairs(text, labelled=True)[0][:3] == ["a", "b", label]


def test_our_own_columns_come_back(data, tmp_path):
    data["G9"] *= np.arange(len(data)) % 3 == 0  # A sparse gene, so that edges have a support.
    network = pymcp.infer(data, stability=2, known=pymcp.infer(data).edges(5).iloc[:, :2])
    network.write(tmp_path / "a.tsv", top=20)
    edges = network.edges(20)
    with open(tmp_path / "a.tsv") as file:
        for found in (read_pair_list(file), chosen_columns(edges)):
            assert list(found) == ["source", "target", "score", *COLUMNS]
            np.testing.assert_allclose(*(t[COLUMNS].astype(float) for t in (found, edges)), 1e-6)
    assert pairs("source;target;weight;Sign;FDR;direct\na;b;1;−1;0,5;maybe\n") == [
        ["a", "b", "1", -1, 0.5]
    ]


def test_names_that_are_all_numbers_stay_text():
    assert pairs("007\t1e3\n08\t1.50\n") == [["007", "1e3"], ["08", "1.50"]]


def test_a_header_alone_gives_no_rows():
    frame = read_pair_list(io.StringIO("source\ttarget\tweight\tsign\n"))
    assert frame.empty
    assert list(frame) == ["source", "target", "score", "sign"]


@pytest.mark.parametrize("score", ["NaN", "#DIV/0!", "1,234.5", "about 3"])
def test_a_first_edge_with_a_spoilt_score_is_no_header(score):
    assert pairs(f"a\tb\t{score}\nc\td\t1\ne\tf\t2\n")[0] == ["a", "b", score]


def test_a_matrix_with_a_spoilt_cell_is_no_edge_list(tmp_path):
    (tmp_path / "a.csv").write_text(",a,b,c\na,0,1,#REF!\nb,1,0,2\nc,3,2,0\n")
    with pytest.raises(pymcp.InputError, match="row 'a', column 'c': '#REF!' is not a number"):
        pymcp.read_network(tmp_path / "a.csv")


@pytest.mark.parametrize(
    "text",
    [
        "s1\tT cell\ns2\tB\ns1\tT cell\ns3\tNA\n",
        "group,sample\nT\xa0cell,s1\nB,s2\n",
        "sample,age,condition\ns1,3,T cell\ns2,4,B\n",
        '"","sample","group"\n"1","s1","T cell"\n"2","s2","B"\n',
        '"group"\n"s1"\t"T cell"\n"s2"\t"B"\n',
    ],
)
def test_files_of_groups(tmp_path, text):
    (tmp_path / "groups").write_text(text, "utf-8")
    assert read_groups(tmp_path / "groups") == {"s1": "T cell", "s2": "B"}


def test_a_sample_in_two_groups_is_an_error(data, tmp_path):
    labels = pd.Series(["a"] * 45 + ["b"] * 46, [*data.index, data.index[0]])
    with pytest.raises(pymcp.InputError, match="listed in two groups"):
        pymcp.infer_by_group(data, labels)
    (tmp_path / "groups").write_text("s1,a\ns2,b\ns1,c\n")
    with pytest.raises(pymcp.InputError, match="'s1' is listed in two groups, 'a' and 'c'"):
        read_groups(tmp_path / "groups")


def test_every_row_of_a_repeated_regulator_is_used(data):
    frame = data.iloc[:, :5].set_axis(["a", "b", "a", "a-1", "c"], axis=1)
    for listed in ("a", "A"):
        network = pymcp.mutual_info(frame, regulators=[listed], estimator="pearson")
        assert list(network.sources) == ["a", "a-2"]


def test_versions_of_identifiers_are_ignored():
    genes = as_names(["ENSG00000000001.5", "ENSG00000000002", "NM_000546.6", "AC012345.1"])
    listed = ["ENSG00000000001", "ENSG00000000002.9", "NM_000546.5", "AC012345.2"]
    matches = match_names(listed, genes)
    assert matches.places == {listed[0]: [0], listed[1]: [1], listed[2]: [2]}
    assert matches.absent == ["AC012345.2"]  # Another clone, not another version.


def test_pyscenic_gets_only_names_that_the_expression_has(data, tmp_path):
    frame = data.iloc[:, :6].set_axis(["a", "b", "a", "c", "c-1", "a"], axis=1)
    network = pymcp.infer(frame, method="mi", estimator="pearson")
    network.write(tmp_path / "a.h5")
    table = pymcp.read_network(tmp_path / "a.h5").edges_for("pyscenic")
    found = table.set_index(["TF", "target"])["importance"]
    names = set(frame.columns)
    assert sorted(found.index) == sorted((a, b) for a in names for b in names if a != b)
    assert found["a", "b"] == network.to_frame().loc[["a", "a-1", "a-2"], "b"].max()


@pytest.mark.parametrize("scores", [[9, 3, -1], [9, 3, 2], [0.9, 0.5, -3], [0.75, 0.5, 0.25]])
def test_dream_gets_scores_between_0_and_1(tmp_path, scores):
    (tmp_path / "a.csv").write_text("a,b,{}\na,c,{}\nb,c,{}\n".format(*scores))
    table = pymcp.read_network(tmp_path / "a.csv", directed=True).edges_for("dream")
    assert len(table) == 3
    assert table["weight"].between(0, 1).all()
    assert (np.diff(table["weight"]) < 0).all()
    assert (table["weight"].tolist() == scores) == (scores[0] == 0.75)
