"""Numbers that wait, perhaps on disk, until it is known which of a table's columns are values."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO

import numpy as np
from numpy.typing import NDArray

from pymcp.data.bands import bands, release
from pymcp.machine import memory_left
from pymcp.messages import InputError


class SetAside:
    """Blocks of a table's rows, each stored column by column."""

    def __init__(self, file: IO[bytes], width: int) -> None:
        self.file = file
        self.width = width
        self.blocks: list[slice] = []

    @property
    def n_rows(self) -> int:
        return self.blocks[-1].stop if self.blocks else 0

    def append(self, by_column: NDArray[np.float64]) -> None:
        try:
            self.file.write(by_column.reshape(-1).data)
            self.file.flush()
        except OSError as error:
            raise InputError(
                f"no room for this table in {tempfile.gettempdir()} ({error.strerror}); set TMPDIR "
                "to a larger disk, or allow more `memory`"
            ) from error
        self.blocks.append(slice(self.n_rows, self.n_rows + by_column.shape[1]))

    def _read(self, rows: slice, columns: slice) -> NDArray[np.float64]:
        shape = columns.stop - columns.start, rows.stop - rows.start
        self.file.seek(8 * (rows.start * self.width + columns.start * shape[1]))
        return np.frombuffer(self.file.read(8 * shape[0] * shape[1])).reshape(shape)

    def column(self, place: int) -> NDArray[np.float64]:
        return np.concatenate(
            [self._read(rows, slice(place, place + 1))[0] for rows in self.blocks]
        )

    def copy_to(self, values: NDArray[np.float64], places: list[int]) -> None:
        """Fill rows × some columns, which may be on disk."""
        for rows in self.blocks:
            block = self._read(rows, slice(0, self.width))
            for band in bands(values[rows].shape):
                values[rows][band] = block[places, band].T
                release(values)


@contextmanager
def setting_aside(width: int) -> Iterator[SetAside]:
    file = tempfile.SpooledTemporaryFile(memory_left() // 8 + 1)  # noqa: SIM115
    try:
        yield SetAside(file, width)
    finally:
        with suppress(OSError):  # Closing would report a full disk again.
            file.close()
