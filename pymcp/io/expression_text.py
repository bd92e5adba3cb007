"""Expression in text and spreadsheets: plain tables, GCT, GEO series matrices and ``.exp``."""

from pathlib import Path
from typing import IO

import numpy as np

from pymcp.data.expression import Expression, as_gene_rows
from pymcp.io.cells import find_separator, first_lines, is_number, open_table, split_line
from pymcp.io.table import Table, read_table
from pymcp.io.table_layout import Layout
from pymcp.messages import InputError, counted, log, some

# HTSeq and STAR add rows for the reads that they gave to no gene.
_SUMMARY_ROWS = frozenset(
    "__no_feature __ambiguous __too_low_aQual __not_aligned __alignment_not_unique no_feature "
    "ambiguous too_low_aQual not_aligned alignment_not_unique N_unmapped N_multimapping "
    "N_noFeature N_ambiguous Total TOTAL total".split()
)


def _read_gct(stream: IO[str], lines: list[str], decimal: str | None) -> Table:
    separator = find_separator(lines)
    filled = [n for n, line in enumerate(lines) if split_line(line, separator)]
    sizes = [int(cell) for cell in split_line(lines[filled[1]], separator)]
    genes, samples, gene_columns, sample_rows = sizes if len(sizes) == 4 else (*sizes, 1, 0)
    header = split_line(lines[filled[2]], separator)
    layout = Layout(separator, decimal or ".", header, filled[2] + 1 + sample_rows, True)
    table = read_table(stream, layout=layout, annotations=range(1, gene_columns + 1))
    if table.values.shape != (genes, samples):
        raise InputError(
            f"the GCT header promises {genes:,} genes × {samples:,} samples, but there are "
            f"{len(table.rows):,} × {len(table.columns):,}"
        )
    return table


def _check_geo(stream: IO[str]) -> None:
    stream.seek(0)
    lines = (line.strip('"').lower() for line in iter(stream.readline, ""))
    if not any(line.startswith("!series_matrix_table_begin") for line in lines):
        raise InputError("this GEO file has no series matrix table")
    for count, line in enumerate(lines):
        if line.startswith("!series_matrix_table_end"):
            if count < 2:
                raise InputError(
                    "this GEO series matrix has an empty table, as is usual for sequencing "
                    "studies; the values are in the series' supplementary files"
                )
            return
    raise InputError("this GEO series matrix is truncated: its table has no end")


def read_named_table(stream: IO[str], genes_in: str | None, decimal: str | None) -> tuple[Table, str]:
    """Read any of the text formats, and say which of the table's axes the genes are on."""
    lines = first_lines(stream)
    opening = lines[0].strip('"').lower() if lines else ""
    if opening.startswith(("#1.2", "#1.3")):
        return _read_gct(stream, lines, decimal), genes_in or "rows"
    if opening.startswith("!series_"):
        _check_geo(stream)
    header = split_line(lines[0], "\t") if lines else []
    if header[:2] == ["Id", "Alias"]:  # Up to two lines that describe the samples may follow.
        skipped = sum(not any(map(is_number, split_line(text, "\t")[2:])) for text in lines[1:3])
        layout = Layout("\t", decimal or ".", header, 1 + skipped, True)
        return read_table(stream, layout=layout), genes_in or "rows"
    if genes_in is None:  # DREAM's tables say, in their first cell, that their rows are samples.
        genes_in = "columns" if header[:1] in (["strain"], ["Time"]) else "rows"
    return read_table(stream, decimal=decimal, genes_in_rows=genes_in == "rows"), genes_in


def read_text(path: Path, sheet: str | None, genes_in: str | None, decimal: str | None) -> Expression:
    with open_table(path, sheet) as stream:
        table, genes_in = read_named_table(stream, genes_in, decimal)
    if table.annotations:
        log.info(f"Took as annotation, not values: {some(table.annotations, 8)}")
    if genes_in == "columns":
        values = as_gene_rows(table.values.T)
        return Expression(values, table.columns, table.rows, {}, table.annotations)
    expression = Expression(as_gene_rows(table.values), table.rows, table.columns, table.annotations)
    summary = np.array([gene in _SUMMARY_ROWS for gene in table.rows], bool)
    if not summary.any():
        return expression
    log.warning(f"Left out {counted(summary.sum(), 'summary row')}: {some(table.rows[summary], 5)}")
    return expression.select_genes(~summary)
