"""Known edges: an edge list, with or without header and labels, or a matrix."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import h5py
import numpy as np
from numpy.typing import NDArray

from pymcp.data.expression import is_sparse
from pymcp.data.names import Names, as_names, numbered, positions
from pymcp.data.truth import Truth
from pymcp.io.delimited import clean_names, is_number, open_table
from pymcp.io.expression_text import read_gene_matrix
from pymcp.io.files import is_path, reading
from pymcp.io.mcpnet_h5 import frame_groups, read_frame
from pymcp.io.pair_lists import chosen_columns, find_columns, read_pair_list
from pymcp.messages import InputError, some
from pymcp.settings.inputs import TruthReading
from pymcp.settings.public import public

if TYPE_CHECKING:
    import pandas as pd

_REPRESSIONS = "- repression represses inhibition inhibits".split()
_OTHER_EDGES = "+ +- ? true yes activation activates unknown".split()
_WORDS = dict.fromkeys(_REPRESSIONS + _OTHER_EDGES, 1.0) | {"false": 0.0, "no": 0.0}


def _label_value(label: str) -> float:
    """Give NaN for a label that means nothing known."""
    if is_number(label):
        return float(label.replace(",", "."))
    return _WORDS.get(label.lower(), np.nan)


def _assemble(
    genes: Names,
    pairs: tuple[NDArray[Any], ...],
    values: NDArray[Any],
    minus_one: str | None,
    weights: NDArray[Any] | None = None,
) -> Truth:
    """``values`` are the labels as numbers, and also the weights unless those are given."""
    listed = ~np.isnan(values)
    if minus_one is None and (values == -1).any() and (values == 0).any():
        raise InputError(
            "the labels include both 0 and -1, which may mean unknown, as in MCPNet, or a "
            'repressing edge; set `minus_one="unknown"` or `minus_one="edge"` in reading the truth'
        )
    if minus_one == "unknown":
        listed &= values != -1
    chosen = slice(None) if listed.all() else listed
    regulators, targets = (places[chosen].astype(np.int32, copy=False) for places in pairs)
    labels = values[chosen] != 0
    weights = (values if weights is None else weights)[chosen]
    return Truth(genes, regulators, targets, labels, None if (weights == labels).all() else weights)


def named_pairs(frame: pd.DataFrame) -> tuple[Names, NDArray[np.int64], NDArray[np.int64]]:
    """Give the genes in a table's first two columns, and each row's two places among them."""
    import pandas as pd

    coded = [pd.factorize(frame.iloc[:, place]) for place in (0, 1)]
    names = [clean_names(as_names(uniques)) for _, uniques in coded]
    if any((codes < 0).any() for codes, _ in coded) or any("" in each for each in names):
        ends = frame.iloc[:, :2].astype(object).fillna("").astype(str)
        row = ends[(ends.map(str.strip) == "").any(axis=1)].iloc[0]
        raise InputError(f"the row that starts {some(row)} lacks one of its two genes")
    genes = as_names(dict.fromkeys([*names[0], *names[1]]))
    return genes, positions(names[0], genes)[coded[0][0]], positions(names[1], genes)[coded[1][0]]


def _with_details(weights: NDArray[np.float32], frame: pd.DataFrame) -> NDArray[np.float32]:
    """Take in any columns of weights and signs beside the label. An empty cell changes nothing."""
    is_repression = weights < 0
    sizes = np.abs(weights)
    for name in frame.columns[3:].intersection(["weight", "sign"]):
        column = frame[name].to_numpy(np.float32)
        is_repression |= column < 0
        if name == "weight":
            sizes = np.where(np.isnan(column) | (sizes == 0), sizes, np.abs(column))
    return np.where(is_repression, -sizes, sizes)


def _from_list(frame: pd.DataFrame, minus_one: str | None) -> Truth:
    import pandas as pd

    genes, regulators, targets = named_pairs(frame)
    values = weights = np.ones(len(frame), np.float32)
    if frame.shape[1] > 2:
        codes, labels = pd.factorize(frame.iloc[:, 2], use_na_sentinel=False)
        values = np.array([_label_value(str(label).strip()) for label in labels], np.float32)[codes]
        if np.isnan(values).any():
            source, target, label = map(str, frame.iloc[int(np.isnan(values).argmax()), :3])
            raise InputError(
                f"edge {source!r} to {target!r}: the label {label!r} is unclear; use 1, + or - "
                "for an edge, and 0 for a known non-edge"
            )
        represses = np.array([str(label).strip().lower() in _REPRESSIONS for label in labels], bool)
        weights = _with_details(np.where(represses[codes], -values, values), frame)
    return _assemble(genes, (regulators, targets), values, minus_one, weights)


def _from_matrix(values: Any, rows: Names, columns: Names, minus_one: str | None) -> Truth:
    genes = as_names(dict.fromkeys([*rows, *columns]))
    regulators = np.repeat(positions(rows, genes).astype(np.int32), len(columns))
    targets = np.tile(positions(columns, genes).astype(np.int32), len(rows))
    return _assemble(
        genes, (regulators, targets), np.asarray(values, np.float32).ravel(), minus_one
    )


def _from_file(path: Path, minus_one: str | None) -> Truth:
    if h5py.is_hdf5(path):
        with h5py.File(path) as file:
            if not frame_groups(file):
                raise InputError("truth in HDF5 must be a matrix in MCPNet's layout")
            return _from_matrix(*read_frame(file), minus_one)
    with open_table(path) as stream:
        if (frame := read_pair_list(stream, labelled=True)) is not None:
            return _from_list(frame, minus_one)
        return _from_matrix(*read_gene_matrix(stream), minus_one)


@public(TruthReading)
def read_truth(truth: Any, *, minus_one: str | None = None) -> Truth:
    """Read known edges.

    Parameters
    ----------
    truth
        A path, DataFrame or list of (regulator, target[, label]), or a matrix with regulators in
        its rows. The label 0 marks a known non-edge; other numbers, ``+`` and ``-`` mark edges,
        and are their weights and signs. Columns such as ``weight`` and ``sign`` may give those too.
    {options}

    Returns
    -------
    A `Truth`, for `evaluate` and for ``known``.

    Examples
    --------
    >>> import pymcp
    >>> pymcp.read_truth([("SPI1", "CSF1R", 1), ("SPI1", "HBB", 0)])
    <Truth: 1 edges, 1 non-edges>
    """
    if isinstance(truth, Truth):
        return truth
    if is_path(truth):
        with reading(truth) as path:
            return _from_file(path, minus_one)
    import pandas as pd

    if is_sparse(truth):
        truth = truth.toarray()
    if (
        isinstance(truth, np.ndarray)
        and truth.dtype.kind in "biuf"
        and truth.shape == (len(truth),) * 2
    ):
        return _from_matrix(truth, numbered(len(truth)), numbered(len(truth)), minus_one)
    if not isinstance(truth, Iterable):
        raise InputError(f"known edges must be a file, table or matrix, not {type(truth).__name__}")
    frame = truth if isinstance(truth, pd.DataFrame) else pd.DataFrame(list(truth))
    is_unheaded = frame.shape[1] > 3 and find_columns(list(map(str, frame.columns)), []) is None
    all_numbers = all(dtype.kind in "biuf" for dtype in frame.dtypes)
    if all_numbers and (frame.index.dtype.kind not in "iu" or is_unheaded):
        return _from_matrix(frame, as_names(frame.index), as_names(frame.columns), minus_one)
    if frame.shape[1] < 2:
        raise InputError("known edges need two columns: regulator and target")
    return _from_list(chosen_columns(frame, labelled=True), minus_one)
