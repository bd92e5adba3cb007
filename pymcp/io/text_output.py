"""Writing tables and matrices as UTF-8 text, gzipped if the name ends in ``.gz``."""

from __future__ import annotations

import csv
import gzip
import io
from collections.abc import Iterable
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import numpy as np
import orjson
from numpy.typing import NDArray

from pymcp.data.bands import each_band, split

if TYPE_CHECKING:
    import pandas as pd

_ROWS_AT_ONCE = 1 << 14


def create_text(path: Path) -> IO[str]:
    if path.name.lower().endswith(".gz"):
        return gzip.open(path, "wt", compresslevel=3, encoding="utf-8", newline="")
    return open(path, "w", encoding="utf-8", newline="")


def _digits(numbers: NDArray[Any]) -> str:
    """Give numbers between commas, as briefly as reads back exactly, and NaN as nothing.

    NumPy and pandas take ten times as long to find the same digits.
    """
    array = orjson.dumps(np.ascontiguousarray(numbers), option=orjson.OPT_SERIALIZE_NUMPY)
    text = array[1:-1].decode()
    if (is_finite := np.isfinite(numbers)).all():
        return text
    cells = text.split(",")
    for place in np.flatnonzero(~is_finite):  # JSON has only null for these.
        cells[place] = "" if np.isnan(numbers[place]) else str(numbers[place])
    return ",".join(cells)


def as_cells(values: NDArray[Any]) -> list[str]:
    import pandas as pd

    if values.dtype.kind in "iuf":
        return _digits(values).split(",")
    if pd.api.types.infer_dtype(values, skipna=False) == "string":
        return values.tolist()
    return list(map(str, np.where(pd.isna(values), "", values.astype(object))))


def _as_lines(rows: list[Any], separator: str, **dialect: Any) -> str:
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n", **dialect).writerows(rows)
    # Before Python 3.13 a carriage return gets no quotes, and would start a row of its own.
    if "\r" in text.getvalue() and "quoting" not in dialect:
        return _as_lines(rows, separator, quoting=csv.QUOTE_ALL, **dialect)
    return text.getvalue()


def write_table(
    table: pd.DataFrame, stream: IO[str], separator: str, *, header: bool = True, **dialect: Any
) -> None:
    if header:
        stream.write(_as_lines([table.columns], separator, **dialect))
    columns = [column.to_numpy() for _, column in table.items()]
    for band in split(len(table), _ROWS_AT_ONCE):
        cells = [as_cells(column[band]) for column in columns]
        texts = [cells[n] for n, column in enumerate(columns) if column.dtype.kind not in "iuf"]
        letters, rows = "".join(map("".join, texts)), zip(*cells, strict=True)
        if len(columns) < 2 or any(mark in letters for mark in f'{separator}"\r\n'):
            stream.write(_as_lines(list(rows), separator, **dialect))
        else:  # Nothing needs quotes, and this is four times as fast.
            stream.write("\n".join(map(separator.join, rows)) + "\n")


def write_text_matrix(
    values: NDArray[Any],
    header: Iterable[str],
    labels: list[tuple[str, ...]],
    stream: IO[str],
    separator: str,
) -> None:
    """Write a matrix, which may be on disk, with some ``labels`` before each row."""
    stream.write(_as_lines([list(header)], separator))
    for band in each_band(values):
        for label, row in zip(labels[band], values[band], strict=True):
            numbers = _digits(row).replace(",", separator)
            stream.write(f"{_as_lines([label], separator)[:-1]}{separator}{numbers}\n")
