"""Anyone's regulons: a table of regulators, targets and perhaps weights or signs."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from pymcp.io.delimited import is_number, open_table
from pymcp.io.files import is_path, reading
from pymcp.io.pair_lists import chosen_columns, read_pair_list
from pymcp.io.truth import named_pairs
from pymcp.messages import InputError, counted, log

if TYPE_CHECKING:
    import pandas as pd

# An effect of unknown direction counts as activation, which is the commoner.
_WORDS = (
    dict.fromkeys("+ +- ? true yes activation activates unknown".split(), 1.0)
    | dict.fromkeys("- repression represses inhibition inhibits".split(), -1.0)
    | dict.fromkeys("false no".split(), 0.0)
)


def _weights(frame: pd.DataFrame) -> NDArray[np.float64]:
    import pandas as pd

    if "score" not in frame:
        return np.ones(len(frame))
    if frame["score"].dtype.kind in "biuf":
        weights = frame["score"].to_numpy(np.float64, na_value=np.nan)
    else:
        codes, cells = pd.factorize(frame["score"], use_na_sentinel=False)
        texts = [str(cell).strip().lower().replace(",", ".") for cell in cells]
        values = [float(text) if is_number(text) else _WORDS.get(text, np.nan) for text in texts]
        weights = np.array(values, np.float64)[codes]
    if "sign" in frame and not np.array_equal(frame["sign"], weights):
        weights = np.abs(weights) * frame["sign"].to_numpy(np.float64, na_value=np.nan)
    if not np.isfinite(weights).all():
        source, target = map(str, frame.iloc[int(np.isfinite(weights).argmin()), :2])
        raise InputError(f"the weight of {source!r} for {target!r} is neither a number nor a sign")
    return weights


def _cleaned(frame: pd.DataFrame) -> pd.DataFrame:
    import pandas as pd

    genes, sources, targets = named_pairs(frame)
    columns = {"source": genes[sources], "target": genes[targets], "weight": _weights(frame)}
    table = pd.DataFrame(columns)
    if repeats := table.duplicated(["source", "target"]).sum():
        log.info(f"Averaged the weights of {counted(repeats, 'repeated pair')}")
        table = table.groupby(["source", "target"], sort=False, as_index=False).mean()
    return table[table["weight"] != 0].reset_index(drop=True)


def read_regulon_table(regulons: Any) -> pd.DataFrame:
    """Give ``source``, ``target`` and a signed ``weight`` that isn't 0, with each pair once."""
    import pandas as pd

    if is_path(regulons):
        with reading(regulons) as path, open_table(path) as stream:
            if (frame := read_pair_list(stream)) is None:
                raise InputError("regulons must be a list of regulators and targets, not a matrix")
            return _cleaned(frame)
    if isinstance(regulons, Mapping):
        edges = [
            (source, target, targets[target] if isinstance(targets, Mapping) else 1.0)
            for source, targets in regulons.items()
            for target in ([targets] if isinstance(targets, str) else targets)
        ]
        regulons = pd.DataFrame(edges, columns=["source", "target", "weight"])
    if not isinstance(regulons, pd.DataFrame) or regulons.shape[1] < 2:
        raise InputError(
            "regulons must be a network, a table of source, target and weight, or its file"
        )
    return _cleaned(chosen_columns(regulons))
