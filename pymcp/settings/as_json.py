"""Options and parameters as JSON."""

import json
import os
from typing import Any

_TABLE = "pandas.DataFrame"
_SERIES = "pandas.Series"


def _plain(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if hasattr(value, "columns"):
        return {_TABLE: value.to_dict("split")}
    if hasattr(value, "iloc"):
        return {_SERIES: {"data": value.tolist(), "index": value.index.tolist()}}
    if hasattr(value, "tolist"):
        return value.tolist()
    return value.to_frame() if hasattr(value, "to_frame") else list(value)


def _revived(value: dict[str, Any]) -> Any:
    if _TABLE not in value and _SERIES not in value:
        return value
    import pandas as pd

    return pd.DataFrame(**value[_TABLE]) if _TABLE in value else pd.Series(**value[_SERIES])


def to_json(value: Any) -> str:
    return json.dumps(value, sort_keys=True, default=_plain)


def from_json(text: str | bytes) -> Any:
    return json.loads(text, object_hook=_revived)
