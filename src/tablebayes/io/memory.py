"""Tables already in memory: pandas, Polars, Arrow, NumPy and plain Python."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from tablebayes.base.errors import TableBayesError, quoted
from tablebayes.io.batch import Batch
from tablebayes.io.options import ReadOptions
from tablebayes.io.profile import ColumnProfile, profile_column
from tablebayes.io.schema import Schema
from tablebayes.io.series import all_to_series, comes_from
from tablebayes.io.source import Source, numbered_names
from tablebayes.io.sparse import SPARSE_COLUMN, packed

# Enough rows that Python's work per column is lost in the kernels', few enough to stay in cache.
MATRIX_CELLS, FRAME_CELLS = 2_000_000, 10_000_000
BATCH_ROWS = (12_500, 100_000)


class MemoryTable(NamedTuple):
    rows: Batch
    has_names: bool = True
    categorical: Iterable[str] = ()


class MemorySource(Source):
    def __init__(self, data: Any, options: ReadOptions) -> None:
        self.rows, self.has_names, categorical = _as_frame(data)
        self.names, self.height = list(self.rows.columns), self.rows.height
        self.options, self.categorical = options, frozenset(categorical)
        self.is_matrix = self.rows.matrix is not None

    def dtype(self, name: str) -> pl.DataType:
        return self.rows.dtype(name)

    def read(self, names: Sequence[str]) -> Iterator[Batch]:
        rows = self.rows.renamed({name: name for name in names})
        cells = FRAME_CELLS if rows.matrix is None else MATRIX_CELLS
        height = min(max(cells // max(1, len(self.names)), BATCH_ROWS[0]), BATCH_ROWS[1])
        return (self.converting(rows.slice(start, height)) for start in range(0, max(1, rows.height), height))

    def profile(self, names: Sequence[str], given: Schema, keep_copy: bool = False) -> dict[str, ColumnProfile]:
        return {name: profile_column(self.rows.raw(name), given) for name in names}


def only_row(data: Any) -> dict[str, Any] | None:
    """Return the cells of a pandas or Polars frame that has one row, or None for any other data."""
    if isinstance(data, pl.DataFrame):
        return data.row(0, named=True) if data.height == 1 else None
    if not _is_pandas_frame(data) or len(data) != 1:
        return None
    row = dict(zip(map(str, data.columns.tolist()), data.to_numpy(object)[0].tolist(), strict=True))
    return row if len(row) == len(data.columns) else None


def _is_pandas_frame(data: Any) -> bool:
    return comes_from(data, "pandas") and hasattr(data, "columns")


def _as_frame(data: Any) -> MemoryTable:
    if isinstance(data, pl.DataFrame):
        return _from_columns((series.name, series) for series in data)
    if _is_pandas_frame(data):
        categorical = [str(name) for name, dtype in data.dtypes.items() if dtype.name == "category"]
        return _from_columns(data.items(), categorical)
    if comes_from(data, "pyarrow") and hasattr(data, "column_names"):
        return _from_columns(zip(data.column_names, data.columns, strict=True))
    if isinstance(data, Mapping):
        return _from_columns(data.items())
    if isinstance(data, Sequence) and data and all(isinstance(row, Mapping) for row in data):
        names = dict.fromkeys(name for row in data for name in row)
        return _from_columns((name, [row.get(name) for row in data]) for name in names)
    if comes_from(data, "scipy"):
        return MemoryTable(Batch(data.shape[0], {SPARSE_COLUMN: packed(data)}))
    if hasattr(data, "__array__"):
        return _from_array(np.asanyarray(data))
    if isinstance(data, list | tuple):
        return _from_array(np.array(data, dtype=object))
    raise TableBayesError(
        f"cannot read a {type(data).__name__} as a table; give a path, a frame, a 2-D array or a dict of columns"
    )


def _from_array(array: Any) -> MemoryTable:
    if array.dtype.names:
        return _from_columns((name, array[name]) for name in array.dtype.names)
    if array.ndim != 2:
        raise TableBayesError(
            f"the data has shape {array.shape}, but a table has rows and columns of equal length; "
            "for one column use .reshape(-1, 1), and for one row .reshape(1, -1)"
        )
    names = numbered_names(array.shape[1])
    if array.dtype.kind in "fiu" and not np.ma.isMaskedArray(array):
        positions = {name: position for position, name in enumerate(names)}
        return MemoryTable(Batch(len(array), positions, np.asarray(array)), has_names=False)
    return _from_columns(zip(names, array.T, strict=True), has_names=False)


def _from_columns(
    columns: Iterable[tuple[object, Any]], categorical: Iterable[str] = (), has_names: bool = True
) -> MemoryTable:
    series = all_to_series([(str(name), column) for name, column in columns])
    if repeated := [name for name, count in Counter(s.name for s in series).items() if count > 1]:
        raise TableBayesError(f"more than one column is named {quoted(repeated)}; rename them")
    heights = {len(column) for column in series}
    if len(heights) > 1:
        raise TableBayesError(f"the columns have from {min(heights)} to {max(heights)} rows; make them equal")
    rows = Batch(max(heights, default=0), {column.name: column for column in series})
    return MemoryTable(rows, has_names, categorical)
