"""One pass over a Spark frame: sums per partition, then per run of partitions, then on the driver."""

import operator
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any, Self
from zlib import crc32

import numpy as np
import polars as pl

from tablebayes.base.errors import TableBayesError
from tablebayes.io.batch import Batch
from tablebayes.io.distinct import distinct
from tablebayes.io.schema import Schema
from tablebayes.io.spark.frame import SparkFrame
from tablebayes.io.spark.tasks import FAN_IN, SUMS, received, shipped, sum_partition, sum_runs

LABEL_BUCKETS = 1 << 16
CHANGED = (
    "the Spark frame gave other rows when it was read again, as it may after limit, sample or a random column; "
    "fix its rows first, with frame.localCheckpoint() or by saving it"
)


@dataclass(frozen=True)
class Outcome:
    result: Any
    labels: Counter[int]  # rows by a hash of their label, to tell whether two passes saw the same ones

    def __add__(self, other: Self) -> Self:
        return type(self)(self.result + other.result, self.labels + other.labels)

    def __reduce__(self) -> tuple[Any, ...]:
        # Sampled rows travel as one Batch: one from each of many partitions would be mostly headers.
        result = [Batch.concat(self.result)] if holds_rows(self.result) else self.result
        return Outcome, (result, self.labels)


def holds_rows(result: Any) -> bool:
    return isinstance(result, list) and bool(result) and isinstance(result[0], Batch)


@dataclass(frozen=True)
class Pass:
    work: Callable[[Batch], Any]
    names: Sequence[str]
    schema: Schema
    target: str | None = None
    known_labels: Counter[int] | None = None  # as an earlier pass over all rows found them

    def __call__(self, batch: Batch) -> Outcome:
        labels = Counter() if self.target is None else _labels(batch.raw(self.target))
        if self.known_labels is not None and not labels.keys() <= self.known_labels.keys():
            raise TableBayesError(CHANGED)
        return Outcome(self.work(batch), labels)

    def over(self, frame: SparkFrame, share: float = 1.0) -> Outcome:
        sums = (
            frame.select(frame.sql(self.names), share)
            .mapInArrow(shipped(partial(sum_partition, self, self.names, self.schema)), SUMS)
            .selectExpr("run", "sum", f"run DIV {FAN_IN} AS key")
            .repartition("key")
            .sortWithinPartitions("run")  # the same order every time, and so the same rounding
            .drop("key")
            .mapInArrow(shipped(sum_runs), SUMS)
        )
        parts = (received(data) for _, data in sorted(_collected(sums)))
        outcome: Outcome = reduce(operator.add, parts, next(parts, None) or self(self._no_rows(frame)))
        if share == 1 and self.known_labels not in (None, outcome.labels):
            raise TableBayesError(CHANGED)
        return outcome

    def _no_rows(self, frame: SparkFrame) -> Batch:
        return Batch(0, {name: pl.Series(name, [], frame.dtype(name)) for name in self.names})


def _labels(column: pl.Series) -> Counter[int]:
    codes, values = distinct(column)
    labels: Counter[int] = Counter()
    for value, rows in zip(values.to_list(), np.bincount(codes).tolist(), strict=True):
        labels[crc32(repr(value).encode()) % LABEL_BUCKETS] += rows
    return labels


def _collected(sums: Any) -> list[Any]:
    from pyspark.errors import PythonException

    try:
        return list(sums.collect())
    except PythonException as error:
        if absent := re.search(r"ModuleNotFoundError: No module named '(\w+)", str(error)):
            raise TableBayesError(
                f'the executors\' Python has no package "{absent[1]}"; install tablebayes on every worker, '
                "or send its environment with spark.archives"
            ) from error
        raise
