"""Sources made from other sources."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import polars as pl

from tablebayes.base.errors import TableBayesError
from tablebayes.io.batch import Batch
from tablebayes.io.convert import kind_of_dtype
from tablebayes.io.schema import Schema
from tablebayes.io.source import Source


class DerivedSource(Source):
    """A source that starts with another's names, options and schema."""

    def __init__(self, origin: Source) -> None:
        self.origin, self.names, self.has_names = origin, origin.names, origin.has_names
        self.categorical, self.style, self.options = origin.categorical, origin.style, origin.options
        self.remembered, self.schema = origin.remembered, origin.schema
        self.bad_rows = origin.bad_rows

    @property
    def notes(self) -> Sequence[str]:
        return list(dict.fromkeys([*self.origin.notes, *self.schema.notes]))

    @property
    def skipped(self) -> Sequence[str]:
        return self.origin.skipped


class WithColumn(DerivedSource):
    """A source and one more column, such as labels or weights that came as an array."""

    def __init__(self, origin: Source, column: pl.Series, what: str) -> None:
        super().__init__(origin)
        self.column, self.what, self.names = column, what, [*origin.names, column.name]
        own = self.given(column.name, kind_of_dtype(column.dtype))
        self.schema = replace(origin.schema, columns={**origin.schema.columns, column.name: own})

    def dtype(self, name: str) -> pl.DataType:
        return self.column.dtype if name == self.column.name else self.origin.dtype(name)

    def read(self, names: Sequence[str]) -> Iterator[Batch]:
        rows = 0
        # With no column of its own to read, a file would not know how many rows it has.
        for batch in self.origin.read([name for name in names if name != self.column.name] or self.names[:1]):
            part = self.column.slice(rows, batch.height)
            rows += batch.height
            if len(part) == batch.height:
                yield self.converting(replace(batch, columns={**batch.columns, part.name: part}))
        if rows != len(self.column):
            raise TableBayesError(
                f"the data has {rows:,} rows but there are {len(self.column):,} {self.what}; give one per row"
            )


class Renamed(DerivedSource):
    """A source whose columns had no names, with names given in order."""

    def __init__(self, origin: Source, names: Sequence[str]) -> None:
        super().__init__(origin)
        self.names, self.has_names, self.schema = names, True, Schema()
        self.is_matrix = origin.is_matrix
        self.spellings = dict(zip(names, origin.names, strict=True))

    def dtype(self, name: str) -> pl.DataType:
        return self.origin.dtype(self.spellings[name])

    def read(self, names: Sequence[str]) -> Iterator[Batch]:
        for batch in self.origin.read([self.spellings[name] for name in names]):
            columns = {name: batch.columns[self.spellings[name]] for name in names}
            columns = {name: own if isinstance(own, int) else own.alias(name) for name, own in columns.items()}
            yield self.converting(replace(batch, columns=columns))


class RowsOf(DerivedSource):
    """Some rows of a source, held in memory."""

    def __init__(self, origin: Source, rows: Batch) -> None:
        super().__init__(origin)
        self.rows, self.names = rows, list(rows.columns)

    def dtype(self, name: str) -> pl.DataType:
        return self.rows.dtype(name)

    def read(self, names: Sequence[str]) -> Iterator[Batch]:
        yield self.rows
