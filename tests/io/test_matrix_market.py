"""Matrix Market files, with their companions as each program writes them."""

import gzip

import numpy as np
import pytest
from scipy import io, sparse

import pymcp

COUNTS = np.random.default_rng(0).poisson(2, (4, 5))  # Genes × cells.
IDS, SYMBOLS = [f"ENSG0000000000{n}" for n in range(4)], ["NA", "TF", "Id1", "b"]
CELLS = [f"AAAC{n}-1" for n in range(5)]


def lines(*columns, separator="\t"):
    return "".join(separator.join(row) + "\n" for row in zip(*columns, strict=False))


def save(folder, files):
    for name, content in files.items():
        with (gzip.open if name.endswith(".gz") else open)(folder / name, "wb") as file:
            if isinstance(content, str):
                file.write(content.encode())
            else:
                io.mmwrite(file, sparse.coo_array(content))
    return folder


def check(expression, genes=SYMBOLS, values=COUNTS, cells=CELLS):
    assert list(expression.genes) == genes
    assert list(expression.samples) == cells
    np.testing.assert_array_equal(expression.by_gene.toarray(), values)


TENX = {"matrix.mtx": COUNTS, "barcodes.tsv": lines(CELLS), "genes.tsv": lines(IDS, SYMBOLS)}
FOLDERS = {
    "kallisto": (
        {
            "cells_x_genes.mtx": COUNTS.T,
            "cells_x_genes.barcodes.txt": lines(CELLS),
            "cells_x_genes.genes.txt": lines(IDS),
            "cells_x_genes.genes.names.txt": lines(SYMBOLS),
        },
        IDS,
    ),
    "Parse": (
        {
            "count_matrix.mtx": COUNTS.T,
            "cell_metadata.csv": "bc_wells,sample\n" + lines(CELLS, "xxxyy", separator=","),
            "all_genes.csv": "gene_id,gene_name,genome\n"
            + lines(IDS, SYMBOLS, ["hg38"] * 4, separator=","),
        },
        SYMBOLS,
    ),
    "GEO": (
        {
            "GSM1_A.mtx.gz": COUNTS,
            "GSM1_A_barcodes.tsv.gz": lines(CELLS),
            "GSM1_A_genes.tsv.gz": lines(IDS, SYMBOLS, ["Gene Expression"] * 4),
        },
        SYMBOLS,
    ),
    "R": (
        {
            "counts.mtx": COUNTS,
            "cells.csv": '"","x"\n' + lines("12345", CELLS, separator=","),
            "genes.csv": '"x"\n' + lines(SYMBOLS),
        },
        SYMBOLS,
    ),
    "biotypes": (TENX | {"genes.tsv": lines(IDS, SYMBOLS, ["protein_coding"] * 4)}, SYMBOLS),
    "no symbols": (TENX | {"genes.tsv": lines(IDS, ["Gene Expression"] * 4)}, IDS),
    "a gene called TF first": (TENX | {"genes.tsv": lines(["TF", *IDS[1:]])}, ["TF", *IDS[1:]]),
    "blank symbol": (
        TENX | {"genes.tsv": lines(IDS, [*SYMBOLS[:3], ""])},
        [*SYMBOLS[:3], IDS[3]],
    ),
}


@pytest.mark.parametrize("program", FOLDERS)
def test_folders(tmp_path, program):
    files, genes = FOLDERS[program]
    for path in (save(tmp_path, files), tmp_path / next(iter(files))):
        check(pymcp.read_expression(path), genes)


def test_each_matrix_of_a_series_finds_its_own_companions(tmp_path):
    save(tmp_path, {"GSE9_features.tsv": lines(IDS, SYMBOLS)})
    save(tmp_path, {"GSM1_matrix.mtx": COUNTS, "GSM1_barcodes.tsv": lines(CELLS)})
    save(tmp_path, {"GSM2_matrix.mtx": COUNTS * 2})
    check(pymcp.read_expression(tmp_path / "GSM1_matrix.mtx"))
    with pytest.raises(pymcp.InputError, match="several matrices"):
        pymcp.read_expression(tmp_path)
    with pytest.raises(pymcp.InputError, match="`samples_file`"):
        pymcp.read_expression(tmp_path / "GSM2_matrix.mtx")


def test_companions_can_be_named(tmp_path):
    save(tmp_path, {"m.mtx": COUNTS, "a.txt": lines(IDS, SYMBOLS), "b.txt": lines(CELLS)})
    with pytest.raises(pymcp.InputError, match="`genes_file`"):
        pymcp.read_expression(tmp_path)
    files = {"genes_file": tmp_path / "a.txt", "samples_file": tmp_path / "b.txt"}
    check(pymcp.read_expression(tmp_path, **files))
    check(pymcp.read_expression(tmp_path, gene_names="gene_ids", **files), IDS)
    save(tmp_path, {"b.txt": lines([*CELLS, "AAAC9-1"])})
    with pytest.raises(pymcp.InputError, match=r"4 × 5, but a.txt names 4 genes and b.txt 6"):
        pymcp.read_expression(tmp_path, **files)


def test_a_square_matrix_is_never_guessed(tmp_path):
    square = COUNTS[:, :4]
    save(tmp_path, {"m.mtx": square.T, "genes.txt": lines(IDS), "cells.txt": lines(CELLS[:4])})
    with pytest.raises(pymcp.InputError, match=r"square.*`genes_in`"):
        pymcp.read_expression(tmp_path)
    check(pymcp.read_expression(tmp_path, genes_in="columns"), IDS, square, CELLS[:4])
