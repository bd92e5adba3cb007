"""Values for each sample, in any of the ways that users give them."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymcp.data.expression import Expression
from pymcp.data.names import as_names, numbered, positions
from pymcp.io.files import is_path
from pymcp.io.sample_table import as_numbers_if_all_are, read_sample_table
from pymcp.messages import InputError, counted, not_found, some

Columns = dict[str, NDArray[Any]]  # Each is numbers, or labels as objects.


def _in_order(names: NDArray[Any], expression: Expression, option: str) -> NDArray[np.int64]:
    """Give each sample's place among a table's names."""
    if np.array_equal(names, expression.samples):
        return np.arange(len(names))
    distinct, counts = np.unique(names, return_counts=True)
    if len(repeated := distinct[(counts > 1) & (positions(distinct, expression.samples) >= 0)]):
        raise InputError(f"`{option}` has several lines for the sample {some(repeated)}")
    places = positions(expression.samples, names)
    if len(absent := expression.samples[places < 0]):
        raise InputError(f"`{option}` lacks {counted(len(absent), 'sample')}: {some(absent)}")
    return places


def _naming_column(columns: Columns, expression: Expression) -> str | None:
    """Find the column of text that names the most samples."""
    named = {
        name: np.count_nonzero(positions(expression.samples, column) >= 0)
        for name, column in columns.items()
        if column.dtype == object
    }
    best = max(named, key=named.__getitem__, default=None)
    # Labels such as 1, 2 and 3 match a few numbered samples by chance.
    return best if best is not None and 2 * named[best] > expression.n_samples else None


def _from_file(path: Any, chosen: list[str], expression: Expression, option: str) -> Columns:
    table = read_sample_table(path)
    key = _naming_column(table, expression)
    if key is None:
        raise InputError(
            f"no column of {path} names the samples, which are {some(expression.samples)}"
        )
    if not set(table).isdisjoint(set(expression.samples) - set(table[key])):
        raise InputError(f"{path} needs a first line that names its columns")
    places = _in_order(table.pop(key), expression, option)
    if not all(map(str.isdigit, table.pop("", ()))):  # Row numbers need no heading.
        raise InputError(f"{path} needs one first line that names all of its columns")
    for name in chosen:
        if name not in table:
            raise not_found(f"column in {path} named", name, list(table))
    return {name: as_numbers_if_all_are(table[name][places], name) for name in chosen or table}


def _typed(column: Any) -> NDArray[Any]:
    if column.dtype.kind in "iuf":
        return column.to_numpy(np.float64, na_value=np.nan)
    return as_names(column.astype(object).where(column.notna(), ""))


def _from_memory(given: Any, expression: Expression, option: str) -> Columns:
    import pandas as pd

    if isinstance(given, dict) and all(map(np.isscalar, given.values())):  # By sample name.
        given = pd.Series(given)
    try:
        table = pd.DataFrame(given).infer_objects()
    except (ValueError, TypeError) as error:
        raise InputError(f"`{option}` must give a value for each sample: {error}") from error
    columns = {str(name): _typed(column) for name, column in table.items()}
    if list(columns) == ["0"]:
        columns = {option: columns["0"]}
    index = as_names(table.index)
    if len(columns) > 1 and (key := _naming_column(columns, expression)) is not None:
        names = columns.pop(key)
    elif (positions(expression.samples, index) >= 0).any() and not _is_plain(table.index):
        names = index
    elif len(table) != expression.n_samples:
        raise InputError(
            f"`{option}` has {len(table):,} values for {expression.n_samples:,} samples"
        )
    elif _is_plain(table.index) or np.array_equal(expression.samples, numbered(len(table))):
        return columns
    else:
        raise InputError(
            f"`{option}` names {some(index)}, but the samples are {some(expression.samples)}"
        )
    places = _in_order(names, expression, option)
    return {name: column[places] for name, column in columns.items()}


def _is_plain(index: Any) -> bool:
    """Say whether a table's index only counts its rows."""
    return index.dtype.kind == "i" and np.array_equal(index, np.arange(len(index)))


def sample_columns(given: Any, expression: Expression, option: str) -> Columns:
    """Take names of annotations; a file, and perhaps names of its columns; or the values."""
    listed = [given] if is_path(given) else given
    if not isinstance(listed, list | tuple) or not all(map(is_path, listed)):
        return _from_memory(given, expression, option)
    annotations = expression.sample_annotations | expression.sample_numbers
    if all(name in annotations for name in listed):
        return {name: annotations[name] for name in listed}
    if len(listed) == expression.n_samples:
        return _from_memory(given, expression, option)
    if listed[0] not in annotations and Path(listed[0]).exists():
        return _from_file(listed[0], list(listed[1:]), expression, option)
    unknown = next(name for name in listed if name not in annotations)
    raise not_found(f"file or sample annotation for `{option}` named", unknown, list(annotations))
