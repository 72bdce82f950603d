"""A SciPy sparse matrix of counts as one column, so that it is batched and sampled as any other is."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from tablebayes.base.arrays import Codes, Floats, Positions
from tablebayes.base.errors import TableBayesError
from tablebayes.base.limits import MOST_CATEGORIES

SPARSE_COLUMN = "sparse counts"
ENTRY = np.dtype([("column", "<i4"), ("count", "<f8")])


class SparseRows(NamedTuple):
    starts: Positions  # of each row's entries, and then their end
    columns: Codes
    counts: Floats
    width: int


def packed(matrix: Any) -> pl.Series:
    """Return each row's entries as bytes. A last entry holds the matrix's width, and a count of 0."""
    if matrix.ndim != 2 or matrix.shape[1] > MOST_CATEGORIES:
        raise TableBayesError(
            f"the sparse matrix has shape {matrix.shape}; give rows of at most {MOST_CATEGORIES:,} columns"
        )
    matrix = matrix.tocsr(copy=True)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    if not np.all((matrix.data > 0) & (matrix.data < np.inf)):
        raise TableBayesError(
            "a sparse matrix is read as counts of terms, and this one has negative, infinite or NaN values; "
            "for a table of numbers, convert it with .toarray()"
        )
    entries = np.empty(matrix.nnz + matrix.shape[0], ENTRY)
    entries["column"] = np.insert(matrix.indices, matrix.indptr[1:], matrix.shape[1])
    entries["count"] = np.insert(matrix.data, matrix.indptr[1:], 0)
    content, starts = entries.tobytes(), (matrix.indptr + np.arange(len(matrix.indptr))) * ENTRY.itemsize
    return pl.Series(SPARSE_COLUMN, [content[start:end] for start, end in pairwise(starts.tolist())], pl.Binary)


def unpacked(column: pl.Series) -> SparseRows:
    if column.dtype != pl.Binary or column.null_count():
        raise TableBayesError("the model was fitted on sparse counts; give a sparse matrix with the same columns")
    entries = np.frombuffer(b"".join(column.to_list()), ENTRY)
    is_count = entries["count"] > 0
    ends = np.flatnonzero(~is_count)
    width = int(entries["column"][-1]) if len(ends) else 0
    starts = np.append(0, ends - np.arange(len(ends)))
    return SparseRows(starts, entries["column"][is_count], entries["count"][is_count], width)
