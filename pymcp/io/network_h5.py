"""The container of pymcp's own network file. docs/formats.md describes it."""

import mmap
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import h5py
import numpy as np
import xxhash
from numpy.typing import NDArray

from pymcp.data.bands import DiskMap, each_band
from pymcp.data.names import as_names
from pymcp.io.hdf5 import create_hdf5, write_matrix
from pymcp.machine import check_room, memory_left
from pymcp.messages import InputError
from pymcp.version import __version__

FORMAT = "pymcp-network"
FORMAT_VERSION = 2


class Contents(NamedTuple):
    directed: bool
    parameters: str  # As JSON.
    arrays: dict[str, NDArray[Any]]


def _text(attribute: Any) -> str:
    return str(as_names([attribute])[0])


def _fixed_width(text: Any) -> NDArray[np.bytes_]:
    """HDF5 keeps other strings in a heap with no checksum, whose damage can hang its reader."""
    encoded = np.array([each.encode() for each in np.ravel(np.array(text, object))], np.bytes_)
    return encoded.astype(h5py.string_dtype("utf-8", encoded.itemsize)).reshape(np.shape(text))


def _checksum(contents: Contents) -> np.uint64:
    digest = xxhash.xxh3_64(contents.parameters.encode())
    for name, array in sorted(contents.arrays.items()):
        digest.update(name.encode())
        if array.ndim < 2:
            digest.update(np.ascontiguousarray(array).view(np.uint8).data)
        else:
            for band in each_band(array):
                digest.update(np.ascontiguousarray(array[band]).reshape(-1).view(np.uint8).data)
    return np.uint64(digest.intdigest())


def is_network_file(file: h5py.File) -> bool:
    return _text(file.attrs.get("format")) == FORMAT


def write_network_h5(contents: Contents, path: Path) -> None:
    arrays = {
        name: _fixed_width(array) if array.dtype == object else array
        for name, array in contents.arrays.items()
    }
    texts = {"format": FORMAT, "pymcp_version": __version__, "parameters": contents.parameters}
    # From its version 1.8 on, HDF5 has checksums for its own structures. Ours is for the values.
    with (
        ThreadPoolExecutor(1) as beside,
        create_hdf5(path, libver=("v108", "v108"), alignment_interval=8) as file,
    ):
        checksum = beside.submit(_checksum, contents._replace(arrays=arrays))
        file.attrs.update({name: _fixed_width(text) for name, text in texts.items()})
        file.attrs.update(format_version=FORMAT_VERSION, directed=contents.directed)
        for name, array in arrays.items():
            if array.ndim == 2 and array.size:
                write_matrix(file, name, array)
            else:
                file[name] = array
        file.attrs["checksum"] = checksum.result()


def _mapped(dataset: h5py.Dataset) -> NDArray[Any]:
    """Leave a matrix in its file, to be read a band at a time."""
    if dataset.ndim < 2 or (offset := dataset.id.get_offset()) is None:
        check_room(dataset.nbytes, "this network")
        return np.asarray(dataset[()])
    with open(dataset.file.filename, "rb") as file:
        memory = DiskMap(file.fileno(), 0, access=mmap.ACCESS_READ)
    return np.ndarray(dataset.shape, dataset.dtype, memory, offset)


def read_network_h5(file: h5py.File) -> Contents:
    if (version := int(file.attrs["format_version"])) > FORMAT_VERSION:
        raise InputError(
            f"this network file has format {version}, from pymcp "
            f"{_text(file.attrs['pymcp_version'])}; pymcp {__version__} reads up to format "
            f"{FORMAT_VERSION}, so upgrade it"
        )
    datasets = {name: file[name] for name in file}
    # Half of the memory is left for whatever is done with the network.
    fits = 2 * sum(dataset.nbytes for dataset in datasets.values()) < memory_left()
    arrays = {name: each[()] if fits else _mapped(each) for name, each in datasets.items()}
    contents = Contents(bool(file.attrs["directed"]), _text(file.attrs["parameters"]), arrays)
    if version > 1 and _checksum(contents) != file.attrs["checksum"]:
        raise InputError("damaged or changed since it was written: its checksum doesn't match")
    return contents
