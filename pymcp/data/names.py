"""Identifiers of genes and samples. They are always text, and matched by name."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymcp.messages import counted, ignoring_warnings, log, some

Names = NDArray[np.object_]
# The gene annotation that holds the names as they were before `make_unique`, if it changed any.
ORIGINAL_NAME = "original_name"


def as_names(values: Iterable[Any]) -> Names:
    if isinstance(values, np.ndarray) and values.dtype.kind in "OSU":
        values = values.tolist()  # Python's own strings are several times quicker to go through.
    text = [value.decode() if isinstance(value, bytes) else str(value) for value in values]
    return np.array(text, dtype=object)


def as_labels(column: Any) -> Names:
    """Give a pandas column as text: a missing cell is empty, and the identifier 7157.0 is 7157."""
    cells = column.astype(object).where(column.notna(), "")
    if column.dtype.kind == "f":
        return as_names(str(cell).removesuffix(".0") for cell in cells)
    return as_names(cells.to_numpy())


def numbered(count: int) -> Names:
    """Name what has no names by position, as pandas and AnnData do."""
    return as_names(range(count))


def make_unique(genes: Names) -> Names:
    """Rename repeats to ``name-1``, ``name-2`` and so on, as scanpy does."""
    if len(set(genes)) == len(genes):
        return genes
    import pandas as pd
    from anndata.utils import make_index_unique

    with ignoring_warnings(UserWarning):  # The log says it.
        unique = as_names(make_index_unique(pd.Index(genes)))
    renamed = unique[unique != genes]
    log.warning(f"Made {counted(len(renamed), 'repeated gene name')} unique: {some(renamed)}")
    return unique


def renamed_genes(genes: Names, annotations: Mapping[str, Names]) -> list[str]:
    """Give the names that `make_unique` made."""
    if ORIGINAL_NAME not in annotations:
        return []
    pairs = zip(genes, annotations[ORIGINAL_NAME], strict=True)
    return [name for name, original in pairs if name.rpartition("-")[0] == original]


def positions(names: Iterable[str], among: Iterable[str]) -> NDArray[np.int64]:
    """Give each name's place among others, or -1."""
    places = {name: place for place, name in enumerate(among)}
    return np.array([places.get(name, -1) for name in names], np.int64)
