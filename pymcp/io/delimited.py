"""The cells of text files: separators, numbers, and names that spreadsheets would run."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import IO

from pymcp.data.names import Names, as_names
from pymcp.io.files import open_text, starts_with
from pymcp.io.xlsx import sheet_as_text
from pymcp.messages import InputError

SPACES = r"\s+"
MISSING = frozenset(
    ["", "NA", "N/A", "n/a", "na", "NaN", "nan", "NAN", "#N/A", "null", "NULL", "None"]
)
COMMENT_MARKS = ("#", "!", "```", "sep=")  # The last is Excel's.

_SPREADSHEET_ERRORS = ("#DIV/0!", "#N/A", "#NAME?", "#NUM!", "#REF!", "#VALUE!")
_NUMBER = re.compile(r"[-+]?((\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|inf(inity)?)", re.IGNORECASE)
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_OPEN_QUOTE = re.compile(r'(^|[,;|\t])"[^"]*(""[^"]*)*\Z')
_MOST_BREAKS = 8


def open_table(path: Path, sheet: str | None = None) -> IO[str]:
    """Open a text file, or an Excel sheet as if it were one."""
    if starts_with(path, b"PK\x03\x04") or starts_with(path, b"\xd0\xcf\x11\xe0"):
        return io.StringIO(sheet_as_text(path, sheet))
    if sheet is not None:
        raise InputError("a text file has no `layer`")
    return open_text(path)


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def is_comment(line: str) -> bool:
    line = line.lstrip('" \t')
    return line.startswith(COMMENT_MARKS) and not line.startswith(_SPREADSHEET_ERRORS)


def split_line(line: str, separator: str) -> list[str]:
    """Give a line's cells, trimmed, without the empty ones at its end."""
    if separator == SPACES:
        line, separator = line.strip().replace("\t", " "), " "
    if '"' in line or separator == " ":
        line = line.rstrip("\n").replace("\n", "\v")  # By a wrong separator they'd be unquoted.
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
        cells = [cell.replace("\v", "\n") for cell in cells]
    else:
        cells = line.split(separator)
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def records(stream: IO[str]) -> Iterator[str]:
    """Give a file's lines. A line break between quotes, as in a wrapped heading, ends none."""
    while line := stream.readline():
        if line.count('"') % 2 and _OPEN_QUOTE.search(line):
            start = stream.tell()
            rest = ""
            for _ in range(_MOST_BREAKS):
                rest += stream.readline()
                if rest.count('"') % 2:
                    line += rest
                    break
            else:  # It was a stray quote.
                stream.seek(start)
        yield line


def first_lines(stream: IO[str], count: int = 20) -> list[str]:
    """Read until there are enough lines to judge a file by, not counting comments and blanks."""
    lines: list[str] = []
    for line in islice(records(stream), 10_000):
        lines.append(line)
        count -= not is_comment(line) and bool(line.strip(",; \t\n"))
        if count == 0:
            break
    if "\0" in "".join(lines[:1]):
        raise InputError("not text, nor another known format")
    return lines


def find_separator(lines: Iterable[str]) -> str:
    """Give the first usual separator that divides most of the last lines."""
    filled = [line for line in lines if line.strip(",; \t\n")]
    body = ([line for line in filled if not is_comment(line)] or filled)[-5:]
    if not body:
        raise InputError("the file is empty")

    def divided(separator: str) -> list[list[str]]:
        return [cells for line in body if len(cells := split_line(line, separator)) > 1]

    def numbers(separator: str) -> int:
        return sum(is_number(cell) for cells in divided(separator) for cell in cells[1:50])

    usable = [mark for mark in ("\t", ";", "|", ",", SPACES) if 2 * len(divided(mark)) >= len(body)]
    # A name may hold any of these marks, so one that sets numbers apart comes first.
    for separator in usable:
        if separator in "\t;" and is_number(divided(separator)[-1][-1]):
            return separator
        cells = sum(len(row[1:50]) for row in divided(separator))
        if 2 * numbers(separator) > cells:
            return separator
    return next((mark for mark in usable if numbers(mark)), usable[0] if usable else "\t")


def usual_width(rows: list[list[str]]) -> int:
    """Give the commonest number of cells, and of equally common ones the largest."""
    widths = Counter(map(len, rows))
    return max(widths, key=lambda width: (widths[width], width))


def shielded(name: str) -> str:
    """Put an apostrophe before a name that a spreadsheet would take for a formula."""
    return f"'{name}" if _FORMULA.match(name) else name


def shield(names: Iterable[str]) -> Names:
    return as_names(map(shielded, names))


def clean_names(cells: Iterable[str]) -> Names:
    """Trim names, and undo `shield`."""
    names = (cell.strip() for cell in cells)
    return as_names(
        name[1:] if name[:1] == "'" and _FORMULA.match(name) else name for name in names
    )
