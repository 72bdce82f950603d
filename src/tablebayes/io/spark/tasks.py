"""What runs on the executors: Arrow batches become Batches, and what the work gives for them is added up."""

import operator
import os
import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial, reduce
from itertools import groupby
from typing import Any

import polars as pl

from tablebayes.base.errors import TableBayesError
from tablebayes.io.batch import Batch
from tablebayes.io.convert import convert
from tablebayes.io.schema import Schema

# Spark sends 10,000 rows at a time, too few to hide Python's work per column. They are gathered up to either size.
BATCH_ROWS, BATCH_BYTES = 100_000, 32 << 20
PARTITION_ROWS = 1 << 40  # more than any has, so that no two rows of a frame share a position
FAN_IN = 128  # partitions whose sums are added on an executor before the driver sees them
SUMS = "run long, sum binary"

Arrows = Iterator[Any]  # of pyarrow.RecordBatch


def batches_of(arrows: Arrows, names: Sequence[str], schema: Schema) -> Iterator[Batch]:
    """Gather Arrow batches into Batches, whose `start` counts from the first of these rows."""
    import pyarrow as pa

    start = 0
    for gathered in _gathered(arrows):
        table = pa.Table.from_batches(gathered)
        columns = {name: pl.Series(table.column(at)).rechunk().alias(name) for at, name in enumerate(names)}
        yield Batch(table.num_rows, columns, start=start, convert=partial(convert, schema=schema))
        start += table.num_rows


def _gathered(arrows: Arrows) -> Iterator[list[Any]]:
    held, rows, size = [], 0, 0
    for arrow in arrows:
        held.append(arrow)
        rows, size = rows + arrow.num_rows, size + arrow.get_total_buffer_size()
        if rows >= BATCH_ROWS or size >= BATCH_BYTES:
            yield held
            held, rows, size = [], 0, 0
    if rows:
        yield held


def sum_partition(work: Callable[[Batch], Any], names: Sequence[str], schema: Schema, arrows: Arrows) -> Arrows:
    """Sum `work` over a partition. Spark keeps one output of a task, however often it is tried."""
    from pyspark import TaskContext

    task = TaskContext.get()
    assert task
    partition = task.partitionId()
    return _sum_as_arrow(
        partition, (_work_at_position(work, batch, partition) for batch in batches_of(arrows, names, schema))
    )


def sum_runs(arrows: Arrows) -> Arrows:
    """Add the sums of whole runs of `FAN_IN` partitions, in order."""
    sums = (row for arrow in arrows for row in zip(*arrow.columns, strict=True))
    for run, rows in groupby(sums, lambda row: row[0].as_py() // FAN_IN):
        yield from _sum_as_arrow(run, (received(data.as_py()) for _, data in rows))


def received(data: bytes) -> Any:
    result = pickle.loads(data)
    if isinstance(result, TableBayesError):
        raise result
    return result


def _sum_as_arrow(run: int, parts: Iterable[Any]) -> Arrows:
    """Yield the parts' sum, if any. Bad input is sent as a result too, since trying again would not mend it."""
    import pyarrow as pa

    try:
        rest = iter(parts)
        if (first := next(rest, None)) is None:
            return
        result = reduce(operator.add, rest, first)
    except TableBayesError as error:
        result = error
    yield pa.record_batch([[run], [pickle.dumps(result, pickle.HIGHEST_PROTOCOL)]], ["run", "sum"])


def _work_at_position(work: Callable[[Batch], Any], batch: Batch, partition: int) -> Any:
    """Do `work` on a batch whose positions no other partition has, as the sample draws rows by position."""
    try:
        return work(replace(batch, start=partition * PARTITION_ROWS + batch.start))
    except TableBayesError as error:
        try:
            work(batch)  # a message that names a row must give a number that the user can find
        except TableBayesError as plain:
            if str(plain) != str(error):
                raise TableBayesError(f"in partition {partition}, {plain}") from None
        raise


def shipped(task: Callable[[Iterator[Any]], Iterator[Any]]) -> Callable[[Iterator[Any]], Iterator[Any]]:
    """Pack `task` for Spark. It is unpacked, and so Polars loaded, only once its threads are limited."""
    from pyspark import cloudpickle

    packed = cloudpickle.dumps(task)  # type: ignore[no-untyped-call]

    def tablebayes(inputs: Iterator[Any]) -> Iterator[Any]:  # Spark's plans show this name
        os.environ.setdefault("POLARS_MAX_THREADS", "1")  # Spark already runs a task per core
        yield from pickle.loads(packed)(inputs)

    return tablebayes
