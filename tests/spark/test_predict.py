"""Scoring Spark frames, against the same rows in a local frame."""

from datetime import date, datetime

import numpy as np
import polars as pl
import pytest

import tablebayes as tb

from .mixed import mixed

pytestmark = pytest.mark.engine

ROWS = mixed()


@pytest.fixture(scope="module")
def model():
    return tb.fit(ROWS, "y", pairs=[("price", "colour")])


@pytest.mark.parametrize("rule", [{}, {"threshold": {"b": 0.1}}, {"costs": {("c.d", "a"): 9}}], ids=str)
def test_predictions_are_the_local_ones(on_spark, model, rule):
    rows = mixed(700, seed=2)
    scored = model.predict(on_spark(rows).repartition(9, "y"), **rule)
    assert scored.columns == [*rows.columns, "prediction", "p_a", "p_b", "p_c.d"]
    found = pl.DataFrame(scored.toArrow()).sort("id")
    assert found.select(rows.columns).equals(rows)
    assert found["prediction"].to_list() == model.predict(rows, **rule).tolist()
    np.testing.assert_allclose(found[:, -3:].to_numpy(), model.predict_proba(rows), rtol=0, atol=1e-12)


def test_rows_keep_their_own_scores_across_batches(session):
    model = tb.fit({"x": [0, 1, 2] * 5, "y": [10, 11, 12] * 5}, "y", method="classic", categorical="x")
    scored = model.predict(session.range(0, 230_001, numPartitions=1).selectExpr("id % 3 AS X"))
    assert scored.where("prediction = X + 10").count() == 230_001


def test_columns_of_any_type_pass_through(session, colours):
    others = [
        *("INTERVAL 1 YEAR AS a", "make_interval(1, 2) AS A", "parse_json('[1]') AS `a.b`", "map(1, 'x') AS scores"),
        *("named_struct('x', 1, 'x', 2) AS c0", "NULL AS twice", "X'00ff' AS twice"),
    ]
    frame = session.range(1).selectExpr("'red' AS colour", *others).withMetadata("colour", {"comment": "kept"})
    scored = tb.fit(colours, "y", method="classic").predict(frame)
    assert scored.schema.fields[:-3] == frame.schema.fields

    def as_text(rows):
        names = [f"n{at}" for at in range(len(rows.columns))]
        return tuple(rows.toDF(*names).selectExpr(*(f"string({name})" for name in names)).first())

    *kept, prediction, p_a, _ = as_text(scored)
    assert (tuple(kept), prediction, float(p_a)) == (as_text(frame), "A", pytest.approx(24 / 29))


@pytest.mark.parametrize(
    "labels",
    [
        [False, True],
        [-1, 2**40],
        [0.5, 1.5],
        [date(2024, 1, 1), date(2025, 1, 1)],
        [datetime(2024, 1, 1, h) for h in (1, 2)],
    ],
    ids=lambda labels: type(labels[0]).__name__,
)
def test_labels_keep_their_type(on_spark, labels):
    frame = on_spark(pl.DataFrame({"x": ["l", "r"] * 3, "y": labels * 3}))
    scored = tb.fit(frame, "y", method="classic").predict(frame)
    assert scored.schema["prediction"].dataType == frame.schema["y"].dataType
    assert [row.prediction for row in scored.collect()] == labels * 3


def test_no_rows_and_no_features(on_spark, session, model):
    assert model.predict(on_spark(ROWS).limit(0)).collect() == []
    constant = tb.fit({"x": ["same"] * 3, "y": list("AAB")}, "y", method="classic", bins={})
    assert constant.predict(session.sql("SELECT 'other' AS x")).first().p_A == pytest.approx(2 / 3)


def test_a_stream_is_scored(session, colours, tmp_path):
    colours.write_parquet(tmp_path / "rows.parquet")
    stream = session.readStream.schema("colour string").parquet(str(tmp_path))
    scored = tb.fit(colours, "y", method="classic").predict(stream)
    scored.writeStream.format("memory").queryName("streamed").trigger(availableNow=True).start().awaitTermination()
    assert [row.prediction for row in session.table("streamed").collect()] == list("AAABB")


def test_refusals_come_at_once(on_spark, model):
    frame = on_spark(ROWS)
    with pytest.raises(tb.TableBayesError, match='no column "price"'):
        model.predict(frame.drop("price"))
    with pytest.raises(tb.TableBayesError, match='its own column "prediction"'):
        model.predict(frame.withColumnRenamed("y", "prediction"))
    with pytest.raises(tb.TableBayesError, match='its own column "Prediction"'):
        model.predict(frame.withColumnRenamed("y", "Prediction"))


def test_doubtful_dates_are_refused_until_their_format_is_given(session):
    days = {"day": [date(2024, 1, 2), date(2024, 2, 1)] * 3, "y": ["january", "february"] * 3}
    model = tb.fit(days, "y", method="classic", bins={"day": ["2024-01-15"]})
    frame = session.sql("SELECT '01/02/2024' AS day")
    with pytest.raises(tb.TableBayesError, match="cannot tell the day from the month"):
        model.predict(frame)
    assert model.predict(tb.read(frame, date_format="%d/%m/%Y")).first().prediction == "february"
