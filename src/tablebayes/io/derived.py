"""Sources made from other sources: with columns given apart, or with names given to unnamed columns."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import polars as pl

from tablebayes.base.errors import TableBayesError
from tablebayes.base.kinds import Kind
from tablebayes.io.batch import Batch
from tablebayes.io.convert import kind_of_dtype
from tablebayes.io.source import Source


class WithColumn(Source):
    """A source and one more column, such as labels or weights that came as an array."""

    def __init__(self, source: Source, column: pl.Series, what: str) -> None:
        self.source, self.column, self.what = source, column, what
        self.names = [*source.names, column.name]
        self.has_names, self.categorical, self.options = source.has_names, source.categorical, source.options

    @property
    def notes(self) -> Sequence[str]:  # type: ignore[override]
        return self.source.notes

    def kinds(self, names: Sequence[str]) -> dict[str, Kind | None]:
        kinds = {self.column.name: kind_of_dtype(self.column.dtype), **self.source.kinds(self._own(names))}
        return {name: kinds[name] for name in names}

    def mend_slips(self, names: Sequence[str]) -> None:
        self.source.mend_slips(self._own(names))

    def read(self, names: Sequence[str]) -> Iterator[Batch]:
        rows = 0
        # With no column of its own to read, a file would not know how many rows it has.
        for batch in self.source.read(self._own(names) or self.source.names[:1]):
            part = self.column.slice(rows, batch.height)
            rows += batch.height
            if len(part) == batch.height:
                yield replace(batch, columns={**batch.columns, part.name: part})
        if rows != len(self.column):
            raise TableBayesError(
                f"the data has {rows:,} rows but there are {len(self.column):,} {self.what}; give one per row"
            )

    def _own(self, names: Sequence[str]) -> list[str]:
        return [name for name in names if name != self.column.name]


class Renamed(Source):
    """A source whose columns had no names, with names given in order."""

    def __init__(self, source: Source, names: Sequence[str]) -> None:
        self.source, self.names, self.options = source, names, source.options
        self.spellings = dict(zip(names, source.names, strict=True))

    @property
    def notes(self) -> Sequence[str]:  # type: ignore[override]
        return self.source.notes

    def kinds(self, names: Sequence[str]) -> dict[str, Kind | None]:
        kinds = self.source.kinds([self.spellings[name] for name in names])
        return {name: kinds[self.spellings[name]] for name in names}

    def mend_slips(self, names: Sequence[str]) -> None:
        self.source.mend_slips([self.spellings[name] for name in names])

    def read(self, names: Sequence[str]) -> Iterator[Batch]:
        spellings = {name: self.spellings[name] for name in names}
        return (batch.renamed(spellings) for batch in self.source.read(list(spellings.values())))
