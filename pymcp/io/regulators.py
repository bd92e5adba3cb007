"""Lists of regulators."""

import re
from typing import Any

from pymcp.data.names import Names, as_names
from pymcp.io.delimited import (
    SPACES,
    clean_names,
    find_separator,
    is_comment,
    open_table,
    records,
    split_line,
)
from pymcp.io.files import is_path, reading
from pymcp.messages import InputError, log, some

# The more telling heading comes first.
_HEADINGS = (
    re.compile(r"tfs?|regulators?|transcription.?factors?", re.IGNORECASE),
    re.compile(r"(gene.?|hgnc.)?(name|symbol)s?|genes?", re.IGNORECASE),
)
_FLAGS = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}


def _rows(lines: list[str]) -> list[list[str]]:
    separator = find_separator(lines)
    lines = [line for line in lines if line.strip(",; \t\n") and not is_comment(line)]
    # On many lines without quotes, a space may be part of a name.
    if separator == SPACES and len(lines) > 1 and '"' not in lines[-1]:
        separator = "\t"
    rows = [cells for line in lines if (cells := split_line(line, separator))]
    # A title, or headings of groups of columns. In a plain list, a first word is a gene.
    may_have_title = len(rows) > 2 and (" " in rows[0][0] or len(rows[1]) > 1)
    if may_have_title and _heading_in(rows) is None and _heading_in(rows[1:]) is not None:
        return rows[1:]
    return rows


def _heading_in(rows: list[list[str]]) -> int | None:
    """Give the place of the first row's heading. A word that the column repeats is none."""
    for heading in _HEADINGS:
        for place, cell in enumerate(rows[0]):
            below = [row[place] for row in rows[1:] if len(row) > place]
            if heading.fullmatch(cell) and cell not in below and not _are_flags(below):
                return place
    return None


def _are_flags(cells: list[str]) -> bool:
    return {_FLAGS.get(cell.lower()) for cell in cells} == {True, False}


def _from_rows(rows: list[list[str]]) -> list[str]:
    if len(rows) == 1:
        return rows[0]
    header, body = rows[0], rows[1:]
    numbers = [[str(start + place) for place in range(len(body))] for start in (0, 1)]
    if all(len(row) > 1 for row in body) and [row[0] for row in body] in numbers:
        # R and pandas number the rows, and always write a header.
        header, body = header[1 - len(body[0]) :], [row[1:] for row in body]
        place = _heading_in([header, *body]) or 0
    elif (found := _heading_in(rows)) is not None:
        place = found + all(len(row) == len(header) + 1 for row in body)  # R's row names.
    else:
        place, body = 0, rows
        if max(map(len, rows)) > 1:
            log.warning(
                "The list of genes has several columns and no known heading; took the first"
            )
    body = [row for row in body if len(row) > place]
    for column in range(min(map(len, body), default=0)):
        if column != place and _are_flags([row[column] for row in body]):
            log.info(
                f"Took from the list only the genes that its column {column + 1} marks as true"
            )
            return [row[place] for row in body if _FLAGS[row[column].lower()]]
    return [row[place] for row in body]


def read_regulators(regulators: Any) -> Names:
    """Take a file with one name a line, or any collection of names."""
    if is_path(regulators):
        with reading(regulators) as path, open_table(path) as stream:
            return clean_names(name for name in _from_rows(_rows(list(records(stream)))) if name)
    if hasattr(regulators, "columns"):
        if len(regulators.columns) != 1:
            raise InputError(f"`regulators` must be one column, not {some(regulators.columns)}")
        regulators = regulators.iloc[:, 0]
    names = as_names(regulators)
    if (len(names) and set(names) <= {"True", "False"}) or (
        len(names) > 2 and set(names) == {"0", "1"}
    ):
        raise InputError("`regulators` takes names, not a mask")
    return names
