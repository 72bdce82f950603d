"""A Spark frame as a source. Work goes to the executors, and only its sum comes back."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from copy import copy
from typing import Any, Self

import polars as pl

from tablebayes.base.errors import TableBayesError
from tablebayes.base.folding import fold
from tablebayes.io.batch import Batch
from tablebayes.io.options import ReadOptions
from tablebayes.io.profile import ColumnProfile
from tablebayes.io.schema import Schema
from tablebayes.io.source import A, Source
from tablebayes.io.spark.frame import SparkFrame
from tablebayes.io.spark.passes import Pass
from tablebayes.io.spark.profile import profile_frame

FEW_COLUMNS = 500  # of which Spark's 10,000 rows at a time take some 40 MB


class SparkSource(Source):
    """The last of `expected` is the target, if there is one. Every pass must find the same labels in it."""

    def __init__(self, frame: Any, options: ReadOptions, expected: Sequence[str]) -> None:
        self.frame, self.options, self.expected = SparkFrame(frame), options, expected
        self.names = self.frame.names
        self._share, self._is_sample = 1.0, False
        self._labels: dict[str | None, Counter[int]] = {}

    def dtype(self, name: str) -> pl.DataType:
        return self.frame.dtype(name)

    def profile(self, names: Sequence[str], given: Schema, keep_copy: bool = False) -> dict[str, ColumnProfile]:
        return profile_frame(self.frame, names, given)

    def profile_head(self, names: Sequence[str], given: Schema) -> dict[str, ColumnProfile]:
        return {}  # a Spark frame has no first rows

    def read(self, names: Sequence[str]) -> Iterator[Batch]:
        raise TableBayesError(
            "a Spark frame's rows stay on the executors, so give the target and weights as names of its columns, "
            "and get probabilities from predict; for anything else, take some rows with frame.limit(1000).toPandas()"
        )

    def total(self, work: Callable[[Batch], A], names: Sequence[str], n_jobs: int | None) -> A:
        work, own = self._in_own_names(work, names)
        target = next((name for name in own if fold(name) in map(fold, self.expected[-1:])), None)
        job = Pass(work, own, self.schema, target, self._labels.get(target))
        # Only the sample meets long free text. Other passes read the model's numbers and categories.
        is_short = not self._is_sample and len(own) <= FEW_COLUMNS
        with self.frame.with_short_rows() if is_short else nullcontext():
            outcome = job.over(self.frame, self._share)
        if self._share == 1:
            self._labels[target] = outcome.labels
        return outcome.result  # type: ignore[no-any-return]

    def thinned(self, share: float) -> tuple[Self, float]:
        """Return a random share of the rows. Spark drops the others before they reach Python, the costly step."""
        thinned = copy(self)
        thinned._share, thinned._is_sample = share, True
        return thinned, share
