"""The limit of intervals, the group of any other value, and the points of no evidence."""

import re
from dataclasses import replace
from datetime import date

import numpy as np
import openpyxl
import polars as pl
import pytest
from support import oracle

import tablebayes as tb
from tablebayes.base.kinds import Kind, to_number
from tablebayes.model import file
from tablebayes.model.feature import Feature
from tablebayes.model.groups import Categories, Intervals
from tablebayes.model.inputs import Input
from tablebayes.model.smoothing import Smoothing
from tablebayes.model.state import ModelState

# With equal class counts and no smoothing, each group's odds of "b" are the ratio of its two counts.
CASES = [
    ({"day": date(2024, 1, 31), "shop": "north"}, 1 / 3 * 1 / 4),
    ({"day": date(2024, 6, 30), "shop": " NORTH"}, 3 * 1 / 4),
    ({"day": date(2024, 7, 1), "shop": "south"}, 5 * 7 / 4),
    ({"day": None, "shop": "NA"}, 5 * 2),
    ({"day": date(2023, 1, 1), "shop": None}, 1 / 3 * 2),
]


@pytest.fixture
def model(tmp_path):
    cut, limit = (to_number(day, Kind.DATE) for day in (date(2024, 1, 31), date(2024, 6, 30)))
    day = Intervals(Input.of("day", Kind.DATE), (cut,), limit=limit)
    shop = Categories(Input.of("shop", Kind.TEXT), (("north",), ()))
    features = (
        Feature.counted("day", (day,), np.array([[6.0, 2], [2, 6]]), Smoothing(), no_evidence=np.log([1, 5])),
        Feature.counted("shop", (shop,), np.array([[4.0, 1], [4, 7]]), Smoothing(), no_evidence=np.log([0.5, 1])),
    )
    state = ModelState("weighted", "y", ("a", "b"), np.array([8.0, 8]), None, np.zeros(2), features, ("day", "shop"))
    file.save(state, tmp_path / "model.json")
    return tb.load(tmp_path / "model.json")


def test_a_saved_model_scores_batches_and_rows_as_by_hand(model):
    rows, odds = zip(*CASES, strict=True)
    expected = [odd / (1 + odd) for odd in odds]
    assert model.predict_proba(pl.DataFrame(rows))[:, 1] == pytest.approx(expected)
    assert [model.predict_row(row)["b"] for row in rows] == pytest.approx(expected)


def test_the_feature_table_adds_up_by_hand(model):
    rows = pl.DataFrame([row for row, _ in CASES]).with_columns(shop=pl.Series(["north", "north", "south", None, None]))
    np.testing.assert_allclose(oracle.probabilities(model, rows), model.predict_proba(rows))
    table = model.feature_table("shop").filter(pl.col("class") == "a").select("group", "count", "probability", "values")
    assert table.rows() == [
        ("north", 4, 0.5, ["north"]),
        ("(any other value)", 4, 0.5, []),
        ("(no evidence)", *[None] * 3),
    ]
    assert model.feature_table("day", wide=True).rows()[1:] == [
        ("(2024-01-31, 2024-06-30]", 0.25, 0.75, 0.5),
        ("(no evidence)", None, None, None),
    ]


def test_an_explanation_names_the_lines_of_the_feature_table(model):
    explained = model.explain(CASES[2][0]).filter(pl.col("class") == "b").drop_nulls("feature")
    assert explained.select("value", "group", "points").rows() == [
        ("2024-07-01", "(no evidence)", pytest.approx(np.log(5))),
        ("south", "(any other value)", pytest.approx(np.log(7 / 8))),
    ]


def test_the_terminal_and_the_report_show_the_line(model):
    assert re.search(r"\(no evidence\) +0\.0000 +1\.6094", repr(model))
    assert re.search(r"\(no evidence\)<td[^>]*>1\.609<td[^>]*>0\.000", model.report().html)  # the positive class first


def test_a_workbook_takes_edits_of_the_line_and_of_the_limit(model, tmp_path):
    model.to_excel(tmp_path / "model.xlsx")
    book = openpyxl.load_workbook(tmp_path / "model.xlsx")
    book["Features"]["H7"] = np.log(9)
    book.save(tmp_path / "model.xlsx")
    assert tb.load(tmp_path / "model.xlsx").predict_row({})["b"] == pytest.approx(18 / 19)
    for row in (3, 6):
        book["Features"][f"C{row}"], book["Features"][f"M{row}"] = "> 2024-01-31", None
    book.save(tmp_path / "model.xlsx")
    assert tb.load(tmp_path / "model.xlsx").predict_row({"day": date(2030, 1, 1)})["b"] == pytest.approx(6 / 7)


def test_typed_labels_may_name_any_other_value_and_no_evidence():
    lines = [("(any other value)", 0.5, 0.1, None), ("north", 0.5, 0.9, None), ("(no evidence)", None, None, np.log(3))]
    rows = [
        {"feature": "shop", "class": label, "group": group, "probability": p, "points": points and points * at}
        for group, *probabilities, points in lines
        for at, (label, p) in enumerate(zip("ab", probabilities, strict=True))
    ]
    model = tb.from_tables({"a": 0.5, "b": 0.5}, rows)
    assert model.predict_proba({"shop": ["north", "west", None]})[:, 1] == pytest.approx([9 / 14, 1 / 6, 3 / 4])


def test_drift_knows_of_a_limit_and_of_missing_rows_too_few_for_a_group(model):
    state = replace(model.state, class_counts=np.array([9.0, 8]))  # one more row, with nothing known
    days = [date(2024, 1, 1)] * 6 + [date(2024, 6, 1)] * 8 + [date(2024, 1, 1)] * 2 + [None]
    shops = ["north"] * 4 + ["south"] * 4 + ["north"] + ["west"] * 7 + [None]
    rows = pl.DataFrame({"day": days, "shop": shops, "y": [*"a" * 8, *"b" * 8, "a"]})
    assert tb.Model(state).evaluate(rows, cv=0).basis == "training rows"
    assert [drift.psi for drift in tb.Model(state).evaluate(rows.drop("y")).drift] == [0, 0]
    later = tb.Model(state).evaluate(rows.drop("y").with_columns(day=date(2025, 1, 1))).drift[0]
    assert (later.feature, later.group, later.share_now) == ("day", "> 2024-06-30", 1)
