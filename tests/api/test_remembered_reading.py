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


def test_missing_may_name_a_column(cli):
    rows = pl.DataFrame({"age": [999, 20, 60, 60], "price": [999, 999, 5, 5], "y": list("ABBB")})
    options = {"method": "classic", "bins": {"age": [40], "price": [40]}}
    rows.write_csv("data.csv")
    bins = ["--bins", "age=40", "--bins", "price=40"]
    assert cli("fit", "data.csv", "-t", "y", "--method", "classic", *bins, "--missing", "AGE=999").status == 0
    clean = rows.with_columns(pl.col("age").replace(999, None))
    expected = tb.fit(clean, "y", **options).predict_proba(clean)
    for model in (tb.fit(tb.read(rows, missing={"age": 999}), "y", **options), tb.load("model.json")):
        for data in (rows, "data.csv", rows.drop("y").to_numpy()):
            np.testing.assert_allclose(model.predict_proba(data), expected)
        assert list(model.predict_row({"age": 999, "price": 999}).values()) == pytest.approx(expected[0])
    assert 'did you mean "age"' in cli("fit", "data.csv", "-t", "y", "--missing", "agee=999").err


def test_a_decimal_comma_settles_later_numbers(tmp_path):
    path = tmp_path / "data.csv"
    path.write_text("x;y\n2.500,00;high\n3.100,50;high\n2,50;low\n7,00;low\n")
    model = tb.fit(path, "y", method="classic", bins={"x": [100]})
    for text, label in [("x;id\n2.500;1\n", "high"), ("x\n2.500\n", "high"), ("x,id\n2.500,1\n2.5,2\n", "low")]:
        path.write_text(text)
        assert model.predict(path)[0] == label
    assert model.predict({"x": ["2.500"]}).tolist() == ["high"]
    assert model.predict_row({"x": "2.500"})["high"] > 0.5
    path.write_text("x,id\n2.500,1\n")
    with pytest.raises(tb.TableBayesError, match="--decimal"):
        model.predict(path)


def test_parts_with_either_decimal_mark_merge(tmp_path):
    (tmp_path / "data.csv").write_text("x;y\n1,5;A\n8,5;B\n")
    parts = [tb.fit(data, "y", **OPTIONS) for data in (tmp_path / "data.csv", {"x": [1.5, 8.5], "y": ["A", "B"]})]
    assert tb.merge(parts).class_table()["count"].to_list() == [2, 2]
