"""Columns of pandas' own dtypes, dates with times, and joining batches."""

from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest

from tablebayes.io.batch import LARGE_BATCH, Batch, at_least
from tablebayes.io.dates import date_readings
from tablebayes.io.series import to_series


@pytest.mark.parametrize("dtype", ["Int8", "UInt64", "Float32", "boolean", pd.SparseDtype(float)])
def test_a_nullable_column_keeps_its_gaps(dtype):
    column = pd.Series([1, None, 0], dtype=dtype)
    assert to_series("x", column).to_list() == [1, None, 0]
    assert column.isna().tolist() == [False, True, False]


def test_a_column_with_a_zone_is_read_in_utc():
    column = pd.Series(pd.to_datetime(["2024-01-01 03:00", None])).dt.tz_localize("Asia/Tokyo")
    assert to_series("x", column).to_list() == [datetime(2023, 12, 31, 18), None]


@pytest.mark.parametrize("rows", [20, 600])
@pytest.mark.parametrize(
    "form", ["%Y-%m-%d %H:%M:%S.%f", "%Y-%m-%dT%H:%M:%S.%fZ", "%d/%m/%Y %I:%M:%S.%f %p", "%a, %d %b %Y, %H:%M:%S,%f"]
)
def test_moments_are_read_as_they_were_written(form, rows):
    offsets = np.random.default_rng(0).integers(0, 10**15, rows).tolist()
    moments = [datetime(1960, 1, 1) + timedelta(microseconds=offset) for offset in offsets]
    assert date_readings(pl.Series([moment.strftime(form) for moment in moments]), None).first.tolist() == moments


def test_batches_are_joined_up_to_so_many_rows_or_bytes():
    def joined(cell):
        batches = (Batch.of(pl.DataFrame({"x": [cell, cell]}), start) for start in range(0, 10, 2))
        return [(batch.start, batch.height) for batch in at_least(5, batches)]

    assert joined("short") == [(0, 6), (6, 4)]
    assert joined("x" * (LARGE_BATCH // 4)) == [(0, 4), (4, 4), (8, 2)]
