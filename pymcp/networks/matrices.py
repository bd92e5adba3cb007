"""Making a `Network` from scores that come from elsewhere."""

from collections import Counter
from typing import Any

import numpy as np

from pymcp.data.bands import Matrix, each_band, is_on_disk
from pymcp.data.expression import is_sparse
from pymcp.data.names import Names, as_names, numbered, positions
from pymcp.data.tiles import grid
from pymcp.machine import check_room
from pymcp.messages import InputError, some
from pymcp.networks.network import Network
from pymcp.networks.sparse import sparse_matrices, stored_pairs


def _even_out(scores: Matrix) -> bool:
    """Say whether a matrix is symmetric but for rounding, and if so make it exactly so."""
    rounded = []
    for tile in grid(scores.shape, 256, 256, lower=True):
        block, image = scores[tile], scores[tile.columns, tile.rows].T
        if not np.array_equal(block, image):
            if not np.allclose(block, image, rtol=1e-6, atol=1e-12):
                return False
            rounded.append(tile)
    for rows, columns in rounded:
        scores[rows, columns] = np.maximum(scores[rows, columns], scores[columns, rows].T)
        scores[columns, rows] = scores[rows, columns].T
    return True


def _aligned(scores: Any, sources: Names, targets: Names) -> tuple[Any, Names]:
    """Put the columns in the order of the rows, if they are the same genes."""
    for names in (sources, targets):
        if repeated := [name for name, count in Counter(names).items() if count > 1]:
            raise InputError(f"the matrix names a gene twice: {some(repeated)}")
    if set(sources) != set(targets) or np.array_equal(sources, targets):
        return scores, targets
    if not is_sparse(scores):
        check_room(scores.nbytes, "putting this matrix in order")
    return scores[:, positions(sources, targets)], sources


def network_from_sparse(values: Any, sources: Names, targets: Names) -> Network:
    """Take a sparse matrix's stored values as the edges."""
    scores, targets = _aligned(values, sources, targets)
    scores = scores.tocsr()
    if not np.isfinite(scores.data).all():
        raise InputError("the matrix has missing or infinite values")
    is_symmetric = np.array_equal(sources, targets) and not (scores != scores.T).nnz
    values = {"scores": scores.data}
    held = sparse_matrices(scores.shape, stored_pairs(scores), values, mirror=is_symmetric)
    return Network(sources=sources, targets=targets, directed=not is_symmetric, **held)


def _in_memory(on_disk: Any, dtype: Any) -> Any:
    check_room(on_disk.size * np.dtype(dtype).itemsize, "this matrix")
    values = np.empty(on_disk.shape, dtype)
    for band in each_band(on_disk):
        values[band] = on_disk[band]
    return values


def network_from_matrix(
    values: Any,
    sources: Names | None,
    targets: Names | None,
    dtype: Any = np.float32,
    copy: bool | None = True,
) -> Network:
    """Validate a matrix, which is undirected if it is symmetric. ``copy=None`` may take it over."""
    if is_sparse(values):
        check_room(values.shape[0] * values.shape[1] * 12, "every pair of this matrix")
    elif is_on_disk(values):
        values, copy = _in_memory(values, dtype), None
    elif isinstance(values, np.ndarray) and (copy or values.dtype != dtype):
        check_room(values.size * np.dtype(dtype).itemsize, "this matrix")
    try:
        scores = np.array(values.toarray() if is_sparse(values) else values, dtype, copy=copy)
    except (TypeError, ValueError) as error:
        raise InputError(f"the scores must be a matrix of numbers: {error}") from error
    if scores.ndim != 2 or not scores.size:
        raise InputError(f"the scores must be a matrix, but have shape {scores.shape}")
    if sources is None or targets is None:
        if scores.shape[0] != scores.shape[1]:
            raise InputError("a matrix that isn't square needs gene names on its rows and columns")
        sources = targets = next(
            names for names in (sources, targets, numbered(len(scores))) if names is not None
        )
    scores, targets = _aligned(scores, sources, targets)
    square = np.array_equal(sources, targets)
    network = Network(scores, sources, targets, directed=True)
    own = network.self_pairs()
    scores[own] = np.where(np.isfinite(scores[own]), scores[own], 0)  # These are never scored.
    if not (np.isfinite(scores.min()) and np.isfinite(scores.max())):
        row, column = np.unravel_index(np.argmin(np.isfinite(scores)), scores.shape)
        raise InputError(
            f"the matrix has a missing or infinite value for {sources[row]!r} and "
            f"{targets[column]!r}"
        )
    directed = not (square and _even_out(scores))
    if not directed and scores.flags.f_contiguous:
        scores = scores.T  # As R and pandas store it; turning it over then saves a copy.
    return Network(np.ascontiguousarray(scores), sources, targets, directed)


def as_network(scores: Any, dtype: Any = np.float32) -> Network:
    """Take a `Network`, a DataFrame of sources × targets, or a square array."""
    if isinstance(scores, Network):
        return scores
    if hasattr(scores, "columns"):
        return network_from_matrix(scores, as_names(scores.index), as_names(scores.columns), dtype)
    return network_from_matrix(scores, None, None, dtype)
