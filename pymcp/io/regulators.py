"""Lists of regulators."""

import re
from typing import Any

from pymcp.data.names import Names, as_names
from pymcp.io.cells import SPACES, clean_names, find_separator, is_comment, open_table, split_line
from pymcp.io.files import is_path, reading
from pymcp.messages import InputError, some

_HEADING = re.compile(
    r"(tfs?|regulators?|transcription.?factors?|genes?|gene.?(name|symbol)s?|(hgnc.)?symbols?|names?)",
    re.IGNORECASE,
)


def _from_lines(lines: list[str]) -> list[str]:
    separator = find_separator(lines)
    lines = [line for line in lines if line.strip(",; \t\n") and not is_comment(line)]
    # Several names on one line are a list; on many lines, a space may be part of a name.
    if separator == SPACES and len(lines) > 1:
        separator = "\t"
    rows = [cells for line in lines if (cells := split_line(line, separator))]
    if len(rows) == 1:
        return rows[0]
    for start, cells in enumerate(rows[:10]):
        if headed := [place for place, cell in enumerate(cells) if _HEADING.fullmatch(cell)]:
            body = rows[start + 1 :]
            place = headed[0] + all(len(row) == len(cells) + 1 for row in body)  # R's row names.
            return [row[place] for row in body if len(row) > place]
    if all(len(row) > 1 and row[0] == str(number) for number, row in enumerate(rows[1:], 1)):
        return [row[1] for row in rows[1:]]  # A vector as R's write.csv saves it.
    return [row[0] for row in rows]


def read_regulators(regulators: Any) -> Names:
    """Take a file with one name a line, or any collection of names."""
    if is_path(regulators):
        with reading(regulators) as path, open_table(path) as stream:
            return clean_names(name for name in _from_lines(stream.readlines()) if name)
    if hasattr(regulators, "columns"):
        if len(regulators.columns) != 1:
            raise InputError(f"`regulators` must be one column, not {some(regulators.columns)}")
        regulators = regulators.iloc[:, 0]
    names = as_names(regulators)
    if len(names) and set(names) <= {"True", "False"}:
        raise InputError("`regulators` takes names, not a mask")
    return names
