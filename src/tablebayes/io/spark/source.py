"""A Spark frame as a source. Work goes to the executors, and only its sum comes back."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from copy import copy
from dataclasses import replace
from functools import partial
from typing import Any, Self

import polars as pl

from tablebayes.base.errors import TableBayesError
from tablebayes.base.folding import fold
from tablebayes.base.kinds import Kind
from tablebayes.io.batch import Batch
from tablebayes.io.convert import convert
from tablebayes.io.inference.evidence import Evidence
from tablebayes.io.inference.judge import Judge
from tablebayes.io.options import ReadOptions
from tablebayes.io.source import A, Source
from tablebayes.io.spark.frame import SparkFrame
from tablebayes.io.spark.passes import Outcome, Pass, holds_rows
from tablebayes.io.spark.survey import survey
from tablebayes.io.spark.tasks import Converter, UnsurveyedError

FEW_COLUMNS = 500  # of which Spark's 10,000 rows at a time take some 40 MB


class SparkSource(Source):
    """The last of `expected` is the target, if there is one. Every pass must find the same labels in it."""

    def __init__(self, frame: Any, options: ReadOptions, expected: Sequence[str]) -> None:
        self.frame, self.options, self.expected = SparkFrame(frame), options, expected
        self.names = self.frame.names
        self._share, self._is_sample = 1.0, False
        self._evidence: dict[str, Evidence] = {}
        self._labels: dict[str | None, Counter[int]] = {}

    def kinds(self, names: Sequence[str]) -> dict[str, Kind | None]:
        judge = self._judge(names)
        kinds = {name: judge.kind(name, self.frame.dtype(name), is_declared=False) for name in names}
        self.notes = sorted({*self.notes, *judge.notes})
        return kinds

    def read(self, names: Sequence[str]) -> Iterator[Batch]:
        raise TableBayesError(
            "a Spark frame's rows stay on the executors, so give the target and weights as names of its columns, "
            "and get probabilities from predict; for anything else, take some rows with frame.limit(1000).toArrow()"
        )

    def total(self, work: Callable[[Batch], A], names: Sequence[str], n_jobs: int | None) -> A:
        spellings = {name: self.find(name) for name in names}
        own = list(dict.fromkeys(spellings.values()))
        target = next((name for name in own if fold(name) in map(fold, self.expected[-1:])), None)
        converter = Converter(self.options, self._evidence)
        job = Pass(partial(_renamed, work, spellings), own, converter, target, self._labels.get(target))
        try:
            outcome = self._run(job)
        except UnsurveyedError:
            outcome = self._run(replace(job, converter=Converter(self.options, self._survey(own))))
        if self._share == 1:
            self._labels[target] = outcome.labels
        self.notes = self.notes or sorted(outcome.notes)
        result: Any = outcome.result
        if holds_rows(result):  # back on the driver, where a survey is possible again
            here = partial(convert, spelling=self._judge(own))
            result = [replace(batch, convert=here) for batch in result]
        return result  # type: ignore[no-any-return]

    def thinned(self, share: float) -> tuple[Self, float]:
        """A random share of the rows. Spark drops the others before they reach Python, which is most of the cost."""
        thinned = copy(self)
        thinned._share, thinned._is_sample = share, True
        return thinned, share

    def converter(self, kinds: Mapping[str, Kind]) -> Converter:
        """For lazy work, which cannot come back for evidence. Doubtful cells are settled or refused now."""
        spelled = [name for name, kind in kinds.items() if kind.is_ordered and self.frame.dtype(name) == pl.String]
        evidence = dict.fromkeys(kinds, Evidence()) | self._survey(spelled)
        converter = Converter(self.options, evidence)
        for name in spelled:
            doubtful = [evidence[name].marks.doubtful, evidence[name].orders.doubtful]
            converter(pl.Series(name, doubtful, pl.String), kinds[name])
        return converter

    def _run(self, job: Pass) -> Outcome:
        # Only the sample meets long free text. Other passes read the model's numbers and categories.
        is_short = not self._is_sample and len(job.names) <= FEW_COLUMNS
        with self.frame.with_short_rows() if is_short else nullcontext():
            return job.over(self.frame, self._share)

    def _judge(self, names: Sequence[str]) -> Judge:
        return Judge(self.options, survey=partial(self._survey, names), labels=self.expected)

    def _survey(self, names: Sequence[str]) -> dict[str, Evidence]:
        known = self._evidence
        known |= survey(self.frame, [name for name in names if name not in known], self.options)
        if any(votes.doubtful and votes.way is None for e in known.values() for votes in (e.marks, e.orders)):
            # Even a column that is not used may show which way the table writes its dates and numbers.
            known |= survey(self.frame, [name for name in self.names if name not in known], self.options)
        return known


def _renamed(work: Callable[[Batch], A], spellings: Mapping[str, str], batch: Batch) -> A:
    return work(batch.renamed(spellings))
