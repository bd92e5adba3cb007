"""Lists of samples, and files that give each sample a group."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pymcp.data.names import Names, as_names
from pymcp.io.delimited import find_separator, is_comment, open_table, records, split_line
from pymcp.io.files import FilePath, is_path, reading
from pymcp.io.regulators import read_regulators
from pymcp.io.table_layout import heads_names, heads_samples
from pymcp.messages import InputError

_GROUP = re.compile(r"groups?|condition|cluster|cell.?type", re.IGNORECASE)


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


def _chosen_columns(header: list[str]) -> list[int] | None:
    """Give the places of the sample and the group, if the headings say which they are."""
    groups = [place for place, heading in enumerate(header) if _GROUP.fullmatch(heading)]
    samples = [place for place, heading in enumerate(header) if heads_samples(heading)]
    if len(groups) == 1 and (samples or not header[0]):
        return [samples[0] if samples else 0, groups[0]]
    return [1, 0] if len(header) == 2 and samples == [1] and not heads_names(header[0]) else None


def read_groups(path: FilePath) -> dict[str, str]:
    """Read two columns, sample and group. A header does no harm: it names no sample."""
    with reading(path) as file, open_table(file) as stream:
        lines = [line for line in records(stream) if not is_comment(line)]
        separator = find_separator(lines)
        rows = [cells for line in lines if len(cells := split_line(line, separator)) > 1]
        width = max(map(len, rows), default=0)
        if len(rows) > 1 and len(rows[0]) == width - 1:  # R leaves out the corner.
            rows[0].insert(0, "")
        named = ((line, _chosen_columns(row)) for line, row in enumerate(rows[:3]))
        line, columns = next(((line, found) for line, found in named if found), (-1, None))
        if columns is None and width == 3 and all(row[0].isdecimal() for row in rows[1:]):
            columns = [1, 2]  # R and pandas number the rows.
        elif columns is None and width != 2:
            raise InputError(
                "a file of groups must have two columns, sample and group, or those two headings"
            )
        sample, group = columns or (0, 1)
        return groups_by_sample(
            (row[sample], " ".join(row[group].split()))  # Web pages give other kinds of space.
            for row in rows[line + 1 :]
            if len(row) > max(sample, group) and row[group] not in ("", "NA")
        )
