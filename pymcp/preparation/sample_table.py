"""Tables that have a line for each sample."""

from dataclasses import replace
from typing import Any

import numpy as np

from pymcp.data.expression import Expression
from pymcp.data.names import as_names
from pymcp.preparation.sample_columns import sample_columns


def samples_of(table: Any) -> Expression:
    """Give a table's samples, as the readers of groups and traits need them."""
    return Expression(np.empty((0, len(table)), np.float32), as_names([]), as_names(table.index))


def with_sample_table(expression: Expression, table: Any) -> Expression:
    """Let options name the table's columns. Numbers can serve as labels too."""
    if table is None:
        return expression
    labels, numbers = dict(expression.sample_annotations), dict(expression.sample_numbers)
    for name, values in sample_columns(table, expression, "sample_table").items():
        if values.dtype == object:
            labels[name] = values
            numbers.pop(name, None)
        else:
            labels[name] = as_names("" if np.isnan(each) else f"{each:.15g}" for each in values)
            numbers[name] = values
    return replace(expression, sample_annotations=labels, sample_numbers=numbers)
