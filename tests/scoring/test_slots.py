"""The limit of intervals, the group of any other value, and the points of no evidence."""

from datetime import date

import numpy as np
import polars as pl
import pytest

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
