"""Expression in arrays and data frames."""

from __future__ import annotations

import io
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from pymcp.data.expression import Expression, as_gene_rows, is_sparse
from pymcp.data.names import Names, as_labels, as_names, numbered
from pymcp.io.expression_text import read_text
from pymcp.io.naming import heads_genes
from pymcp.io.table import Hints, holds_names, table_as_expression
from pymcp.io.table_cells import Cells
from pymcp.messages import InputError

if TYPE_CHECKING:
    import pandas as pd


class LoadedTable(NamedTuple):
    """A data frame to be read as the same table in a file is, as R's are."""

    frame: pd.DataFrame


class NamedMatrix(NamedTuple):
    """A plain matrix from R. As in a table, some of its columns may describe the genes."""

    expression: Expression


def read_loaded_table(frame: pd.DataFrame, hints: Hints) -> Expression:
    import pandas as pd

    if frame.empty:
        raise InputError("the data frame is empty")
    headings = list(as_names(frame.columns))
    if headings[0] == "V1" and headings[1:2] != ["V2"]:  # fread's word for an empty heading.
        headings[0] = ""
    # Numbers as row names are left from taking some rows, unless nothing else names them.
    has_index = frame.index.dtype.kind not in "iu" or not (
        isinstance(frame.index, pd.RangeIndex)
        or holds_names(headings[0], as_labels(frame.iloc[:, 0]))
    )
    frame = frame.set_axis(range(has_index, has_index + len(headings)), axis=1)
    if has_index:
        frame.insert(0, 0, as_names(frame.index))
        headings.insert(0, "")
    if all(dtype.kind == "O" for dtype in frame.dtypes):  # A second header made it all text.
        return read_text(io.StringIO(frame.to_csv(sep="\t", header=headings, index=False)), hints)
    cells = Cells(headings, frame.reset_index(drop=True), hints.decimal or ".")
    cells.drop_remarks()
    if frame[0].dtype.kind == "O" and not any(map(heads_genes, headings[1:])):
        cells.frame[0] = cells.frame[0].fillna("NA")  # R's readers take that gene for a gap.
    return table_as_expression(cells, hints)


def _frame_values(frame: Any) -> Any:
    import pandas as pd

    if frame.size and all(
        isinstance(t, pd.SparseDtype) and t.fill_value == 0 for t in frame.dtypes
    ):
        return frame.sparse.to_coo()
    for place in np.flatnonzero([dtype.kind not in "biuf" for dtype in frame.dtypes]):
        column = frame.iloc[:, place]
        bad = pd.to_numeric(column.astype(object), errors="coerce").isna() & column.notna()
        if bad.any():
            raise InputError(
                f"row {str(bad.idxmax())!r}, column {str(column.name)!r}: {column[bad].iloc[0]!r} "
                "is not a number; names belong in the index"
            )
    if all(isinstance(dtype, np.dtype) and dtype.kind != "O" for dtype in frame.dtypes):
        return frame.to_numpy()
    return frame.astype("Float64").to_numpy(np.float64, na_value=np.nan)


def read_matrix(data: Any, genes_in: str | None) -> Expression:
    names: list[Names] | None = None
    if hasattr(data, "iloc") and data.ndim == 2:
        data, names = _frame_values(data), [as_names(data.index), as_names(data.columns)]
    elif np.ma.isMaskedArray(data):
        data = np.ma.filled(data.astype(np.float64), np.nan)
    elif not is_sparse(data):
        data = np.asarray(data)
    if data.ndim != 2 or data.dtype.kind not in "biuf":
        raise InputError(
            "expression must be a path, AnnData, DataFrame or matrix of numbers, not "
            f"{data.ndim}-dimensional {data.dtype.name} data"
        )
    rows, columns = names or map(numbered, data.shape)
    if genes_in == "rows":
        return Expression(as_gene_rows(data), rows, columns)
    return Expression(as_gene_rows(data.T), columns, rows)
