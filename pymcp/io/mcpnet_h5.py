"""MCPNet's HDF5 layout, which is that of a pandas frame in "fixed" format."""

from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from pymcp.data.bands import bands
from pymcp.data.names import Names, as_names
from pymcp.data.transposing import value_type
from pymcp.data.workspace import workspace
from pymcp.io.blocks import read_dense
from pymcp.io.hdf5 import create_hdf5, write_matrix
from pymcp.messages import InputError, not_found, some


def frame_groups(file: h5py.File) -> list[str]:
    return [
        name
        for name, item in file.items()
        if isinstance(item, h5py.Group) and "block0_values" in item
    ]


def _read_as_stored(dataset: h5py.Dataset) -> NDArray[Any]:
    place = workspace()
    values = place.values(dataset.shape, value_type(dataset.dtype))
    runs = bands(dataset.shape, place.values_at_once)
    place.update("Reading", runs, lambda run: values.__setitem__(run, dataset[run]))
    return values


def read_frame(file: h5py.File, name: str | None = None) -> tuple[NDArray[Any], Names, Names]:
    """Give the matrix, and the names of its rows and of its columns."""
    groups = frame_groups(file)
    if name is None and len(groups) > 1 and "array" not in groups:
        raise InputError(f"there are tables {some(groups)}; choose one with `layer`")
    if name is not None and name not in groups:
        raise not_found("table", name, groups)
    group = file[name or ("array" if "array" in groups else groups[0])]
    values, rows, columns = group["block0_values"], group["axis1"][:], group["axis0"][:]
    if "block1_values" in group or values.dtype.kind not in "biuf":
        raise InputError("the table's columns must all be numbers of one type")
    if values.shape == (len(rows), len(columns)):
        return _read_as_stored(values), as_names(rows), as_names(columns)
    if values.shape == (len(columns), len(rows)):  # MCPNet accepts this too.
        return read_dense(values), as_names(rows), as_names(columns)
    raise InputError(f"the matrix is {values.shape}, but has {len(rows)} and {len(columns)} names")


def _set_text(item: Any, **attributes: str) -> None:
    """Store text as PyTables does, which is the only way that reaches pandas 3 as text."""
    for name, text in attributes.items():
        item.attrs.create(name, text.encode(), dtype=h5py.string_dtype("utf-8", len(text)))


def write_frame(path: Path, values: NDArray[Any], rows: Names, columns: Names) -> None:
    """Write a matrix that MCPNet and ``pandas.read_hdf`` both open."""
    with create_hdf5(path) as file:
        group = file.create_group("array")
        group.attrs.update(ndim=2, nblocks=1)
        _set_text(group, encoding="UTF-8", pandas_type="frame", pandas_version="0.15.2")
        for name, names in {"axis1": rows, "axis0": columns, "block0_items": columns}.items():
            text = np.array([each.encode() for each in names])
            # MCPNet reads these as C strings, which need room for a closing zero.
            group[name] = text.astype(f"S{text.itemsize + 1}")
            _set_text(group[name], kind="string")
            group[name].attrs["nan_rep"] = h5py.Empty("S1")  # Else pandas loses a gene "nan".
            _set_text(group, **{f"{name}_variety": "regular"})
        write_matrix(group, "block0_values", values).attrs["transposed"] = np.uint8(1)
