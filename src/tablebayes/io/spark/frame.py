"""A Spark frame's columns, reached by position so that dots, backticks and letter case in names do no harm."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import polars as pl

from tablebayes.base.errors import TableBayesError, quoted
from tablebayes.base.extras import optional

# By Spark's name for the type, less any length or precision. Other types hold no single value to learn from.
DTYPES: dict[str, pl.DataType] = {
    "byte": pl.Int8(),
    "short": pl.Int16(),
    "integer": pl.Int32(),
    "long": pl.Int64(),
    "float": pl.Float32(),
    "double": pl.Float64(),
    "boolean": pl.Boolean(),
    "string": pl.String(),
    "char": pl.String(),
    "varchar": pl.String(),
    "date": pl.Date(),
    "timestamp": pl.Datetime("us", "UTC"),
    "timestamp_ntz": pl.Datetime("us"),
    "time": pl.Time(),
    "daytimeinterval": pl.Duration("us"),
    "void": pl.Null(),
}
SEED = 7_919_004_271  # unlike any that a user would have split or shuffled the frame by
BYTE_LIMIT, NO_LIMIT = "spark.sql.execution.arrow.maxBytesPerBatch", str(2**31 - 1)


class SparkFrame:
    """A Spark frame, used only in ways that Spark Connect also offers."""

    def __init__(self, frame: Any) -> None:
        if not hasattr(type(frame), "mapInArrow"):
            raise TableBayesError(
                f"cannot read a {type(frame).__module__}.{type(frame).__name__} as a table; "
                "give a pyspark.sql DataFrame, as .to_spark() or .toDF() makes"
            )
        optional("pyarrow", "spark", "reading a Spark frame")
        fields = frame.schema.fields
        self.names: list[str] = [field.name for field in fields]
        self.aliases = [f"c{position}" for position in range(len(fields))]
        self.whole = frame.toDF(*self.aliases)
        self._aliases = dict(zip(self.names, self.aliases, strict=True))
        self._dtypes = {field.name: _dtype(field.dataType) for field in fields}
        self._repeated = {name for name, count in Counter(self.names).items() if count > 1}

    def dtype(self, name: str) -> pl.DataType:
        if name in self._repeated:
            raise TableBayesError(f"more than one column is named {quoted([name])}; rename them")
        return self._dtypes[name]

    def sql(self, names: Sequence[str]) -> list[str]:
        """Return an SQL expression for each column. Arrow needs at least one, and cannot carry every type."""
        columns = ["CAST(NULL AS BINARY)" if self.dtype(name) == pl.Binary else self._aliases[name] for name in names]
        return columns or ["0"]

    def select(self, columns: Sequence[str], share: float = 1.0) -> Any:
        """Select these SQL expressions, on a random share of the rows."""
        if self.whole.isStreaming:
            raise TableBayesError("a streaming frame has no end to read to; give each batch of it, with foreachBatch")
        rows = self.whole if share == 1 else self.whole.where(f"rand({SEED}) < {share!r}")
        return rows.selectExpr(*(f"{column} AS v{position}" for position, column in enumerate(columns)))

    @contextmanager
    def with_short_rows(self) -> Iterator[None]:
        """Spare Spark measuring its Arrow batch after every row, which is a third of the cost of sending rows.

        This holds for the calling thread alone, and a limit set in the session overrides it.
        """
        context = getattr(self.whole.sparkSession, "sparkContext", None)  # Spark Connect has none
        if context is None:
            yield
            return
        before = context.getLocalProperty(BYTE_LIMIT)
        context.setLocalProperty(BYTE_LIMIT, NO_LIMIT)
        try:
            yield
        finally:
            context.setLocalProperty(BYTE_LIMIT, before)


def _dtype(type_: Any) -> pl.DataType:
    name = type_.typeName()
    return pl.Decimal(type_.precision, type_.scale) if name == "decimal" else DTYPES.get(name, pl.Binary())
