"""pymcp's own network file. docs/formats.md describes it."""

import json
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from pymcp.data.bands import take_pairs
from pymcp.data.matrices import check_room_for_network, network_from_pairs
from pymcp.data.names import as_names
from pymcp.data.network import LAYERS, Network
from pymcp.data.selection import Pairs
from pymcp.io.hdf5 import create_hdf5, write_matrix
from pymcp.messages import InputError
from pymcp.version import __version__

FORMAT, FORMAT_VERSION = "pymcp-network", 1


def is_network_file(file: h5py.File) -> bool:
    return str(file.attrs.get("format")) == FORMAT


def to_json(parameters: dict[str, Any]) -> str:
    return json.dumps(parameters, sort_keys=True, default=lambda value: value.tolist())


def write_network_h5(network: Network, path: Path, pairs: Pairs | None) -> None:
    """Write the whole network, or only the given pairs."""
    with create_hdf5(path) as file:
        file.attrs.update(format=FORMAT, format_version=FORMAT_VERSION, pymcp_version=__version__)
        file.attrs.update(directed=network.directed, parameters=to_json(network.parameters))
        for name in ("sources", "targets"):
            file.create_dataset(name, data=getattr(network, name), dtype=h5py.string_dtype())
        if network.fdr_curve is not None:
            file["fdr_curve"] = network.fdr_curve
        if pairs is not None:
            file["rows"], file["columns"] = (places.astype(np.int32) for places in pairs)
        for name in ("scores", *LAYERS):
            if (matrix := getattr(network, name)) is None:
                continue
            if pairs is None:
                write_matrix(file, name, matrix)
            elif name != "kept":
                file[name] = take_pairs(matrix, *pairs)


def read_network_h5(file: h5py.File) -> Network:
    if (version := int(file.attrs["format_version"])) > FORMAT_VERSION:
        raise InputError(
            f"this network file has format {version}, from pymcp {file.attrs['pymcp_version']}; "
            f"pymcp {__version__} reads up to format {FORMAT_VERSION}, so upgrade it"
        )
    stored = {name: file[name] for name in ("scores", *LAYERS) if name in file or name == "scores"}
    check_room_for_network(sum(dataset.nbytes for dataset in stored.values()))
    values = {name: dataset[:] for name, dataset in stored.items()}
    fields: dict[str, Any] = {
        "sources": as_names(file["sources"][:]),
        "targets": as_names(file["targets"][:]),
        "directed": bool(file.attrs["directed"]),
        "parameters": json.loads(file.attrs["parameters"]),
        "fdr_curve": file["fdr_curve"][:] if "fdr_curve" in file else None,
    }
    if "rows" in file:
        return network_from_pairs((file["rows"][:], file["columns"][:]), values, **fields)
    return Network(**values, **fields)
