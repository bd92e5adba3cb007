"""Whether writing a file would spoil an input, which may be a folder or have files beside it."""

import os
from contextlib import suppress
from pathlib import Path

from pymcp.io.files import FilePath, open_bytes
from pymcp.io.matrix_market import files_read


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
    if _is_same(target, source):
        return True
    if any(os.path.exists(source / name) for name in ("zarr.json", ".zgroup")):
        return any(_is_same(folder, source) for folder in target.parents)
    if not (os.path.isdir(source) or (os.path.isfile(source) and _is_matrix_market(source))):
        return False
    with suppress(PermissionError):  # The reader can't list such a folder either.
        # A new file spoils the input too, where it would be read in place of a real companion.
        parts = files_read(source, target)
        return any(_real(part) == target or _is_same(part, target) for part in parts)
    return False
