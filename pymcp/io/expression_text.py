"""Expression in text and spreadsheets: plain tables, GCT, GEO series matrices and ``.exp``."""

from typing import IO

import numpy as np
from numpy.typing import NDArray

from pymcp.data.annotation import is_annotation, without_summaries
from pymcp.data.expression import Expression
from pymcp.data.names import Names
from pymcp.io.delimited import clean_names, find_separator, first_lines, split_line
from pymcp.io.table import Hints, holds_names, read_rows, table_as_expression, turned
from pymcp.io.table_cells import read_cells
from pymcp.io.table_layout import Layout, find_layout
from pymcp.messages import InputError, some


def _read_gct(stream: IO[str], hints: Hints) -> Expression:
    stream.seek(0)
    lines = first_lines(stream)
    separator = find_separator(lines)
    filled = [number for number, line in enumerate(lines) if split_line(line, separator)]
    if len(filled) < 4:
        raise InputError("this GCT file is truncated: it has no values")
    sizes = [int(cell) for cell in split_line(lines[filled[1]], separator)]
    genes, samples, gene_columns, sample_rows = sizes if len(sizes) == 4 else (*sizes, 1, 0)
    headings = list(clean_names(split_line(lines[filled[2]], separator)))
    layout = Layout(separator, hints.decimal or ".", headings, filled[2] + 1 + sample_rows)
    described = range(gene_columns + 1)
    with read_cells(stream, layout, described) as cells:
        found = len(cells.frame), len(headings) - len(described)
        if found != (genes, samples):
            raise InputError(
                f"the GCT header promises {genes:,} genes × {samples:,} samples, but there are "
                f"{found[0]:,} × {found[1]:,}"
            )
        # The format says which columns are samples, whatever they are called.
        expression = read_rows(cells, described, range(len(headings)), hints.gene_names)
    return turned(expression) if hints.genes_in == "columns" else expression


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


def _aliases(layout: Layout) -> list[int]:
    """Give the place of the column that an ``.exp`` file has between its names and its values."""
    return [1] if layout.headings[:2] == ["Id", "Alias"] else []


def read_gene_matrix(stream: IO[str]) -> tuple[NDArray[np.float64], Names, Names]:
    """Read a table with genes on both axes, and give its values and their names."""
    stream.seek(0)
    layout = find_layout(first_lines(stream), None, header=True)
    with read_cells(stream, layout, _aliases(layout)) as cells:
        if not holds_names(cells.headings[0], cells.text(0)):
            raise InputError("a matrix needs gene names in its first column and its first line")
        table = without_summaries(read_rows(cells, [0, *_aliases(layout)]))
    return table.by_gene, table.genes, table.samples


def read_text(stream: IO[str], hints: Hints) -> Expression:
    lines = first_lines(stream)
    opening = next((line.lstrip('" ') for line in lines if line.strip()), "")
    if opening.startswith(("#1.2", "#1.3")):
        return _read_gct(stream, hints)
    if opening.startswith("!Series_"):
        _check_geo(stream)
    layout = find_layout(lines, hints.decimal, hints.header)
    as_text = [
        place
        for place, heading in enumerate(layout.headings)
        if heading == hints.gene_names or is_annotation(heading)
    ]
    if layout.mixes_measures and hints.samples is None:
        raise InputError(
            f"the two header lines give each sample several columns, such as "
            f"{some(layout.headings[1:])}; list those to read in `samples`"
        )
    with read_cells(stream, layout, as_text, has_thousands=hints.decimal is not None) as cells:
        return table_as_expression(cells, hints, _aliases(layout))
