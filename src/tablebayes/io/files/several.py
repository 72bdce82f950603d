"""Several files with the same columns, as one table."""

import re
from collections.abc import Iterator, Mapping, Sequence

import polars as pl

from tablebayes.base.errors import TableBayesError, quoted
from tablebayes.base.folding import find_name
from tablebayes.io.numbers import with_commas
from tablebayes.io.schema import TextStyle
from tablebayes.io.spool import as_dtype, common_dtype
from tablebayes.io.table import Block, Table

INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")


class Partitioned(Table):
    """A file, and the columns that the names of its folders hold."""

    def __init__(self, table: Table, values: Mapping[str, str | None]) -> None:
        self.table, self.label, self.style, self.has_names = table, table.label, table.style, table.has_names
        self.categorical, self.guesses = table.categorical, table.guesses
        self.values = {
            name: pl.Series([int(text) if text and INTEGER.fullmatch(text) else text])
            for name, text in values.items()
            if name not in table.dtypes
        }
        self.dtypes = table.dtypes | {name: value.dtype for name, value in self.values.items()}

    def blocks(self, names: Sequence[str]) -> Iterator[Block]:
        # With no column of its own to read, a file would not know how many rows it has.
        for block in self.table.blocks([name for name in names if name not in self.values] or list(self.dtypes)[:1]):
            added = [value.new_from_index(0, block.frame.height).alias(name) for name, value in self.values.items()]
            yield block._replace(frame=block.frame.hstack(added))
        self.skipped = self.table.skipped


class Concatenated(Table):
    """Tables read one after another. Each has its own encoding, separator and order of columns."""

    def __init__(self, tables: Sequence[Table], decimal: str | None) -> None:
        first, self.decimal = tables[0], decimal
        self.parts = [(table, _spellings(first, table)) for table in tables]
        self.label = f"each of the {len(tables):,} files"
        self.dtypes = {name: common_dtype({t.dtypes[own[name]] for t, own in self.parts}) for name in first.dtypes}
        self.has_names, self.categorical, self.weight = first.has_names, first.categorical, first.weight
        self.guesses = [guess for table in tables for guess in table.guesses]
        self.style = TextStyle(
            is_untyped=any(table.style.is_untyped for table in tables),
            points_are_plain=all(table.style.points_are_plain for table in tables),
            # Any separator but the comma leaves more numbers open.
            separator=max((table.style.separator for table in tables), key=lambda text: text not in (None, ",")),
            declared=first.style.declared,
        )

    def blocks(self, names: Sequence[str]) -> Iterator[Block]:
        for done, (table, own) in enumerate(self.parts):
            for frame, share, bad_rows in table.blocks([own[name] for name in names]):
                columns = {name: self._alike(frame[own[name]], self.dtypes[name]) for name in names}
                yield Block(pl.DataFrame(columns), (done + (share or 0)) / len(self.parts), bad_rows)
        self.skipped = [note for table, _ in self.parts for note in table.skipped]

    def _alike(self, column: pl.Series, dtype: pl.DataType) -> pl.Series:
        alike = as_dtype(column, dtype)
        return with_commas(alike) if self.decimal == "," and column.dtype.is_numeric() and dtype == pl.String else alike


def _spellings(first: Table, table: Table) -> dict[str, str]:
    """Return the table's own name for each of the first one's columns."""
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
