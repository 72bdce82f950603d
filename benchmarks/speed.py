"""tablebayes beside scikit-learn's pipeline, in one run. Name some parts to run only those.

python benchmarks/speed.py [floats] [other-floats] [wide] [classes] [small] [frame] [objects] [row] [khiops]
                           [small-file] [large-file]
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import polars as pl
from peers import pipeline
from peers.khiops_runner import run_khiops
from sklearn.naive_bayes import GaussianNB
from workloads import duration, floats, heading, line, mixed, process, seconds, with_objects

import tablebayes as tb

ROW_CALLS = 200  # timed together, since one is too quick for the clock


def compare(table, work, ours, theirs, target=None, show=duration):
    ratio = theirs / ours
    line(table, work, show(ours), show(theirs), f"{ratio:.1f}×" if ratio >= 1 else f"{ratio:.2f}×", target or "")


def beside_the_pipeline(table, X, y, classic=None, default=None, score=None):
    """The last three are the targets. Return the pipeline's seconds to fit and to score."""
    peer = pipeline.pipeline_for(X)
    their_fit, their_score = seconds(lambda: peer.fit(X, y)), seconds(lambda: peer.predict_proba(X))
    for method, target in (("classic", classic), ("weighted", default)):
        fit = partial(tb.fit, X, y, method=method)
        compare(table, f"{method} fit", seconds(fit), their_fit, target)
        compare(table, f"{method} score", seconds(partial(fit().predict_proba, X)), their_score, score)
    return their_fit, their_score


def on_floats():
    table, (X, y) = "3M × 24 floats", floats(3_000_000, 24)
    their_fit, their_score = beside_the_pipeline(table, X, y, classic=30, default=15, score=30)
    estimator = tb.NaiveBayesClassifier("classic")
    fit, score = seconds(lambda: estimator.fit(X, y)), seconds(lambda: estimator.predict_proba(X))
    compare(table, "estimator: classic fit", fit, their_fit, 30)
    compare(table, "estimator: classic score", score, their_score, 30)
    compare(table, "the same fit, beside GaussianNB", fit, seconds(lambda: GaussianNB().fit(X, y)), 3)
    one_pass = seconds(X.sum)
    compare(table, "the same fit, beside `X.sum()`", fit, one_pass)
    compare(table, "the same score, beside `X.sum()`", score, one_pass)


def on_other_floats():
    beside_the_pipeline("2M × 20 floats", *floats(2_000_000, 20), classic=20, score=20)
    beside_the_pipeline("3M × 24 skewed floats", *floats(3_000_000, 24, skewed=True), classic=25, default=4, score=25)


def on_many_columns():
    beside_the_pipeline("50k × 600 floats", *floats(50_000, 600), classic=10, default=4, score=10)


def on_many_classes():
    beside_the_pipeline("500k × 16, 40 classes", *floats(500_000, 16, classes=40), classic=10, default=8, score=10)


def on_a_small_frame():
    beside_the_pipeline("1,000 × 20 pandas frame", *mixed(1_000), default=1)


def on_a_frame():
    beside_the_pipeline("1M × 20 pandas frame", *mixed(1_000_000), classic=35, default=15, score=30)


def on_objects():
    X, y = mixed(1_000_000)
    for table, is_shared in (("strings as objects", False), ("strings as shared objects", True)):
        objects = with_objects(X, is_shared)
        scorers = tb.fit(objects, y), pipeline.pipeline_for(objects).fit(objects, y)
        ours, theirs = (seconds(partial(scorer.predict_proba, objects)) for scorer in scorers)
        compare(f"1M × 20, {table}", "weighted score", ours, theirs, 12)


def on_one_row():
    def each_call(score, row):
        return seconds(lambda: [score(row) for _ in range(ROW_CALLS)]) / ROW_CALLS

    X, y = mixed(1_000_000)
    estimator, frame = tb.NaiveBayesClassifier().fit(X, y), X[:1]
    theirs = each_call(pipeline.pipeline_for(X).fit(X, y).predict_proba, frame)
    table = "one row of the 1M × 20 frame"
    compare(table, "`predict_row`", each_call(estimator.model_.predict_row, X.iloc[0].to_dict()), theirs, 400)
    for library, row in (("pandas", frame), ("Polars", pl.from_pandas(frame))):
        for who, scorer in (("", estimator.model_), ("estimator: ", estimator)):
            compare(table, f"{who}`predict_proba`, {library}", each_call(scorer.predict_proba, row), theirs, 15)


def beside_khiops():
    table, (X, y) = "1M × 20 pandas frame", mixed(1_000_000)
    _, their_fit, their_score = run_khiops(X, y.to_numpy(str), X, trees=0)
    compare(table, "weighted fit, beside Khiops", seconds(lambda: tb.fit(X, y)), their_fit, 50)
    compare(table, "weighted score, beside Khiops", seconds(partial(tb.fit(X, y).predict_proba, X)), their_score, 50)


def on_a_file(rows, target):
    """Whole processes, from a CSV file to a saved model."""
    with tempfile.TemporaryDirectory() as name:
        data, model, out = (Path(name, file) for file in ("data.csv", "model.json", "out.csv"))
        X, y = mixed(rows)
        X.assign(y=y).to_csv(data, index=False)
        table, fit = f"{rows:,}-row CSV", ["-m", "tablebayes", "fit", data, "--target", "y", "-o", model]
        ours, our_peak = process(*fit)
        theirs, their_peak = process(pipeline.__file__, data, "y", Path(name, "model.pickle"))
        compare(table, "whole process: fit", ours, theirs, target)
        if rows <= 1_000:
            first, _ = process(*fit, repeats=1, NUMBA_CACHE_DIR=str(Path(name, "empty")))
            compare(table, "the very first run, compiling", first, theirs, 0.2)
            return
        bare, _ = process("-c", "import sys, polars; polars.read_csv(sys.argv[1])", data)
        compare(table, "the same, beside a bare `polars.read_csv`", ours, bare)
        compare(table, "its peak memory", our_peak, their_peak, 2, "{:.0f} MB".format)
        predict = ["-m", "tablebayes", "predict", model, data, "-o", out]
        with_reasons, without = process(*predict, "--reasons", 3)[0], process(*predict)[0]
        compare(table, "`predict --reasons 3`, beside `predict`", with_reasons, without, 0.33)


PARTS = {
    "floats": on_floats,
    "other-floats": on_other_floats,
    "wide": on_many_columns,
    "classes": on_many_classes,
    "small": on_a_small_frame,
    "frame": on_a_frame,
    "objects": on_objects,
    "row": on_one_row,
    "khiops": beside_khiops,
    "small-file": partial(on_a_file, 1_000, target=2),
    "large-file": partial(on_a_file, 1_000_000, target=6),
}

if __name__ == "__main__":
    if not set(sys.argv[1:]) <= set(PARTS):
        sys.exit(__doc__)
    heading("table", "work", "tablebayes", "peer", "times better", "target", labels=2)
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
