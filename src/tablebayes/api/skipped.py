"""Showing, in the result of scoring, which rows of a file got none."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tablebayes.base.errors import warn
from tablebayes.io.source import Source
from tablebayes.scoring.unused import UnusedValues


def warn_of_skipped(source: Source) -> None:
    for note in source.skipped:
        warn(note)


def warn_of_unused(unused: UnusedValues, source: Source) -> None:
    """Warn of the values, and then the rows, that scoring could not use."""
    for note in unused.warnings:
        warn(note)
    warn_of_skipped(source)


def with_gaps(result: NDArray[Any], source: Source) -> NDArray[Any]:
    """Put NaN, or None among labels, in the place of each bad row."""
    if not source.bad_rows:
        return result
    result = result if result.dtype.kind == "f" else result.astype(object)
    result[list(source.bad_rows)] = np.nan if result.dtype.kind == "f" else None
    return result


def with_empty_rows(frame: pl.DataFrame, start: int, source: Source) -> pl.DataFrame:
    """Empty the bad rows of a table of predictions, whose first row is at `start` in the source."""
    if not source.bad_rows:
        return frame
    is_good = pl.Series([row not in source.bad_rows for row in range(start, start + frame.height)])
    return frame.select(pl.when(is_good).then(pl.all()).name.keep())


def without_bad_rows(explanation: pl.DataFrame, source: Source) -> pl.DataFrame:
    return explanation.filter(~pl.col("row").is_in(list(source.bad_rows))) if source.bad_rows else explanation
