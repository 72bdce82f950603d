"""Turning a column into the kind that a model learned, whatever it looks like now."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tablebayes.base.arrays import Floats, Positions
from tablebayes.base.kinds import Kind, text_of
from tablebayes.base.missing import is_placeholder
from tablebayes.base.reading_rules import ReadingRules
from tablebayes.io.distinct import distinct
from tablebayes.io.inference.dates import SHORT, date_readings
from tablebayes.io.inference.numbers import are_integers, number_readings
from tablebayes.io.inference.readings import FIRST, Readings
from tablebayes.io.inference.spelling import Spelling, unpadded
from tablebayes.io.options import ReadOptions
from tablebayes.io.pool import matching

DTYPES: dict[Kind, pl.DataType] = {
    Kind.NUMBER: pl.Float64(),
    Kind.DATE: pl.Date(),
    Kind.TIMESTAMP: pl.Datetime("us"),
    Kind.BOOLEAN: pl.Boolean(),
    Kind.TEXT: pl.String(),
}
TRUTHS = dict.fromkeys(["true", "t", "yes", "y", "1", "1.0"], True)
TRUTHS |= dict.fromkeys(["false", "f", "no", "n", "0", "0.0"], False)
NO_ROWS = np.empty(0, np.intp)
UNKNOWN = Spelling()


class Converted(NamedTuple):
    series: pl.Series  # of the kind's dtype, except that integers stay integers
    unreadable: Positions  # rows that held something, and are null now


def kind_of_dtype(dtype: pl.DataType) -> Kind | None:
    if dtype.is_numeric() or dtype in (pl.Duration, pl.Time):
        return Kind.NUMBER
    if dtype in (pl.String, pl.Categorical, pl.Enum, pl.Null):
        return Kind.TEXT
    return {pl.Date: Kind.DATE, pl.Datetime: Kind.TIMESTAMP, pl.Boolean: Kind.BOOLEAN}.get(type(dtype))


def convert(series: pl.Series, kind: Kind, spelling: Spelling = UNKNOWN) -> Converted:
    own = kind_of_dtype(series.dtype)
    if own is None:
        return Converted(series.clear().cast(pl.Null).extend_constant(None, len(series)), NO_ROWS)
    if own is not Kind.TEXT and (own is kind or {own, kind} == {Kind.DATE, Kind.TIMESTAMP}):
        series = _standard(series, kind)
        return Converted(spelling.without_sentinels(series) if kind is Kind.NUMBER else series, NO_ROWS)
    texts = _texts(_standard(series, own))
    if kind is Kind.TEXT:
        return Converted(spelling.words(texts), NO_ROWS)
    if kind is Kind.NUMBER and (numbers := spelling.plain_numbers(texts)) is not None:
        return Converted(numbers, NO_ROWS)
    codes, values = distinct(texts)
    parsed, lost = _parse(unpadded(values), kind, spelling)
    unreadable = np.flatnonzero(np.isin(codes, lost)) if len(lost) else NO_ROWS
    return Converted(parsed.alias(series.name).gather(codes.view(np.uint32)), unreadable)


def converter(rules: ReadingRules) -> Callable[[pl.Series, Kind], Converted]:
    """Return `convert` for typed data of which nothing is known but these rules."""
    return partial(convert, spelling=Spelling(ReadOptions(**vars(rules))))


def as_numbers(series: pl.Series) -> Floats:
    """A converted column on the scale of its cuts."""
    numbers = np.asarray(series.cast(pl.Float64).to_numpy(), np.float64)
    return numbers / 1e6 if series.dtype == pl.Datetime else numbers


def _standard(series: pl.Series, kind: Kind) -> pl.Series:
    if series.dtype.is_integer():
        return series
    if series.dtype in (pl.Duration, pl.Time):  # as seconds
        return series.cast(pl.Duration("us")).to_physical() / 1e6
    return series.cast(DTYPES[kind])


def _texts(series: pl.Series) -> pl.Series:
    if series.dtype == pl.String:
        return series
    texts = [None if value is None or value != value else text_of(value) for value in series.to_list()]
    return pl.Series(series.name, texts, pl.String)


def _parse(texts: pl.Series, kind: Kind, spelling: Spelling) -> Converted:
    options = spelling.options
    if kind is Kind.BOOLEAN:
        truths = [TRUTHS.get(text.lower()) if text else None for text in texts.to_list()]
        values: NDArray[Any] = np.array(truths, np.float64)
    elif kind is Kind.NUMBER:
        values = _decided(number_readings(texts, options.decimal, spelling.points_are_plain), texts, kind, spelling)
    else:
        if not options.date_format and matching(texts, SHORT).any():
            spelling.check_years(texts.name)
        values = _decided(date_readings(texts, options.date_format, digits_too=True), texts, kind, spelling)
    lost = []
    for row, text in zip(rows := np.flatnonzero(np.isnan(values)), texts.gather(rows).to_list(), strict=True):
        if kind is Kind.NUMBER and text and text.lower() in ("true", "false"):
            values[row] = TRUTHS[text.lower()]
        elif text and not is_placeholder(text, options.missing):
            lost.append(row)
    if kind is Kind.NUMBER:
        numbers = pl.Series(values, nan_to_null=True)
        series = spelling.without_sentinels(numbers.cast(pl.Int64) if are_integers(values, texts) else numbers)
    else:
        if options.missing:  # such as 9999-12-31
            values[[text in options.missing for text in texts.to_list()]] = np.array(None, values.dtype)
        series = pl.Series(values, nan_to_null=True).cast(DTYPES[kind])
    return Converted(series, np.array(lost, np.intp))


def _decided(readings: Readings, texts: pl.Series, kind: Kind, spelling: Spelling) -> NDArray[Any]:
    doubtful = readings.votes(texts).doubtful
    return readings.taken(spelling.way(texts.name, kind, doubtful) if doubtful else FIRST)
