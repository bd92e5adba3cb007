"""Expression in text and spreadsheets: plain tables, GCT, GEO series matrices and ``.exp``."""

import re
from pathlib import Path
from typing import IO

import numpy as np
from numpy.typing import NDArray

from pymcp.data.expression import Expression, as_gene_rows
from pymcp.data.names import Names
from pymcp.io.delimited import (
    clean_names,
    find_separator,
    first_lines,
    is_number,
    open_table,
    split_line,
)
from pymcp.io.table import Table, read_table
from pymcp.io.table_layout import Layout
from pymcp.messages import InputError, log, some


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


def _exp_layout(lines: list[str]) -> Layout | None:
    header = split_line(lines[0], "\t") if lines else []
    if header[:2] != ["Id", "Alias"]:
        return None
    # Up to two lines that describe the samples may follow.
    skipped = sum(not any(map(is_number, split_line(text, "\t")[2:])) for text in lines[1:3])
    return Layout("\t", ".", list(clean_names(header)), 1 + skipped, True)


def read_gene_matrix(stream: IO[str]) -> tuple[NDArray[np.float64], Names, Names]:
    """Read a table with genes on both axes, and give its values and their names."""
    stream.seek(0)
    layout = _exp_layout(first_lines(stream))
    table = read_table(
        stream, columns_are="genes", layout=layout, annotations=[1] if layout else []
    )
    return table.values, table.rows, table.columns


def _read_any(stream: IO[str], genes_in: str | None, decimal: str | None) -> tuple[Table, str]:
    """Read any of the text formats, and say which of the table's axes the genes are on."""
    lines = first_lines(stream)
    opening = lines[0].strip('"') if lines else ""
    if opening.startswith(("#1.2", "#1.3")):
        return _read_gct(stream, lines, decimal), genes_in or "rows"
    if opening.startswith("!Series_"):
        _check_geo(stream)
    # DREAM's tables say, in their first cell, that their rows are samples.
    if genes_in == "columns" or (
        genes_in is None and re.match(r'(strain|Time)"?\t"?G1\b', opening)
    ):
        return read_table(
            stream, decimal=decimal, rows_are="samples", columns_are="genes"
        ), "columns"
    return read_table(stream, decimal=decimal, layout=_exp_layout(lines)), "rows"


def read_text(
    path: Path, sheet: str | None, genes_in: str | None, decimal: str | None
) -> Expression:
    with open_table(path, sheet) as stream:
        table, genes_in = _read_any(stream, genes_in, decimal)
    if table.annotations:
        log.info(f"Took as annotation, not values: {some(table.annotations, 8)}")
    if genes_in == "columns":
        values = as_gene_rows(table.values.T)
        return Expression(values, table.columns, table.rows, {}, table.annotations)
    return Expression(as_gene_rows(table.values), table.rows, table.columns, table.annotations)
