"""Reading a matrix of AnnData a block at a time."""

from typing import Any

from numpy.typing import NDArray

from pymcp.data.bands import bands, release, split
from pymcp.data.transposing import Compressed, read_compressed, value_type
from pymcp.data.workspace import workspace


def read_dense(by_sample: Any) -> NDArray[Any]:
    """Turn samples × genes, in a file, into genes × samples."""
    place = workspace()
    n_samples, n_genes = by_sample.shape
    rows = place.values((n_genes, n_samples), value_type(by_sample.dtype))
    runs = bands(by_sample.shape, place.values_at_once)

    def write(samples: slice) -> None:
        block = by_sample[samples]
        for genes in split(n_genes, 256):
            rows[genes, samples] = block[:, genes].T
            release(rows)

    place.write_parts("Reading", runs, write, [(rows, [(slice(None), run) for run in runs])])
    return rows


def read_by_sample(matrix: Any) -> Any:
    """Give genes × samples for one of AnnData's matrices: backed, or in an HDF5 or zarr store."""
    stored = getattr(matrix, "group", matrix)  # Of a backed sparse matrix.
    if not hasattr(stored, "keys"):
        return read_dense(stored)
    shape = stored.attrs.get("shape", stored.attrs.get("h5sparse_shape"))
    layout = stored.attrs.get("encoding-type", stored.attrs.get("h5sparse_format"))
    by_gene = str(layout).startswith("csc")
    parts = stored["data"], stored["indices"], stored["indptr"]
    return read_compressed(
        Compressed(*parts, int(shape[0 if by_gene else 1])), lines_are_genes=by_gene
    )
