"""A command's output files: checked before the work, and written after it."""

import os
import sys
import zlib
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from itertools import accumulate, chain
from pathlib import Path
from typing import Any
from urllib.parse import quote

from pymcp.io.files import check_writable, is_path, writing
from pymcp.io.overwriting import would_spoil
from pymcp.io.write import choose_format, write_edges, write_shielded
from pymcp.io.xlsx import check_sheet_length
from pymcp.messages import InputError, log
from pymcp.networks.network import Network
from pymcp.networks.writing import NO_RELATIONS, edge_tables
from pymcp.settings.edges import EdgeChoice
from pymcp.settings.record import Records

_SHOWN = 20  # Edges on the screen, where there is no file and no selection.
_LONGEST_NAME = 255  # Bytes, on all common file systems.
_NOT_TABLES = (
    ".bz2 .docx .graphml .h5 .h5ad .hdf5 .htm .html .jpeg .jpg .json .loom .mtx .parquet .pdf "
    ".png .rds .sif .svg .xls .xz .zip"
).split()


def take(options: dict[str, Any], names: Iterable[str]) -> dict[str, Any]:
    """Remove some options, and give those that were set."""
    return {name: options.pop(name) for name in names if name in options}


def check_outputs(outputs: list[Any], inputs: list[Any]) -> None:
    """Refuse files that can't be written, or whose writing would destroy another."""
    paths = [path for path in outputs if path is not None]
    listed = (value if isinstance(value, list | tuple) else [value] for value in inputs)
    input_paths = list(filter(is_path, chain.from_iterable(listed)))
    for path in paths:
        check_writable(path)
        for given in input_paths:
            if would_spoil(path, given):
                role = "an input too" if path == given else f"part of the input {given}"
                raise InputError(f"{path} is {role}, which would be lost; write to another file")
    # On Windows and macOS, names that differ only in case are one file.
    if len({os.path.realpath(os.path.expanduser(path)).casefold() for path in paths}) < len(paths):
        raise InputError("two outputs are the same file")


def check_tables(*paths: str | None) -> None:
    """Refuse names that promise another format than `save_table` writes."""
    for path in filter(None, paths):
        name = Path(path).name.lower()
        if name.endswith(".xlsx.gz") or Path(name.removesuffix(".gz")).suffix in _NOT_TABLES:
            raise InputError(f"{path} would hold a table; end its name in .tsv, .csv or .xlsx")


def check_plot(path: str | None) -> None:
    if path is None:
        return
    from pymcp.pl.axes import check_plot_extra

    check_plot_extra()
    if Path(path).suffix.lower() not in (".png", ".pdf", ".svg"):
        raise InputError("`plot` must end in .png, .pdf or .svg")


def save_plot(draw: Callable[..., Any], path: str) -> None:
    from pymcp.pl.axes import offscreen_axes

    with writing(path) as draft:
        draw(offscreen_axes()).figure.savefig(draft, dpi=150)
    log.info(f"Wrote {path}")


def save_table(table: Any, path: str | None) -> None:
    if path is None:
        write_shielded([table], sys.stdout)
        return
    with writing(path) as draft:
        write_edges([table], draft)
    log.info(f"Wrote {path}")


def twins_among(labels: Iterable[str | None]) -> set[str]:
    """Give the labels that differ from another only in case."""
    distinct = set(filter(None, labels))
    counts = Counter(label.lower() for label in distinct)
    return {label for label in distinct if counts[label.lower()] > 1}


def labelled(path: str, label: str | None, twins: Collection[str] = ()) -> str:
    """Put a label before a file's suffix. No label can lead out of the folder.

    One that is too long for a file's name, or is among the ``twins``, ends in its checksum.
    """
    if label is None:
        return path
    file = Path(path)
    suffix = "".join(file.suffixes[-2:]) if file.suffix.lower() == ".gz" else file.suffix
    room = _LONGEST_NAME - len(os.fsencode(file.name)) - 1
    pieces = [quote(character, safe="+") for character in label]
    text = "".join(pieces)
    if label in twins or len(text) > room:
        mark = f"~{zlib.crc32(label.encode()):08x}"
        n_fitting = bisect_right(list(accumulate(map(len, pieces))), room - len(mark))
        text = "".join(pieces[:n_fitting]) + mark
    return str(file.with_name(f"{file.name.removesuffix(suffix)}.{text}{suffix}"))


class Outputs:
    """Where and how a command's networks go."""

    def __init__(self, options: dict[str, Any], selecting: Records) -> None:
        """Take the outputs' options, those named in ``selecting`` among them."""
        self.path = options.pop("output", None)
        self.relations = options.pop("relations", None)
        self.format = options.pop("format", None)
        self.selection = EdgeChoice.of(take(options, selecting)).in_effect()
        self.twins = set[str]()

    def check(
        self, inputs: list[Any], *tables: str | None, labels: Iterable[str | None] = (None,)
    ) -> None:
        if self.path is not None:
            self.format = choose_format(self.path, self.format, selects=bool(self.selection))
        elif self.format is not None:
            raise InputError("`format` needs an `output` file")
        if self.relations is not None:
            choose_format(self.relations, "relations")
        check_tables(*tables)
        labels = list(labels)
        self.twins = twins_among(labels)
        paths = [
            labelled(path, label, self.twins)
            for label in labels
            for path in (self.path, self.relations)
            if path
        ]
        check_outputs([*paths, *tables], [*inputs, *self.selection.values()])

    def check_size(self, method_selects: bool, n_pairs: int) -> None:
        """Refuse what it is already known can't be written."""
        if "top" not in self.selection and (method_selects or self.selection):
            return
        if not self.selection and (self.relations or self.format == "relations"):
            raise InputError(NO_RELATIONS)
        if str(self.path).lower().endswith(".xlsx"):
            check_sheet_length(min(self.selection.get("top", n_pairs), n_pairs))

    def write(self, network: Network, label: str | None = None) -> None:
        if self.relations is not None:
            path = labelled(self.relations, label, self.twins)
            network.write(path, "relations", **self.selection)
        if self.path is not None:
            path = labelled(self.path, label, self.twins)
            network.write(path, self.format, **self.selection)
            log.info(f"Wrote {path}")
            return
        if not (self.selection or network.selection.in_effect()):
            log.info(f"Showing the best {_SHOWN} edges; `output` saves the network")
            save_table(network.edges(_SHOWN), None)
        else:
            write_shielded(edge_tables(network, self.selection), sys.stdout)
