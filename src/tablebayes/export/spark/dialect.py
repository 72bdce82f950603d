"""Spark's SQL for one frame, whose columns' types are known."""

import math
from collections.abc import Iterable

import polars as pl

from tablebayes.export.sql.dialects import Spark
from tablebayes.io.convert import TIME_DTYPES, kind_of_dtype
from tablebayes.io.spark.source import SparkSource
from tablebayes.model.inputs import Column

DOUBLE_DIGITS = 15  # a longer decimal may become another double in Spark than in Polars


class NeedsPython(Exception):
    """Spark's expressions would give another result than the library, or would be slower."""


class OnFrame(Spark):
    """Raises NeedsPython for a column that only the library can read."""

    def __init__(self, source: SparkSource) -> None:
        super().__init__()
        self.source = source

    def _read(self, column: Column) -> str:
        name = self.source.find(column.name)
        dtype, rules = self.source.dtype(name), self.source.schema.of(name).rules
        is_rounded = isinstance(dtype, pl.Decimal) and (dtype.precision or 0) > DOUBLE_DIGITS
        if kind_of_dtype(dtype) is not column.kind or isinstance(dtype, TIME_DTYPES) or is_rounded:
            raise NeedsPython("its values must be converted")
        if rules.missing != column.rules.missing or rules.letter_case == "lower":
            raise NeedsPython("its values must be respelled")
        return self.readings[column.kind].format(*self.source.frame.sql([name]))

    def text(self, text: str) -> str:
        """In hexadecimal, whose meaning no setting of the session changes."""
        return f"CAST(X'{text.encode().hex()}' AS STRING)"

    def bound(self, number: float) -> str:
        return self.double(number) if math.isinf(number) else f"{float(number)!r}D"

    def reference(self, step: str, column: str) -> str:
        return column


def array(items: Iterable[object]) -> str:
    """Write an array, which [] indexes from 0."""
    return f"ARRAY({', '.join(map(str, items))})"
