"""A table with a column of every type, and a way to compare the models fitted on it."""

import tempfile
from datetime import date, datetime, timedelta
from decimal import Decimal

import numpy as np
import polars as pl
from polars.testing import assert_frame_equal

AS_TEXT = ["number as text", "day as text"]  # which only Python can read


def mixed(rows=1_500, seed=0):
    """Every column but `id` says something about `y`, and has gaps."""
    rng = np.random.default_rng(seed)
    labels = rng.choice(3, rows, p=[0.5, 0.3, 0.2])

    def column(make, dtype=None):
        signals = rng.normal(labels, 1.5).tolist()
        return pl.Series([None if rng.random() < 0.05 else make(signal) for signal in signals], dtype=dtype)

    def moment(signal):
        return datetime(2024, 3, 10) + timedelta(hours=9 * signal)

    columns = {
        "id": np.arange(rows),
        "sepal.length": column(lambda x: x if x < 4 else float("nan")),
        "back`tick": column(float, pl.Float32),
        "small int": column(round, pl.Int8),
        "price": column(lambda x: Decimal(f"{x:.2f}"), pl.Decimal(9, 2)),
        "day": column(lambda x: date(2024, 1, 1) + timedelta(round(30 * x))),
        "wall clock": column(moment),
        "instant": column(moment).dt.replace_time_zone("UTC"),
        "flag": column(lambda x: x > 1),
        "colour": column(lambda x: ["red", "Red", "", "grün", "blue"][round(x) % 5]),
        "code": column(lambda x: 2**60 + round(x)),
        "number as text": column(lambda x: f"{x:.3f}" if x < 4 else "n/a"),
        "day as text": column(lambda x: (date(2024, 1, 1) + timedelta(round(30 * x))).strftime("%m/%d/%Y")),
        "list": column(lambda x: [x]),
        "y": np.array(["a", "b", "c.d"])[labels],
    }
    return pl.DataFrame(columns)


def collected(frame):
    """A Spark frame as a Polars one, by way of Parquet, since Spark 3.5 has no toArrow."""
    with tempfile.TemporaryDirectory() as folder:
        frame.sparkSession.conf.set("spark.sql.parquet.outputTimestampType", "TIMESTAMP_MICROS")
        frame.write.parquet(f"{folder}/rows")
        return pl.read_parquet(f"{folder}/rows/*.parquet", memory_map=False)


def assert_same(model, expected):
    assert (model.classes, model.left_out) == (expected.classes, expected.left_out)
    assert_frame_equal(model.class_table(), expected.class_table(), rel_tol=1e-7, abs_tol=1e-9)
    assert_frame_equal(model.feature_table(), expected.feature_table(), rel_tol=1e-7, abs_tol=1e-9)
