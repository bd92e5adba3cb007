"""Text files about pairs of genes, which are either an edge list or a matrix."""

from __future__ import annotations

import re
from typing import IO, TYPE_CHECKING

from pymcp.io.cells import (
    MISSING,
    find_separator,
    first_lines,
    is_comment,
    is_number,
    split_line,
    usual_width,
)
from pymcp.messages import InputError

if TYPE_CHECKING:
    import pandas as pd

SOURCE = re.compile(r"#? ?(regulator|source|tf|from|gene.?[1a]|node.?[1a]|v1)([_. ].*)?", re.I)
TARGET = re.compile(r"(target|tg|to|gene.?[2b]|node.?[2b]|v2)(gene|[_. ].*)?", re.I)
VALUE = re.compile(r"label|type|weight|edgeweight|score|importance|edge|value|sign|mor|v3", re.I)


def find_columns(header: list[str]) -> list[int] | None:
    """Give the places of the source, the target and any value, if a header names them."""
    found = [
        next((place for place, name in enumerate(header) if pattern.fullmatch(name)), None)
        for pattern in (SOURCE, TARGET, VALUE)
    ]
    return None if None in found[:2] else [place for place in found if place is not None]


def _is_header(cells: list[str], others: list[list[str]]) -> bool:
    """Tell headings from an edge whose genes happen to be called ``TF`` or ``gene1``."""
    if len(cells) > 2:
        return not any(is_number(cell) or cell in ("+", "-") for cell in cells) and (
            find_columns(cells) is not None or all(is_number(row[-1]) for row in others)
        )
    used_as_genes = any(set(cells) & set(row) for row in others)
    return find_columns(cells) is not None and not used_as_genes


def read_pair_list(stream: IO[str]) -> pd.DataFrame | None:
    """Give source, target and any value, as categories of text; or None if it is a matrix."""
    import pandas as pd

    lines = first_lines(stream)
    separator = find_separator(lines)
    rows = {n: cells for n, line in enumerate(lines) if (cells := split_line(line, separator))}
    rows = {n: cells for n, cells in rows.items() if not is_comment(cells[0])}
    width = usual_width(list(rows.values())[-10:])
    if width < 2:
        raise InputError("an edge list needs two columns of genes")
    start, first = next(
        (n, cells)
        for n, cells in rows.items()
        if len(cells) == width
        or (len(cells) == width - 1 > 1 and (find_columns(cells) or width > 3))
    )
    others = [cells for n, cells in rows.items() if n > start and len(cells) == width]
    first = [""] * (width - len(first)) + first  # R leaves out the cell above the row names.
    columns = find_columns(first) if _is_header(first, others) else None
    all_numbers = all(is_number(c) or c in MISSING or c == "---" for row in others for c in row[1:])
    if columns is None and others and all_numbers and (width > 3 or not first[0]):
        return None
    stream.seek(0)
    for _ in range(start + _is_header(first, others)):
        stream.readline()
    wanted = columns or list(range(min(width, 3)))
    try:
        frame = pd.read_csv(
            stream,
            sep=separator,
            header=None,
            names=range(width),
            usecols=wanted,
            index_col=False,
            dtype="category",
            na_filter=False,
            skipinitialspace=separator != "\t",
        )[wanted]
    except pd.errors.ParserError as error:
        raise InputError(f"the rows differ in length ({str(error).strip()})") from error
    sources = frame.iloc[:, 0]
    frame = frame[~sources.isin([name for name in sources.cat.categories if is_comment(name)])]
    return frame[(frame != "").any(axis=1)]
