"""Converting a column to the kind that a model needs, by a schema. Nothing here looks beyond the cells it is given."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tablebayes.base.arrays import Floats, Positions
from tablebayes.base.errors import TableBayesError
from tablebayes.base.kinds import Kind, text_of
from tablebayes.base.missing import MISSING, is_placeholder, missing_numbers
from tablebayes.base.reading_rules import ReadingRules
from tablebayes.io.dates import date_readings, has_points
from tablebayes.io.distinct import distinct
from tablebayes.io.numbers import BOUND, TIME_OF_DAY, are_integers, bound_readings, number_readings, seconds_of
from tablebayes.io.pool import matching, taken, trimmed
from tablebayes.io.readings import Readings
from tablebayes.io.schema import ColumnSchema, Schema, TextStyle, column_schema
from tablebayes.io.unstable import WIDE_INTEGER

DTYPES: dict[Kind, pl.DataType] = {
    Kind.NUMBER: pl.Float64(),
    Kind.DATE: pl.Date(),
    Kind.TIMESTAMP: pl.Datetime("us"),
    Kind.BOOLEAN: pl.Boolean(),
    Kind.TEXT: pl.String(),
}
TRUTHS = dict.fromkeys(["true", "t", "yes", "y", "1", "1.0"], True)
TRUTHS |= dict.fromkeys(["false", "f", "no", "n", "0", "0.0"], False)
TIME_DTYPES = (pl.Duration, pl.Time)  # read as seconds
NO_ROWS = np.empty(0, np.intp)
NO_SCHEMA = Schema()


class Converted(NamedTuple):
    series: pl.Series  # of the kind's dtype, except that integers stay integers
    unreadable: Positions  # rows that held something, and are null now


def kind_of_dtype(dtype: pl.DataType) -> Kind | None:
    if dtype.is_numeric() or isinstance(dtype, TIME_DTYPES):
        return Kind.NUMBER
    if isinstance(dtype, (pl.String, pl.Categorical, pl.Enum, pl.Null)):
        return Kind.TEXT
    return {pl.Date: Kind.DATE, pl.Datetime: Kind.TIMESTAMP, pl.Boolean: Kind.BOOLEAN}.get(type(dtype))


def is_whole_decimal(dtype: pl.DataType) -> bool:
    return isinstance(dtype, pl.Decimal) and not dtype.scale


def convert(series: pl.Series, kind: Kind, schema: Schema = NO_SCHEMA) -> Converted:
    """Convert `series` to `kind`, as the schema says of the column with its name."""
    column, own = schema.of(series.name), kind_of_dtype(series.dtype)
    if own is None:
        return Converted(series.clear().cast(pl.Null).extend_constant(None, len(series)), NO_ROWS)
    if own is not Kind.TEXT and (own is kind or {own, kind} == {Kind.DATE, Kind.TIMESTAMP}):
        series = _cast(series, kind)
        return Converted(_without_missing_numbers(series, column) if kind is Kind.NUMBER else series, NO_ROWS)
    texts = _as_text(_cast(series, own))
    if kind is Kind.TEXT:
        return Converted(_clean_categories(texts, column), NO_ROWS)
    if kind is Kind.NUMBER and (numbers := plain_numbers(texts, column)) is not None:
        return Converted(numbers, NO_ROWS)
    codes, values = distinct(texts)
    parsed, lost = _parse(trimmed(values), kind, column)
    unreadable = np.flatnonzero(np.isin(codes, lost)) if len(lost) else NO_ROWS
    return Converted(taken(parsed, codes).alias(series.name), unreadable)


def converter(rules: ReadingRules) -> Callable[[pl.Series, Kind], Converted]:
    """Return `convert` for typed data of which nothing is known but these rules."""
    return partial(convert, schema=Schema(default=column_schema(None, TextStyle(), rules, None)))


def as_numbers(series: pl.Series) -> Floats:
    """Return a converted column on the scale of its cuts."""
    numbers = np.asarray(series.cast(pl.Float64).to_numpy(), np.float64)
    return numbers / 1e6 if series.dtype == pl.Datetime else numbers


def plain_numbers(texts: pl.Series, column: ColumnSchema) -> pl.Series | None:
    """Return the numbers if every cell is one as a program writes it, which is the fast way. Integers stay so."""
    has_points = column.only_decimal == "." or (column.style.points_are_plain and not column.only_decimal)
    head = texts.slice(0, 8)  # spares most columns a cast of every cell
    for dtype in (pl.Int64, pl.Float64) if has_points else (pl.Int64,):
        if head.cast(dtype, strict=False).null_count() == head.null_count():
            numbers = texts.cast(dtype, strict=False)
            if numbers.null_count() == texts.null_count():
                return _without_missing_numbers(numbers, column)
    return None


def ambiguous_cell(name: str, kind: Kind, text: str) -> TableBayesError:
    if kind is Kind.NUMBER:
        return TableBayesError(
            f'"{text}" in "{name}" may have a decimal mark or a thousands separator; '
            'give --decimal "." or --decimal "," (in Python, decimal= of tablebayes.read)'
        )
    formats = "%y-%m-%d or %d-%m-%y" if re.match(r"\d\d-\d+-\d\d\b", text) else "%d/%m/%Y or %m/%d/%Y"
    return TableBayesError(
        f'cannot tell the day from the month in "{name}", as in "{text}"; give a format such as '
        f"--date-format {formats} (in Python, date_format= of tablebayes.read)"
    )


def _cast(series: pl.Series, kind: Kind) -> pl.Series:
    dtype = series.dtype
    if dtype.is_integer() or dtype == DTYPES[kind]:
        return series
    if is_whole_decimal(dtype):  # keys of 20 digits, which no float holds
        return series.cast(WIDE_INTEGER)
    if isinstance(dtype, TIME_DTYPES):
        return series.cast(pl.Duration("us")).to_physical() / 1e6
    return series.cast(DTYPES[kind])


def _as_text(series: pl.Series) -> pl.Series:
    if series.dtype == pl.String:
        return series
    texts = [None if value is None or value != value else text_of(value) for value in series.to_list()]
    return pl.Series(series.name, texts, pl.String)


def _clean_categories(texts: pl.Series, column: ColumnSchema) -> pl.Series:
    is_lowered = column.rules.letter_case == "lower"
    is_trimmed = column.style.is_untyped or is_lowered
    if not is_trimmed and not column.missing_words:
        return texts
    cells = (trimmed(texts) if is_trimmed else texts).to_list()
    cells = [None if cell in column.missing_words else column.respellings.get(cell, cell) for cell in cells]
    if is_lowered:  # NA must stay a spelling of missing
        cells = [cell.lower() if cell and cell not in MISSING else cell for cell in cells]
    return pl.Series(texts.name, cells, pl.String)


def _without_missing_numbers(numbers: pl.Series, column: ColumnSchema) -> pl.Series:
    if not (missing := missing_numbers(column.rules.missing)):
        return numbers
    rows = np.flatnonzero(np.isin(numbers.cast(pl.Float64).to_numpy(), missing))
    return numbers.clone().scatter(rows, None) if len(rows) else numbers


def _parse(texts: pl.Series, kind: Kind, column: ColumnSchema) -> Converted:
    """Read distinct, trimmed texts as numbers, dates or booleans."""
    missing = column.rules.missing
    if kind is Kind.BOOLEAN:
        truths = [TRUTHS.get(text.lower()) if text else None for text in texts.to_list()]
        values: NDArray[Any] = np.array(truths, np.float64)
    elif kind is Kind.NUMBER:
        values = _resolve_ambiguous(_read_numbers(texts, column), texts, kind, column.decimal_comma)
    else:
        readings = date_readings(texts, column.rules.date_format, digits_too=True)
        values = _resolve_ambiguous(readings, texts, kind, column.month_first)
    numbers = {"true": 1, "false": 0, **column.rules.word_codes} if kind is Kind.NUMBER else {}
    lost, words = [], {word.lower(): number for word, number in numbers.items()}
    for row, text in zip(rows := np.flatnonzero(np.isnan(values)), taken(texts, rows).to_list(), strict=True):
        if text and text.lower() in words:
            values[row] = words[text.lower()]
        elif text and not is_placeholder(text, missing):
            lost.append(row)
    if missing:  # such as 9999-12-31 or 00:00
        values[[text in missing for text in texts.to_list()]] = np.array(None, values.dtype)
    series = pl.Series(values, nan_to_null=True)
    if kind is Kind.NUMBER:
        series = _without_missing_numbers(series.cast(pl.Int64) if are_integers(values, texts) else series, column)
    else:
        series = series.cast(DTYPES[kind])
    return Converted(series, np.array(lost, np.intp))


def _read_numbers(texts: pl.Series, column: ColumnSchema) -> Readings:
    """Read numbers, and among the other cells, bounds such as <0.4 and times of day."""
    first, second = map(np.copy, number_readings(texts, column.only_decimal, column.style.points_are_plain))
    rest = np.flatnonzero(np.isnan(first) & np.isnan(second))
    others = taken(texts, rest)
    if len(rows := rest[matching(others, BOUND)]):
        first[rows], second[rows] = bound_readings(
            taken(texts, rows), column.only_decimal, column.style.points_are_plain
        )
    if column.rules.notation == "time" and len(rows := rest[matching(others, TIME_OF_DAY)]):
        first[rows] = second[rows] = seconds_of(taken(texts, rows))
    return Readings(first, second)


def _resolve_ambiguous(readings: Readings, texts: pl.Series, kind: Kind, is_second: bool | None) -> NDArray[Any]:
    """Read ambiguous cells as the schema says. Refuse them if it does not say, or if other cells here disagree."""
    votes = readings.votes(texts)
    if not votes.ambiguous:
        return readings.values()
    if is_second is None and kind is not Kind.NUMBER and has_points(votes.ambiguous):
        is_second = False
    if is_second is None or (votes.for_first if is_second else votes.for_second):
        raise ambiguous_cell(texts.name, kind, votes.ambiguous)
    return readings.values(is_second)
