"""Tables with a line for each sample, and a column for each thing known about it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymcp.data.names import as_names
from pymcp.io.delimited import (
    MISSING,
    find_separator,
    is_comment,
    is_number,
    open_table,
    split_line,
)
from pymcp.io.files import FilePath, reading
from pymcp.messages import InputError, some


def read_sample_table(path: FilePath) -> dict[str, NDArray[Any]]:
    """Give the columns as text, by their headings. One of them should name the samples."""
    with reading(path) as file, open_table(file) as stream:
        lines = stream.readlines()
        separator = find_separator(lines)
        rows = [split_line(line, separator) for line in lines if not is_comment(line)]
        rows = [row for row in rows if row]
        width = max(map(len, rows))
        if width < 2:
            raise InputError("a table of samples needs their names, and a column beside them")
        while len(rows) > 1 and len(rows[0]) < width - 1:  # A title.
            del rows[0]
        headings = [""] * (width - len(rows[0])) + rows[0]  # R gives its row names no heading.
        if len(set(headings)) < width:
            raise InputError(f"the first line must name each column once: {some(headings, 8)}")
        padded = [row + [""] * (width - len(row)) for row in rows[1:]]
        return {name: as_names(row[place] for row in padded) for place, name in enumerate(headings)}


def as_numbers_if_all_are(cells: NDArray[Any], heading: str) -> NDArray[Any]:
    """Give a column of text as numbers or as labels. What is missing is NaN or empty."""
    labels = as_names("" if cell in MISSING else cell for cell in cells)
    distinct = set(labels) - {""}
    numbers = set(filter(is_number, distinct))
    if numbers == distinct:
        return np.array([label.replace(",", ".") or "nan" for label in labels], np.float64)
    if len(numbers) > 4 * len(distinct - numbers) and not all(map(str.isdigit, numbers)):
        raise InputError(f"the column {heading!r} has numbers, but also {some(distinct - numbers)}")
    return labels
