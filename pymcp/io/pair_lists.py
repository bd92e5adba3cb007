"""Text files about pairs of genes, which are either an edge list or a matrix."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import islice
from typing import IO, TYPE_CHECKING, Any

import numpy as np

from pymcp.data.layers import COLUMNS
from pymcp.io.delimited import (
    MISSING,
    find_separator,
    first_lines,
    is_comment,
    is_number,
    records,
    split_line,
    usual_width,
)
from pymcp.machine import check_room
from pymcp.messages import InputError, counted, log, some

if TYPE_CHECKING:
    import pandas as pd

_SOURCE = re.compile(
    r"#? ?(regulator(y.?gene)?|source|tf|transcription.?factor|from|gene.?[1a]|node.?[1a]|v1)"
    r"([_. ].*)?",
    re.I,
)
_TARGET = re.compile(r"(target|tg|to|regulated|gene.?[2b]|node.?[2b]|v2)(gene|[_. ].*)?", re.I)
_EITHER = re.compile(r"gene([_. ]?(name|symbol|id))?", re.I)
_SCORE = re.compile(r"(edge.?)?(weight|score|importance|value)|v3", re.I)
_LABEL = re.compile(r"label|type|edge", re.I)
_SIGN = re.compile(r"sign|mor", re.I)
_NO_VALUE = re.compile(r"|.*([pq].?val|padj|fdr|pmid|pubmed|index|year).*", re.I)
_HEADING = re.compile(r"[^\W\d]\w*\D*")  # A word, and no number beside it.
_SPACED_MARK = re.compile(r"[#!]+\s")
_ROWS_AT_ONCE = 1 << 17
_BYTES_PER_CELL = 44  # With the copies that making a network takes.
_BYTES_PER_TEXT = 120  # With its place among the categories.
_AS_NUMBER = {"+": "1", "-": "-1", "true": "1", "false": "0"}


def _is_value(cell: str) -> bool:
    return is_number(cell) or cell.lower() in ("+", "-", "true", "false", "yes", "no")


def _first_match(pattern: re.Pattern[str], header: list[str]) -> int | None:
    return next((place for place, name in enumerate(header) if pattern.fullmatch(name)), None)


def find_columns(
    header: list[str], rows: Sequence[Sequence[str]], *, labelled: bool = False
) -> list[int] | None:
    """Give the places of the source, the target and any value, if the header names the genes'.

    The value is the score or, in a ``labelled`` list of known edges, the label. A sign comes last.
    """
    source, target, either, score, label, sign = (
        _first_match(pattern, header)
        for pattern in (_SOURCE, _TARGET, _EITHER, _SCORE, _LABEL, _SIGN)
    )
    source, target = (either if place is None else place for place in (source, target))
    if source is None or target is None or source == target:
        return None
    others = [
        place
        for place, name in enumerate(header)
        if place not in (source, target, label, sign) and not _NO_VALUE.fullmatch(name)
        if rows and all(_is_value(row[place]) for row in rows)
    ]
    values = [label, score, sign, *others] if labelled else [score, *others, label, sign]
    return [source, target, *(place for place in values if place is not None)][:3]


def _detail_columns(header: list[str], chosen: list[int], labelled: bool) -> dict[str, int]:
    if len(chosen) < 3:
        return {}
    if labelled:
        places = {"weight": _first_match(_SCORE, header), "sign": _first_match(_SIGN, header)}
        return {name: at for name, at in places.items() if at is not None and at not in chosen}
    lowered = [name.lower() for name in header]
    details = {name: lowered.index(name) for name in COLUMNS if name in lowered}
    if "mor" in lowered and lowered.index("mor") not in chosen:  # VIPER's mode of regulation.
        details.setdefault("sign", lowered.index("mor"))
    return details


def _edge_frame(columns: Mapping[int, Any], chosen: list[int], details: dict[str, int]) -> Any:
    """Put the columns under their own names. A detail that isn't numbers is someone else's."""
    import pandas as pd

    names = ("source", "target", "score")
    frame = pd.DataFrame({name: columns[place] for name, place in zip(names, chosen, strict=False)})
    for name, place in details.items():
        if columns[place].dtype.kind in "biuf":
            frame[name] = columns[place]
            continue
        codes, cells = pd.factorize(columns[place], use_na_sentinel=False)
        text = [str(cell).strip().replace(",", ".").replace("−", "-") for cell in cells.tolist()]
        text = ["nan" if cell in MISSING else _AS_NUMBER.get(cell.lower(), cell) for cell in text]
        try:
            frame[name] = np.array(text, np.float64)[codes]
        except ValueError:
            log.warning(f"Left out the column {name!r}, which holds more than numbers")
    return frame


def chosen_columns(frame: pd.DataFrame, *, labelled: bool = False) -> pd.DataFrame:
    """Do for a DataFrame what `read_pair_list` does for a file. Unknown headings go by place."""
    header = list(map(str, frame.columns))
    rows = [[str(cell) for cell in row] for row in frame.iloc[:20].to_numpy(object)]
    chosen = find_columns(header, rows, labelled=labelled) or list(range(len(header)))[:3]
    details = _detail_columns(header, chosen, labelled)
    columns = {place: frame.iloc[:, place] for place in (*chosen, *details.values())}
    return _edge_frame(columns, chosen, details)


def _is_header(cells: list[str], others: list[list[str]]) -> bool:
    """Tell headings from an edge with a spoilt score, or with genes called ``TF`` or ``gene1``."""
    if not cells[0]:
        return all(row[0] for row in others)
    is_named = find_columns(cells, others) is not None
    are_genes = any(set(cells[:2]) & set(row[:2]) for row in others)
    if len(cells) == 2:
        return is_named and not are_genes
    if any(map(_is_value, cells)):
        return False
    is_heading = cells[-1] not in MISSING and _HEADING.fullmatch(cells[-1]) and not are_genes
    return is_named or bool(is_heading and all(is_number(row[-1]) for row in others))


def _is_matrix(first: list[str], others: list[list[str]]) -> bool:
    values = [cell for row in others for cell in row[1:]]
    numbers = sum(is_number(cell) or cell in MISSING or cell == "---" for cell in values)
    row_names = {row[end] for row in others for end in (0, -1) if not _is_value(row[end])}
    row_names |= {row[0] for row in others}
    if values and not is_number(first[0]) and row_names & set(first[1:]):
        # Its rows are among its columns. A few cells of text are for the matrix's reader to judge.
        seconds = [row[1] for row in others]
        if numbers == len(values) or 2 * sum(map(is_number, seconds)) > len(seconds):
            return True
    if numbers < len(values):
        return False
    if values and not is_number(first[0]) and row_names <= {"0", "1"}:
        return True  # It has no names for its rows.
    return find_columns(first, others) is None and (len(first) > 3 or not first[0])


def _is_remark(cells: list[str]) -> bool:
    """Tell a comment from a header with a comment mark, and from an edge of the gene ``#1``."""
    if not is_comment(cells[0]):
        return False
    is_edge = not _SPACED_MARK.match(cells[0]) and any(map(_is_value, cells[2:]))
    return not is_edge and not (_SOURCE.fullmatch(cells[0]) and find_columns(cells, []))


def _without_comments(frame: pd.DataFrame, *, is_own: bool) -> pd.DataFrame:
    """Leave out comments and edges that are commented out, but not genes named like them.

    In one of pymcp's own tables, a whole row is an edge even if it has both ``#1`` and ``1``.
    """
    import pandas as pd

    sources = frame["source"]
    marked = [name for name in sources.cat.categories if is_comment(name)]
    if not marked:
        return frame
    is_marked = sources.isin(marked)
    is_whole = frame["target"] != ""
    if "score" in frame:
        is_whole &= frame["score"].isin(list(filter(_is_value, frame["score"][is_marked])))
    targets = set(pd.unique(frame["target"][is_whole | ~is_marked]))
    genes = targets.union(sources.cat.categories)

    def is_gene(name: str) -> bool:
        is_switched_off = name[0] == "#" and name[1:] in genes and not is_own
        looks_like_one = "score" in frame and not _SPACED_MARK.match(name) and not is_switched_off
        return name in targets or looks_like_one

    is_edge = ~is_marked | (is_whole & sources.isin(list(filter(is_gene, marked))))
    if "score" in frame and (left := sources[is_whole & ~is_edge]).size:
        log.warning(
            f"Left out {counted(left.size, 'edge')} as commented out: {some(left.unique())}"
        )
    return frame[is_edge]


def _check_room_for(n_lines: int, beginning: pd.DataFrame) -> None:
    """Refuse a list that can't be held, judging by its first rows. Equal cells share their text."""
    if n_lines > len(beginning) > 0:
        n_texts = sum(each.nunique() for _, each in beginning.items() if each.dtype.kind == "O")
        per_row = _BYTES_PER_CELL * beginning.shape[1] + _BYTES_PER_TEXT * n_texts / len(beginning)
        check_room(int(n_lines * per_row), f"a table of {n_lines:,} edges")


def read_pair_list(stream: IO[str], *, labelled: bool = False) -> pd.DataFrame | None:
    """Read an edge list, or give None if the file is a matrix. A header alone gives no rows.

    The columns are ``source``, ``target`` and any ``score``, as categories of text. Beside a
    score, any of our `COLUMNS` follow, as numbers. In a ``labelled`` list the score is the label.
    """
    import pandas as pd

    lines = first_lines(stream)
    if lines and lines[0].startswith("<?xml"):
        raise InputError("GraphML and other XML can't be read; use a table or the network's .h5")
    separator = find_separator(lines)
    rows = {n: cells for n, line in enumerate(lines) if (cells := split_line(line, separator))}
    rows = {n: cells for n, cells in rows.items() if not _is_remark(cells)}
    width = usual_width(list(rows.values())[-10:]) if rows else 0
    if width < 2:
        raise InputError("an edge list needs two columns of genes")
    opening = list(rows)[:2]
    if len(opening) == 2 and not all(rows[opening[0]][1:2]) and find_columns(rows[opening[1]], []):
        del rows[opening[0]]  # Headings of groups of columns.
    start, first = next(
        (n, cells)
        for n, cells in rows.items()
        if len(cells) == width
        or (len(cells) > 1 and find_columns(cells, []) and len(cells) >= width - 1)
        or len(cells) == width - 1 > 2
    )
    width = max(width, len(first))  # The last columns may be mostly empty.
    others = [cells for n, cells in rows.items() if n > start and len(cells) >= min(width, 3)]
    others = [(cells + [""] * width)[:width] for cells in others]
    first = [""] * (width - len(first)) + first  # R leaves out the cell above the row names.
    if _is_matrix(first, others):
        return None
    has_header = _is_header(first, others)
    stream.seek(0)
    for _ in islice(records(stream), start + has_header):
        pass
    named = find_columns(first, others, labelled=labelled) if has_header else None
    # An empty first heading stands above row numbers.
    chosen = named or list(range(not first[0], width))[:3]
    details = _detail_columns(first, chosen, labelled) if has_header else {}
    body = stream.tell()
    n_lines = sum(block.count("\n") for block in iter(partial(stream.read, 1 << 20), ""))
    stream.seek(body)
    try:
        with pd.read_csv(
            stream,
            sep=separator,
            header=None,
            names=range(width),
            usecols=sorted({*chosen, *details.values()}),
            index_col=False,
            dtype=dict.fromkeys(chosen, object),  # As a category, pandas 3 would make 007 a 7.
            na_filter=False,
            skipinitialspace=separator != "\t",
            low_memory=False,
            chunksize=_ROWS_AT_ONCE,
        ) as pieces:
            beginning = next(pieces)
            _check_room_for(n_lines, beginning)
            table = pd.concat([beginning, *pieces], ignore_index=True)
    except pd.errors.ParserError as error:
        raise InputError(f"the rows differ in length ({str(error).strip()})") from error
    table = table.astype(dict.fromkeys(chosen, "category"))
    is_own = first[:3] == ["source", "target", "weight"]
    frame = _without_comments(_edge_frame(table, chosen, details), is_own=is_own)
    return frame[(frame.iloc[:, : len(chosen)] != "").any(axis=1)]
