"""Learning from Spark frames, against the same rows in a local frame."""

import numpy as np
import polars as pl
import pytest
from support.texts import reviews, with_awkward

import tablebayes as tb
from tablebayes.io.open import open_source
from tablebayes.io.spark import passes
from tablebayes.io.spark.frame import BYTE_LIMIT

from .mixed import assert_same, collected, mixed

pytestmark = pytest.mark.engine

ROWS = mixed()
PARTITIONINGS = {
    "shuffled": lambda frame: frame.repartition(5),
    "a class each, and most empty": lambda frame: frame.repartition(12, "y"),
    "skewed": lambda frame: frame.where("id < 1").union(frame.where("id < 0")).union(frame.where("id >= 1")),
}


@pytest.mark.parametrize(
    ("method", "partitioning"), [("classic", "a class each, and most empty"), *(("weighted", p) for p in PARTITIONINGS)]
)
def test_the_model_is_the_local_one(on_spark, method, partitioning):
    model = tb.fit(PARTITIONINGS[partitioning](on_spark(ROWS)), "y", method=method)
    local = tb.fit(ROWS, "y", method=method)
    assert_same(model, local)
    assert model.notes == local.notes
    assert model.left_out == {"id": "identifier", "list": "holds lists or other objects"}


def test_it_is_an_ordinary_model(on_spark, tmp_path):
    rows = ROWS.select("price", "colour", "y", weight=pl.col("id") % 3)
    options = {"sample_weight": "weight", "bins": {"price": [0, 1]}}
    model, local = tb.fit(on_spark(rows).repartition(3), "Y", **options), tb.fit(rows, "y", **options)
    model.save(tmp_path / "model.json")
    assert_same(tb.load(tmp_path / "model.json"), local)
    model.report(tmp_path / "report.html")
    assert "price" in (tmp_path / "report.html").read_text()
    assert "p_c.d" in model.to_sql("t", "spark")


def test_update_and_evaluate(on_spark):
    """The dates in the new rows can be read only by looking at their whole column."""
    new = mixed(600, seed=1).with_columns(pl.col("y").replace("a", "new"))
    frame = on_spark(new).repartition(3)
    model = tb.fit(ROWS, "y", method="classic")
    updated, local = model.update(frame), model.update(new)
    assert_same(updated, local)
    assert updated.notes == local.notes
    assert updated.classes == ["a", "b", "c.d", "new"]
    found, expected = updated.evaluate(frame, cv=0), updated.evaluate(new, cv=0)
    assert found.log_loss == pytest.approx(expected.log_loss)
    assert repr(found) == repr(expected)


def test_training_rows_are_cross_validated(on_spark):
    model = tb.fit(ROWS, "y", method="classic")
    found = model.evaluate(on_spark(ROWS))
    assert found.basis == "cross-validation"
    assert found.log_loss == pytest.approx(model.evaluate(ROWS).log_loss)


def large(rows, seed):
    """Sorted by class, with a rare one at the end."""
    rng = np.random.default_rng(seed)
    labels = np.sort(rng.choice(3, rows, p=[0.7, 0.28, 0.02]))
    x, z = rng.normal(labels, 1, (2, rows))
    amount = pl.Series(z).round(2).cast(pl.String).scatter([rows - 1], "unknown")
    word = ("w" + pl.Series(rng.poisson(2 + labels)).cast(pl.String)).scatter([rows // 2], "once")
    return pl.DataFrame({"id": np.arange(rows), "x": x, "amount": amount, "word": word, "y": labels})


def test_past_the_sample_counts_are_exact_and_the_model_as_good(on_spark):
    rows, held_out = large(300_000, 0), large(30_000, 1)
    frame = on_spark(rows).repartitionByRange(6, "y", "x")
    classic = tb.fit(frame, "y", method="classic")
    assert_same(classic, tb.fit(rows, "y", method="classic", bins=classic))
    model, local = tb.fit(frame, "y"), tb.fit(rows, "y")
    assert model.notes == local.notes  # the one odd cell was found
    assert model.left_out == {"id": "identifier"}
    assert model.evaluate(held_out).log_loss == pytest.approx(local.evaluate(held_out).log_loss, rel=0.01)


def test_the_driver_gets_a_sum_per_run_of_partitions(session, monkeypatch):
    received, receive = [], passes.received
    monkeypatch.setattr(passes, "received", lambda data: received.append(data) or receive(data))
    source = open_source(session.range(0, 2_600, numPartitions=260))
    parts = source.total(lambda batch: [batch], ["id"], None)
    assert len(received) == len(parts) == 3
    assert pl.concat(part.raw("id") for part in parts).to_list() == list(range(2_600))


def test_tasks_get_large_batches_of_the_needed_columns_on_one_thread(session):
    frame = session.range(0, 250_000, numPartitions=1).selectExpr("id", "raise_error('was read') AS unused")
    seen = open_source(frame).total(lambda b: [(b.start, b.height, pl.thread_pool_size())], ["id"], None)
    assert seen == [(0, 100_000, 1), (100_000, 100_000, 1), (200_000, 50_000, 1)]
    assert session.sparkContext.getLocalProperty(BYTE_LIMIT) is None


def test_excluded_columns_are_not_read_unless_an_entity_is_sought(session):
    frame = session.range(50).selectExpr("id % 2 AS y", "'a' || id % 3 AS x", "string(raise_error('read')) AS no")
    assert tb.fit(frame, "y", exclude="no", entity=False).left_out == {"no": "excluded"}


def test_an_executor_s_refusal_reaches_the_user(session):
    frame = session.range(0, 3_000, numPartitions=6).selectExpr("id", "id % 2 AS y", "if(id = 1002, -1, 1) AS w")
    with pytest.raises(tb.TableBayesError, match=r"^in partition 2, the sample weight of row 3 is -1;"):
        tb.fit(frame.drop("id").withColumn("x", frame.y), "y", sample_weight="w")
    with pytest.raises(tb.TableBayesError, match=r"^the target has more than 1,000 distinct"):  # only when added
        tb.fit(frame, "id")


@pytest.mark.parametrize("rows", [200, 100_000])
def test_a_frame_that_changes_between_passes_is_refused(session, rows):
    """Each query has another current time."""
    label = "if(id % 2 = 0, 'a', string(unix_micros(current_timestamp())))"
    frame = session.range(rows).selectExpr("double(id % 7) AS x", f"{label} AS y")
    with pytest.raises(tb.TableBayesError, match=r"other rows.*localCheckpoint"):
        tb.fit(frame, "y")
    assert tb.fit(frame.localCheckpoint(), "y").class_table()["count"].to_list() == [rows / 2] * 2


def test_refusals(session, on_spark):
    frame = on_spark(ROWS.select("price", "colour", "y"))
    model = tb.fit(ROWS.select("price", "colour", "y"), "y")
    stream = session.readStream.format("rate").load()
    for call, message in [
        (lambda: tb.fit(frame.limit(0), "y"), "the data has no rows"),
        (lambda: model.evaluate(frame.limit(0)), "the data has no rows"),
        (lambda: tb.fit(frame, "why"), 'no column "why"'),
        (lambda: tb.fit(frame, ROWS["y"]), "names of its columns"),
        (lambda: tb.fit(frame.select("price", "price", "y"), "y"), 'more than one column is named "price"'),
        (lambda: tb.fit(stream, "value"), "streaming"),
        (lambda: tb.fit(frame.rdd, "y"), "give a pyspark.sql DataFrame"),
        (lambda: model.predict_proba(frame), "probabilities from predict"),
        (lambda: model.discriminant(frame), "toPandas"),
        (lambda: model.explain(frame), "toPandas"),
    ]:
        with pytest.raises(tb.TableBayesError, match=message):
            call()


def test_a_package_that_the_executors_lack_is_named(session):
    source = open_source(session.range(3))
    with pytest.raises(tb.TableBayesError, match='no package "not_installed"'):
        source.total(lambda batch: __import__("not_installed"), ["id"], None)


def test_long_decimal_keys_stay_apart(session):
    key = "CAST(10000000000000000000 + id % 6 AS DECIMAL(20, 0)) AS key"
    frame = session.range(60).selectExpr(key, "CAST(id / 4 AS DECIMAL(9, 2)) AS x", "id % 4 < 2 AS y")
    model = tb.fit(frame, "y", method="classic", categorical="key")
    assert set(model.feature_table("key")["group"]) == {str(10**19 + n) for n in range(6)}
    assert model.predict(frame).select("key").distinct().count() == 6


@pytest.mark.parametrize("method", ["classic", "weighted"])
def test_text(on_spark, method):
    rows = with_awkward(reviews())
    frame = on_spark(rows.with_row_index().cast({"index": pl.Int64})).repartition(3)
    model = tb.fit(frame, "y", method=method, exclude="index")
    assert model.feature_table().equals(tb.fit(rows, "y", method=method).feature_table())
    scored = collected(model.predict(frame)).sort("index")
    np.testing.assert_allclose(scored.select("p_A", "p_B"), model.predict_proba(rows), rtol=0, atol=1e-12)
