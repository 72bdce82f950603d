"""New data means what the training data meant."""

import numpy as np
import polars as pl
import pytest

import tablebayes as tb

DATA = pl.DataFrame({"x": [-999.0, -999.0, 1, 2, 8, 9], "y": list("BBAABB")})
OPTIONS = {"method": "classic", "smoothing": 0, "bins": {"x": [5]}}
CUT = OPTIONS | {"bins": {"x": ["2023-12-31"]}}


@pytest.fixture
def model(tmp_path):
    tb.fit(tb.read(DATA, missing=-999), "y", **OPTIONS).save(tmp_path / "m.json")
    return tb.load(tmp_path / "m.json")


def test_in_the_library(model):
    for data in ({"x": [-999, 1]}, np.array([[-999.0], [1.0]])):
        assert model.predict(data).tolist() == ["B", "A"]
    for value in (-999, -999.0, "-999", "-999.0", np.float32(-999)):
        assert model.predict_row({"x": value}) == {"A": 0, "B": 1}
    assert model.update(DATA).feature_table()["count"].to_list() == (2 * model.feature_table()["count"]).to_list()
    assert model.predict(tb.read({"x": [-999]}, missing="")).tolist() == ["A"]


def test_on_the_command_line(model, cli):
    DATA.write_csv("data.csv")
    assert [line[0] for line in cli("predict", "m.json", "data.csv").out.splitlines()[1:]] == list("BBAABB")
    assert "cross-validation" in cli("evaluate", "m.json", "data.csv").out


def test_lower_case_leaves_a_spelling_of_missing_alone():
    model = tb.fit(tb.read({"x": ["Red", None], "y": ["a", "b"]}, letter_case="lower"), "y", method="classic")
    assert model.predict({"x": ["RED", "NA"]}).tolist() == ["a", "b"]


def test_a_year_that_came_first_still_does():
    model = tb.fit(tb.read({"x": ["23/01/05", "24/03/01"], "y": ["A", "B"]}, date_format="%y/%m/%d"), "y", **CUT)
    assert model.predict({"x": ["24/03/02"]}).tolist() == ["B"]
    assert model.predict_row({"x": "24/03/02"})["B"] == 1
