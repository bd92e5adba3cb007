"""A table's cells, from text or from a data frame, before anything is known of their meaning."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from itertools import islice
from typing import IO, TYPE_CHECKING, Any

import numpy as np

from pymcp.data.names import Names, as_labels
from pymcp.io.delimited import MISSING, SPACES, clean_names, is_comment, records, split_line
from pymcp.io.table_layout import Layout
from pymcp.messages import InputError, ignoring_warnings

if TYPE_CHECKING:
    import pandas as pd

# A number whose digits are grouped in threes, as each decimal mark would have it.
_GROUPED = {".": r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?", ",": r"[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?"}


@dataclass
class Cells:
    headings: list[str]
    frame: pd.DataFrame  # Its columns are numbered from 0.
    decimal: str = "."
    has_thousands: bool = False  # Whether the other mark may group digits.
    locate: Callable[[str], str] = lambda cell: ""  # Starts a message with a cell's line.

    def text(self, place: int) -> Names:
        return clean_names(as_labels(self.frame[place]))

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


def _parse(stream: IO[str], layout: Layout, as_text: Collection[int]) -> pd.DataFrame:
    import pandas as pd

    stream.seek(0)
    for _ in islice(records(stream), layout.body_start):
        pass
    with ignoring_warnings(pd.errors.DtypeWarning):  # Mixed columns are handled.
        try:
            frame = pd.read_csv(
                stream,
                sep=layout.separator,
                header=None,
                decimal=layout.decimal,
                # pandas 3 would take the name "NA" for a missing value, unless it is bytes.
                converters=dict.fromkeys(as_text, str.encode),
                keep_default_na=False,
                na_values=sorted(MISSING),
                skipinitialspace=layout.separator != "\t",
                # In pieces of a million cells, a wide table is all overhead for its columns.
                low_memory=len(layout.headings) < 4_000,
            )
        except pd.errors.ParserError as error:
            cause = re.sub(
                r"(line|row) (\d+)",
                lambda match: f"line {int(match[2]) + layout.body_start}",
                str(error).rpartition("error: ")[2].strip(),
            )
            raise InputError(f"the rows differ in length: {cause}") from error
    for place in frame.columns.intersection(as_text):
        frame[place] = [cell.decode() for cell in frame[place]]
    return frame


def _check_quotes(frame: pd.DataFrame, separator: str) -> None:
    """Refuse a stray quote that has swallowed rows. A cell may have a line break, but no row."""
    mark = " " if separator == SPACES else separator
    for place in frame.columns[[dtype.kind == "O" for dtype in frame.dtypes]]:
        for cell in frame[place].tolist():
            if isinstance(cell, str) and "\n" in cell and cell.count(mark) >= frame.shape[1] - 1:
                opening = cell.partition("\n")[0][:30]
                raise InputError(f"a quote opens before {opening!r} and runs over several lines")


def read_cells(
    stream: IO[str], layout: Layout, as_text: Collection[int], *, has_thousands: bool = False
) -> Cells:
    """Read a table's body. The first column and those in ``as_text`` stay just as they are."""

    def locate(cell: str) -> str:
        stream.seek(0)
        for number, line in islice(enumerate(records(stream), 1), layout.body_start, None):
            if cell in line and cell in split_line(line, layout.separator):
                return f"line {number}, "
        return ""

    width = len(layout.headings)
    ends = [0] if layout.headings[-1] else [0, width - 1]
    frame = _parse(stream, layout, sorted({*ends, *as_text}))
    _check_quotes(frame, layout.separator)
    cells = Cells(layout.headings, frame, layout.decimal, has_thousands, locate)
    cells.drop_remarks()
    for extra in range(width, frame.shape[1]):  # Separators at the ends of lines.
        if cells.frame.pop(extra).notna().any():
            raise InputError(f"the header names {width} columns, but the rows have more")
    if cells.frame.shape[1] < width:
        raise InputError(
            f"the header names {width} columns, but line {layout.body_start + 1} has "
            f"{cells.frame.shape[1]}"
        )
    if layout.headings[0] and not layout.headings[-1]:
        # The empty corner is at the end, and so are the names.
        order = [width - 1, *range(width - 1)]
        cells.frame = cells.frame[order].set_axis(range(width), axis=1)
        cells.headings = [layout.headings[place] for place in order]
    return cells
