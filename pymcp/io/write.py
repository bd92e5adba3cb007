"""Choosing an output format, and writing tables and matrices in it."""

from __future__ import annotations

import csv
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import numpy as np

from pymcp.data.bands import DenseBands
from pymcp.data.expression import Expression
from pymcp.data.names import Names
from pymcp.io.delimited import shield, shielded
from pymcp.io.files import FilePath, writing
from pymcp.io.graphs import check_plain_names
from pymcp.io.h5ad_output import write_h5ad
from pymcp.io.handoffs import HANDOFFS
from pymcp.io.mcpnet_h5 import write_frame
from pymcp.io.text_output import create_text, write_table, write_text_matrix
from pymcp.io.xlsx import write_sheet
from pymcp.messages import InputError, log
from pymcp.settings.edges import Writing

if TYPE_CHECKING:
    import pandas as pd

_TEXT = (".tsv", ".csv", ".txt", ".tab")
_BY_SUFFIX = {".h5": "network", ".hdf5": "network", ".exp": "matrix", ".xlsx": "edges"}
_BY_SUFFIX |= {".graphml": "graphml", ".sif": "sif", **dict.fromkeys(_TEXT, "edges")}
WHOLE_FORMATS = ("network", "matrix", "relations")  # These need no list of edges.


def _suffix(path: FilePath) -> str:
    return Path(Path(path).name.lower().removesuffix(".gz")).suffix


def _separator(path: FilePath) -> str:
    return "," if _suffix(path) == ".csv" else "\t"


def choose_format(path: FilePath, format: str | None, *, selects: bool = False) -> str:
    """Settle the format, and refuse what can't be written, before any work is done."""
    if (format := format or _BY_SUFFIX.get(_suffix(path))) is None:
        formats = Writing.records()["format"].rule.description
        raise InputError(
            f"can't tell a format from the name {str(path)!r}; end it in one of "
            f"{' '.join(_BY_SUFFIX)}, or set `format` to {formats}"
        )
    binary = _suffix(path) in (".h5", ".hdf5", ".xlsx") or format in ("network", "sif")
    if binary and str(path).lower().endswith(".gz"):
        raise InputError(f"{path} can't be gzipped: only tables can")
    allowed = {".h5": WHOLE_FORMATS, ".hdf5": WHOLE_FORMATS, ".xlsx": ("edges",)}
    if format not in allowed.get(_suffix(path), (format,)):
        raise InputError(f'`format="{format}"` can\'t go in a {_suffix(path)} file; use .tsv')
    if format == "matrix" and selects:
        raise InputError('a matrix holds every pair; for chosen ones use `format="relations"`')
    return format


def write_named_matrix(path: Path, values: Any, rows: Names, columns: Names) -> None:
    """Write a matrix in the form that the suffix names."""
    if _suffix(path) in (".h5", ".hdf5"):
        write_frame(path, values, rows, columns)
        return
    corner, alias = (["Id", "Alias"], ["---"]) if _suffix(path) == ".exp" else ([""], [])
    labels = [(name, *alias) for name in shield(rows)]
    with create_text(path) as stream:
        write_text_matrix(values, [*corner, *shield(columns)], labels, stream, _separator(path))


def write_shielded(pieces: Iterable[pd.DataFrame], stream: IO[str], separator: str = "\t") -> None:
    """Write a table that people may open in a spreadsheet. Its text stays text there."""
    import pandas as pd

    shield_once = cache(shielded)  # The same genes come in every piece.
    for number, piece in enumerate(pieces):
        table = piece.copy(deep=False)
        for name in [name for name, dtype in table.dtypes.items() if dtype.kind == "O"]:
            codes, names = pd.factorize(table[name])
            # A missing value's code is -1.
            table[name] = np.array([*map(shield_once, names.tolist()), ""], object)[codes]
        write_table(table, stream, separator, header=number == 0)


def write_edges(pieces: Iterable[pd.DataFrame], path: Path) -> None:
    if _suffix(path) == ".xlsx":
        write_sheet(pieces, path)
        return
    with create_text(path) as stream:
        write_shielded(pieces, stream, _separator(path))


def write_handoff(pieces: Iterable[pd.DataFrame], path: Path, tool: str) -> None:
    handoff = HANDOFFS[tool]
    knows_quotes = handoff.separator is None  # The others only split at tabs.
    dialect = {} if knows_quotes else {"quoting": csv.QUOTE_NONE, "quotechar": None}
    separator = handoff.separator or _separator(path)
    with create_text(path) as stream:
        for number, table in enumerate(pieces):
            if not knows_quotes:
                check_plain_names(table, tool)
            write_table(
                table, stream, separator, header=handoff.has_header and not number, **dialect
            )


def write_expression(expression: Expression, path: str) -> None:
    with writing(path) as draft:
        if path.lower().endswith(".h5ad"):
            write_h5ad(expression, draft)
        else:
            values = DenseBands(expression.by_gene) if expression.is_sparse else expression.by_gene
            write_named_matrix(draft, values, expression.genes, expression.samples)
    log.info(f"Wrote {path}")


def check_expression_path(path: str) -> None:
    if not path.lower().endswith(".h5ad"):
        choose_format(path, None)
        choose_format(path, "matrix")
