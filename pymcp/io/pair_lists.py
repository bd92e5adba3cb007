"""Text files about pairs of genes, which are either an edge list or a matrix."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import IO, TYPE_CHECKING

from pymcp.io.delimited import (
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

_SOURCE = re.compile(
    r"#? ?(regulator(y.?gene)?|source|tf|transcription.?factor|from|gene.?[1a]|node.?[1a]|v1)"
    r"([_. ].*)?",
    re.I,
)
_TARGET = re.compile(r"(target|tg|to|regulated|gene.?[2b]|node.?[2b]|v2)(gene|[_. ].*)?", re.I)
_EITHER = re.compile(r"gene([_. ]?(name|symbol|id))?", re.I)
_VALUE = re.compile(r"label|type|weight|edgeweight|score|importance|edge|value|sign|mor|v3", re.I)
_NO_VALUE = re.compile(r"|.*([pq].?val|padj|fdr|pmid|pubmed|index|year).*", re.I)


def _is_value(cell: str) -> bool:
    return is_number(cell) or cell.lower() in ("+", "-", "true", "false", "yes", "no")


def find_columns(header: list[str], rows: Sequence[Sequence[str]]) -> list[int] | None:
    """Give the places of the source, the target and any value, if the header names the genes'."""
    source, target, either, value = (
        next((place for place, name in enumerate(header) if pattern.fullmatch(name)), None)
        for pattern in (_SOURCE, _TARGET, _EITHER, _VALUE)
    )
    source, target = (either if place is None else place for place in (source, target))
    if source is None or target is None or source == target:
        return None
    others = (
        place
        for place, name in enumerate(header)
        if place not in (source, target) and not _NO_VALUE.fullmatch(name)
        if rows and all(_is_value(row[place]) for row in rows)
    )
    value = next(others, None) if value is None else value
    return [source, target] if value is None else [source, target, value]


def chosen_columns(frame: pd.DataFrame) -> pd.DataFrame:
    """Give an edge list's source, target and any value: by their headings, or else the first."""
    columns = find_columns(
        list(map(str, frame.columns)), frame[:20].astype(object).map(str).to_numpy().tolist()
    )
    return frame.iloc[:, columns or slice(3)]


def _is_header(cells: list[str], others: list[list[str]]) -> bool:
    """Tell headings from an edge whose genes happen to be called ``TF`` or ``gene1``."""
    if not cells[0]:
        return True
    is_named = find_columns(cells, others) is not None
    if len(cells) > 2:
        return not any(map(_is_value, cells)) and (
            is_named or all(is_number(row[-1]) for row in others)
        )
    return is_named and not any(set(cells) & set(row) for row in others)


def _is_matrix(first: list[str], others: list[list[str]]) -> bool:
    values = [cell for row in others for cell in row[1:]]
    if not values or not all(
        is_number(cell) or cell in MISSING or cell == "---" for cell in values
    ):
        return False
    row_names = {row[0] for row in others}
    if not is_number(first[0]) and (row_names & set(first[1:]) or row_names <= {"0", "1"}):
        return True  # Its rows are among its columns, or it has no names for them.
    return find_columns(first, others) is None and (len(first) > 3 or not first[0])


def read_pair_list(stream: IO[str]) -> pd.DataFrame | None:
    """Give source, target and any value, as categories of text; or None if it is a matrix."""
    import pandas as pd

    lines = first_lines(stream)
    if lines and lines[0].startswith("<?xml"):
        raise InputError("GraphML and other XML can't be read; use a table or the network's .h5")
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
        or (len(cells) == width - 1 > 1 and (find_columns(cells, []) or width > 3))
    )
    others = [cells for n, cells in rows.items() if n > start and len(cells) == width]
    first = [""] * (width - len(first)) + first  # R leaves out the cell above the row names.
    if _is_matrix(first, others):
        return None
    has_header = _is_header(first, others)
    stream.seek(0)
    for _ in range(start + has_header):
        stream.readline()
    # An empty first heading stands above row numbers.
    wanted = (has_header and find_columns(first, others)) or list(range(not first[0], width))[:3]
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
