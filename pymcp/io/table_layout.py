"""Finding, from a table's first lines, where its header and its numbers are."""

import re
from dataclasses import dataclass

from pymcp.io.delimited import (
    MISSING,
    clean_names,
    find_separator,
    is_comment,
    is_number,
    split_line,
    usual_width,
)
from pymcp.io.naming import heads_genes
from pymcp.messages import InputError, log

Rows = dict[int, list[str]]  # Cells, by the number of their line.

# What R and pandas put in the place of an empty first heading, and what people do.
_NO_HEADING = re.compile(r"|x|\.\.\.1|unnamed: 0|index|row|no\.?|#", re.IGNORECASE)
_SAMPLES = re.compile(
    r"(sample|cell|barcode|strain|patient|subject|donor|obs|time)s?"
    r"([_. ]?(id|name|barcode|point)s?)?",
    re.IGNORECASE,
)
_DECIMAL_COMMA = re.compile(r"[-+]?\d*,\d+(e[-+]?\d+)?", re.IGNORECASE)
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_NO_TABLE = "no table of numbers was found"


@dataclass
class Layout:
    separator: str
    decimal: str
    headings: list[str]  # One for each column of the body, that of the row names included.
    body_start: int  # Lines before the body.
    mixes_measures: bool = False  # Whether a second header line tells a sample's columns apart.


def is_unheaded(heading: str) -> bool:
    return _NO_HEADING.fullmatch(heading) is not None


def heads_samples(heading: str) -> bool:
    return _SAMPLES.fullmatch(heading.lstrip("# ")) is not None


def heads_names(heading: str) -> bool:
    """Say whether this is what people write above a table's column of names."""
    return is_unheaded(heading) or heads_genes(heading) or heads_samples(heading)


def _holds_values(cells: list[str]) -> bool:
    """Say whether a row holds numbers, beside any names and descriptions."""
    present = [cell for cell in cells[1:200] if cell not in MISSING]
    return bool(cells[1:]) and (not present or sum(map(is_number, present)) * 3 > len(present))


def _without_remarks(rows: Rows, width: int) -> Rows:
    """Leave out titles and comments. A gene's name or a header may start with their mark."""
    wide = {line: cells for line, cells in rows.items() if len(cells) >= max(width - 1, 2)}
    kept: Rows = {}
    lines = list(wide)
    for line, following in zip(lines, [*lines[1:], None], strict=True):
        cells = wide[line]
        if not is_comment(cells[0]):
            kept[line] = cells
        elif len(cells) == width and not cells[0].lower().startswith(("!series_", "!sample_")):
            after = wide.get(following, [""]) if following else [""]
            above_values = _holds_values(after) and not heads_names(after[0])
            if _holds_values(cells) if kept else above_values and len(after) == width:
                kept[line] = cells
    return kept


def _is_gene(cell: str) -> bool:
    """Most genes' names have a digit, and headings don't."""
    return bool(re.search(r"\d", cell)) and not (is_number(cell) or heads_names(cell))


def _numbers_are_header(line: int, cells: list[str], width: int) -> bool:
    """Tell time points or numbered samples from the first gene of a table without a header."""
    counting = [[str(start + place) for place in range(width - 1)] for start in (0, 1)]
    if len(cells) == width - 1 or heads_names(cells[0]) or cells[1:] in counting:
        return True
    numbers = [float(cell.replace(",", ".")) for cell in cells[1:] if is_number(cell)]
    are_labels = len(numbers) < sum(cell not in MISSING for cell in cells[1:])
    are_times = numbers == sorted(numbers) and len(set(numbers)) > 1
    are_codes = len(set(numbers)) == len(numbers) and all(map(float.is_integer, numbers))
    if not _is_gene(cells[0]) and (are_labels or are_times or are_codes):
        raise InputError(
            f"line {line + 1} holds numbers, which may be values or the columns' names; set "
            "`header=False` for values, or `header=True` for names"
        )
    return False


def _header_lines(rows: Rows, width: int, header: bool | None) -> list[int]:
    """Give the lines above the values. All but the first hold words alone."""
    first, *others = rows
    if header is False:
        return []
    if _holds_values(rows[first]):
        return [first] if header or _numbers_are_header(first, rows[first], width) else []
    lines = [first]
    for line in others:
        cells = rows[line]
        has_values = any(is_number(cell) or cell.startswith("#") for cell in cells[1:])
        is_gene = len(cells) == width and _is_gene(cells[0])
        if has_values or is_gene or _holds_values(cells):
            break
        lines.append(line)
    # Where no numbers follow, the rows are at fault, and the error should be about them.
    return lines if len(lines) < len(rows) else [first]


def _choose_header(rows: Rows, lines: list[int], width: int) -> int:
    """Give the line that tells the columns apart best. The others hold units or groups."""
    # Of equals it is the first, but a title can be as wide as the header of a narrow table.
    order = lines if width > 8 else lines[::-1]
    distinct = {line: len(set(rows[line][1 - width :])) for line in order}
    best = max(order, key=lambda line: (distinct[line], heads_names(rows[line][0])))
    for line in lines:
        if line > best:
            log.warning(f"Took line {line + 1} as a second header, and left it out")
    return best


def _check_points(body: Rows) -> None:
    """Refuse counts such as 674 and 1.592 in one column, if no number shows a decimal point."""
    rows = [cells[1:500] for cells in body.values()]
    pointed = {cell for row in rows for cell in row if "." in cell and is_number(cell)}
    if not all(_THOUSANDS.fullmatch(cell.replace(".", ",")) for cell in pointed):
        return
    for column in zip(*rows, strict=False):
        example = next((cell for cell in column if cell in pointed), None)
        if example and any(cell.isdecimal() and len(cell) == 3 for cell in column):
            raise InputError(
                f"the point in {example!r} could mark decimals or thousands; set "
                '`decimal="."` for decimals or `decimal=","` for thousands'
            )


def _find_decimal(body: Rows) -> str:
    commas = [
        (line, cell)
        for line, cells in body.items()
        for cell in cells[1:500]
        if "," in cell and _DECIMAL_COMMA.fullmatch(cell)
    ]
    if not commas:
        _check_points(body)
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


def find_layout(lines: list[str], decimal: str | None, header: bool | None) -> Layout:
    """Judge a table by its first lines. Without a header, its columns are numbered from 0."""
    separator = find_separator(lines)
    rows = {
        line: cells for line, text in enumerate(lines) if (cells := split_line(text, separator))
    }
    divided = [cells for cells in rows.values() if len(cells) > 1]
    if not divided:
        raise InputError("there is only one column, or an unknown separator between the columns")
    width = usual_width(([cells for cells in divided if not is_comment(cells[0])] or divided)[-10:])
    table = _without_remarks(rows, width)
    if not table:
        raise InputError(_NO_TABLE)
    above = _header_lines(table, width, header)
    start = above[-1] + 1 if above else min(table)
    # A row whose last values are missing is short, and must not be passed over.
    body = {
        line: cells
        for line, cells in rows.items()
        if line >= start and (line in table or not is_comment(cells[0]))
    }
    if len(above) > 1 and body and len(body[min(body)]) == 1 and heads_names(body[min(body)][0]):
        del body[min(body)]  # Under several header lines, pandas gives the corner its own.
    if not body:
        raise InputError(_NO_TABLE)
    headings = [str(place) for place in range(width)]
    if above:
        line = _choose_header(table, above, width)
        headings = list(clean_names(table[line]))
        if len(headings) == width - 1:  # R leaves out the cell above the row names.
            first = body[min(body)]
            names_stand_last = is_number(first[0]) and lines[line].rstrip("\n").endswith(separator)
            headings.insert(len(headings) if names_stand_last else 0, "")
    joined = _joined(table, above, width)
    if mixes_measures := len(set(joined)) > len(set(headings[1:])):
        headings[1:] = joined
    return Layout(separator, decimal or _find_decimal(body), headings, min(body), mixes_measures)


def _joined(rows: Rows, lines: list[int], width: int) -> list[str]:
    """Name columns by all their header lines at once."""
    levels = [rows[line][1 - width :] for line in lines]
    return [" ".join(words) for words in zip(*levels, strict=False)]
