"""What every source of rows offers to the layers above."""

import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence, Set
from copy import copy
from dataclasses import replace
from functools import cache, cached_property, partial, reduce
from typing import Protocol, Self, TypeVar

import polars as pl

from tablebayes.base.errors import TableBayesError, not_found
from tablebayes.base.folding import by_folded, fold
from tablebayes.base.kinds import Kind
from tablebayes.base.reading_rules import NO_RULES, ReadingRules
from tablebayes.base.threads import in_threads
from tablebayes.io.batch import Batch, at_least
from tablebayes.io.convert import TIME_DTYPES, convert, kind_of_dtype
from tablebayes.io.infer import infer_schema
from tablebayes.io.options import EVERY_COLUMN, ReadOptions
from tablebayes.io.profile import ColumnProfile, needs_profile, profile_column
from tablebayes.io.schema import ColumnSchema, Schema, TextStyle, column_schema

HEAD_ROWS = 10_000  # of data to score, which show whether its numbers and dates need a pass of their own


class Addable(Protocol):
    def __add__(self, other: Self, /) -> Self: ...


T = TypeVar("T")
A = TypeVar("A", bound=Addable)


class Source(ABC):
    """A table that can be read any number of times, always as the same rows.

    `with_schema` gives a copy that knows what its columns hold. Its batches convert their cells by that schema.
    """

    names: Sequence[str]
    height: int | None = None  # where it is known without reading
    has_names: bool = True  # False where the names were made up: column_1, column_2, ...
    is_matrix: bool = False  # a NumPy table of numbers, whose many columns need no look one by one
    categorical: frozenset[str] = frozenset()  # columns that the input itself declares to be categories
    weight: str | None = None  # the column that it declares to hold weights
    bad_rows: Set[int] = frozenset()  # of the rows read so far, the empty ones that stand in for skipped bad rows
    style: TextStyle = TextStyle()
    options: ReadOptions = ReadOptions()
    remembered: Mapping[str, ReadingRules] = {}  # a model's rules, by the folded names of its columns
    schema: Schema = Schema()
    least_rows: int = 0  # that `total` gives its work at a time

    @abstractmethod
    def dtype(self, name: str) -> pl.DataType:
        """Return the type that a column comes in."""

    @abstractmethod
    def read(self, names: Sequence[str]) -> Iterator[Batch]:
        """Yield these columns, named exactly as in `self.names`. There is always a batch, if only an empty one."""

    @property
    def notes(self) -> Sequence[str]:
        """Each guess made in reading, as a sentence for the user."""
        return self.schema.notes

    @property
    def skipped(self) -> Sequence[str]:
        """The notes that name lines for which the last whole pass gave no row."""
        return ()

    def find(self, name: str) -> str:
        """Return this source's spelling of a column name, which may differ in case and padding."""
        found = name if name in self._names else self._folded_names.get(fold(name))
        if found is None and not self.has_names:
            last = len([own for own in self.names if not own.startswith("\0")])
            raise TableBayesError(f'no column "{name}", as the data has no header; choose column_1 to column_{last}')
        if found is None:
            raise not_found("column", name, self.names)
        return found

    def has(self, name: str) -> bool:
        return name in self._names or fold(name) in self._folded_names

    def kinds(self, names: Sequence[str]) -> dict[str, Kind | None]:
        """Look up what these columns hold. None is for lists, bytes and the like."""
        known = self.schema.columns
        return {name: known[name].kind if name in known else kind_of_dtype(self.dtype(name)) for name in names}

    def rules(self, name: str) -> ReadingRules:
        """Return what a model must remember to read this column again."""
        rules = self.schema.of(self.find(name) if self.has(name) else name).rules
        return (
            rules if not rules.date_format or rules.date_format.startswith("%y") else replace(rules, date_format=None)
        )

    def remembering(self, rules: Mapping[str, ReadingRules]) -> Self:
        """Return a copy that reads each of a model's columns by its rules, where the options give none."""
        source = copy(self)
        source.remembered = {fold(name): own for name, own in rules.items() if own != NO_RULES}
        return source

    def with_schema(
        self,
        kinds: Mapping[str, Kind | None],
        targets: Collection[str] = (),
        categorical: Collection[str] = (),
        is_training: bool = False,
    ) -> Self:
        """Return a copy with a schema for these columns.

        Args:
            kinds: The columns that will be read, each with the kind that a model fixed, or None to infer it.
            targets: The columns of classes. In typed data they are what their dtype says.
            categorical: The columns that the user called categories. In these and in targets, no value is lost.
            is_training: Whether the rows will join a model. Then all are profiled, and typing errors are mended.
                Otherwise only the first are, unless they hold an ambiguous number or date.
        """
        if not kinds.keys() <= self._names:
            kinds = {self.find(name): kind for name, kind in kinds.items()}
        declared = {*map(self.find, targets), *self.categorical}
        given = self._given_schema(kinds, labels={*declared, *map(self.find, categorical)})
        source = copy(self)
        if self.is_matrix:
            source.schema = given
            return source

        as_they_are = () if self.style.is_untyped else declared
        unknown = [name for name, kind in kinds.items() if not kind and name not in as_they_are]
        unknown = [name for name in unknown if needs_profile(self.dtype(name))]
        known = (name for name, kind in kinds.items() if kind and (is_training or kind.is_ordered))
        names = unknown + [name for name in known if isinstance(self.dtype(name), pl.String)]
        profiles = self.profile_head(names, given) if names and not is_training else {}
        if names and not profiles:
            profiles = self.profile(names, given, keep_copy=is_training)
        source.schema = infer_schema(given, profiles, set(unknown), self._profile_witnesses(profiles, given))
        return source

    def given(self, name: str, kind: Kind | None) -> ColumnSchema:
        """Return what the format, the user and any model say about a column."""
        remembered = self.remembered.get(fold(name), NO_RULES) if self.remembered else NO_RULES
        return column_schema(kind, self.style, self.options.rules(name, remembered), self.options.decimal)

    def profile(self, names: Sequence[str], given: Schema, keep_copy: bool = False) -> dict[str, ColumnProfile]:
        """Profile these columns on all their rows. `keep_copy` says that several more passes will follow."""
        totals = dict.fromkeys(names, ColumnProfile())
        for batch in self.read(names):
            totals = {name: total + profile_column(batch.raw(name), given) for name, total in totals.items()}
        return totals

    def profile_head(self, names: Sequence[str], given: Schema) -> dict[str, ColumnProfile]:
        """Profile these columns on their first rows. Return nothing if those leave the reading of one open."""
        head = next(self.read(names)).slice(0, HEAD_ROWS)
        profiles = {name: profile_column(head.raw(name), given) for name in names}
        return {} if any(_is_unsettled(profiles[name], given.of(name)) for name in names) else profiles

    def thinned(self, share: float) -> tuple["Source", float]:
        """Return at least this share of the rows, drawn at random, if that is cheaper; and the share that it is."""
        return self, 1.0

    def in_batches_of(self, rows: int) -> Self:
        """Return a copy whose `total` joins batches up to so many rows, for work that is costly for each batch."""
        source = copy(self)
        source.least_rows = max(self.least_rows, rows)
        return source

    def converting(self, batch: Batch) -> Batch:
        """Return the batch, set to convert its cells by this source's schema."""
        if batch.matrix is not None and (self.remembered or self.options.missing):  # kernels read a matrix as it is
            taken_out = {name: batch.raw(name) for name in batch.columns if self.schema.of(name).rules.missing}
            batch = replace(batch, columns={**batch.columns, **taken_out})
        return replace(batch, convert=partial(convert, schema=self.schema))

    def map(self, work: Callable[[Batch], T], names: Sequence[str], n_jobs: int | None) -> Iterator[T]:
        """Do `work` on each batch, in order. The batches hold the columns under the names asked for."""
        work, own = self._in_own_names(work, names)
        return in_threads(work, self.read(own), n_jobs)

    def total(self, work: Callable[[Batch], A], names: Sequence[str], n_jobs: int | None) -> A:
        """Return the sum of `work` over the batches. This is all that learning asks of a source."""
        work, own = self._in_own_names(work, names)
        batches = at_least(self.least_rows, self._read_to_total(own, n_jobs))
        return reduce(operator.add, in_threads(work, batches, n_jobs))

    def _read_to_total(self, names: Sequence[str], n_jobs: int | None) -> Iterator[Batch]:
        return self.read(names)

    def _in_own_names(self, work: Callable[[Batch], T], names: Sequence[str]) -> tuple[Callable[[Batch], T], list[str]]:
        """Return `work` for batches that spell the columns as this source does, and those spellings."""
        spellings = {name: self.find(name) for name in names}
        return lambda batch: work(batch.renamed(spellings)), list(dict.fromkeys(spellings.values()))

    def _given_schema(self, kinds: Mapping[str, Kind | None], labels: Collection[str]) -> Schema:
        usual = cache(partial(self.given, "\0"))  # most columns have no rules of their own
        columns = {name: usual(kind or kind_of_dtype(self.dtype(name))) for name, kind in kinds.items()}
        if named := {
            *self.remembered,
            *(fold(self.find(name)) for name in self.options.missing.keys() - {EVERY_COLUMN}),
        }:
            columns |= {name: self.given(name, own.kind) for name, own in columns.items() if fold(name) in named}
        times = (name for name, kind in kinds.items() if not kind and isinstance(self.dtype(name), TIME_DTYPES))
        columns |= {name: columns[name].with_rules(notation="time") for name in times}
        columns |= {name: replace(columns[name], is_label=True) for name in labels if name in columns}
        return Schema(columns, usual(None))

    def _profile_witnesses(self, profiles: Mapping[str, ColumnProfile], given: Schema) -> list[ColumnProfile]:
        """Profile the other columns of text, if they are needed to show how the table writes numbers and dates."""
        all_votes = (votes for profile in profiles.values() for votes in (profile.decimal_votes, profile.order_votes))
        if not any(votes.ambiguous and votes.is_second is None for votes in all_votes):
            return []
        others = [name for name in self.names if name not in profiles and self.dtype(name) == pl.String]
        return list(self.profile(others, given).values()) if others else []

    @cached_property
    def _names(self) -> frozenset[str]:
        return frozenset(self.names)

    @cached_property
    def _folded_names(self) -> dict[str, str]:
        return by_folded(self.names)


def _is_unsettled(head: ColumnProfile, column: ColumnSchema) -> bool:
    """Say whether the first rows fail to show how the rest of a column is to be read."""
    has_no_dates_yet = column.kind is not Kind.NUMBER and not head.cells["date"] + head.cells["number"]
    return bool(head.decimal_votes.ambiguous or head.order_votes.ambiguous or has_no_dates_yet)


def numbered_names(count: int) -> list[str]:
    return [f"column_{number}" for number in range(1, count + 1)]
