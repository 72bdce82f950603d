"""Dividing rows into parts that are evaluated apart: by a column's value, or by the period that a date is in."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from functools import partial
from typing import Any, Self

import numpy as np
import polars as pl

from tablebayes.base.arrays import Positions
from tablebayes.base.errors import TableBayesError
from tablebayes.base.folding import by_folded, fold
from tablebayes.base.kinds import Kind, Value, text_of
from tablebayes.io.batch import Batch, Coded
from tablebayes.io.distinct import distinct
from tablebayes.io.source import Source
from tablebayes.model.groups import MISSING_LABEL, Categories, without_collisions
from tablebayes.model.inputs import Column
from tablebayes.model.state import ModelState
from tablebayes.model.transforms import DATES, DAY

MOST_PARTS = 400  # a year of days; each part is a whole evaluation
FEW_PARTS = 26  # half a year of weeks, or two years of months
BATCH_ROWS = 500 * MOST_PARTS  # each part of each batch costs some Python
PERIODS: dict[str, Callable[[date], str]] = {
    "day": lambda day: f"{day.year:04}-{day.month:02}-{day.day:02}",
    "week": lambda day: "{:04}-W{:02}".format(*day.isocalendar()),
    "month": lambda day: f"{day.year:04}-{day.month:02}",
    "quarter": lambda day: f"{day.year:04}-Q{(day.month + 2) // 3}",
    "year": lambda day: f"{day.year:04}",
}

Part = Value | None


@dataclass(frozen=True)
class Parts:
    column: str
    kind: Kind
    period: str | None
    spellings: dict[str, str]  # of the model's categories in this column, by their folded form

    @classmethod
    def of(cls, by: str, model: ModelState, source: Source) -> Self:
        """`source` must know the type of the column that `column_and_period` names."""
        column, period = column_and_period(by, model, source)
        kind = source.kinds([column])[column]
        if kind is None or (period and kind not in DATES):
            raise TableBayesError(f'"{column}" holds no {"dates" if period else "plain values"}; name another in by')
        sides = (own for feature in model.features for own in feature.groups if isinstance(own, Categories))
        known = {value for own in sides if fold(own.name) == fold(column) for value in own.slot_of}
        return cls(column, kind, period, by_folded(known))

    def rows(self, batch: Batch) -> Iterator[tuple[Part, Positions]]:
        """Yield each part that the batch has rows of, with their positions."""
        codes, values = _days(batch, self.column, self.kind) if self.period else batch.coded(self.column, self.kind)
        numbers: dict[Part, int] = {}
        of_row = np.array([numbers.setdefault(self._part(value), len(numbers)) for value in values], np.intp)[codes]
        check_parts(len(numbers))
        for part, number in numbers.items():
            if len(rows := np.flatnonzero(of_row == number)):
                yield part, rows

    def _part(self, value: Any) -> Part:
        if isinstance(value, str):
            return self.spellings.get(fold(value), value)
        return PERIODS[self.period](value) if self.period and value is not None else value


def column_and_period(by: str, model: ModelState, source: Source) -> tuple[str, str | None]:
    """Read `by`: a column; a period of the model's time, or of its only date; or both, as in "applied_on: month"."""
    column, _, period = str(by).rpartition(":")
    if source.has(str(by)) or fold(period) not in PERIODS:
        return source.find(str(by)), None
    if not column:
        dates = [model.recipe.time.name] if model.recipe.time else [c for c, k in model.columns.items() if k in DATES]
        if len(dates) != 1:
            raise TableBayesError(
                f'no column "{by}", and the model has no time to take it from; name a date, as in "applied_on:{by}"'
            )
        (column,) = dates
    return source.find(column), fold(period)


def fitting_period(source: Source, column: Column) -> str | None:
    """Return the shortest period that divides a date's rows into few enough parts to read, or None if none does."""
    days = source.total(partial(_distinct_days, column), [column.name], None)
    parts = {period: len({*map(label, days)}) for period, label in PERIODS.items()}
    return next((period for period, count in parts.items() if 1 < count <= FEW_PARTS), None)


def _distinct_days(column: Column, batch: Batch) -> Counter[Any]:
    """Collect the days that occur, in a kind of set that adds."""
    return Counter(day for day in _days(batch, column.name, column.kind).values if day is not None)


def _days(batch: Batch, column: str, kind: Kind) -> Coded:
    """Return the column's days, which are far fewer than its moments."""
    days = np.floor(batch.numbers(column, kind) / (DAY if kind is Kind.TIMESTAMP else 1))
    codes, values = distinct(pl.Series(days, nan_to_null=True))
    return Coded(codes, values.cast(pl.Int32).cast(pl.Date).to_list())


def check_parts(parts: int) -> None:
    if parts > MOST_PARTS:
        raise TableBayesError(
            f"by gives more than {MOST_PARTS} parts; name a column of fewer values, or a period of a date, "
            'as in "applied_on:month"'
        )


def in_order(parts: Iterable[Part]) -> dict[str, Part]:
    """Label the parts, and sort them with missing last."""
    ordered = sorted(parts, key=lambda part: (part is None, part))
    labels = without_collisions(MISSING_LABEL if part is None else text_of(part) for part in ordered)
    return dict(zip(labels, ordered, strict=True))
