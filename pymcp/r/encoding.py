"""Values between R and Python: JSON, in which an object with a ``$`` key stands for a richer type.

Numeric arrays travel beside the JSON as numbered buffers, in R's column-major order.
"""

import json
import math
from typing import Any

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


def _whole_where_possible(text: str) -> float:
    """R has no separate way to write a whole number."""
    return int(number) if (number := float(text)).is_integer() else number


def decode(text: str, buffers: list[NDArray[Any]], call_r: Any) -> Any:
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
                return lambda data: call_r(value["index"], data)
        import pandas as pd

        if value["$"] == "table":
            frame = pd.DataFrame(value["numbers"], columns=value["numeric"], copy=False)
            for place, column in zip(value["textual"], value["text"], strict=True):
                frame.insert(place, place, pd.Series(column, dtype=object).replace("", None))
            frame.columns = value["headings"]
            return LoadedTable(frame.set_axis(value["rows"]) if value["rows"] else frame)
        if value["$"] == "matrix":
            return pd.DataFrame(value["values"], value["rows"], value["columns"], copy=False)
        return pd.DataFrame(value["columns"])

    return json.loads(text, object_hook=build, parse_float=_whole_where_possible)


def encode(result: Any) -> tuple[str, list[NDArray[Any]]]:
    buffers: list[NDArray[Any]] = []

    def array(values: NDArray[Any], kind: str) -> dict[str, Any]:
        buffers.append(values.T)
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
            if value.dtype == object:  # A long column of names repeats few of them.
                levels: dict[str, int] = {}
                codes = [levels.setdefault(name, len(levels) + 1) for name in value.tolist()]
                return {
                    "$": "text",
                    "levels": list(levels),
                    "codes": describe(np.array(codes, np.int32)),
                }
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
            ends = {
                "regulator": value.genes[value.regulators],
                "target": value.genes[value.targets],
            }
            columns: dict[str, Any] = ends | {"label": value.labels.astype(np.int8)}
            if value.weights is not None:
                columns["weight"] = value.weights
            return {"$": "frame", "columns": describe(columns)}
        if hasattr(value, "columns"):
            return {
                "$": "frame",
                "columns": describe({name: column.to_numpy() for name, column in value.items()}),
            }
        return value

    def matrix(values: Any, rows: Any, columns: Any) -> dict[str, Any]:
        if is_sparse(values):
            by_column = values.tocsc()
            parts = {"x": by_column.data, "i": by_column.indices, "p": by_column.indptr}
            return {"$": "sparse", "parts": describe(parts | {"rows": rows, "columns": columns})}
        names = [describe(rows), describe(columns)]
        return {"$": "matrix", "values": describe(values), "names": names}

    return json.dumps(describe(result)), buffers
