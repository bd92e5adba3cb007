"""Lists of samples, and files that give each sample a group."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pymcp.data.names import Names, as_names
from pymcp.io.delimited import find_separator, is_comment, open_table, records, split_line
from pymcp.io.files import FilePath, is_path, reading
from pymcp.io.regulators import read_regulators
from pymcp.io.table_layout import heads_names
from pymcp.messages import InputError


def read_sample_names(samples: Any) -> Names:
    """Take a collection of names, one name, or a file with one name a line."""
    if isinstance(samples, str) and not Path(samples).expanduser().is_file():
        samples = [samples]
    elif is_path(samples):
        samples = read_regulators(samples)
        samples = samples[1:] if len(samples) > 1 and heads_names(samples[0]) else samples
    names = as_names(dict.fromkeys(as_names(samples))) if isinstance(samples, Iterable) else ()
    if not len(names) or set(names) <= {"True", "False"}:
        raise InputError("`samples` must list the names of the samples to keep")
    return as_names(names)


def groups_by_sample(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """Give each sample's group, from pairs of the two. No sample may be in two groups."""
    groups: dict[str, Any] = {}
    for sample, group in pairs:
        if str(groups.setdefault(sample, group)) != str(group):
            raise InputError(
                f"the sample {sample!r} is listed in two groups, {str(groups[sample])!r} and "
                f"{str(group)!r}"
            )
    return groups


def read_groups(path: FilePath) -> dict[str, str]:
    """Read two columns, sample and group. A header does no harm: it names no sample."""
    with reading(path) as file, open_table(file) as stream:
        lines = [line for line in records(stream) if not is_comment(line)]
        separator = find_separator(lines)
        rows = [cells for line in lines if (cells := split_line(line, separator))]
        numbered = [row for row in rows[1:] if len(row) == 3 and row[0].isdecimal()]
        if numbered and len(numbered) == sum(len(row) > 2 for row in rows[1:]):
            rows = [row[1:] for row in numbered]  # R and pandas number the rows.
        if max(map(len, rows)) != 2:
            raise InputError("a file of groups must have two columns: sample and group")
        return groups_by_sample(
            (row[0], row[1]) for row in rows if len(row) == 2 and row[1] != "NA"
        )
