"""Matrix Market files, whose genes and samples are named in two companion files."""

import io
import re
from itertools import islice, takewhile
from pathlib import Path
from typing import IO, Any

import numpy as np

from pymcp.data.bands import split
from pymcp.data.expression import Annotations, Expression, as_gene_rows
from pymcp.data.names import Names, as_names
from pymcp.data.transposing import read_pieces
from pymcp.data.workspace import workspace
from pymcp.io.delimited import SPACES, find_separator, open_table, split_line
from pymcp.io.files import FilePath, open_bytes, reading
from pymcp.io.naming import are_row_numbers, best_column, take_names
from pymcp.io.table import Hints
from pymcp.io.table_layout import heads_names
from pymcp.io.tenx import GENE_EXPRESSION, only_genes
from pymcp.messages import InputError, ignoring_warnings, some

_MATRIX = re.compile(r"[^.].*\.mtx(\.gz|\.bz2)?", re.IGNORECASE)
# The words in a companion's name. The more telling come first.
_COMPANIONS = {
    "genes_file": "features genes feature gene genenames rows rownames var".split(),
    "samples_file": "barcodes cells samples barcode cell cols colnames obs".split(),
}
_ENDINGS = frozenset("tsv csv txt gz bz2".split())
_HEADING_WORD = re.compile(r"gene|feature|cell|barcode|sample|well|index|^bc$", re.IGNORECASE)
_TENX_COLUMNS = ("gene_ids", "gene_symbols", "feature_types")


def _matrices(folder: Path, pattern: str = "*") -> list[Path]:
    return sorted(file for file in folder.glob(pattern) if _MATRIX.fullmatch(file.name))


def _find_matrix(folder: Path) -> Path:
    # Old versions of Cell Ranger put the files one folder further down.
    matrices = _matrices(folder) or _matrices(folder, "*/*")
    # STARsolo puts other counts beside its main matrix.
    matrices = [file for file in matrices if "matrix.mtx" in file.name] or matrices
    if not matrices:
        raise InputError("this folder is no zarr store, and holds no Matrix Market file (.mtx)")
    if len(matrices) > 1:
        raise InputError(f"this folder holds several matrices; name one of {some(matrices)}")
    return matrices[0]


def _words(file: Path) -> list[str]:
    return [word for word in re.split(r"[\W_]+", file.name.lower()) if word not in _ENDINGS]


def _shared_words(file: Path, other: Path) -> int:
    pairs = zip(_words(file), _words(other), strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))


def _best_companions(matrix: Path, option: str, *new_files: Path) -> list[Path]:
    """Give the files whose names start most like the matrix's, and then say what they list."""
    matrices = _matrices(matrix.parent)
    ranked = []
    for file in sorted({*matrix.parent.iterdir(), *new_files}):
        shared = _shared_words(file, matrix)
        rest = _words(file)[shared:]
        telling = [place for place, word in enumerate(_COMPANIONS[option]) if word in rest]
        if not telling or file in matrices or file.name.startswith(".") or file.is_dir():
            continue
        if all(_shared_words(file, other) <= shared for other in matrices):  # Or it is another's.
            ranked.append(((-shared, len(rest), telling[0]), file))
    best = min((rank for rank, _ in ranked), default=None)
    return [file for rank, file in ranked if rank == best]


def files_read(path: Path, new_file: Path) -> list[Path]:
    """List the matrices at a path and their companions, as they would be beside a new file."""
    matrices = (_matrices(path) or _matrices(path, "*/*")) if path.is_dir() else [path]
    files = list(matrices)
    for matrix in matrices:
        is_beside = new_file.parent.is_dir() and new_file.parent.samefile(matrix.parent)
        added = [matrix.parent / new_file.name] if is_beside else []
        for option in _COMPANIONS:
            files += _best_companions(matrix, option, *added)
    return files


def _find_companion(matrix: Path, option: str) -> Path:
    if not (files := _best_companions(matrix, option)):
        kind = option.removesuffix("_file")
        raise InputError(f"no file beside the matrix names its {kind}; give one as `{option}`")
    if any(_words(file) != _words(files[0]) for file in files):
        raise InputError(f"set `{option}` to one of {some(file.name for file in files)}")
    return files[0]


def _is_heading(cell: str) -> bool:
    if re.search(r"\d", cell):
        return cell == "V1"
    return heads_names(cell) or _HEADING_WORD.search(cell) is not None


def _read_columns(path: FilePath, shape: tuple[int, int], usual: tuple[str, ...]) -> Annotations:
    """Read a matrix's companion. Without a header, its first columns are the ``usual`` ones."""
    with reading(path) as file, open_table(file) as stream:
        lines = [line for line in stream if line.strip(",; \t\n")]
        separator = "\t" if lines and "\t" in lines[0] else find_separator(lines)
    if separator == "|" or (separator == SPACES and '"' not in lines[0]):  # These occur in names.
        separator = "\t"
    rows = [split_line(line, separator) for line in lines]
    width = max(map(len, rows))
    headings = [*usual, *(f"column {place + 1}" for place in range(len(usual), width))][:width]
    if len(rows) - 1 in shape and _is_heading(rows[0][0]):
        first = rows.pop(0)
        headings = [""] * (width - len(first)) + first
    columns = {
        heading or f"column {place + 1}": as_names(
            row[place] if place < len(row) else "" for row in rows
        )
        for place, heading in enumerate(headings)
    }
    if len(columns) > 1 and are_row_numbers(next(iter(columns.values()))):
        del columns[next(iter(columns))]
    return columns


def _name_genes(columns: Annotations, gene_names: str | None) -> tuple[Names, Annotations]:
    symbols = columns.get("gene_symbols")
    if symbols is not None and 2 * len(set(symbols) - {""}) <= sum(symbols != ""):
        columns["feature_types"] = columns.pop("gene_symbols")  # Few words: these are kinds.
    return take_names(columns, gene_names or best_column(columns) or next(iter(columns)))


def _parse(text: Any) -> Any:
    from scipy.io import mmread

    # SciPy warns that the result's class will change; either will do.
    with ignoring_warnings(DeprecationWarning):
        return mmread(text)


def _read_header(stream: IO[bytes]) -> tuple[bytes, list[int]]:
    """Give the first line, and the rows, columns and any number of entries."""
    banner = stream.readline()
    sizes = next((line for line in stream if line.strip() and not line.startswith(b"%")), b"")
    if len(sizes.split()) < 2:
        raise ValueError("it doesn't say how large the matrix is")
    return banner, [int(size) for size in sizes.split()]


def _read_values(path: Path, *, genes_in_rows: bool) -> Any:
    """Give genes × samples. A long list of entries is read a piece at a time."""
    at_once = workspace().values_at_once // 2
    with open_bytes(path) as stream:
        banner, (*shape, n_entries) = _read_header(stream)
        if len(shape) < 2 or n_entries <= at_once or b"general" not in banner.lower():
            stream.seek(0)
            values = _parse(stream)
            return as_gene_rows(values if genes_in_rows else values.T)
        sizes = [run.stop - run.start for run in split(n_entries, at_once)]
        lines = filter(bytes.strip, stream)

        def read(number: int) -> Any:
            text = io.BytesIO()
            text.write(banner + b"%d %d %d\n" % (*shape, sizes[number]))
            text.writelines(lines if number == len(sizes) - 1 else islice(lines, sizes[number]))
            text.seek(0)
            piece = _parse(text)
            return (piece if genes_in_rows else piece.T).tocsr()

        n_genes, n_samples = shape if genes_in_rows else shape[::-1]
        dtype = np.int64 if b"integer" in banner.lower() else np.float64
        return read_pieces(read, sizes, (n_genes, n_samples), dtype, serial=True)


def read_matrix_market(
    path: Path, hints: Hints, genes_file: FilePath | None, samples_file: FilePath | None
) -> Expression:
    """Read a matrix file, or the one in a folder. Its companions' lengths say which way it lies."""
    matrix = _find_matrix(path) if path.is_dir() else path
    genes_file = genes_file or _find_companion(matrix, "genes_file")
    samples_file = samples_file or _find_companion(matrix, "samples_file")
    with open_bytes(matrix) as stream:
        n_rows, n_columns, *_ = _read_header(stream)[1]
    shape = n_rows, n_columns
    of_genes = _read_columns(genes_file, shape, _TENX_COLUMNS)
    genes, of_genes = _name_genes(of_genes, hints.gene_names)
    of_samples = _read_columns(samples_file, shape, ())
    samples = of_samples.pop(next(iter(of_samples)))
    if sorted(shape) != sorted([len(genes), len(samples)]):
        raise InputError(
            f"the matrix is {shape[0]:,} × {shape[1]:,}, but "
            f"{Path(genes_file).name} names {len(genes):,} genes and {Path(samples_file).name} "
            f"{len(samples):,} samples; `genes_file` and `samples_file` choose other files"
        )
    axis = "rows" if shape[0] == len(genes) else "columns"
    if len(genes) == len(samples):
        is_from_tenx = "barcodes.tsv" in Path(samples_file).name and "matrix.mtx" in matrix.name
        if hints.genes_in is None and not is_from_tenx:
            raise InputError("the matrix is square; say which way it lies with `genes_in`")
        axis = hints.genes_in or axis
    values = _read_values(matrix, genes_in_rows=axis == "rows")
    expression = Expression(values, genes, samples, of_genes, of_samples)
    for column in of_genes.values():
        if GENE_EXPRESSION in column:  # Other programs put biotypes where 10x has these kinds.
            expression = only_genes(expression, column)
            break
    return expression if hints.genes_in in (None, axis) else expression.turned()
