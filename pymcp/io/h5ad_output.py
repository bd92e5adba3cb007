"""Writing expression, which may be on disk, as AnnData's HDF5 file."""

from pathlib import Path

from pymcp.data.bands import BAND_ELEMENTS, each_band, split
from pymcp.data.expression import Expression
from pymcp.data.sample_blocks import without_values
from pymcp.io.blocks import read_dense
from pymcp.io.hdf5 import create_hdf5, write_matrix


def write_h5ad(expression: Expression, path: Path) -> None:
    from anndata.io import write_elem

    with create_hdf5(path) as file:
        write_elem(file, "/", without_values(expression).to_anndata())
        file.pop("raw", None)  # Older readers know no element that is empty.
        if not expression.is_sparse:
            del file["X"]
            matrix = write_matrix(file, "X", read_dense(expression.by_gene))
            matrix.attrs.update({"encoding-type": "array", "encoding-version": "0.2.0"})
            return
        # Genes × samples by row are samples × genes by column, as the empty matrix was.
        for name in ("data", "indices", "indptr"):
            del file["X"][name]
            values = getattr(expression.by_gene, name)
            dataset = file["X"].create_dataset(name, values.shape, values.dtype)
            for part in each_band(values, chosen=split(len(values), BAND_ELEMENTS)):
                dataset[part] = values[part]
