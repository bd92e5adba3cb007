"""A table of numbers with named rows and columns, as people really save one."""

from __future__ import annotations

import re
import warnings
from collections.abc import Collection
from itertools import islice
from typing import IO, TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pymcp.data.annotation import is_annotation
from pymcp.data.names import Names, as_names, numbered
from pymcp.io.delimited import MISSING, clean_names, first_lines, is_comment, split_line
from pymcp.io.table_layout import Layout, find_layout
from pymcp.messages import InputError

if TYPE_CHECKING:
    import pandas as pd

_GENE_COLUMN = re.compile(r"gene([_. ]?(id|name|symbol))?|symbol|name|id", re.IGNORECASE)
# A number whose digits are grouped in threes, as each decimal mark would have it.
_GROUPED = {".": r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?", ",": r"[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?"}


class Table(NamedTuple):
    values: NDArray[np.float64]
    rows: Names
    columns: Names
    annotations: dict[str, Names]  # The columns that aren't values.


def _parse(stream: IO[str], layout: Layout, as_text: Collection[int]) -> Any:
    import pandas as pd

    stream.seek(0)
    for _ in range(layout.body_start):
        stream.readline()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", pd.errors.DtypeWarning)  # Mixed columns are handled.
        try:
            frame = pd.read_csv(
                stream,
                sep=layout.separator,
                header=None,
                decimal=layout.decimal,
                # pandas 3 would take the name "NA" for a missing value, unless it is bytes.
                converters=dict.fromkeys(as_text, str.encode),
                keep_default_na=False,
                na_values=sorted(MISSING),
                skipinitialspace=layout.separator != "\t",
                # In pieces of a million cells, a wide table is all overhead for its columns.
                low_memory=len(layout.header) < 4_000,
            )
        except pd.errors.ParserError as error:
            cause = re.sub(
                r"(line|row) (\d+)",
                lambda match: f"line {int(match[2]) + layout.body_start}",
                str(error).rpartition("error: ")[2].strip(),
            )
            raise InputError(f"the rows differ in length: {cause}") from error
    for place in frame.columns.intersection(as_text):
        frame[place] = [cell.decode().strip() for cell in frame[place]]
    return frame


def _to_numbers(column: pd.Series[Any], decimal: str, grouped: bool = False) -> tuple[Any, Any]:
    """Convert a column that pandas left as text, and mark the cells that aren't numbers."""
    import pandas as pd

    text = column.astype(str).str.strip().mask(column.isna(), "").str.replace("−", "-")
    was_text = column.map(lambda cell: isinstance(cell, str))
    if grouped:
        joined = text.str.replace("," if decimal == "." else ".", "")
        text = text.mask(was_text & text.str.fullmatch(_GROUPED[decimal]), joined)
    if decimal == ",":
        text = text.mask(was_text, text.str.translate(str.maketrans(",.", ".,")))
    numbers = pd.to_numeric(text, errors="coerce")
    return numbers, numbers.isna() & ~text.isin(MISSING)


def _drop_blank_and_comment_rows(frame: pd.DataFrame, layout: Layout) -> pd.DataFrame:
    if not layout.has_row_names:
        first = frame[0]
        return frame[frame.notna().any(axis=1) & ~first.map(str).map(is_comment)]
    suspects = frame[[not name or is_comment(name) for name in frame[0]]]
    useless = [
        row
        for row, cells in suspects.iterrows()
        if _to_numbers(cells.iloc[1:], layout.decimal)[0].notna().sum() * 2 < len(cells) - 1
    ]
    return frame.drop(index=useless) if useless else frame


def _line_of(cell: str, stream: IO[str], layout: Layout) -> str:
    stream.seek(0)
    lines = islice(enumerate(iter(stream.readline, ""), 1), layout.body_start, None)
    found = (n for n, line in lines if cell in line and cell in split_line(line, layout.separator))
    return next((f"line {number}, " for number in found), "")


def _better_names(heading: str, rows: Names, texts: dict[str, Names]) -> Names:
    """Take the names from a text column where the first holds row numbers or chromosomes."""
    numbers = numbered(len(rows) + 1)
    is_numbering = not heading and any(np.array_equal(rows, n) for n in (numbers[:-1], numbers[1:]))
    if texts and (is_numbering or heading.lower().lstrip("#").startswith("chr")):
        return clean_names(
            texts.pop(next(filter(_GENE_COLUMN.fullmatch, texts), next(iter(texts))))
        )
    return rows


def read_table(
    stream: IO[str],
    *,
    decimal: str | None = None,
    columns_are: str = "samples",
    rows_are: str = "genes",
    layout: Layout | None = None,
    annotations: Collection[int] = (),
) -> Table:
    """Read a table. ``annotations`` are columns that the format says aren't values."""
    if layout is None:
        stream.seek(0)
        layout = find_layout(first_lines(stream), decimal, rows_need_names=rows_are == "genes")
    header = layout.header
    described = {*annotations}
    if columns_are == "samples":  # A gene may well be called "End" or "gc".
        described |= {place for place, name in enumerate(header) if is_annotation(name)}
    names_column = {0} if layout.has_row_names else set()
    frame = _parse(stream, layout, described | names_column)
    frame = _drop_blank_and_comment_rows(frame, layout)
    for extra in range(len(header), frame.shape[1]):  # Separators at the ends of lines.
        if frame.pop(extra).notna().any():
            raise InputError(f"the header names {len(header)} columns, but the rows have more")
    if frame.shape[1] < len(header):
        raise InputError(
            f"the header names {len(header)} columns, but line {layout.body_start + 1} has "
            f"{frame.shape[1]}"
        )
    rows = clean_names(frame.pop(0)) if layout.has_row_names else numbered(len(frame))
    if "" in rows:
        raise InputError(f"row {list(rows).index('') + 1} of the table has no name")

    faults: dict[int, Any] = {}
    for place in frame.columns[[dtype.kind not in "iuf" for dtype in frame.dtypes]]:
        if place not in described:
            numbers, bad = _to_numbers(frame[place], layout.decimal, grouped=decimal is not None)
            if bad.any():
                faults[place] = bad
            if bad.sum() <= numbers.notna().sum():
                frame[place] = numbers.where(~bad, frame[place]) if bad.any() else numbers
    unnamed = {p for p in frame.columns if not header[p] and frame[p].isna().all()}
    mostly_text = {p for p, bad in faults.items() if 2 * bad.sum() > frame[p].notna().sum()}
    numeric = [p for p in frame.columns if p not in described | mostly_text | unnamed]
    for place, bad in faults.items():
        # Text between columns of numbers, or without words, is a spoilt sample and no description.
        has_words = frame[place][bad].astype(str).str.match(r"[^#]*[^\W\d_]{2}").any()
        if (
            place not in mostly_text
            or not numeric
            or (place > numeric[0] and (place < numeric[-1] or not has_words))
        ):
            row = int(np.argmax(bad.to_numpy()))
            cell = str(frame[place].iloc[row]).strip()
            hint = "; set `decimal` to the decimal mark" * bool(re.fullmatch(r"[-\d.,]{3,}", cell))
            raise InputError(
                f"{_line_of(cell, stream, layout)}row {rows[row]!r}, column {header[place]!r}: "
                f"{cell!r} is not a number{hint}"
            )
    texts = {
        header[place]: as_names(frame[place].fillna(""))
        for place in frame.columns
        if place in described | mostly_text
    }
    for names in (rows, *texts.values()):
        if spanning := [name.partition("\n")[0] for name in names if "\n" in name]:
            raise InputError(
                f"a quote opens before {spanning[0][:30]!r} and runs over several lines"
            )
    rows = _better_names(header[0], rows, texts)
    values = (frame if len(numeric) == frame.shape[1] else frame[numeric]).to_numpy(np.float64)
    return Table(values, rows, as_names(header[place] for place in numeric), texts)
