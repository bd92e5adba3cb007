"""The results that a report shows beside the network: regulons, modules and ranked regulators."""

from typing import Any, NamedTuple

import pandas as pd

from pymcp.data.names import Names, as_labels, positions
from pymcp.io.delimited import clean_names
from pymcp.io.files import is_path, reading
from pymcp.io.result_tables import read_result_table, with_numbers
from pymcp.messages import InputError, log, some


class Layout(NamedTuple):
    genes: tuple[str, ...]  # The columns that name genes.
    labels: tuple[str, ...]  # Other columns of names.
    numbers: tuple[str, ...]


LAYOUTS = {
    "regulons": Layout(("source", "target"), (), ("weight",)),
    "modules": Layout(("gene",), ("module",), ("membership",)),
    "ranked_regulators": Layout(("regulator",), ("group",), ("score", "p", "fdr")),
}


def _as_frame(given: Any, option: str, names: list[str], numbers: list[str]) -> pd.DataFrame:
    if is_path(given):
        with reading(given) as path:
            frame = read_result_table(path, names + numbers, names)
        return frame.assign(**{name: clean_names(frame[name]) for name in names})
    frame = given if isinstance(given, pd.DataFrame) else getattr(given, "table", None)
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"`{option}` must be a table or its file, not {type(given).__name__}")
    frame = frame.rename(columns=str)
    if lacking := [name for name in names + numbers if name not in frame]:
        raise InputError(f"the table of `{option}` has no column {some(lacking, 5)}")
    frame = with_numbers(frame, names + numbers, names)
    return frame.assign(**{name: as_labels(frame[name]) for name in names})


def read_result(given: Any, option: str, genes: Names) -> pd.DataFrame:
    """Read the table of one of the `LAYOUTS`, and check that it is about these genes."""
    layout = LAYOUTS[option]
    frame = _as_frame(given, option, [*layout.genes, *layout.labels], list(layout.numbers))
    named = pd.unique(frame[list(layout.genes)].to_numpy(object).ravel())
    if "" in named:
        raise InputError(f"a row of `{option}` names no gene; remove it if it holds totals")
    absent = named[positions(named, genes) < 0]
    if 0 < len(absent) == len(named):
        raise InputError(
            f"none of the genes of `{option}` ({some(named)}) is in the network ({some(genes)})"
        )
    if len(absent):
        log.warning(
            f"{len(absent):,} of the {len(named):,} genes of `{option}` are not in the network: "
            + some(absent)
        )
    return frame
