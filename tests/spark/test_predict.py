"""Scoring Spark frames, against the same rows in a local frame."""

import unicodedata
from contextlib import redirect_stdout
from datetime import date, datetime
from decimal import Decimal
from io import StringIO

import numpy as np
import polars as pl
import pytest
from support.installed import installed
from support.random_models import every_transform, random_rows, with_segments
from support.spark import is_spark_3

import tablebayes as tb
from tablebayes.export.spark import steps

from .mixed import AS_TEXT, collected, mixed

pytestmark = [pytest.mark.engine, pytest.mark.filterwarnings("ignore:.*unseen values")]

ROWS = mixed()


@pytest.fixture(scope="module")
def model():
    return tb.fit(ROWS, "y", pairs=[("price", "colour")])


@pytest.fixture(params=["expressions", "python"])
def way(request, monkeypatch):
    """Scores in each of the two ways."""
    if request.param == "python":
        monkeypatch.setattr(steps, "MOST_COLUMNS", -1)
    return request.param


def uses_python(frame):
    with redirect_stdout(plan := StringIO()):
        frame.explain()
    return "Arrow" in plan.getvalue()


def assert_local(model, on_spark, rows, in_python, **reading):
    scored = model.predict(tb.read(on_spark(rows.with_columns(id=np.arange(rows.height))), **reading))
    assert uses_python(scored) == in_python
    found, expected = collected(scored).sort("id"), model.predict_proba(tb.read(rows, **reading))
    np.testing.assert_allclose(found[:, -len(model.classes) :].to_numpy(), expected, rtol=0, atol=1e-14)


@pytest.mark.parametrize("rule", [{}, {"threshold": {"b": 0.1}}, {"costs": {("c.d", "a"): 9}}], ids=str)
@pytest.mark.parametrize("exclude", [[], [*AS_TEXT, "code"]], ids=["python", "expressions"])
def test_predictions_are_the_local_ones(on_spark, exclude, rule):
    model, rows = tb.fit(ROWS, "y", pairs=[("price", "colour")], exclude=exclude), mixed(700, seed=2)
    scored = model.predict(on_spark(rows).repartition(9, "y"), **rule)
    assert scored.columns == [*rows.columns, "prediction", "p_a", "p_b", "p_c.d"]
    assert uses_python(scored) != bool(exclude)
    found = collected(scored).sort("id")
    assert found.select(rows.columns).equals(rows)
    assert found["prediction"].to_list() == model.predict(rows, **rule).tolist()
    np.testing.assert_allclose(found[:, -3:].to_numpy(), model.predict_proba(rows), rtol=0, atol=1e-12)


def categories_model(categories, **reading):
    """Each category, and missing, has odds of its own."""
    values = [*categories, None]
    pairs = [(value, label) for at, value in enumerate(values, 1) for label in "A" * at + "BB"]
    rows = pl.DataFrame(pairs, ["x", "y"], orient="row", infer_schema_length=None)
    return tb.fit(tb.read(rows, **reading), "y", method="classic", categorical="x")


def respelled(text, rng):
    """Change case, width, accents and padding at random, and now and then a letter."""
    twins = {"k": "\u212a", "s": "\u017f", "\xe5": "\u212b", "\xdf": "\u1e9e", " ": "\u3000", "\u03c3": "\u03c2"}

    def letter(own):
        wide = chr(ord(own) + 0xFEE0) if "!" <= own <= "~" else own
        apart = unicodedata.normalize("NFD", rng.choice([own, own.upper()])).replace(
            "\u0301", rng.choice([*"\u0301\u0341"])
        )
        return rng.choice(
            [own, own.upper(), wide, apart, twins.get(own, own), "e"], p=[0.4, 0.2, 0.1, 0.15, 0.12, 0.03]
        )

    before, after = rng.choice(["", "", " ", "\t", "\xa0", "\u2003\n", "\u200b"], 2)
    return before + "".join(map(letter, text)) + rng.choice(["", "", "", ".0", ".00"]) + after


@pytest.mark.parametrize(
    ("categories", "in_python"),
    [
        (["kiosk", "Kiosk", "New York", "it's", "a\\b", "${x}", "null", "fi", "ss", "12", "-7", "\U0001f600"], False),
        (["straße", "Café", "cafe", "ångström", "οδός", "йод", "北京", "がっこう", "가나", "\U00010428"], False),
        (["yes", "no"], False),
        (["007", "1.50", "2"], False),
        (["Việt", "İzmir", "한국"], True),
    ],
    ids=["ascii", "other scripts", "truths", "numbers", "several marks"],
)
def test_a_category_is_found_in_any_spelling(on_spark, categories, in_python):
    rng, others = np.random.default_rng(0), ["", "NA", "n/a", "NULL", "true", "0", "7", "1.5", "\ufb01", "\xdf"]
    texts = [None, *categories, *others, *(respelled(text, rng) for text in categories + others for _ in range(60))]
    assert_local(categories_model(categories), on_spark, pl.DataFrame({"x": texts}), in_python)


@pytest.mark.parametrize(
    ("trained", "given", "in_python"),
    [
        ({"missing": "unknown"}, {}, False),
        ({}, {"missing": "red"}, True),
        ({"letter_case": "lower"}, {}, True),
    ],
    ids=str,
)
def test_reading_rules_hold(on_spark, trained, given, in_python):
    rows = pl.DataFrame({"x": ["red", " RED", "unknown", " unknown ", "UNKNOWN", "Unknown", "NA", " NA", "", None]})
    assert_local(categories_model(["red", "Unknown", "NA"], **trained), on_spark, rows, in_python, **given)


@pytest.mark.parametrize(
    ("values", "in_python"),
    [
        ([0.0, -0.0, 5e-324, -5e-324, 1.0, 1 + 2**-52, 1 - 2**-53, 2.5, np.inf, -np.inf, np.nan, None], False),
        ([0, 1, 2**62, None], False),
        (pl.Series([Decimal("2.50"), Decimal("1"), None], dtype=pl.Decimal(9, 2)), False),
        (pl.Series([Decimal("2.50"), Decimal("1"), None], dtype=pl.Decimal(38, 18)), True),
        (["1", "2.5", "n/a"], True),
    ],
    ids=["doubles", "integers", "decimals", "long decimals", "texts"],
)
def test_a_number_is_a_category_only_if_equal(on_spark, values, in_python):
    assert_local(categories_model([0.0, 1.0, 2.5]), on_spark, pl.DataFrame({"x": values}), in_python)


@pytest.mark.parametrize("make", [every_transform, with_segments])
def test_derived_features_need_no_python(on_spark, make):
    state = make()
    assert_local(tb.Model(state), on_spark, random_rows(state, seed=1, height=500), in_python=False)


def test_a_collation_changes_nothing(session):
    if is_spark_3():
        pytest.skip("collations came in Spark 4")
    frame = session.range(3).selectExpr("CAST(array('a', 'A', 'á')[id] AS STRING COLLATE UNICODE_CI_AI) AS x")
    model = categories_model(["a", "A"])
    expected = model.predict_proba({"x": ["a", "A", "á"]})[:, 0]
    assert [row.p_A for row in model.predict(frame).drop("x").collect()] == pytest.approx(expected)


def test_rows_keep_their_own_scores_across_batches(session, way):
    model = tb.fit({"x": [0, 1, 2] * 5, "y": [10, 11, 12] * 5}, "y", method="classic", categorical="x")
    scored = model.predict(session.range(0, 230_001, numPartitions=1).selectExpr("id % 3 AS X"))
    assert scored.where("prediction = X + 10").count() == 230_001


def test_columns_of_any_type_pass_through(session, colours, way):
    others = ["array(1) AS `a.b`", "map(1, 'x') AS added", "'a' AS s0", "NULL AS twice", "X'00ff' AS twice"]
    if way == "expressions" or hasattr(installed("pyspark.sql.functions"), "arrow_udf"):  # else they go through Arrow
        others += ["INTERVAL 1 YEAR AS a", "named_struct('x', 1, 'x', 2) AS c0"]
        others += [] if is_spark_3() else ["make_interval(1, 2) AS A", "parse_json('[1]') AS variant"]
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


def test_no_rows_and_no_features(on_spark, session, model, way):
    assert model.predict(on_spark(ROWS).limit(0)).collect() == []
    constant = tb.fit({"x": ["same"] * 3, "y": list("AAB")}, "y", method="classic", bins={})
    assert constant.predict(session.sql("SELECT 'other' AS x")).first().p_A == pytest.approx(2 / 3)


def test_a_stream_is_scored(session, colours, tmp_path, way):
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
