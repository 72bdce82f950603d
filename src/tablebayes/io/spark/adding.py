"""Adding the columns that a Python function computes. This is the one place where versions of Spark differ."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from tablebayes.io.spark.frame import SparkFrame
from tablebayes.io.spark.tasks import Arrows, shipped

ADDED = "added"

Task = Callable[[Arrows], Arrows]  # gives a row for each row, though perhaps in fewer batches


def with_computed(frame: SparkFrame, task: Task, names: Sequence[str], fields: str) -> Any:
    """Return `frame.whole` with the `fields`, such as "a int, b double", that `task` computes from these columns."""
    import pyarrow as pa
    from pyspark.sql import functions

    inputs = functions.expr(f"struct({', '.join(frame.sql(names))})")
    if hasattr(functions, "arrow_udf"):  # since Spark 4.1. The other columns then never leave Spark
        compute = shipped(partial(_on_structs, task))
        compute.__annotations__ = dict.fromkeys(["inputs", "return"], Iterator[pa.Array])  # which Spark goes by
        rows = frame.whole.withColumn(ADDED, functions.arrow_udf(compute, fields)(inputs))
    else:
        schema = frame.whole.withColumn(ADDED, functions.lit(None).cast(f"struct<{fields}>")).schema
        rows = frame.whole.withColumn(ADDED, inputs).mapInArrow(shipped(partial(_on_whole_rows, task)), schema)
    return rows.select(*frame.aliases, f"{ADDED}.*")


def _on_structs(task: Task, structs: Iterator[Any]) -> Iterator[Any]:
    import pyarrow as pa

    for computed in task(map(pa.RecordBatch.from_struct_array, structs)):
        yield pa.StructArray.from_arrays(computed.columns, computed.schema.names)


def _on_whole_rows(task: Task, arrows: Arrows) -> Arrows:
    """Put the task's result in place of its input, which is the last column. One batch at a time, as rows are wide."""
    import pyarrow as pa

    for arrow in arrows:
        *kept, inputs = arrow.columns
        for computed in _on_structs(task, iter([inputs])):
            yield pa.RecordBatch.from_arrays([*kept, computed], arrow.schema.names)
