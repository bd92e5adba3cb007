"""Reading back a table of results, whose columns are known by their headings."""

from pathlib import Path

import pandas as pd

from pymcp.data.names import as_labels
from pymcp.io.delimited import MISSING, find_separator, is_comment, open_table, records, split_line
from pymcp.messages import InputError, some


def read_result_table(path: Path, needed: list[str], text: list[str]) -> pd.DataFrame:
    """Read a table that has the ``needed`` headings. Of those, all but the ``text`` are numbers."""
    with open_table(path) as stream:
        lines = [line for line in records(stream) if line.strip(",; \t\n")]
    separator = find_separator(lines[:20])
    rows = [split_line(line, separator) for line in lines]
    for start, cells in enumerate(rows[:20], 1):
        if set(needed) <= set(header := [cell.lower() for cell in cells]):
            rows = [row for row in rows[start:] if row and (row[1:] or not is_comment(row[0]))]
            break
    else:
        raise InputError(f"no line has the headings {some(needed, len(needed))}")
    if rows and all(len(row) > len(header) for row in rows):  # R puts no heading over row names.
        header.insert(0, "")
    if long := next((row for row in rows if len(row) > len(header)), None):
        raise InputError(f"the row that starts {some(long)} has more cells than there are headings")
    if repeated := [name for name in header if name and header.count(name) > 1]:
        raise InputError(f"the heading {repeated[0]!r} comes twice")
    filled = [row + [""] * (len(header) - len(row)) for row in rows if row != cells]
    frame = pd.DataFrame(filled, columns=header, dtype=object).drop(columns="", errors="ignore")
    return with_numbers(frame, needed, text)


def with_numbers(frame: pd.DataFrame, needed: list[str], text: list[str]) -> pd.DataFrame:
    """Turn into numbers each column of text that holds only those, but for the ``text`` columns."""
    frame = frame.copy()
    for name in frame.columns.difference(text):
        if frame[name].dtype.kind in "biuf":
            continue
        cells = pd.Series(as_labels(frame[name]), frame.index, object)
        # Results are never written with a mark for thousands.
        plain = cells.str.replace(",", ".").str.replace("−", "-")
        numbers = pd.to_numeric(plain, errors="coerce")
        others = cells[numbers.isna() & ~cells.isin(MISSING)]
        if others.empty:
            frame[name] = numbers
        elif name in needed:
            raise InputError(f"column {name!r}: {others.iloc[0]!r} is not a number")
    return frame
