"""Finished tiles on disk, from which a killed run resumes."""

import json
import zlib
from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import xxhash
from numpy.typing import NDArray

from pymcp.data.tiles import Tile
from pymcp.messages import InputError

_MANIFEST = "pymcp-checkpoint.json"


class Checkpoint:
    """A folder with a manifest that describes the job, and one file for each finished tile.

    A file holds a checksum of the job, its name, its place and its values, then the values. So one
    that is cut short, damaged or from elsewhere is known, and simply computed again.
    """

    def __init__(self, folder: str | PathLike[str], description: str, *, writes: bool) -> None:
        self.folder = Path(folder)
        self.description = description  # As JSON.
        self.reused = 0
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            earlier = json.loads((self.folder / _MANIFEST).read_bytes())
        except (FileNotFoundError, ValueError):  # New, or damaged: the checksums still guard it.
            earlier = None
        except OSError as error:
            raise self._cannot_write(error) from error
        if earlier is None and writes:
            self._write(_MANIFEST, self.description.encode())
        elif earlier is not None and earlier != (now := json.loads(self.description)):
            differing = sorted(key for key in now | earlier if now.get(key) != earlier.get(key))
            raise InputError(
                f"the checkpoint in {folder} is of another job (it differs in "
                f"{', '.join(differing)}); choose another `checkpoint` folder, or empty this one"
            )

    def load_or_compute(
        self, stage: int, tile: Tile, like: NDArray[Any], compute: Callable[[], NDArray[Any]]
    ) -> NDArray[Any]:
        """Give a tile with the shape and type of ``like``, computing and saving it if need be."""
        rows = tile.rows if isinstance(tile.rows, slice) else tile.rows.tolist()
        place = f"{rows}{tile.columns}{like.shape}"
        # Named by its place, since a stage may have a few more tiles on more nodes.
        name = f"{stage}-{xxhash.xxh3_64_hexdigest(place.encode())}.tile"
        seed = zlib.crc32(f"{self.description}{name}{place}".encode())

        def checksum(values: Any) -> bytes:
            return zlib.crc32(values, seed).to_bytes(4)

        try:
            saved = memoryview((self.folder / name).read_bytes())
        except OSError:
            saved = memoryview(b"")
        if len(saved) == 4 + like.nbytes and saved[:4] == checksum(saved[4:]):
            self.reused += 1
            return np.frombuffer(saved[4:], like.dtype).reshape(like.shape)
        block = np.ascontiguousarray(compute(), like.dtype)
        self._write(name, checksum(block), block)
        return block

    def _write(self, name: str, *parts: Any) -> None:
        try:
            with open(self.folder / name, "wb") as file:
                file.writelines(parts)
        except OSError as error:
            raise self._cannot_write(error) from error

    def _cannot_write(self, error: OSError) -> InputError:
        return InputError(
            f"can't write the checkpoint in {self.folder}: {error.strerror}; whatever it already "
            "holds is kept, so put that right and run the same command again"
        )
