"""Values between R and Python: JSON, in which an object with a ``$`` key stands for a richer type.

Numeric arrays travel beside the JSON as numbered buffers, in R's column-major order.
"""

import json
import math
from contextlib import ExitStack
from functools import partial
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from pymcp.data.expression import Expression, as_gene_rows, is_sparse
from pymcp.data.names import as_names
from pymcp.data.regulators import GeneMask
from pymcp.data.truth import Truth
from pymcp.io.frames import LoadedTable, NamedMatrix
from pymcp.networks.network import Network
from pymcp.networks.writing import to_contents
from pymcp.r.networks import kept_by_r, network_from_r


class Caller(Protocol):
    """The R session, with its numbered functions."""

    scratch: ExitStack  # Closed when the call ends, in whatever way.

    def run_method(self, index: int, data: Any) -> Any: ...

    def read_tile(self, index: int, genes: slice, samples: slice) -> Any: ...


def _delayed(value: dict[str, Any], caller: Caller) -> Any:
    import pandas as pd

    from pymcp.r.delayed import DelayedExpression

    tiles = value["tiles"]
    return DelayedExpression(
        tiles["read"],
        pd.DataFrame(dict(value["annotations"]), as_names(value["genes"]), dtype=object),
        pd.DataFrame(index=as_names(value["samples"])),
        tuple(tiles["chunk"]),
        tiles["length"],
        caller.scratch,
    )


def _whole_where_possible(text: str) -> float:
    """R has no separate way to write a whole number."""
    return int(number) if (number := float(text)).is_integer() else number


def decode(text: str, buffers: list[NDArray[Any]], caller: Caller) -> Any:
    def build(value: dict[str, Any]) -> Any:
        match value.get("$"):
            case None:
                return value
            case "array":
                flat = buffers[value["buffer"]].view(value["dtype"])
                return flat.reshape(value["shape"], order="F")
            case "sparse":
                from scipy import sparse

                return sparse.csc_array((value["x"], value["i"], value["p"]), shape=value["shape"])
            case "expression" if "tiles" in value:
                return _delayed(value, caller)
            case "expression":
                names = as_names(value["genes"]), as_names(value["samples"])
                columns = {k: as_names(v) for k, v in dict(value["annotations"]).items()}
                expression = Expression(as_gene_rows(value["values"]), *names, columns)
                return NamedMatrix(expression) if value["plain"] else expression
            case "network":
                return network_from_r(value)
            case "mask":
                return GeneMask(as_names(value["genes"]))
            case "failure":
                raise RuntimeError(value["text"])
            case "function":
                return lambda data: caller.run_method(value["index"], data)
            case "reader":
                return partial(caller.read_tile, value["index"])
        import pandas as pd

        if value["$"] == "table":
            frame = pd.DataFrame(value["numbers"], columns=value["numeric"], copy=True)
            for place, column in zip(value["textual"], value["text"], strict=True):
                frame.insert(place, place, pd.Series(column, dtype=object).replace("", None))
            frame.columns = value["headings"]
            return LoadedTable(frame.set_axis(value["rows"]) if value["rows"] else frame)
        if value["$"] == "matrix":
            return pd.DataFrame(value["values"], value["rows"], value["columns"], copy=True)
        return pd.DataFrame(value["columns"])

    return json.loads(text, object_hook=build, parse_float=_whole_where_possible)


def encode(result: Any) -> tuple[str, list[NDArray[Any]]]:
    buffers: list[NDArray[Any]] = []

    def array(values: NDArray[Any], kind: str) -> dict[str, Any]:
        buffers.append(values)
        return {"$": "array", "kind": kind, "shape": values.shape, "buffer": len(buffers) - 1}

    def describe(value: Any) -> Any:
        if isinstance(value, np.generic):
            value = value.item()
        if isinstance(value, float) and not math.isfinite(value):
            return None
        if isinstance(value, dict):
            return {
                "$": "list",
                "names": list(value),
                "values": [describe(v) for v in value.values()],
            }
        if isinstance(value, list | tuple):
            return describe(
                np.array(value, object if all(isinstance(v, str) for v in value) else float)
            )
        if isinstance(value, np.ndarray):
            if value.dtype == object:
                return {"$": "text", "levels": value.tolist()}
            if value.dtype == bool:
                return {"$": "logical", "values": array(value, "integer")}
            return array(value, "double" if value.dtype.kind == "f" else "integer")
        if isinstance(value, Network):
            contents = to_contents(value)
            return {
                "$": "network",
                # A symmetric matrix is its own transpose, which saves reordering it.
                "scores": matrix(
                    value.scores if value.directed else value.scores.T, value.sources, value.targets
                ),
                "directed": contents.directed,
                "parameters": contents.parameters,
                "curve": describe(value.fdr_curve),
                # R only keeps these, so they stay as compact as they are here.
                "layers": {
                    name: array(layer.reshape(-1).view(np.uint8), "raw")
                    | {"dtype": layer.dtype.name}
                    for name, layer in kept_by_r(contents).items()
                },
            }
        if isinstance(value, Expression):
            return matrix(value.by_gene, value.genes, value.samples)
        if isinstance(value, Truth):
            import pandas as pd

            columns = {
                "regulator": value.genes[value.regulators],
                "target": value.genes[value.targets],
                "label": value.labels.astype(np.int8),
            }
            if value.weights is not None:
                columns["weight"] = value.weights
            return describe(pd.DataFrame(columns))
        if hasattr(value, "columns"):
            return {"$": "frame", "columns": describe(dict(value.items()))}
        if hasattr(value, "factorize"):
            if value.dtype.kind != "O":
                return describe(value.to_numpy())
            codes, levels = value.factorize(use_na_sentinel=False)  # Long columns repeat few names.
            return {"$": "text", "levels": levels.tolist(), "codes": describe(codes + 1)}
        return value

    def matrix(values: Any, rows: Any, columns: Any) -> dict[str, Any]:
        if is_sparse(values):
            by_column = values.tocsc()
            by_column.sum_duplicates()  # R wants each column's rows in order.
            parts = {"x": by_column.data, "i": by_column.indices, "p": by_column.indptr}
            return {"$": "sparse", "parts": describe(parts | {"rows": rows, "columns": columns})}
        names = [describe(rows), describe(columns)]
        return {"$": "matrix", "values": describe(values), "names": names}

    return json.dumps(describe(result)), buffers
