"""Finding, from a table's first lines, where its header, names and numbers are."""

import re
from dataclasses import dataclass
from itertools import pairwise

from pymcp.io.delimited import (
    MISSING,
    clean_names,
    find_separator,
    is_comment,
    is_number,
    split_line,
    usual_width,
)
from pymcp.messages import InputError

# What people write above the column of names.
_CORNER = re.compile(
    r"#?\s*(|x|index|unnamed: 0|strain|time([_. ]?points?)?|tf|regulator|id_ref|entrez.*|"
    r"locus|orf|transcript|"
    r"(gene|probe|probeset|feature|sample|cell|barcode)s?|"
    r"(gene|probe|probeset|feature|sample|cell|row|.*[_. ])?(id|name|symbol)s?)",
    re.IGNORECASE,
)
_DECIMAL_COMMA = re.compile(r"[-+]?\d*,\d+(e[-+]?\d+)?", re.IGNORECASE)
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


@dataclass
class Layout:
    separator: str
    decimal: str
    header: list[str]  # One name for each column of the body, that of the row names included.
    body_start: int  # Lines before the body.
    has_row_names: bool


def _is_data(cells: list[str]) -> bool:
    """Say whether a row holds numbers, beside any names and descriptions."""
    present = [cell for cell in cells[1:200] if cell not in MISSING]
    return bool(cells[1:]) and (not present or sum(map(is_number, present)) * 3 > len(present))


def _could_be_header(cells: list[str], width: int) -> bool:
    """Say whether a row of numbers names the columns, as with time points or numbered samples."""
    numbered = [[str(start + place) for place in range(width - 1)] for start in (0, 1)]
    return len(cells) == width - 1 or bool(_CORNER.fullmatch(cells[0])) or cells[1:] in numbered


def _find_header(rows: dict[int, list[str]], width: int) -> int:
    wide = [line for line, cells in rows.items() if len(cells) >= max(width - 1, 2)]
    wide = [line for line in wide if rows[line][0][:1] != "!"]
    for line, following in pairwise(wide):
        cells = rows[line]
        if is_comment(cells[0]):
            # Some programs put the comment mark before the header too.
            heads_data = _is_data(rows[following]) and not _could_be_header(rows[following], width)
            if not (cells[0][0] == "#" and len(cells) == width and heads_data):
                continue
        if not _is_data(cells):
            # A title can be as wide as the header of a narrow table, but no header follows one.
            if _is_data(rows[following]) or len(rows[following]) < width - 1 or width > 8:
                return line
        elif _could_be_header(cells, width):
            return line
        else:
            raise InputError(
                f"line {line + 1} holds numbers where the header should be; add a first line "
                "that names the columns (with an empty first cell, if the names are numbers)"
            )
    raise InputError("no table of numbers under a header line was found")


def _find_decimal(body: dict[int, list[str]]) -> str:
    commas = [
        (line, cell)
        for line, cells in body.items()
        for cell in cells[1:500]
        if "," in cell and _DECIMAL_COMMA.fullmatch(cell)
    ]
    if not commas:
        return "."
    points = sum(
        "." in cell and is_number(cell) for cells in body.values() for cell in cells[1:500]
    )
    if len(commas) <= points:
        return "."
    if all(_THOUSANDS.fullmatch(cell) for _, cell in commas):
        line, cell = commas[0]
        raise InputError(
            f"line {line + 1}: the comma in {cell!r} could mark decimals or thousands; set "
            '`decimal=","` for decimals or `decimal="."` for thousands'
        )
    return ","


def find_layout(lines: list[str], decimal: str | None, *, rows_need_names: bool) -> Layout:
    """Judge a table by its first lines."""
    separator = find_separator(lines)
    split = {line: split_line(text, separator) for line, text in enumerate(lines)}
    rows = {line: cells for line, cells in split.items() if cells}
    data = [cells for cells in rows.values() if len(cells) > 1 and not is_comment(cells[0])]
    if not data:
        raise InputError("there is only one column, or an unknown separator between the columns")
    width = usual_width(data[-10:])
    header_line = _find_header(rows, width)
    header = list(clean_names(rows[header_line]))
    body = {
        line: cells
        for line, cells in rows.items()
        if line > header_line and not is_comment(cells[0])
    }
    if not body:
        raise InputError("no table of numbers under a header line was found")
    if was_short := len(header) == width - 1:  # R leaves out the cell above the row names.
        header.insert(0, "")
    firsts = [cells[0] for cells in body.values()]
    has_row_names = not all(map(is_number, firsts)) or bool(_CORNER.fullmatch(header[0]))
    if rows_need_names and not header[0] and all(map(is_number, firsts)):
        # Under an empty cell, whole numbers may be identifiers, unless the names stand last.
        named_last = not any(
            is_number(cells[-1]) or cells[-1] in MISSING for cells in body.values()
        )
        has_row_names = all(map(str.isdigit, firsts)) and not (named_last and was_short)
    if not rows_need_names and header[0] and not header[0].lower().startswith("time"):
        has_row_names &= not all(map(is_number, firsts)) or all(map(str.isdigit, firsts))
    if rows_need_names and not has_row_names:
        raise InputError(
            "the first column holds numbers that don't look like gene names; put the names there, "
            'under "gene", or if genes are in columns set `genes_in="columns"`'
        )
    return Layout(separator, decimal or _find_decimal(body), header, min(body), has_row_names)
