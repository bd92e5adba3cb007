"""Excel workbooks."""

import csv
import datetime
import io
import tempfile
import zipfile
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pymcp.machine import check_room
from pymcp.messages import InputError, log, not_found, some

if TYPE_CHECKING:
    import pandas as pd

MOST_ROWS = 1_048_575  # Excel's limit, less the header.
_BYTES_PER_XML_BYTE = 3  # A sheet is held as cells, as Python's numbers and as text.


def _holds_notes(sheet: Any) -> bool:
    """Know a "Read me" sheet by its phrases."""
    if sheet.width > 2:
        return False
    texts = [cell for row in sheet.to_python(nrows=50) for cell in row if cell != ""]
    return 2 * sum(isinstance(text, str) and " " in text for text in texts) >= len(texts)


def sheet_as_text(path: Path, sheet: str | None) -> str:
    """Give a sheet as tab-separated text, for the readers of text to judge."""
    from python_calamine import CalamineError, CalamineWorkbook

    with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:  # .xls is no archive.
        largest = max((part.file_size for part in archive.infolist()), default=0)
        check_room(_BYTES_PER_XML_BYTE * largest, "this workbook, unlike the same as text,")
    try:
        with open(path, "rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        if sheet is not None and sheet not in book.sheet_names:
            raise not_found("sheet", sheet, book.sheet_names)
        names = book.sheet_names if sheet is None else [sheet]
        sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in names]
        filled = [each for each in sheets if each.height]
        tables = [each for each in filled if not _holds_notes(each)]
        if len(filled) > 1 and len(tables) == 1:
            log.info(f"Read the sheet {tables[0].name!r}; the others hold notes")
            filled = tables
        if len(filled) > 1:
            raise InputError(
                f"there are sheets {some(each.name for each in filled)}; choose one with `layer`"
            )
        rows: list[list[Any]] = filled[0].to_python() if filled else []
    except CalamineError as error:
        raise InputError(
            f"not an Excel workbook ({error}); if it is an archive, unpack it"
        ) from error
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    for number, row in enumerate(rows, 1):
        if isinstance(row[0], datetime.date) and any(type(cell) is float for cell in row):
            raise InputError(
                f"row {number} is named by a date, {row[0]}: Excel does that to genes such as "
                "SEPT2 and MARCH1; type the name again as text"
            )
        # Excel keeps every number as a float, the identifier 7157 too.
        writer.writerow(int(c) if type(c) is float and c.is_integer() else c for c in row)
    return text.getvalue()


def check_sheet_length(n_rows: int) -> None:
    if n_rows > MOST_ROWS:
        raise InputError(f"Excel holds only {MOST_ROWS:,} rows; choose fewer with `top`")


class _NeverClosed(io.BytesIO):
    """After a failure, xlsxwriter leaves its archive open, to be finished when it is collected."""

    def close(self) -> None:
        pass


def _close_scratch(sheet: Any) -> None:
    """It leaves these files open too, and Python would report a full disk again for each."""
    for file in (sheet.row_data_fh, sheet.fh):
        with suppress(OSError):
            file.close()


def write_sheet(pieces: Iterable["pd.DataFrame"], path: Path) -> None:
    """Write a table whose text cells stay text, whatever they look like."""
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    packed = _NeverClosed()
    with tempfile.TemporaryDirectory() as folder, ExitStack() as closing:
        # Each row goes to that folder as soon as it is complete.
        book = Workbook(
            packed, {"nan_inf_to_errors": True, "constant_memory": True, "tmpdir": folder}
        )
        sheet = book.add_worksheet("edges")
        closing.callback(_close_scratch, sheet)
        n_rows = 0
        for table in pieces:
            check_sheet_length(n_rows + len(table))
            if n_rows == 0:
                for place, name in enumerate(table.columns):
                    sheet.write_string(0, place, name)
            writers = [
                sheet.write_string if dtype.kind == "O" else sheet.write_number
                for dtype in table.dtypes
            ]
            for cells in table.astype(object).where(table.notna(), None).itertuples(index=False):
                n_rows += 1
                for place, cell in enumerate(cells):
                    if cell is not None:
                        writers[place](n_rows, place, cell)
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None
    path.write_bytes(packed.getbuffer())
