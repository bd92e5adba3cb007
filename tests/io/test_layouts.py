"""Which rows and columns of a table are genes, samples or neither, and how users can say so."""

import numpy as np
import pandas as pd
import pytest

import pymcp

GENES = [f"Gene{number}" for number in range(30)]
SAMPLES = [f"S{number}" for number in range(12)]
ENTREZ = [str(7000 + number) for number in range(30)]
COUNTS = np.random.default_rng(0).poisson(6, (30, 12))
TABLE = pd.DataFrame(COUNTS, pd.Index(GENES, name="gene"), SAMPLES)


@pytest.fixture
def read(tmp_path):
    def save_and_read(text, **options):
        (tmp_path / "table").write_text(text, "utf-8")
        return pymcp.read_expression(tmp_path / "table", **options)

    return save_and_read


def check(expression, genes=GENES, samples=SAMPLES, values=COUNTS):
    assert list(expression.genes) == genes
    assert list(expression.samples) == samples
    np.testing.assert_array_equal(expression.by_gene, values)


def before(columns, table=TABLE):
    return pd.concat([pd.DataFrame(columns, table.index), table], axis=1)


@pytest.mark.parametrize(
    "headings",
    [
        ["GeneLength", "EntrezGeneID", "ExonLength", "GC_content"],
        ["baseMean", "log2FoldChange", "lfcSE", "stat", "pvalue", "padj"],
        ["logFC", "logCPM", "LR", "PValue", "FDR"],
        ["logFC", "AveExpr", "t", "P.Value", "adj.P.Val", "B"],
        ["log2FC_ko_vs_wt", "padj (ko vs wt)", "TXSTART", "Transcript length (bp)"],
    ],
)
def test_numbers_that_describe_genes_are_no_samples(read, headings, caplog):
    table = before(dict.fromkeys(headings, 0.5))
    check(read(table.to_csv()))
    assert repr(headings[0]) in caplog.text
    assert "`samples`" in caplog.text
    check(pymcp.read_expression(table, genes_in="rows"))


@pytest.mark.parametrize(
    "samples",
    [list("ABCDEFGHTZLM"), [f"logFC_ko{n}" for n in range(12)], [f"GC{n}" for n in range(12)]],
)
def test_samples_that_only_resemble_annotation_stay(read, samples):
    check(read(TABLE.set_axis(samples, axis=1).to_csv()), samples=samples)


def test_samples_says_which_columns_are_values(read, tmp_path):
    table = before({"score": 0.5, "note": "some text"}).rename(columns={"S1": "end"})
    with pytest.raises(pymcp.InputError, match=r"column 'note'.*`samples`"):
        read(table.to_csv())
    (tmp_path / "samples.txt").write_text("sample\nS3\nend\n")
    for samples in (["S3", "end"], tmp_path / "samples.txt"):
        for found in (
            read(table.to_csv(), samples=samples),
            read(table.iloc[:, 2:].T.to_csv(), samples=samples, genes_in="columns"),
            pymcp.read_expression(table, samples=samples, genes_in="rows"),
        ):
            check(found, samples=["S3", "end"], values=COUNTS[:, [3, 1]])
    for samples in (["S3", "S44"], ["S44"]):
        with pytest.raises(pymcp.InputError, match="`samples`: no sample 'S44'; did you mean 'S4'"):
            read(TABLE.to_csv(), samples=samples)
    with pytest.raises(pymcp.InputError, match="`samples` must list the names"):
        read(TABLE.to_csv(), samples=[True, False])


def test_gene_names_chooses_the_column(read):
    table = before({"code": ENTREZ}).reset_index().astype({"code": int})
    found = read(table.to_csv(index=False), gene_names="code")
    check(found, ENTREZ)
    assert list(found.gene_annotations["gene"]) == GENES
    check(pymcp.read_expression(table, gene_names="code"), ENTREZ)
    with pytest.raises(
        pymcp.InputError, match="`gene_names`: no column 'cod'; did you mean 'code'"
    ):
        read(table.to_csv(index=False), gene_names="cod")
    unknown = table.drop(columns="gene").to_csv(index=False)
    for genes_in in (None, "rows"):
        with pytest.raises(pymcp.InputError, match='`gene_names="code"`'):
            read(unknown, genes_in=genes_in)
    check(read(unknown, gene_names="code"), ENTREZ)
    check(read(unknown, samples=SAMPLES), ENTREZ)


@pytest.mark.parametrize("blank", ["", "NA", "---"])
def test_another_identifier_stands_in_for_a_blank_symbol(read, blank):
    table = before({"Entrez_Gene_Id": ENTREZ}).set_axis([blank] * 3 + GENES[3:])
    check(read(table.to_csv(sep="\t", index_label="Hugo_Symbol")), ENTREZ[:3] + GENES[3:])


def test_row_numbers_give_way_to_names(read):
    table = before({"Name": GENES, "Description": "a gene"}).reset_index(drop=True)
    gct = "#1.3\n30\t12\t2\t0\n" + table.to_csv(sep="\t", index_label="id")
    check(read(gct))
    check(read(gct, gene_names="id"), [str(number) for number in range(30)])
    check(read(gct.replace("S3", "end")), samples=[s.replace("S3", "end") for s in SAMPLES])
    check(read(table[::2].to_csv()), GENES[::2], values=COUNTS[::2])
    resaved = TABLE.set_axis(ENTREZ).rename_axis("X").reset_index()
    check(read(resaved.to_csv()), ENTREZ)


@pytest.mark.parametrize("corner", ["sample_id", "Sample", "cell", "barcode"])
def test_a_corner_that_speaks_of_samples(read, corner):
    for table, axis in ((TABLE.T, "columns"), (TABLE, "rows")):
        text = table.to_csv(index_label=corner)
        with pytest.raises(pymcp.InputError, match="`genes_in"):
            read(text)
        check(read(text, genes_in=axis))
        check(read(text.replace("Gene7", "GAPDH")), [*GENES[:7], "GAPDH", *GENES[8:]])


def test_dream_has_no_row_names(read):
    genes = [f"G{number}" for number in range(1, 31)]
    table = TABLE.T.set_axis(genes, axis=1)
    check(read(table.to_csv(sep="\t", index=False)), genes, [str(n) for n in range(12)])


def test_no_header(read):
    numbered = [str(number) for number in range(1, 13)]
    check(read(TABLE.to_csv(sep="\t", header=False)), samples=numbered)
    times = [str(2**power) for power in range(12)]
    text = TABLE.set_axis(times, axis=1).to_csv(index_label="hours")
    with pytest.raises(pymcp.InputError, match=r"`header=False`.*`header=True`"):
        read(text)
    check(read(text, header=True), samples=times)
    assert read(text, header=False).shape == (12, 31)
    check(
        read(TABLE.set_axis(ENTREZ).to_csv(header=False), header=False, gene_names="0"),
        ENTREZ,
        numbered,
    )


@pytest.mark.parametrize("width", [3, 12])
def test_two_header_lines(read, width):
    def lines(first, second):
        body = TABLE.iloc[:, :width].to_csv(sep="\t", header=False)
        return "\n".join(["\t".join(first[: width + 1]), "\t".join(second[: width + 1]), body])

    named, units = ["Hybridization REF", *SAMPLES], ["gene_id", *["normalized_count"] * 12]
    for text in (lines(named, units), lines(["group", *"aabbbbbbbbbb"], ["gene", *SAMPLES])):
        check(read(text), samples=SAMPLES[:width], values=COUNTS[:, :width])
    mixed = lines(["REF", *np.repeat(SAMPLES, 2)], ["gene", *["count", "RPKM"] * 6])
    with pytest.raises(pymcp.InputError, match=r"'S0 count', 'S0 RPKM'.*`samples`"):
        read(mixed)
    chosen = ["S0 count", "S1 count"]
    check(read(mixed, samples=chosen), samples=chosen, values=COUNTS[:, [0, 2]])


def test_genes_named_like_comments_stay(read):
    genes = ["#1", "!x", *GENES[2:]]
    check(read("# a remark\n" + TABLE.set_axis(genes).to_csv(index_label="gene")), genes)


def test_an_option_that_would_be_ignored_is_refused(read):
    with pytest.raises(pymcp.InputError, match="`genes_file` doesn't apply to a table"):
        read(TABLE.to_csv(), genes_file="genes.tsv")
    with pytest.raises(pymcp.InputError, match="`header` doesn't apply"):
        pymcp.read_expression(TABLE, header=False)
    with pytest.raises(pymcp.InputError, match="needs a table with genes in rows"):
        read(TABLE.T.to_csv(), genes_in="columns", gene_names="Gene1")


def test_a_sheet_of_notes_is_passed_over(tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        pd.DataFrame({"Read me": ["Counts of reads"]}).to_excel(book, sheet_name="a", index=False)
        TABLE.to_excel(book, sheet_name="b")
    check(pymcp.read_expression(tmp_path / "book.xlsx"))


@pytest.mark.shared
@pytest.mark.parametrize(
    ("name", "n_genes", "n_samples", "second_gene"),
    [
        ("gene-named-na.tsv", 3, 4, "NA"),
        ("row-of-separators.tsv", 3, 4, "X"),
        ("camel-case-annotation.tsv", 30, 12, "Gene1"),
        ("test-statistics.tsv", 30, 12, "Gene1"),
        ("entrez-ids.csv", 30, 40, "3414"),
        ("row-numbers.gct", 30, 40, "ENSG00000000002.5"),
        ("genes-attribute.loom", 100, 200, "G2"),
        ("blank-symbols.txt", 30, 12, "7001"),
        ("samples-in-rows.csv", 30, 40, "G2"),
        ("no-row-names.tsv", 30, 12, "G2"),
        ("no-header.txt", 30, 40, "G2"),
        ("two-header-lines.txt", 30, 12, "Gene1|1"),
        ("mtx-blank-symbol", 30, 12, "Gene1"),
        ("mtx-kallisto", 30, 12, "ENSG00000000001"),
        ("mtx-parse", 30, 12, "Gene1"),
        ("mtx-geo", 30, 12, "Gene1"),
        ("mtx-biotypes", 30, 12, "Gene1"),
        ("level5.tsv.bz2", 30, 12, "Gene1"),
    ],
)
def test_the_shared_cases(shared, name, n_genes, n_samples, second_gene):
    expression = pymcp.read_expression(shared / "cases" / name)
    assert expression.shape == (n_samples, n_genes)
    assert expression.genes[1] == second_gene


@pytest.mark.shared
def test_the_shared_lists(shared):
    cases = shared / "cases"
    network = pymcp.mutual_info(
        cases / "versioned-ids.tsv", regulators=cases / "unversioned-ids.txt", estimator="pearson"
    )
    assert len(network.sources) == 3
    edges = pymcp.read_network(cases / "sign-before-weight.csv", directed=True).edges()
    assert edges.iloc[0, :3].tolist() == ["G1", "G2", 9]
