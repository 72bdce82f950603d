"""A table as a source. Its rows stream by, and are never all in memory."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from tablebayes.base.errors import TableBayesError
from tablebayes.base.kinds import Kind
from tablebayes.base.threads import in_threads
from tablebayes.io.batch import Batch, at_least
from tablebayes.io.convert import convert
from tablebayes.io.options import ReadOptions
from tablebayes.io.pool import taken
from tablebayes.io.profile import ColumnProfile, Profiled, Profiler, Trait, profile_batch
from tablebayes.io.schema import NO_PATTERN, Schema
from tablebayes.io.source import Source
from tablebayes.io.spool import Spool, Stored
from tablebayes.io.table import Block, Table, Watch

FEW_OTHERS = 0.5  # times the columns that are read


@dataclass
class WorkingCopy:
    """The numbers and numbered values that profiling leaves. They spare later passes the parsing, most of a fit."""

    spool: Spool = field(default_factory=Spool)
    blocks: list[Stored] = field(default_factory=list)
    number_dtypes: dict[str, pl.DataType] = field(default_factory=dict)  # of text that some block holds as numbers

    def has(self, names: Sequence[str], schema: Schema) -> bool:
        """Say whether it serves these columns. Numbers that were kept without their text serve only as numbers."""
        are_numbers = all(schema.of(name).kind is Kind.NUMBER for name in names if name in self.number_dtypes)
        return bool(self.blocks and names) and self.blocks[0].keys() >= set(names) and are_numbers

    def read(self, names: Sequence[str], schema: Schema, n_jobs: int | None) -> Iterator[Block]:
        def column(stored: Stored, name: str) -> pl.Series:
            values, codes = self.spool.get(stored[name])
            values = pl.Series(name + NO_PATTERN, values)
            if name in self.number_dtypes:
                values = convert(values, Kind.NUMBER, schema).series.cast(self.number_dtypes[name])
            return values if codes is None else taken(values, codes)

        frames = in_threads(lambda stored: pl.DataFrame({n: column(stored, n) for n in names}), self.blocks, n_jobs)
        return (Block(frame, number / len(self.blocks)) for number, frame in enumerate(frames, 1))


class StreamedSource(Source):
    """`read` and `map` give the cells as they came. `total` may give a column of numbers as numbers."""

    least_rows = 10_000  # a wide table's blocks are short, and each column of each costs some Python

    def __init__(self, table: Table, options: ReadOptions, watch: Watch) -> None:
        self.table, self.options, self.watch = table, options, watch
        self.names, self.has_names = list(table.dtypes), table.has_names
        self.categorical, self.style, self.weight = table.categorical, table.style, table.weight
        self.bad_rows: set[int] = set()
        self._copy = WorkingCopy()  # a cache, which the copies of this source share

    @property
    def notes(self) -> Sequence[str]:
        return [*self.table.guesses, *self.skipped, *self.schema.notes]

    @property
    def skipped(self) -> Sequence[str]:
        return self.table.skipped

    def dtype(self, name: str) -> pl.DataType:
        return self.table.dtypes[name]

    def read(self, names: Sequence[str]) -> Iterator[Batch]:
        return self._batches(self.table.blocks(names or self.names[:1]), names, "Reading")

    def profile(self, names: Sequence[str], given: Schema, keep_copy: bool = False) -> dict[str, ColumnProfile]:
        keep_copy = keep_copy and self.style.is_untyped
        profiled = list(given.columns) if keep_copy else list(names)
        # An entity is sought among excluded columns too. Keeping a few is cheaper than parsing the file again.
        others = [name for name in self.names if name not in given.columns] if keep_copy else []
        others = others if len(others) <= FEW_OTHERS * len(profiled) else []
        read = profiled + others

        def look(batch: Batch) -> tuple[dict[str, Profiled], Stored]:
            found = {name: profile_batch(batch.raw(name), given) for name in profiled}
            found |= {name: Profiled(ColumnProfile(), batch.raw(name)) for name in others}
            return found, self._copy.spool.put({name: _to_store(found[name]) for name in read}) if keep_copy else {}

        profilers, blocks, as_numbers = {name: Profiler(given.of(name)) for name in names}, [], set()
        batches = at_least(self.least_rows, self._batches(self.table.blocks(read), read, "Finding types"))
        for found, stored in in_threads(look, batches, None):
            for name, profiler in profilers.items():
                profiler.add(found[name])
            as_numbers |= {name for name in names if found[name].codes is None and self.dtype(name) == pl.String}
            blocks.append(stored)
        totals = {name: profiler.total() for name, profiler in profilers.items()}
        if keep_copy:
            # Where a block has decimal commas, 2.500 in another one was no plain number after all.
            is_sound = not any(totals[name].decimal_votes.for_second for name in as_numbers)
            self._copy.blocks = blocks if is_sound or not self.style.points_are_plain else []
            self._copy.number_dtypes = {name: _number_dtype(totals[name]) for name in as_numbers}
        return totals

    def _read_to_total(self, names: Sequence[str], n_jobs: int | None) -> Iterator[Batch]:
        if not self._copy.has(names, self.schema):
            return self.read(names)
        return self._batches(self._copy.read(names, self.schema, n_jobs), names, "Reading")

    def _batches(self, blocks: Iterator[Block], names: Sequence[str], purpose: str) -> Iterator[Batch]:
        rows = 0
        for frame, _, bad_rows in self.watch(blocks, purpose):
            self.bad_rows.update(rows + at for at in bad_rows)
            if frame.height:
                columns = frame.to_dict()
                yield self.converting(Batch(frame.height, {name: columns[name] for name in names}, start=rows))
                rows += frame.height
        if not rows and self.style.is_untyped:
            raise TableBayesError(f"{self.table.label} has column names but no rows; give data with rows")
        if not rows:
            yield Batch(0, {name: pl.Series(name, [], self.dtype(name)) for name in names})


def _number_dtype(profile: ColumnProfile) -> pl.DataType:
    may_have_fractions = profile.decimal_votes.ambiguous or any(profile.cells[t] for t in ("word", "bound", "time"))
    return pl.Float64() if Trait.FLOAT in profile.traits or may_have_fractions else pl.Int64()


def _to_store(column: Profiled) -> tuple[object, object]:
    values, codes = column.values, column.codes
    if codes is not None:
        return values, codes.astype(np.min_scalar_type(len(values)))
    # An array is stored several times faster than a Series.
    is_array = values.dtype == pl.Float64 or (values.dtype == pl.Int64 and not values.null_count())
    return values.to_numpy() if is_array else values, None
