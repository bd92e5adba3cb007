"""Whether writing a file would spoil an input, which may be a folder or have files beside it."""

import os
import re
from contextlib import suppress
from pathlib import Path

from pymcp.io.files import FilePath, open_bytes

# A new file of such a name spoils the input too, since it may be read in place of the real one.
_PART_OF_A_MATRIX = re.compile(
    r"(\.mtx|(genes|features|barcodes|cell_metadata|^cells)(\.names)?\.(tsv|csv|txt))"
    r"(\.(gz|bz2|xz))?$",
    re.IGNORECASE,
)


def _real(path: FilePath) -> Path:
    return Path(os.path.realpath(os.path.expanduser(path)))


def _is_same(first: Path, second: Path) -> bool:
    try:
        return first.samefile(second)
    except OSError:
        return False


def _is_matrix_market(path: Path) -> bool:
    with suppress(Exception), open_bytes(path) as stream:  # Its reader will say what is wrong.
        return stream.read(14) == b"%%MatrixMarket"
    return False


def would_spoil(output: FilePath, given: FilePath) -> bool:
    target, source = _real(output), Path(os.path.expanduser(given))
    if os.path.isfile(source):
        if _is_same(target, source):
            return True
        if not _is_matrix_market(source):
            return False
        folders = [source.parent]
    elif not os.path.isdir(source):
        return False
    elif any(os.path.exists(source / name) for name in ("zarr.json", ".zgroup")):
        return any(_is_same(folder, source) for folder in target.parents)
    else:  # Old versions of Cell Ranger put the files one folder further down.
        matrices = [*source.glob("*.mtx*"), *source.glob("*/*.mtx*")]
        folders = [matrix.parent for matrix in matrices]
    for folder in folders:
        if _PART_OF_A_MATRIX.search(target.name) and _is_same(target.parent, folder):
            return True
        parts = (file for file in folder.glob("*") if _PART_OF_A_MATRIX.search(file.name))
        if any(_is_same(target, part) for part in parts):  # Workflow managers link their inputs.
            return True
    return False
