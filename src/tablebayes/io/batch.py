"""Some rows of a table, converted to arrays only when a column is asked for.

Only methods of single Series that stay off Polars' thread pool are used here and for data in memory.
That pool does not survive a fork, and a model must.
"""

from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tablebayes.base.arrays import Codes, Floats, Hashes, Positions
from tablebayes.base.kinds import Kind, Value, is_blank
from tablebayes.io.convert import Converted, as_numbers, convert
from tablebayes.io.distinct import distinct, hashes_of
from tablebayes.io.pool import taken
from tablebayes.io.schema import NO_PATTERN

LARGE_BATCH = 32 << 20  # bytes


class Coded(NamedTuple):
    """A column as `values[codes]`. None is missing, and a value may be listed more than once."""

    codes: Codes
    values: list[Value | None]


@dataclass(frozen=True, eq=False)
class Batch:
    height: int
    columns: Mapping[str, pl.Series | int]  # a number is a column of `matrix`
    matrix: NDArray[Any] | None = None  # a NumPy table of numbers, which kernels read in place
    start: int = 0  # where the first row stands in the source
    convert: Callable[[pl.Series, Kind], Converted] = convert  # a source's applies its schema
    unreadable: dict[str, int] = field(default_factory=dict, init=False)  # in the columns converted so far
    _parsed: dict[tuple[str, Kind], Converted] = field(default_factory=dict, init=False)
    _distinct: dict[str, tuple[Codes, pl.Series]] = field(default_factory=dict, init=False)
    _hashes: dict[str, Hashes] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, frame: pl.DataFrame, start: int = 0) -> Self:
        return cls(frame.height, {series.name: series for series in frame}, start=start)

    def dtype(self, name: str) -> pl.DataType:
        column = self.columns[name]
        return column.dtype if isinstance(column, pl.Series) else pl.Float64()

    def raw(self, name: str) -> pl.Series:
        """Return a column as it came."""
        column = self.columns[name]
        if isinstance(column, pl.Series):
            return column.alias(column.name + NO_PATTERN) if column.name.endswith("$") else column
        assert self.matrix is not None
        return pl.Series(name, np.ascontiguousarray(self.matrix[:, column]))

    def hashes(self, name: str) -> Hashes:
        """Return a hash of each cell as it came. They are kept, since several searches compare a sample's rows."""
        if name not in self._hashes:
            self._hashes[name] = hashes_of(self.raw(name))
        return self._hashes[name]

    def numbers(self, name: str, kind: Kind) -> Floats:
        """Return an ordered column on the scale of its cuts. NaN is missing or unreadable."""
        series, unreadable = converted = self._parsed.get((name, kind)) or self.convert(self.raw(name), kind)
        if self.dtype(name) == pl.String:  # reading text is slow, and several steps may ask for the same column
            self._parsed[name, kind] = converted
        self.unreadable[name] = len(unreadable)
        return as_numbers(series)

    def number_blocks(self, kinds: Mapping[str, Kind]) -> Iterator[tuple[Floats, dict[str, int]]]:
        """Yield `numbers` for many columns, as blocks of rows × columns, each with its columns' positions."""
        in_matrix = {}
        for name, kind in kinds.items():
            column = self.columns[name]
            if isinstance(column, int) and kind is Kind.NUMBER:
                in_matrix[name] = column
            else:
                yield self.numbers(name, kind)[:, None], {name: 0}
        if in_matrix and self.matrix is not None:
            first, last = min(in_matrix.values()), max(in_matrix.values())
            block = np.asarray(self.matrix[:, first : last + 1], np.float64)
            yield block, {name: column - first for name, column in in_matrix.items()}

    def coded(self, name: str, kind: Kind, known: Container[Value] = ()) -> Coded:
        """Return a column as categories. Only its distinct values are converted.

        A text among `known`, the model's categories, stays itself even if it is a spelling of missing.
        """
        if name not in self._distinct:  # several steps ask for a sample's categories
            self._distinct[name] = distinct(self.raw(name))
        codes, examples = self._distinct[name]
        series, unreadable = self.convert(examples, kind)
        self.unreadable[name] = int(np.isin(codes, unreadable).sum()) if len(unreadable) else 0
        values = [None if is_blank(value) else value for value in series.to_list()]
        if known and examples.dtype == pl.String and series.null_count() > examples.null_count():
            texts = (text and text.strip() for text in examples.to_list())
            values = [text if v is None and text in known else v for text, v in zip(texts, values, strict=True)]
        return Coded(codes, values)

    def renamed(self, spellings: Mapping[str, str]) -> Self:
        """Keep just the columns `spellings.values()`, under the names `spellings.keys()`."""
        return replace(self, columns={name: self.columns[own] for name, own in spellings.items()})

    def slice(self, start: int, height: int) -> Self:
        height = min(height, self.height - start)
        columns = self._each(lambda series: series.slice(start, height))
        matrix = None if self.matrix is None else self.matrix[start : start + height]
        return replace(self, height=height, columns=columns, matrix=matrix, start=self.start + start)

    def take(self, rows: Positions) -> Self:
        """Keep these rows, given in ascending order."""
        if len(rows) == self.height:
            return self
        positions = rows.astype(np.uint32)
        columns = self._each(lambda series: taken(series, positions))
        matrix = None if self.matrix is None else self.matrix[rows]
        return replace(self, height=len(rows), columns=columns, matrix=matrix)

    def detached(self) -> Self:
        """Return a copy to keep. Strings that were taken point into the buffers of the whole batch until copied."""
        return replace(self, columns=self._each(_copy_strings))

    @classmethod
    def concat(cls, batches: Sequence[Self]) -> Self:
        first = batches[0]
        if len(batches) == 1:
            return first
        columns = {
            name: column if isinstance(column, int) else pl.concat(batch.raw(name) for batch in batches)
            for name, column in first.columns.items()
        }
        matrices = [batch.matrix for batch in batches if batch.matrix is not None]
        matrix = _joined(matrices) if matrices else None
        return replace(first, height=sum(batch.height for batch in batches), columns=columns, matrix=matrix)

    def _each(self, change: Callable[[pl.Series], pl.Series]) -> dict[str, pl.Series | int]:
        return {name: c if isinstance(c, int) else change(self.raw(name)) for name, c in self.columns.items()}


def at_least(rows: int, batches: Iterable[Batch]) -> Iterator[Batch]:
    """Join batches until each has so many rows, or is large."""
    run: list[Batch] = []
    size = 0
    for batch in batches:
        run.append(batch)
        if sum(own.height for own in run) >= rows or (size := size + _size(batch)) >= LARGE_BATCH:
            yield Batch.concat(run)
            run, size = [], 0
    if run:
        yield Batch.concat(run)


def _size(batch: Batch) -> int:
    sizes = (0 if isinstance(own, int) else int(own.estimated_size()) for own in batch.columns.values())
    return sum(max(size, 8 * batch.height) for size in sizes)


def _joined(parts: Sequence[NDArray[Any]]) -> NDArray[Any]:
    """Concatenate arrays, without a copy if they are the slices of one whole array."""
    whole, shape = parts[0].base, (sum(map(len, parts)), parts[0].shape[1])
    if not isinstance(whole, np.ndarray) or (whole.shape, whole.dtype) != (shape, parts[0].dtype):
        return np.concatenate(parts)
    are_its_slices = all(part.base is whole and part.strides == whole.strides for part in parts)
    return whole if are_its_slices else np.concatenate(parts)


def _copy_strings(series: pl.Series) -> pl.Series:
    if series.dtype != pl.String:
        return series
    codes, texts = distinct(series)
    return taken(pl.Series(series.name, texts.to_list(), pl.String), codes)
