"""Tables in the compact form in which a page holds them. scripts/data.js reads it.

A column of text is a code for each row. A number is its digits and a power of ten, which compress
to half of a float, and read back as exactly the rounded number.
"""

import base64
import zlib
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pymcp.data.names import as_labels

_NOT_FINITE = 999  # As a power, it gives infinity; with the digits 0, it marks a missing value.


def _as_decimals(values: NDArray[np.float64], precision: int) -> tuple[NDArray[Any], NDArray[Any]]:
    is_finite = np.isfinite(values)
    is_sized = is_finite & (np.abs(values) > 1e-300)
    magnitudes = np.floor(np.log10(np.abs(values), where=is_sized, out=np.zeros(len(values))))
    powers = magnitudes - (precision - 1)
    digits = np.where(is_finite, np.rint(values / 10.0**powers), np.nan_to_num(np.sign(values)))
    return digits, np.where(is_finite, powers, _NOT_FINITE)


class Packer:
    """Collects all tables' numbers, and describes where each column's are."""

    def __init__(self) -> None:
        self._bytes = bytearray()

    def _array(self, values: NDArray[Any]) -> dict[str, int]:
        largest = np.abs(values).max(initial=0)
        size = 1 if largest < 1 << 7 else 2 if largest < 1 << 15 else 4
        self._bytes += bytes(-len(self._bytes) % size)  # A typed array must be aligned.
        described = {"start": len(self._bytes), "size": size}
        self._bytes += values.astype(f"<i{size}").tobytes()
        return described

    def column(self, values: "pd.Series[Any]", precision: int) -> dict[str, Any]:
        if values.dtype.kind == "b":
            return {"digits": self._array(values.to_numpy(np.int8)), "isFlag": True}
        if values.dtype.kind not in "iuf":
            codes, levels = pd.factorize(as_labels(values))
            return {"codes": self._array(codes), "levels": levels.tolist()}
        numbers = values.to_numpy(np.float64, na_value=np.nan)
        if values.dtype.kind != "f" and (np.abs(numbers) < 1 << 31).all():
            return {"digits": self._array(numbers)}
        digits, powers = _as_decimals(numbers, precision)
        arrays = {"digits": self._array(digits), "powers": self._array(powers)}
        return arrays | {"precision": precision}

    def as_text(self) -> str:
        return base64.b64encode(zlib.compress(self._bytes, 3)).decode()
