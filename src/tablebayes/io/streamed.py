"""A table as a source. Its rows stream by, and are never all in memory."""

import operator
from collections.abc import Callable, Iterator, Sequence
from functools import partial, reduce

import polars as pl

from tablebayes.base.errors import TableBayesError
from tablebayes.base.kinds import Kind
from tablebayes.base.threads import in_threads
from tablebayes.io.batch import Batch
from tablebayes.io.convert import convert
from tablebayes.io.inference.judge import Judge
from tablebayes.io.inference.spelling import Spelling
from tablebayes.io.options import ReadOptions
from tablebayes.io.source import A, Source
from tablebayes.io.survey import Survey
from tablebayes.io.table import Block, Table, Watch


class StreamedSource(Source):
    """`read` and `map` give the cells as they came.

    `total` reads the survey's copy where it can. There, a column that `kinds` called numbers comes as numbers.
    """

    def __init__(self, table: Table, options: ReadOptions, expected: Sequence[str], watch: Watch) -> None:
        self.table, self.options, self.watch = table, options, watch
        self.names, self.has_names, self.categorical = list(table.schema), table.has_names, table.categorical
        spelling = Spelling(options, table.is_untyped, table.points_are_plain, table.declared)
        self.survey = Survey(table, spelling, watch)
        self.judge = Judge(
            **vars(spelling), survey=self.survey, labels=expected, commas_are_thousands=table.commas_are_thousands
        )
        self._kinds: dict[str, Kind | None] = {}

    @property
    def notes(self) -> Sequence[str]:  # type: ignore[override]
        return [*self.table.notes, *self.judge.notes]

    def kinds(self, names: Sequence[str]) -> dict[str, Kind | None]:
        if self.table.is_untyped:
            self.survey.keep_copy()  # only a fit asks for kinds, and it has more passes to come
        kinds = {name: self.judge.kind(name, self.table.schema[name], name in self.categorical) for name in names}
        self._kinds |= kinds
        return kinds

    def mend_slips(self, names: Sequence[str]) -> None:
        for name in names:
            self.judge.mend_slips(self.find(name))

    def read(self, names: Sequence[str]) -> Iterator[Batch]:
        return self._batches(self.table.blocks(names or self.names[:1]), names)

    def total(self, work: Callable[[Batch], A], names: Sequence[str], n_jobs: int | None) -> A:
        spellings = {name: self.find(name) for name in names}
        kinds = {own: self._kinds.get(own) for own in spellings.values()}
        if not (names and self.survey.has_copy(kinds)):
            return super().total(work, names, n_jobs)
        batches = self._batches(self.survey.copied_blocks(list(kinds), self.judge, n_jobs), list(kinds))
        return reduce(operator.add, in_threads(lambda batch: work(batch.renamed(spellings)), batches, n_jobs))

    def _batches(self, blocks: Iterator[Block], names: Sequence[str]) -> Iterator[Batch]:
        def batch(frame: pl.DataFrame, start: int) -> Batch:
            columns = {name: frame[name] for name in names}
            return Batch(frame.height, columns, start=start, convert=partial(convert, spelling=self.judge))

        rows = 0
        for frame, _ in self.watch(blocks, "Reading"):
            if frame.height:
                yield batch(frame, rows)
                rows += frame.height
        if not rows and self.table.is_untyped:
            raise TableBayesError(f"{self.table.label} has column names but no rows; give data with rows")
        if not rows:
            yield batch(pl.DataFrame(schema=self.table.schema), 0)
