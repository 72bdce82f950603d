"""Several files with the same columns, as one table."""

from collections.abc import Iterator, Sequence

import polars as pl

from tablebayes.base.errors import TableBayesError, quoted
from tablebayes.base.folding import find_name
from tablebayes.io.numbers import with_commas
from tablebayes.io.schema import TextStyle
from tablebayes.io.spool import as_dtype, common_dtype
from tablebayes.io.table import Block, Table


class Several(Table):
    """Each file has its own encoding, separator and order of columns."""

    def __init__(self, tables: Sequence[Table], decimal: str | None) -> None:
        first, self.decimal = tables[0], decimal
        self.parts = [(table, _spellings(first, table)) for table in tables]
        self.label = f"each of the {len(tables):,} files"
        self.dtypes = {name: common_dtype({t.dtypes[own[name]] for t, own in self.parts}) for name in first.dtypes}
        self.has_names, self.categorical = first.has_names, first.categorical
        self.style = TextStyle(
            is_untyped=any(table.style.is_untyped for table in tables),
            points_are_plain=all(table.style.points_are_plain for table in tables),
            commas_are_thousands=all(table.style.commas_are_thousands for table in tables),
            declared=first.style.declared,
        )

    @property
    def notes(self) -> Sequence[str]:  # type: ignore[override]
        return [note for table, _ in self.parts for note in table.notes]

    def blocks(self, names: Sequence[str]) -> Iterator[Block]:
        for done, (table, own) in enumerate(self.parts):
            for frame, share in table.blocks([own[name] for name in names]):
                columns = [self._alike(frame[own[name]].alias(name)) for name in names]
                yield Block(pl.DataFrame(columns), (done + (share or 0)) / len(self.parts))

    def _alike(self, column: pl.Series) -> pl.Series:
        alike = as_dtype(column, self.dtypes[column.name])
        is_respelt = self.decimal == "," and column.dtype.is_numeric() and alike.dtype == pl.String
        return with_commas(alike) if is_respelt else alike


def _spellings(first: Table, table: Table) -> dict[str, str]:
    """The table's own name for each of the first one's columns."""
    found = {name: find_name(name, table.dtypes) or "" for name in first.dtypes}
    if absent := [name for name, own in found.items() if own not in table.dtypes]:
        first, table = table, first
    else:
        absent = sorted(set(table.dtypes) - set(found.values()))
    if absent:
        raise TableBayesError(
            f"{table.label} has the column {quoted(absent)} and {first.label} does not; give files with equal columns"
        )
    return found
