"""Profiling a Spark frame's columns, with as few cells sent to Python as will settle each one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import polars as pl

from tablebayes.io.batch import Batch
from tablebayes.io.profile import ColumnProfile, profile_column
from tablebayes.io.schema import Schema, TextStyle
from tablebayes.io.spark.frame import SparkFrame
from tablebayes.io.spark.passes import Pass

WHOLE_ROWS = 100_000  # more than a fit's sample, so a table that fits in that is typed exactly as a local one
PROBE_ROWS = 5_000  # of a longer table


@dataclass(frozen=True)
class Profiles:
    columns: dict[str, ColumnProfile]

    def __add__(self, other: Self) -> Self:
        return type(self)({name: profile + other.columns[name] for name, profile in self.columns.items()})


def profile_frame(frame: SparkFrame, names: Sequence[str], given: Schema) -> dict[str, ColumnProfile]:
    """Profile integers by their extremes, columns of words by a few rows, and other text in full."""
    texts = [name for name in names if frame.dtype(name) == pl.String]
    integers = [name for name in names if frame.dtype(name) != pl.String]
    ends = [f"array(min({column}), max({column}))" for column in frame.sql(integers)]
    rows, *extremes = frame.select(["count(*)", *ends]).first()
    pairs = zip(integers, extremes, strict=False)
    found = {name: profile_column(pl.Series(name, pair, frame.dtype(name)), given) for name, pair in pairs}
    if not texts:
        return found

    share = 1.0 if rows <= WHOLE_ROWS else PROBE_ROWS / rows
    found |= _profiles(given, Batch.concat(Pass(_kept, texts, given).over(frame, share).result)).columns
    if share < 1 and (unsettled := [name for name in texts if not _is_words(found[name])]):
        # Taken as untyped, no batch is profiled by a few of its cells.
        untyped = Schema({name: replace(given.of(name), style=TextStyle(is_untyped=True)) for name in unsettled})
        found |= Pass(partial(_profiles, untyped), unsettled, given).over(frame).result.columns
    return found


def _kept(batch: Batch) -> list[Batch]:
    return [batch]


def _profiles(given: Schema, batch: Batch) -> Profiles:
    return Profiles({name: profile_column(batch.raw(name), given) for name in batch.columns})


def _is_words(profile: ColumnProfile) -> bool:
    return profile.cells["word"] > profile.cells.total() / 2
