"""Short stand-ins for large inputs, by which a checkpoint knows its job."""

from typing import Any

import numpy as np
import xxhash

from pymcp.data.bands import each_band, split
from pymcp.data.expression import Expression
from pymcp.data.gene_rows import is_sparse, per_gene
from pymcp.preparation.cleaning import read_size_factors
from pymcp.settings.inputs import Preparing


def digest_of(*arrays: Any) -> str:
    digest = xxhash.xxh3_128()
    for array in arrays:
        if array.dtype == object:
            digest.update("\0".join(array).encode())
            continue
        flat = np.ascontiguousarray(array).reshape(-1)
        for part in each_band(flat, chosen=split(len(flat), 1 << 22)):
            digest.update(flat[part].data)
    return digest.hexdigest()


def _gene_digests(rows: Any, _: slice) -> Any:
    """Give one for each gene, so that it doesn't matter how nodes share the genes."""
    if is_sparse(rows):
        entries = np.column_stack([rows.data.astype(np.float64), rows.indices])
        rows = np.split(entries, rows.indptr[1:-1])
    return np.array([xxhash.xxh3_64_intdigest(row.tobytes()) for row in rows], np.uint64)


def input_digest(expression: Expression, settings: Preparing) -> str:
    """Describe the values as they were read. Normalised ones round by the number of nodes."""
    parts = [per_gene("Checking", expression.by_gene, _gene_digests), expression.genes]
    if settings.size_factors is not None and settings.normalize != "never":
        parts.append(read_size_factors(settings.size_factors, expression))
    return digest_of(*parts)
