"""Text as people really save it gives the clean file's result, or a message with the cause."""

import bz2
import gzip

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pymcp
from pymcp.io import table_cells

GENES = ["nan", "NA", "007", "1e3", "Su(H)", "α-Tub84B"]
SAMPLES = ["s1", "s2", "s3", "s4", "s5"]
VALUES = np.arange(30).reshape(6, 5) * 1.25 - 3
CLEAN = pd.DataFrame(VALUES, pd.Index(GENES, name="gene"), SAMPLES)
TSV, CSV = CLEAN.to_csv(sep="\t"), CLEAN.to_csv()
LINES = TSV.splitlines(keepends=True)


@pytest.fixture(autouse=True, params=["whole", "row by row"])
def pieces(request, monkeypatch):
    """A table that is too large to be parsed at once must give the same, errors too."""
    if request.param != "whole":
        monkeypatch.setattr(table_cells, "_FEWEST_BYTES_AT_ONCE", 1)
        monkeypatch.setattr(table_cells, "memory_left", lambda: 0)


def annotated(**columns):
    return pd.concat([pd.DataFrame(columns, CLEAN.index), CLEAN], axis=1).to_csv(sep="\t")


FORMS = {
    "tabs": TSV,
    "commas": CSV,
    "semicolons": CLEAN.to_csv(sep=";"),
    "bars": CLEAN.to_csv(sep="|"),
    "aligned with spaces": CLEAN.rename_axis(None).to_string(),
    "space after the comma": CSV.replace(",", ", "),
    "decimal commas": CLEAN.to_csv(sep=";", decimal=","),
    "decimal commas and tabs": CLEAN.to_csv(sep="\t", decimal=","),
    "quoted decimal commas": CLEAN.to_csv(decimal=","),
    "all quoted": CLEAN.to_csv(quoting=1),
    "BOM": CSV.encode("utf-8-sig"),
    "UTF-16": TSV.encode("utf-16"),
    "UTF-16 without BOM": TSV.encode("utf-16-be"),
    "CRLF": TSV.replace("\n", "\r\n"),
    "CR": TSV.replace("\n", "\r"),
    "no last newline": TSV.rstrip(),
    "bzip2": bz2.compress(TSV.encode()),
    "numbered rows": CLEAN.reset_index().to_csv(),
    "BED": CLEAN.reset_index()
    .assign(c="chr1", start=5)[["c", "start", "gene", *SAMPLES]]
    .rename(columns={"c": "#chr"})
    .to_csv(index=False),
    "summaries": CLEAN.assign(**{"Gene.start..bp.": 3, "GC%": 0.4, "Mean": 2}).to_csv()
    + "Grand Total,1,1,1,1,1,1,1,1",
    "gzip": gzip.compress(TSV.encode()),
    "title": "Expression, in TPM\n\n" + CSV,
    "padded title": "My table,,,,,\n,,,,,\n" + CSV,
    "Excel's separator line": "sep=,\n" + CSV,
    "comments": "# made by\ta program, 1, 2\n#\n" + TSV + "# the end\n",
    "comment in the body": "".join([*LINES[:3], "# controls\n", *LINES[3:]]),
    "commented header": "#" + TSV,
    "empty rows": "\n"
    + "".join([*LINES[:1], "\n", *LINES[1:3], "\t" * 5 + "\n", *LINES[3:]])
    + "\n\n",
    "trailing separators": CSV.replace("\n", ",,\n"),
    "R's short header": TSV.removeprefix("gene\t"),
    "R's write.table": CLEAN.to_csv(sep=" ", quoting=2, index_label=False),
    "names last": CLEAN.assign(gene=GENES).to_csv(index=False),
    "names last, unheaded": CLEAN.assign(**{"": GENES}).to_csv(index=False),
    "wrapped heading": annotated(**{"two\nlines": "some\ntext"}),
    "bzip2, level 1": bz2.compress(TSV.encode(), 1),
    "empty corner": CSV.removeprefix("gene"),
    "description": annotated(note=["a, b", "", "7", "x y", "z", "w"]),
    "description last": CLEAN.assign(note="some text").to_csv(),
    "featureCounts": "# Program:featureCounts\n"
    + annotated(Chr=1, Start=10, End=99, Strand="+", Length=90),
    "HTSeq": TSV + "__no_feature\t1\t2\t3\t4\t5\n__ambiguous\t1\t2\t3\t4\t5\n",
    "exp": annotated(Alias="---").replace("gene", "Id", 1),
    "GCT 1.2": "#1.2\n6\t5\n" + annotated(Description=3),
    "GCT 1.3": "#1.3\n6\t5\t2\t1\n"
    + annotated(a=1, b="x").replace("s5\n", "s5\ndose\tna\tna\t1\t2\t3\t4\t5\n"),
    "GEO": '!Series_title\t"x"\n!Sample_count\t"1"\t"1"\t"1"\t"1"\t"1"\n'
    "!series_matrix_table_begin\n"
    + CLEAN.rename_axis("ID_REF").to_csv(sep="\t", quoting=2)
    + "!series_matrix_table_end\n",
}


@pytest.fixture
def saved(tmp_path):
    def save(content, name="TABLE.CSV"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return save


def assert_clean(expression):
    assert list(expression.genes) == GENES
    assert list(expression.samples) == SAMPLES
    np.testing.assert_array_equal(expression.by_gene, VALUES)


@pytest.mark.parametrize("form", FORMS)
def test_forms(saved, form):
    assert_clean(pymcp.read_expression(saved(FORMS[form])))


def test_excel(tmp_path):
    CLEAN.to_excel(tmp_path / "one.xlsx", startrow=2, startcol=1)
    assert_clean(pymcp.read_expression(tmp_path / "one.xlsx"))
    with pd.ExcelWriter(tmp_path / "two.xlsx") as book:
        CLEAN.to_excel(book, sheet_name="good")
        CLEAN.rename(index={"NA": pd.Timestamp("2020-09-02")}).to_excel(book, sheet_name="dates")
    assert_clean(pymcp.read_expression(tmp_path / "two.xlsx", layer="good"))
    with pytest.raises(pymcp.InputError, match="choose one with `layer`"):
        pymcp.read_expression(tmp_path / "two.xlsx")
    with pytest.raises(pymcp.InputError, match="row 3 is named by a date"):
        pymcp.read_expression(tmp_path / "two.xlsx", layer="dates")


def test_genes_in_columns(saved):
    assert_clean(pymcp.read_expression(saved(CLEAN.T.to_csv()), genes_in="columns"))
    dream = CLEAN.T.set_axis([f"G{n}" for n in range(1, 7)], axis=1).rename_axis("strain")
    assert pymcp.read_expression(saved(dream.to_csv(sep="\t", quoting=2))).shape == (5, 6)
    unnamed = saved(dream.to_csv(index=False))
    np.testing.assert_array_equal(pymcp.read_expression(unnamed).by_gene, VALUES)
    unnamed = saved(CLEAN.T.set_axis(list("abcdef"), axis=1).to_csv(index=False))
    with pytest.raises(pymcp.InputError, match=r"gene_names.*genes_in"):
        pymcp.read_expression(unnamed)
    assert list(pymcp.read_expression(unnamed, genes_in="columns").genes) == list("abcdef")


@pytest.mark.parametrize("corner", ["", "gene", "ID"])
def test_numbers_as_names(saved, corner):
    table = pd.DataFrame(VALUES, pd.Index(range(100, 106), name=corner), [0, 0.5, 1, 1, 8])
    expression = pymcp.read_expression(saved(table.to_csv()))
    assert list(expression.genes[:2]) == ["100", "101"]
    np.testing.assert_array_equal(expression.by_gene, VALUES)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        (LINES[0], "no table"),
        ("a\nb\nc\n", "only one column"),
        (
            "dose\t0\t3\t9\t20\ng2\t1\t0\t4\t4\ng3\t7\t7\t1\t0\n",
            "line 1 holds numbers, which may be values or the columns' names.*`header=False`",
        ),
        (TSV.replace("10.75", "ten"), "line 4, row '007', column 's2': 'ten' is not a number"),
        (CLEAN.assign(s3="#VALUE!").to_csv(), "column 's3': '#VALUE!' is not a number"),
        (
            TSV.replace("10.75", "NA").replace("22.0", ""),
            "2 missing .* first gene '007' in sample 's2'.*impute",
        ),
        (TSV.replace("10.75", "-Inf"), "1 infinite value, first gene '007'"),
        (TSV[:-12], "missing .* gene 'α-Tub84B'"),
        (TSV.replace("10.75", "10\t75"), "line 4"),
        (CLEAN.to_csv(index=False), "don't look like gene names"),
        ("gene\ta\tb\nx\t1.250\t3\ny\t674\t12.500\n", "the point in '1.250' could mark"),
        (CLEAN.assign(s5="#DIV/0!").to_csv(), "'#DIV/0!' is not a number"),
        (
            annotated(note=["<5 x", "", "3> x", "", "", ""]).replace("<", '"').replace(">", '"'),
            "quote opens",
        ),
        ("gene,a,b\nTP53,ND,ND\nx,1,2\ny,3,4\n", "row 'TP53', column 'a': 'ND' is not a number"),
        ("gene,a,b\nx,,\ny,1,2\nz,3,4\n", "2 missing .* first gene 'x'"),
        ("G1,G2\n#REF!,#REF!\n1.5,2\n3.5,4\n", "row 1, column 'G1': '#REF!' is not a number"),
        (TSV.replace("Su(H)", ""), "row 5 of the table has no name"),
        (gzip.compress(TSV.encode())[:-20], "truncated"),
        (TSV.replace("α", "é").encode("latin-1"), "save it as UTF-8"),
        (bytes(range(256)), "known format"),
        (
            "gene;a;b\nx;1,250;3\ny;7;12,500\n",
            "line 2: the comma in '1,250' could mark decimals or thousands",
        ),
        (FORMS["GCT 1.2"].replace("6\t5", "7\t5", 1), "promises 7 genes"),
        (
            '!Series_title\t"x"\n!series_matrix_table_begin\n"ID_REF"\t"GSM1"\n!series_matrix_table_end\n',
            "empty table",
        ),
        (FORMS["GEO"].removesuffix("!series_matrix_table_end\n"), "truncated"),
    ],
)
def test_bad_files_name_the_cause(saved, content, message):
    with pytest.raises(pymcp.InputError, match=f"TABLE.CSV: .*{message}"):
        pymcp.read_expression(saved(content))


def test_an_ambiguous_comma_is_settled_by_the_option(saved):
    path = saved("gene;a;b\nx;1,250;3\ny;7;12,500\n")
    assert pymcp.read_expression(path, decimal=",").by_gene[0, 0] == 1.25
    assert pymcp.read_expression(path, decimal=".").by_gene[0, 0] == 1250
    with pytest.raises(pymcp.InputError, match="is not a number"):
        pymcp.read_expression(saved(TSV), decimal=",")


def test_repeated_names_are_made_unique_and_reported(saved, caplog):
    path = saved(CLEAN.set_axis(["a", "a", "b", "a-1", "a", "c"]).to_csv())
    assert list(pymcp.read_expression(path).genes) == ["a", "a-2", "b", "a-1", "a-3", "c"]
    assert "2 repeated gene names" in caplog.text


@pytest.mark.parametrize(
    "content",
    [
        "NA\n007\nSu(H)",
        "TF\r\nNA\r\n\r\n007 \r\nSu(H)\r\n",
        "# my list\nNA\n007\nSu(H)\n".encode("utf-16"),
        "NA, 007, Su(H)\n",
        "NA 007 Su(H)\n",
        '"","x"\n"1","NA"\n"2","007"\n"3","Su(H)"\n',
        "NA\nTF\n007\nSu(H)\n",
        "My regulators\nsymbol\nNA\n007\nSu(H)\n",
        "Gene\tTF\nnan\tNA\n1e3\t007\nnan\tSu(H)\n",
        "gene,TF\nNA,TRUE\nnan,FALSE\n007,TRUE\nSu(H),TRUE\n",
        "NA\tTF\n007\tTF\nSu(H)\tTF\n",
        ",0\n0,NA\n1,007\n2,Su(H)\n",
        '"x"\n"1" "NA"\n"2" "007"\n"3" "Su(H)"\n',
        "family;symbol\nbHLH;NA\nbZIP;007\nCSL;Su(H)\n",
        "NA\tsome note\n007\tanother\nSu(H)\ta third\n",
    ],
)
def test_regulator_lists(saved, content):
    network = pymcp.mutual_info(CLEAN.T, regulators=saved(content))
    assert list(network.sources) == ["NA", "007", "Su(H)"]


EDGES = "NA\t007\t1\n007\tSu(H)\t1\nNA\tSu(H)\t0\n"
MATRIX = pd.DataFrame([[0, 1, 0], [0, 0, 1]], ["NA", "007"], ["NA", "007", "Su(H)"])


@pytest.mark.parametrize(
    "content",
    [
        EDGES,
        "regulator\ttarget\tlabel\n" + EDGES,
        "a\tb\tc\n" + EDGES,
        "Known edges\n\n# from a paper\n"
        + EDGES.replace("\t", ";").replace("\n", "\r\n")
        + ";;\r\n",
        EDGES.replace("\t", " ").encode("utf-16"),
        EDGES.replace("1\n", "1,0\n"),
        "NA,007\n007,Su(H)\n",
        "TF,target\nNA,007\n007,Su(H)\n",
        "Gene1,Gene2,Type\nNA,007,+\n007,Su(H),-\n",
        "target,note,source\n007,x,NA\nSu(H),y,007\n",
        '"","from","to"\n"1","NA","007"\n"2","007","Su(H)"\n',
        '"from" "to"\n"1" "NA" "007"\n"2" "007" "Su(H)"\n',
        "NA\t007\t1\n007\tSu(H)\t-1\n",
        "TF\ttarget\tinteraction\n" + EDGES,
        "Target Gene,Transcription Factor\n007,NA\nSu(H),007\n",
        "Gene\tTF\n007\tNA\nSu(H)\t007\n",
        ",0,1\n0,NA,007\n1,007,Su(H)\n",
        "TF;target;label\nNA;007;0,5\n007;Su(H);0,9\n",
        MATRIX.to_csv(index_label="gene"),
        MATRIX.to_csv(),
        MATRIX.to_csv(sep="\t", index_label=False),
        MATRIX.assign(Alias="---").iloc[:, [3, 0, 1, 2]].to_csv(sep="\t", index_label="Id"),
    ],
)
def test_truth_files(saved, content):
    truth = pymcp.read_truth(saved(content))
    edges = zip(
        truth.genes[truth.regulators[truth.labels]],
        truth.genes[truth.targets[truth.labels]],
        strict=True,
    )
    assert list(edges) == [("NA", "007"), ("007", "Su(H)")]


def test_minus_one_beside_zero_is_never_guessed(saved):
    path = saved(EDGES + "Su(H)\tNA\t-1\n")
    with pytest.raises(pymcp.InputError, match="minus_one"):
        pymcp.read_truth(path)
    assert pymcp.read_truth(path, minus_one="edge").labels.tolist() == [True, True, False, True]
    assert pymcp.read_truth(path, minus_one="unknown").labels.tolist() == [True, True, False]


@given(
    st.lists(
        st.text("aZ09 ,;'\"=+-@()α.", min_size=1, max_size=6).map(str.strip).filter(bool),
        min_size=3,
        max_size=6,
        unique=True,
    ),
    st.sampled_from(["m.csv", "m.tsv.gz", "m.exp", "m.h5"]),
)
def test_any_names_survive_a_matrix_file(tmp_path, names, file):
    weights = pd.DataFrame(np.random.default_rng(0).random((len(names),) * 2), names, names)
    network = pymcp.mcp(weights)
    network.write(tmp_path / file, "matrix")
    pd.testing.assert_frame_equal(
        pymcp.read_network(tmp_path / file).to_frame(), network.to_frame()
    )


@pytest.mark.parametrize("names", [["Gene1", "Gene2", "Gene3"], ["V1", "V2"], ["TF", "target"]])
def test_genes_named_like_headings_still_make_a_matrix(saved, names):
    matrix = pd.DataFrame(np.eye(len(names), k=1), names, names)
    for corner in ("", "gene"):
        found = pymcp.read_network(saved(matrix.to_csv(index_label=corner))).to_frame()
        pd.testing.assert_frame_equal(found, matrix, check_dtype=False)


@pytest.mark.parametrize(
    "content",
    [
        "Regulator\tTarget\tpvalue\tMI\na\tb\t0.1\t0.5\n",
        '"","regulatoryGene","targetGene","weight"\n"1","a","b",0.5\n',
        "from;to;cor\na;b;0,5\n",
    ],
)
def test_other_tools_edge_tables(saved, content):
    edges = pymcp.read_network(saved(content), directed=True).edges()
    assert edges.to_numpy().tolist() == [["a", "b", 0.5]]


def test_annotation_in_a_frame_is_left_out(caplog):
    frame = CLEAN.assign(Length=9)
    frame.loc["__no_feature"] = 1
    assert_clean(pymcp.read_expression(frame, genes_in="rows"))
    assert "'Length'" in caplog.text
    assert "'__no_feature'" in caplog.text


def test_text_far_down_a_column_keeps_its_numbers_as_written(tmp_path):
    codes = ["007", "008", "1.50", "abc", "abd", "abe"]
    (tmp_path / "a.tsv").write_text(annotated(code=codes), "utf-8")
    expression = pymcp.read_expression(tmp_path / "a.tsv", samples=SAMPLES)
    assert expression.gene_annotations["code"].tolist() == codes
    np.testing.assert_array_equal(expression.by_gene, VALUES)
