"""Checking that uploads are whole in themselves, and how large they are once unpacked.

Like the readers, this knows a file by its content. An upload is never a folder, and no archive is
ever unpacked into one.
"""

import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import h5py

from pymcp.io.files import open_bytes, reading, starts_with
from pymcp.messages import InputError, size_text

_BLOCK = 1 << 20
_BYTES_PER_ENTRY = 16  # Of a sparse matrix: a value, its row and its column.


def _refusal(name: str, how: str) -> InputError:
    return InputError(
        f"{name!r} {how}, which an upload must not; save a copy that holds all of its data"
    )


def _check_references(file: h5py.File, name: str, item: Any) -> None:
    """Old AnnData follows references, which can reach objects that no link leads to."""
    for key in item.attrs:
        if h5py.check_ref_dtype(item.attrs.get_id(key).dtype) is not None:
            reference = item.attrs[key]
            if isinstance(reference, h5py.Reference) and reference and not file[reference].name:
                raise _refusal(name, "refers to hidden data")


def _hdf5_sizes(path: Path) -> Iterator[int]:
    with h5py.File(path) as file:
        links: list[tuple[bytes, int]] = []
        file.id.links.visit(lambda name, about: links.append((name, about.type)), info=True)
        for link, kind in [(b"/", h5py.h5l.TYPE_HARD), *links]:
            name = link.decode(errors="replace")
            if kind == h5py.h5l.TYPE_SOFT:  # It leads to one of the other links.
                continue
            if kind != h5py.h5l.TYPE_HARD:
                raise _refusal(name, "links to another file")
            item = file[link]
            _check_references(file, name, item)
            if isinstance(item, h5py.Dataset):
                if item.is_virtual or item.external:
                    raise _refusal(name, "keeps its data in another file")
                yield (item.size or 0) * item.id.get_type().get_size()


def _stream_sizes(stream: IO[bytes]) -> Iterator[int]:
    while block := stream.read(_BLOCK):
        yield len(block)


def _zip_sizes(path: Path) -> Iterator[int]:
    try:
        with zipfile.ZipFile(path) as archive:
            yield from (member.file_size for member in archive.infolist())
    except zipfile.BadZipFile as error:
        raise ValueError(error) from error


def _declared_size(path: Path) -> int:
    """Give the bytes that a Matrix Market file's header would make its reader set aside."""
    from scipy.io import mminfo

    with open_bytes(path) as stream:
        n_rows, n_columns, n_entries, layout, *_ = mminfo(stream)
    if layout == "array":
        return 8 * n_rows * n_columns
    return _BYTES_PER_ENTRY * max(n_entries, n_rows, n_columns)


def _sizes(path: Path) -> Iterator[int]:
    """Count in steps, so that counting can stop at the limit."""
    # A file can be made to pass for two kinds, and not all readers try them in one order.
    if h5py.is_hdf5(path):
        yield from _hdf5_sizes(path)
    if starts_with(path, b"PK\x03\x04"):
        yield from _zip_sizes(path)
    with open_bytes(path) as stream:
        declared = _declared_size(path) if stream.peek(14).startswith(b"%%MatrixMarket") else 0
        yield declared
        if not starts_with(path, b"\x89HDF"):
            for size in _stream_sizes(stream):  # The larger of the text and the matrix counts.
                yield max(0, size - declared)
                declared = max(0, declared - size)


def inspect_uploads(paths: list[str], limit: int) -> None:
    total = 0
    for given in paths:
        with reading(given) as path:
            for size in _sizes(path):
                total += size
                if total > limit:
                    raise InputError(
                        f"unpacked, the upload is over this service's limit of {size_text(limit)}"
                    )
