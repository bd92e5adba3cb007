"""Files that give each sample a group."""

from pymcp.io.delimited import find_separator, is_comment, open_table, split_line
from pymcp.io.files import FilePath, reading
from pymcp.messages import InputError


def read_groups(path: FilePath) -> dict[str, str]:
    """Read two columns, sample and group. A header does no harm: it names no sample."""
    with reading(path) as file, open_table(file) as stream:
        lines = stream.readlines()
        separator = find_separator(lines)
        rows = [split_line(line, separator) for line in lines if not is_comment(line)]
        if max(map(len, rows)) != 2:
            raise InputError("a file of groups must have two columns: sample and group")
        return {row[0]: row[1] for row in rows if len(row) == 2 and row[1] != "NA"}
