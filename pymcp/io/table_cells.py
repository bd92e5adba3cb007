"""A table's cells, from text or from a data frame, before anything is known of their meaning."""

from __future__ import annotations

import io
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import IO, TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pymcp.data.bands import bands, each_band
from pymcp.data.expression import as_gene_rows
from pymcp.data.names import Names, as_labels
from pymcp.data.workspace import workspace
from pymcp.io.delimited import MISSING, SPACES, clean_names, is_comment, records, split_line
from pymcp.io.set_aside import SetAside, setting_aside
from pymcp.io.table_layout import Layout
from pymcp.machine import check_room, memory_left
from pymcp.messages import InputError, ignoring_warnings

if TYPE_CHECKING:
    import pandas as pd

# A number whose digits are grouped in threes, as each decimal mark would have it.
_GROUPED = {".": r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?", ",": r"[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?"}
_FEWEST_BYTES_AT_ONCE = 30_000_000
_FEW_COLUMNS = 20  # Of text. More are kept only once it is known that they fit.
# What parsing takes, and what a cell takes that stays text.
_BYTES_PER_CELL, _BYTES_PER_CHARACTER, _BYTES_PER_TEXT = 40, 4, 80


@dataclass
class Cells:
    headings: list[str]
    frame: pd.DataFrame  # Its columns are numbered from 0.
    decimal: str = "."
    has_thousands: bool = False  # Whether the other mark may group digits.
    locate: Callable[[str], str] = lambda cell: ""  # Starts a message with a cell's line.
    aside: SetAside | None = None  # A long table's columns of numbers, which `frame` then lacks.

    def column(self, place: int) -> pd.Series[Any]:
        import pandas as pd

        if self.aside is None or place in self.frame:
            return self.frame[place]
        return pd.Series(self.aside.column(place))

    def text(self, place: int) -> Names:
        return clean_names(as_labels(self.column(place)))

    def kinds(self) -> list[str]:
        """Give the kind of each column's dtype."""
        held = {place: dtype.kind for place, dtype in self.frame.dtypes.items()}
        return [held.get(place, "f") for place in range(len(self.headings))]

    def values(self, places: list[int]) -> NDArray[np.float64]:
        """Give rows × some columns that hold numbers."""
        if (aside := self.aside) is None:
            return as_gene_rows(self.frame[places].to_numpy(np.float64))
        values = workspace().values((len(self.frame), len(places)), np.float64)

        def write(_: None) -> None:
            aside.copy_to(values, places)
            for number, place in enumerate(places):
                if place in self.frame:
                    column = self.frame[place].to_numpy(np.float64)
                    for band in each_band(values):
                        values[band, number] = column[band]

        workspace().update("Reading", [None], write)
        return values

    def to_numbers(self, cells: pd.Series[Any]) -> tuple[Any, Any]:
        """Convert cells that pandas left as text, and mark those that aren't numbers."""
        import pandas as pd

        cells = cells.astype(object)
        text = cells.map(str).str.strip().mask(cells.isna(), "").str.replace("−", "-")
        was_text = cells.map(lambda cell: isinstance(cell, str))
        if self.has_thousands:
            joined = text.str.replace("," if self.decimal == "." else ".", "")
            text = text.mask(was_text & text.str.fullmatch(_GROUPED[self.decimal]), joined)
        if self.decimal == ",":
            text = text.mask(was_text, text.str.translate(str.maketrans(",.", ".,")))
        numbers = pd.to_numeric(text.astype(object), errors="coerce")
        return numbers, numbers.isna() & ~text.isin(MISSING)

    def drop_remarks(self) -> None:
        """Leave out empty rows and comments. With numbers, they are genes with odd names."""
        suspects = np.flatnonzero([not name or is_comment(name) for name in self.text(0)])
        useless = []
        for row in suspects:
            numbers, bad = self.to_numbers(self.frame.iloc[row, 1:])
            if numbers.notna().sum() * 2 < len(numbers) - bad.sum() or numbers.isna().all():
                useless.append(self.frame.index[row])
        if useless:
            self.frame = self.frame.drop(index=useless)


class _Piece(NamedTuple):
    """Some lines of a table's body."""

    text: bytes
    first_line: int  # What to add to a line's number here, for that in the file.
    repeats_first: bool  # Whether it starts with the table's first row, which sets the width.


def _pieces(stream: IO[str], layout: Layout, n_bytes: int) -> Iterator[_Piece]:
    """Cut the body into pieces that can be parsed in so many bytes.

    pandas' own pieces would each take their width from their first row, and cut a longer one short.
    """
    stream.seek(0)
    first, lines, size, start = "", [], 0, layout.body_start
    for line in islice(records(stream), layout.body_start, None):
        lines.append(line)
        size += _BYTES_PER_CELL * len(layout.headings) + _BYTES_PER_CHARACTER * len(line)
        if size >= n_bytes and line.strip():
            piece = _Piece("".join([first, *lines]).encode(), start - bool(first), bool(first))
            first = first or next(filter(str.strip, lines))
            lines, size, start = [], 0, start + len(lines)
            yield piece
    if not first or any(map(str.strip, lines)):
        piece = _Piece("".join([first, *lines]).encode(), start - bool(first), bool(first))
        lines.clear()
        yield piece


def _parse(
    piece: _Piece, layout: Layout, as_text: Collection[int], as_words: Collection[int]
) -> pd.DataFrame:
    import pandas as pd

    with ignoring_warnings(pd.errors.DtypeWarning):  # Mixed columns are handled.
        try:
            frame = pd.read_csv(
                io.BytesIO(piece.text),
                sep=layout.separator,
                header=None,
                decimal=layout.decimal,
                # pandas 3 would take the name "NA" for a missing value, unless it is bytes.
                converters=dict.fromkeys(as_text, str.encode),
                dtype=dict.fromkeys(as_words, object) or None,
                keep_default_na=False,
                na_values=sorted(MISSING),
                skipinitialspace=layout.separator != "\t",
                # In pieces of a million cells, a wide table is all overhead for its columns.
                low_memory=len(layout.headings) < 4_000,
            )
        except pd.errors.ParserError as error:
            cause = re.sub(
                r"(line|row) (\d+)",
                lambda match: f"line {int(match[2]) + piece.first_line}",
                str(error).rpartition("error: ")[2].strip(),
            )
            raise InputError(f"the rows differ in length: {cause}") from error
    for place in frame.columns.intersection(as_text):
        frame[place] = [cell.decode() for cell in frame[place]]
    return frame.iloc[1:].copy() if piece.repeats_first else frame


def _check_quotes(frame: pd.DataFrame, separator: str) -> None:
    """Refuse a stray quote that has swallowed rows. A cell may have a line break, but no row."""
    mark = " " if separator == SPACES else separator
    for place in frame.columns[[dtype.kind == "O" for dtype in frame.dtypes]]:
        for cell in frame[place].tolist():
            if isinstance(cell, str) and "\n" in cell and cell.count(mark) >= frame.shape[1] - 1:
                opening = cell.partition("\n")[0][:30]
                raise InputError(f"a quote opens before {opening!r} and runs over several lines")


def _cells_of(frame: pd.DataFrame, layout: Layout, has_thousands: bool) -> Cells:
    width = len(layout.headings)
    _check_quotes(frame, layout.separator)
    cells = Cells(layout.headings, frame, layout.decimal, has_thousands)
    cells.drop_remarks()
    for extra in range(width, frame.shape[1]):  # Separators at the ends of lines.
        if cells.frame.pop(extra).notna().any():
            raise InputError(f"the header names {width} columns, but the rows have more")
    if cells.frame.shape[1] < width:
        raise InputError(
            f"the header names {width} columns, but line {layout.body_start + 1} has "
            f"{cells.frame.shape[1]}"
        )
    if (order := _order(layout))[0]:
        cells.frame = cells.frame[order].set_axis(range(width), axis=1)
        cells.headings = [layout.headings[place] for place in order]
    return cells


def _order(layout: Layout) -> list[int]:
    """Give each column's place in the file. If the empty corner is at the end, so are the names."""
    places = list(range(len(layout.headings)))
    return places[-1:] + places[:-1] if layout.headings[0] and not layout.headings[-1] else places


def _numbers_of(cells: Cells, as_text: Collection[int]) -> tuple[NDArray[np.float64], set[int]]:
    """Give columns × rows, and the places of the columns that hold more than numbers."""
    import pandas as pd

    frame, is_plain = cells.frame, np.isin(cells.kinds(), list("iuf"))
    by_column = np.zeros(frame.shape[::-1])
    by_column[is_plain] = frame.loc[:, is_plain].to_numpy(np.float64).T
    words = set(as_text)
    # Such as numbers with a mark for thousands. One call for many columns takes much less time.
    others = np.setdiff1d(np.flatnonzero(~is_plain), list(as_text))
    for band in bands((len(others), len(frame)), 1 << 15):
        given = frame[others[band]].to_numpy(object).T
        numbers, bad = cells.to_numbers(pd.Series(given.ravel(), dtype=object))
        by_column[others[band]] = numbers.to_numpy(np.float64).reshape(given.shape)
        words.update(others[band][bad.to_numpy().reshape(given.shape).any(axis=1)].tolist())
    return by_column, words


@contextmanager
def read_cells(
    stream: IO[str], layout: Layout, as_text: Collection[int], *, has_thousands: bool = False
) -> Iterator[Cells]:
    """Read a table's body. The first column and those in ``as_text`` stay just as they are."""
    import pandas as pd

    def locate(cell: str) -> str:
        stream.seek(0)
        for number, line in islice(enumerate(records(stream), 1), layout.body_start, None):
            if cell in line and cell in split_line(line, layout.separator):
                return f"line {number}, "
        return ""

    order = _order(layout)
    ends = [0] if layout.headings[-1] else [0, len(order) - 1]
    as_text = {*ends, *as_text}
    kept = {place for place, in_file in enumerate(order) if in_file in as_text}
    at_once = max(_FEWEST_BYTES_AT_ONCE, memory_left() // 5)

    def parsed(words: Collection[int] = ()) -> Iterator[Cells]:
        for piece in _pieces(stream, layout, at_once):
            frame = _parse(piece, layout, sorted(as_text), [order[place] for place in words])
            yield _cells_of(frame, layout, has_thousands)

    pieces = parsed()
    opening = list(islice(pieces, 2))
    if len(opening) == 1:
        yield replace(opening.pop(), locate=locate)
        return
    with setting_aside(len(order)) as aside:
        headings = opening[0].headings
        words = set(kept)
        texts: list[pd.DataFrame] = []
        for cells in chain((opening.pop(0) for _ in range(2)), pieces):
            numbers, found = _numbers_of(cells, kept)
            aside.append(numbers)
            words |= found
            if len(words) <= _FEW_COLUMNS:
                texts.append(cells.frame[sorted(found)].copy())
            del cells, numbers
        # Text that some piece took for numbers is read again, or the name 007 would be a 7.
        if len(words) > _FEW_COLUMNS or any(each.shape[1] < len(words) for each in texts):
            texts.clear()
            n_bytes = _BYTES_PER_TEXT * len(words) * aside.n_rows
            check_room(n_bytes, f"a table with text in {len(words):,} columns")
            texts += (cells.frame[sorted(words)].copy() for cells in parsed(words - kept))
        frame = pd.concat([each for each in texts if len(each)] or texts, ignore_index=True)
        yield Cells(headings, frame, layout.decimal, has_thousands, locate, aside)
