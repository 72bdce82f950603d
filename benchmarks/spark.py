"""Fitting and scoring on Spark, beside Spark ML's naive Bayes in the same application.

    python benchmarks/spark.py [--rows 10000000] [--master "local[2]"] [--repeats 1] [--sizes]

The table is in Parquet, with 12 columns of numbers and 8 of text, and gaps in both. Every fit starts from the
files, after a warm-up on a few rows. Log-loss is on held-out rows. Scoring is of all the training rows.
"""

import argparse
import pickle
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import polars as pl
from pyspark import cloudpickle
from pyspark.ml import Pipeline
from pyspark.ml.classification import NaiveBayes
from pyspark.ml.feature import OneHotEncoder, QuantileDiscretizer, StringIndexer, VectorAssembler
from pyspark.ml.functions import vector_to_array
from pyspark.sql import DataFrame, functions

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.spark import spark

import tablebayes as tb
from tablebayes.io.spark.passes import Pass, holds_rows
from tablebayes.scoring.batch import Scorer

NUMBERS, TEXTS = [f"x{at}" for at in range(12)], [f"t{at}" for at in range(8)]
FILE_ROWS, WARM_UP_ROWS, HELD_OUT_ROWS = 500_000, 100_000, 200_000
BUCKETS = 10

Predict = Callable[[DataFrame], DataFrame]  # gives y, prediction and p_1


def table(rows: int, seed: int) -> pl.DataFrame:
    """Every column says a little about the class. Some overlap, and the first two say more together."""
    rng = np.random.default_rng(seed)
    labels = (rng.random(rows) < 0.3).astype(np.int32)
    width = len(NUMBERS) + len(TEXTS)
    hidden = rng.normal(size=(width, rows)) + np.linspace(0.1, 0.6, width)[:, None] * labels
    hidden[1] += np.where(labels, 0.5, -0.5) * hidden[0]
    hidden[9:14] = 0.6 * hidden[9:14] + 0.8 * hidden[8]
    columns = [pl.Series(name, hidden[at]) for at, name in enumerate(NUMBERS)]
    for at, name in enumerate(TEXTS):
        codes = (hidden[len(NUMBERS) + at].clip(-3, 3) * (at + 1)).astype(int)
        columns.append(("kind " + pl.Series(codes).cast(pl.String)).alias(name))
    for column in columns[::4]:
        column.scatter(np.flatnonzero(rng.random(rows) < 0.03), None)
    return pl.DataFrame([*columns, pl.Series("y", labels)])


def write(folder: Path, rows: int, seed: int) -> str:
    folder.mkdir()
    for start in range(0, rows, FILE_ROWS):
        table(min(FILE_ROWS, rows - start), seed + start).write_parquet(folder / f"{start:012}.parquet")
    return str(folder)


def fit_spark_ml(frame: DataFrame) -> Predict:
    groups, vectors = ([f"{name}_{ending}" for name in NUMBERS + TEXTS] for ending in ("group", "vector"))
    cut, indexed = groups[: len(NUMBERS)], groups[len(NUMBERS) :]
    stages = [
        QuantileDiscretizer(numBuckets=BUCKETS, inputCols=NUMBERS, outputCols=cut, handleInvalid="keep"),
        StringIndexer(inputCols=TEXTS, outputCols=indexed, handleInvalid="keep"),
        OneHotEncoder(inputCols=groups, outputCols=vectors, dropLast=False, handleInvalid="keep"),
        VectorAssembler(inputCols=vectors, outputCol="features"),
        NaiveBayes(labelCol="y"),
    ]
    model = Pipeline(stages=stages).fit(with_nan(frame))
    return lambda rows: model.transform(with_nan(rows)).withColumn("p_1", vector_to_array("probability")[1])


def with_nan(frame: DataFrame) -> DataFrame:
    """Spark ML has a bucket for NaN, and none for null."""
    return frame.fillna(float("nan"), NUMBERS)


def fit_tablebayes(method: str, frame: DataFrame) -> Predict:
    return tb.fit(frame, "y", method=method).predict


def log_loss(scored: DataFrame) -> float:
    return scored.agg(functions.expr("-avg(ln(greatest(if(y = 1, p_1, 1 - p_1), 1e-15)))")).first()[0]


def print_sizes(frame: DataFrame) -> None:
    """What each pass of a fit, and then of an evaluation, sends out and gets back."""
    over = Pass.over

    def measured(job, *arguments):
        outcome = over(job, *arguments)
        sizes = [len(cloudpickle.dumps(job)), len(pickle.dumps(outcome))]
        what = type(outcome.result).__name__
        if holds_rows(outcome.result):
            what = f"{sum(batch.height for batch in outcome.result):,} rows"
            sizes.append(len(pickle.dumps(outcome.result[0].take(np.arange(1)).detached())))
        print(f"| {what} | {len(job.names)} |", *(f"{size:,} |" for size in sizes))
        return outcome

    print("| Result | Columns | Bytes out | Bytes back | Bytes of one row alone |\n|---|---|---|---|---|")
    with patch.object(Pass, "over", measured):
        model = tb.fit(frame, "y")
        model.evaluate(frame, cv=0)
    print(f"\nTo predict in Python, {len(pickle.dumps(Scorer(model.state))):,} bytes go out.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--master", default="local[2]")
    parser.add_argument("--repeats", type=int, default=1, help="the fastest is shown")
    parser.add_argument("--sizes", action="store_true", help="measure what is sent, in place of time")
    options = parser.parse_args()
    fits = {
        "Spark ML": fit_spark_ml,
        "tablebayes, classic": partial(fit_tablebayes, "classic"),
        "tablebayes, default": partial(fit_tablebayes, "weighted"),
    }

    def fastest(work):
        runs = [(time.perf_counter(), work(), time.perf_counter()) for _ in range(options.repeats)]
        return runs[0][1], min(end - start for start, _, end in runs)

    with tempfile.TemporaryDirectory() as folder, spark(options.master, {"spark.driver.memory": "4g"}) as session:
        sizes = {"train": options.rows, "warm-up": WARM_UP_ROWS, "held-out": HELD_OUT_ROWS}
        train, warm_up, held_out = (
            session.read.parquet(write(Path(folder, name), rows, seed))
            for seed, (name, rows) in enumerate(sizes.items())
        )
        print(f"{options.rows:,} rows in {train.rdd.getNumPartitions()} partitions, on {options.master}\n")
        if options.sizes:
            print_sizes(train)
            return
        print(
            "| | Fit, seconds | Times as fast | Score, seconds | Times as fast | Log-loss |\n|---|---|---|---|---|---|"
        )
        baseline = None
        for name, fit in fits.items():
            log_loss(fit(warm_up)(warm_up))
            predict, fitting = fastest(partial(fit, train))
            _, scoring = fastest(lambda predict=predict: log_loss(predict(train)))
            baseline = baseline or (fitting, scoring)
            loss = log_loss(predict(held_out))
            cells = (f"{own:.1f} | {peer / own:.1f}" for own, peer in zip((fitting, scoring), baseline, strict=True))
            print(f"| {name} | {' | '.join(cells)} | {loss:.4f} |", flush=True)


if __name__ == "__main__":
    main()
