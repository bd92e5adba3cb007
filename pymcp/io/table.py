"""What a table's columns mean: the rows' names, descriptions of the rows, or values."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass

import numpy as np

from pymcp.data.annotation import find_annotations, report_annotations, without_annotations
from pymcp.data.expression import Annotations, Expression
from pymcp.data.names import Names, as_names, numbered
from pymcp.io.blocks import read_dense
from pymcp.io.delimited import MISSING, is_number
from pymcp.io.naming import (
    are_row_numbers,
    best_column,
    could_be_names,
    heads_genes,
    no_such_column,
    take_names,
)
from pymcp.io.table_cells import Cells
from pymcp.io.table_layout import heads_names, heads_samples, is_unheaded
from pymcp.messages import InputError, log, not_found, some

# No samples have these names: Ensembl's genes, and those that every animal's data has.
_SURELY_GENE = re.compile(r"ENS[A-Z]*G\d{6}.*|ACTB|GAPDH", re.IGNORECASE)


@dataclass(frozen=True)
class Hints:
    """What the user has said of the data. None leaves it to the reader."""

    genes_in: str | None = None
    gene_names: str | None = None
    samples: Names | None = None
    header: bool | None = None
    decimal: str | None = None


def holds_names(heading: str, column: Names) -> bool:
    """Say whether a first column names the rows. Numbers do so only under a heading for names."""
    if _is_text(column):
        return True
    has_fractions = 2 * sum("." in cell or "," in cell for cell in column) > len(column)
    return heads_samples(heading) if has_fractions else heads_names(heading)  # Times have them.


def _is_text(column: Names) -> bool:
    present = [cell for cell in column[:1000] if cell not in MISSING]
    return 2 * sum(map(is_number, present)) <= len(present)


def _are_identifiers(column: Names) -> bool:
    return all(map(str.isdecimal, column)) and 10 * len(set(column)) > 9 * len(column)


def _look_like_genes(names: Iterable[str]) -> bool:
    """Know DREAM's G1, G2 and so on, and real genes."""
    names = list(names)
    is_dream = 2 * sum(bool(re.fullmatch(r"[Gg]\d+", name)) for name in names) > len(names)
    return is_dream or any(map(_SURELY_GENE.fullmatch, names))


def _find_axis(cells: Cells, rows: Names | None) -> str:
    """Genes are in rows, unless these have no names, or the corner calls them samples."""
    headings = cells.headings
    if rows is None:
        if any(heads_genes(name) and _is_text(cells.text(p)) for p, name in enumerate(headings)):
            return "rows"
        if _look_like_genes(headings):
            return "columns"
        raise InputError(
            f"the first column, {headings[0]!r}, holds numbers that don't look like gene names; "
            f'if they are, set `gene_names="{headings[0]}"`; if the rows have no names, set '
            '`genes_in="columns"` or `genes_in="rows"`'
        )
    # Such a corner may speak of the names below it or, as at UCSC Xena, of those beside it.
    if not heads_samples(headings[0]) or all(map(is_number, headings[1:])):
        return "rows"
    in_rows, in_columns = _look_like_genes(rows), _look_like_genes(headings[1:])
    if in_rows == in_columns:
        raise InputError(
            f"the corner says {headings[0]!r}, so the rows may be samples; set "
            f'`genes_in="columns"` if the genes are {some(headings[1:])}, or `genes_in="rows"` if '
            f"they are {some(rows)}"
        )
    return "rows" if in_rows else "columns"


def _value_columns(cells: Cells, candidates: list[int], *, all_needed: bool) -> list[int]:
    """Convert the columns that hold numbers, and give their places. The others hold text."""
    frame = cells.frame
    kinds = cells.kinds()
    converted, faults, text = {}, {}, set()
    for place in candidates:
        if kinds[place] not in "iuf":
            converted[place], bad = cells.to_numbers(frame[place])
            if bad.any():
                faults[place] = bad
            if bad.sum() > converted[place].notna().sum() and not all_needed:
                text.add(place)
        elif not cells.headings[place] and cells.column(place).isna().all():
            text.add(place)
    numeric = [place for place in candidates if place not in text]
    for place, bad in faults.items():
        # Text between columns of numbers, or without words, is a spoilt sample and no description.
        has_words = any(re.match(r"[^#]*[^\W\d_]{2}", str(cell)) for cell in frame[place][bad])
        if (
            place in text
            and numeric
            and (place < numeric[0] or (place > numeric[-1] and has_words))
        ):
            continue
        row = int(np.argmax(bad.to_numpy()))
        cell = str(frame[place].iloc[row]).strip()
        advice = "; if that column is no sample, list the samples in `samples`" * (place in text)
        if re.fullmatch(r"[-\d.,]{3,}", cell):
            advice = "; set `decimal` to the decimal mark"
        name = row + 1 if 0 in candidates else cells.text(0)[row]
        raise InputError(
            f"{cells.locate(cell)}row {name!r}, column {cells.headings[place]!r}: "
            f"{cell!r} is not a number{advice}"
        )
    if not numeric:
        raise InputError("no column holds values; `samples` names those that do")
    for place in converted.keys() - text:
        frame[place] = converted[place]
    return numeric


def _descriptions(cells: Cells, places: Iterable[int]) -> Annotations:
    columns: Annotations = {}
    for place in sorted(places):
        heading = cells.headings[place]
        if not heading or heading in columns:
            heading = f"column {place + 1}"
        columns[heading] = cells.text(place)
    return columns


def _names_heading(columns: Annotations, corner: str) -> str:
    """The first column names the rows, unless it counts or describes them and another can."""
    first, *others = columns
    if is_unheaded(corner) or corner.lower() == "id":
        is_poor = are_row_numbers(columns[first])
    else:
        is_poor = not could_be_names(first, columns[first])
    better = best_column({heading: columns[heading] for heading in others}) if is_poor else None
    if better is None:
        return first
    log.info(f"Took the names from the column {better!r}; `gene_names` chooses another")
    return better


def read_rows(
    cells: Cells,
    described: Collection[int],
    wanted: Collection[int] | None = None,
    gene_names: str | None = None,
) -> Expression:
    """Read a table as if its rows were genes.

    Columns that are ``described`` aren't values. Those ``wanted``, if given, are all the values.
    """
    places = range(len(cells.headings))
    candidates = [place for place in (wanted or places) if place not in described]
    numeric = _value_columns(cells, candidates, all_needed=bool(wanted))
    has_text = [kind == "O" for kind in cells.kinds()]
    others = set(places).difference(numeric)
    columns = _descriptions(cells, (p for p in others if p in described or has_text[p]))
    rows = numbered(len(cells.frame))
    if gene_names is not None:
        rows, columns = take_names(columns, gene_names)
    elif 0 in others and columns:
        rows, columns = take_names(columns, _names_heading(columns, cells.headings[0]))
    elif named := [heading for heading in columns if heads_genes(heading)]:
        rows, columns = take_names(columns, named[0])
    if "" in rows:
        raise InputError(
            f"row {list(rows).index('') + 1} of the table has no name; give it one, or choose "
            "another column of names with `gene_names`"
        )
    values = cells.values(numeric)
    return Expression(values, rows, as_names(cells.headings[place] for place in numeric), columns)


def turned(table: Expression) -> Expression:
    """Do `Expression.turned` for dense values, which may be on disk."""
    annotations = table.sample_annotations, table.gene_annotations
    return Expression(read_dense(table.by_gene), table.samples, table.genes, *annotations)


def _genes_in_rows(cells: Cells, hints: Hints, described: set[int]) -> Expression:
    headings = cells.headings
    if hints.gene_names is not None:
        if hints.gene_names not in headings:
            raise no_such_column(hints.gene_names, headings)
        described.add(headings.index(hints.gene_names))
    # A table that was read and saved again has row numbers before its unheaded identifiers.
    is_resaved = len(headings) > 2 and is_unheaded(headings[1]) and are_row_numbers(cells.text(0))
    if is_resaved and _are_identifiers(cells.text(1)):
        described.add(1)
    skipped = int(0 in described)
    by_heading = set((skipped + np.flatnonzero(find_annotations(headings[skipped:]))).tolist())
    if hints.samples is not None:
        chosen = set(hints.samples)
        known = set(headings)
        wanted = [place for place, heading in enumerate(headings) if heading in chosen]
        if lacking := [sample for sample in hints.samples if sample not in known]:
            raise InputError(f"`samples`: {not_found('sample', lacking[0], headings)}")
        if 0 not in wanted and _are_identifiers(cells.text(0)):
            described.add(0)
        described = (described | by_heading).difference(wanted)
        return read_rows(cells, described, wanted, hints.gene_names)
    if 0 not in described | by_heading and _are_identifiers(cells.text(0)):
        raise InputError(
            f"the first column, {headings[0]!r}, may hold identifiers or values; set "
            f'`gene_names="{headings[0]}"`, or list the samples in `samples`'
        )
    expression = read_rows(cells, described | by_heading, None, hints.gene_names)
    doubtful = (p for p in sorted(by_heading - described) if is_number(cells.text(p)[0]))
    report_annotations([headings[place] for place in doubtful])
    return expression


def table_as_expression(cells: Cells, hints: Hints, described: Collection[int] = ()) -> Expression:
    """Give a table's genes and samples. The format says that the ``described`` aren't values."""
    if cells.frame.empty:
        raise InputError("no table of numbers was found")
    first = cells.text(0)
    has_names = 0 in described or holds_names(cells.headings[0], first)
    described = {*described, 0} if has_names else set(described)
    genes_in = hints.genes_in
    has_samples = hints.samples is not None and hints.samples[0] in cells.headings
    if genes_in is None and (has_samples or hints.gene_names is not None):
        genes_in = "rows"
    if (genes_in or _find_axis(cells, first if has_names else None)) == "rows":
        expression = _genes_in_rows(cells, hints, described)
        if expression.gene_annotations:
            log.info(f"Kept as annotation: {some(expression.gene_annotations, 8)}")
        return expression
    if hints.gene_names is not None:
        raise InputError("`gene_names` is a column, so it needs a table with genes in rows")
    expression = turned(read_rows(cells, described))
    if genes_in is None:
        log.info(f"Took the columns as genes: {some(expression.genes)}; `genes_in` overrides that")
    return without_annotations(expression) if hints.samples is None else expression
